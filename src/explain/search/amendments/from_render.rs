//! Finds amendments by reading values from the missing render. When its contents are known, values need not be guessed.

use std::collections::HashSet;

use base64::Engine;

use super::{InputAmendment, controller, mirrors, render_amended};
use crate::content::{env, toml, yaml};
use crate::explain::field_path::InputFieldPath;
use crate::explain::input::{self, SINGLETON_NAME};
use crate::explain::parts::{self, PartDifference, RenderPart, RenderParts};
use crate::explain::search::guidance::EditLikelihood;
use crate::explain::search::start::{AmendedRender, SearchStart};
use crate::generate::feeds::VerbatimSource;
use crate::generate::kubelet::settings::LOG_LEVEL_DROP_IN;
use crate::generate::runtime::{DROP_IN_PREFIX, STORAGE_CONF};
use crate::generate::selection::selects;
use crate::model::data_url::BASE64;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::paths;
use crate::model::tree::JsonTree;
use crate::model::words::distinct;

/// The name given to an object that only the bootstrap host had, whose real name is unknown.
pub const UNKNOWN_NAME: &str = "only-at-bootstrap";
/// A marker that is put into a field to see where the field shows in the render. It needs no quotes in YAML, and is a
/// valid host name.
const PROBE: &str = "mclens-probe";
/// A difference with more words than this is not taken for a changed value.
const MOST_WORDS: usize = 6;
const NODE_SIZING: &str = "/etc/node-sizing-enabled.env";

/// Returns groups of amendments that may close some of `differences`. Those are what is left after the `chosen`
/// amendments, which give the render `now`.
pub fn read_amendments(
    start: &SearchStart,
    chosen: &[InputAmendment],
    now: &AmendedRender,
    differences: &[PartDifference],
) -> Vec<Vec<InputAmendment>> {
    let controller_amendments = controller_config_amendments(start, chosen, now, differences);
    let mut groups: Vec<Vec<InputAmendment>> =
        controller_amendments.into_iter().map(|amendment| vec![amendment]).collect();
    for kind in [ObjectKind::KubeletConfig, ObjectKind::ContainerRuntimeConfig] {
        groups.extend(setting_groups(start, kind, differences));
    }
    for difference in differences {
        if difference.part.is_path(paths::KUBELET_CONF) {
            if let Some(amendment) = feature_gate_amendment(start, difference) {
                groups.push(vec![amendment]);
            }
        } else if difference.part.is_path(paths::REGISTRIES_CONF) {
            groups.extend(mirrors::read_from_render(start, difference).into_iter().map(|amendment| vec![amendment]));
        }
    }
    groups.retain(|group| !group.is_empty());
    groups
}

/// Returns an amendment for each value that the missing render suggests for a field which the templates read.
fn controller_config_amendments(
    start: &SearchStart,
    chosen: &[InputAmendment],
    now: &AmendedRender,
    differences: &[PartDifference],
) -> Vec<InputAmendment> {
    let Some(controller) = controller::controller_config_input(start) else { return Vec::new() };
    let spec = now.ingredients.inputs.last_with_kind(ObjectKind::ControllerConfig).unwrap_or(controller).spec();
    let own_words: Vec<[Vec<String>; 2]> = differences.iter().map(PartDifference::surplus_words).collect();
    let mut amendments = Vec::new();
    for (field, _) in controller::fields_read_by_templates(start, &now.ingredients) {
        let set = |value| controller::set_spec_field(controller, &field, value, EditLikelihood::Plausible);
        let mut values = values_by_substitution(field.get(spec), &own_words);
        values.extend(match input::verbatim_file_for(&field) {
            Some((path, verbatim)) => values_from_file(path, verbatim, differences),
            None => values_by_probing(start, chosen, &field, &set, differences),
        });
        values.dedup();
        amendments.extend(values.into_iter().map(set));
    }
    amendments
}

/// Returns, for each KubeletConfig or ContainerRuntimeConfig of the pool, each setting read from the missing render
/// alone, and then all of them together.
fn setting_groups(start: &SearchStart, kind: ObjectKind, differences: &[PartDifference]) -> Vec<Vec<InputAmendment>> {
    let settings: Vec<(InputFieldPath, JsonTree)> =
        differences.iter().flat_map(|difference| read_settings(kind, difference)).collect();
    let mut objects: Vec<KubeObject> =
        start.ingredients.inputs.with_kind(kind).filter(|object| selects(object, &start.pool)).cloned().collect();
    // If the cluster has none, the bootstrap host may have had one of its own.
    if objects.is_empty() {
        let selector = JsonTree::map([("matchLabels", start.pool.object.labels().clone())]);
        objects.push(KubeObject::synthesize(
            kind,
            UNKNOWN_NAME,
            JsonTree::map([("machineConfigPoolSelector", selector)]),
            "",
        ));
    }
    let mut groups = Vec::new();
    for object in &objects {
        let set = |(field, value): &(InputFieldPath, JsonTree)| {
            InputAmendment::set(object, field.clone(), value.clone(), EditLikelihood::Plausible)
        };
        groups.extend(settings.iter().map(|setting| vec![set(setting)]));
        groups.push(settings.iter().map(set).collect());
    }
    groups
}

