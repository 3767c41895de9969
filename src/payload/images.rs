//! This file reads a release's image list, which is the ImageStream in its file `image-references`.

use jiff::Timestamp;

use crate::input::relevance;
use crate::model::kind::ObjectKind;
use crate::model::object::KubeObject;
use crate::model::tree::JsonTree;

/// The tag of the operator's own image.
pub const OPERATOR_TAG: &str = "machine-config-operator";

/// The images of one release, each under a tag.
#[derive(Clone, Debug)]
pub struct ImageList(KubeObject);

impl ImageList {
    /// Returns `object` as an image list, if it is one. An ImageStream of an application is not.
    pub fn new(object: &KubeObject) -> Option<Self> {
        let is_image_list = object.kind == ObjectKind::ImageStream && relevance::affects_render(object);
        is_image_list.then(|| Self(object.clone()))
    }

    /// Returns the last image list among `objects`.
    pub fn find(objects: &[KubeObject]) -> Option<Self> {
        objects.iter().rev().find_map(Self::new)
    }

    /// Returns the version of the release, which is the list's name.
    pub fn version(&self) -> &str {
        self.0.name()
    }

    /// Returns when the release was made, if the list says.
    pub fn creation_time(&self) -> Option<Timestamp> {
        self.0.creation_time()
    }

    /// Returns the pull spec of the image with this tag.
    pub fn image(&self, tag: &str) -> Option<&str> {
        self.entry(tag)?.at("from.name").non_empty()
    }

    /// Returns the commit from which the operator's image was built.
    pub fn operator_commit(&self) -> Option<&str> {
        self.entry(OPERATOR_TAG)?.get("annotations").get("io.openshift.build.commit.id").non_empty()
    }

    fn entry(&self, tag: &str) -> Option<&JsonTree> {
        self.0.spec().get("tags").items().iter().find(|entry| entry.get("name").text() == tag)
    }
}
