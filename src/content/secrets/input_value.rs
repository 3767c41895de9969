//! This file defines [`InputValue`], the type in which the code that words reports holds what a file, a unit, a kernel
//! argument or a cluster's message says.
//!
//! Such a value is not a string, and cannot be serialised. Formatting is the way into a report, and marks it as a
//! quotation, so the author of a message cannot forget to. Every method returns another `InputValue`, or something that
//! holds no text of the input, such as a bool or a number. The exception is [`InputValue::for_parsing`].

use std::fmt::{self, Debug, Display};
use std::ops::Deref;

use super::quotation::mark_as_input;
use super::{SecretMasking, is_registry};
use crate::model::tree::JsonTree;
use crate::model::words::truncate_with_ellipsis;

/// The most characters of a key or value that a message quotes.
const LONGEST_QUOTATION: usize = 60;

/// Text of the input, or something made from it, that marks itself as a quotation when it is formatted.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct InputValue<T>(T);

pub type InputText = InputValue<String>;
pub type InputStr<'a> = InputValue<&'a str>;
/// A view of a parsed file. It is formatted as short JSON.
pub type InputTree<'a> = InputValue<&'a JsonTree>;
/// What a parser has made of an [`InputText`].
pub type ParsedInput<T> = InputValue<Box<T>>;

impl<T> From<T> for InputValue<T> {
    fn from(value: T) -> Self {
        Self(value)
    }
}

impl<T: Display> Display for InputValue<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&mark_as_input(&self.0))
    }
}

impl<T: Debug> Debug for InputValue<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&mark_as_input(format!("{:?}", self.0)))
    }
}

impl Display for InputTree<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(&self.map(JsonTree::to_json).shortened(), formatter)
    }
}

impl<T: Deref<Target = str>> PartialEq<&str> for InputValue<T> {
    fn eq(&self, other: &&str) -> bool {
        *self.0 == **other
    }
}

impl<T> InputValue<T> {
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> InputValue<U> {
        InputValue(convert(self.0))
    }

    pub fn zip<U>(self, other: InputValue<U>) -> InputValue<(T, U)> {
        InputValue((self.0, other.0))
    }

    pub fn filter_map<U>(self, convert: impl FnOnce(T) -> Option<U>) -> Option<InputValue<U>> {
        convert(self.0).map(InputValue)
    }

    pub fn flat_map<I: IntoIterator>(self, split: impl FnOnce(T) -> I) -> InputParts<I::IntoIter> {
        split(self.0).into_iter().map(InputValue)
    }
}

/// An iterator over the parts of an [`InputValue`].
type InputParts<I> = std::iter::Map<I, fn(<I as Iterator>::Item) -> InputValue<<I as Iterator>::Item>>;

impl<T: Deref> InputValue<T> {
    pub fn borrowed(&self) -> InputValue<&T::Target> {
        InputValue(&self.0)
    }

    /// Returns the answer to a question about the value. The bounds on the answer rule out both a copy of the text and
    /// a slice of it.
    pub fn evaluate<A: Copy + 'static>(&self, question: impl FnOnce(&T::Target) -> A) -> A {
        question(&self.0)
    }

    /// Returns the bare value for code that parses it. No part of the result may go into a report unmarked.
    pub fn for_parsing(&self) -> &T::Target {
        &self.0
    }
}

