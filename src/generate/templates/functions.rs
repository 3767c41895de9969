//! The functions that a template may call.

use std::cmp::Ordering;

use Body::{OfPlatform, Pure, StopsAt};

use super::data::Reader;
use super::failure::Failure;
use super::platform::Platform;
use super::value::Value;
use crate::model::limits::{Limit, TEMPLATE_BYTES};
use crate::model::release::{Feature, Release};

type Outcome = Result<Value, Failure>;

#[derive(Debug)]
pub enum Body {
    /// `and` and `or`, which stop at the first argument of this truth.
    StopsAt(bool),
    /// `None` for arguments of the wrong number or type.
    Pure(fn(&[Value]) -> Option<Outcome>),
    /// Takes the whole data, as `.`.
    OfPlatform(fn(&mut Platform<'_, '_>) -> Outcome),
}

#[derive(Debug)]
pub struct Function {
    pub name: &'static str,
    pub body: Body,
    releases: Option<Feature>,
}

const fn always(name: &'static str, body: Body) -> Function {
    Function { name, body, releases: None }
}

const fn only(releases: Feature, name: &'static str, body: Body) -> Function {
    Function { name, body, releases: Some(releases) }
}

static FUNCTIONS: &[Function] = &[
    always("and", StopsAt(false)),
    always("or", StopsAt(true)),
    always("not", Pure(not)),
    always("eq", Pure(equals_any)),
    always("ne", Pure(|values| ordered(values, Ordering::is_ne).or_else(|| differs(values)))),
    always("gt", Pure(|values| ordered(values, Ordering::is_gt))),
    always("ge", Pure(|values| ordered(values, Ordering::is_ge))),
    always("lt", Pure(|values| ordered(values, Ordering::is_lt))),
    always("le", Pure(|values| ordered(values, Ordering::is_le))),
    always("len", Pure(length)),
    always("index", Pure(index)),
    always("toString", Pure(to_string)),
    always("indent", Pure(indent)),
    always("urlHost", Pure(|values| url_part(values, |url| Some(url.host)))),
    always("urlPort", Pure(|values| url_part(values, |url| url.port))),
    only(Feature::TLS_PROFILE_IN_TEMPLATES, "join", Pure(join)),
    always("cloudProvider", OfPlatform(|platform| platform.cloud_provider())),
    only(Feature::IN_TREE_CLOUD_PROVIDERS, "cloudConfigFlag", OfPlatform(|platform| platform.cloud_config_flag())),
    only(
        Feature::CREDENTIAL_PROVIDER_FLAGS,
        "credentialProviderConfigFlag",
        OfPlatform(|platform| Ok(platform.credential_flags())),
    ),
    only(Feature::VSPHERE_CSI_MIGRATION, "vSphereCSIMigration", OfPlatform(|platform| Ok(platform.csi_migration()))),
    only(Feature::PLATFORM_TYPE_FUNCTION, "platformType", OfPlatform(|platform| Ok(platform.name.into()))),
    always("onPremPlatformShortName", OfPlatform(|platform| Ok(platform.short_name().unwrap_or_default().into()))),
    always("onPremPlatformAPIServerInternalIP", OfPlatform(|platform| platform.address("apiServerInternalIP"))),
    always("onPremPlatformIngressIP", OfPlatform(|platform| platform.address("ingressIP"))),
    only(
        Feature::ADDRESS_LISTS,
        "onPremPlatformAPIServerInternalIPs",
        OfPlatform(|platform| platform.addresses("apiServerInternalIPs")),
    ),
    only(Feature::ADDRESS_LISTS, "onPremPlatformIngressIPs", OfPlatform(|platform| platform.addresses("ingressIPs"))),
    only(
        Feature::UNICAST_FUNCTION,
        "onPremPlatformKeepalivedEnableUnicast",
        OfPlatform(|platform| Ok(platform.unicast())),
    ),
    only(
        Feature::OWN_LOAD_BALANCER,
        "isOpenShiftManagedDefaultLB",
        OfPlatform(|platform| Ok(Value::Flag(platform.has_managed_balancer()))),
    ),
    only(Feature::DNS_RECORDS_TYPE, "dnsRecordsType", OfPlatform(|platform| Ok(platform.dns_records_type()))),
    only(
        Feature::HOSTED_DNS_ON_GCP,
        "cloudPlatformAPIIntLoadBalancerIPs",
        OfPlatform(|platform| platform.hosted_addresses("apiIntLoadBalancerIPs")),
    ),
    only(
        Feature::HOSTED_DNS_ON_GCP,
        "cloudPlatformAPILoadBalancerIPs",
        OfPlatform(|platform| platform.hosted_addresses("apiLoadBalancerIPs")),
    ),
    only(
        Feature::HOSTED_DNS_ON_GCP,
        "cloudPlatformIngressLoadBalancerIPs",
        OfPlatform(|platform| platform.hosted_addresses("ingressLoadBalancerIPs")),
    ),
];

