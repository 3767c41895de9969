//! Durations as Go reads and writes them.

const SECOND: u128 = 1_000_000_000;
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

/// The nanoseconds in a text such as `1h30m` or `-1.5s`.
pub fn parse(text: &str) -> Option<i64> {
    let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    if rest == "0" {
        return Some(0);
    }
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut total = 0_u128;
    loop {
        let (number, after) = rest.split_at(rest.find(|c| !is_numeric(c))?);
        let (unit, after) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        total = total.checked_add(scaled(number, UNITS.iter().find(|(name, _)| *name == unit)?.1)?)?;
        rest = after;
        if rest.is_empty() {
            let total = i128::try_from(total).ok()?;
            return i64::try_from(if text.starts_with('-') { -total } else { total }).ok();
        }
    }
}

fn scaled(number: &str, unit: u128) -> Option<u128> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if whole.is_empty() && fraction.is_empty() || fraction.contains('.') {
        return None;
    }
    let fraction = &fraction[..fraction.len().min(FRACTION_DIGITS)];
    let value = |digits: &str| if digits.is_empty() { Some(0) } else { digits.parse::<u128>().ok() };
    value(whole)?.checked_mul(unit)?.checked_add(value(fraction)? * unit / 10_u128.pow(fraction.len() as u32))
}

/// `0s`, `250ms`, `1m30s`, `48h0m0s`.
pub fn format(nanoseconds: i64) -> String {
    let (sign, size) = (if nanoseconds < 0 { "-" } else { "" }, u128::from(nanoseconds.unsigned_abs()));
    let (hours, minutes) = (size / (3600 * SECOND), size / (60 * SECOND) % 60);
    let seconds = decimal(size % (60 * SECOND), 9);
    match size {
        0 => "0s".to_owned(),
        1..1_000 => format!("{sign}{size}ns"),
        1_000..1_000_000 => format!("{sign}{}\u{b5}s", decimal(size, 3)),
        1_000_000..SECOND => format!("{sign}{}ms", decimal(size, 6)),
        _ if hours > 0 => format!("{sign}{hours}h{minutes}m{seconds}s"),
        _ if minutes > 0 => format!("{sign}{minutes}m{seconds}s"),
        _ => format!("{sign}{seconds}s"),
    }
}

fn decimal(number: u128, places: usize) -> String {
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
