//! The functions that a template may call: the built-in ones of Go's `text/template` that the operator's templates use,
//! and those that the operator adds.

use std::cmp::Ordering;

use FunctionBody::{AsksPlatform, Pure, StopsAt};

use super::data::TemplateDataReader;
use super::failure::TemplateError;
use super::platform::PlatformReader;
use super::value::TemplateValue;
use crate::model::limits::{InputLimit, TEMPLATE_BYTES};
use crate::model::release::{Release, ReleaseFeature};

/// What a call of a template function gives.
type CallResult = Result<TemplateValue, TemplateError>;

/// How a template function is evaluated.
#[derive(Debug)]
pub enum FunctionBody {
    /// `and` and `or`, which stop evaluating at the first argument with this truth value.
    StopsAt(bool),
    /// A function of its arguments alone. It returns `None` if their number or type is wrong.
    Pure(fn(&[TemplateValue]) -> Option<CallResult>),
    /// One of the operator's functions that takes the whole data, written `.`, and answers from the Infrastructure.
    AsksPlatform(fn(&mut PlatformReader<'_, '_>) -> CallResult),
}

/// A function that templates can call by name.
#[derive(Debug)]
pub struct TemplateFunction {
    pub name: &'static str,
    pub body: FunctionBody,
    /// The feature of the releases that have the function. `None` means that all have it.
    feature: Option<ReleaseFeature>,
}

const fn always(name: &'static str, body: FunctionBody) -> TemplateFunction {
    TemplateFunction { name, body, feature: None }
}

const fn only_with(feature: ReleaseFeature, name: &'static str, body: FunctionBody) -> TemplateFunction {
    TemplateFunction { name, body, feature: Some(feature) }
}

static FUNCTIONS: &[TemplateFunction] = &[
    always("and", StopsAt(false)),
    always("or", StopsAt(true)),
    always("not", Pure(not)),
    always("eq", Pure(equals_any)),
    always("ne", Pure(|values| test_order(values, Ordering::is_ne).or_else(|| differs(values)))),
    always("gt", Pure(|values| test_order(values, Ordering::is_gt))),
    always("ge", Pure(|values| test_order(values, Ordering::is_ge))),
    always("lt", Pure(|values| test_order(values, Ordering::is_lt))),
    always("le", Pure(|values| test_order(values, Ordering::is_le))),
    always("len", Pure(length)),
    always("index", Pure(index)),
    always("toString", Pure(to_string)),
    always("indent", Pure(indent)),
    always("urlHost", Pure(|values| url_part(values, |url| Some(url.host)))),
    always("urlPort", Pure(|values| url_part(values, |url| url.port))),
    only_with(ReleaseFeature::TLS_PROFILE_IN_TEMPLATES, "join", Pure(join)),
    always("cloudProvider", AsksPlatform(|platform| platform.cloud_provider())),
    only_with(
        ReleaseFeature::IN_TREE_CLOUD_PROVIDERS,
        "cloudConfigFlag",
        AsksPlatform(|platform| platform.cloud_config_flag()),
    ),
    only_with(
        ReleaseFeature::CREDENTIAL_PROVIDER_FLAGS,
        "credentialProviderConfigFlag",
        AsksPlatform(|platform| Ok(platform.credential_flags())),
    ),
    only_with(
        ReleaseFeature::VSPHERE_CSI_MIGRATION,
        "vSphereCSIMigration",
        AsksPlatform(|platform| Ok(platform.csi_migration())),
    ),
    only_with(
        ReleaseFeature::PLATFORM_TYPE_FUNCTION,
        "platformType",
        AsksPlatform(|platform| Ok(platform.name.into())),
    ),
    always(
        "onPremPlatformShortName",
        AsksPlatform(|platform| Ok(platform.on_prem_short_name().unwrap_or_default().into())),
    ),
    always(
        "onPremPlatformAPIServerInternalIP",
        AsksPlatform(|platform| platform.first_virtual_ip("apiServerInternalIP")),
    ),
    always("onPremPlatformIngressIP", AsksPlatform(|platform| platform.first_virtual_ip("ingressIP"))),
    only_with(
        ReleaseFeature::ADDRESS_LISTS,
        "onPremPlatformAPIServerInternalIPs",
        AsksPlatform(|platform| platform.virtual_ips("apiServerInternalIPs")),
    ),
    only_with(
        ReleaseFeature::ADDRESS_LISTS,
        "onPremPlatformIngressIPs",
        AsksPlatform(|platform| platform.virtual_ips("ingressIPs")),
    ),
    only_with(
        ReleaseFeature::UNICAST_FUNCTION,
        "onPremPlatformKeepalivedEnableUnicast",
        AsksPlatform(|platform| Ok(platform.keepalived_unicast())),
    ),
    only_with(
        ReleaseFeature::OWN_LOAD_BALANCER,
        "isOpenShiftManagedDefaultLB",
        AsksPlatform(|platform| Ok(TemplateValue::Flag(platform.has_managed_balancer()))),
    ),
    only_with(
        ReleaseFeature::DNS_RECORDS_TYPE,
        "dnsRecordsType",
        AsksPlatform(|platform| Ok(platform.dns_records_type())),
    ),
    only_with(
        ReleaseFeature::HOSTED_DNS_ON_GCP,
        "cloudPlatformAPIIntLoadBalancerIPs",
        AsksPlatform(|platform| platform.load_balancer_ips("apiIntLoadBalancerIPs")),
    ),
    only_with(
        ReleaseFeature::HOSTED_DNS_ON_GCP,
        "cloudPlatformAPILoadBalancerIPs",
        AsksPlatform(|platform| platform.load_balancer_ips("apiLoadBalancerIPs")),
    ),
    only_with(
        ReleaseFeature::HOSTED_DNS_ON_GCP,
        "cloudPlatformIngressLoadBalancerIPs",
        AsksPlatform(|platform| platform.load_balancer_ips("ingressLoadBalancerIPs")),
    ),
];

