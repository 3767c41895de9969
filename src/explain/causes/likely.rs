//! The likeliest inputs behind differences that nothing proves, from the keys and values that changed and from who set
//! them. One input that fits many differences is preferred to many inputs.

use super::case::{Case, Fault, Grounds, Presence};
use crate::content::yaml;
use crate::explain::input::{Input, Values};
use crate::explain::known;
use crate::explain::parts::{Difference, Part};
use crate::explain::route::Route;
use crate::explain::search::selection::Family;
use crate::generate::feeds;
use crate::model::kind::ObjectKind;
use crate::model::mirrors::MirrorRule;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::paths;
use crate::model::release::ReleaseFeature;
use crate::model::tree::JsonTree;

/// What the kubelet's unit and the node's address detection say according to the IP family.
const IP_FAMILY_WORDS: [&str; 5] = ["KUBELET_NODE_IP", "KUBELET_NODE_IPS", "--prefer-ipv6", "--prefer-ipv4", "::"];
const CGROUP_ARGUMENTS: [&str; 4] =
    ["systemd.unified_cgroup_hierarchy", "systemd.legacy_systemd_cgroup_controller", "cgroup_no_v1", "psi"];
const TLS_FLAGS: [&str; 2] = ["--tls-cipher-suites", "--tls-min-version"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Sign {
    /// It is among the inputs that feed the part.
    MayFeed = 1,
    Feeds = 2,
    Key = 16,
    Value = 20,
    /// Other evidence shows that it differed.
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

#[derive(Clone)]
struct Clue {
    input: Input,
    sign: Sign,
    values: Values,
}

fn clue(input: Input, sign: Sign) -> Clue {
    Clue { input, sign, values: Values::default() }
}

pub fn faults(case: &Case<'_>, differences: Vec<Difference>) -> Vec<Fault> {
    let mut open: Vec<(Vec<Clue>, Difference)> = differences.into_iter().map(|one| (clues(case, &one), one)).collect();
    let mut faults = Vec::new();
    // Reversed, since of equals the last is the maximum.
    while let Some(best) = open
        .iter()
        .flat_map(|(clues, _)| clues)
        .rev()
        .max_by_key(|clue| (clue.sign, weight(&open, &clue.input)))
        .cloned()
    {
        let is_of_templates = matches!(
            best.input.kind,
            ObjectKind::Infrastructure | ObjectKind::Network | ObjectKind::Dns | ObjectKind::ApiServer
        );
        let is_covered = |(clues, difference): &mut (Vec<Clue>, Difference)| {
            let is_strong = clues.iter().any(|clue| clue.sign >= Sign::Key);
            // The table of feeds names only the usual inputs of a stock file.
            let is_stock = case.setter(difference).is_some_and(|setter| setter.object.is_template());
            clues.iter().any(|clue| clue.input == best.input || !is_strong && clue.input.kind == best.input.kind)
                || !is_strong && is_stock && is_of_templates
        };
        let covered: Vec<Difference> = open.extract_if(.., is_covered).map(|(_, difference)| difference).collect();
        let presence = presence(case, &best.input, &covered);
        let fault = Fault::new(Some(best.input), Grounds::Inferred(best.sign.reason().to_owned()), covered);
        faults.push(Fault { values: best.values, presence, ..fault });
    }
    let unexplained: Vec<Difference> = open.into_iter().map(|(_, difference)| difference).collect();
    if !unexplained.is_empty() {
        faults.push(Fault::new(None, Grounds::Inferred("no input at hand accounts for it".to_owned()), unexplained));
    }
    faults
}

fn weight(open: &[(Vec<Clue>, Difference)], input: &Input) -> u32 {
    let strongest = |clues: &Vec<Clue>| {
        clues.iter().filter(|clue| clue.input.kind == input.kind).map(|clue| clue.sign as u32).max()
    };
    open.iter().filter_map(|(clues, _)| strongest(clues)).sum()
}

fn presence(case: &Case<'_>, input: &Input, differences: &[Difference]) -> Presence {
    let is_optional = matches!(input.kind, ObjectKind::KubeletConfig | ObjectKind::ContainerRuntimeConfig);
    let is_stored = differences
        .iter()
        .filter_map(|one| case.setter(one))
        .any(|source| Input::owner_of(source.object, case.cluster).is_some());
    if is_optional && !is_stored && case.cluster.with_kind(input.kind).next().is_none() && !case.sources.is_empty() {
        Presence::OnlyAtBootstrap
    } else {
        Presence::Both
    }
}

fn clues(case: &Case<'_>, difference: &Difference) -> Vec<Clue> {
    let setter = case.setter(difference).map(|setter| setter.object);
    let owner = setter.and_then(|source| Input::owner_of(source, case.cluster));
    let is_repeated =
        matches!(difference.part, Part::Item { .. }) && !difference.lost.is_empty() && !difference.cluster.is_empty();
    let [lost, cluster] = difference.texts();
    match (setter, &owner) {
        _ if is_repeated || matches!(difference.part, Part::Order(_)) => return Vec::new(),
        (Some(source), _) if case.setter(difference).is_some_and(|setter| setter.is_users()) => {
            return vec![clue(Input::of(source), Sign::Key)];
        }
        // Another operator made it, from inputs that are not known here.
        (Some(source), None) if Family::of(source).is_none() => return vec![clue(Input::of(source), Sign::Key)],
        (_, Some(owner)) if Family::fed_by(owner.kind).is_empty() => return vec![clue(owner.clone(), Sign::Key)],
        _ if lost == cluster && !difference.lost.is_empty() && !difference.cluster.is_empty() => return Vec::new(),
        _ => {}
    }
    let own_words = difference.own_words();
    let mut clues = by_keys(case, difference, &own_words, owner.as_ref());
    let fed_by = feeds::of(&difference.part.target()).map_or(&[][..], |feed| feed.kinds);
    if setter.map_or(!fed_by.is_empty(), KubeObject::is_template) || difference.part.is_path(paths::KUBELET_CONF) {
        clues.extend(by_values(case, &own_words, fed_by));
    }
    for (rank, kind) in fed_by.iter().enumerate() {
        let input = owner.clone().filter(|owner| owner.kind == *kind).unwrap_or_else(|| Input::of_kind(*kind));
        clues.push(clue(input, if rank == 0 { Sign::Feeds } else { Sign::MayFeed }));
    }
    clues
}

fn by_keys(case: &Case<'_>, difference: &Difference, own_words: &[Vec<String>; 2], owner: Option<&Input>) -> Vec<Clue> {
    let keyed = |kind, field: &str| clue(Input::of_kind(kind).at(field), Sign::Key);
    let has_word = |words: &[&str]| own_words.iter().flatten().any(|word| words.contains(&word.as_str()));
    let tls = || keyed(ObjectKind::ApiServer, "spec.tlsSecurityProfile");
    let texts = difference.texts();
    match &difference.part {
        Part::Item { text, .. } if text.split('=').next().is_some_and(|key| CGROUP_ARGUMENTS.contains(&key)) => {
            vec![keyed(ObjectKind::NodeConfig, "spec.cgroupMode")]
        }
        part if part.is_path(paths::KUBELET_CONF) => {
            let [lost, cluster] =
                texts.map(|text| yaml::parse(&text).ok().and_then(|mut all| all.pop()).unwrap_or_default());
            let kubelet = owner.cloned().unwrap_or_else(|| Input::of_kind(ObjectKind::KubeletConfig));
            let states_tls =
                case.cluster.with_kind(ObjectKind::KubeletConfig).any(|config| config.spec().has("tlsSecurityProfile"));
            // A generator spells out every zero that the template leaves out.
            let routes = Route::default().differences(&lost, &cluster).into_iter();
            let is_zero = |tree: &JsonTree| tree.is_zero() || matches!(tree.text(), "0s" | "0");
            let routes = routes.filter(|route| {
                route.is_within("featureGates") || !(is_zero(route.get(&lost)) && is_zero(route.get(&cluster)))
            });
            let of_route = |route: Route| match route.last() {
                _ if route.is_within("featureGates") => clue(Input::of_kind(ObjectKind::FeatureGate), Sign::Key),
                "clusterDNS" => keyed(ObjectKind::Network, "spec.serviceNetwork"),
                "tlsCipherSuites" | "tlsMinVersion"
                    if case.release.has(ReleaseFeature::TLS_PROFILE_IN_TEMPLATES) && !states_tls =>
                {
                    tls()
                }
                _ => clue(kubelet.clone(), Sign::Key),
            };
            routes.map(of_route).collect()
        }
        part if part.is_path(paths::REGISTRIES_CONF) => {
            let is_added = |mirror: &&str| own_words[1].iter().any(|word| word == mirror);
            let adds =
                |set: &&KubeObject| MirrorRule::all_from_object(set).any(|rule| rule.mirrors.iter().any(is_added));
            let is_flag = has_word(&["blocked", "insecure"]) && !has_word(&["registry.mirror"]);
            let flags = is_flag.then(|| keyed(ObjectKind::Image, "spec.registrySources"));
            case.cluster.iter().filter(adds).map(|set| clue(Input::of(set), Sign::Value)).chain(flags).collect()
        }
        part if part.is_path(paths::SIGNATURE_POLICY) && has_word(&["sigstoreSigned"]) => {
            vec![clue(Input::of_kind(ObjectKind::ClusterImagePolicy), Sign::Key)]
        }
        _ if has_word(&IP_FAMILY_WORDS) => vec![keyed(ObjectKind::Network, "spec.serviceNetwork")],
        _ => {
            let flags = |text: &String| {
                text.lines().filter(|line| TLS_FLAGS.iter().any(|flag| line.contains(flag))).collect::<String>()
            };
            if flags(&texts[0]) == flags(&texts[1]) || texts.iter().any(String::is_empty) {
                Vec::new()
            } else {
                vec![tls()]
            }
        }
    }
}

/// The fields of the ControllerConfig whose values are among the changed words.
fn by_values(case: &Case<'_>, [lost, cluster]: &[Vec<String>; 2], fed_by: &[ObjectKind]) -> Vec<Clue> {
    let holds = |words: &[String], value: &str| words.iter().any(|word| word == value);
    let mut clues = Vec::new();
    for known in case.known.fields.iter().filter(|known| known.is_suspicious()) {
        let is_seen = known.words().iter().any(|[own, theirs]| holds(lost, own) || holds(cluster, theirs));
        if is_seen || known.witness.is_direct() && fed_by.contains(&known.input.kind) {
            clues.push(Clue { input: known.input.clone(), sign: Sign::Witnessed, values: known.values() });
        }
    }
    let Some(spec) = case.cluster.last_with_kind(ObjectKind::ControllerConfig).map(KubeObject::spec) else {
        return clues;
    };
    // A file that only one side has is full of values that did not change.
    if lost.is_empty() != cluster.is_empty() && lost.len() + cluster.len() > 12 {
        return clues;
    }
    for field in Route::default().leaves(spec).into_iter().filter(known::is_read_by_stock_templates) {
        let value = field.get(spec);
        if value.as_str().into_iter().chain(value.strings()).any(|text| holds(cluster, text)) {
            let values = Values { bootstrap: None, ..Values::of_field(&field, value, value) };
            // A list stands before its lone twin, which no template reads any more.
            let sign = if value.is_list() || !field.is_within("infra.status.platformStatus") {
                Sign::Value
            } else {
                Sign::Key
            };
            clues.push(Clue { input: Input::behind(&field, spec), sign, values });
        }
    }
    if lost.iter().any(|word| word.contains("@sha256:")) {
        let empty = spec.get("images").entries().iter().filter(|(_, image)| image.is_zero());
        clues.extend(empty.map(|(key, _)| clue(Input::behind(&Route::from("images").child(key), spec), Sign::Value)));
    }
    clues
}
