//! This file describes the state of the pools, their nodes and the operator, for `explain`.

use crate::cluster::clock::{InputClock, format_age};
use crate::content::secrets::SecretMasking;
use crate::model::names::RenderName;
use crate::model::words::{join_present, join_with_and, pluralize, truncate_with_ellipsis};
use crate::report::page::{PageBlock, ReportPage, TextTone};
use crate::triage::TriageOutcome;
use crate::triage::state::{ClusterOperatorCondition, NodeActivity, NodeState, PoolState, RolloutPhase};

/// Returns the verdict on a cluster in which nothing is wrong and nothing is in doubt.
pub fn verdict(triage: &TriageOutcome) -> String {
    let pool_names = |phase| join_with_and(triage.pools_in(phase).map(|pool| &pool.name), 4);
    let updating = pool_names(RolloutPhase::Updating);
    let paused = pool_names(RolloutPhase::Paused);
    let nodes = pluralize(triage.pools.iter().filter_map(|pool| Some(pool.progress?.1)).sum(), "node");
    let is_progressing = triage
        .operator
        .iter()
        .flat_map(|operator| &operator.conditions)
        .any(|condition| condition.name == "Progressing" && condition.holds);
    match (updating.is_empty(), paused.is_empty()) {
        (false, true) => format!("Updating: {updating}. Nothing is stuck."),
        (false, false) => format!("Updating: {updating}. Paused: {paused}. Nothing is stuck."),
        (true, false) => format!("Paused: {paused}. Nothing is stuck."),
        (true, true) if is_progressing => "Updating: the operator itself. Nothing is stuck.".to_owned(),
        (true, true) if !triage.notes.is_empty() => {
            format!("Up to date: {nodes} in {}. Nothing is stuck.", pluralize(triage.pools.len(), "pool"))
        }
        (true, true) => format!(
            "Healthy: {nodes} in {}, all up to date, and no render is missing.",
            pluralize(triage.pools.len(), "pool")
        ),
    }
}

/// Whether the verdict says all that there is to say.
pub fn is_plain(triage: &TriageOutcome) -> bool {
    triage.pools.iter().all(|pool| pool.phase == RolloutPhase::Healthy && pool.nodes.is_empty())
        && !triage.operator.iter().flat_map(|operator| &operator.conditions).any(|condition| condition.is_unusual())
}

/// Writes a line for each pool, the worst first, and one for the operator. `most` limits the lines on each pool's
/// nodes, and with it how many pools and how much of each message are shown.
pub fn write(page: &mut ReportPage, triage: &TriageOutcome, most: usize, secrets: SecretMasking) {
    let mut pools: Vec<&PoolState> = triage.pools.iter().collect();
    pools.sort_by_key(|pool| std::cmp::Reverse(pool.phase));
    let rest = pools.split_off(pools.len().min(most.saturating_mul(2).max(3)));
    for pool in pools {
        let tone = match pool.phase {
            RolloutPhase::Healthy => TextTone::Good,
            RolloutPhase::Stuck => TextTone::Bad,
            RolloutPhase::Paused | RolloutPhase::Updating | RolloutPhase::Unknown => TextTone::Warning,
        };
        let facts = [
            (pool.phase != RolloutPhase::Unknown).then(|| pool.phase.label().to_owned()),
            (pool.is_paused && pool.phase != RolloutPhase::Paused).then(|| "paused".to_owned()),
            pool.progress.map(|(updated, total)| format!("{updated} of {total} updated")),
            pool.target.as_ref().map(|target| format!("target {target}")),
        ];
        page.line(tone, &format!("Pool {}:", pool.name), join_present(facts, ", "));
        write_nodes(page, pool, most, triage.clock);
    }
    if let Some(worst) = rest.first() {
        let phase = if rest.iter().all(|pool| pool.phase == worst.phase) { "all" } else { "the worst" };
        page.line(
            TextTone::Quiet,
            "",
            format!("And {} more, {phase} {}.", pluralize(rest.len(), "pool"), worst.phase.label()),
        );
    }
    if let Some(operator) = &triage.operator {
        write_operator(page, &operator.conditions, triage.clock, most, secrets);
    }
}

