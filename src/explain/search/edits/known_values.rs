//! Finds the edits that put back a value which the bootstrap host is known to have used, or that empty a file which a
//! cluster object feeds. Neither needs the templates.

use super::{Clues, Edit, Odds, Suspects};
use crate::content::{proxy, resource};
use crate::explain::input::{self, Input};
use crate::explain::known::{Known, Witness};
use crate::explain::search::draft::{Draft, Slot};
use crate::explain::search::start::Start;
use crate::explain::search::text::Text;
use crate::generate::feeds::{self, Verbatim};
use crate::model::paths;
use crate::model::words::join_with_and;

const KIND: &str = "the bootstrap host's values";
/// The shortest value that is replaced throughout a render. Anything shorter would be found in too many places.
const SHORTEST_WORD: usize = 4;

/// An edit that empties one file.
struct Empty(Slot);

impl Edit for Empty {
    fn describe(&self) -> String {
        format!("with {} empty", self.0)
    }

    fn apply(&self, draft: &mut Draft<'_>) -> bool {
        draft.text(&self.0).is_some_and(|text| text.rewrite(""))
    }
}

/// Returns how likely it is that the bootstrap host had nothing to put in the file at `path`.
fn odds_of_empty(path: &str) -> Odds {
    match path {
        paths::CLOUD_CA => Odds::Indicated,
        paths::TRUST_BUNDLE => Odds::Likely,
        paths::CLOUD_CONF | paths::INTERNAL_PULL_SECRET => Odds::Plausible,
        paths::PROXY_ENV => Odds::Rare,
        _ => Odds::Remote,
    }
}

/// How a value shows in a render.
#[derive(Clone)]
enum Use {
    /// It is the whole content of the file at this path.
    File(&'static str),
    /// It is assigned to this proxy variable.
    Proxy(&'static str),
    /// It stands wherever the cluster's render has this text.
    Word(String),
}

/// A value that the bootstrap host used, and the places in the render that it reaches.
#[derive(Clone)]
struct Value {
    input: Input,
    witness: Witness,
    text: String,
    used_as: Use,
    slots: Vec<Slot>,
}

/// An edit that puts one or more bootstrap values back.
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
        let mut changed = false;
        for value in &self.0 {
            changed |= value.restore(draft);
        }
        changed
    }
}

impl Value {
    /// Finds the places in the start's render that a value reaches.
    fn locate(start: &Start, input: Input, witness: Witness, used_as: Use, text: String) -> Self {
        let is_reached = |location: &Slot, text: &str| match &used_as {
            Use::File(path) => *location == Slot::file(path),
            Use::Proxy(_) => !proxy::find_assignments(text).is_empty(),
            Use::Word(cluster) => text.contains(cluster),
        };
        let reached = start.texts.all.iter().filter(|(location, original)| is_reached(location, &original.text));
        Self { slots: reached.map(|(location, _)| location.clone()).collect(), input, witness, text, used_as }
    }

    /// Writes the value in every place that it reaches. Returns whether that changed anything.
    fn restore(&self, draft: &mut Draft<'_>) -> bool {
        let mut changed = false;
        for location in &self.slots {
            if let Some(text) = draft.text(location) {
                changed |= self.restore_in(text);
            }
        }
        // The value may also be a whole field of the spec, such as `osImageURL`.
        if let Use::Word(cluster) = &self.used_as {
            for (_, field) in draft.spec.entries_mut().into_iter().flatten() {
                if field.text() == cluster {
                    *field = self.text.as_str().into();
                    changed = true;
                }
            }
        }
        changed
    }

    fn restore_in(&self, text: &mut Text) -> bool {
        let bootstrap = &self.text;
        let current = text.current().into_owned();
        match &self.used_as {
            Use::File(_) if bootstrap.trim().is_empty() => text.rewrite(""),
            // Templates put the value in a YAML block, which ends in one line feed or, with |-, in none.
            Use::File(_) if current.ends_with('\n') || current.is_empty() => {
                text.rewrite(&format!("{}\n", bootstrap.trim_end_matches('\n')))
            }
            Use::File(_) => text.rewrite(bootstrap.trim_end_matches('\n')),
            Use::Proxy(variable) => super::proxy::set_variable(text, variable, bootstrap),
            Use::Word(cluster) => {
                let mut changed = false;
                for (offset, _) in current.rmatch_indices(cluster) {
                    text.splice(offset..offset + cluster.len(), bootstrap);
                    changed = true;
                }
                changed
            }
        }
    }
}

/// Returns each way in which a field shows in a render, with the text that it had there at bootstrap.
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

/// Returns the environment variable that a field of the Proxy becomes.
fn proxy_variable(known: &Known) -> Option<&'static str> {
    let mut fields = input::PROXY_FIELDS.into_iter();
    fields
        .find(|(field, _)| known.field.is_within("proxy") && known.field.last() == *field)
        .map(|(_, variable)| variable)
}

pub fn find(start: &Start, clues: &Clues<'_>, edits: &mut Suspects) {
    for (path, ..) in feeds::verbatim_files() {
        let has_content = start.texts.file(path).is_some_and(|original| !original.text.is_empty());
        if has_content {
            edits.add("emptied files", odds_of_empty(path), [Empty(Slot::file(path))]);
        }
    }
    let mut values = Vec::new();
    for known in &clues.known.fields {
        for (used_as, text) in uses(known) {
            values.push(Value::locate(start, known.input.clone(), known.witness, used_as, text));
        }
    }
    for secret in &clues.known.pull_secrets {
        let input = Input::of_verbatim(Verbatim::PullSecret, &[]);
        values.push(Value::locate(start, input, Witness::Install, Use::File(paths::PULL_SECRET), secret.clone()));
    }
    let has_effect = |value: &Value| value.restore(&mut Draft::new(start.spec.clone(), &start.texts));
    let (direct, indirect): (Vec<Value>, Vec<Value>) =
        values.into_iter().filter(has_effect).partition(|value| value.witness.is_direct());
    edits.add(KIND, Odds::Indicated, direct.iter().map(|value| Restore(vec![value.clone()])));
    if direct.len() > 1 {
        edits.add(KIND, Odds::Indicated, [Restore(direct)]);
    }
    edits.add(KIND, Odds::Likely, indirect.into_iter().map(|value| Restore(vec![value])));
}
