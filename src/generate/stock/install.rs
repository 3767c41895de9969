//! This file makes the stock configs of an install, where there are no earlier ones to start from.

use super::{given_stock_configs, leave_out_edits, other_operators, proxy, template_data, trust};
use crate::generate::config::GenerateError;
use crate::generate::controller_config::bootstrap::BootstrapControllerConfig;
use crate::generate::controller_config::input::{CONTROLLER_CONFIG, TemplateFieldSource};
use crate::generate::controller_config::{self, cloud_config_map_name, encode_bytes_field, find_config_map};
use crate::generate::edit::ObjectEdit;
use crate::generate::interface::{self, GeneratorContext};
use crate::generate::outcome::{AffectedPools, GeneratorOutcome};
use crate::generate::templates::OperatorTemplates;
use crate::model::caveat::{Assumption, CaveatReason, SimulationObstacle};
use crate::model::controller_config::ControllerConfigSpec;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup, ObjectSource};
use crate::model::proxy::ClusterProxy;
use crate::model::tree::JsonTree;
use crate::model::well_known_objects::BUNDLE_KEY;
use crate::render::refusal::Refusal;
use crate::render::renderer::Renderer;

/// Adds the ControllerConfig and the stock configs to `objects`, unless the inputs hold stock configs already.
pub fn write(objects: &mut Vec<KubeObject>, context: &GeneratorContext<'_>, outcome: &mut GeneratorOutcome) {
    let edits: Vec<&ObjectEdit> = super::visible_edits(context).collect();
    let Some(templates) = &context.operator.templates else {
        return leave_out_edits(&edits, &SimulationObstacle::NoTemplates, objects, context, outcome);
    };
    if let Some(install) = &context.operator.install {
        other_operators::report_missing_configs(objects, context, outcome);
        if let Some(obstacle) = install.feature_gate_obstacle() {
            outcome.leave_out_config(AffectedPools::Everywhere, obstacle.clone());
        }
    }
    let given = given_stock_configs(objects).next().map(|config| config.name().to_owned());
    let result = match given {
        Some(_) if edits.is_empty() => Ok(()),
        Some(name) => Err(vec![GenerateError::NotSimulated(SimulationObstacle::StockConfigGiven(name))]),
        None => render_and_store(templates, objects, context, outcome),
    };
    let Err(errors) = result else { return };
    for error in errors {
        match error {
            GenerateError::Refused(refusal) => outcome.refuse(*refusal, AffectedPools::Everywhere, true),
            // Without an install, the caveat belongs to each edit, whose effect stays unknown.
            GenerateError::NotSimulated(obstacle) if context.operator.install.is_none() && !edits.is_empty() => {
                leave_out_edits(&edits, &obstacle, objects, context, outcome);
            }
            GenerateError::NotSimulated(obstacle) => {
                outcome.leave_out_config(AffectedPools::Everywhere, obstacle);
            }
        }
    }
}

/// Renders the templates with the given ControllerConfig, or else the install's, and stores the results.
fn render_and_store(
    templates: &OperatorTemplates,
    objects: &mut Vec<KubeObject>,
    context: &GeneratorContext<'_>,
    outcome: &mut GeneratorOutcome,
) -> Result<(), Vec<GenerateError>> {
    let given = objects.last_with_kind(ObjectKind::ControllerConfig).cloned();
    let mut controller_config = match (&given, &context.operator.install) {
        (Some(config), _) => {
            BootstrapControllerConfig { spec: config.spec().clone(), ..BootstrapControllerConfig::default() }
        }
        (None, Some(install)) => BootstrapControllerConfig::clone(install),
        (None, None) => {
            return Err(vec![GenerateError::NotSimulated(SimulationObstacle::NoControllerConfigOrInstall)]);
        }
    };
    // A copy from the bootstrap host shows the bootstrap side, as does a ControllerConfig that mclens makes.
    let is_from_bootstrap = given.as_ref().is_none_or(|config| config.source == ObjectSource::HostCopy);
    if !is_from_bootstrap {
        report_disagreement(&controller_config, objects, context, outcome);
    } else if context.renderer == Renderer::Cluster {
        let gathered = gather_as_in_cluster(&mut controller_config, objects, context);
        if let Err(refusal) = gathered {
            controller_config.refusals.push(*refusal);
        }
    }
    if !controller_config.refusals.is_empty() {
        return Err(controller_config.refusals.into_iter().map(GenerateError::from).collect());
    }
    let mut controller = given.unwrap_or_else(|| KubeObject {
        source: ObjectSource::Generated,
        ..KubeObject::synthesize(ObjectKind::ControllerConfig, CONTROLLER_CONFIG, JsonTree::default(), "(generated)")
    });
    controller.tree.set("spec", controller_config.spec.clone());
    let rendering = templates.render(&template_data(&controller_config.spec, objects, context), None);
    let reads = rendering.as_ref().ok().map(|rendering| rendering.reads());
    let lacking = controller_config.missing_inputs(reads.as_ref());
    if !lacking.is_empty() {
        return Err(lacking.into_iter().map(GenerateError::NotSimulated).collect());
    }
    let rendering = rendering.map_err(|failure| vec![failure.blame_on(&controller)])?;
    objects.retain(|object| object.source != ObjectSource::StandIn);
    interface::store(objects, controller);
    for generated in rendering.configs {
        interface::store_generated(objects, generated, None);
    }
    if controller_config.assumed.contains(&Assumption::ProxyStatus) {
        for edit in super::visible_edits(context).filter(|edit| edit.object().kind == ObjectKind::Proxy) {
            outcome.assume_effect(edit, vec![Assumption::ProxyStatus]);
        }
    }
    for assumption in controller_config.assumed {
        outcome.add_caveat(AffectedPools::Everywhere, CaveatReason::Assumed(assumption));
    }
    Ok(())
}

