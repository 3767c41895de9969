//! The stock configs of a running cluster, which change only when an edit changes what the templates are given.

use super::change::ClusterChange;
use super::{data_of, given_configs, leave_out};
use crate::content::resource;
use crate::generate::config::{GenerateError, GeneratedConfig};
use crate::generate::edit::ObjectEdit;
use crate::generate::interface::{self, GeneratorContext};
use crate::generate::outcome::{AffectedPools, GeneratorOutcome};
use crate::generate::templates::data::{self, INTERNAL_PULL_SECRET, PULL_SECRET};
use crate::generate::templates::{OperatorTemplates, RenderedTemplates, TemplateData, source_of_block_text};
use crate::model::caveat::{Assumption, Caveat, CaveatReason, SimulationObstacle};
use crate::model::controller_config::ControllerConfigSpec;
use crate::model::ignition::{FILES, IgnitionConfig};
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::paths;
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tree::JsonTree;
use crate::render::name::hashed_fields;

pub fn update(objects: &mut Vec<KubeObject>, context: &GeneratorContext<'_>, outcome: &mut GeneratorOutcome) {
    report_unused_templates(objects, context, outcome);
    if context.edits.iter().all(|edit| edit.object().kind == ObjectKind::MachineConfig) {
        return;
    }
    let before = context.before(objects);
    let change = ClusterChange { before: &before, after: objects, edits: context.edits, release: context.release() };
    let controller = objects.last_with_kind(ObjectKind::ControllerConfig);
    let spec = controller.map(|config| config.spec().clone()).unwrap_or_default();
    let mut edits: Vec<&ObjectEdit> = super::edits(context).collect();
    let is_more = |edit: &&ObjectEdit| match edit.object().kind {
        ObjectKind::ConfigMap => change.concerns(edit, &spec) && edit.changes("data"),
        kind => kind == ObjectKind::FeatureGate && (edit.changes("spec") || edit.changes("status")),
    };
    edits.extend(context.edits.iter().filter(is_more));
    edits.retain(|edit| match obstacle_of(edit, &change, controller) {
        Some(obstacle) => {
            outcome.leave_out_edit(edit, AffectedPools::Everywhere, obstacle);
            false
        }
        None => true,
    });
    if edits.is_empty() {
        return;
    }
    let effect = if controller.is_some() { change.effect(&spec) } else { Default::default() };
    for (index, obstacle) in effect.obstacles {
        match obstacle {
            GenerateError::Refused(refusal) => outcome.refuse(*refusal, AffectedPools::Everywhere, true),
            GenerateError::NotSimulated(why) => {
                outcome.leave_out_edit(&context.edits[index], AffectedPools::Everywhere, why)
            }
        }
    }
    let old_spec =
        before.iter().rfind(|object| object.kind == ObjectKind::ControllerConfig).map_or(&spec, |old| old.spec());
    let old = data_of(old_spec, &before.iter().copied().cloned().collect::<Vec<_>>(), context);
    let new = data_of(&effect.spec, objects, context);
    let copied: Vec<bool> =
        edits.iter().map(|edit| edit.object().kind == ObjectKind::Secret || change.is_trusted(edit.object())).collect();
    let assuming: Vec<&ObjectEdit> = edits.iter().copied().filter(|edit| change.concerns(edit, &spec)).collect();
    let has_controller = controller.is_some();
    if let Some(config) = objects.iter_mut().rfind(|object| object.kind == ObjectKind::ControllerConfig) {
        config.tree.set("spec", effect.spec);
    }
    let mut changed = old.changed_fields(&new);
    let templates = context.operator.templates.as_ref().filter(|_| has_controller && !changed.is_empty());
    match templates
        .map_or(Err(SimulationObstacle::NoTemplates), |templates| baseline(templates, &old, objects))
        .map(|base| base.render_again(&new))
    {
        Ok(Ok(rendering)) => store_changed(objects, rendering.configs, context.release()),
        Ok(Err(failure)) => match failure.blame_on(edits[0].object()) {
            GenerateError::Refused(refusal) => outcome.refuse(*refusal, AffectedPools::Everywhere, true),
            GenerateError::NotSimulated(why) => leave_out(&edits, &why, objects, context, outcome),
        },
        Err(obstacle) => {
            let has_copied_all = copy_verbatim(objects, &mut changed, &old, &new);
            let open =
                edits.iter().zip(copied).filter(|(_, is_copied)| !(changed.is_empty() || *is_copied && has_copied_all));
            leave_out(&open.map(|(edit, _)| *edit).collect::<Vec<_>>(), &obstacle, objects, context, outcome);
        }
    }
    if context.release().has(ReleaseFeature::TEMPLATES_GET_REGISTRY_SECRET)
        && old.tree.get(PULL_SECRET) != new.tree.get(PULL_SECRET)
        && !new.tree.get(INTERNAL_PULL_SECRET).is_zero()
    {
        for edit in edits.iter().filter(|edit| edit.object().kind == ObjectKind::Secret) {
            outcome.assume_effect(edit, vec![Assumption::InternalPullSecretStays]);
        }
    }
    if !effect.assumed.is_empty() {
        for edit in assuming {
            outcome.assume_effect(edit, effect.assumed.clone());
        }
    }
}

