//! Infers the likeliest inputs behind the differences that nothing proves.
//!
//! The clues are the keys and values that changed, and the source config that set them. One input that fits many
//! differences is preferred to many inputs.

use super::case::{Case, Fault, Grounds, Presence};
use crate::content::yaml;
use crate::explain::input::{Input, Values};
use crate::explain::known;
use crate::explain::parts::{Difference, Part};
use crate::explain::route::Route;
use crate::explain::search::selection::{Family, is_users};
use crate::generate::feeds;
use crate::model::kind::ObjectKind;
use crate::model::mirrors::MirrorRule;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::paths;
use crate::model::release::ReleaseFeature;
use crate::model::tree::JsonTree;

/// The words in the kubelet's unit and in the node's address detection that depend on the IP family.
const IP_FAMILY_WORDS: [&str; 5] = ["KUBELET_NODE_IP", "KUBELET_NODE_IPS", "--prefer-ipv6", "--prefer-ipv4", "::"];
/// The kernel arguments that depend on the cgroup mode.
const CGROUP_ARGUMENTS: [&str; 4] =
    ["systemd.unified_cgroup_hierarchy", "systemd.legacy_systemd_cgroup_controller", "cgroup_no_v1", "psi"];
const TLS_FLAGS: [&str; 2] = ["--tls-cipher-suites", "--tls-min-version"];
/// If only one side has words of its own, more than this many mean new text and not a changed value.
const MOST_ONE_SIDED_WORDS: usize = 12;

/// How strongly a clue points at an input. The numbers are weights, which are added up over the differences.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Sign {
    /// The input is one of those that feed the part.
    MayFeed = 1,
    /// The input is the main one that feeds the part.
    Feeds = 2,
    /// A setting that changed comes from the input.
    Key = 16,
    /// A word that changed is a value of the input.
    Value = 20,
    /// Other evidence shows that the input differed.
    Witnessed = 40,
}

impl Sign {
    fn reason(self) -> &'static str {
        match self {
            Self::MayFeed | Self::Feeds => "it feeds what changed",
            Self::Key => "the settings that changed come from it",
            Self::Value => "the words that changed are its values",
            Self::Witnessed => "other evidence shows that it differed, and it feeds what changed",
        }
    }
}

/// A reason to think that an input caused one difference.
#[derive(Clone)]
struct Clue {
    input: Input,
    sign: Sign,
    values: Values,
}

fn clue(input: Input, sign: Sign) -> Clue {
    Clue { input, sign, values: Values::default() }
}

/// A difference that no input accounts for yet, with the clues to its cause.
struct OpenDifference {
    difference: Difference,
    clues: Vec<Clue>,
}

/// Groups differences by the input that most likely caused them. Those without any clue form a last fault that has no
/// input.
pub fn faults(context: &Case<'_>, differences: Vec<Difference>) -> Vec<Fault> {
    let with_clues = |difference| OpenDifference { clues: clues(context, &difference), difference };
    let mut open: Vec<OpenDifference> = differences.into_iter().map(with_clues).collect();
    let mut faults = Vec::new();
    while let Some(best) = strongest_clue(&open) {
        let covered = open.extract_if(.., |candidate| accounts_for(context, &best.input, candidate));
        let covered: Vec<Difference> = covered.map(|covered| covered.difference).collect();
        let presence = presence(context, &best.input, &covered);
        let fault = Fault::new(Some(best.input), Grounds::Inferred(best.sign.reason().to_owned()), covered);
        faults.push(Fault { values: best.values, presence, ..fault });
    }
    let unexplained: Vec<Difference> = open.into_iter().map(|left| left.difference).collect();
    if !unexplained.is_empty() {
        faults.push(Fault::new(None, Grounds::Inferred("no input at hand accounts for it".to_owned()), unexplained));
    }
    faults
}

/// Returns the strongest clue. Among equals it is the one whose input fits the most differences, and then the first.
fn strongest_clue(open: &[OpenDifference]) -> Option<Clue> {
    let all_clues = open.iter().flat_map(|difference| &difference.clues);
    // `max_by_key` returns the last of equals, so the order is reversed.
    all_clues.rev().max_by_key(|clue| (clue.sign, weight(open, &clue.input))).cloned()
}

/// Whether `input`, once it is taken to be a cause, also accounts for a difference.
fn accounts_for(context: &Case<'_>, input: &Input, open: &OpenDifference) -> bool {
    if open.clues.iter().any(|clue| clue.input == *input) {
        return true;
    }
    let points_elsewhere = open.clues.iter().any(|clue| clue.sign >= Sign::Key);
    if points_elsewhere {
        return false;
    }
    if open.clues.iter().any(|clue| clue.input.kind == input.kind) {
        return true;
    }
    // The table of feeds names only the usual inputs of a file that comes from a template.
    let feeds_templates = matches!(
        input.kind,
        ObjectKind::Infrastructure | ObjectKind::Network | ObjectKind::Dns | ObjectKind::ApiServer
    );
    feeds_templates && context.setter(&open.difference).is_some_and(|source| source.object.is_template())
}

