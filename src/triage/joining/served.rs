//! Works out from a dump what the cluster's config server answers when it is asked for a pool.

use crate::logs::joining::class::JoinClass;
use crate::model::kind::ObjectKind;
use crate::model::object::ObjectLookup;
use crate::model::pool::BUILT_IN_POOLS;
use crate::triage::TriageContext;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum PoolService {
    Serves,
    LacksPool,
    /// The pool's status names no render.
    HasEmptyStatus,
    /// The cluster lacks the render of this name, which the server would take.
    LacksRender(String),
    /// The inputs do not hold the pools.
    Unknown,
}

impl PoolService {
    /// Returns the class of the error that the server then logs.
    pub fn failure_class(&self) -> Option<JoinClass> {
        match self {
            Self::LacksPool => Some(JoinClass::ServeNoPool),
            Self::HasEmptyStatus => Some(JoinClass::ServeEmptyStatus),
            Self::LacksRender(_) => Some(JoinClass::ServeNoRender),
            Self::Serves | Self::Unknown => None,
        }
    }
}

pub(super) fn has_renders(context: &TriageContext<'_>) -> bool {
    context.request.bundle.objects.renders().next().is_some()
}

/// Follows `GetConfig` of the operator's `clusterServer`.
pub(super) fn pool_service(context: &TriageContext<'_>, name: &str) -> PoolService {
    let objects = &context.request.bundle.objects;
    let Some(pool) = context.survey.pool(name) else {
        // Every cluster has the built-in pools, so inputs that lack one of them are no list of all pools.
        let has_all_pools = BUILT_IN_POOLS.iter().all(|name| context.survey.pool(name).is_some());
        let is_absent = has_all_pools && objects.find_named(ObjectKind::Pool, name).is_none();
        return if is_absent { PoolService::LacksPool } else { PoolService::Unknown };
    };
    let status = pool.object.status();
    if !status.is_map() {
        return PoolService::Unknown;
    }
    let has_updated_node = status.get("updatedMachineCount").as_int() > Some(0);
    let Some(render) = (if has_updated_node { pool.target_render() } else { pool.completed_render() }) else {
        return PoolService::HasEmptyStatus;
    };
    // A dump may be partial, so a render counts as lost only if the pool's sources or other renders are there.
    let has_others = objects.renders().any(|other| other.render_name().is_some_and(|other| other.pool == name))
        || objects.source_configs().any(|source| pool.selects(source));
    let is_lost = has_renders(context) && has_others && objects.find_named(ObjectKind::MachineConfig, render).is_none();
    if is_lost { PoolService::LacksRender(render.to_owned()) } else { PoolService::Serves }
}
