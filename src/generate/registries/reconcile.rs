//! Bringing a pool's registries MachineConfig in line with the objects at hand, without losing what they do not explain.

use super::conf::{self, Route};
use super::rules::Lists;
use super::{Feeds, Files, Generator, is_read, policy, write};
use crate::content::registries::{RegistriesConf, TAG_ONLY};
use crate::content::{json, payload};
use crate::model::ignition::Ignition;
use crate::model::kind::Kind;
use crate::model::names::{self, ROLE_LABEL};
use crate::model::object::{Object, Objects, Standing};
use crate::model::paths;
use crate::model::pool::{BUILT_IN_POOLS, Pool};
use crate::model::release::{Feature, Release};
use crate::model::tree::Tree;
use crate::model::words::listed;
use crate::render::recipe::Renderer;
use crate::render::refusal::Refusal;

/// Updates or adds the registries config that `pool` merges, and gives what the user should know.
///
/// `superseded` are the objects that a later input replaced: they explain entries that are now to go.
pub fn regenerate(
    objects: &mut Vec<Object>,
    superseded: &[Object],
    pool: &Pool,
    release: Release,
    renderer: Renderer,
) -> Result<Vec<String>, Box<Refusal>> {
    let is_feed = |object: &&Object| object.kind.feeds_registries();
    let (read, ignored): (Vec<&Object>, Vec<&Object>) =
        objects.iter().filter(is_feed).partition(|object| is_read(object, release, renderer));
    let reader = if renderer == Renderer::Bootstrap { "the bootstrap render" } else { "the cluster" };
    let mut notes: Vec<String> = ignored
        .iter()
        .map(|object| format!("{} is ignored by {reader} of release {release}", object.title()))
        .collect();
    let mut configs = Vec::new();
    for role in roles(pool).into_iter().filter(|_| !read.is_empty()) {
        let (generator, feeds) =
            (Generator::new(objects, role, release), Feeds::of(read.iter().copied(), release, renderer));
        let existing = objects
            .sources()
            .find(|config| config.role() == Some(role) && names::is_generated_registries(config.name()));
        let mut config = existing.cloned().unwrap_or_else(|| new_config(objects, role, release, renderer));
        let mut files = generator.files(&feeds)?;
        if let Some(existing) = existing {
            let Some(current) = files_of(existing).filter(|current| *current != files) else { continue };
            let before =
                Feeds::of(feeds_of(existing, superseded.iter().chain(objects.iter())), release, Renderer::Cluster);
            let explained = generator.files(&before).unwrap_or_default();
            let foreign =
                (Reconciler { generator: &generator, feeds: &feeds, current: &current, explained: &explained })
                    .keep_foreign(&mut files);
            if !foreign.is_empty() {
                let foreign = listed(foreign, 4);
                notes.push(format!("{} has entries that the mirror sets and Image config at hand do not explain; they are kept: {foreign}", existing.name()));
            }
            if files == current {
                continue;
            }
            notes.push(format!("{} was regenerated from the mirror sets and Image config", existing.name()));
        }
        config.tree.set("spec", generator.spec(&files));
        configs.push(config);
    }
    for config in configs {
        objects.retain(|object| object.identity() != config.identity());
        objects.push(config);
    }
    Ok(notes)
}

/// The operator generates a config for each built-in pool; a custom pool inherits the worker's.
fn roles(pool: &Pool) -> Vec<&str> {
    let is_selected = |role: &&str| pool.selector().is_ok_and(|selector| selector.selects_role(role));
    let built_in: Vec<&str> = BUILT_IN_POOLS.into_iter().filter(is_selected).collect();
    if built_in.is_empty() { vec![pool.name()] } else { built_in }
}

fn new_config(objects: &[Object], role: &str, release: Release, renderer: Renderer) -> Object {
    let middle = match objects.named(Kind::Pool, role) {
        _ if !release.has(Feature::UID_IN_GENERATED_NAMES) => "generated",
        Some(pool) if renderer == Renderer::Cluster => pool.tree.at("metadata.uid").text(),
        _ => "",
    };
    let mut config =
        Object::made(Kind::MachineConfig, &format!("99-{role}-{middle}-registries"), Tree::default(), "(generated)");
    config.tree.set_at("metadata.labels", Tree::map([(ROLE_LABEL, role.into())]));
    config
}

/// `None` if a file cannot be read, in which case the config is left alone.
fn files_of(config: &Object) -> Option<Files> {
    Ignition::of_spec(config.spec())
        .files()
        .map(|file| Some((file.path().to_owned(), payload::text_of(file)?)))
        .collect()
}

/// The objects from which `config` was generated, as far as one can tell: those that came with it.
fn feeds_of<'a>(config: &Object, objects: impl Iterator<Item = &'a Object>) -> Vec<&'a Object> {
    let came_along = |object: &&Object| {
        object.standing == Standing::Stored || config.standing != Standing::Stored && object.input <= config.input
    };
    let mut feeds: Vec<&Object> = Vec::new();
    for object in objects.filter(|object| object.kind.feeds_registries()).filter(came_along) {
        if !feeds.iter().any(|earlier| earlier.identity() == object.identity()) {
            feeds.push(object);
        }
    }
    feeds
}

