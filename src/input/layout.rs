//! Says what kind of thing an input is, what it holds and what it lacks, for the line that each command prints about
//! it.
//!
//! `LayoutClues` are gathered from paths during the walk. `InputSummary` combines them with the objects that were
//! found.

use super::file::InputFile;
use super::install::{InstallFiles, InstallKind};
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectSource};
use crate::model::paths;
use crate::model::words::{distinct, join_with_and, pluralize};

/// What kind of thing an input is. If several fit, the earliest wins: a must-gather may hold a node's files, and a log
/// bundle an install's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum InputLayout {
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
    PointerConfig,
    Manifests,
    BootLogs,
    Messages,
    PastedDiff,
    Nothing,
}

/// The best clue to the layout among the paths seen so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct LayoutClues {
    layout: Option<InputLayout>,
    /// Whether some file lies where a node keeps what the daemon writes.
    has_node_tree: bool,
}

impl LayoutClues {
    pub fn note_path(&mut self, path: &str) {
        const CLUES: [(&str, InputLayout); 8] = [
            ("/rendered-assets/", InputLayout::LogBundle),
            ("/bootstrap/journals/", InputLayout::LogBundle),
            ("inspect.local.", InputLayout::Inspect),
            ("/cluster-scoped-resources/", InputLayout::MustGather),
            ("/sos_commands/", InputLayout::Sosreport),
            ("/insights-operator/", InputLayout::Insights),
            ("mcs/bootstrap/", InputLayout::BootstrapHost),
            ("mcc/bootstrap/", InputLayout::BootstrapHost),
        ];
        let layout_from_path = CLUES.iter().find(|(part, _)| path.contains(part)).map(|(_, layout)| *layout);
        // A repository may have a folder of that name too.
        let is_insights = path.contains("/config/machineconfigs/rendered-") && paths::extension(path) == "json";
        let insights_layout = is_insights.then_some(InputLayout::Insights);
        self.layout = [self.layout, layout_from_path, insights_layout].into_iter().flatten().min();
        let below_etc = path.split_once("/etc/").map(|(_, rest)| rest).or(path.strip_prefix("etc/"));
        self.has_node_tree |= below_etc.is_some_and(|rest| {
            ["machine-config-daemon/currentconfig", "kubernetes/kubelet.conf", "systemd/system/kubelet.service"]
                .contains(&rest)
        });
    }

    /// Whether the input is full of other programs' files, so that a broken one matters only if it is relevant.
    pub fn is_foreign_tree(self) -> bool {
        matches!(self.layout, Some(InputLayout::Sosreport))
    }
}

/// What one input is, and what it holds.
#[derive(Clone, Debug)]
pub struct InputSummary {
    pub name: String,
    pub layout: InputLayout,
    /// Whether the input holds a node's `/etc`, or a part of that.
    pub has_node_tree: bool,
    /// Phrases such as `6 renders`.
    holds: Vec<String>,
    /// What a cluster's dump usually has, and this one does not.
    lacks: Vec<&'static str>,
}

impl InputSummary {
    /// Sums up an input from its files and installs. `known` is its layout if that needs no guessing.
    pub(super) fn new(
        name: String,
        known: Option<InputLayout>,
        landmarks: LayoutClues,
        files: &[&InputFile],
        installs: &[&InstallFiles],
    ) -> Self {
        let objects: Vec<&KubeObject> = files.iter().flat_map(|file| &file.objects).collect();
        let from_installs = installs.iter().map(|install| layout_for_install(install.kind)).min();
        let guesses = [known, landmarks.layout, from_installs, layout_from_content(&objects, files)];
        let layout = guesses.into_iter().flatten().min().unwrap_or(InputLayout::Nothing);

        let renders =
            count_names(&objects, |object| object.render_name().is_some() && object.source != ObjectSource::HostCopy);
        let copies =
            count_names(&objects, |object| object.render_name().is_some() && object.source == ObjectSource::HostCopy);
        let sources =
            if layout == InputLayout::PointerConfig { 0 } else { count_names(&objects, KubeObject::is_source_config) };
        let manifests = installs.iter().map(|install| install.loaded_assets().len()).sum();
        let counts = [
            (renders, "render"),
            (sources, "source config"),
            (copies, "served render"),
            (manifests, "install manifest"),
        ];
        let holds = counts
            .into_iter()
            .filter(|(number, _)| *number > 0)
            .map(|(number, noun)| pluralize(number, noun))
            .collect();

        let is_from_cluster = layout <= InputLayout::Insights || layout == InputLayout::Dump;
        // A single file of objects is usually one of several inputs, so it is not expected to hold everything.
        let is_single_file =
            layout == InputLayout::Dump && files.len() == 1 && paths::parent(&files[0].place.logical_path).is_empty();
        let mut lacks = Vec::new();
        if is_from_cluster && !is_single_file {
            let has =
                |kind| objects.iter().any(|object| object.kind == kind && object.source != ObjectSource::HostCopy);
            let usual_contents = [
                (renders > 0, "renders"),
                (sources > 0, "source configs"),
                (has(ObjectKind::Pool), "pools"),
                (has(ObjectKind::Node), "nodes"),
                (has(ObjectKind::ControllerConfig), "ControllerConfig"),
                (copies > 0, "copy of a render from a node"),
            ];
            lacks.extend(usual_contents.into_iter().filter(|(is_present, _)| !is_present).map(|(_, what)| what));
        }
        Self { name, layout, has_node_tree: landmarks.has_node_tree, holds, lacks }
    }

