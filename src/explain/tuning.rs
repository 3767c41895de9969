//! Holds what an incident's inputs show of the Node Tuning Operator, as [`TuningInputs`]. The search makes amendments
//! of it, and where no replay succeeds the causes fall back on it.

use super::field_path::InputFieldPath;
use super::input::{InputValues, OperatorInput};
use crate::generate::tuning::conditions::TuningView;
use crate::generate::tuning::differences::{DifferenceKind, TuningDifference, find_differences};
use crate::generate::tuning::kernel_config;
use crate::generate::tuning::profile::PerformanceProfile;
use crate::generate::tuning::profile_objects::derive_objects;
use crate::model::gates::FeatureGates;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::pool::{BUILT_IN_POOLS, Pool};
use crate::model::release::{Release, ReleaseFeature};
use crate::render::renderer::Renderer;

const CPU_PARTITIONING: &str = "status.cpuPartitioning";

/// A cluster that has PerformanceProfiles or Tuneds, with the manifests of its install.
pub struct TuningInputs<'a> {
    pub cluster: &'a [KubeObject],
    manifests: Vec<KubeObject>,
    /// The cluster's pools as they were when the install began.
    pools: Vec<Pool>,
    gates: FeatureGates,
    release: Release,
}

impl<'a> TuningInputs<'a> {
    /// Returns `None` if the cluster has nothing that the tuning operator reads. The manifests are then not asked for.
    pub fn new(
        cluster: &'a [KubeObject],
        manifests: impl FnOnce() -> Vec<KubeObject>,
        release: Release,
    ) -> Option<Self> {
        cluster.iter().find(|object| matches!(object.kind, ObjectKind::PerformanceProfile | ObjectKind::Tuned))?;
        let manifests = manifests();
        let mut pools = Pool::all_with_built_in(cluster, release);
        for pool in &mut pools {
            let is_stock =
                BUILT_IN_POOLS.contains(&pool.name()) && manifests.find_named(ObjectKind::Pool, pool.name()).is_none();
            if is_stock && release.has(ReleaseFeature::TUNING_KNOWS_STOCK_POOLS) {
                *pool = Pool::built_in(pool.name(), release);
            }
        }
        Some(Self { cluster, manifests, pools, gates: FeatureGates::new(cluster, release, None), release })
    }

    pub fn view(&self, renderer: Renderer) -> TuningView<'_> {
        TuningView { objects: self.cluster, pools: &self.pools, gates: &self.gates, release: self.release, renderer }
    }

    pub fn has_arguments_at_bootstrap(&self) -> bool {
        kernel_config::is_made_at_bootstrap(self.cluster, self.release)
    }

    /// Returns the install's version of the cluster's `profile`.
    pub fn find_manifest(&self, profile: PerformanceProfile<'_>) -> Option<PerformanceProfile<'_>> {
        self.manifests.find_named(ObjectKind::PerformanceProfile, profile.0.name()).map(PerformanceProfile)
    }

    /// Returns the differences that the objects show. A manifest counts in the place of the cluster's object, since
    /// the cluster converts an old API version and overwrites a user's own `50-nto-master`.
    pub fn differences(&self) -> Vec<TuningDifference> {
        let is_tuning = |object: &&KubeObject| {
            matches!(object.kind, ObjectKind::PerformanceProfile | ObjectKind::Tuned | ObjectKind::MachineConfig)
        };
        let mut objects: Vec<KubeObject> = self.manifests.iter().filter(is_tuning).cloned().collect();
        let is_unstated =
            |object: &&KubeObject| objects.iter().all(|manifest| manifest.identity() != object.identity());
        let unstated: Vec<KubeObject> = self.cluster.iter().filter(is_unstated).cloned().collect();
        objects.extend(unstated);
        find_differences(TuningView { objects: &objects, ..self.view(Renderer::Cluster) })
    }

    /// Returns the first field in which `earlier` differs from the cluster's `profile`, and which reaches the profile's
    /// MachineConfig or KubeletConfig.
    pub fn find_edited_field(
        &self,
        profile: PerformanceProfile<'_>,
        earlier: PerformanceProfile<'_>,
    ) -> Option<InputFieldPath> {
        let derive = |object: &KubeObject| {
            derive_objects(PerformanceProfile(object), self.view(Renderer::Bootstrap)).map(|(_, objects)| objects)
        };
        let present = derive(profile.0);
        let has_effect = |field: &InputFieldPath| {
            let mut undone = profile.0.clone();
            field.set(&mut undone.tree, field.get(&earlier.0.tree));
            derive(&undone) != present
        };
        differing_fields(profile.0, earlier.0).into_iter().find(has_effect)
    }

    /// Returns each of the cluster's profiles and Tuneds that the install has in another form, with the first field
    /// that differs and its two values.
    pub fn edited_inputs(&self) -> Vec<(OperatorInput, InputValues)> {
        let mut edited = Vec::new();
        for manifest in self
            .manifests
            .iter()
            .filter(|object| matches!(object.kind, ObjectKind::PerformanceProfile | ObjectKind::Tuned))
        {
            let Some(stored) = self.cluster.find_named(manifest.kind, manifest.name()) else { continue };
            let Some(field) = InputFieldPath::from("spec").differences(&stored.tree, &manifest.tree).into_iter().next()
            else {
                continue;
            };
            let values = InputValues::new(field.get(&manifest.tree), field.get(&stored.tree));
            edited.push((OperatorInput::from_object(stored).with_field(field), values));
        }
        edited
    }
}

fn differing_fields(one: &KubeObject, other: &KubeObject) -> Vec<InputFieldPath> {
    let below = |route| InputFieldPath::from(route).differences(&one.tree, &other.tree);
    [below("spec"), below("metadata.annotations")].concat()
}

/// Returns the input that a cause names for `difference`, with its value in the cluster.
pub fn input_for_difference(difference: &TuningDifference, cluster: &[KubeObject]) -> (OperatorInput, InputValues) {
    let mut object = &difference.object;
    let field = match difference.kind {
        DifferenceKind::HandMadePinning => {
            object = cluster.find_named(ObjectKind::Infrastructure, "cluster").unwrap_or(object);
            InputFieldPath::from(CPU_PARTITIONING)
        }
        DifferenceKind::DraAnnotation | DifferenceKind::CgroupVersion => {
            InputFieldPath::from("metadata.annotations").child(&difference.field)
        }
        DifferenceKind::ArgumentsOnlyInCluster
        | DifferenceKind::OtherRecommendation
        | DifferenceKind::OwnArgumentConfig
        | DifferenceKind::OldApiVersion => {
            return (OperatorInput::from_object(object), InputValues::default());
        }
        _ => InputFieldPath::from(difference.field.as_str()),
    };
    let value = field.get(&object.tree);
    // Both sides had this value. They differ in what they make of it.
    let values = InputValues { bootstrap: None, ..InputValues::new(value, value) };
    (OperatorInput::from_object(object).with_field(field), values)
}
