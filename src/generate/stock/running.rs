//! This file updates the stock configs of a running cluster. They change only when an edit changes the data that the
//! templates are given.

use super::change::{ClusterChange, ControllerConfigUpdate};
use super::{given_stock_configs, leave_out_edits, template_data};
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

/// An edit that may change the templates' data.
struct TemplateInputEdit<'a> {
    edit: &'a ObjectEdit,
    /// Whether the edited object reaches a file word for word, as the pull secret and the trust bundle do.
    is_verbatim: bool,
    /// Whether the operator gathers the ControllerConfig from the edited object.
    feeds_controller_config: bool,
}

/// The templates' data before and after the edits.
struct TemplateDataChange<'a> {
    /// The edits that may have caused the change. There is at least one.
    edits: Vec<TemplateInputEdit<'a>>,
    old: TemplateData,
    new: TemplateData,
}

/// Applies the edits to the ControllerConfig among `objects`, and then to the stock configs.
pub fn update(objects: &mut Vec<KubeObject>, context: &GeneratorContext<'_>, outcome: &mut GeneratorOutcome) {
    report_unused_templates(objects, context, outcome);
    if context.edits.iter().all(|edit| edit.object().kind == ObjectKind::MachineConfig) {
        return;
    }
    let before = context.objects_before_edits(objects);
    let change = ClusterChange { before: &before, after: objects, edits: context.edits, release: context.release() };
    let controller = objects.last_with_kind(ObjectKind::ControllerConfig);
    let spec = controller.map(|config| config.spec().clone()).unwrap_or_default();

    let mut edits = Vec::new();
    for edit in edits_of_template_inputs(&change, &spec, context) {
        match find_edit_obstacle(edit, &change, controller) {
            Some(obstacle) => outcome.leave_out_edit(edit, AffectedPools::Everywhere, obstacle),
            None => edits.push(TemplateInputEdit {
                edit,
                is_verbatim: edit.object().kind == ObjectKind::Secret || change.is_in_trust_bundle(edit.object()),
                feeds_controller_config: change.feeds_controller_config(edit, &spec),
            }),
        }
    }
    if edits.is_empty() {
        return;
    }

    let update =
        if controller.is_some() { change.update_controller_config(&spec) } else { ControllerConfigUpdate::default() };
    for (index, error) in update.obstacles {
        match error {
            GenerateError::Refused(refusal) => outcome.refuse(*refusal, AffectedPools::Everywhere, true),
            GenerateError::NotSimulated(obstacle) => {
                outcome.leave_out_edit(&context.edits[index], AffectedPools::Everywhere, obstacle)
            }
        }
    }

    let old_objects: Vec<KubeObject> = before.iter().copied().cloned().collect();
    let old_spec = old_objects.last_with_kind(ObjectKind::ControllerConfig).map_or(&spec, KubeObject::spec);
    let data_change = TemplateDataChange {
        edits,
        old: template_data(old_spec, &old_objects, context),
        new: template_data(&update.spec, objects, context),
    };
    // The templates cannot run without a ControllerConfig.
    let templates = controller.and(context.operator.templates.as_ref());
    if let Some(config) = objects.iter_mut().rfind(|object| object.kind == ObjectKind::ControllerConfig) {
        config.tree.set("spec", update.spec);
    }
    update_stock_configs(&data_change, templates, objects, context, outcome);
    report_assumptions(&data_change, &update.assumed, context.release(), outcome);
}

/// Returns the edits that may change the templates' data. `spec` is the ControllerConfig's.
///
/// Beside the inputs with fixed names, these are the FeatureGate and the ConfigMaps that other objects name.
fn edits_of_template_inputs<'a>(
    change: &ClusterChange<'_>,
    spec: &JsonTree,
    context: &'a GeneratorContext<'_>,
) -> Vec<&'a ObjectEdit> {
    let mut edits: Vec<&ObjectEdit> = super::visible_edits(context).collect();
    for edit in context.edits {
        let is_input = match edit.object().kind {
            ObjectKind::ConfigMap => change.feeds_controller_config(edit, spec) && edit.changes("data"),
            ObjectKind::FeatureGate => edit.changes("spec") || edit.changes("status"),
            _ => false,
        };
        if is_input {
            edits.push(edit);
        }
    }
    edits
}

