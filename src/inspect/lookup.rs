//! Finding the one config that the user means.

use crate::cluster::pools;
use crate::input::bundle::Bundle;
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects};
use crate::model::status::NodeStatus;
use crate::model::words::{count, distinct, listed};
use crate::render::identify::{Naming, Verdict, identify};

#[derive(Debug, thiserror::Error)]
pub enum LookupError {
    #[error("{0} holds no MachineConfig or Ignition config")]
    Empty(String),
    #[error("{0} holds {1} ({2}); name one, and pass {0} with --in")]
    Several(String, String, String),
    #[error("{0} is no file, and no config in the inputs has a name that begins so, nor is it a pool or a node")]
    Unknown(String),
    #[error("{0} stands for {1}, which is not among the inputs")]
    Absent(String, String),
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

/// The render that a node runs. A host's short name will do, if it is that of just one node.
fn render_of_node<'a>(bundle: &'a Bundle, name: &str) -> Option<&'a str> {
    let mut alike = bundle.objects.of_kind(Kind::Node).filter(|node| node.name().split('.').next() == Some(name));
    let by_host = alike.next().filter(|_| alike.next().is_none());
    NodeStatus::of(bundle.objects.named(Kind::Node, name).or(by_host)?).current
}

pub fn of_node<'a>(bundle: &'a Bundle, name: &str) -> Option<&'a Object> {
    bundle.objects.named(Kind::MachineConfig, render_of_node(bundle, name)?)
}

/// By its name, by that of a pool or a node, by the start of its name, or by the start of its hash.
pub fn by_name(bundle: &Bundle, wanted: &str) -> Result<Object, LookupError> {
    let configs = configs(bundle);
    let versions = |name: &str| configs.iter().filter(|config| config.name() == name).collect::<Vec<_>>();
    let present = pools::target_of(&bundle.objects, wanted).or_else(|| render_of_node(bundle, wanted));
    if let Some(render) = present.filter(|_| versions(wanted).is_empty()) {
        return match versions(render) {
            none if none.is_empty() => Err(LookupError::Absent(wanted.to_owned(), render.to_owned())),
            found => best(found),
        };
    }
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
