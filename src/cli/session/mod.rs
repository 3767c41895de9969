//! What every command does alike: warning, and settling the exit code.

mod load;
mod output;
mod templates;

use std::collections::BTreeSet;
use std::io::{self, Write};

use anyhow::{Result, ensure};

use super::exit::Exit;
use super::shared::{Flags, Mask};
use crate::content::secrets::Secrets;
use crate::diff;
use crate::input::problem::{Problem, ProblemKind};
use crate::report::safe;

pub struct Session {
    pub flags: Flags,
    pub secrets: Secrets,
    /// When the inputs were gathered from a cluster, if they say.
    gathered: Option<jiff::Timestamp>,
    problems: Vec<Problem>,
    known_problems: BTreeSet<Problem>,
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
            _ if flags.show_secrets => Secrets::Shown,
            Mask::Secrets => Secrets::Masked,
            Mask::All => Secrets::AllMasked,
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
        ensure!(self.secrets != Secrets::AllMasked, "this command writes exact data, which --mask all cannot hide");
        Ok(())
    }

    pub fn diff_options(&self) -> diff::Options {
        diff::Options { secrets: self.secrets, plain: false }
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
    pub fn finish(self, outcome: Result<Exit>) -> Exit {
        match outcome {
            Err(error) => {
                self.say("error", &format!("{error:#}"));
                Exit::Failed
            }
            Ok(_) if self.problems.iter().any(|problem| problem.kind == ProblemKind::Limit) => Exit::Failed,
            Ok(Exit::Clean | Exit::Unsure) if !self.lost_inputs.is_empty() => Exit::Failed,
            Ok(Exit::Clean) if self.has_problems() => Exit::Unsure,
            Ok(exit) => exit,
        }
    }
}
