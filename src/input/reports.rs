//! What a file says beside its objects.

use std::io::{self, Read};

use super::file::Place;
pub use super::mention::Reports;
use crate::model::object::Object;

impl Reports {
    pub fn of_stream(_place: &Place, reader: &mut dyn Read) -> io::Result<Self> {
        super::mention::scan(reader)
    }

    pub fn of_file(_place: &Place, text: &str) -> Self {
        Self::of_text(text)
    }

    pub fn around(_place: &Place, _text: &str, _objects: &str) -> Self {
        Self::default()
    }

    pub fn note_objects(&mut self, _objects: &[Object]) {}

    pub fn says_something(&self) -> bool {
        !self.mentions.is_empty()
    }
}
