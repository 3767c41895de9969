//! Which names are reported missing, and which of those reports are out of date.

use std::collections::{HashMap, HashSet};

use crate::input::bundle::InputBundle;
use crate::logs::mention::{self, MissingRenderMention};
use crate::model::kind::ObjectKind;
use crate::model::names::RenderName;
use crate::model::object::{KubeObject, ObjectLookup, ObjectSource};
use crate::model::status::{self, NodeStatus};
use crate::model::words::distinct;

#[derive(Clone, Debug)]
pub struct Missing {
    pub name: String,
    pub pool: String,
    /// The nodes that want it.
    pub nodes: Vec<String>,
    /// A message shows that this happened during the install.
    pub at_install: bool,
    /// The cluster's own render, as a message names it.
    pub in_cluster: Option<String>,
}

impl Missing {
    pub fn hash(&self) -> &str {
        self.name.rsplit('-').next().unwrap_or_default()
    }
}

#[derive(Default)]
pub struct Survey {
    pub missing: Vec<Missing>,
    /// Reported missing, but there.
    pub present: Vec<String>,
    /// Wanted and not at hand, with nothing reporting it.
    pub unreported: Vec<String>,
}

/// The messages in which an object says what is wrong now.
pub fn complaints(object: &KubeObject) -> impl Iterator<Item = &str> {
    let is_complaint = |condition: &status::StatusCondition<'_>| match condition.name {
        "Available" | "Upgradeable" => !condition.is_true,
        name => condition.is_true && (name.ends_with("Degraded") || matches!(name, "Failing" | "Progressing")),
    };
    let is_operator =
        matches!(object.kind, ObjectKind::Pool | ObjectKind::ClusterOperator | ObjectKind::ClusterVersion);
    let conditions = status::conditions(object)
        .filter(move |condition| is_operator && is_complaint(condition))
        .map(|condition| condition.message);
    conditions.chain(object.status().get("extension").entries().iter().map(|(_, text)| text.text()))
}

pub fn survey(bundle: &InputBundle, given: Option<&str>) -> Survey {
    let objects = &bundle.objects;
    let nodes: Vec<NodeStatus<'_>> = objects.with_kind(ObjectKind::Node).map(NodeStatus::from_node).collect();
    let mut wanters: HashMap<&str, Vec<&NodeStatus<'_>>> = HashMap::new();
    nodes.iter().for_each(|node| node.configs().for_each(|name| wanters.entry(name).or_default().push(node)));
    let wanting = |name: &str| wanters.get(name).map_or(&[][..], Vec::as_slice);
    let at_hand: HashSet<&str> = objects.renders().map(KubeObject::name).collect();
    let stored: HashSet<&str> =
        objects.renders().filter(|render| render.source == ObjectSource::ClusterDump).map(KubeObject::name).collect();
    let (is_stored, is_at_hand) = (|name: &str| stored.contains(name), |name: &str| at_hand.contains(name));
    let bare = |name: &str| {
        let pool = RenderName::parse(name)?.pool.to_owned();
        Some(MissingRenderMention { name: name.to_owned(), pool, node: None, at_install: false, in_cluster: None })
    };

    let mut mentions: Vec<MissingRenderMention> = given.and_then(bare).into_iter().collect();
    for node in &nodes {
        // A reason may be left over from trouble that has passed.
        let is_current =
            |mention: &MissingRenderMention| node.is_failing() || node.configs().any(|name| name == mention.name);
        let named = mention::find_mentions(node.reason).into_iter().filter(is_current);
        mentions.extend(named.map(|mention| MissingRenderMention { node: Some(node.name.to_owned()), ..mention }));
        // One wording holds no name, and a stripped dump may hold no reason.
        let is_nameless =
            node.reason.contains("during bootstrap") || node.reason.is_empty() && objects.renders().next().is_some();
        let absent =
            node.configs().filter(|name| node.is_failing() && is_nameless && !is_at_hand(name)).filter_map(bare);
        mentions.extend(absent.map(|mention| MissingRenderMention { at_install: !node.reason.is_empty(), ..mention }));
    }
    mentions.extend(objects.iter().flat_map(complaints).flat_map(mention::find_mentions));
    for (reports, is_named) in &bundle.reports {
        // A log inside a dump remembers every passing error. It counts if a node still wants the name.
        let is_current =
            |mention: &&MissingRenderMention| *is_named || nodes.is_empty() || !wanting(&mention.name).is_empty();
        mentions.extend(reports.mentions.iter().filter(is_current).cloned());
    }
    mentions.retain(|mention| given.is_none_or(|given| mention.name == given));

    let mut survey = Survey::default();
    let mut by_name: HashMap<&str, Vec<&MissingRenderMention>> = HashMap::new();
    mentions.iter().for_each(|mention| by_name.entry(&mention.name).or_default().push(mention));
    for name in distinct(mentions.iter().map(|mention| mention.name.as_str())) {
        let about = &by_name[name];
        let wanted_by = wanting(name);
        // A dump made by hand has no server fields, but its healthy nodes vouch for it.
        if is_stored(name)
            || is_at_hand(name)
                && !wanted_by.is_empty()
                && wanted_by.iter().all(|node| !node.is_failing() && node.reason.is_empty())
        {
            survey.present.push(name.to_owned());
            continue;
        }
        let reporters = about.iter().filter_map(|mention| mention.node.clone());
        let mut nodes = distinct(wanted_by.iter().map(|node| node.name.to_owned()).chain(reporters));
        nodes.sort();
        survey.missing.push(Missing {
            name: name.to_owned(),
            pool: about[0].pool.clone(),
            nodes,
            at_install: about.iter().any(|mention| mention.at_install),
            in_cluster: about.iter().find_map(|mention| mention.in_cluster.clone()),
        });
    }

    let of_pools = objects
        .with_kind(ObjectKind::Pool)
        .flat_map(|pool| [pool.spec(), pool.status()])
        .filter_map(|part| part.at("configuration.name").non_empty());
    // On an old node the served copy tells of provisioning day, so it counts only when nothing else speaks.
    let of_copies = bundle.copies.renders().map(KubeObject::name).filter(|_| nodes.is_empty());
    let wanted = nodes.iter().flat_map(NodeStatus::configs).chain(of_pools).chain(of_copies);
    let is_unreported = |name: &&str| given.is_none() && !is_at_hand(name) && !by_name.contains_key(name);
    survey.unreported = distinct(wanted.filter(is_unreported).map(str::to_owned));
    survey
}
