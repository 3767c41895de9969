//! This file defines the JSON types that several commands share, such as a change and its impact on the nodes.

use schemars::JsonSchema;
use serde::Serialize;

use crate::cluster::release::DetectedRelease;
use crate::content::certificate;
use crate::diff::{self, change};
use crate::input::problem;
use crate::update::impact;

/// Defines an enum of the output, and its conversion from the program's own enum with the same variants. The text after
/// `as` is the enum's name in the schemas.
macro_rules! mirror_enum {
    ($name:ident as $schema_name:tt from $source:ty: $($variant:ident),*) => {
        #[derive(Serialize, JsonSchema)]
        #[serde(rename_all = "kebab-case")]
        #[schemars(rename = $schema_name)]
        pub enum $name { $($variant),* }

        impl From<$source> for $name {
            fn from(value: $source) -> Self {
                match value { $(<$source>::$variant => Self::$variant),* }
            }
        }
    };
}
pub(super) use mirror_enum;

/// Converts each of `items` to its JSON type.
pub fn convert_all<'a, A: 'a, B: From<&'a A>>(items: impl IntoIterator<Item = &'a A>) -> Vec<B> {
    items.into_iter().map(B::from).collect()
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Release")]
pub struct ReleaseJson {
    /// As the input or the flag gave it.
    version: String,
    /// The row of the release table, such as `4.16` or `4.16-early`.
    variant: String,
    from: String,
}

impl From<&DetectedRelease> for ReleaseJson {
    fn from(detected: &DetectedRelease) -> Self {
        Self {
            version: detected.version.text.clone(),
            variant: detected.release().to_string(),
            from: detected.from.clone(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Problem")]
pub struct InputProblemJson {
    file: String,
    line: Option<u32>,
    message: String,
}

impl From<&problem::InputProblem> for InputProblemJson {
    fn from(problem: &problem::InputProblem) -> Self {
        Self {
            file: problem.origin.file.to_string(),
            line: Some(problem.origin.line).filter(|line| *line > 0),
            message: problem.cause.clone(),
        }
    }
}

mirror_enum!(ChangeOpJson as "Op" from change::ChangeOp: Added, Removed, Changed, Reordered, Context, Note);
mirror_enum!(DetailSubjectJson as "Subject" from change::DetailSubject: Certificate, PemBlock, Comment, Registry, Mirror, SearchRegistry, ProxySetting,
    NoProxyEntry, Credential, SshKey, Setting, Line, Attribute, Dropin, Argument, Extension, Entry, Content);
mirror_enum!(NodeActionJson as "Action" from impact::NodeAction: None, Reload, Restart, Drain, Reboot, Irreconcilable);

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Change")]
pub struct ChangeJson {
    /// A path, a unit's name, `passwd.users.core`, or a field such as `kernelArguments`.
    target: String,
    /// Other targets that repeat the change.
    also_in: Vec<String>,
    op: ChangeOpJson,
    /// False when only bytes differ: order, encoding or white space.
    semantic: bool,
    summary: String,
    details: Vec<ChangeDetailJson>,
    /// The MachineConfig that set it, where that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<String>,
    /// The MachineConfigs that `source` overrode.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    overrides: Vec<String>,
    /// The object that `source` was generated from, such as `KubeletConfig large-pods`.
    #[serde(skip_serializing_if = "Option::is_none")]
    input: Option<String>,
}

impl From<&change::SpecChange> for ChangeJson {
    fn from(change: &change::SpecChange) -> Self {
        Self {
            target: change.target.to_string(),
            also_in: change.also_in.iter().map(ToString::to_string).collect(),
            op: change.op.into(),
            semantic: change.semantic,
            summary: change.summary(),
            details: convert_all(&change.details),
            source: change.attribution.as_ref().map(|attribution| attribution.source.clone()),
            overrides: change.attribution.iter().flat_map(|attribution| attribution.overrides.clone()).collect(),
            input: change.attribution.as_ref().and_then(|attribution| attribution.author.input_title()).map(Into::into),
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Detail")]
pub struct ChangeDetailJson {
    op: ChangeOpJson,
    subject: DetailSubjectJson,
    /// The setting, registry or the like; empty for a line of text.
    key: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    old: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    new: Option<String>,
    /// It belongs to the nearest detail above it with a smaller depth, as a mirror does to its registry.
    depth: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    certificate: Option<CertificateJson>,
}

impl From<&change::ChangeDetail> for ChangeDetailJson {
    fn from(detail: &change::ChangeDetail) -> Self {
        let change::ChangeDetail { op, subject, key, old, new, depth, certificate, .. } = detail.clone();
        Self { op: op.into(), subject: subject.into(), key, old, new, depth, certificate: certificate.map(Into::into) }
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Certificate")]
pub struct CertificateJson {
    subject: String,
    issuer: String,
    not_before: String,
    not_after: String,
    ca: bool,
    sha256: String,
}

impl From<certificate::Certificate> for CertificateJson {
    fn from(certificate: certificate::Certificate) -> Self {
        let certificate::Certificate { subject, issuer, not_before, not_after, is_ca, sha256, .. } = certificate;
        Self {
            subject,
            issuer,
            not_before: not_before.to_string(),
            not_after: not_after.to_string(),
            ca: is_ca,
            sha256,
        }
    }
}

/// Something redacted, which is neither equal nor different.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Unknown")]
pub struct UncomparedTargetJson {
    target: String,
    reason: String,
}

impl From<&diff::UncomparedTarget> for UncomparedTargetJson {
    fn from(unknown: &diff::UncomparedTarget) -> Self {
        Self { target: unknown.target.to_string(), reason: unknown.reason.to_string() }
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Impact")]
pub struct ImpactJson {
    action: NodeActionJson,
    /// The action rests on a change that is not known, for which the worst likely one stands in.
    assumed: bool,
    release: String,
    /// The cluster's own NodeDisruptionPolicy was used.
    cluster_policy: bool,
    /// The worst first; the first decides.
    effects: Vec<NodeEffectJson>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Effect")]
pub struct NodeEffectJson {
    target: String,
    action: NodeActionJson,
    assumed: bool,
    reason: String,
}

impl From<&impact::NodeEffect> for NodeEffectJson {
    fn from(effect: &impact::NodeEffect) -> Self {
        Self {
            target: effect.target.to_string(),
            action: effect.action.into(),
            assumed: effect.is_assumed(),
            reason: effect.reason.to_string(),
        }
    }
}

impl From<&impact::UpdateImpact> for ImpactJson {
    fn from(impact: &impact::UpdateImpact) -> Self {
        Self {
            action: impact.action().into(),
            assumed: impact.is_assumed(),
            release: impact.release.to_string(),
            cluster_policy: impact.uses_cluster_policy,
            effects: convert_all(&impact.effects),
        }
    }
}
