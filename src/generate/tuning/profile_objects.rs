//! This file writes what the tuning operator makes from each profile: its MachineConfig, its KubeletConfig and, in the
//! releases that need it, the switch to cgroup v1.

use super::change::TuningChange;
use super::conditions::{ProfileConditions, TuningView};
use super::entries::{self, ConfigValues, KUBELET_PINNING};
use super::kubelet_config::kubelet_settings;
use super::profile::{PerformanceProfile, pool_labels};
use super::rewrite::TextSources;
use super::{mark_as_stand_in, refusals, rewrite, with_new_spec};
use crate::generate::edit::ObjectEdit;
use crate::generate::interface;
use crate::generate::outcome::{AffectedPools, GeneratorOutcome};
use crate::model::caveat::{SimulationObstacle, TuningObstacle};
use crate::model::ignition::IgnitionConfig;
use crate::model::kind::ObjectKind;
use crate::model::names::WEAK_OWNER_LABEL;
use crate::model::object::{KubeObject, ObjectLookup, ObjectSource};
use crate::model::pool::Pool;
use crate::model::release::ReleaseFeature;
use crate::model::tree::JsonTree;
use crate::render::renderer::Renderer;

/// All that the operator derives from one profile that it accepts.
#[derive(Clone, Debug, PartialEq)]
pub struct ProfileObjects {
    pub config: ConfigValues,
    pub kubelet_config_spec: JsonTree,
}

impl ProfileObjects {
    pub fn kubelet_settings(&self) -> &JsonTree {
        self.kubelet_config_spec.get("kubeletConfig")
    }

    pub fn new(
        profile: PerformanceProfile<'_>,
        pool: &Pool,
        conditions: ProfileConditions,
        view: TuningView<'_>,
    ) -> Option<Self> {
        let given_selector = profile.at("machineConfigPoolSelector");
        let labels = if given_selector.is_map() { given_selector.clone() } else { pool_labels(pool, view.renderer) };
        let kubelet_config_spec = JsonTree::map([
            ("kubeletConfig", kubelet_settings(profile, conditions, view.release).ok()?),
            ("machineConfigPoolSelector", JsonTree::map([("matchLabels", labels)])),
        ]);
        Some(Self { config: ConfigValues::new(profile, conditions, view.release), kubelet_config_spec })
    }
}

/// Returns the pool of `profile` and its objects, unless the operator makes none.
pub fn derive_objects<'a>(profile: PerformanceProfile<'_>, view: TuningView<'a>) -> Option<(&'a Pool, ProfileObjects)> {
    let pool = refusals::find_pool(profile, view).ok()?;
    if !profile.is_complete() || refusals::find_fault(profile, pool, view).is_some() {
        return None;
    }
    let mut conditions = view.conditions(profile, pool);
    // A dump without the Infrastructure still shows in the profile's config whether the cluster is partitioned.
    if view.objects.find_named(ObjectKind::Infrastructure, "cluster").is_none() {
        let config = view.objects.find_named(ObjectKind::MachineConfig, &profile.config_name());
        conditions.is_partitioned =
            config.is_some_and(|config| IgnitionConfig::from_spec(config.spec()).file(KUBELET_PINNING).is_some());
    }
    Some((pool, ProfileObjects::new(profile, pool, conditions, view)?))
}

