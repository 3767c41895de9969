//! This step of the triage reads the MachineOSBuilds of layered pools. Such a pool waits for its image, and up to 4.19
//! none of its own conditions shows that the build has failed.

use std::collections::BTreeMap;

use super::conditions::{self, ObjectCondition};
use super::nodes::UPDATE_MINUTES;
use super::trouble::TroubleSymptom;
use super::{TriageContext, TriageFindings};
use crate::logs::message::class::FailureClass;
use crate::model::kind::ObjectKind;
use crate::model::names::RenderName;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::status::{self, StatusCondition};

pub(super) const BUILD_KIND: &str = "MachineOSBuild";
/// With this annotation a MachineOSConfig names the build that it uses.
const CURRENT_BUILD: &str = "machineconfiguration.openshift.io/current-machine-os-build";

/// A MachineOSBuild, with the pool whose image it builds.
pub(super) struct PoolImageBuild<'a> {
    pub object: &'a KubeObject,
    pub pool: Option<&'a str>,
}

impl<'a> PoolImageBuild<'a> {
    /// The condition that shows the build to be under way, if it is.
    fn running_condition(&self) -> Option<StatusCondition<'a>> {
        let holding = || status::conditions(self.object).filter(|condition| condition.is_true);
        if holding().any(|condition| matches!(condition.name, "Succeeded" | "Failed" | "Interrupted")) {
            return None;
        }
        holding().filter(|condition| matches!(condition.name, "Prepared" | "Building")).last()
    }
}

/// The name of the render that `build` puts into its image. The field had another name in `v1alpha1`.
fn built_render(build: &KubeObject) -> Option<&str> {
    ["machineConfig.name", "desiredConfig.name"].into_iter().find_map(|route| build.spec().at(route).non_empty())
}

/// Returns the build that counts for each MachineOSConfig. Earlier builds stay in the cluster, failed ones included.
pub(super) fn current_builds<'a>(context: &TriageContext<'a>) -> Vec<PoolImageBuild<'a>> {
    let bundle = context.request.bundle;
    let mut builds_by_config: BTreeMap<&str, Vec<&KubeObject>> = BTreeMap::new();
    for build in conditions::status_objects(bundle).into_iter().filter(|object| object.kind_name() == BUILD_KIND) {
        builds_by_config.entry(build.spec().at("machineOSConfig.name").text()).or_default().push(build);
    }
    let mut current = Vec::new();
    for (config_name, builds) in builds_by_config {
        let config = bundle.objects.find_named(ObjectKind::MachineOsConfig, config_name);
        let pool_of_config = config.and_then(|config| config.spec().at("machineConfigPool.name").non_empty());
        let pool_of_render = builds.iter().find_map(|build| Some(RenderName::parse(built_render(build)?)?.pool));
        let pool = pool_of_config.or(pool_of_render);
        let target = pool.and_then(|name| context.survey.pool(name)?.target_render());
        let named_by_config = config.and_then(|config| config.annotation(CURRENT_BUILD));
        // A withdrawn change leads back to an older build, so the newest counts only if nothing else decides.
        let chosen = builds.into_iter().max_by_key(|build| {
            (built_render(build) == target, Some(build.name()) == named_by_config, build.creation_time())
        });
        current.extend(chosen.map(|object| PoolImageBuild { object, pool }));
    }
    current
}

/// Whether a build of this pool's image is under way.
pub(super) fn is_building(context: &TriageContext<'_>, pool: &str) -> bool {
    current_builds(context).iter().any(|build| build.pool == Some(pool) && build.running_condition().is_some())
}

/// Adds a trouble for each current build that has failed, was interrupted, or has run for too long.
pub(super) fn examine(context: &TriageContext<'_>, findings: &mut TriageFindings) {
    for build in current_builds(context) {
        let failure = conditions::unusual_conditions(build.object).into_iter().find(ObjectCondition::is_failure);
        let overdue = build
            .running_condition()
            .filter(|running| context.clock.is_older_than(running.since(), UPDATE_MINUTES))
            .map(|running| ObjectCondition::new(build.object, running));
        if let Some(condition) = failure.or(overdue) {
            let symptom = TroubleSymptom { condition: Some(condition), ..TroubleSymptom::new(None) };
            findings.troubles.add(FailureClass::ImageBuild, build.pool, symptom);
        }
    }
}
