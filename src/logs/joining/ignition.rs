//! Understands what Ignition logs while it fetches a config and applies it.
//!
//! A console splices spinners and other programs' lines into Ignition's, and a ticket may drop the line breaks. So a
//! record is first cut into pieces, each of which begins with one of Ignition's phrases.

use super::class::JoinClass;
use super::history::{FailedAttempt, JoinHistory};
use super::record::LogRecord;
use super::url::ConfigUrl;
use super::{BootStage, JoinTask};
use crate::logs::pattern::LazyPattern;

const TAG: &str = "ignition[";
const REQUEST: &str = "GET http";
const REQUEST_ERROR: &str = "GET error:";
const REQUEST_RESULT: &str = "GET result:";
const FATAL_ERROR: &str = "Ignition failed:";
const FETCH_ERRORS: [&str; 2] = ["failed to fetch config:", "failed to acquire config:"];
/// What the assisted installer says of a host that rebooted and never asked for its config.
const ASSISTED_TIMEOUT: &str = "Host timed out when pulling";
const PIECE_STARTS: [&str; 8] =
    [TAG, REQUEST, REQUEST_ERROR, REQUEST_RESULT, FATAL_ERROR, FETCH_ERRORS[0], FETCH_ERRORS[1], ASSISTED_TIMEOUT];

/// The classes of a failed request, by phrases without spaces, since a line may be wrapped anywhere. A failed look-up
/// comes first, because the resolver's own connection may be refused or time out.
const REQUEST_ERRORS: [(JoinClass, &[&str]); 6] = [
    (JoinClass::FetchDns, &[":lookup", "nosuchhost"]),
    (JoinClass::FetchTime, &["hasexpiredorisnotyetvalid"]),
    (JoinClass::FetchCa, &["signedbyunknownauthority"]),
    (JoinClass::FetchName, &["certificateisvalidfor", "notvalidforanynames", "containanyIPSANs", "legacyCommonName"]),
    (JoinClass::FetchRefused, &["connectionrefused", "connectionreset", ":EOF", "unexpectedEOF"]),
    (
        JoinClass::FetchUnreachable,
        &["timeout", "timedout", "deadlineexceeded", "noroutetohost", "networkisunreachable"],
    ),
];

/// How the fatal errors of the stages `disks` and `files` begin.
const DISK_ERRORS: [&str; 4] =
    ["create partitions failed", "failed to create filesystems", "failed to create luks", "failed to create raids"];
const FILE_ERRORS: [&str; 3] = ["failed to create files:", "failed to create units", "failed to create users/groups"];

/// Whether `line` begins with one of Ignition's messages.
pub fn begins_message(line: &str) -> bool {
    PIECE_STARTS.iter().any(|start| line.trim_start().starts_with(start))
}

/// Whether `text` ends in a failed request whose cause is yet to come.
pub fn lacks_cause(text: &str) -> bool {
    let Some(at) = text.rfind(REQUEST_ERROR) else { return false };
    let error = &text[at..];
    let is_last_piece = before_console_mark(error).len() == error.trim_end().len();
    is_last_piece && classify_request_error(error) == JoinClass::Unclassified
}

fn classify_request_error(error: &str) -> JoinClass {
    let joined: String = error.split_whitespace().collect();
    // A host's name may hold any word, so the URL is left out.
    let cause =
        joined.split_once("://").map_or(&*joined, |(_, rest)| rest.split_once('/').map_or(rest, |(_, path)| path));
    let row = REQUEST_ERRORS.iter().find(|(_, phrases)| phrases.iter().any(|phrase| cause.contains(phrase)));
    row.map_or(JoinClass::Unclassified, |(class, _)| *class)
}

/// Returns `piece` up to the spinner, status or time with which the console begins its next line.
fn before_console_mark(piece: &str) -> &str {
    static MARK: LazyPattern = LazyPattern::new(concat!(
        r"(?-i)\r|\[[\s*]{4,}\]|\[\s*(?:\d+\.\d+|OK|FAILED|TIME|DEPEND)\s*\]|A start job is running",
        r"|\s[A-Z][a-z]{2} \d\d? \d\d:\d\d:\d\d",
    ));
    // The quick test spares most pieces the regular expression.
    let may_have_mark = piece.contains(['[', '\r']) || piece.contains("A start job") || piece.ends_with(' ');
    let mark = MARK.regex().filter(|_| may_have_mark).and_then(|regex| regex.find(piece));
    piece[..mark.map_or(piece.len(), |mark| mark.start())].trim_end()
}

