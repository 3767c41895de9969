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
mod options;
mod reservations;
mod sysctls;
mod verdict;

use super::{Written, is_unfilled, judged, written};
use crate::check::catalogue::{Rule, Severity};
use crate::check::finding::Findings;
use crate::check::scene::Scene;
use crate::cluster::membership;
use crate::content::secrets::quoted;
use crate::content::{json, payload};
use crate::generate::feature_map::FeatureMap;
use crate::generate::kubelet::node::NodeConfig;
use crate::generate::kubelet::settings::Settings;
use crate::generate::kubelet::{self, KubeletConf, Start};
use crate::generate::made;
use crate::generate::targeting::pools_of;
use crate::model::ignition::Ignition;
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects, Standing};
use crate::model::paths;
use crate::model::pool::Pool;
use crate::model::release::{Feature, Release};
use crate::model::spelling;
use crate::model::tree::Tree;
use crate::model::words::clipped;
use crate::render::renderer::Renderer;
use gated::Gating;
use verdict::{Harm, Harms, Subject};

const SETTINGS: &str = "spec.kubeletConfig";
/// The annotation of a PerformanceProfile that holds, as JSON, settings for the KubeletConfig that is made from it.
const PROFILE_SETTINGS: &str = "kubeletconfig.experimental";
/// The fields of a KubeletConfig's spec that people often put under `kubeletConfig` by mistake.
const SPEC_LEVEL_FIELDS: [&str; 4] =
    ["autoSizingReserved", "logLevel", "tlsSecurityProfile", "machineConfigPoolSelector"];

pub fn check(context: &Scene<'_>, findings: &mut Findings) {
    for object in judged(context) {
        match object.kind {
            Kind::KubeletConfig => check_kubelet_config(context, object, findings),
            Kind::PerformanceProfile => check_profile_annotation(context, object, findings),
            _ => {}
        }
    }
    for file in written(context, |path| path == paths::KUBELET_CONF) {
        check_handwritten_conf(context, &file, findings);
    }
}

impl<'a> Subject<'a> {
    /// Prepares to validate a file that the operator has generated from `settings`.
    fn for_generated_conf(conf: &'a KubeletConf, settings: &Settings, context: &Scene<'_>) -> Self {
        let has_switch =
            |config: &Object| Ignition::of_spec(config.spec()).file(options::UNCORE_CACHE_SWITCH).is_some();
        Self {
            gating: Gating::of(context),
            system_reserved: given_system_reserved(settings),
            is_sized_automatically: settings.object.spec().get("autoSizingReserved").is_true(),
            has_uncore_cache_switch: context.state.objects().sources().any(has_switch),
            ..Self::bare(conf, context.release())
        }
    }

    fn validate(&self) -> Harms {
        let mut problems = self.validate_without_managers();
        managers::judge(self, &mut problems);
        problems
    }

    fn validate_without_managers(&self) -> Harms {
        let mut problems = Harms::default();
        bounds::judge(self, &mut problems);
        gated::judge(self, &mut problems);
        sysctls::judge(self, &mut problems);
        eviction::judge(self, &mut problems);
        reservations::judge(self, &mut problems);
        problems
    }
}