/// Adds up, over all the differences, the strongest clue that each has for the input's kind.
fn weight(open: &[OpenDifference], input: &Input) -> u32 {
    let mut total = 0;
    for difference in open {
        let clues = difference.clues.iter().filter(|clue| clue.input.kind == input.kind);
        total += clues.map(|clue| clue.sign as u32).max().unwrap_or(0);
    }
    total
}

/// Decides which sides had the input. Only the bootstrap host did if the cluster's sources show no trace of it.
fn presence(context: &Case<'_>, input: &Input, differences: &[Difference]) -> Presence {
    let is_optional = matches!(input.kind, ObjectKind::KubeletConfig | ObjectKind::ContainerRuntimeConfig);
    let mut sources = differences.iter().filter_map(|difference| context.setter(difference));
    let has_generated_config = sources.any(|source| Input::owner_of(source.object, context.cluster).is_some());
    let is_in_cluster = has_generated_config || context.cluster.with_kind(input.kind).next().is_some();
    if is_optional && !is_in_cluster && !context.sources.is_empty() {
        Presence::OnlyAtBootstrap
    } else {
        Presence::Both
    }
}

/// Returns every clue to the input behind one difference.
fn clues(context: &Case<'_>, difference: &Difference) -> Vec<Clue> {
    if difference.is_repeated_item() || difference.is_reordering() {
        return Vec::new();
    }
    let setter = context.setter(difference).map(|setter| setter.object);
    let owner = setter.and_then(|source| Input::owner_of(source, context.cluster));
    if let Some(source) = setter {
        // Another operator makes such a config from inputs that are not known here.
        let is_from_other_operator = owner.is_none() && Family::of(source).is_none();
        if is_users(source) || is_from_other_operator {
            return vec![clue(Input::of(source), Sign::Key)];
        }
    }
    if let Some(owner) = &owner
        && Family::fed_by(owner.kind).is_empty()
    {
        return vec![clue(owner.clone(), Sign::Key)];
    }
    let [bootstrap, cluster] = difference.texts();
    if bootstrap == cluster && difference.is_on_both_sides() {
        return Vec::new();
    }
    let own_words = difference.own_words();
    let mut clues = by_keys(context, difference, &own_words, owner.as_ref());
    let fed_by = feeds::of(&difference.part.target()).map_or(&[][..], |feed| feed.kinds);
    let is_from_template = setter.map_or(!fed_by.is_empty(), KubeObject::is_template);
    if is_from_template || difference.part.is_path(paths::KUBELET_CONF) {
        clues.extend(by_values(context, &own_words, fed_by));
    }
    for (rank, kind) in fed_by.iter().enumerate() {
        let input = owner.clone().filter(|owner| owner.kind == *kind).unwrap_or_else(|| Input::of_kind(*kind));
        clues.push(clue(input, if rank == 0 { Sign::Feeds } else { Sign::MayFeed }));
    }
    clues
}

/// Returns the clue that a setting which changed comes from a field of the cluster's object of `kind`.
fn field_clue(kind: ObjectKind, field: &str) -> Clue {
    clue(Input::of_kind(kind).at(field), Sign::Key)
}

fn tls_profile_clue() -> Clue {
    field_clue(ObjectKind::ApiServer, "spec.tlsSecurityProfile")
}

/// Whether one of `wanted` is among the words that only one side has.
fn has_word(own_words: &[Vec<String>; 2], wanted: &[&str]) -> bool {
    own_words.iter().flatten().any(|word| wanted.contains(&word.as_str()))
}

/// Returns the clues in the names of the settings that changed. `owner` is the object that the part's source config was
/// generated from.
fn by_keys(
    context: &Case<'_>,
    difference: &Difference,
    own_words: &[Vec<String>; 2],
    owner: Option<&Input>,
) -> Vec<Clue> {
    match &difference.part {
        Part::Item { text, .. } if text.split('=').next().is_some_and(|key| CGROUP_ARGUMENTS.contains(&key)) => {
            vec![field_clue(ObjectKind::NodeConfig, "spec.cgroupMode")]
        }
        part if part.is_path(paths::KUBELET_CONF) => kubelet_conf_clues(context, difference, owner),
        part if part.is_path(paths::REGISTRIES_CONF) => registries_conf_clues(context, own_words),
        part if part.is_path(paths::SIGNATURE_POLICY) && has_word(own_words, &["sigstoreSigned"]) => {
            vec![clue(Input::of_kind(ObjectKind::ClusterImagePolicy), Sign::Key)]
        }
        _ if has_word(own_words, &IP_FAMILY_WORDS) => vec![field_clue(ObjectKind::Network, "spec.serviceNetwork")],
        _ if tls_flags_differ(difference) => vec![tls_profile_clue()],
        _ => Vec::new(),
    }
}

