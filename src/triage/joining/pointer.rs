//! Checks each pointer config against the cluster that it is meant for: its CA, its host, its pool and its spec version.

use super::JoinDiagnosis;
use super::certificates::LinkedCertificate;
use super::served::{self, PoolService};
use crate::content::certificate::format_date;
use crate::content::resource;
use crate::content::secrets::mark_as_input;
use crate::input::bundle::InputBundle;
use crate::input::reports::pointer::{PointerConfig, PointerContent};
use crate::logs::joining::JoinTask;
use crate::logs::joining::class::JoinClass;
use crate::logs::joining::url::ConfigUrl;
use crate::model::caveat::{JoinQuestion, PointerDoubt};
use crate::model::controller_config::ControllerConfigSpec;
use crate::model::ignition::SpecVersion;
use crate::model::infrastructure::InfrastructureConfig;
use crate::model::kind::ObjectKind;
use crate::model::object::ObjectLookup;
use crate::model::release::{Release, ReleaseVersion};
use crate::model::words::join_with_and;
use crate::triage::{TriageContext, TriageFindings};

/// Each spec version 3.N, by N, with the minor version of Ignition 2 that first reads it.
const FIRST_READERS: [u32; 7] = [0, 3, 7, 11, 15, 20, 26];

/// Returns the spec versions that a version of Ignition reads, in words.
pub(super) fn readable_specs((major, minor): (u32, u32)) -> String {
    match FIRST_READERS.iter().rposition(|first| *first <= minor).filter(|_| major >= 2) {
        None => "only spec 2".to_owned(),
        Some(0) => "only spec 3.0".to_owned(),
        Some(newest) => format!("spec 3.0 to 3.{newest}"),
    }
}

/// Returns the minor version of Ignition 2 that first reads `spec`, or `None` if that is no known spec 3.
fn first_reader(spec: &str) -> Option<u32> {
    FIRST_READERS.get(spec.strip_prefix("3.")?.strip_suffix(".0")?.parse::<usize>().ok()?).copied()
}

#[derive(Default)]
pub(super) struct PointerResults<'a> {
    pub faults: Vec<JoinDiagnosis<'a>>,
    /// A pointer config whose CA is the right one.
    pub trusted: Option<&'a PointerConfig>,
}

/// What one check says about a pointer config.
enum PointerVerdict {
    Fits,
    /// The config cannot work, for the reason in this sentence.
    Fails(JoinClass, String),
    Open(PointerDoubt),
}

/// What the inputs say about the cluster's config server.
struct ConfigServer<'a> {
    context: &'a TriageContext<'a>,
    /// The server's own certificate, followed by any that it sends along.
    chain: Vec<LinkedCertificate>,
    /// The CAs that the operator puts into pointer configs.
    roots: Vec<LinkedCertificate>,
    /// The name and the addresses at which machines are meant to reach the server.
    hosts: Vec<String>,
    /// The version of Ignition on a machine that has failed.
    ignition_version: Option<(u32, u32)>,
}

