//! Lists of CPUs such as `0-3,8`.

use std::fmt;

/// Inclusive ranges, as they were written.
pub struct CpuSet(Vec<(u32, u32)>);

impl CpuSet {
    /// Kubernetes allows no spaces, and no range that runs backwards.
    pub fn parse(text: &str) -> Option<Self> {
        let range = |part: &str| {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            Some((first.parse().ok()?, last.parse().ok()?)).filter(|(first, last)| first <= last)
        };
        if text.is_empty() {
            Some(Self(Vec::new()))
        } else {
            text.split(',').map(range).collect::<Option<_>>().map(Self)
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn shared_with(&self, other: &Self) -> Self {
        let pairs = self.0.iter().flat_map(|a| other.0.iter().map(move |b| (a.0.max(b.0), a.1.min(b.1))));
        Self(pairs.filter(|(first, last)| first <= last).take(MOST_SHOWN).collect())
    }
}

const MOST_SHOWN: usize = 8;

impl fmt::Display for CpuSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let range =
            |&(first, last): &(u32, u32)| if first == last { first.to_string() } else { format!("{first}-{last}") };
        f.write_str(&self.0.iter().map(range).collect::<Vec<_>>().join(","))
    }
}
