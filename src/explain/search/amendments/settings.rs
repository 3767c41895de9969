//! Finds the amendments that change a setting in one of the objects from which the kubelet's, the runtime's and the
//! registries' configs are generated.

use super::{InputAmendment, install, nearby_values};
use crate::explain::bootstrap_values::{self, BootstrapValueSource};
use crate::explain::field_path::{InputFieldPath, TLS_PROFILE};
use crate::explain::input::SINGLETON_NAME;
use crate::explain::search::guidance::EditLikelihood;
use crate::explain::search::start::SearchStart;
use crate::generate::kubelet::node::LATENCY_PROFILES;
use crate::generate::selection::selects;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::tree::JsonTree;

/// A field that takes one of a few values.
struct EnumeratedField {
    /// The dotted path below `spec`.
    path: &'static str,
    values: Vec<JsonTree>,
    /// How likely each value is when the cluster's object does not set the field.
    likelihood_if_unset: EditLikelihood,
}

/// Returns the fields of an object of `kind` whose values can all be tried.
fn enumerated_fields(kind: ObjectKind) -> Vec<EnumeratedField> {
    let field = |path, values, likelihood_if_unset| EnumeratedField { path, values, likelihood_if_unset };
    let texts = |names: &[&str]| names.iter().map(|name| JsonTree::from(*name)).collect::<Vec<_>>();
    let profile = |name: &str| JsonTree::map([("type", name.into()), (&*name.to_lowercase(), JsonTree::empty_map())]);
    let profiles = ["Old", "Intermediate", "Modern"].map(profile).to_vec();
    match kind {
        ObjectKind::ApiServer => vec![field(TLS_PROFILE, profiles, EditLikelihood::Plausible)],
        ObjectKind::NodeConfig => vec![
            field("cgroupMode", texts(&["v1", "v2"]), EditLikelihood::Plausible),
            field("workerLatencyProfile", texts(&LATENCY_PROFILES.map(|(name, _)| name)), EditLikelihood::Rare),
        ],
        ObjectKind::FeatureGate => vec![field("featureSet", texts(&["TechPreviewNoUpgrade"]), EditLikelihood::Rare)],
        ObjectKind::KubeletConfig => vec![
            field(TLS_PROFILE, profiles, EditLikelihood::Remote),
            field("autoSizingReserved", vec![true.into(), false.into()], EditLikelihood::Remote),
            field("logLevel", (1..=10).map(JsonTree::from).collect(), EditLikelihood::Remote),
        ],
        ObjectKind::ContainerRuntimeConfig => vec![
            field("containerRuntimeConfig.defaultRuntime", texts(&["crun", "runc"]), EditLikelihood::Remote),
            field(
                "containerRuntimeConfig.logLevel",
                texts(&["debug", "info", "trace", "warn", "error", "panic", "fatal"]),
                EditLikelihood::Remote,
            ),
        ],
        _ => Vec::new(),
    }
}

pub fn find(start: &SearchStart) -> Vec<InputAmendment> {
    let inputs = &start.ingredients.inputs;
    // The bootstrap host may have had these even if the cluster's dump has none.
    let is_lacking = |kind: &ObjectKind| inputs.find_named(*kind, SINGLETON_NAME).is_none();
    let blank = |kind| KubeObject::synthesize(kind, SINGLETON_NAME, JsonTree::empty_map(), "");
    let blanks: Vec<KubeObject> =
        [ObjectKind::ApiServer, ObjectKind::NodeConfig].into_iter().filter(is_lacking).map(blank).collect();
    let mut found = Vec::new();
    for object in inputs.iter().chain(&blanks) {
        let spec = InputFieldPath::from("spec");
        let set_fields = match object.kind {
            ObjectKind::KubeletConfig | ObjectKind::ContainerRuntimeConfig if !selects(object, &start.pool) => continue,
            ObjectKind::KubeletConfig
            | ObjectKind::ContainerRuntimeConfig
            | ObjectKind::NodeConfig
            | ObjectKind::FeatureGate => spec.leaves(&object.tree),
            ObjectKind::ApiServer => spec.child(TLS_PROFILE).leaves(&object.tree),
            ObjectKind::Image => spec.child("registrySources").leaves(&object.tree),
            ObjectKind::ControllerConfig => continue,
            _ => Vec::new(),
        };
        if let Some(applied) = bootstrap_values::last_applied(object) {
            found.extend(install::from_differing_fields(
                object,
                &applied.tree,
                BootstrapValueSource::LastApplied.name(),
            ));
        }
        for path in set_fields.into_iter().filter(|path| !path.is_within("spec.machineConfigPoolSelector")) {
            let values = std::iter::once(JsonTree::default()).chain(nearby_values(path.get(&object.tree)));
            found.extend(
                values.map(|value| InputAmendment::set(object, path.clone(), value, EditLikelihood::Plausible)),
            );
        }
        for field in enumerated_fields(object.kind) {
            let path = spec.join(&field.path.into());
            let current = path.get(&object.tree);
            let likelihood = if current.is_null() { field.likelihood_if_unset } else { EditLikelihood::Plausible };
            let others = field.values.into_iter().filter(|value| value != current);
            found.extend(others.map(|value| InputAmendment::set(object, path.clone(), value, likelihood)));
        }
    }
    found
}