/// Checks the pointer configs in the inputs. `logged` are the faults that the logs show.
pub(super) fn check_pointers<'a>(
    context: &TriageContext<'a>,
    logged: &[JoinDiagnosis<'_>],
    findings: &mut TriageFindings,
) -> PointerResults<'a> {
    let bundle = context.request.bundle;
    let mut results = PointerResults::default();
    let pointers: Vec<&PointerConfig> = bundle.reports.iter().flat_map(|(file, _)| &file.pointers).collect();
    if pointers.is_empty() {
        return results;
    }
    let server = ConfigServer::new(context, logged);
    for pointer in pointers {
        // An install directory is passed for its manifests, and its pointers may be years old without any harm.
        let is_asked_about = !is_part_of_install(bundle, pointer);
        let Some(content) = &pointer.content else {
            if is_asked_about {
                findings.caveats.add(pointer_question(pointer, PointerDoubt::Removed));
            }
            continue;
        };
        let title = pointer.title();
        let authority = server.check_authorities(&title, content);
        if matches!(authority, PointerVerdict::Fits) {
            results.trusted = Some(pointer);
        }
        let verdicts = [
            authority,
            server.check_host(&title, &content.url),
            server.check_dates(content),
            server.check_pool(&title, &content.url),
            server.check_spec(&title, &content.spec_version),
        ];
        if is_asked_about && verdicts.iter().all(|verdict| matches!(verdict, PointerVerdict::Fits)) {
            findings
                .notes
                .push(format!("The CA, the host, the pool and the spec version of {title} fit this cluster."));
        }
        let pool = content.url.pool().map(str::to_owned);
        for verdict in verdicts {
            match verdict {
                PointerVerdict::Fails(class, sentence) if is_asked_about || is_logged(logged, class, &pool) => {
                    let pointer = Some((pointer, sentence));
                    results.faults.push(JoinDiagnosis { pointer, ..JoinDiagnosis::new(class, pool.clone()) });
                }
                PointerVerdict::Open(doubt) if is_asked_about => findings.caveats.add(pointer_question(pointer, doubt)),
                _ => {}
            }
        }
    }
    results
}

fn pointer_question(pointer: &PointerConfig, doubt: PointerDoubt) -> JoinQuestion {
    JoinQuestion::PointerUnchecked { pointer: pointer.title(), doubt }
}

