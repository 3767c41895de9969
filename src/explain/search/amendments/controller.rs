//! Other values in the fields of the ControllerConfig that the given templates read.

use std::collections::BTreeSet;

use super::{Amendment, neighbours};
use crate::explain::input::SINGLETON;
use crate::explain::known::{Known, Witness};
use crate::explain::route::{Route, is_unset};
use crate::explain::search::clues::{Clues, Odds};
use crate::explain::search::selection::Selection;
use crate::explain::search::start::Start;
use crate::generate::controller_config;
use crate::generate::templates::data;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::tree::JsonTree;

const ADDED: [&str; 6] =
    ["constants", data::PULL_SECRET, data::TLS_MIN_VERSION, data::TLS_CIPHER_SUITES, data::GATES, data::STORAGE_DRIVER];
/// Fields that are never unset, with their usual values. A template names only the unusual ones.
const USUAL_VALUES: [(&str, &[&str]); 3] = [
    ("ipFamilies", &["IPv4", "IPv6", "DualStack"]),
    ("infra.status.controlPlaneTopology", &["HighlyAvailable"]),
    ("clusterDNSIP", &[]),
];
const DEFAULT_SERVICE_NETWORKS: [&str; 2] = ["172.30.0.0/16", "fd02::/112"];

/// `None` without templates, since then its fields change nothing.
pub fn controller(start: &Start) -> Option<&KubeObject> {
    if start.generators.has_templates() {
        start.selection.inputs.last_with_kind(ObjectKind::ControllerConfig)
    } else {
        None
    }
}

/// The fields that the templates read with these inputs, each with the values that they test it for.
pub fn fields(start: &Start, selection: &Selection) -> Vec<(Route, Vec<JsonTree>)> {
    let Some(rendering) = start.generators.render(selection) else { return Vec::new() };
    // The rest of the templates' data is the operator's own, or comes from objects that are amended themselves.
    let is_of_spec = |field: &Route| !ADDED.iter().any(|added| field.is_within(added));
    let tested = |(route, literals): (String, BTreeSet<String>)| {
        (Route::from(route.as_str()), literals.into_iter().map(JsonTree::from).collect())
    };
    rendering.reads().into_iter().map(tested).filter(|(field, _)| is_of_spec(field)).collect()
}

pub fn set(controller: &KubeObject, field: &Route, value: JsonTree, odds: Odds) -> Amendment {
    Amendment::set(controller, Route::from("spec").join(field), value, odds)
}

/// The values that some witnesses give.
pub fn known(start: &Start, clues: &Clues<'_>, is_heard: fn(Witness) -> bool) -> Vec<Amendment> {
    let Some(controller) = controller(start) else { return Vec::new() };
    let amendment = |known: &Known| {
        let odds = if known.witness.is_direct() { Odds::Indicated } else { Odds::Likely };
        set(controller, &known.field, known.bootstrap.clone(), odds)
            .shown_by(format!("it is so in {}", known.witness.name()))
    };
    clues.known.fields.iter().filter(|known| known.differs() && is_heard(known.witness)).map(amendment).collect()
}

pub fn find(start: &Start, clues: &Clues<'_>) -> Vec<Amendment> {
    let Some(controller) = controller(start) else { return Vec::new() };
    let (spec, mut guesses) = (controller.spec(), Vec::new());
    let fields = fields(start, &start.selection);
    for (field, tested) in &fields {
        let own = field.get(spec);
        // Whatever reads the rest needs them, so an install without them would not have come this far.
        let is_optional =
            !tested.is_empty() || !field.is_within("images") && !field.is_within("infra") && !field.is_within("dns");
        match USUAL_VALUES.iter().find(|(route, _)| field.is_within(route)) {
            Some((_, usual)) => {
                guesses.extend(usual.iter().map(|value| (field.clone(), (*value).into(), Odds::Plausible)))
            }
            None => guesses.push((
                field.clone(),
                JsonTree::default(),
                if is_optional { Odds::Plausible } else { Odds::Rare },
            )),
        }
        guesses
            .extend(tested.iter().cloned().chain(neighbours(own)).map(|value| (field.clone(), value, Odds::Plausible)));
        if own.items().len() == 2 {
            guesses.push((field.clone(), JsonTree::list(own.items().iter().rev().cloned()), Odds::Rare));
        }
    }
    let objects = fields.iter().flat_map(|(field, _)| field.ancestors()).filter(|object| !object.is_within("images"));
    guesses.extend(objects.map(|object| (object, JsonTree::default(), Odds::Plausible)));

    // The DNS address follows from whichever service network comes first.
    let stored =
        clues.cluster.find_named(ObjectKind::Network, SINGLETON).map(|network| network.spec().get("serviceNetwork"));
    for network in stored.into_iter().flat_map(JsonTree::strings).chain(DEFAULT_SERVICE_NETWORKS) {
        let alone = KubeObject::synthesize(
            ObjectKind::Network,
            SINGLETON,
            JsonTree::map([("serviceNetwork", JsonTree::list([network.into()]))]),
            "",
        );
        let mut filled = JsonTree::empty_map();
        if controller_config::update(&mut filled, &alone, start.release()).is_ok() {
            guesses.push(("clusterDNSIP".into(), filled.get("clusterDNSIP").clone(), Odds::Plausible));
        }
    }

    let mut found = known(start, clues, |_| true);
    for (index, (field, value, odds)) in guesses.iter().enumerate() {
        let own = field.get(spec);
        let is_repeated = guesses[..index].iter().any(|(earlier, other, _)| (earlier, other) == (field, value));
        if !(is_repeated || value == own || is_unset(value) && is_unset(own)) {
            found.push(set(controller, field, value.clone(), *odds));
        }
    }
    found
}
