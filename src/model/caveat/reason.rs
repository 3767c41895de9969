//! Every reason that mclens has for being unsure, with its stable id and what it makes uncertain.

use std::sync::Arc;

use jiff::Timestamp;

use super::{
    AffectedAnswers, Assumption, Caveat, ChangeRemark, DriftObstacle, EditedObject, OpenQuestion, PredictionNote,
    SimulationObstacle, Statement, UnjudgedChange, UnstableOrder, UpgradeUnknown,
};
use crate::model::object::InputOrigin;
use crate::model::release::Release;

/// Why something is unknown. A `cause` or a `how` is the text of the error that a reader or a parser gave.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum CaveatReason {
    // Input that was not read, or not whole.
    /// A file, or a part of one, could not be read.
    Unread {
        origin: InputOrigin,
        cause: String,
    },
    /// These files are sound, but it takes a program or values that are not at hand to get their objects.
    Unopened {
        places: Vec<InputOrigin>,
        cause: String,
    },
    /// The contents of a file that a config names are not at hand.
    ContentsUnknown {
        path: String,
        cause: String,
    },
    /// A tool has removed or masked part of the config or entry of this name.
    Redacted {
        subject: String,
        how: String,
    },
    /// This many of a dump's configs are redacted, so the rules did not see them.
    RedactedConfigsUnchecked(usize),
    /// Two files differ in a value that a cluster keeps for life, such as its ID.
    MixedClusters {
        value_name: &'static str,
        files: [String; 2],
    },
    /// A pasted diff shows only part of each config.
    PastedDiff,
    /// No log or event is about the node of this name.
    NoRecordsOfNode(String),

    // The release.
    /// The release is unknown, so the rules with these ids did not run in full.
    RulesNeedRelease(Vec<&'static str>),
    /// The release is unknown, so the impact on the pool of this name is too.
    ImpactNeedsRelease(String),
    /// The releases that fit the inputs give different answers. The first answer is the one that the report uses.
    ReleasesDisagree(Vec<(Release, ReleaseAnswer)>),
    /// Only the builds of this release from this time on make the config of this name, and the build has no date.
    BuildDateUnknown {
        config: String,
        release: Release,
        since: Timestamp,
    },
    /// The version is newer than the release table, and is treated as the newest release in it.
    ReleaseTooNew {
        version: String,
        treated_as: Release,
    },
    /// The dump's generated configs were made by this version, and the render is for another release.
    DumpOfAnotherRelease {
        version: String,
        release: Release,
    },

    // The prediction of a render.
    /// The edit may change the render, and its effect is not in it.
    EditNotSimulated {
        object: EditedObject,
        obstacle: SimulationObstacle,
    },
    /// The effect of the edit is in the render, but rests on guesses.
    EditEffectAssumed {
        object: EditedObject,
        assumptions: Vec<Assumption>,
    },
    /// A config that no edit calls for, but that an operator makes, is not in the render.
    ConfigLeftOut(SimulationObstacle),
    /// Templates were given, and the render does not come from them.
    TemplatesNotUsed(SimulationObstacle),
    /// The pool of this name has none of the operator's `00-` configs among its sources.
    NoStockConfigs(String),
    NoOsImage,
    /// The operator itself gives several renders for these inputs.
    OrderVaries(UnstableOrder),
    /// The pool lists these sources, and the inputs lack them.
    SourcesAbsent(Vec<String>),
    /// The render fails at the object with this title, and so has no name.
    RenderFails(String),
    Assumed(Assumption),
    Note(PredictionNote),

    // The impact of a change on a pool's nodes.
    /// The dump lacks all sources of the pool of this name.
    ImpactWithoutSources(String),
    /// The pool of this name does not render, even without the objects that are refused.
    ImpactWithoutRender(String),
    ImpactHiddenByRedaction {
        pool: String,
        config: String,
        how: String,
    },
    /// An entry is redacted, so the worst change to it is assumed.
    RedactedEntryAssumed,
    /// The object with this title is deleted, and nothing at hand shows what it holds.
    DeletedObjectUnknown(String),
    /// A policy has only a part of the object with this title, or a template for it.
    PolicyObjectPartial(String),
    /// The ACM policy or set with this title goes to other clusters than before, by way of `file`.
    PolicyRebound {
        policy: String,
        file: Arc<str>,
        reach: PolicyReach,
    },
    /// The object belongs to another set of manifests, which may be applied to the same cluster.
    ObjectInOtherSet {
        object: String,
        file: Arc<str>,
    },
    /// A pause ends, and the render that the pool's nodes run is not at hand.
    RunningRenderAbsent,

    // The two versions of a repository.
    /// There is no dump, so the base stands for the cluster.
    NoDump,
    /// The objects with these titles are gone from the head, where a new overlay was not built.
    DeletedOrMoved(Vec<String>),
    /// Changed files were not judged. `plan_options` are the flags that name the cluster, for the remedy to repeat.
    ChangeNotJudged {
        change: Box<UnjudgedChange>,
        plan_options: String,
    },
    BesideChange(ChangeRemark),
    /// These files are templates of machine config, and no base shows whether they have changed.
    TemplatesMayChange(Vec<Arc<str>>),
    /// Several files define the object with this title, and only one version was planned.
    DefinedSeveralTimes {
        object: String,
        files: Vec<Arc<str>>,
    },

    // The questions of one command.
    NotVerified {
        subject: String,
        obstacle: VerifyObstacle,
    },
    Undecided(OpenQuestion),
    Upgrade(UpgradeUnknown),
    /// `drift` cannot tell whether the file at this path is as the config says.
    FileUnchecked {
        path: String,
        obstacle: DriftObstacle,
    },
}

