//! Loading a command's inputs, and saying what they are.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use indicatif::HumanBytes;

use super::{CommandSession, PayloadUse};
use crate::cli::progress::ProgressLine;
use crate::cluster::candidates::CandidateReleases;
use crate::cluster::clock;
use crate::cluster::release::DetectedRelease;
use crate::input::bundle::InputBundle;
use crate::input::layout::{InputLayout, InputSummary};
use crate::input::{self, ExcludePatterns, InputSource};
use crate::inspect::lookup;
use crate::model::caveat::Caveat;
use crate::model::object::KubeObject;
use crate::report::caveats;

/// A list of manifests from a shell pattern needs no line each.
const MOST_INPUTS_DESCRIBED: usize = 4;

/// Fails for inputs of several clusters, on which most answers would be nonsense.
pub fn refuse_mixed_clusters(bundle: &InputBundle) -> Result<()> {
    match &bundle.mixed_clusters {
        Some(mixed) => bail!("{}", caveats::clause(mixed)),
        None => Ok(()),
    }
}

impl CommandSession {
    /// `paths` and, if asked for, the live cluster, which comes first so that files can replace its objects.
    pub fn inputs(&self, paths: &[PathBuf]) -> Result<Vec<InputSource>> {
        Ok(self
            .flags
            .live_cluster()?
            .map(InputSource::Live)
            .into_iter()
            .chain(paths.iter().cloned().map(InputSource::from))
            .collect())
    }

    /// Leaves the bundle's problems to the caller.
    pub fn read(&mut self, inputs: &[InputSource], keep_manifests: bool) -> Result<InputBundle> {
        self.read_with(inputs, input::LoadOptions { keep_manifests, ..input::LoadOptions::default() })
    }

    /// For files that will lie in an install directory, where nothing is built or passed over.
    pub fn read_for_install(&mut self, inputs: &[InputSource]) -> Result<InputBundle> {
        self.read_with(
            inputs,
            input::LoadOptions { keep_manifests: true, is_for_install: true, ..input::LoadOptions::default() },
        )
    }

    fn read_with(&mut self, inputs: &[InputSource], options: input::LoadOptions<'_>) -> Result<InputBundle> {
        let excludes = ExcludePatterns::new(&self.flags.exclude).context("--exclude")?;
        for _ in inputs.iter().filter(|input| matches!(input, InputSource::Stdin)) {
            ensure!(
                !std::mem::replace(&mut self.has_read_standard_input, true),
                "standard input can be read only once"
            );
        }
        let line = ProgressLine::start();
        let progress = |files, bytes| line.show(|| format!("reading: {files} files, {}", HumanBytes(bytes)));
        let build_timeout = self.flags.build_timeout;
        let options =
            input::LoadOptions { excludes: Some(&excludes), build_timeout, progress: Some(&progress), ..options };
        Ok(input::load(inputs, options)?)
    }

    /// Says what each input is, and what is wrong with it.
    pub fn announce(&mut self, bundle: &InputBundle, releases: &CandidateReleases) {
        let detected = releases.detected();
        self.gathered = self.gathered.max(clock::newest_time(bundle));
        let release = detected
            .map_or_else(|| "release unknown".to_owned(), |detected| format!("release {}", detected.version.text));
        let is_few = bundle.summaries.len() <= MOST_INPUTS_DESCRIBED;
        for (index, summary) in
            bundle.summaries.iter().filter(|summary| is_few || summary.layout != InputLayout::Manifests).enumerate()
        {
            let release = if index == 0 && summary.layout != InputLayout::Nothing {
                format!("; {release}")
            } else {
                String::new()
            };
            self.say("input", &format!("{}: {}{release}", summary.name, summary.describe()));
        }
        bundle.repository.passed_over.describe().iter().for_each(|line| self.say("passed over", line));
        self.warn_of_notes(bundle);
        self.warn_of_caveats(detected.and_then(DetectedRelease::caveat));
    }

    fn warn_of_notes(&self, bundle: &InputBundle) {
        bundle.pasted.iter().for_each(|file| self.warn(&format!("{file}: ignored the text around the YAML or JSON")));
        bundle.notes.iter().for_each(|note| self.warn(note));
    }

    pub fn take_problems(&mut self, bundle: &InputBundle) {
        let is_faulted = |name: &String| bundle.problems.iter().any(|problem| *problem.origin.file == **name);
        let empty = bundle.summaries.iter().filter(|summary| summary.layout == InputLayout::Nothing);
        self.lost_inputs.extend(empty.map(|summary| summary.name.clone()).filter(is_faulted));
        self.add_problems(&bundle.problems);
    }

    /// For the commands that need at least one input.
    pub fn load(&mut self, paths: &[PathBuf], payload_use: PayloadUse) -> Result<(InputBundle, CandidateReleases)> {
        ensure!(
            !self.inputs(paths)?.is_empty(),
            "no input; name a file, a directory, an archive or -, or pass --cluster"
        );
        self.load_optional(paths, payload_use)
    }

    pub fn load_optional(
        &mut self,
        paths: &[PathBuf],
        payload_use: PayloadUse,
    ) -> Result<(InputBundle, CandidateReleases)> {
        let bundle = self.read(&self.inputs(paths)?, false)?;
        let releases = self.candidate_releases(&bundle, &[], payload_use)?;
        self.announce(&bundle, &releases);
        self.take_problems(&bundle);
        Ok((bundle, releases))
    }

    /// For the commands whose answer would be nonsense for a mix of clusters.
    pub fn load_one_cluster(
        &mut self,
        paths: &[PathBuf],
        payload_use: PayloadUse,
    ) -> Result<(InputBundle, CandidateReleases)> {
        let (bundle, releases) = self.load(paths, payload_use)?;
        refuse_mixed_clusters(&bundle)?;
        Ok((bundle, releases))
    }

    /// The config that `argument` stands for: a name in `within`, or a file, with the release that the file shows.
    pub fn config(&mut self, argument: &Path, within: &InputBundle) -> Result<(KubeObject, CandidateReleases)> {
        let shown = argument.to_string_lossy();
        let is_file = shown == "-" || argument.exists() || shown.contains('/');
        if !is_file && !within.summaries.is_empty() {
            // The name says which config is meant, so the other cluster does not change the answer.
            self.warn_of_caveats(within.mixed_clusters.clone().map(Caveat::into_remark));
            return Ok((lookup::find_by_name(within, &shown)?, CandidateReleases::unknown()));
        }
        let read = self.read(&[argument.to_owned().into()], false);
        let may_be_name = !is_file && !shown.contains('.');
        let bundle = if may_be_name { read.context("to look a name up, pass the inputs with --in") } else { read }?;
        self.warn_of_notes(&bundle);
        bundle.summaries.iter().filter_map(InputSummary::note_on_uncompared_files).for_each(|note| self.warn(&note));
        self.take_problems(&bundle);
        Ok((lookup::find_only_config(&bundle, &shown)?, self.candidate_releases(&bundle, &[], PayloadUse::Unused)?))
    }
}
