//! Finds the amendments that give the tuning operator's objects as the bootstrap host made them.
//!
//! That operator's configs cannot be generated from nothing, so each amendment carries its result: the cluster's
//! configs, rewritten for the profile and the conditions that the bootstrap host had.

use std::sync::Arc;

use super::{AmendmentAction, InputAmendment};
use crate::content::{resource, toml};
use crate::explain::field_path::InputFieldPath;
use crate::explain::history::EditHistory;
use crate::explain::input::{InputValues, OperatorInput};
use crate::explain::search::guidance::{EditLikelihood, SearchEvidence};
use crate::explain::search::ingredients::RenderIngredients;
use crate::explain::search::start::SearchStart;
use crate::explain::tuning::{TuningInputs, input_for_difference};
use crate::generate::tuning::differences::DifferenceKind;
use crate::generate::tuning::entries::CRIO_RUNTIMES;
use crate::generate::tuning::ownership;
use crate::generate::tuning::profile::PerformanceProfile;
use crate::generate::tuning::profile_objects::derive_objects;
use crate::generate::tuning::rewrite::{self, TextSources};
use crate::input::install::{CLUSTER_CONFIG, InstallFiles};
use crate::model::ignition::IgnitionConfig;
use crate::model::kind::ObjectKind;
use crate::model::names;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::tree::JsonTree;
use crate::render::renderer::Renderer;
use crate::render::source::PreparedSource;

const TOPOLOGY_POLICIES: [&str; 4] = ["best-effort", "restricted", "single-numa-node", "none"];

/// The tuning operator's objects that the bootstrap host had in another form, or not at all.
#[derive(Clone, Debug)]
pub struct TuningReplacement {
    pub kind: DifferenceKind,
    /// The bootstrap host's version of a MachineConfig or a KubeletConfig.
    replaced: Vec<KubeObject>,
    /// The cluster's objects that the bootstrap host did not have.
    removed: Vec<KubeObject>,
}

impl TuningReplacement {
    fn objects(&self) -> impl Iterator<Item = &KubeObject> {
        self.replaced.iter().chain(&self.removed)
    }

    /// Whether both change one object, so that they cannot both hold.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.objects().any(|own| other.objects().any(|theirs| own.identity() == theirs.identity()))
    }

    /// Whether the bootstrap host had nothing of the profile.
    pub fn removes_profile(&self) -> bool {
        self.replaced.is_empty() && self.kind != DifferenceKind::ArgumentsOnlyInCluster
    }

    /// Returns false if a config cannot be merged.
    pub(super) fn apply(&self, ingredients: &mut RenderIngredients, start: &SearchStart) -> bool {
        for object in self.objects() {
            ingredients.sources.retain(|source| source.object.identity() != object.identity());
            ingredients.inputs.retain(|input| input.identity() != object.identity());
            ingredients.mark_stale(object.kind);
        }
        for object in &self.replaced {
            if object.kind == ObjectKind::KubeletConfig {
                ingredients.inputs.push(object.clone());
            } else if let Ok(source) = PreparedSource::prepare(object, start.release()) {
                ingredients.sources.push(Arc::new(source));
            } else {
                return false;
            }
        }
        true
    }
}

/// Finds the amendments for one start.
struct TuningAmender<'a> {
    start: &'a SearchStart,
    inputs: TuningInputs<'a>,
    /// Whether the manifests are all that the install had, so that the absence of a profile means something.
    has_whole_install: bool,
}

/// Returns the amendments that are worth trying without knowing the missing render.
pub fn find(start: &SearchStart, evidence: &SearchEvidence<'_>) -> Vec<InputAmendment> {
    let Some(amender) = TuningAmender::new(start, evidence) else { return Vec::new() };
    let mut found = Vec::new();
    found.extend(amender.without_arguments());
    for profile in amender.profiles() {
        found.extend(amender.as_at_bootstrap(profile));
        found.extend(amender.without_profile(profile));
        let is_real_time = profile.at("realTimeKernel.enabled").is_true();
        found.extend(amender.with_guess(profile, "spec.realTimeKernel.enabled", (!is_real_time).into()));
        for policy in TOPOLOGY_POLICIES {
            found.extend(amender.with_guess(profile, "spec.numa.topologyPolicy", policy.into()));
        }
    }
    found
}

