//! Rules for files on the node: CRI-O's own files, which must parse, and files in directories that a reboot empties.

use super::{concrete_objects, decoded_text_files, has_placeholders};
use crate::check::catalogue::Rule;
use crate::check::context::RuleContext;
use crate::check::finding::FindingList;
use crate::check::rules::entries_with_routes;
use crate::content::secrets::mark_as_input;
use crate::content::{json, toml};
use crate::generate::runtime::STORAGE_CONF;
use crate::model::ignition::{FILES, IgnitionFile};
use crate::model::paths;
use crate::model::words::truncate_with_ellipsis;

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
            toml::parse(&file.text)
                .err()
                .map(|error| format!("does not parse ({}), so CRI-O does not start", mark_as_input(error)))
        } else {
            signature_policy_problem(&file.text).map(|problem| format!("{problem}, so no image can be pulled"))
        };
        let Some(problem) = problem else { continue };
        let message = format!("{} {problem}", file.path);
        let is_certain = !has_placeholders(&file.text.as_str().into());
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
fn signature_policy_problem(text: &str) -> Option<String> {
    match json::parse(text) {
        Err(error) => Some(format!("does not parse ({})", mark_as_input(error))),
        Ok(policy) if policy.get("default").items().is_empty() => Some("has no default policy".to_owned()),
        Ok(policy) => {
            let is_known = |key: &str| matches!(key, "default" | "transports");
            let (unknown_key, _) = policy.entries().iter().find(|(key, _)| !is_known(key))?;
            Some(format!("has the unknown key {}", mark_as_input(truncate_with_ellipsis(unknown_key, 60))))
        }
    }
}
