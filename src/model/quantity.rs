//! This file parses and prints Kubernetes quantities such as `8Ki`, `1.5G` and `12e6`.
//!
//! It is written by hand because a quantity ends up in a generated file, and so must be printed byte for byte as Go's
//! `resource.Quantity` prints it.

use std::fmt;

use super::tree::{JsonTree, TreeValue};

/// The suffix at index `n` stands for 1024 to the power of `n`.
const BINARY_SUFFIXES: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
/// The first suffix stands for 10⁻⁹, and each later one for a thousand times more.
const DECIMAL_SUFFIXES: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const NANO_EXPONENT: i32 = -9;
const BILLION: u128 = 1_000_000_000;

/// The multiplier after a quantity's digits. Its notation also decides how the quantity is printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum QuantitySuffix {
    /// A power of 1024, such as `Mi`.
    Binary(u32),
    /// A power of ten written as a letter, such as `M`.
    Decimal(i32),
    /// A power of ten written as an exponent, such as `e6`.
    Exponent(i32),
}

/// A Kubernetes quantity, held exactly to nine decimal places. `Display` gives the text that Kubernetes would write.
#[derive(Clone, Debug)]
pub struct ResourceQuantity {
    is_negative: bool,
    billionths: u128,
    suffix: QuantitySuffix,
    /// The text as it was given, if Kubernetes takes it to be canonical and so writes it back unchanged.
    verbatim: Option<String>,
}

impl QuantitySuffix {
    fn parse(text: &str) -> Option<Self> {
        if let Some(index) = DECIMAL_SUFFIXES.iter().position(|known| *known == text) {
            Some(Self::Decimal(NANO_EXPONENT + 3 * index as i32))
        } else if let Some(index) = BINARY_SUFFIXES.iter().position(|known| *known == text) {
            Some(Self::Binary(index as u32))
        } else {
            let power: i16 = text.strip_prefix(['e', 'E'])?.parse().ok()?;
            Some(Self::Exponent(power.into()))
        }
    }
}

impl ResourceQuantity {
    pub const ZERO: Self =
        Self { is_negative: false, billionths: 0, suffix: QuantitySuffix::Decimal(0), verbatim: None };

    /// Returns the sum of two quantities that are not negative. Like Go's `Quantity.Add`, it keeps the notation of
    /// `self` unless that is zero.
    pub fn checked_add(&self, other: &Self) -> Option<Self> {
        if self.is_negative || other.is_negative {
            return None;
        }
        let suffix = if self.billionths == 0 { other.suffix } else { self.suffix };
        Some(Self { billionths: self.billionths.checked_add(other.billionths)?, suffix, ..Self::ZERO })
    }

    /// Whether two quantities are the same amount, however each is written.
    pub fn has_same_value(&self, other: &Self) -> bool {
        self.billionths == other.billionths && self.is_negative == other.is_negative
    }

    /// Reads a quantity from a string or a number.
    pub fn from_tree(tree: &JsonTree) -> Option<Self> {
        match &tree.value {
            TreeValue::Str(text) => Self::parse(text.trim()),
            TreeValue::Int(_) | TreeValue::Uint(_) => Self::parse(&tree.to_json()),
            TreeValue::Float(number) => Self::parse(&number.to_string()),
            _ => None,
        }
    }

