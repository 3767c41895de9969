//! This module does what every command does alike. A [`CommandSession`] prints warnings, collects the caveats and
//! problems of the run, and picks the exit code. `load` reads the inputs for it, `releases` works out their release,
//! `release_image` reads a release image, `upgrade_target` the release to upgrade to, and `output` writes the result.

mod load;
mod output;
mod release_image;
mod releases;
mod upgrade_target;

use std::collections::BTreeSet;
use std::io::{self, Write};

use anyhow::{Result, ensure};

use super::exit::{CommandOutcome, ExitStatus};
use super::shared_flags::{MaskLevel, SharedFlags};
use crate::content::secrets::SecretMasking;
use crate::diff;
use crate::input::problem::{InputProblem, ProblemKind};
use crate::model::caveat::{Caveat, Caveats};
use crate::model::release::ReleaseVersion;
use crate::report::ci_commands::{CharacterEscape, escape_ci_commands};
use crate::report::{caveats, safe};

pub use load::refuse_mixed_clusters;
pub use release_image::ReleaseImageRequest;
pub use releases::PayloadUse;
pub use upgrade_target::UpgradeSource;

/// The state of one run of a command, from loading its inputs to its exit code.
pub struct CommandSession {
    pub flags: SharedFlags,
    pub secrets: SecretMasking,
    /// When the inputs were gathered from a cluster, if they say.
    gathered: Option<jiff::Timestamp>,
    /// Every caveat of the run. The exit code and the JSON report both come from this one list.
    caveats: Caveats,
    problems: Vec<InputProblem>,
    /// The same problems as a set, so that each is reported once.
    known_problems: BTreeSet<InputProblem>,
    /// Files that the user named, and that gave nothing but a problem.
    lost_inputs: Vec<String>,
    has_read_standard_input: bool,
    /// The version of `--release-image`, once a command that needs no more of it has read that.
    release_image_version: Option<ReleaseVersion>,
}

impl CommandSession {
    pub fn new(flags: SharedFlags) -> Self {
        match flags.color {
            clap::ColorChoice::Always => anstream::ColorChoice::Always,
            clap::ColorChoice::Never => anstream::ColorChoice::Never,
            clap::ColorChoice::Auto => anstream::ColorChoice::Auto,
        }
        .write_global();
        let secrets = match flags.mask {
            _ if flags.show_secrets => SecretMasking::Shown,
            MaskLevel::Secrets => SecretMasking::Masked,
            MaskLevel::All => SecretMasking::AllMasked,
        };
        Self {
            flags,
            secrets,
            gathered: None,
            caveats: Caveats::default(),
            problems: Vec::new(),
            known_problems: BTreeSet::new(),
            lost_inputs: Vec::new(),
            has_read_standard_input: false,
            release_image_version: None,
        }
    }

    /// Fails under `--mask all`, for the commands that write exact data to standard output.
    pub fn refuse_mask_all(&self) -> Result<()> {
        ensure!(
            self.secrets != SecretMasking::AllMasked,
            "this command writes exact data, which --mask all cannot hide"
        );
        Ok(())
    }

    pub fn diff_options(&self) -> diff::DiffOptions {
        diff::DiffOptions { secrets: self.secrets, plain: false }
    }

    /// Prints `label: text` on standard error, masked and escaped.
    pub fn print_status(&self, label: &str, text: &str) {
        let line = format!("{label}: {}", safe::mask_and_escape_line(text, self.secrets));
        // With standard error gone there is nobody to tell.
        let _ = writeln!(io::stderr(), "{}", escape_ci_commands(&line, CharacterEscape::Backslash));
    }

    pub fn warn(&self, text: &str) {
        self.print_status("warning", text);
    }

    /// Records caveats that the command's report shows.
    pub fn add_caveats(&mut self, caveats: impl IntoIterator<Item = impl Into<Caveat>>) {
        self.caveats.extend(caveats);
    }

    /// Records caveats that no report shows, and so also prints each as a warning, with its reason's id.
    pub fn warn_of_caveats(&mut self, caveats: impl IntoIterator<Item = impl Into<Caveat>>) {
        for caveat in caveats.into_iter().map(Into::into) {
            if self.caveats.iter().all(|known| known.reason != caveat.reason) {
                self.warn(&format!("{} [{}]", caveats::clause(&caveat), caveats::reason_id(caveat.reason.id())));
            }
            self.caveats.add(caveat);
        }
    }

    /// Records each problem that is new, and prints it on standard error.
    pub fn add_problems(&mut self, problems: &[InputProblem]) {
        for problem in problems {
            let is_new = self.known_problems.insert(problem.clone());
            if is_new {
                let is_lost = self.lost_inputs.iter().any(|name| **name == *problem.origin.file);
                let label = if is_lost || problem.kind == ProblemKind::Limit { "error" } else { "warning" };
                self.print_status(label, &problem.to_string());
                self.caveats.add(problem);
                self.problems.push(problem.clone());
            }
        }
    }

    pub fn has_problems(&self) -> bool {
        !self.problems.is_empty()
    }

    /// Ends the run. A limit that was passed is a failure, and so is a named input that gave nothing but a problem,
    /// unless the other inputs were enough to find something.
    pub fn finish(self, result: Result<CommandOutcome>) -> ExitStatus {
        let is_over_limit = self.problems.iter().any(|problem| problem.kind == ProblemKind::Limit);
        let outcome = match result {
            Err(error) => {
                self.print_status("error", &format!("{error:#}"));
                CommandOutcome::Failed
            }
            Ok(_) if is_over_limit => CommandOutcome::Failed,
            Ok(CommandOutcome::NothingFound) if !self.lost_inputs.is_empty() => CommandOutcome::Failed,
            Ok(outcome) => outcome,
        };
        ExitStatus::choose(outcome, &self.caveats)
    }
}
