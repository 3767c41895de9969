//! Which set of manifests in the base became which in the head.

use std::collections::{HashMap, HashSet};

use crate::generate;
use crate::input::bundle::InputBundle;
use crate::input::relevance;
use crate::input::repository::KustomizeOverlay;
use crate::model::caveat::CaveatReason;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectSource};

/// One version of a set of manifests.
#[derive(Default)]
pub struct ManifestSetVersion<'a> {
    pub overlay: Option<&'a KustomizeOverlay>,
    pub objects: Vec<KubeObject>,
    /// What its policies say that the cluster must not have.
    pub forbidden: Vec<&'a KubeObject>,
    /// The files whose policies take their objects with them when they go.
    pruning: HashSet<&'a str>,
}

impl ManifestSetVersion<'_> {
    /// Whether the cluster loses `object` when the set no longer has it.
    pub fn owns(&self, object: &KubeObject) -> bool {
        !object.is_in_policy() || self.pruning.contains(&*object.file)
    }
}

#[derive(Default)]
pub struct ManifestSetPair<'a> {
    pub base: Option<ManifestSetVersion<'a>>,
    pub head: Option<ManifestSetVersion<'a>>,
}

impl ManifestSetPair<'_> {
    fn is_lasting_overlay(&self) -> bool {
        [&self.base, &self.head].iter().all(|side| side.as_ref().is_some_and(|version| version.overlay.is_some()))
    }
}

/// A repository holds much else, and ConfigMaps and Secrets of every sort.
fn is_planned(object: &KubeObject) -> bool {
    let is_ours = matches!(
        object.kind,
        ObjectKind::MachineConfig | ObjectKind::Pool | ObjectKind::Node | ObjectKind::MachineConfiguration
    );
    is_ours
        || generate::reads().any(|read| read.is_about(object))
        || object.kind == ObjectKind::ConfigMap && relevance::affects_render(object)
}

fn planned(objects: impl Iterator<Item = KubeObject>) -> Vec<KubeObject> {
    let is_manifest = |object: &KubeObject| matches!(object.source, ObjectSource::Manifest | ObjectSource::ClusterDump);
    let mut objects: Vec<KubeObject> = objects
        .filter(|object| is_manifest(object) && is_planned(object) && object.render_name().is_none())
        .map(|object| KubeObject { source: ObjectSource::Manifest, ..object })
        .collect();
    objects.sort_by_key(|object| object.input_index);
    objects
}

/// The plain files, with what lies in installs and dumps, and then each overlay.
fn versions(bundle: &InputBundle) -> Vec<ManifestSetVersion<'_>> {
    let files: Vec<_> = bundle.loose_files.iter().collect();
    let is_loose: HashSet<&str> = files.iter().map(|file| &*file.place.display_path).collect();
    let dumped = bundle.objects.iter().filter(|object| !is_loose.contains(&*object.file)).cloned();
    let installed = bundle.installs.iter().flat_map(|install| install.cluster_objects());
    let mut versions = vec![ManifestSetVersion::default()];
    for set in bundle.repository.manifest_sets(&files) {
        let pruning =
            set.files.iter().filter(|file| file.source_facts.prunes).map(|file| &*file.place.display_path).collect();
        let forbidden = set.deletions().map(|deletion| &deletion.object).collect();
        let version =
            ManifestSetVersion { overlay: set.overlay, objects: planned(set.objects().cloned()), forbidden, pruning };
        if set.overlay.is_none() { versions[0] = version } else { versions.push(version) }
    }
    versions[0].objects.extend(planned(dumped.chain(installed)));
    versions
        .retain(|version| version.overlay.is_some() || !version.objects.is_empty() || !version.forbidden.is_empty());
    versions
}

/// The overlays that hold none of our kinds in `bundle`, and some on the other side. They have lasted all the same.
fn bare_twins<'a>(bundle: &'a InputBundle, others: &[ManifestSetVersion<'_>]) -> Vec<ManifestSetVersion<'a>> {
    let paths: HashSet<&str> = others.iter().filter_map(|other| Some(other.overlay?.path.as_str())).collect();
    let twins = bundle.repository.irrelevant_overlays.iter().filter(|bare| paths.contains(bare.path.as_str()));
    twins.map(|overlay| ManifestSetVersion { overlay: Some(overlay), ..ManifestSetVersion::default() }).collect()
}

/// With a caveat for each set whose objects are gone, and may yet not be deleted.
pub fn pairs<'a>(
    base: Option<&'a InputBundle>,
    head: &'a InputBundle,
) -> (Vec<ManifestSetPair<'a>>, Vec<CaveatReason>) {
    let (mut old, mut new) = (base.map(versions).unwrap_or_default(), versions(head));
    if let Some(base) = base {
        let (formerly_bare, now_bare) = (bare_twins(base, &new), bare_twins(head, &old));
        old.extend(formerly_bare);
        new.extend(now_bare);
    }
    let are_lone = old.len() == 1 && new.len() == 1;
    let path = |version: &ManifestSetVersion<'a>| version.overlay.map(|overlay| &overlay.path);
    let mut pairs = Vec::new();
    for version in new {
        let earlier = old.iter().position(|earlier| are_lone || path(earlier) == path(&version));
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

/// An object that leaves the plain files or a vanished overlay, for the plain files or a new overlay, has only moved.
///
/// An overlay that both sides have stands for a cluster. What it gains or loses is a change, whatever the others do.
fn follow_moves(pairs: &mut [ManifestSetPair<'_>]) {
    let only_in = |own: &Option<ManifestSetVersion<'_>>, other: &Option<ManifestSetVersion<'_>>| -> Vec<KubeObject> {
        let others: HashSet<_> = other.iter().flat_map(|version| &version.objects).map(KubeObject::identity).collect();
        let objects = own.iter().flat_map(|version| &version.objects);
        objects.filter(|object| !others.contains(&object.identity())).cloned().collect()
    };
    let open: Vec<usize> = (0..pairs.len()).filter(|index| !pairs[*index].is_lasting_overlay()).collect();
    let left: Vec<(usize, KubeObject)> = open
        .iter()
        .flat_map(|&index| {
            only_in(&pairs[index].base, &pairs[index].head).into_iter().map(move |object| (index, object))
        })
        .collect();
    let mut leavers: HashMap<_, Vec<&(usize, KubeObject)>> = HashMap::new();
    left.iter().for_each(|leaver| leavers.entry(leaver.1.identity()).or_default().push(leaver));
    for &index in &open {
        for arrived in only_in(&pairs[index].head, &pairs[index].base) {
            let Some(candidates) = leavers.get(&arrived.identity()) else { continue };
            let (from, old) = candidates.iter().find(|(_, old)| old.tree == arrived.tree).unwrap_or(&candidates[0]);
            if let Some(version) = &mut pairs[*from].base {
                version.objects.retain(|object| object.identity() != old.identity());
            }
            pairs[index].base.get_or_insert_default().objects.push(old.clone());
        }
    }
}