/// What follows when a policy goes to other clusters than before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PolicyReach {
    /// Further clusters may get the policy's machine config.
    MoreClusters,
    /// Some clusters may lose the policy, which then deletes its machine config.
    FewerClusters,
    /// The policy is not among the inputs, so it may hold anything.
    ContentUnknown,
}

/// What one release makes of a question on which the candidate releases may disagree.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ReleaseAnswer {
    /// The render has this name.
    Name(String),
    /// The render fails. The text is the refusal.
    Refusal(String),
    /// The change has the impact of this name, such as `reboot`.
    Impact(&'static str),
    /// `check` finds nothing that fails.
    Passes,
    /// `check` fails with the rule of this id.
    Fails { rule: &'static str, origin: InputOrigin, message: Box<Statement> },
}

/// Why `verify` can neither confirm nor refute a render, a pool or a generated config.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum VerifyObstacle {
    /// The config is redacted or a stub. The text says how.
    NotWhole(String),
    /// The config cannot be made again.
    NotGenerated(SimulationObstacle),
    /// The pool's render cannot be predicted exactly.
    NotPredicted(Box<CaveatReason>),
    /// The inputs lack the operator's own sources of the pool.
    NoStockConfigs,
    /// The operator is being upgraded, and renders nothing until all its sources are new.
    OperatorUpgrading,
    /// The config depends on the object with this title, which is not among the inputs.
    InputAbsent(String),
    /// No object among the inputs calls for the config.
    NothingCallsForIt,
    /// The config's owner, which has this title, is absent or no longer gives it.
    OwnerAbsent(String),
    /// The templates make no config of this name.
    NotInTemplates,
    /// The templates differ in these entries, and may be those of another build.
    TemplatesDiffer(Vec<String>),
    /// The registries config holds more than the mirror sets and the Image at hand give.
    MoreRegistriesThanInputs,
    /// Another build of the operator wrote the config.
    OtherBuild,
    /// The config has the same settings in other bytes, as another z-stream writes them.
    OtherSpelling,
}

/// The kinds of reason that programs can tell apart. Their ids in the JSON output are a promise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReasonId {
    Unread,
    Redacted,
    MissingInput,
    NotSimulated,
    Assumed,
    TemplatesMismatch,
    MixedClusters,
    ReleaseUnknown,
    ReleasesDisagree,
    Ambiguous,
    Refused,
    Inconclusive,
    Note,
}

impl CaveatReason {
    pub fn id(&self) -> ReasonId {
        use CaveatReason::*;
        match self {
            Unread { .. }
            | Unopened { .. }
            | ContentsUnknown { .. }
            | ChangeNotJudged { .. }
            | TemplatesMayChange(_) => ReasonId::Unread,
            Redacted { .. } | RedactedConfigsUnchecked(_) | ImpactHiddenByRedaction { .. } | RedactedEntryAssumed => {
                ReasonId::Redacted
            }
            PastedDiff | NoRecordsOfNode(_) | NoStockConfigs(_) | NoOsImage | SourcesAbsent(_) | NoDump => {
                ReasonId::MissingInput
            }
            ImpactWithoutSources(_) | DeletedObjectUnknown(_) | PolicyObjectPartial(_) | RunningRenderAbsent => {
                ReasonId::MissingInput
            }
            EditNotSimulated { .. } | ConfigLeftOut(_) | DumpOfAnotherRelease { .. } => ReasonId::NotSimulated,
            EditEffectAssumed { .. } | Assumed(_) => ReasonId::Assumed,
            TemplatesNotUsed(_) => ReasonId::TemplatesMismatch,
            MixedClusters { .. } => ReasonId::MixedClusters,
            RulesNeedRelease(_) | ImpactNeedsRelease(_) | ReleaseTooNew { .. } => ReasonId::ReleaseUnknown,
            ReleasesDisagree(_) | BuildDateUnknown { .. } => ReasonId::ReleasesDisagree,
            ObjectInOtherSet { .. } | DeletedOrMoved(_) | DefinedSeveralTimes { .. } => ReasonId::Ambiguous,
            PolicyRebound { .. } => ReasonId::MissingInput,
            OrderVaries(_) => ReasonId::Ambiguous,
            RenderFails(_) | ImpactWithoutRender(_) => ReasonId::Refused,
            NotVerified { obstacle, .. } => obstacle.id(),
            Upgrade(unknown) => unknown.id(),
            Undecided(_) => ReasonId::Inconclusive,
            FileUnchecked { .. } => ReasonId::Unread,
            Note(_) | BesideChange(_) => ReasonId::Note,
        }
    }

