#![allow(dead_code)]
mod content;
mod model;
mod render;
#[cfg(test)]
mod testing;
