//! This file works out which set of manifests in the base became which in the head.

use std::collections::{HashMap, HashSet};

use super::unread::relative_path;
use crate::generate;
use crate::input::bundle::InputBundle;
use crate::input::relevance;
use crate::input::repository::KustomizeOverlay;
use crate::model::caveat::CaveatReason;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectSource, ObjectWrapper};

/// One version of a set of manifests.
#[derive(Default)]
pub struct ManifestSetVersion<'a> {
    pub overlay: Option<&'a KustomizeOverlay>,
    pub objects: Vec<KubeObject>,
    /// What this version's policies say that the cluster must not have.
    pub forbidden: Vec<&'a KubeObject>,
}

/// The two versions of a set of manifests. A new set has no base, and one that has vanished has no head.
#[derive(Default)]
pub struct ManifestSetPair<'a> {
    pub base: Option<ManifestSetVersion<'a>>,
    pub head: Option<ManifestSetVersion<'a>>,
}

impl<'a> ManifestSetPair<'a> {
    pub fn base_overlay(&self) -> Option<&'a KustomizeOverlay> {
        self.base.as_ref()?.overlay
    }

    pub fn head_overlay(&self) -> Option<&'a KustomizeOverlay> {
        self.head.as_ref()?.overlay
    }

    /// Whether the set is an overlay in both the base and the head.
    fn is_lasting_overlay(&self) -> bool {
        self.base_overlay().is_some() && self.head_overlay().is_some()
    }
}

/// Whether `object` can affect a pool. A repository holds much else, such as ConfigMaps and Secrets of every sort.
fn is_planned(object: &KubeObject) -> bool {
    let is_ours = matches!(
        object.kind,
        ObjectKind::MachineConfig | ObjectKind::Pool | ObjectKind::Node | ObjectKind::MachineConfiguration
    );
    is_ours
        || generate::generator_inputs().any(|read| read.is_about(object))
        || matches!(object.kind, ObjectKind::ConfigMap | ObjectKind::Other) && relevance::affects_render(object)
}

/// Returns the objects that can affect a pool, as manifests in the order of the inputs.
pub fn keep_planned(objects: impl Iterator<Item = KubeObject>) -> Vec<KubeObject> {
    let is_manifest = |object: &KubeObject| matches!(object.source, ObjectSource::Manifest | ObjectSource::ClusterDump);
    let mut objects: Vec<KubeObject> = objects
        .filter(|object| is_manifest(object) && is_planned(object) && object.render_name().is_none())
        .map(|object| KubeObject { source: ObjectSource::Manifest, ..object })
        .collect();
    objects.sort_by_key(|object| object.input_index);
    objects
}

/// Returns the sets of `bundle`. The first has the plain files and the objects of installs and dumps, and the overlays
/// follow. ZTP's extra manifests reboot no running node, and are left out. `extra_files` are the relative paths of the
/// files that hold them.
fn manifest_set_versions<'a>(bundle: &'a InputBundle, extra_files: &HashSet<&str>) -> Vec<ManifestSetVersion<'a>> {
    let files: Vec<_> = bundle.loose_files.iter().collect();
    let loose_paths: HashSet<&str> = files.iter().map(|file| &*file.place.display_path).collect();
    let dumped = bundle.objects.iter().filter(|object| !loose_paths.contains(&*object.file)).cloned();
    let installed = bundle.installs.iter().flat_map(|install| install.cluster_objects(None));
    let mut versions = vec![ManifestSetVersion::default()];
    for set in bundle.repository.manifest_sets(&files) {
        let forbidden = set.deletions().map(|deletion| &deletion.object).collect();
        let is_extra_manifest = |object: &&KubeObject| match object.wrapper {
            Some(ObjectWrapper::Ztp) => extra_files.contains(relative_path(bundle, &object.file)),
            None => set.overlay.is_none() && extra_files.contains(relative_path(bundle, &object.file)),
            Some(_) => false,
        };
        let objects = keep_planned(set.objects().filter(|object| !is_extra_manifest(object)).cloned());
        let version = ManifestSetVersion { overlay: set.overlay, objects, forbidden };
        if set.overlay.is_none() { versions[0] = version } else { versions.push(version) }
    }
    versions[0].objects.extend(keep_planned(dumped.chain(installed)));
    versions
        .retain(|version| version.overlay.is_some() || !version.objects.is_empty() || !version.forbidden.is_empty());
    versions
}

