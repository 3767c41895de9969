//! What an unquoted YAML scalar is to go-yaml v2, which follows YAML 1.1 with quirks of its own.

use crate::model::tree::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatPattern {
    /// Needs a digit after the point and a sign in the exponent.
    Narrow,
    Wide,
}

/// `None` if the scalar is a string.
pub fn resolve(text: &str, floats: FloatPattern) -> Option<Value> {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => return Some(Value::Null),
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => {
            return Some(Value::Bool(true));
        }
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => {
            return Some(Value::Bool(false));
        }
        ".nan" | ".NaN" | ".NAN" => return Some(Value::Float(f64::NAN)),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => return Some(Value::Float(f64::INFINITY)),
        "-.inf" | "-.Inf" | "-.INF" => return Some(Value::Float(f64::NEG_INFINITY)),
        _ => {}
    }
    match text.as_bytes()[0] {
        b'.' if is_bare_fraction(text) => finite(&text.replace('_', "")),
        b'0'..=b'9' | b'+' | b'-' => {
            let plain = text.replace('_', "");
            integer(&plain).or_else(|| finite(&plain).filter(|_| is_float(&plain, floats)))
        }
        _ => None,
    }
}

/// Whether a string has to be quoted so that no YAML reader takes it for something else.
pub fn is_ambiguous(text: &str, floats: FloatPattern) -> bool {
    resolve(text, floats).is_some() || is_base_60(text) || is_timestamp(text)
}

fn finite(text: &str) -> Option<Value> {
    text.parse().ok().filter(|number: &f64| number.is_finite()).map(Value::Float)
}

fn unsigned(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn integer(text: &str) -> Option<Value> {
    // go-yaml hands whatever follows `0b` to the number parser, a sign included.
    if let Some(signed) = text.strip_prefix("0b").filter(|rest| rest.starts_with(['+', '-'])) {
        return i64::from_str_radix(signed, 2).ok().map(Value::Int);
    }
    let body = unsigned(text);
    let (digits, radix) = match body.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&body[2..], 16),
        [b'0', b'o' | b'O', ..] => (&body[2..], 8),
        [b'0', b'b' | b'B', ..] => (&body[2..], 2),
        [b'0', ..] => (body, 8),
        _ => (body, 10),
    };
    let magnitude = u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?;
    let number = if text.starts_with('-') { -i128::from(magnitude) } else { i128::from(magnitude) };
    i64::try_from(number).ok().map(Value::Int).or((body == text).then_some(Value::Uint(magnitude)))
}

fn split_exponent(text: &str) -> (&str, Option<&str>) {
    text.split_once(['e', 'E']).map_or((text, None), |(mantissa, exponent)| (mantissa, Some(exponent)))
}

/// `.5`, `.1_000e3`.
fn is_bare_fraction(text: &str) -> bool {
    let is_grouped = |digits: &str| digits.split('_').all(is_digits);
    let (mantissa, exponent) = split_exponent(&text[1..]);
    is_grouped(mantissa) && exponent.is_none_or(|exponent| is_grouped(unsigned(exponent)))
}

fn is_float(text: &str, floats: FloatPattern) -> bool {
    let wide = floats == FloatPattern::Wide;
    let (mantissa, exponent) = split_exponent(unsigned(text));
    let valid_mantissa = match mantissa.split_once('.') {
        None => is_digits(mantissa),
        Some(("", fraction)) => is_digits(fraction),
        Some((whole, "")) => wide && is_digits(whole),
        Some((whole, fraction)) => is_digits(whole) && is_digits(fraction),
    };
    valid_mantissa
        && exponent.is_none_or(|exponent| is_digits(unsigned(exponent)) && (wide || exponent.starts_with(['+', '-'])))
}

/// `12:30:45`.
fn is_base_60(text: &str) -> bool {
    let text = unsigned(text);
    if !text.starts_with(|c: char| c.is_ascii_digit()) {
        return false;
    }
    let is_loose = |digits: &str| digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_');
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let is_sixtieth = |part: &str| matches!(part.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']);
    whole.split_once(':').is_some_and(|(first, rest)| is_loose(first) && rest.split(':').all(is_sixtieth))
        && is_loose(fraction)
}

fn is_timestamp(text: &str) -> bool {
    if text.as_bytes().get(4) != Some(&b'-') || !text.get(..4).is_some_and(is_digits) {
        return false;
    }
    let (date, rest) = text.split_at(text.find(['T', 't', ' ']).unwrap_or(text.len()));
    is_date(date)
        && match rest.strip_prefix(['T', 't']) {
            Some(zoned) => zoned.find(['Z', '+', '-']).is_some_and(|at| is_time(&zoned[..at]) && is_zone(&zoned[at..])),
            None => rest.is_empty() || is_time(rest.trim_start_matches(' ')),
        }
}

fn short_number(text: &str) -> Option<i8> {
    text.parse().ok().filter(|_| text.len() <= 2 && is_digits(text))
}

fn is_date(text: &str) -> bool {
    let date = || {
        let (month, day) = text.get(5..)?.split_once('-')?;
        jiff::civil::Date::new(text[..4].parse().ok()?, short_number(month)?, short_number(day)?).ok()
    };
    date().is_some()
}

fn is_time(text: &str) -> bool {
    let (clock, fraction) = text.split_once(['.', ',']).unwrap_or((text, "0"));
    let parts: Vec<Option<i8>> = clock.split(':').map(short_number).collect();
    matches!(parts[..], [Some(..24), Some(..60), Some(..60)]) && is_digits(fraction)
}

fn is_zone(text: &str) -> bool {
    let offset = text.strip_prefix(['+', '-']).filter(|offset| offset.len() == 5).and_then(|o| o.split_once(':'));
    text == "Z" || offset.is_some_and(|(h, m)| matches!((short_number(h), short_number(m)), (Some(..=24), Some(..=60))))
}