fn text_at<'a>(files: &'a Files, path: &str) -> Option<&'a str> {
    files.iter().find(|(own, _)| own == path).map(|(_, text)| text.as_str())
}

struct Reconciler<'a> {
    generator: &'a Generator,
    feeds: &'a Feeds<'a>,
    current: &'a Files,
    /// What the current config would hold if the objects at hand were all that fed it.
    explained: &'a Files,
}

impl Reconciler<'_> {
    /// Carries what is not explained over into `fresh`, and names it.
    fn keep_foreign(&self, fresh: &mut Files) -> Vec<String> {
        let mut foreign = Vec::new();
        for (index, (path, current)) in self.current.iter().enumerate() {
            let (explained, generated) = (text_at(self.explained, path), text_at(fresh, path));
            if explained == Some(current) || generated == Some(current) {
                continue;
            }
            let merged = match path.as_str() {
                paths::REGISTRIES_CONF => self.merged_conf(current, explained, &mut foreign),
                _ => {
                    foreign.push(path.clone());
                    match generated {
                        _ if generated == explained => None,
                        _ if path == paths::SIGNATURE_POLICY => self.merged_policy(current, explained, generated),
                        generated => generated.map(str::to_owned),
                    }
                }
            };
            let kept = merged.filter(|_| generated != explained).unwrap_or_else(|| current.clone());
            match fresh.iter_mut().find(|(own, _)| own == path) {
                Some((_, text)) => *text = kept,
                None => fresh.insert(index.min(fresh.len()), (path.clone(), kept)),
            }
        }
        let order = [paths::REGISTRIES_CONF, paths::SIGNATURE_POLICY];
        fresh.sort_by_key(|(path, _)| {
            (order.iter().position(|first| first == path).unwrap_or(order.len()), path == paths::SEARCH_REGISTRIES)
        });
        foreign
    }

    /// Foreign mirrors go back in as rules, so that they land where the operator would put them.
    fn merged_conf(&self, current: &str, explained: Option<&str>, foreign: &mut Vec<String>) -> Option<String> {
        let Generator { release, payload, .. } = self.generator;
        let current = RegistriesConf::parse(current).ok()?;
        let explained = explained.and_then(|text| RegistriesConf::parse(text).ok()).unwrap_or_default();
        let (mut routes, mut lists) =
            (conf::routes(&self.feeds.rules), Lists::of(self.feeds, payload.as_deref(), *release));
        for registry in &current.registries {
            let (source, known) = (registry.scope(), explained.find(registry.scope()).cloned().unwrap_or_default());
            let size = (routes.len(), lists.blocked.len(), lists.insecure.len());
            let blocks_source = registry.blocked && !known.blocked;
            for by_tag in [false, true] {
                let own = registry.mirrors.iter().filter(|mirror| (mirror.pull_from_mirror == TAG_ONLY) == by_tag);
                let unknown: Vec<_> = own.filter(|mirror| !known.mirrors.contains(mirror)).collect();
                if !unknown.is_empty() {
                    routes.push(Route {
                        source,
                        mirrors: unknown.iter().map(|m| m.location.as_str()).collect(),
                        by_tag,
                        blocks_source,
                    });
                }
            }
            lists.blocked.extend((blocks_source && size.0 == routes.len()).then_some(source));
            lists.insecure.extend((registry.insecure && !known.insecure).then_some(source));
            if size != (routes.len(), lists.blocked.len(), lists.insecure.len()) {
                foreign.push(source.to_owned());
            }
        }
        Some(write::conf(&self.generator.conf(&routes, &lists)?, *release))
    }

    /// Applies to the current policy what changed between the explained and the generated one.
    fn merged_policy(&self, current: &str, explained: Option<&str>, generated: Option<&str>) -> Option<String> {
        let parse =
            |text: Option<&str>| text.map_or(Some(self.generator.base_policy.clone()), |text| json::parse(text).ok());
        let (mut policy, before, after) = (json::parse(current).ok()?, parse(explained)?, parse(generated)?);
        if before.get("default") != after.get("default") {
            policy.set("default", after.get("default").clone());
        }
        for route in policy::REGISTRY_TRANSPORTS.map(|transport| format!("transports.{transport}")) {
            let mut scopes = policy.at(&route).clone();
            for (scope, tree) in before.at(&route).entries() {
                if scopes.get(scope) == tree {
                    scopes.remove(scope);
                }
            }
            for (scope, tree) in after.at(&route).entries() {
                if !scopes.has(scope) {
                    scopes.set(scope, tree.clone());
                }
            }
            if !scopes.is_null() {
                policy.set_at(&route, scopes);
            }
        }
        Some(policy::write(&policy, self.generator.release))
    }
}
