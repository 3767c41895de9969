//! Finds the amendments that change a setting in one of the objects from which the kubelet's, the runtime's and the
//! registries' configs are generated.

use super::{Amendment, install, neighbours};
use crate::explain::input::SINGLETON;
use crate::explain::known::{self, Witness};
use crate::explain::route::{Route, TLS_PROFILE};
use crate::explain::search::clues::Odds;
use crate::explain::search::start::Start;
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
    likelihood_if_unset: Odds,
}

/// Returns the fields of an object of `kind` whose values can all be tried.
fn enumerations(kind: ObjectKind) -> Vec<EnumeratedField> {
    let field = |path, values, likelihood_if_unset| EnumeratedField { path, values, likelihood_if_unset };
    let texts = |names: &[&str]| names.iter().map(|name| JsonTree::from(*name)).collect::<Vec<_>>();
    let profile = |name: &str| JsonTree::map([("type", name.into()), (&*name.to_lowercase(), JsonTree::empty_map())]);
    let profiles = ["Old", "Intermediate", "Modern"].map(profile).to_vec();
    match kind {
        ObjectKind::ApiServer => vec![field(TLS_PROFILE, profiles, Odds::Plausible)],
        ObjectKind::NodeConfig => vec![
            field("cgroupMode", texts(&["v1", "v2"]), Odds::Plausible),
            field("workerLatencyProfile", texts(&LATENCY_PROFILES.map(|(name, _)| name)), Odds::Rare),
        ],
        ObjectKind::FeatureGate => vec![field("featureSet", texts(&["TechPreviewNoUpgrade"]), Odds::Rare)],
        ObjectKind::KubeletConfig => vec![
            field(TLS_PROFILE, profiles, Odds::Remote),
            field("autoSizingReserved", vec![true.into(), false.into()], Odds::Remote),
            field("logLevel", (1..=10).map(JsonTree::from).collect(), Odds::Remote),
        ],
        ObjectKind::ContainerRuntimeConfig => vec![
            field("containerRuntimeConfig.defaultRuntime", texts(&["crun", "runc"]), Odds::Remote),
            field(
                "containerRuntimeConfig.logLevel",
                texts(&["debug", "info", "trace", "warn", "error", "panic", "fatal"]),
                Odds::Remote,
            ),
        ],
        _ => Vec::new(),
    }
}

pub fn find(start: &Start) -> Vec<Amendment> {
    let inputs = &start.selection.inputs;
    // The bootstrap host may have had these even if the cluster's dump has none.
    let is_lacking = |kind: &ObjectKind| inputs.find_named(*kind, SINGLETON).is_none();
    let blank = |kind| KubeObject::synthesize(kind, SINGLETON, JsonTree::empty_map(), "");
    let blanks: Vec<KubeObject> =
        [ObjectKind::ApiServer, ObjectKind::NodeConfig].into_iter().filter(is_lacking).map(blank).collect();
    let mut found = Vec::new();
    for object in inputs.iter().chain(&blanks) {
        let spec = Route::from("spec");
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
        if let Some(applied) = known::last_applied(object) {
            found.extend(install::fields(object, &applied.tree, Witness::LastApplied.name()));
        }
        for path in set_fields.into_iter().filter(|path| !path.is_within("spec.machineConfigPoolSelector")) {
            let values = std::iter::once(JsonTree::default()).chain(neighbours(path.get(&object.tree)));
            found.extend(values.map(|value| Amendment::set(object, path.clone(), value, Odds::Plausible)));
        }
        for field in enumerations(object.kind) {
            let path = spec.join(&field.path.into());
            let current = path.get(&object.tree);
            let likelihood = if current.is_null() { field.likelihood_if_unset } else { Odds::Plausible };
            let others = field.values.into_iter().filter(|value| value != current);
            found.extend(others.map(|value| Amendment::set(object, path.clone(), value, likelihood)));
        }
    }
    found
}
