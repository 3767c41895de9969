//! How time and memory grow with each dimension of one config.

use anyhow::Result;
use serde_json::{Value, json};

use crate::inputs::{Noise, RELEASE, file, machine_config};
use crate::measure::{Goal, Scratch, row};

const SIZES: [usize; 2] = [1000, 10_000];
const MOST_GROWTH: Goal = Goal::AtMost(12.0);
const MOST_MEMORY: Goal = Goal::AtMost(20.0);
/// With an exit code each. `SIZE` in an argument stands for the size of the input.
type Commands = &'static [(&'static str, i32)];

const DIFF: (&str, i32) = ("diff old-SIZE new-SIZE", 1);
const SHOW_SCRIPT: (&str, i32) = ("show new-SIZE /usr/local/bin/a.sh", 0);
const CHECK: (&str, i32) = ("check new-SIZE --as install --ignore render-too-large", 0);

struct Dimension {
    name: &'static str,
    /// The text of an input of that size, the old version or the new.
    input: fn(usize, Version) -> String,
    commands: Commands,
}

#[derive(Clone, Copy, PartialEq)]
enum Version {
    Old,
    New,
}

impl Version {
    /// Every tenth item is another in the new version.
    fn item_name(self, index: usize) -> String {
        if self == Self::New && index.is_multiple_of(10) { format!("next-{index}") } else { format!("{index}") }
    }
}

const DIMENSIONS: [Dimension; 7] = [
    Dimension { name: "mirrored registries", input: mirrored_registries, commands: &[DIFF] },
    Dimension { name: "mirrors of a registry", input: mirrors_of_one, commands: &[DIFF] },
    Dimension { name: "rules in a mirror set", input: mirror_set, commands: &[CHECK] },
    Dimension {
        name: "files",
        input: files,
        commands: &[DIFF, ("show new-SIZE", 0), ("extract new-SIZE --to tree-SIZE --force", 0), CHECK],
    },
    Dimension { name: "words in a line", input: long_line, commands: &[DIFF, SHOW_SCRIPT] },
    Dimension { name: "lines", input: lines, commands: &[DIFF, SHOW_SCRIPT] },
    Dimension { name: "names in a log", input: log, commands: &[("explain new-SIZE", 1)] },
];

fn config(files: &[Value]) -> String {
    format!("{:#}\n", machine_config("50-master", files, &[]))
}

fn registries_conf(entries: impl Iterator<Item = String>) -> String {
    config(&[file("/etc/containers/registries.conf", &entries.collect::<String>())])
}

fn registry(index: usize) -> String {
    format!("\n[[registry]]\n  prefix = \"\"\n  location = \"registry.example.com/team-{index}\"\n")
}

fn mirror(index: usize, version: Version) -> String {
    let location = format!("mirror.example.com/team-{}", version.item_name(index));
    format!("\n  [[registry.mirror]]\n    location = \"{location}\"\n    pull-from-mirror = \"digest-only\"\n")
}

fn mirrored_registries(size: usize, version: Version) -> String {
    registries_conf((0..size).map(|index| registry(index) + &mirror(index, version)))
}

fn mirrors_of_one(size: usize, version: Version) -> String {
    registries_conf(std::iter::once(registry(0)).chain((0..size).map(|index| mirror(index, version))))
}

fn mirror_set(size: usize, version: Version) -> String {
    let rule = |index| {
        let mirror = format!("mirror.example.com/team-{}", version.item_name(index));
        json!({"source": format!("registry.example.com/team-{index}"), "mirrors": [mirror]})
    };
    let spec = json!({"imageDigestMirrors": (0..size).map(rule).collect::<Vec<_>>()});
    let metadata = json!({"name": "mirrors"});
    let set = json!({"apiVersion": "config.openshift.io/v1", "kind": "ImageDigestMirrorSet", "metadata": metadata, "spec": spec});
    format!("{set:#}\n")
}

fn files(size: usize, version: Version) -> String {
    let mut noise = Noise(4);
    let one = |index| {
        let content = format!("{}item {}\n", noise.lines("", 300), version.item_name(index));
        file(&format!("/etc/example/{}/{index}.conf", index % 50), &content)
    };
    config(&(0..size).map(one).collect::<Vec<_>>())
}

