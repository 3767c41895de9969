//! `cargo bench --profile dist [-- NAME...]` measures the binary against its goals, on inputs that it generates.
//! The method is in docs/performance.md.

#![allow(clippy::print_stdout, reason = "the table is the result")]

mod growth;
mod inputs;
mod measure;
mod plan;
mod release_image;
mod search;
mod templates;
mod triage;
mod upgrade;

use std::fs::{self, File};
use std::io::{self, BufReader};

use anyhow::{Context, Result};

use measure::{Goal, Scratch, installed, median, row, skipped};

type Benchmark = fn(&Scratch) -> Result<()>;

const BENCHMARKS: &[(&str, Benchmark)] = &[
    ("diff", diff),
    ("verify", verify),
    ("search", search::rate),
    ("incidents", search::incidents),
    ("triage", triage::triage),
    ("check", check),
    ("plan", plan::plan),
    ("upgrade", upgrade::benchmark),
    ("templates", templates::benchmark),
    ("release-image", release_image::benchmark),
    ("scaling", scaling),
    ("growth", growth::in_each_dimension),
    ("memory", growth::memory),
    ("bombs", bombs),
    ("archive", archive),
];

const DECODE_WITH_YQ: &str = r#"decode() { yq '(.spec.config.storage.files[] | .path + "\n" + (.contents.source
    | sub("^[^,]*,", "") | @base64d)), (.spec.config.systemd.units[] | .name + "\n" + .contents)' "$1"; }
    decode "$1" >old.txt && decode "$2" >new.txt || exit 2; diff -u old.txt new.txt"#;

fn main() -> Result<()> {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    for (name, benchmark) in BENCHMARKS {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            println!("{name}");
            benchmark(&Scratch::new()?).with_context(|| format!("in the benchmark {name}"))?;
        }
    }
    Ok(())
}

fn diff(scratch: &Scratch) -> Result<()> {
    let names = inputs::must_gather(scratch, "gather", 2)?;
    let [old, new] = [0, 1].map(|index| inputs::stored("gather", &names[index]));
    let ours = scratch.mclens(&["diff", &old, &new], 1);
    let time = ours.time(41)?;
    row("size of a render", scratch.size(&old)? / 1e3, "KB", Goal::None);
    row("mclens diff", time * 1e3, "ms", Goal::None);
    ours.report_memory(Goal::AtMost(15.0))?;
    // Another program of that name wraps jq.
    if scratch.program("sh", &["-c", "yq --version | grep -q mikefarah"], 0).output().is_ok() {
        let theirs = scratch.program("sh", &["-c", DECODE_WITH_YQ, "sh", &old, &new], 1).time(11)?;
        row("faster than yq and diff", theirs / time, "times", Goal::AtLeast(10.0));
    } else {
        skipped("go-yq");
    }
    if installed("omg") {
        scratch.program("omg", &["use", "gather"], 0).output()?;
        let theirs = scratch.program("omg", &["machine-config", "compare", &names[0], &names[1]], 0).time(5)?;
        row("faster than omg machine-config compare", theirs / time, "times", Goal::AtLeast(50.0));
    } else {
        skipped("omg");
    }
    Ok(())
}

fn verify(scratch: &Scratch) -> Result<()> {
    let names = inputs::must_gather(scratch, "gather", 500)?;
    let files: Vec<String> = names.iter().map(|name| inputs::stored("gather", name)).collect();
    let theirs = scratch.program("md5sum", &files.iter().map(String::as_str).collect::<Vec<_>>(), 0);
    let ours = scratch.mclens(&["verify", "gather"], 0);
    let time = ours.time(7)?;
    row("mclens verify, 500 renders", time, "s", Goal::None);
    row("cost against md5sum", time / theirs.time(7)?, "times", Goal::AtMost(4.0));
    ours.report_memory(Goal::None)
}

fn check(scratch: &Scratch) -> Result<()> {
    inputs::manifests(scratch, "manifests", 1000)?;
    for purpose in ["install", "day-2"] {
        let time = scratch.mclens(&["check", "manifests", "--as", purpose, "--release", inputs::RELEASE], 0).time(5)?;
        row(&format!("1,000 manifests, --as {purpose}"), time, "s", Goal::AtMost(1.0));
    }
    Ok(())
}

fn scaling(scratch: &Scratch) -> Result<()> {
    for (size, renders, manifests) in [("small", 30, 120), ("large", 300, 1200)] {
        inputs::must_gather(scratch, &format!("{size}-gather"), renders)?;
        inputs::manifests(scratch, &format!("{size}-manifests"), manifests)?;
    }
    for (command, input, flags) in [
        ("verify", "gather", &[][..]),
        ("history", "gather", &[]),
        ("check", "manifests", &["--as", "install"]),
        ("render", "manifests", &["--pool", "master"]),
    ] {
        let time = |size: &str| {
            let input = format!("{size}-{input}");
            scratch.mclens(&[&[command, &input, "--release", inputs::RELEASE], flags].concat(), 0).time(7)
        };
        row(&format!("{command}, ten times the configs"), time("large")? / time("small")?, "times", Goal::AtMost(12.0));
    }
    Ok(())
}

fn bombs(scratch: &Scratch) -> Result<()> {
    for (name, bytes) in inputs::bombs()? {
        scratch.write(name, bytes)?;
        let capped = ["-c", r#"ulimit -v 1048576 && exec "$0" verify "$1""#, &measure::BINARY, name];
        let run = scratch.program("sh", &capped, 2);
        anyhow::ensure!(String::from_utf8(run.output()?.stderr)?.contains("over the limit"), "{name} met no limit");
        row(&format!("refusing {name} within 1 GiB"), run.time(3)?, "s", Goal::AtMost(5.0));
    }
    Ok(())
}

fn archive(scratch: &Scratch) -> Result<()> {
    const NAME: &str = "gather.tar.gz";
    inputs::must_gather(scratch, "gather", 20)?;
    inputs::archive(scratch, "gather", NAME, 2000)?;
    fs::remove_dir_all(scratch.path("gather"))?;
    let ours = scratch.mclens(&["verify", NAME], 0);
    let time = ours.time(3)?;
    let inflating = median(3, || {
        let mut stream =
            flate2::bufread::GzDecoder::new(BufReader::with_capacity(1 << 18, File::open(scratch.path(NAME))?));
        io::copy(&mut BufReader::with_capacity(1 << 18, &mut stream), &mut io::sink())?;
        Ok(())
    })?;
    row("size of 2 GB, compressed", scratch.size(NAME)? / 1e6, "MB", Goal::None);
    row("mclens verify", time, "s", Goal::None);
    row("against gzip -t", time / scratch.program("gzip", &["-t", NAME], 0).time(1)?, "times", Goal::AtMost(1.3));
    row("against our inflater alone", time / inflating, "times", Goal::AtMost(1.3));
    ours.report_memory(Goal::AtMost(150.0))
}
