//! Timing whole processes, and printing the results.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::sync::LazyLock;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

/// `MCLENS_BINARY` gives the absolute path of another build to measure, such as the one in the archive.
pub static BINARY: LazyLock<String> =
    LazyLock::new(|| std::env::var("MCLENS_BINARY").unwrap_or_else(|_| env!("CARGO_BIN_EXE_mclens").to_owned()));
const GNU_TIME: &str = "time";

pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Result<Self> {
        Ok(Self(tempfile::tempdir()?))
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn size(&self, path: &str) -> Result<f64> {
        Ok(fs::metadata(self.path(path))?.len() as f64)
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        fs::create_dir_all(self.path(path).parent().context("no parent")?)?;
        Ok(fs::write(self.path(path), bytes)?)
    }

    pub fn mclens(&self, arguments: &[&str], code: i32) -> Run<'_> {
        self.program(&BINARY, arguments, code)
    }

    /// A run counts only if it exits with `code`: a quick failure is no result.
    pub fn program(&self, program: &str, arguments: &[&str], code: i32) -> Run<'_> {
        Run { scratch: self, words: [&[program], arguments].concat().into_iter().map(str::to_owned).collect(), code }
    }
}

pub struct Run<'a> {
    scratch: &'a Scratch,
    words: Vec<String>,
    code: i32,
}

impl Run<'_> {
    pub fn output(&self) -> Result<Output> {
        let directory = self.scratch.path("");
        // omg keeps its state, and mclens its cache, in the home directory.
        let output = Command::new(&self.words[0])
            .args(&self.words[1..])
            .current_dir(&directory)
            .env("HOME", &directory)
            .env_remove("XDG_CACHE_HOME")
            .output()?;
        let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        ensure!(output.status.code() == Some(self.code), "{:?}: {}\n{stdout:.2000}{stderr}", self.words, output.status);
        Ok(output)
    }

    pub fn time(&self, runs: usize) -> Result<f64> {
        median(runs, || self.output().map(drop))
    }

    pub fn report_memory(&self, goal: Goal) -> Result<()> {
        self.peak_bytes()?.inspect(|bytes| row("peak memory", bytes / 1e6, "MB", goal));
        Ok(())
    }

    /// `None` without GNU time.
    pub fn peak_bytes(&self) -> Result<Option<f64>> {
        if !installed(GNU_TIME) {
            skipped("GNU time, for peak memory,");
            return Ok(None);
        }
        let words = ["-f", "%M"].into_iter().chain(self.words.iter().map(String::as_str));
        let log = self.scratch.program(GNU_TIME, &words.collect::<Vec<_>>(), self.code).output()?.stderr;
        let kibibytes: f64 = String::from_utf8(log)?.lines().last().context("no peak")?.parse()?;
        Ok(Some(kibibytes * 1024.0))
    }
}

/// In seconds.
pub fn median(runs: usize, mut run: impl FnMut() -> Result<()>) -> Result<f64> {
    let mut times = Vec::new();
    for _ in 0..runs {
        let began = Instant::now();
        run()?;
        times.push(began.elapsed());
    }
    times.sort();
    Ok(times[runs / 2].as_secs_f64())
}

pub fn installed(program: &str) -> bool {
    Command::new(program).arg("--help").stdout(Stdio::null()).stderr(Stdio::null()).status().is_ok()
}

#[derive(Clone, Copy)]
pub enum Goal {
    None,
    AtLeast(f64),
    AtMost(f64),
}

pub fn row(what: &str, value: f64, unit: &str, goal: Goal) {
    let verdict = |holds: bool| if holds { "met" } else { "MISSED" };
    let goal = match goal {
        Goal::None => String::new(),
        Goal::AtLeast(bound) => format!("at least {bound}: {}", verdict(value >= bound)),
        Goal::AtMost(bound) => format!("at most {bound}: {}", verdict(value <= bound)),
    };
    println!("{}", format!("  {what:<52}{value:>10.2} {unit:<9}{goal}").trim_end());
}

pub fn skipped(peer: &str) {
    println!("  skipped: {peer} is not installed");
}
