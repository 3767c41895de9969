//! Investigates one missing render: finds or rebuilds its contents, chooses its baseline, and compares the two.

use jiff::Timestamp;

use super::bootstrap_values::BootstrapEvidence;
use super::causes::builds::DifferingBuilds;
use super::causes::context::{MismatchContext, SourceParts};
use super::causes::{self, BaselineState};
use super::diagnose::diagnose;
use super::incident::{Incident, IncidentKind, MissingRender, ProofSource, ProvenRender};
use super::missing_kind;
use super::parts::{PartDifference, RenderParts};
use super::search::amendments::InputAmendment;
use super::search::guidance::{SearchDeadline, SearchEvidence};
use super::search::ingredients::GeneratorFamily;
use super::search::start::SearchStart;
use super::search::{self, fit};
use super::starts::SearchStartBuilder;
use super::{ExplainRequest, baseline, history, proof};
use crate::cluster::{evidence, pools};
use crate::diff::change::SpecChange;
use crate::diff::side::DiffSide;
use crate::diff::{self, attribute};
use crate::input::bundle::InputBundle;
use crate::input::install::InstallFiles;
use crate::inspect::history::{describe_render, renders_by_creation};
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup, ObjectSource};
use crate::model::pool::Pool;
use crate::model::release::Release;
use crate::model::words::{distinct, join_with_and};
use crate::render::identify::{NameVerdict, NamingRelease};
use crate::render::sources;

/// At most this many of the possible baselines count as about equally likely starts for the search.
const MOST_FAVOURITES: usize = 3;

/// The context that every step of investigating one missing render needs.
struct RenderInvestigation<'a> {
    bundle: &'a InputBundle,
    missing: &'a MissingRender,
    request: &'a ExplainRequest<'a>,
    kind: IncidentKind,
    pool: Pool,
    /// The pool's other renders, the oldest first.
    renders: Vec<&'a KubeObject>,
    /// The source configs that the pool selects today.
    sources: Vec<&'a KubeObject>,
    bootstrap_evidence: &'a BootstrapEvidence,
}

/// The cluster's render that the missing render is compared with.
struct BaselineRender<'a> {
    render: &'a KubeObject,
    side: DiffSide,
    /// The render together with its sources and inputs, for a bootstrap mismatch.
    start: Option<SearchStart>,
    /// If this render stands in for a pruned baseline, the moment after which objects are left out of it.
    cutoff: Option<Timestamp>,
}

/// Finds out all that the inputs show about one missing render.
pub(super) fn investigate(
    bundle: &InputBundle,
    missing: &MissingRender,
    known: &BootstrapEvidence,
    request: &ExplainRequest<'_>,
) -> Incident {
    let release = request.releases.likeliest();
    let (proof, notes) = proof::find_copy(bundle, missing, NamingRelease::Likely(release));
    let mut renders = renders_by_creation(bundle, &missing.pool);
    renders.retain(|render| render.name() != missing.name);
    // A render that a node once was served says nothing about the cluster. It is used only as a last resort.
    let has_cluster_render = renders.iter().any(|render| render.source != ObjectSource::HostCopy);
    let must_search_dump = proof.is_none() && evidence::is_dump(bundle);
    if has_cluster_render || must_search_dump {
        renders.retain(|render| render.source != ObjectSource::HostCopy);
    }
    let pool =
        pools::find(&bundle.objects, &missing.pool, release).unwrap_or_else(|_| Pool::built_in(&missing.pool, release));
    let sources = sources::selected_by_pool(&bundle.objects, &pool, release);
    let missing_kind = missing_kind::classify_missing_render(
        bundle,
        missing,
        renders.first().copied(),
        proof.as_ref().and_then(ProvenRender::copy),
    );
    let timeline = renders.iter().map(|render| describe_render(bundle, &missing.pool, render)).collect();
    let mut incident = Incident {
        proof,
        notes,
        timeline,
        ..Incident::new(missing_kind, missing, request.releases.operator().templates.is_some())
    };
    RenderInvestigation {
        bundle,
        missing,
        request,
        kind: missing_kind.kind,
        pool,
        renders,
        sources,
        bootstrap_evidence: known,
    }
    .run(&mut incident);
    incident
}

impl<'a> RenderInvestigation<'a> {
    fn release(&self) -> Release {
        self.request.releases.likeliest()
    }

    /// Prepares a render for `diff`.
    fn diff_side(&self, render: &KubeObject) -> DiffSide {
        DiffSide::from_config(render, NamingRelease::Likely(self.release()))
    }

