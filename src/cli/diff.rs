use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;

use super::exit::Exit;
use super::session::Session;
use super::shared::Format;
use crate::diff::impact::Action;
use crate::diff::{Options, filter::Filter};
use crate::inspect::comparison::Request;
use crate::report::json;
use crate::report::views::diff::{Diffed, page};

/// Compare two configs by meaning, and say what the change does to a node
///
/// Whatever changes the hash is reported, also when only order or encoding differs.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mclens diff lost-render.json rendered-master-1ca6 --in must-gather/
  mclens diff old.yaml new.yaml --path /etc/containers --plain
  mclens diff old.yaml new.yaml --stat --fail-on reboot --release 4.18")]
pub struct Args {
    /// A file that holds one config, or a name or its start in --in
    old: PathBuf,
    /// Likewise; - reads standard input
    new: PathBuf,
    /// Where to look up names, sources and the NodeDisruptionPolicy
    #[arg(long = "in", value_name = "INPUT")]
    within: Vec<PathBuf>,
    /// One line for each change
    #[arg(long)]
    stat: bool,
    /// Only this path, directory, unit or field; * matches anything
    #[arg(long, value_name = "PATTERN")]
    path: Vec<String>,
    /// Leave out this path, directory, unit or field
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,
    /// Line diffs of the decoded files, in place of the views by meaning
    #[arg(long)]
    plain: bool,
    /// Exit with 1 only from this node impact up
    #[arg(long, value_name = "IMPACT", default_value = "change")]
    fail_on: Threshold,
}

#[derive(Clone, Copy, ValueEnum)]
enum Threshold {
    #[value(alias = "none")]
    Change,
    Reload,
    Restart,
    Drain,
    Reboot,
    Irreconcilable,
}

impl Threshold {
    fn action(self) -> Action {
        match self {
            Self::Change => Action::None,
            Self::Reload => Action::Reload,
            Self::Restart => Action::Restart,
            Self::Drain => Action::Drain,
            Self::Reboot => Action::Reboot,
            Self::Irreconcilable => Action::Irreconcilable,
        }
    }
}

impl Args {
    pub fn run(self, session: &mut Session) -> Result<Exit> {
        session.format(&[Format::Json, Format::Markdown, Format::Html])?;
        let (bundle, detected) = session.load_optional(&self.within)?;
        let (old, of_old) = session.config(&self.old, &bundle)?;
        let (new, of_new) = session.config(&self.new, &bundle)?;
        let detected = detected.or(of_new).or(of_old);
        let filter = Filter { only: self.path, except: self.exclude };
        let options = Options { plain: self.plain, ..session.diff_options() };
        let result =
            Request { old: &old, new: &new, bundle: &bundle, detected: detected.as_ref(), filter: &filter, options }
                .compare();
        session.add_problems(&result.comparison.problems);
        result.notes.iter().for_each(|note| session.say("note", note));
        // Two files often hold configs of one name, or of none.
        let [old_name, new_name] = if result.names[0] == result.names[1] {
            [&old, &new].map(|config| config.file.to_string())
        } else {
            result.names
        };
        let (comparison, impact) = (&result.comparison, result.impact.as_ref());
        let diffed = Diffed {
            old: &old_name,
            new: &new_name,
            comparison,
            impact,
            is_filtered: !filter.is_empty(),
            timeline: &result.timeline,
        };
        session.report(
            detected.as_ref(),
            || json::inspect::Diff::from(&diffed),
            || page(&diffed, self.stat, session.secrets),
        )?;
        let action = impact.map_or(Action::None, |impact| impact.action());
        let is_found = !comparison.changes.is_empty() && action >= self.fail_on.action();
        super::leave_to_exit((old, new, bundle));
        Ok(Exit::of(is_found, !comparison.unknown.is_empty()))
    }
}
