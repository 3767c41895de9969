//! This file describes a stuck pool's trouble: what is reported, which object is behind it, and what to do.

use super::changes::{self, ChangeLimits};
use crate::content::secrets::{SecretMasking, mark_as_input, mark_registry_as_input};
use crate::logs::message::FailureMessage;
use crate::logs::message::class::FailureClass;
use crate::logs::message::subject::{FailureSubject, FailureSubjectRole};
use crate::model::words::{distinct, join_with_and, pluralize};
use crate::report::page::{PageBlock, ReportPage, TextTone};
use crate::triage::trouble::{PoolTrouble, TroubleSymptom};

/// How much of a trouble to show.
#[derive(Clone, Copy)]
pub struct TroubleLimits {
    /// How many of each list: differing messages, log lines, culprits, changes.
    pub items: usize,
    /// The most characters of one message.
    pub characters: usize,
}

impl TroubleLimits {
    pub const ALL: Self = Self { items: usize::MAX, characters: usize::MAX };
}

pub fn headline(trouble: &PoolTrouble) -> String {
    let nodes = trouble.node_names();
    let is_long = nodes.iter().take(3).map(|node| node.len()).sum::<usize>() > 45;
    let nodes = match nodes.len() {
        0 => String::new(),
        number if number > 1 && is_long => format!(" ({})", pluralize(number, "node")),
        _ => format!(" ({})", join_with_and(nodes, 2)),
    };
    let words = match trouble.class {
        FailureClass::Unclassified if trouble.symptoms.iter().any(|symptom| symptom.reported.is_some()) => {
            "machine-config is degraded, and its message gives no known cause"
        }
        class => class.headline(),
    };
    format!("{}: {words}{nodes}", trouble.pool.as_deref().unwrap_or("cluster"))
}

/// Returns a subject's name, marked as a quotation unless it is of a kind that is safe to show.
pub fn shown_name(subject: &FailureSubject) -> String {
    match subject.role {
        FailureSubjectRole::Image | FailureSubjectRole::BootedImage => mark_registry_as_input(&subject.name),
        FailureSubjectRole::Argument | FailureSubjectRole::Account | FailureSubjectRole::Package => {
            mark_as_input(&subject.name)
        }
        _ => subject.name.clone(),
    }
}

/// Returns the message on one line of about `most` characters. If it is too long, its repeated digests are left out and
/// then its middle, but never its cause.
pub fn excerpt(failure: &FailureMessage, most: usize, secrets: SecretMasking) -> String {
    // Masked before it is cut, since a cut could hide what marks a secret as one.
    let masked = secrets.mask_message(&failure.text.to_string());
    let mut words: Vec<&str> = masked.split_whitespace().collect();
    let length = |words: &[&str]| words.iter().map(|word| word.len() + 1).sum::<usize>();
    if length(&words) > most {
        let mut seen = std::collections::HashSet::new();
        for word in &mut words {
            let digest = word.split_once("sha256:").and_then(|(_, rest)| rest.get(..64));
            let Some(digest) = digest else { continue };
            let is_first = seen.insert(digest);
            if !is_first {
                *word = "IMAGE";
            }
        }
    }
    if length(&words) <= most {
        return words.join(" ");
    }
    // Masking may have taken words away, so the cause is found again by its own first words.
    let anchor: Vec<&str> = failure.text.for_parsing()[failure.cause_at..].split_whitespace().skip(1).take(2).collect();
    let before = failure.text.for_parsing()[..failure.cause_at].split_whitespace().count();
    let is_anchor = |at: &usize| words.get(at + 1..).is_some_and(|rest| rest.starts_with(&anchor));
    let cause = (0..words.len()).filter(is_anchor).min_by_key(|at| at.abs_diff(before)).unwrap_or(0);
    keep_cause_and_ends(&words, cause, most)
}

/// Joins as many `words` as fit in `most` characters: some from the index `cause` on, some at the end, where the
/// innermost error is, and some at the start. An ellipsis stands for each gap.
fn keep_cause_and_ends(words: &[&str], cause: usize, most: usize) -> String {
    let mut is_kept = vec![false; words.len()];
    let stretches: [(Vec<usize>, usize); 3] = [
        ((cause..words.len()).collect(), most * 2 / 5),
        ((0..words.len()).rev().collect(), most * 2 / 5),
        ((0..words.len()).collect(), most / 5),
    ];
    let mut budget = 0;
    for (indices, share) in stretches {
        budget += share;
        for index in indices {
            let cost = if is_kept[index] { 0 } else { words[index].len() + 1 };
            if cost > budget {
                break;
            }
            is_kept[index] = true;
            budget -= cost;
        }
    }
    let mut shown: Vec<&str> =
        words.iter().zip(is_kept).map(|(word, is_kept)| if is_kept { word } else { "…" }).collect();
    shown.dedup_by(|a, b| *a == "…" && a == b);
    shown.join(" ")
}

/// Groups the trouble's symptoms, so that those about the same things are described once.
fn group_symptoms(trouble: &PoolTrouble) -> Vec<Vec<&TroubleSymptom>> {
    let mut groups = Vec::<Vec<&TroubleSymptom>>::new();
    let mut places = std::collections::HashMap::new();
    for symptom in &trouble.symptoms {
        // A message that names nothing known is told apart by its words, but for the node's own name and numbers.
        let words = symptom.failures().next().filter(|_| symptom.subjects().is_empty()).map(|failure| {
            failure
                .text
                .for_parsing()
                .replace(symptom.node.as_deref().unwrap_or("\0"), "")
                .replace(|c: char| c.is_ascii_digit(), "")
        });
        let place = *places.entry((symptom.subjects(), words, symptom.drift.len())).or_insert(groups.len());
        if place == groups.len() {
            groups.push(Vec::new());
        }
        groups[place].push(symptom);
    }
    groups
}

