//! This file describes the state of the pools, their nodes, the operator and any upgrade, for `explain`.

use crate::cluster::clock::{InputClock, format_age};
use crate::content::secrets::SecretMasking;
use crate::model::names::RenderName;
use crate::model::words::{join_present, join_with_and, pluralize, truncate_with_ellipsis};
use crate::report::page::{PageBlock, ReportPage, TextTone};
use crate::triage::TriageOutcome;
use crate::triage::conditions::ObjectCondition;
use crate::triage::state::{NodeActivity, NodeState, OperatorState, PoolState, RolloutPhase};
use crate::triage::upgrade::ClusterUpgrade;

/// Returns the verdict on a cluster in which nothing is wrong and nothing is in doubt.
pub fn verdict(triage: &TriageOutcome) -> String {
    let nodes = pluralize(triage.pools.iter().filter_map(|pool| Some(pool.progress?.1)).sum(), "node");
    let pools = pluralize(triage.pools.len(), "pool");
    if is_plain(triage) && triage.notes.is_empty() {
        return format!("Healthy: {nodes} in {pools}, all up to date, and no render is missing.");
    }
    let mut sentences = Vec::new();
    if let Some(upgrade) = &triage.version.upgrade {
        sentences.push(describe_upgrade(upgrade));
    }
    for (phase, label) in [(RolloutPhase::Updating, "Updating"), (RolloutPhase::Paused, "Paused")] {
        let names = join_with_and(triage.pools_in(phase).map(|pool| &pool.name), 4);
        if !names.is_empty() {
            sentences.push(format!("{label}: {names}."));
        }
    }
    if sentences.is_empty() {
        let is_progressing = triage.operator.as_ref().and_then(OperatorState::progress).is_some();
        sentences.push(if is_progressing {
            "Updating: the operator itself.".to_owned()
        } else {
            format!("Up to date: {nodes} in {pools}.")
        });
    }
    // mclens does not look at the other operators, so it cannot speak for an upgrade as a whole.
    let all_clear = if triage.version.upgrade.is_some() { "No pool is stuck" } else { "Nothing is stuck" };
    // The operator forbids upgrades during every update of a pool, which is no news beside that update.
    let is_updating = triage.pools_in(RolloutPhase::Updating).next().is_some();
    let is_routine = |condition: &&ObjectCondition| is_updating && condition.reason == "PoolUpdating";
    let warning = triage.conditions.iter().map(|unusual| &unusual.condition).find(|condition| !is_routine(condition));
    sentences.push(match (triage.version.failure(), warning) {
        (Some(failure), _) => format!("No pool is stuck, but the ClusterVersion reports {}.", failure.label()),
        (None, Some(warning)) => {
            format!("{all_clear}, but {} {} reports {}.", warning.kind, warning.object, warning.label())
        }
        (None, None) => format!("{all_clear}."),
    });
    sentences.join(" ")
}

/// Returns a phrase such as "from 4.17.9 to 4.18.2", or `None` for an install.
fn describe_versions(upgrade: &ClusterUpgrade) -> Option<String> {
    let from = upgrade.from.as_ref()?;
    let to = &upgrade.to;
    Some(if from == to {
        format!("to another release image of {to}")
    } else if upgrade.is_from_unfinished {
        format!("from an unfinished {from} to {to}")
    } else {
        format!("from {from} to {to}")
    })
}

fn describe_upgrade(upgrade: &ClusterUpgrade) -> String {
    let what = match describe_versions(upgrade) {
        Some(versions) => format!("The cluster is upgrading {versions}"),
        None => format!("The install of {} has not finished", upgrade.to),
    };
    if upgrade.waits_for.is_empty() {
        format!("{what}.")
    } else {
        format!("{what}, and waits for {}.", join_with_and(&upgrade.waits_for, 3))
    }
}

/// Whether the verdict says all that there is to say.
pub fn is_plain(triage: &TriageOutcome) -> bool {
    triage.pools.iter().all(|pool| pool.phase == RolloutPhase::Healthy && pool.nodes.is_empty())
        && triage.operator.as_ref().and_then(OperatorState::progress).is_none()
        && triage.conditions.is_empty()
        && triage.version.upgrade.is_none()
        && triage.version.conditions.is_empty()
}

/// Writes a line for each pool, the worst first, then the operator, any upgrade and other unusual conditions. `most`
/// limits the lines on each pool's nodes, and with it how many pools and how much of each message are shown.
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
    let writer = ConditionWriter { clock: triage.clock, most, secrets };
    if let Some(operator) = &triage.operator {
        writer.write_operator(page, operator);
    }
    writer.write_cluster_version(page, triage);
    writer.write_untold(page, triage);
}

