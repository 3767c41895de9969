//! This file lists the ways in which the tuning operator's output differs between the bootstrap host and the cluster,
//! and finds those that an install's objects show.
//!
//! Each is a race. If the operator writes its configs before the masters' first render in the cluster, the render that
//! they booted with is never made. If it is slower, the install goes on and the masters reboot once more.

use super::arguments::{ArgumentChange, KnownArguments};
use super::catalog::TunedCatalog;
use super::conditions::TuningView;
use super::entries::{CRIO_PINNING, CRIO_RUNTIMES, KUBELET_PINNING, MIXED_CPUS};
use super::kernel_config::{self, PoolArguments};
use super::partitioning;
use super::profile::{DRA_ANNOTATION, IGNORE_CGROUPS_ANNOTATION, PerformanceProfile};
use crate::generate::kubelet::settings::NODE_SIZING;
use crate::model::kind::ObjectKind;
use crate::model::names;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::paths::KUBELET_CONF;
use crate::model::pool::Pool;
use crate::model::release::ReleaseFeature;
use crate::model::target::ConfigTarget;
use crate::render::renderer::Renderer;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DifferenceKind {
    ArgumentsOnlyInCluster,
    SharedCpus,
    HandMadePinning,
    RuntimeUnseen,
    DraAnnotation,
    OldApiVersion,
    OtherRecommendation,
    OwnArgumentConfig,
    OtherCpusOnline,
    CgroupVersion,
    /// Somebody changed or applied the profile during the install. No manifest shows that beforehand.
    ProfileEdited,
}

/// One difference, with the user's object and field that bring it about.
#[derive(Clone, Debug)]
pub struct TuningDifference {
    pub kind: DifferenceKind,
    pub object: KubeObject,
    /// The route of the field, or the key of the annotation.
    pub field: String,
}

impl DifferenceKind {
    /// Whether the two sides make another MachineConfig or KubeletConfig of the very same profile.
    pub fn is_in_profile_objects(self) -> bool {
        matches!(self, Self::SharedCpus | Self::HandMadePinning | Self::RuntimeUnseen | Self::DraAnnotation)
    }

    /// Whether a change of `target` between the two renders can be the work of this difference.
    pub fn shows_in(self, target: &ConfigTarget) -> bool {
        let paths: &[&str] = match self {
            Self::OldApiVersion | Self::ProfileEdited => return true,
            Self::SharedCpus => &[CRIO_RUNTIMES, MIXED_CPUS, KUBELET_CONF],
            Self::HandMadePinning => &[CRIO_PINNING, KUBELET_PINNING],
            Self::RuntimeUnseen => &[CRIO_RUNTIMES],
            Self::DraAnnotation => &[KUBELET_CONF, NODE_SIZING],
            _ => return *target == ConfigTarget::field("kernelArguments"),
        };
        matches!(target, ConfigTarget::Path(path) if paths.contains(&path.as_str()))
    }
}

impl TuningDifference {
    pub fn new(kind: DifferenceKind, object: &KubeObject, field: &str) -> Self {
        Self { kind, object: object.clone(), field: field.to_owned() }
    }
}

/// Returns the differences that an install with these objects has in the renders that its control plane boots with.
pub fn find_differences(view: TuningView<'_>) -> Vec<TuningDifference> {
    let cluster = view.read_by(Renderer::Cluster);
    let mut differences = Vec::new();
    if !view.release.has(ReleaseFeature::BOOTSTRAP_RENDERS_PERFORMANCE_PROFILE) {
        return differences;
    }
    for profile in PerformanceProfile::all(view.objects) {
        let [pool] = cluster.matching_pools(profile)[..] else { continue };
        find_in_profile(profile, pool, cluster, &mut differences);
    }
    if let Some(master) = view.pools.iter().find(|pool| pool.name() == "master") {
        find_in_arguments(master, cluster, &mut differences);
    }
    differences
}

