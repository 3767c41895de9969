//! With the lost render at hand, values are not guessed but read from where it differs.

use std::collections::HashSet;

use base64::Engine;

use super::{Amendment, amended, controller};
use crate::content::{env, toml, yaml};
use crate::explain::input::{self, SINGLETON};
use crate::explain::parts::{self, Difference, Part, Parts};
use crate::explain::route::Route;
use crate::explain::search::clues::Odds;
use crate::explain::search::start::{Remade, Start};
use crate::generate::feeds::Verbatim;
use crate::generate::runtime::{DROP_IN_PREFIX, STORAGE_CONF};
use crate::generate::selection::selects;
use crate::model::data_url::BASE64;
use crate::model::kind::ObjectKind;
use crate::model::mirrors::MirrorRule;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::paths;
use crate::model::tree::JsonTree;
use crate::model::words::distinct;

/// Stands for the name of an object that only the bootstrap host had.
pub const UNKNOWN_NAME: &str = "only-at-bootstrap";
/// Put into a field to see where it comes out. It needs no quotes in YAML, and is a host name.
const PROBE: &str = "mclens-probe";
/// A difference with more words than this is no changed value.
const MOST_WORDS: usize = 6;
const NODE_SIZING: &str = "/etc/node-sizing-enabled.env";
const KUBELET_LOGGING: &str = "/etc/systemd/system/kubelet.service.d/20-logging.conf";

/// Groups of amendments that may close some of `differences`, which are those left after `chosen`.
pub fn readings(start: &Start, chosen: &[Amendment], now: &Remade, differences: &[Difference]) -> Vec<Vec<Amendment>> {
    let mut groups = Vec::new();
    if let Some(controller) = controller::controller(start) {
        let spec = now.selection.inputs.last_with_kind(ObjectKind::ControllerConfig).unwrap_or(controller).spec();
        let own_words: Vec<[Vec<String>; 2]> = differences.iter().map(Difference::own_words).collect();
        for (field, _) in controller::fields(start, &now.selection) {
            let set = |value| controller::set(controller, &field, value, Odds::Plausible);
            let mut values = substituted(field.get(spec), &own_words);
            values.extend(probed(start, chosen, &field, &set, differences));
            values.dedup();
            groups.extend(values.into_iter().map(|value| vec![set(value)]));
        }
    }
    for kind in [ObjectKind::KubeletConfig, ObjectKind::ContainerRuntimeConfig] {
        let settings: Vec<(Route, JsonTree)> =
            differences.iter().flat_map(|difference| settings(kind, difference)).collect();
        let mut objects: Vec<KubeObject> =
            start.selection.inputs.with_kind(kind).filter(|object| selects(object, &start.pool)).cloned().collect();
        if objects.is_empty() {
            let selector = JsonTree::map([("matchLabels", start.pool.object.labels().clone())]);
            objects.push(KubeObject::synthesize(
                kind,
                UNKNOWN_NAME,
                JsonTree::map([("machineConfigPoolSelector", selector)]),
                "",
            ));
        }
        for object in &objects {
            let set = |(route, value): &(Route, JsonTree)| {
                Amendment::set(object, route.clone(), value.clone(), Odds::Plausible)
            };
            groups.extend(settings.iter().map(|setting| vec![set(setting)]));
            groups.push(settings.iter().map(set).collect());
        }
    }
    for difference in differences {
        if difference.part.is_path(paths::KUBELET_CONF) {
            groups.extend(gates(start, difference).map(|amendment| vec![amendment]));
        } else if difference.part.is_path(paths::REGISTRIES_CONF) {
            groups.extend(mirrors(start, difference).into_iter().map(|amendment| vec![amendment]));
        }
    }
    groups.retain(|group| !group.is_empty());
    groups
}

/// The value with a word that only the cluster's render has replaced by one that only the lost render has.
fn substituted(value: &JsonTree, own_words: &[[Vec<String>; 2]]) -> Vec<JsonTree> {
    let few = own_words.iter().filter(|sides| sides.iter().all(|words| distinct(words).len() <= MOST_WORDS));
    let pairs = distinct(
        few.flat_map(|[lost, cluster]| cluster.iter().flat_map(move |old| lost.iter().map(move |new| (old, new)))),
    );
    let replaced = |(old, new): (&String, &String)| {
        let one = |tree: &JsonTree| JsonTree::from(tree.text().replace(old, new));
        match value.as_str() {
            Some(text) if text.contains(old) => Some(one(value)),
            None if value.strings().any(|item| item == old) => Some(JsonTree::list(value.items().iter().map(one))),
            _ => None,
        }
    };
    pairs.into_iter().filter_map(replaced).collect()
}

