//! This file is `mclens recover`. It finds or rebuilds one missing render, and writes it to a file.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use super::exit::CommandOutcome;
use super::search::SearchArgs;
use super::session::{CommandSession, PayloadUse};
use super::shared_flags::OutputFormat;
use crate::explain::recover::{self, ManifestSyntax};
use crate::input::cleanup::OverwritePolicy;
use crate::inspect::extract::{WriteError, write_atomically};
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::words::{distinct, join_with_and};
use crate::report::json;
use crate::report::views::recover::{RecoverReport, page};

/// Write the missing render, checked by its hash, ready for `oc create`
///
/// The object is found or rebuilt as by `explain`, and written only if it hashes to its name. The report lists the
/// ways out with their risks. Only installing again is supported; creating the object is community practice, and the
/// update that follows may reboot the nodes.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mclens recover must-gather/ --to lost.yaml
  mclens recover --cluster bootstrap-render.json --to lost.json")]
pub struct RecoverArgs {
    #[command(flatten)]
    search: SearchArgs,
    /// The file to write, with mode 0600; JSON if it ends in .json, else YAML
    #[arg(long, value_name = "FILE")]
    to: PathBuf,
    /// Replace the file if it exists; never a link, a device or a directory
    #[arg(long)]
    force: bool,
}

impl RecoverArgs {
    pub fn run(mut self, session: &mut CommandSession) -> Result<CommandOutcome> {
        session.choose_format(&[OutputFormat::Json, OutputFormat::Markdown])?;
        if let Ok(existing) = self.to.symlink_metadata() {
            ensure!(existing.is_file(), "{} exists and is no regular file, so it is not replaced", self.to.display());
            ensure!(self.force, WriteError::Exists(self.to));
        }
        let (bundle, releases) = session.load_one_cluster(&self.search.inputs, PayloadUse::Needed)?;
        let mut explanation = self.search.explain(session, &bundle, &releases);
        // If nothing reports a missing render, the user means the one render of which a node's copy was given.
        if let [only] = distinct(bundle.copies.renders().map(KubeObject::name))[..]
            && explanation.incidents.is_empty()
            && !explanation.caveats.is_empty()
            && self.search.missing.is_none()
        {
            self.search.missing = Some(only.to_owned());
            explanation = self.search.explain(session, &bundle, &releases);
        }
        let incident = match explanation.incidents.as_slice() {
            [] => bail!("no render is reported missing, so there is nothing to recover; name one with --missing"),
            [incident] => incident,
            several => bail!(
                "{} are missing; choose one with --missing",
                join_with_and(several.iter().map(|incident| &incident.missing.name), 5)
            ),
        };
        let syntax = if self.to.extension().is_some_and(|extension| extension == "json") {
            ManifestSyntax::Json
        } else {
            ManifestSyntax::Yaml
        };
        let release = releases.known_release();
        let recovery = incident
            .proof
            .as_ref()
            .map(|proof| recover::recover(&bundle, incident, proof, release, syntax))
            .transpose()?;
        if let Some(recovery) = &recovery {
            let overwrite = if self.force { OverwritePolicy::Replace } else { OverwritePolicy::Keep };
            write_atomically(&self.to, recovery.text.as_bytes(), 0o600, overwrite)?;
        }
        let file = self.to.display().to_string();
        let written = recovery.as_ref().map(|recovery| (file.as_str(), recovery));
        let ways_out = recover::recovery_options(incident.kind, written.map(|(file, _)| file));
        let report = RecoverReport { incident, written, ways_out: &ways_out, detected: releases.detected() };
        session.write_report(
            releases.detected(),
            || json::incident::RecoverJson::from(&report),
            || page(&report, session.secrets),
        )?;
        Ok(CommandOutcome::found_if(written.is_none()))
    }
}
