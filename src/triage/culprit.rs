//! Who is behind a trouble: the source that sets what the message names, the pod and its budget, the update under way.

use super::Case;
use super::state::Member;
use super::trouble::Trouble;
use crate::cluster::{evidence, pools};
use crate::content::secrets::{quoted, quoted_registry};
use crate::diff;
use crate::diff::attribute::{Sources, attribute};
use crate::diff::change::Change;
use crate::diff::impact::{Action, Impact};
use crate::diff::side::Side;
use crate::input::log::step::render_in;
use crate::input::message::class::Class;
use crate::input::message::subject::Role;
use crate::input::reports::objects::Budget;
use crate::model::ignition::Ignition;
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects, Origin};
use crate::model::paths;
use crate::model::pool::Selector;
use crate::model::status;
use crate::model::target::Target;
use crate::model::words::{distinct, listed};
use crate::render::identify::Naming;
use crate::render::provenance::Provenance;
use crate::render::recipe::Renderer;
use crate::render::spec_fields::{KERNEL_ARGUMENTS, OS_IMAGE};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Culprit {
    /// A kind of Kubernetes object, or `OS image`.
    pub kind: String,
    /// With the namespace, if it has one.
    pub name: String,
    pub place: Option<String>,
    /// What it has to do with the trouble, as the rest of a sentence.
    pub deed: String,
    /// An operator made it, so that an edit would not last.
    pub is_generated: bool,
}

impl Culprit {
    fn new(kind: &str, name: &str, origin: Option<&Origin>, deed: impl Into<String>) -> Self {
        let place = origin.map(Origin::to_string);
        Self { kind: kind.to_owned(), name: name.to_owned(), place, deed: deed.into(), is_generated: false }
    }

    fn of(object: &Object, origin: &Origin, deed: impl Into<String>) -> Self {
        Self {
            is_generated: object.is_operator_made() || object.is_template(),
            ..Self::new(object.kind_name(), object.name(), Some(origin), deed)
        }
    }
}

/// What a node is changing to.
#[derive(Clone, Debug)]
pub struct Update {
    pub from: String,
    pub to: String,
    pub changes: Vec<Change>,
}

struct Search<'a> {
    case: &'a Case<'a>,
    trouble: &'a Trouble,
    objects: &'a [Object],
    node: Option<&'a Member<'a>>,
    provenance: Provenance,
    found: Vec<Culprit>,
}

/// The render that the daemon was validating or writing when it failed.
pub(super) fn render_at_fault<'a>(case: &'a Case<'_>, trouble: &Trouble) -> Option<String> {
    let symptom = trouble.symptoms.first()?;
    let node = symptom.node.as_deref().and_then(|name| case.survey.node(name)).map(|node| node.status);
    let is_of_present = trouble.class.is_drift() || trouble.class == Class::KargsUpdate;
    let of_node = node.and_then(|node| if is_of_present { node.current } else { node.desired });
    let of_message = symptom.failures().find_map(|failure| render_in(failure.text.split_once("validating against")?.1));
    let of_pool = || case.survey.pool(trouble.pool.as_deref()?)?.target();
    let of_tree = case.request.drifts.first().filter(|_| !symptom.drift.is_empty()).map(|drift| drift.config.as_str());
    of_message.or_else(|| of_tree.or(of_node).or_else(of_pool).map(str::to_owned))
}

pub(super) fn find(case: &Case<'_>, trouble: &Trouble) -> (Vec<Culprit>, Option<Update>) {
    use Class::*;
    let objects = case.request.bundle.objects.as_slice();
    // A pasted message may name no pool, and most machines are workers.
    let pool = trouble.pool.as_deref().unwrap_or("worker");
    let mut search = Search {
        case,
        trouble,
        objects,
        node: trouble.nodes().first().and_then(|name| case.survey.node(name)),
        provenance: pools::provenance_of(objects, pool, None, case.request.release()),
        found: Vec::new(),
    };
    search.owners();
    match trouble.class {
        OsImageMismatch | FinalizeFailed => search.renders_of_images(),
        RenderDegraded => search.refused_sources(pool),
        StaleSource => search.generators(),
        Drain | DrainWebhook | DrainTerminating => search.pods(),
        OsRebase => search.owner(&Target::field(OS_IMAGE), None, "sets the OS image"),
        Extension => search.extensions(),
        OsUpdate | ImagePolicy | ImageBuild => search.settings(pool),
        _ => {}
    }
    let is_suspect =
        matches!(trouble.class, NodeNotReady | Irreconcilable | ServiceReload | Unclassified | OsRebase | Extension);
    let is_withdrawn =
        search.node.is_some_and(|node| case.survey.target_of(node).is_some_and(|own| node.status.desired != Some(own)));
    let update = (is_suspect || is_withdrawn).then(|| search.update(pool)).flatten();
    if trouble.class == Irreconcilable && search.found.is_empty() {
        search.sections();
    }
    (distinct(search.found), update)
}

