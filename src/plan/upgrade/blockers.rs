//! This file finds what keeps an upgrade from starting or from finishing. It follows the operator's
//! `syncUpgradeableStatus` and `syncRequiredMachineConfigPools`, and adds what the cluster itself reports.

use crate::cluster::Cluster;
use crate::content::secrets::InputText;
use crate::generate::kubelet::node::NodeConfig;
use crate::model::gates::FeatureGates;
use crate::model::kind::ObjectKind;
use crate::model::object::ObjectLookup;
use crate::model::pool::Pool;
use crate::model::release::{ReleaseFeature, UpgradeStep};
use crate::model::status::find_condition;
use crate::payload::image_policies::RELEASE_POLICY;

const REQUIRED_POOL_LABEL: &str = "operator.machineconfiguration.openshift.io/required-for-upgrade";

/// The reasons for `Upgradeable=False` that mclens works out itself, each with the kind that shows it. Its own answer
/// counts where that kind is at hand, since the manifests that are applied first may remove the cause.
const JUDGED_REASONS: [(&str, ObjectKind); 6] = [
    ("DegradedPool", ObjectKind::Pool),
    ("PoolUpdating", ObjectKind::Pool),
    ("InterruptedBuild", ObjectKind::Pool),
    ("ClusterOnCgroupV1", ObjectKind::NodeConfig),
    ("RHELNodes", ObjectKind::Node),
    ("ConflictingClusterImagePolicy", ObjectKind::ClusterImagePolicy),
];

/// A condition under which an upgrade does not start, or does not finish. A variant's text is a pool's name, unless it
/// says otherwise.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum UpgradeBlocker {
    DegradedPool(String),
    PoolUpdating(String),
    InterruptedBuild(String),
    /// A pool that the upgrade waits for is paused.
    PausedPool(String),
    CgroupV1,
    /// The nodes of these names run RHEL, and not CoreOS.
    RhelNodes(Vec<String>),
    /// The site has a ClusterImagePolicy with the name of the one that the new release brings.
    ConflictingImagePolicy,
    /// The cluster has the feature set of this name.
    FeatureSet(String),
    /// The object with this title has the condition `Upgradeable=False`.
    Reported {
        object: String,
        reason: String,
        message: InputText,
    },
}

impl UpgradeBlocker {
    /// Returns the reason by which the cluster's conditions name the blocker, where they do.
    pub fn reason(&self) -> &str {
        match self {
            Self::DegradedPool(_) => "DegradedPool",
            Self::PoolUpdating(_) => "PoolUpdating",
            Self::InterruptedBuild(_) => "InterruptedBuild",
            Self::PausedPool(_) => "RequiredPoolPaused",
            Self::CgroupV1 => "ClusterOnCgroupV1",
            Self::RhelNodes(_) => "RHELNodes",
            Self::ConflictingImagePolicy => "ConflictingClusterImagePolicy",
            Self::FeatureSet(_) => "RestrictedFeatureGates",
            Self::Reported { reason, .. } => reason,
        }
    }
}

/// Returns the blockers of `cluster`, which has the old release. `Upgradeable=False` holds back only a minor upgrade.
pub(super) fn find_blockers(cluster: &Cluster, step: UpgradeStep) -> Vec<UpgradeBlocker> {
    let mut blockers = Vec::new();
    for pool in cluster.pools() {
        add_pool_blockers(pool, cluster, step, &mut blockers);
    }
    if step == UpgradeStep::Minor {
        add_setting_blockers(cluster, &mut blockers);
        add_reported_blockers(cluster, &mut blockers);
    }
    blockers
}