fn is_logged(logged: &[JoinDiagnosis<'_>], class: JoinClass, pool: &Option<String>) -> bool {
    logged.iter().any(|fault| fault.class == class && (fault.pool.is_none() || fault.pool == *pool))
}

fn is_part_of_install(bundle: &InputBundle, pointer: &PointerConfig) -> bool {
    let mut assets = bundle.installs.iter().flat_map(|install| &install.assets);
    assets.any(|asset| asset.file.place.input == pointer.input_index)
}

/// Returns the cluster's internal API name, and its API addresses on the platforms that have virtual ones.
fn server_hosts(infrastructure: InfrastructureConfig<'_>) -> Vec<String> {
    let mut hosts: Vec<String> =
        ConfigUrl::find(infrastructure.api_server_internal_uri()).into_iter().map(|url| url.host).collect();
    for (_, platform) in infrastructure.platform_status().entries() {
        let addresses =
            platform.get("apiServerInternalIPs").strings().chain(platform.get("apiServerInternalIP").non_empty());
        hosts.extend(addresses.map(str::to_owned));
    }
    hosts
}

impl<'a> ConfigServer<'a> {
    fn new(context: &'a TriageContext<'a>, logged: &[JoinDiagnosis<'_>]) -> Self {
        let bundle = context.request.bundle;
        let in_cluster = ControllerConfigSpec::find(&bundle.objects);
        let controller_config = in_cluster.or_else(|| ControllerConfigSpec::find(&bundle.copies));
        let installed_root = bundle.installs.iter().find_map(|install| install.asset("tls/root-ca.crt"));
        let roots = controller_config
            .and_then(|config| resource::decode_base64_text(config.0.get("rootCAData").text()))
            .or_else(|| installed_root.map(|asset| asset.text().to_owned()));
        // An install's manifests may be older than the cluster's certificate, or be those of another install.
        let certificates = bundle.reports.iter().filter_map(|(file, _)| file.server_certificate.as_ref());
        let certificate = certificates.max_by_key(|certificate| certificate.is_from_cluster);
        let current = certificate.filter(|certificate| certificate.is_from_cluster || in_cluster.is_none());
        let infrastructure =
            bundle.objects.last_with_kind(ObjectKind::Infrastructure).map(|object| InfrastructureConfig(&object.tree));
        let mut failed_fetches = logged
            .iter()
            .flat_map(|fault| &fault.errors)
            .filter(|logged| matches!(logged.error.task, JoinTask::Fetch(_)));
        Self {
            context,
            chain: current.map(|certificate| LinkedCertificate::parse_all(&certificate.pem)).unwrap_or_default(),
            roots: LinkedCertificate::parse_all(&roots.unwrap_or_default()),
            hosts: infrastructure
                .or(controller_config.map(ControllerConfigSpec::infrastructure))
                .map(server_hosts)
                .unwrap_or_default(),
            ignition_version: failed_fetches.find_map(|logged| logged.file.joining.ignition_version),
        }
    }

    /// Whether one of `trusted` has issued the server's certificate. Returns `None` if the inputs do not tell.
    fn is_trusted_by(&self, trusted: &[LinkedCertificate]) -> Option<bool> {
        let mut answers = Vec::new();
        for certificate in &self.chain {
            answers.extend(trusted.iter().map(|authority| certificate.is_vouched_for_by(authority)));
        }
        if answers.contains(&Some(true)) {
            return Some(true);
        }
        if !self.chain.is_empty() && !answers.contains(&None) {
            return Some(false);
        }
        let has_root =
            trusted.iter().any(|authority| self.roots.iter().any(|root| root.public_key == authority.public_key));
        (!self.roots.is_empty()).then_some(has_root)
    }

    fn check_authorities(&self, title: &str, content: &PointerContent) -> PointerVerdict {
        if !content.url.uses_tls {
            return PointerVerdict::Fits;
        }
        let trusted: Vec<LinkedCertificate> =
            content.authorities.iter().flatten().flat_map(|pem| LinkedCertificate::parse_all(pem)).collect();
        let sentence = match (self.is_trusted_by(&trusted), trusted.first()) {
            (Some(true), _) => return PointerVerdict::Fits,
            _ if content.authorities.contains(&None) => return PointerVerdict::Open(PointerDoubt::AuthorityUnreadable),
            (None, _) => return PointerVerdict::Open(PointerDoubt::NoAuthority),
            (Some(false), None) => {
                format!("{title} holds no CA certificate, and no public CA has issued the server's.")
            }
            (Some(false), Some(own)) => {
                let clusters =
                    self.roots.first().map(|root| format!(" The cluster's CA is {}.", describe_authority(root)));
                format!(
                    "{title} trusts {}, which is not the CA of this cluster's config server.{} The pointer is from another \
                     install, or from before the CA was replaced.",
                    describe_authority(own),
                    clusters.unwrap_or_default()
                )
            }
        };
        PointerVerdict::Fails(JoinClass::FetchCa, sentence)
    }

    fn check_host(&self, title: &str, url: &ConfigUrl) -> PointerVerdict {
        let certificate = self.chain.first().filter(|_| url.uses_tls);
        if let Some(certificate) = certificate
            && !certificate.is_valid_for(&url.host)
        {
            let names = if certificate.names.is_empty() {
                "lists no host names".to_owned()
            } else {
                format!("is valid only for {}", mark_as_input(join_with_and(&certificate.names, 4)))
            };
            let sentence = format!("{title} asks {}, and the server's certificate {names}.", mark_as_input(&url.host));
            return PointerVerdict::Fails(JoinClass::FetchName, sentence);
        }
        let is_right_host = certificate.is_some() || self.hosts.contains(&url.host);
        match self.hosts.first() {
            _ if !url.has_server_port() => PointerVerdict::Open(PointerDoubt::OtherPort(url.port)),
            _ if is_right_host => PointerVerdict::Fits,
            Some(expected) => {
                PointerVerdict::Open(PointerDoubt::OtherHost { host: url.host.clone(), expected: expected.clone() })
            }
            None => PointerVerdict::Open(PointerDoubt::NoHost),
        }
    }

    fn check_dates(&self, content: &PointerContent) -> PointerVerdict {
        let certificate = self.chain.first().filter(|_| content.url.uses_tls);
        match certificate.map(|certificate| certificate.facts.not_after) {
            Some(end) if Some(end) < self.context.clock.now => {
                let sentence = format!("the config server's certificate expired on {}.", format_date(end));
                PointerVerdict::Fails(JoinClass::FetchTime, sentence)
            }
            _ => PointerVerdict::Fits,
        }
    }

    fn check_pool(&self, title: &str, url: &ConfigUrl) -> PointerVerdict {
        let Some(pool) = url.pool() else {
            let sentence = format!(
                "{title} asks for the path {}, and the server answers only /config/POOL.",
                mark_as_input(&url.path)
            );
            return PointerVerdict::Fails(JoinClass::Fetch404, sentence);
        };
        let (class, fault) = match served::pool_service(self.context, pool) {
            PoolService::Serves => return PointerVerdict::Fits,
            PoolService::Unknown => return PointerVerdict::Open(PointerDoubt::NoPools),
            PoolService::LacksPool => {
                let pools = join_with_and(self.context.survey.pools.iter().map(|pool| pool.name()), 6);
                (JoinClass::ServeNoPool, format!("and the cluster has only {pools}"))
            }
            PoolService::HasEmptyStatus => {
                (JoinClass::ServeEmptyStatus, "whose status.configuration names no render".to_owned())
            }
            PoolService::LacksRender(render) => {
                (JoinClass::ServeNoRender, format!("whose render {render} the cluster lacks"))
            }
        };
        PointerVerdict::Fails(class, format!("{title} asks for the pool {pool}, {fault}."))
    }

    /// Returns the release with which the cluster was installed. Its boot images are mostly still that release's.
    fn installed_release(&self) -> Option<Release> {
        let version = self.context.request.bundle.objects.last_with_kind(ObjectKind::ClusterVersion)?;
        let first = version.status().get("history").items().last()?;
        Some(first.get("version").text().parse::<ReleaseVersion>().ok()?.release)
    }

    fn check_spec(&self, title: &str, spec: &str) -> PointerVerdict {
        let fails = |reason: String| {
            PointerVerdict::Fails(
                JoinClass::SpecVersion,
                format!("{title} has spec version {}, {reason}.", mark_as_input(spec)),
            )
        };
        let is_v2 = spec.starts_with("2.");
        if !is_v2 && first_reader(spec).is_none() {
            return fails("which no Ignition that mclens knows can read".to_owned());
        }
        if let Some(version @ (major, minor)) = self.ignition_version {
            let is_readable = if major < 2 { is_v2 } else { first_reader(spec).is_some_and(|first| first <= minor) };
            let reason = format!("and the machine's Ignition {major}.{minor} reads {}", readable_specs(version));
            return if is_readable { PointerVerdict::Fits } else { fails(reason) };
        }
        let uncertain = PointerVerdict::Open(PointerDoubt::DependsOnBootImage(spec.to_owned()));
        let Some(release) = self.context.request.releases.known_release() else {
            return if is_v2 { uncertain } else { PointerVerdict::Fits };
        };
        let serves_only_v2 = release.written_spec().is_v2();
        let began_with_v3 = self.installed_release().is_some_and(|installed| !installed.written_spec().is_v2());
        let is_newer_than_release = SpecVersion::parse(spec).is_none_or(|spec| spec > release.newest_accepted_spec());
        match (is_v2, serves_only_v2) {
            (true, true) => PointerVerdict::Fits,
            (true, false) if began_with_v3 => fails("and the boot images of this cluster read only spec 3".to_owned()),
            (true, false) => uncertain,
            // OKD of those releases booted Fedora CoreOS, which has always read spec 3.
            (false, true) => uncertain,
            (false, false) if is_newer_than_release => uncertain,
            (false, false) => PointerVerdict::Fits,
        }
    }
}

/// Describes a CA so that two of the same subject can be told apart.
fn describe_authority(authority: &LinkedCertificate) -> String {
    let facts = &authority.facts;
    format!("{} of {} (SHA-256 {}…)", mark_as_input(&facts.subject), format_date(facts.not_before), &facts.sha256[..12])
}
