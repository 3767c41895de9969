//! NodeDisruptionPolicies that the API server refuses. The changes that one was meant to spare then reboot.

use super::judged;
use crate::check::catalogue::Rule;
use crate::check::finding::Findings;
use crate::check::scene::Scene;
use crate::content::format::is_unit_name;
use crate::model::kind::Kind;
use crate::model::tree::Tree;
use crate::render::decode::label;

const POLICY: &str = "spec.nodeDisruptionPolicy";
const MOST_RULES: usize = 50;
const MOST_ACTIONS: usize = 10;
const WITH_SERVICE: [(&str, &str); 2] = [("Reload", "reload"), ("Restart", "restart")];

pub fn check(context: &Scene<'_>, findings: &mut Findings) {
    for object in judged(context).filter(|object| object.kind == Kind::MachineConfiguration) {
        let policy = object.tree.at(POLICY);
        let mut refuse = |route: &str, tree: &Tree, problem: Option<String>| {
            let Some(problem) = problem else { return };
            let route = format!("{POLICY}.{route}");
            let message = format!("{route} {problem}, so the API server refuses the object");
            findings.on_line(Rule::InvalidValue, object, &route, tree.line, message);
        };
        for (list, key) in [("files", "path"), ("units", "name")] {
            let rules = policy.get(list).items();
            refuse(list, policy.get(list), (rules.len() > MOST_RULES).then(|| format!("has over {MOST_RULES} rules")));
            for (index, rule) in rules.iter().enumerate().take(MOST_RULES) {
                let problem = if !rule.is_map() {
                    None
                } else if !rule.has(key) {
                    Some(format!("has no {key}"))
                } else if rules[..index].iter().any(|earlier| earlier.get(key) == rule.get(key)) {
                    Some("is listed twice".to_owned())
                } else if list == "units" && !is_unit_name(rule.get(key).text()) {
                    Some("names no unit with its type, such as a.service".to_owned())
                } else {
                    problem_of_actions(rule)
                };
                refuse(&format!("{list}{}", label(rule, index)), rule, problem);
            }
        }
        let ssh_keys = policy.get("sshkey");
        refuse("sshkey", ssh_keys, problem_of_actions(ssh_keys).filter(|_| ssh_keys.has("actions")));
    }
}

fn problem_of_actions(rule: &Tree) -> Option<String> {
    let actions = rule.get("actions").items();
    if !rule.has("actions") {
        return Some("has no actions".to_owned());
    }
    if actions.len() > MOST_ACTIONS {
        return Some(format!("has over {MOST_ACTIONS} actions"));
    }
    actions.iter().filter(|action| action.is_map()).find_map(|action| {
        let kind = action.get("type").text();
        if matches!(kind, "None" | "Reboot") && actions.len() > 1 {
            return Some(format!("has {kind} beside other actions"));
        }
        WITH_SERVICE.into_iter().find_map(|(own, key)| match (kind == own, action.has(key)) {
            (true, _) if !is_unit_name(action.get(key).get("serviceName").text()) => {
                Some(format!("has {own} without a {key}.serviceName such as a.service"))
            }
            (false, true) => Some(format!("has {key} in an action that is no {own}")),
            _ => None,
        })
    })
}
