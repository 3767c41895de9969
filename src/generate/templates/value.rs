//! The values that a template computes with, and how it reads them from the ControllerConfig. They behave as the Go
//! values do that the operator gives to its templates.

use super::data::{PULL_SECRET, TemplateDataReader};
use super::failure::TemplateError;
use super::fields::{self, TemplateField, TemplateFieldType};
use crate::content::resource;
use crate::model::tree::JsonTree;
use crate::model::words::truncate_with_ellipsis;

/// The value of an expression in a template. A struct or a map is held as its route in the data, and its members are
/// read only when a template names them, so that each read can be recorded.
#[derive(Clone, Debug)]
pub enum TemplateValue {
    /// A key that a map lacks, or nil from a function.
    NoValue,
    /// An optional field that is not set, with its route.
    NilPointer(String),
    Flag(bool),
    Number(i64),
    /// An optional number that is set. It is a pointer in Go, and so is true even if it is zero.
    PresentNumber(i64),
    Text(String),
    /// A Go byte slice, which must pass through `toString` to be printed.
    Bytes(String),
    List(Vec<String>),
    /// A map of strings, with its route.
    Map(String),
    /// A struct, with its route and its fields.
    Record(String, &'static [TemplateField]),
}

impl TemplateValue {
    /// Returns the whole data, which a template calls `$`.
    pub fn root() -> Self {
        Self::Record(String::new(), fields::ROOT)
    }

    pub fn list(tree: &JsonTree) -> Self {
        Self::List(tree.strings().map(str::to_owned).collect())
    }

    /// Whether `if` takes the value as true.
    pub fn is_true(&self) -> bool {
        match self {
            Self::NoValue | Self::NilPointer(_) => false,
            Self::Flag(flag) => *flag,
            Self::Number(number) => *number != 0,
            Self::Text(text) | Self::Bytes(text) => !text.is_empty(),
            Self::List(items) => !items.is_empty(),
            Self::PresentNumber(_) | Self::Map(_) | Self::Record(..) => true,
        }
    }

    /// Returns how many bytes the value counts against the limit on what templates may build.
    pub fn byte_size(&self) -> usize {
        match self {
            Self::Text(text) | Self::Bytes(text) => text.len(),
            Self::List(items) => items.iter().map(|item| item.len() + 1).sum(),
            _ => 0,
        }
    }

    /// Returns the text that Go prints for the value.
    pub fn into_printed_text(self) -> Result<String, TemplateError> {
        Ok(match self {
            Self::NoValue => "<no value>".to_owned(),
            Self::NilPointer(_) => "<nil>".to_owned(),
            Self::Flag(flag) => flag.to_string(),
            Self::Number(number) | Self::PresentNumber(number) => number.to_string(),
            Self::Text(text) => text,
            Self::Bytes(text) if text.is_empty() => "[]".to_owned(),
            Self::List(items) => format!("[{}]", items.join(" ")),
            _ => {
                return Err(TemplateError::unsupported(
                    "printing a whole object, or bytes without toString, is not supported",
                ));
            }
        })
    }

    /// Returns the field or map key `name` of this value, as `.Name` does in a template.
    pub fn read_field(self, name: &str, reader: &mut TemplateDataReader<'_>) -> Result<Self, TemplateError> {
        let unknown = || {
            TemplateError::missing_input(format!(
                "the field {} is unknown; are these the release's templates?",
                truncate_with_ellipsis(name, 40)
            ))
        };
        let (parent, field) = match self {
            Self::Record(parent, fields) => (parent, fields::find(fields, name, reader.release).ok_or_else(unknown)?),
            Self::Map(route) => {
                return Ok(reader.get(&format!("{route}.{name}")).as_str().map_or(Self::NoValue, Self::from));
            }
            Self::NilPointer(route) => {
                return Err(TemplateError::invalid_data(format!(
                    "{route} is not set, and a template reads its {name}"
                )));
            }
            _ => return Err(unknown()),
        };
        let route = if parent.is_empty() { field.key.to_owned() } else { format!("{parent}.{}", field.key) };
        if route == PULL_SECRET && !reader.has(PULL_SECRET) {
            return Err(TemplateError::missing_input(
                "needs the pull secret: the Secret openshift-config/pull-secret, or 00-master",
            ));
        }
        Ok(match field.shape {
            TemplateFieldType::Bytes => Self::Bytes(read_base64_text(&route, reader)?),
            TemplateFieldType::DecodedText => Self::Text(read_base64_text(&route, reader)?),
            TemplateFieldType::Text => reader.get(&route).text().into(),
            TemplateFieldType::TextList => Self::list(reader.get(&route)),
            TemplateFieldType::Map => Self::Map(route),
            TemplateFieldType::OptionalNumber => {
                reader.get(&route).as_int().map_or(Self::NilPointer(route), Self::PresentNumber)
            }
            TemplateFieldType::OptionalRecord(_) if !reader.has(&route) => Self::NilPointer(route),
            TemplateFieldType::OptionalRecord(fields) | TemplateFieldType::Record(fields) => {
                Self::Record(route, fields)
            }
        })
    }
}

fn read_base64_text(route: &str, reader: &mut TemplateDataReader<'_>) -> Result<String, TemplateError> {
    let text = resource::decode_base64_text(reader.get(route).text());
    text.ok_or_else(|| {
        TemplateError::missing_input(format!("needs the ControllerConfig's {route}, which is no text in base64"))
    })
}

impl From<&str> for TemplateValue {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}
