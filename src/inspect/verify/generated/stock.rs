//! The `00-` and `01-` configs against the templates and the ControllerConfig.

use super::{GeneratedCheck, changes};
use crate::content::redaction;
use crate::diff::DiffOptions;
use crate::diff::change::SpecChange;
use crate::generate::config::GeneratedConfig;
use crate::generate::controller_config::input::Input;
use crate::generate::interface::OperatorBuild;
use crate::generate::templates::data::PULL_SECRET;
use crate::generate::templates::{RenderedTemplates, TemplateData};

use crate::model::caveat::{SimulationObstacle, VerifyObstacle};
use crate::model::ignition::IgnitionConfig;
use crate::model::kind::ObjectKind;
use crate::model::names::CONTROLLER_VERSION;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::paths;
use crate::model::release::ReleaseFeature;
use crate::model::target::ConfigTarget;
use crate::model::tree::JsonTree;
use crate::render::renderer::Renderer;

pub fn check(objects: &[KubeObject], operator: &OperatorBuild, options: DiffOptions) -> Vec<GeneratedCheck> {
    let (configs, release) = (objects.source_configs().filter(|config| config.is_template()), operator.release);
    let all = |make: &dyn Fn(&str) -> GeneratedCheck| configs.clone().map(|config| make(config.name())).collect();
    let unverifiable = |obstacle: SimulationObstacle| {
        all(&|name| GeneratedCheck::unverifiable(name, VerifyObstacle::NotGenerated(obstacle.clone())))
    };
    let Some(templates) = &operator.templates else {
        let why = if release.has(ReleaseFeature::TEMPLATE_CONTROLLER) {
            SimulationObstacle::NoTemplates
        } else {
            SimulationObstacle::NoGenerator
        };
        return all(&|name| GeneratedCheck::untried(name, VerifyObstacle::NotGenerated(why.clone())));
    };
    let Some(controller) = objects.last_with_kind(ObjectKind::ControllerConfig) else {
        return unverifiable(SimulationObstacle::NoControllerConfig);
    };
    let data = TemplateData::new(controller.spec(), objects, release, operator.version(), Renderer::Cluster);
    match templates.render(&data, None) {
        Ok(rendering) => {
            let checker = Checker { objects, operator, options, controller, data: &data, rendering: &rendering };
            configs.map(|config| checker.check(config)).collect()
        }
        Err(failure) => unverifiable(SimulationObstacle::TemplatesFailed(failure.to_string())),
    }
}

struct Checker<'a> {
    objects: &'a [KubeObject],
    operator: &'a OperatorBuild,
    options: DiffOptions,
    controller: &'a KubeObject,
    data: &'a TemplateData,
    rendering: &'a RenderedTemplates,
}

impl Checker<'_> {
    fn check(&self, config: &KubeObject) -> GeneratedCheck {
        let name = config.name();
        let Some(made) = self.rendering.configs.iter().find(|made| made.name == config.name()) else {
            return GeneratedCheck::unverifiable(name, VerifyObstacle::NotInTemplates);
        };
        if made.is_spec_of(config, self.operator.release) {
            let is_borrowed = self.data.assumed.contains(&PULL_SECRET)
                && IgnitionConfig::from_spec(&made.spec).file(paths::PULL_SECRET).is_some();
            let remark = if is_borrowed {
                Some("but for its pull secret, whose Secret is not among the inputs".to_owned())
            } else {
                None
            };
            return GeneratedCheck::verified(name, remark);
        }
        let redacted =
            redaction::detect_in_spec(config.spec()).or_else(|| redaction::detect_in_tree(self.controller.spec()));
        if let Some(how) = redacted {
            return GeneratedCheck::unverifiable(
                name,
                VerifyObstacle::NotWhole(format!("it or the ControllerConfig is redacted: {how}")),
            );
        }
        let changes = changes(config, &made.spec, self.operator, self.options);
        let absent_inputs: Vec<Option<Input>> = changes.iter().map(|change| self.absent_input(change)).collect();
        let firm: Vec<&SpecChange> = changes
            .iter()
            .zip(&absent_inputs)
            .filter(|(_, absent)| absent.is_none())
            .map(|(change, _)| change)
            .collect();
        let check = match absent_inputs.iter().flatten().next() {
            Some(input) if firm.is_empty() => {
                let kind = input.kind.api().map_or("", |api| api.name);
                GeneratedCheck::unverifiable(name, VerifyObstacle::InputAbsent(format!("{kind} {}", input.name)))
            }
            _ if self.is_own_build(config) || firm.iter().any(|change| self.is_vouched_for(change, made, config)) => {
                GeneratedCheck::mismatch(
                    name,
                    "stale or edited: the operator's templates give another from the ControllerConfig",
                )
            }
            _ => GeneratedCheck::unverifiable(
                name,
                VerifyObstacle::TemplatesDiffer(firm.iter().map(|change| change.target.to_string()).collect()),
            ),
        };
        GeneratedCheck { changes, ..check }
    }

    /// An object that is not at hand, and on which the changed entry depends.
    fn absent_input(&self, change: &SpecChange) -> Option<Input> {
        let reads = self.rendering.reads_for_target(&change.target);
        let route = self.data.assumed.iter().find(|route| reads.contains_key(**route))?;
        Some(Input::behind(route, &self.data.tree))
    }

    fn is_own_build(&self, config: &KubeObject) -> bool {
        let commit = self.operator.payload.templates.as_ref().and_then(|templates| templates.commit.as_deref());
        commit.is_some() && commit == config.annotation(CONTROLLER_VERSION)
    }

    /// Another config from the same build of the operator holds our entry, which shows that its template is the right one.
    fn is_vouched_for(&self, change: &SpecChange, made: &GeneratedConfig, config: &KubeObject) -> bool {
        let Some(ours) = entry(&made.spec, &change.target) else { return false };
        let is_witness = |other: &&KubeObject| {
            let is_render_of_role = other.render_name().is_some_and(|name| name.pool == made.role);
            let is_twin = self
                .rendering
                .configs
                .iter()
                .any(|twin| twin.name == other.name() && entry(&twin.spec, &change.target) == Some(ours));
            (is_render_of_role || is_twin)
                && other.annotation(CONTROLLER_VERSION) == config.annotation(CONTROLLER_VERSION)
        };
        self.objects
            .with_kind(ObjectKind::MachineConfig)
            .filter(is_witness)
            .any(|other| entry(other.spec(), &change.target) == Some(ours))
    }
}

fn entry<'a>(spec: &'a JsonTree, target: &ConfigTarget) -> Option<&'a JsonTree> {
    let config = IgnitionConfig::from_spec(spec);
    match target {
        ConfigTarget::Path(path) => Some(config.file(path)?.0),
        ConfigTarget::Unit(name) => Some(config.units().find(|unit| unit.name() == name)?.0),
        _ => None,
    }
}
