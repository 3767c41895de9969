//! The rule for a `nodeDisruptionPolicy` that the API server refuses. Without the policy, the changes that it was meant
//! to cover reboot the nodes.

use super::concrete_objects;
use crate::check::catalogue::Rule;
use crate::check::context::RuleContext;
use crate::check::finding::FindingList;
use crate::content::format::is_unit_name;
use crate::model::kind::ObjectKind;
use crate::model::object::KubeObject;
use crate::model::tree::JsonTree;
use crate::render::decode::list_entry_label;

const POLICY: &str = "spec.nodeDisruptionPolicy";
const MOST_RULES: usize = 50;
const MOST_ACTIONS: usize = 10;
/// The types of action that name a service, each with the key under which it does so.
const SERVICE_ACTIONS: [(&str, &str); 2] = [("Reload", "reload"), ("Restart", "restart")];

pub fn check(context: &RuleContext<'_>, findings: &mut FindingList) {
    for object in concrete_objects(context).filter(|object| object.kind == ObjectKind::MachineConfiguration) {
        check_rule_list(object, "files", "path", findings);
        check_rule_list(object, "units", "name", findings);
        let ssh_rule = object.tree.at(POLICY).get("sshkey");
        if ssh_rule.has("actions")
            && let Some(problem) = problem_of_actions(ssh_rule)
        {
            report_refusal(object, "sshkey", ssh_rule, &problem, findings);
        }
    }
}

/// Checks the policy's rules for files or for units. Each rule in `list` is identified by its field `key`.
fn check_rule_list(object: &KubeObject, list: &str, key: &str, findings: &mut FindingList) {
    let list_tree = object.tree.at(POLICY).get(list);
    let rules = list_tree.items();
    if rules.len() > MOST_RULES {
        report_refusal(object, list, list_tree, &format!("has over {MOST_RULES} rules"), findings);
    }
    for (index, rule) in rules.iter().enumerate().take(MOST_RULES) {
        // The check against the schema reports a value of the wrong type.
        if !rule.is_map() {
            continue;
        }
        let problem = if !rule.has(key) {
            Some(format!("has no {key}"))
        } else if rules[..index].iter().any(|earlier| earlier.get(key) == rule.get(key)) {
            Some("is listed twice".to_owned())
        } else if list == "units" && !is_unit_name(rule.get(key).text()) {
            Some("names no unit with its type, such as a.service".to_owned())
        } else {
            problem_of_actions(rule)
        };
        if let Some(problem) = problem {
            report_refusal(object, &format!("{list}{}", list_entry_label(rule, index)), rule, &problem, findings);
        }
    }
}

fn report_refusal(
    object: &KubeObject,
    route_in_policy: &str,
    value: &JsonTree,
    problem: &str,
    findings: &mut FindingList,
) {
    let route = format!("{POLICY}.{route_in_policy}");
    let message = format!("{route} {problem}, so the API server refuses the object");
    findings.on_line(Rule::InvalidValue, object, &route, value.line, message);
}

/// Describes the first thing that is wrong with a rule's list of actions.
fn problem_of_actions(rule: &JsonTree) -> Option<String> {
    let actions = rule.get("actions").items();
    if !rule.has("actions") {
        return Some("has no actions".to_owned());
    }
    if actions.len() > MOST_ACTIONS {
        return Some(format!("has over {MOST_ACTIONS} actions"));
    }
    for action in actions.iter().filter(|action| action.is_map()) {
        let action_type = action.get("type").text();
        if matches!(action_type, "None" | "Reboot") && actions.len() > 1 {
            return Some(format!("has {action_type} beside other actions"));
        }
        for (service_type, key) in SERVICE_ACTIONS {
            if action_type == service_type && !is_unit_name(action.get(key).get("serviceName").text()) {
                return Some(format!("has {service_type} without a {key}.serviceName such as a.service"));
            }
            if action_type != service_type && action.has(key) {
                return Some(format!("has {key} in an action that is no {service_type}"));
            }
        }
    }
    None
}
