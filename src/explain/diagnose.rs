//! From each change to its source, the object that feeds it and its known cause.

use super::causes::{CAUSES, Cause, Sign};
use super::feeds;
use crate::cluster::pools;
use crate::content::payload;
use crate::diff::attribute::attribute;
use crate::diff::change::{Change, Op, Subject};
use crate::diff::side::Side;
use crate::diff::{self, Options};
use crate::input::bundle::Bundle;
use crate::input::install::Install;
use crate::model::ignition::Ignition;
use crate::model::kind::Kind;
use crate::model::names::CONTROLLER_VERSION;
use crate::model::object::{Object, Objects};
use crate::model::release::Release;
use crate::model::target::Target;
use crate::model::tree::Tree;
use crate::render::prune;

#[derive(Clone, Debug)]
pub struct Diagnosed {
    pub change: Change,
    /// The cluster object or the manifest behind the source.
    pub fed_by: Option<String>,
    /// None for a deleted render, whose changes caused nothing.
    pub cause: Option<&'static Cause>,
}

pub struct Case<'a> {
    pub bundle: &'a Bundle,
    pub pool: &'a str,
    pub release: Release,
    pub lost: &'a Tree,
    /// The copy in which the lost render was found, if it was.
    pub lost_copy: Option<&'a Object>,
    pub baseline: &'a Object,
    pub baseline_spec: &'a Tree,
    pub is_bootstrap: bool,
}

impl Case<'_> {
    pub fn diagnose(&self, mut changes: Vec<Change>) -> Vec<Diagnosed> {
        let cluster = &self.bundle.objects;
        // For a deleted render, sources newer than the baseline may be what it lacks.
        let provenance =
            pools::provenance_of(cluster, self.pool, Some(self.baseline).filter(|_| self.is_bootstrap), self.release);
        attribute(&mut changes, &provenance, self.lost, self.baseline_spec);
        let installed: Vec<Object> = self.bundle.installs.iter().flat_map(Install::bootstrap_objects).collect();
        let mut from_install = changes.clone();
        attribute(
            &mut from_install,
            &pools::provenance_of(&installed, self.pool, None, self.release),
            self.lost,
            self.lost,
        );
        let diagnose = |(mut change, twin): (Change, Change)| {
            let manifest =
                twin.attribution.as_ref().and_then(|found| installed.named(Kind::MachineConfig, &found.source));
            let is_only_installed = change.attribution.is_none()
                || manifest.is_some_and(|manifest| cluster.named(Kind::MachineConfig, manifest.name()).is_none());
            if is_only_installed && manifest.is_some() {
                change.attribution = twin.attribution;
            }
            let source =
                change.attribution.as_ref().and_then(|found| cluster.named(Kind::MachineConfig, &found.source));
            let witness = Witness { case: self, change: &change, source, manifest, installed: &installed };
            let mut known = CAUSES.iter().filter(|_| self.is_bootstrap);
            let cause = known.find(|cause| cause.signs.iter().all(|sign| witness.shows(*sign)));
            let fed_by = manifest
                .map(|manifest| manifest.origin().to_string())
                .or_else(|| feeds::feed_of(&change, source, cluster));
            Diagnosed { change, fed_by, cause }
        };
        let mut diagnosed: Vec<Diagnosed> = changes.into_iter().zip(from_install).map(diagnose).collect();
        // A mere change of order or bytes beside a real change is its side effect.
        let lead = diagnosed.iter().filter_map(|one| one.cause).find(|cause| cause.explains_all);
        let first = diagnosed.first().filter(|first| first.change.semantic).and_then(|first| first.cause);
        for one in &mut diagnosed {
            one.cause = lead.or(first.filter(|_| !one.change.semantic)).or(one.cause);
        }
        diagnosed
    }
}

/// One change with all that its signs are read from.
struct Witness<'a> {
    case: &'a Case<'a>,
    change: &'a Change,
    source: Option<&'a Object>,
    manifest: Option<&'a Object>,
    installed: &'a [Object],
}