fn check_kubelet_config(context: &Scene<'_>, object: &Object, findings: &mut Findings) {
    let settings = Settings::read(object, context.release());
    for key in describe_dropped_keys(&settings, context.release()) {
        let field = format!("{SETTINGS}.{}", key.route);
        findings.on_line(Rule::UnknownKey, object, &field, key.line, format!("{field} {}", key.problem)).fix(key.fix);
    }
    let pools = pools_of(object, &context.pools);
    let template = pools.first().and_then(|pool| template_conf(context, pool));
    // Settings with a `kind` were serialised from a Go struct, which writes zeros that nobody meant.
    let is_serialised = object.tree.at(SETTINGS).has("kind");
    let are_stock_values_known = template.is_some() || made::require_simulated(context.release()).is_ok();
    if !is_serialised && are_stock_values_known {
        for (route, line) in settings.ignored_zeros(template.as_ref()) {
            report_ignored_zero(object, &route, line, findings);
        }
    }
    let Some(conf) = generate_conf(context, &settings, template, pools.first().copied()) else { return };
    let nodes = pools
        .iter()
        .flat_map(|pool| membership::nodes_of(pool.name(), context.state.objects(), &context.pools, context.release()));
    let validation = Subject { nodes: nodes.collect(), ..Subject::for_generated_conf(&conf, &settings, context) };
    let given = object.tree.at(SETTINGS);
    let source = SettingsSource { object, message_prefix: "", has_placeholders: is_unfilled(given) };
    for problem in validation.validate().0 {
        source.report(&problem, &format!("{SETTINGS}.{}", problem.route()), problem.line_in(given), findings);
    }
}

