//! What there is to say without the cluster's renders: the errors in an install, and a pasted diff.

use crate::diff::patch::Patch;
use crate::explain::Obstacle;
use crate::model::words::count;
use crate::report::page::{Block, Page, Tone};
use crate::report::views::changes::{self, Room};

pub fn obstacles(page: &mut Page, obstacles: &[Obstacle], most_changes: usize) {
    if obstacles.is_empty() {
        return;
    }
    page.gap();
    page.push(Block::Verdict(Tone::Bad, format!("install: {} in its manifests", count(obstacles.len(), "error"))));
    let shown = obstacles.len().min(most_changes.div_ceil(3));
    for obstacle in &obstacles[..shown] {
        let object = obstacle.object.as_ref().map(|object| format!("{object}: ")).unwrap_or_default();
        page.gap();
        page.paragraph(Tone::Bad, "Error:", format!("{object}{} [{}]", obstacle.message, obstacle.rule));
        page.push(Block::Aside(format!("In {}", obstacle.origin)));
        page.paragraph(Tone::Good, "Fix:", &obstacle.fix);
    }
    page.gap();
    page.paragraph(Tone::Quiet, "", "`mclens check` on the same inputs shows every finding, with its lines.");
}

pub fn pasted(page: &mut Page, file: &str, patch: &Patch, most_changes: usize, room: Room) {
    let changes = &patch.comparison.changes;
    page.gap();
    page.name_sides("Old", "New");
    page.paragraph(
        Tone::Warning,
        "Pasted diff, not proven:",
        format!(
            "{file} shows {}. If it was made against a later render, some are no cause; a must-gather tells which.",
            count(changes.len(), "change")
        ),
    );
    changes.iter().take(most_changes).for_each(|change| page.push(changes::block(change, None, room)));
    if changes.len() > most_changes {
        page.push(Block::Aside(format!(
            "… and {} more; `mclens diff FILE` shows them all.",
            changes.len() - most_changes
        )));
    }
}
