//! This file finds the config that a command-line argument means: the only one in a file, or one that is named by its
//! own name, by a pool or a node, or by a prefix.

use crate::cluster::pools;
use crate::input::bundle::InputBundle;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::status::NodeStatus;
use crate::model::words::{distinct, join_with_and, pluralize};
use crate::render::identify::{NameVerdict, NamingRelease, check_render_name};

/// Why an argument does not lead to exactly one config.
#[derive(Debug, thiserror::Error)]
pub enum ConfigLookupError {
    #[error("{input} holds no MachineConfig or Ignition config")]
    NoConfig { input: String },
    #[error("{input} holds {count} ({names}); name one, and pass {input} with --in")]
    SeveralConfigs { input: String, count: String, names: String },
    #[error("{wanted} is no file, and no config in the inputs has a name that begins so, nor is it a pool or a node")]
    UnknownName { wanted: String },
    #[error("{wanted} stands for {render}, which is not among the inputs")]
    RenderAbsent { wanted: String, render: String },
    #[error("{wanted} is the start of several names: {names}")]
    AmbiguousPrefix { wanted: String, names: String },
    #[error("{first_origin} and {second_origin} hold different configs named {name}; pass the file that you mean")]
    ConflictingCopies { first_origin: String, second_origin: String, name: String },
}

/// All MachineConfigs in the inputs, including those inside an install's bootstrap Ignition config.
fn all_configs(bundle: &InputBundle) -> Vec<KubeObject> {
    let installed = bundle
        .installs
        .iter()
        .flat_map(|install| install.bootstrap_objects())
        .filter(|object| object.kind == ObjectKind::MachineConfig);
    bundle.configs().cloned().chain(installed).collect()
}

/// Returns the config of an input that holds just one. `input` is its name, for error messages.
pub fn find_only_config(bundle: &InputBundle, input: &str) -> Result<KubeObject, ConfigLookupError> {
    let configs = all_configs(bundle);
    match distinct(configs.iter().map(KubeObject::name)).as_slice() {
        [] => Err(ConfigLookupError::NoConfig { input: input.to_owned() }),
        [_] => best_copy(&configs.iter().collect::<Vec<_>>()),
        names => Err(ConfigLookupError::SeveralConfigs {
            input: input.to_owned(),
            count: pluralize(names.len(), "config"),
            names: join_with_and(names, 3),
        }),
    }
}

/// The name of the render that a node runs. A host name without its domain will do, if only one node has it.
fn render_of_node<'a>(bundle: &'a InputBundle, name: &str) -> Option<&'a str> {
    let mut matches =
        bundle.objects.with_kind(ObjectKind::Node).filter(|node| node.name().split('.').next() == Some(name));
    let first_match = matches.next();
    let by_host = if matches.next().is_none() { first_match } else { None };
    NodeStatus::from_node(bundle.objects.find_named(ObjectKind::Node, name).or(by_host)?).current
}

/// The render that the node with this name runs, if the inputs hold both.
pub fn find_node_config<'a>(bundle: &'a InputBundle, name: &str) -> Option<&'a KubeObject> {
    bundle.objects.find_named(ObjectKind::MachineConfig, render_of_node(bundle, name)?)
}

/// Finds the config that `wanted` means. In this order, `wanted` may be the config's name, the name of a pool or a
/// node that has it, the start of its name, or the start of its hash.
pub fn find_by_name(bundle: &InputBundle, wanted: &str) -> Result<KubeObject, ConfigLookupError> {
    let configs = all_configs(bundle);
    let mut found = select(&configs, |config| config.name() == wanted);
    if found.is_empty()
        && let Some(render) =
            pools::target_render_name(&bundle.objects, wanted).or_else(|| render_of_node(bundle, wanted))
    {
        let copies = select(&configs, |config| config.name() == render);
        if copies.is_empty() {
            return Err(ConfigLookupError::RenderAbsent { wanted: wanted.to_owned(), render: render.to_owned() });
        }
        return best_copy(&copies);
    }
    // Reports shorten names with an ellipsis, and a user may paste such a name.
    let prefix = wanted.trim_end_matches('…');
    if found.is_empty() {
        found = select(&configs, |config| config.name().starts_with(prefix));
    }
    if found.is_empty() {
        found = select(&configs, |config| config.render_name().is_some_and(|name| name.hash.starts_with(prefix)));
    }
    if found.is_empty() || prefix.is_empty() {
        return Err(ConfigLookupError::UnknownName { wanted: wanted.to_owned() });
    }
    match distinct(found.iter().map(|config| config.name())).as_slice() {
        [_] => best_copy(&found),
        names => Err(ConfigLookupError::AmbiguousPrefix { wanted: wanted.to_owned(), names: join_with_and(names, 5) }),
    }
}

fn select(configs: &[KubeObject], test: impl Fn(&KubeObject) -> bool) -> Vec<&KubeObject> {
    configs.iter().filter(|config| test(config)).collect()
}

/// How far one copy of a config can be trusted, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum CopyQuality {
    /// The copy hashes to its name.
    Verified,
    /// The copy is not a render, or does not hash to its name.
    Unproven,
    /// The copy cannot be hashed, for example because it is a stub or is redacted.
    Unverifiable,
}

fn copy_quality(config: &KubeObject) -> CopyQuality {
    match config.render_name().map(|name| check_render_name(config, name.hash, NamingRelease::Any).verdict) {
        Some(NameVerdict::Verified(_)) => CopyQuality::Verified,
        Some(NameVerdict::Unverifiable(_)) => CopyQuality::Unverifiable,
        _ => CopyQuality::Unproven,
    }
}

/// Chooses among several copies of one config, such as the full render and the stub that a node keeps beside it.
/// Fails if the two best copies differ and nothing shows which is right.
fn best_copy(copies: &[&KubeObject]) -> Result<KubeObject, ConfigLookupError> {
    if let [only] = copies {
        return Ok((*only).clone());
    }
    let mut ranked: Vec<(CopyQuality, &KubeObject)> =
        copies.iter().map(|config| (copy_quality(config), *config)).collect();
    ranked.sort_by_key(|(quality, _)| *quality);
    match ranked.as_slice() {
        [(CopyQuality::Unproven, first), (CopyQuality::Unproven, second), ..] if first.spec() != second.spec() => {
            Err(ConfigLookupError::ConflictingCopies {
                first_origin: first.origin().to_string(),
                second_origin: second.origin().to_string(),
                name: first.name().to_owned(),
            })
        }
        [(_, first), ..] => Ok((*first).clone()),
        [] => Err(ConfigLookupError::NoConfig { input: "the input".to_owned() }),
    }
}
