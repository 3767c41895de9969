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
use crate::inspect::verify::VerifyStatus;
use crate::model::ignition::IgnitionConfig;
use crate::model::kind::ObjectKind;
use crate::model::names::CONTROLLER_VERSION;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::paths;
use crate::model::release::ReleaseFeature;
use crate::model::target::ConfigTarget;
use crate::model::tree::JsonTree;
use crate::model::words::join_with_and;
use crate::render::renderer::Renderer;

pub fn check(objects: &[KubeObject], operator: &OperatorBuild, options: DiffOptions) -> Vec<GeneratedCheck> {
    let (configs, release) = (objects.source_configs().filter(|config| config.is_template()), operator.release);
    let all = |make: &dyn Fn(&str) -> GeneratedCheck| configs.clone().map(|config| make(config.name())).collect();
    let unverifiable =
        |why: String| all(&|name| GeneratedCheck::new(name, VerifyStatus::Unverifiable, Some(why.clone())));
    let Some(templates) = &operator.templates else {
        let why = if release.has(ReleaseFeature::TEMPLATE_CONTROLLER) {
            "needs --templates"
        } else {
            "its generator is not simulated for this release"
        };
        return all(&|name| GeneratedCheck::untried(name, why));
    };
    let Some(controller) = objects.last_with_kind(ObjectKind::ControllerConfig) else {
        return unverifiable("the ControllerConfig is not among the inputs".to_owned());
    };
    let data = TemplateData::new(controller.spec(), objects, release, operator.version(), Renderer::Cluster);
    match templates.render(&data, None) {
        Ok(rendering) => {
            let checker = Checker { objects, operator, options, controller, data: &data, rendering: &rendering };
            configs.map(|config| checker.check(config)).collect()
        }
        Err(failure) => unverifiable(format!("the templates give nothing: {failure}")),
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
        let verdict = |status, why: String| GeneratedCheck::new(config.name(), status, Some(why));
        let Some(made) = self.rendering.configs.iter().find(|made| made.name == config.name()) else {
            return verdict(VerifyStatus::Unverifiable, "the templates make no config of this name".to_owned());
        };
        if made.is_spec_of(config, self.operator.release) {
            let is_borrowed = self.data.assumed.contains(&PULL_SECRET)
                && IgnitionConfig::from_spec(&made.spec).file(paths::PULL_SECRET).is_some();
            let remark = if is_borrowed {
                Some("but for its pull secret, whose Secret is not among the inputs".to_owned())
            } else {
                None
            };
            return GeneratedCheck::new(config.name(), VerifyStatus::Verified, remark);
        }
        let redacted =
            redaction::detect_in_spec(config.spec()).or_else(|| redaction::detect_in_tree(self.controller.spec()));
        if let Some(how) = redacted {
            return verdict(VerifyStatus::Unverifiable, format!("it or the ControllerConfig is redacted: {how}"));
        }
        let changes = changes(config, &made.spec, self.operator, self.options);
        let doubts: Vec<Option<Input>> = changes.iter().map(|change| self.absent_input(change)).collect();
        let firm: Vec<&SpecChange> =
            changes.iter().zip(&doubts).filter(|(_, doubt)| doubt.is_none()).map(|(change, _)| change).collect();
        let check = match doubts.iter().flatten().next() {
            Some(input) if firm.is_empty() => {
                let kind = input.kind.api().map_or("", |api| api.name);
                verdict(
                    VerifyStatus::Unverifiable,
                    format!("it depends on {kind} {}, which is not among the inputs", input.name),
                )
            }
            _ if self.is_own_build(config) || firm.iter().any(|change| self.is_vouched_for(change, made, config)) => {
                verdict(
                    VerifyStatus::Mismatch,
                    "stale or edited: the operator's templates give another from the ControllerConfig".to_owned(),
                )
            }
            _ => {
                let targets = join_with_and(firm.iter().map(|change| change.target.to_string()), 1);
                verdict(
                    VerifyStatus::Unverifiable,
                    format!("the templates differ in {targets}: they are another build's, or it is stale or edited"),
                )
            }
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
