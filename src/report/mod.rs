//! This module turns the results of commands into text, JSON, Markdown, HTML, SARIF and JUnit.
//!
//! For people, one of the [`views`] lays a result out as a [`page::ReportPage`], which can be written as text, Markdown
//! or HTML. For programs there are [`json`], [`sarif`] and [`junit`]. [`caveats`] words what mclens cannot tell, and
//! every string passes through [`safe`] on its way out.

pub mod caveats;
pub mod ci_commands;
pub mod json;
pub mod junit;
pub mod page;
pub mod safe;
pub mod sarif;
pub mod views;
