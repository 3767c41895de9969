//! Finding phrases in a message, and never inside a path or a name.

/// A message made ready for matching: in lower case, with single spaces, and with quoted paths blanked out.
pub struct Words {
    text: String,
    /// For each byte of `text`, where it was.
    origins: Vec<usize>,
}

impl Words {
    pub fn of(message: &str) -> Self {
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

    /// Where in the message the byte at `at` of the text was.
    pub fn origin(&self, at: usize) -> usize {
        self.origins[at]
    }

    fn push(&mut self, character: char, origin: usize) {
        self.text.push(character);
        self.origins.resize(self.text.len(), origin);
    }

    /// Where `phrase` stands as words of its own, and not inside a path or a name.
    fn position(&self, phrase: &str) -> Option<usize> {
        if !self.text.contains(phrase) {
            return None;
        }
        let is_of_name = |c: char| c.is_alphanumeric() || "/-_@".contains(c);
        let is_whole = |at: &usize| {
            let (before, after) = (&self.text[..*at], &self.text[at + phrase.len()..]);
            let is_quoted_name = !phrase.contains(' ') && before.ends_with('"') && after.starts_with('"');
            let runs_on = after.starts_with(is_of_name)
                || after.strip_prefix('.').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
            !(is_quoted_name
                || phrase.starts_with(char::is_alphabetic) && before.ends_with(|c| is_of_name(c) || c == '.')
                || phrase.ends_with(char::is_alphabetic) && runs_on)
        };
        self.text.match_indices(phrase).map(|(at, _)| at).find(is_whole).map(|at| self.origins[at])
    }

    /// Where the first of `phrases` that is there stands.
    pub fn any(&self, phrases: &[&str]) -> Option<usize> {
        phrases.iter().find_map(|phrase| self.position(phrase))
    }

    pub fn earliest(&self, phrases: &[&str]) -> Option<usize> {
        phrases.iter().filter_map(|phrase| self.position(phrase)).min()
    }
}
