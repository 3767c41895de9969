//! Results to text, JSON, Markdown, HTML, SARIF and JUnit.
//!
//! A view lays a result out as a [`page::Page`], which has a writer for each format meant for people. Every string
//! passes through [`safe`] on its way out.

pub mod caveats;
pub mod json;
pub mod junit;
pub mod page;
pub mod safe;
pub mod sarif;
pub mod views;
