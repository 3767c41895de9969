//! The state of the pools, their nodes and the operator.

use crate::cluster::clock::{Clock, in_words};
use crate::content::secrets::{Secrets, quoted};
use crate::model::names::RenderName;
use crate::model::words::{clipped, count, joined, listed};
use crate::report::page::{Block, Page, Tone};
use crate::triage::Triage;
use crate::triage::state::{Activity, NodeState, Phase, PoolState};

/// The verdict on a cluster in which nothing is wrong and nothing in doubt.
pub fn verdict(triage: &Triage) -> String {
    let named = |phase| listed(triage.pools_in(phase).map(|pool| &pool.name), 4);
    let (updating, paused) = (named(Phase::Updating), named(Phase::Paused));
    let nodes = count(triage.pools.iter().filter_map(|pool| Some(pool.progress?.1)).sum(), "node");
    let is_progressing =
        triage.operator.iter().flat_map(|own| &own.conditions).any(|own| own.name == "Progressing" && own.holds);
    match (updating.is_empty(), paused.is_empty()) {
        (false, true) => format!("Updating: {updating}. Nothing is stuck."),
        (false, false) => format!("Updating: {updating}. Paused: {paused}. Nothing is stuck."),
        (true, false) => format!("Paused: {paused}. Nothing is stuck."),
        (true, true) if is_progressing => "Updating: the operator itself. Nothing is stuck.".to_owned(),
        (true, true) if !triage.notes.is_empty() => {
            format!("Up to date: {nodes} in {}. Nothing is stuck.", count(triage.pools.len(), "pool"))
        }
        (true, true) => format!(
            "Healthy: {nodes} in {}, all up to date, and no render is missing.",
            count(triage.pools.len(), "pool")
        ),
    }
}

/// Whether the verdict says all that there is to say.
pub fn is_plain(triage: &Triage) -> bool {
    triage.pools.iter().all(|pool| pool.phase == Phase::Healthy && pool.nodes.is_empty())
        && !triage.operator.iter().flat_map(|own| &own.conditions).any(|own| own.is_unusual())
}

/// `most` is for the pools, and for the lines on each one's nodes.
pub fn write(page: &mut Page, triage: &Triage, most: usize, secrets: Secrets) {
    let mut pools: Vec<&PoolState> = triage.pools.iter().collect();
    pools.sort_by_key(|pool| std::cmp::Reverse(pool.phase));
    let rest = pools.split_off(pools.len().min(most.saturating_mul(2).max(3)));
    for pool in pools {
        let tone = match pool.phase {
            Phase::Healthy => Tone::Good,
            Phase::Stuck => Tone::Bad,
            Phase::Paused | Phase::Updating | Phase::Unknown => Tone::Warning,
        };
        let facts = [
            (pool.phase != Phase::Unknown).then(|| pool.phase.word().to_owned()),
            (pool.is_paused && pool.phase != Phase::Paused).then(|| "paused".to_owned()),
            pool.progress.map(|(updated, total)| format!("{updated} of {total} updated")),
            pool.target.as_ref().map(|target| format!("target {target}")),
        ];
        page.line(tone, &format!("Pool {}:", pool.name), joined(facts, ", "));
        write_nodes(page, pool, most, triage.clock);
    }
    if let Some(worst) = rest.first() {
        let phase = if rest.iter().all(|pool| pool.phase == worst.phase) { "all" } else { "the worst" };
        page.line(Tone::Quiet, "", format!("And {} more, {phase} {}.", count(rest.len(), "pool"), worst.phase.word()));
    }
    if let Some(operator) = &triage.operator {
        let unusual = || operator.conditions.iter().filter(|own| own.is_unusual());
        let conditions =
            operator.conditions.iter().filter(|own| own.is_unusual() || own.name == "Available").map(|own| {
                let age = triage
                    .clock
                    .age(own.since)
                    .filter(|_| own.is_unusual())
                    .map(|age| format!(" for {}", in_words(age)));
                format!("{}{}{}", if own.holds { "" } else { "not " }, own.name, age.unwrap_or_default())
            });
        let tone = if unusual().any(|own| own.is_failure()) { Tone::Bad } else { Tone::Good };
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
            let message = secrets.message(&quoted(&condition.message)).split_whitespace().collect::<Vec<_>>().join(" ");
            page.push(Block::Item(format!("{}: {}", condition.name, clipped(&message, most.saturating_mul(50)))));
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

fn write_nodes(page: &mut Page, pool: &PoolState, most: usize, clock: Clock) {
    let mut groups: Vec<Vec<&NodeState>> = Vec::new();
    let key = |node: &NodeState| (node.activity, node.from.clone(), node.to.clone(), node.is_ready, node.is_cordoned);
    // A few nodes each get a line, and of many those in one state share it.
    let has_room = pool.nodes.iter().filter(|node| node.activity != Activity::Waiting).count() < most;
    for node in &pool.nodes {
        let is_merged = !has_room || node.activity == Activity::Waiting && node.is_ready && !node.is_cordoned;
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
            let age = clock.age(Some(since)).map(|age| format!(" ({})", in_words(age)));
            format!("since {}{}", since.strftime("%F %R"), age.unwrap_or_default())
        });
        let facts = [
            Some(node.activity.word().to_owned()),
            (!node.is_ready).then(|| "NotReady".to_owned()),
            node.is_cordoned.then(|| "cordoned".to_owned()),
            if from == to { from.map(|from| format!("on {from}")) } else { Some(joined([from, to], " → ")) },
            since,
        ];
        let names = if most == usize::MAX || group.len() <= 2 {
            listed(group.iter().map(|node| &node.name), most)
        } else {
            format!("{} and {} more", node.name, group.len() - 1)
        };
        page.push(Block::Item(format!("{names}: {}", joined(facts, ", "))));
    }
    if rest > 0 && most > 0 {
        page.push(Block::Item(format!("and {} in other states", count(rest, "node"))));
    }
}
