//! Finds the things that a failure message is about: its paths, units, pods and images, and its node and pool.

use std::fmt;

use super::class::FailureClass;
use crate::content::secrets::InputText;
use crate::logs::pattern::LazyPattern;
use crate::model::paths;
use crate::model::words::distinct;

/// What a subject is to its failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum FailureSubjectRole {
    Path,
    Unit,
    /// A mode, or the state of a unit, that the config asks for.
    Wanted,
    /// What the node has in its place.
    Found,
    Image,
    BootedImage,
    Argument,
    Package,
    /// `namespace/name`, or the name alone.
    Pod,
    Webhook,
    /// A source MachineConfig.
    Source,
    /// A part of the Ignition config.
    Section,
    /// A user or a group.
    Account,
    Service,
    Build,
    Pool,
}

impl FailureSubjectRole {
    /// Whether a name in this role is shown even when all contents are masked.
    pub fn is_always_shown(self) -> bool {
        !matches!(self, Self::Image | Self::BootedImage | Self::Argument | Self::Account | Self::Package)
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Path => "path",
            Self::Unit => "unit",
            Self::Wanted => "wanted",
            Self::Found => "found",
            Self::Image => "image",
            Self::BootedImage => "booted",
            Self::Argument => "argument",
            Self::Package => "package",
            Self::Pod => "pod",
            Self::Webhook => "webhook",
            Self::Source => "source",
            Self::Section => "section",
            Self::Account => "account",
            Self::Service => "service",
            Self::Build => "build",
            Self::Pool => "pool",
        }
    }
}

/// One thing that a failure message names.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FailureSubject {
    pub role: FailureSubjectRole,
    pub name: InputText,
}

impl FailureSubject {
    /// Returns the bare name, if it is of a kind that is always shown.
    pub fn plain_name(&self) -> Option<&str> {
        self.role.is_always_shown().then(|| self.name.for_parsing())
    }

    /// Formats the name for a report: as a quotation, unless it is of a kind that is safe to show.
    pub fn format_name(&self) -> String {
        match self.role {
            FailureSubjectRole::Image | FailureSubjectRole::BootedImage => self.name.format_as_registry(),
            _ => self.plain_name().map_or_else(|| self.name.to_string(), str::to_owned),
        }
    }
}

impl fmt::Display for FailureSubject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.role.noun(), self.format_name())
    }
}

/// Says how to find the subjects of one role in the messages of some classes.
struct SubjectPattern {
    classes: &'static [FailureClass],
    role: FailureSubjectRole,
    pattern: LazyPattern,
}

const fn row(classes: &'static [FailureClass], role: FailureSubjectRole, pattern: &'static str) -> SubjectPattern {
    SubjectPattern { classes, role, pattern: LazyPattern::new(pattern) }
}

