//! Opens the policies of Advanced Cluster Management (ACM), which apply objects to a cluster or delete them.

use super::WrapperContents;
use crate::content::yaml;
use crate::input::relevance;
use crate::input::source_facts::{UnopenedReason, UnopenedSource};
use crate::model::object::{KubeObject, ObjectWrapper};
use crate::model::tree::JsonTree;

/// Returns the relevant objects that a Policy or a ConfigurationPolicy enforces.
pub fn open(outer: &KubeObject) -> WrapperContents {
    let mut contents = WrapperContents::default();
    let inner = outer.spec().get("policy-templates").items().iter().map(|template| template.get("objectDefinition"));
    let mut informs = false;
    for spec in inner.chain([&outer.tree]).map(|policy| policy.get("spec")) {
        let raw = spec.get("object-templates-raw");
        let parsed = yaml::parse_from_line(raw.text(), raw.line as usize + 1).unwrap_or_default();
        // A directive on a line of its own may leave YAML that parses, and is no list.
        let is_go_template =
            !parsed.iter().any(JsonTree::is_list) && relevance::may_declare_relevant_object(raw.text());
        let templates = spec.get("object-templates").items().iter().chain(parsed.iter().flat_map(JsonTree::items));
        let relevant: Vec<&JsonTree> =
            templates.filter(|template| relevance::may_be_relevant(template.get("objectDefinition"))).collect();
        if !is_enforced(outer.spec(), spec) {
            informs |= is_go_template || !relevant.is_empty();
            continue;
        }
        contents.prunes |= spec.get("pruneObjectBehavior").text().starts_with("Delete");
        if is_go_template {
            contents.unopened.push(UnopenedSource {
                origin: outer.origin_on_line(raw.line),
                reason: UnopenedReason::PolicyTemplate,
            });
        }
        for template in relevant {
            add_object_template(outer, template, &mut contents);
        }
    }
    contents.informing_policies = usize::from(informs);
    contents
}

/// Whether a ConfigurationPolicy with the spec `inner` changes the cluster, inside a Policy with the spec `outer`.
///
/// The Policy's action overrides the inner one, unless that is `InformOnly`. Where neither states an action, the hub
/// may still add one, so the policy counts as enforced.
fn is_enforced(outer: &JsonTree, inner: &JsonTree) -> bool {
    let [outer_action, inner_action] = [outer, inner].map(|spec| spec.get("remediationAction").text().to_lowercase());
    let action = if outer_action.is_empty() { &inner_action } else { &outer_action };
    !outer.get("disabled").is_true() && inner_action != "informonly" && action != "inform"
}

/// Adds one entry of `object-templates` as an object to apply or to delete.
fn add_object_template(outer: &KubeObject, template: &JsonTree, contents: &mut WrapperContents) {
    let object = template.get("objectDefinition").clone();
    let name = object.at("metadata.name").text();
    let compliance = template.get("complianceType").text().to_ascii_lowercase();
    if compliance != "mustnothave" {
        contents.objects.push((object, Some(ObjectWrapper::Policy { is_exact: compliance == "mustonlyhave" })));
    } else if name.is_empty() || name.contains("{{") {
        let reason = UnopenedReason::UnnamedDeletion(object.get("kind").text().to_owned());
        contents.unopened.push(UnopenedSource { origin: outer.origin_on_line(object.line), reason });
    } else {
        contents.deletions.push(object);
    }
}
