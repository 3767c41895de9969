//! What to do about a trouble: commands with the real names filled in, and their risk. mclens runs none of them.

mod cluster;
mod disk;
mod os;

use super::Case;
use super::culprit;
use super::trouble::{Advice, Culprit, Trouble};
use crate::input::layout::Layout;
use crate::logs::message::class::Class;
use crate::logs::message::subject::Role;
use crate::model::release::Feature;
use crate::model::status::{DESIRED_CONFIG, NodeStatus};

const OC: &str = "oc -n openshift-machine-config-operator";

impl Advice {
    fn new(action: impl Into<String>, commands: impl IntoIterator<Item = String>, risk: &str) -> Self {
        Self { action: action.into(), commands: commands.into_iter().collect(), risk: risk.to_owned() }
    }

    fn with_risk(mut self, risk: &str) -> Self {
        self.risk = format!("{} {risk}", self.risk).trim().to_owned();
        self
    }
}

/// `text` as one word of a shell, whatever an input has put in it.
fn word(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "@%+=:,./-_".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        text.to_owned()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

/// The names that go into the commands.
struct Patient<'a> {
    case: &'a Case<'a>,
    trouble: &'a Trouble,
    status: Option<NodeStatus<'a>>,
    node: String,
    pool: String,
}

pub(super) fn advise(case: &Case<'_>, trouble: &Trouble) -> Advice {
    use Class::*;
    let name = trouble.symptoms[0].node.as_deref();
    let patient = Patient {
        case,
        trouble,
        status: name.and_then(|name| case.survey.node(name)).map(|node| node.status),
        node: word(name.unwrap_or("NODE")),
        pool: word(trouble.pool.as_deref().unwrap_or("POOL")),
    };
    let mut advice = match trouble.class {
        DiskDrift | FileMissing => patient.restore(),
        ModeDrift => patient.mode(),
        UnitDrift => patient.unit_state(),
        FileWrite | FileOwner | UnitEnable | ServiceReload => patient.unwritable(),
        DiskFull => patient.disk_full(),
        OsImageMismatch | KargsMissing | FinalizeFailed => patient.last_boot(),
        OsUpdate | ImagePolicy => patient.pull(),
        OsRebase | OsPackages | Extension | KargsUpdate | RpmOstreeDown | RebootFailed => patient.deployment(),
        Drain | DrainWebhook | DrainTerminating => patient.drain(),
        NodeNotReady => patient.node_down(),
        Irreconcilable | RenderDegraded | StaleSource | ImageBuild | PinnedImages => patient.sources(),
        ApiError | NodeCordoned | Paused | PoolConflict | Unclassified => patient.rollout(),
    };
    patient.retarget(&mut advice);
    advice
}

impl Patient<'_> {
    /// The first of the first node's, as a word of a shell.
    fn name(&self, role: Role, otherwise: &str) -> String {
        word(self.trouble.symptoms[0].names(role).first().unwrap_or(&otherwise))
    }

    fn says(&self, words: &str) -> bool {
        self.trouble.symptoms[0].failures().any(|failure| failure.text.contains(words))
    }

    fn on_node(&self, command: &str) -> String {
        format!("oc debug node/{} -- chroot /host {command}", self.node)
    }

    fn culprit(&self, kind: &str) -> Option<&Culprit> {
        self.trouble.culprits.iter().find(|culprit| culprit.kind == kind)
    }

    /// The source to correct, unless an operator would only write it again.
    fn edit_source(&self) -> Option<String> {
        match self.culprit("MachineConfig") {
            Some(source) if source.is_generated => None,
            source => Some(format!("oc edit machineconfig {}", word(source.map_or("SOURCE", |source| &source.name)))),
        }
    }

    fn render(&self) -> String {
        word(&culprit::render_at_fault(self.case, self.trouble).unwrap_or_else(|| "RENDER".to_owned()))
    }

    /// The flag by which mclens finds the cluster's renders again.
    fn within(&self) -> String {
        let mut summaries = self.case.request.bundle.summaries.iter();
        let holds_renders = |name: &str| {
            self.case
                .request
                .bundle
                .configs()
                .any(|config| config.render_name().is_some() && config.file.starts_with(name.trim_end_matches('/')))
        };
        match summaries.find(|summary| summary.layout != Layout::Live && holds_renders(&summary.name)) {
            Some(summary) => format!("--in {}", word(&summary.name)),
            None => "--cluster".to_owned(),
        }
    }

    fn daemon_pod(&self) -> String {
        match self.status.and_then(|status| self.case.journal.daemon_pod(status.name)) {
            Some(pod) => word(pod),
            None => format!(
                "$({OC} get pod -o name -l k8s-app=machine-config-daemon --field-selector spec.nodeName={})",
                self.node
            ),
        }
    }

    fn daemon_log(&self) -> String {
        format!("{OC} logs -c machine-config-daemon {}", self.daemon_pod())
    }

    fn controller_log(&self) -> String {
        format!("{OC} logs -c machine-config-controller deployment/machine-config-controller")
    }

    fn drain_log(&self) -> String {
        if self.case.request.release().has(Feature::CONTROLLER_DRAINS) {
            self.controller_log()
        } else {
            self.daemon_log()
        }
    }

    /// `None` where neither the node nor its pool is known.
    fn is_control_plane(&self) -> Option<bool> {
        let by_pool = self.trouble.pool.as_deref().map(|pool| matches!(pool, "master" | "arbiter"));
        self.status.is_some_and(|status| status.is_control_plane).then_some(true).or(by_pool)
    }

    /// For a fix after which the node goes down.
    fn rebooting(&self, advice: Advice) -> Advice {
        let is_single = self
            .case
            .survey
            .pool("master")
            .is_some_and(|pool| pool.object.status().get("machineCount").as_int() == Some(1));
        advice.with_risk(match self.is_control_plane() {
            Some(false) => "",
            Some(true) if is_single => "This is the only control-plane node, so its reboot is an outage; back etcd up first.",
            Some(true) => "This is a control-plane node: back etcd up, take one node at a time, and only while the other etcd members are healthy, or quorum is lost.",
            None => "On a control-plane node, back etcd up first, and go on only while the other etcd members are healthy.",
        })
    }

    /// The controller passes over a node that is out of service, so it keeps heading for a render that was withdrawn.
    fn retarget(&self, advice: &mut Advice) {
        let Some(status) = self.status.filter(|status| status.is_under_way() && status.is_out_of_service()) else {
            return;
        };
        let target = self.trouble.pool.as_deref().and_then(|pool| self.case.survey.pool(pool)?.target());
        let set = |target: &str| format!("oc annotate node {} --overwrite {DESIRED_CONFIG}={target}", self.node);
        let is_of_new_render = matches!(
            self.trouble.class,
            Class::FileWrite | Class::FileOwner | Class::UnitEnable | Class::Extension | Class::ServiceReload
        );
        match target {
            Some(target) if status.desired != Some(target) => {
                advice.action += " The pool has moved on, but the node still heads for the old render: point it at the pool's target, and delete no render.";
                advice.commands.push(set(&word(target)));
            }
            _ if is_of_new_render => {
                advice.action +=
                    " The node is cordoned, so the controller will not hand it the corrected render: do that too.";
                advice
                    .commands
                    .push(set(&format!("$(oc get mcp {} -o jsonpath={{.spec.configuration.name}})", self.pool)));
            }
            _ => {}
        }
    }
}
