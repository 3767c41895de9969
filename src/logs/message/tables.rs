//! The rows of `oc get mcp` and `oc get co`, as people paste them.

use crate::model::names::RenderName;

/// What a pool says of its nodes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub machines: usize,
    pub ready: usize,
    pub updated: usize,
    pub degraded: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PoolRow {
    pub name: String,
    pub is_updated: bool,
    pub is_updating: bool,
    pub is_degraded: bool,
    pub counts: Option<Counts>,
}

/// The row of any ClusterOperator.
pub struct OperatorRow<'a> {
    pub name: &'a str,
    pub is_failing: bool,
    pub message: &'a str,
}

/// A name, perhaps a render or a version, three conditions, and the rest.
type Cells<'a> = (&'a str, Option<&'a str>, [&'a str; 3], Vec<&'a str>);

fn cells(line: &str) -> Option<Cells<'_>> {
    let words: Vec<&str> = line.split_whitespace().take(12).collect();
    let is_status = |word: &&str| matches!(*word, "True" | "False" | "Unknown");
    let at = words.iter().take(3).position(is_status).filter(|at| *at > 0)?;
    let conditions: [&str; 3] = words.get(at..at + 3)?.try_into().ok()?;
    // `oc get co,mcp` puts the kind before each name.
    let name = words[0].rsplit('/').next()?;
    conditions.iter().all(is_status).then(|| (name, (at == 2).then(|| words[1]), conditions, words[at + 3..].to_vec()))
}

pub fn pool_row(line: &str) -> Option<PoolRow> {
    let (name, config, [updated, updating, degraded], rest) = cells(line)?;
    let numbers: Vec<usize> = rest.iter().map_while(|word| word.parse().ok()).collect();
    let counts = match numbers[..] {
        [machines, ready, updated, degraded] => Some(Counts { machines, ready, updated, degraded }),
        _ => None,
    };
    (counts.is_some() || config.and_then(RenderName::parse).is_some()).then(|| PoolRow {
        name: name.to_owned(),
        is_updated: updated == "True",
        is_updating: updating == "True",
        is_degraded: degraded == "True",
        counts,
    })
}

pub fn operator_row(line: &str) -> Option<OperatorRow<'_>> {
    let (name, version, [available, _, degraded], _) = cells(line)?;
    // The message follows the conditions and their age.
    let skip_word =
        |rest: &'_ str| rest.trim_start().find(' ').map_or(rest.len(), |at| at + rest.len() - rest.trim_start().len());
    let message = (0..5 + usize::from(version.is_some())).fold(line, |rest, _| &rest[skip_word(rest)..]);
    Some(OperatorRow { name, is_failing: available == "False" || degraded == "True", message: message.trim() })
}
