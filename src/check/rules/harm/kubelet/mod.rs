//! The kubelet.conf that a KubeletConfig gives, or that a MachineConfig writes, judged as the kubelet would.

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
use crate::render::recipe::Renderer;
use gated::Gating;
use verdict::{Harm, Harms, Subject};

const SETTINGS: &str = "spec.kubeletConfig";
/// On a PerformanceProfile: settings, as JSON, for the KubeletConfig that is made of it.
const PROFILE_SETTINGS: &str = "kubeletconfig.experimental";
/// The fields of a KubeletConfig's spec that are often put among its settings.
const OF_THE_SPEC: [&str; 4] = ["autoSizingReserved", "logLevel", "tlsSecurityProfile", "machineConfigPoolSelector"];

pub fn check(context: &Scene<'_>, findings: &mut Findings) {
    for object in judged(context) {
        match object.kind {
            Kind::KubeletConfig => kubelet_config(context, object, findings),
            Kind::PerformanceProfile => profile(context, object, findings),
            _ => {}
        }
    }
    for file in written(context, |path| path == paths::KUBELET_CONF) {
        whole_file(context, &file, findings);
    }
}

impl<'a> Subject<'a> {
    /// A file that the operator has made of `settings`.
    fn generated(conf: &'a KubeletConf, settings: &Settings, context: &Scene<'_>) -> Self {
        let has_switch =
            |config: &Object| Ignition::of_spec(config.spec()).file(options::UNCORE_CACHE_SWITCH).is_some();
        Self {
            gating: Gating::of(context),
            system_reserved: system_reserved(settings),
            is_sized_automatically: settings.object.spec().get("autoSizingReserved").is_true(),
            has_uncore_cache_switch: context.state.objects().sources().any(has_switch),
            ..Self::bare(conf, context.release())
        }
    }

    fn harms(&self) -> Harms {
        let mut harms = self.harms_apart_from_managers();
        managers::judge(self, &mut harms);
        harms
    }

    fn harms_apart_from_managers(&self) -> Harms {
        let mut harms = Harms::default();
        for judge in [bounds::judge, gated::judge, sysctls::judge, eviction::judge, reservations::judge] {
            judge(self, &mut harms);
        }
        harms
    }
}

fn kubelet_config(context: &Scene<'_>, object: &Object, findings: &mut Findings) {
    let settings = Settings::read(object, context.release());
    for (route, line, problem, fix) in dropped_keys(&settings, context.release()) {
        let field = format!("{SETTINGS}.{route}");
        findings.on_line(Rule::UnknownKey, object, &field, line, format!("{field} {problem}")).fix(fix);
    }
    let pools = pools_of(object, &context.pools);
    let template = pools.first().and_then(|pool| template_of(context, pool));
    // Go writes its zeros out along with the kind, and nobody meant them.
    let is_serialised = object.tree.at(SETTINGS).has("kind");
    if !is_serialised && (template.is_some() || made::require_simulated(context.release()).is_ok()) {
        settings
            .ignored_zeros(template.as_ref())
            .iter()
            .for_each(|(route, line)| ignored_zero(object, route, *line, findings));
    }
    let Some(conf) = generated(context, &settings, template, pools.first().copied()) else { return };
    let nodes = pools
        .iter()
        .flat_map(|pool| membership::nodes_of(pool.name(), context.state.objects(), &context.pools, context.release()));
    let subject = Subject { nodes: nodes.collect(), ..Subject::generated(&conf, &settings, context) };
    let given = object.tree.at(SETTINGS);
    for harm in subject.harms().0 {
        let (field, line) = (format!("{SETTINGS}.{}", harm.route()), harm.line_in(given));
        report(&harm, object, &field, line, "", is_unfilled(given), findings);
    }
}

fn ignored_zero(object: &Object, route: &str, line: u32, findings: &mut Findings) {
    let field = format!("{SETTINGS}.{route}");
    let message = format!(
        "{route} is set to zero, false or empty, which the operator's merge takes for unset, so the stock value stays"
    );
    findings.on_line(Rule::IgnoredSetting, object, &field, line, message);
}

/// Each with its route, line, what becomes of it, and the fix.
fn dropped_keys(settings: &Settings, release: Release) -> Vec<(String, u32, String, String)> {
    let describe = |route: &str, known_from: Option<Release>| match known_from {
        Some(first) => (
            format!("is dropped, since the kubelet of release {release} has no such setting"),
            format!("Remove it until the cluster runs {first}."),
        ),
        None => {
            let fix = match spelling::meant(route, kubelet::field_names(release)) {
                _ if OF_THE_SPEC.contains(&route) => "Move it out of kubeletConfig, directly under spec.".to_owned(),
                Some(meant) => format!("Write {meant}."),
                None => "Use the name that the setting has in the kubelet's configuration file.".to_owned(),
            };
            ("is no setting of the kubelet, and is dropped".to_owned(), fix)
        }
    };
    let is_empty = |route: &str| settings.object.tree.at(SETTINGS).at(route) == &Tree::empty_map();
    let described = settings
        .dropped
        .iter()
        .filter(|key| !is_empty(&key.route))
        .map(|key| (key, describe(&key.route, key.known_from)));
    described.map(|(key, (problem, fix))| (clipped(&key.route, 80), key.line, problem, fix)).collect()
}

