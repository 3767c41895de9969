//! The words for each caveat. No other module turns a caveat into text.
//!
//! A caveat has a message, which says what is unknown, and often a remedy, which says what the user can do about it.
//! Both are written as clauses, without a capital or a full stop, so that a report can join them as it needs.

mod change;
mod drift;
mod joining;
mod open_question;
mod simulation;
mod tuning;
mod upgrade;
mod verify;

use std::fmt;

use crate::model::caveat::{Caveat, CaveatReason, PolicyReach, ReasonId, ReleaseAnswer, Statement};
use crate::model::release::Release;
use crate::model::words::{distinct, join_with_and, pluralize};

pub use drift::describe_drift_obstacle;
pub use simulation::obstacle as obstacle_wording;

const PASS_RELEASE: &str = "pass --release";
const PASS_WHOLE_DUMP: &str = "pass a dump that is not redacted";

/// What a report says about one caveat.
pub struct CaveatWording {
    pub message: String,
    pub remedy: Option<String>,
}

impl CaveatWording {
    fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), remedy: None }
    }

    fn with_remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }

    /// Puts `lead` in front of the message, and keeps the remedy.
    fn after(self, lead: &str) -> Self {
        Self { message: format!("{lead}{}", self.message), ..self }
    }

    /// The message and the remedy as one clause.
    pub fn clause(&self) -> String {
        match &self.remedy {
            Some(remedy) => format!("{}; {remedy}", self.message),
            None => self.message.clone(),
        }
    }

    /// The message and the remedy as a sentence each.
    pub fn sentences(&self) -> String {
        let parts = [&self.message].into_iter().chain(&self.remedy);
        parts.map(|part| sentence(part)).collect::<Vec<_>>().join(" ")
    }
}

/// A clause that begins with a path or a name keeps its first letter.
fn sentence(clause: &str) -> String {
    let first_word = clause.split(' ').next().unwrap_or_default();
    let mut sentence = format!("{clause}.");
    if !first_word.is_empty() && first_word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        sentence[..1].make_ascii_uppercase();
    }
    sentence
}

/// The caveat's message and remedy as one clause.
pub fn clause(caveat: &Caveat) -> String {
    wording(&caveat.reason).clause()
}

/// The clauses of `caveats`, for the JSON fields that hold plain text.
pub fn clauses<'a>(caveats: impl IntoIterator<Item = &'a Caveat>) -> Vec<String> {
    distinct(caveats.into_iter().map(clause))
}

/// The id by which programs know a reason.
pub fn reason_id(id: ReasonId) -> &'static str {
    match id {
        ReasonId::Unread => "unread",
        ReasonId::Redacted => "redacted",
        ReasonId::MissingInput => "missing-input",
        ReasonId::NotSimulated => "not-simulated",
        ReasonId::Assumed => "assumed",
        ReasonId::TemplatesMismatch => "templates-mismatch",
        ReasonId::MixedClusters => "mixed-clusters",
        ReasonId::ReleaseUnknown => "release-unknown",
        ReasonId::ReleasesDisagree => "releases-disagree",
        ReasonId::Ambiguous => "ambiguous",
        ReasonId::Refused => "refused",
        ReasonId::Inconclusive => "inconclusive",
        ReasonId::Note => "note",
    }
}

