//! Opens the policies of Advanced Cluster Management (ACM), which apply objects to a cluster or delete them.
//!
//! A policy is opened here if it is enforced by its own words. Whether another object enforces it is known only once
//! all files are read, and `hub` decides that.

use super::WrapperContents;
use crate::content::yaml;
use crate::input::relevance;
use crate::input::source_facts::{UnopenedReason, UnopenedSource};
use crate::model::kind::ObjectKind;
use crate::model::object::{ComplianceType, KubeObject, ObjectWrapper, PolicyTerms};
use crate::model::pool::BUILT_IN_POOLS;
use crate::model::tree::JsonTree;

/// The Topology Aware Lifecycle Manager (TALM) enforces the policies with this annotation, in the order of its value.
const DEPLOY_WAVE: &str = "ran.openshift.io/ztp-deploy-wave";

/// What makes a policy change the cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PolicyEnforcer {
    /// The policy's own `remediationAction`.
    OwnAction,
    /// The `bindingOverrides` of a PlacementBinding.
    Binding,
    /// TALM, which overrides the action only until the cluster complies.
    Talm,
}

/// Returns what enforces all of a policy, as far as the policy itself tells.
pub fn own_enforcer(policy: &KubeObject) -> PolicyEnforcer {
    let has_wave = policy.kind_name() == "Policy" && policy.tree.at("metadata.annotations").has(DEPLOY_WAVE);
    let is_enforced_anyway =
        configuration_specs(policy).all(|spec| is_enforced(policy, spec, PolicyEnforcer::OwnAction));
    if has_wave && !is_enforced_anyway { PolicyEnforcer::Talm } else { PolicyEnforcer::OwnAction }
}

/// Returns the relevant objects that a Policy or a ConfigurationPolicy enforces by its own words.
pub fn open(policy: &KubeObject) -> WrapperContents {
    let enforcer = own_enforcer(policy);
    open_templates(policy, enforcer, |spec| is_enforced(policy, spec, enforcer))
}

/// Returns the further objects that a policy enforces once `enforcer` overrides its action.
pub fn open_overridden(policy: &KubeObject, enforcer: PolicyEnforcer) -> WrapperContents {
    let own = own_enforcer(policy);
    open_templates(policy, enforcer, |spec| is_enforced(policy, spec, enforcer) && !is_enforced(policy, spec, own))
}

/// Returns all relevant objects that a policy names, whether or not it enforces them.
pub fn open_all(policy: &KubeObject) -> WrapperContents {
    open_templates(policy, PolicyEnforcer::OwnAction, |_| true)
}

/// Returns the spec of each ConfigurationPolicy in a Policy, or that of a ConfigurationPolicy that stands alone.
fn configuration_specs(policy: &KubeObject) -> impl Iterator<Item = &JsonTree> {
    let inner = policy.spec().get("policy-templates").items().iter().map(|template| template.get("objectDefinition"));
    let specs = inner.chain([&policy.tree]).map(|configuration| configuration.get("spec"));
    specs.filter(|spec| spec.has("object-templates") || spec.has("object-templates-raw"))
}

/// Whether the ConfigurationPolicy with the spec `inner` changes the cluster.
///
/// The Policy's action overrides the inner one, unless that is `InformOnly`. Where neither states an action, the hub
/// may still add one, so the policy counts as enforced.
fn is_enforced(policy: &KubeObject, inner: &JsonTree, enforcer: PolicyEnforcer) -> bool {
    let outer_action = policy.spec().get("remediationAction").text().to_lowercase();
    let inner_action = inner.get("remediationAction").text().to_lowercase();
    if policy.spec().get("disabled").is_true() || inner_action == "informonly" {
        return false;
    }
    let action = if outer_action.is_empty() { inner_action } else { outer_action };
    enforcer != PolicyEnforcer::OwnAction || action != "inform"
}

