//! Rules that validate a `kubelet.conf` as the kubelet does when it starts, in `ValidateKubeletConfiguration` and in
//! its resource managers.
//!
//! The file may come from a KubeletConfig, from a PerformanceProfile's annotation, or directly from a MachineConfig. It
//! is put into a `KubeletValidation` with what is known of its nodes. Each submodule validates one group of settings
//! and adds to `KubeletProblems`, and this module turns each `KubeletProblem` into a finding.

mod bounds;
mod eviction;
mod gated;
mod managers;
mod policy_options;
mod reservations;
mod sysctls;
mod validation;

use super::{DecodedTextFile, concrete_objects, decoded_text_files, has_placeholders, text_has_placeholder};
use crate::check::catalogue::{Rule, Severity};
use crate::check::context::RuleContext;
use crate::check::finding::FindingList;
use crate::cluster::membership;
use crate::content::secrets::ParsedInput;
use crate::content::{json, quotable};
use crate::generate::config;
use crate::generate::kubelet::node::NodeConfig;
use crate::generate::kubelet::settings::KubeletSettings;
use crate::generate::kubelet::{self, KubeletConf, KubeletConfigGenerator};
use crate::generate::targeting::targeted_pools;
use crate::generate::tuning::conditions::ProfileConditions;
use crate::generate::tuning::kubelet_config::kubelet_settings;
use crate::generate::tuning::profile::{KUBELET_ANNOTATION, PerformanceProfile};
use crate::model::gates::FeatureGates;
use crate::model::ignition::IgnitionConfig;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup, ObjectSource};
use crate::model::paths;
use crate::model::pool::Pool;
use crate::model::release::{Release, ReleaseFeature};
use crate::model::spelling;
use crate::model::tree::JsonTree;
use crate::model::words::truncate_with_ellipsis;
use crate::render::renderer::Renderer;

use validation::{KubeletProblem, KubeletProblems, KubeletValidation};

const SETTINGS: &str = "spec.kubeletConfig";
/// The fields of a KubeletConfig's spec that people often put under `kubeletConfig` by mistake.
const SPEC_LEVEL_FIELDS: [&str; 4] =
    ["autoSizingReserved", "logLevel", "tlsSecurityProfile", "machineConfigPoolSelector"];

pub fn check(context: &RuleContext<'_>, findings: &mut FindingList) {
    for object in concrete_objects(context) {
        match object.kind {
            ObjectKind::KubeletConfig => check_kubelet_config(context, object, findings),
            ObjectKind::PerformanceProfile => check_profile_annotation(context, object, findings),
            _ => {}
        }
    }
    for file in decoded_text_files(context, |path| path == paths::KUBELET_CONF) {
        check_handwritten_conf(context, &file, findings);
    }
}

impl<'a> KubeletValidation<'a> {
    /// Prepares to validate a file that the operator has generated from `settings`.
    fn for_generated_conf(
        conf: &'a ParsedInput<KubeletConf>,
        settings: &KubeletSettings,
        context: &RuleContext<'_>,
    ) -> Self {
        let has_switch = |config: &KubeObject| {
            IgnitionConfig::from_spec(config.spec()).file(policy_options::UNCORE_CACHE_SWITCH).is_some()
        };
        Self {
            gates: gated::cluster_gates(context),
            system_reserved: Box::new(given_system_reserved(settings)).into(),
            is_sized_automatically: settings.object.spec().get("autoSizingReserved").is_true(),
            has_uncore_cache_switch: context.applied.objects().source_configs().any(has_switch),
            ..Self::from_conf(conf, context.release())
        }
    }

    fn validate(&self) -> KubeletProblems {
        let mut problems = self.validate_without_managers();
        managers::validate(self, &mut problems);
        problems
    }

    fn validate_without_managers(&self) -> KubeletProblems {
        let mut problems = KubeletProblems::default();
        bounds::validate(self, &mut problems);
        gated::validate(self, &mut problems);
        sysctls::validate(self, &mut problems);
        eviction::validate(self, &mut problems);
        reservations::validate(self, &mut problems);
        problems
    }
}

fn check_kubelet_config(context: &RuleContext<'_>, object: &KubeObject, findings: &mut FindingList) {
    let settings = KubeletSettings::read(object, context.release());
    for key in describe_dropped_keys(&settings, context.release()) {
        let field = format!("{SETTINGS}.{}", key.route);
        findings.on_line(Rule::UnknownKey, object, &field, key.line, format!("{field} {}", key.problem)).fix(key.fix);
    }
    let pools = targeted_pools(object, &context.pools);
    let template = pools.first().and_then(|pool| template_conf(context, pool));
    // Settings with a `kind` were serialised from a Go struct, which writes zeros that nobody meant.
    let is_serialised = object.tree.at(SETTINGS).has("kind");
    let are_stock_values_known = template.is_some() || config::require_simulated(context.release()).is_ok();
    if !is_serialised && are_stock_values_known {
        for (route, line) in settings.ignored_zeros(template.as_ref()) {
            report_ignored_zero(object, &route, line, findings);
        }
    }
    let Some(conf) = generate_conf(context, &settings, template, pools.first().copied()) else { return };
    let nodes = pools.iter().flat_map(|pool| {
        membership::nodes_in_pool(pool.name(), context.applied.objects(), &context.pools, context.release())
    });
    let validation = KubeletValidation {
        nodes: nodes.collect(),
        ..KubeletValidation::for_generated_conf(&conf, &settings, context)
    };
    let given = object.tree.at(SETTINGS);
    let source = SettingsSource { object, message_prefix: "", has_placeholders: has_placeholders(given) };
    for problem in validation.validate().0 {
        source.report(&problem, &format!("{SETTINGS}.{}", problem.route()), problem.line_in(given), findings);
    }
}