/// Full of what the masking must look into: settings, URLs, options and quotes.
fn long_line(size: usize, version: Version) -> String {
    let word = |index: usize| match index % 5 {
        0 => format!("name{index}=http://host-{}.example.com:80/a@b ", version.item_name(index)),
        1 => format!("--token-file=/etc/tokens/{index} "),
        2 => format!("\"key\":\"a{index}\","),
        3 => format!("token_{index}_url=a:{index},"),
        _ => "login ".to_owned(),
    };
    config(&[file("/usr/local/bin/a.sh", &format!("#!/bin/sh\nrun {}\n", (0..size).map(word).collect::<String>()))])
}

fn lines(size: usize, version: Version) -> String {
    let mut noise = Noise(5);
    let line = |index| noise.lines(&format!("echo {} ", version.item_name(index)), 1);
    config(&[file("/usr/local/bin/a.sh", &format!("#!/bin/sh\n{}", (0..size).map(line).collect::<String>()))])
}

fn log(size: usize, _: Version) -> String {
    let line = |index: usize| {
        format!(
            "E0101 00:00:00.000000 1 writer.go:1] Marking Degraded due to: \
             machineconfig.machineconfiguration.openshift.io \"rendered-master-{index:032x}\" not found\n"
        )
    };
    (0..size).map(line).collect()
}

fn arguments(command: &str, size: usize) -> Vec<String> {
    let words = command.split(' ').chain(["--release", RELEASE]);
    words.map(|word| word.replace("SIZE", &size.to_string())).collect()
}

pub fn in_each_dimension(scratch: &Scratch) -> Result<()> {
    for Dimension { name, input, commands } in DIMENSIONS {
        for size in SIZES {
            scratch.write(&format!("old-{size}"), input(size, Version::Old))?;
            scratch.write(&format!("new-{size}"), input(size, Version::New))?;
        }
        for (command, code) in commands {
            let time = |size| {
                scratch.mclens(&arguments(command, size).iter().map(String::as_str).collect::<Vec<_>>(), *code).time(5)
            };
            let (small, large) = (time(SIZES[0])?, time(SIZES[1])?);
            let verb = command.split(' ').next().unwrap_or(command);
            row(&format!("{verb}, 10,000 {name}"), large * 1e3, "ms", Goal::None);
            row("  against 1,000", large / small, "times", MOST_GROWTH);
        }
    }
    Ok(())
}

/// The worst for memory: a 10 MiB file of lines of a few bytes, which no format explains or which are all settings.
fn short_lines(line: fn(usize) -> String, version: Version) -> String {
    let (mut text, mut noise) = (String::new(), Noise(if version == Version::Old { 6 } else { 7 }));
    while text.len() < 10 << 20 {
        text += &line(noise.next());
    }
    config(&[file("/etc/example/data", &text)])
}

/// A process takes some megabytes before it reads anything, so the inputs here are large.
pub fn memory(scratch: &Scratch) -> Result<()> {
    let measure = |what: &str, command: &str, code, inputs: &dyn Fn(Version) -> String| -> Result<()> {
        scratch.write("old-0", inputs(Version::Old))?;
        scratch.write("new-0", inputs(Version::New))?;
        let words = arguments(command, 0);
        let read = words.iter().filter(|word| ["old-0", "new-0"].contains(&word.as_str()));
        let size: f64 = read.map(|name| scratch.size(name)).sum::<Result<_>>()?;
        let run = scratch.mclens(&words.iter().map(String::as_str).collect::<Vec<_>>(), code);
        if let Some(peak) = run.peak_bytes()? {
            row(&format!("{}, {what}", words[0]), peak / size, "x input", MOST_MEMORY);
        }
        Ok(())
    };
    for Dimension { name, input, commands } in DIMENSIONS {
        for (command, code) in commands {
            measure(&format!("30,000 {name}"), command, *code, &|version| input(30_000, version))?;
        }
    }
    let numbers = |version| short_lines(|number| format!("{}\n", number % 1_000_000), version);
    let settings = |version| short_lines(|number| format!("a{}=1\n", number % 1_000_000), version);
    measure("10 MiB of short lines", DIFF.0, DIFF.1, &numbers)?;
    measure("10 MiB of short settings", DIFF.0, DIFF.1, &settings)?;
    measure("10 MiB of short lines", "show new-SIZE /etc/example/data", 0, &numbers)
}
