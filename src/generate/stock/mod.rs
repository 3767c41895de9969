//! The stock configs, `00-` and `01-`, which the operator makes from its templates and the ControllerConfig.

mod change;
mod follow;
mod fresh;
mod proxy;
mod running;
mod trust;

use super::edit::Edit;
use super::interface::{Context, Generator, Outcome, Reach, Read, Want};
use super::templates::{Data, load};
use crate::model::config_data::{CLOUD_CONFIG, GLOBAL_PULL_SECRET, MANAGED_CLOUD_CONFIG, USER_BUNDLE, USER_NAMESPACE};
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects, Standing};
use crate::model::release::Feature;
use crate::model::tree::Tree;

pub const READS: &[Read] = &[
    Read::every(Kind::ControllerConfig, &["spec"]),
    Read::singleton(
        Kind::Proxy,
        &["spec.httpProxy", "spec.httpsProxy", "spec.noProxy", "spec.trustedCA.name", "status"],
    ),
    Read::singleton(Kind::Infrastructure, &["spec.cloudConfig", "spec.platformSpec", "status"]),
    Read::singleton(
        Kind::Network,
        &["spec.clusterNetwork", "spec.serviceNetwork", "spec.networkType", "status.networkType", "status.migration"],
    ),
    Read::singleton(Kind::Dns, &["spec.baseDomain"]),
    Read::singleton(Kind::ApiServer, &["spec.tlsSecurityProfile"]),
    Read::named(Kind::ConfigMap, USER_NAMESPACE, USER_BUNDLE),
    Read::named(Kind::ConfigMap, USER_NAMESPACE, CLOUD_CONFIG),
    Read::named(Kind::Secret, USER_NAMESPACE, GLOBAL_PULL_SECRET),
    Read::named(Kind::ConfigMap, MANAGED_CLOUD_CONFIG.0, MANAGED_CLOUD_CONFIG.1),
    Read::singleton(Kind::Storage, &["spec.vsphereStorageDriver"]),
];

pub static GENERATOR: Generator = Generator { reads: READS, run };

fn run(objects: &mut Vec<Object>, context: &Context<'_>, outcome: &mut Outcome) {
    if context.is_running {
        running::update(objects, context, outcome)
    } else {
        fresh::write(objects, context, outcome)
    }
}

/// The edits of objects in [`READS`] that this release's templates can see.
fn edits<'a>(context: &'a Context<'_>) -> impl Iterator<Item = &'a Edit> {
    context.edits_of(READS).filter(|edit| match edit.object().kind {
        // It only supplies what the inputs lacked.
        Kind::ControllerConfig => edit.old().is_some(),
        Kind::ApiServer => context.release().has(Feature::TLS_PROFILE_IN_TEMPLATES),
        Kind::Storage => context.release().has(Feature::VSPHERE_CSI_MIGRATION),
        _ => true,
    })
}

fn data_of(spec: &Tree, objects: &[Object], context: &Context<'_>) -> Data {
    Data::of(spec, objects, context.release(), context.operator.version.as_deref(), context.renderer)
}

/// The template configs that an input holds.
fn given_configs(objects: &[Object]) -> impl Iterator<Item = &Object> {
    objects.sources().filter(|config| config.is_template() && config.standing != Standing::StandIn)
}

fn leave_out(edits: &[&Edit], want: &Want, objects: &[Object], context: &Context<'_>, outcome: &mut Outcome) {
    edits.iter().for_each(|edit| outcome.gap(edit, Reach::Everywhere, want.clone()));
    if *want == Want::Templates && context.release().has(Feature::TEMPLATE_CONTROLLER) && !edits.is_empty() {
        let fetch = load::how_to_get(objects, context.operator.version.as_deref());
        outcome.notes.push((Reach::Everywhere, format!("to get the operator's templates, {fetch}")));
    }
}
