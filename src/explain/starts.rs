//! The renders from which a search for the lost one sets out.

use jiff::Timestamp;

use super::search::COST_OF_ANOTHER_START;
use super::search::amendments;
use super::search::clues::{Deadline, Odds};
use super::search::start::Start;
use crate::cluster::Cluster;
use crate::content::redaction;
use crate::generate::interface::OperatorBuild;
use crate::model::kind::ObjectKind;
use crate::model::names;
use crate::model::object::KubeObject;
use crate::model::pool::Pool;
use crate::render::identify::{NameVerdict, NamingRelease, check_render_name};
use crate::render::name::{hash_alike, hashed_fields};

/// Each further start multiplies the candidates, and the nearest few are the only likely ones.
const MOST_STARTS: usize = 12;

pub struct Starts<'a> {
    pub objects: &'a [KubeObject],
    pub pool: &'a Pool,
    /// The build that the cluster runs, or the newest.
    pub operator: &'a OperatorBuild,
    /// Every build that it may be, if anything shows which.
    pub candidates: &'a [OperatorBuild],
}

impl Starts<'_> {
    /// The error says why the render is no start.
    pub fn at(&self, render: &KubeObject) -> Result<Start, String> {
        let identity = check_render_name(
            render,
            render.render_name().map_or("", |name| name.hash),
            NamingRelease::Likely(self.operator.release),
        );
        if let NameVerdict::Unverifiable(reason) = identity.verdict {
            return Err(format!("{} is redacted: {reason}", render.name()));
        }
        let alike = self.candidates.iter().filter(|operator| hash_alike(operator.release, identity.release));
        let mut operators: Vec<OperatorBuild> = alike.cloned().collect();
        if operators.iter().all(|operator| operator.release != identity.release) {
            operators.push(identity.release.into());
        }
        let start =
            Start::new(render, hashed_fields(&identity.spec, identity.release), self.pool, self.objects, &operators);
        start.ok_or_else(|| format!("no release is known for {}", render.name()))
    }

    /// `start` without the objects that were created after `moment`, and those objects.
    pub fn as_of(&self, start: &Start, moment: Timestamp) -> Option<(Start, Vec<String>)> {
        let is_later = |object: &&KubeObject| {
            object.creation_time() > Some(moment) && !names::is_generated_at_startup(object.name())
        };
        let sources = start.selection.sources.iter().map(|source| &source.object);
        let inputs = start.selection.inputs.iter().filter(|input| input.kind.feeds_registries());
        let later: Vec<&KubeObject> = sources.chain(inputs).filter(is_later).collect();
        let mut selection = start.selection.clone();
        for object in &later {
            amendments::leave_out(object, self.objects, Odds::Indicated).select(&mut selection, start);
        }
        let name =
            if later.is_empty() { start.name.clone() } else { format!("{} as it was at install time", start.name) };
        Some((start.moved_to(name, selection)?, later.into_iter().map(KubeObject::title).collect()))
    }

    /// Each with its cost. `renders` come the likeliest first, and the first `favourites` are about equally likely. The
    /// error says why there is nothing to search from.
    pub fn all(
        &self,
        renders: &[&KubeObject],
        favourites: usize,
        deadline: Deadline,
    ) -> Result<Vec<(u32, Start)>, String> {
        let (mut starts, mut excuse) = (Vec::new(), None);
        for (rank, render) in (0..).zip(renders.iter().take(MOST_STARTS)) {
            if !starts.is_empty() && deadline.has_passed() {
                return Ok(starts);
            }
            let cost = if (rank as usize) < favourites { rank } else { COST_OF_ANOTHER_START + 2 * rank };
            match self.at(render) {
                Ok(start) => starts.push((cost, start)),
                Err(reason) => excuse = excuse.or(Some(reason)),
            }
        }
        // The sources as they are now may give a render that the dump lacks.
        let prediction = Cluster::running(self.objects.to_vec(), self.operator.clone()).predict(self.pool);
        if let Ok(rendered) = prediction.render()
            && !self.candidates.is_empty()
            && excuse.is_none()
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
                Some(reason) => excuse = Some(format!("the sources are redacted: {reason}")),
                None => {
                    let operators = std::slice::from_ref(self.operator);
                    starts.extend(
                        Start::new(&render, rendered.spec.clone(), self.pool, self.objects, operators)
                            .map(|start| (cost, start)),
                    );
                }
            }
        }
        if starts.is_empty() {
            return Err(excuse.unwrap_or_else(|| format!("the inputs hold no render of pool {}", self.pool.name())));
        }
        Ok(starts)
    }
}
