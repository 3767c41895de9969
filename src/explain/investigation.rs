//! From a missing name to an incident: get the lost render, choose its baseline, and compare the two.

use jiff::Timestamp;

use super::causes;
use super::causes::case::{Case, Setter};
use super::diagnose::diagnose;
use super::fate;
use super::incident::{How, Incident, IncidentKind, Missing, Proof};
use super::known::Knowledge;
use super::parts::{Difference, Parts};
use super::search::amendments::Amendment;
use super::search::clues::Clues;
use super::search::selection::Family;
use super::search::start::Start;
use super::search::{self, fit};
use super::starts::Starts;
use super::{Request, baseline, proof};
use crate::cluster::{evidence, pools};
use crate::diff::change::SpecChange;
use crate::diff::side::DiffSide;
use crate::diff::{self, attribute};
use crate::input::bundle::InputBundle;
use crate::input::install::InstallFiles;
use crate::inspect::history;
use crate::model::kind::ObjectKind;
use crate::model::names::CONTROLLER_VERSION;
use crate::model::object::{KubeObject, ObjectLookup, ObjectSource};
use crate::model::pool::Pool;
use crate::model::release::Release;
use crate::model::words::{distinct, join_with_and};
use crate::render::identify::{NameVerdict, NamingRelease};
use crate::render::sources;

struct Investigation<'a> {
    bundle: &'a InputBundle,
    missing: &'a Missing,
    request: &'a Request<'a>,
    kind: IncidentKind,
    pool: Pool,
    /// The pool's other renders, the oldest first.
    renders: Vec<&'a KubeObject>,
    sources: Vec<&'a KubeObject>,
    known: &'a Knowledge,
}

/// The render that the lost one is compared with.
struct Baseline<'a> {
    render: &'a KubeObject,
    side: DiffSide,
    start: Option<Start>,
    /// For a stand-in of the install-time render, the moment after which objects are left out.
    cutoff: Option<Timestamp>,
}

pub(super) fn investigate(
    bundle: &InputBundle,
    missing: &Missing,
    known: &Knowledge,
    request: &Request<'_>,
) -> Incident {
    let release = request.operator.release;
    let (proof, notes) = proof::find(bundle, missing, NamingRelease::Likely(release));
    let mut renders = history::renders_by_creation(bundle, &missing.pool);
    renders.retain(|render| render.name() != missing.name);
    // What a node once was served says nothing of the cluster, unless it is all there is beside the lost render.
    if renders.iter().any(|render| render.source != ObjectSource::HostCopy)
        || proof.is_none() && evidence::is_dump(bundle)
    {
        renders.retain(|render| render.source != ObjectSource::HostCopy);
    }
    let pool =
        pools::find(&bundle.objects, &missing.pool, release).unwrap_or_else(|_| Pool::built_in(&missing.pool, release));
    let sources = sources::selected_by_pool(&bundle.objects, &pool, release);
    let fate = fate::of(bundle, missing, renders.first().copied(), proof.as_ref().and_then(Proof::copy));
    let timeline = renders.iter().map(|render| history::describe_render(bundle, &missing.pool, render)).collect();
    let mut incident =
        Incident { proof, notes, timeline, ..Incident::new(fate, missing, request.operator.templates.is_some()) };
    Investigation { bundle, missing, request, kind: fate.kind, pool, renders, sources, known }.run(&mut incident);
    incident
}

impl<'a> Investigation<'a> {
    fn release(&self) -> Release {
        self.request.operator.release
    }

    fn side(&self, render: &KubeObject) -> DiffSide {
        DiffSide::from_config(render, NamingRelease::Likely(self.release()))
    }