fn report_ignored_zero(object: &KubeObject, route: &str, line: u32, findings: &mut FindingList) {
    let field = format!("{SETTINGS}.{route}");
    let message = format!(
        "{route} is set to zero, false or empty, which the operator's merge takes for unset, so the stock value stays"
    );
    findings.on_line(Rule::IgnoredSetting, object, &field, line, message);
}

/// What to tell the user about a key that the operator drops.
struct DroppedKeyAdvice {
    route: String,
    line: u32,
    /// The rest of a sentence that begins with the key.
    problem: String,
    fix: String,
}

fn describe_dropped_keys(settings: &KubeletSettings, release: Release) -> Vec<DroppedKeyAdvice> {
    let given = settings.object.tree.at(SETTINGS);
    let mut advice = Vec::new();
    for key in settings.dropped.iter().filter(|key| given.at(&key.route) != &JsonTree::empty_map()) {
        let (problem, fix) = match key.known_from {
            Some(first_release) => (
                format!("is dropped, since the kubelet of release {release} has no such setting"),
                format!("Remove it until the cluster runs {first_release}."),
            ),
            None => {
                ("is no setting of the kubelet, and is dropped".to_owned(), fix_for_unknown_key(&key.route, release))
            }
        };
        advice.push(DroppedKeyAdvice { route: truncate_with_ellipsis(&key.route, 80), line: key.line, problem, fix });
    }
    advice
}

fn fix_for_unknown_key(route: &str, release: Release) -> String {
    if SPEC_LEVEL_FIELDS.contains(&route) {
        return "Move it out of kubeletConfig, directly under spec.".to_owned();
    }
    match spelling::closest_known_name(route, kubelet::field_names(release)) {
        Some(meant) => format!("Write {meant}."),
        None => "Use the name that the setting has in the kubelet's configuration file.".to_owned(),
    }
}

/// Returns the user's `systemReserved`, which goes to the node-sizing file and from there to a flag of the kubelet.
fn given_system_reserved(settings: &KubeletSettings) -> JsonTree {
    let given = settings.given_values();
    JsonTree::map(
        given.iter().filter_map(|(route, tree)| Some((route.strip_prefix("systemReserved.")?, (*tree).clone()))),
    )
}

/// Returns the `kubelet.conf` of the pool's template config, if the real one is among the inputs.
fn template_conf(context: &RuleContext<'_>, pool: &Pool) -> Option<KubeletConf> {
    let name = format!("01-{}-kubelet", config::template_role(pool.name()));
    if context.applied.objects().find_named(ObjectKind::MachineConfig, &name)?.source == ObjectSource::StandIn {
        return None;
    }
    kubelet::read_conf_from_config(context.applied.objects(), &name, context.release()).ok()
}

/// Returns as much of the stock `kubelet.conf` as validation depends on, for when the pool's own is not at hand.
fn minimal_stock_conf(release: Release) -> Option<KubeletConf> {
    let mut text = "cgroupRoot: /\nsystemCgroups: /system.slice\nserializeImagePulls: false\n".to_owned();
    if release.has(ReleaseFeature::KUBELET_RECONCILES_SYSTEM_CGROUP) {
        text += "systemReservedCgroup: /system.slice\nenforceNodeAllocatable: [pods, system-reserved-compressible]\n";
    }
    KubeletConf::parse(&text, release).ok()
}

/// Returns the `kubelet.conf` that the operator makes from `settings`, or `None` if it refuses them, which another rule
/// reports.
fn generate_conf(
    context: &RuleContext<'_>,
    settings: &KubeletSettings,
    template: Option<KubeletConf>,
    pool: Option<&Pool>,
) -> Option<ParsedInput<KubeletConf>> {
    let release = context.release();
    let pool = pool.cloned().unwrap_or_else(|| Pool::built_in("worker", release));
    let conf = template.or_else(|| minimal_stock_conf(release))?;
    let generator =
        KubeletConfigGenerator::new(conf, &FeatureGates::none(release), NodeConfig(None), &pool, Renderer::Cluster);
    let config = generator.user_config(settings, String::new()).ok()?;
    let file = IgnitionConfig::from_spec(&config.spec).file(paths::KUBELET_CONF)?;
    quotable::file_text(file)?.parse_with(|text| KubeletConf::parse(text, release)).ok()
}