fn report_ignored_zero(object: &Object, route: &str, line: u32, findings: &mut Findings) {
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

fn describe_dropped_keys(settings: &Settings, release: Release) -> Vec<DroppedKeyAdvice> {
    let given = settings.object.tree.at(SETTINGS);
    let mut advice = Vec::new();
    for key in settings.dropped.iter().filter(|key| given.at(&key.route) != &Tree::empty_map()) {
        let (problem, fix) = match key.known_from {
            Some(first_release) => (
                format!("is dropped, since the kubelet of release {release} has no such setting"),
                format!("Remove it until the cluster runs {first_release}."),
            ),
            None => {
                ("is no setting of the kubelet, and is dropped".to_owned(), fix_for_unknown_key(&key.route, release))
            }
        };
        advice.push(DroppedKeyAdvice { route: clipped(&key.route, 80), line: key.line, problem, fix });
    }
    advice
}

fn fix_for_unknown_key(route: &str, release: Release) -> String {
    if SPEC_LEVEL_FIELDS.contains(&route) {
        return "Move it out of kubeletConfig, directly under spec.".to_owned();
    }
    match spelling::meant(route, kubelet::field_names(release)) {
        Some(meant) => format!("Write {meant}."),
        None => "Use the name that the setting has in the kubelet's configuration file.".to_owned(),
    }
}

/// Returns the user's `systemReserved`, which goes to the node-sizing file and from there to a flag of the kubelet.
fn given_system_reserved(settings: &Settings) -> Tree {
    let given = settings.given();
    Tree::map(given.iter().filter_map(|(route, tree)| Some((route.strip_prefix("systemReserved.")?, (*tree).clone()))))
}

/// Returns the `kubelet.conf` of the pool's template config, if the real one is among the inputs.
fn template_conf(context: &Scene<'_>, pool: &Pool) -> Option<KubeletConf> {
    let name = format!("01-{}-kubelet", made::template_role(pool.name()));
    if context.state.objects().named(Kind::MachineConfig, &name)?.standing == Standing::StandIn {
        return None;
    }
    kubelet::conf_in(context.state.objects(), &name, context.release()).ok()
}

/// Returns as much of the stock `kubelet.conf` as validation depends on, for when the pool's own is not at hand.
fn minimal_stock_conf(release: Release) -> Option<KubeletConf> {
    let mut text = "cgroupRoot: /\nsystemCgroups: /system.slice\nserializeImagePulls: false\n".to_owned();
    if release.has(Feature::KUBELET_RECONCILES_SYSTEM_CGROUP) {
        text += "systemReservedCgroup: /system.slice\nenforceNodeAllocatable: [pods, system-reserved-compressible]\n";
    }
    KubeletConf::parse(&text, release).ok()
}

/// Returns the `kubelet.conf` that the operator makes from `settings`, or `None` if it refuses them, which another rule
/// reports.
fn generate_conf(
    context: &Scene<'_>,
    settings: &Settings,
    template: Option<KubeletConf>,
    pool: Option<&Pool>,
) -> Option<KubeletConf> {
    let release = context.release();
    let pool = pool.cloned().unwrap_or_else(|| Pool::built_in("worker", release));
    let conf = template.or_else(|| minimal_stock_conf(release))?;
    let generator = Start::new(conf, &FeatureMap::default(), NodeConfig(None), &pool, Renderer::Cluster);
    let config = generator.user_config(settings, String::new()).ok()?;
    let file = Ignition::of_spec(&config.spec).file(paths::KUBELET_CONF)?;
    KubeletConf::parse(&payload::text_of(file)?, release).ok()
}

/// Checks the kubelet settings in a PerformanceProfile's annotation. The tuning operator adds the reservations and the
/// managers' policies, so only settings that do not depend on those are checked.
fn check_profile_annotation(context: &Scene<'_>, profile: &Object, findings: &mut Findings) {
    let annotation = profile.tree.at("metadata.annotations").get(PROFILE_SETTINGS);
    let Some(text) = annotation.non_empty() else { return };
    let release = context.release();
    let prefix = format!("in the annotation {PROFILE_SETTINGS}, ");
    let Ok(given) = json::parse(text) else {
        let message =
            format!("the annotation {PROFILE_SETTINGS} is not JSON, so no KubeletConfig is made of the profile");
        findings
            .on_line(Rule::InvalidProfile, profile, PROFILE_SETTINGS, annotation.line, message)
            .error_if(!is_unfilled(annotation));
        return;
    };
    let spec = Tree::map([("kubeletConfig", given.clone())]);
    let settings = Settings::read(&Object::made(Kind::KubeletConfig, profile.name(), spec, &profile.file), release);
    for key in describe_dropped_keys(&settings, release) {
        let message = format!("{prefix}{} {}", key.route, key.problem);
        findings.on_line(Rule::UnknownKey, profile, &key.route, annotation.line, message).fix(key.fix);
    }
    let Some(conf) = generate_conf(context, &settings, None, None) else { return };
    let validation = Subject::for_generated_conf(&conf, &settings, context);
    let mut problems = validation.validate_without_managers();
    // The profile always has the static CPU policy.
    options::of_cpu_manager(&validation, &mut problems);
    let source = SettingsSource { object: profile, message_prefix: &prefix, has_placeholders: is_unfilled(&given) };
    for problem in problems.0 {
        source.report(&problem, &problem.route(), annotation.line, findings);
    }
}

/// Checks a `kubelet.conf` that a MachineConfig writes whole. Only what stops the kubelet is reported.
fn check_handwritten_conf(context: &Scene<'_>, file: &Written<'_>, findings: &mut Findings) {
    let is_template = is_unfilled(&file.text.as_str().into());
    let conf = match KubeletConf::parse(&file.text, context.release()) {
        Ok(conf) => conf,
        Err(error) => {
            let message = format!("{} cannot be read ({}), so the kubelet does not start", file.path, quoted(error));
            findings
                .on_line(Rule::FatalKubeletSetting, file.config, &file.field, file.line, message)
                .error_if(!is_template);
            return;
        }
    };
    let mut problems = Subject::bare(&conf, context.release()).validate();
    for (setting, expected) in kubelet::TYPE {
        if conf.at(setting).text() != expected {
            problems.fatal(setting, format!("is not {expected}"));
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
    object: &'a Object,
    /// Words that say where in the object the settings are, such as "in the annotation …, ".
    message_prefix: &'a str,
    /// Some tool is still to fill values in, so no problem is more than a warning.
    has_placeholders: bool,
}

impl SettingsSource<'_> {
    fn report(&self, problem: &Harm, field: &str, line: u32, findings: &mut Findings) {
        let severity = if self.has_placeholders { problem.severity.min(Severity::Warning) } else { problem.severity };
        let message = format!("{}{}", self.message_prefix, problem.message());
        findings.on_line(problem.rule, self.object, field, line, message).severity(severity);
    }
}
