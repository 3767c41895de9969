//! These rules report why the tuning operator would make nothing of a profile, on the bootstrap host or in the cluster.

use super::has_whole_cluster;
use crate::check::catalogue::Rule;
use crate::check::context::{ManifestUse, RuleContext};
use crate::check::finding::FindingList;
use crate::check::rules::pools::unknown_pools_qualifier;
use crate::generate::targeting::targeted_pools;
use crate::generate::tuning::conditions::TuningView;
use crate::generate::tuning::profile::PerformanceProfile;
use crate::generate::tuning::refusals::{self, NODE_SELECTOR, ProfileFault};
use crate::model::pool::Pool;
use crate::model::release::{Release, ReleaseFeature};
use crate::render::renderer::Renderer;

pub fn check(context: &RuleContext<'_>, cluster: TuningView<'_>, findings: &mut FindingList) {
    if matches!(context.mode, ManifestUse::Dump) {
        return;
    }
    for profile in PerformanceProfile::all(&context.objects).filter(|profile| !profile.0.is_policy_template()) {
        if !profile.is_complete() {
            if targeted_pools(profile.0, &context.pools).is_empty() {
                report_no_pool(context, profile, findings);
            }
            continue;
        }
        let is_read_at_bootstrap = context.install().is_some()
            && context.is_at_install(profile.0)
            && profile.is_read_by(Renderer::Bootstrap)
            && !context.lacks(ReleaseFeature::BOOTSTRAP_RENDERS_PERFORMANCE_PROFILE);
        if is_read_at_bootstrap
            && let Some(fault) = find_certain_fault(context, profile, cluster.read_by(Renderer::Bootstrap))
        {
            report_bootstrap_fault(profile, &fault, cluster, findings);
        } else {
            check_in_cluster(context, profile, cluster, findings);
        }
    }
}

/// Returns the profile's first fault. If the release is unknown, only one that every release finds counts.
fn find_certain_fault(
    context: &RuleContext<'_>,
    profile: PerformanceProfile<'_>,
    view: TuningView<'_>,
) -> Option<ProfileFault> {
    let find_in_release = |release| {
        let view = TuningView { release, ..view };
        refusals::find_pool(profile, view).map_or_else(Some, |pool| refusals::find_fault(profile, pool, view))
    };
    let fault = find_in_release(view.release)?;
    let mut releases = Release::all().filter(|release| release.has(ReleaseFeature::TUNING_GENERATOR));
    let is_certain = context.known_release.is_some() || releases.all(|release| find_in_release(release).is_some());
    is_certain.then_some(fault)
}

fn report_bootstrap_fault(
    profile: PerformanceProfile<'_>,
    fault: &ProfileFault,
    cluster: TuningView<'_>,
    findings: &mut FindingList,
) {
    let message = format!(
        "{} {}, so the tuning operator's step on the bootstrap host fails and the install stops",
        fault.field, fault.rule
    );
    let lacks_pool = cluster.read_by(Renderer::Bootstrap).matching_pools(profile).is_empty();
    let rule = if lacks_pool { Rule::PerformanceProfile } else { Rule::InvalidProfile };
    let finding = findings.on_line(rule, profile.0, fault.field, fault.line_in(profile), message).error_if(true);
    finding.fix(if lacks_pool {
        "Add the manifest of the pool, or correct spec.nodeSelector."
    } else {
        fix_for(fault)
    });
}

fn fix_for(fault: &ProfileFault) -> &'static str {
    if fault.depends_on_other_objects() {
        "Correct the field, or the labels and selectors of the MachineConfigPool, so that the two fit together."
    } else {
        "Correct the field."
    }
}

fn check_in_cluster(
    context: &RuleContext<'_>,
    profile: PerformanceProfile<'_>,
    cluster: TuningView<'_>,
    findings: &mut FindingList,
) {
    let mut pools = cluster.pools.to_vec();
    if cluster.matching_pools(profile).is_empty() {
        report_no_pool(context, profile, findings);
        // The pool may exist all the same, so the faults that do not depend on it are still of interest.
        let mut pool = Pool::built_in(profile.node_role().unwrap_or_default(), cluster.release);
        pool.object.tree.set_at("spec.nodeSelector.matchLabels", profile.at("nodeSelector").clone());
        pool.object.tree.set_at("spec.machineConfigSelector.matchLabels", profile.config_labels());
        pools = vec![pool];
    }
    let Some(fault) = find_certain_fault(context, profile, TuningView { pools: &pools, ..cluster }) else { return };
    let message = format!("{} {}, so the tuning operator makes nothing of the profile", fault.field, fault.rule);
    let is_certain = !fault.depends_on_other_objects() || has_whole_cluster(context, profile.0);
    let is_filled_in_later =
        profile.0.annotation(fault.field).is_some_and(|text| text.contains('$') || text.contains("{{"));
    findings
        .on_line(Rule::InvalidProfile, profile.0, fault.field, fault.line_in(profile), message)
        .error_if(is_certain && !is_filled_in_later)
        .fix(fix_for(&fault));
}

fn report_no_pool(context: &RuleContext<'_>, profile: PerformanceProfile<'_>, findings: &mut FindingList) {
    let message = format!("it matches no pool, so it is not rendered{}", unknown_pools_qualifier(context));
    findings.at(Rule::PerformanceProfile, profile.0, NODE_SELECTOR, message);
}