/// Renders a marker through the field, and reads what the lost render has where the marker comes out.
fn probed(
    start: &Start,
    chosen: &[Amendment],
    field: &Route,
    set: &dyn Fn(JsonTree) -> Amendment,
    differences: &[Difference],
) -> Vec<JsonTree> {
    if let Some((path, verbatim)) = input::file_of(field) {
        let texts =
            differences.iter().filter(|one| one.part.is_path(path)).map(|one| parts::text(&one.part, &one.lost));
        return texts
            .map(|text| if matches!(verbatim, Verbatim::Encoded(_)) { BASE64.encode(text) } else { text }.into())
            .collect();
    }
    let is_list = field.last().ends_with("IPs");
    let shaped = |items: Vec<&str>| {
        if is_list { JsonTree::list(items.into_iter().map(JsonTree::from)) } else { items.concat().into() }
    };
    let probe = set(shaped(vec![PROBE]));
    let others = chosen.iter().filter(|other| !other.excludes(&probe));
    let Some(marked) = amended(start, others.chain([&probe])).map(|remade| Parts::of(&remade.spec)) else {
        return Vec::new();
    };
    let mut values = Vec::new();
    for difference in differences {
        let (marked, lost) = (parts::text(&difference.part, marked.get(&difference.part)), difference.texts());
        let unchanged: HashSet<&str> = marked.lines().collect();
        for (before, after) in marked.lines().filter_map(|line| line.split_once(PROBE)) {
            // A value that is empty takes the white space beside it along.
            let inside = |line: &'_ str| {
                Some(line.strip_prefix(before.trim_end())?.strip_suffix(after.trim_start())?.trim().to_owned())
            };
            let found: Vec<String> =
                lost[0].lines().filter(|line| !unchanged.contains(line)).filter_map(inside).take(MOST_WORDS).collect();
            values.extend(
                found.iter().map(|text| shaped(if is_list { parts::words(text).collect() } else { vec![text] })),
            );
            if is_list && found.len() > 1 {
                values.push(shaped(found.iter().map(String::as_str).collect()));
            }
        }
    }
    let mut seen = HashSet::new();
    values.retain(|value| seen.insert(value.to_json()));
    values
}

fn as_yaml(text: &str) -> JsonTree {
    yaml::parse(text).ok().and_then(|mut documents| documents.pop()).unwrap_or_default()
}

