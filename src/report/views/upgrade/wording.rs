//! This file words each finding of the plan of an upgrade, for the pages and for the JSON output alike.

use crate::check::supported_way;
use crate::cluster::overrides::EntryTarget;
use crate::content::secrets::InputText;
use crate::model::paths;
use crate::model::words::join_with_and;
use crate::plan::upgrade::acknowledgements::AdminAcknowledgement;
use crate::plan::upgrade::blockers::UpgradeBlocker;
use crate::plan::upgrade::dependents::{DependencyLink, DroppedDependency};
use crate::plan::upgrade::lost_settings::{LostSetting, SettingLoss};
use crate::plan::upgrade::overrides::{OverrideForm, StockFate, StockOverride};

/// What is wrong and what to do about it, each in whole sentences.
#[derive(Clone, PartialEq)]
pub struct FindingWords {
    pub message: String,
    pub fix: String,
}

fn words(message: impl Into<String>, fix: impl Into<String>) -> FindingWords {
    FindingWords { message: message.into(), fix: fix.into() }
}

pub fn blocker(blocker: &UpgradeBlocker) -> FindingWords {
    match blocker {
        UpgradeBlocker::DegradedPool(pool) => words(
            format!("Pool {pool} is degraded, and the operator finishes no upgrade while any pool is."),
            "Run `mclens explain` on the same dump to see why.",
        ),
        UpgradeBlocker::PoolUpdating(pool) => words(
            format!("Pool {pool} is updating, and this release starts no minor upgrade meanwhile."),
            "Wait until the pool is up to date.",
        ),
        UpgradeBlocker::InterruptedBuild(pool) => words(
            format!("The build of the OS image of pool {pool} was interrupted."),
            "Build the image again, or delete the pool's MachineOSConfig.",
        ),
        UpgradeBlocker::PausedPool(pool) => words(
            format!("Pool {pool} is paused, and the upgrade cannot finish until its nodes are updated."),
            format!("Set spec.paused to false in MachineConfigPool {pool}."),
        ),
        UpgradeBlocker::CgroupV1 => words(
            "The cluster uses cgroup v1, which the next release no longer has.",
            "Set spec.cgroupMode to v2 in nodes.config.openshift.io cluster, and let every node reboot first.",
        ),
        UpgradeBlocker::RhelNodes(nodes) => words(
            format!("The next release supports only CoreOS nodes, and RHEL runs on {}.", join_with_and(nodes, 3)),
            "Replace those nodes, or remove them from the cluster.",
        ),
        UpgradeBlocker::ConflictingImagePolicy => words(
            "The cluster has a ClusterImagePolicy named openshift, and the next release brings its own of that name.",
            "Create yours again under another name, and delete the old one.",
        ),
        UpgradeBlocker::FeatureSet(name) => words(
            format!("The cluster has the feature set {name}, which allows no minor upgrade."),
            "Install a new cluster, since this feature set cannot be turned off.",
        ),
        UpgradeBlocker::Reported { object, reason, message } => words(
            format!("{object} reports Upgradeable=False ({reason}): {message}"),
            "Do what that message asks. `oc adm upgrade` shows whether it is gone.",
        ),
    }
}

pub fn acknowledgement(question: AdminAcknowledgement) -> FindingWords {
    let subject = match question {
        AdminAcknowledgement::AwsAndGcpBootImages | AdminAcknowledgement::AzureAndVsphereBootImages => {
            "the next release updates the machine sets' boot images"
        }
        AdminAcknowledgement::ArmBootLoaders => "the arm64 nodes need a recent boot loader",
        AdminAcknowledgement::MirroredSignatures => "the mirrors must hold the release images' Sigstore signatures",
    };
    words(
        format!("The cluster asks an administrator to acknowledge that {subject}. The dump does not show the answer."),
        format!("See to that, and set {} to \"true\" in ConfigMap openshift-config/admin-acks.", question.key()),
    )
}

/// Words an override that hides a change. `version` is that of the new release.
pub fn stock_override(found: &StockOverride, version: &str) -> FindingWords {
    let StockOverride { target, source, stock_source, .. } = found;
    if *target == EntryTarget::OsImage {
        return words(
            format!("{source} pins osImageURL, so the nodes get the files of {version} and stay on that OS image."),
            format!("Build that image again on the OS of {version}, or remove osImageURL from {source}."),
        );
    }
    if let (OverrideForm::AddedDropIn, EntryTarget::DropIn { unit, name }) = (found.form, target) {
        return words(
            format!("{source} adds the drop-in {name} to {unit}, and {version} drops that unit."),
            format!("Remove the drop-in from {source}, since it will have no effect."),
        );
    }
    let alternative = supported_way(target).map(|advice| format!(" {advice}")).unwrap_or_default();
    let follow = || format!("Carry the change into {source}, or stop replacing the stock version.{alternative}");
    let (consequence, fix) = match found.stock {
        StockFate::Changed if found.only_images => (
            format!("{version} changes only an image in the stock version, so yours keeps the old release's image"),
            follow(),
        ),
        StockFate::Changed => (format!("the nodes will miss what {version} changes in the stock version"), follow()),
        StockFate::New => (format!("the nodes will miss the stock version that {version} adds"), follow()),
        StockFate::Dropped => (
            format!("{version} drops the stock version, while yours stays on the nodes"),
            format!("Remove it from {source}, unless you still need it."),
        ),
        StockFate::Same => (
            format!("in {version} yours comes to win over the stock version, because the merge order changes"),
            format!("Remove it from {source}, unless you want it to count."),
        ),
    };
    words(format!("{source} replaces {target} of {stock_source}, and {consequence}."), fix)
}

pub fn lost_setting(lost: &LostSetting, version: &str) -> FindingWords {
    let LostSetting { source, target, loss } = lost;
    match loss {
        SettingLoss::ConfigDeleted => words(
            format!("{version} deletes {source}, which sets {target}, because its name is like a generated config's."),
            "Create it again under a name without `generated`, and delete the old one.",
        ),
        SettingLoss::EntryBeaten { winner } => words(
            format!("{source} sets {target} today, and in {version} it loses to {winner}."),
            format!("To keep your version, put it into a config that is merged after {winner}."),
        ),
        SettingLoss::KeyBeaten { key, winner, drop_in } => words(
            format!(
                "{source} sets {} in {target} today. In {version} that loses to {drop_in} of {winner}, which is read later.",
                key.borrowed().map(|key| key.trim_end_matches("[]"))
            ),
            format!(
                "To keep your value, put it into a drop-in that sorts after {}.",
                paths::file_name(&drop_in.to_string())
            ),
        ),
    }
}

pub fn dropped_dependency(found: &DroppedDependency, version: &str) -> FindingWords {
    let DroppedDependency { source, dependent, dropped, link } = found;
    let (keys, consequence) = match link {
        DependencyLink::Enables => {
            return words(
                format!("{source} enables {dropped}, and {version} drops that unit, so the daemon cannot enable it."),
                format!("Remove the unit from {source} before the upgrade."),
            );
        }
        DependencyLink::Needs(keys) => (keys, "The unit will fail to start"),
        DependencyLink::Mentions(keys) => (keys, "That setting will have no effect"),
    };
    let keys = join_with_and(keys.iter().map(InputText::to_string), 3);
    words(
        format!("{dependent} of {source} names {dropped} in {keys}, and {version} drops it. {consequence}."),
        format!("Take it out of {source}, or name what the new release has in its place."),
    )
}