/// Returns an empty set for each overlay that has relevant objects in `others` and none in `bundle`. Such an overlay is
/// neither new nor gone.
fn empty_counterparts<'a>(bundle: &'a InputBundle, others: &[ManifestSetVersion<'_>]) -> Vec<ManifestSetVersion<'a>> {
    let paths: HashSet<&str> = others.iter().filter_map(|other| Some(other.overlay?.path.as_str())).collect();
    let counterparts =
        bundle.repository.irrelevant_overlays.iter().filter(|overlay| paths.contains(overlay.path.as_str()));
    counterparts.map(|overlay| ManifestSetVersion { overlay: Some(overlay), ..ManifestSetVersion::default() }).collect()
}

/// Pairs the sets of the base and the head. It also returns a caveat for each set whose objects are gone, and may have
/// moved to an overlay that was not built.
pub fn pair_manifest_sets<'a>(
    base: Option<&'a InputBundle>,
    head: &'a InputBundle,
) -> (Vec<ManifestSetPair<'a>>, Vec<CaveatReason>) {
    // A file is no day-2 manifest just because its site comes or goes.
    let mut extra_files = HashSet::new();
    for bundle in base.into_iter().chain([head]) {
        extra_files.extend(bundle.repository.extra_manifests().map(|object| relative_path(bundle, &object.file)));
    }
    let mut old = base.map(|base| manifest_set_versions(base, &extra_files)).unwrap_or_default();
    let mut new = manifest_set_versions(head, &extra_files);
    if let Some(base) = base {
        let formerly_empty = empty_counterparts(base, &new);
        let now_empty = empty_counterparts(head, &old);
        old.extend(formerly_empty);
        new.extend(now_empty);
    }
    let has_one_set_each = old.len() == 1 && new.len() == 1;
    let path = |version: &ManifestSetVersion<'a>| version.overlay.map(|overlay| &overlay.path);
    let mut pairs = Vec::new();
    for version in new {
        let earlier = old.iter().position(|earlier| has_one_set_each || path(earlier) == path(&version));
        pairs.push(ManifestSetPair { base: earlier.map(|index| old.remove(index)), head: Some(version) });
    }
    pairs.extend(old.into_iter().map(|version| ManifestSetPair { base: Some(version), head: None }));
    // A new overlay that was not built may be where the vanished ones went, so those are not known to be deleted.
    let is_new_and_unbuilt = |pair: &ManifestSetPair<'_>| {
        pair.base.is_none() && pair.head.as_ref().and_then(|head| head.overlay).is_some_and(|own| !own.is_built)
    };
    let may_have_moved = pairs.iter().any(is_new_and_unbuilt);
    follow_moves(&mut pairs);
    let vanished = pairs.extract_if(.., |pair| may_have_moved && pair.head.is_none()).filter_map(|pair| pair.base);
    let caveat = |version: ManifestSetVersion<'_>| {
        CaveatReason::DeletedOrMoved(version.objects.iter().map(KubeObject::title).collect())
    };
    let caveats = vanished.filter(|version| !version.objects.is_empty()).map(caveat).collect();
    (pairs, caveats)
}

/// Puts the old version of each moved object into the base of the set that has it now. An object has only moved if it
/// leaves the plain files or a vanished overlay, for the plain files or a new overlay.
///
/// An overlay that both sides have stands for a cluster. What it gains or loses is a change, whatever the others do.
fn follow_moves(pairs: &mut [ManifestSetPair<'_>]) {
    let movable_sets: Vec<usize> = (0..pairs.len()).filter(|index| !pairs[*index].is_lasting_overlay()).collect();
    let mut departures = Vec::new();
    for &pair_index in &movable_sets {
        for object in objects_only_in(pairs[pair_index].base.as_ref(), pairs[pair_index].head.as_ref()) {
            departures.push(DepartedObject { pair_index, object });
        }
    }
    let mut departures_by_identity: HashMap<_, Vec<&DepartedObject>> = HashMap::new();
    for departed in &departures {
        departures_by_identity.entry(departed.object.identity()).or_default().push(departed);
    }
    for &index in &movable_sets {
        for arrived in objects_only_in(pairs[index].head.as_ref(), pairs[index].base.as_ref()) {
            let Some(candidates) = departures_by_identity.get(&arrived.identity()) else { continue };
            let departed =
                candidates.iter().find(|departed| departed.object.tree == arrived.tree).unwrap_or(&candidates[0]);
            if let Some(version) = &mut pairs[departed.pair_index].base {
                version.objects.retain(|object| object.identity() != departed.object.identity());
            }
            pairs[index].base.get_or_insert_default().objects.push(departed.object.clone());
        }
    }
}

/// An object that a set of manifests has in the base and not in the head.
struct DepartedObject {
    pair_index: usize,
    object: KubeObject,
}

/// Returns the objects that `version` has and `other` does not.
fn objects_only_in(
    version: Option<&ManifestSetVersion<'_>>,
    other: Option<&ManifestSetVersion<'_>>,
) -> Vec<KubeObject> {
    let in_other: HashSet<_> = other.iter().flat_map(|other| &other.objects).map(KubeObject::identity).collect();
    let objects = version.iter().flat_map(|version| &version.objects);
    objects.filter(|object| !in_other.contains(&object.identity())).cloned().collect()
}
