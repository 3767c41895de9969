//! Parses and compares lists of CPUs such as `0-3,8`.

use std::fmt;

/// A set of CPUs, held as the inclusive ranges that were written.
pub struct CpuSet(Vec<(u32, u32)>);

impl CpuSet {
    /// Parses a list as Kubernetes does, which allows no spaces and no range that runs backwards.
    pub fn parse(text: &str) -> Option<Self> {
        if text.is_empty() {
            return Some(Self(Vec::new()));
        }
        text.split(',').map(parse_range).collect::<Option<_>>().map(Self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn all_below(&self, limit: u32) -> bool {
        self.0.iter().all(|(_, last)| *last < limit)
    }

    /// Returns the same CPUs as sorted ranges that neither touch nor overlap, which is how Kubernetes writes a set.
    pub fn normalised(&self) -> Self {
        let mut sorted = self.0.clone();
        sorted.sort_unstable();
        let mut ranges: Vec<(u32, u32)> = Vec::new();
        for (first, last) in sorted {
            match ranges.last_mut() {
                Some((_, end)) if first <= end.saturating_add(1) => *end = last.max(*end),
                _ => ranges.push((first, last)),
            }
        }
        Self(ranges)
    }

    pub fn union(&self, other: &Self) -> Self {
        Self([self.0.as_slice(), &other.0].concat()).normalised()
    }

    fn sorted_cpus(&self) -> impl Iterator<Item = u32> + use<> {
        self.normalised().0.into_iter().flat_map(|(first, last)| first..=last)
    }

    /// Returns every CPU by its number, such as `0,1,2,8`.
    pub fn spelt_out(&self) -> String {
        self.sorted_cpus().map(|cpu| cpu.to_string()).collect::<Vec<_>>().join(",")
    }

    /// Returns the bit mask as the kernel takes it: groups of 32 CPUs in hexadecimal, with the highest group first.
    pub fn mask(&self) -> String {
        let mut groups = vec![0_u32];
        for cpu in self.sorted_cpus() {
            let group = (cpu / u32::BITS) as usize;
            groups.resize(group + 1, 0);
            groups[group] |= 1 << (cpu % u32::BITS);
        }
        groups.iter().rev().map(|group| format!("{group:08x}")).collect::<Vec<_>>().join(",")
    }

    /// Returns the CPUs that are in both sets, for a message: it stops after [`MOST_SHOWN`] ranges.
    pub fn shared_with(&self, other: &Self) -> Self {
        let pairs = self.0.iter().flat_map(|a| other.0.iter().map(move |b| (a.0.max(b.0), a.1.min(b.1))));
        Self(pairs.filter(|(first, last)| first <= last).take(MOST_SHOWN).collect())
    }
}

const MOST_SHOWN: usize = 8;

/// Parses `4` or `0-3` into its first and last CPU.
fn parse_range(text: &str) -> Option<(u32, u32)> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let first = first.parse().ok()?;
    let last = last.parse().ok()?;
    (first <= last).then_some((first, last))
}

fn format_range(&(first, last): &(u32, u32)) -> String {
    if first == last { first.to_string() } else { format!("{first}-{last}") }
}

impl fmt::Display for CpuSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(format_range).collect::<Vec<_>>().join(","))
    }
}