pub fn wording(reason: &CaveatReason) -> CaveatWording {
    use CaveatReason::*;
    let say = CaveatWording::new;
    match reason {
        Unread { origin, cause } => say(format!("{origin}: {cause}")),
        Unopened { places, cause } => say(format!("{}: {cause}", join_with_and(places.iter().map(ToString::to_string), 3))),
        ContentsUnknown { path, cause } => say(format!("{path}: {cause}")),
        Redacted { subject, how } => say(format!("{subject} is redacted: {how}")),
        RedactedConfigsUnchecked(configs) => {
            say(format!("{} redacted, and not checked", pluralize(*configs, "config"))).with_remedy(PASS_WHOLE_DUMP)
        }
        MixedClusters { value_name, files: [first, second] } => say(format!(
            "the inputs come from different clusters: the {value_name} in {first} is not the one in {second}"
        ))
        .with_remedy("pass one cluster at a time"),
        PastedDiff => say("a pasted diff shows only part of each config, so the node impact is not known".to_owned())
            .with_remedy("pass the two configs"),
        NoRecordsOfNode(node) => say(format!("no log or event among the inputs is about node {node}"))
            .with_remedy("add the log of its machine-config-daemon"),

        RulesNeedRelease(rules) => say(format!(
            "the release is unknown, so these rules were skipped in whole or in part: {}",
            join_with_and(rules, usize::MAX)
        ))
        .with_remedy(PASS_RELEASE),
        ImpactNeedsRelease(pool) => {
            say(format!("the effect on the nodes of pool {pool} depends on the release")).with_remedy(PASS_RELEASE)
        }
        ReleasesDisagree(answers) => disagreement(answers),
        ReleaseTooNew { version, treated_as } => {
            say(format!("release {version} is newer than mclens knows; it is treated as {treated_as}"))
        }
        DumpOfAnotherRelease { version, release } => say(format!(
            "the dump's generated configs are those of {version}, and release {release} would make them again"
        ))
        .with_remedy("leave out --release"),

        EditNotSimulated { object, obstacle } => simulation::edit_not_simulated(object, obstacle),
        EditEffectAssumed { object, assumptions } => {
            let guesses: Vec<String> = assumptions.iter().map(simulation::assumption).collect();
            say(format!("the effect of {} is uncertain: {}", object.title, guesses.join("; ")))
        }
        ConfigLeftOut(obstacle) => simulation::obstacle(obstacle).after("a config that an operator makes is left out: "),
        TemplatesNotUsed(obstacle) => simulation::obstacle(obstacle).after("the templates were not used: "),
        NoStockConfigs(pool) => say(format!(
            "the operator's template configs (00-{pool} and others) are not among the inputs, so the name cannot be a \
             real cluster's"
        )),
        NoOsImage => say(
            "no OS image is known (no ControllerConfig or render has one), so the name cannot be a real cluster's"
                .to_owned(),
        ),
        BuildDateUnknown { config, release, since } => say(format!(
            "builds of {release} from {} on also make {config}, and no input shows when this one was built",
            since.strftime("%Y-%m-%d")
        ))
        .with_remedy("pass --release-image"),
        OrderVaries(order) => simulation::unstable_order(order),
        SourcesAbsent(sources) => say(format!("the inputs lack the pool's sources {}", join_with_and(sources, 3)))
            .with_remedy("add `oc get machineconfigs -o yaml`"),
        RenderFails(object) => say(format!("the render fails at {object}")),
        Assumed(assumption) => say(simulation::assumption(assumption)),
        Note(note) => say(simulation::note(note)),

        ImpactWithoutSources(pool) => unknown_impact(pool, "the dump lacks its sources"),
        ImpactWithoutRender(pool) => unknown_impact(pool, "it does not render"),
        ImpactHiddenByRedaction { pool, config, how } => unknown_impact(pool, &format!("{config} is redacted: {how}")),
        RedactedEntryAssumed => say("it is redacted, and this is the worst that a change to it does".to_owned()),
        DeletedObjectUnknown(object) => say(format!("{object} is deleted, and nothing at hand shows what it holds"))
            .with_remedy("pass a dump that has it with --against"),
        PolicyObjectPartial(object) => say(format!("its policy has only a part of {object}, or a template")),
        PolicyRebound { policy, file, reach: PolicyReach::MoreClusters } => {
            say(format!("{file} may now enforce {policy} on further clusters, which then get its machine config"))
                .with_remedy("plan the policy alone against each of those clusters")
        }
        PolicyRebound { policy, reach: PolicyReach::FewerClusters, .. } => {
            say(format!("{policy} may leave some clusters, and then prunes its machine config there"))
        }
        PolicyRebound { policy, file, reach: PolicyReach::ContentUnknown } => {
            say(format!("{file} may now enforce {policy} on further clusters, and no input shows what that holds"))
                .with_remedy("pass the policy too")
        }
        ObjectInOtherSet { object, file } => say(format!("{object} is in {file}, which may be for the same cluster")),
        RunningRenderAbsent => say("the render that the nodes run is not at hand".to_owned()),

        NoDump => say(
            "without a dump, the base stands for the cluster. Its other configs, its nodes and its NodeDisruptionPolicy \
             are unknown, and may make an impact milder or worse"
                .to_owned(),
        )
        .with_remedy("pass --against"),
        DeletedOrMoved(objects) => say(format!(
            "{} may be deleted, or may have moved to a new overlay that was not built",
            join_with_and(objects, 2)
        )),
        ChangeNotJudged { change, plan_options } => change::wording(change, plan_options),
        BesideChange(remark) => change::remark(remark),
        TemplatesMayChange(files) => {
            say(format!("the machine config in {} is a template, and may change", join_with_and(files, 2)))
                .with_remedy("plan what it renders to")
        }
        DefinedSeveralTimes { object, files } => say(format!(
            "{object} is defined more than once, in {}, and only one version was planned",
            join_with_and(files, 2)
        ))
        .with_remedy("plan each cluster's files alone"),

        NotVerified { subject, obstacle } => verify::obstacle(obstacle).after(&format!("{subject} was not verified: ")),
        Upgrade(unknown) => upgrade::wording(unknown),
        Undecided(question) => open_question::wording(question),
        FileUnchecked { path, obstacle } => say(format!("{path}: {}", describe_drift_obstacle(obstacle))),
    }
}

