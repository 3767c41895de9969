//! This module works out what the files inside a MachineConfig mean, and how much of them may be shown.
//!
//! - [`resource`] turns an Ignition resource into bytes, and [`format::FileFormat`] says which format those are in.
//! - Each format has a file of its own. Those made of keys and values, such as [`ini`], [`mod@unit`] and [`mod@env`],
//!   are read into [`settings::FileSettings`], which can be compared key by key. [`pem`], [`registries`] and
//!   [`pull_secret`] have models of their own.
//! - [`yaml`], [`json`] and [`toml`] read text into a [`JsonTree`](crate::model::tree::JsonTree). The first two also
//!   read the manifests themselves. Every parser fails with a [`syntax::SyntaxError`].
//! - [`secrets`] masks secrets at a [`secrets::SecretMasking`] level. [`display`] applies it to a whole file, and
//!   [`decoded`] to a whole manifest.
//! - [`quotable`] hands contents to the code that words reports, in types that mask themselves.
//! - [`redaction`] recognises content that another tool has already masked or removed.

pub mod certificate;
pub mod decoded;
pub mod display;
pub mod env;
pub mod format;
pub mod ini;
pub mod json;
pub mod pem;
pub mod proxy;
pub mod pull_secret;
pub mod quotable;
pub mod redaction;
pub mod registries;
pub mod resource;
pub mod scalar;
pub mod secrets;
pub mod settings;
pub mod ssh;
pub mod syntax;
pub mod terminal;
pub mod toml;
pub mod unit;
pub mod yaml;