impl TemplateFunction {
    pub fn find_by_name(name: &str) -> Option<&'static Self> {
        FUNCTIONS.iter().find(|function| function.name == name)
    }

    pub fn exists_in(&self, release: Release) -> bool {
        self.feature.is_none_or(|feature| release.has(feature))
    }

    /// Calls the function with evaluated arguments. The interpreter handles `and` and `or` itself.
    pub fn call(&self, arguments: &[TemplateValue], reader: &mut TemplateDataReader<'_>) -> CallResult {
        let result = match (&self.body, arguments) {
            (Pure(body), _) => body(arguments),
            (AsksPlatform(body), [TemplateValue::Record(route, _)]) if route.is_empty() => {
                Some(body(&mut PlatformReader::new(reader)))
            }
            _ => None,
        };
        result
            .unwrap_or_else(|| Err(TemplateError::unsupported(format!("{} does not take these arguments", self.name))))
    }
}

fn not(values: &[TemplateValue]) -> Option<CallResult> {
    let [value] = values else { return None };
    Some(Ok(TemplateValue::Flag(!value.is_true())))
}

fn compare(a: &TemplateValue, b: &TemplateValue) -> Option<Ordering> {
    match (a, b) {
        (TemplateValue::Number(a), TemplateValue::Number(b)) => Some(a.cmp(b)),
        (TemplateValue::Text(a), TemplateValue::Text(b)) => Some(a.cmp(b)),
        _ => None,
    }
}

/// Compares two numbers or two strings, and returns whether their order passes `is_wanted`.
fn test_order(values: &[TemplateValue], is_wanted: fn(Ordering) -> bool) -> Option<CallResult> {
    let [a, b] = values else { return None };
    Some(Ok(TemplateValue::Flag(is_wanted(compare(a, b)?))))
}

/// Returns `None` if the two values cannot be compared.
fn is_equal(a: &TemplateValue, b: &TemplateValue) -> Option<bool> {
    match (a, b) {
        (TemplateValue::Flag(a), TemplateValue::Flag(b)) => Some(a == b),
        (TemplateValue::NoValue, TemplateValue::Text(_)) | (TemplateValue::Text(_), TemplateValue::NoValue) => {
            Some(false)
        }
        _ => compare(a, b).map(Ordering::is_eq),
    }
}

/// Go's `eq`, which is true if the first argument equals any of the others.
fn equals_any(values: &[TemplateValue]) -> Option<CallResult> {
    let (first, others @ [_, ..]) = values.split_first()? else { return None };
    for other in others {
        if is_equal(first, other)? {
            return Some(Ok(TemplateValue::Flag(true)));
        }
    }
    Some(Ok(TemplateValue::Flag(false)))
}

