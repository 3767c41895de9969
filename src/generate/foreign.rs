//! The kinds from which another operator, or a generator that mclens lacks, makes configs. None is simulated; all that
//! is known is which pools each may reach.

use super::edit::Edit;
use super::interface::{Context, Generator, Outcome, Reach, Read, Want};
use super::targeting::pools_of;
use crate::model::kind::Kind;
use crate::model::object::Object;
use crate::model::pool::Pool;
use crate::model::tree::Tree;

const SPEC: &[&str] = &["spec"];

const READS: &[Read] = &[
    Read::every(Kind::PerformanceProfile, &["spec", "metadata.annotations"]),
    Read::every(Kind::Tuned, SPEC),
    Read::every(Kind::ClusterImagePolicy, SPEC),
    Read::every(Kind::ImagePolicy, SPEC),
    Read::every(Kind::CredentialProviderConfig, SPEC),
    Read::every(Kind::MachineOsConfig, SPEC),
    Read::every(Kind::InternalReleaseImage, SPEC),
    Read::singleton(Kind::OsImageStream, &["spec.defaultStream"]),
    Read::singleton(Kind::NetworkOperator, &["spec.migration", "spec.defaultNetwork.ovnKubernetesConfig.ipsecConfig"]),
    Read { kind: Kind::ClusterVersion, only: Some(("", "version")), fields: &["spec.desiredUpdate"] },
];

pub static GENERATOR: Generator = Generator { reads: READS, run };

fn run(_: &mut Vec<Object>, context: &Context<'_>, outcome: &mut Outcome) {
    for edit in context.edits_of(READS) {
        if edit.object().kind == Kind::PerformanceProfile && !edit.changes("spec") && !changes_tuning(edit) {
            continue;
        }
        for version in edit.versions() {
            if let Some(reach) = reach(version, context) {
                outcome.gap(edit, reach, Want::Generator);
            }
        }
    }
}

/// A profile takes kubelet settings and switches from its annotations too.
fn changes_tuning(edit: &Edit) -> bool {
    let tuning = |object: Option<&Object>| {
        let annotations = object.into_iter().flat_map(|object| object.tree.at("metadata.annotations").entries());
        let is_tuning = |key: &str| key == "kubeletconfig.experimental" || key.starts_with("performance.openshift.io/");
        Tree::map(annotations.filter(|(key, _)| is_tuning(key)).cloned())
    };
    tuning(edit.old()) != tuning(edit.now())
}

/// `None` if nothing is generated from the object.
fn reach(object: &Object, context: &Context<'_>) -> Option<Reach> {
    match object.kind {
        Kind::PerformanceProfile => Some(Reach::of(pools_of(object, context.pools))),
        Kind::Tuned => reach_of_tuned(object, context.pools),
        Kind::MachineOsConfig => Some(Reach::Only(object.spec().at("machineConfigPool.name").text().to_owned())),
        _ => Some(Reach::Everywhere),
    }
}

/// The tuning operator makes a config, with the kernel arguments of a profile, for each recommendation that has
/// `machineConfigLabels`. A profile with such arguments and no such recommendation may be included by another Tuned.
fn reach_of_tuned(tuned: &Object, pools: &[Pool]) -> Option<Reach> {
    let recommendations = tuned.spec().get("recommend").items();
    let labels: Vec<&Tree> =
        recommendations.iter().map(|one| one.get("machineConfigLabels")).filter(|labels| !labels.is_zero()).collect();
    if labels.is_empty() {
        let has_arguments =
            |profile: &Tree| profile.get("data").text().lines().any(|line| line.trim() == "[bootloader]");
        let may_be_included =
            recommendations.is_empty() && tuned.spec().get("profile").items().iter().any(has_arguments);
        return may_be_included.then_some(Reach::Everywhere);
    }
    let is_selected =
        |pool: &&Pool| pool.selector().is_ok_and(|selector| labels.iter().any(|labels| selector.matches(labels)));
    Some(Reach::of(pools.iter().filter(is_selected)))
}