/// Returns a clue for each setting of `kubelet.conf` that differs.
fn kubelet_conf_clues(context: &Case<'_>, difference: &Difference, owner: Option<&Input>) -> Vec<Clue> {
    let parse = |text: String| yaml::parse(&text).ok().and_then(|mut documents| documents.pop()).unwrap_or_default();
    let [bootstrap, cluster] = difference.texts().map(parse);
    let kubelet_config = owner.cloned().unwrap_or_else(|| Input::of_kind(ObjectKind::KubeletConfig));
    let overrides_tls =
        context.cluster.with_kind(ObjectKind::KubeletConfig).any(|config| config.spec().has("tlsSecurityProfile"));
    let tls_is_from_api_server = context.release.has(ReleaseFeature::TLS_PROFILE_IN_TEMPLATES) && !overrides_tls;
    let is_zero = |value: &JsonTree| value.is_zero() || matches!(value.text(), "0s" | "0");
    let mut clues = Vec::new();
    for field in Route::default().differences(&bootstrap, &cluster) {
        if field.is_within("featureGates") {
            clues.push(clue(Input::of_kind(ObjectKind::FeatureGate), Sign::Key));
            continue;
        }
        // A generator spells out every zero that the template leaves out.
        if is_zero(field.get(&bootstrap)) && is_zero(field.get(&cluster)) {
            continue;
        }
        clues.push(match field.last() {
            "clusterDNS" => field_clue(ObjectKind::Network, "spec.serviceNetwork"),
            "tlsCipherSuites" | "tlsMinVersion" if tls_is_from_api_server => tls_profile_clue(),
            _ => clue(kubelet_config.clone(), Sign::Key),
        });
    }
    clues
}

/// Returns a clue for each mirror set with a mirror that only the cluster's `registries.conf` has, and one for the
/// Image config if a registry's flags changed.
fn registries_conf_clues(context: &Case<'_>, own_words: &[Vec<String>; 2]) -> Vec<Clue> {
    let [_, cluster_words] = own_words;
    let is_added = |mirror: &&str| cluster_words.iter().any(|word| word == mirror);
    let mut clues = Vec::new();
    for object in context.cluster {
        if MirrorRule::all_from_object(object).any(|rule| rule.mirrors.iter().any(is_added)) {
            clues.push(clue(Input::of(object), Sign::Value));
        }
    }
    if has_word(own_words, &["blocked", "insecure"]) && !has_word(own_words, &["registry.mirror"]) {
        clues.push(field_clue(ObjectKind::Image, "spec.registrySources"));
    }
    clues
}

/// Whether both sides have the text, and its lines with TLS flags differ.
fn tls_flags_differ(difference: &Difference) -> bool {
    let [bootstrap, cluster] = difference.texts();
    let has_flag = |line: &&str| TLS_FLAGS.iter().any(|flag| line.contains(flag));
    let flag_lines = |text: &str| text.lines().filter(has_flag).collect::<String>();
    !bootstrap.is_empty() && !cluster.is_empty() && flag_lines(&bootstrap) != flag_lines(&cluster)
}

/// Returns a clue for each field of the ControllerConfig whose value is among the words that changed. `fed_by` lists
/// the kinds that usually feed the part.
fn by_values(context: &Case<'_>, [bootstrap, cluster]: &[Vec<String>; 2], fed_by: &[ObjectKind]) -> Vec<Clue> {
    let includes = |words: &[String], value: &str| words.iter().any(|word| word == value);
    let mut clues = Vec::new();
    for known in context.known.fields.iter().filter(|known| known.is_suspicious()) {
        let is_among_changes =
            known.words().iter().any(|[old, new]| includes(bootstrap, old) || includes(cluster, new));
        let is_known_to_feed = known.witness.is_direct() && fed_by.contains(&known.input.kind);
        if is_among_changes || is_known_to_feed {
            clues.push(Clue { input: known.input.clone(), sign: Sign::Witnessed, values: known.values() });
        }
    }
    let Some(spec) = context.cluster.last_with_kind(ObjectKind::ControllerConfig).map(KubeObject::spec) else {
        return clues;
    };
    // A file that only one side has is full of values that did not change.
    let is_one_sided = bootstrap.is_empty() != cluster.is_empty();
    if is_one_sided && bootstrap.len() + cluster.len() > MOST_ONE_SIDED_WORDS {
        return clues;
    }
    for field in Route::default().leaves(spec).into_iter().filter(known::is_read_by_stock_templates) {
        let value = field.get(spec);
        if value.as_str().into_iter().chain(value.strings()).any(|text| includes(cluster, text)) {
            let values = Values { bootstrap: None, ..Values::of_field(&field, value, value) };
            // The platform status has each address in a list and alone. The list ranks higher, because no template
            // reads the single address any more.
            let is_single_address = !value.is_list() && field.is_within("infra.status.platformStatus");
            let sign = if is_single_address { Sign::Key } else { Sign::Value };
            clues.push(Clue { input: Input::behind(&field, spec), sign, values });
        }
    }
    if bootstrap.iter().any(|word| word.contains("@sha256:")) {
        let empty = spec.get("images").entries().iter().filter(|(_, image)| image.is_zero());
        clues.extend(empty.map(|(key, _)| clue(Input::behind(&Route::from("images").child(key), spec), Sign::Value)));
    }
    clues
}
