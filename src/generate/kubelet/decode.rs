//! Decodes kubelet settings as the operator's Go decoder does: keys match in any case, unknown keys are dropped, and
//! each value is brought into the form in which Go writes it back.

use jiff::Timestamp;

use super::schema::{FIELDS, KubeletField, KubeletFieldType};
use crate::model::duration;
use crate::model::quantity::ResourceQuantity;
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tree::{JsonTree, TreeValue};
use crate::render::decode::wrong_type_fault;
use crate::render::emit;
use crate::render::refusal::{FieldFault, RefusalKind};

/// A key that has no effect, since the release's kubelet has no such field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DroppedKey {
    /// The key's route below `spec.kubeletConfig`.
    pub route: String,
    pub line: u32,
    /// The first release that has it, if any does.
    pub known_from: Option<Release>,
}

/// The result of decoding: the values that were understood, and what was dropped or is invalid.
#[derive(Debug)]
pub struct DecodedKubeletSettings {
    /// The known fields that are given, spelt as in the schema, each value in its final form.
    pub values: JsonTree,
    pub dropped: Vec<DroppedKey>,
    pub faults: Vec<FieldFault>,
    release: Release,
}

/// Decodes a `kubeletConfig`, or a whole `kubelet.conf`, by the schema of `release`.
pub fn decode_settings(tree: &JsonTree, release: Release) -> DecodedKubeletSettings {
    let mut decoded =
        DecodedKubeletSettings { values: JsonTree::default(), dropped: Vec::new(), faults: Vec::new(), release };
    decoded.values = decoded.decode_value(tree, KubeletFieldType::Record(FIELDS), "");
    decoded
}

/// Returns the value that Go holds in a field of this type when it is not given.
pub fn zero_value(kind: KubeletFieldType) -> JsonTree {
    match kind {
        KubeletFieldType::Text => "".into(),
        KubeletFieldType::Flag => false.into(),
        KubeletFieldType::Integer { .. } | KubeletFieldType::Float | KubeletFieldType::Nanoseconds => 0.into(),
        KubeletFieldType::Duration => "0s".into(),
        KubeletFieldType::Quantity | KubeletFieldType::IgnoredQuantity => "0".into(),
        KubeletFieldType::Record(_) => JsonTree::empty_map(),
        KubeletFieldType::Timestamp | KubeletFieldType::List(_) | KubeletFieldType::Map(_) => JsonTree::default(),
    }
}

pub fn join_route(route: &str, key: &str) -> String {
    if route.is_empty() { key.to_owned() } else { format!("{route}.{key}") }
}

impl DecodedKubeletSettings {
    /// Decodes one value. An invalid one is recorded as a fault, and gives the type's zero value.
    fn decode_value(&mut self, tree: &JsonTree, kind: KubeletFieldType, route: &str) -> JsonTree {
        let value = match kind {
            _ if tree.is_null() => Ok(zero_value(kind)),
            KubeletFieldType::Record(fields) if tree.is_map() => Ok(self.decode_record(tree, fields, route)),
            KubeletFieldType::Map(inner) if tree.is_map() => {
                let entries = tree.entries().iter();
                Ok(JsonTree::map(
                    entries.map(|(key, item)| (key.clone(), self.decode_value(item, *inner, &join_route(route, key)))),
                ))
            }
            KubeletFieldType::List(inner) if tree.is_list() => {
                let items = tree.items().iter().enumerate();
                Ok(JsonTree::list(
                    items.map(|(index, item)| self.decode_value(item, *inner, &format!("{route}[{index}]"))),
                ))
            }
            _ => decode_scalar(tree, kind, self.release),
        };
        let value = value.unwrap_or_else(|fault| {
            self.faults.push(FieldFault { kind: RefusalKind::KubeletConfig, field: route.to_owned(), ..fault });
            zero_value(kind)
        });
        value.on_line(tree.line)
    }

    fn decode_record(&mut self, tree: &JsonTree, fields: &[KubeletField], route: &str) -> JsonTree {
        // The operator sees the keys sorted, and of two spellings the later wins.
        let mut entries: Vec<_> = tree.entries().iter().collect();
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        let mut record = JsonTree::empty_map();
        for (key, given) in entries {
            match fields.iter().find(|field| field.name.eq_ignore_ascii_case(key)) {
                Some(field) if field.exists_in(self.release) => {
                    if !given.is_null() {
                        record.set(field.name, self.decode_value(given, field.kind, &join_route(route, key)));
                    }
                }
                field => {
                    let known_from = field.and_then(|field| Release::all().find(|release| field.exists_in(*release)));
                    self.dropped.push(DroppedKey { route: join_route(route, key), line: given.line, known_from });
                }
            }
        }
        record
    }
}