    /// What the reason makes uncertain in every command. A command adds its verdict to those that its own question
    /// depends on.
    pub(super) fn affected_answers(&self) -> AffectedAnswers {
        use CaveatReason::*;
        match self {
            Unread { .. }
            | Unopened { .. }
            | ContentsUnknown { .. }
            | FileUnchecked { .. }
            | RedactedConfigsUnchecked(_) => AffectedAnswers::VERDICT,
            MixedClusters { .. } | NoRecordsOfNode(_) | RulesNeedRelease(_) | NotVerified { .. } | Undecided(_) => {
                AffectedAnswers::VERDICT
            }
            DeletedOrMoved(_) | ChangeNotJudged { .. } | TemplatesMayChange(_) | DefinedSeveralTimes { .. } => {
                AffectedAnswers::VERDICT
            }
            Redacted { .. } | ConfigLeftOut(_) | TemplatesNotUsed(_) | DumpOfAnotherRelease { .. } => {
                AffectedAnswers::NAME
            }
            NoStockConfigs(_) | NoOsImage | SourcesAbsent(_) | RenderFails(_) | NoDump => AffectedAnswers::NAME,
            OrderVaries(_) | BuildDateUnknown { .. } => AffectedAnswers::NAME,
            PastedDiff | ImpactNeedsRelease(_) | RedactedEntryAssumed | RunningRenderAbsent => AffectedAnswers::IMPACT,
            EditNotSimulated { .. } | EditEffectAssumed { .. } | ImpactWithoutSources(_) | ImpactWithoutRender(_) => {
                AffectedAnswers::NAME_AND_IMPACT
            }
            ImpactHiddenByRedaction { .. } | DeletedObjectUnknown(_) | PolicyObjectPartial(_) => {
                AffectedAnswers::NAME_AND_IMPACT
            }
            ObjectInOtherSet { .. } => AffectedAnswers::NAME_AND_IMPACT,
            PolicyRebound { .. } => AffectedAnswers::VERDICT,
            Upgrade(unknown) => unknown.affected_answers(),
            ReleasesDisagree(answers) => match answers.first() {
                Some((_, ReleaseAnswer::Name(_) | ReleaseAnswer::Refusal(_))) => AffectedAnswers::NAME,
                Some((_, ReleaseAnswer::Impact(_))) => AffectedAnswers::IMPACT,
                Some((_, ReleaseAnswer::Passes | ReleaseAnswer::Fails { .. })) | None => AffectedAnswers::VERDICT,
            },
            ReleaseTooNew { .. } | Assumed(_) | Note(_) | BesideChange(_) => AffectedAnswers::NOTHING,
        }
    }

    /// The one file that the reason is about, if it names one.
    pub(super) fn file(&self) -> Option<&Arc<str>> {
        match self {
            Self::Unread { origin, .. } => Some(&origin.file),
            Self::Unopened { places, .. } => places.first().map(|origin| &origin.file),
            Self::ObjectInOtherSet { file, .. } => Some(file),
            Self::ChangeNotJudged { change, .. } => change.files.first(),
            Self::TemplatesMayChange(files) | Self::DefinedSeveralTimes { files, .. } => files.first(),
            Self::PolicyRebound { file, .. } => Some(file),
            Self::Undecided(OpenQuestion::FailureOnlyInText { file, .. }) => Some(file),
            _ => self.edited_object().map(|object| &object.file),
        }
    }

    /// The object whose edit is not simulated, or is simulated by a guess.
    pub fn edited_object(&self) -> Option<&EditedObject> {
        match self {
            Self::EditNotSimulated { object, .. } | Self::EditEffectAssumed { object, .. } => Some(object),
            _ => None,
        }
    }

    /// What stopped the simulation, for the reasons that have such a cause.
    pub fn obstacle(&self) -> Option<&SimulationObstacle> {
        match self {
            Self::EditNotSimulated { obstacle, .. }
            | Self::ConfigLeftOut(obstacle)
            | Self::TemplatesNotUsed(obstacle) => Some(obstacle),
            _ => None,
        }
    }
}

impl VerifyObstacle {
    fn id(&self) -> ReasonId {
        match self {
            Self::NotWhole(_) => ReasonId::Redacted,
            Self::NotGenerated(_) | Self::OtherBuild | Self::OtherSpelling => ReasonId::NotSimulated,
            Self::NotPredicted(reason) => reason.id(),
            Self::OperatorUpgrading => ReasonId::Inconclusive,
            Self::NoStockConfigs
            | Self::InputAbsent(_)
            | Self::NothingCallsForIt
            | Self::OwnerAbsent(_)
            | Self::MoreRegistriesThanInputs => ReasonId::MissingInput,
            Self::NotInTemplates | Self::TemplatesDiffer(_) => ReasonId::TemplatesMismatch,
        }
    }
}

impl From<OpenQuestion> for Caveat {
    fn from(question: OpenQuestion) -> Self {
        CaveatReason::Undecided(question).into()
    }
}
