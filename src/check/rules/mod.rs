//! This module holds the rules of `check`, one family in each file. A rule reads a [`RuleContext`] and adds to a
//! [`FindingList`]; it never prints.

mod assets;
mod consumers;
mod contents;
mod divergence;
mod files;
mod harm;
mod ignition;
mod image_policies;
mod kinds;
mod merge;
mod names;
mod node_settings;
mod overrides;
mod placeholders;
mod pools;
mod predicted;
mod proxy;
mod registries;
mod running_nodes;
pub(super) mod stock_entries;
mod trust;
mod tuning;
mod unread_kinds;

use super::CheckResult;
use super::context::RuleContext;
use super::finding::FindingList;
use crate::input::file::InputFile;
use crate::model::ignition::IgnitionConfig;
use crate::model::object::KubeObject;
use crate::model::tree::JsonTree;
use crate::render::decode::list_entry_label;

const ROLE_FIELD: &str = "metadata.labels[role]";

/// The families that need only the context. When two rules find one mistake, the earlier family's finding stays.
const FAMILIES: [fn(&RuleContext<'_>, &mut FindingList); 21] = [
    placeholders::check,
    files::check,
    kinds::check,
    names::check,
    stock_entries::check,
    contents::check,
    ignition::check,
    overrides::check,
    pools::check,
    merge::check,
    trust::check,
    proxy::check,
    registries::check,
    image_policies::check,
    node_settings::check,
    assets::check,
    unread_kinds::check,
    harm::check,
    consumers::check,
    tuning::check,
    predicted::check,
];

/// Runs every rule on one set of manifests. `loose_files` are all the files outside any install.
pub fn run(context: &RuleContext<'_>, loose_files: &[InputFile], findings: &mut FindingList, result: &mut CheckResult) {
    for check_family in FAMILIES {
        check_family(context, findings);
    }
    files::check_strays(context, loose_files, findings);
    running_nodes::check(context, findings, result);
    // This family comes last, since it reports whatever difference the others have not accounted for.
    divergence::check(context, findings);
}

/// The entries of a list in a config as it is written, each with the route that the renderer gives it.
fn entries_with_routes<'a>(config: &'a KubeObject, list: &'a str) -> impl Iterator<Item = (String, &'a JsonTree)> {
    let items = IgnitionConfig::from_spec(config.spec()).0.at(list).items().iter().enumerate();
    items.map(move |(index, item)| (format!("spec.config.{list}{}", list_entry_label(item, index)), item))
}
