//! Prepares the cluster's renders as starting points of the search for a missing render.

use jiff::Timestamp;

use super::search::COST_OF_ANOTHER_START;
use super::search::amendments;
use super::search::guidance::{EditLikelihood, SearchDeadline};
use super::search::start::SearchStart;
use crate::cluster::Cluster;
use crate::cluster::candidates::CandidateReleases;
use crate::content::redaction;
use crate::generate::interface::OperatorBuild;
use crate::model::kind::ObjectKind;
use crate::model::names;
use crate::model::object::KubeObject;
use crate::model::pool::Pool;
use crate::model::release::Release;
use crate::render::identify::{NameVerdict, NamingRelease, check_render_name};
use crate::render::name::{hash_alike, hashed_fields};

/// The most renders to start from. Each further one multiplies the candidates, and only the nearest few are likely.
const MOST_STARTS: usize = 12;

/// Makes a [`SearchStart`] from any render of one pool.
pub struct SearchStartBuilder<'a> {
    pub objects: &'a [KubeObject],
    pub pool: &'a Pool,
    pub releases: &'a CandidateReleases,
}

impl SearchStartBuilder<'_> {
    /// Makes a start from one render. The error says why the render cannot be used.
    pub fn start_from(&self, render: &KubeObject) -> Result<SearchStart, String> {
        let hash = render.render_name().map_or("", |name| name.hash);
        let identity = check_render_name(render, hash, NamingRelease::Likely(self.releases.likeliest()));
        if let NameVerdict::Unverifiable(reason) = identity.verdict {
            return Err(format!("{} is redacted: {reason}", render.name()));
        }
        let spec = hashed_fields(&identity.spec, identity.release);
        Ok(SearchStart::new(render, spec, self.pool, self.objects, &self.releases_that_hash_like(identity.release)))
    }

    /// Returns the candidates that may have made a render whose name is that of `release`. A render from before an
    /// upgrade belongs to none of them, and so gets none of their templates.
    fn releases_that_hash_like(&self, release: Release) -> CandidateReleases {
        let is_candidate = self.releases.is_known() && self.releases.releases().any(|candidate| candidate == release);
        let alike = self.releases.releases().filter(|candidate| is_candidate && hash_alike(*candidate, release));
        match self.releases.limited_to(alike) {
            Some(alike) => alike,
            None if self.releases.known_release() == release.other_variant() && self.releases.is_known() => {
                self.releases.only(release)
            }
            None => OperatorBuild::from(release).into(),
        }
    }

    /// Returns `start` without the objects that were created after `moment`, and the titles of those objects.
    pub fn as_of(&self, start: &SearchStart, moment: Timestamp) -> Option<(SearchStart, Vec<String>)> {
        let is_later = |object: &&KubeObject| {
            object.creation_time() > Some(moment) && !names::is_generated_at_startup(object.name())
        };
        let sources = start.ingredients.sources.iter().map(|source| &source.object);
        let inputs = start.ingredients.inputs.iter().filter(|input| input.kind.feeds_registries());
        let later: Vec<&KubeObject> = sources.chain(inputs).filter(is_later).collect();
        let mut ingredients = start.ingredients.clone();
        for object in &later {
            amendments::leave_out(object, self.objects, EditLikelihood::Indicated).apply(&mut ingredients, start);
        }
        let name =
            if later.is_empty() { start.name.clone() } else { format!("{} as it was at install time", start.name) };
        Some((start.with_ingredients(name, ingredients)?, later.into_iter().map(KubeObject::title).collect()))
    }

    /// Returns the starts for `renders`, each with its cost. `renders` has the likeliest first, and the first
    /// `favourites` of them are about equally likely. The error says why there is nothing to search from.
    pub fn ranked_starts(
        &self,
        renders: &[&KubeObject],
        favourites: usize,
        deadline: SearchDeadline,
    ) -> Result<Vec<(u32, SearchStart)>, String> {
        let mut starts = Vec::new();
        let mut first_error = None;
        for (rank, render) in (0..).zip(renders.iter().take(MOST_STARTS)) {
            if !starts.is_empty() && deadline.has_passed() {
                return Ok(starts);
            }
            let cost = if (rank as usize) < favourites { rank } else { COST_OF_ANOTHER_START + 2 * rank };
            match self.start_from(render) {
                Ok(start) => starts.push((cost, start)),
                Err(reason) => first_error = first_error.or(Some(reason)),
            }
        }
        // The sources as they are now may give a render that the dump lacks.
        let prediction =
            Cluster::running(self.objects.to_vec(), self.releases.operator().without_templates()).predict(self.pool);
        if let Ok(rendered) = prediction.render()
            && self.releases.is_known()
            && first_error.is_none()
            && renders.iter().all(|render| render.name() != rendered.name)
        {
            let render = KubeObject::synthesize(
                ObjectKind::MachineConfig,
                "the merge of the pool's sources",
                rendered.spec.clone(),
                "",
            );
            let cost = if starts.is_empty() { 0 } else { COST_OF_ANOTHER_START };
            match redaction::detect_in_spec(&rendered.spec) {
                Some(reason) => first_error = Some(format!("the sources are redacted: {reason}")),
                None => {
                    let likeliest = self.releases.only(self.releases.likeliest());
                    starts.push((
                        cost,
                        SearchStart::new(&render, rendered.spec.clone(), self.pool, self.objects, &likeliest),
                    ));
                }
            }
        }
        if starts.is_empty() {
            return Err(
                first_error.unwrap_or_else(|| format!("the inputs hold no render of pool {}", self.pool.name()))
            );
        }
        Ok(starts)
    }
}