/// Returns the variants of `value` in which a word that only the cluster's render has is replaced by one that only the
/// missing render has.
fn values_by_substitution(value: &JsonTree, own_words: &[[Vec<String>; 2]]) -> Vec<JsonTree> {
    let mut replacements = Vec::new();
    for [bootstrap, cluster] in own_words {
        if distinct(bootstrap).len() > MOST_WORDS || distinct(cluster).len() > MOST_WORDS {
            continue;
        }
        for old in cluster {
            replacements.extend(bootstrap.iter().map(|new| (old, new)));
        }
    }
    distinct(replacements).into_iter().filter_map(|(old, new)| replace_word(value, old, new)).collect()
}

/// Replaces a word in a string, or in a list that has it as an element. Returns `None` if it is in neither.
fn replace_word(value: &JsonTree, old: &str, new: &str) -> Option<JsonTree> {
    let replace = |string: &JsonTree| JsonTree::from(string.text().replace(old, new));
    match value.as_str() {
        Some(text) if text.contains(old) => Some(replace(value)),
        None if value.strings().any(|item| item == old) => Some(JsonTree::list(value.items().iter().map(replace))),
        _ => None,
    }
}

/// Reads a field's value from the file at `path`, which holds it word for word.
fn values_from_file(path: &str, verbatim: VerbatimSource, differences: &[PartDifference]) -> Vec<JsonTree> {
    let mut values = Vec::new();
    for difference in differences.iter().filter(|difference| difference.part.is_path(path)) {
        let text = parts::part_text(&difference.part, &difference.bootstrap);
        let value = if matches!(verbatim, VerbatimSource::Encoded(_)) { BASE64.encode(text) } else { text };
        values.push(value.into());
    }
    values
}

/// Returns what a line has between the given start and end.
fn text_between<'a>(line: &'a str, before: &str, after: &str) -> Option<&'a str> {
    // A value that is empty takes the white space beside it along.
    Some(line.strip_prefix(before.trim_end())?.strip_suffix(after.trim_start())?.trim())
}

/// Puts a marker into a field, renders it, and returns what the missing render has where the marker comes out. `set`
/// makes the amendment that gives the field a value.
fn values_by_probing(
    start: &SearchStart,
    chosen: &[InputAmendment],
    field: &InputFieldPath,
    set: &dyn Fn(JsonTree) -> InputAmendment,
    differences: &[PartDifference],
) -> Vec<JsonTree> {
    let is_list = field.last().ends_with("IPs");
    let to_value = |items: Vec<&str>| {
        if is_list { JsonTree::list(items.into_iter().map(JsonTree::from)) } else { items.concat().into() }
    };
    let probe = set(to_value(vec![PROBE]));
    let others = chosen.iter().filter(|other| !other.excludes(&probe));
    let Some(marked) = render_amended(start, others.chain([&probe])).map(|render| RenderParts::from_spec(&render.spec))
    else {
        return Vec::new();
    };
    let mut values = Vec::new();
    for difference in differences {
        let marked_text = parts::part_text(&difference.part, marked.get(&difference.part));
        let bootstrap_text = parts::part_text(&difference.part, &difference.bootstrap);
        let unchanged: HashSet<&str> = marked_text.lines().collect();
        for (before, after) in marked_text.lines().filter_map(|line| line.split_once(PROBE)) {
            let changed_lines = bootstrap_text.lines().filter(|line| !unchanged.contains(line));
            let found: Vec<&str> =
                changed_lines.filter_map(|line| text_between(line, before, after)).take(MOST_WORDS).collect();
            for text in &found {
                values.push(to_value(if is_list { parts::words(text).collect() } else { vec![text] }));
            }
            // A template may write each element of a list on a line of its own.
            if is_list && found.len() > 1 {
                values.push(to_value(found));
            }
        }
    }
    let mut seen = HashSet::new();
    let mut distinct_values = Vec::new();
    for value in values {
        if seen.insert(value.to_json()) {
            distinct_values.push(value);
        }
    }
    distinct_values
}

fn parse_yaml(text: &str) -> JsonTree {
    yaml::parse(text).ok().and_then(|mut documents| documents.pop()).unwrap_or_default()
}

/// Returns the fields and values with which an object of `kind` would write what the missing render has in a generated
/// file.
fn read_settings(kind: ObjectKind, difference: &PartDifference) -> Vec<(InputFieldPath, JsonTree)> {
    let RenderPart::Path(path) = &difference.part else { return Vec::new() };
    let [bootstrap, cluster] = difference.texts();
    match (kind, path.as_str()) {
        (ObjectKind::KubeletConfig, paths::KUBELET_CONF) => {
            kubelet_conf_settings(&parse_yaml(&bootstrap), &parse_yaml(&cluster))
        }
        (ObjectKind::KubeletConfig, NODE_SIZING) => node_sizing_settings(&bootstrap, &cluster),
        (ObjectKind::KubeletConfig, LOG_LEVEL_DROP_IN) => log_level_setting(&bootstrap).into_iter().collect(),
        (ObjectKind::ContainerRuntimeConfig, path) => runtime_setting(path, &bootstrap).into_iter().collect(),
        _ => Vec::new(),
    }
}