/// Writes whether the ClusterOperator is Available, and its unusual conditions with their messages.
fn write_operator(
    page: &mut ReportPage,
    conditions: &[ClusterOperatorCondition],
    clock: InputClock,
    most: usize,
    secrets: SecretMasking,
) {
    let unusual = || conditions.iter().filter(|condition| condition.is_unusual());
    let shown = conditions.iter().filter(|condition| condition.is_unusual() || condition.name == "Available");
    let summary = shown.map(|condition| describe_condition(condition, clock)).collect::<Vec<_>>().join(", ");
    let tone = if unusual().any(ClusterOperatorCondition::is_failure) { TextTone::Bad } else { TextTone::Good };
    page.line(tone, "Operator:", if summary.is_empty() { "not Degraded" } else { &summary });
    for condition in unusual().filter(|condition| !condition.message.is_empty()) {
        // A failure's message is shown with its trouble, so only the full report repeats it here.
        let fits_brief_report = !condition.is_failure() && most > 2;
        if most == usize::MAX || fits_brief_report {
            let masked = secrets.mask_message(&condition.message.to_string());
            let one_line = masked.split_whitespace().collect::<Vec<_>>().join(" ");
            let message = truncate_with_ellipsis(&one_line, most.saturating_mul(50));
            page.push(PageBlock::Item(format!("{}: {message}", condition.name)));
        }
    }
}

/// Names a condition, and for an unusual one says how long it has held.
fn describe_condition(condition: &ClusterOperatorCondition, clock: InputClock) -> String {
    let negation = if condition.holds { "" } else { "not " };
    match clock.age(condition.since) {
        Some(age) if condition.is_unusual() => format!("{negation}{} for {}", condition.name, format_age(age)),
        _ => format!("{negation}{}", condition.name),
    }
}

/// Shortens a render's name to the start of its hash, which tells the renders of one pool apart.
fn shorten_render_name(render: &str, pool: &str) -> String {
    match RenderName::parse(render) {
        Some(name) if name.pool == pool => format!("{}…", &name.hash[..8]),
        Some(name) => format!("rendered-{}-{}…", name.pool, &name.hash[..8]),
        None => render.to_owned(),
    }
}

fn write_nodes(page: &mut ReportPage, pool: &PoolState, most: usize, clock: InputClock) {
    let mut groups: Vec<Vec<&NodeState>> = Vec::new();
    let key = |node: &NodeState| (node.activity, node.from.clone(), node.to.clone(), node.is_ready, node.is_cordoned);
    // If there are few nodes, each gets a line. Otherwise the nodes that are in the same state share one.
    let has_room = pool.nodes.iter().filter(|node| node.activity != NodeActivity::Waiting).count() < most;
    for node in &pool.nodes {
        let is_only_waiting = node.activity == NodeActivity::Waiting && node.is_ready && !node.is_cordoned;
        let is_merged = !has_room || is_only_waiting;
        match groups.iter_mut().find(|group| is_merged && key(group[0]) == key(node)) {
            Some(group) => group.push(node),
            None => groups.push(vec![node]),
        }
    }
    let rest: usize = groups.iter().skip(most).map(Vec::len).sum();
    for group in groups.iter().take(most) {
        let node = group[0];
        let [from, to] = [&node.from, &node.to]
            .map(|render| render.as_deref().map(|render| shorten_render_name(render, &pool.name)));
        let since = group.iter().filter_map(|node| node.since).min().map(|since| {
            let age = clock.age(Some(since)).map(|age| format!(" ({})", format_age(age)));
            format!("since {}{}", since.strftime("%F %R"), age.unwrap_or_default())
        });
        let facts = [
            Some(node.activity.label().to_owned()),
            (!node.is_ready).then(|| "NotReady".to_owned()),
            node.is_cordoned.then(|| "cordoned".to_owned()),
            if from == to { from.map(|from| format!("on {from}")) } else { Some(join_present([from, to], " → ")) },
            since,
        ];
        let names = if most == usize::MAX || group.len() <= 2 {
            join_with_and(group.iter().map(|node| &node.name), most)
        } else {
            format!("{} and {} more", node.name, group.len() - 1)
        };
        page.push(PageBlock::Item(format!("{names}: {}", join_present(facts, ", "))));
    }
    if rest > 0 && most > 0 {
        page.push(PageBlock::Item(format!("and {} in other states", pluralize(rest, "node"))));
    }
}