impl Search<'_> {
    fn render(&self, name: &str) -> Option<&Object> {
        self.case.request.bundle.configs().find(|config| config.name() == name)
    }

    fn owner(&mut self, target: &Target, part: Option<&str>, deed: &str) {
        let render = render_at_fault(self.case, self.trouble).and_then(|name| self.render(&name).cloned());
        let attribution = match &render {
            Some(render) => Sources::of(render.spec(), &self.provenance).of_target(target, part),
            None => self.provenance.attribute(target, part, None),
        };
        let Some(name) = attribution.map(|found| found.source) else { return };
        let mut claims = self.provenance.claims(target).iter().filter(|claim| claim.source == name);
        let claim = claims.clone().rfind(|claim| claim.part.as_deref() == part).or(claims.next_back());
        if let (Some(source), Some(claim)) = (self.objects.named(Kind::MachineConfig, &name), claim) {
            self.found.push(Culprit::of(source, &claim.origin, deed));
        }
    }

    /// Of each path, unit, argument and source that the messages name.
    fn owners(&mut self) {
        let trouble = self.trouble;
        for path in trouble.names(Role::Path).into_iter().filter(|_| trouble.class != Class::DiskFull) {
            let (before, deed) = (self.found.len(), format!("sets {path}"));
            self.owner(&Target::Path(path.to_owned()), None, &deed);
            if let Some(unit) = path.strip_prefix("/etc/systemd/system/").filter(|_| self.found.len() == before) {
                let (unit, dropin) = unit.split_once(".d/").map_or((unit, None), |(unit, dropin)| (unit, Some(dropin)));
                self.owner(&Target::Unit(unit.to_owned()), dropin, &deed);
            }
            if self.found.len() == before && trouble.class == Class::FileWrite {
                self.owners_below(path);
            }
        }
        for unit in trouble.names(Role::Unit) {
            self.owner(&Target::Unit(unit.to_owned()), None, &format!("sets {unit}"));
        }
        for argument in trouble.names(Role::Argument) {
            // One entry may hold several arguments, and rpm-ostree may name only a key.
            let target = Target::field(KERNEL_ARGUMENTS);
            let is_it = |word: &str| word == argument || word.split_once('=').is_some_and(|(key, _)| key == argument);
            let mut entries = self.provenance.claims(&target).iter().filter_map(|claim| claim.part.clone());
            if let Some(entry) = entries.rfind(|entry| entry.split_whitespace().any(is_it)) {
                self.owner(&target, Some(&entry), &format!("sets the kernel argument {}", quoted(argument)));
            }
        }
        for name in trouble.names(Role::Source) {
            let deed = if trouble.class == Class::StaleSource {
                "was generated by another version"
            } else {
                "brings the change"
            };
            self.found.push(match self.objects.named(Kind::MachineConfig, name) {
                Some(source) => Culprit::of(source, &source.origin(), deed),
                None => Culprit::new("MachineConfig", name, None, deed),
            });
        }
    }

    /// The message names the directory that could not be made.
    fn owners_below(&mut self, directory: &str) {
        let sources = self.objects.sources().flat_map(|source| Ignition::of_spec(source.spec()).files());
        for path in distinct(sources.map(|file| file.path()).filter(|path| paths::is_below(path, directory))) {
            self.owner(&Target::Path(path.to_owned()), None, &format!("sets {path}"));
        }
    }

    fn extensions(&mut self) {
        let packages = self.trouble.names(Role::Package);
        let is_of_kernel = |package: &&str| package.starts_with("kernel-rt") || package.starts_with("kernel-64k");
        let target = Target::field("extensions");
        let all = distinct(self.provenance.claims(&target).iter().filter_map(|claim| claim.part.clone()));
        // An extension's packages need not bear its name.
        let named: Vec<String> =
            all.iter().filter(|own| packages.iter().any(|package| package.starts_with(*own))).cloned().collect();
        if packages.iter().all(is_of_kernel) {
            self.owner(&Target::field("kernelType"), None, "sets the kernel type");
        }
        for extension in if named.is_empty() && self.found.is_empty() { all } else { named } {
            self.owner(&target, Some(&extension), &format!("sets the extension {extension}"));
        }
    }

    fn renders_of_images(&mut self) {
        for (role, what) in [(Role::Image, "is wanted"), (Role::BootedImage, "is booted")] {
            for image in self.trouble.names(role) {
                let digest = image.rsplit('@').next();
                let carries = |render: &&Object| {
                    render.spec().get(OS_IMAGE).text().rsplit('@').next() == digest
                        && self
                            .trouble
                            .pool
                            .as_deref()
                            .is_none_or(|pool| render.render_name().is_some_and(|name| name.pool == pool))
                };
                let renders: Vec<&str> = self.objects.renders().filter(carries).map(Object::name).collect();
                let carriers = if renders.is_empty() { "no render at hand".to_owned() } else { listed(renders, 2) };
                if self.objects.renders().next().is_some() {
                    self.found.push(Culprit::new(
                        "OS image",
                        &quoted_registry(image),
                        None,
                        format!("{what}, and is that of {carriers}"),
                    ));
                }
            }
        }
    }

    fn refused_sources(&mut self, pool: &str) {
        let (bundle, Some(detected)) = (self.case.request.bundle, self.case.request.detected) else { return };
        let cluster = evidence::cluster(bundle, detected.operator(), Renderer::Cluster);
        let Ok(pool) = cluster.pool(pool) else { return };
        let prediction = cluster.predict(&pool);
        for refusal in prediction.real_refusals().filter(|_| self.objects.sources().next().is_some()) {
            let deed = format!("is refused at {}: {}", refusal.fault.field, refusal.fault.rule);
            self.found.retain(|other| other.name != refusal.object.name() || other.deed.starts_with("is refused"));
            self.found.push(Culprit::of(&refusal.object, &refusal.origin, deed));
        }
    }

    /// The objects from which the stale sources are generated.
    fn generators(&mut self) {
        let sources = self.trouble.names(Role::Source);
        let sources: Vec<&Object> =
            sources.iter().filter_map(|name| self.objects.named(Kind::MachineConfig, name)).collect();
        for owner in self.objects.iter().filter(|owner| sources.iter().any(|source| source.is_owned_by(owner))) {
            let failure =
                status::conditions(owner).last().filter(|own| own.name == "Failure").map(|own| quoted(own.message));
            let deed = failure
                .map_or_else(|| "generates it".to_owned(), |message| format!("generates it, and fails: {message}"));
            self.found.push(Culprit::new(owner.kind_name(), owner.name(), Some(&owner.origin()), deed));
        }
    }

    fn pods(&mut self) {
        let reports = || self.case.request.bundle.reports.iter().map(|(reports, _)| reports);
        for pod in self.trouble.names(Role::Pod) {
            let deed = if self.trouble.class == Class::DrainTerminating { "does not go" } else { "cannot be evicted" };
            self.found.push(Culprit::new("Pod", pod, None, deed));
            let Some((namespace, name)) = pod.split_once('/').filter(|_| self.trouble.class == Class::Drain) else {
                continue;
            };
            let labels = reports()
                .flat_map(|own| &own.pods)
                .find(|own| own.namespace == namespace && own.name == name)
                .map(|own| &own.labels);
            let blocks = |budget: &&Budget| {
                let selects = labels
                    .zip(Selector::parse(&budget.selector).ok())
                    .map(|(labels, selector)| selector.matches(labels));
                budget.namespace == namespace
                    && budget.disruptions_allowed.is_none_or(|allowed| allowed == 0)
                    && selects != Some(false)
            };
            let budgets: Vec<&Budget> = reports().flat_map(|own| &own.budgets).filter(blocks).collect();
            for budget in &budgets {
                let health = budget
                    .health
                    .map(|(healthy, wanted)| format!(", with {healthy} pods healthy and {wanted} required"));
                let doubt = if labels.is_none() && budgets.len() > 1 { "; it may be the pod's" } else { "" };
                let deed = format!("allows no disruption{}{doubt}", health.unwrap_or_default());
                self.found.push(Culprit::new(
                    "PodDisruptionBudget",
                    &format!("{namespace}/{}", budget.name),
                    Some(&budget.origin),
                    deed,
                ));
            }
        }
        for webhook in self.trouble.names(Role::Webhook) {
            self.found.push(Culprit::new("Webhook", webhook, None, "refuses the eviction or does not answer"));
        }
    }

    /// The cluster's settings that bear on fetching or building the image.
    fn settings(&mut self, pool: &str) {
        let images = self.trouble.names(Role::Image);
        let covers = |scope: &str| {
            images.iter().any(|image| image.strip_prefix(scope).is_some_and(|rest| rest.starts_with(['/', '@', ':'])))
        };
        for object in self.objects {
            let spec = object.spec();
            let mirrors =
                ["imageDigestMirrors", "repositoryDigestMirrors"].into_iter().flat_map(|key| spec.get(key).items());
            let deed = match (self.trouble.class, object.kind) {
                (Class::OsUpdate, kind)
                    if kind.is_mirror_set() && mirrors.clone().any(|rule| covers(rule.get("source").text())) =>
                {
                    "names the mirrors that are tried first"
                }
                (Class::OsUpdate, Kind::Proxy) if !spec.get("httpsProxy").is_zero() => {
                    "names the proxy that the pull goes through"
                }
                (Class::ImagePolicy, Kind::Image) if !spec.get("registrySources").is_hollow() => {
                    "limits the registries"
                }
                (Class::ImagePolicy, Kind::ClusterImagePolicy) if spec.get("scopes").strings().any(covers) => {
                    "demands a signature"
                }
                (Class::ImageBuild, Kind::MachineOsConfig) if spec.at("machineConfigPool.name").text() == pool => {
                    "describes the build"
                }
                _ => continue,
            };
            self.found.push(Culprit::new(object.kind_name(), object.name(), Some(&object.origin()), deed));
        }
    }

    fn update(&mut self, pool: &str) -> Option<Update> {
        let of_message = || {
            let (from, to) = self.trouble.symptoms[0]
                .failures()
                .find_map(|own| own.text.split_once("reconcile config")?.1.split_once(" with "))?;
            render_in(from).zip(render_in(to))
        };
        let of_node = self.node.and_then(|node| node.status.current.zip(node.status.desired));
        let (from, to) = of_node
            .map(|(from, to)| (from.to_owned(), to.to_owned()))
            .or_else(of_message)
            .filter(|(from, to)| from != to)?;
        let release = self.case.request.release();
        let side = |name: &str| Some(Side::of(self.render(name)?, Naming::Likely(release)));
        let Some((old, new)) = side(&from).zip(side(&to)) else {
            return Some(Update { from, to, changes: Vec::new() });
        };
        let mut changes = diff::compare(&old, &new, self.case.request.options).changes;
        attribute(&mut changes, &self.provenance, &old.spec, &new.spec);
        if self.trouble.class == Class::Irreconcilable {
            let effects = Impact::on_pool(&old.spec, &new.spec, release, self.objects, pool).effects;
            let refused: Vec<&Target> =
                effects.iter().filter(|own| own.action == Action::Irreconcilable).map(|own| &own.target).collect();
            let is_refused = |change: &Change| change.targets().any(|target| refused.contains(&target));
            if changes.iter().any(is_refused) {
                changes.retain(is_refused);
            }
        }
        let source_of = |change: &Change| self.objects.named(Kind::MachineConfig, &change.attribution.as_ref()?.source);
        // What a user wrote is the likelier cause, and the one that can be withdrawn.
        changes.sort_by_key(|change| source_of(change).is_none_or(|source| source.is_template()));
        if matches!(self.trouble.class, Class::NodeNotReady | Class::Irreconcilable | Class::ServiceReload) {
            for name in
                distinct(changes.iter().filter_map(source_of).filter(|source| !source.is_template()).map(Object::name))
            {
                let own = changes.iter().filter(|change| source_of(change).is_some_and(|source| source.name() == name));
                let deed = format!("changes {} in this update", listed(own.map(|change| change.target.to_string()), 2));
                let source = self.objects.named(Kind::MachineConfig, name)?;
                if !self.found.iter().any(|other| other.name == name) {
                    self.found.push(Culprit::of(source, &source.origin(), deed));
                }
            }
        }
        Some(Update { from, to, changes })
    }

    /// Where no two renders show the change, the sources that have the section at all.
    fn sections(&mut self) {
        for section in self.trouble.names(Role::Section) {
            let route =
                if section.eq_ignore_ascii_case("fips") { "fips".to_owned() } else { format!("storage.{section}") };
            self.owner(&Target::Field(route.clone()), None, &format!("sets {route}"));
        }
    }
}
