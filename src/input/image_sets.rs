//! Notes which release images the ClusterImageSets among the inputs name. Such a set affects no render, so its object is
//! dropped early, but it tells which release image an agent-based or ZTP install will use.

use crate::model::object::KubeObject;
use crate::model::words::distinct;

/// The fields by which an agent-based or ZTP install names its ClusterImageSet.
const REFERENCE_FIELDS: [&str; 2] = ["imageSetRef.name", "clusterImageSetNameRef"];

#[derive(Clone, Debug)]
struct ClusterImageSet {
    name: String,
    release_image: String,
}

/// The ClusterImageSets of one file or of all inputs, and the names by which installs refer to any.
#[derive(Clone, Debug, Default)]
pub struct ImageSetFacts {
    sets: Vec<ClusterImageSet>,
    wanted_names: Vec<String>,
}

impl ImageSetFacts {
    pub(super) fn from_objects(objects: &[KubeObject]) -> Self {
        let mut facts = Self::default();
        for object in objects {
            let spec = object.spec();
            if object.kind_name() == "ClusterImageSet"
                && let Some(image) = spec.get("releaseImage").non_empty()
            {
                facts.sets.push(ClusterImageSet { name: object.name().to_owned(), release_image: image.to_owned() });
            }
            // A SiteConfig may name another set for each of its clusters.
            for settings in [spec].into_iter().chain(spec.get("clusters").items()) {
                let names = REFERENCE_FIELDS.iter().filter_map(|route| settings.at(route).non_empty());
                facts.wanted_names.extend(names.map(str::to_owned));
            }
        }
        facts
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.sets.extend_from_slice(&other.sets);
        self.wanted_names.extend_from_slice(&other.wanted_names);
    }

    /// Returns the images of the sets that an install refers to, or of all sets if nothing refers to any.
    pub fn release_images(&self) -> Vec<&str> {
        let is_wanted = |set: &&ClusterImageSet| self.wanted_names.is_empty() || self.wanted_names.contains(&set.name);
        distinct(self.sets.iter().filter(is_wanted).map(|set| set.release_image.as_str()))
    }
}
