//! This file tells whether a release image is the very one that the inputs name. The images of one version differ by
//! architecture, and each lists other components, so each gives other names.

use super::reference::{ImageDigest, PullSpec};
use super::source::named_images;
use crate::input::bundle::InputBundle;
use crate::model::controller_config::ControllerConfigSpec;
use crate::model::kind::ObjectKind;
use crate::model::object::ObjectLookup;
use crate::model::status::NodeStatus;
use crate::model::words::distinct;
use crate::payload::images::{ImageList, OPERATOR_TAG};

/// What a release for all architectures calls its own.
pub const MULTI_ARCHITECTURE: &str = "multi";

/// How a release's tag ends for each architecture, with the name that images and nodes give it.
const TAG_SUFFIXES: [(&str, &str); 5] = [
    ("-x86_64", "amd64"),
    ("-aarch64", "arm64"),
    ("-ppc64le", "ppc64le"),
    ("-s390x", "s390x"),
    ("-multi", MULTI_ARCHITECTURE),
];

/// What a release image's source says about which image it is. An unpacked folder says nothing.
#[derive(Clone, Debug, Default)]
pub struct ImageIdentity {
    pub digest: Option<ImageDigest>,
    pub architecture: Option<String>,
}

/// How a release image differs from the one that the inputs are for.
#[derive(Debug, thiserror::Error)]
pub enum ImageMismatch {
    #[error("it is for {image}, and the inputs are for {inputs}; pass the release image for {inputs}")]
    Architecture { image: String, inputs: String },
    #[error(
        "its digest is {digest}, and the inputs name {named}; pass that image. If this is a copy of it in another \
         format, write it out with `mclens unpack` and pass the folder"
    )]
    Digest { digest: ImageDigest, named: PullSpec },
}

impl ImageIdentity {
    pub(super) fn from_pull_spec(spec: &PullSpec) -> Self {
        Self { digest: spec.digest().cloned(), architecture: architecture_in_tag(&spec.to_string()).map(Into::into) }
    }

    fn is_multi(&self) -> bool {
        self.architecture.as_deref() == Some(MULTI_ARCHITECTURE)
    }

    /// Fails if the control plane of `inputs` cannot run the image.
    pub fn check_hardware(&self, inputs: &InputBundle) -> Result<(), ImageMismatch> {
        if self.is_multi() {
            return Ok(());
        }
        self.check_architecture(control_plane_architecture(inputs).as_deref())
    }

    /// Fails if `inputs` are an install that will use another image. A cluster's dump has its own list of images, and
    /// takes none from the release image.
    pub fn check_install(&self, inputs: &InputBundle) -> Result<(), ImageMismatch> {
        if inputs.objects.last_with_kind(ObjectKind::ControllerConfig).is_some() {
            return Ok(());
        }
        let [named] = named_images(inputs)[..] else { return self.check_hardware(inputs) };
        let named_spec = PullSpec::parse(named);
        let digests = self.digest.as_ref().zip(named_spec.as_ref().and_then(PullSpec::digest));
        if digests.is_some_and(|(own, named)| own == named) {
            return Ok(());
        }
        self.check_architecture(architecture_in_tag(named))?;
        self.check_hardware(inputs)?;
        // A release for all architectures has one digest as a whole, and another for each of them.
        match (digests.map(|(own, _)| own.clone()), named_spec) {
            (Some(digest), Some(named)) if !self.is_multi() => Err(ImageMismatch::Digest { digest, named }),
            _ => Ok(()),
        }
    }

    fn check_architecture(&self, wanted: Option<&str>) -> Result<(), ImageMismatch> {
        match self.architecture.as_deref().zip(wanted) {
            Some((image, inputs)) if image != inputs => {
                Err(ImageMismatch::Architecture { image: image.to_owned(), inputs: inputs.to_owned() })
            }
            _ => Ok(()),
        }
    }
}

/// Whether the dump among `inputs` runs another image of the operator than the one in `images`.
pub fn runs_other_operator(inputs: &InputBundle, images: &ImageList) -> bool {
    let digest = |image: &str| PullSpec::parse(image)?.digest().cloned();
    let running = ControllerConfigSpec::find(&inputs.objects).and_then(|spec| digest(spec.operator_image()));
    running.zip(images.image(OPERATOR_TAG).and_then(digest)).is_some_and(|(running, listed)| running != listed)
}

fn architecture_in_tag(image: &str) -> Option<&'static str> {
    TAG_SUFFIXES.iter().find(|(suffix, _)| image.ends_with(suffix)).map(|(_, architecture)| *architecture)
}

/// Returns the architecture of the control plane, if its nodes or the install-config state just one.
fn control_plane_architecture(inputs: &InputBundle) -> Option<String> {
    let masters =
        inputs.objects.with_kind(ObjectKind::Node).filter(|node| NodeStatus::from_node(node).is_control_plane);
    let of_nodes = masters.map(|node| node.status().at("nodeInfo.architecture").text().to_owned());
    let configs = inputs.installs.iter().filter_map(|install| install.config());
    let of_installs = configs.map(|config| config.at("controlPlane.architecture").text().to_owned());
    let mut stated = distinct(of_nodes.chain(of_installs).filter(|architecture| !architecture.is_empty()));
    stated.pop().filter(|_| stated.is_empty())
}