/// A dump's stock configs stay unless an edit changes them, so templates that give others would go unnoticed.
fn report_unused_templates(objects: &[KubeObject], context: &GeneratorContext<'_>, outcome: &mut GeneratorOutcome) {
    let Some(templates) = &context.operator.templates else { return };
    let before: Vec<KubeObject> = context.before(objects).into_iter().cloned().collect();
    let Some(controller) = before.last_with_kind(ObjectKind::ControllerConfig) else {
        // Nothing shows that the templates differ from those that made the dump's configs.
        let untried = Caveat::from(CaveatReason::TemplatesNotUsed(SimulationObstacle::NoControllerConfig));
        return outcome.add_caveat(AffectedPools::Everywhere, untried.into_remark());
    };
    if let Err(obstacle) = baseline(templates, &data_of(controller.spec(), &before, context), &before) {
        outcome.add_caveat(AffectedPools::Everywhere, CaveatReason::TemplatesNotUsed(obstacle));
    }
}

/// Why nothing can be said of an edit, whatever the templates.
fn obstacle_of(
    edit: &ObjectEdit,
    change: &ClusterChange<'_>,
    controller: Option<&KubeObject>,
) -> Option<SimulationObstacle> {
    let kind = edit.object().kind;
    let is_readable = |secret: &KubeObject| data::given_pull_secret(std::slice::from_ref(secret)).is_some();
    if kind == ObjectKind::Secret && !edit.new_object().is_some_and(is_readable) {
        return Some(SimulationObstacle::PullSecretWithoutJson);
    }
    let feeds_controller = kind == ObjectKind::ConfigMap || change.concerns(edit, &JsonTree::default());
    (controller.is_none() && feeds_controller).then_some(SimulationObstacle::NoControllerConfig)
}

/// Templates that do not give the cluster's own configs are another build's, and prove nothing.
fn baseline(
    templates: &OperatorTemplates,
    old: &TemplateData,
    objects: &[KubeObject],
) -> Result<RenderedTemplates, SimulationObstacle> {
    let rendering =
        templates.render(old, None).map_err(|failure| SimulationObstacle::TemplatesFailed(failure.to_string()))?;
    let is_reproduced = |config: &KubeObject| {
        rendering.configs.iter().any(|made| made.name == config.name() && made.is_spec_of(config, old.release))
    };
    match given_configs(objects).find(|config| !is_reproduced(config)) {
        Some(config) => Err(SimulationObstacle::TemplatesOfAnotherBuild {
            label: templates.label.clone(),
            config: config.name().to_owned(),
        }),
        None if given_configs(objects).next().is_none() => Err(SimulationObstacle::NoStockConfigsToCompare),
        None => Ok(rendering),
    }
}

fn store_changed(objects: &mut Vec<KubeObject>, configs: Vec<GeneratedConfig>, release: Release) {
    for made in configs {
        if !objects
            .find_named(ObjectKind::MachineConfig, &made.name)
            .is_some_and(|config| made.is_spec_of(config, release))
        {
            interface::store_generated(objects, made, None);
        }
    }
}

/// Two fields each fill one file word for word, and so need no templates. Takes those that it copies out of `changed`,
/// and says whether that was all of them.
fn copy_verbatim(
    objects: &mut Vec<KubeObject>,
    changed: &mut Vec<String>,
    old: &TemplateData,
    new: &TemplateData,
) -> bool {
    let mut has_copied_all = true;
    for (field, path) in [(PULL_SECRET, paths::PULL_SECRET), (ControllerConfigSpec::TRUST_BUNDLE, paths::TRUST_BUNDLE)]
    {
        if !changed.iter().any(|key| key == field) {
            continue;
        }
        let source_of = |data: &TemplateData| match data.tree.get(field).text() {
            text if field == PULL_SECRET => source_of_block_text(text),
            encoded => source_of_block_text(&resource::decode_base64_text(encoded)?),
        };
        let (old_source, new_source) = (source_of(old), source_of(new));
        let holders: Vec<&KubeObject> = given_configs(objects)
            .filter(|config| IgnitionConfig::from_spec(config.spec()).file(path).is_some())
            .collect();
        // That the old value gives the old file shows that this release copies it so.
        let copy = |config: &&KubeObject| {
            let mut spec = hashed_fields(config.spec(), new.release);
            let file = spec
                .items_at_mut(&format!("config.{FILES}"))
                .find(|file| file.get("path").text() == path)?
                .at_mut("contents.source")?;
            if Some(&*file) != old_source.as_ref() {
                return None;
            }
            *file = new_source.clone()?;
            Some(GeneratedConfig { name: config.name().to_owned(), role: config.role()?.to_owned(), spec })
        };
        match holders.iter().map(copy).collect::<Option<Vec<GeneratedConfig>>>() {
            Some(configs) if !configs.is_empty() => {
                store_changed(objects, configs, new.release);
                changed.retain(|key| key != field);
            }
            _ => has_copied_all = false,
        }
    }
    has_copied_all
}
