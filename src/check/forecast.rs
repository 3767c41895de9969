//! The name that an install's masters will ask for.

use super::context::RuleContext;
use super::simulation::{self, lacks_of};

use crate::input::install::InstallKind;
use crate::model::release::{Release, ReleaseFeature};
use crate::render::renderer::Renderer;

#[derive(Clone, Debug, Default)]
pub struct InstallForecast {
    /// `None` unless nothing is lacking.
    pub name: Option<String>,
    /// What must be given, or mended, before the name can be told.
    pub lacks: Vec<String>,
    /// What the name rests on.
    pub assumed: Vec<String>,
}

impl InstallForecast {
    /// `None` unless the scene is the one whole install among the inputs.
    pub fn of(scene: &RuleContext<'_>) -> Option<Self> {
        let (install, start) = (scene.install()?, scene.operator.install.as_ref()?);
        let release = scene.known_release.filter(|release| release.has(ReleaseFeature::TEMPLATE_CONTROLLER))?;
        if scene.operator.templates.is_none() {
            let fetch = scene.operator.payload.templates_command(&start.beside);
            let mut lacks: Vec<String> =
                start.lacking(None).into_iter().map(|what| format!("the inputs lack {what}")).collect();
            lacks.push(format!("the inputs lack the operator's templates: {fetch}"));
            return Some(Self { lacks, ..Self::default() });
        }
        let cluster = simulation::whole(scene, install.bootstrap_objects(), Renderer::Bootstrap);
        let prediction = cluster.predict(&cluster.pool("master").ok()?);
        let lacks = lacks_of(&prediction);
        let Some(rendered) = prediction.render().ok().filter(|_| lacks.is_empty()) else {
            return Some(Self { lacks, ..Self::default() });
        };
        let mut assumed = prediction.notes.clone();
        if release.has(ReleaseFeature::IMAGE_POLICIES_BY_DEFAULT) && install.kind != InstallKind::Staged {
            assumed.push("the release's own manifests are assumed to add no ClusterImagePolicy".to_owned());
        }
        Some(Self { name: Some(rendered.name.clone()), lacks, assumed })
    }

    /// Another release fits the evidence too.
    pub fn allow_for(&mut self, other: &Self, release: Release) {
        if let Some(name) = self.name.take_if(|name| other.name.as_ref() != Some(name)) {
            let theirs = other.name.as_deref().unwrap_or("none");
            self.lacks.push(format!("the name is {name}, or {theirs} if the release is {release}; pass --release"));
        }
    }

    /// Labels and texts, for a report.
    pub fn lines(&self) -> Vec<(&'static str, String)> {
        let name = self.name.as_deref().unwrap_or("not known");
        let lacks = self.lacks.iter().map(|lack| ("", format!("  {lack}")));
        let assumed = self.assumed.iter().map(|assumption| ("", format!("  {assumption}")));
        [("Masters' render:", name.to_owned())].into_iter().chain(lacks).chain(assumed).collect()
    }
}
