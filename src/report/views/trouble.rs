//! A stuck pool's trouble: what is reported, who is behind it, and what to do.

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
    /// For one message.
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
        FailureClass::Unclassified if trouble.symptoms.iter().any(|own| own.reported.is_some()) => {
            "machine-config is degraded, and its message gives no known cause"
        }
        class => class.headline(),
    };
    format!("{}: {words}{nodes}", trouble.pool.as_deref().unwrap_or("cluster"))
}

/// A subject's name, marked as a quotation unless it is of a kind that is safe to show.
pub fn shown_name(subject: &FailureSubject) -> String {
    match subject.role {
        FailureSubjectRole::Image | FailureSubjectRole::BootedImage => mark_registry_as_input(&subject.name),
        FailureSubjectRole::Argument | FailureSubjectRole::Account | FailureSubjectRole::Package => {
            mark_as_input(&subject.name)
        }
        _ => subject.name.clone(),
    }
}

/// The message on one line. Where it is too long, what goes is its repeated digests and then its middle, never its cause.
pub fn excerpt(failure: &FailureMessage, most: usize, secrets: SecretMasking) -> String {
    // Masked before it is cut, since a cut could hide what marks a secret as one.
    let masked = secrets.mask_message(&mark_as_input(&failure.text));
    let mut words: Vec<&str> = masked.split_whitespace().collect();
    let length = |words: &[&str]| words.iter().map(|word| word.len() + 1).sum::<usize>();
    if length(&words) > most {
        let mut seen = std::collections::HashSet::new();
        for word in &mut words {
            let digest = word.split_once("sha256:").and_then(|(_, rest)| rest.get(..64));
            if digest.is_some_and(|digest| !seen.insert(digest)) {
                *word = "IMAGE";
            }
        }
    }
    if length(&words) <= most {
        return words.join(" ");
    }
    // Masking may have taken words away, so the cause is found again by its own first words.
    let anchor: Vec<&str> = failure.text[failure.cause_at..].split_whitespace().skip(1).take(2).collect();
    let before = failure.text[..failure.cause_at].split_whitespace().count();
    let is_anchor = |at: &usize| words.get(at + 1..).is_some_and(|rest| rest.starts_with(&anchor));
    let cause = (0..words.len()).filter(is_anchor).min_by_key(|at| at.abs_diff(before)).unwrap_or(0);
    // The innermost error comes last, so the end is kept too.
    let mut is_kept = vec![false; words.len()];
    let stretches: [(Vec<usize>, usize); 3] = [
        ((cause..words.len()).collect(), most * 2 / 5),
        ((0..words.len()).rev().collect(), most * 2 / 5),
        ((0..words.len()).collect(), most / 5),
    ];
    let mut room = 0;
    for (indices, share) in stretches {
        room += share;
        for index in indices {
            let cost = if is_kept[index] { 0 } else { words[index].len() + 1 };
            if cost > room {
                break;
            }
            (is_kept[index], room) = (true, room - cost);
        }
    }
    let mut shown: Vec<&str> =
        words.iter().zip(is_kept).map(|(word, is_kept)| if is_kept { word } else { "…" }).collect();
    shown.dedup_by(|a, b| *a == "…" && a == b);
    shown.join(" ")
}

/// Nodes whose symptoms are about the same things.
fn variants(trouble: &PoolTrouble) -> Vec<Vec<&TroubleSymptom>> {
    let (mut variants, mut places) = (Vec::<Vec<&TroubleSymptom>>::new(), std::collections::HashMap::new());
    for symptom in &trouble.symptoms {
        // A message that names nothing known is told apart by its words, but for the node's own name and numbers.
        let words = symptom.failures().next().filter(|_| symptom.subjects().is_empty()).map(|failure| {
            failure.text.replace(symptom.node.as_deref().unwrap_or("\0"), "").replace(|c: char| c.is_ascii_digit(), "")
        });
        let place = *places.entry((symptom.subjects(), words, symptom.drift.len())).or_insert(variants.len());
        if place == variants.len() {
            variants.push(Vec::new());
        }
        variants[place].push(symptom);
    }
    variants
}

