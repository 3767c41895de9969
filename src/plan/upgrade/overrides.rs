//! This file says what an upgrade does to each stock entry that a site's config overrides, and so what the site misses.

use std::cmp::Reverse;

use super::pool::PoolSide;
use crate::cluster::overrides::{EntryForm, EntryTarget, OverrideWinner, SourceEntry};
use crate::content::redaction;
use crate::content::secrets::InputText;
use crate::diff::change::SpecChange;
use crate::diff::side::DiffSide;
use crate::diff::{self, DiffOptions};
use crate::model::caveat::{Caveat, CaveatReason, Caveats, UpgradeUnknown};
use crate::model::ignition::{FILES, LINKS, UNITS};
use crate::model::paths;
use crate::model::release::ReleaseFeature;
use crate::model::tree::JsonTree;
use crate::render::spec_fields::OS_IMAGE;

/// What the new release does to the operator's own version of an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StockFate {
    Changed,
    Dropped,
    New,
    Same,
}

/// How a site's config bears on a stock entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OverrideForm {
    /// The config has its own version of the file, unit, drop-in or OS image.
    Replacement,
    /// The config masks the unit, so that no version of it runs.
    Mask,
    /// The config has a drop-in of its own for the stock unit.
    AddedDropIn,
}

/// A stock entry that a site's config overrides, before the upgrade, after it, or both.
#[derive(Clone, Debug, PartialEq)]
pub struct StockOverride {
    pub target: EntryTarget,
    pub form: OverrideForm,
    /// The name of the site's config.
    pub source: String,
    /// The name of the operator's config that has the entry, or that had it if it is dropped.
    pub stock_source: String,
    pub stock: StockFate,
    /// Whether the stock entry changes in nothing but the release's images.
    pub only_images: bool,
    pub site_wins_before: bool,
    pub site_wins_after: bool,
    /// What the new release does to the stock entry.
    pub stock_changes: Vec<SpecChange>,
}

impl StockOverride {
    /// Whether the nodes miss what the new release does to the stock entry, or lose that entry to the site's only now.
    pub fn hides_change(&self) -> bool {
        let is_news = self.stock != StockFate::Same || !self.site_wins_before;
        self.site_wins_after && is_news && self.form != OverrideForm::Mask
    }
}

/// Returns the pool's overrides. One whose stock entry is not known on both sides goes into `caveats` instead.
pub(super) fn find_overrides(
    before: &PoolSide<'_>,
    after: &PoolSide<'_>,
    options: DiffOptions,
    caveats: &mut Caveats,
) -> Vec<StockOverride> {
    let mut overrides = Vec::new();
    for (target, site) in &after.entries.site {
        let old = before.entries.stock.get(target);
        let new = after.entries.stock.get(target);
        let Some(stock) = new.or(old) else {
            overrides.extend(find_drop_in_for_dropped_unit(target, site, before, after));
            continue;
        };
        let fate = match (old, new) {
            (Some(old), Some(new)) if is_same_entry(old, new) => StockFate::Same,
            (Some(_), Some(_)) => StockFate::Changed,
            (Some(_), None) => StockFate::Dropped,
            (None, _) => StockFate::New,
        };
        let is_redacted = old.is_some_and(|old| redaction::detect_in_tree(&old.tree).is_some());
        let may_change_unseen = fate == StockFate::Same && may_change_unseen(target, stock, after);
        if is_redacted || may_change_unseen {
            let source = site.source.name().to_owned();
            let unknown = UpgradeUnknown::OverrideUnjudged { source, target: target.to_string() };
            // The stock entries of a refused pool are not all made, and its refusal comes first.
            if after.prediction.refusals.is_empty() {
                caveats.add(Caveat::from(unknown).for_pool(after.prediction.pool().name()));
            }
            continue;
        }
        let both_versions = old.zip(new).filter(|_| fate == StockFate::Changed);
        overrides.push(StockOverride {
            target: target.clone(),
            form: if site.is_masked_unit() { OverrideForm::Mask } else { OverrideForm::Replacement },
            source: site.source.name().to_owned(),
            stock_source: stock.source.name().to_owned(),
            stock: fate,
            only_images: both_versions.is_some_and(|(old, new)| differs_only_in_images(old, new, before, after)),
            site_wins_before: does_site_win(target, before),
            site_wins_after: does_site_win(target, after),
            stock_changes: compare_entries(target, old, new, options),
        });
    }
    overrides
}