/// Cuts `text` before each of Ignition's phrases, and drops what stands before the first.
fn split_pieces(text: &str) -> Vec<&str> {
    let mut starts: Vec<usize> = Vec::new();
    for start in PIECE_STARTS.iter().filter(|start| text.contains(**start)) {
        starts.extend(text.match_indices(start).map(|(at, _)| at));
    }
    starts.sort_unstable();
    starts.push(text.len());
    starts.array_windows().map(|[start, end]| before_console_mark(&text[*start..*end])).collect()
}

/// Returns the last stage that is over once the stage `name` has passed.
fn passed_stage(name: &str) -> Option<BootStage> {
    match name {
        "fetch" | "kargs" => Some(BootStage::Fetch),
        "disks" | "mount" => Some(BootStage::Disks),
        "files" | "umount" => Some(BootStage::Files),
        _ => None,
    }
}

/// The request that Ignition has last made. Its result does not name the URL again.
struct LastRequest {
    /// The URL as it was logged.
    logged_url: String,
    url: ConfigUrl,
    pid: String,
    attempt: Option<u32>,
}

/// Follows Ignition through one log.
#[derive(Default)]
pub struct IgnitionReader {
    pub version: Option<(u32, u32)>,
    request: Option<LastRequest>,
    /// The last operation that a stage reported as failed. It names the file or the device.
    failed_operation: String,
}

impl IgnitionReader {
    /// Reads one record, and returns whether it is about Ignition.
    pub fn read(&mut self, record: &LogRecord<'_>, history: &mut JoinHistory) -> bool {
        let pieces = split_pieces(record.text);
        for piece in &pieces {
            self.read_piece(piece, record, history);
        }
        let is_tagged = pieces.iter().any(|piece| piece.starts_with(TAG));
        let is_progress = !is_tagged && self.read_progress(record.message, record, history);
        let is_other_program = pieces.iter().all(|piece| is_other_request(piece));
        is_progress || !is_other_program
    }

    fn read_piece(&mut self, piece: &str, record: &LogRecord<'_>, history: &mut JoinHistory) {
        if piece.starts_with(TAG) {
            self.read_progress(piece.split_once("]:").map_or("", |(_, message)| message.trim()), record, history);
        } else if piece.starts_with(REQUEST) {
            self.read_request(piece, record, history);
        } else if piece.starts_with(REQUEST_ERROR) {
            self.read_request_error(piece, record, history);
        } else if let Some(status) = piece.strip_prefix(REQUEST_RESULT) {
            self.read_result(status.trim(), piece, record, history);
        } else if piece.starts_with(ASSISTED_TIMEOUT) {
            history.fail(
                record,
                FailedAttempt { class: JoinClass::Unclassified, task: JoinTask::Fetch(None), text: piece },
            );
        } else {
            self.read_fatal_error(piece, record, history);
        }
    }

    fn fetch_task(&self) -> JoinTask {
        JoinTask::Fetch(self.request.as_ref().map(|request| request.url.to_string()))
    }

    /// Notes that Ignition now fetches `logged_url`.
    fn turn_to_url(&mut self, logged_url: &str, record: &LogRecord<'_>, history: &mut JoinHistory) {
        if self.request.as_ref().is_some_and(|request| request.logged_url == logged_url) {
            return;
        }
        let Some(url) = ConfigUrl::find(logged_url) else { return };
        if let Some(previous) = &self.request {
            let is_cut_repeat = previous.logged_url.starts_with(logged_url) && !url.path.contains("/config/");
            if is_cut_repeat || previous.url == url {
                return;
            }
            // Ignition retries one URL until it works, so the same process gets to another only after that.
            if !record.pid.is_empty() && previous.pid == record.pid && !previous.url.is_for_config_server() {
                history.pass(record, self.fetch_task());
            }
        }
        if let Some(pool) = url.pool() {
            history.booting_pool = Some(pool.to_owned());
        }
        self.request = Some(LastRequest { logged_url: logged_url.into(), url, pid: record.pid.into(), attempt: None });
    }

