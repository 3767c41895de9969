//! This file writes a command's result to standard output, in the format that `-o` chose.

use std::io::{self, Write};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::CommandSession;
use crate::cli::shared_flags::OutputFormat;
use crate::cluster::release::DetectedRelease;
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

    pub fn write_page(&self, page: &ReportPage) -> Result<()> {
        match self.flags.output {
            OutputFormat::Markdown => self.write(page.to_markdown().as_bytes()),
            OutputFormat::Html => self.write(page.to_html().as_bytes()),
            _ if anstream::AutoStream::choice(&io::stdout()) == anstream::ColorChoice::Never => {
                self.write(anstream::adapter::strip_str(&page.to_text()).to_string().as_bytes())
            }
            _ => tolerate_closed_pipe(anstream::stdout().lock().write_all(page.to_text().as_bytes())),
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
            OutputFormat::Json => self.write(
                json::write(&JsonEnvelope::new(body(), detected, &self.problems, &self.caveats), self.secrets)
                    .as_bytes(),
            ),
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
