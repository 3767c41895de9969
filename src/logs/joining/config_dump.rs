//! Recognises the config that Ignition prints when a stage fails. It holds the pull secret and a token, so no reader
//! may see it.

use super::record::TaggedLine;

/// The words after which the config follows, as indented JSON.
pub const DUMP_HEADING: &str = "Full config:";
/// The error that Ignition logs after the config.
const FATAL_ERROR: &str = "Ignition failed:";

/// Says of each line of a log, in turn, how much of it is not a part of a printed config.
#[derive(Default)]
pub struct ConfigDumpFilter {
    is_in_dump: bool,
    /// The last line of the config ended inside a string, so the next is its rest.
    is_in_string: bool,
}

impl ConfigDumpFilter {
    pub fn is_in_dump(&self) -> bool {
        self.is_in_dump
    }

    /// Returns what is left of `line` without the config, or `None` if the line has no part of one.
    pub fn strip(&mut self, line: &str) -> Option<String> {
        if let Some((before, after)) = line.split_once(DUMP_HEADING) {
            // A paste that has lost its line breaks has the whole config on this line.
            let error = after.rfind(FATAL_ERROR).map_or("", |at| &after[at..]);
            let is_followed_by_config = after.trim().is_empty() || after.contains('{');
            if !is_followed_by_config {
                return None;
            }
            *self = Self { is_in_dump: error.is_empty(), is_in_string: false };
            return Some(format!("{before}{error}"));
        }
        if !self.is_in_dump {
            return None;
        }
        // Other programs write to the console at the same time, and Ignition's own error may overtake the config.
        let tagged = TaggedLine::parse(line.as_bytes());
        let message = tagged.map_or(line, |tagged| &line[line.len() - tagged.message.len()..]);
        let content = message.trim_start_matches([' ', '\t', '>']);
        let is_json = content.starts_with(['"', '{', '}', ']']);
        let is_other_message = tagged.is_some_and(|tagged| tagged.program != b"ignition") || line.contains(FATAL_ERROR);
        let continues_string = self.is_in_string && !is_other_message && !content.is_empty();
        if !is_json && !continues_string {
            return None;
        }
        if !continues_string {
            self.is_in_string = false;
        }
        let quote_count = content.matches('"').count() - content.matches("\\\"").count();
        self.is_in_string ^= quote_count % 2 == 1;
        self.is_in_dump = message.trim_end() != "}";
        Some(String::new())
    }
}

/// Returns `text` with an empty line for each line of a printed config, or `None` if it has no such config.
pub fn without_config_dump(text: &str) -> Option<String> {
    if !text.contains(DUMP_HEADING) {
        return None;
    }
    let mut filter = ConfigDumpFilter::default();
    let mut kept = String::new();
    let mut has_dump = false;
    for line in text.lines() {
        let stripped = filter.strip(line);
        has_dump |= stripped.is_some();
        kept += stripped.as_deref().unwrap_or(line);
        kept.push('\n');
    }
    has_dump.then_some(kept)
}
