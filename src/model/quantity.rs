//! Kubernetes quantities such as `8Ki`, `1.5G` and `12e6`.

use std::fmt;

use super::tree::{Tree, Value};

const BINARY: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
/// From 10⁻⁹ in steps of a thousand.
const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const NANO: i32 = -9;
const ONE: u128 = 1_000_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Suffix {
    /// A power of 1024.
    Binary(u32),
    /// A power of ten, as a letter.
    Decimal(i32),
    Exponent(i32),
}

#[derive(Clone, Debug)]
pub struct Quantity {
    is_negative: bool,
    billionths: u128,
    suffix: Suffix,
    /// The text as given, if Kubernetes takes it to be in its final form.
    kept: Option<String>,
}

impl Suffix {
    fn parse(text: &str) -> Option<Self> {
        if let Some(index) = DECIMAL.iter().position(|known| *known == text) {
            Some(Self::Decimal(NANO + 3 * index as i32))
        } else if let Some(index) = BINARY.iter().position(|known| *known == text) {
            Some(Self::Binary(index as u32))
        } else {
            text.strip_prefix(['e', 'E'])?.parse::<i16>().ok().map(|power| Self::Exponent(power.into()))
        }
    }
}

impl Quantity {
    /// Of a string or a number.
    pub fn of(tree: &Tree) -> Option<Self> {
        match &tree.value {
            Value::Str(text) => Self::parse(text.trim()),
            Value::Int(_) | Value::Uint(_) => Self::parse(&tree.to_json()),
            Value::Float(number) => Self::parse(&number.to_string()),
            _ => None,
        }
    }

    fn parse(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let end = unsigned.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(unsigned.len());
        let (number, suffix) = (&unsigned[..end], Suffix::parse(&unsigned[end..])?);
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
        let (factor, power) = match suffix {
            Suffix::Binary(power) => (1024_u128.pow(power), 0),
            Suffix::Decimal(power) | Suffix::Exponent(power) => (1, power),
        };
        let power = power - i32::try_from(fraction.len()).ok()?;
        let (scaled, shift) = (digits.checked_mul(factor)?, 10_u128.checked_pow(power.abs_diff(NANO)));
        let billionths =
            if power >= NANO { scaled.checked_mul(shift?)? } else { scaled.div_ceil(shift.unwrap_or(u128::MAX)) };
        // Only a number that is sure to fit 64 bits is kept.
        let whole = whole.trim_start_matches('0');
        let is_final = match suffix {
            Suffix::Binary(power) => {
                fraction.is_empty() && !digits.is_multiple_of(8) && whole.len() + 3 * power as usize <= 14
            }
            _ => {
                let fits = whole.len() + fraction.len() <= 18 && power >= NANO;
                fits && power % 3 == 0 && !whole.is_empty() && !digits.is_multiple_of(1000)
            }
        };
        let kept = if is_final { Some(text.to_owned()) } else { None };
        Some(Self { is_negative: text.starts_with('-'), billionths, suffix, kept })
    }

    /// Rounded away from zero.
    pub fn whole(&self) -> i64 {
        let size = i64::try_from(self.billionths.div_ceil(ONE)).unwrap_or(i64::MAX);
        if self.is_negative { -size } else { size }
    }
}

/// A whole number with the largest suffix of its family that divides it.
impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(text) = &self.kept {
            return f.write_str(text);
        }
        if self.billionths == 0 {
            return f.write_str("0");
        }
        let sign = if self.is_negative { "-" } else { "" };
        let reduce = |mut number: u128, base: u128, suffixes: usize| {
            let mut steps = 0;
            while number.is_multiple_of(base) && steps + 1 < suffixes {
                (number, steps) = (number / base, steps + 1);
            }
            (number, steps)
        };
        match self.suffix {
            Suffix::Binary(_) if self.billionths >= 1024 * ONE && self.billionths.is_multiple_of(ONE) => {
                let (number, steps) = reduce((self.billionths / ONE).min(i64::MAX as u128), 1024, BINARY.len());
                write!(f, "{sign}{number}{}", BINARY[steps])
            }
            Suffix::Exponent(_) => match reduce(self.billionths, 1000, usize::MAX) {
                (number, 3) => write!(f, "{sign}{number}"),
                (number, steps) => write!(f, "{sign}{number}e{}", NANO + 3 * steps as i32),
            },
            _ => {
                let (number, steps) = reduce(self.billionths, 1000, DECIMAL.len());
                write!(f, "{sign}{number}{}", DECIMAL[steps])
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_are_kept_or_rewritten() {
        for (given, written, whole) in [
            ("1024Mi", "1Gi", 1 << 30),
            ("1.5Gi", "1536Mi", 3 << 29),
            ("+1Ki", "+1Ki", 1024),
            ("0.5Ki", "512", 512),
            ("1.5G", "1500M", 1_500_000_000),
            ("1.500G", "1.500G", 1_500_000_000),
            ("2000", "2k", 2000),
            ("-0.5", "-500m", -1),
            ("12e7", "120e6", 120_000_000),
            ("1e-50", "1e-9", 1),
            ("0Gi", "0", 0),
        ] {
            let quantity = Quantity::parse(given).unwrap();
            assert_eq!((quantity.to_string().as_str(), quantity.whole()), (written, whole), "{given}");
        }
        for wrong in ["", "8K", "8GB", "1 Gi", "1.2.3", "1e", "1e400"] {
            assert!(Quantity::parse(wrong).is_none(), "{wrong}");
        }
    }
}