/// Writes the conditions of the operator and of its objects.
struct ConditionWriter {
    clock: InputClock,
    /// The limit on lists, which is `usize::MAX` in a full report.
    most: usize,
    secrets: SecretMasking,
}

impl ConditionWriter {
    /// Whether there is room for more than the names of the conditions.
    fn has_room(&self) -> bool {
        self.most > 2
    }

    /// Returns the condition with its status, reason, age and message.
    fn describe_in_full(&self, condition: &ObjectCondition) -> String {
        describe_condition(condition, self.clock, self.most.max(2).saturating_mul(50), self.secrets)
    }

    /// Writes whether the ClusterOperator is Available, and its unusual conditions.
    fn write_operator(&self, page: &mut ReportPage, operator: &OperatorState) {
        let concerning = operator.conditions.iter().filter(|condition| condition.concern.is_some());
        let unusual: Vec<&ObjectCondition> = concerning.chain(operator.progress()).collect();
        let available =
            operator.conditions.iter().find(|condition| condition.name == "Available" && condition.concern.is_none());
        let mut summary: Vec<String> = available.iter().map(|condition| condition.label()).collect();
        summary.extend(unusual.iter().map(|condition| condition.describe(self.clock)));
        if summary.is_empty() {
            summary.push("no condition reports a failure".to_owned());
        }
        let tone = if unusual.iter().any(|condition| condition.is_failure()) { TextTone::Bad } else { TextTone::Good };
        page.paragraph(tone, "Operator:", summary.join(", "));
        for condition in unusual.into_iter().filter(|condition| !condition.message.is_empty()) {
            // A failure's message is shown with its trouble, so only the full report repeats it here.
            let fits_brief_report = !condition.is_failure() && self.has_room();
            if self.most == usize::MAX || fits_brief_report {
                let message = shorten_message(condition, self.most.saturating_mul(50), self.secrets);
                page.push(PageBlock::Item(format!("{}: {message}", condition.label())));
            }
        }
    }

    /// Writes the upgrade that is under way, and whatever the ClusterVersion reports as failing.
    fn write_cluster_version(&self, page: &mut ReportPage, triage: &TriageOutcome) {
        if let Some(upgrade) = &triage.version.upgrade {
            let (label, versions) = match describe_versions(upgrade) {
                Some(versions) => ("Upgrade:", versions),
                None => ("Install:", format!("{}, not finished", upgrade.to)),
            };
            let age = self.clock.age(upgrade.since).map(|age| format!("begun {} ago", format_age(age)));
            let awaited = join_with_and(&upgrade.waits_for, self.most.max(2));
            let wait = (!awaited.is_empty()).then(|| format!("waits for {awaited}"));
            page.paragraph(TextTone::Warning, label, join_present([Some(versions), age, wait], ", "));
        }
        for condition in &triage.version.conditions {
            if condition.concern.is_some() {
                page.paragraph(TextTone::Warning, "ClusterVersion:", self.describe_in_full(condition));
            } else if self.has_room() && !condition.message.is_empty() {
                page.push(PageBlock::Item(shorten_message(condition, self.most.saturating_mul(50), self.secrets)));
            }
        }
    }

    /// Writes the unusual conditions of which the report has said nothing yet.
    fn write_untold(&self, page: &mut ReportPage, triage: &TriageOutcome) {
        let untold = triage.conditions.iter().filter(|unusual| !unusual.is_told);
        let mut shown: Vec<&ObjectCondition> = untold.map(|unusual| &unusual.condition).collect();
        shown.sort_by_key(|condition| !condition.is_failure());
        let rest = shown.split_off(shown.len().min(self.most));
        for condition in shown {
            let label = format!("{} {}:", condition.kind, condition.object);
            page.paragraph(TextTone::Warning, &label, self.describe_in_full(condition));
        }
        if !rest.is_empty() {
            let count = pluralize(rest.len(), "more unusual condition");
            page.line(TextTone::Quiet, "", format!("Add `-o markdown` to see {count}."));
        }
    }
}

/// Returns the condition with its status, reason and age, and then up to `characters` of its message.
pub fn describe_condition(
    condition: &ObjectCondition,
    clock: InputClock,
    characters: usize,
    secrets: SecretMasking,
) -> String {
    let message = (!condition.message.is_empty()).then(|| shorten_message(condition, characters, secrets));
    join_present([Some(condition.describe(clock)), message], ": ")
}

/// Returns the condition's message on one line. It is masked before it is cut, since a cut could hide what marks a
/// secret as one.
fn shorten_message(condition: &ObjectCondition, characters: usize, secrets: SecretMasking) -> String {
    let masked = secrets.mask_message(&condition.message.to_string());
    truncate_with_ellipsis(&masked.split_whitespace().collect::<Vec<_>>().join(" "), characters)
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
