//! Which release the inputs belong to.

use crate::input::bundle::InputBundle;
use crate::input::install::InstallFiles;
use crate::model::caveat::CaveatReason;
use crate::model::kind::ObjectKind;
use crate::model::names::RELEASE_VERSION;
use crate::model::object::{KubeObject, ObjectLookup, ObjectSource};
use crate::model::release::{Release, ReleaseVersion};
use crate::model::well_known_objects::INSTALLER_VERSION_MAPS;

use crate::payload::images::ImageList;
use crate::render::identify::annotated_release;
use crate::render::name::releases_by_shape;

/// The version that the user gave or the inputs show.
#[derive(Clone, Debug)]
pub struct DetectedRelease {
    pub version: ReleaseVersion,
    /// Where the version was found, for reports.
    pub from: String,
    pub is_given: bool,
    /// Other releases that the same evidence allows.
    pub(super) alternatives: Vec<Release>,
    /// The z-stream number is the operator's own. An installer, for one, calls itself `.0` in every z-stream.
    is_exact: bool,
}

impl DetectedRelease {
    fn new(version: ReleaseVersion, from: &str) -> Self {
        let alternatives = version.release.other_variant().into_iter().collect();
        Self { version, from: from.to_owned(), is_given: false, alternatives, is_exact: false }
    }

    pub fn given(version: ReleaseVersion) -> Self {
        // A z-stream number does not say which variant it is; `4.16` and `4.16-early` do.
        let is_variant = version.text == version.release.to_string();
        let mut detected = Self { is_given: true, is_exact: true, ..Self::new(version, "--release") };
        if is_variant {
            detected.alternatives.clear();
        }
        detected
    }

    pub fn release(&self) -> Release {
        self.version.release
    }

    /// The operator's full version, if that is what was found.
    pub(super) fn exact_version(&self) -> Option<&str> {
        let is_full = ReleaseVersion::parse_numbers(&self.version.text).len() >= 3;
        (self.is_exact && is_full).then_some(&self.version.text)
    }

    /// Returns the caveat for a version that is newer than the release table.
    pub fn caveat(&self) -> Option<CaveatReason> {
        let version = self.version.text.clone();
        self.version.beyond_table.then(|| CaveatReason::ReleaseTooNew { version, treated_as: self.release() })
    }
}

pub fn detect(bundle: &InputBundle) -> Option<DetectedRelease> {
    let objects = &bundle.objects;
    let renders = bundle.configs().filter(|config| config.render_name().is_some());
    let newest = renders.max_by_key(|render| (render.source != ObjectSource::HostCopy, render.creation_time()));
    let stated = |kind, route: &str| objects.last_with_kind(kind)?.tree.at(route).text().parse().ok();
    let operator =
        objects.last_with_kind(ObjectKind::ClusterOperator).map(|operator| operator.status().get("versions").items());
    let operator = operator.into_iter().flatten().find(|entry| entry.get("name").text() == "operator");
    let controller: Option<ReleaseVersion> = objects
        .last_with_kind(ObjectKind::ControllerConfig)
        .and_then(|config| config.annotation(RELEASE_VERSION)?.parse().ok());
    // During an upgrade the cluster's version runs ahead of the operator's, so the operator's own words come first.
    let clues = [
        (controller.clone(), "the ControllerConfig"),
        (newest.and_then(annotated_release), "the newest render's annotation"),
        (operator.and_then(|entry| entry.get("version").text().parse().ok()), "the machine-config ClusterOperator"),
        (stated(ObjectKind::ClusterVersion, "status.desired.version"), "the ClusterVersion"),
    ];
    let history = objects
        .last_with_kind(ObjectKind::ClusterVersion)
        .into_iter()
        .flat_map(|version| version.status().get("history").items());
    let mut clues: Vec<(ReleaseVersion, &str)> =
        clues.into_iter().filter_map(|(version, from)| Some((version?, from))).collect();
    clues.extend(
        history.filter_map(|entry| Some((entry.get("version").text().parse().ok()?, "the ClusterVersion's history"))),
    );
    clues.extend(bundle.installs.iter().filter_map(of_install));
    clues.extend(
        bundle
            .reports
            .iter()
            .filter_map(|(reports, _)| Some((reports.version.clone()?, "the installer's or operator's message"))),
    );
    clues.extend(objects.iter().find_map(of_manifest));

    let by_shape = newest.map(|render| releases_by_shape(render.spec())).unwrap_or_default();
    let fits = |version: &ReleaseVersion| {
        by_shape.is_empty()
            || version.beyond_table
            || by_shape.iter().any(|shape| *shape == version.release || shape.other_variant() == Some(version.release))
    };
    match clues.into_iter().find(|(version, _)| fits(version)) {
        Some((version, from)) => Some(DetectedRelease {
            is_exact: controller.as_ref() == Some(&version),
            ..DetectedRelease::new(version, from)
        }),
        None => of_shape(&by_shape),
    }
}

