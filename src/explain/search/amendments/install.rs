//! Finds amendments by comparing an install's manifests, as the bootstrap render reads them, with the cluster's
//! objects.

use super::{Act, Amendment, controller, objects};
use crate::explain::input::{Input, SINGLETON, Values};
use crate::explain::known::Witness;
use crate::explain::route::Route;
use crate::explain::search::clues::{Clues, Odds};
use crate::explain::search::selection::{Family, is_users};
use crate::explain::search::start::Start;
use crate::generate::selection::selects;
use crate::input::install::{CLUSTER_CONFIG, InstallFiles};
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::tree::JsonTree;
use crate::model::words::distinct;
use crate::render::source::PreparedSource;

/// The kinds of which every cluster has one, whether or not a manifest says so.
const DEFAULTED: [ObjectKind; 3] = [ObjectKind::ApiServer, ObjectKind::NodeConfig, ObjectKind::FeatureGate];

pub fn find(start: &Start, clues: &Clues<'_>) -> Vec<Amendment> {
    let mut found = Vec::new();
    for install in clues.installs {
        found.extend(stated(start, install));
        // A few loose manifests say nothing about what else the install had.
        if install.object_in_fixed_file(CLUSTER_CONFIG).is_some() {
            found.extend(unstated(start, clues, install));
        }
    }
    found
}

/// Returns the groups of amendments that each turn all the cluster's inputs into the bootstrap host's.
///
/// Each install gives two: one that also leaves out what the install lacks, and one with only what it states. The last
/// group has only the known values of the ControllerConfig.
pub fn whole_sides(start: &Start, clues: &Clues<'_>) -> Vec<Vec<Amendment>> {
    let fields = controller::known(start, clues, Witness::is_direct);
    let mut sides = vec![fields.clone()];
    for install in clues.installs {
        let stated = [fields.clone(), stated(start, install)].concat();
        sides.extend([stated.clone(), [stated, unstated(start, clues, install)].concat()]);
    }
    sides.dedup_by_key(|side| side.len());
    sides.retain(|side| side.len() > 1);
    sides.reverse();
    sides
}

/// Whether an object can affect the render of the start's pool.
fn matters(start: &Start, object: &KubeObject) -> bool {
    match object.kind {
        ObjectKind::MachineConfig => object.is_source_config() && start.pool.selects(object),
        ObjectKind::KubeletConfig | ObjectKind::ContainerRuntimeConfig => selects(object, &start.pool),
        ObjectKind::ControllerConfig => false,
        kind if DEFAULTED.contains(&kind) => object.name() == SINGLETON,
        kind => !Family::fed_by(kind).is_empty(),
    }
}

/// Returns amendments for the manifests that the cluster lacks, or has in another form.
fn stated(start: &Start, install: &InstallFiles) -> Vec<Amendment> {
    let mut manifests = install.bootstrap_objects();
    manifests.retain(|manifest| matters(start, manifest));
    let mut amendments = Vec::new();
    for identity in distinct(manifests.iter().map(KubeObject::identity)) {
        let versions = manifests.iter().filter(|manifest| manifest.identity() == identity).cloned().collect();
        amendments.extend(compare_with_cluster(start, versions));
    }
    amendments
}

/// Returns the amendments that turn the cluster's object into `versions`, which are all the manifests that define it.
fn compare_with_cluster(start: &Start, versions: Vec<KubeObject>) -> Vec<Amendment> {
    let Some(last) = versions.last() else { return Vec::new() };
    let source = start.selection.sources.iter().find(|source| source.object.identity() == last.identity());
    let input = start.selection.inputs.iter().find(|input| input.identity() == last.identity());
    let only_last_counts = versions.len() == 1 || DEFAULTED.contains(&last.kind);
    if only_last_counts {
        if let Some(stored) = source
            && PreparedSource::prepare(last, start.release()).is_ok_and(|manifest| manifest.contributes_same_as(stored))
        {
            return Vec::new();
        }
        if let Some(stored) = input
            && stored.is_spaced_json == last.is_spaced_json
        {
            return fields(stored, &last.tree, &last.origin().to_string());
        }
    }
    let is_in_cluster = source.is_some() || input.is_some();
    let values = if is_in_cluster { Values::default() } else { Values::only_at_bootstrap() };
    let cluster_has = if is_in_cluster { "another" } else { "does not" };
    let evidence = Some(format!("{} has it, and the cluster {cluster_has}", last.origin()));
    let input = Some(Input::of(last));
    vec![Amendment { act: Act::Put(versions), input, values, odds: Odds::Indicated, evidence }]
}

/// Returns an amendment for each field in which `other` differs from the cluster's object. `found_in` says where
/// `other` comes from.
pub fn fields(stored: &KubeObject, other: &JsonTree, found_in: &str) -> Vec<Amendment> {
    let mut paths = Route::from("spec").differences(&stored.tree, other);
    // The gates are in the status, which only the bootstrap host's own copy has.
    let gates = Route::from("status.featureGates");
    if !gates.get(other).is_zero() {
        paths.extend(gates.differences(&stored.tree, other));
    }
    let amendment = |path: Route| {
        let value = path.get(other).clone();
        Amendment::set(stored, path, value, Odds::Indicated).shown_by(format!("{found_in} has it so"))
    };
    paths.into_iter().map(amendment).collect()
}

/// Returns the amendments that undo what users gave the cluster and the install lacks.
fn unstated(start: &Start, clues: &Clues<'_>, install: &InstallFiles) -> Vec<Amendment> {
    let manifests = install.bootstrap_objects();
    let is_lacking = |amendment: &Amendment| {
        let name = amendment.input.as_ref().and_then(|input| Some((input.kind, input.name.as_deref()?)));
        name.is_some_and(|(kind, name)| manifests.find_named(kind, name).is_none())
    };
    let comes_from_user = |object: &&KubeObject| {
        !object.is_source_config() || is_users(object) || Input::owner_of(object, clues.cluster).is_some()
    };
    let left_out = objects::removable(start)
        .filter(comes_from_user)
        .map(|object| objects::leave_out(object, clues.cluster, Odds::Indicated));
    let defaulted = start.selection.inputs.iter().filter(|input| DEFAULTED.contains(&input.kind));
    let unset = defaulted.flat_map(|stored| fields(stored, &JsonTree::default(), ""));
    let lacking = left_out.chain(unset).filter(is_lacking);
    lacking.map(|amendment| amendment.shown_by("the install has no such manifest".to_owned())).collect()
}