fn unknown_impact(pool: &str, cause: &str) -> CaveatWording {
    CaveatWording::new(format!("the effect on the nodes of pool {pool} is unknown, since {cause}"))
}

/// The first answer is the one that the report goes by, so a message names it only where the report does not.
fn disagreement(answers: &[(Release, ReleaseAnswer)]) -> CaveatWording {
    let describe = |(release, answer): &(Release, ReleaseAnswer)| match answer {
        ReleaseAnswer::Name(name) => format!("{release} renders {name}"),
        ReleaseAnswer::Refusal(refusal) => format!("{release} refuses {refusal}"),
        ReleaseAnswer::Impact(action) => format!("{action} in {release}"),
        ReleaseAnswer::Passes => format!("{release}, which passes it"),
        ReleaseAnswer::Fails { rule, origin, message } => {
            format!("{release}, which fails it with {rule} at {origin} ({message})")
        }
    };
    let all = join_with_and(answers.iter().map(describe), 3);
    let message = match answers {
        [(_, ReleaseAnswer::Impact(_)), ..] => {
            format!(
                "the node impact depends on the release, which is not known exactly: it is {all}, and the worst counts"
            )
        }
        [(_, ReleaseAnswer::Passes | ReleaseAnswer::Fails { .. }), others @ ..] => {
            format!("the release may also be {}", join_with_and(others.iter().map(describe), 2))
        }
        _ => format!("the release is not known exactly: {all}"),
    };
    CaveatWording::new(message).with_remedy(PASS_RELEASE)
}

/// A statement stands beside its subject, in a finding or a table's row, so it does not repeat the subject.
impl fmt::Display for Statement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fact(text) => f.write_str(text),
            Self::Unknown(CaveatReason::NotVerified { obstacle, .. }) => {
                f.write_str(&verify::obstacle(obstacle).message)
            }
            Self::Unknown(CaveatReason::ContentsUnknown { cause, .. }) => f.write_str(cause),
            Self::Unknown(reason) => f.write_str(&wording(reason).message),
        }
    }
}