/// Returns the amendments that give each profile the reserved CPUs which the missing render shows.
pub fn read_from_render(
    start: &SearchStart,
    evidence: &SearchEvidence<'_>,
    bootstrap: &JsonTree,
) -> Vec<InputAmendment> {
    let Some(reserved) = reserved_cpus_in(bootstrap) else { return Vec::new() };
    let Some(amender) = TuningAmender::new(start, evidence) else { return Vec::new() };
    amender
        .profiles()
        .filter_map(|profile| amender.with_guess(profile, "spec.cpu.reserved", reserved.clone()))
        .collect()
}

fn reserved_cpus_in(spec: &JsonTree) -> Option<JsonTree> {
    let text = resource::decode_file_text(IgnitionConfig::from_spec(spec).file(CRIO_RUNTIMES)?)?;
    toml::parse(&text).ok()?.at("crio.runtime.infra_ctr_cpuset").as_str().map(JsonTree::from)
}

/// Whether the amendments of this file take care of leaving `source` out, since its profile or Tuned is at hand.
pub fn covers(source: &KubeObject, cluster: &[KubeObject]) -> bool {
    source.is_source_config()
        && !source.is_cpu_partitioning_config()
        && !ownership::find_sources(source, cluster).is_empty()
}

fn amendment(replacement: TuningReplacement, input: OperatorInput, likelihood: EditLikelihood) -> InputAmendment {
    let values = if replacement.removes_profile() { InputValues::only_in_cluster() } else { InputValues::default() };
    InputAmendment {
        action: AmendmentAction::Tuning(replacement),
        input: Some(input),
        values,
        likelihood,
        evidence: None,
    }
}

impl<'a> TuningAmender<'a> {
    fn new(start: &'a SearchStart, evidence: &SearchEvidence<'a>) -> Option<Self> {
        let manifests = || evidence.installs.iter().flat_map(InstallFiles::bootstrap_objects).collect();
        let inputs = TuningInputs::new(evidence.cluster, manifests, start.release())?;
        let has_whole_install =
            evidence.installs.iter().any(|install| install.object_in_fixed_file(CLUSTER_CONFIG).is_some());
        Some(Self { start, inputs, has_whole_install })
    }