fn differs(values: &[TemplateValue]) -> Option<CallResult> {
    let [a, b] = values else { return None };
    Some(Ok(TemplateValue::Flag(!is_equal(a, b)?)))
}

fn length(values: &[TemplateValue]) -> Option<CallResult> {
    let length = match values {
        [TemplateValue::Text(text) | TemplateValue::Bytes(text)] => text.len(),
        [TemplateValue::List(items)] => items.len(),
        _ => return None,
    };
    Some(Ok(TemplateValue::Number(i64::try_from(length).ok()?)))
}

fn index(values: &[TemplateValue]) -> Option<CallResult> {
    let [TemplateValue::List(items), TemplateValue::Number(index)] = values else { return None };
    let item = usize::try_from(*index).ok().and_then(|index| items.get(index));
    let beyond = || TemplateError::invalid_data(format!("a template takes entry {index} of a list of {}", items.len()));
    Some(item.map(|item| item.as_str().into()).ok_or_else(beyond))
}

fn to_string(values: &[TemplateValue]) -> Option<CallResult> {
    match values {
        [TemplateValue::Text(text) | TemplateValue::Bytes(text)] => Some(Ok(text.as_str().into())),
        [value @ (TemplateValue::Number(_) | TemplateValue::Flag(_) | TemplateValue::List(_))] => {
            Some(value.clone().into_printed_text().map(TemplateValue::Text))
        }
        _ => None,
    }
}

/// Calls `make` to build a text that adds `count` fillers of `filler_length` bytes, unless that would pass the limit.
fn build_within_limit(count: usize, filler_length: usize, make: impl FnOnce() -> String) -> CallResult {
    if count.saturating_mul(filler_length) > TEMPLATE_BYTES {
        return Err(InputLimit::TemplateBytes.into());
    }
    Ok(TemplateValue::Text(make()))
}

/// Puts spaces before the text and after every line feed, the last one too.
fn indent(values: &[TemplateValue]) -> Option<CallResult> {
    let [TemplateValue::Number(width), TemplateValue::Text(text)] = values else { return None };
    let width = usize::try_from(*width).ok()?;
    Some(build_within_limit(text.split('\n').count(), width, || {
        let spaces = " ".repeat(width);
        format!("{spaces}{}", text.replace('\n', &format!("\n{spaces}")))
    }))
}

fn join(values: &[TemplateValue]) -> Option<CallResult> {
    let [TemplateValue::List(items), TemplateValue::Text(separator)] = values else { return None };
    Some(build_within_limit(items.len(), separator.len(), || items.join(separator)))
}

/// The host and the port of a URL. Without a port, it has that of its scheme, if the scheme is HTTP or HTTPS.
struct UrlAuthority<'a> {
    host: &'a str,
    port: Option<&'a str>,
}

/// Implements `urlHost` and `urlPort`: it parses the one argument as a URL, and returns the `part` of it.
fn url_part(values: &[TemplateValue], part: fn(UrlAuthority<'_>) -> Option<&str>) -> Option<CallResult> {
    let [TemplateValue::Text(url)] = values else { return None };
    let (scheme, rest) = url.split_once("://").unwrap_or_default();
    let authority = rest.split(['/', '?', '#']).next()?.rsplit('@').next()?;
    // The colons of a bare IPv6 address in brackets set off no port.
    let (host, port) = match authority.rsplit_once(':') {
        Some(host_and_port) if !authority.ends_with(']') => host_and_port,
        _ => (authority, ""),
    };
    let is_valid = port.bytes().all(|byte| byte.is_ascii_digit()) && !host.contains(char::is_whitespace);
    let port = match (port, scheme.to_ascii_lowercase().as_str()) {
        ("", "https") => Some("443"),
        ("", "http") => Some("80"),
        ("", _) => None,
        _ => Some(port),
    };
    Some(match part(UrlAuthority { host: host.trim_matches(['[', ']']), port }) {
        Some(text) if is_valid => Ok(text.into()),
        _ => Err(TemplateError::invalid_data(
            "a template takes a host or a port from what is no valid http or https URL",
        )),
    })
}
