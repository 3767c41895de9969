//! The stock configs of an install, which the operator makes from nothing.

use super::{data_of, given_configs, leave_out, proxy, trust};
use crate::generate::controller_config::bootstrap::Bootstrap;
use crate::generate::controller_config::input::{CONTROLLER_CONFIG, Input};
use crate::generate::controller_config::{self, cloud_config_place, config_map, encoded};
use crate::generate::edit::Edit;
use crate::generate::interface::{self, Context, Outcome, Reach, Want};
use crate::generate::made::Obstacle;
use crate::generate::templates::Templates;
use crate::model::config_data::BUNDLE_KEY;
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects, Standing};
use crate::model::tree::Tree;
use crate::render::renderer::Renderer;
use crate::render::refusal::Refusal;

pub fn write(objects: &mut Vec<Object>, context: &Context<'_>, outcome: &mut Outcome) {
    let edits: Vec<&Edit> = super::edits(context).collect();
    let Some(templates) = &context.operator.templates else {
        return leave_out(&edits, &Want::Templates, objects, context, outcome);
    };
    let given = given_configs(objects).next().map(|config| config.name().to_owned());
    let result = match given {
        Some(_) if edits.is_empty() => Ok(()),
        Some(name) => Err(vec![Obstacle::Lacking(format!("{name} is among the inputs, and is taken as it is"))]),
        None => make(templates, objects, context, outcome),
    };
    for obstacle in result.err().into_iter().flatten() {
        match obstacle {
            Obstacle::Refused(refusal) => outcome.refuse(*refusal, Reach::Everywhere, true),
            // Outside an install, what is lacking keeps each edit from being judged.
            Obstacle::Lacking(why) if context.operator.install.is_none() && !edits.is_empty() => {
                leave_out(&edits, &Want::Input(why), objects, context, outcome);
            }
            Obstacle::Lacking(why) => {
                outcome.lack(Reach::Everywhere, format!("the 00- and 01- configs cannot be made: {why}"));
            }
        }
    }
}

fn make(
    templates: &Templates,
    objects: &mut Vec<Object>,
    context: &Context<'_>,
    outcome: &mut Outcome,
) -> Result<(), Vec<Obstacle>> {
    let given = objects.last_of(Kind::ControllerConfig).cloned();
    let mut start = match (&given, &context.operator.install) {
        (Some(config), _) => Bootstrap { spec: config.spec().clone(), ..Bootstrap::default() },
        (None, Some(install)) => Bootstrap::clone(install),
        (None, None) => {
            return Err(vec![Obstacle::Lacking(
                "the inputs lack a ControllerConfig or an install directory".to_owned(),
            )]);
        }
    };
    // The bootstrap host's ControllerConfig is no more the cluster's than one that we make.
    if context.renderer == Renderer::Cluster
        && given.as_ref().is_none_or(|config| config.standing == Standing::HostCopy)
    {
        let refusal = as_in_cluster(&mut start, objects, context).err();
        start.refusals.extend(refusal.map(|refusal| *refusal));
    }
    if given.as_ref().is_some_and(|config| config.standing != Standing::HostCopy) {
        report_disagreement(&start, objects, context, outcome);
    }
    if !start.refusals.is_empty() {
        return Err(start.refusals.into_iter().map(Obstacle::from).collect());
    }
    let made = || Object {
        standing: Standing::Generated,
        ..Object::made(Kind::ControllerConfig, CONTROLLER_CONFIG, Tree::default(), "(generated)")
    };
    let mut controller = given.unwrap_or_else(made);
    controller.tree.set("spec", start.spec.clone());
    let rendering = templates.render(&data_of(&start.spec, objects, context), None);
    let reads = rendering.as_ref().ok().map(|rendering| rendering.reads());
    let lacking = start.lacking(reads.as_ref());
    if !lacking.is_empty() {
        return Err(lacking.into_iter().map(|what| Obstacle::Lacking(format!("the inputs lack {what}"))).collect());
    }
    let rendering = rendering.map_err(|failure| vec![failure.obstacle(&controller)])?;
    objects.retain(|object| object.standing != Standing::StandIn);
    interface::store(objects, controller);
    rendering.configs.into_iter().for_each(|made| interface::store_made(objects, made, None));
    if start.assumed.iter().any(|assumption| assumption == proxy::ASSUMPTION) {
        let proxies: Vec<&Edit> = super::edits(context).filter(|edit| edit.object().kind == Kind::Proxy).collect();
        leave_out(&proxies, &Want::Confirmation(proxy::ASSUMPTION.to_owned()), objects, context, outcome);
    }
    outcome.notes.extend(start.assumed.into_iter().map(|assumption| (Reach::Everywhere, assumption)));
    Ok(())
}

/// A ControllerConfig that is given is taken as it is, even where the objects behind it say otherwise.
fn report_disagreement(given: &Bootstrap, objects: &[Object], context: &Context<'_>, outcome: &mut Outcome) {
    let mut gathered = given.clone();
    let is_refused = as_in_cluster(&mut gathered, objects, context).is_err();
    let changed = data_of(&given.spec, objects, context).changed_fields(&data_of(&gathered.spec, objects, context));
    let is_behind = |kind| {
        is_refused && kind == Kind::Network
            || changed.iter().any(|field| Input::behind(field, &given.spec).kind == kind)
    };
    let edits: Vec<&Edit> = super::edits(context).filter(|edit| is_behind(edit.object().kind)).collect();
    let why = "the ControllerConfig among the inputs says otherwise, and is taken as it is";
    leave_out(&edits, &Want::Input(why.to_owned()), objects, context, outcome);
}

/// The cluster reads objects by their names, where the bootstrap host reads files by theirs.
fn as_in_cluster(start: &mut Bootstrap, objects: &[Object], context: &Context<'_>) -> Result<(), Box<Refusal>> {
    let (spec, singleton) = (&mut start.spec, |kind| objects.named(kind, "cluster"));
    for object in [Kind::Infrastructure, Kind::Network, Kind::Dns].into_iter().filter_map(singleton) {
        controller_config::update(spec, object, context.release())?;
    }
    let status = singleton(Kind::Proxy).map(|object| proxy::at_install(object, singleton(Kind::Network)));
    if let Some(status) = status.filter(|status| status != spec.get("proxy")) {
        spec.set("proxy", status);
        start.assumed.push(proxy::ASSUMPTION.to_owned());
    }
    let maps: Vec<&Object> =
        trust::places(singleton(Kind::Proxy)).filter_map(|place| config_map(objects, place)).collect();
    if !maps.is_empty() {
        let bundle: String = maps.into_iter().filter_map(|map| trust::certificates(map, BUNDLE_KEY)).collect();
        spec.set("additionalTrustBundle", encoded(&bundle));
    }
    if let Some(map) = config_map(objects, cloud_config_place(spec)) {
        spec.set("cloudProviderCAData", encoded(&trust::certificates(map, "ca-bundle.pem").unwrap_or_default()));
    }
    Ok(())
}
