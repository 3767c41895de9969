//! Defines the regular expressions with which names are picked out of messages.

use std::sync::OnceLock;

use regex_lite::{Regex, RegexBuilder};

/// A pattern that is compiled when first used. A space in it is any white space, and case is ignored.
pub struct LazyPattern {
    source: &'static str,
    compiled: OnceLock<Option<Regex>>,
}

impl LazyPattern {
    pub const fn new(source: &'static str) -> Self {
        Self { source, compiled: OnceLock::new() }
    }

    pub fn regex(&self) -> Option<&Regex> {
        let compile = || RegexBuilder::new(&self.source.replace(' ', r"\s+")).case_insensitive(true).build().ok();
        let regex = self.compiled.get_or_init(compile).as_ref();
        debug_assert!(regex.is_some(), "{} does not compile", self.source);
        regex
    }

    /// Returns, for each match, the groups that took part in it.
    pub fn groups<'a>(&self, text: &'a str) -> Vec<Vec<&'a str>> {
        let matches = self.regex().into_iter().flat_map(|regex| regex.captures_iter(text));
        matches.map(|groups| groups.iter().skip(1).flatten().map(|group| group.as_str()).collect()).collect()
    }

    pub fn first_group(&self, text: &str) -> Option<String> {
        Some((*self.groups(text).first()?.first()?).to_owned())
    }
}
