//! This file decides whether an unquoted YAML scalar is null, a boolean, a number or a string.
//!
//! It is written by hand to agree with go-yaml v2, which follows YAML 1.1 with quirks of its own. Those rules decide
//! both how a manifest is read and which strings are quoted in the text that is hashed.

use crate::model::tree::TreeValue;

/// Which texts go-yaml takes for a float. This depends on the version of it that a release was built with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatPattern {
    /// A float needs a digit after its point and a sign in its exponent.
    Narrow,
    /// `1.` and `1e3` are floats too.
    Wide,
}

/// Returns the value of an unquoted scalar, or `None` if it is a string.
pub fn resolve(text: &str, pattern: FloatPattern) -> Option<TreeValue> {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => return Some(TreeValue::Null),
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => {
            return Some(TreeValue::Bool(true));
        }
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => {
            return Some(TreeValue::Bool(false));
        }
        ".nan" | ".NaN" | ".NAN" => return Some(TreeValue::Float(f64::NAN)),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => return Some(TreeValue::Float(f64::INFINITY)),
        "-.inf" | "-.Inf" | "-.INF" => return Some(TreeValue::Float(f64::NEG_INFINITY)),
        _ => {}
    }
    match text.as_bytes()[0] {
        b'.' if is_bare_fraction(text) => parse_finite_float(&text.replace('_', "")),
        b'0'..=b'9' | b'+' | b'-' => {
            let number = text.replace('_', "");
            match parse_integer(&number) {
                Some(integer) => Some(integer),
                None if is_float(&number, pattern) => parse_finite_float(&number),
                None => None,
            }
        }
        _ => None,
    }
}

/// Returns whether a string has to be quoted so that no YAML reader takes it for another type.
pub fn is_ambiguous(text: &str, pattern: FloatPattern) -> bool {
    resolve(text, pattern).is_some() || is_base_60(text) || is_timestamp(text)
}

fn parse_finite_float(text: &str) -> Option<TreeValue> {
    text.parse().ok().filter(|number: &f64| number.is_finite()).map(TreeValue::Float)
}

fn strip_sign(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Parses an integer in base 2, 8, 10 or 16. A leading zero means octal, as in the file mode `0644`.
fn parse_integer(text: &str) -> Option<TreeValue> {
    // go-yaml hands whatever follows `0b` to the number parser, a sign included.
    if let Some(signed) = text.strip_prefix("0b").filter(|rest| rest.starts_with(['+', '-'])) {
        return i64::from_str_radix(signed, 2).ok().map(TreeValue::Int);
    }
    let body = strip_sign(text);
    let (digits, radix) = match body.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&body[2..], 16),
        [b'0', b'o' | b'O', ..] => (&body[2..], 8),
        [b'0', b'b' | b'B', ..] => (&body[2..], 2),
        [b'0', ..] => (body, 8),
        _ => (body, 10),
    };
    // Rust's number parser would accept a second sign here.
    if digits.starts_with('+') {
        return None;
    }
    let magnitude = u64::from_str_radix(digits, radix).ok()?;
    let number = if text.starts_with('-') { -i128::from(magnitude) } else { i128::from(magnitude) };
    let has_sign = body != text;
    match i64::try_from(number) {
        Ok(number) => Some(TreeValue::Int(number)),
        Err(_) if has_sign => None,
        Err(_) => Some(TreeValue::Uint(magnitude)),
    }
}

fn split_exponent(text: &str) -> (&str, Option<&str>) {
    text.split_once(['e', 'E']).map_or((text, None), |(mantissa, exponent)| (mantissa, Some(exponent)))
}

/// Returns whether a text that begins with a point is a float, such as `.5` or `.1_000e3`.
fn is_bare_fraction(text: &str) -> bool {
    let is_grouped = |digits: &str| digits.split('_').all(is_digits);
    let (mantissa, exponent) = split_exponent(&text[1..]);
    is_grouped(mantissa) && exponent.is_none_or(|exponent| is_grouped(strip_sign(exponent)))
}

fn is_float(text: &str, pattern: FloatPattern) -> bool {
    let wide = pattern == FloatPattern::Wide;
    let (mantissa, exponent) = split_exponent(strip_sign(text));
    let valid_mantissa = match mantissa.split_once('.') {
        None => is_digits(mantissa),
        Some(("", fraction)) => is_digits(fraction),
        Some((whole, "")) => wide && is_digits(whole),
        Some((whole, fraction)) => is_digits(whole) && is_digits(fraction),
    };
    let valid_exponent = exponent.is_none_or(|exponent| {
        let sign_is_acceptable = wide || exponent.starts_with(['+', '-']);
        sign_is_acceptable && is_digits(strip_sign(exponent))
    });
    valid_mantissa && valid_exponent
}

/// Returns whether `text` is a base-60 number of YAML 1.1, such as `12:30:45`.
fn is_base_60(text: &str) -> bool {
    let text = strip_sign(text);
    if !text.starts_with(|c: char| c.is_ascii_digit()) {
        return false;
    }
    let is_digits_or_underscores = |digits: &str| digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_');
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let is_below_60 = |part: &str| matches!(part.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']);
    let Some((first, rest)) = whole.split_once(':') else { return false };
    is_digits_or_underscores(first) && rest.split(':').all(is_below_60) && is_digits_or_underscores(fraction)
}

/// Returns whether `text` is a date, a date with `T`, a time and a zone, or a date with a space and a time.
fn is_timestamp(text: &str) -> bool {
    let starts_with_year = text.as_bytes().get(4) == Some(&b'-') && text.get(..4).is_some_and(is_digits);
    if !starts_with_year {
        return false;
    }
    let (date, rest) = text.split_at(text.find(['T', 't', ' ']).unwrap_or(text.len()));
    if parse_date(date).is_none() {
        return false;
    }
    let Some(time_and_zone) = rest.strip_prefix(['T', 't']) else {
        return rest.is_empty() || is_time(rest.trim_start_matches(' '));
    };
    let Some(zone_start) = time_and_zone.find(['Z', '+', '-']) else { return false };
    let (time, zone) = time_and_zone.split_at(zone_start);
    is_time(time) && is_zone(zone)
}

/// Parses a field of a date or time, which has one or two digits.
fn parse_two_digits(text: &str) -> Option<i8> {
    if text.len() <= 2 && is_digits(text) { text.parse().ok() } else { None }
}

/// Parses a date from a text that is known to begin with four digits and a hyphen.
fn parse_date(text: &str) -> Option<jiff::civil::Date> {
    let year = text.get(..4)?.parse().ok()?;
    let (month, day) = text.get(5..)?.split_once('-')?;
    jiff::civil::Date::new(year, parse_two_digits(month)?, parse_two_digits(day)?).ok()
}

fn is_time(text: &str) -> bool {
    let (clock, fraction) = text.split_once(['.', ',']).unwrap_or((text, "0"));
    let parts: Vec<Option<i8>> = clock.split(':').map(parse_two_digits).collect();
    matches!(parts[..], [Some(..24), Some(..60), Some(..60)]) && is_digits(fraction)
}

/// Returns whether `text` is `Z` or an offset such as `+02:00`.
fn is_zone(text: &str) -> bool {
    if text == "Z" {
        return true;
    }
    let offset = text.strip_prefix(['+', '-']).filter(|offset| offset.len() == "02:00".len());
    let Some((hours, minutes)) = offset.and_then(|offset| offset.split_once(':')) else { return false };
    matches!(parse_two_digits(hours), Some(..=24)) && matches!(parse_two_digits(minutes), Some(..=60))
}
