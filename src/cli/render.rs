//! This file is `mclens render`. It prints the render that the operator would make for one pool.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;

use super::exit::CommandOutcome;
use super::session::{CommandSession, PayloadUse};
use super::shared_flags::OutputFormat;
use crate::cluster::evidence;
use crate::content::json;
use crate::inspect::preview::{self, PreviewError};
use crate::model::tree::JsonTree;
use crate::render::renderer::Renderer;
use crate::render::{emit, name};
use crate::report::caveats;

/// Print the rendered MachineConfig that the operator would make
///
/// An object in a later input replaces one of the same name in an earlier input, so a change can be previewed against a
/// dump. The output is exact, and so holds secrets.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mclens render must-gather/ --pool worker
  mclens render must-gather/ change.yaml --pool worker |
    mclens diff rendered-worker-2159 - --in must-gather/
  mclens render manifests/ --pool master --release 4.18 --preimage")]
pub struct RenderArgs {
    /// Dumps, install directories or manifests
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The pool to render
    #[arg(long)]
    pool: String,
    /// Render as the bootstrap host or as the cluster would [default: cluster if the inputs hold a dump, else bootstrap]
    #[arg(long = "as", value_name = "RENDERER")]
    renderer: Option<RendererArg>,
    /// Print the text that is hashed, after the salt, to give the name
    #[arg(long)]
    preimage: bool,
    /// Print the pool's source configs, generated ones included, as a List
    #[arg(long, conflicts_with = "preimage")]
    sources: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum RendererArg {
    Bootstrap,
    Cluster,
}

impl RenderArgs {
    pub fn run(self, session: &mut CommandSession) -> Result<CommandOutcome> {
        let format = session.choose_format(&[OutputFormat::Yaml, OutputFormat::Json])?;
        session.refuse_mask_all()?;
        ensure!(!self.preimage || format != OutputFormat::Json, "the preimage is YAML; leave out -o json");
        let (bundle, releases) = session.load_one_cluster(&self.inputs, PayloadUse::Needed)?;
        let detected =
            releases.detected().context("the inputs do not say which release to render as; pass --release")?;
        let renderer = match self.renderer {
            Some(RendererArg::Bootstrap) => Renderer::Bootstrap,
            Some(RendererArg::Cluster) => Renderer::Cluster,
            None => evidence::default_renderer(&bundle),
        };
        let preview = match preview::preview(&bundle, &self.pool, renderer, &releases) {
            Err(refusal @ PreviewError::Refused(..)) => {
                session.print_status("refused", &refusal.to_string());
                return Ok(CommandOutcome::Found);
            }
            Err(PreviewError::Redacted { refusal, caveat }) => {
                session.warn_of_caveats([*caveat]);
                session.warn(&format!("{} is redacted, so nothing can be rendered: {refusal}", refusal.object.title()));
                return Ok(CommandOutcome::NothingFound);
            }
            Err(PreviewError::TemplatesUnusable(obstacle)) => {
                let cause = caveats::obstacle_wording(&obstacle);
                bail!("the templates cannot be run, so there is nothing to render: {}", cause.clause());
            }
            outcome => outcome?,
        };
        for refusal in &preview.skipped_inputs {
            session.warn(&format!("the cluster refuses {refusal}"));
        }
        session.warn_of_caveats(preview.caveats);
        let name_caveat = if preview.has_clusters_name {
            ""
        } else {
            ", but only from the configs at hand, so a cluster's name may be another"
        };
        let renderer = if renderer == Renderer::Bootstrap { "the bootstrap host" } else { "the cluster" };
        session.print_status(
            "rendered",
            &format!(
                "{} as {renderer} of release {} would (release from {}){name_caveat}",
                preview.rendered.name, preview.release, detected.from
            ),
        );
        let object = if self.sources {
            let items = JsonTree::list(preview.sources.into_iter().map(|source| source.tree));
            JsonTree::map([("apiVersion", "v1".into()), ("kind", "List".into()), ("items", items)])
        } else {
            preview.object
        };
        let text = match format {
            _ if self.preimage => name::hashed_text(&preview.rendered.spec, preview.release)?,
            OutputFormat::Json => json::to_pretty_string(&object),
            _ => emit::manifest_text(&object),
        };
        session.write(text.as_bytes())?;
        Ok(CommandOutcome::NothingFound)
    }
}