    fn find_source(&self, name: &str) -> Option<&'a KubeObject> {
        self.start.ingredients.sources.iter().map(|source| &source.object).find(|source| source.name() == name)
    }

    fn find_kubelet_config(&self, profile: PerformanceProfile<'_>) -> Option<&'a KubeObject> {
        self.start.ingredients.inputs.find_named(ObjectKind::KubeletConfig, &profile.kubelet_config_name())
    }

    /// Returns the cluster's profiles that have a part in the start's render.
    fn profiles(&self) -> impl Iterator<Item = PerformanceProfile<'a>> {
        PerformanceProfile::all(self.inputs.cluster)
            .filter(|profile| self.find_source(&profile.config_name()).is_some())
    }

    /// Supposes that only the cluster computed the pool's kernel arguments.
    fn without_arguments(&self) -> Option<InputAmendment> {
        let config = self.find_source(&names::tuned_config(self.start.pool.name()))?;
        let owner = ownership::find_sources(config, self.inputs.cluster).into_iter().next()?;
        let kind = DifferenceKind::ArgumentsOnlyInCluster;
        let replacement = TuningReplacement { kind, replaced: Vec::new(), removed: vec![config.clone()] };
        let amendment = amendment(replacement, OperatorInput::from_object(&owner), EditLikelihood::Indicated);
        if self.inputs.has_arguments_at_bootstrap() {
            return Some(InputAmendment { likelihood: EditLikelihood::Plausible, ..amendment });
        }
        Some(amendment.with_evidence(format!("The bootstrap host of such an install does not make {}", config.name())))
    }

    /// Supposes that the bootstrap host did not have the profile, or skipped it.
    fn without_profile(&self, profile: PerformanceProfile<'_>) -> Option<InputAmendment> {
        let manifest = self.inputs.find_manifest(profile);
        if manifest.is_some_and(|manifest| manifest.is_read_by(Renderer::Bootstrap)) {
            return None;
        }
        let arguments = self.find_source(&names::tuned_config(self.start.pool.name()));
        let objects = [self.find_source(&profile.config_name()), self.find_kubelet_config(profile), arguments];
        let removed = objects.into_iter().flatten().cloned().collect();
        let input = OperatorInput::from_object(profile.0);
        let kind = if manifest.is_some() { DifferenceKind::OldApiVersion } else { DifferenceKind::ProfileEdited };
        let amendment =
            amendment(TuningReplacement { kind, replaced: Vec::new(), removed }, input, EditLikelihood::Plausible);
        let evidence = match manifest {
            Some(manifest) => format!("{} has an API version that the bootstrap host skips", manifest.0.origin()),
            None if self.has_whole_install => {
                format!("The cluster has {}, and the install's manifests do not", profile.0.title())
            }
            None => return Some(amendment),
        };
        Some(InputAmendment { likelihood: EditLikelihood::Indicated, ..amendment.with_evidence(evidence) })
    }

    /// Supposes that the bootstrap host had the install's version of the profile, or else the cluster's, and read it in
    /// its own way.
    fn as_at_bootstrap(&self, profile: PerformanceProfile<'_>) -> Option<InputAmendment> {
        let manifest = self.inputs.find_manifest(profile);
        let replaced = self.rewrite_objects(profile, manifest.unwrap_or(profile))?;
        if let Some(manifest) = manifest
            && let Some(field) = self.inputs.find_edited_field(profile, manifest)
        {
            let values = InputValues::new(field.get(&manifest.0.tree), field.get(&profile.0.tree));
            let replacement = TuningReplacement { kind: DifferenceKind::ProfileEdited, replaced, removed: Vec::new() };
            let input = OperatorInput::from_object(profile.0).with_field(field);
            let amendment = InputAmendment { values, ..amendment(replacement, input, EditLikelihood::Indicated) };
            return Some(amendment.stated_in(&manifest.0.origin().to_string()));
        }
        let difference =
            self.inputs.differences().into_iter().find(|difference| difference.kind.is_in_profile_objects())?;
        let (input, values) = input_for_difference(&difference, self.inputs.cluster);
        let evidence = format!("The bootstrap host and the cluster do not act on {input} in the same way");
        let replacement = TuningReplacement { kind: difference.kind, replaced, removed: Vec::new() };
        Some(
            InputAmendment { values, ..amendment(replacement, input, EditLikelihood::Indicated) }
                .with_evidence(evidence),
        )
    }

    /// Supposes that a field of the profile had another value, if nothing shows that it had not.
    fn with_guess(&self, profile: PerformanceProfile<'_>, field: &str, value: JsonTree) -> Option<InputAmendment> {
        let was_never_edited = EditHistory::from_object(profile.0) == EditHistory::NeverEdited;
        if was_never_edited || self.inputs.find_manifest(profile).is_some() {
            return None;
        }
        let field = InputFieldPath::from(field);
        let mut earlier = profile.0.clone();
        field.set(&mut earlier.tree, &value);
        self.inputs.find_edited_field(profile, PerformanceProfile(&earlier))?;
        let replaced = self.rewrite_objects(profile, PerformanceProfile(&earlier))?;
        let values = InputValues::new(&value, field.get(&profile.0.tree));
        let replacement = TuningReplacement { kind: DifferenceKind::ProfileEdited, replaced, removed: Vec::new() };
        let input = OperatorInput::from_object(profile.0).with_field(field);
        Some(InputAmendment { values, ..amendment(replacement, input, EditLikelihood::Plausible) })
    }

    /// Returns the objects of the cluster's `profile` that the bootstrap host makes differently from `at_bootstrap`. The
    /// result is `None` if there are none, or if their text is not at hand.
    fn rewrite_objects(
        &self,
        profile: PerformanceProfile<'_>,
        at_bootstrap: PerformanceProfile<'_>,
    ) -> Option<Vec<KubeObject>> {
        let (_, old) = derive_objects(profile, self.inputs.view(Renderer::Cluster))?;
        let (_, new) = derive_objects(at_bootstrap, self.inputs.view(Renderer::Bootstrap))?;
        let mut replaced = Vec::new();
        if old.config != new.config {
            let mut config = self.find_source(&profile.config_name())?.clone();
            let sources = TextSources { objects: self.inputs.cluster, payload: self.start.generators.payload() };
            let rewritten = rewrite::rewrite_config(config.spec(), Some(&old.config), &new.config, sources);
            if !rewritten.stand_ins.is_empty() {
                return None;
            }
            config.tree.set("spec", rewritten.spec);
            replaced.push(config);
        }
        if old.kubelet_settings() != new.kubelet_settings()
            && let Some(mut kubelet_config) = self.find_kubelet_config(profile).cloned()
        {
            kubelet_config.tree.set_at("spec.kubeletConfig", new.kubelet_settings().clone());
            replaced.push(kubelet_config);
        }
        (!replaced.is_empty()).then_some(replaced)
    }
}