impl<T: Deref<Target = str>> InputValue<T> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, words: &str) -> bool {
        self.0.contains(words)
    }

    pub fn starts_with(&self, prefix: &str) -> bool {
        self.0.starts_with(prefix)
    }

    pub fn ends_with(&self, suffix: &str) -> bool {
        self.0.ends_with(suffix)
    }

    pub fn eq_ignore_ascii_case(&self, other: &str) -> bool {
        self.0.eq_ignore_ascii_case(other)
    }

    /// Returns the one of our own `names` that equals the text. A report can show that at any masking.
    pub fn find_among(&self, names: impl IntoIterator<Item = &'static str>) -> Option<&'static str> {
        names.into_iter().find(|name| self == name)
    }

    pub fn is_among(&self, names: impl IntoIterator<Item = &'static str>) -> bool {
        self.find_among(names).is_some()
    }

    pub fn to_text(&self) -> InputText {
        InputValue(self.0.to_owned())
    }

    pub fn to_ascii_lowercase(&self) -> InputText {
        InputValue(self.0.to_ascii_lowercase())
    }

    /// Returns the text, cut to a length that suits a sentence.
    pub fn shortened(&self) -> InputText {
        InputValue(truncate_with_ellipsis(&self.0, LONGEST_QUOTATION))
    }

    /// Runs a parser on the text. Its error is input too, since it may name a key.
    pub fn parse_with<U, E>(&self, parse: impl FnOnce(&str) -> Result<U, E>) -> Result<ParsedInput<U>, InputValue<E>> {
        parse(&self.0).map(|parsed| InputValue(Box::new(parsed))).map_err(InputValue)
    }

    /// Formats the text as the name of a registry or repository. A well-formed name is shown at any masking.
    pub fn format_as_registry(&self) -> String {
        if is_registry(&self.0) { self.0.to_owned() } else { mark_as_input(&*self.0) }
    }

    /// Formats the text as a line of a file is masked, which is stricter than for a quotation.
    pub fn format_as_line(&self, secrets: SecretMasking) -> String {
        secrets.mask_line(&self.0)
    }
}

impl<'a> InputStr<'a> {
    pub fn lines(self) -> impl Iterator<Item = Self> {
        self.flat_map(str::lines)
    }

    pub fn split_whitespace(self) -> impl Iterator<Item = Self> {
        self.flat_map(str::split_whitespace)
    }

    /// Splits the text at the first of any of the `separators`.
    pub fn split_once(self, separators: &[char]) -> Option<(Self, Self)> {
        self.0.split_once(separators).map(|(before, after)| (Self(before), Self(after)))
    }

    pub fn strip_prefix(self, prefix: &str) -> Option<Self> {
        self.0.strip_prefix(prefix).map(Self)
    }

    pub fn strip_suffix(self, suffix: &str) -> Option<Self> {
        self.0.strip_suffix(suffix).map(Self)
    }
}

/// These methods are those of [`JsonTree`].
impl<'a> InputTree<'a> {
    pub fn get(self, key: &str) -> Self {
        Self(self.0.get(key))
    }

    pub fn at(self, route: &str) -> Self {
        Self(self.0.at(route))
    }

    pub fn find(self, key: &str) -> Option<Self> {
        self.0.find(key).map(Self)
    }

    pub fn items(self) -> impl DoubleEndedIterator<Item = Self> {
        self.flat_map(JsonTree::items)
    }

    pub fn entries(self) -> impl Iterator<Item = (InputStr<'a>, Self)> {
        self.0.entries().iter().map(|(key, value)| (InputValue(&**key), Self(value)))
    }

    pub fn text(self) -> InputStr<'a> {
        self.map(JsonTree::text)
    }

    pub fn non_empty(self) -> Option<InputStr<'a>> {
        self.filter_map(JsonTree::non_empty)
    }

    pub fn has(self, key: &str) -> bool {
        self.0.has(key)
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn is_map(self) -> bool {
        self.0.is_map()
    }

    pub fn is_zero(self) -> bool {
        self.0.is_zero()
    }

    pub fn is_true(self) -> bool {
        self.0.is_true()
    }

    pub fn as_bool(self) -> Option<bool> {
        self.0.as_bool()
    }

    pub fn as_int(self) -> Option<i64> {
        self.0.as_int()
    }

    pub fn type_name(self) -> &'static str {
        self.0.type_name()
    }

    pub fn line(self) -> u32 {
        self.0.line
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::content::json;

    #[test]
    fn whatever_is_made_of_input_is_formatted_as_a_quotation() {
        let text = InputStr::from(r#"{"a.example": ["b c"]}"#);
        let tree = text.parse_with(json::parse).unwrap();
        let (key, value) = tree.borrowed().entries().next().unwrap();
        let word = value.items().next().unwrap().text().split_whitespace().last().unwrap();
        let error = word.parse_with(json::parse).unwrap_err();
        let sentence =
            format!("{key} {value} {word:?} {error} {} {}", word.format_as_registry(), key.format_as_registry());
        assert_eq!(SecretMasking::AllMasked.mask_message(&sentence), "<masked> ".repeat(5) + "a.example");
        assert!(SecretMasking::Shown.mask_message(&sentence).starts_with(r#"a.example ["b c"] "c" line 1: "#));
    }
}
