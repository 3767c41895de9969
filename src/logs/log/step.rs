//! The steps of a node's update, as the daemon and the controller log them.

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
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
    /// With the render, if the line names one.
    Reboot(Option<String>),
    NoReboot,
    /// The daemon has started, and found the disk as its config says.
    Validated,
    Done(String),
    /// The daemon has started, and has nothing to do.
    Settled,
    /// The controller sees the node in service again.
    Ready,
}

/// What a line's first words say of it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lead {
    Step,
    /// The daemon gives up on an attempt, and says why.
    Verdict,
    /// An error, even where it is logged as information.
    Error,
    /// The controller speaks of a node, and the rest of the line says what.
    AboutNode,
    NodeName,
    BootstrapMode,
}

/// Every line of a log passes here, so it is told by its first byte and a comparison or two.
#[inline]
pub fn lead(message: &[u8]) -> Option<Lead> {
    let starts = |leads: &[&str]| leads.iter().any(|lead| message.starts_with(lead.as_bytes()));
    Some(match message.first()? {
        b'S' if starts(&["Starting update from "]) => Lead::Step,
        b'U' if starts(&["Update prepared; ", "Updating OS to ", "Update completed for config "]) => Lead::Step,
        b'd' if starts(&["drain complete", "drain is already completed"]) => Lead::Step,
        b'C' if starts(&["Changes do not require drain", "Completing pending", "Completing update"]) => Lead::Step,
        b'D' if starts(&["Drain not required"]) => Lead::Step,
        b'i' if starts(&["initiating reboot"]) => Lead::Step,
        b'V' if starts(&["Validated on-disk state"]) => Lead::Step,
        b'I' if starts(&["In desired "]) => Lead::Step,
        b'I' if starts(&["In bootstrap mode"]) => Lead::BootstrapMode,
        b'M' if starts(&["Marking Degraded due to", "Marking Unreconcilable due to"]) => Lead::Verdict,
        b'D' if starts(&["Draining failed with", "Dropping machineconfigpool"]) => Lead::Error,
        b'E' if starts(&["Error syncing "]) => Lead::Error,
        b'e' if starts(&["error when "]) => Lead::Error,
        b'R' if starts(&["Rolling back applied changes"]) => Lead::Error,
        b'n' if starts(&["node "]) => Lead::AboutNode,
        b'P' if starts(&["Pool "]) => Lead::AboutNode,
        b'N' if starts(&["Node has Desired Config"]) => Lead::Step,
        b'N' if starts(&["Node "]) => Lead::NodeName,
        _ if message.ends_with(b"skipping reboot") => Lead::Step,
        _ => return None,
    })
}

/// The first render that a text names.
pub fn render_in(text: &str) -> Option<String> {
    let name =
        text[text.find("rendered-")?..].split(|c: char| !c.is_ascii_alphanumeric() && !"-.".contains(c)).next()?;
    Some(name.trim_end_matches('.').to_owned())
}

impl Step {
    pub fn of_daemon(message: &str) -> Option<Self> {
        let starts = |leads: &[&str]| leads.iter().any(|lead| message.starts_with(lead));
        Some(match () {
            () if starts(&["Starting update from "]) => {
                let (from, to) = message.split_once(" to ")?;
                Self::Started { from: render_in(from)?, to: render_in(to)? }
            }
            () if starts(&["Update prepared; "]) => Self::DrainBegun,
            () if starts(&["drain complete", "drain is already completed"]) => Self::DrainEnded,
            () if starts(&["Changes do not require drain", "Drain not required"]) => Self::NoDrain,
            () if starts(&["Updating OS to "]) => Self::OsUpdate,
            () if starts(&["initiating reboot"]) => Self::Reboot(render_in(message)),
            () if message.trim_end().ends_with("skipping reboot") => Self::NoReboot,
            () if starts(&["Validated on-disk state"]) => Self::Validated,
            () if starts(&["Completing ", "Update completed for config "]) => Self::Done(render_in(message)?),
            () if starts(&["In desired "]) => Self::Settled,
            () => return None,
        })
    }

    /// `words` follow `node NAME: `.
    pub fn of_controller(words: &str) -> Option<Self> {
        Some(match () {
            () if words.starts_with("initiating drain") => Self::DrainBegun,
            () if words.starts_with("initiating uncordon") || words.starts_with("Reporting ready") => Self::Ready,
            () if words.starts_with("operation successful") => Self::DrainEnded,
            () if words.starts_with("Completed update to") => Self::Done(render_in(words)?),
            () if words.contains("/desiredConfig = ") => Self::Targeted(render_in(words)?),
            () => return None,
        })
    }

    /// Whether the update is over, so that the same words afterwards are about another.
    pub fn is_final(&self) -> bool {
        matches!(self, Self::Done(_) | Self::Settled)
    }
}

/// The node and the rest of `node NAME: …` or `Pool P[zone=Z]: node NAME: …`.
pub fn about_node(message: &str) -> Option<(&str, &str)> {
    let rest = message.strip_prefix("node ").or_else(|| Some(message.split_once(": node ")?.1))?;
    rest.split_once(": ").filter(|(node, _)| !node.contains(' '))
}

/// A starting daemon says on which node it runs.
pub fn own_node(message: &str) -> Option<&str> {
    let (node, rest) = message.strip_prefix("Node ")?.split_once(' ')?;
    (rest.starts_with("is not labeled") || rest.starts_with("is part of the control plane")).then_some(node)
}
