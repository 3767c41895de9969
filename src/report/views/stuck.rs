//! This file lays out the part of `explain`'s report that is about troubles. Each fault comes with its cause and its
//! fix, and the lists of pools and nodes come last.

use super::state;
use super::trouble::{self, TroubleLimits};
use crate::content::secrets::SecretMasking;
use crate::explain::Explanation;
use crate::report::page::{PageBlock, ReportPage, TextTone};
use crate::triage::TriageOutcome;

/// Past this many, the troubles that are not told in full are only counted.
const MOST_HEADLINES: usize = 5;

/// How much to show of the troubles and of the cluster's state.
#[derive(Clone, Copy)]
pub struct StuckLayout {
    /// How many troubles are described in full. The others get a line each.
    pub troubles: usize,
    pub trouble_limits: TroubleLimits,
    /// How many lines are spent on each pool's nodes.
    pub nodes: usize,
}

/// Writes each trouble, and then the state of the pools.
pub fn write(
    page: &mut ReportPage,
    triage: &TriageOutcome,
    explanation: &Explanation,
    layout: StuckLayout,
    secrets: SecretMasking,
) {
    let troubles = &triage.troubles;
    let has_several = troubles.len() > 1;
    page.gap();
    if has_several {
        page.push(PageBlock::Verdict(TextTone::Bad, format!("There are {} separate faults.", troubles.len())));
    } else if let Some(only) = troubles.first() {
        page.push(PageBlock::Verdict(TextTone::Bad, trouble::headline(only)));
    }
    let (in_full, rest) = troubles.split_at(troubles.len().min(layout.troubles));
    for (index, trouble) in in_full.iter().enumerate() {
        page.gap();
        if has_several {
            page.push(PageBlock::Heading(format!("Fault {}. {}", index + 1, trouble::headline(trouble))));
        }
        trouble::write(page, trouble, triage.clock, layout.trouble_limits, secrets);
    }
    page.gap();
    if has_several {
        for trouble in rest.iter().take(MOST_HEADLINES) {
            page.line(TextTone::Bad, "Also:", trouble::headline(trouble));
        }
    }
    if !rest.is_empty() {
        let unnamed = rest.len().saturating_sub(MOST_HEADLINES);
        let more = if unnamed > 0 { format!("There are {unnamed} more. ") } else { String::new() };
        page.line(TextTone::Quiet, "", format!("{more}Add `-o markdown` to see every fault with its fix."));
    }
    page.gap();
    state::write(page, triage, layout.nodes, secrets);
    let has_nodes = triage.pools.iter().any(|pool| pool.target.is_some() || !pool.nodes.is_empty());
    if !explanation.has_findings() && explanation.caveats.is_empty() && has_nodes {
        page.paragraph(TextTone::Plain, "", "No render is missing.");
    }
}
