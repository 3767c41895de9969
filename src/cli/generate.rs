//! Commands that print what the program knows about itself.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{CommandFactory, ValueEnum};

use super::Cli;
use super::exit::CommandOutcome;
use super::session::Session;
use super::shared::Format;
use crate::check::catalogue::Rule;
use crate::report::json::{self, schema};
use crate::report::views;

/// Describe the rules of `check`
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mclens rules\n  mclens rules file-mode")]
pub struct Rules {
    /// Only these
    #[arg(value_name = "RULE", value_parser = super::check::rule)]
    rules: Vec<Rule>,
}

impl Rules {
    pub fn run(self, session: &mut Session) -> Result<CommandOutcome> {
        session.format(&[Format::Markdown])?;
        session
            .write_page(&views::rules::page(if self.rules.is_empty() { Rule::ALL } else { &self.rules }))
            .map(|()| CommandOutcome::NothingFound)
    }
}

/// Print the JSON Schema of a command's `-o json`
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mclens schema explain")]
pub struct Schema {
    /// The command whose output to describe
    command: Reporting,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Reporting {
    Explain,
    Diff,
    Verify,
    Drift,
    Recover,
    Check,
    Plan,
    Show,
    History,
    Extract,
}

impl Schema {
    pub fn run(self, session: &mut Session) -> Result<CommandOutcome> {
        session.format(&[Format::Json])?;
        let write = match self.command {
            Reporting::Explain => schema::<json::explain::Explain>,
            Reporting::Diff => schema::<json::inspect::Diff>,
            Reporting::Verify => schema::<json::inspect::Verify>,
            Reporting::Drift => schema::<json::drift::Drift>,
            Reporting::Recover => schema::<json::incident::Recover>,
            Reporting::Check => schema::<json::check::Check>,
            Reporting::Plan => schema::<json::plan::Plan>,
            Reporting::Show => schema::<json::inspect::Show>,
            Reporting::History => schema::<json::history::History>,
            Reporting::Extract => schema::<json::inspect::Extract>,
        };
        session
            .write(write(&format!("{:?}", self.command).to_lowercase()).as_bytes())
            .map(|()| CommandOutcome::NothingFound)
    }
}

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  source <(mclens completions bash)\n  mclens completions zsh > ~/.zfunc/_mclens")]
pub struct Completions {
    /// The shell to write it for
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self, session: &mut Session) -> Result<CommandOutcome> {
        session.format(&[])?;
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "mclens", &mut script);
        session.write(&script).map(|()| CommandOutcome::NothingFound)
    }
}

/// Print a man page, or write them all
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mclens man explain | man -l -\n  mclens man --to ~/.local/share/man/man1")]
pub struct Man {
    /// The command whose page to print [default: the overview]
    command: Option<String>,
    /// Write every page into this directory
    #[arg(long, value_name = "DIR", conflicts_with = "command")]
    to: Option<PathBuf>,
}

impl Man {
    pub fn run(self, session: &mut Session) -> Result<CommandOutcome> {
        session.format(&[])?;
        let mut root = Cli::command().disable_help_subcommand(true);
        root.build();
        if let Some(directory) = &self.to {
            let written = std::fs::create_dir_all(directory).and_then(|()| clap_mangen::generate_to(root, directory));
            return written
                .with_context(|| format!("cannot write to {}", directory.display()))
                .map(|()| CommandOutcome::NothingFound);
        }
        let command = match &self.command {
            Some(name) => root.find_subcommand(name).with_context(|| format!("there is no command {name}"))?.clone(),
            None => root,
        };
        let mut page = Vec::new();
        clap_mangen::Man::new(command).render(&mut page)?;
        session.write(&page).map(|()| CommandOutcome::NothingFound)
    }
}
