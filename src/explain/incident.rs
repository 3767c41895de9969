//! One missing render, investigated.

use jiff::SignedDuration;

use super::bootstrap_values;
use super::diagnose::Case;
use super::proof::{self, Rebuild};
use super::search::Outcome;
use super::{Request, baseline};
use crate::cluster::pools;
use crate::cluster::release::Detected;
use crate::diff::change::Change;
use crate::diff::side::Side;
use crate::diff::{self, Comparison, Unknown, attribute};
use crate::input::bundle::Bundle;
use crate::input::problem::Problem;
use crate::inspect::history::{self, Moment};
use crate::model::kind::Kind;
use crate::model::names;
use crate::model::object::{Object, Objects, Standing};
use crate::model::release::Release;
use crate::model::words::{distinct, listed};
use crate::render::identify::{Naming, Verdict};
use crate::render::recipe;

pub use super::diagnose::Diagnosed;
pub use super::missing::Missing;
pub use super::proof::{How, Proof};

/// No install takes this long to reach its first render.
const LONGEST_INSTALL: SignedDuration = SignedDuration::from_hours(24);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IncidentKind {
    BootstrapMismatch,
    DeletedRender,
}

pub struct Incident {
    pub kind: IncidentKind,
    pub missing: Missing,
    pub baseline: Option<String>,
    /// The lost render. Without a whole baseline it proves no cause, but it can still be recovered.
    pub proof: Option<Proof>,
    pub is_proven: bool,
    /// From the lost render to the baseline.
    pub changes: Vec<Diagnosed>,
    pub unknown: Vec<Unknown>,
    /// From the baseline to the pool's newest render.
    pub later_changes: Vec<Change>,
    pub search: Option<Outcome>,
    /// What may be the cause, the likeliest first, when nothing is proven.
    pub suspects: Vec<String>,
    pub notes: Vec<String>,
    pub problems: Vec<Problem>,
    pub timeline: Vec<Moment>,
}

struct Investigation<'a> {
    bundle: &'a Bundle,
    missing: &'a Missing,
    request: Request<'a>,
    kind: IncidentKind,
    /// The pool's other renders, the oldest first.
    renders: Vec<&'a Object>,
    sources: Vec<&'a Object>,
    release: Release,
}

pub fn investigate(bundle: &Bundle, missing: &Missing, request: Request<'_>) -> Incident {
    let release = request.detected.map_or(Release::NEWEST, Detected::release);
    let (proof, notes) = proof::find(bundle, missing, Naming::Likely(release));
    let mut renders = history::renders_in_order(bundle, &missing.pool);
    renders.retain(|render| render.name() != missing.name);
    // What a node once was served says nothing of the cluster, unless it is all there is beside the lost render.
    if renders.iter().any(|render| render.standing != Standing::HostCopy)
        || proof.is_none() && crate::cluster::evidence::is_dump(bundle)
    {
        renders.retain(|render| render.standing != Standing::HostCopy);
    }
    let pool = pools::find(&bundle.objects, &missing.pool, release).ok();
    let sources = pool.map(|pool| recipe::selected(&bundle.objects, &pool, release)).unwrap_or_default();
    let kind = classify(bundle, missing, &renders, proof.as_ref());
    Investigation { bundle, missing, request, kind, renders, sources, release }.run(proof, notes)
}

/// A pool that has never had a configuration never got through its install.
fn classify(bundle: &Bundle, missing: &Missing, renders: &[&Object], proof: Option<&Proof>) -> IncidentKind {
    let pool = bundle.objects.named(Kind::Pool, &missing.pool).filter(|pool| pool.status().is_map());
    let was_stored = proof.and_then(Proof::copy).is_some_and(|copy| copy.created().is_some());
    let born = [Kind::Node, Kind::ClusterVersion]
        .into_iter()
        .flat_map(|kind| bundle.objects.of_kind(kind))
        .filter_map(Object::created)
        .min();
    let first_render_is_late = born
        .zip(renders.first().and_then(|render| render.created()))
        .is_some_and(|(born, first)| first.duration_since(born) > LONGEST_INSTALL);
    let is_bootstrap = match pool {
        _ if !names::boots_from_bootstrap(&missing.pool) => false,
        Some(pool) => pool.status().at("configuration.name").is_zero(),
        None => missing.at_install || !was_stored && !first_render_is_late,
    };
    if is_bootstrap { IncidentKind::BootstrapMismatch } else { IncidentKind::DeletedRender }
}

