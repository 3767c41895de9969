//! Opens the policies of Advanced Cluster Management (ACM), which apply objects to a cluster or delete them.

use super::Contents;
use crate::content::yaml;
use crate::input::concern;
use crate::input::remainder::{Reason, Unopened};
use crate::model::object::{Object, Wrapper};
use crate::model::tree::Tree;

/// Returns the relevant objects that a Policy or a ConfigurationPolicy enforces.
pub fn open(outer: &Object) -> Contents {
    let mut contents = Contents::default();
    let inner = outer.spec().get("policy-templates").items().iter().map(|template| template.get("objectDefinition"));
    let mut informs = false;
    for spec in inner.chain([&outer.tree]).map(|policy| policy.get("spec")) {
        let raw = spec.get("object-templates-raw");
        let parsed = yaml::parse_from_line(raw.text(), raw.line as usize + 1).unwrap_or_default();
        // A directive on a line of its own may leave YAML that parses, and is no list.
        let is_go_template = !parsed.iter().any(Tree::is_list) && concern::is_declared_in(raw.text());
        let templates = spec.get("object-templates").items().iter().chain(parsed.iter().flat_map(Tree::items));
        let relevant: Vec<&Tree> =
            templates.filter(|template| concern::may_be_ours(template.get("objectDefinition"))).collect();
        if !is_enforced(outer.spec(), spec) {
            informs |= is_go_template || !relevant.is_empty();
            continue;
        }
        contents.prunes |= spec.get("pruneObjectBehavior").text().starts_with("Delete");
        if is_go_template {
            contents.unopened.push(Unopened { origin: outer.origin_on(raw.line), reason: Reason::PolicyTemplate });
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
fn is_enforced(outer: &Tree, inner: &Tree) -> bool {
    let [outer_action, inner_action] = [outer, inner].map(|spec| spec.get("remediationAction").text().to_lowercase());
    let action = if outer_action.is_empty() { &inner_action } else { &outer_action };
    !outer.get("disabled").is_true() && inner_action != "informonly" && action != "inform"
}

/// Adds one entry of `object-templates` as an object to apply or to delete.
fn add_object_template(outer: &Object, template: &Tree, contents: &mut Contents) {
    let object = template.get("objectDefinition").clone();
    let name = object.at("metadata.name").text();
    let compliance = template.get("complianceType").text().to_ascii_lowercase();
    if compliance != "mustnothave" {
        contents.objects.push((object, Some(Wrapper::Policy { is_exact: compliance == "mustonlyhave" })));
    } else if name.is_empty() || name.contains("{{") {
        let reason = Reason::UnnamedDeletion(object.get("kind").text().to_owned());
        contents.unopened.push(Unopened { origin: outer.origin_on(object.line), reason });
    } else {
        contents.deletions.push(object);
    }
}