pub(super) fn write(objects: &mut Vec<KubeObject>, change: &TuningChange<'_>, outcome: &mut GeneratorOutcome) {
    if !change.context.release().has(ReleaseFeature::TUNING_GENERATOR) {
        return;
    }
    let (before, after) = (change.before(), change.after());
    for old in PerformanceProfile::all(before.objects) {
        if after.objects.find_named(ObjectKind::PerformanceProfile, old.0.name()).is_none() {
            remove_objects(old, objects, change, outcome);
        }
    }
    for profile in PerformanceProfile::all(after.objects) {
        let is_paused = after.renderer == Renderer::Cluster && profile.is_paused();
        let Some((pool, new)) = derive_objects(profile, after).filter(|_| !is_paused) else { continue };
        let Some(cause) = change.cause_for(profile.0) else { continue };
        let old_profile =
            before.objects.find_named(ObjectKind::PerformanceProfile, profile.0.name()).map(PerformanceProfile);
        let old = old_profile.and_then(|old| derive_objects(old, before)).map(|(_, old)| old);
        let writer = ProfileWriter { profile, pools: AffectedPools::from_pools([pool]), cause, change };
        writer.write_config(old.as_ref().map(|old| &old.config), &new.config, objects, outcome);
        writer.write_kubelet_config(old.map(|old| old.kubelet_config_spec), new.kubelet_config_spec, objects, outcome);
        writer.report_unknown_gate(old_profile, outcome);
        writer.switch_to_cgroup_v1(old_profile, objects, outcome);
    }
}

/// Removes the objects of a deleted profile. Those that name it as their owner have gone with it already.
fn remove_objects(
    profile: PerformanceProfile<'_>,
    objects: &mut Vec<KubeObject>,
    change: &TuningChange<'_>,
    outcome: &mut GeneratorOutcome,
) {
    let config_name = profile.config_name();
    let had_config = change.before().objects.find_named(ObjectKind::MachineConfig, &config_name).is_some();
    if !had_config && let Some(edit) = change.cause_for(profile.0) {
        let pools = AffectedPools::from_pools(change.before().matching_pools(profile));
        outcome.leave_out_edit(
            edit,
            pools,
            SimulationObstacle::Tuning(TuningObstacle::TextUnknown(config_name.clone())),
        );
    }
    objects.retain(|object| !(object.is_source_config() && object.name() == config_name));
    let kubelet_config_name = profile.kubelet_config_name();
    let is_kubelet_config =
        |object: &mut KubeObject| object.kind == ObjectKind::KubeletConfig && object.name() == kubelet_config_name;
    let removed: Vec<KubeObject> = objects.extract_if(.., is_kubelet_config).collect();
    for kubelet_config in removed {
        objects.retain(|object| !object.is_owned_by(&kubelet_config));
        outcome.derived_edits.push(ObjectEdit::Deleted(kubelet_config));
    }
}

/// Writes the objects of one profile.
struct ProfileWriter<'a> {
    profile: PerformanceProfile<'a>,
    pools: AffectedPools,
    /// The edit to which a caveat is attached.
    cause: &'a ObjectEdit,
    change: &'a TuningChange<'a>,
}

