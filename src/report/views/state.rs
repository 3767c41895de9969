//! The state of the pools, their nodes and the operator.

use crate::cluster::clock::{InputClock, format_age};
use crate::content::secrets::{SecretMasking, mark_as_input};
use crate::model::names::RenderName;
use crate::model::words::{join_present, join_with_and, pluralize, truncate_with_ellipsis};
use crate::report::page::{PageBlock, ReportPage, TextTone};
use crate::triage::TriageOutcome;
use crate::triage::state::{NodeActivity, NodeState, PoolState, RolloutPhase};

/// The verdict on a cluster in which nothing is wrong and nothing in doubt.
pub fn verdict(triage: &TriageOutcome) -> String {
    let named = |phase| join_with_and(triage.pools_in(phase).map(|pool| &pool.name), 4);
    let (updating, paused) = (named(RolloutPhase::Updating), named(RolloutPhase::Paused));
    let nodes = pluralize(triage.pools.iter().filter_map(|pool| Some(pool.progress?.1)).sum(), "node");
    let is_progressing =
        triage.operator.iter().flat_map(|own| &own.conditions).any(|own| own.name == "Progressing" && own.holds);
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
        && !triage.operator.iter().flat_map(|own| &own.conditions).any(|own| own.is_unusual())
}

/// `most` is for the pools, and for the lines on each one's nodes.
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
        let unusual = || operator.conditions.iter().filter(|own| own.is_unusual());
        let conditions =
            operator.conditions.iter().filter(|own| own.is_unusual() || own.name == "Available").map(|own| {
                let age = triage
                    .clock
                    .age(own.since)
                    .filter(|_| own.is_unusual())
                    .map(|age| format!(" for {}", format_age(age)));
                format!("{}{}{}", if own.holds { "" } else { "not " }, own.name, age.unwrap_or_default())
            });
        let tone = if unusual().any(|own| own.is_failure()) { TextTone::Bad } else { TextTone::Good };
        page.line(
            tone,
            "Operator:",
            Some(conditions.collect::<Vec<_>>().join(", "))
                .filter(|text| !text.is_empty())
                .unwrap_or("not Degraded".into()),
        );
        // A failure's message is told with its trouble.
        for condition in
            unusual().filter(|own| !own.message.is_empty() && (most == usize::MAX || !own.is_failure() && most > 2))
        {
            let message = secrets
                .mask_message(&mark_as_input(&condition.message))
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ");
            page.push(PageBlock::Item(format!(
                "{}: {}",
                condition.name,
                truncate_with_ellipsis(&message, most.saturating_mul(50))
            )));
        }
    }
}

/// Within a pool, the start of the hash tells its renders apart.
fn short(render: &str, pool: &str) -> String {
    match RenderName::parse(render) {
        Some(name) if name.pool == pool => format!("{}…", &name.hash[..8]),
        Some(name) => format!("rendered-{}-{}…", name.pool, &name.hash[..8]),
        None => render.to_owned(),
    }
}

fn write_nodes(page: &mut ReportPage, pool: &PoolState, most: usize, clock: InputClock) {
    let mut groups: Vec<Vec<&NodeState>> = Vec::new();
    let key = |node: &NodeState| (node.activity, node.from.clone(), node.to.clone(), node.is_ready, node.is_cordoned);
    // A few nodes each get a line, and of many those in one state share it.
    let has_room = pool.nodes.iter().filter(|node| node.activity != NodeActivity::Waiting).count() < most;
    for node in &pool.nodes {
        let is_merged = !has_room || node.activity == NodeActivity::Waiting && node.is_ready && !node.is_cordoned;
        match groups.iter_mut().find(|group| is_merged && key(group[0]) == key(node)) {
            Some(group) => group.push(node),
            None => groups.push(vec![node]),
        }
    }
    let rest: usize = groups.iter().skip(most).map(Vec::len).sum();
    for group in groups.iter().take(most) {
        let node = group[0];
        let [from, to] = [&node.from, &node.to].map(|render| render.as_deref().map(|render| short(render, &pool.name)));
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
