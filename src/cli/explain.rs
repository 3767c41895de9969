use anyhow::{Context, Result};

use super::evidence::Evidence;
use super::exit::Exit;
use super::session::Session;
use super::shared::Format;
use crate::report::json;
use crate::report::views::explain::Explained;
use crate::triage::triage;

/// Say which render is missing, why, and what to do
///
/// If the lost render is not among the inputs, suspects are undone in the cluster's render until its hash is the
/// missing name. Only such a match is called proven.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mclens explain must-gather/
  mclens explain must-gather.tar.gz lost-render.json -o html > report.html
  mclens explain --cluster install-dir/ --budget 60")]
pub struct Args {
    #[command(flatten)]
    evidence: Evidence,
}

impl Args {
    pub fn run(self, session: &mut Session) -> Result<Exit> {
        let format = session.format(&[Format::Json, Format::Markdown, Format::Html])?;
        let (bundle, detected) = session.load_one_cluster(&self.evidence.inputs)?;
        let explanation = self.evidence.explain(session, &bundle, detected.as_ref());
        let triage = triage(&bundle, &explanation).context(
            "nothing to work on: the inputs hold no MachineConfigs, nodes, pools or message about a missing render",
        )?;
        let (detected, has_install) = (detected.as_ref(), !bundle.installs.is_empty());
        let explained = Explained {
            explanation: &explanation,
            triage: &triage,
            detected,
            has_install,
            is_partial: session.has_problems(),
            secrets: session.secrets,
        };
        let page = || if format == Format::Text { explained.one_screen() } else { explained.full() };
        session.report(detected, || json::explain::Explain::from(&explained), page)?;
        Ok(Exit::of(triage.has_findings(&explanation), !triage.doubts.is_empty()))
    }
}
