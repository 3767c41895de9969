//! Recognises the steps of a node's update in the messages of the daemon and the controller.

/// The name that the daemon gives to the config of a machine that has none yet.
pub const EMPTY_CONFIG: &str = "mco-empty-mc";

/// A step in the update of one node. The strings are the names of renders.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum UpdateStep {
    /// The machine is new, and begins with this render. That is no update.
    Joined(String),
    /// The controller sees that the node's current config is this render.
    CurrentConfig(String),
    /// The controller has made this render. The step is the pool's, and no node's.
    Rendered(String),
    /// The controller has set the node's desired config.
    Targeted(String),
    Started {
        from: String,
        to: String,
    },
    DrainBegun,
    DrainEnded,
    NoDrain,
    OsUpdate,
    /// The daemon reboots the node, into this render if the line names one.
    Reboot(Option<String>),
    NoReboot,
    /// The daemon has started, and found the disk as its config says.
    Validated,
    /// The update to this render is complete.
    Done(String),
    /// The daemon has nothing to do, on this render if the line names one.
    Settled(Option<String>),
    /// The controller sees the node in service again.
    Ready,
}

/// What kind of line a message is, judged by its first words.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LogLineKind {
    Step,
    /// The daemon gives up on an attempt, and says why.
    Verdict,
    /// An error, even where it is logged as information.
    Error,
    /// The controller speaks of a node, and the rest of the line says what.
    AboutNode,
    /// The daemon may be saying on which node it runs.
    NodeName,
    /// The daemon runs for the first time on a new node.
    BootstrapMode,
}

/// Returns the kind of a message, or `None` if its first words are of no interest. Every line of a log passes here, so
/// it is told by its first byte and a comparison or two.
#[inline]
pub fn classify_line(message: &[u8]) -> Option<LogLineKind> {
    let starts = |leads: &[&str]| leads.iter().any(|lead| message.starts_with(lead.as_bytes()));
    Some(match message.first()? {
        b'S' if starts(&["Starting update from ", "Setting initial node config"]) => LogLineKind::Step,
        b'S' if starts(&["Starting to manage node: "]) => LogLineKind::NodeName,
        b'C' if starts(&["Checking Reconcilable for config "]) => LogLineKind::Step,
        b'R' if starts(&["Running: rpm-ostree rebase "]) => LogLineKind::Step,
        b'G' if starts(&["Generated machineconfig "]) => LogLineKind::Step,
        b'U' if starts(&["Update prepared; ", "Updating OS to ", "Update completed for config "]) => LogLineKind::Step,
        b'd' if starts(&["drain complete", "drain is already completed"]) => LogLineKind::Step,
        b'C' if starts(&["Changes do not require drain", "Completing pending", "Completing update"]) => {
            LogLineKind::Step
        }
        b'D' if starts(&["Drain not required"]) => LogLineKind::Step,
        b'i' if starts(&["initiating reboot"]) => LogLineKind::Step,
        b'V' if starts(&["Validated on-disk state"]) => LogLineKind::Step,
        b'I' if starts(&["In desired "]) => LogLineKind::Step,
        b'I' if starts(&["In bootstrap mode"]) => LogLineKind::BootstrapMode,
        b'M' if starts(&["Marking Degraded due to", "Marking Unreconcilable due to"]) => LogLineKind::Verdict,
        b'D' if starts(&["Draining failed with", "Dropping machineconfigpool"]) => LogLineKind::Error,
        b'E' if starts(&["Error syncing "]) => LogLineKind::Error,
        b'e' if starts(&["error when "]) => LogLineKind::Error,
        b'R' if starts(&["Rolling back applied changes"]) => LogLineKind::Error,
        b'n' if starts(&["node "]) => LogLineKind::AboutNode,
        b'P' if starts(&["Pool "]) => LogLineKind::AboutNode,
        b'N' if starts(&["Node has Desired Config"]) => LogLineKind::Step,
        b'N' if starts(&["Node "]) => LogLineKind::NodeName,
        _ if message.ends_with(b"skipping reboot") => LogLineKind::Step,
        _ => return None,
    })
}

