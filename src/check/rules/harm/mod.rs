//! What the operator accepts and a node then suffers from.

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

const RULES: [fn(&Scene<'_>, &mut Findings); 9] = [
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
    RULES.iter().for_each(|rule| rule(context, findings));
}

/// The objects whose values are the ones that the cluster gets.
fn judged<'a>(context: &'a Scene<'_>) -> impl Iterator<Item = &'a Object> {
    context.objects.iter().filter(|object| !object.is_policy_template())
}

/// Whether some tool is still to put values in, so that what is wrong now need not be by then.
fn is_unfilled(tree: &Tree) -> bool {
    // A lone < is how the kubelet's flags write a threshold, and a mistake in its file.
    let has_blank = |text: &str| text.contains('$') || text.contains("{{") || text.contains('<') && text.contains('>');
    tree.search(&mut |tree| has_blank(tree.text()).then_some(())).is_some()
}

/// A text file that one of the judged configs writes.
struct Written<'a> {
    config: &'a Object,
    path: &'a str,
    /// The route of its source in the config.
    field: String,
    line: u32,
    text: String,
}

/// Those of the wanted files that decode and are not redacted.
fn written<'a>(context: &'a Scene<'_>, is_wanted: impl Fn(&str) -> bool) -> Vec<Written<'a>> {
    let mut found = Vec::new();
    for config in judged(context).filter(|object| object.is_source()) {
        for (route, entry) in super::entries(config, FILES).filter(|(_, entry)| is_wanted(File(entry).path())) {
            let file = File(entry);
            let Some(text) = file.contents().source().and_then(|_| payload::text_of(file)) else { continue };
            if redaction::of_text(&text).is_none() {
                let (field, line) = (format!("{route}.contents.source"), file.contents().source_line());
                found.push(Written { config, path: file.path(), field, line, text });
            }
        }
    }
    found
}