/// Writes everything about `trouble` but its headline.
pub fn write(page: &mut ReportPage, trouble: &PoolTrouble, limits: TroubleLimits, secrets: SecretMasking) {
    let groups = group_symptoms(trouble);
    for alike in groups.iter().take(limits.items) {
        let nodes = distinct(alike.iter().filter_map(|symptom| symptom.node.as_deref()));
        let named_nodes = if trouble.symptoms.len() > 1 { nodes.as_slice() } else { &[] };
        write_symptom(page, alike[0], named_nodes, limits, secrets);
    }
    if let Some(rest) = groups.get(limits.items..).filter(|rest| !rest.is_empty()) {
        let names = distinct(rest.iter().flat_map(|alike| alike[0].subjects().into_iter().take(1)).map(shown_name));
        let about = if names.is_empty() { String::new() } else { format!(", about {}", join_with_and(names, 3)) };
        page.paragraph(
            TextTone::Quiet,
            "",
            format!("{} more like that{about}; -o json has each.", rest.iter().map(Vec::len).sum::<usize>()),
        );
    }
    for (index, culprit) in trouble.culprits.iter().take(limits.items.saturating_add(1)).enumerate() {
        let left_out = if index == limits.items { trouble.culprits.len() - index - 1 } else { 0 };
        let more = if left_out > 0 { format!("; and {left_out} more") } else { String::new() };
        let place = culprit.location.as_ref().map(|place| format!(" ({place})")).unwrap_or_default();
        page.paragraph(
            TextTone::Bad,
            "Culprit:",
            format!("{} {} {}{place}{more}", culprit.kind, culprit.name, culprit.involvement),
        );
    }
    if let Some(update) = &trouble.update {
        let changes = if update.changes.is_empty() {
            String::new()
        } else {
            format!(", {}", pluralize(update.changes.len(), "change"))
        };
        page.line(TextTone::Plain, "Update:", format!("{} → {}{changes}", update.from, update.to));
        for change in update.changes.iter().take(limits.items) {
            page.push(changes::block(change, None, change_limits(limits)));
        }
    }
    let advice = &trouble.advice;
    let names_first_node =
        trouble.node_names().first().is_some_and(|node| advice.commands.iter().any(|command| command.contains(node)));
    let others = if trouble.node_names().len() > 1 && names_first_node { " For the first node:" } else { "" };
    page.paragraph(TextTone::Good, "Fix:", format!("{}{others}", advice.action));
    for command in &advice.commands {
        page.push(PageBlock::Code(command.clone()));
    }
    if !advice.risk.is_empty() {
        page.paragraph(TextTone::Warning, "Risk:", &advice.risk);
    }
}

fn change_limits(limits: TroubleLimits) -> ChangeLimits {
    if limits.items == usize::MAX { ChangeLimits::ALL } else { ChangeLimits::TITLE_ONLY }
}

/// Writes one symptom that all of `nodes` have. `nodes` is empty if there is no need to name them.
fn write_symptom(
    page: &mut ReportPage,
    symptom: &TroubleSymptom,
    nodes: &[&str],
    limits: TroubleLimits,
    secrets: SecretMasking,
) {
    let who = (!nodes.is_empty()).then(|| join_with_and(nodes, 1));
    let mut shown = String::new();
    if let Some(failure) = &symptom.reported {
        let label = who.as_ref().map_or_else(
            || "It reports:".to_owned(),
            |who| format!("{who} report{}:", if nodes.len() > 1 { "" } else { "s" }),
        );
        shown = excerpt(failure, limits.characters, secrets);
        page.paragraph(TextTone::Plain, &label, &shown);
    }
    if let Some(observed) = &symptom.observation {
        let label = who.filter(|_| symptom.reported.is_none()).map(|who| format!("{who}:")).unwrap_or_default();
        page.paragraph(TextTone::Plain, &label, observed);
    }
    for quote in symptom.evidence.iter().take(limits.items.div_ceil(2)) {
        let times = if quote.count > 1 { format!(" {} times, last", quote.count) } else { String::new() };
        let when =
            quote.time.map(|time| format!("{times} at {}", super::format_log_time(Some(time)))).unwrap_or_default();
        let text = excerpt(&quote.failure, limits.characters, secrets);
        page.paragraph(TextTone::Plain, &format!("Logged{when}:"), &text);
        if limits.items == usize::MAX {
            page.push(PageBlock::Aside(quote.origin.to_string()));
        }
        shown += &text;
    }
    // What was cut or masked out of the message is still named.
    let is_shown = |subject: &&FailureSubject| {
        subject.name.split('/').all(|part| shown.contains(part)) || subject.role == FailureSubjectRole::Found
    };
    let others: Vec<String> = symptom
        .subjects()
        .into_iter()
        .filter(|subject| !is_shown(subject))
        .map(|subject| format!("{} {}", subject.role.noun(), shown_name(subject)))
        .collect();
    if !others.is_empty() {
        page.paragraph(TextTone::Plain, "About:", join_with_and(others, limits.items.saturating_add(2)));
    }
    if !symptom.drift.is_empty() {
        let targets = symptom.drift.iter().flat_map(|change| change.targets());
        page.paragraph(
            TextTone::Plain,
            "On its disk:",
            format!("{} from the config", pluralize(targets.count(), "difference")),
        );
        page.name_sides("config", "disk");
        let drift_limits = if limits.items == usize::MAX {
            ChangeLimits::ALL
        } else {
            ChangeLimits::brief(if symptom.drift.len() > 2 { 0 } else { limits.items * 2 })
        };
        for change in symptom.drift.iter().take(limits.items.saturating_mul(3)) {
            page.push(super::drift::block(change, drift_limits));
        }
    }
}