/// Checks the kubelet settings in a PerformanceProfile's annotation, together with the reservations and the managers'
/// policies that the tuning operator adds. If those are unknown, only the settings that do not depend on them count.
fn check_profile_annotation(context: &RuleContext<'_>, profile: &KubeObject, findings: &mut FindingList) {
    let annotation = profile.tree.at("metadata.annotations").get(KUBELET_ANNOTATION);
    let Some(text) = annotation.non_empty() else { return };
    let release = context.release();
    let prefix = format!("in the annotation {KUBELET_ANNOTATION}, ");
    let Ok(given) = json::parse(text) else {
        let message =
            format!("the annotation {KUBELET_ANNOTATION} is not JSON, so no KubeletConfig is made of the profile");
        findings
            .on_line(Rule::InvalidProfile, profile, KUBELET_ANNOTATION, annotation.line, message)
            .error_if(!has_placeholders(annotation));
        return;
    };
    let settings = read_as_kubelet_config(&given, profile, release);
    for key in describe_dropped_keys(&settings, release) {
        let message = format!("{prefix}{} {}", key.route, key.problem);
        findings.on_line(Rule::UnknownKey, profile, &key.route, annotation.line, message).fix(key.fix);
    }
    let generated = generated_profile_settings(PerformanceProfile(profile), release);
    let is_whole = generated.is_some();
    let settings = generated.map_or(settings, |values| read_as_kubelet_config(&values, profile, release));
    let Some(conf) = generate_conf(context, &settings, None, None) else { return };
    let validation = KubeletValidation::for_generated_conf(&conf, &settings, context);
    let mut problems = validation.validate_without_managers();
    if is_whole {
        managers::validate(&validation, &mut problems);
    } else {
        // The profile has the static CPU policy, whatever else it says.
        policy_options::validate_cpu_options(&validation, &mut problems);
    }
    let source =
        SettingsSource { object: profile, message_prefix: &prefix, has_placeholders: has_placeholders(&given) };
    for problem in problems.0 {
        source.report(&problem, &problem.route(), annotation.line, findings);
    }
}

fn read_as_kubelet_config(values: &JsonTree, profile: &KubeObject, release: Release) -> KubeletSettings {
    let spec = JsonTree::map([("kubeletConfig", values.clone())]);
    KubeletSettings::read(
        &KubeObject::synthesize(ObjectKind::KubeletConfig, profile.name(), spec, &profile.file),
        release,
    )
}

/// Returns the settings of the KubeletConfig that the tuning operator makes from `profile`, if they can be known.
fn generated_profile_settings(profile: PerformanceProfile<'_>, release: Release) -> Option<JsonTree> {
    if !profile.is_complete() || !release.has(ReleaseFeature::TUNING_GENERATOR) {
        return None;
    }
    let uses_dra = profile.asks_for_dra() && release.has(ReleaseFeature::PROFILE_DRA);
    kubelet_settings(profile, ProfileConditions { uses_dra, ..ProfileConditions::default() }, release).ok()
}

/// Checks a `kubelet.conf` that a MachineConfig writes whole. Only what stops the kubelet is reported.
fn check_handwritten_conf(context: &RuleContext<'_>, file: &DecodedTextFile<'_>, findings: &mut FindingList) {
    let is_template = file.text.evaluate(text_has_placeholder);
    let conf = match file.text.parse_with(|text| KubeletConf::parse(text, context.release())) {
        Ok(conf) => conf,
        Err(error) => {
            let message = format!("{} cannot be read ({error}), so the kubelet does not start", file.path);
            findings
                .on_line(Rule::FatalKubeletSetting, file.config, &file.field, file.line, message)
                .error_if(!is_template);
            return;
        }
    };
    let validation = KubeletValidation::from_conf(&conf, context.release());
    let mut problems = validation.validate();
    for (setting, expected) in kubelet::TYPE_META {
        if validation.conf.at(setting).text() != expected {
            problems.add_fatal(setting, format!("is not {expected}"));
        }
    }
    let prefix = format!("in {}, ", file.path);
    let source = SettingsSource { object: file.config, message_prefix: &prefix, has_placeholders: is_template };
    for problem in problems.0.iter().filter(|problem| problem.severity == Severity::Error) {
        source.report(problem, &format!("{} in {}", problem.route(), file.field), file.line, findings);
    }
}

/// Where the user wrote the kubelet settings, for reporting their problems.
struct SettingsSource<'a> {
    object: &'a KubeObject,
    /// Words that say where in the object the settings are, such as "in the annotation …, ".
    message_prefix: &'a str,
    /// Some tool is still to fill values in, so no problem is more than a warning.
    has_placeholders: bool,
}

impl SettingsSource<'_> {
    fn report(&self, problem: &KubeletProblem, field: &str, line: u32, findings: &mut FindingList) {
        let severity = if self.has_placeholders { problem.severity.min(Severity::Warning) } else { problem.severity };
        let message = format!("{}{}", self.message_prefix, problem.message());
        findings.on_line(problem.rule, self.object, field, line, message).severity(severity);
    }
}
