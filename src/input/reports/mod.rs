//! What a file says beside the objects that bear on a render: its messages, its log lines, its events.

pub mod objects;

use std::collections::HashSet;
use std::io::{self, Read};
use std::sync::Arc;

use jiff::Timestamp;

use super::place::Place;
use super::select::{self, Interest};
use super::text;
use crate::logs::log::{self, Digest, Log, Said};
use crate::logs::mention::{self, Mention, Mentions};
use crate::logs::message::class::Class;
use crate::logs::message::pasted::Pasted;
use crate::logs::message::{Failure, Speaker};
use crate::model::object::Object;
use crate::model::paths;
use crate::model::release::Version;
use objects::{Budget, Pod};

/// A text with no more log lines than this, and no step of an update, is an excerpt in which every line counts.
const LONGEST_EXCERPT: u64 = 20;
/// More is a log, and no paste.
const LONGEST_PASTE: usize = 256 << 10;
const LONGEST_PATCH: usize = 8 << 20;

#[derive(Clone, Debug, Default)]
pub struct Reports {
    /// The file, for messages.
    pub origin: Arc<str>,
    pub mentions: Vec<Mention>,
    pub version: Option<Version>,
    pub pasted: Pasted,
    /// The text, if it may hold a diff of two configs.
    pub patch: Option<String>,
    /// Events and the conditions of MachineConfigNodes are entries too.
    pub log: Log,
    /// The daemon's pod, if the file's path names it.
    pub pod: Option<String>,
    pub pods: Vec<Pod>,
    pub budgets: Vec<Budget>,
    /// A time at which the cluster was seen: that of a must-gather, or of the last event.
    pub seen: Option<Timestamp>,
}

impl Reports {
    /// Reads a log of any size.
    pub fn of_stream(place: &Place, reader: &mut dyn Read) -> io::Result<Self> {
        let may_be_patch = place.is_named() || place.file_name() == "bootstrapconfigdiff";
        let wanted = match place.interest {
            _ if may_be_patch => LONGEST_PATCH,
            Interest::Log => 0,
            _ => LONGEST_PASTE,
        };
        let mut head = Vec::new();
        reader.take(wanted as u64).read_to_end(&mut head)?;
        // A pasted text may be wrapped, or in UTF-16, which hides its words from a search for bytes.
        let text = text::decode(&head).map(|(text, _)| text).unwrap_or_default();
        let (mut digest, mut mentions) = (Digest::default(), Mentions::default());
        mentions.add_text(&text[..text.floor_char_boundary(LONGEST_PASTE)]);
        let (mut version, mut is_first) = (mention::stated_version(text.as_bytes()), true);
        log::each_chunk(&mut head.as_slice().chain(reader), |chunk| {
            if std::mem::take(&mut is_first) && version.is_none() {
                version = mention::stated_version(&chunk[..chunk.len().min(LONGEST_PASTE / 4)]);
            }
            digest.feed(chunk);
            mentions.scan(chunk, digest.is_in_bootstrap_mode);
        })?;
        Ok(Self { mentions: mentions.found, version, ..Self::of_log(place, digest.finish(), &text) })
    }

    pub fn of_file(place: &Place, text: &str) -> Self {
        let mut digest = Digest::default();
        digest.feed(text.as_bytes());
        Self {
            mentions: mention::find(text),
            version: mention::stated_version(text.as_bytes()),
            seen: if place.file_name() == "timestamp" { text.lines().filter_map(gather_time).max() } else { None },
            ..Self::of_log(place, digest.finish(), text)
        }
    }

    /// Of the prose that surrounds pasted objects. `objects` is the text without it.
    pub fn around(place: &Place, text: &str, objects: &str) -> Self {
        let content = |line: &'_ str| line.trim_start_matches([' ', '\t', '>', '\u{a0}']).trim_end().to_owned();
        let own: HashSet<String> = objects.lines().map(content).collect();
        let prose: Vec<&str> = text.lines().map(|line| if own.contains(&content(line)) { "" } else { line }).collect();
        Self::of_file(place, &prose.join("\n"))
    }

    fn of_log(place: &Place, mut log: Log, text: &str) -> Self {
        let has_any = |marks: &[&str]| marks.iter().any(|mark| text.contains(mark));
        let is_patch = (place.is_named() || paths::extension(&place.inner) != "md")
            && (has_any(&["data:"]) && has_any(&["--- ", "---\n", "@@ "]) || has_any(&["Bootstrap generated MC"]));
        let patch = is_patch.then(|| text[..text.floor_char_boundary(LONGEST_PATCH)].to_owned());
        let is_log = place.interest == Interest::Log || log.lines > LONGEST_EXCERPT || log.has_steps();
        // A repository's documents may quote an error that nobody has.
        let may_be_paste = place.is_named() || matches!(paths::extension(&place.inner), "txt" | "log");
        let text = if may_be_paste { &text[..text.floor_char_boundary(LONGEST_PASTE)] } else { "" };
        let is_ours =
            select::is_operators_log(&place.inner) || place.is_named() || log.has_steps() || log.has_verdicts();
        if !is_log || !is_ours {
            log = Log::default();
        }
        log.node = select::node_of_log(&place.inner).map(str::to_owned).or(log.node);
        Self {
            origin: place.shown.clone(),
            pasted: Pasted::read(text, is_log),
            pod: select::daemon_pod(&place.inner).filter(|_| log.lines > 0).map(str::to_owned),
            log,
            patch,
            ..Self::default()
        }
    }

    /// Keeps what tells of updates and drains, from objects that bear on no render.
    pub fn note_objects(&mut self, objects: &[Object]) {
        objects.iter().for_each(|object| objects::note(object, self));
    }

    /// Whether it names a missing render, a failure or a pool's state, or tells of an update.
    pub fn says_something(&self) -> bool {
        let is_telling = |said: &Said| match said {
            Said::Step(_) | Said::Verdict(_) => true,
            Said::Error(text) => Failure::of(text, Speaker::Unknown).class != Class::Unclassified,
        };
        !self.mentions.is_empty()
            || !self.pasted.is_empty()
            || self.log.entries.iter().any(|entry| is_telling(&entry.said))
    }

    pub fn is_empty(&self) -> bool {
        self.mentions.is_empty()
            && self.version.is_none()
            && self.patch.is_none()
            && self.pasted.is_empty()
            && self.log.lines == 0
            && self.log.entries.is_empty()
            && self.pods.is_empty()
            && self.budgets.is_empty()
            && self.seen.is_none()
    }
}

/// `2021-09-14 12:14:04.302057327 +0200 CEST m=+2.026710185`.
fn gather_time(line: &str) -> Option<Timestamp> {
    let mut words = line.split(' ');
    format!("{}T{}{}", words.next()?, words.next()?, words.next()?).parse().ok()
}
