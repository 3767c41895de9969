//! What a pool's configs do to each other.

use std::collections::HashMap;

use crate::check::catalogue::Rule;
use crate::check::finding::Findings;
use crate::check::scene::{Mode, Scene};
use crate::content::payload;
use crate::model::ignition::{File, Ignition, Unit};
use crate::model::names;
use crate::model::object::Object;
use crate::model::paths;
use crate::model::pool::Pool;
use crate::model::release::Feature;
use crate::model::value::Node;
use crate::render::images::OsImages;
use crate::render::recipe::Side;
use crate::render::registries::{Feeds, Generator};
use crate::render::source::Source;
use crate::render::spec_fields;

/// The largest object that etcd stores.
const LARGEST_RENDER: usize = 1_572_864;
/// What the operator's own configs add in recent releases, with a pull secret.
const TEMPLATE_BYTES: usize = 170_000;
/// Parameters that are meant to be given several times.
const REPEATABLE: [&str; 12] = [
    "console",
    "hugepages",
    "hugepagesz",
    "ip",
    "nameserver",
    "bond",
    "vlan",
    "ifname",
    "memmap",
    "video",
    "module_blacklist",
    "modprobe.blacklist",
];

/// A source with whether it is being judged.
type Member = (Source, bool);

pub fn check(scene: &Scene<'_>, findings: &mut Findings) {
    let applied = scene.applied();
    for pool in &scene.pools {
        let members = scene.sources_of(pool);
        overrides(scene, &members, findings);
        arguments(scene, pool, &members, findings);
        let sources: Vec<&Source> = members.iter().map(|(source, _)| source).collect();
        match spec_fields::combine(&sources, &OsImages::default(), scene.release()) {
            Ok(spec) => size(scene, &applied, pool, &members, &spec, findings),
            Err(refusal) => findings.refusal(&refusal, &scene.objects),
        }
    }
}

/// Of two configs that clash, the one to blame: the later, unless only the earlier is being judged.
fn blame<'a, T: Copy>(earlier: (&'a Member, T), later: (&'a Member, T)) -> Option<(&'a Object, T)> {
    [later, earlier]
        .into_iter()
        .find(|((_, is_judged), _)| *is_judged)
        .map(|((source, _), entry)| (&source.object, entry))
}

/// Overriding a template's file is what MachineConfigs are for.
fn is_users(member: &Member) -> bool {
    member.1 || !member.0.object.is_operator_made()
}

fn overrides(scene: &Scene<'_>, members: &[Member], findings: &mut Findings) {
    let mut files: HashMap<&str, (&Member, &Node)> = HashMap::new();
    let mut units: HashMap<String, (&Member, &Node)> = HashMap::new();
    for member in members {
        let Some(config) = member.0.converted.config.as_ref().map(Ignition) else { continue };
        for file in config.files() {
            if let Some(earlier) =
                files.insert(file.path(), (member, file.0)).filter(|(earlier, _)| !std::ptr::eq(*earlier, member))
            {
                overridden_file(scene, earlier, (member, file.0), findings);
            }
        }
        for unit in config.units() {
            let dropins = unit.dropins().map(|dropin| (format!("{}.d/{}", unit.name(), dropin.name()), dropin));
            for (name, Unit(entry)) in dropins
                .chain([(unit.name().to_owned(), unit)])
                .filter(|(_, unit)| unit.0.has("contents") || unit.0.has("enabled"))
            {
                let Some(earlier) = units
                    .insert(name.clone(), (member, entry))
                    .filter(|(earlier, _)| is_users(earlier) && is_users(member))
                else {
                    continue;
                };
                if ["contents", "enabled", "mask"]
                    .iter()
                    .any(|key| earlier.1.has(key) && entry.has(key) && earlier.1.get(key) != entry.get(key))
                {
                    report_override(&name, earlier, (member, entry), findings);
                }
            }
        }
    }
    for (path, &later) in &files {
        let mut parents = std::iter::successors(Some(paths::parent(path)), |path| Some(paths::parent(path)))
            .take_while(|path| !path.is_empty());
        if let Some((parent, (object, entry))) =
            parents.find_map(|parent| Some((parent, blame(*files.get(parent)?, later)?)))
        {
            let field = format!("spec.config.storage.files[{path}].path");
            findings
                .on_line(
                    Rule::UnwritablePath,
                    object,
                    &field,
                    entry.line_at("path"),
                    format!("{path} lies below {parent}, which is a file, so the node cannot write it"),
                )
                .fix("Move one of the two.");
        }
    }
}

