//! This file holds the commands that print what the program knows about itself: `rules`, `schema`, `completions` and
//! `man`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{CommandFactory, ValueEnum};

use super::CommandLine;
use super::exit::CommandOutcome;
use super::session::CommandSession;
use super::shared_flags::OutputFormat;
use crate::check::catalogue::Rule;
use crate::report::json::{self, schema};
use crate::report::views;

/// Describe the rules of `check`
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mclens rules\n  mclens rules file-mode")]
pub struct RulesArgs {
    /// Only these
    #[arg(value_name = "RULE", value_parser = super::check::parse_rule)]
    rules: Vec<Rule>,
}

impl RulesArgs {
    pub fn run(self, session: &mut CommandSession) -> Result<CommandOutcome> {
        session.choose_format(&[OutputFormat::Markdown])?;
        let rules = if self.rules.is_empty() { Rule::ALL } else { &self.rules };
        session.write_page(&views::rules::page(rules))?;
        Ok(CommandOutcome::NothingFound)
    }
}

/// Print the JSON Schema of a command's `-o json`
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mclens schema explain")]
pub struct SchemaArgs {
    /// The command whose output to describe
    command: CommandWithJson,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum CommandWithJson {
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

impl SchemaArgs {
    pub fn run(self, session: &mut CommandSession) -> Result<CommandOutcome> {
        session.choose_format(&[OutputFormat::Json])?;
        let generate_schema = match self.command {
            CommandWithJson::Explain => schema::<json::explain::ExplainJson>,
            CommandWithJson::Diff => schema::<json::inspect::DiffJson>,
            CommandWithJson::Verify => schema::<json::inspect::VerifyJson>,
            CommandWithJson::Drift => schema::<json::drift::DriftJson>,
            CommandWithJson::Recover => schema::<json::incident::RecoverJson>,
            CommandWithJson::Check => schema::<json::check::CheckJson>,
            CommandWithJson::Plan => schema::<json::plan::PlanJson>,
            CommandWithJson::Show => schema::<json::inspect::ShowJson>,
            CommandWithJson::History => schema::<json::history::HistoryJson>,
            CommandWithJson::Extract => schema::<json::inspect::ExtractJson>,
        };
        let command_name = format!("{:?}", self.command).to_lowercase();
        session.write(generate_schema(&command_name).as_bytes())?;
        Ok(CommandOutcome::NothingFound)
    }
}

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  source <(mclens completions bash)\n  mclens completions zsh > ~/.zfunc/_mclens")]
pub struct CompletionsArgs {
    /// The shell to write it for
    shell: clap_complete::Shell,
}

impl CompletionsArgs {
    pub fn run(self, session: &mut CommandSession) -> Result<CommandOutcome> {
        session.choose_format(&[])?;
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut CommandLine::command(), "mclens", &mut script);
        session.write(&script)?;
        Ok(CommandOutcome::NothingFound)
    }
}

/// Print a man page, or write them all
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mclens man explain | man -l -\n  mclens man --to ~/.local/share/man/man1")]
pub struct ManArgs {
    /// The command whose page to print [default: the overview]
    command: Option<String>,
    /// Write every page into this directory
    #[arg(long, value_name = "DIR", conflicts_with = "command")]
    to: Option<PathBuf>,
}

impl ManArgs {
    pub fn run(self, session: &mut CommandSession) -> Result<CommandOutcome> {
        session.choose_format(&[])?;
        let mut root = CommandLine::command().disable_help_subcommand(true);
        root.build();
        if let Some(directory) = &self.to {
            let written = std::fs::create_dir_all(directory).and_then(|()| clap_mangen::generate_to(root, directory));
            written.with_context(|| format!("cannot write to {}", directory.display()))?;
            return Ok(CommandOutcome::NothingFound);
        }
        let command = match &self.command {
            Some(name) => root.find_subcommand(name).with_context(|| format!("there is no command {name}"))?.clone(),
            None => root,
        };
        let mut page = Vec::new();
        clap_mangen::Man::new(command).render(&mut page)?;
        session.write(&page)?;
        Ok(CommandOutcome::NothingFound)
    }
}
