//! Finds the edits that flip one feature gate in `kubelet.conf`, or take it out.
//!
//! There are a hundred gates, and to edit the text costs far less than to run the generator for each. Once the render is
//! found, the gates are read from it and replayed.

use super::{EditLikelihood, RankedEdits, SearchEdit, SearchEvidence};
use crate::content::secrets::InputText;
use crate::content::syntax::lines_with_offsets;
use crate::content::yaml;
use crate::explain::input::SINGLETON_NAME;
use crate::explain::search::amendments::named_gates;
use crate::explain::search::draft::{DraftRender, TextLocation};
use crate::explain::search::start::SearchStart;
use crate::model::kind::ObjectKind;
use crate::model::object::ObjectLookup;
use crate::model::paths;

const KIND: &str = "feature gates";

/// An edit that replaces one gate's line.
struct ReplaceGateLine {
    gate: InputText,
    location: TextLocation,
    old_line: String,
    /// The line with the other state, or nothing if the bootstrap host did not know the gate.
    new_line: String,
}

impl SearchEdit for ReplaceGateLine {
    fn describe(&self) -> String {
        if self.new_line.is_empty() {
            format!("without the feature gate {}", self.gate)
        } else {
            format!("with the feature gate {} flipped", self.gate)
        }
    }

    fn apply(&self, draft: &mut DraftRender<'_>) -> bool {
        let Some(text) = draft.text(&self.location) else { return false };
        let Some(start) = memchr::memmem::find(text.current().as_bytes(), self.old_line.as_bytes()) else {
            return false;
        };
        text.splice(start..start + self.old_line.len(), &self.new_line);
        true
    }
}

pub fn find(start: &SearchStart, _: &SearchEvidence<'_>, edits: &mut RankedEdits) {
    let Some(conf) = start.texts.file(paths::KUBELET_CONF) else { return };
    let Some(settings) = yaml::parse(&conf.text).ok().and_then(|mut documents| documents.pop()) else { return };
    let feature_gate = start.ingredients.inputs.find_named(ObjectKind::FeatureGate, SINGLETON_NAME);
    let named = feature_gate.map(named_gates).unwrap_or_default();
    let mut of_named_gates = Vec::new();
    let mut of_other_gates = Vec::new();
    // The file is YAML or indented JSON, and either has one gate on a line.
    for (_, line) in lines_with_offsets(&conf.text) {
        let Some((key, value)) = line.split_once(':') else { continue };
        let gate = key.trim().trim_matches('"');
        let Some(is_on) = settings.get("featureGates").get(gate).as_bool() else { continue };
        let replace_with = |new_line| ReplaceGateLine {
            gate: gate.to_owned().into(),
            location: TextLocation::file(paths::KUBELET_CONF),
            old_line: line.to_owned(),
            new_line,
        };
        let flip = replace_with(format!("{key}:{}", value.replace(&is_on.to_string(), &(!is_on).to_string())));
        if named.iter().any(|(name, _)| *name == gate) {
            of_named_gates.extend([flip, replace_with(String::new())]);
        } else {
            of_other_gates.push(flip);
        }
    }
    edits.add(KIND, EditLikelihood::Likely, of_named_gates);
    edits.add(KIND, EditLikelihood::Rare, of_other_gates);
}