fn kubelet_conf_settings(bootstrap: &JsonTree, cluster: &JsonTree) -> Vec<(InputFieldPath, JsonTree)> {
    /// These come from other inputs, which a KubeletConfig must not be mistaken for.
    const FROM_OTHER_INPUTS: [&str; 4] = ["featureGates", "clusterDNS", "tlsCipherSuites", "tlsMinVersion"];
    let mut fields = InputFieldPath::default().differences(bootstrap, cluster);
    fields.retain(|field| !FROM_OTHER_INPUTS.iter().any(|key| field.is_within(key)));
    fields
        .iter()
        .map(|field| (InputFieldPath::from("spec.kubeletConfig").join(field), field.get(bootstrap).clone()))
        .collect()
}

fn node_sizing_settings(bootstrap: &str, cluster: &str) -> Vec<(InputFieldPath, JsonTree)> {
    let bootstrap = env::parse(bootstrap).unwrap_or_default();
    let cluster = env::parse(cluster).unwrap_or_default();
    let reserved = |key| InputFieldPath::from("spec.kubeletConfig.systemReserved").child(key);
    let fields = [
        ("NODE_SIZING_ENABLED", InputFieldPath::from("spec.autoSizingReserved")),
        ("SYSTEM_RESERVED_MEMORY", reserved("memory")),
        ("SYSTEM_RESERVED_CPU", reserved("cpu")),
        ("SYSTEM_RESERVED_ES", reserved("ephemeral-storage")),
    ];
    let value = |text: &String| text.parse::<bool>().map_or_else(|_| text.as_str().into(), JsonTree::from);
    let changed = fields.into_iter().filter(|(variable, _)| bootstrap.values(variable) != cluster.values(variable));
    changed.filter_map(|(variable, field)| Some((field, value(bootstrap.values(variable).last()?)))).collect()
}

/// Reads the kubelet's log level, which is the last word of its logging drop-in.
fn log_level_setting(dropin: &str) -> Option<(InputFieldPath, JsonTree)> {
    let level: i64 = parts::words(dropin).last()?.parse().ok()?;
    Some(("spec.logLevel".into(), level.into()))
}

/// Reads the setting of a ContainerRuntimeConfig from `storage.conf`, or from a CRI-O drop-in, which is named after its
/// one setting.
fn runtime_setting(path: &str, text: &str) -> Option<(InputFieldPath, JsonTree)> {
    let settings = InputFieldPath::from("spec.containerRuntimeConfig");
    if path == STORAGE_CONF {
        let size = toml::parse(text).unwrap_or_default().at("storage.options.size").clone();
        return Some((settings.child("overlaySize"), size));
    }
    let key = path.strip_prefix(DROP_IN_PREFIX)?;
    let conf = toml::parse(text).unwrap_or_default();
    let value = conf.at("crio.runtime").entries().first().map(|(_, value)| value.clone());
    Some((settings.child(key), value.unwrap_or_default()))
}

/// Returns the amendment that gives the FeatureGate's status the gates which the missing render's `kubelet.conf` lists.
fn feature_gate_amendment(start: &SearchStart, difference: &PartDifference) -> Option<InputAmendment> {
    let [bootstrap, cluster] = difference.texts().map(|text| parse_yaml(&text).get("featureGates").clone());
    if bootstrap == cluster {
        return None;
    }
    let object = start.ingredients.inputs.find_named(ObjectKind::FeatureGate, SINGLETON_NAME)?;
    let field = InputFieldPath::from("status.featureGates");
    let mut versions = field.get(&object.tree).clone();
    for version in versions.items_mut()? {
        for (list, is_on) in [("enabled", true), ("disabled", false)] {
            let gates = bootstrap.entries().iter().filter(|(_, state)| state.is_true() == is_on);
            // A gate that kubelet.conf never lists stays as it is.
            let unlisted =
                version.get(list).items().iter().filter(|gate| cluster.find(gate.get("name").text()).is_none());
            let all = JsonTree::list(
                gates.map(|(name, _)| JsonTree::map([("name", JsonTree::from(&**name))])).chain(unlisted.cloned()),
            );
            version.set(list, all);
        }
    }
    let mut amendment = InputAmendment::set(object, field, versions, EditLikelihood::Plausible);
    amendment.values =
        input::InputValues::new(&differing_gates(&bootstrap, &cluster), &differing_gates(&cluster, &bootstrap));
    Some(amendment)
}

/// Returns the entries of `gates` that `other` lacks or has in another state.
fn differing_gates(gates: &JsonTree, other: &JsonTree) -> JsonTree {
    JsonTree::map(gates.entries().iter().filter(|(name, state)| other.get(name) != state).cloned())
}
