//! This module is the output of `-o json`. Its types, whose names end in `Json`, are separate from the program's own,
//! so that no change inside the program can alter the output by accident. Each command has one top type, such as
//! `CheckJson`, which a [`JsonEnvelope`] wraps.
//!
//! The doc comments of these types are published in the schemas, and `#[schemars(rename)]` gives each type its name
//! there. Fields may be added. None is removed, renamed or given another meaning while `schemaVersion` stays.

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
mod upgrade;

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
            caveats: common::convert_all(caveats.iter()),
        }
    }
}

/// Returns `document` as indented JSON, with each string masked once more.
pub fn write(document: &impl Serialize, secrets: SecretMasking) -> String {
    let mut value = serde_json::to_value(document).unwrap_or_default();
    mask_strings(&mut value, secrets);
    let text = json::to_pretty_string(&value);
    // JSON escapes only the ASCII controls, and the rest would still reach a terminal.
    let is_left_raw = |character: char| character != '\n' && safe::is_unsafe_character(character);
    if !text.contains(is_left_raw) {
        return text;
    }
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if is_left_raw(character) {
            escaped += &format!("\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped
}

fn mask_strings(value: &mut Value, secrets: SecretMasking) {
    match value {
        Value::String(text) => *text = secrets.mask_message(text),
        Value::Array(items) => {
            for item in items {
                mask_strings(item, secrets);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                mask_strings(field, secrets);
            }
        }
        _ => {}
    }
}

/// Returns the JSON Schema of the output of `command`, whose own fields are those of `T`.
pub fn schema<T: JsonSchema>(command: &str) -> String {
    let generator = schemars::generate::SchemaSettings::draft2020_12().for_serialize().into_generator();
    let mut schema = generator.into_root_schema_for::<JsonEnvelope<T>>();
    schema.insert("title".to_owned(), format!("mclens {command} -o json").into());
    schema.remove("description");
    json::to_pretty_string(&schema)
}
