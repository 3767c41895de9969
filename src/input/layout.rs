//! Says what kind of thing an input is, what it holds and what it lacks, for the line that each command prints about
//! it.
//!
//! `LayoutClues` are gathered from paths during the walk. `InputSummary` combines them with the objects that were
//! found.

use super::file::File;
use super::install::{Install, InstallKind};
use crate::model::kind::Kind;
use crate::model::object::{Object, Standing};
use crate::model::paths;
use crate::model::words::{count, distinct, listed};

/// What kind of thing an input is. If several fit, the earliest wins: a must-gather may hold a node's files, and a log
/// bundle an install's.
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
    /// Whether some file lies where a node keeps what the daemon writes.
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
        let insights_clue = is_insights.then_some(Layout::Insights);
        self.layout = [self.layout, clue, insights_clue].into_iter().flatten().min();
        let below_etc = path.split_once("/etc/").map(|(_, rest)| rest).or(path.strip_prefix("etc/"));
        self.has_node_tree |= below_etc.is_some_and(|rest| {
            ["machine-config-daemon/currentconfig", "kubernetes/kubelet.conf", "systemd/system/kubelet.service"]
                .contains(&rest)
        });
    }

    /// Whether the input is full of other programs' files, so that a broken one matters only if it is relevant.
    pub fn is_foreign_tree(self) -> bool {
        matches!(self.layout, Some(Layout::Sosreport))
    }
}

/// What one input is, and what it holds.
#[derive(Clone, Debug)]
pub struct Summary {
    pub name: String,
    pub layout: Layout,
    /// Whether the input holds a node's `/etc`, or a part of that.
    pub has_node_tree: bool,
    /// Phrases such as `6 renders`.
    holds: Vec<String>,
    /// What a cluster's dump usually has, and this one does not.
    lacks: Vec<&'static str>,
}

impl Summary {
    /// Sums up an input from its files and installs. `known` is its layout if that needs no guessing.
    pub(super) fn of(
        name: String,
        known: Option<Layout>,
        landmarks: Landmarks,
        files: &[&File],
        installs: &[&Install],
    ) -> Self {
        let objects: Vec<&Object> = files.iter().flat_map(|file| &file.objects).collect();
        let from_installs = installs.iter().map(|install| layout_for_install(install.kind)).min();
        let guesses = [known, landmarks.layout, from_installs, layout_from_content(&objects, files)];
        let layout = guesses.into_iter().flatten().min().unwrap_or(Layout::Nothing);

        let renders =
            count_names(&objects, |object| object.render_name().is_some() && object.standing != Standing::HostCopy);
        let copies =
            count_names(&objects, |object| object.render_name().is_some() && object.standing == Standing::HostCopy);
        let sources = count_names(&objects, Object::is_source);
        let manifests = installs.iter().map(|install| install.loaded().len()).sum();
        let counts = [
            (renders, "render"),
            (sources, "source config"),
            (copies, "served render"),
            (manifests, "install manifest"),
        ];
        let holds =
            counts.into_iter().filter(|(number, _)| *number > 0).map(|(number, noun)| count(number, noun)).collect();

        let is_from_cluster = layout <= Layout::Insights || layout == Layout::Dump;
        // A single file of objects is usually one of several inputs, so it is not expected to hold everything.
        let is_single_file =
            layout == Layout::Dump && files.len() == 1 && paths::parent(&files[0].place.inner).is_empty();
        let mut lacks = Vec::new();
        if is_from_cluster && !is_single_file {
            let has = |kind| objects.iter().any(|object| object.kind == kind && object.standing != Standing::HostCopy);
            let usual_contents = [
                (renders > 0, "renders"),
                (sources > 0, "source configs"),
                (has(Kind::Pool), "pools"),
                (has(Kind::Node), "nodes"),
                (has(Kind::ControllerConfig), "ControllerConfig"),
                (copies > 0, "served render from a node"),
            ];
            lacks.extend(usual_contents.into_iter().filter(|(is_present, _)| !is_present).map(|(_, what)| what));
        }
        Self { name, layout, has_node_tree: landmarks.has_node_tree, holds, lacks }
    }

    /// Returns a note for the commands that read a node's configs and not its files, if the input has such files.
    pub fn uncompared_files(&self) -> Option<String> {
        let name = &self.name;
        self.has_node_tree
            .then(|| format!("the node's files in {name} were not compared; `mclens drift {name}` does that"))
    }

    /// Returns a phrase such as `a must-gather with 6 renders and 11 source configs; no served render from a node`.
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

fn layout_for_install(kind: InstallKind) -> Layout {
    match kind {
        InstallKind::Directory => Layout::InstallDirectory,
        InstallKind::Agent => Layout::AgentDirectory,
        InstallKind::BootstrapIgnition => Layout::BootstrapIgnition,
        InstallKind::Staged => Layout::BootstrapHost,
    }
}

fn layout_from_content(objects: &[&Object], files: &[&File]) -> Option<Layout> {
    if objects.iter().any(|object| object.standing == Standing::Stored) {
        Some(Layout::Dump)
    } else if objects.iter().any(|object| object.standing == Standing::HostCopy) {
        Some(Layout::NodeFiles)
    } else if !objects.is_empty() {
        Some(Layout::Manifests)
    } else if files.iter().any(|file| file.reports.says_something()) {
        Some(Layout::Messages)
    } else {
        None
    }
}

/// Counts the different names among the objects that pass `test`.
fn count_names(objects: &[&Object], test: impl Fn(&Object) -> bool) -> usize {
    distinct(objects.iter().filter(|object| test(object)).map(|object| object.name())).len()
}
