//! What the renderer refuses in a MachineConfig, and the fields that it accepts to no good end.

use super::entries;
use crate::check::catalogue::{Rule, Severity};
use crate::check::finding::Findings;
use crate::check::scene::{Mode, Scene};
use crate::model::ignition::{DIRECTORIES, FILES, File, Ignition, SpecVersion, USERS};
use crate::model::object::Object;
use crate::model::release::Feature;
use crate::model::tree::{Entry, Tree};
use crate::render::convert::version_tree;
use crate::render::decode::Decoder;
use crate::render::spec_fields::{OS_IMAGE, SPEC_FIELDS};
use crate::render::{name, prune, source};

/// Modes below 0777 that nobody means in decimal.
const OCTAL_LOOKING_MODES: [i64; 9] = [100, 111, 200, 222, 400, 440, 444, 500, 505];

pub fn check(context: &Scene<'_>, findings: &mut Findings) {
    for (config, prepared) in &context.configs {
        let own = std::slice::from_ref(config);
        modes(context, config, findings);
        unknown_keys(context, config, findings);
        let refusals = prepared.as_ref().err().into_iter().flatten();
        refusals.filter(|refusal| !refusal.is_premature()).for_each(|refusal| findings.refusal(refusal, own));
        if let Some(error) = prepared.as_ref().ok().and_then(|_| name::preimage(config.spec(), context.release()).err()) {
            findings.on_line(Rule::InvalidIgnition, config, "", error.line, format!("{error}, so the render fails"));
        }
        if let Some(fault) = context.known_release.and_then(|release| prune::rejection(config.spec(), release)) {
            findings.on_line(
                Rule::WrongType,
                config,
                &fault.field,
                fault.line,
                format!("{}: {}", fault.field, fault.rule),
            );
        }
        let has_fixed_extensions = context.known_release.filter(|_| !super::harm::has_plain_packages(context));
        for fault in
            has_fixed_extensions.into_iter().flat_map(|release| source::extension_faults(config.spec(), release))
        {
            findings.on_line(
                Rule::KernelOrExtension,
                config,
                &fault.field,
                fault.line,
                format!("{}, so the node cannot install it", fault.rule),
            );
        }
        unsupported(context, config, findings);
    }
}

fn modes(context: &Scene<'_>, config: &Object, findings: &mut Findings) {
    for (list, (route, entry)) in
        [FILES, DIRECTORIES].into_iter().flat_map(|list| entries(config, list).map(move |entry| (list, entry)))
    {
        let Some(mode) = File(entry).mode().filter(|mode| *mode >= 0) else { continue };
        let line = entry.line_at("mode");
        let is_written_in_octal = || {
            let text = context.text_of(&config.file).and_then(|text| text.lines().nth(line.saturating_sub(1) as usize));
            text.is_some_and(|text| text.contains(&format!(" 0{mode:o}")) || text.contains(&format!(" 0o{mode:o}")))
        };
        let meant = i64::from_str_radix(&mode.to_string(), 8)
            .ok()
            .filter(|_| (512..=777).contains(&mode) || OCTAL_LOOKING_MODES.contains(&mode));
        let meant = meant.filter(|_| !is_written_in_octal());
        if meant.is_none() && (mode <= 0o777 || list == DIRECTORIES) {
            continue;
        }
        let is_cleared = context.has(Feature::CLEARS_SPECIAL_MODE_BITS)
            && Ignition::of_spec(config.spec())
                .version()
                .is_some_and(|version| (SpecVersion::V3_0..SpecVersion::V3_4).contains(&version));
        let outcome = match mode > 0o777 {
            true if is_cleared => format!("this release silently makes it 0{:03o}", mode & 0o777),
            true if list == FILES && context.has(Feature::REFUSES_SPECIAL_FILE_MODES) => "the render fails".to_owned(),
            true if context.known_release.is_none() => "the render fails or the permissions are useless".to_owned(),
            _ => "it gets those permissions".to_owned(),
        };
        let finding = findings.on_line(
            Rule::FileMode,
            config,
            &format!("{route}.mode"),
            line,
            format!("{} has mode {mode}, which is octal 0{mode:o}; {outcome}", File(entry).path()),
        );
        finding.fix(meant.map_or_else(
            || "Use a mode of 0777 or less, and set special bits in a unit.".to_owned(),
            |meant| format!("Write 0{mode}, or its decimal value {meant}."),
        ));
    }
}

