#![allow(dead_code)]
mod content;
mod input;
mod model;
mod render;
#[cfg(test)]
mod testing;