fn overridden_file(scene: &Scene<'_>, earlier: (&Member, &Node), later: (&Member, &Node), findings: &mut Findings) {
    let (old, new) = (File(earlier.1), File(later.1));
    let inherits_gzip = old.contents().compression().is_some()
        && new.contents().source().is_some()
        && !new.contents().0.has("compression");
    if inherits_gzip && scene.has(Feature::KeyedMerge) && scene.lacks(Feature::CompressionReset) {
        let Some((object, entry)) = blame(earlier, later) else { return };
        let message = format!(
            "{} in {} inherits compression: gzip from {}, so the node cannot decode it",
            new.path(),
            later.0.0.object.name(),
            earlier.0.0.object.name()
        );
        findings.on_line(
            Rule::InheritedCompression,
            object,
            &format!("{} in the merge", new.path()),
            entry.line_at("path"),
            message,
        );
    } else if is_users(earlier.0)
        && is_users(later.0)
        && (payload::assemble([old]).ok(), old.mode()) != (payload::assemble([new]).ok(), new.mode())
    {
        report_override(new.path(), earlier, later, findings);
    }
}

fn report_override(name: &str, earlier: (&Member, &Node), later: (&Member, &Node), findings: &mut Findings) {
    if let Some((object, entry)) = blame(earlier, later) {
        let (loser, winner) = (earlier.0.0.object.name(), later.0.0.object.name());
        let line = entry.find("path").or(entry.find("name")).map_or(entry.line, |key| key.line);
        findings.on_line(
            Rule::Overridden,
            object,
            &format!("{name} in the merge"),
            line,
            format!("{name} is set by both {loser} and {winner}; {winner} wins, field by field"),
        );
    }
}

fn arguments(scene: &Scene<'_>, pool: &Pool, members: &[Member], findings: &mut Findings) {
    let mut seen: HashMap<&str, (&Member, (&str, u32))> = HashMap::new();
    for member in members.iter().filter(|member| !matches!(scene.mode, Mode::Dump) || member.1) {
        let items = member.0.spec().get(spec_fields::KERNEL_ARGUMENTS).items().iter();
        for (argument, line) in
            items.flat_map(|item| item.text().split_whitespace().map(|argument| (argument, item.line)))
        {
            let parameter = argument.split('=').next().unwrap_or_default();
            let is_repeatable = REPEATABLE.contains(&parameter) || parameter.starts_with("rd.");
            // Each hugepagesz is followed by its own count.
            let key = if is_repeatable { argument } else { parameter };
            let Some(earlier) = seen.insert(key, (member, (argument, line))).filter(|_| parameter != "hugepages")
            else {
                continue;
            };
            let Some((object, (_, line))) = blame(earlier, (member, (argument, line))) else { continue };
            let [first, second] = [earlier.1.0, argument].map(|text| scene.options.secrets.line(text));
            let clash =
                if earlier.1.0 == argument { format!("{second} twice") } else { format!("both {first} and {second}") };
            let from = crate::model::words::listed(
                crate::model::words::distinct([earlier.0.0.object.name(), member.0.object.name()]),
                2,
            );
            findings.on_line(
                Rule::RepeatedArgument,
                object,
                "spec.kernelArguments",
                line,
                format!("pool {} gets {clash}, from {from}", pool.name()),
            );
        }
    }
}

fn size(scene: &Scene<'_>, applied: &[Object], pool: &Pool, members: &[Member], spec: &Node, findings: &mut Findings) {
    let has = |test: &dyn Fn(&str) -> bool| members.iter().any(|(source, _)| test(source.object.name()));
    let templates = if has(&|name| ["00-master", "00-worker"].contains(&name)) { 0 } else { TEMPLATE_BYTES };
    let generator = Generator::new(applied, pool.name(), scene.release());
    let generated = generator
        .files(&Feeds::of(applied, scene.release(), Side::Cluster))
        .map_or(0, |files| generator.spec(&files).to_json().len());
    let existing = members
        .iter()
        .find(|(source, _)| names::is_generated_registries(source.object.name()))
        .map_or(0, |(source, _)| source.spec().to_json().len());
    let bundle = applied
        .iter()
        .find(|object| object.name() == "user-ca-bundle")
        .filter(|_| templates > 0)
        .map_or(0, |bundle| bundle.node.get("data").to_json().len());
    let total = spec.to_json().len() + templates + bundle + generated.saturating_sub(existing);
    if total * 5 < LARGEST_RENDER * 4 {
        return;
    }
    let judged = members.iter().filter(|(_, is_judged)| *is_judged).map(|(source, _)| &source.object);
    if let Some(largest) = judged
        .chain(scene.objects.iter().filter(|object| object.kind.is_mirror_set()))
        .max_by_key(|object| object.spec().to_json().len())
    {
        let message = format!(
            "the render of pool {} comes to about {total} bytes, and etcd stores at most {LARGEST_RENDER}; this is its largest part",
            pool.name()
        );
        findings.at(Rule::RenderTooLarge, largest, "spec", message).error_if(total > LARGEST_RENDER);
    }
}