    /// Returns a note for the commands that read a node's configs and not its files, if the input has such files.
    pub fn note_on_uncompared_files(&self) -> Option<String> {
        let name = &self.name;
        self.has_node_tree
            .then(|| format!("the node's files in {name} were not compared; `mclens drift {name}` does that"))
    }

    /// Returns a phrase such as `a must-gather with 6 renders and 11 source configs; no copy of a render from a node`.
    pub fn describe(&self) -> String {
        let what = match self.layout {
            InputLayout::Live => "a live cluster",
            InputLayout::LogBundle => "an installer log bundle",
            InputLayout::MustGather => "a must-gather",
            InputLayout::Inspect => "`oc adm inspect` output",
            InputLayout::Sosreport => "a sosreport",
            InputLayout::Insights => "an Insights archive",
            InputLayout::BootstrapHost => "the bootstrap host's files",
            InputLayout::BootstrapIgnition => "bootstrap Ignition",
            InputLayout::AgentDirectory => "an agent-based installer directory",
            InputLayout::InstallDirectory => "an installer directory",
            InputLayout::Dump => "objects from a cluster",
            InputLayout::NodeFiles => "a node's files",
            InputLayout::Manifests => "manifests",
            InputLayout::Messages => "messages of the machine-config operator",
            InputLayout::PointerConfig => "a pointer config",
            InputLayout::BootLogs => "logs of an install or of a machine that joins",
            InputLayout::PastedDiff => "a diff of two configs",
            InputLayout::Nothing => "nothing that mclens can use",
        };
        let holds =
            if self.holds.is_empty() { String::new() } else { format!(" with {}", join_with_and(&self.holds, 9)) };
        let lacks = if self.lacks.is_empty() { String::new() } else { format!("; no {}", self.lacks.join(", no ")) };
        format!("{what}{holds}{lacks}")
    }
}

fn layout_for_install(kind: InstallKind) -> InputLayout {
    match kind {
        InstallKind::Directory => InputLayout::InstallDirectory,
        InstallKind::Agent => InputLayout::AgentDirectory,
        InstallKind::BootstrapIgnition => InputLayout::BootstrapIgnition,
        InstallKind::Staged => InputLayout::BootstrapHost,
    }
}

fn layout_from_content(objects: &[&KubeObject], files: &[&InputFile]) -> Option<InputLayout> {
    if objects.iter().any(|object| object.source == ObjectSource::ClusterDump) {
        Some(InputLayout::Dump)
    } else if objects.iter().any(|object| object.source == ObjectSource::HostCopy) {
        Some(InputLayout::NodeFiles)
    } else if is_only_pointers(objects, files) {
        Some(InputLayout::PointerConfig)
    } else if !objects.is_empty() {
        Some(InputLayout::Manifests)
    } else if files.iter().any(|file| !file.reports.joining.is_empty()) {
        Some(InputLayout::BootLogs)
    } else if files.iter().any(|file| file.reports.has_operator_messages()) {
        Some(InputLayout::Messages)
    } else if files.iter().any(|file| file.reports.patch.is_some()) {
        Some(InputLayout::PastedDiff)
    } else {
        None
    }
}

fn is_only_pointers(objects: &[&KubeObject], files: &[&InputFile]) -> bool {
    let has_pointer = files.iter().any(|file| !file.reports.pointers.is_empty());
    has_pointer && objects.iter().all(|object| object.source == ObjectSource::BareIgnition)
}

/// Counts the different names among the objects that pass `test`.
fn count_names(objects: &[&KubeObject], test: impl Fn(&KubeObject) -> bool) -> usize {
    distinct(objects.iter().filter(|object| test(object)).map(|object| object.name())).len()
}
