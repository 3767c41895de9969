//! The rules, one family a file. A rule adds findings and never prints.

mod assets;
mod contents;
mod divergence;
mod files;
mod harm;
mod ignition;
mod kinds;
mod merge;
mod names;
mod node_settings;
mod placeholders;
mod pools;
mod predicted;
mod proxy;
mod registries;
mod running_nodes;
mod trust;
mod unread_kinds;

use super::Outcome;
use super::finding::Findings;
use super::scene::Scene;
use crate::input::file::File;
use crate::model::ignition::Ignition;
use crate::model::object::Object;
use crate::model::tree::Tree;
use crate::render::decode::label;

const ROLE_FIELD: &str = "metadata.labels[role]";

/// When two rules find one mistake, the earlier family's finding stays.
const FAMILIES: [fn(&Scene<'_>, &mut Findings); 16] = [
    placeholders::check,
    files::check,
    kinds::check,
    names::check,
    contents::check,
    ignition::check,
    pools::check,
    merge::check,
    trust::check,
    proxy::check,
    registries::check,
    node_settings::check,
    assets::check,
    unread_kinds::check,
    harm::check,
    predicted::check,
];

/// `beside` are all the files outside any install.
pub fn run(scene: &Scene<'_>, beside: &[File], findings: &mut Findings, outcome: &mut Outcome) {
    FAMILIES.iter().for_each(|family| family(scene, findings));
    files::check_strays(scene, beside, findings);
    running_nodes::check(scene, findings, outcome);
    // Last, since it reports whatever difference the others have not accounted for.
    divergence::check(scene, findings);
}

/// The entries of a list in a config as it is written, each with the route that the renderer gives it.
fn entries<'a>(config: &'a Object, list: &'a str) -> impl Iterator<Item = (String, &'a Tree)> {
    let items = Ignition::of_spec(config.spec()).0.at(list).items().iter().enumerate();
    items.map(move |(index, item)| (format!("spec.config.{list}{}", label(item, index)), item))
}