/// Decodes a value that is not a list or a map, or says why it does not fit its type.
fn decode_scalar(tree: &JsonTree, kind: KubeletFieldType, release: Release) -> Result<JsonTree, FieldFault> {
    let quantity =
        || ResourceQuantity::from_tree(tree).ok_or_else(|| malformed(tree, "a quantity such as 500m or 1Gi"));
    let numbers_are_text = release.has(ReleaseFeature::KUBELET_TAKES_NUMBERS_AS_TEXT);
    match (kind, &tree.value) {
        (KubeletFieldType::Text, TreeValue::Str(_)) | (KubeletFieldType::Flag, TreeValue::Bool(_)) => Ok(tree.clone()),
        (KubeletFieldType::Text, TreeValue::Bool(_) | TreeValue::Int(_) | TreeValue::Uint(_)) if numbers_are_text => {
            Ok(tree.to_json().into())
        }
        (KubeletFieldType::Text, TreeValue::Float(number)) if numbers_are_text => Ok(short_float_text(*number).into()),
        (KubeletFieldType::Text, _) => Err(wrong_type_fault(tree, "a string")),
        (KubeletFieldType::Flag, _) => Err(wrong_type_fault(tree, "true or false")),
        (KubeletFieldType::Integer { least, most }, TreeValue::Int(number)) if (least..=most).contains(number) => {
            Ok(tree.clone())
        }
        (KubeletFieldType::Integer { least, most }, TreeValue::Int(_)) => Err(FieldFault::new(
            RefusalKind::KubeletConfig,
            "",
            tree.line,
            format!("must lie between {least} and {most}"),
        )),
        (KubeletFieldType::Float, TreeValue::Float(number)) if number.fract() == 0.0 && number.abs() < 1e15 => {
            Ok(JsonTree::from(*number as i64))
        }
        (KubeletFieldType::Float, TreeValue::Int(_) | TreeValue::Float(_))
        | (KubeletFieldType::Nanoseconds, TreeValue::Int(_)) => Ok(tree.clone()),
        (KubeletFieldType::Float, _) => Err(wrong_type_fault(tree, "a number")),
        (KubeletFieldType::Nanoseconds, TreeValue::Str(_)) if release.has(ReleaseFeature::KUBELET_1_28) => {
            decode_duration(tree)
        }
        (KubeletFieldType::Integer { .. } | KubeletFieldType::Nanoseconds, _) => {
            Err(wrong_type_fault(tree, "an integer"))
        }
        (KubeletFieldType::Duration, _) => decode_duration(tree),
        (KubeletFieldType::Quantity, _) => Ok(quantity()?.to_string().into()),
        (KubeletFieldType::IgnoredQuantity, _) => quantity().map(|_| zero_value(kind)),
        (KubeletFieldType::Timestamp, _) => {
            let time: Timestamp =
                tree.text().parse().map_err(|_| malformed(tree, "a time such as 2026-01-02T15:04:05Z"))?;
            Ok(time.strftime("%Y-%m-%dT%H:%M:%SZ").to_string().into())
        }
        (KubeletFieldType::List(_), _) => Err(wrong_type_fault(tree, "a list")),
        (KubeletFieldType::Map(_) | KubeletFieldType::Record(_), _) => Err(wrong_type_fault(tree, "a map")),
    }
}

/// Rewrites a duration as Go prints it, so that `90s` becomes `1m30s`.
fn decode_duration(tree: &JsonTree) -> Result<JsonTree, FieldFault> {
    match tree.as_str().and_then(duration::parse) {
        Some(nanoseconds) => Ok(duration::format(nanoseconds).into()),
        None => Err(malformed(tree, "a duration such as 90s or 1h30m")),
    }
}

fn malformed(tree: &JsonTree, expected: &str) -> FieldFault {
    FieldFault::new(RefusalKind::KubeletConfig, "", tree.line, format!("must be {expected}"))
}

/// Returns the text that a fraction becomes in a string field. Go passes it through a 32-bit float on the way.
fn short_float_text(number: f64) -> String {
    let shortened = (number as f32).to_string().parse().unwrap_or(number);
    emit::manifest_text(&JsonTree::new(TreeValue::Float(shortened), 0)).trim_end().to_owned()
}
