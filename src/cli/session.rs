//! What every command does alike: loading inputs, writing results, and settling the exit code.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use indicatif::{HumanBytes, ProgressBar, ProgressStyle};
use serde::Serialize;

use super::shared::{Flags, Format};
use crate::content::secrets::Secrets;
use crate::input::bundle::Bundle;
use crate::input::layout::Layout;
use crate::input::problem::{Problem, ProblemKind};
use crate::input::{self, Input};
use crate::inspect::lookup;
use crate::inspect::release::{self, Detected};
use crate::model::object::Object;
use crate::model::parallel::both;
use crate::report::json::{self, Envelope};
use crate::report::page::Page;
use crate::report::safe;

/// A list of manifests from a shell pattern needs no line each.
const MOST_INPUTS_DESCRIBED: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Clean = 0,
    Found = 1,
    Failed = 2,
    Unsure = 3,
}

impl Exit {
    pub fn of(is_found: bool, is_unsure: bool) -> Self {
        if is_found {
            Self::Found
        } else if is_unsure {
            Self::Unsure
        } else {
            Self::Clean
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

/// With the release that its own file shows.
type Config = (Object, Option<Detected>);

pub struct Session {
    pub flags: Flags,
    pub secrets: Secrets,
    problems: Vec<Problem>,
    /// A file that the user named gave nothing but an error.
    has_lost_input: bool,
    has_read_standard_input: bool,
}

impl Session {
    pub fn new(flags: Flags) -> Self {
        match flags.color {
            clap::ColorChoice::Always => anstream::ColorChoice::Always,
            clap::ColorChoice::Never => anstream::ColorChoice::Never,
            clap::ColorChoice::Auto => anstream::ColorChoice::Auto,
        }
        .write_global();
        let secrets = if flags.show_secrets { Secrets::Shown } else { Secrets::Masked };
        Self { flags, secrets, problems: Vec::new(), has_lost_input: false, has_read_standard_input: false }
    }

    /// The chosen format, if it is text or one of `others`.
    pub fn format(&self, others: &[Format]) -> Result<Format> {
        let chosen = self.flags.output;
        let offered: Vec<String> = [Format::Text].iter().chain(others).map(|format| format.name()).collect();
        ensure!(
            offered.contains(&chosen.name()),
            "this command has no {} output; -o takes {}",
            chosen.name(),
            offered.join(", ")
        );
        Ok(chosen)
    }

    pub fn diff_options(&self) -> crate::diff::Options {
        crate::diff::Options { secrets: self.secrets, plain: false }
    }

    pub fn say(&self, label: &str, text: &str) {
        // With standard error gone there is nobody to tell.
        let _ = writeln!(io::stderr(), "{label}: {}", safe::line(text, self.secrets));
    }

    pub fn warn(&self, text: &str) {
        self.say("warning", text);
    }

    pub fn add_problems(&mut self, problems: &[Problem]) {
        for problem in problems {
            if !self.problems.contains(problem) {
                self.say(if problem.kind == ProblemKind::Limit { "error" } else { "warning" }, &problem.to_string());
                self.problems.push(problem.clone());
            }
        }
    }

    pub fn has_problems(&self) -> bool {
        !self.problems.is_empty()
    }

    /// Shows only on a terminal, and only once there is something to wait for.
    pub fn spinner() -> ProgressBar {
        let spinner = if io::stderr().is_terminal() { ProgressBar::new_spinner() } else { ProgressBar::hidden() };
        spinner.with_style(ProgressStyle::default_spinner()).with_finish(indicatif::ProgressFinish::AndClear)
    }

    pub fn show_progress(spinner: &ProgressBar, message: impl FnOnce() -> String) {
        if !spinner.is_hidden() && spinner.elapsed() > Duration::from_millis(200) {
            spinner.set_message(message());
            spinner.tick();
        }
    }

    /// `paths` and, if asked for, the live cluster, which comes first so that files can replace its objects.
    pub fn inputs(&self, paths: &[PathBuf]) -> Result<Vec<Input>> {
        Ok(self
            .flags
            .live_cluster()?
            .map(Input::Live)
            .into_iter()
            .chain(paths.iter().cloned().map(Input::from))
            .collect())
    }

    /// Leaves the bundle's problems to the caller.
    pub fn read(&mut self, inputs: &[Input], keep_manifests: bool) -> Result<Bundle> {
        self.claim_standard_input(inputs)?;
        Self::read_with_progress(inputs, keep_manifests)
    }

    fn claim_standard_input(&mut self, inputs: &[Input]) -> Result<()> {
        for _ in inputs.iter().filter(|input| matches!(input, Input::Stdin)) {
            ensure!(!std::mem::replace(&mut self.has_read_standard_input, true), input::InputError::StdinTwice);
        }
        Ok(())
    }

    fn read_with_progress(inputs: &[Input], keep_manifests: bool) -> Result<Bundle> {
        let spinner = Self::spinner();
        let progress =
            |files, bytes| Self::show_progress(&spinner, || format!("reading: {files} files, {}", HumanBytes(bytes)));
        Ok(input::load(inputs, input::Options { keep_manifests, progress: Some(&progress) })?)
    }

    /// Says what each input is, and what is wrong with it.
    pub fn announce(&mut self, bundle: &Bundle, detected: Option<&Detected>) {
        let release = detected
            .map_or_else(|| "release unknown".to_owned(), |detected| format!("release {}", detected.version.text));
        let is_few = bundle.summaries.len() <= MOST_INPUTS_DESCRIBED;
        for (index, summary) in
            bundle.summaries.iter().filter(|summary| is_few || summary.layout != Layout::Manifests).enumerate()
        {
            let release =
                if index == 0 && summary.layout != Layout::Nothing { format!("; {release}") } else { String::new() };
            self.say("input", &format!("{}: {}{release}", summary.name, summary.describe()));
        }
        bundle.notes.iter().chain(&detected.and_then(Detected::warning)).for_each(|note| self.warn(note));
    }

    pub fn take_problems(&mut self, bundle: &Bundle) {
        let is_lost = |name: &str| bundle.problems.iter().any(|problem| &*problem.origin.file == name);
        self.has_lost_input |=
            bundle.summaries.iter().any(|summary| summary.layout == Layout::Nothing && is_lost(&summary.name));
        self.add_problems(&bundle.problems);
    }

    pub fn detect(&self, bundle: &Bundle) -> Option<Detected> {
        self.flags.release.clone().map(Detected::given).or_else(|| release::detect(bundle))
    }

    /// For the commands that need at least one input.
    pub fn load(&mut self, paths: &[PathBuf]) -> Result<(Bundle, Option<Detected>)> {
        ensure!(
            !self.inputs(paths)?.is_empty(),
            "no input; name a file, a directory, an archive or -, or pass --cluster"
        );
        self.load_optional(paths)
    }

    pub fn load_optional(&mut self, paths: &[PathBuf]) -> Result<(Bundle, Option<Detected>)> {
        let bundle = self.read(&self.inputs(paths)?, false)?;
        let detected = self.detect(&bundle);
        self.announce(&bundle, detected.as_ref());
        self.take_problems(&bundle);
        Ok((bundle, detected))
    }

    /// For the commands whose answer would be nonsense for a mix of clusters.
    pub fn load_one_cluster(&mut self, paths: &[PathBuf]) -> Result<(Bundle, Option<Detected>)> {
        let (bundle, detected) = self.load(paths)?;
        if let Some(mixed) = &bundle.mixed_clusters {
            bail!("{mixed}; pass one cluster at a time");
        }
        Ok((bundle, detected))
    }

    /// The config that `argument` stands for: a file that holds one, or a name in `within`.
    pub fn config(&mut self, argument: &Path, within: &Bundle) -> Result<Config> {
        self.claim_standard_input(&[argument.to_owned().into()])?;
        self.pick(argument, Self::open(argument, within)?, within)
    }

    /// Reads the two side by side.
    pub fn two_configs(&mut self, old: &Path, new: &Path, within: &Bundle) -> Result<(Config, Config)> {
        self.claim_standard_input(&[old, new].map(|argument| argument.to_owned().into()))?;
        let opened = both(|| Self::open(old, within), || Self::open(new, within));
        Ok((self.pick(old, opened.0?, within)?, self.pick(new, opened.1?, within)?))
    }

    /// `None` if `argument` is a name.
    fn open(argument: &Path, within: &Bundle) -> Result<Option<Bundle>> {
        let shown = argument.to_string_lossy();
        let is_file = shown == "-" || argument.exists() || shown.contains('/');
        if !is_file && !within.summaries.is_empty() {
            return Ok(None);
        }
        let bundle = Self::read_with_progress(&[argument.to_owned().into()], false).map(Some);
        if is_file || shown.contains('.') {
            bundle
        } else {
            bundle.context("to look a name up, pass the inputs with --in")
        }
    }

    fn pick(&mut self, argument: &Path, opened: Option<Bundle>, within: &Bundle) -> Result<Config> {
        let shown = argument.to_string_lossy();
        let Some(bundle) = opened else {
            within.mixed_clusters.iter().for_each(|mixed| self.warn(&mixed.to_string()));
            return Ok((lookup::by_name(within, &shown)?, None));
        };
        bundle.notes.iter().for_each(|note| self.warn(note));
        self.take_problems(&bundle);
        Ok((lookup::only(&bundle, &shown)?, release::detect(&bundle)))
    }

    /// Writes exactly these bytes. A reader that has gone away is no error.
    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        tolerate_closed_pipe(io::stdout().lock().write_all(bytes).and_then(|()| io::stdout().flush()))
    }

    pub fn write_page(&self, page: &Page) -> Result<()> {
        match self.flags.output {
            Format::Markdown => self.write(page.markdown().as_bytes()),
            Format::Html => self.write(page.html().as_bytes()),
            _ if anstream::AutoStream::choice(&io::stdout()) == anstream::ColorChoice::Never => {
                self.write(anstream::adapter::strip_str(&page.text()).to_string().as_bytes())
            }
            _ => tolerate_closed_pipe(anstream::stdout().lock().write_all(page.text().as_bytes())),
        }
    }

    /// Writes `body` if JSON was chosen, and else `page`.
    pub fn report<T: Serialize>(
        &self,
        detected: Option<&Detected>,
        body: impl FnOnce() -> T,
        page: impl FnOnce() -> Page,
    ) -> Result<()> {
        match self.flags.output {
            Format::Json => {
                self.write(json::write(&Envelope::new(body(), detected, &self.problems), self.secrets).as_bytes())
            }
            _ => self.write_page(&page()),
        }
    }

    /// Input that was skipped could hide anything, so it never ends in 0.
    pub fn finish(self, outcome: Result<Exit>) -> Exit {
        match outcome {
            Err(error) => {
                self.say("error", &format!("{error:#}"));
                Exit::Failed
            }
            Ok(_) if self.problems.iter().any(|problem| problem.kind == ProblemKind::Limit) => Exit::Failed,
            Ok(Exit::Clean | Exit::Unsure) if self.has_lost_input => Exit::Failed,
            Ok(Exit::Clean) if self.has_problems() => Exit::Unsure,
            Ok(exit) => exit,
        }
    }
}

fn tolerate_closed_pipe(outcome: io::Result<()>) -> Result<()> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write to standard output"),
    }
}
