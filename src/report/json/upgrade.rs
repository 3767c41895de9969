//! This file defines what `plan --upgrade-to` adds to the JSON output of `plan`.

use schemars::JsonSchema;
use serde::Serialize;

use super::common::{ChangeJson, convert_all, mirror_enum};
use crate::plan::upgrade::UpgradePlan;
use crate::plan::upgrade::overrides::{StockFate, StockOverride};
use crate::plan::upgrade::pool::PoolUpgrade;
use crate::report::views::upgrade::wording::{self, FindingWords};

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Upgrade")]
pub struct UpgradeJson {
    /// The cluster's version.
    from: String,
    to: String,
    /// What keeps the upgrade from starting or from finishing.
    blockers: Vec<UpgradeConditionJson>,
    /// What an administrator must acknowledge, if the dump does not show whether that was done.
    acknowledgements: Vec<UpgradeConditionJson>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "UpgradeCondition")]
struct UpgradeConditionJson {
    /// The reason of the cluster's condition, such as `DegradedPool`, or the key of the acknowledgement.
    reason: String,
    message: String,
    fix: String,
}

/// One pool's part of an upgrade. Every list is empty without `--upgrade-to`.
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PoolUpgradeJson {
    /// The stock entries that the site's configs override, with what the upgrade does to each.
    overrides: Vec<OverrideJson>,
    /// What the site's configs set before the upgrade, and no longer after it.
    lost_settings: Vec<SiteWarningJson>,
    /// The site's units that name a unit or a file which the new release drops.
    dropped_dependencies: Vec<SiteWarningJson>,
    /// The source configs that the new release adds.
    sources_added: Vec<String>,
    /// The source configs that the new release deletes.
    sources_removed: Vec<String>,
}

mirror_enum!(StockFateJson as "StockFate" from StockFate: Changed, Dropped, New, Same);

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Override")]
struct OverrideJson {
    /// A path, a unit, a drop-in as `UNIT.d/NAME`, or `osImageURL`.
    target: String,
    /// The site's MachineConfig.
    source: String,
    /// What the new release does to the operator's own entry. For a drop-in of the site's own, this is about its unit.
    stock: StockFateJson,
    /// The stock entry changes in nothing but the release's images.
    only_images: bool,
    /// The operator's MachineConfig that has the entry, or had it.
    stock_source: String,
    site_wins_before: bool,
    site_wins_after: bool,
    /// The report warns of this override.
    hides_change: bool,
    /// How the stock entry changes.
    stock_changes: Vec<ChangeJson>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "SiteWarning")]
struct SiteWarningJson {
    /// The site's file, unit or drop-in.
    target: String,
    /// The site's MachineConfig.
    source: String,
    message: String,
    fix: String,
}

impl UpgradeConditionJson {
    fn new(reason: &str, FindingWords { message, fix }: FindingWords) -> Self {
        Self { reason: reason.to_owned(), message, fix }
    }
}

impl SiteWarningJson {
    fn new(target: &impl ToString, source: &str, FindingWords { message, fix }: FindingWords) -> Self {
        Self { target: target.to_string(), source: source.to_owned(), message, fix }
    }
}

impl From<&UpgradePlan> for UpgradeJson {
    fn from(plan: &UpgradePlan) -> Self {
        let blockers = plan.blockers.iter();
        let questions = plan.acknowledgements.iter();
        Self {
            from: plan.from.text.clone(),
            to: plan.to.text.clone(),
            blockers: blockers
                .map(|found| UpgradeConditionJson::new(found.reason(), wording::blocker(found)))
                .collect(),
            acknowledgements: questions
                .map(|question| UpgradeConditionJson::new(question.key(), wording::acknowledgement(*question)))
                .collect(),
        }
    }
}

impl From<&StockOverride> for OverrideJson {
    fn from(found: &StockOverride) -> Self {
        Self {
            target: found.target.to_string(),
            source: found.source.clone(),
            stock: found.stock.into(),
            only_images: found.only_images,
            stock_source: found.stock_source.clone(),
            site_wins_before: found.site_wins_before,
            site_wins_after: found.site_wins_after,
            hides_change: found.hides_change(),
            stock_changes: convert_all(&found.stock_changes),
        }
    }
}

impl PoolUpgradeJson {
    /// `version` is that of the new release.
    pub fn new(pool: &PoolUpgrade, version: &str) -> Self {
        let lost = pool.lost_settings.iter();
        let dependents = pool.dependents.iter();
        Self {
            overrides: convert_all(&pool.overrides),
            lost_settings: lost
                .map(|lost| SiteWarningJson::new(&lost.target, &lost.source, wording::lost_setting(lost, version)))
                .collect(),
            dropped_dependencies: dependents
                .map(|found| {
                    SiteWarningJson::new(&found.dependent, &found.source, wording::dropped_dependency(found, version))
                })
                .collect(),
            sources_added: pool.added_sources.clone(),
            sources_removed: pool.removed_sources.clone(),
        }
    }
}
