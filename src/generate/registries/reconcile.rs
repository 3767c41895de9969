//! Bringing a pool's registries MachineConfig in line with the objects at hand, without losing what they do not explain.

use super::conf::{self, MirrorMapping};
use super::validation::RegistryLists;
use super::{RegistriesFiles, RegistriesGenerator, RegistriesInputs, is_read, policy, write};
use crate::content::registries::{RegistriesConf, TAG_ONLY};
use crate::content::{json, resource};
use crate::generate::interface::{self, GeneratorContext, GeneratorInput};
use crate::generate::outcome::{AffectedPools, GeneratorOutcome};
use crate::model::caveat::{PredictionNote, SimulationObstacle};
use crate::model::ignition::IgnitionConfig;
use crate::model::kind::ObjectKind;
use crate::model::names::{self, ROLE_LABEL};
use crate::model::object::{KubeObject, ObjectLookup, ObjectSource};
use crate::model::paths;
use crate::model::pool::{BUILT_IN_POOLS, Pool};
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tree::JsonTree;
use crate::model::words::distinct;
use crate::render::renderer::Renderer;

const READS: &[GeneratorInput] = &[
    GeneratorInput::every(ObjectKind::ContentSourcePolicy, &["spec"]),
    GeneratorInput::every(ObjectKind::DigestMirrorSet, &["spec"]),
    GeneratorInput::every(ObjectKind::TagMirrorSet, &["spec"]),
    GeneratorInput::every(ObjectKind::Image, &["spec.registrySources"]),
];

pub static GENERATOR: interface::ConfigGenerator = interface::ConfigGenerator { reads: READS, run };

fn run(objects: &mut Vec<KubeObject>, context: &GeneratorContext<'_>, outcome: &mut GeneratorOutcome) {
    let (release, renderer) = (context.release(), context.renderer);
    let feeding = objects.iter().filter(|object| object.kind.feeds_registries()).cloned();
    let (read, ignored): (Vec<KubeObject>, Vec<KubeObject>) =
        feeding.partition(|object| is_read(object, release, renderer));
    for object in ignored.iter().map(KubeObject::title) {
        let note = match renderer {
            Renderer::Bootstrap => PredictionNote::IgnoredAtBootstrap { object, release },
            Renderer::Cluster => PredictionNote::IgnoredInCluster { object, release },
        };
        outcome.note(AffectedPools::Everywhere, note);
    }
    let is_edited = context.edits.iter().any(|edit| edit.object().kind.feeds_registries());
    if read.is_empty() && !is_edited {
        return;
    }
    let feeds = RegistriesInputs::from_objects(&read, release, renderer);
    for role in distinct(context.pools.iter().flat_map(roles)) {
        let generator = RegistriesGenerator::new(objects, role, release);
        let mut files = match generator.files(&feeds) {
            Ok(files) => files,
            Err(refusal) => return outcome.refuse(*refusal, AffectedPools::Everywhere, is_edited),
        };
        let existing = objects
            .source_configs()
            .find(|config| config.role() == Some(role) && names::is_generated_registries(config.name()));
        let reach = AffectedPools::Roles(vec![role.to_owned()]);
        match existing.map(|existing| (existing.name(), files_of(existing))) {
            None if read.is_empty() => continue,
            None => {}
            Some(_) if !is_edited => continue,
            Some((name, None)) => {
                for edit in context.edits_of(READS) {
                    outcome.leave_out_edit(edit, reach.clone(), SimulationObstacle::UnreadableConfig(name.to_owned()));
                }
                continue;
            }
            Some((name, Some(current))) => {
                let explained = generator
                    .files(&RegistriesInputs::from_objects(context.before(objects), release, Renderer::Cluster))
                    .unwrap_or_default();
                let reconciler =
                    Reconciler { generator: &generator, feeds: &feeds, current: &current, explained: &explained };
                let foreign = reconciler.keep_foreign(&mut files);
                if !foreign.is_empty() {
                    outcome.note(
                        reach.clone(),
                        PredictionNote::RegistriesKept { config: name.to_owned(), entries: foreign },
                    );
                }
                if files == current {
                    continue;
                }
                outcome.note(reach, PredictionNote::RegistriesRegenerated(name.to_owned()));
            }
        }
        let mut config = existing.cloned().unwrap_or_else(|| new_config(objects, role, release, renderer));
        config.tree.set("spec", generator.spec(&files));
        interface::store(objects, KubeObject { source: ObjectSource::Generated, ..config });
    }
}

