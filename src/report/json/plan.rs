//! This file defines the JSON output of `plan`.

use schemars::JsonSchema;
use serde::Serialize;

use super::check::FindingJson;
use super::common::{ChangeJson, ImpactJson, NodeActionJson, convert_all};
use super::upgrade::{PoolUpgradeJson, UpgradeJson};
use crate::generate::edit;
use crate::input::repository::change::{ChangedFile, ChangedFileGroup};
use crate::model::object;
use crate::plan::causes::CausedChange;
use crate::plan::pool::PoolPlan;
use crate::plan::upgrade::UpgradePlan;
use crate::plan::{self, moves};
use crate::report::caveats::clauses;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Plan")]
pub struct PlanJson {
    /// The worst of any pool.
    action: NodeActionJson,
    pools: Vec<PoolPlanJson>,
    /// The objects that the change creates, changes or deletes.
    edits: Vec<ObjectEditJson>,
    /// Those of `check` on what changed.
    findings: Vec<FindingJson>,
    /// What could make the answer another.
    doubts: Vec<String>,
    /// False if the base stood for the cluster.
    has_dump: bool,
    /// Null without `--upgrade-to`. With it, `edits` and `findings` are of the manifests that are applied first.
    upgrade: Option<UpgradeJson>,
    /// The files that differ from the base; null without `--base`.
    changed_files: Option<ChangedFilesJson>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "ChangedFiles")]
struct ChangedFilesJson {
    /// How many files give objects that the plan covers.
    judged: usize,
    /// How many files are known not to bear on the nodes, or are left out by `.mclensignore`.
    harmless: usize,
    /// How many files a caveat names.
    not_judged: usize,
    files: Vec<ChangedFileJson>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "ChangedFile")]
struct ChangedFileJson {
    /// The path in the inputs, or in the base if the file is deleted.
    file: String,
    group: ChangedFileGroupJson,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "ChangedFileGroup")]
enum ChangedFileGroupJson {
    Judged,
    Harmless,
    NotJudged,
}

impl From<&ChangedFile> for ChangedFileJson {
    fn from(file: &ChangedFile) -> Self {
        let group = match file.group {
            ChangedFileGroup::Judged => ChangedFileGroupJson::Judged,
            ChangedFileGroup::Harmless => ChangedFileGroupJson::Harmless,
            ChangedFileGroup::NotJudged => ChangedFileGroupJson::NotJudged,
        };
        Self { file: file.path.to_string(), group }
    }
}

impl From<&[ChangedFile]> for ChangedFilesJson {
    fn from(files: &[ChangedFile]) -> Self {
        let count = |group| files.iter().filter(|file| file.group == group).count();
        Self {
            judged: count(ChangedFileGroup::Judged),
            harmless: count(ChangedFileGroup::Harmless),
            not_judged: count(ChangedFileGroup::NotJudged),
            files: convert_all(files),
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Pool")]
struct PoolPlanJson {
    name: String,
    /// The worst for any of its nodes.
    action: NodeActionJson,
    /// The action rests on something that was not simulated.
    assumed: bool,
    /// How many nodes get another render; null if that is not known.
    nodes: Option<usize>,
    at_a_time: Option<usize>,
    paused: bool,
    new: bool,
    /// The kustomization whose objects these are. Each is planned alone.
    overlay: Option<String>,
    /// The renders before and after, if they are known to be the cluster's.
    from: Option<String>,
    to: Option<String>,
    changes: Vec<PlannedChangeJson>,
    /// For the nodes that stay in the pool; null if its render stays.
    impact: Option<ImpactJson>,
    moves: Vec<NodeMoveJson>,
    /// Why the pool will not render. The rest is planned without the refused objects.
    refusals: Vec<String>,
    notes: Vec<String>,
    #[serde(flatten)]
    upgrade: PoolUpgradeJson,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "PlannedChange")]
struct PlannedChangeJson {
    #[serde(flatten)]
    change: ChangeJson,
    /// The edited objects behind it.
    inputs: Vec<EditedObjectJson>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Object")]
struct EditedObjectJson {
    kind: String,
    name: String,
    file: String,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Move")]
struct NodeMoveJson {
    /// The pool that the nodes leave; null for the pool's own, which a pause held back.
    from: Option<String>,
    nodes: Option<usize>,
    impact: ImpactJson,
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "op", rename_all = "kebab-case")]
#[schemars(rename = "Edit")]
enum ObjectEditJson {
    Created(EditedObjectJson),
    Changed(EditedObjectJson),
    Deleted(EditedObjectJson),
}

impl From<&object::KubeObject> for EditedObjectJson {
    fn from(object: &object::KubeObject) -> Self {
        Self { kind: object.kind_name().to_owned(), name: object.name().to_owned(), file: object.file.to_string() }
    }
}

impl From<&edit::ObjectEdit> for ObjectEditJson {
    fn from(edit: &edit::ObjectEdit) -> Self {
        match edit {
            edit::ObjectEdit::Created(object) => Self::Created(object.into()),
            edit::ObjectEdit::Changed { new, .. } => Self::Changed(new.into()),
            edit::ObjectEdit::Deleted(object) => Self::Deleted(object.into()),
        }
    }
}

impl From<&CausedChange> for PlannedChangeJson {
    fn from(caused: &CausedChange) -> Self {
        Self { change: (&caused.change).into(), inputs: convert_all(&caused.inputs) }
    }
}

impl From<&moves::NodeMove> for NodeMoveJson {
    fn from(node_move: &moves::NodeMove) -> Self {
        Self { from: node_move.from.clone(), nodes: node_move.node_count, impact: (&node_move.impact).into() }
    }
}

impl From<&PoolPlan> for PoolPlanJson {
    fn from(pool: &PoolPlan) -> Self {
        let (from, to) = pool.renders.clone().map(|[from, to]| (from, to)).unzip();
        Self {
            name: pool.name.clone(),
            action: pool.action().into(),
            assumed: pool.is_assumed(),
            nodes: pool.updated_node_count(),
            at_a_time: pool.nodes_at_a_time,
            paused: pool.is_paused,
            new: pool.is_new,
            overlay: pool.overlay.clone(),
            from,
            to,
            changes: convert_all(&pool.changes),
            impact: pool.impact.as_ref().map(Into::into),
            moves: convert_all(&pool.moves),
            refusals: pool.refusals.iter().map(ToString::to_string).collect(),
            notes: clauses(pool.caveats.remarks()),
            upgrade: PoolUpgradeJson::default(),
        }
    }
}

impl From<&plan::Plan> for PlanJson {
    fn from(plan: &plan::Plan) -> Self {
        Self {
            action: plan.action().into(),
            pools: convert_all(&plan.pools),
            edits: convert_all(&plan.edits),
            findings: convert_all(&plan.findings),
            doubts: clauses(plan.unshown_verdict_caveats()),
            has_dump: plan.has_dump,
            upgrade: None,
            changed_files: plan.changed_files.as_deref().map(Into::into),
        }
    }
}

impl From<&UpgradePlan> for PlanJson {
    fn from(plan: &UpgradePlan) -> Self {
        let mut pools = Vec::new();
        for pool in &plan.pools {
            let json = PoolPlanJson::from(&pool.plan);
            let from = json.from.or_else(|| pool.kept_render.clone());
            pools.push(PoolPlanJson { from, upgrade: PoolUpgradeJson::new(pool, &plan.to.text), ..json });
        }
        let doubts = clauses(plan.caveats.on_verdict());
        Self { action: plan.action().into(), pools, doubts, upgrade: Some(plan.into()), ..Self::from(&plan.manifests) }
    }
}