/// All but the headline.
pub fn write(page: &mut ReportPage, trouble: &PoolTrouble, depth: TroubleLimits, secrets: SecretMasking) {
    let variants = variants(trouble);
    for alike in variants.iter().take(depth.items) {
        let nodes = distinct(alike.iter().filter_map(|symptom| symptom.node.as_deref()));
        let who = (trouble.symptoms.len() > 1 && !nodes.is_empty()).then(|| join_with_and(&nodes, 1));
        write_symptom(page, alike[0], who.as_deref(), nodes.len() > 1, depth, secrets);
    }
    if let Some(rest) = variants.get(depth.items..).filter(|rest| !rest.is_empty()) {
        let names = distinct(rest.iter().flat_map(|alike| alike[0].subjects().into_iter().take(1)).map(shown_name));
        let about = if names.is_empty() { String::new() } else { format!(", about {}", join_with_and(names, 3)) };
        page.paragraph(
            TextTone::Quiet,
            "",
            format!("{} more like that{about}; -o json has each.", rest.iter().map(Vec::len).sum::<usize>()),
        );
    }
    for (index, culprit) in trouble.culprits.iter().take(depth.items.saturating_add(1)).enumerate() {
        let left_out = if index == depth.items { trouble.culprits.len() - index - 1 } else { 0 };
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
        update.changes.iter().take(depth.items).for_each(|change| page.push(changes::block(change, None, room(depth))));
    }
    let advice = &trouble.advice;
    let is_for_one =
        trouble.node_names().first().is_some_and(|node| advice.commands.iter().any(|command| command.contains(node)));
    let others = if trouble.node_names().len() > 1 && is_for_one { " For the first node:" } else { "" };
    page.paragraph(TextTone::Good, "Fix:", format!("{}{others}", advice.action));
    advice.commands.iter().for_each(|command| page.push(PageBlock::Code(command.clone())));
    if !advice.risk.is_empty() {
        page.paragraph(TextTone::Warning, "Risk:", &advice.risk);
    }
}

fn room(depth: TroubleLimits) -> ChangeLimits {
    if depth.items == usize::MAX { ChangeLimits::ALL } else { ChangeLimits::TITLE_ONLY }
}

fn write_symptom(
    page: &mut ReportPage,
    symptom: &TroubleSymptom,
    who: Option<&str>,
    is_plural: bool,
    depth: TroubleLimits,
    secrets: SecretMasking,
) {
    let mut shown = String::new();
    if let Some(failure) = &symptom.reported {
        let label = who.map_or_else(
            || "It reports:".to_owned(),
            |who| format!("{who} report{}:", if is_plural { "" } else { "s" }),
        );
        shown = excerpt(failure, depth.characters, secrets);
        page.paragraph(TextTone::Plain, &label, &shown);
    }
    if let Some(observed) = &symptom.observation {
        let label = who.filter(|_| symptom.reported.is_none()).map(|who| format!("{who}:")).unwrap_or_default();
        page.paragraph(TextTone::Plain, &label, observed);
    }
    for quote in symptom.evidence.iter().take(depth.items.div_ceil(2)) {
        let times = if quote.count > 1 { format!(" {} times, last", quote.count) } else { String::new() };
        let when = quote.time.map(|time| format!("{times} at {}", super::stamp(Some(time)))).unwrap_or_default();
        let text = excerpt(&quote.failure, depth.characters, secrets);
        page.paragraph(TextTone::Plain, &format!("Logged{when}:"), &text);
        if depth.items == usize::MAX {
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
        .filter(|own| !is_shown(own))
        .map(|own| format!("{} {}", own.role.noun(), shown_name(own)))
        .collect();
    if !others.is_empty() {
        page.paragraph(TextTone::Plain, "About:", join_with_and(others, depth.items.saturating_add(2)));
    }
    if !symptom.drift.is_empty() {
        let targets = symptom.drift.iter().flat_map(|change| change.targets());
        page.paragraph(
            TextTone::Plain,
            "On its disk:",
            format!("{} from the config", pluralize(targets.count(), "difference")),
        );
        page.name_sides("config", "disk");
        let room = if depth.items == usize::MAX {
            ChangeLimits::ALL
        } else {
            ChangeLimits::brief(if symptom.drift.len() > 2 { 0 } else { depth.items * 2 })
        };
        symptom
            .drift
            .iter()
            .take(depth.items.saturating_mul(3))
            .for_each(|change| page.push(super::drift::block(change, room)));
    }
}
