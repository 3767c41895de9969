//! What kind of thing an input is, and what it lacks.

use super::file::File;
use super::install::{Install, InstallKind};
use crate::model::kind::Kind;
use crate::model::object::{Object, Standing};
use crate::model::paths;
use crate::model::words::{count, distinct, listed};

/// In order of precedence: a must-gather may hold a node's files, and a log bundle an install's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layout {
    Live,
    LogBundle,
    MustGather,
    Inspect,
    Sosreport,
    Insights,
    BootstrapHost,
    BootstrapIgnition,
    AgentDirectory,
    InstallDirectory,
    Dump,
    NodeFiles,
    Manifests,
    Messages,
    Nothing,
}

/// The best clue to the layout among the paths seen so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Landmarks {
    layout: Option<Layout>,
    /// Some file lies where a node keeps what the daemon writes.
    has_node_tree: bool,
}

impl Landmarks {
    pub fn note(&mut self, path: &str) {
        const CLUES: [(&str, Layout); 8] = [
            ("/rendered-assets/", Layout::LogBundle),
            ("/bootstrap/journals/", Layout::LogBundle),
            ("inspect.local.", Layout::Inspect),
            ("/cluster-scoped-resources/", Layout::MustGather),
            ("/sos_commands/", Layout::Sosreport),
            ("/insights-operator/", Layout::Insights),
            ("mcs/bootstrap/", Layout::BootstrapHost),
            ("mcc/bootstrap/", Layout::BootstrapHost),
        ];
        let clue = CLUES.iter().find(|(part, _)| path.contains(part)).map(|(_, layout)| *layout);
        // A repository may have a folder of that name too.
        let is_insights = path.contains("/config/machineconfigs/rendered-") && paths::extension(path) == "json";
        self.layout = self.layout.into_iter().chain(clue).chain(is_insights.then_some(Layout::Insights)).min();
        let below_etc = path.split_once("/etc/").map(|(_, rest)| rest).or(path.strip_prefix("etc/"));
        self.has_node_tree |= below_etc.is_some_and(|rest| {
            ["machine-config-daemon/currentconfig", "kubernetes/kubelet.conf", "systemd/system/kubelet.service"]
                .contains(&rest)
        });
    }

    /// Whether the input is someone else's tree, in which a broken file is none of our business unless it is ours.
    pub fn is_foreign_tree(self) -> bool {
        matches!(self.layout, Some(Layout::Sosreport))
    }
}

#[derive(Clone, Debug)]
pub struct Summary {
    pub name: String,
    pub layout: Layout,
    /// It holds a node's `/etc`, or a part of that.
    pub has_node_tree: bool,
    holds: Vec<String>,
    lacks: Vec<&'static str>,
}

impl Summary {
    pub(super) fn of(
        name: String,
        known: Option<Layout>,
        landmarks: Landmarks,
        files: &[&File],
        installs: &[&Install],
    ) -> Self {
        let objects: Vec<&Object> = files.iter().flat_map(|file| &file.objects).collect();
        let stands = |standing| objects.iter().any(|object| object.standing == standing);
        let of_install = installs.iter().map(|install| match install.kind {
            InstallKind::Directory => Layout::InstallDirectory,
            InstallKind::Agent => Layout::AgentDirectory,
            InstallKind::BootstrapIgnition => Layout::BootstrapIgnition,
            InstallKind::Staged => Layout::BootstrapHost,
        });
        let has_messages = objects.is_empty() && files.iter().any(|file| file.reports.says_something());
        let by_content = [
            (stands(Standing::Stored), Layout::Dump),
            (stands(Standing::HostCopy), Layout::NodeFiles),
            (!objects.is_empty(), Layout::Manifests),
            (has_messages, Layout::Messages),
        ];
        let by_content = by_content.into_iter().filter(|(holds, _)| *holds).map(|(_, layout)| layout);
        let layout = known
            .into_iter()
            .chain(landmarks.layout)
            .chain(of_install)
            .chain(by_content)
            .min()
            .unwrap_or(Layout::Nothing);

        let distinct =
            |test: &dyn Fn(&Object) -> bool| distinct(objects.iter().filter(|o| test(o)).map(|o| o.name())).len();
        let renders = distinct(&|object| object.render_name().is_some() && object.standing != Standing::HostCopy);
        let copies = distinct(&|object| object.render_name().is_some() && object.standing == Standing::HostCopy);
        let sources = distinct(&Object::is_source);
        let manifests = installs.iter().map(|install| install.loaded().len()).sum();
        let counts = [
            (renders, "render"),
            (sources, "source config"),
            (copies, "served render"),
            (manifests, "install manifest"),
        ];
        let holds =
            counts.into_iter().filter(|(number, _)| *number > 0).map(|(number, noun)| count(number, noun)).collect();

        let has = |kind| objects.iter().any(|object| object.kind == kind && object.standing != Standing::HostCopy);
        let is_from_cluster = layout <= Layout::Insights || layout == Layout::Dump;
        let wanted = [
            (renders > 0, "renders"),
            (sources > 0, "source configs"),
            (has(Kind::Pool), "pools"),
            (has(Kind::Node), "nodes"),
            (has(Kind::ControllerConfig), "ControllerConfig"),
            (copies > 0, "served render from a node"),
        ];
        let is_part_of_set =
            layout == Layout::Dump && files.len() == 1 && paths::parent(&files[0].place.inner).is_empty();
        let lacks = wanted
            .into_iter()
            .filter(|(has, _)| !has && is_from_cluster && !is_part_of_set)
            .map(|(_, name)| name)
            .collect();
        Self { name, layout, has_node_tree: landmarks.has_node_tree, holds, lacks }
    }

    /// For the commands that read a node's configs and not its files.
    pub fn uncompared_files(&self) -> Option<String> {
        let name = &self.name;
        self.has_node_tree
            .then(|| format!("the node's files in {name} were not compared; `mclens drift {name}` does that"))
    }

    /// `a must-gather with 6 renders and 11 source configs; no served render from a node`.
    pub fn describe(&self) -> String {
        let what = match self.layout {
            Layout::Live => "a live cluster",
            Layout::LogBundle => "an installer log bundle",
            Layout::MustGather => "a must-gather",
            Layout::Inspect => "`oc adm inspect` output",
            Layout::Sosreport => "a sosreport",
            Layout::Insights => "an Insights archive",
            Layout::BootstrapHost => "the bootstrap host's files",
            Layout::BootstrapIgnition => "bootstrap Ignition",
            Layout::AgentDirectory => "an agent-based installer directory",
            Layout::InstallDirectory => "an installer directory",
            Layout::Dump => "objects from a cluster",
            Layout::NodeFiles => "a node's files",
            Layout::Manifests => "manifests",
            Layout::Messages => "messages of the machine-config operator",
            Layout::Nothing => "nothing that mclens can use",
        };
        let holds = if self.holds.is_empty() { String::new() } else { format!(" with {}", listed(&self.holds, 9)) };
        let lacks = if self.lacks.is_empty() { String::new() } else { format!("; no {}", self.lacks.join(", no ")) };
        format!("{what}{holds}{lacks}")
    }
}
