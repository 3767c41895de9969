//! The manifests of an install directory, read as the bootstrap render reads them, against the cluster's objects.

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
    let of_install = |install: &InstallFiles| {
        let mut found = stated(start, install);
        // A few loose manifests say nothing of what else the install had.
        if install.object_in_fixed_file(CLUSTER_CONFIG).is_some() {
            found.extend(unstated(start, clues, install));
        }
        found
    };
    clues.installs.iter().flat_map(of_install).collect()
}

/// For each install, all that makes the cluster's side its own: first with only what it states, then also without what
/// it lacks.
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

fn matters(start: &Start, object: &KubeObject) -> bool {
    match object.kind {
        ObjectKind::MachineConfig => object.is_source_config() && start.pool.selects(object),
        ObjectKind::KubeletConfig | ObjectKind::ContainerRuntimeConfig => selects(object, &start.pool),
        ObjectKind::ControllerConfig => false,
        kind if DEFAULTED.contains(&kind) => object.name() == SINGLETON,
        kind => !Family::fed_by(kind).is_empty(),
    }
}

/// The manifests that the cluster lacks, or has otherwise.
fn stated(start: &Start, install: &InstallFiles) -> Vec<Amendment> {
    let mut manifests = install.bootstrap_objects();
    manifests.retain(|manifest| matters(start, manifest));
    let amendments = |identity| {
        let versions: Vec<KubeObject> =
            manifests.iter().filter(|manifest| manifest.identity() == identity).cloned().collect();
        let last = versions[versions.len() - 1].clone();
        let source = start.selection.sources.iter().find(|source| source.object.identity() == identity);
        let input = start.selection.inputs.iter().find(|input| input.identity() == identity);
        let is_alike = |stored: &PreparedSource| {
            PreparedSource::prepare(&last, start.release()).is_ok_and(|own| own.contributes_same_as(stored))
        };
        let is_single = versions.len() == 1 || DEFAULTED.contains(&last.kind);
        match (source, input) {
            (Some(stored), _) if is_single && is_alike(stored) => Vec::new(),
            (_, Some(stored)) if is_single && stored.is_spaced_json == last.is_spaced_json => {
                fields(stored, &last.tree, &last.origin().to_string())
            }
            _ => {
                let is_stored = source.is_some() || input.is_some();
                let values = if is_stored { Values::default() } else { Values::of_presence(true) };
                let evidence = format!(
                    "{} has it, and the cluster {}",
                    last.origin(),
                    if is_stored { "another" } else { "does not" }
                );
                let input = Some(Input::of(&last));
                vec![Amendment {
                    act: Act::Put(versions),
                    input,
                    values,
                    odds: Odds::Indicated,
                    evidence: Some(evidence),
                }]
            }
        }
    };
    distinct(manifests.iter().map(KubeObject::identity)).into_iter().flat_map(amendments).collect()
}

/// An amendment for each field in which `other`, from `witness`, is not as `stored`.
pub fn fields(stored: &KubeObject, other: &JsonTree, witness: &str) -> Vec<Amendment> {
    let mut routes = Route::from("spec").differences(&stored.tree, other);
    // The gates are in the status, which only the bootstrap host's own copy has.
    let gates = Route::from("status.featureGates");
    if !gates.get(other).is_zero() {
        routes.extend(gates.differences(&stored.tree, other));
    }
    let amendment = |route: Route| {
        let value = route.get(other).clone();
        Amendment::set(stored, route, value, Odds::Indicated).shown_by(format!("{witness} has it so"))
    };
    routes.into_iter().map(amendment).collect()
}

/// What users gave the cluster, and the install lacks.
fn unstated(start: &Start, clues: &Clues<'_>, install: &InstallFiles) -> Vec<Amendment> {
    let manifests = install.bootstrap_objects();
    let is_lacking = |amendment: &Amendment| {
        let name = amendment.input.as_ref().and_then(|input| Some((input.kind, input.name.as_deref()?)));
        name.is_some_and(|(kind, name)| manifests.find_named(kind, name).is_none())
    };
    let is_asked_for = |object: &&KubeObject| {
        !object.is_source_config() || is_users(object) || Input::owner_of(object, clues.cluster).is_some()
    };
    let left_out = objects::removable(start)
        .filter(is_asked_for)
        .map(|object| objects::leave_out(object, clues.cluster, Odds::Indicated));
    let defaulted = start.selection.inputs.iter().filter(|input| DEFAULTED.contains(&input.kind));
    let unset = defaulted.flat_map(|stored| fields(stored, &JsonTree::default(), ""));
    let lacking = left_out.chain(unset).filter(is_lacking);
    lacking.map(|amendment| amendment.shown_by("the install has no such manifest".to_owned())).collect()
}
