#![allow(dead_code)]
mod content;
mod diff;
mod explain;
mod input;
mod inspect;
mod model;
mod render;
#[cfg(test)]
mod testing;
