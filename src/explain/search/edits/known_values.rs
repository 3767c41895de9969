//! Putting back what the bootstrap host is known to have used, and emptying a file that a cluster object feeds.
//!
//! Neither needs the templates.

use super::{Clues, Edit, Odds, Suspects};
use crate::content::{proxy, resource};
use crate::explain::input::{self, Input};
use crate::explain::known::{Known, Witness};
use crate::explain::search::draft::{Draft, Slot};
use crate::explain::search::start::Start;
use crate::generate::feeds::{self, Verbatim};
use crate::model::paths;
use crate::model::words::join_with_and;

const KIND: &str = "the bootstrap host's values";
/// Anything shorter would be found in too many places.
const SHORTEST_WORD: usize = 4;

struct Empty(Slot);

impl Edit for Empty {
    fn describe(&self) -> String {
        format!("with {} empty", self.0)
    }

    fn apply(&self, draft: &mut Draft<'_>) -> bool {
        draft.text(&self.0).is_some_and(|text| text.rewrite(""))
    }
}

fn odds_of_empty(path: &str) -> Odds {
    match path {
        paths::CLOUD_CA => Odds::Indicated,
        paths::TRUST_BUNDLE => Odds::Likely,
        paths::CLOUD_CONF | paths::INTERNAL_PULL_SECRET => Odds::Plausible,
        paths::PROXY_ENV => Odds::Rare,
        _ => Odds::Remote,
    }
}

#[derive(Clone)]
enum Use {
    File(&'static str),
    Proxy(&'static str),
    /// It stands wherever the cluster's render has this value.
    Word(String),
}

/// A value of the bootstrap host's, and the places that it reaches.
#[derive(Clone)]
struct Value {
    input: Input,
    witness: Witness,
    text: String,
    used_as: Use,
    slots: Vec<Slot>,
}

struct Restore(Vec<Value>);

impl Edit for Restore {
    fn describe(&self) -> String {
        format!(
            "with the bootstrap host's {}",
            join_with_and(self.0.iter().map(|value| format!("({})", value.input)), 3)
        )
    }

    fn evidence(&self) -> Option<String> {
        if let [only] = &self.0[..] { Some(format!("it is another in {}", only.witness.name())) } else { None }
    }

    fn apply(&self, draft: &mut Draft<'_>) -> bool {
        self.0.iter().filter(|value| value.restore(draft)).count() > 0
    }
}

impl Value {
    fn restore(&self, draft: &mut Draft<'_>) -> bool {
        let (bootstrap, mut changed) = (&self.text, false);
        for slot in &self.slots {
            let Some(text) = draft.text(slot) else { continue };
            let current = text.current().into_owned();
            changed |= match &self.used_as {
                // Templates put the value in a YAML block, which ends in one line feed or, with |-, in none.
                Use::File(_) if bootstrap.trim().is_empty() => text.rewrite(""),
                Use::File(_) if current.ends_with('\n') || current.is_empty() => {
                    text.rewrite(&format!("{}\n", bootstrap.trim_end_matches('\n')))
                }
                Use::File(_) => text.rewrite(bootstrap.trim_end_matches('\n')),
                Use::Proxy(variable) => super::proxy::set_variable(text, variable, bootstrap),
                Use::Word(cluster) => {
                    let places = current.rmatch_indices(cluster);
                    places.map(|(at, _)| text.splice(at..at + cluster.len(), bootstrap)).count() > 0
                }
            };
        }
        let fields = draft.spec.entries_mut().into_iter().flatten();
        for (_, tree) in
            fields.filter(|(_, tree)| matches!(&self.used_as, Use::Word(cluster) if tree.text() == cluster))
        {
            (*tree, changed) = (bootstrap.as_str().into(), true);
        }
        changed
    }
}

/// How a field reaches a render, with its text at bootstrap.
fn uses(known: &Known) -> Vec<(Use, String)> {
    let text = known.bootstrap.text().to_owned();
    let variable = proxy_variable(known);
    match (input::file_of(&known.field), variable) {
        (Some((path, Verbatim::Encoded(_))), _) => {
            resource::decode_base64_text(&text).map(|text| (Use::File(path), text)).into_iter().collect()
        }
        (Some((path, _)), _) => vec![(Use::File(path), text)],
        (None, Some(variable)) => vec![(Use::Proxy(variable), text)],
        (None, None) => {
            let words = known.words().into_iter().filter(|[_, cluster]| cluster.len() >= SHORTEST_WORD);
            words.map(|[bootstrap, cluster]| (Use::Word(cluster.to_owned()), bootstrap.to_owned())).collect()
        }
    }
}

fn proxy_variable(known: &Known) -> Option<&'static str> {
    let mut fields = input::PROXY_FIELDS.into_iter();
    fields
        .find(|(field, _)| known.field.is_within("proxy") && known.field.last() == *field)
        .map(|(_, variable)| variable)
}

pub fn find(start: &Start, clues: &Clues<'_>, suspects: &mut Suspects) {
    for (path, ..) in feeds::verbatim_files() {
        let has_content = start.texts.file(path).is_some_and(|original| !original.text.is_empty());
        suspects.add("emptied files", odds_of_empty(path), has_content.then(|| Empty(Slot::file(path))));
    }
    let locate = |input: Input, witness, (used_as, text): (Use, String)| {
        let holds = |slot: &Slot, text: &str| match &used_as {
            Use::File(path) => *slot == Slot::file(path),
            Use::Proxy(_) => !proxy::find_assignments(text).is_empty(),
            Use::Word(cluster) => text.contains(cluster),
        };
        let slots = start.texts.all.iter().filter(|(slot, original)| holds(slot, &original.text));
        Value { slots: slots.map(|(slot, _)| slot.clone()).collect(), input, witness, text, used_as }
    };
    let fields = clues.known.fields.iter();
    let fields =
        fields.flat_map(|known| uses(known).into_iter().map(|one| locate(known.input.clone(), known.witness, one)));
    let secrets = clues.known.pull_secrets.iter().map(|secret| {
        locate(
            Input::of_verbatim(Verbatim::PullSecret, &[]),
            Witness::Install,
            (Use::File(paths::PULL_SECRET), secret.clone()),
        )
    });
    let has_effect = |value: &Value| value.restore(&mut Draft::new(start.spec.clone(), &start.texts));
    let (direct, other): (Vec<Value>, Vec<Value>) =
        fields.chain(secrets).filter(has_effect).partition(|value| value.witness.is_direct());
    suspects.add(KIND, Odds::Indicated, direct.iter().map(|one| Restore(vec![one.clone()])));
    suspects.add(KIND, Odds::Indicated, (direct.len() > 1).then_some(Restore(direct)));
    suspects.add(KIND, Odds::Likely, other.into_iter().map(|one| Restore(vec![one])));
}
