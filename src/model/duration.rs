//! This file parses and prints durations such as `1h30m`.
//!
//! It is written by hand because a duration ends up in a generated file, and so must be printed byte for byte as Go
//! prints it.

const SECOND: u128 = 1_000_000_000;
/// Each unit with its length in nanoseconds. Go accepts both the micro sign and the Greek letter mu.
const UNITS: [(&str, u128); 8] = [
    ("ns", 1),
    ("us", 1_000),
    ("\u{b5}s", 1_000),
    ("\u{3bc}s", 1_000),
    ("ms", 1_000_000),
    ("s", SECOND),
    ("m", 60 * SECOND),
    ("h", 3600 * SECOND),
];
/// Further digits of a fraction are worth less than a nanosecond.
const FRACTION_DIGITS: usize = 18;

/// Returns the nanoseconds in a text such as `1h30m` or `-1.5s`, or `None` if Go would refuse the text.
pub fn parse(text: &str) -> Option<i64> {
    let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    if rest == "0" {
        return Some(0);
    }
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut total = 0_u128;
    loop {
        let (number, after_number) = rest.split_at(rest.find(|c| !is_numeric(c))?);
        let unit_end = after_number.find(is_numeric).unwrap_or(after_number.len());
        let (unit, after_unit) = after_number.split_at(unit_end);
        let (_, unit_nanoseconds) = UNITS.iter().find(|(name, _)| *name == unit)?;
        total = total.checked_add(to_nanoseconds(number, *unit_nanoseconds)?)?;
        rest = after_unit;
        if rest.is_empty() {
            break;
        }
    }
    let magnitude = i128::try_from(total).ok()?;
    let signed = if text.starts_with('-') { -magnitude } else { magnitude };
    i64::try_from(signed).ok()
}

/// Multiplies a number such as `1.5` by the length of its unit.
fn to_nanoseconds(number: &str, unit_nanoseconds: u128) -> Option<u128> {
    let (integer, fraction) = number.split_once('.').unwrap_or((number, ""));
    let has_no_digits = integer.is_empty() && fraction.is_empty();
    if has_no_digits || fraction.contains('.') {
        return None;
    }
    let fraction = &fraction[..fraction.len().min(FRACTION_DIGITS)];
    let parse_digits = |digits: &str| if digits.is_empty() { Some(0) } else { digits.parse::<u128>().ok() };
    let from_integer = parse_digits(integer)?.checked_mul(unit_nanoseconds)?;
    let from_fraction = parse_digits(fraction)? * unit_nanoseconds / 10_u128.pow(fraction.len() as u32);
    from_integer.checked_add(from_fraction)
}

/// Writes a duration as Go does, for example `0s`, `250ms`, `1m30s` or `48h0m0s`.
pub fn format(nanoseconds: i64) -> String {
    let sign = if nanoseconds < 0 { "-" } else { "" };
    let magnitude = u128::from(nanoseconds.unsigned_abs());
    let hours = magnitude / (3600 * SECOND);
    let minutes = magnitude / (60 * SECOND) % 60;
    let seconds = format_fixed_point(magnitude % (60 * SECOND), 9);
    match magnitude {
        0 => "0s".to_owned(),
        1..1_000 => format!("{sign}{magnitude}ns"),
        1_000..1_000_000 => format!("{sign}{}\u{b5}s", format_fixed_point(magnitude, 3)),
        1_000_000..SECOND => format!("{sign}{}ms", format_fixed_point(magnitude, 6)),
        _ if hours > 0 => format!("{sign}{hours}h{minutes}m{seconds}s"),
        _ if minutes > 0 => format!("{sign}{minutes}m{seconds}s"),
        _ => format!("{sign}{seconds}s"),
    }
}

/// Writes `number` with its last `places` digits after the decimal point, and without trailing zeros.
fn format_fixed_point(number: u128, places: usize) -> String {
    let unit = 10_u128.pow(places as u32);
    let text = format!("{}.{:0places$}", number / unit, number % unit);
    text.trim_end_matches('0').trim_end_matches('.').to_owned()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn durations_are_rewritten() {
        for (given, written) in [
            ("0", "0s"),
            ("5m", "5m0s"),
            ("90s", "1m30s"),
            ("48h", "48h0m0s"),
            (".5h10s", "30m10s"),
            ("1500ms", "1.5s"),
            ("-1500us", "-1.5ms"),
            ("1001ns", "1.001µs"),
        ] {
            assert_eq!(parse(given).map(format).as_deref(), Some(written));
        }
        for wrong in ["", "5", "1d", "s", ".s", "1.2.3s", "1 s", "1s5", "2562048h", "--1s"] {
            assert_eq!(parse(wrong), None, "{wrong}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn what_is_written_reads_back(number: i64, shift in 0..64) {
            prop_assert_eq!(parse(&format(number >> shift)), Some(number >> shift));
        }
    }
}