/// Returns the version that made a dump's generated configs, if the dump names one and none that it names is `release`.
pub fn other_version_of_dump(objects: &[KubeObject], release: Release) -> Option<String> {
    let stated = |kind, route: &str| objects.last_with_kind(kind)?.tree.at(route).non_empty();
    let annotated = objects
        .iter()
        .filter(|object| matches!(object.kind, ObjectKind::ControllerConfig | ObjectKind::MachineConfig))
        .filter_map(|object| object.annotation(RELEASE_VERSION));
    let versions: Vec<&str> =
        stated(ObjectKind::ClusterVersion, "status.desired.version").into_iter().chain(annotated).collect();
    if versions.iter().any(|version| release.may_be_version(version)) {
        return None;
    }
    versions.first().map(|version| (*version).to_owned())
}

fn of_shape(releases: &[Release]) -> Option<DetectedRelease> {
    let (&newest, older) = releases.split_last()?;
    let oldest = older.iter().find(|release| !release.is_early()).filter(|oldest| **oldest != newest);
    let text = oldest.map_or_else(|| newest.to_string(), |oldest| format!("{oldest} to {newest}"));
    let version = ReleaseVersion { text, ..newest.into() };
    Some(DetectedRelease {
        alternatives: older.iter().rev().copied().collect(),
        ..DetectedRelease::new(version, "the fields of a render")
    })
}

fn of_install(install: &InstallFiles) -> Option<(ReleaseVersion, &'static str)> {
    let objects = install.assets.iter().flat_map(|asset| asset.objects());
    let tagged =
        install.release_image().and_then(tag_version).map(|version| (version, "the release image in bootstrap.ign"));
    tagged.or_else(|| {
        objects
            .filter_map(|object| of_manifest(&object))
            .min_by_key(|(version, _)| std::cmp::Reverse(version.text.len()))
    })
}

fn of_manifest(object: &KubeObject) -> Option<(ReleaseVersion, &'static str)> {
    match (object.kind, object.name()) {
        (ObjectKind::ConfigMap, name) if INSTALLER_VERSION_MAPS.contains(&name) => {
            Some((object.tree.at("data.version").text().parse().ok()?, "the installer's version ConfigMap"))
        }
        (ObjectKind::ImageStream, _) => {
            Some((ImageList::new(object)?.version().parse().ok()?, "the release's image list"))
        }
        (ObjectKind::ClusterVersion, _) => Some((
            object.spec().get("channel").text().rsplit('-').next()?.parse().ok()?,
            "the ClusterVersion's channel",
        )),
        _ if object.kind_name() == "ClusterImageSet" => {
            Some((tag_version(object.spec().get("releaseImage").text())?, "the ClusterImageSet"))
        }
        _ => None,
    }
}

/// `…/ocp-release:4.16.3-x86_64`.
fn tag_version(image: &str) -> Option<ReleaseVersion> {
    image.rsplit_once(':')?.1.split('-').next()?.parse().ok()
}
