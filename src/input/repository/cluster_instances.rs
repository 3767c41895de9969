//! Finds the sites that ClusterInstances describe, and gives each the extra manifests of the ConfigMaps that it names.
//! This is done last, since a ConfigMap may be in another input, or come out of an overlay's build.

use std::collections::HashMap;

use super::ManifestRepository;
use crate::input::file::InputFile;
use crate::input::site::{SiteKind, ZtpSite};
use crate::input::source_facts::{ConfigMapContents, UnopenedReason, UnopenedSource};
use crate::model::object::{KubeObject, ObjectWrapper};

/// A ConfigMap of the repository, with the index of the overlay that it belongs to.
pub type PlacedConfigMap = (ConfigMapContents, Option<usize>);

/// Returns the ConfigMaps that `file` held when it was parsed. Most are dropped later, as they affect no render.
pub fn config_maps_in(file: &InputFile) -> impl Iterator<Item = PlacedConfigMap> {
    file.source_facts.config_maps.iter().map(|config_map| (config_map.clone(), file.source_facts.overlay))
}

/// Adds to `repository` the sites of the ClusterInstances in `files`, which are as they will be applied.
pub fn add_sites(files: &[&InputFile], config_maps: &[PlacedConfigMap], repository: &mut ManifestRepository) {
    let mut config_maps_by_name: HashMap<&str, Vec<&PlacedConfigMap>> = HashMap::new();
    for placed in config_maps {
        config_maps_by_name.entry(&placed.0.name).or_default().push(placed);
    }
    let traced = TracedManifests::new(files);
    for file in files {
        let overlay = file.source_facts.overlay;
        let instances = file.objects.iter().filter(|object| is_cluster_instance(object));
        for mut site in instances.flat_map(ZtpSite::all_from_object) {
            for reference in site.settings.get("extraManifestsRefs").items() {
                let name = reference.get("name").text();
                let candidates = config_maps_by_name.get(name).map_or(&[][..], Vec::as_slice);
                // An overlay that was not built has a caveat of its own.
                let may_be_in_unbuilt_overlay = overlay.is_some_and(|index| !repository.overlays[index].is_built);
                if let Some((config_map, overlay)) = choose_config_map(candidates, &site.object, overlay) {
                    site.manifests.extend(config_map.objects.iter().map(|object| traced.find(object, *overlay)));
                } else if !may_be_in_unbuilt_overlay {
                    repository.unopened.push(UnopenedSource {
                        origin: site.object.origin_on_line(reference.line),
                        reason: UnopenedReason::NoExtraManifestMap(name.to_owned()),
                    });
                }
            }
            repository.sites.push(site);
        }
    }
    // The site itself is not judged again, but a changed ConfigMap of its extra manifests is still only for an install.
    let untouched_instances = repository.untouched_objects.iter().filter(|object| is_cluster_instance(object));
    for reference in untouched_instances.flat_map(|instance| instance.spec().get("extraManifestsRefs").items()) {
        for (config_map, overlay) in config_maps_by_name.get(reference.get("name").text()).into_iter().flatten() {
            repository
                .untouched_site_manifests
                .extend(config_map.objects.iter().map(|object| traced.find(object, *overlay)));
        }
    }
}

fn is_cluster_instance(object: &KubeObject) -> bool {
    SiteKind::recognise(&object.tree) == Some(SiteKind::ClusterInstance)
}

/// Picks the ConfigMap that `instance` means among those of the right name. It must be in the instance's namespace, but
/// a manifest may leave that to `oc apply -n`. Of several, that of the same overlay wins, and then the nearest.
fn choose_config_map<'a>(
    candidates: &[&'a PlacedConfigMap],
    instance: &KubeObject,
    instance_overlay: Option<usize>,
) -> Option<&'a PlacedConfigMap> {
    let namespace = instance.namespace();
    let fitting = candidates.iter().copied().filter(|(config_map, _)| {
        namespace.is_empty() || config_map.namespace.is_empty() || config_map.namespace == namespace
    });
    fitting.max_by_key(|(config_map, overlay)| {
        let shared_folders = config_map.file.split('/').zip(instance.file.split('/')).take_while(|(a, b)| a == b);
        (*overlay == instance_overlay, config_map.namespace == namespace, shared_folders.count())
    })
}

/// The extra manifests of the overlays, by overlay and name. Those that a build has left alone point at the files that
/// the user wrote, and no longer at the build's output.
struct TracedManifests<'a>(HashMap<(usize, &'a str), Vec<&'a KubeObject>>);

impl<'a> TracedManifests<'a> {
    fn new(files: &[&'a InputFile]) -> Self {
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        for file in files {
            let Some(overlay) = file.source_facts.overlay else { continue };
            for object in file.objects.iter().filter(|object| object.wrapper == Some(ObjectWrapper::Ztp)) {
                by_name.entry((overlay, object.name())).or_default().push(object);
            }
        }
        Self(by_name)
    }

    fn find(&self, object: &KubeObject, overlay: Option<usize>) -> KubeObject {
        let namesakes = overlay.and_then(|overlay| self.0.get(&(overlay, object.name())));
        let mut equals = namesakes.into_iter().flatten().copied().filter(|other| other.tree == object.tree);
        let is_in_same_place = |other: &&KubeObject| other.origin() == object.origin();
        equals.clone().find(is_in_same_place).or_else(|| equals.next()).unwrap_or(object).clone()
    }
}