    /// Reads `GET URL: attempt #N`.
    fn read_request(&mut self, piece: &str, record: &LogRecord<'_>, history: &mut JoinHistory) {
        let Some((request, rest)) = piece.split_once("attempt #") else { return };
        let attempt: Option<u32> =
            rest.split(|c: char| !c.is_ascii_digit()).next().and_then(|digits| digits.parse().ok());
        self.turn_to_url(request.trim_start_matches("GET ").trim_end_matches([':', ' ']), record, history);
        if let Some(request) = &mut self.request {
            request.attempt = attempt;
        }
        if attempt <= Some(1) {
            return;
        }
        // A further attempt shows that the one before it failed, even if the paste lacks that line or its URL.
        let task = self.fetch_task();
        let pool = history.booting_pool.clone();
        if let Some(error) = history.find_error(record, &JoinTask::Fetch(None)) {
            error.task = task.clone();
            error.pool = pool;
        }
        history.fail_unless_explained(
            record,
            FailedAttempt { class: JoinClass::Unclassified, task: task.clone(), text: piece },
        );
        if let Some(error) = history.find_error(record, &task) {
            error.attempts = attempt;
        }
    }

    fn read_request_error(&mut self, piece: &str, record: &LogRecord<'_>, history: &mut JoinHistory) {
        // A URL that the line's end has cut short is not followed by a colon.
        let url = piece.split_whitespace().find(|word| word.contains("://")).and_then(|word| word.strip_suffix(':'));
        if let Some(url) = url {
            self.turn_to_url(url.trim_matches(['"', '\\']), record, history);
        }
        self.fail_request(classify_request_error(piece), piece, record, history);
    }

    fn fail_request(&self, class: JoinClass, text: &str, record: &LogRecord<'_>, history: &mut JoinHistory) {
        let error = history.fail(record, FailedAttempt { class, task: self.fetch_task(), text });
        error.attempts = self.request.as_ref().and_then(|request| request.attempt);
    }

    fn read_result(&mut self, status: &str, piece: &str, record: &LogRecord<'_>, history: &mut JoinHistory) {
        let is_config_server = self.request.as_ref().is_none_or(|request| request.url.is_for_config_server());
        let is = |names: &[&str]| names.iter().any(|name| status.starts_with(name));
        let class = if is(&["OK", "No Content"]) {
            return history.pass(record, self.fetch_task());
        } else if is(&["Internal Server"]) {
            JoinClass::Fetch500
        } else if is(&["Service Unavailable", "Bad Gateway", "Gateway Time"]) {
            JoinClass::FetchRefused
        } else if is(&["Not Found"]) && is_config_server {
            JoinClass::Fetch404
        } else if is(&["Bad Request"]) && is_config_server {
            JoinClass::SpecVersion
        } else if is(&["Not Found"]) {
            // A cloud answers so for metadata that is optional. If it matters, a fatal error follows.
            return history.pass(record, self.fetch_task());
        } else {
            JoinClass::Unclassified
        };
        self.fail_request(class, piece, record, history);
    }