/// The fields of an object of `kind` that would write what the lost render has in a generated file.
fn settings(kind: ObjectKind, difference: &Difference) -> Vec<(Route, JsonTree)> {
    let Part::Path(path) = &difference.part else { return Vec::new() };
    let [lost, cluster] = difference.texts();
    let runtime =
        |field: &str, value: &JsonTree| vec![(Route::from("spec.containerRuntimeConfig").child(field), value.clone())];
    match (kind, path.as_str()) {
        (ObjectKind::KubeletConfig, paths::KUBELET_CONF) => {
            let (lost, cluster) = (as_yaml(&lost), as_yaml(&cluster));
            // These have inputs of their own, which a KubeletConfig must not be taken for.
            let is_own = |route: &Route| {
                !["featureGates", "clusterDNS", "tlsCipherSuites", "tlsMinVersion"]
                    .iter()
                    .any(|key| route.is_within(key))
            };
            let routes = Route::default().differences(&lost, &cluster).into_iter().filter(is_own);
            routes.map(|route| (Route::from("spec.kubeletConfig").join(&route), route.get(&lost).clone())).collect()
        }
        (ObjectKind::KubeletConfig, NODE_SIZING) => {
            let [lost, cluster] = [lost, cluster].map(|text| env::parse(&text).unwrap_or_default());
            let reserved = |key| Route::from("spec.kubeletConfig.systemReserved").child(key);
            let fields = [
                ("NODE_SIZING_ENABLED", Route::from("spec.autoSizingReserved")),
                ("SYSTEM_RESERVED_MEMORY", reserved("memory")),
                ("SYSTEM_RESERVED_CPU", reserved("cpu")),
                ("SYSTEM_RESERVED_ES", reserved("ephemeral-storage")),
            ];
            let value = |text: &String| text.parse::<bool>().map_or_else(|_| text.as_str().into(), JsonTree::from);
            let changed = fields.into_iter().filter(|(variable, _)| lost.values(variable) != cluster.values(variable));
            changed.filter_map(|(variable, route)| Some((route, value(lost.values(variable).last()?)))).collect()
        }
        (ObjectKind::KubeletConfig, KUBELET_LOGGING) => {
            let level = parts::words(&lost).last().and_then(|word| word.parse::<i64>().ok());
            level.map(|level| ("spec.logLevel".into(), level.into())).into_iter().collect()
        }
        (ObjectKind::ContainerRuntimeConfig, STORAGE_CONF) => {
            runtime("overlaySize", toml::parse(&lost).unwrap_or_default().at("storage.options.size"))
        }
        (ObjectKind::ContainerRuntimeConfig, path) => {
            let Some(field) = path.strip_prefix(DROP_IN_PREFIX) else { return Vec::new() };
            let conf = toml::parse(&lost).unwrap_or_default();
            runtime(
                field,
                &conf.at("crio.runtime").entries().first().map(|(_, value)| value.clone()).unwrap_or_default(),
            )
        }
        _ => Vec::new(),
    }
}

/// The FeatureGate's status with the gates that the lost kubelet.conf lists.
fn gates(start: &Start, difference: &Difference) -> Option<Amendment> {
    let [lost, cluster] = difference.texts().map(|text| as_yaml(&text).get("featureGates").clone());
    let object = start.selection.inputs.find_named(ObjectKind::FeatureGate, SINGLETON).filter(|_| lost != cluster)?;
    let route = Route::from("status.featureGates");
    let mut versions = route.get(&object.tree).clone();
    for version in versions.items_mut()? {
        for (list, is_on) in [("enabled", true), ("disabled", false)] {
            let gates = lost.entries().iter().filter(|(_, state)| state.is_true() == is_on);
            // A gate that kubelet.conf never lists stays as it is.
            let unlisted =
                version.get(list).items().iter().filter(|gate| cluster.find(gate.get("name").text()).is_none());
            let all = JsonTree::list(
                gates.map(|(name, _)| JsonTree::map([("name", JsonTree::from(&**name))])).chain(unlisted.cloned()),
            );
            version.set(list, all);
        }
    }
    let mut amendment = Amendment::set(object, route, versions, Odds::Plausible);
    let own = |gates: &JsonTree, other: &JsonTree| {
        JsonTree::map(gates.entries().iter().filter(|(name, state)| other.get(name) != state).cloned())
    };
    amendment.values = input::Values::of(&own(&lost, &cluster), &own(&cluster, &lost));
    Some(amendment)
}

/// Each mirror set with only the rules and mirrors that the lost registries.conf has.
fn mirrors(start: &Start, difference: &Difference) -> Vec<Amendment> {
    let [lost, _] = difference.texts();
    let named: HashSet<&str> = parts::words(&lost).collect();
    let narrowed = |object: &KubeObject| {
        let route = Route::from("spec").child(MirrorRule::rules_field_name(object.kind)?);
        let mut rules = route.get(&object.tree).clone();
        rules.items_mut()?.retain_mut(|rule| {
            let mirrors = rule.find_mut("mirrors").and_then(JsonTree::items_mut);
            mirrors.into_iter().for_each(|mirrors| mirrors.retain(|mirror| named.contains(mirror.text())));
            named.contains(rule.get("source").text()) && !rule.get("mirrors").is_zero()
        });
        let is_narrower = rules != *route.get(&object.tree) && !rules.is_zero();
        let amendment =
            Amendment { values: input::Values::default(), ..Amendment::set(object, route, rules, Odds::Plausible) };
        if is_narrower { Some(amendment) } else { None }
    };
    start.selection.inputs.iter().filter_map(narrowed).collect()
}
