//! Other values in the objects from which the kubelet's, the runtime's and the registries' configs are generated.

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

/// The values of a field with few, and how likely one of them is when the cluster's object does not set the field.
fn enumerations(kind: ObjectKind) -> Vec<(&'static str, Vec<JsonTree>, Odds)> {
    let texts = |names: &[&str]| names.iter().map(|name| JsonTree::from(*name)).collect::<Vec<_>>();
    let profile = |name: &str| JsonTree::map([("type", name.into()), (&*name.to_lowercase(), JsonTree::empty_map())]);
    let profiles = ["Old", "Intermediate", "Modern"].map(profile).to_vec();
    match kind {
        ObjectKind::ApiServer => vec![(TLS_PROFILE, profiles, Odds::Plausible)],
        ObjectKind::NodeConfig => vec![
            ("cgroupMode", texts(&["v1", "v2"]), Odds::Plausible),
            ("workerLatencyProfile", texts(&LATENCY_PROFILES.map(|(name, _)| name)), Odds::Rare),
        ],
        ObjectKind::FeatureGate => vec![("featureSet", texts(&["TechPreviewNoUpgrade"]), Odds::Rare)],
        ObjectKind::KubeletConfig => vec![
            (TLS_PROFILE, profiles, Odds::Remote),
            ("autoSizingReserved", vec![true.into(), false.into()], Odds::Remote),
            ("logLevel", (1..=10).map(JsonTree::from).collect(), Odds::Remote),
        ],
        ObjectKind::ContainerRuntimeConfig => vec![
            ("containerRuntimeConfig.defaultRuntime", texts(&["crun", "runc"]), Odds::Remote),
            (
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
    let is_lacking = |kind: &ObjectKind| inputs.find_named(*kind, SINGLETON).is_none();
    let blank = |kind| KubeObject::synthesize(kind, SINGLETON, JsonTree::empty_map(), "");
    let blanks: Vec<KubeObject> =
        [ObjectKind::ApiServer, ObjectKind::NodeConfig].into_iter().filter(is_lacking).map(blank).collect();
    let mut found = Vec::new();
    for object in inputs.iter().chain(&blanks) {
        let spec = Route::from("spec");
        let set = match object.kind {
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
        for route in set.into_iter().filter(|route| !route.is_within("spec.machineConfigPoolSelector")) {
            let values = std::iter::once(JsonTree::default()).chain(neighbours(route.get(&object.tree)));
            found.extend(values.map(|value| Amendment::set(object, route.clone(), value, Odds::Plausible)));
        }
        for (field, values, odds) in enumerations(object.kind) {
            let route = spec.join(&field.into());
            let own = route.get(&object.tree);
            let odds = if own.is_null() { odds } else { Odds::Plausible };
            let others = values.into_iter().filter(|value| value != own);
            found.extend(others.map(|value| Amendment::set(object, route.clone(), value, odds)));
        }
    }
    found
}