impl Investigation<'_> {
    fn side(&self, render: &Object) -> Side {
        Side::of(render, Naming::Likely(self.release))
    }

    fn compare_with(&self, proof: &Proof, render: &Object) -> Comparison {
        diff::compare(&Side::computed(&self.missing.name, &proof.spec), &self.side(render), self.request.options)
    }

    /// The indexes of the renders that could be the baseline, the default first.
    fn candidates(&self, proof: Option<&Proof>) -> Vec<usize> {
        if self.renders.is_empty() {
            return Vec::new();
        }
        if self.kind == IncidentKind::DeletedRender {
            let pool = self.bundle.objects.named(Kind::Pool, &self.missing.pool);
            return baseline::time_of_deleted(proof, pool, &self.sources, &self.bundle.objects).map_or_else(
                || (0..self.renders.len()).rev().collect(),
                |moment| vec![baseline::nearest(&self.renders, moment)],
            );
        }
        let window = baseline::install_time(&self.renders, &self.sources);
        let named = self
            .renders
            .iter()
            .position(|render| render.created().is_none() && Some(render.name()) == self.missing.in_cluster.as_deref());
        distinct(named.into_iter().chain([window.first_complete]).chain((0..window.count).rev()))
    }

    fn run(&self, found: Option<Proof>, notes: Vec<String>) -> Incident {
        let timeline =
            self.renders.iter().map(|render| history::moment(self.bundle, &self.missing.pool, render)).collect();
        let mut incident = Incident {
            kind: self.kind,
            missing: self.missing.clone(),
            baseline: None,
            proof: found,
            is_proven: false,
            changes: Vec::new(),
            unknown: Vec::new(),
            later_changes: Vec::new(),
            search: None,
            suspects: Vec::new(),
            notes,
            problems: Vec::new(),
            timeline,
        };
        if incident.proof.is_none() {
            self.rebuild(&mut incident);
        }
        let proof = incident.proof.clone();
        let candidates = self.candidates(proof.as_ref()).into_iter().map(|index| self.renders[index]);
        let compared = candidates
            .map(|render| (render, proof.as_ref().map(|proof| self.compare_with(proof, render)).unwrap_or_default()));
        let Some((baseline, comparison)) =
            compared.min_by_key(|(_, comparison)| (!comparison.unknown.is_empty(), comparison.distance()))
        else {
            incident.notes.extend(proof.map(|_| format!("the inputs hold no render of pool {} from the cluster to compare it with; add a must-gather, or `oc get machineconfigs -o yaml`", self.missing.pool)));
            return incident;
        };
        let side = self.side(baseline);
        incident.baseline = Some(baseline.name().to_owned());
        incident.later_changes = self.later_changes(baseline, &side);
        if let Some(proof) = &proof {
            let is_bootstrap = self.kind == IncidentKind::BootstrapMismatch;
            let release = self.request.detected.map_or(proof.release, Detected::release);
            let case = Case {
                bundle: self.bundle,
                pool: &self.missing.pool,
                release,
                lost: &proof.spec,
                lost_copy: proof.copy(),
                baseline,
                baseline_spec: &side.spec,
                is_bootstrap,
            };
            incident.changes = case.diagnose(comparison.changes);
            (incident.unknown, incident.problems, incident.is_proven) =
                (comparison.unknown, comparison.problems, side.is_verified());
            incident.notes.extend(match &side.verdict {
                Some(Verdict::Unverifiable(excuse)) => {
                    Some(format!("{} is redacted ({excuse}), so other changes may be hidden", baseline.name()))
                }
                Some(Verdict::Mismatch) => Some(format!(
                    "{} does not hash to its own name, so some of these changes may have been made to the dump",
                    baseline.name()
                )),
                _ => None,
            });
        }
        incident
    }

    fn rebuild(&self, incident: &mut Incident) {
        let favourites = self.candidates(None);
        let anchor = favourites.first().copied().unwrap_or(0);
        let mut others: Vec<usize> = (0..self.renders.len()).collect();
        others.sort_by_key(|index| index.abs_diff(anchor));
        let renders =
            distinct(favourites.iter().copied().chain(others)).into_iter().map(|index| self.renders[index]).collect();
        let values = bootstrap_values::collect(self.bundle);
        let rebuild = Rebuild {
            bundle: self.bundle,
            missing: self.missing,
            detected: self.request.detected,
            values: &values,
            renders,
            favourites: favourites.len().min(3),
        };
        match rebuild.run(self.request.budget) {
            Ok((proof, outcome)) => (incident.proof, incident.search) = (proof, Some(outcome)),
            Err(reason) => incident.notes.push(reason),
        }
        let differing =
            distinct(values.iter().filter(|value| value.differs_from_cluster).map(|value| value.field.as_str()));
        let fields = (!differing.is_empty()).then(|| listed(differing, 4));
        if incident.proof.is_some() {
            incident.notes.extend(
                fields.map(|fields| format!("the bootstrap ControllerConfig differs from the cluster's in {fields}")),
            );
        } else {
            let edits = incident.search.iter().flat_map(|outcome| &outcome.suspects).cloned();
            let difference = fields.map(|fields| {
                format!("from the bootstrap ControllerConfig, which differs from the cluster's in {fields}")
            });
            incident.suspects = difference.into_iter().chain(edits).collect();
        }
    }

    fn later_changes(&self, baseline: &Object, side: &Side) -> Vec<Change> {
        let target = pools::target_of(&self.bundle.objects, &self.missing.pool);
        let is_later = |render: &&&Object| render.name() != baseline.name() && baseline.predates(render);
        let later = || self.renders.iter().filter(is_later);
        let Some(newest) = later().find(|render| Some(render.name()) == target).or_else(|| later().next_back()) else {
            return Vec::new();
        };
        let new = self.side(newest);
        let mut changes = diff::compare(side, &new, self.request.options).changes;
        attribute::attribute(
            &mut changes,
            &pools::provenance_of(&self.bundle.objects, &self.missing.pool, None, self.release),
            &side.spec,
            &new.spec,
        );
        changes
    }
}
