//! Rules for settings that the operator accepts and that then harm a node or have no effect, such as a kubelet setting
//! that stops the kubelet, or a registry list that shuts out the release's own images.
//!
//! Each submodule with a `check` function is one group of rules. Those that judge a file's content get it as a
//! `DecodedTextFile`.

mod api_schema;
mod disruption_policy;
mod extensions;
mod kubelet;
mod node_files;
mod os;
mod os_config;
mod performance;
mod pull_secret;
mod release_image;
mod schema_violations;
mod stock_os;

use crate::check::context::RuleContext;
use crate::check::finding::FindingList;
use crate::content::secrets::InputText;
use crate::content::{quotable, redaction};
use crate::model::ignition::{FILES, IgnitionFile};
use crate::model::object::KubeObject;
use crate::model::tree::JsonTree;
pub use extensions::installs_extensions_as_packages;
pub use os::is_essential_unit;

const RULE_GROUPS: [fn(&RuleContext<'_>, &mut FindingList); 10] = [
    kubelet::check,
    performance::check,
    schema_violations::check,
    disruption_policy::check,
    release_image::check,
    pull_secret::check,
    node_files::check,
    os::check,
    os_config::check,
    extensions::check,
];

pub fn check(context: &RuleContext<'_>, findings: &mut FindingList) {
    for check_group in RULE_GROUPS {
        check_group(context, findings);
    }
}

/// Returns the objects to check, less the policy templates, whose values are not the ones that the cluster gets.
fn concrete_objects<'a>(context: &'a RuleContext<'_>) -> impl Iterator<Item = &'a KubeObject> {
    context.objects.iter().filter(|object| !object.is_policy_template())
}

/// Whether some tool is still to put values into `tree`, so that what is wrong now may be right when it is applied.
fn has_placeholders(tree: &JsonTree) -> bool {
    tree.search(&mut |tree| text_has_placeholder(tree.text()).then_some(())).is_some()
}

fn text_has_placeholder(text: &str) -> bool {
    // A lone < is no placeholder. The kubelet's flags write a threshold with it, and in its file it is a mistake.
    let has_angle_brackets = text.contains('<') && text.contains('>');
    text.contains('$') || text.contains("{{") || has_angle_brackets
}

/// A text file that one of the checked MachineConfigs writes.
struct DecodedTextFile<'a> {
    config: &'a KubeObject,
    path: &'a str,
    /// The route of the file's source in the config.
    field: String,
    line: u32,
    text: InputText,
}

/// Returns the files of the checked configs whose paths pass `is_wanted`, if they decode and are not redacted.
fn decoded_text_files<'a>(context: &'a RuleContext<'_>, is_wanted: impl Fn(&str) -> bool) -> Vec<DecodedTextFile<'a>> {
    let mut found = Vec::new();
    for config in concrete_objects(context).filter(|object| object.is_source_config()) {
        for (route, entry) in
            super::entries_with_routes(config, FILES).filter(|(_, entry)| is_wanted(IgnitionFile(entry).path()))
        {
            let file = IgnitionFile(entry);
            if file.contents().source().is_none() {
                continue;
            }
            let Some(text) = quotable::file_text(file) else { continue };
            if text.evaluate(redaction::detect_in_text).is_none() {
                let field = format!("{route}.contents.source");
                found.push(DecodedTextFile {
                    config,
                    path: file.path(),
                    field,
                    line: file.contents().source_line(),
                    text,
                });
            }
        }
    }
    found
}
