//! Finds the edits that put back a value which the bootstrap host is known to have used, or that empty a file which a
//! cluster object feeds. Neither needs the templates.

use super::{EditLikelihood, RankedEdits, SearchEdit, SearchEvidence};
use crate::content::{proxy, resource};
use crate::explain::bootstrap_values::{BootstrapValue, BootstrapValueSource};
use crate::explain::input::{self, InputValues, OperatorInput};
use crate::explain::search::draft::{DraftRender, TextLocation};
use crate::explain::search::start::SearchStart;
use crate::explain::search::text::EditedText;
use crate::generate::feeds::{self, VerbatimSource};
use crate::model::paths;
use crate::model::words::join_with_and;

const KIND: &str = "the bootstrap host's values";
/// The shortest value that is replaced throughout a render. Anything shorter would be found in too many places.
const SHORTEST_WORD: usize = 4;

/// An edit that empties one file.
struct EmptyFile(TextLocation);

impl SearchEdit for EmptyFile {
    fn describe(&self) -> String {
        format!("with {} empty", self.0)
    }

    fn apply(&self, draft: &mut DraftRender<'_>) -> bool {
        draft.text(&self.0).is_some_and(|text| text.rewrite(""))
    }
}

/// Returns how likely it is that the bootstrap host had nothing to put in the file at `path`.
fn likelihood_of_empty(path: &str) -> EditLikelihood {
    match path {
        paths::CLOUD_CA => EditLikelihood::Indicated,
        paths::TRUST_BUNDLE => EditLikelihood::Likely,
        paths::CLOUD_CONF | paths::INTERNAL_PULL_SECRET => EditLikelihood::Plausible,
        paths::PROXY_ENV => EditLikelihood::Rare,
        _ => EditLikelihood::Remote,
    }
}