fn add_pool_blockers(pool: &Pool, cluster: &Cluster, step: UpgradeStep, blockers: &mut Vec<UpgradeBlocker>) {
    let name = || pool.name().to_owned();
    let is = |condition: &str| find_condition(&pool.object, condition).is_some_and(|condition| condition.is_true);
    let blocks = |feature: ReleaseFeature| step == UpgradeStep::Minor && cluster.release().has(feature);
    let only_fails_to_render = is("RenderDegraded") && !is("NodeDegraded");
    let is_mended = only_fails_to_render && !cluster.edits().is_empty() && cluster.predict(pool).render().is_ok();
    if is("Degraded") && !is_mended {
        blockers.push(UpgradeBlocker::DegradedPool(name()));
    } else if is("Updating") && blocks(ReleaseFeature::UPDATING_POOL_BLOCKS_UPGRADE) {
        blockers.push(UpgradeBlocker::PoolUpdating(name()));
    }
    if is("BuildInterrupted") && blocks(ReleaseFeature::INTERRUPTED_BUILD_BLOCKS_UPGRADE) {
        blockers.push(UpgradeBlocker::InterruptedBuild(name()));
    }
    let is_required = pool.name() == "master" || pool.object.labels().find(REQUIRED_POOL_LABEL).is_some();
    if is_required && pool.is_paused() {
        blockers.push(UpgradeBlocker::PausedPool(name()));
    }
}

fn add_setting_blockers(cluster: &Cluster, blockers: &mut Vec<UpgradeBlocker>) {
    let objects = cluster.objects();
    let release = cluster.release();
    let node_config = NodeConfig(objects.find_named(ObjectKind::NodeConfig, "cluster"));
    if release.has(ReleaseFeature::CGROUP_V1_BLOCKS_UPGRADE) && node_config.cgroup_mode() == "v1" {
        blockers.push(UpgradeBlocker::CgroupV1);
    }

    let nodes = objects.with_kind(ObjectKind::Node);
    let rhel_nodes = nodes.filter(|node| node.labels().get("node.openshift.io/os_id").text() == "rhel");
    let rhel_nodes: Vec<String> = rhel_nodes.map(|node| node.name().to_owned()).collect();
    if release.has(ReleaseFeature::RHEL_NODES_BLOCK_UPGRADE) && !rhel_nodes.is_empty() {
        blockers.push(UpgradeBlocker::RhelNodes(rhel_nodes));
    }

    // With this gate on, the policy of that name is the release's own.
    let gates = FeatureGates::new(objects, release, None);
    let has_own_policy = objects.find_named(ObjectKind::ClusterImagePolicy, RELEASE_POLICY).is_some()
        && gates.is_on("SigstoreImageVerificationPKI") != Some(true);
    if release.has(ReleaseFeature::OWN_RELEASE_POLICY_BLOCKS_UPGRADE) && has_own_policy {
        blockers.push(UpgradeBlocker::ConflictingImagePolicy);
    }
    if gates.feature_set().ends_with("NoUpgrade") {
        blockers.push(UpgradeBlocker::FeatureSet(gates.feature_set().to_owned()));
    }
}

/// Adds the reasons that the operator and the ClusterVersion give, which also cover the cluster's other operators.
fn add_reported_blockers(cluster: &Cluster, blockers: &mut Vec<UpgradeBlocker>) {
    let objects = cluster.objects();
    let is_at_hand = |kind: ObjectKind| {
        objects.last_with_kind(kind).is_some() || cluster.edits().iter().any(|edit| edit.object().kind == kind)
    };
    for kind in [ObjectKind::ClusterOperator, ObjectKind::ClusterVersion] {
        let Some(object) = objects.last_with_kind(kind) else { continue };
        let Some(condition) = find_condition(object, "Upgradeable") else { continue };
        if condition.is_true || condition.is_unknown {
            continue;
        }
        let is_judged = JUDGED_REASONS.iter().any(|(reason, kind)| *reason == condition.reason && is_at_hand(*kind));
        let is_known = blockers.iter().any(|known| condition.reason.contains(known.reason()));
        if !is_judged && !is_known {
            let reason = condition.reason.to_owned();
            let message = condition.message.to_owned().into();
            blockers.push(UpgradeBlocker::Reported { object: object.title(), reason, message });
        }
    }
}