impl Function {
    pub fn named(name: &str) -> Option<&'static Self> {
        FUNCTIONS.iter().find(|function| function.name == name)
    }

    pub fn exists_in(&self, release: Release) -> bool {
        self.releases.is_none_or(|feature| release.has(feature))
    }

    pub fn call(&self, arguments: &[Value], reader: &mut Reader<'_>) -> Outcome {
        let outcome = match (&self.body, arguments) {
            (Pure(body), _) => body(arguments),
            (OfPlatform(body), [Value::Record(route, _)]) if route.is_empty() => Some(body(&mut Platform::of(reader))),
            _ => None,
        };
        outcome.unwrap_or_else(|| Err(Failure::unsupported(format!("{} does not take these arguments", self.name))))
    }
}

fn not(values: &[Value]) -> Option<Outcome> {
    let [value] = values else { return None };
    Some(Ok(Value::Flag(!value.is_true())))
}

fn compare(a: &Value, b: &Value) -> Option<Ordering> {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => Some(a.cmp(b)),
        (Value::Text(a), Value::Text(b)) => Some(a.cmp(b)),
        _ => None,
    }
}

fn ordered(values: &[Value], is_wanted: fn(Ordering) -> bool) -> Option<Outcome> {
    let [a, b] = values else { return None };
    Some(Ok(Value::Flag(is_wanted(compare(a, b)?))))
}

fn is_equal(a: &Value, b: &Value) -> Option<bool> {
    match (a, b) {
        (Value::Flag(a), Value::Flag(b)) => Some(a == b),
        (Value::Missing, Value::Text(_)) | (Value::Text(_), Value::Missing) => Some(false),
        _ => compare(a, b).map(Ordering::is_eq),
    }
}

fn equals_any(values: &[Value]) -> Option<Outcome> {
    let (first, others @ [_, ..]) = values.split_first()? else { return None };
    for other in others {
        if is_equal(first, other)? {
            return Some(Ok(Value::Flag(true)));
        }
    }
    Some(Ok(Value::Flag(false)))
}

fn differs(values: &[Value]) -> Option<Outcome> {
    let [a, b] = values else { return None };
    Some(Ok(Value::Flag(!is_equal(a, b)?)))
}

fn length(values: &[Value]) -> Option<Outcome> {
    let length = match values {
        [Value::Text(text) | Value::Bytes(text)] => text.len(),
        [Value::List(items)] => items.len(),
        _ => return None,
    };
    Some(Ok(Value::Number(i64::try_from(length).ok()?)))
}

fn index(values: &[Value]) -> Option<Outcome> {
    let [Value::List(items), Value::Number(index)] = values else { return None };
    let item = usize::try_from(*index).ok().and_then(|index| items.get(index));
    let beyond = || Failure::refused(format!("a template takes entry {index} of a list of {}", items.len()));
    Some(item.map(|item| item.as_str().into()).ok_or_else(beyond))
}

fn to_string(values: &[Value]) -> Option<Outcome> {
    match values {
        [Value::Text(text) | Value::Bytes(text)] => Some(Ok(text.as_str().into())),
        [value @ (Value::Number(_) | Value::Flag(_) | Value::List(_))] => {
            Some(value.clone().printed().map(Value::Text))
        }
        _ => None,
    }
}

/// `count` copies of `filler` would be added to a text.
fn within_limit(count: usize, filler: usize, make: impl FnOnce() -> String) -> Option<Outcome> {
    Some(if count.saturating_mul(filler) > TEMPLATE_BYTES {
        Err(Limit::TemplateBytes.into())
    } else {
        Ok(Value::Text(make()))
    })
}

/// Spaces follow every line feed, the last one too.
fn indent(values: &[Value]) -> Option<Outcome> {
    let [Value::Number(width), Value::Text(text)] = values else { return None };
    let width = usize::try_from(*width).ok()?;
    within_limit(text.split('\n').count(), width, || {
        let spaces = " ".repeat(width);
        format!("{spaces}{}", text.replace('\n', &format!("\n{spaces}")))
    })
}

fn join(values: &[Value]) -> Option<Outcome> {
    let [Value::List(items), Value::Text(separator)] = values else { return None };
    within_limit(items.len(), separator.len(), || items.join(separator))
}

struct Url<'a> {
    host: &'a str,
    port: Option<&'a str>,
}

fn url_part(values: &[Value], part: fn(Url<'_>) -> Option<&str>) -> Option<Outcome> {
    let [Value::Text(url)] = values else { return None };
    let (scheme, rest) = url.split_once("://").unwrap_or_default();
    let authority = rest.split(['/', '?', '#']).next()?.rsplit('@').next()?;
    let (host, port) = authority.rsplit_once(':').filter(|_| !authority.ends_with(']')).unwrap_or((authority, ""));
    let is_valid = port.bytes().all(|byte| byte.is_ascii_digit()) && !host.contains(char::is_whitespace);
    let port = match (port, scheme.to_ascii_lowercase().as_str()) {
        ("", "https") => Some("443"),
        ("", "http") => Some("80"),
        ("", _) => None,
        _ => Some(port),
    };
    Some(match part(Url { host: host.trim_matches(['[', ']']), port }) {
        Some(text) if is_valid => Ok(text.into()),
        _ => Err(Failure::refused("a template takes a host or a port from what is no valid http or https URL")),
    })
}