/// Returns the relevant objects of those ConfigurationPolicies whose spec passes `is_wanted`.
fn open_templates(
    policy: &KubeObject,
    enforcer: PolicyEnforcer,
    is_wanted: impl Fn(&JsonTree) -> bool,
) -> WrapperContents {
    let mut contents = WrapperContents::default();
    for spec in configuration_specs(policy).filter(|spec| is_wanted(spec)) {
        let raw = spec.get("object-templates-raw");
        let parsed = yaml::parse_from_line(raw.text(), raw.line as usize + 1).unwrap_or_default();
        // A directive on a line of its own may leave YAML that parses, and is no list.
        let is_go_template =
            !parsed.iter().any(JsonTree::is_list) && relevance::may_declare_relevant_object(raw.text());
        if is_go_template {
            contents.names_relevant_object = true;
            let origin = policy.origin_on_line(raw.line);
            contents.unopened.push(UnopenedSource { origin, reason: UnopenedReason::PolicyTemplate });
        }
        // The controller prunes only while a policy is enforced, which under TALM it no longer is when it is removed.
        let pruning = if enforcer == PolicyEnforcer::Talm { "None" } else { spec.get("pruneObjectBehavior").text() };
        let templates = spec.get("object-templates").items().iter().chain(parsed.iter().flat_map(JsonTree::items));
        for template in templates.filter(|template| relevance::may_be_relevant(template.get("objectDefinition"))) {
            contents.names_relevant_object = true;
            add_object_template(policy, template, pruning, &mut contents);
        }
    }
    contents
}

/// Adds one entry of `object-templates` as an object to apply or to delete. `pruning` is its `pruneObjectBehavior`.
fn add_object_template(policy: &KubeObject, template: &JsonTree, pruning: &str, contents: &mut WrapperContents) {
    let mut object = template.get("objectDefinition").clone();
    // A policy's status is a condition to wait for, and is never written.
    let waits = object.remove("status").is_some();
    let sets_anything = ["spec", "data", "metadata.labels"].iter().any(|route| !object.at(route).is_zero());
    let is_deletion = template.get("complianceType").text().eq_ignore_ascii_case("mustnothave");
    if waits && !sets_anything && !is_deletion {
        return;
    }
    let name = object.at("metadata.name").text();
    // The controller only reports on objects without a name, unless a selector says which are meant.
    if name.is_empty() && !template.has("objectSelector") {
        return;
    }
    let has_unknown_name = name.is_empty() || (is_deletion && name.contains("{{"));
    if has_unknown_name {
        let kind = object.get("kind").text().to_owned();
        let reason =
            if is_deletion { UnopenedReason::UnnamedDeletion(kind) } else { UnopenedReason::UnnamedChange(kind) };
        contents.unopened.push(UnopenedSource { origin: policy.origin_on_line(object.line), reason });
    } else if is_deletion {
        contents.deletions.push(object);
    } else {
        let terms = read_terms(template, pruning);
        contents.objects.push((object, Some(ObjectWrapper::Policy(terms))));
    }
}

fn read_terms(template: &JsonTree, pruning: &str) -> PolicyTerms {
    let compliance = read_compliance(template.get("complianceType")).unwrap_or_default();
    let is_pruned = match pruning {
        "DeleteAll" => true,
        "DeleteIfCreated" => !exists_in_every_cluster(template.get("objectDefinition")),
        _ => false,
    };
    PolicyTerms {
        compliance,
        metadata_compliance: read_compliance(template.get("metadataComplianceType")).unwrap_or(compliance),
        is_recreated: template.get("recreateOption").text() == "Always",
        is_pruned,
    }
}

fn read_compliance(value: &JsonTree) -> Option<ComplianceType> {
    let is_exact = value.non_empty()?.eq_ignore_ascii_case("mustonlyhave");
    Some(if is_exact { ComplianceType::MustOnlyHave } else { ComplianceType::MustHave })
}

/// Whether the object is there before any policy, so that none can have created it.
fn exists_in_every_cluster(object: &JsonTree) -> bool {
    let name = object.at("metadata.name").text();
    let is_cluster_setting = name == "cluster" && object.get("apiVersion").text().starts_with("config.openshift.io/");
    match ObjectKind::recognise(object) {
        ObjectKind::Pool => BUILT_IN_POOLS.contains(&name),
        ObjectKind::Node | ObjectKind::Secret | ObjectKind::ClusterVersion => true,
        ObjectKind::NetworkOperator | ObjectKind::MachineConfiguration => true,
        _ => is_cluster_setting,
    }
}
