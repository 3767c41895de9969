//! JSON output. Its types are its own, so that no change inside the program can alter it by accident.
//!
//! Fields may be added. None is removed, renamed or given another meaning while `schemaVersion` stays.

mod caveat;
pub mod check;
mod common;
pub mod drift;
pub mod explain;
pub mod history;
pub mod incident;
pub mod inspect;
pub mod plan;
mod triage;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::safe;
use crate::cluster::release::DetectedRelease;
use crate::content::json;
use crate::content::secrets::SecretMasking;
use crate::input::problem::InputProblem;
use crate::model::caveat::Caveats;

const SCHEMA_VERSION: u32 = 1;

/// What every command's output has around its own fields.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JsonEnvelope<T> {
    schema_version: u32,
    #[serde(flatten)]
    body: T,
    /// The release that the command went by, if it knows one.
    release: Option<common::ReleaseJson>,
    /// Input that could not be read. If there is any, the exit code is not 0.
    problems: Vec<common::InputProblemJson>,
    /// Everything that mclens cannot tell. Unless something was found, the exit code is 3 exactly if one of them
    /// affects the verdict.
    caveats: Vec<caveat::CaveatJson>,
}

impl<T> JsonEnvelope<T> {
    pub fn new(body: T, detected: Option<&DetectedRelease>, problems: &[InputProblem], caveats: &Caveats) -> Self {
        Self {
            schema_version: SCHEMA_VERSION,
            body,
            release: detected.map(Into::into),
            problems: problems.iter().map(Into::into).collect(),
            caveats: common::all(caveats.iter()),
        }
    }
}

/// Indented, with each string masked once more.
pub fn write(document: &impl Serialize, secrets: SecretMasking) -> String {
    let mut value = serde_json::to_value(document).unwrap_or_default();
    mask(&mut value, secrets);
    let text = json::to_pretty_string(&value);
    // JSON escapes only the ASCII controls, and the rest would still reach a terminal.
    let is_left_raw = |character: char| character != '\n' && safe::is_active(character);
    if !text.contains(is_left_raw) {
        return text;
    }
    text.chars()
        .map(
            |character| {
                if is_left_raw(character) { format!("\\u{:04x}", u32::from(character)) } else { character.to_string() }
            },
        )
        .collect()
}

fn mask(value: &mut Value, secrets: SecretMasking) {
    match value {
        Value::String(text) => *text = secrets.mask_message(text),
        Value::Array(items) => items.iter_mut().for_each(|item| mask(item, secrets)),
        Value::Object(fields) => fields.values_mut().for_each(|field| mask(field, secrets)),
        _ => {}
    }
}

pub fn schema<T: JsonSchema>(command: &str) -> String {
    let generator = schemars::generate::SchemaSettings::draft2020_12().for_serialize().into_generator();
    let mut schema = generator.into_root_schema_for::<JsonEnvelope<T>>();
    schema.insert("title".to_owned(), format!("mclens {command} -o json").into());
    schema.remove("description");
    json::to_pretty_string(&schema)
}
