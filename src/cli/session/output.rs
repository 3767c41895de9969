//! This file writes a command's result to standard output, in the format that `-o` chose.

use std::io::{self, Write};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::CommandSession;
use crate::cli::shared_flags::OutputFormat;
use crate::cluster::release::DetectedRelease;
use crate::report::ci_commands::{CharacterEscape, escape_ci_commands};
use crate::report::json::{self, JsonEnvelope};
use crate::report::page::ReportPage;

impl CommandSession {
    /// Returns the format that `-o` chose. Fails unless that is text or one of `others`.
    pub fn choose_format(&self, others: &[OutputFormat]) -> Result<OutputFormat> {
        let chosen = self.flags.output;
        let offered: Vec<String> = [OutputFormat::Text].iter().chain(others).map(|format| format.name()).collect();
        ensure!(
            offered.contains(&chosen.name()),
            "this command has no {} output; -o takes {}",
            chosen.name(),
            offered.join(", ")
        );
        Ok(chosen)
    }

    /// Writes exactly these bytes. A reader that has gone away is no error.
    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        tolerate_closed_pipe(io::stdout().lock().write_all(bytes).and_then(|()| io::stdout().flush()))
    }

    /// Writes a report in the chosen format, in such a way that no CI runner finds a command in it.
    pub fn write_text(&self, report: &str) -> Result<()> {
        let escape = match self.flags.output {
            OutputFormat::Json | OutputFormat::Sarif => CharacterEscape::Json,
            OutputFormat::Html | OutputFormat::Junit => CharacterEscape::Markup,
            _ => CharacterEscape::Backslash,
        };
        self.write(escape_ci_commands(report, escape).as_bytes())
    }

    pub fn write_page(&self, page: &ReportPage) -> Result<()> {
        match self.flags.output {
            OutputFormat::Markdown => self.write_text(&page.to_markdown()),
            OutputFormat::Html => self.write_text(&page.to_html()),
            _ if anstream::AutoStream::choice(&io::stdout()) == anstream::ColorChoice::Never => {
                self.write_text(&anstream::adapter::strip_str(&page.to_text()).to_string())
            }
            _ => {
                let text = page.to_text();
                let coloured = escape_ci_commands(&text, CharacterEscape::Backslash);
                tolerate_closed_pipe(anstream::stdout().lock().write_all(coloured.as_bytes()))
            }
        }
    }

    /// Writes `body` if JSON was chosen, and else `page`.
    pub fn write_report<T: Serialize>(
        &self,
        detected: Option<&DetectedRelease>,
        body: impl FnOnce() -> T,
        page: impl FnOnce() -> ReportPage,
    ) -> Result<()> {
        match self.flags.output {
            OutputFormat::Json => self.write_text(&json::write(
                &JsonEnvelope::new(body(), detected, &self.problems, &self.caveats),
                self.secrets,
            )),
            OutputFormat::Markdown | OutputFormat::Html => {
                let mut page = page();
                page.add_footer(detected.map(|detected| detected.version.text.as_str()), self.gathered);
                self.write_page(&page)
            }
            _ => self.write_page(&page()),
        }
    }
}

fn tolerate_closed_pipe(outcome: io::Result<()>) -> Result<()> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write to standard output"),
    }
}
