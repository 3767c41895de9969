//! The values of the template language.

use super::data::{PULL_SECRET, Reader};
use super::failure::Failure;
use super::fields::{self, Field, Shape};
use crate::content::payload;
use crate::model::tree::Tree;
use crate::model::words::clipped;

#[derive(Clone, Debug)]
pub enum Value {
    /// A key that a map lacks, or a function's nil.
    Missing,
    /// An optional that is not there, by its route.
    Absent(String),
    Flag(bool),
    Number(i64),
    /// An optional number that is there, and so is true even as zero.
    PresentNumber(i64),
    Text(String),
    Bytes(String),
    List(Vec<String>),
    Map(String),
    Record(String, &'static [Field]),
}

impl Value {
    pub fn root() -> Self {
        Self::Record(String::new(), fields::ROOT)
    }

    pub fn list(tree: &Tree) -> Self {
        Self::List(tree.strings().map(str::to_owned).collect())
    }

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

    /// The bytes that it took to make.
    pub fn size(&self) -> usize {
        match self {
            Self::Text(text) | Self::Bytes(text) => text.len(),
            Self::List(items) => items.iter().map(|item| item.len() + 1).sum(),
            _ => 0,
        }
    }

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
        let mut decoded = || {
            let text = payload::base64_text(reader.get(&route).text());
            text.ok_or_else(|| {
                Failure::lacking(format!("needs the ControllerConfig's {route}, which is no text in base64"))
            })
        };
        Ok(match field.shape {
            Shape::Bytes => Self::Bytes(decoded()?),
            Shape::DecodedText => Self::Text(decoded()?),
            Shape::Text => reader.get(&route).text().into(),
            Shape::Texts => Self::list(reader.get(&route)),
            Shape::Map => Self::Map(route),
            Shape::OptionalNumber => reader.get(&route).as_int().map_or(Self::Absent(route), Self::PresentNumber),
            Shape::Optional(_) if !reader.has(&route) => Self::Absent(route),
            Shape::Optional(fields) | Shape::Record(fields) => Self::Record(route, fields),
        })
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}