    /// Parses the text of a quantity, like `resource.ParseQuantity`.
    fn parse(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let number_end = unsigned.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(unsigned.len());
        let (number, suffix) = unsigned.split_at(number_end);
        let suffix = QuantitySuffix::parse(suffix)?;
        let (integer, fraction) = number.split_once('.').unwrap_or((number, ""));

        // The value is digits × binary_factor × 10^exponent.
        let digits: u128 = format!("{integer}{fraction}").parse().ok()?;
        let (binary_factor, suffix_exponent) = match suffix {
            QuantitySuffix::Binary(power) => (1024_u128.pow(power), 0),
            QuantitySuffix::Decimal(power) | QuantitySuffix::Exponent(power) => (1, power),
        };
        let exponent = suffix_exponent - i32::try_from(fraction.len()).ok()?;
        let billionths = to_billionths(digits.checked_mul(binary_factor)?, exponent)?;

        // Kubernetes keeps the text only if the number is sure to fit 64 bits and looks fully reduced.
        let integer_digits = integer.trim_start_matches('0').len();
        let is_canonical = match suffix {
            QuantitySuffix::Binary(power) => {
                let fits_64_bits = fraction.is_empty() && integer_digits + 3 * power as usize <= 14;
                fits_64_bits && !digits.is_multiple_of(8)
            }
            _ => {
                let fits_64_bits = integer_digits + fraction.len() <= 18 && exponent >= NANO_EXPONENT;
                let looks_reduced = exponent % 3 == 0 && integer_digits > 0 && !digits.is_multiple_of(1000);
                fits_64_bits && looks_reduced
            }
        };
        let verbatim = is_canonical.then(|| text.to_owned());
        Some(Self { is_negative: text.starts_with('-'), billionths, suffix, verbatim })
    }

    /// Returns the quantity as an integer, rounded away from zero.
    pub fn to_integer(&self) -> i64 {
        let size = i64::try_from(self.billionths.div_ceil(BILLION)).unwrap_or(i64::MAX);
        if self.is_negative { -size } else { size }
    }
}

/// Returns `mantissa` × 10^`exponent` in billionths, rounded up, or `None` if that overflows.
fn to_billionths(mantissa: u128, exponent: i32) -> Option<u128> {
    let scale = 10_u128.checked_pow(exponent.abs_diff(NANO_EXPONENT));
    if exponent >= NANO_EXPONENT {
        mantissa.checked_mul(scale?)
    } else {
        Some(mantissa.div_ceil(scale.unwrap_or(u128::MAX)))
    }
}

/// Divides `number` by `base` while it divides evenly and a larger suffix is left. Returns the quotient and the number
/// of divisions, which is the index of the suffix.
fn factor_out(mut number: u128, base: u128, suffix_count: usize) -> (u128, usize) {
    let mut steps = 0;
    while number.is_multiple_of(base) && steps + 1 < suffix_count {
        number /= base;
        steps += 1;
    }
    (number, steps)
}

/// A quantity is written as an integer, with the largest suffix of its own notation that divides it.
impl fmt::Display for ResourceQuantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(text) = &self.verbatim {
            return f.write_str(text);
        }
        if self.billionths == 0 {
            return f.write_str("0");
        }
        let sign = if self.is_negative { "-" } else { "" };
        let suits_binary_suffix = self.billionths >= 1024 * BILLION && self.billionths.is_multiple_of(BILLION);
        match self.suffix {
            QuantitySuffix::Binary(_) if suits_binary_suffix => {
                let integer = (self.billionths / BILLION).min(i64::MAX as u128);
                let (number, steps) = factor_out(integer, 1024, BINARY_SUFFIXES.len());
                write!(f, "{sign}{number}{}", BINARY_SUFFIXES[steps])
            }
            QuantitySuffix::Exponent(_) => {
                let (number, steps) = factor_out(self.billionths, 1000, usize::MAX);
                match NANO_EXPONENT + 3 * steps as i32 {
                    0 => write!(f, "{sign}{number}"),
                    exponent => write!(f, "{sign}{number}e{exponent}"),
                }
            }
            _ => {
                let (number, steps) = factor_out(self.billionths, 1000, DECIMAL_SUFFIXES.len());
                write!(f, "{sign}{number}{}", DECIMAL_SUFFIXES[steps])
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
            let quantity = ResourceQuantity::parse(given).unwrap();
            assert_eq!((quantity.to_string().as_str(), quantity.to_integer()), (written, whole), "{given}");
        }
        for wrong in ["", "8K", "8GB", "1 Gi", "1.2.3", "1e", "1e400"] {
            assert!(ResourceQuantity::parse(wrong).is_none(), "{wrong}");
        }
    }
}
