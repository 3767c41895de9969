//! What a decoded file means, one format a file, and what in it is secret.

pub mod certificate;
pub mod decoded;
pub mod display;
pub mod env;
pub mod format;
pub mod ini;
pub mod json;
pub mod payload;
pub mod pem;
pub mod proxy;
pub mod pull_secret;
pub mod redaction;
pub mod registries;
pub mod scalar;
pub mod secrets;
pub mod settings;
pub mod ssh;
pub mod syntax;
pub mod terminal;
pub mod toml;
pub mod unit;
pub mod yaml;
