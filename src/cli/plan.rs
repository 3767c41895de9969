//! This file is `mclens plan`. It reads the manifests before and after a change, and reports what the change does to
//! each pool.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use jiff::Timestamp;

use super::exit::CommandOutcome;
use super::session::{CommandSession, PayloadUse, refuse_mixed_clusters};
use super::shared_flags::OutputFormat;
use super::threshold::ImpactThreshold;
use super::upgrade::RequestedUpgrade;
use crate::check::catalogue::Severity;
use crate::cluster::evidence;
use crate::input::InputSource;
use crate::input::bundle::InputBundle;
use crate::input::repository::change::{LoadedChange, RepositoryChange};
use crate::model::kind::API_KINDS;
use crate::model::object::KubeObject;
use crate::model::tree::JsonTree;
use crate::plan::pool::PoolPlan;
use crate::plan::{PlanRequest, plan};
use crate::report::json;
use crate::report::views::plan::PlanReport;

/// Say what a change or an upgrade does to each pool's render and to its nodes
///
/// The inputs are applied to the dump, and what --base has and they lack is deleted. With a base, only the files that
/// differ count: each is judged, known to be harmless, or named. Without a dump, the base stands for the cluster. What
/// is not simulated counts as a reboot, marked as assumed. An error of `check` on what changed always fails.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mclens plan change.yaml --against must-gather/ --fail-on reboot
  mclens plan head/ --base main/ --release 4.18 -o markdown > comment.md
  mclens plan --delete MachineConfig/50-chrony --cluster
  mclens plan --against must-gather/ --upgrade-to release-4.21/
  mclens plan --cluster --upgrade-to 4.21 --templates mco.git")]
pub struct PlanArgs {
    /// The manifests as they are to be
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The manifests as they were
    #[arg(long, value_name = "INPUT")]
    base: Vec<PathBuf>,
    /// Also delete this object
    #[arg(long, value_name = "KIND/NAME", value_parser = parse_object_reference)]
    delete: Vec<KubeObject>,
    /// A dump of the cluster
    #[arg(long, value_name = "DUMP")]
    against: Vec<PathBuf>,
    /// Then upgrade to this release image, or to a version such as 4.21 in the git repository of --templates
    #[arg(long, value_name = "SOURCE")]
    upgrade_to: Option<PathBuf>,
    /// Exit with 1 from this node impact up
    #[arg(long, value_name = "IMPACT", default_value = "irreconcilable")]
    fail_on: ImpactThreshold,
    /// Judge certificates at this date or time [default: now]
    #[arg(long, value_name = "DATE", value_parser = super::check::parse_time)]
    at: Option<Timestamp>,
}

/// Parses `KIND/NAME` into an empty object. As with `oc`, the kind may be its plural or a short name, and may have its
/// group after a dot.
fn parse_object_reference(text: &str) -> Result<KubeObject, String> {
    const SHORT_NAMES: [(&str, &str); 6] = [
        ("mc", "MachineConfig"),
        ("mcp", "MachineConfigPool"),
        ("ctrcfg", "ContainerRuntimeConfig"),
        ("icsp", "ImageContentSourcePolicy"),
        ("idms", "ImageDigestMirrorSet"),
        ("itms", "ImageTagMirrorSet"),
    ];
    let (kind, name) = text
        .split_once('/')
        .filter(|(_, name)| !name.is_empty())
        .ok_or("write KIND/NAME, such as MachineConfig/50-chrony")?;
    let (kind, group) = kind.split_once('.').unwrap_or((kind, ""));
    let kind = SHORT_NAMES.iter().find(|(short, _)| short.eq_ignore_ascii_case(kind)).map_or(kind, |(_, long)| long);
    let mut matching_kinds = API_KINDS
        .iter()
        .filter(|api| [api.name, api.plural].iter().any(|spelling| spelling.eq_ignore_ascii_case(kind)));
    let api = matching_kinds
        .clone()
        .find(|api| api.group == group)
        .or_else(|| matching_kinds.find(|api| api.group.starts_with(group)));
    let api = api.ok_or_else(|| format!("{kind} is no kind that bears on a render"))?;
    Ok(KubeObject::synthesize(api.kind, name, JsonTree::default(), "--delete"))
}