/// How a value shows in a render.
#[derive(Clone)]
enum ValueUsage {
    /// The value is the whole content of the file at this path.
    File(&'static str),
    /// The value is assigned to this proxy variable.
    Proxy(&'static str),
    /// The value stands wherever the cluster's render has this text.
    Word(String),
}

/// A value that the bootstrap host used, and the places in the render that it reaches.
#[derive(Clone)]
struct LocatedValue {
    input: OperatorInput,
    values: InputValues,
    source: BootstrapValueSource,
    text: String,
    used_as: ValueUsage,
    locations: Vec<TextLocation>,
}

/// An edit that puts one or more bootstrap values back.
struct RestoreValues(Vec<LocatedValue>);

impl SearchEdit for RestoreValues {
    fn describe(&self) -> String {
        format!(
            "with the bootstrap host's value of {}",
            join_with_and(self.0.iter().map(|value| value.input.to_string()), 3)
        )
    }

    fn evidence(&self) -> Option<String> {
        let [only] = &self.0[..] else { return None };
        Some(only.values.describe_disagreement(&only.input, only.source.name()))
    }

    fn apply(&self, draft: &mut DraftRender<'_>) -> bool {
        let mut changed = false;
        for value in &self.0 {
            changed |= value.restore(draft);
        }
        changed
    }
}

impl LocatedValue {
    /// Finds the places in the start's render that a value reaches.
    fn locate(
        start: &SearchStart,
        input: OperatorInput,
        witness: BootstrapValueSource,
        used_as: ValueUsage,
        text: String,
    ) -> Self {
        let is_reached = |location: &TextLocation, text: &str| match &used_as {
            ValueUsage::File(path) => *location == TextLocation::file(path),
            ValueUsage::Proxy(_) => !proxy::find_assignments(text).is_empty(),
            ValueUsage::Word(cluster) => text.contains(cluster),
        };
        let reached = start.texts.all.iter().filter(|(location, original)| is_reached(location, &original.text));
        Self {
            locations: reached.map(|(location, _)| location.clone()).collect(),
            input,
            values: InputValues::default(),
            source: witness,
            text,
            used_as,
        }
    }

    /// Writes the value in every place that it reaches. Returns whether that changed anything.
    fn restore(&self, draft: &mut DraftRender<'_>) -> bool {
        let mut changed = false;
        for location in &self.locations {
            if let Some(text) = draft.text(location) {
                changed |= self.restore_in(text);
            }
        }
        // The value may also be a whole field of the spec, such as `osImageURL`.
        if let ValueUsage::Word(cluster) = &self.used_as {
            for (_, field) in draft.spec.entries_mut().into_iter().flatten() {
                if field.text() == cluster {
                    *field = self.text.as_str().into();
                    changed = true;
                }
            }
        }
        changed
    }

    fn restore_in(&self, text: &mut EditedText) -> bool {
        let bootstrap = &self.text;
        let current = text.current().into_owned();
        match &self.used_as {
            ValueUsage::File(_) if bootstrap.trim().is_empty() => text.rewrite(""),
            // Templates put the value in a YAML block, which ends in one line feed or, with |-, in none.
            ValueUsage::File(_) if current.ends_with('\n') || current.is_empty() => {
                text.rewrite(&format!("{}\n", bootstrap.trim_end_matches('\n')))
            }
            ValueUsage::File(_) => text.rewrite(bootstrap.trim_end_matches('\n')),
            ValueUsage::Proxy(variable) => super::proxy::set_variable(text, variable, bootstrap),
            ValueUsage::Word(cluster) => {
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
fn usages(known: &BootstrapValue) -> Vec<(ValueUsage, String)> {
    let text = known.bootstrap.text().to_owned();
    let variable = proxy_variable(known);
    match (input::verbatim_file_for(&known.field), variable) {
        (Some((path, VerbatimSource::Encoded(_))), _) => {
            resource::decode_base64_text(&text).map(|text| (ValueUsage::File(path), text)).into_iter().collect()
        }
        (Some((path, _)), _) => vec![(ValueUsage::File(path), text)],
        (None, Some(variable)) => vec![(ValueUsage::Proxy(variable), text)],
        (None, None) => {
            let words = known.differing_strings().into_iter().filter(|[_, cluster]| cluster.len() >= SHORTEST_WORD);
            words.map(|[bootstrap, cluster]| (ValueUsage::Word(cluster.to_owned()), bootstrap.to_owned())).collect()
        }
    }
}

/// Returns the environment variable that a field of the Proxy becomes.
fn proxy_variable(known: &BootstrapValue) -> Option<&'static str> {
    let mut fields = input::PROXY_FIELDS.into_iter();
    fields
        .find(|(field, _)| known.field.is_within("proxy") && known.field.last() == *field)
        .map(|(_, variable)| variable)
}

pub fn find(start: &SearchStart, evidence: &SearchEvidence<'_>, edits: &mut RankedEdits) {
    for (path, ..) in feeds::verbatim_files() {
        let has_content = start.texts.file(path).is_some_and(|original| !original.text.is_empty());
        if has_content {
            edits.add("emptied files", likelihood_of_empty(path), [EmptyFile(TextLocation::file(path))]);
        }
    }
    let mut values = Vec::new();
    for known in &evidence.bootstrap.fields {
        for (used_as, text) in usages(known) {
            let located = LocatedValue::locate(start, known.input.clone(), known.source, used_as, text);
            values.push(LocatedValue { values: known.values(), ..located });
        }
    }
    for secret in &evidence.bootstrap.pull_secrets {
        let input = OperatorInput::from_verbatim(VerbatimSource::PullSecret, &[]);
        values.push(LocatedValue::locate(
            start,
            input,
            BootstrapValueSource::Install,
            ValueUsage::File(paths::PULL_SECRET),
            secret.clone(),
        ));
    }
    let has_effect = |value: &LocatedValue| value.restore(&mut DraftRender::new(start.spec.clone(), &start.texts));
    let (direct, indirect): (Vec<LocatedValue>, Vec<LocatedValue>) =
        values.into_iter().filter(has_effect).partition(|value| value.source.is_direct());
    edits.add(KIND, EditLikelihood::Indicated, direct.iter().map(|value| RestoreValues(vec![value.clone()])));
    if direct.len() > 1 {
        edits.add(KIND, EditLikelihood::Indicated, [RestoreValues(direct)]);
    }
    edits.add(KIND, EditLikelihood::Likely, indirect.into_iter().map(|value| RestoreValues(vec![value])));
}
