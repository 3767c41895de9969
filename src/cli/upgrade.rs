//! This file is `mclens plan --upgrade-to`. It finds the new release, and reports what the upgrade does to each pool.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::exit::CommandOutcome;
use super::session::{CommandSession, UpgradeSource};
use super::shared_flags::OutputFormat;
use super::threshold::ImpactThreshold;
use crate::cluster::release;
use crate::input::bundle::InputBundle;
use crate::model::release::ReleaseVersion;
use crate::plan::PlanRequest;
use crate::plan::upgrade::{plan_upgrade, require_upgradable_dump};
use crate::report::json::plan::PlanJson;
use crate::report::views::upgrade::{UpgradeDetail, UpgradeReport};

const UNKNOWN_RELEASE: &str = "the dump does not say which release the cluster runs; pass that with --release";

/// The upgrade that the user asks about.
pub struct RequestedUpgrade<'a> {
    source: UpgradeSource,
    dump: &'a InputBundle,
}

impl<'a> RequestedUpgrade<'a> {
    /// Checks that there is a dump to upgrade. A `--release` that is not the dump's own is taken out of the session's
    /// flags, since it is there to choose among the releases in `source`.
    pub fn new(source: PathBuf, dump: Option<&'a InputBundle>, session: &mut CommandSession) -> Result<Self> {
        let dump = dump.context("--upgrade-to needs the cluster to upgrade; pass --against or --cluster")?;
        if let Err(error) = require_upgradable_dump(&dump.objects) {
            // A file that could not be read may be the one that is missing.
            session.add_bundle_problems(dump);
            return Err(error.into());
        }
        let own = release::detect(dump);
        let is_dumps_own = |given: &ReleaseVersion| {
            own.as_ref().is_none_or(|own| own.version.may_equal(given) || own.allows_image_version(given))
        };
        let chosen = session.flags.release.take_if(|given| !is_dumps_own(given));
        Ok(Self { source: UpgradeSource { argument: source, chosen }, dump })
    }

    /// Plans the upgrade of the cluster in `request`, and writes the report.
    pub fn run(
        &self,
        session: &mut CommandSession,
        request: &PlanRequest<'_>,
        fail_on: ImpactThreshold,
    ) -> Result<CommandOutcome> {
        let detected = request.releases.detected().context(UNKNOWN_RELEASE)?;
        // `--release 4.16-early` names only a variant, and the dump may know its z-stream. A dump that shows no more
        // than a range of releases has no version to start from.
        let mut stated = release::detect(self.dump).into_iter().chain([detected.clone()]);
        let from = stated.find_map(|stated| stated.version.text.parse::<ReleaseVersion>().ok());
        let from = from.context(UNKNOWN_RELEASE)?;
        let target = session.read_upgrade_target(&self.source, &from, &[self.dump, request.head])?;
        let plan = plan_upgrade(request, &from, &target)?;
        session.add_problems(&plan.manifests.problems);
        session.add_caveats(plan.caveats.clone());
        let report = UpgradeReport { plan: &plan, is_partial: session.has_problems(), secrets: session.secrets };
        let is_html = session.flags.output == OutputFormat::Html;
        let page = || report.page(if is_html { UpgradeDetail::Full } else { UpgradeDetail::Brief });
        session.write_report(Some(detected), || PlanJson::from(&plan), page)?;
        let changes_nodes = plan.pools.iter().any(|pool| pool.plan.impact.is_some());
        let reaches_threshold = changes_nodes && plan.action() >= fail_on.action();
        Ok(CommandOutcome::found_if(plan.is_held_up() || reaches_threshold))
    }
}
