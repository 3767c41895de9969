//! Prepares the cluster's renders as starting points of the search for a missing render.

use jiff::Timestamp;

use super::search::COST_OF_ANOTHER_START;
use super::search::amendments;
use super::search::guidance::{EditLikelihood, SearchDeadline};
use super::search::start::SearchStart;
use crate::cluster::Cluster;
use crate::content::redaction;
use crate::generate::interface::OperatorBuild;
use crate::model::kind::ObjectKind;
use crate::model::names;
use crate::model::object::KubeObject;
use crate::model::pool::Pool;
use crate::render::identify::{NameVerdict, NamingRelease, check_render_name};
use crate::render::name::{hash_alike, hashed_fields};

/// The most renders to start from. Each further one multiplies the candidates, and only the nearest few are likely.
const MOST_STARTS: usize = 12;

/// Makes a [`SearchStart`] from any render of one pool.
pub struct SearchStartBuilder<'a> {
    pub objects: &'a [KubeObject],
    pub pool: &'a Pool,
    /// The operator build that the cluster runs, or the newest one if that is unknown.
    pub operator: &'a OperatorBuild,
    /// Every operator build that the cluster may run. It is empty if nothing shows which.
    pub candidate_operators: &'a [OperatorBuild],
}

impl SearchStartBuilder<'_> {
    /// Makes a start from one render. The error says why the render cannot be used.
    pub fn start_from(&self, render: &KubeObject) -> Result<SearchStart, String> {
        let hash = render.render_name().map_or("", |name| name.hash);
        let identity = check_render_name(render, hash, NamingRelease::Likely(self.operator.release));
        if let NameVerdict::Unverifiable(reason) = identity.verdict {
            return Err(format!("{} is redacted: {reason}", render.name()));
        }
        let alike = self.candidate_operators.iter().filter(|operator| hash_alike(operator.release, identity.release));
        let mut operators: Vec<OperatorBuild> = alike.cloned().collect();
        if operators.iter().all(|operator| operator.release != identity.release) {
            operators.push(identity.release.into());
        }
        let start = SearchStart::new(
            render,
            hashed_fields(&identity.spec, identity.release),
            self.pool,
            self.objects,
            &operators,
        );
        start.ok_or_else(|| format!("no release is known for {}", render.name()))
    }

    /// Returns `start` without the objects that were created after `moment`, and the titles of those objects.
    pub fn as_of(&self, start: &SearchStart, moment: Timestamp) -> Option<(SearchStart, Vec<String>)> {
        let is_later = |object: &&KubeObject| {
            object.creation_time() > Some(moment) && !names::is_generated_at_startup(object.name())
        };
        let sources = start.ingredients.sources.iter().map(|source| &source.object);
        let inputs = start.ingredients.inputs.iter().filter(|input| input.kind.feeds_registries());
        let later: Vec<&KubeObject> = sources.chain(inputs).filter(is_later).collect();
        let mut selection = start.ingredients.clone();
        for object in &later {
            amendments::leave_out(object, self.objects, EditLikelihood::Indicated).apply(&mut selection, start);
        }
        let name =
            if later.is_empty() { start.name.clone() } else { format!("{} as it was at install time", start.name) };
        Some((start.with_ingredients(name, selection)?, later.into_iter().map(KubeObject::title).collect()))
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
        let prediction = Cluster::running(self.objects.to_vec(), self.operator.clone()).predict(self.pool);
        if let Ok(rendered) = prediction.render()
            && !self.candidate_operators.is_empty()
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
                    let operators = std::slice::from_ref(self.operator);
                    if let Some(start) =
                        SearchStart::new(&render, rendered.spec.clone(), self.pool, self.objects, operators)
                    {
                        starts.push((cost, start));
                    }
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