/// Returns the site's entry as an override if it is a drop-in for a stock unit that the upgrade takes away.
fn find_drop_in_for_dropped_unit(
    target: &EntryTarget,
    site: &SourceEntry,
    before: &PoolSide<'_>,
    after: &PoolSide<'_>,
) -> Option<StockOverride> {
    let EntryTarget::DropIn { unit, .. } = target else { return None };
    let unit = EntryTarget::Unit(unit.clone());
    let stock = before.entries.stock.get(&unit)?;
    let is_gone = !after.entries.stock.contains_key(&unit) && !after.entries.site.contains_key(&unit);
    is_gone.then(|| StockOverride {
        target: target.clone(),
        form: OverrideForm::AddedDropIn,
        source: site.source.name().to_owned(),
        stock_source: stock.source.name().to_owned(),
        stock: StockFate::Dropped,
        only_images: false,
        site_wins_before: true,
        site_wins_after: true,
        stock_changes: Vec::new(),
    })
}

fn does_site_win(target: &EntryTarget, side: &PoolSide<'_>) -> bool {
    let is_beaten =
        side.entries.overrides().any(|clash| clash.target == target && clash.winner != OverrideWinner::Site);
    side.entries.site.contains_key(target) && !is_beaten
}

pub(super) fn is_same_entry(first: &SourceEntry, second: &SourceEntry) -> bool {
    match (first.bytes(), second.bytes()) {
        (None, None) => first.tree == second.tree,
        (first_bytes, second_bytes) => first_bytes == second_bytes && first.mode() == second.mode(),
    }
}

/// Whether the real upgrade may change a `stock` entry that the prediction leaves as it is.
fn may_change_unseen(target: &EntryTarget, stock: &SourceEntry, after: &PoolSide<'_>) -> bool {
    let source = stock.source.name();
    let has_gates = target.path().as_deref() == Some(paths::KUBELET_CONF)
        && after.cluster.release().has(ReleaseFeature::GATES_IN_RELEASE_IMAGE);
    let is_not_remade = |caveat: &Caveat| match &caveat.reason {
        CaveatReason::Upgrade(UpgradeUnknown::ConfigNotRemade(config)) => config == source,
        CaveatReason::Upgrade(UpgradeUnknown::OwnerAbsent { config, .. }) => config == source,
        CaveatReason::Upgrade(UpgradeUnknown::NoReleaseImage(_)) => has_gates,
        _ => false,
    };
    let is_from_refused_input =
        after.prediction.refusals.iter().any(|refusal| stock.source.is_owned_by(&refusal.object));
    is_from_refused_input || after.prediction.caveats().iter().any(is_not_remade)
}

fn differs_only_in_images(old: &SourceEntry, new: &SourceEntry, before: &PoolSide<'_>, after: &PoolSide<'_>) -> bool {
    let old_text = text_without_images(old, before);
    old.mode() == new.mode() && old_text.is_some() && old_text == text_without_images(new, after)
}

/// Returns the text of `entry` with one and the same mark in the place of each image of its side's release.
fn text_without_images(entry: &SourceEntry, side: &PoolSide<'_>) -> Option<InputText> {
    let mut text = entry.text()?;
    let mut images = side.images();
    // One pull spec may be the start of another.
    images.sort_by_key(|image| Reverse(image.len()));
    for image in images {
        text = text.map(|text| text.replace(image, "\0"));
    }
    Some(text)
}

fn compare_entries(
    target: &EntryTarget,
    old: Option<&SourceEntry>,
    new: Option<&SourceEntry>,
    options: DiffOptions,
) -> Vec<SpecChange> {
    if old.zip(new).is_some_and(|(old, new)| is_same_entry(old, new)) {
        return Vec::new();
    }
    let side = |entry| DiffSide::from_computed_spec("stock", &spec_with_only(target, entry));
    diff::compare(&side(old), &side(new), options).changes
}

/// Returns the spec of a MachineConfig that has nothing but this entry. A unit comes without its drop-ins, which are
/// targets of their own.
fn spec_with_only(target: &EntryTarget, entry: Option<&SourceEntry>) -> JsonTree {
    let mut spec = JsonTree::empty_map();
    spec.set_at("config.ignition.version", "3.2.0");
    let Some(entry) = entry else { return spec };
    let mut tree = entry.tree.clone();
    let list = match (entry.form, target) {
        (EntryForm::Image, _) => {
            spec.set(OS_IMAGE, tree);
            return spec;
        }
        (EntryForm::File, _) => FILES,
        (EntryForm::LinkOrDirectory, _) => LINKS,
        (EntryForm::Unit, EntryTarget::DropIn { unit, .. }) => {
            tree = JsonTree::map([("name", unit.as_str().into()), ("dropins", JsonTree::list([tree]))]);
            UNITS
        }
        (EntryForm::Unit, _) => {
            tree.remove("dropins");
            UNITS
        }
    };
    spec.set_at(&format!("config.{list}"), JsonTree::list([tree]));
    spec
}
