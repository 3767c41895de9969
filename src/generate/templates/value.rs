//! The values that a template computes with, and how it reads them from the ControllerConfig. They behave as the Go
//! values do that the operator gives to its templates.

use super::data::{PULL_SECRET, Reader};
use super::failure::Failure;
use super::fields::{self, Field, Shape};
use crate::content::payload;
use crate::model::tree::Tree;
use crate::model::words::clipped;

/// The value of an expression in a template. A struct or a map is held as its route in the data, and its members are
/// read only when a template names them, so that each read can be recorded.
#[derive(Clone, Debug)]
pub enum Value {
    /// A key that a map lacks, or nil from a function.
    Missing,
    /// An optional field that is not set, with its route.
    Absent(String),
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
    Record(String, &'static [Field]),
}

impl Value {
    /// Returns the whole data, which a template calls `$`.
    pub fn root() -> Self {
        Self::Record(String::new(), fields::ROOT)
    }

    pub fn list(tree: &Tree) -> Self {
        Self::List(tree.strings().map(str::to_owned).collect())
    }

    /// Whether `if` takes the value as true.
    pub fn is_true(&self) -> bool {
        match self {
            Self::Missing | Self::Absent(_) => false,
            Self::Flag(flag) => *flag,
            Self::Number(number) => *number != 0,
            Self::Text(text) | Self::Bytes(text) => !text.is_empty(),
            Self::List(items) => !items.is_empty(),
            Self::PresentNumber(_) | Self::Map(_) | Self::Record(..) => true,
        }
    }

    /// Returns how many bytes the value counts against the limit on what templates may build.
    pub fn size(&self) -> usize {
        match self {
            Self::Text(text) | Self::Bytes(text) => text.len(),
            Self::List(items) => items.iter().map(|item| item.len() + 1).sum(),
            _ => 0,
        }
    }

    /// Returns the text that Go prints for the value.
    pub fn printed(self) -> Result<String, Failure> {
        Ok(match self {
            Self::Missing => "<no value>".to_owned(),
            Self::Absent(_) => "<nil>".to_owned(),
            Self::Flag(flag) => flag.to_string(),
            Self::Number(number) | Self::PresentNumber(number) => number.to_string(),
            Self::Text(text) => text,
            Self::Bytes(text) if text.is_empty() => "[]".to_owned(),
            Self::List(items) => format!("[{}]", items.join(" ")),
            _ => {
                return Err(Failure::unsupported(
                    "printing a whole object, or bytes without toString, is not supported",
                ));
            }
        })
    }

    /// Returns the field or map key `name` of this value, as `.Name` does in a template.
    pub fn field(self, name: &str, reader: &mut Reader<'_>) -> Result<Self, Failure> {
        let unknown = || {
            Failure::lacking(format!("the field {} is unknown; are these the release's templates?", clipped(name, 40)))
        };
        let (parent, field) = match self {
            Self::Record(parent, fields) => (parent, fields::find(fields, name, reader.release).ok_or_else(unknown)?),
            Self::Map(route) => {
                return Ok(reader.get(&format!("{route}.{name}")).as_str().map_or(Self::Missing, Self::from));
            }
            Self::Absent(route) => {
                return Err(Failure::refused(format!("{route} is not set, and a template reads its {name}")));
            }
            _ => return Err(unknown()),
        };
        let route = if parent.is_empty() { field.key.to_owned() } else { format!("{parent}.{}", field.key) };
        if route == PULL_SECRET && !reader.has(PULL_SECRET) {
            return Err(Failure::lacking(
                "needs the pull secret: the Secret openshift-config/pull-secret, or 00-master",
            ));
        }
        Ok(match field.shape {
            Shape::Bytes => Self::Bytes(read_base64_text(&route, reader)?),
            Shape::DecodedText => Self::Text(read_base64_text(&route, reader)?),
            Shape::Text => reader.get(&route).text().into(),
            Shape::Texts => Self::list(reader.get(&route)),
            Shape::Map => Self::Map(route),
            Shape::OptionalNumber => reader.get(&route).as_int().map_or(Self::Absent(route), Self::PresentNumber),
            Shape::Optional(_) if !reader.has(&route) => Self::Absent(route),
            Shape::Optional(fields) | Shape::Record(fields) => Self::Record(route, fields),
        })
    }
}

fn read_base64_text(route: &str, reader: &mut Reader<'_>) -> Result<String, Failure> {
    let text = payload::base64_text(reader.get(route).text());
    text.ok_or_else(|| Failure::lacking(format!("needs the ControllerConfig's {route}, which is no text in base64")))
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}