/// The operator generates a config for each built-in pool; a custom pool inherits the worker's.
fn roles(pool: &Pool) -> Vec<&str> {
    let is_selected = |role: &&str| pool.selector().is_ok_and(|selector| selector.selects_role(role));
    let built_in: Vec<&str> = BUILT_IN_POOLS.into_iter().filter(is_selected).collect();
    if built_in.is_empty() { vec![pool.name()] } else { built_in }
}

fn new_config(objects: &[KubeObject], role: &str, release: Release, renderer: Renderer) -> KubeObject {
    let middle = match objects.find_named(ObjectKind::Pool, role) {
        _ if !release.has(ReleaseFeature::UID_IN_GENERATED_NAMES) => "generated",
        Some(pool) if renderer == Renderer::Cluster => pool.tree.at("metadata.uid").text(),
        _ => "",
    };
    let mut config = KubeObject::synthesize(
        ObjectKind::MachineConfig,
        &format!("99-{role}-{middle}-registries"),
        JsonTree::default(),
        "(generated)",
    );
    config.tree.set_at("metadata.labels", JsonTree::map([(ROLE_LABEL, role.into())]));
    config
}

/// `None` if a file cannot be read, in which case the config is left alone.
fn files_of(config: &KubeObject) -> Option<RegistriesFiles> {
    IgnitionConfig::from_spec(config.spec())
        .files()
        .map(|file| Some((file.path().to_owned(), resource::decode_file_text(file)?)))
        .collect()
}

fn text_at<'a>(files: &'a RegistriesFiles, path: &str) -> Option<&'a str> {
    files.iter().find(|(own, _)| own == path).map(|(_, text)| text.as_str())
}

struct Reconciler<'a> {
    generator: &'a RegistriesGenerator,
    feeds: &'a RegistriesInputs<'a>,
    current: &'a RegistriesFiles,
    /// What the current config would hold if the objects at hand were all that fed it.
    explained: &'a RegistriesFiles,
}

impl Reconciler<'_> {
    /// Carries what is not explained over into `fresh`, and names it.
    fn keep_foreign(&self, fresh: &mut RegistriesFiles) -> Vec<String> {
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
        let RegistriesGenerator { release, release_repository: payload, .. } = self.generator;
        let current = RegistriesConf::parse(current).ok()?;
        let explained = explained.and_then(|text| RegistriesConf::parse(text).ok()).unwrap_or_default();
        let (mut routes, mut lists) = (
            conf::mirror_mappings(&self.feeds.rules),
            RegistryLists::from_inputs(self.feeds, payload.as_deref(), *release),
        );
        for registry in &current.registries {
            let (source, known) = (registry.scope(), explained.find(registry.scope()).cloned().unwrap_or_default());
            let size = (routes.len(), lists.blocked.len(), lists.insecure.len());
            let blocks_source = registry.blocked && !known.blocked;
            for by_tag in [false, true] {
                let own = registry.mirrors.iter().filter(|mirror| (mirror.pull_from_mirror == TAG_ONLY) == by_tag);
                let unknown: Vec<_> = own.filter(|mirror| !known.mirrors.contains(mirror)).collect();
                if !unknown.is_empty() {
                    routes.push(MirrorMapping {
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
        Some(write::format_registries_conf(&self.generator.registries_conf(&routes, &lists)?, *release))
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
        Some(policy::format_policy(&policy, self.generator.release))
    }
}
