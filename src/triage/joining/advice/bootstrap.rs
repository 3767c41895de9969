//! The advice for a bootstrap host that cannot read, render or create the install's manifests. There is no cluster yet.

use super::{EXPLAIN_LOG_BUNDLE, INSTALL_AGAIN, JoinAdviser, JoinWording, name_or};
use crate::content::secrets::mark_as_input;
use crate::logs::joining::{JoinError, JoinTask};
use crate::model::words::{distinct, join_with_and};
use crate::triage::joining::standing;

const CHECK_COMMAND: &str = "mclens check INSTALL_DIR";
const PORT_STAYS_SHUT: &str = "So the bootstrap host never opens port 22623, and no master gets its config.";
const CHECK_FIRST: &str = "Run this after `openshift-install create manifests`, to find such faults before you boot:";

impl JoinAdviser<'_> {
    pub(super) fn advise_unreadable_manifest(&self) -> JoinWording {
        let manifest = name_or(self.find(JoinError::manifest), "a manifest");
        let fault = match self.find(JoinError::manifest_line) {
            Some(line) => format!("is not valid YAML at line {line}"),
            None if self.says(&["no such file"]) => "is missing".to_owned(),
            None if self.says(&["cannot unmarshal"]) => "has a value of the wrong type".to_owned(),
            None => "does not parse".to_owned(),
        };
        let stops_render = self.diagnosis.first_error().is_some_and(|error| error.task == JoinTask::BootstrapRender);
        let effect = if stops_render { PORT_STAYS_SHUT } else { "So the bootstrap host starts over, again and again." };
        JoinWording::new(format!("{manifest} {fault}. {effect}"), format!("correct that manifest, {INSTALL_AGAIN}."))
            .then(CHECK_FIRST)
            .with_command(CHECK_COMMAND)
    }

    pub(super) fn advise_bootstrap_render(&self) -> JoinWording {
        let fault = if self.says(&["invalid extensions found"]) {
            "a MachineConfig among the manifests asks for an extension that this release does not have."
        } else if self.says(&["unknown version", "unsupported config version"]) {
            "a MachineConfig among the manifests has an Ignition version that this release does not know."
        } else if self.says(&["parsing Ignition config", "invalid ignition"]) {
            "the Ignition config of a MachineConfig among the manifests is not valid."
        } else {
            "the operator refuses one of the install's manifests, for the reason in the error below."
        };
        let cause = format!("{fault} {PORT_STAYS_SHUT}");
        if let [only] = self.culprits {
            return JoinWording::new(cause, format!("correct the manifest of {}, {INSTALL_AGAIN}.", only.name));
        }
        JoinWording::new(cause, format!("correct the manifest, {INSTALL_AGAIN}."))
            .then("This names the file and the line, if you run it after `openshift-install create manifests`:")
            .with_command(CHECK_COMMAND)
    }

    pub(super) fn advise_uncreated_manifest(&self) -> JoinWording {
        let files = distinct(self.diagnosis.errors.iter().filter_map(|logged| logged.error.manifest()));
        let file = name_or(files.first().cloned(), "a manifest");
        let others = match files.get(1..) {
            Some(others) if !others.is_empty() => {
                format!(" The same holds up {}.", mark_as_input(join_with_and(others, 2)))
            }
            _ => String::new(),
        };
        let error = self.diagnosis.first_error();
        let kind =
            self.find(JoinError::unknown_kind).map(|(kind, version)| mark_as_input(format!("{kind} of {version}")));
        if error.is_some_and(standing::waits_for_operators) {
            let awaited = kind.map_or_else(|| "what it needs".to_owned(), |kind| format!("its kind, {kind},"));
            return JoinWording::new(
                format!("{file} is not at fault. It waits because {awaited} exists only once the cluster's operators run on the masters.{others}"),
                "leave the manifests as they are, and find out why the masters have not joined or are not Ready. Look at their consoles, and gather their logs:",
            )
            .with_command(EXPLAIN_LOG_BUNDLE);
        }
        let (cause, fix) = match (kind, self.find(standing::intended_kind)) {
            (Some(kind), Some((intended, version))) => (
                format!(
                    "{file} has the kind {kind}, which does not exist. It is probably meant to be {intended} of {version}."
                ),
                "correct its kind and apiVersion",
            ),
            (Some(kind), None) => (
                format!(
                    "{file} has the kind {kind}, which the cluster does not know. Either that is misspelt, or its operator is not installed yet."
                ),
                "correct the kind, or take the manifest out and apply it after the install",
            ),
            (None, _) => (
                format!("the API server does not accept {file}, for the reason in the error below."),
                "correct that manifest",
            ),
        };
        JoinWording::new(
            format!("{cause} The bootstrap does not end until every manifest is created.{others}"),
            format!("{fix}. Then {INSTALL_AGAIN}."),
        )
        .then(CHECK_FIRST)
        .with_command(CHECK_COMMAND)
    }
}
