//! Understands what the bootstrap host logs while it renders the pools and creates the install's manifests.

use super::JoinTask;
use super::class::JoinClass;
use super::history::{FailedAttempt, JoinHistory};
use super::record::LogRecord;

pub const LOAD_ERROR: &str = "failed to load some manifests";
/// What follows a manifest's quoted name in the list of those that could not be created.
const CREATE_ERRORS: [&str; 3] =
    ["\": unable to get REST mapping", "\": failed to create ", "\": failed to update status"];

/// Follows the bootstrap host through one log.
#[derive(Default)]
pub struct BootstrapReader {
    /// How many times bootkube has tried to create the manifests.
    round: Option<u32>,
}

impl BootstrapReader {
    /// Reads one record, and returns whether it is the bootstrap host's.
    pub fn read(&mut self, record: &LogRecord<'_>, history: &mut JoinHistory) -> bool {
        if let Some(text) = record.starting_at(&["error running MCC[BOOTSTRAP]:"]) {
            let is_unreadable =
                text.contains("[BOOTSTRAP]: error parsing") || text.contains("[BOOTSTRAP]: error opening");
            let class = if is_unreadable { JoinClass::BootManifest } else { JoinClass::BootRender };
            history.fail(record, FailedAttempt { class, task: JoinTask::BootstrapRender, text });
        } else if let Some(text) = record.starting_at(&["error rendering bootstrap manifests:", LOAD_ERROR]) {
            history.fail(record, FailedAttempt { class: JoinClass::BootManifest, task: JoinTask::LoadManifests, text });
        } else if record.has_any(&["bootkube.service complete", "It is now safe to remove the bootstrap resources"]) {
            history.pass(record, JoinTask::Bootstrap);
        } else {
            return self.read_manifests(record, history);
        }
        true
    }

    /// Reads what a record says about the creation of manifests. A paste may have several such messages in one.
    fn read_manifests(&mut self, record: &LogRecord<'_>, history: &mut JoinHistory) -> bool {
        let message = record.message;
        let round = message.split_once("] failed to create some manifests").map(|(before, _)| before);
        if let Some(before) = round {
            self.round = before.rsplit('#').next().and_then(|number| number.parse().ok());
        }
        let mut is_understood = round.is_some();
        let quotes: Vec<usize> = message.match_indices('"').map(|(at, _)| at).collect();
        for [open, close] in quotes.array_windows() {
            let file = &message[open + 1..*close];
            let before = &message[..*open];
            let after = &message[*close..];
            if file.contains(' ') || !file.contains('.') {
                continue;
            }
            let task = JoinTask::CreateManifest(file.to_owned());
            let is_created = before.ends_with("Created ") || before.ends_with("Skipped ");
            let error_start = match before.strip_suffix("Failed to create ") {
                Some(earlier) => Some(earlier.len()),
                None if CREATE_ERRORS.iter().any(|error| after.starts_with(error)) => Some(*open),
                None if after.starts_with("\": no matches for kind") && !is_understood => {
                    before.rfind("unable to get REST")
                }
                None => None,
            };
            // Other programs create things too, but only bootkube follows a file's name with a resource and its version.
            let names_resource = after.split(' ').nth(1).is_some_and(|resource| resource.contains(".v"));
            if is_created && names_resource {
                history.pass(record, task);
                is_understood = true;
            } else if let Some(start) = error_start.filter(|_| names_resource || after.starts_with("\":")) {
                let attempt = FailedAttempt { class: JoinClass::BootCreate, task, text: &message[start..] };
                history.fail(record, attempt).attempts = self.round;
                is_understood = true;
            }
        }
        is_understood
    }
}