/// Renders the templates with the new data and stores the configs that change. If the templates cannot be used, it
/// does what is possible without them.
fn update_stock_configs(
    change: &TemplateDataChange<'_>,
    templates: Option<&OperatorTemplates>,
    objects: &mut Vec<KubeObject>,
    context: &GeneratorContext<'_>,
    outcome: &mut GeneratorOutcome,
) {
    let changed_fields = change.old.changed_fields(&change.new);
    if changed_fields.is_empty() {
        return;
    }
    let old_rendering = match templates {
        Some(templates) => render_baseline(templates, &change.old, objects),
        None => Err(SimulationObstacle::NoTemplates),
    };
    let old_rendering = match old_rendering {
        Ok(rendering) => rendering,
        Err(obstacle) => {
            let unexplained = update_without_templates(change, changed_fields, objects);
            return leave_out_edits(&unexplained, &obstacle, objects, context, outcome);
        }
    };
    match old_rendering.render_again(&change.new) {
        Ok(rendering) => store_changed(objects, rendering.configs, context.release()),
        Err(failure) => match failure.blame_on(change.edits[0].edit.object()) {
            GenerateError::Refused(refusal) => outcome.refuse(*refusal, AffectedPools::Everywhere, true),
            GenerateError::NotSimulated(obstacle) => {
                let edits: Vec<&ObjectEdit> = change.edits.iter().map(|input| input.edit).collect();
                leave_out_edits(&edits, &obstacle, objects, context, outcome);
            }
        },
    }
}

/// Records the guesses on which the effect of the edits rests. `assumed` are those in the new ControllerConfig.
fn report_assumptions(
    change: &TemplateDataChange<'_>,
    assumed: &[Assumption],
    release: Release,
    outcome: &mut GeneratorOutcome,
) {
    let is_pull_secret_changed = change.old.tree.get(PULL_SECRET) != change.new.tree.get(PULL_SECRET);
    let has_internal_secret = release.has(ReleaseFeature::TEMPLATES_GET_REGISTRY_SECRET)
        && !change.new.tree.get(INTERNAL_PULL_SECRET).is_zero();
    if is_pull_secret_changed && has_internal_secret {
        for input in change.edits.iter().filter(|input| input.edit.object().kind == ObjectKind::Secret) {
            outcome.assume_effect(input.edit, vec![Assumption::InternalPullSecretStays]);
        }
    }
    if !assumed.is_empty() {
        for input in change.edits.iter().filter(|input| input.feeds_controller_config) {
            outcome.assume_effect(input.edit, assumed.to_vec());
        }
    }
}

/// Adds a caveat if the given templates do not reproduce the dump's stock configs. Those configs stay unless an edit
/// changes them, so the user would otherwise not learn that the templates had no effect.
fn report_unused_templates(objects: &[KubeObject], context: &GeneratorContext<'_>, outcome: &mut GeneratorOutcome) {
    let Some(templates) = &context.operator.templates else { return };
    let before: Vec<KubeObject> = context.objects_before_edits(objects).into_iter().cloned().collect();
    let Some(controller) = before.last_with_kind(ObjectKind::ControllerConfig) else {
        // Nothing shows that the templates differ from those that made the dump's configs.
        let untried = Caveat::from(CaveatReason::TemplatesNotUsed(SimulationObstacle::NoControllerConfig));
        return outcome.add_caveat(AffectedPools::Everywhere, untried.into_remark());
    };
    if let Err(obstacle) = render_baseline(templates, &template_data(controller.spec(), &before, context), &before) {
        outcome.add_caveat(AffectedPools::Everywhere, CaveatReason::TemplatesNotUsed(obstacle));
    }
}

/// Returns why the effect of `edit` cannot be simulated even with the right templates, if that is so.
fn find_edit_obstacle(
    edit: &ObjectEdit,
    change: &ClusterChange<'_>,
    controller: Option<&KubeObject>,
) -> Option<SimulationObstacle> {
    let kind = edit.object().kind;
    let is_readable = |secret: &KubeObject| data::given_pull_secret(std::slice::from_ref(secret)).is_some();
    if kind == ObjectKind::Secret && !edit.new_object().is_some_and(is_readable) {
        return Some(SimulationObstacle::PullSecretWithoutJson);
    }
    let feeds_controller = kind == ObjectKind::ConfigMap || change.feeds_controller_config(edit, &JsonTree::default());
    (controller.is_none() && feeds_controller).then_some(SimulationObstacle::NoControllerConfig)
}