impl Witness<'_> {
    fn shows(&self, sign: Sign) -> bool {
        let Self { case, change, .. } = self;
        let holds_any = |text: &str, parts: &[&str]| parts.iter().any(|part| text.contains(part));
        let mut differences = change.details.iter().filter(|detail| detail.is_difference());
        match sign {
            Sign::Target(parts) => change.targets().any(|target| holds_any(&target.to_string(), parts)),
            Sign::Mentions(parts) => {
                differences.flat_map(|d| d.old.iter().chain(&d.new).chain([&d.key])).any(|text| holds_any(text, parts))
            }
            Sign::Source(parts) => {
                change.attribution.as_ref().is_some_and(|found| holds_any(&found.source, parts))
                    && self.source.is_some_and(Object::is_operator_made)
            }
            Sign::Has(op, subject) => change.has(op, subject),
            Sign::Lacks(op, subject) => !change.has(op, subject),
            Sign::Proxy => change.is_proxy(),
            Sign::EmptyAtBootstrap => Ignition::of_spec(case.lost)
                .file(&change.target.to_string())
                .is_none_or(|file| payload::text_of(file).is_some_and(|text| text.trim().is_empty())),
            Sign::OrderOnly => change.op == Op::Reordered,
            Sign::SameMeaning => !change.semantic,
            Sign::UsersSourceOnlyInCluster => {
                self.source.is_some_and(|source| !source.is_operator_made() && !self.reached_bootstrap(source))
            }
            Sign::OnlyAtBootstrap => {
                change.op == Op::Removed || change.semantic && differences.all(|detail| detail.op == Op::Removed)
            }
            Sign::LaterDocument => self.manifest.is_some_and(|manifest| {
                self.source.is_none()
                    && self
                        .installed
                        .iter()
                        .any(|other| other.file == manifest.file && other.tree.line < manifest.tree.line)
            }),
            Sign::DefinedTwice => self.manifest.is_some_and(|manifest| {
                self.installed.iter().filter(|other| other.identity() == manifest.identity()).count() > 1
            }),
            Sign::Pruned => self.is_pruned(),
            Sign::RepeatedArgument => {
                let has =
                    |spec: &Tree, argument: &str| spec.get("kernelArguments").strings().any(|own| own == argument);
                change.target.is_field("kernelArguments")
                    && differences.all(|d| {
                        d.subject == Subject::Argument && has(case.lost, &d.key) && has(case.baseline_spec, &d.key)
                    })
            }
            Sign::OtherController => {
                let commits = case
                    .lost_copy
                    .and_then(|copy| copy.annotation(CONTROLLER_VERSION))
                    .zip(case.baseline.annotation(CONTROLLER_VERSION));
                commits.is_some_and(|(lost, baseline)| lost != baseline)
            }
            Sign::In(feature) => case.release.has(feature),
            Sign::NotIn(feature) => !case.release.has(feature),
        }
    }

    /// Whether the lost render shows any trace of `source`. If it does, the source was edited and not added.
    fn reached_bootstrap(&self, source: &Object) -> bool {
        let (own, lost) = (Ignition::of_spec(source.spec()), Ignition::of_spec(self.case.lost));
        let is_shared = |path: &str| {
            let others = self
                .case
                .bundle
                .objects
                .sources()
                .filter(|other| other.name() != source.name() && other.role() == source.role());
            others.into_iter().any(|other| Ignition::of_spec(other.spec()).file(path).is_some())
        };
        source.name().ends_with("-ssh") && source.name().starts_with("99-")
            || self.manifest.is_some()
            || own.files().any(|file| {
                lost.file(file.path()).is_some_and(|theirs| {
                    theirs.contents().source() == file.contents().source() || !is_shared(file.path())
                })
            })
            || own.units().any(|unit| {
                unit.contents().is_some()
                    && lost.units().any(|theirs| theirs.name() == unit.name() && theirs.contents() == unit.contents())
            })
            || source
                .spec()
                .get("kernelArguments")
                .items()
                .iter()
                .any(|argument| self.case.lost.get("kernelArguments").items().contains(argument))
    }

    fn is_pruned(&self) -> bool {
        let mut pruned = self.case.lost.clone();
        if prune::prune(&mut pruned, self.case.release).is_empty() {
            return false;
        }
        let lost = diff::compare(&Side::computed("", self.case.lost), &Side::computed("", &pruned), Options::default());
        let is_same = |target: &Target| *target == self.change.target;
        lost.changes.iter().any(|change| change.targets().any(is_same))
    }
}
