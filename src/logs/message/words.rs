//! Finds phrases in a message as whole words, so that a path or a name that happens to hold one does not match.

/// A message made ready for matching. It is in lower case and has single spaces, and the spaces inside a quoted path
/// are replaced so that no phrase matches there.
pub struct SearchableMessage {
    text: String,
    /// For each byte of `text`, its offset in the original message.
    origins: Vec<usize>,
}

impl SearchableMessage {
    pub fn new(message: &str) -> Self {
        let mut words = Self { text: String::new(), origins: Vec::new() };
        let mut path_end = 0;
        for (at, character) in message.char_indices() {
            if at > path_end && message[at..].starts_with("\"/") {
                path_end = message[at + 1..].find(['"', '\n']).map_or(0, |length| at + 1 + length);
            } else if at < path_end && character.is_whitespace() {
                words.push('_', at);
                continue;
            }
            if !character.is_whitespace() {
                words.push(character.to_ascii_lowercase(), at);
            } else if !words.text.ends_with(' ') {
                words.push(' ', at);
            }
        }
        words
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Returns the offset in the original message of the byte at `at` in the prepared text.
    pub fn offset_in_message(&self, at: usize) -> usize {
        self.origins[at]
    }

    fn push(&mut self, character: char, origin: usize) {
        self.text.push(character);
        self.origins.resize(self.text.len(), origin);
    }

    /// Returns the offset in the original message at which `phrase` first stands as words of its own.
    fn position(&self, phrase: &str) -> Option<usize> {
        // Most phrases are absent, and this test is much faster than the search below.
        if !self.text.contains(phrase) {
            return None;
        }
        let mut starts = self.text.match_indices(phrase).map(|(at, _)| at);
        starts.find(|at| self.stands_alone(phrase, *at)).map(|at| self.origins[at])
    }

    /// Whether the match of `phrase` at `at` is not a part of a longer word, a path or a quoted name.
    fn stands_alone(&self, phrase: &str, at: usize) -> bool {
        let before = &self.text[..at];
        let after = &self.text[at + phrase.len()..];
        let is_name_character = |c: char| c.is_alphanumeric() || "/-_@".contains(c);
        let is_quoted_name = !phrase.contains(' ') && before.ends_with('"') && after.starts_with('"');
        let follows_name = before.ends_with(|c| is_name_character(c) || c == '.');
        let precedes_name = after.starts_with(is_name_character)
            || after.strip_prefix('.').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
        let starts_inside_name = phrase.starts_with(char::is_alphabetic) && follows_name;
        let ends_inside_name = phrase.ends_with(char::is_alphabetic) && precedes_name;
        !is_quoted_name && !starts_inside_name && !ends_inside_name
    }

    /// Tries `phrases` in their order, and returns the offset of the first that the message has.
    pub fn find_any(&self, phrases: &[&str]) -> Option<usize> {
        phrases.iter().find_map(|phrase| self.position(phrase))
    }

    /// Returns the offset of whichever of `phrases` comes first in the message.
    pub fn find_earliest(&self, phrases: &[&str]) -> Option<usize> {
        phrases.iter().filter_map(|phrase| self.position(phrase)).min()
    }
}