    /// Reads `Ignition failed: …`, or one of the lines that lead up to it.
    fn read_fatal_error(&mut self, piece: &str, record: &LogRecord<'_>, history: &mut JoinHistory) {
        let has = |phrases: &[&str]| phrases.iter().any(|phrase| piece.contains(phrase));
        if has(&DISK_ERRORS) {
            self.fail_stage(BootStage::Disks, piece, record, history);
        } else if has(&FILE_ERRORS) {
            self.fail_stage(BootStage::Files, piece, record, history);
        } else if has(&["unsupported config version"]) {
            let attempt = FailedAttempt { class: JoinClass::SpecVersion, task: self.fetch_task(), text: piece };
            history.fail(record, attempt).count = 1;
        } else if has(&["resource not found"]) {
            let attempt = FailedAttempt { class: JoinClass::Fetch404, task: self.fetch_task(), text: piece };
            history.fail_unless_explained(record, attempt);
        } else if piece.starts_with(FATAL_ERROR) {
            let failed_stages = [BootStage::Files, BootStage::Disks];
            match failed_stages.into_iter().find(|stage| history.find_error(record, &JoinTask::Stage(*stage)).is_some())
            {
                Some(stage) => self.fail_stage(stage, piece, record, history),
                None => {
                    let attempt =
                        FailedAttempt { class: JoinClass::Unclassified, task: self.fetch_task(), text: piece };
                    history.fail_unless_explained(record, attempt);
                }
            }
        }
        // Ignition does not retry after this, so the number of attempts says nothing.
        if piece.starts_with(FATAL_ERROR)
            && let Some(error) = history.find_error(record, &self.fetch_task())
        {
            error.attempts = None;
        }
    }

    fn fail_stage(&self, stage: BootStage, text: &str, record: &LogRecord<'_>, history: &mut JoinHistory) {
        let (class, previous) = match stage {
            BootStage::Disks => (JoinClass::IgnitionDisks, BootStage::Fetch),
            _ => (JoinClass::IgnitionFiles, BootStage::Disks),
        };
        history.pass(record, JoinTask::Stage(previous));
        let error = history.fail(record, FailedAttempt { class, task: JoinTask::Stage(stage), text });
        error.detail.clone_from(&self.failed_operation);
        // Several lines report the one failure.
        error.count = 1;
    }

    /// Reads a message about Ignition's version or its stages, and returns whether it is one.
    fn read_progress(&mut self, message: &str, record: &LogRecord<'_>, history: &mut JoinHistory) -> bool {
        // The emergency shell shows each message with its level.
        let message = message.split_once(" : ").filter(|(level, _)| level.len() < 10).map_or(message, |(_, rest)| rest);
        if let Some(version) = parse_version(message) {
            self.version = Some(version);
            return true;
        }
        let named_stage = match message.split([':', ' ']).next() {
            Some("disks") => Some(BootStage::Disks),
            Some("files") => Some(BootStage::Files),
            _ => None,
        };
        if let Some(stage) = named_stage {
            if message.contains("[failed]") {
                message.clone_into(&mut self.failed_operation);
                self.fail_stage(stage, message, record, history);
                return true;
            }
            let is_summary = matches!(message, "disks failed" | "files failed");
            if is_summary && history.find_error(record, &JoinTask::Stage(stage)).is_none() {
                self.fail_stage(stage, message, record, history);
            }
            if is_summary {
                return true;
            }
        }
        let Some(stage) = find_passed_stage(message, record) else { return false };
        history.pass(record, JoinTask::Stage(stage));
        true
    }
}

/// Whether the piece is a request that some other program has logged. Only Ignition counts its attempts.
fn is_other_request(piece: &str) -> bool {
    piece.starts_with(REQUEST) && !piece.contains("attempt #")
}

/// Returns the stage that a message of Ignition, of systemd or of the login screen shows to have passed.
fn find_passed_stage(message: &str, record: &LogRecord<'_>) -> Option<BootStage> {
    if let Some(words) = message.strip_suffix(" passed") {
        let is_only_stage = words.split(' ').count() <= 2;
        return passed_stage(words.rsplit(' ').next().filter(|_| is_only_stage)?);
    }
    match message.strip_prefix("Stage: ") {
        Some("kargs" | "disks") => return Some(BootStage::Fetch),
        Some("mount" | "files") => return Some(BootStage::Disks),
        _ => {}
    }
    if message.starts_with("Ignition: ran on") || message.starts_with("Ignition: user-provided config was applied") {
        return Some(BootStage::Files);
    }
    let unit = record.starting_at(&["Finished ", "Started "])?.split_once("Ignition (")?.1;
    passed_stage(unit.split_once(')')?.0)
}

/// Reads `Ignition 2.14.0`, which older versions write with a `v`.
fn parse_version(message: &str) -> Option<(u32, u32)> {
    let mut numbers = message.strip_prefix("Ignition ")?.trim_start_matches('v').split('.');
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}
