//! Finds the amendments that give another value to a field of the ControllerConfig which the given templates read.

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

/// The values for the templates that are not fields of the ControllerConfig's spec.
const ADDED: [&str; 6] =
    ["constants", data::PULL_SECRET, data::TLS_MIN_VERSION, data::TLS_CIPHER_SUITES, data::GATES, data::STORAGE_DRIVER];
/// Fields that are never unset, with their usual values. A template names only the unusual ones.
const USUAL_VALUES: [(&str, &[&str]); 3] = [
    ("ipFamilies", &["IPv4", "IPv6", "DualStack"]),
    ("infra.status.controlPlaneTopology", &["HighlyAvailable"]),
    ("clusterDNSIP", &[]),
];
const DEFAULT_SERVICE_NETWORKS: [&str; 2] = ["172.30.0.0/16", "fd02::/112"];

/// Returns the ControllerConfig among the inputs. Returns `None` without templates, since its fields then change
/// nothing.
pub fn controller(start: &Start) -> Option<&KubeObject> {
    if start.generators.has_templates() {
        start.selection.inputs.last_with_kind(ObjectKind::ControllerConfig)
    } else {
        None
    }
}

/// Returns the fields that the templates read with these inputs, each with the values that they compare it with.
pub fn fields(start: &Start, selection: &Selection) -> Vec<(Route, Vec<JsonTree>)> {
    let Some(rendering) = start.generators.render(selection) else { return Vec::new() };
    // The rest of the templates' data is the operator's own, or comes from objects that are amended themselves.
    let is_of_spec = |field: &Route| !ADDED.iter().any(|added| field.is_within(added));
    let tested = |(route, literals): (String, BTreeSet<String>)| {
        (Route::from(route.as_str()), literals.into_iter().map(JsonTree::from).collect())
    };
    rendering.reads().into_iter().map(tested).filter(|(field, _)| is_of_spec(field)).collect()
}

/// Returns the amendment that gives a field of the ControllerConfig's spec another value.
pub fn set(controller: &KubeObject, field: &Route, value: JsonTree, likelihood: Odds) -> Amendment {
    Amendment::set(controller, Route::from("spec").join(field), value, likelihood)
}

/// Returns an amendment for each differing bootstrap value whose source `is_accepted`.
pub fn known(start: &Start, clues: &Clues<'_>, is_accepted: fn(Witness) -> bool) -> Vec<Amendment> {
    let Some(controller) = controller(start) else { return Vec::new() };
    let amendment = |known: &Known| {
        let likelihood = if known.witness.is_direct() { Odds::Indicated } else { Odds::Likely };
        set(controller, &known.field, known.bootstrap.clone(), likelihood)
            .shown_by(format!("it is so in {}", known.witness.name()))
    };
    clues.known.fields.iter().filter(|known| known.differs() && is_accepted(known.witness)).map(amendment).collect()
}

pub fn find(start: &Start, clues: &Clues<'_>) -> Vec<Amendment> {
    let Some(controller) = controller(start) else { return Vec::new() };
    let spec = controller.spec();
    let fields = fields(start, &start.selection);
    let mut guesses = Vec::new();
    for (field, tested) in &fields {
        guesses.extend(guesses_for_field(field, field.get(spec), tested));
    }
    // A whole object above a field may have been absent.
    for parent in fields.iter().flat_map(|(field, _)| field.ancestors()) {
        if !parent.is_within("images") {
            guesses.push(FieldGuess { field: parent, value: JsonTree::default(), likelihood: Odds::Plausible });
        }
    }
    guesses.extend(dns_address_guesses(start, clues));

    let mut found = known(start, clues, |_| true);
    for (index, FieldGuess { field, value, likelihood }) in guesses.iter().enumerate() {
        let current = field.get(spec);
        let are_both_unset = is_unset(value) && is_unset(current);
        let is_repeated = guesses[..index].iter().any(|earlier| earlier.field == *field && earlier.value == *value);
        if value != current && !are_both_unset && !is_repeated {
            found.push(set(controller, field, value.clone(), *likelihood));
        }
    }
    found
}

/// A value that a field of the ControllerConfig's spec may have had at bootstrap.
struct FieldGuess {
    field: Route,
    value: JsonTree,
    likelihood: Odds,
}

/// Guesses other values for one field, from its `current` value and the values that the templates compare it with.
fn guesses_for_field(field: &Route, current: &JsonTree, tested: &[JsonTree]) -> Vec<FieldGuess> {
    let guess = |value, likelihood| FieldGuess { field: field.clone(), value, likelihood };
    let mut guesses = Vec::new();
    if let Some((_, usual)) = USUAL_VALUES.iter().find(|(path, _)| field.is_within(path)) {
        guesses.extend(usual.iter().map(|value| guess((*value).into(), Odds::Plausible)));
    } else {
        // The templates need these unless they test for them, so an install without them would not have come this far.
        let is_required = tested.is_empty() && ["images", "infra", "dns"].iter().any(|parent| field.is_within(parent));
        guesses.push(guess(JsonTree::default(), if is_required { Odds::Rare } else { Odds::Plausible }));
    }
    guesses.extend(tested.iter().cloned().chain(neighbours(current)).map(|value| guess(value, Odds::Plausible)));
    if let [first, second] = current.items() {
        guesses.push(guess(JsonTree::list([second.clone(), first.clone()]), Odds::Rare));
    }
    guesses
}

/// Guesses the DNS address for each service network that may have come first, since the first one decides it.
fn dns_address_guesses(start: &Start, clues: &Clues<'_>) -> Vec<FieldGuess> {
    let stored =
        clues.cluster.find_named(ObjectKind::Network, SINGLETON).map(|network| network.spec().get("serviceNetwork"));
    let mut guesses = Vec::new();
    for cidr in stored.into_iter().flat_map(JsonTree::strings).chain(DEFAULT_SERVICE_NETWORKS) {
        let network_spec = JsonTree::map([("serviceNetwork", JsonTree::list([cidr.into()]))]);
        let network = KubeObject::synthesize(ObjectKind::Network, SINGLETON, network_spec, "");
        let mut filled = JsonTree::empty_map();
        if controller_config::update(&mut filled, &network, start.release()).is_ok() {
            let value = filled.get("clusterDNSIP").clone();
            guesses.push(FieldGuess { field: "clusterDNSIP".into(), value, likelihood: Odds::Plausible });
        }
    }
    guesses
}
