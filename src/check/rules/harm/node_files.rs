//! Rules for files on the node: CRI-O's own files, which must parse, and files in directories that a reboot empties.

use super::{concrete_objects, decoded_text_files, text_has_placeholder};
use crate::check::catalogue::Rule;
use crate::check::context::RuleContext;
use crate::check::finding::FindingList;
use crate::check::rules::entries_with_routes;
use crate::content::secrets::InputStr;
use crate::content::{json, toml};
use crate::generate::runtime::STORAGE_CONF;
use crate::model::ignition::{FILES, IgnitionFile};
use crate::model::paths;

const VOLATILE_DIRECTORIES: [&str; 6] = ["/run", "/var/run", "/tmp", "/dev", "/proc", "/sys"];

fn is_runtime_toml(path: &str) -> bool {
    path == paths::CRIO_CONF || path == STORAGE_CONF || paths::is_below(path, paths::CRIO_DROP_INS)
}

pub fn check(context: &RuleContext<'_>, findings: &mut FindingList) {
    check_runtime_files(context, findings);
    check_volatile_paths(context, findings);
}

fn check_runtime_files(context: &RuleContext<'_>, findings: &mut FindingList) {
    for file in decoded_text_files(context, |path| is_runtime_toml(path) || path == paths::SIGNATURE_POLICY) {
        let problem = if is_runtime_toml(file.path) {
            file.text
                .parse_with(toml::parse)
                .err()
                .map(|error| format!("does not parse ({error}), so CRI-O does not start"))
        } else {
            signature_policy_problem(file.text.borrowed())
                .map(|problem| format!("{problem}, so no image can be pulled"))
        };
        let Some(problem) = problem else { continue };
        let message = format!("{} {problem}", file.path);
        let is_certain = !file.text.evaluate(text_has_placeholder);
        findings
            .on_line(Rule::UnreadableRuntimeFile, file.config, &file.field, file.line, message)
            .error_if(is_certain);
    }
}

fn check_volatile_paths(context: &RuleContext<'_>, findings: &mut FindingList) {
    for config in concrete_objects(context).filter(|object| object.is_source_config()) {
        for (route, entry) in entries_with_routes(config, FILES) {
            let path = IgnitionFile(entry).path();
            if VOLATILE_DIRECTORIES.iter().any(|root| paths::is_below(path, root)) {
                let message =
                    format!("{path} does not outlast a reboot, after which the daemon misses it and degrades the node");
                findings.on_line(Rule::VolatilePath, config, &format!("{route}.path"), entry.line_at("path"), message);
            }
        }
    }
}

/// Says why the text of a `policy.json` would be refused.
fn signature_policy_problem(text: InputStr<'_>) -> Option<String> {
    let policy = match text.parse_with(json::parse) {
        Ok(policy) => policy,
        Err(error) => return Some(format!("does not parse ({error})")),
    };
    if policy.borrowed().get("default").items().next().is_none() {
        return Some("has no default policy".to_owned());
    }
    let (unknown_key, _) = policy.borrowed().entries().find(|(key, _)| !key.is_among(["default", "transports"]))?;
    Some(format!("has the unknown key {}", unknown_key.shortened()))
}