impl ProfileWriter<'_> {
    fn leave_out(&self, pools: AffectedPools, obstacle: TuningObstacle, outcome: &mut GeneratorOutcome) {
        outcome.leave_out_edit(self.cause, pools, SimulationObstacle::Tuning(obstacle));
    }

    /// Returns `labels` with the one that names the profile as the object's owner.
    fn with_owner_label(&self, mut labels: JsonTree) -> JsonTree {
        labels.set(WEAK_OWNER_LABEL, self.profile.0.name());
        labels
    }

    fn write_config(
        &self,
        old: Option<&ConfigValues>,
        new: &ConfigValues,
        objects: &mut Vec<KubeObject>,
        outcome: &mut GeneratorOutcome,
    ) {
        if old == Some(new) {
            return;
        }
        let context = self.change.context;
        let name = self.profile.config_name();
        let existing = objects.find_named(ObjectKind::MachineConfig, &name);
        let start = existing.map_or_else(entries::empty_spec, |config| config.spec().clone());
        let rewritten =
            rewrite::rewrite_config(&start, old, new, TextSources { objects, payload: &context.operator.payload });
        let is_exact = existing.is_some() && rewritten.stand_ins.is_empty();
        // Without the old config, an entry that the edit removes would not show as a change.
        let lacks_old_config = existing.is_none() && old.is_some();
        if lacks_old_config || (!is_exact && !context.allows_stand_ins) {
            return self.leave_out(self.pools.clone(), TuningObstacle::TextUnknown(name), outcome);
        }
        let mut config = with_new_spec(objects, ObjectKind::MachineConfig, &name, rewritten.spec);
        config.tree.set_at("metadata.labels", self.with_owner_label(self.profile.config_labels()));
        if !is_exact {
            mark_as_stand_in(&mut config);
        }
        interface::store(objects, config);
    }

    /// Writes the KubeletConfig, and hands it to the kubelet generator as an edit.
    fn write_kubelet_config(
        &self,
        old_spec: Option<JsonTree>,
        spec: JsonTree,
        objects: &mut Vec<KubeObject>,
        outcome: &mut GeneratorOutcome,
    ) {
        if old_spec.as_ref() == Some(&spec) {
            return;
        }
        let name = self.profile.kubelet_config_name();
        let existing = objects.find_named(ObjectKind::KubeletConfig, &name).cloned();
        let mut new = with_new_spec(objects, ObjectKind::KubeletConfig, &name, spec);
        new.tree.set_at("metadata.labels", self.with_owner_label(new.labels().clone()));
        let derived_old = || old_spec.map(|spec| with_new_spec(objects, ObjectKind::KubeletConfig, &name, spec));
        outcome.derived_edits.push(match existing.or_else(derived_old) {
            Some(old) => ObjectEdit::Changed { old, new: new.clone() },
            None => ObjectEdit::Created(new.clone()),
        });
        interface::store(objects, new);
    }

    /// Adds a caveat if the edit changes the shared CPUs, and the inputs do not tell whether those take effect.
    fn report_unknown_gate(&self, old: Option<PerformanceProfile<'_>>, outcome: &mut GeneratorOutcome) {
        let view = self.change.after();
        let Some(gate) = view.release.feature_gate_for(ReleaseFeature::MIXED_CPUS) else { return };
        let is_unknown = self.change.context.is_running && !view.gates.is_preview() && view.gates.is_on(gate).is_none();
        let shared_cpus =
            |profile: PerformanceProfile<'_>| profile.asks_for_mixed_cpus().then(|| profile.at("cpu.shared").clone());
        let shared = shared_cpus(self.profile);
        let changes_reserved = old.is_some_and(|old| old.at("cpu.reserved") != self.profile.at("cpu.reserved"));
        let depends_on_gate = old.and_then(shared_cpus) != shared || (shared.is_some() && changes_reserved);
        if is_unknown && depends_on_gate {
            outcome.leave_out_edit(self.cause, self.pools.clone(), SimulationObstacle::NoFeatureGateStatus);
        }
    }

    /// Sets `cgroupMode: v1` in the Node config, which changes the kernel arguments of every pool.
    fn switch_to_cgroup_v1(
        &self,
        old: Option<PerformanceProfile<'_>>,
        objects: &mut Vec<KubeObject>,
        outcome: &mut GeneratorOutcome,
    ) {
        let context = self.change.context;
        let switches = |profile: PerformanceProfile<'_>| {
            context.renderer == Renderer::Bootstrap || !profile.ignores_cgroup_version()
        };
        let is_new_demand = switches(self.profile) && !old.is_some_and(switches);
        if !is_new_demand || !context.release().has(ReleaseFeature::PERFORMANCE_PROFILE_FLIPS_CGROUPS) {
            return;
        }
        let existing = objects.find_named(ObjectKind::NodeConfig, "cluster").cloned();
        let mut spec = existing.as_ref().map(|node| node.spec().clone()).unwrap_or_default();
        if spec.get("cgroupMode").text() == "v1" {
            return;
        }
        if existing.is_none() && objects.iter().any(|object| object.source == ObjectSource::ClusterDump) {
            return self.leave_out(AffectedPools::Everywhere, TuningObstacle::CgroupModeUnknown, outcome);
        }
        spec.set("cgroupMode", "v1");
        let new = with_new_spec(objects, ObjectKind::NodeConfig, "cluster", spec);
        outcome.derived_edits.push(match existing {
            Some(old) => ObjectEdit::Changed { old, new: new.clone() },
            None => ObjectEdit::Created(new.clone()),
        });
        interface::store(objects, new);
    }
}