    fn start_builder(&self) -> SearchStartBuilder<'_> {
        SearchStartBuilder { objects: &self.bundle.objects, pool: &self.pool, releases: self.request.releases }
    }

    fn search_evidence(&self) -> SearchEvidence<'_> {
        SearchEvidence {
            cluster: &self.bundle.objects,
            installs: &self.bundle.installs,
            bootstrap: self.bootstrap_evidence,
        }
    }

    /// If the true baseline of a bootstrap mismatch was pruned, returns the moment after which nothing was part of it.
    fn cutoff_if_pruned(&self) -> Option<Timestamp> {
        if self.kind == IncidentKind::BootstrapMismatch {
            baseline::cutoff_if_pruned(&self.renders, &self.sources)
        } else {
            None
        }
    }

    /// Fills in the incident, as far as the evidence goes.
    fn run(&self, incident: &mut Incident) {
        let seed = if incident.proof.is_none() { self.rebuild(incident) } else { Vec::new() };
        let proof = incident.proof.clone();
        let Some(baseline) = self.choose_baseline(proof.as_ref(), &mut incident.notes) else {
            return;
        };
        incident.baseline = Some(baseline.render.name().to_owned());
        incident.is_baseline_stand_in = baseline.cutoff.is_some();
        incident.later_changes = self.later_changes(&baseline);
        incident.notes.extend(baseline.start.as_ref().and_then(templates_note));
        if let Some(proof) = &proof {
            self.compare(incident, proof, &baseline, &seed);
        }
        let has_proven_cause = incident.causes.iter().any(|cause| cause.unproven_reason.is_none());
        if self.kind == IncidentKind::BootstrapMismatch && !has_proven_cause {
            incident.suspects.extend(history::describe_suspects(&self.pool, &self.bundle.objects, baseline.render));
        }
    }

    /// Returns the renders that could be the baseline, the likeliest first.
    fn baseline_candidates(&self, proof: Option<&ProvenRender>) -> Vec<&'a KubeObject> {
        if self.renders.is_empty() {
            return Vec::new();
        }
        let indexes = match self.kind {
            IncidentKind::BootstrapMismatch => self.startup_render_indexes(),
            IncidentKind::DeletedRender => {
                let created = proof.and_then(ProvenRender::copy).and_then(KubeObject::creation_time);
                let pool = self.bundle.objects.find_named(ObjectKind::Pool, &self.missing.pool);
                baseline::neighbours_of_deleted(&self.renders, created, pool)
            }
        };
        indexes.into_iter().map(|index| self.renders[index]).collect()
    }

    /// Returns the indexes of the renders that the starting controller may have made, the likeliest first.
    fn startup_render_indexes(&self) -> Vec<usize> {
        let startup = baseline::startup_renders(&self.renders, &self.sources);
        let mut indexes = Vec::new();
        // Where a render has no creation time, a message that names it is the best evidence.
        let reported_name = self.missing.cluster_render.as_deref();
        let is_reported =
            |render: &&KubeObject| render.creation_time().is_none() && Some(render.name()) == reported_name;
        if let Some(index) = self.renders.iter().position(is_reported) {
            indexes.push(index);
        }
        indexes.push(startup.first_complete);
        indexes.extend((0..startup.count).rev());
        let candidates: Vec<&KubeObject> = indexes.iter().map(|index| self.renders[*index]).collect();
        let completeness = |index: &usize| {
            baseline::completeness(self.renders[*index], &candidates, &self.sources, &self.bundle.objects)
        };
        indexes.retain(|index| completeness(index) != baseline::RenderCompleteness::Premature);
        indexes.sort_by_key(completeness);
        distinct(indexes)
    }

    /// Returns the renders that the search starts from, each with its cost. The error says why there are none.
    fn search_starts(&self, deadline: SearchDeadline) -> Result<Vec<(u32, SearchStart)>, String> {
        let mut renders = self.baseline_candidates(None);
        let favourites = renders.len().min(MOST_FAVOURITES);
        for render in &self.renders {
            if !renders.iter().any(|listed| std::ptr::eq(*listed, *render)) {
                renders.push(render);
            }
        }
        let mut starts = self.start_builder().ranked_starts(&renders, favourites, deadline)?;
        // If the true baseline was pruned, its reconstruction is likelier than any render that is left.
        let (_, likeliest) = &starts[0];
        if let Some(cutoff) = self.cutoff_if_pruned()
            && let Some((reconstructed, _)) = self.start_builder().as_of(likeliest, cutoff)
            && reconstructed.spec != likeliest.spec
        {
            for (cost, _) in &mut starts {
                *cost += search::COST_OF_ANOTHER_START;
            }
            starts.insert(0, (0, reconstructed));
        }
        Ok(starts)
    }

    /// Describes the fields that are known to have had another value on the bootstrap host.
    fn suspicious_fields(&self) -> Vec<String> {
        let differing =
            self.bootstrap_evidence.fields.iter().filter(|value| value.is_suspicious() && value.source.is_direct());
        distinct(differing.map(|value| value.values().describe_disagreement(&value.input, value.source.name())))
    }

    /// Searches for the missing render and records the outcome. Returns the amendments with which it was found.
    fn rebuild(&self, incident: &mut Incident) -> Vec<InputAmendment> {
        // Some time is kept for naming the cause once the render is found.
        let budget =
            search::SearchBudget { deadline: self.request.budget.deadline.with_margin(), ..self.request.budget };
        let starts = match self.search_starts(budget.deadline) {
            Ok(starts) => starts,
            Err(reason) => {
                incident.notes.push(format!("no search was made, because {reason}"));
                return Vec::new();
            }
        };
        let mut outcome = search::search(starts, &self.search_evidence(), self.missing.hash(), budget);
        let Some(found) = outcome.found.take() else {
            // With templates the search has tried each of these fields, and names those that have an effect.
            incident.suspects = if incident.has_templates { Vec::new() } else { self.suspicious_fields() };
            incident.suspects.append(&mut outcome.suspects);
            incident.suspects = distinct(std::mem::take(&mut incident.suspects));
            incident.search = Some(outcome);
            return Vec::new();
        };
        let how = ProofSource::Rebuilt { from: found.start, edits: found.edits };
        incident.proof = Some(ProvenRender { spec: found.spec, release: found.release, source: how });
        incident.search = Some(outcome);
        found.amendments
    }

    /// Chooses the baseline. If the missing render's contents are known, it is the candidate that is most like them.
    fn choose_baseline(&self, proof: Option<&ProvenRender>, notes: &mut Vec<String>) -> Option<BaselineRender<'a>> {
        let mut candidates = self.baseline_candidates(proof);
        if let Some(proof) = proof {
            let bootstrap = RenderParts::from_spec(&proof.spec);
            candidates.sort_by_cached_key(|render| {
                let differences = bootstrap.differences(&RenderParts::from_spec(render.spec()));
                (differences.len(), differences.iter().map(PartDifference::size).sum::<usize>())
            });
        }
        let render = *candidates.first()?;
        let start = if self.kind == IncidentKind::BootstrapMismatch {
            self.start_builder().start_from(render).ok()
        } else {
            None
        };
        let mut baseline = BaselineRender { render, side: self.diff_side(render), start, cutoff: None };
        let Some(moment) = self.cutoff_if_pruned() else { return Some(baseline) };
        let reconstruction = baseline.start.as_ref().and_then(|start| self.start_builder().as_of(start, moment));
        let (earlier, later_objects) = reconstruction.unzip();
        // Had the cluster rendered this at install time, nothing would be missing. So its first render just came late.
        if earlier.as_ref().zip(proof).is_some_and(|(earlier, proof)| earlier.spec == proof.spec) {
            return Some(baseline);
        }
        let left_out = match later_objects {
            Some(objects) if !objects.is_empty() => {
                format!(", without {}, which came later", join_with_and(objects, 3))
            }
            _ => String::new(),
        };
        notes.push(format!("the cluster's first render is gone, probably pruned, so mclens compares with the oldest that is left, {}{left_out}", render.name()));
        if let Some(earlier) = earlier {
            baseline.side.spec = earlier.spec.clone();
            baseline.start = Some(earlier);
        }
        Some(BaselineRender { cutoff: Some(moment), ..baseline })
    }

    /// Whether a source config may have been merged into one of the two renders.
    fn may_have_been_merged(&self, source: &KubeObject, baseline: &BaselineRender<'_>) -> bool {
        // A deleted render may have had sources that are newer than the baseline.
        if self.kind == IncidentKind::DeletedRender {
            return true;
        }
        let is_after_cutoff = baseline.cutoff.is_some_and(|cutoff| source.creation_time() > Some(cutoff));
        let is_left_out = is_after_cutoff && GeneratorFamily::from_source(source) != Some(GeneratorFamily::Registries);
        source.predates(baseline.render) && !is_left_out
    }

    /// Compares the missing render with the baseline, and records the changes and their causes. `seed` holds the
    /// amendments with which the search found the render.
    fn compare(
        &self,
        incident: &mut Incident,
        proof: &ProvenRender,
        baseline: &BaselineRender<'_>,
        seed: &[InputAmendment],
    ) {
        let BaselineRender { render, side, .. } = baseline;
        let is_bootstrap = self.kind == IncidentKind::BootstrapMismatch;
        let release = self.request.releases.known_release().unwrap_or(proof.release);
        let comparison =
            diff::compare(&DiffSide::from_computed_spec(&self.missing.name, &proof.spec), side, self.request.options);
        let merged_sources = self.sources.iter().filter(|source| self.may_have_been_merged(source, baseline));
        let manifests: Vec<KubeObject> =
            self.bundle.installs.iter().flat_map(InstallFiles::bootstrap_objects).collect();
        let manifest_sources = sources::selected_by_pool(&manifests, &self.pool, release);
        let builds = proof.copy().filter(|_| is_bootstrap).and_then(|copy| DifferingBuilds::from_renders(copy, render));
        let has_templates = baseline.start.as_ref().is_some_and(|start| start.generators.has_templates());
        let other_templates = builds
            .as_ref()
            .filter(|_| has_templates)
            .and_then(|builds| (self.request.templates_at_commit)(&builds.bootstrap));
        let has_both_builds = other_templates.is_some();
        let seed: Vec<InputAmendment> =
            seed.iter().cloned().chain(other_templates.map(InputAmendment::other_build)).collect();
        let context = MismatchContext {
            cluster: &self.bundle.objects,
            manifests: &manifests,
            bootstrap_evidence: self.bootstrap_evidence,
            release,
            bootstrap: &proof.spec,
            baseline: &side.spec,
            sources: merged_sources.map(|source| SourceParts::new(source, release)).collect(),
            manifest_sources: manifest_sources.into_iter().map(|source| SourceParts::new(source, release)).collect(),
            pool: &self.pool,
            baseline_render: render,
            builds: builds.as_ref(),
            has_both_builds,
            has_templates: incident.has_templates,
        };
        if is_bootstrap && comparison.uncompared.is_empty() {
            let deadline = self.request.budget.deadline;
            let fit = baseline
                .start
                .as_ref()
                .and_then(|start| fit::fit_amendments(start, &proof.spec, &self.search_evidence(), &seed, deadline));
            let is_intact = side.is_verified() && baseline.cutoff.is_none();
            let state = if is_intact { BaselineState::Intact } else { BaselineState::Unreliable };
            incident.causes = causes::find_causes(&context, fit.as_ref(), state);
        }
        incident.changes = diagnose(&context, &incident.causes, comparison.changes);
        incident.builds = builds.clone();
        incident.unknown = comparison.uncompared;
        incident.problems = comparison.problems;
        incident.is_proven = side.is_verified();
        match &side.verdict {
            Some(NameVerdict::Unverifiable(reason)) => {
                incident
                    .notes
                    .push(format!("{} is redacted ({reason}), so other changes may be hidden", render.name()));
            }
            Some(NameVerdict::Mismatch) => incident.notes.push(format!(
                "{} does not hash to its own name, so some of these changes may have been made to the dump",
                render.name()
            )),
            _ => {}
        }
    }

    /// Returns the changes from the baseline to the render that the pool targets, or else to its newest render.
    fn later_changes(&self, baseline: &BaselineRender<'_>) -> Vec<SpecChange> {
        let target = pools::target_render_name(&self.bundle.objects, &self.missing.pool);
        let is_later = |render: &&&KubeObject| {
            // A stand-in has objects taken out, so the render that it was made from is later too.
            let differs_from_baseline = baseline.cutoff.is_some() || render.name() != baseline.render.name();
            differs_from_baseline && baseline.render.predates(render)
        };
        let later = || self.renders.iter().filter(is_later);
        let Some(newest) = later().find(|render| Some(render.name()) == target).or_else(|| later().next_back()) else {
            return Vec::new();
        };
        let old = &baseline.side;
        let new = self.diff_side(newest);
        let mut changes = diff::compare(old, &new, self.request.options).changes;
        let provenance = pools::render_provenance(&self.bundle.objects, &self.missing.pool, None, self.release());
        attribute::attribute_changes(&mut changes, &provenance, &old.spec, &new.spec);
        changes
    }
}

/// Returns a note if the given templates cannot be run, or do not give the cluster's own configs.
fn templates_note(start: &SearchStart) -> Option<String> {
    if let Err(reason) = start.generators.template_output.as_ref()? {
        return Some(format!("the templates were not used: {reason}"));
    }
    let regenerated = start.unedited_merge(&[GeneratorFamily::Templates])?;
    let differences = RenderParts::from_spec(&regenerated).differences(&RenderParts::from_spec(start.merged.as_ref()?));
    let targets = distinct(differences.iter().map(|difference| difference.part.target().to_string()));
    if targets.is_empty() {
        return None;
    }
    Some(format!(
        "the templates do not give the cluster's own {}; they may be of another build",
        join_with_and(targets, 2)
    ))
}