/// Returns the flags that say which cluster the plan is for and when it fails, as they would be typed again.
fn describe_repeated_options(against: &[PathBuf], fail_on: ImpactThreshold, session: &CommandSession) -> String {
    let dumps = against.iter().map(|dump| ["--against".to_owned(), dump.display().to_string()]);
    let release = session.flags.release.iter().map(|release| ["--release".to_owned(), release.text.clone()]);
    let image =
        session.flags.release_image.iter().map(|image| ["--release-image".to_owned(), image.display().to_string()]);
    let mut words: Vec<String> = dumps.chain(release).chain(image).flatten().collect();
    if session.flags.live_cluster().is_ok_and(|cluster| cluster.is_some()) {
        words.push("--cluster".to_owned());
    }
    // Without the threshold, a command that is pasted into a pipeline would let a reboot pass.
    if fail_on != ImpactThreshold::Irreconcilable
        && let Some(threshold) = fail_on.to_possible_value()
    {
        words.extend(["--fail-on".to_owned(), threshold.get_name().to_owned()]);
    }
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
}

impl PlanArgs {
    pub fn run(self, session: &mut CommandSession) -> Result<CommandOutcome> {
        let format = session.choose_format(&[OutputFormat::Json, OutputFormat::Markdown, OutputFormat::Html])?;
        let has_change = !(self.inputs.is_empty() && self.base.is_empty() && self.delete.is_empty());
        ensure!(
            has_change || self.upgrade_to.is_some(),
            "nothing to plan; name the manifests, or pass --delete or --upgrade-to"
        );
        let against = session.input_sources(&self.against)?;
        let dump = if against.is_empty() { None } else { Some(session.read_objects(&against)?) };
        let upgrade =
            self.upgrade_to.map(|source| RequestedUpgrade::new(source, dump.as_ref(), session)).transpose()?;
        // An upgrade alone runs none of the old release's generators.
        let runs_generators = has_change || session.flags.release_image.is_some();
        let payload_use = if runs_generators { PayloadUse::Needed } else { PayloadUse::Unused };
        let to_sources = |paths: Vec<PathBuf>| paths.into_iter().map(InputSource::from).collect::<Vec<_>>();
        let (inputs, base_inputs) = (to_sources(self.inputs), to_sources(self.base));
        let (head, base, change) = if base_inputs.is_empty() {
            (session.read_manifests(&inputs)?, None, None)
        } else {
            let LoadedChange { base, head, change } = session.read_change(&base_inputs, &inputs)?;
            (head, Some(base), Some(change))
        };
        let manifests: Vec<&InputBundle> = [&head].into_iter().chain(&base).collect();
        let releases = session.candidate_releases(dump.as_ref().unwrap_or(&head), &manifests, payload_use)?;
        for bundle in dump.iter().chain([&head]).chain(&base) {
            session.describe_inputs(bundle, &releases);
        }
        ensure!(!evidence::is_dump(&head), "the inputs hold a cluster's dump; pass that with --against");
        if let Some(dump) = &dump {
            session.add_bundle_problems(dump);
            ensure!(!dump.objects.is_empty(), "--against holds no objects of a cluster");
            refuse_mixed_clusters(dump)?;
        }
        let detected = releases.detected();
        // The release cannot matter to a change that touches nothing of ours.
        let is_harmless = change.as_ref().is_some_and(RepositoryChange::is_harmless) && self.delete.is_empty();
        ensure!(
            detected.is_some() || is_harmless,
            "the inputs do not say which release to plan for; pass --against or --release"
        );

        let request = PlanRequest {
            head: &head,
            base: base.as_ref(),
            change: change.as_ref(),
            repeated_options: &describe_repeated_options(&self.against, self.fail_on, session),
            deleted: &self.delete,
            dump: dump.as_ref().map(|dump| dump.objects.as_slice()),
            dump_problems: dump.as_ref().map_or(&[], |dump| &dump.problems),
            releases: &releases,
            at: self.at.unwrap_or_else(Timestamp::now),
            options: session.diff_options(),
        };
        if let Some(upgrade) = upgrade {
            return upgrade.run(session, &request, self.fail_on);
        }
        let plan = plan(&request)?;
        session.add_problems(&plan.problems);
        session.add_caveats(plan.caveats.clone());
        let report = PlanReport { plan: &plan, detected, is_partial: session.has_problems(), secrets: session.secrets };
        let page = || match format {
            OutputFormat::Markdown => report.comment(),
            OutputFormat::Text => report.brief(),
            _ => report.full(),
        };
        session.write_report(detected, || json::plan::PlanJson::from(&plan), page)?;
        let has_error = plan.findings.iter().any(|finding| finding.fails(Severity::Error));
        let has_refusal = plan.pools.iter().any(|pool| !pool.refusals.is_empty());
        let reaches_threshold =
            |pool: &PoolPlan| pool.impacts().next().is_some() && pool.action() >= self.fail_on.action();
        Ok(CommandOutcome::found_if(has_error || has_refusal || plan.pools.iter().any(reaches_threshold)))
    }
}
