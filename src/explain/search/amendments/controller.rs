//! Finds the amendments that give another value to a field of the ControllerConfig which the given templates read.

use std::collections::BTreeSet;

use super::{InputAmendment, nearby_values};
use crate::explain::bootstrap_values::{BootstrapValue, BootstrapValueSource};
use crate::explain::field_path::{InputFieldPath, is_unset};
use crate::explain::input::SINGLETON_NAME;
use crate::explain::search::guidance::{EditLikelihood, SearchEvidence};
use crate::explain::search::ingredients::RenderIngredients;
use crate::explain::search::start::SearchStart;
use crate::generate::controller_config;
use crate::generate::templates::data;
use crate::model::controller_config::ControllerConfigSpec;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::tree::JsonTree;

/// The values for the templates that are not fields of the ControllerConfig's spec.
const NOT_FROM_SPEC: [&str; 6] =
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
pub fn controller_config_input(start: &SearchStart) -> Option<&KubeObject> {
    if start.generators.has_templates() {
        start.ingredients.inputs.last_with_kind(ObjectKind::ControllerConfig)
    } else {
        None
    }
}

/// Returns the fields that the templates read with these inputs, each with the values that they compare it with.
pub fn fields_read_by_templates(
    start: &SearchStart,
    ingredients: &RenderIngredients,
) -> Vec<(InputFieldPath, Vec<JsonTree>)> {
    let Some(rendering) = start.generators.run_templates(ingredients) else { return Vec::new() };
    // The rest of the templates' data is the operator's own, or comes from objects that are amended themselves.
    let is_of_spec = |field: &InputFieldPath| !NOT_FROM_SPEC.iter().any(|added| field.is_within(added));
    let tested = |(route, literals): (String, BTreeSet<String>)| {
        (InputFieldPath::from(route.as_str()), literals.into_iter().map(JsonTree::from).collect())
    };
    rendering.reads().into_iter().map(tested).filter(|(field, _)| is_of_spec(field)).collect()
}

/// Returns the amendment that gives a field of the ControllerConfig's spec another value.
pub fn set_spec_field(
    controller: &KubeObject,
    field: &InputFieldPath,
    value: JsonTree,
    likelihood: EditLikelihood,
) -> InputAmendment {
    InputAmendment::set(controller, InputFieldPath::from("spec").join(field), value, likelihood)
}

/// Returns an amendment for each differing bootstrap value whose source `is_accepted`.
pub fn from_bootstrap_values(
    start: &SearchStart,
    evidence: &SearchEvidence<'_>,
    is_accepted: fn(BootstrapValueSource) -> bool,
) -> Vec<InputAmendment> {
    let Some(controller) = controller_config_input(start) else { return Vec::new() };
    let amendment = |known: &BootstrapValue| {
        let likelihood = if known.source.is_direct() { EditLikelihood::Indicated } else { EditLikelihood::Likely };
        set_spec_field(controller, &known.field, known.bootstrap.clone(), likelihood).stated_in(known.source.name())
    };
    evidence
        .bootstrap
        .fields
        .iter()
        .filter(|known| known.differs() && is_accepted(known.source))
        .map(amendment)
        .collect()
}

pub fn find(start: &SearchStart, evidence: &SearchEvidence<'_>) -> Vec<InputAmendment> {
    let Some(controller) = controller_config_input(start) else { return Vec::new() };
    let spec = controller.spec();
    let fields = fields_read_by_templates(start, &start.ingredients);
    let mut guesses = Vec::new();
    for (field, tested) in &fields {
        guesses.extend(guesses_for_field(field, field.get(spec), tested));
    }
    // A whole object above a field may have been absent.
    for parent in fields.iter().flat_map(|(field, _)| field.ancestors()) {
        if !parent.is_within(ControllerConfigSpec::IMAGES) {
            guesses.push(FieldGuess {
                field: parent,
                value: JsonTree::default(),
                likelihood: EditLikelihood::Plausible,
            });
        }
    }
    guesses.extend(dns_address_guesses(start, evidence));

    let mut found = from_bootstrap_values(start, evidence, |_| true);
    for (index, FieldGuess { field, value, likelihood }) in guesses.iter().enumerate() {
        let current = field.get(spec);
        let are_both_unset = is_unset(value) && is_unset(current);
        let is_repeated = guesses[..index].iter().any(|earlier| earlier.field == *field && earlier.value == *value);
        if value != current && !are_both_unset && !is_repeated {
            found.push(set_spec_field(controller, field, value.clone(), *likelihood));
        }
    }
    found
}

/// A value that a field of the ControllerConfig's spec may have had at bootstrap.
struct FieldGuess {
    field: InputFieldPath,
    value: JsonTree,
    likelihood: EditLikelihood,
}

/// Guesses other values for one field, from its `current` value and the values that the templates compare it with.
fn guesses_for_field(field: &InputFieldPath, current: &JsonTree, tested: &[JsonTree]) -> Vec<FieldGuess> {
    let guess = |value, likelihood| FieldGuess { field: field.clone(), value, likelihood };
    let mut guesses = Vec::new();
    if let Some((_, usual)) = USUAL_VALUES.iter().find(|(path, _)| field.is_within(path)) {
        guesses.extend(usual.iter().map(|value| guess((*value).into(), EditLikelihood::Plausible)));
    } else {
        // The templates need these unless they test for them, so an install without them would not have come this far.
        let is_required = tested.is_empty()
            && [ControllerConfigSpec::IMAGES, ControllerConfigSpec::INFRA, ControllerConfigSpec::DNS]
                .iter()
                .any(|parent| field.is_within(parent));
        guesses.push(guess(
            JsonTree::default(),
            if is_required { EditLikelihood::Rare } else { EditLikelihood::Plausible },
        ));
    }
    guesses.extend(
        tested.iter().cloned().chain(nearby_values(current)).map(|value| guess(value, EditLikelihood::Plausible)),
    );
    if let [first, second] = current.items() {
        guesses.push(guess(JsonTree::list([second.clone(), first.clone()]), EditLikelihood::Rare));
    }
    guesses
}

/// Guesses the DNS address for each service network that may have come first, since the first one decides it.
fn dns_address_guesses(start: &SearchStart, evidence: &SearchEvidence<'_>) -> Vec<FieldGuess> {
    let stored = evidence
        .cluster
        .find_named(ObjectKind::Network, SINGLETON_NAME)
        .map(|network| network.spec().get("serviceNetwork"));
    let mut guesses = Vec::new();
    for cidr in stored.into_iter().flat_map(JsonTree::strings).chain(DEFAULT_SERVICE_NETWORKS) {
        let network_spec = JsonTree::map([("serviceNetwork", JsonTree::list([cidr.into()]))]);
        let network = KubeObject::synthesize(ObjectKind::Network, SINGLETON_NAME, network_spec, "");
        let mut filled = JsonTree::empty_map();
        if controller_config::update_spec(&mut filled, &network, start.release()).is_ok() {
            let value = ControllerConfigSpec(&filled).cluster_dns_ip().clone();
            guesses.push(FieldGuess {
                field: ControllerConfigSpec::CLUSTER_DNS_IP.into(),
                value,
                likelihood: EditLikelihood::Plausible,
            });
        }
    }
    guesses
}
