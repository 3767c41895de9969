//! The stock configs, `00-` and `01-`, which the operator makes from its templates and the ControllerConfig.

use super::interface::{Context, Generator, Outcome, Reach, Read, Want};
use crate::model::kind::Kind;
use crate::model::object::Object;
use crate::model::release::Feature;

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
    Read::named(Kind::ConfigMap, "openshift-config", "user-ca-bundle"),
    Read::named(Kind::ConfigMap, "openshift-config", "cloud-provider-config"),
    Read::named(Kind::Secret, "openshift-config", "pull-secret"),
];

pub static GENERATOR: Generator = Generator { reads: READS, run };

fn run(_: &mut Vec<Object>, context: &Context<'_>, outcome: &mut Outcome) {
    for edit in
        context.edits_of(READS).filter(|edit| edit.old().is_some() || edit.object().kind != Kind::ControllerConfig)
    {
        if edit.object().kind == Kind::ApiServer && !context.release().has(Feature::TLS_PROFILE_IN_TEMPLATES) {
            continue;
        }
        outcome.gap(edit, Reach::Everywhere, Want::Templates);
    }
}