    fn starts(&self) -> Starts<'_> {
        Starts {
            objects: &self.bundle.objects,
            pool: &self.pool,
            operator: self.request.operator,
            candidates: self.request.candidates,
        }
    }

    fn clues(&self) -> Clues<'_> {
        Clues { cluster: &self.bundle.objects, installs: &self.bundle.installs, known: self.known }
    }

    fn pruned_at(&self) -> Option<Timestamp> {
        if self.kind == IncidentKind::BootstrapMismatch {
            baseline::pruned_at(&self.renders, &self.sources)
        } else {
            None
        }
    }

    fn run(&self, incident: &mut Incident) {
        let seed = if incident.proof.is_none() { self.rebuild(incident) } else { Vec::new() };
        let proof = incident.proof.clone();
        let Some(baseline) = self.baseline(proof.as_ref(), &mut incident.notes) else {
            incident.notes.extend(proof.map(|_| format!("the inputs hold no render of pool {} from the cluster to compare it with; add a must-gather, or `oc get machineconfigs -o yaml`", self.missing.pool)));
            return;
        };
        incident.baseline = Some(baseline.render.name().to_owned());
        incident.is_baseline_later = baseline.cutoff.is_some();
        incident.later_changes = self.later_changes(&baseline);
        incident.notes.extend(baseline.start.as_ref().and_then(templates_note));
        if let Some(proof) = &proof {
            self.compare(incident, proof, &baseline, &seed);
        }
    }

    /// The renders that could be the baseline, the default first.
    fn candidates(&self, proof: Option<&Proof>) -> Vec<&'a KubeObject> {
        let indexes = if self.renders.is_empty() {
            Vec::new()
        } else if self.kind == IncidentKind::DeletedRender {
            let made = proof.and_then(Proof::copy).and_then(KubeObject::creation_time);
            baseline::around_deleted(
                &self.renders,
                made,
                self.bundle.objects.find_named(ObjectKind::Pool, &self.missing.pool),
            )
        } else {
            let window = baseline::install_time(&self.renders, &self.sources);
            let is_named = |render: &&KubeObject| {
                render.creation_time().is_none() && Some(render.name()) == self.missing.in_cluster.as_deref()
            };
            distinct(
                self.renders
                    .iter()
                    .position(is_named)
                    .into_iter()
                    .chain([window.first_complete])
                    .chain((0..window.count).rev()),
            )
        };
        indexes.into_iter().map(|index| self.renders[index]).collect()
    }

    /// Gives the amendments with which the lost render was found.
    fn rebuild(&self, incident: &mut Incident) -> Vec<Amendment> {
        let mut renders = self.candidates(None);
        let favourites = renders.len().min(3);
        let others: Vec<&KubeObject> = self
            .renders
            .iter()
            .copied()
            .filter(|render| !renders.iter().any(|own| std::ptr::eq(*own, *render)))
            .collect();
        renders.extend(others);
        // Some time is kept for naming the cause once the render is found.
        let budget = search::Budget { deadline: self.request.budget.deadline.less_a_margin(), ..self.request.budget };
        let mut starts = match self.starts().all(&renders, favourites, budget.deadline) {
            Ok(starts) => starts,
            Err(reason) => {
                incident.notes.push(format!("no search was made, since {reason}"));
                return Vec::new();
            }
        };
        if let Some((earlier, _)) = self.pruned_at().and_then(|moment| self.starts().as_of(&starts[0].1, moment))
            && earlier.spec != starts[0].1.spec
        {
            starts.iter_mut().for_each(|(cost, _)| *cost += search::COST_OF_ANOTHER_START);
            starts.insert(0, (0, earlier));
        }
        let mut outcome = search::search(starts, &self.clues(), self.missing.hash(), budget);
        let Some(found) = outcome.found.take() else {
            let differing = self.known.fields.iter().filter(|known| known.is_suspicious() && known.witness.is_direct());
            let fields = differing
                .map(|known| format!("with another value of {}: it is so in {}", known.input, known.witness.name()));
            // With templates the search has tried each of them, and names those that have an effect.
            incident.suspects = if incident.has_templates { Vec::new() } else { distinct(fields) };
            incident.suspects.append(&mut outcome.suspects);
            incident.search = Some(outcome);
            return Vec::new();
        };
        let how = How::Rebuilt { from: found.start, edits: found.edits };
        (incident.proof, incident.search) =
            (Some(Proof { spec: found.spec, release: found.release, how }), Some(outcome));
        found.amendments
    }

    fn baseline(&self, proof: Option<&Proof>, notes: &mut Vec<String>) -> Option<Baseline<'a>> {
        let mut candidates = self.candidates(proof);
        if let Some(lost) = proof.map(|proof| Parts::of(&proof.spec)) {
            let distance = |render: &&KubeObject| {
                let differences = lost.differences(&Parts::of(render.spec()));
                (differences.len(), differences.iter().map(Difference::size).sum::<usize>())
            };
            candidates.sort_by_cached_key(distance);
        }
        let render = *candidates.first()?;
        let start = if self.kind == IncidentKind::BootstrapMismatch { self.starts().at(render).ok() } else { None };
        let mut baseline = Baseline { render, side: self.side(render), start, cutoff: None };
        let Some(moment) = self.pruned_at() else { return Some(baseline) };
        let (earlier, later) = baseline.start.as_ref().and_then(|start| self.starts().as_of(start, moment)).unzip();
        // Had the cluster rendered this at install time, nothing would be missing. So its first render just came late.
        if earlier.as_ref().zip(proof).is_some_and(|(earlier, proof)| earlier.spec == proof.spec) {
            return Some(baseline);
        }
        let later = later
            .filter(|later| !later.is_empty())
            .map(|later| format!(", without {}, which came later", join_with_and(later, 3)));
        notes.push(format!("the install-time render is gone, probably pruned: the oldest, {}, is much younger than the generated configs. It stands in{}", render.name(), later.unwrap_or_default()));
        if let Some(earlier) = earlier {
            (baseline.side.spec, baseline.start) = (earlier.spec.clone(), Some(earlier));
        }
        Some(Baseline { cutoff: Some(moment), ..baseline })
    }

    fn compare(&self, incident: &mut Incident, proof: &Proof, baseline: &Baseline<'_>, seed: &[Amendment]) {
        let Baseline { render, side, .. } = baseline;
        let is_bootstrap = self.kind == IncidentKind::BootstrapMismatch;
        let release = if self.request.candidates.is_empty() { proof.release } else { self.release() };
        let comparison =
            diff::compare(&DiffSide::from_computed_spec(&self.missing.name, &proof.spec), side, self.request.options);
        // For a deleted render, sources newer than the baseline may be what it lacks.
        let was_merged = |source: &&&KubeObject| {
            let is_later = baseline.cutoff.is_some_and(|cutoff| source.creation_time() > Some(cutoff))
                && Family::of(source) != Some(Family::Registries);
            !is_bootstrap || source.predates(render) && !is_later
        };
        let manifests: Vec<KubeObject> =
            self.bundle.installs.iter().flat_map(InstallFiles::bootstrap_objects).collect();
        let builds = proof
            .copy()
            .and_then(|copy| copy.annotation(CONTROLLER_VERSION))
            .zip(render.annotation(CONTROLLER_VERSION));
        let case = Case {
            cluster: &self.bundle.objects,
            manifests: &manifests,
            known: self.known,
            release,
            lost: &proof.spec,
            baseline: &side.spec,
            sources: self.sources.iter().filter(was_merged).map(|source| Setter::of(source, release)).collect(),
            installed: sources::selected_by_pool(&manifests, &self.pool, release)
                .into_iter()
                .map(|one| Setter::of(one, release))
                .collect(),
            is_of_other_build: builds.is_some_and(|(lost, stored)| lost != stored),
            has_templates: incident.has_templates,
        };
        if is_bootstrap && comparison.uncompared.is_empty() {
            let deadline = self.request.budget.deadline;
            let fit =
                baseline.start.as_ref().and_then(|start| fit::fit(start, &proof.spec, &self.clues(), seed, deadline));
            incident.causes = causes::find(&case, fit.as_ref(), side.is_verified() && baseline.cutoff.is_none());
        }
        incident.changes = diagnose(&case, &incident.causes, comparison.changes);
        (incident.unknown, incident.problems, incident.is_proven) =
            (comparison.uncompared, comparison.problems, side.is_verified());
        incident.notes.extend(match &side.verdict {
            Some(NameVerdict::Unverifiable(excuse)) => {
                Some(format!("{} is redacted ({excuse}), so other changes may be hidden", render.name()))
            }
            Some(NameVerdict::Mismatch) => Some(format!(
                "{} does not hash to its own name, so some of these changes may have been made to the dump",
                render.name()
            )),
            _ => None,
        });
    }

    fn later_changes(&self, baseline: &Baseline<'_>) -> Vec<SpecChange> {
        let target = pools::target_of(&self.bundle.objects, &self.missing.pool);
        let is_later = |render: &&&KubeObject| {
            (baseline.cutoff.is_some() || render.name() != baseline.render.name()) && baseline.render.predates(render)
        };
        let later = || self.renders.iter().filter(is_later);
        let Some(newest) = later().find(|render| Some(render.name()) == target).or_else(|| later().next_back()) else {
            return Vec::new();
        };
        let (old, new) = (&baseline.side, self.side(newest));
        let mut changes = diff::compare(old, &new, self.request.options).changes;
        let provenance = pools::provenance_of(&self.bundle.objects, &self.missing.pool, None, self.release());
        attribute::attribute_changes(&mut changes, &provenance, &old.spec, &new.spec);
        changes
    }
}

/// Says so if the templates cannot be the cluster's.
fn templates_note(start: &Start) -> Option<String> {
    if let Err(reason) = start.generators.stock.as_ref()? {
        return Some(format!("the templates were not used: {reason}"));
    }
    let regenerated = start.unedited(&[Family::Stock])?;
    let differences = Parts::of(&regenerated).differences(&Parts::of(start.merged.as_ref()?));
    let targets = distinct(differences.iter().map(|difference| difference.part.target().to_string()));
    if targets.is_empty() {
        return None;
    }
    Some(format!(
        "the templates do not give the cluster's own {}; they may be of another build",
        join_with_and(targets, 2)
    ))
}