/// Returns the first render that a text names.
pub fn first_render_name(text: &str) -> Option<String> {
    let name =
        text[text.find("rendered-")?..].split(|c: char| !c.is_ascii_alphanumeric() && !"-.".contains(c)).next()?;
    Some(name.trim_end_matches('.').to_owned())
}

impl UpdateStep {
    pub fn from_daemon_message(message: &str) -> Option<Self> {
        let starts = |leads: &[&str]| leads.iter().any(|lead| message.starts_with(lead));
        // An update to a layered image logs only the second of these.
        if starts(&["Starting update from ", "Checking Reconcilable for config "]) {
            let (from, to) = message.split_once(" to ")?;
            let to = first_render_name(to)?;
            if from.ends_with(EMPTY_CONFIG) {
                return Some(Self::Joined(to));
            }
            Some(Self::Started { from: first_render_name(from)?, to })
        } else if starts(&["Setting initial node config"]) {
            first_render_name(message).map(Self::Joined)
        } else if starts(&["Generated machineconfig "]) {
            first_render_name(message).map(Self::Rendered)
        } else if starts(&["Update prepared; "]) {
            Some(Self::DrainBegun)
        } else if starts(&["drain complete", "drain is already completed"]) {
            Some(Self::DrainEnded)
        } else if starts(&["Changes do not require drain", "Drain not required"]) {
            Some(Self::NoDrain)
        } else if starts(&["Updating OS to ", "Running: rpm-ostree rebase "]) {
            Some(Self::OsUpdate)
        } else if starts(&["initiating reboot"]) {
            Some(Self::Reboot(first_render_name(message)))
        } else if message.trim_end().ends_with("skipping reboot") {
            Some(Self::NoReboot)
        } else if starts(&["Validated on-disk state"]) {
            Some(Self::Validated)
        } else if starts(&["Completing ", "Update completed for config "]) {
            first_render_name(message).map(Self::Done)
        } else if starts(&["In desired "]) {
            Some(Self::Settled(first_render_name(message)))
        } else {
            None
        }
    }

    /// Recognises a step in the `words` that follow `node NAME: ` in the controller's log.
    pub fn from_controller_message(words: &str) -> Option<Self> {
        if words.starts_with("initiating drain") {
            Some(Self::DrainBegun)
        } else if words.starts_with("initiating uncordon") || words.starts_with("Reporting ready") {
            Some(Self::Ready)
        } else if words.starts_with("operation successful") {
            Some(Self::DrainEnded)
        } else if words.starts_with("Completed update to") {
            first_render_name(words).map(Self::Done)
        } else if words.contains("/desiredConfig = ") {
            first_render_name(words).map(Self::Targeted)
        } else if words.contains("/currentConfig = ") {
            first_render_name(words).map(Self::CurrentConfig)
        } else if words.ends_with("/state = Done") {
            Some(Self::Settled(None))
        } else {
            None
        }
    }

    /// Whether the update is over, so that the same words afterwards are about another.
    pub fn is_final(&self) -> bool {
        matches!(self, Self::Done(_) | Self::Settled(_))
    }

    /// Returns the render that the cluster must have had for this step to be logged. A new node names its first render
    /// whether or not the cluster has it.
    pub fn existing_render(&self) -> Option<&str> {
        match self {
            Self::Rendered(render) | Self::Done(render) | Self::Settled(Some(render)) => Some(render),
            Self::Started { to, .. } => Some(to),
            _ => None,
        }
    }
}

/// Splits `node NAME: …` or `Pool P[zone=Z]: node NAME: …` into the node's name and the rest.
pub fn split_node_message(message: &str) -> Option<(&str, &str)> {
    let rest = message.strip_prefix("node ").or_else(|| Some(message.split_once(": node ")?.1))?;
    rest.split_once(": ").filter(|(node, _)| !node.contains(' '))
}

/// Returns the node's name from the message in which a starting daemon says where it runs.
pub fn daemon_node_name(message: &str) -> Option<&str> {
    if let Some(node) = message.strip_prefix("Starting to manage node: ") {
        return node.split_whitespace().next();
    }
    let (node, rest) = message.strip_prefix("Node ")?.split_once(' ')?;
    (rest.starts_with("is not labeled") || rest.starts_with("is part of the control plane")).then_some(node)
}
