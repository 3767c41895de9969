//! These rules find the image policies that endanger an install although the operator accepts each of them, and the
//! allowed registries that leave out the release's own policy.

use crate::check::catalogue::{Rule, Severity};
use crate::check::context::RuleContext;
use crate::check::finding::FindingList;
use crate::generate::registries::{self, RegistriesInputs, image_policy};
use crate::model::caveat::UnstableOrder;
use crate::model::gates::FeatureGates;
use crate::model::kind::ObjectKind;
use crate::model::mirrors::{RegistrySources, is_within_scope};
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::release::ReleaseFeature;
use crate::model::words::join_with_and;
use crate::payload::image_policies::usual_scopes;
use crate::render::renderer::Renderer;

pub fn check(context: &RuleContext<'_>, findings: &mut FindingList) {
    let objects = context.applied.objects();
    let gates = FeatureGates::new(objects, context.release(), context.operator.version());
    if context.has(ReleaseFeature::IMAGE_POLICY_KINDS) && registries::honours_image_policies(objects, &gates) {
        check_order(context, findings);
        check_release_scopes_allowed(context, &gates, findings);
    }
}

/// Warns of policies that the operator writes in an order of chance, so that an install's two renders may differ.
fn check_order(context: &RuleContext<'_>, findings: &mut FindingList) {
    let objects = context.applied.objects();
    let inputs = RegistriesInputs::from_objects(objects, context.release(), Renderer::Cluster);
    let Some(order) = registries::unstable_order(objects, &inputs, context.release()) else { return };
    let is_involved = |policy: &KubeObject| match &order {
        UnstableOrder::PoliciesOfScope(scope) => image_policy::scopes(policy).any(|listed| listed == scope),
        UnstableOrder::Namespaces(_) => policy.kind == ObjectKind::ImagePolicy,
    };
    let mut for_install =
        inputs.policies.iter().filter(|policy| context.judges(policy) && context.is_at_install(policy));
    let Some(policy) = for_install.rfind(|policy| is_involved(policy)) else { return };
    let (cause, fix) = match &order {
        UnstableOrder::PoliciesOfScope(scope) => (
            format!("several policies have the scope {scope}, and the cluster writes them in an order of chance"),
            "Give each scope one policy, or apply the others after the install.",
        ),
        UnstableOrder::Namespaces(names) => (
            format!(
                "the namespaces {} have ImagePolicies, and release {} writes their files in an order of chance",
                join_with_and(names, 3),
                context.release()
            ),
            "Apply the ImagePolicies after the install.",
        ),
    };
    let message = format!("{cause}, so the two renders may differ and the install may fail");
    findings.at(Rule::ImagePolicy, policy, "spec.scopes", message).severity(Severity::Warning).fix(fix);
}

/// Reports an install's `allowedRegistries` that leave out the scopes of the release's own policy. With the release
/// image at hand the generator reports that, so this rule goes by the scopes that such a policy is known to have.
fn check_release_scopes_allowed(context: &RuleContext<'_>, gates: &FeatureGates, findings: &mut FindingList) {
    let Some(image) = context.objects.find_named(ObjectKind::Image, "cluster") else { return };
    let allowed = RegistrySources::from_image_config(image).allowed;
    let lacks_policy = context.operator.payload.lacks_release_policy(context.applied.objects(), gates);
    if context.install().is_none() || allowed.is_empty() || !lacks_policy {
        return;
    }
    let mut scopes = usual_scopes(context.release());
    scopes.retain(|scope| !allowed.iter().any(|outer| is_within_scope(scope, outer)));
    if scopes.is_empty() {
        return;
    }
    let scopes = join_with_and(scopes, 3);
    let message = format!(
        "the release's own ClusterImagePolicy covers {scopes}, which allowedRegistries leaves out, so the bootstrap \
         render fails"
    );
    let fix = format!("Add {scopes} to allowedRegistries, even if the release is pulled from a mirror.");
    findings.at(Rule::ImagePolicy, image, "spec.registrySources.allowedRegistries", message).fix(fix);
}
