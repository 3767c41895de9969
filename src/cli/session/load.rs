//! Loading a command's inputs, and saying what they are.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use indicatif::HumanBytes;

use super::Session;
use crate::cli::progress::Progress;
use crate::cluster::clock;
use crate::cluster::release::{self, Detected};
use crate::input::bundle::Bundle;
use crate::input::layout::{Layout, Summary};
use crate::input::{self, Excludes, Input};
use crate::inspect::lookup;
use crate::model::object::Object;

/// A list of manifests from a shell pattern needs no line each.
const MOST_INPUTS_DESCRIBED: usize = 4;

impl Session {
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
        self.read_with(inputs, input::Options { keep_manifests, ..input::Options::default() })
    }

    /// For files that will lie in an install directory, where nothing is built or passed over.
    pub fn read_for_install(&mut self, inputs: &[Input]) -> Result<Bundle> {
        self.read_with(
            inputs,
            input::Options { keep_manifests: true, is_for_install: true, ..input::Options::default() },
        )
    }

    fn read_with(&mut self, inputs: &[Input], options: input::Options<'_>) -> Result<Bundle> {
        let excludes = Excludes::new(&self.flags.exclude).context("--exclude")?;
        for _ in inputs.iter().filter(|input| matches!(input, Input::Stdin)) {
            ensure!(
                !std::mem::replace(&mut self.has_read_standard_input, true),
                "standard input can be read only once"
            );
        }
        let line = Progress::start();
        let progress = |files, bytes| line.show(|| format!("reading: {files} files, {}", HumanBytes(bytes)));
        let build_timeout = self.flags.build_timeout;
        let options = input::Options { excludes: Some(&excludes), build_timeout, progress: Some(&progress), ..options };
        Ok(input::load(inputs, options)?)
    }

    /// Says what each input is, and what is wrong with it.
    pub fn announce(&mut self, bundle: &Bundle, detected: Option<&Detected>) {
        self.gathered = self.gathered.max(clock::newest(bundle));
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
        bundle.repository.passed_over.describe().iter().for_each(|line| self.say("passed over", line));
        self.warn_of_notes(bundle);
        detected.and_then(Detected::warning).iter().for_each(|warning| self.warn(warning));
    }

    fn warn_of_notes(&self, bundle: &Bundle) {
        bundle.pasted.iter().for_each(|file| self.warn(&format!("{file}: ignored the text around the YAML or JSON")));
        bundle.notes.iter().for_each(|note| self.warn(note));
    }

    pub fn take_problems(&mut self, bundle: &Bundle) {
        let is_faulted = |name: &String| bundle.problems.iter().any(|problem| *problem.origin.file == **name);
        let empty = bundle.summaries.iter().filter(|summary| summary.layout == Layout::Nothing);
        self.lost_inputs.extend(empty.map(|summary| summary.name.clone()).filter(is_faulted));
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

    /// The config that `argument` stands for: a name in `within`, or a file, with the release that the file shows.
    pub fn config(&mut self, argument: &Path, within: &Bundle) -> Result<(Object, Option<Detected>)> {
        let shown = argument.to_string_lossy();
        let is_file = shown == "-" || argument.exists() || shown.contains('/');
        if !is_file && !within.summaries.is_empty() {
            within.mixed_clusters.iter().for_each(|mixed| self.warn(&mixed.to_string()));
            return Ok((lookup::by_name(within, &shown)?, None));
        }
        let read = self.read(&[argument.to_owned().into()], false);
        let may_be_name = !is_file && !shown.contains('.');
        let bundle = if may_be_name { read.context("to look a name up, pass the inputs with --in") } else { read }?;
        self.warn_of_notes(&bundle);
        bundle.summaries.iter().filter_map(Summary::uncompared_files).for_each(|note| self.warn(&note));
        self.take_problems(&bundle);
        Ok((lookup::only(&bundle, &shown)?, release::detect(&bundle)))
    }
}
