//! This file checks source URLs, which must pass Go's URL parser before Ignition looks at their scheme.

use crate::model::data_url;
use crate::model::ignition::SpecVersion;
use crate::model::release::{Release, ReleaseFeature};
use crate::render::refusal::RefusalKind;

/// Returns the reason why `source` is refused, if it is. The reason never quotes the URL, which may hold a secret.
pub fn source_problem(source: &str, version: SpecVersion, release: Release) -> Option<(RefusalKind, String)> {
    let refuse = |rule: &str| Some((RefusalKind::Ignition, rule.to_owned()));
    let (scheme, rest) = source.split_once(':').unwrap_or(("", source));
    let refuses_empty_version = release.has(ReleaseFeature::REFUSES_EMPTY_VERSION_ID);
    match scheme.to_ascii_lowercase().as_str() {
        _ if source.is_empty() => None,
        "data" => match data_url::decode(source) {
            Err(error) => Some((RefusalKind::DataUrl, format!("not a valid data: URL: {error}"))),
            Ok(_) if go_can_parse(source) => None,
            Ok(_) => {
                Some((RefusalKind::DataUrl, "not a valid data: URL: it holds a line break or control character".into()))
            }
        },
        "s3" | "arn" if refuses_empty_version && has_empty_version_id(rest) => refuse("has an empty versionId"),
        "http" | "https" | "tftp" | "s3" | "oem" | "gs" | "arn" if !go_can_parse(source) => {
            refuse("is not a valid URL")
        }
        "http" | "https" | "tftp" | "s3" => None,
        "oem" if version.is_v2() => None,
        "gs" if version >= SpecVersion::V3_2 => None,
        "arn" if version >= SpecVersion::V3_4 => {
            if is_s3_arn(rest) {
                None
            } else {
                refuse("is not the ARN of an S3 object")
            }
        }
        "oem" | "gs" | "arn" => refuse("its scheme is not known to this spec version"),
        _ => {
            Some((RefusalKind::DataUrl, "is no URL: it must begin with data:, or with a scheme such as https:".into()))
        }
    }
}

/// Whether the query in `rest`, which is a URL after its scheme, has a `versionId` without a value.
fn has_empty_version_id(rest: &str) -> bool {
    let without_fragment = rest.split('#').next().unwrap_or_default();
    let query = without_fragment.split_once('?').map_or("", |(_, query)| query);
    let parameter = query.split('&').find(|pair| pair.split('=').next() == Some("versionId"));
    matches!(parameter, Some("versionId" | "versionId="))
}

pub fn is_http(url: &str) -> bool {
    let scheme = url.split_once(':').map_or("", |(scheme, _)| scheme);
    let has_http_scheme = scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https");
    has_http_scheme && go_can_parse(url)
}

/// Whether `rest`, which follows `arn:`, names an object in an S3 bucket or behind an access point.
fn is_s3_arn(rest: &str) -> bool {
    match rest.splitn(5, ':').collect::<Vec<_>>()[..] {
        [_, "s3", _, _, resource] => rest.matches('/').count() > usize::from(resource.starts_with("accesspoint/")),
        _ => false,
    }
}

fn has_valid_escapes(text: &str) -> bool {
    let is_hex_pair = |rest: &str| rest.as_bytes().get(..2).is_some_and(|pair| pair.iter().all(u8::is_ascii_hexdigit));
    text.split('%').skip(1).all(is_hex_pair)
}

/// Returns the port that follows a host, or `""` if there is none. Returns `None` for a malformed IPv6 address.
fn port_in(host: &str) -> Option<&str> {
    let Some(address) = host.strip_prefix('[') else {
        return Some(host.rsplit_once(':').map_or("", |(_, port)| port));
    };
    let (_, after_address) = address.rsplit_once(']')?;
    if after_address.is_empty() { Some("") } else { after_address.strip_prefix(':') }
}

fn go_can_parse(url: &str) -> bool {
    let (url, fragment) = url.split_once('#').unwrap_or((url, ""));
    // Data URLs are long, and a loop without an early exit can be vectorised.
    let has_control_character = url.bytes().fold(false, |any, byte| any | byte.is_ascii_control());
    if has_control_character || !has_valid_escapes(fragment) {
        return false;
    }
    let rest = url.split_once(':').map_or("", |(_, rest)| rest);
    if !rest.starts_with('/') {
        return true;
    }
    let rest = rest.split('?').next().unwrap_or_default();
    let authority = rest.strip_prefix("//").and_then(|rest| rest.split('/').next()).unwrap_or_default();
    let (login, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    let has_only = |text: &str, marks: &str| text.chars().all(|c| c.is_alphanumeric() || marks.contains(c));
    has_valid_escapes(rest)
        && port_in(host).is_some_and(|port| port.bytes().all(|byte| byte.is_ascii_digit()))
        && has_only(login, "-._:~!$&'()*+,;=%@")
        && has_only(host, "-._:~!$&'()*+,;=%[]<>\"")
}