pub fn unknown_config_keys(config: &Object) -> Vec<(String, &Entry)> {
    let raw = config.spec().get("config");
    let version = version_tree(raw).and_then(|tree| SpecVersion::parse(tree.text()));
    version.map(|version| Decoder::new(version).unknown_keys(raw)).unwrap_or_default()
}

fn unknown_keys(context: &Scene<'_>, config: &Object, findings: &mut Findings) {
    for (route, (key, value)) in unknown_config_keys(config).into_iter().filter(|(_, (_, value))| !value.is_hollow()) {
        let consequence = if matches!(&**key, "inline" | "local") {
            "is Butane's and is dropped, so the file is empty"
        } else {
            "is not in this Ignition version, and is dropped"
        };
        let finding = findings.on_line(
            Rule::UnknownKey,
            config,
            &format!("spec.config.{route}"),
            value.line,
            format!("{route} {consequence}"),
        );
        match &**key {
            "inline" => finding
                .severity(Severity::Error)
                .covers(format!("spec.config.{}", route.replace(".contents.inline", ".overwrite"))),
            "filesystem" if value.text() == "root" => {
                finding.severity(Severity::Note).fix("Remove it; spec 3 needs no filesystem.")
            }
            name if SPEC_FIELDS.iter().any(|field| field.name == name) => {
                finding.fix(format!("Move {name} out of config, directly under spec."))
            }
            _ => finding,
        };
    }
    let is_known = |key: &str| {
        SPEC_FIELDS
            .iter()
            .any(|field| field.name == key && context.known_release.is_none_or(|release| field.exists_in(release)))
    };
    let of_spec = config.spec().entries().iter().filter(|(key, _)| !is_known(key)).map(|entry| ("spec.", entry));
    let at_top = config
        .tree
        .entries()
        .iter()
        .filter(|(key, _)| !matches!(&**key, "apiVersion" | "kind" | "metadata" | "spec" | "status"))
        .map(|entry| ("", entry));
    for (parent, (key, value)) in
        of_spec.chain(at_top).filter(|(_, (_, value))| !value.is_hollow() && value.text() != "default")
    {
        findings.on_line(
            Rule::UnknownKey,
            config,
            &format!("{parent}{key}"),
            value.line,
            format!("{parent}{key} is no field of a MachineConfig in this release, and is dropped"),
        );
    }
}

fn unsupported(context: &Scene<'_>, config: &Object, findings: &mut Findings) {
    let ignition = Ignition::of_spec(config.spec());
    for (route, user) in entries(config, USERS).filter(|(_, user)| user.get("name").text() != "core") {
        let message =
            format!("the user {} is not core, and can never be changed on a running node", user.get("name").text());
        let is_refused = ignition.version().is_some_and(SpecVersion::is_v2) && !matches!(context.mode, Mode::Dump);
        findings
            .on_line(Rule::NonCoreUser, config, &format!("{route}.name"), user.line_at("name"), message)
            .error_if(is_refused);
    }
    let own_arguments: &Tree = ignition.0.get("kernelArguments");
    if own_arguments.is_map() && !own_arguments.is_hollow() && ignition.version() >= Some(SpecVersion::V3_3) {
        findings.at(
            Rule::IgnitionKernelArguments,
            config,
            "spec.config.kernelArguments",
            "the operator does not manage Ignition's own kernelArguments",
        );
    }
    if let Some(image) = config.spec().get(OS_IMAGE).non_empty() {
        let (severity, message) = match image.contains("@sha256:") {
            _ if context.lacks(Feature::IMAGE_OVERRIDES) => (Severity::Warning, "has no effect in this release"),
            true => (Severity::Note, "takes over the pool's OS updates"),
            false => (
                Severity::Warning,
                "takes over the pool's OS updates, and has no digest, so nodes may get different images",
            ),
        };
        findings.at(Rule::OsImage, config, "spec.osImageURL", format!("osImageURL {message}")).severity(severity);
    }
}
