//! This file loads a command's inputs, and says on standard error what they are.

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
use crate::input::repository::change::{self, LoadedChange};
use crate::input::{self, ExcludePatterns, InputSource};
use crate::inspect::lookup;
use crate::model::caveat::Caveat;
use crate::model::object::KubeObject;
use crate::report::caveats;

/// Among more inputs than this, as a shell pattern gives them, plain manifests get no line each.
const MOST_INPUTS_DESCRIBED: usize = 4;

/// Fails for inputs of several clusters, on which most answers would be nonsense.
pub fn refuse_mixed_clusters(bundle: &InputBundle) -> Result<()> {
    match &bundle.mixed_clusters {
        Some(mixed) => bail!("{}", caveats::clause(mixed)),
        None => Ok(()),
    }
}

impl CommandSession {
    /// Returns `paths` and, if asked for, the live cluster, which comes first so that files can replace its objects.
    pub fn input_sources(&self, paths: &[PathBuf]) -> Result<Vec<InputSource>> {
        let live = self.flags.live_cluster()?.map(InputSource::Live);
        Ok(live.into_iter().chain(paths.iter().cloned().map(InputSource::from)).collect())
    }

    /// Reads a cluster's objects, logs and the like. The caller must record the bundle's problems.
    pub fn read_objects(&mut self, inputs: &[InputSource]) -> Result<InputBundle> {
        self.read_with(inputs, input::LoadOptions::default())
    }

    /// Reads as [`Self::read_objects`] does, and also keeps the manifests themselves for the rules of `check`.
    pub fn read_manifests(&mut self, inputs: &[InputSource]) -> Result<InputBundle> {
        self.read_with(inputs, input::LoadOptions { keep_manifests: true, ..input::LoadOptions::default() })
    }

    /// Reads manifests that will lie in an install directory, where nothing is built or passed over.
    pub fn read_for_install(&mut self, inputs: &[InputSource]) -> Result<InputBundle> {
        self.read_with(
            inputs,
            input::LoadOptions { keep_manifests: true, is_for_install: true, ..input::LoadOptions::default() },
        )
    }

    /// Reads the manifests before and after a change. Only the overlays that it touches are built.
    pub fn read_change(&mut self, base: &[InputSource], head: &[InputSource]) -> Result<LoadedChange> {
        let options = input::LoadOptions { keep_manifests: true, ..input::LoadOptions::default() };
        self.read_by(&[base, head].concat(), options, |options| change::load_change(base, head, options))
    }

    fn read_with(&mut self, inputs: &[InputSource], options: input::LoadOptions<'_>) -> Result<InputBundle> {
        self.read_by(inputs, options, |options| input::load(inputs, options))
    }

    /// Calls `load`, which reads `inputs`, with the user's flags added to `options`.
    fn read_by<T>(
        &mut self,
        inputs: &[InputSource],
        options: input::LoadOptions<'_>,
        load: impl FnOnce(input::LoadOptions<'_>) -> Result<T, input::InputError>,
    ) -> Result<T> {
        let excludes = ExcludePatterns::new(&self.flags.exclude).context("--exclude")?;
        for _ in inputs.iter().filter(|input| matches!(input, InputSource::Stdin)) {
            ensure!(!self.has_read_standard_input, "standard input can be read only once");
            self.has_read_standard_input = true;
        }
        let line = ProgressLine::start();
        let progress = |files, bytes| line.show(|| format!("reading: {files} files, {}", HumanBytes(bytes)));
        let build_timeout = self.flags.build_timeout;
        let options =
            input::LoadOptions { excludes: Some(&excludes), build_timeout, progress: Some(&progress), ..options };
        Ok(load(options)?)
    }

    /// Says what each input is, and what is wrong with it.
    pub fn describe_inputs(&mut self, bundle: &InputBundle, releases: &CandidateReleases) {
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
            self.print_status("input", &format!("{}: {}{release}", summary.name, summary.describe()));
        }
        if let Some(line) = bundle.repository.passed_over.describe() {
            self.print_status("passed over", &line);
        }
        self.warn_of_notes(bundle);
        self.warn_of_caveats(detected.and_then(DetectedRelease::caveat));
    }

    fn warn_of_notes(&self, bundle: &InputBundle) {
        for file in &bundle.pasted {
            self.warn(&format!("{file}: ignored the text around the YAML or JSON"));
        }
        for note in &bundle.notes {
            self.warn(note);
        }
    }

    /// Records the bundle's problems, and which of the named inputs gave nothing but a problem.
    pub fn add_bundle_problems(&mut self, bundle: &InputBundle) {
        let has_problem = |name: &String| bundle.problems.iter().any(|problem| *problem.origin.file == **name);
        let empty = bundle.summaries.iter().filter(|summary| summary.layout == InputLayout::Nothing);
        self.lost_inputs.extend(empty.map(|summary| summary.name.clone()).filter(has_problem));
        self.add_problems(&bundle.problems);
    }

    /// Loads as [`Self::load_optional`] does, and fails if there is no input.
    pub fn load(&mut self, paths: &[PathBuf], payload_use: PayloadUse) -> Result<(InputBundle, CandidateReleases)> {
        ensure!(
            !self.input_sources(paths)?.is_empty(),
            "no input; name a file, a directory, an archive or -, or pass --cluster"
        );
        self.load_optional(paths, payload_use)
    }

    /// Reads `paths`, of which there may be none, works out their release, describes them and records their problems.
    pub fn load_optional(
        &mut self,
        paths: &[PathBuf],
        payload_use: PayloadUse,
    ) -> Result<(InputBundle, CandidateReleases)> {
        let bundle = self.read_objects(&self.input_sources(paths)?)?;
        let releases = self.candidate_releases(&bundle, &[], payload_use)?;
        self.describe_inputs(&bundle, &releases);
        self.add_bundle_problems(&bundle);
        Ok((bundle, releases))
    }

    /// Loads as [`Self::load`] does, and fails if the inputs come from several clusters.
    pub fn load_one_cluster(
        &mut self,
        paths: &[PathBuf],
        payload_use: PayloadUse,
    ) -> Result<(InputBundle, CandidateReleases)> {
        let (bundle, releases) = self.load(paths, payload_use)?;
        refuse_mixed_clusters(&bundle)?;
        Ok((bundle, releases))
    }

    /// Returns the config that `argument` stands for: a name in `within`, or a file, with the release that the file
    /// shows.
    pub fn load_config(&mut self, argument: &Path, within: &InputBundle) -> Result<(KubeObject, CandidateReleases)> {
        let shown = argument.to_string_lossy();
        let is_file = shown == "-" || argument.exists() || shown.contains('/');
        if !is_file && !within.summaries.is_empty() {
            // The name says which config is meant, so the other cluster does not change the answer.
            self.warn_of_caveats(within.mixed_clusters.clone().map(Caveat::into_remark));
            return Ok((lookup::find_by_name(within, &shown)?, CandidateReleases::unknown()));
        }
        let read = self.read_objects(&[argument.to_owned().into()]);
        let may_be_name = !is_file && !shown.contains('.');
        let bundle = if may_be_name { read.context("to look a name up, pass the inputs with --in") } else { read }?;
        self.warn_of_notes(&bundle);
        for note in bundle.summaries.iter().filter_map(InputSummary::note_on_uncompared_files) {
            self.warn(&note);
        }
        self.add_bundle_problems(&bundle);
        Ok((lookup::find_only_config(&bundle, &shown)?, self.candidate_releases(&bundle, &[], PayloadUse::Unused)?))
    }
}