fn find_in_profile(
    profile: PerformanceProfile<'_>,
    pool: &Pool,
    cluster: TuningView<'_>,
    differences: &mut Vec<TuningDifference>,
) {
    let mut add = |kind, object, field| differences.push(TuningDifference::new(kind, object, field));
    let is_for_control_plane = names::boots_from_bootstrap(pool.name());
    // The cgroup version is one for all pools, so there even a profile for the workers reaches the masters.
    let sets_cgroup_version = cluster.release.has(ReleaseFeature::PERFORMANCE_PROFILE_FLIPS_CGROUPS);
    if !profile.is_read_by(Renderer::Bootstrap) {
        if is_for_control_plane || sets_cgroup_version {
            add(DifferenceKind::OldApiVersion, profile.0, "apiVersion");
        }
        return;
    }
    if sets_cgroup_version && profile.ignores_cgroup_version() {
        add(DifferenceKind::CgroupVersion, profile.0, IGNORE_CGROUPS_ANNOTATION);
    }
    if !is_for_control_plane {
        return;
    }
    let in_cluster = cluster.conditions(profile, pool);
    let at_bootstrap = cluster.read_by(Renderer::Bootstrap).conditions(profile, pool);
    if in_cluster.has_mixed_cpus != at_bootstrap.has_mixed_cpus {
        add(DifferenceKind::SharedCpus, profile.0, "spec.cpu.shared");
    }
    if in_cluster.is_partitioned != at_bootstrap.is_partitioned
        && let Some(config) = partitioning::find_pinning_config(cluster.objects)
    {
        add(DifferenceKind::HandMadePinning, config, "spec.config.storage.files");
    }
    if in_cluster.uses_crun != at_bootstrap.uses_crun
        && let Some(config) = cluster.runtime_configs(pool).first()
    {
        add(DifferenceKind::RuntimeUnseen, config, "spec.machineConfigPoolSelector");
    }
    if in_cluster.uses_dra != at_bootstrap.uses_dra {
        add(DifferenceKind::DraAnnotation, profile.0, DRA_ANNOTATION);
    }
}

fn find_in_arguments(master: &Pool, cluster: TuningView<'_>, differences: &mut Vec<TuningDifference>) {
    let mut add = |kind, object, field| differences.push(TuningDifference::new(kind, object, field));
    let field_of = |owner: &KubeObject| if owner.kind == ObjectKind::Tuned { "spec.recommend" } else { "spec" };
    let catalog = TunedCatalog::new(cluster);
    let arguments = PoolArguments::new(&catalog, master, cluster.pools);
    let owner =
        arguments.recommendation.as_ref().map(|chosen| chosen.owner).filter(|_| !arguments.known.words.is_empty());
    if !kernel_config::is_made_at_bootstrap(cluster.objects, cluster.release) {
        if let Some(owner) = owner {
            add(DifferenceKind::ArgumentsOnlyInCluster, owner, field_of(owner));
        }
        return;
    }
    if let Some(first) = catalog.recommendations.first().filter(|first| first.precedes_default(master)) {
        let is_chosen = arguments.recommendation.as_ref().is_some_and(|chosen| chosen.profile == first.profile);
        if !is_chosen
            && KnownArguments::load(&catalog, &first.profile).compare(&arguments.known) == ArgumentChange::Changed
        {
            add(DifferenceKind::OtherRecommendation, first.owner, field_of(first.owner));
        }
    }
    let Some(owner) = owner else { return };
    let own_config = cluster.objects.find_named(ObjectKind::MachineConfig, &names::tuned_config(master.name()));
    if let Some(config) = own_config.filter(|config| !config.is_operator_made()) {
        add(DifferenceKind::OwnArgumentConfig, config, "metadata.name");
    }
    let sources = arguments.sources(&catalog);
    if let Some(profile) = sources.iter().find(|source| !source.spec().at("cpu.offlined").is_zero()) {
        add(DifferenceKind::OtherCpusOnline, profile, "spec.cpu.offlined");
    } else if arguments.known.words.iter().any(|word| word == "nosmt" || word.starts_with("nosmt="))
        && sources.iter().any(|source| source.kind == ObjectKind::PerformanceProfile)
    {
        let is_listed = |source: &&&KubeObject| {
            source.spec().get("additionalKernelArgs").strings().any(|word| word.starts_with("nosmt"))
        };
        match sources.iter().find(is_listed) {
            Some(profile) => add(DifferenceKind::OtherCpusOnline, profile, "spec.additionalKernelArgs"),
            None => add(DifferenceKind::OtherCpusOnline, owner, "spec.profile"),
        }
    }
}
