//! What every command does alike: warning, and settling the exit code.

mod load;
mod output;
mod templates;

use std::collections::BTreeSet;
use std::io::{self, Write};

use anyhow::{Result, ensure};

use super::exit::ExitStatus;
use super::shared::{Flags, Mask};
use crate::content::secrets::SecretMasking;
use crate::diff;
use crate::input::problem::{InputProblem, ProblemKind};
use crate::report::safe;

pub struct Session {
    pub flags: Flags,
    pub secrets: SecretMasking,
    /// When the inputs were gathered from a cluster, if they say.
    gathered: Option<jiff::Timestamp>,
    problems: Vec<InputProblem>,
    known_problems: BTreeSet<InputProblem>,
    /// Files that the user named, and that gave nothing but a problem.
    lost_inputs: Vec<String>,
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
        let secrets = match flags.mask {
            _ if flags.show_secrets => SecretMasking::Shown,
            Mask::Secrets => SecretMasking::Masked,
            Mask::All => SecretMasking::AllMasked,
        };
        Self {
            flags,
            secrets,
            gathered: None,
            problems: Vec::new(),
            known_problems: BTreeSet::new(),
            lost_inputs: Vec::new(),
            has_read_standard_input: false,
        }
    }

    /// For the commands that write exact data to standard output.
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

    pub fn say(&self, label: &str, text: &str) {
        // With standard error gone there is nobody to tell.
        let _ = writeln!(io::stderr(), "{label}: {}", safe::line(text, self.secrets));
    }

    pub fn warn(&self, text: &str) {
        self.say("warning", text);
    }

    pub fn add_problems(&mut self, problems: &[InputProblem]) {
        for problem in problems {
            if self.known_problems.insert(problem.clone()) {
                let is_lost = self.lost_inputs.iter().any(|name| **name == *problem.origin.file);
                self.say(
                    if is_lost || problem.kind == ProblemKind::Limit { "error" } else { "warning" },
                    &problem.to_string(),
                );
                self.problems.push(problem.clone());
            }
        }
    }

    pub fn has_problems(&self) -> bool {
        !self.problems.is_empty()
    }

    /// Input that was skipped could hide anything, so it never ends in 0.
    pub fn finish(self, outcome: Result<ExitStatus>) -> ExitStatus {
        match outcome {
            Err(error) => {
                self.say("error", &format!("{error:#}"));
                ExitStatus::Failed
            }
            Ok(_) if self.problems.iter().any(|problem| problem.kind == ProblemKind::Limit) => ExitStatus::Failed,
            Ok(ExitStatus::Clean | ExitStatus::Unsure) if !self.lost_inputs.is_empty() => ExitStatus::Failed,
            Ok(ExitStatus::Clean) if self.has_problems() => ExitStatus::Unsure,
            Ok(exit) => exit,
        }
    }
}