/// What goes to the node-sizing file, and from there to a flag.
fn system_reserved(settings: &Settings) -> Tree {
    let given = settings.given();
    Tree::map(given.iter().filter_map(|(route, tree)| Some((route.strip_prefix("systemReserved.")?, (*tree).clone()))))
}

fn template_of(context: &Scene<'_>, pool: &Pool) -> Option<KubeletConf> {
    let name = format!("01-{}-kubelet", made::template_role(pool.name()));
    if context.state.objects().named(Kind::MachineConfig, &name)?.standing == Standing::StandIn {
        return None;
    }
    kubelet::conf_in(context.state.objects(), &name, context.release()).ok()
}

/// Where the pool's own is not at hand: as much of the stock file as the kubelet's checks depend on.
fn stock_conf(release: Release) -> Option<KubeletConf> {
    let mut text = "cgroupRoot: /\nsystemCgroups: /system.slice\nserializeImagePulls: false\n".to_owned();
    if release.has(Feature::KUBELET_RECONCILES_SYSTEM_CGROUP) {
        text += "systemReservedCgroup: /system.slice\nenforceNodeAllocatable: [pods, system-reserved-compressible]\n";
    }
    KubeletConf::parse(&text, release).ok()
}

/// `None` if the operator refuses the object, which another rule reports.
fn generated(
    context: &Scene<'_>,
    settings: &Settings,
    template: Option<KubeletConf>,
    pool: Option<&Pool>,
) -> Option<KubeletConf> {
    let release = context.release();
    let pool = pool.cloned().unwrap_or_else(|| Pool::built_in("worker", release));
    let conf = template.or_else(|| stock_conf(release))?;
    let start = Start::new(conf, &FeatureMap::default(), NodeConfig(None), &pool, Renderer::Cluster);
    let config = start.user_config(settings, String::new()).ok()?;
    KubeletConf::parse(&payload::text_of(Ignition::of_spec(&config.spec).file(paths::KUBELET_CONF)?)?, release).ok()
}

/// The tuning operator adds the reservations and manager policies, so only settings that stand alone are judged.
fn profile(context: &Scene<'_>, profile: &Object, findings: &mut Findings) {
    let annotation = profile.tree.at("metadata.annotations").get(PROFILE_SETTINGS);
    let Some(text) = annotation.non_empty() else { return };
    let (release, place) = (context.release(), format!("in the annotation {PROFILE_SETTINGS}, "));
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
    for (route, _, problem, fix) in dropped_keys(&settings, release) {
        findings
            .on_line(Rule::UnknownKey, profile, &route, annotation.line, format!("{place}{route} {problem}"))
            .fix(fix);
    }
    let Some(conf) = generated(context, &settings, None, None) else { return };
    let subject = Subject::generated(&conf, &settings, context);
    let mut harms = subject.harms_apart_from_managers();
    // The profile always has the static CPU policy.
    options::of_cpu_manager(&subject, &mut harms);
    for harm in harms.0 {
        report(&harm, profile, &harm.route(), annotation.line, &place, is_unfilled(&given), findings);
    }
}

fn whole_file(context: &Scene<'_>, file: &Written<'_>, findings: &mut Findings) {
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
    let mut harms = Subject::bare(&conf, context.release()).harms();
    for (setting, expected) in
        kubelet::TYPE.into_iter().filter(|(setting, expected)| conf.at(setting).text() != *expected)
    {
        harms.fatal(setting, format!("is not {expected}"));
    }
    for harm in harms.0.iter().filter(|harm| harm.severity == Severity::Error) {
        let (field, place) = (format!("{} in {}", harm.route(), file.field), format!("in {}, ", file.path));
        report(harm, file.config, &field, file.line, &place, is_template, findings);
    }
}

fn report(
    harm: &Harm,
    object: &Object,
    field: &str,
    line: u32,
    place: &str,
    is_template: bool,
    findings: &mut Findings,
) {
    let severity = if is_template { harm.severity.min(Severity::Warning) } else { harm.severity };
    findings.on_line(harm.rule, object, field, line, format!("{place}{}", harm.message())).severity(severity);
}
