//! This file detects which OpenShift release the inputs belong to. [`detect`] collects every version that they state,
//! and takes the most reliable one that fits the fields of the newest render.

use crate::input::bundle::InputBundle;
use crate::input::install::InstallFiles;
use crate::input::site::ZtpSite;
use crate::model::caveat::CaveatReason;
use crate::model::kind::ObjectKind;
use crate::model::names::RELEASE_VERSION;
use crate::model::object::{KubeObject, ObjectLookup, ObjectSource};
use crate::model::release::{Release, ReleaseVersion};
use crate::model::well_known_objects::INSTALLER_VERSION_MAPS;

use crate::payload::images::ImageList;
use crate::render::identify::annotated_release;
use crate::render::name::releases_by_shape;

// Places where a version is found, in the words of a report.
const RENDER_FIELDS: &str = "the fields of a render";
const BOOTSTRAP_IMAGE: &str = "the release image in bootstrap.ign";
const IMAGE_SET: &str = "the ClusterImageSet";

/// The version that the user gave or the inputs show.
#[derive(Clone, Debug)]
pub struct DetectedRelease {
    pub version: ReleaseVersion,
    /// Where the version was found, for reports.
    pub from: String,
    /// Whether the user named the version with `--release`.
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

    /// Returns the release that the user named with `--release`.
    pub fn given(version: ReleaseVersion) -> Self {
        // A z-stream number does not say which variant it is; `4.16` and `4.16-early` do.
        let is_variant = version.text == version.release.to_string();
        let mut detected = Self { is_given: true, is_exact: true, ..Self::new(version, "--release") };
        if is_variant {
            detected.alternatives.clear();
        }
        detected
    }

    /// Returns the release of a release image. It is exact, so only the variant can come from what was `detected`.
    pub fn from_release_image(version: ReleaseVersion, detected: Option<&Self>) -> Self {
        let mut from_image = Self { is_exact: true, ..Self::new(version, "the release image") };
        if let Some(given) = detected.filter(|detected| detected.is_given) {
            from_image.is_given = true;
            from_image.version.release = given.release();
            from_image.alternatives.clone_from(&given.alternatives);
        }
        from_image
    }