/// Renders the templates with the data from before the edits, and checks that they give the cluster's stock configs.
/// Templates that give other configs belong to another build, and say nothing about this cluster.
fn render_baseline(
    templates: &OperatorTemplates,
    old: &TemplateData,
    objects: &[KubeObject],
) -> Result<RenderedTemplates, SimulationObstacle> {
    let rendering =
        templates.render(old, None).map_err(|failure| SimulationObstacle::TemplatesFailed(failure.to_string()))?;
    let is_reproduced = |config: &KubeObject| {
        rendering
            .configs
            .iter()
            .any(|generated| generated.name == config.name() && generated.has_same_spec_as(config, old.release))
    };
    match given_stock_configs(objects).find(|config| !is_reproduced(config)) {
        Some(config) => Err(SimulationObstacle::TemplatesOfAnotherBuild {
            label: templates.label.clone(),
            config: config.name().to_owned(),
        }),
        None if given_stock_configs(objects).next().is_none() => Err(SimulationObstacle::NoStockConfigsToCompare),
        None => Ok(rendering),
    }
}

/// Stores those of `configs` that differ from the existing config of their name, or that have none.
fn store_changed(objects: &mut Vec<KubeObject>, configs: Vec<GeneratedConfig>, release: Release) {
    for generated in configs {
        let existing = objects.find_named(ObjectKind::MachineConfig, &generated.name);
        let is_unchanged = existing.is_some_and(|config| generated.has_same_spec_as(config, release));
        if !is_unchanged {
            interface::store_generated(objects, generated, None);
        }
    }
}

/// Copies a changed pull secret or trust bundle into its file. Each fills one file word for word, and so needs no
/// templates. Returns the edits whose effect is still unknown.
fn update_without_templates<'a>(
    change: &TemplateDataChange<'a>,
    mut changed_fields: Vec<String>,
    objects: &mut Vec<KubeObject>,
) -> Vec<&'a ObjectEdit> {
    let mut has_copied_all = true;
    for (field, path) in [(PULL_SECRET, paths::PULL_SECRET), (ControllerConfigSpec::TRUST_BUNDLE, paths::TRUST_BUNDLE)]
    {
        if !changed_fields.iter().any(|key| key == field) {
            continue;
        }
        match configs_with_copied_field(change, field, path, objects) {
            Some(configs) if !configs.is_empty() => {
                store_changed(objects, configs, change.new.release);
                changed_fields.retain(|key| key != field);
            }
            _ => has_copied_all = false,
        }
    }
    if changed_fields.is_empty() {
        return Vec::new();
    }
    let is_copied = |input: &TemplateInputEdit<'_>| input.is_verbatim && has_copied_all;
    change.edits.iter().filter(|input| !is_copied(input)).map(|input| input.edit).collect()
}

/// Returns the stock configs that have the file `path`, with the new value of `field` as its content.
///
/// Returns `None` unless the old value gives the old file in each, which shows that this release copies it unchanged.
fn configs_with_copied_field(
    change: &TemplateDataChange<'_>,
    field: &str,
    path: &str,
    objects: &[KubeObject],
) -> Option<Vec<GeneratedConfig>> {
    let old_source = verbatim_source(&change.old, field)?;
    let new_source = verbatim_source(&change.new, field)?;
    let mut configs = Vec::new();
    for config in given_stock_configs(objects) {
        if IgnitionConfig::from_spec(config.spec()).file(path).is_none() {
            continue;
        }
        let mut spec = hashed_fields(config.spec(), change.new.release);
        let file = spec.items_at_mut(&format!("config.{FILES}")).find(|file| file.get("path").text() == path)?;
        let source = file.at_mut("contents.source")?;
        if *source != old_source {
            return None;
        }
        *source = new_source.clone();
        configs.push(GeneratedConfig { name: config.name().to_owned(), role: config.role()?.to_owned(), spec });
    }
    Some(configs)
}

/// Returns the `data:` URL of a file that holds the pull secret or the trust bundle, whichever `field` names.
fn verbatim_source(data: &TemplateData, field: &str) -> Option<JsonTree> {
    let value = data.tree.get(field).text();
    if field == PULL_SECRET {
        source_of_block_text(value)
    } else {
        source_of_block_text(&resource::decode_base64_text(value)?)
    }
}
