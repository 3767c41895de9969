//! Hashing edited copies of one render for little more than the bytes after the first edit.

use md5::{Digest, Md5};

use crate::model::tree::Tree;
use crate::render::emit::{Style, Template};
use crate::render::name;

const CHECKPOINT_BYTES: usize = 1024;

pub struct Hasher {
    template: Template,
    /// The state of MD5 after each `CHECKPOINT_BYTES` of the unedited text.
    checkpoints: Vec<Md5>,
}

impl Hasher {
    pub fn new(spec: &Tree, style: Style) -> Option<Self> {
        let template = Template::new(spec, style).ok()?;
        let mut checkpoints = vec![name::salted()];
        for chunk in template.text.as_bytes().chunks_exact(CHECKPOINT_BYTES) {
            checkpoints.push(checkpoints.last()?.clone().chain_update(chunk));
        }
        Some(Self { template, checkpoints })
    }

    pub fn text_length(&self) -> usize {
        self.template.text.len()
    }

    /// `buffer` is only there to be used again.
    pub fn hash(&self, edited: &Tree, buffer: &mut String) -> Option<[u8; 16]> {
        self.template.emit(edited, buffer).ok()?;
        let (original, text) = (self.template.text.as_bytes(), buffer.as_bytes());
        let same = original
            .chunks_exact(CHECKPOINT_BYTES)
            .zip(text.chunks_exact(CHECKPOINT_BYTES))
            .take_while(|(a, b)| a == b)
            .count();
        Some(self.checkpoints[same].clone().chain_update(&text[same * CHECKPOINT_BYTES..]).finalize().into())
    }
}