/// Of the rows for one class and role, the first that matches is taken.
#[rustfmt::skip]
static SUBJECT_PATTERNS: [SubjectPattern; 33] = {
    use FailureClass::*;
    [
        row(&[DiskDrift, ModeDrift, FileMissing, FileOwner], FailureSubjectRole::Path, r#"(?:for|stat) file:? (?:"(/[^"]*)|(/[^\s;:,"]*))"#),
        row(&[UnitDrift], FailureSubjectRole::Unit, r#"unit "([^"]+)" expected|path:? "?/etc/systemd/system/([^\s";:,]+)"#),
        row(&[ModeDrift], FailureSubjectRole::Wanted, r"expected: (?:\S+/\d+/(\d+)|([^\s;]+))"),
        row(&[ModeDrift], FailureSubjectRole::Found, r#"received: (?:(L)\S*|\S+/\d+/(\d+)|([^\s;"]+))"#),
        row(&[UnitDrift], FailureSubjectRole::Wanted, r"expected (enabled=\w+)"),
        row(&[UnitDrift], FailureSubjectRole::Found, r#"systemd reports "([^"]*)""#),
        row(&[OsImageMismatch, FinalizeFailed], FailureSubjectRole::Image, r#"target osImageURL:? "?([^\s",;]+)"#),
        row(&[OsImageMismatch, FinalizeFailed], FailureSubjectRole::BootedImage, r#", have "?([^\s",;]+)"#),
        row(&[KargsMissing, FinalizeFailed], FailureSubjectRole::Argument, r"kernel arguments: \[([^\]]*)"),
        row(&[Irreconcilable], FailureSubjectRole::Source, r#"base config "([^"]+)""#),
        row(&[Irreconcilable], FailureSubjectRole::Section, r"ignition (\w+) (?:\w+ )?section|change to (FIPS) flag"),
        row(&[Irreconcilable], FailureSubjectRole::Path, r"ignition file (/\S+) includes|cannot create (/\S+) via"),
        row(&[RenderDegraded], FailureSubjectRole::Path, r"invalid mode \S+ for (/[^\s,]+)"),
        row(&[RenderDegraded, Extension], FailureSubjectRole::Package, r"invalid extensions found: \[([^\]]*)"),
        row(&[StaleSource], FailureSubjectRole::Source, r"Ignoring MC (\S+)|version mismatch for (\S+)"),
        row(&[Drain, DrainWebhook, DrainTerminating], FailureSubjectRole::Pod,
            r#"(?:evicting|waiting for|deleting) pods?(?:/| )"([^"]+)"(?: (?:-n|in namespace|from terminating namespace) "([^"]+)")?"#),
        row(&[DrainWebhook, ApiError], FailureSubjectRole::Webhook, r#"webhook "([^"]+)""#),
        row(&[OsUpdate, ImagePolicy, OsRebase, OsPackages, PinnedImages], FailureSubjectRole::Image,
            r#"(?:docker://|registry:|[\s"])([\w.-]+(?::\d+)?/[\w./-]+@sha256:[0-9a-f]+)"#),
        row(&[OsUpdate, ImagePolicy, OsRebase, OsPackages, PinnedImages], FailureSubjectRole::Image,
            r#"(?:update OS to|extensions image|inspect for|prefetch image) "?([\w.:-]+/[\w./:-]*\w)"#),
        row(&[OsPackages, Extension], FailureSubjectRole::Package, r#"Packages not found: ([\w.+-]+(?:, [\w.+-]+)*)|"([^"]+)" is already provided"#),
        row(&[Extension], FailureSubjectRole::Package, r"missing from the [\w\s]+: \[?([^\]\n]*)"),
        row(&[Extension], FailureSubjectRole::Package, r#"--install"?(?: |=)"?([\w.+-]+)"#),
        row(&[KargsUpdate], FailureSubjectRole::Argument, r"No (?:key|karg) '([^']+)'"),
        row(&[KargsUpdate], FailureSubjectRole::Argument, r#"--(?:delete|append)[a-z-]*=(\S*[^\s:"\]])"#),
        row(&[FileWrite], FailureSubjectRole::Unit, r#"(?:systemd|symlink|remove) unit "([^"]+)""#),
        row(&[FileWrite], FailureSubjectRole::Path, r#"(?:create directory|orig file for|unable to delete|restoring) "?(/[^\s":]+)"#),
        row(&[FileWrite, DiskFull], FailureSubjectRole::Path, r"(?:rename /\S+|open|mkdir|chown|chmod|remove|unlinkat|write) (/[^\s:]+):"),
        row(&[FileOwner], FailureSubjectRole::Account, r#"for (?:username|group): ([\w.$-]*[\w$])"#),
        row(&[UnitEnable], FailureSubjectRole::Unit, r"([\w@:\\.-]+\.(?:service|socket|timer|mount|automount|path|target|slice|swap))\b"),
        row(&[ServiceReload], FailureSubjectRole::Service, r"update: re(?:load|start)ing (\S+)"),
        row(&[ImageBuild], FailureSubjectRole::Build, r"\((?:MachineOSBuild|mosb): ([^)\s]+)"),
        row(&[PoolConflict], FailureSubjectRole::Pool, r"both (master) role"),
        row(&[PoolConflict], FailureSubjectRole::Pool, r"custom role ([\w.-]*\w)"),
    ]
};

pub(super) fn find_subjects(class: FailureClass, message: &str) -> Vec<FailureSubject> {
    let mut subjects: Vec<FailureSubject> = Vec::new();
    for SubjectPattern { role, pattern, .. } in SUBJECT_PATTERNS.iter().filter(|row| row.classes.contains(&class)) {
        let is_role_filled = subjects.iter().any(|subject| subject.role == *role);
        // A conflict between pools names two, each in a pattern of its own.
        if is_role_filled && *role != FailureSubjectRole::Pool {
            continue;
        }
        let names = pattern.groups(message).into_iter().flat_map(|groups| subject_names(class, *role, &groups));
        subjects.extend(distinct(names).into_iter().map(|name| FailureSubject { role: *role, name: name.into() }));
    }
    subjects
}

/// Turns the groups of one match into the names of subjects. A list gives several.
fn subject_names(class: FailureClass, role: FailureSubjectRole, groups: &[&str]) -> Vec<String> {
    match (role, groups) {
        (FailureSubjectRole::Pod, [name, namespace]) => vec![format!("{namespace}/{name}")],
        (FailureSubjectRole::Argument, [list]) => list.split_whitespace().map(str::to_owned).collect(),
        (FailureSubjectRole::Package, [list]) => list.replace(',', " ").split_whitespace().map(str::to_owned).collect(),
        (FailureSubjectRole::Found, ["L"]) => vec!["a symbolic link".to_owned()],
        (FailureSubjectRole::Path, [path]) if matches!(class, FailureClass::FileWrite | FailureClass::DiskFull) => {
            vec![final_path(path)]
        }
        _ => groups.iter().map(|name| (*name).to_owned()).collect(),
    }
}

/// Returns the path that the daemon meant to write. It writes `NAME` by way of a temporary file `.NAME123456789`.
fn final_path(path: &str) -> String {
    let name = paths::file_name(path);
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    match stem.strip_prefix('.') {
        Some(stem_of_final) if name.len() - stem.len() >= 3 => format!("{}/{stem_of_final}", paths::parent(path)),
        _ => path.to_owned(),
    }
}

pub(super) fn find_node(message: &str) -> Option<String> {
    static NODE: LazyPattern = LazyPattern::new(concat!(
        r#"\bnode ([\w.-]+)(?:: (?:drain|failed to|unable to|reporting)| (?:is reporting|has both|belongs to|upgrade failure|references an))"#,
        r#"|drain node\s*: (\S+) after|node "([^"]+)" not found|syncing node ([\w.-]+)|not found on node '([^']+)'"#,
    ));
    // The quick test spares most messages the regular expression.
    if message.to_ascii_lowercase().contains("node") { NODE.first_group(message) } else { None }
}

pub(super) fn find_pool(message: &str) -> Option<String> {
    static NAMED: LazyPattern = LazyPattern::new(concat!(
        r"\b(?:MachineConfig)?pool '?([\w.-]+)'? (?:is not ready|has not progressed|is paused|was paused|is empty)",
        r"|(?:configuration|image) for pool ([\w.-]+)|^Pool ([\w.-]+)[:\[]|syncing machineconfigpool ([\w.-]+)",
    ));
    static IN_RENDER_NAME: LazyPattern = LazyPattern::new(r"rendered-([a-z0-9.-]+)-[0-9a-f]{32}");
    let lower = message.to_ascii_lowercase();
    if lower.contains("pool")
        && let Some(name) = NAMED.first_group(message)
    {
        return Some(name);
    }
    if !lower.contains("rendered-") {
        return None;
    }
    // A node that moves between pools is heading for the last render that its message names.
    Some((*IN_RENDER_NAME.groups(message).last()?.first()?).to_owned())
}

#[cfg(test)]
#[test]
fn every_pattern_compiles() {
    for SubjectPattern { pattern, .. } in &SUBJECT_PATTERNS {
        assert!(pattern.regex().is_some());
    }
}
