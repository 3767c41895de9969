//! Finding the one config that the user means.

use crate::input::bundle::Bundle;
use crate::model::kind::Kind;
use crate::model::object::Object;
use crate::model::words::{count, distinct, listed};
use crate::render::identify::{Naming, Verdict, identify};

#[derive(Debug, thiserror::Error)]
pub enum LookupError {
    #[error("{0} holds no MachineConfig or Ignition config")]
    Empty(String),
    #[error("{0} holds {1} ({2}); name one, and pass {0} with --in")]
    Several(String, String, String),
    #[error("{0} is no file, and no config in the inputs has a name that begins so")]
    Unknown(String),
    #[error("{0} is the start of several names: {1}")]
    Ambiguous(String, String),
    #[error("{0} and {1} hold different configs named {2}; pass the file that you mean")]
    Conflicting(String, String, String),
}

fn configs(bundle: &Bundle) -> Vec<Object> {
    let installed = bundle
        .installs
        .iter()
        .flat_map(|install| install.bootstrap_objects())
        .filter(|object| object.kind == Kind::MachineConfig);
    bundle.configs().cloned().chain(installed).collect()
}

/// The config of an input that holds just one.
pub fn only(bundle: &Bundle, input: &str) -> Result<Object, LookupError> {
    let configs = configs(bundle);
    match distinct(configs.iter().map(Object::name)).as_slice() {
        [] => Err(LookupError::Empty(input.to_owned())),
        [_] => best(configs.iter().collect()),
        names => Err(LookupError::Several(input.to_owned(), count(names.len(), "config"), listed(names, 3))),
    }
}

/// By its name, the start of that, or the start of its hash.
pub fn by_name(bundle: &Bundle, wanted: &str) -> Result<Object, LookupError> {
    let configs = configs(bundle);
    // Reports shorten names with an ellipsis.
    let start = wanted.trim_end_matches('…');
    let tests: [&dyn Fn(&Object) -> bool; 3] =
        [&|config| config.name() == wanted, &|config| config.name().starts_with(start), &|config| {
            config.render_name().is_some_and(|name| name.hash.starts_with(start))
        }];
    let mut matches = tests.iter().map(|test| configs.iter().filter(|config| test(config)).collect::<Vec<_>>());
    let found = matches
        .find(|found| !found.is_empty() && !start.is_empty())
        .ok_or_else(|| LookupError::Unknown(wanted.to_owned()))?;
    match distinct(found.iter().map(|config| config.name())).as_slice() {
        [_] => best(found),
        names => Err(LookupError::Ambiguous(wanted.to_owned(), listed(names, 5))),
    }
}

/// Of several versions of one render, the genuine one; a node holds it beside a stub.
fn best(versions: Vec<&Object>) -> Result<Object, LookupError> {
    let rank = |config: &Object| match config.render_name().map(|name| identify(config, name.hash, Naming::Any).verdict)
    {
        Some(Verdict::Verified(_)) => 0,
        Some(Verdict::Unverifiable(_)) => 2,
        _ => 1,
    };
    let mut ranked: Vec<(u8, &Object)> =
        versions.iter().map(|config| (if versions.len() > 1 { rank(config) } else { 0 }, *config)).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    match ranked.as_slice() {
        [(1, first), (1, second), ..] if first.spec() != second.spec() => Err(LookupError::Conflicting(
            first.origin().to_string(),
            second.origin().to_string(),
            first.name().to_owned(),
        )),
        [(_, first), ..] => Ok((*first).clone()),
        [] => Err(LookupError::Empty("the input".to_owned())),
    }
}
