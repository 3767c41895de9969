//! Rules for settings that the operator accepts and that then harm a node or have no effect, such as a kubelet setting
//! that stops the kubelet, or a registry list that shuts out the release's own images.
//!
//! Each submodule with a `check` function is one group of rules. Those that judge a file's content get it as a
//! `DecodedTextFile`.

mod cpu_set;
mod disruption_policy;
mod extensions;
mod keys;
mod kubelet;
mod node_files;
mod os;
mod outline;
mod performance;
mod pull_secret;
mod release_image;
mod shipped;

use crate::check::finding::Findings;
use crate::check::scene::Scene;
use crate::content::{payload, redaction};
use crate::model::ignition::{FILES, File};
use crate::model::object::Object;
use crate::model::tree::Tree;
pub use extensions::has_plain_packages;

const RULE_GROUPS: [fn(&Scene<'_>, &mut Findings); 9] = [
    kubelet::check,
    performance::check,
    keys::check,
    disruption_policy::check,
    release_image::check,
    pull_secret::check,
    node_files::check,
    os::check,
    extensions::check,
];

pub fn check(context: &Scene<'_>, findings: &mut Findings) {
    for check_group in RULE_GROUPS {
        check_group(context, findings);
    }
}

/// Returns the objects to check, less the policy templates, whose values are not the ones that the cluster gets.
fn judged<'a>(context: &'a Scene<'_>) -> impl Iterator<Item = &'a Object> {
    context.objects.iter().filter(|object| !object.is_policy_template())
}

/// Whether some tool is still to put values into `tree`, so that what is wrong now may be right when it is applied.
fn is_unfilled(tree: &Tree) -> bool {
    tree.search(&mut |tree| text_has_placeholder(tree.text()).then_some(())).is_some()
}

fn text_has_placeholder(text: &str) -> bool {
    // A lone < is no placeholder. The kubelet's flags write a threshold with it, and in its file it is a mistake.
    let has_angle_brackets = text.contains('<') && text.contains('>');
    text.contains('$') || text.contains("{{") || has_angle_brackets
}

/// A text file that one of the checked MachineConfigs writes.
struct Written<'a> {
    config: &'a Object,
    path: &'a str,
    /// The route of its source in the config.
    field: String,
    line: u32,
    text: String,
}

/// Returns the files of the checked configs whose paths pass `is_wanted`, if they decode and are not redacted.
fn written<'a>(context: &'a Scene<'_>, is_wanted: impl Fn(&str) -> bool) -> Vec<Written<'a>> {
    let mut found = Vec::new();
    for config in judged(context).filter(|object| object.is_source()) {
        for (route, entry) in super::entries(config, FILES).filter(|(_, entry)| is_wanted(File(entry).path())) {
            let file = File(entry);
            if file.contents().source().is_none() {
                continue;
            }
            let Some(text) = payload::text_of(file) else { continue };
            if redaction::of_text(&text).is_none() {
                let field = format!("{route}.contents.source");
                found.push(Written { config, path: file.path(), field, line: file.contents().source_line(), text });
            }
        }
    }
    found
}
