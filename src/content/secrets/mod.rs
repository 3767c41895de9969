//! What is secret in a text, and the text without it.
//!
//! When in doubt this masks: a report that hides too much has `--show-secrets`, and a leak has no remedy. Every finder
//! passes over a text once, so that the cost of a line follows its length.

mod announced;
mod commands;
mod context;
mod files;
mod keys;
mod public;
mod quotation;
mod shapes;
mod urls;
mod values;

#[cfg(test)]
mod tests;

use std::ops::Range;

use sha2::{Digest, Sha256};

use crate::model::words::{pluralize, to_hex};
pub use context::{LineExposure, line_exposures};
pub use public::{is_public_field, is_registry};
pub use quotation::{mark_as_input, mark_registry_as_input};

pub const MASK: &str = "<masked>";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SecretMasking {
    #[default]
    Masked,
    Shown,
    /// Nothing of a file or a unit is shown unless it is known to be safe.
    AllMasked,
}

impl SecretMasking {
    /// For prose such as a daemon's message, in which "secret" and "token" are ordinary words.
    pub fn mask_message(self, text: &str) -> String {
        match self {
            Self::Shown => quotation::without_marks(text),
            Self::Masked => mask(&quotation::without_marks(text), Genre::Prose),
            Self::AllMasked => mask(&quotation::masked(text), Genre::Prose),
        }
    }

    /// For a line of a file or a command.
    pub fn mask_line(self, line: &str) -> String {
        self.mask_line_with_exposure(line, LineExposure::InPart)
    }

    /// A line of a file, given what [`exposures`] has found for it.
    pub fn mask_line_with_exposure(self, line: &str, exposure: LineExposure) -> String {
        match (self, exposure) {
            (Self::Shown, _) | (Self::Masked, LineExposure::Public) => line.to_owned(),
            (Self::Masked, LineExposure::InPart) => mask(line, Genre::Code),
            (Self::Masked, LineExposure::Hidden) | (Self::AllMasked, _) => MASK.to_owned(),
        }
    }

    /// The value of the setting `key`, which may be a key path.
    pub fn mask_value(self, key: &str, value: &str) -> String {
        // In a list of arguments the program is not in view, and `-p` may give a port as well as a password.
        let announcement =
            if matches!(key, "-p" | "-P") { Some(keys::Announcement::Key) } else { keys::announcement(key) };
        let is_secret = || announcement.is_some_and(|announcement| values::is_secret(announcement, value));
        match self {
            Self::Masked if is_secret() => MASK.to_owned(),
            Self::Masked if value.contains('\n') => self.mask_lines(value).join("\n"),
            _ => self.mask_line(value),
        }
    }

    /// Each line of `text`, masked with regard to the lines before it.
    pub fn mask_lines(self, text: &str) -> Vec<String> {
        text.lines()
            .zip(line_exposures(text))
            .map(|(line, exposure)| self.mask_line_with_exposure(line, exposure))
            .collect()
    }

    /// Whether nothing of this file may be shown, not even a digest.
    pub fn hides_file(self, path: &str, bytes: &[u8]) -> bool {
        self != Self::Shown && files::is_secret(path, bytes)
    }

    /// The size and the digest of data that cannot be shown as text.
    pub fn describe_binary(self, bytes: &[u8]) -> String {
        // A short file could be guessed from its digest.
        let is_secret = || {
            memchr::memmem::find(bytes, b"PRIVATE KEY").is_some()
                || super::resource::as_text(bytes).is_some() && may_hold_secret("", bytes)
        };
        let size = pluralize(bytes.len(), "byte");
        match self {
            _ if bytes.is_empty() => "empty".to_owned(),
            Self::AllMasked => size,
            Self::Masked if is_secret() => format!("{size}, SHA-256 {MASK}"),
            _ => format!("{size}, SHA-256 {}", to_hex(&Sha256::digest(bytes))),
        }
    }

    /// A kernel argument. Its name is safe at any level.
    pub fn mask_kernel_argument(self, argument: &str) -> String {
        let (name, value) = argument.split_once('=').unwrap_or((argument, ""));
        let is_name = name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "._-".contains(c));
        match self {
            Self::AllMasked if is_name && value.is_empty() => argument.to_owned(),
            Self::AllMasked if is_name => format!("{name}={MASK}"),
            _ => self.mask_line(argument),
        }
    }

    /// A value in a manifest, outside any file's or unit's contents.
    pub fn mask_field(self, key: &str, value: &str) -> String {
        if self == Self::AllMasked && is_public_field(key, value) {
            value.to_owned()
        } else {
            self.mask_value(key, value)
        }
    }
}

/// Whether a file may hold a secret, and so must not be readable by others.
pub fn may_hold_secret(path: &str, bytes: &[u8]) -> bool {
    files::is_secret(path, bytes) || super::resource::as_text(bytes).is_none_or(|text| holds_secret(text, 0))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Genre {
    Prose,
    /// A line of a configuration file or a script.
    Code,
}

/// Where secrets stand in a text. They may overlap.
type Spans = Vec<Range<usize>>;

/// `depth` counts the layers of base64 or percent-encoding around `text`.
fn find(text: &str, genre: Genre, depth: u8) -> Spans {
    let mut spans = Spans::new();
    shapes::find(text, genre, depth, &mut spans);
    urls::find(text, &mut spans);
    for (start, line) in super::syntax::lines_with_offsets(text) {
        let (line, known) = (line.trim_end(), spans.len());
        announced::find(line, genre, &mut spans);
        commands::find(line, genre, &mut spans);
        spans[known..].iter_mut().for_each(|span| *span = span.start + start..span.end + start);
    }
    spans.retain(|span| !span.is_empty());
    spans
}

fn holds_secret(text: &str, depth: u8) -> bool {
    text.lines().zip(line_exposures(text)).any(|(line, exposure)| match exposure {
        LineExposure::Hidden => true,
        LineExposure::InPart => !find(line, Genre::Code, depth).is_empty(),
        LineExposure::Public => false,
    })
}

fn mask(text: &str, genre: Genre) -> String {
    let mut spans = find(text, genre, 0);
    spans.sort_by_key(|span| span.start);
    let (mut masked, mut copied) = (String::new(), None);
    for span in spans {
        if copied.is_none_or(|end| span.start > end) {
            masked.extend([&text[copied.unwrap_or(0)..span.start], MASK]);
        }
        copied = copied.max(Some(span.end));
    }
    masked + &text[copied.unwrap_or(0)..]
}

/// The longest stretches of `text` whose characters all fit, each with its offset.
fn runs(text: &str, fits: impl Fn(char) -> bool) -> impl Iterator<Item = (usize, &str)> {
    let mut from = 0;
    std::iter::from_fn(move || {
        let start = from + text[from..].find(&fits)?;
        from = text[start..].find(|c| !fits(c)).map_or(text.len(), |length| start + length);
        Some((start, &text[start..from]))
    })
}