/// Adds a caveat for each edited object that disagrees with the given ControllerConfig, which is used as it is.
fn report_disagreement(
    given: &BootstrapControllerConfig,
    objects: &[KubeObject],
    context: &GeneratorContext<'_>,
    outcome: &mut GeneratorOutcome,
) {
    let mut gathered = given.clone();
    let is_refused = gather_as_in_cluster(&mut gathered, objects, context).is_err();
    let changed =
        template_data(&given.spec, objects, context).changed_fields(&template_data(&gathered.spec, objects, context));
    let disagrees = |kind| {
        let is_refused_network = is_refused && kind == ObjectKind::Network;
        is_refused_network
            || changed.iter().any(|field| TemplateFieldSource::for_route(field, &given.spec).kind == kind)
    };
    let edits: Vec<&ObjectEdit> = super::visible_edits(context).filter(|edit| disagrees(edit.object().kind)).collect();
    leave_out_edits(&edits, &SimulationObstacle::ControllerConfigDisagrees, objects, context, outcome);
}

/// Changes the bootstrap host's ControllerConfig into the one that the cluster will gather. The two can differ because
/// the cluster finds objects by their names, and the bootstrap host by the names of their files.
fn gather_as_in_cluster(
    controller_config: &mut BootstrapControllerConfig,
    objects: &[KubeObject],
    context: &GeneratorContext<'_>,
) -> Result<(), Box<Refusal>> {
    let spec = &mut controller_config.spec;
    let singleton = |kind| objects.find_named(kind, "cluster");
    for object in [ObjectKind::Infrastructure, ObjectKind::Network, ObjectKind::Dns].into_iter().filter_map(singleton) {
        controller_config::update_spec(spec, object, context.release())?;
    }
    let status = singleton(ObjectKind::Proxy)
        .map(|object| proxy::status_after_install(ClusterProxy(&object.tree), singleton(ObjectKind::Network)));
    if let Some(status) = status.filter(|status| status != ControllerConfigSpec(spec).proxy().0) {
        spec.set(ControllerConfigSpec::PROXY, status);
        controller_config.assumed.push(Assumption::ProxyStatus);
    }
    let maps: Vec<&KubeObject> = trust::bundle_config_maps(singleton(ObjectKind::Proxy))
        .filter_map(|place| find_config_map(objects, place))
        .collect();
    if !maps.is_empty() {
        let bundle: String = maps.into_iter().filter_map(|map| trust::read_certificates(map, BUNDLE_KEY)).collect();
        spec.set(ControllerConfigSpec::TRUST_BUNDLE, encode_bytes_field(&bundle));
    }
    if let Some(map) = find_config_map(objects, cloud_config_map_name(spec)) {
        spec.set(
            ControllerConfigSpec::CLOUD_CA,
            encode_bytes_field(&trust::read_certificates(map, "ca-bundle.pem").unwrap_or_default()),
        );
    }
    Ok(())
}
