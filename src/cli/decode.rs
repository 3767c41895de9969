//! This file is `mclens decode`. It prints the bytes of one `data:` URL.

use std::io::{self, IsTerminal};

use anyhow::{Context, Result, ensure};

use super::exit::CommandOutcome;
use super::session::CommandSession;
use crate::content::resource;
use crate::input::text;
use crate::model::data_url;
use crate::model::limits::{self, InputLimit};
use crate::report::safe;

/// Decode one data: URL, exactly as Ignition does
///
/// A payload that is gzip is also decompressed. The output is exact, and so may hold secrets.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mclens decode 'data:,pool%20ntp.example.com%20iburst%0A'
  jq -r '.spec.config.storage.files[0].contents.source' a.json | mclens decode")]
pub struct DecodeArgs {
    /// The URL [default: read from standard input]
    url: Option<String>,
    /// Do not decompress
    #[arg(long)]
    raw: bool,
}

impl DecodeArgs {
    pub fn run(self, session: &mut CommandSession) -> Result<CommandOutcome> {
        session.choose_format(&[])?;
        session.refuse_mask_all()?;
        let (source, url) = match self.url.filter(|url| url != "-") {
            Some(url) => ("the argument", url),
            None => ("standard input", read_url()?),
        };
        let mut bytes = data_url::decode(&url).with_context(|| format!("{source} is not a valid data: URL"))?;
        ensure!(bytes.len() <= limits::DECODED_BYTES, "{source}: {}", InputLimit::DecodedBytes);
        if resource::is_gzip(&bytes) && !self.raw {
            bytes = resource::gunzip(&bytes)
                .with_context(|| format!("the payload of {source} (--raw leaves it as it is)"))?;
        }
        if io::stdout().is_terminal() {
            bytes = safe::escape_lines(&String::from_utf8_lossy(&bytes)).into_owned().into_bytes();
        }
        session.write(&bytes)?;
        Ok(CommandOutcome::NothingFound)
    }
}

/// Reads the URL from standard input, without the line end that `echo` or an editor adds.
fn read_url() -> Result<String> {
    let mut bytes = Vec::new();
    let fits = limits::read_within_limit(&mut io::stdin().lock(), &mut bytes, limits::MANIFEST_BYTES)
        .context("standard input")?;
    ensure!(fits, "standard input: {}", InputLimit::ManifestBytes);
    let (mut url, _) = text::decode(bytes).context(text::UNDECODABLE_MESSAGE).context("standard input")?;
    url.truncate(url.trim_end_matches(['\r', '\n']).len());
    Ok(url)
}
