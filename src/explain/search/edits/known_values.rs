//! Putting back what the bootstrap host is known to have used, and emptying a file that a cluster object feeds.

use super::{Clues, Edit, Odds, Suspects};
use crate::content::proxy;
use crate::explain::bootstrap_values::{BootstrapValue, Use};
use crate::explain::search::draft::{Draft, Slot};
use crate::explain::search::start::Start;
use crate::model::paths;
use crate::model::words::listed;

const FED_FILES: [(&str, Odds); 8] = [
    (paths::CLOUD_CA, Odds::Indicated),
    (paths::TRUST_BUNDLE, Odds::Likely),
    (paths::CLOUD_CONF, Odds::Plausible),
    (paths::INTERNAL_PULL_SECRET, Odds::Plausible),
    (paths::PROXY_ENV, Odds::Rare),
    (paths::KUBELET_CA, Odds::Remote),
    (paths::ROOT_CA, Odds::Remote),
    (paths::PULL_SECRET, Odds::Remote),
];

struct Empty(Slot);

impl Edit for Empty {
    fn describe(&self) -> String {
        format!("with {} empty", self.0)
    }

    fn apply(&self, draft: &mut Draft<'_>) -> bool {
        draft.text(&self.0).is_some_and(|text| text.rewrite(""))
    }
}

/// The places that a value reaches.
#[derive(Clone)]
struct Known {
    value: BootstrapValue,
    slots: Vec<Slot>,
}

struct Restore(Vec<Known>);

impl Edit for Restore {
    fn describe(&self) -> String {
        format!("with the bootstrap host's {}", listed(self.0.iter().map(|known| &known.value.field), 3))
    }

    fn apply(&self, draft: &mut Draft<'_>) -> bool {
        self.0.iter().filter(|known| known.restore(draft)).count() > 0
    }
}

impl Known {
    fn restore(&self, draft: &mut Draft<'_>) -> bool {
        let BootstrapValue { bootstrap, used_as, .. } = &self.value;
        let mut changed = false;
        for slot in &self.slots {
            let Some(text) = draft.text(slot) else { continue };
            let current = text.current().into_owned();
            changed |= match used_as {
                // Templates put the value in a YAML block, which ends in one line feed or, with |-, in none.
                Use::File(_) if bootstrap.trim().is_empty() => text.rewrite(""),
                Use::File(_) if current.ends_with('\n') || current.is_empty() => {
                    text.rewrite(&format!("{}\n", bootstrap.trim_end_matches('\n')))
                }
                Use::File(_) => text.rewrite(bootstrap.trim_end_matches('\n')),
                Use::Proxy(variable) => super::proxy::set_variable(text, variable, bootstrap),
                Use::Word(cluster) => {
                    current
                        .rmatch_indices(cluster)
                        .map(|(at, _)| text.splice(at..at + cluster.len(), bootstrap))
                        .count()
                        > 0
                }
            };
        }
        let fields = draft.spec.entries_mut().into_iter().flatten();
        for (_, tree) in fields.filter(|(_, tree)| matches!(used_as, Use::Word(cluster) if tree.text() == cluster)) {
            (*tree, changed) = (bootstrap.as_str().into(), true);
        }
        changed
    }
}

pub fn find(start: &Start, clues: &Clues<'_>, suspects: &mut Suspects) {
    for (path, odds) in FED_FILES {
        let has_content = start.texts.file(path).is_some_and(|original| !original.text.is_empty());
        suspects.add("emptied files", odds, has_content.then(|| Empty(Slot::file(path))));
    }
    let locate = |value: &BootstrapValue| {
        let holds = |slot: &Slot, text: &str| match &value.used_as {
            Use::File(path) => *slot == Slot::file(path),
            Use::Proxy(_) => !proxy::assignments(text).is_empty(),
            Use::Word(cluster) => text.contains(cluster),
        };
        let slots = start.texts.all.iter().filter(|(slot, original)| holds(slot, &original.text));
        Known { value: value.clone(), slots: slots.map(|(slot, _)| slot.clone()).collect() }
    };
    let has_effect = |known: &Known| known.restore(&mut Draft::new(start.spec.clone(), &start.texts));
    let known: Vec<Known> = clues.bootstrap_values.iter().map(locate).filter(has_effect).collect();
    suspects.add("the bootstrap host's values", Odds::Indicated, known.iter().map(|one| Restore(vec![one.clone()])));
    suspects.add("the bootstrap host's values", Odds::Indicated, (known.len() > 1).then_some(Restore(known)));
}
