//! The search for a missing render, on the real renders of the corpus if `MCLENS_CORPUS` names it.

use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use md5::{Digest, Md5};

use crate::inputs;
use crate::measure::{Goal, Scratch, row, skipped};

/// Each has its editable files where its release's templates put them.
const REAL_RENDERS: [&str; 5] = [
    "clusters/vsphere-4.8",
    "clusters/custom-pool-4.11",
    "clusters/lists-4.20",
    "incidents/trust-bundle-4.14/must-gather",
    "input-incidents/load-balancer-4.18/must-gather",
];
/// How many times as many candidates as plain MD5 the search must try.
const PLAIN_GOAL: f64 = 4.0;
const GOAL_WITH_TEMPLATES: f64 = 6.0;
/// Linux counts processor time in hundredths of a second.
const TICKS_A_SECOND: f64 = 100.0;

fn corpus() -> Option<PathBuf> {
    std::env::var_os("MCLENS_CORPUS").and_then(|path| Path::new(&path).canonicalize().ok())
}

pub fn rate(scratch: &Scratch) -> Result<()> {
    inputs::must_gather(scratch, "gather", 1)?;
    against_md5(scratch, "a generated render", "gather", PLAIN_GOAL)?;
    let Some(corpus) = corpus() else {
        skipped("the corpus");
        return Ok(());
    };
    for dump in REAL_RENDERS {
        against_md5(scratch, dump, &corpus.join(dump).to_string_lossy(), PLAIN_GOAL)?;
    }
    if std::env::var_os("MCLENS_TEMPLATES").is_none() {
        skipped("the corpus with MCLENS_TEMPLATES");
        return Ok(());
    }
    for case in cases_in(&corpus, "proof-incidents")? {
        let label = case.file_name().unwrap_or_default().to_string_lossy();
        against_md5(scratch, &label, &case.join("must-gather").to_string_lossy(), GOAL_WITH_TEMPLATES)?;
    }
    Ok(())
}

fn cases_in(corpus: &Path, folder: &str) -> Result<Vec<PathBuf>> {
    let entries = std::fs::read_dir(corpus.join(folder))?;
    let mut cases = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    cases.sort();
    Ok(cases)
}

fn expected_answer(case: &Path) -> Result<serde_json::Value> {
    Ok(serde_json::from_slice(&std::fs::read(case.join("expected.json"))?)?)
}

/// Per second of processor time, preparation included, so that neither the number of cores nor other load counts.
fn against_md5(scratch: &Scratch, label: &str, dump: &str, goal: f64) -> Result<()> {
    let text = scratch.mclens(&["render", dump, "--pool", "master", "--preimage"], 0).output()?.stdout;
    let never = format!("rendered-master-{}", "0".repeat(32));
    let before = processor_seconds()?;
    let log = scratch.mclens(&["explain", dump, "--missing", &never, "--budget", "4"], 1).output()?.stderr;
    let searched = processor_seconds()?;
    let (began, mut hashes) = (Instant::now(), 0.0);
    while began.elapsed() < Duration::from_secs(2) {
        black_box(Md5::digest(black_box(&text)));
        hashes += 1.0;
    }
    let plain = hashes / (processor_seconds()? - searched);
    let log = String::from_utf8(log)?;
    let summary = log.lines().find_map(|line| line.strip_prefix("search: ")).context("no search ran")?;
    let Some(Ok(candidates)) = summary.split(' ').next().map(str::parse::<f64>) else {
        bail!("cannot read {summary:?}")
    };
    let rate = candidates / (searched - before);
    row(&format!("{label}, {} KB", text.len() / 1000), rate, "a CPU second", Goal::None);
    row("  against plain MD5 of the whole text", rate / plain, "times", Goal::AtLeast(goal));
    Ok(())
}

/// Of this process and of the children that it has waited for.
fn processor_seconds() -> Result<f64> {
    let stat = std::fs::read_to_string("/proc/self/stat").context("processor time is read from /proc")?;
    let fields = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
    Ok(fields.skip(11).take(4).map(str::parse::<f64>).sum::<Result<f64, _>>()? / TICKS_A_SECOND)
}

pub fn incidents(scratch: &Scratch) -> Result<()> {
    let missing = inputs::incident(scratch, "gather")?;
    let explain = scratch.mclens(&["explain", "gather", "--missing", &missing], 1);
    ensure!(String::from_utf8(explain.output()?.stdout)?.contains("Cause, proven"), "the incident was not proven");
    row("proving two edits in a 150 KB render", explain.time(5)?, "s", Goal::AtMost(2.0));

    let names: String = (0..1000).map(|number| format!("\"rendered-master-{number:032x}\" not found\n")).collect();
    scratch.write("many.log", names)?;
    let time = scratch.mclens(&["explain", "gather", "many.log", "--budget", "1"], 1).time(3)?;
    row("1,000 missing names with --budget 1", time, "s", Goal::AtMost(1.3));

    // The binary finds the templates through that variable itself.
    let Some(corpus) = corpus().filter(|_| std::env::var_os("MCLENS_TEMPLATES").is_some()) else {
        skipped("the corpus with MCLENS_TEMPLATES");
        return Ok(());
    };
    let mut slowest: f64 = 0.0;
    for case in cases_in(&corpus, "input-incidents")? {
        let expected = expected_answer(&case)?;
        let more = match expected["needs"].as_str() {
            Some("install-dir") => Some("install-dir"),
            Some("node file") => Some("node"),
            _ => None,
        };
        let inputs: Vec<String> =
            ["must-gather"].into_iter().chain(more).map(|part| case.join(part).display().to_string()).collect();
        let arguments: Vec<&str> = ["explain"].into_iter().chain(inputs.iter().map(String::as_str)).collect();
        let explain = scratch.mclens(&arguments, 1);
        ensure!(
            String::from_utf8(explain.output()?.stdout)?.contains("Cause, proven"),
            "{} was not proven",
            case.display()
        );
        slowest = slowest.max(explain.time(3)?);
    }
    row("the slowest of the corpus's changed inputs", slowest, "s", Goal::AtMost(5.0));

    let mut slowest: f64 = 0.0;
    for case in cases_in(&corpus, "proof-incidents")? {
        if expected_answer(&case)?["needs"] != "node file" {
            let explain = scratch.mclens(&["explain", &case.join("must-gather").to_string_lossy()], 1);
            let report = String::from_utf8(explain.output()?.stdout)?;
            ensure!(report.contains("mclens rebuilt"), "{} was not rebuilt", case.display());
            slowest = slowest.max(explain.time(3)?);
        }
    }
    row("the slowest of its incidents with a history", slowest, "s", Goal::AtMost(2.0));
    Ok(())
}
