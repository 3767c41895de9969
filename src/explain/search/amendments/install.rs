//! Finds amendments by comparing an install's manifests, as the bootstrap render reads them, with the cluster's
//! objects.

use super::{AmendmentAction, InputAmendment, controller, objects};
use crate::explain::bootstrap_values::BootstrapValueSource;
use crate::explain::field_path::InputFieldPath;
use crate::explain::input::{InputValues, OperatorInput, SINGLETON_NAME};
use crate::explain::search::guidance::{EditLikelihood, SearchEvidence};
use crate::explain::search::ingredients::{GeneratorFamily, is_user_written};
use crate::explain::search::start::SearchStart;
use crate::generate::selection::selects;
use crate::input::install::{CLUSTER_CONFIG, InstallFiles};
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::tree::JsonTree;
use crate::model::words::distinct;
use crate::render::source::PreparedSource;

/// The kinds of which every cluster has one, whether or not a manifest says so.
const DEFAULTED_KINDS: [ObjectKind; 3] = [ObjectKind::ApiServer, ObjectKind::NodeConfig, ObjectKind::FeatureGate];

pub fn find(start: &SearchStart, evidence: &SearchEvidence<'_>) -> Vec<InputAmendment> {
    let mut found = Vec::new();
    for install in evidence.installs {
        found.extend(from_manifests(start, install));
        // A few loose manifests say nothing about what else the install had.
        if install.object_in_fixed_file(CLUSTER_CONFIG).is_some() {
            found.extend(from_absent_manifests(start, evidence, install));
        }
    }
    found
}

/// Returns the groups of amendments that each turn all the cluster's inputs into the bootstrap host's.
///
/// Each install gives two: one that also leaves out what the install lacks, and one with only what it states. The last
/// group has only the known values of the ControllerConfig.
pub fn groups_for_all_inputs(start: &SearchStart, evidence: &SearchEvidence<'_>) -> Vec<Vec<InputAmendment>> {
    let fields = controller::from_bootstrap_values(start, evidence, BootstrapValueSource::is_direct);
    let mut sides = vec![fields.clone()];
    for install in evidence.installs {
        let stated = [fields.clone(), from_manifests(start, install)].concat();
        sides.extend([stated.clone(), [stated, from_absent_manifests(start, evidence, install)].concat()]);
    }
    sides.dedup_by_key(|side| side.len());
    sides.retain(|side| side.len() > 1);
    sides.reverse();
    sides
}

/// Whether an object can affect the render of the start's pool.
fn affects_pool(start: &SearchStart, object: &KubeObject) -> bool {
    match object.kind {
        ObjectKind::MachineConfig => object.is_source_config() && start.pool.selects(object),
        ObjectKind::KubeletConfig | ObjectKind::ContainerRuntimeConfig => selects(object, &start.pool),
        ObjectKind::ControllerConfig => false,
        kind if DEFAULTED_KINDS.contains(&kind) => object.name() == SINGLETON_NAME,
        kind => !GeneratorFamily::fed_by(kind).is_empty(),
    }
}

/// Returns amendments for the manifests that the cluster lacks, or has in another form.
fn from_manifests(start: &SearchStart, install: &InstallFiles) -> Vec<InputAmendment> {
    let mut manifests = install.bootstrap_objects();
    manifests.retain(|manifest| affects_pool(start, manifest));
    let mut amendments = Vec::new();
    for identity in distinct(manifests.iter().map(KubeObject::identity)) {
        let versions = manifests.iter().filter(|manifest| manifest.identity() == identity).cloned().collect();
        amendments.extend(compare_with_cluster(start, versions));
    }
    amendments
}

/// Returns the amendments that turn the cluster's object into `versions`, which are all the manifests that define it.
fn compare_with_cluster(start: &SearchStart, versions: Vec<KubeObject>) -> Vec<InputAmendment> {
    let Some(last) = versions.last() else { return Vec::new() };
    let source = start.ingredients.sources.iter().find(|source| source.object.identity() == last.identity());
    let input = start.ingredients.inputs.iter().find(|input| input.identity() == last.identity());
    let only_last_counts = versions.len() == 1 || DEFAULTED_KINDS.contains(&last.kind);
    if only_last_counts {
        if let Some(stored) = source
            && PreparedSource::prepare(last, start.release()).is_ok_and(|manifest| manifest.contributes_same_as(stored))
        {
            return Vec::new();
        }
        if let Some(stored) = input
            && stored.is_spaced_json == last.is_spaced_json
        {
            return from_differing_fields(stored, &last.tree, &last.origin().to_string());
        }
    }
    let is_in_cluster = source.is_some() || input.is_some();
    let values = if is_in_cluster { InputValues::default() } else { InputValues::only_at_bootstrap() };
    let cluster_has = if is_in_cluster { "has another version of it" } else { "does not have it" };
    let evidence = Some(format!("{} defines {}, and the cluster {cluster_has}", last.origin(), last.title()));
    let input = Some(OperatorInput::from_object(last));
    vec![InputAmendment {
        action: AmendmentAction::Put(versions),
        input,
        values,
        likelihood: EditLikelihood::Indicated,
        evidence,
    }]
}

/// Returns an amendment for each field in which `other` differs from the cluster's object. `found_in` says where
/// `other` comes from.
pub fn from_differing_fields(stored: &KubeObject, other: &JsonTree, found_in: &str) -> Vec<InputAmendment> {
    let mut paths = InputFieldPath::from("spec").differences(&stored.tree, other);
    // The gates are in the status, which only the bootstrap host's own copy has.
    let gates = InputFieldPath::from("status.featureGates");
    if !gates.get(other).is_zero() {
        paths.extend(gates.differences(&stored.tree, other));
    }
    let amendment = |path: InputFieldPath| {
        let value = path.get(other).clone();
        InputAmendment::set(stored, path, value, EditLikelihood::Indicated).stated_in(found_in)
    };
    paths.into_iter().map(amendment).collect()
}

/// Returns the amendments that undo what users gave the cluster and the install lacks.
fn from_absent_manifests(
    start: &SearchStart,
    evidence: &SearchEvidence<'_>,
    install: &InstallFiles,
) -> Vec<InputAmendment> {
    let manifests = install.bootstrap_objects();
    let is_lacking = |amendment: &InputAmendment| {
        let name = amendment.input.as_ref().and_then(|input| Some((input.kind, input.name.as_deref()?)));
        name.is_some_and(|(kind, name)| manifests.find_named(kind, name).is_none())
    };
    let comes_from_user = |object: &&KubeObject| {
        !object.is_source_config()
            || is_user_written(object)
            || OperatorInput::owner_of(object, evidence.cluster).is_some()
    };
    let left_out = objects::removable_objects(start, evidence.cluster)
        .filter(comes_from_user)
        .map(|object| objects::leave_out(object, evidence.cluster, EditLikelihood::Indicated));
    let defaulted = start.ingredients.inputs.iter().filter(|input| DEFAULTED_KINDS.contains(&input.kind));
    let unset = defaulted.flat_map(|stored| from_differing_fields(stored, &JsonTree::default(), ""));
    let lacking = left_out.chain(unset).filter(is_lacking);
    let with_evidence = |amendment: InputAmendment| {
        let input = amendment.input.as_ref().map(OperatorInput::to_string).unwrap_or_default();
        amendment.with_evidence(format!("The cluster has {input}, and the install's manifests do not"))
    };
    lacking.map(with_evidence).collect()
}