    /// Whether a release image of this `version` can be the one that was detected.
    pub fn allows_image_version(&self, version: &ReleaseVersion) -> bool {
        if self.from == RENDER_FIELDS {
            let mut releases = self.alternatives.iter().copied().chain([self.release()]);
            return releases.any(|release| release.may_be_version(&version.text));
        }
        if let Some(exact) = self.exact_version() {
            return exact == version.text;
        }
        let stated = ReleaseVersion::parse_numbers(&self.version.text);
        // These name the image itself, and so know its z-stream. Others may not.
        let known_numbers = if [BOOTSTRAP_IMAGE, IMAGE_SET].contains(&self.from.as_str()) { 3 } else { 2 };
        stated.iter().zip(ReleaseVersion::parse_numbers(&version.text)).take(known_numbers).all(|(a, b)| *a == b)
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

/// A version that the inputs state.
struct VersionClue {
    version: ReleaseVersion,
    /// Where the version was found, in the words of a report.
    from: &'static str,
}

impl VersionClue {
    fn parse(text: &str, from: &'static str) -> Option<Self> {
        Some(Self { version: text.parse().ok()?, from })
    }

    /// Reads the version in the tag of an image, such as `…/ocp-release:4.16.3-x86_64`.
    fn from_image_tag(image: &str, from: &'static str) -> Option<Self> {
        let (_, tag) = image.rsplit_once(':')?;
        // What follows the numbers is an architecture, except in OKD, where it is part of the version.
        Self::parse(if tag.contains("okd") { tag } else { tag.split('-').next()? }, from)
    }
}

/// Returns the release of the inputs. If no stated version fits the newest render, the render's fields decide.
pub fn detect(bundle: &InputBundle) -> Option<DetectedRelease> {
    let renders = bundle.configs().filter(|config| config.render_name().is_some());
    let newest_render = renders.max_by_key(|render| (render.source != ObjectSource::HostCopy, render.creation_time()));
    let possible_releases = newest_render.map(|render| releases_by_shape(render.spec())).unwrap_or_default();
    let clues = collect_clues(bundle, newest_render);
    let Some(clue) = clues.into_iter().find(|clue| fits_render(&clue.version, &possible_releases)) else {
        return detect_from_render_fields(&possible_releases);
    };
    let is_exact = controller_config_clue(&bundle.objects).is_some_and(|controller| controller.version == clue.version);
    Some(DetectedRelease { is_exact, ..DetectedRelease::new(clue.version, clue.from) })
}

/// Whether `version` can have made a render whose fields allow only `possible_releases`. An empty list allows any.
fn fits_render(version: &ReleaseVersion, possible_releases: &[Release]) -> bool {
    if possible_releases.is_empty() || version.beyond_table {
        return true;
    }
    possible_releases
        .iter()
        .any(|release| *release == version.release || release.other_variant() == Some(version.release))
}

/// Returns every version that the inputs state, the most reliable first.
fn collect_clues(bundle: &InputBundle, newest_render: Option<&KubeObject>) -> Vec<VersionClue> {
    let objects = &bundle.objects;
    let mut clues = Vec::new();
    // During an upgrade the cluster's version runs ahead of the operator's, so the operator's own words come first.
    clues.extend(controller_config_clue(objects));
    if let Some(version) = newest_render.and_then(annotated_release) {
        clues.push(VersionClue { version, from: "the newest render's annotation" });
    }
    clues.extend(cluster_operator_clue(objects));
    if let Some(cluster_version) = objects.last_with_kind(ObjectKind::ClusterVersion) {
        let desired = cluster_version.tree.at("status.desired.version").text();
        clues.extend(VersionClue::parse(desired, "the ClusterVersion"));
        for entry in cluster_version.status().get("history").items() {
            clues.extend(VersionClue::parse(entry.get("version").text(), "the ClusterVersion's history"));
        }
    }
    for install in &bundle.installs {
        clues.extend(match okd_suffix(install) {
            Some(suffix) => okd_install_clue(install, bundle, suffix),
            None => install_clue(install),
        });
    }
    for (reports, _) in &bundle.reports {
        if let Some(version) = reports.version.clone() {
            clues.push(VersionClue { version, from: "the installer's or operator's message" });
        }
    }
    clues.extend(objects.iter().find_map(manifest_clue));
    clues.extend(sites_clue(&bundle.repository.sites));
    clues
}

fn controller_config_clue(objects: &[KubeObject]) -> Option<VersionClue> {
    let config = objects.last_with_kind(ObjectKind::ControllerConfig)?;
    VersionClue::parse(config.annotation(RELEASE_VERSION)?, "the ControllerConfig")
}

fn cluster_operator_clue(objects: &[KubeObject]) -> Option<VersionClue> {
    let versions = objects.last_with_kind(ObjectKind::ClusterOperator)?.status().get("versions").items();
    let entry = versions.iter().find(|entry| entry.get("name").text() == "operator")?;
    VersionClue::parse(entry.get("version").text(), "the machine-config ClusterOperator")
}

/// Returns the version that made a dump's generated configs, if the dump names one and none that it names is `release`.
pub fn other_version_of_dump(objects: &[KubeObject], release: Release) -> Option<String> {
    let cluster_version = objects.last_with_kind(ObjectKind::ClusterVersion);
    let desired = cluster_version.and_then(|object| object.tree.at("status.desired.version").non_empty());
    let annotated = objects
        .iter()
        .filter(|object| matches!(object.kind, ObjectKind::ControllerConfig | ObjectKind::MachineConfig))
        .filter_map(|object| object.annotation(RELEASE_VERSION));
    let versions: Vec<&str> = desired.into_iter().chain(annotated).collect();
    if versions.iter().any(|version| release.may_be_version(version)) {
        return None;
    }
    versions.first().map(|version| (*version).to_owned())
}

/// Takes the newest of the `releases` that a render's fields allow, and keeps the others as alternatives.
fn detect_from_render_fields(releases: &[Release]) -> Option<DetectedRelease> {
    let (&newest, older) = releases.split_last()?;
    let oldest = older.iter().find(|release| !release.is_early()).filter(|oldest| **oldest != newest);
    let text = oldest.map_or_else(|| newest.to_string(), |oldest| format!("{oldest} to {newest}"));
    let version = ReleaseVersion { text, ..newest.into() };
    Some(DetectedRelease {
        alternatives: older.iter().rev().copied().collect(),
        ..DetectedRelease::new(version, RENDER_FIELDS)
    })
}

/// Returns the version of an install's release image, or else the most precise one in its manifests.
fn install_clue(install: &InstallFiles) -> Option<VersionClue> {
    if let Some(image) = install.release_image()
        && let Some(clue) = VersionClue::from_image_tag(image, BOOTSTRAP_IMAGE)
    {
        return Some(clue);
    }
    let objects = install.assets.iter().flat_map(|asset| asset.objects());
    objects.filter_map(|object| manifest_clue(&object)).min_by_key(|clue| std::cmp::Reverse(clue.version.text.len()))
}

/// Returns what OKD's versions have after their numbers, if the install is one of OKD. Its update channel shows that.
fn okd_suffix(install: &InstallFiles) -> Option<&'static str> {
    let cluster_version = install.object_in_fixed_file("cvo-overrides.yaml")?;
    match cluster_version.spec().get("channel").text() {
        "stable-4" => Some("okd"),
        channel if channel.starts_with("stable-scos-") => Some("okd-scos"),
        _ => None,
    }
}

/// Returns the version of an install of OKD. Its channel has no minor number and its installer mostly calls itself
/// `unreleased` in the manifests, so the installer's log is asked first.
fn okd_install_clue(install: &InstallFiles, bundle: &InputBundle, suffix: &str) -> Option<VersionClue> {
    let mut logged = bundle.reports.iter().filter_map(|(reports, _)| reports.version.clone());
    let from_log =
        logged.find(ReleaseVersion::is_okd).map(|version| VersionClue { version, from: "the installer's log" });
    let clue = from_log.or_else(|| install_clue(install))?;
    if clue.version.is_okd() {
        return Some(clue);
    }
    let numbers = ReleaseVersion::parse_numbers(&clue.version.text);
    VersionClue::parse(&format!("{}.{}.0-{suffix}", numbers.first()?, numbers.get(1)?), clue.from)
}

/// Returns the release in the names of the sites' ClusterImageSets, such as `openshift-4.18` or `img4.18.3-x86-64`, if
/// all agree. The ClusterImageSets themselves are on the hub.
fn sites_clue(sites: &[ZtpSite]) -> Option<VersionClue> {
    let mut versions = sites.iter().map(|site| minor_version_in_name(site.image_set_name()));
    let first = versions.next()??;
    let do_all_agree = versions.all(|other| other.as_ref() == Some(&first));
    VersionClue::parse(&first, "the name of the site's ClusterImageSet").filter(|_| do_all_agree)
}

fn minor_version_in_name(name: &str) -> Option<String> {
    let numbers = name.split(|c: char| !c.is_ascii_digit() && c != '.').find(|part| part.contains('.'))?;
    let mut numbers = numbers.split('.');
    Some(format!("{}.{}", numbers.next()?, numbers.next()?))
}

fn manifest_clue(object: &KubeObject) -> Option<VersionClue> {
    match object.kind {
        ObjectKind::ConfigMap if INSTALLER_VERSION_MAPS.contains(&object.name()) => {
            VersionClue::parse(object.tree.at("data.version").text(), "the installer's version ConfigMap")
        }
        ObjectKind::ImageStream => VersionClue::parse(ImageList::new(object)?.version(), "the release's image list"),
        ObjectKind::ClusterVersion => {
            let channel = object.spec().get("channel").text();
            VersionClue::parse(channel.rsplit('-').next()?, "the ClusterVersion's channel")
        }
        _ if object.kind_name() == "ClusterImageSet" => {
            VersionClue::from_image_tag(object.spec().get("releaseImage").text(), IMAGE_SET)
        }
        _ => None,
    }
}
