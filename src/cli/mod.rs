//! This module parses the command line and runs the command. Each command has a file with its arguments, such as
//! `CheckArgs`, and their `run` method. That method gets a [`CommandSession`], which loads the inputs, writes the
//! report and picks the exit code.
//!
//! The doc comments of the argument types and their fields are the text of `--help`.

mod check;
mod decode;
mod diff;
mod drift;
mod exit;
mod explain;
mod extract;
mod generate;
mod history;
mod plan;
mod progress;
mod recover;
mod render;
mod search;
mod session;
mod shared_flags;
mod show;
mod threshold;
mod unpack;
mod upgrade;
mod verify;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use exit::ExitStatus;
use session::CommandSession;

/// Explain and prevent OpenShift's "rendered-master-<hash> not found"
///
/// mclens recomputes the names of rendered MachineConfigs byte for byte, so it
/// can prove why one is missing. It works offline and never changes a cluster.
/// An INPUT is a file, a directory, an archive or - for standard input.
/// A dump is a copy of a cluster's objects, such as a must-gather.
#[derive(Parser)]
#[command(name = "mclens", version, verbatim_doc_comment, max_term_width = 80, after_help = HELP_END)]
struct CommandLine {
    #[command(subcommand)]
    command: MclensCommand,
    #[command(flatten)]
    shared: shared_flags::SharedFlags,
}

const HELP_END: &str = "\
Examples:
  mclens explain must-gather.tar.gz
  mclens check install-dir/ --release-image PULL_SPEC

Exit codes:
  0  checked, and nothing found
  1  found something
  2  could not run
  3  cannot tell: redacted or skipped data could hide something";

#[derive(Subcommand)]
enum MclensCommand {
    Explain(explain::ExplainArgs),
    Diff(diff::DiffArgs),
    Verify(verify::VerifyArgs),
    Drift(drift::DriftArgs),
    Render(render::RenderArgs),
    Recover(recover::RecoverArgs),
    Check(check::CheckArgs),
    Plan(plan::PlanArgs),
    Show(show::ShowArgs),
    History(history::HistoryArgs),
    Extract(extract::ExtractArgs),
    Decode(decode::DecodeArgs),
    Unpack(unpack::UnpackArgs),
    Rules(generate::RulesArgs),
    Schema(generate::SchemaArgs),
    Completions(generate::CompletionsArgs),
    Man(generate::ManArgs),
}

/// Skips freeing `value`. Freeing renders one string at a time takes longer than the rest of the run.
fn leave_to_exit<T>(value: T) {
    std::mem::forget(value);
}

/// Runs the command that the process's arguments name.
pub fn run() -> ExitCode {
    let mut command = CommandLine::command();
    let program = std::env::args_os().next().map(std::path::PathBuf::from);
    // `oc mclens` runs a program named oc-mclens.
    if let Some(client) = program.as_ref().and_then(|path| path.file_stem()?.to_str()?.strip_suffix("-mclens")) {
        command = command.bin_name(format!("{client} mclens"));
    }
    let cli = match command.try_get_matches().and_then(|matches| CommandLine::from_arg_matches(&matches)) {
        Ok(cli) => cli,
        Err(error) => {
            // There is nowhere left to say that printing failed.
            let _ = error.print();
            return if error.use_stderr() { ExitStatus::Failed } else { ExitStatus::Clean }.into();
        }
    };
    let mut session = CommandSession::new(cli.shared);
    let outcome = match cli.command {
        MclensCommand::Explain(args) => args.run(&mut session),
        MclensCommand::Diff(args) => args.run(&mut session),
        MclensCommand::Verify(args) => args.run(&mut session),
        MclensCommand::Drift(args) => args.run(&mut session),
        MclensCommand::Render(args) => args.run(&mut session),
        MclensCommand::Recover(args) => args.run(&mut session),
        MclensCommand::Check(args) => args.run(&mut session),
        MclensCommand::Plan(args) => args.run(&mut session),
        MclensCommand::Show(args) => args.run(&mut session),
        MclensCommand::History(args) => args.run(&mut session),
        MclensCommand::Extract(args) => args.run(&mut session),
        MclensCommand::Decode(args) => args.run(&mut session),
        MclensCommand::Unpack(args) => args.run(&mut session),
        MclensCommand::Rules(args) => args.run(&mut session),
        MclensCommand::Schema(args) => args.run(&mut session),
        MclensCommand::Completions(args) => args.run(&mut session),
        MclensCommand::Man(args) => args.run(&mut session),
    };
    session.finish(outcome).into()
}
