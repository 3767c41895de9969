//! What a pool's configs do to each other.

use std::collections::HashMap;

use crate::check::catalogue::Rule;
use crate::check::finding::Findings;
use crate::check::scene::{Member, Mode, Scene};
use crate::content::payload;
use crate::model::config_data::USER_BUNDLE;
use crate::model::ignition::{File, Ignition, Unit};
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects, Standing};
use crate::model::paths;
use crate::model::pool::Pool;
use crate::model::release::Feature;
use crate::model::tree::Tree;
use crate::model::words::{distinct, listed};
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

/// Something that a source sets: a file, a unit or a kernel argument.
#[derive(Clone, Copy)]
struct Set<'a, T> {
    by: &'a Member,
    entry: T,
}

pub fn check(context: &Scene<'_>, findings: &mut Findings) {
    for (pool, prediction) in context.pools.iter().zip(&context.predictions) {
        let members = context.sources_of(pool);
        overrides(context, &members, findings);
        arguments(context, pool, &members, findings);
        if let Some(rendered) = prediction.without_refused() {
            size(context, pool, &members, &rendered.spec, findings);
        }
    }
}

/// Of two configs that clash, the one to blame: the later, unless only the earlier is being judged.
fn blame<'a, T>(earlier: Set<'a, T>, later: Set<'a, T>) -> Option<(&'a Object, T)> {
    [later, earlier].into_iter().find(|set| set.by.is_judged).map(|set| (&set.by.source.object, set.entry))
}

/// Overriding a template's file is what MachineConfigs are for.
fn is_users(member: &Member) -> bool {
    member.is_judged || !member.source.object.is_operator_made()
}

fn overrides(context: &Scene<'_>, members: &[Member], findings: &mut Findings) {
    let mut files: HashMap<&str, Set<'_, &Tree>> = HashMap::new();
    let mut units: HashMap<String, Set<'_, &Tree>> = HashMap::new();
    for member in members {
        let Some(config) = member.source.converted.config.as_ref().map(Ignition) else { continue };
        for file in config.files() {
            if let Some(earlier) = files
                .insert(file.path(), Set { by: member, entry: file.0 })
                .filter(|earlier| !std::ptr::eq(earlier.by, member))
            {
                overridden_file(context, earlier, Set { by: member, entry: file.0 }, findings);
            }
        }
        for unit in config.units() {
            let dropins = unit.dropins().map(|dropin| (format!("{}.d/{}", unit.name(), dropin.name()), dropin));
            for (name, Unit(entry)) in dropins
                .chain([(unit.name().to_owned(), unit)])
                .filter(|(_, unit)| unit.0.has("contents") || unit.0.has("enabled"))
            {
                let Some(earlier) = units
                    .insert(name.clone(), Set { by: member, entry })
                    .filter(|earlier| is_users(earlier.by) && is_users(member))
                else {
                    continue;
                };
                if ["contents", "enabled", "mask"]
                    .iter()
                    .any(|key| earlier.entry.has(key) && entry.has(key) && earlier.entry.get(key) != entry.get(key))
                {
                    report_override(&name, earlier, Set { by: member, entry }, findings);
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

fn overridden_file(context: &Scene<'_>, earlier: Set<'_, &Tree>, later: Set<'_, &Tree>, findings: &mut Findings) {
    let (old, new) = (File(earlier.entry), File(later.entry));
    let inherits_gzip = old.contents().compression().is_some()
        && new.contents().source().is_some()
        && !new.contents().0.has("compression");
    if inherits_gzip && context.has(Feature::KEYED_MERGE) && context.lacks(Feature::COMPRESSION_RESET) {
        let Some((object, entry)) = blame(earlier, later) else { return };
        let message = format!(
            "{} in {} inherits compression: gzip from {}, so the node cannot decode it",
            new.path(),
            later.by.name(),
            earlier.by.name()
        );
        findings.on_line(
            Rule::InheritedCompression,
            object,
            &format!("{} in the merge", new.path()),
            entry.line_at("path"),
            message,
        );
    } else if is_users(earlier.by)
        && is_users(later.by)
        && (payload::assemble([old]).ok(), old.mode()) != (payload::assemble([new]).ok(), new.mode())
    {
        report_override(new.path(), earlier, later, findings);
    }
}

fn report_override(name: &str, earlier: Set<'_, &Tree>, later: Set<'_, &Tree>, findings: &mut Findings) {
    if let Some((object, entry)) = blame(earlier, later) {
        let (loser, winner) = (earlier.by.name(), later.by.name());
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

fn arguments(context: &Scene<'_>, pool: &Pool, members: &[Member], findings: &mut Findings) {
    let mut seen: HashMap<&str, Set<'_, (&str, u32)>> = HashMap::new();
    for member in members.iter().filter(|member| !matches!(context.mode, Mode::Dump) || member.is_judged) {
        let items = member.source.spec().get(spec_fields::KERNEL_ARGUMENTS).items().iter();
        for (argument, line) in
            items.flat_map(|item| item.text().split_whitespace().map(|argument| (argument, item.line)))
        {
            let parameter = argument.split('=').next().unwrap_or_default();
            let is_repeatable = REPEATABLE.contains(&parameter) || parameter.starts_with("rd.");
            // Each hugepagesz is followed by its own count.
            let key = if is_repeatable { argument } else { parameter };
            let Some(earlier) =
                seen.insert(key, Set { by: member, entry: (argument, line) }).filter(|_| parameter != "hugepages")
            else {
                continue;
            };
            // A later value is how one overrides what the operator sets.
            if !is_users(earlier.by) && is_users(member) && earlier.entry.0 != argument {
                continue;
            }
            let Some((object, (_, line))) = blame(earlier, Set { by: member, entry: (argument, line) }) else {
                continue;
            };
            let [first, second] = [earlier.entry.0, argument].map(|text| context.options.secrets.line(text));
            let clash = if earlier.entry.0 == argument {
                format!("{second} twice")
            } else {
                format!("both {first} and {second}")
            };
            let from = listed(distinct([earlier.by.name(), member.name()]), 2);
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

fn size(context: &Scene<'_>, pool: &Pool, members: &[Member], spec: &Tree, findings: &mut Findings) {
    let is_stock =
        |member: &Member| member.source.object.is_template() && member.source.object.standing != Standing::StandIn;
    let mut total = spec.to_json().len();
    if !members.iter().any(is_stock) {
        let bundle = context.state.objects().named(Kind::ConfigMap, USER_BUNDLE);
        total += TEMPLATE_BYTES + bundle.map_or(0, |bundle| bundle.tree.get("data").to_json().len());
    }
    if total * 5 < LARGEST_RENDER * 4 {
        return;
    }
    let judged = members.iter().filter(|member| member.is_judged).map(|member| &member.source.object);
    if let Some(largest) = judged
        .chain(context.objects.iter().filter(|object| object.kind.is_mirror_set()))
        .max_by_key(|object| object.spec().to_json().len())
    {
        let message = format!(
            "the render of pool {} comes to about {total} bytes, and etcd stores at most {LARGEST_RENDER}; this is its largest part",
            pool.name()
        );
        findings.at(Rule::RenderTooLarge, largest, "spec", message).error_if(total > LARGEST_RENDER);
    }
}
