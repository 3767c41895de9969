//! This file judges one run of letters and digits.
//!
//! Letters alone are harmless if they read as words, and digits alone if they can be a number. A mix of the two is what
//! most passwords are, and no shape tells `garden24` from `worker24`. So a mix is harmless only if every number in it
//! is accounted for: by a unit, by a kind of device, or by a term that is listed here.

use std::ops::Range;

use super::runs_of;

/// What a run of letters and digits looks like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IdentifierShape {
    Harmless,
    /// A mix such as `dc2` or `krb5p`, which is too short to be a password by itself.
    ShortCode,
    Unknown,
}

const LONGEST_SHORT_CODE: usize = 5;
/// The largest number of 64 bits has this many digits.
const LONGEST_NUMBER: usize = 20;
/// Fewer letters than this cannot be told from an abbreviation.
pub const SHORTEST_RANDOM_LETTERS: usize = 8;
/// Even words that are run together, such as `nonlocalbind`, stay below these two limits.
const LONGEST_WORD: usize = 30;
const MOST_CONSONANTS_IN_A_ROW: usize = 7;

/// The letters between the numbers of a duration, a timestamp, a serial line's speed and a screen's size.
const NUMBER_PATTERNS: [&[&str]; 8] =
    [&["h", "m"], &["m", "s"], &["h", "m", "s"], &["T"], &["T", "Z"], &["Z"], &["n"], &["x"]];
#[rustfmt::skip]
const UNITS: [&str; 41] = [
    "ns", "us", "ms", "s", "sec", "second", "seconds", "m", "min", "minute", "minutes", "h", "hour", "hours", "d",
    "day", "days", "w", "week", "weeks", "month", "b", "k", "kb", "ki", "kib", "mb", "mi", "mib", "g", "gb", "gi",
    "gib", "t", "tb", "ti", "bit", "kbit", "mbit", "gbit", "hz",
];
/// The kernel names these devices by their place, as in `enp94s0f0np0` and `nvme0n1p2`.
const DEVICE_PREFIXES: [&str; 10] = ["enp", "ens", "eno", "enP", "enc", "ibp", "ibs", "wlp", "nvme", "mmcblk"];
/// These things are counted, and so may be followed by one or two digits.
#[rustfmt::skip]
const COUNTED_TERMS: [&str; 79] = [
    "v", "ipv", "ip", "inet", "dhcp", "icmp", "icmpv", "tcp", "udp", "http", "tls", "tlsv", "sslv", "ikev", "nfs",
    "nfsv", "krb", "luks", "tpm", "pkcs", "md", "utf", "latin", "alpha", "beta", "rc", "el", "rhel", "rhcos", "ocp",
    "python", "cgroup", "cgroupv", "cgroupsv", "sigusr", "local", "thresh", "eth", "team", "bridge", "virbr", "dummy",
    "tun", "tap", "phys", "mp", "mlx", "vmxnet", "net", "nic", "link", "address", "addresses", "route", "rule",
    "gateway", "dns", "ntp", "tty", "ttys", "ttyama", "loop", "disk", "part", "data", "raid", "numa", "cpu", "node",
    "master", "worker", "infra", "host", "server", "zone", "rack", "example", "group", "level",
];
/// These may be followed by a number of any length.
const NUMBERED_TERMS: [&str; 8] = ["vlan", "vxlan", "bond", "br", "bz", "rhbz", "rfc", "modp"];
/// Algorithms, architectures and the like, each up to the end of its number.
#[rustfmt::skip]
const FIXED_TERMS: [&str; 40] = [
    "sha1", "sha2", "sha224", "sha256", "sha384", "sha512", "aes128", "aes192", "aes256", "gcm128", "gcm256",
    "chacha20", "poly1305", "ed25519", "curve25519", "x25519", "sntrup761", "mlkem768", "nistp256", "nistp384",
    "nistp521", "secp256", "secp384", "prime256", "rsa2048", "rsa4096", "x509", "base64", "k8", "x86", "amd64", "arm64",
    "aarch64", "ppc64", "s390", "lib64", "int32", "int64", "e1000", "iso8601",
];
/// A random text often has a term with so few letters, such as `v4`. It counts only as the start of one of these.
const LONGEST_CHANCE_STEM: usize = 2;
#[rustfmt::skip]
const CONFIRMED_TERMS: [&str; 14] = [
    "k8s", "x509", "x25519", "s390x", "md5sum", "ip4addr", "ip6addr", "v1alpha", "v1beta", "v2beta",
    "v4route", "v6route", "v4vip", "v6vip",
];
/// System calls and tools whose names hold a number. Audit rules and scripts are full of them.
#[rustfmt::skip]
const SYSTEM_NAMES: [&str; 25] = [
    "chown32", "fchown32", "lchown32", "truncate64", "ftruncate64", "openat2", "renameat2", "fchmodat2", "umount2",
    "accept4", "clone3", "pk12util", "grub2", "e2fsck", "resize2fs", "tune2fs", "iproute2", "com2sec", "fail2ban",
    "netns0", "ipmi0", "ieee8021",
    "ip6tables", "secp256r1", "secp384r1",
];

pub fn is_hex(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub fn classify(identifier: &str) -> IdentifierShape {
    let digits = identifier.bytes().filter(u8::is_ascii_digit).count();
    let is_harmless = if digits == 0 {
        reads_as_words(identifier)
    } else if digits == identifier.len() {
        digits <= LONGEST_NUMBER
    } else {
        is_quantity(identifier) || is_device(identifier) || has_only_known_numbers(identifier)
    };
    if is_harmless || is_hex_number(identifier) {
        IdentifierShape::Harmless
    } else if identifier.len() <= LONGEST_SHORT_CODE {
        IdentifierShape::ShortCode
    } else {
        IdentifierShape::Unknown
    }
}

fn is_listed(list: &[&str], text: &str) -> bool {
    list.iter().any(|known| known.eq_ignore_ascii_case(text))
}

/// Returns whether `letters` is a word, an abbreviation, or several of them in camel case.
fn reads_as_words(letters: &str) -> bool {
    if letters.len() < SHORTEST_RANDOM_LETTERS || !letters.is_ascii() {
        return true;
    }
    let mut humps = 0;
    let mut letters_in_words = 0;
    for (start, lower_case) in runs_of(letters, |c| c.is_ascii_lowercase()) {
        let word = &letters[start.saturating_sub(1)..start + lower_case.len()];
        if lower_case.len() >= 2 && word.contains(is_vowel) {
            letters_in_words += word.len();
        }
        humps += 1;
    }
    // Random letters change their case every second place, and seldom form a word between two changes.
    let changes_case_often = humps >= 2 && humps * 5 > letters.len();
    if changes_case_often && letters_in_words * 2 < letters.len() {
        return false;
    }
    let is_too_long = letters.len() > LONGEST_WORD * humps.max(1);
    let is_unspeakable = humps <= 1 && letters.split(is_vowel).any(|part| part.len() > MOST_CONSONANTS_IN_A_ROW);
    let is_abbreviation = letters.len() < SHORTEST_RANDOM_LETTERS * 3 / 2;
    !is_too_long && (!is_unspeakable || is_abbreviation)
}

/// Returns whether `identifier` is a number with a unit, such as `512Mi`, or numbers in a known pattern, such as
/// `1h30m`.
fn is_quantity(identifier: &str) -> bool {
    if !identifier.starts_with(|c: char| c.is_ascii_digit()) || identifier.len() > LONGEST_NUMBER {
        return false;
    }
    let unit = identifier.trim_start_matches(|c: char| c.is_ascii_digit());
    let letters = || runs_of(identifier, |c| !c.is_ascii_digit()).map(|(_, letters)| letters);
    // A long number with a letter or two after it is likelier a password than a quantity, unless the number is round.
    let digits = &identifier[..identifier.len() - unit.len()];
    let is_round = digits.parse::<u64>().is_ok_and(|number| number.is_multiple_of(100) || number.is_multiple_of(1024));
    let is_long = digits.len() > LONGEST_SHORT_CODE;
    let is_unit_plausible = is_listed(&UNITS, unit) && (is_round || !is_long);
    is_unit_plausible || NUMBER_PATTERNS.iter().any(|pattern| letters().eq(pattern.iter().copied()))
}

/// Returns whether `identifier` is a number of up to 64 bits after `0x`, or a mask of processors.
fn is_hex_number(identifier: &str) -> bool {
    let digits = identifier.strip_prefix("0x").unwrap_or(identifier);
    let is_short_number = digits.len() < identifier.len() && digits.len() <= 16;
    let is_mask = || digits.bytes().filter(|byte| !b"0fF".contains(byte)).count() * 4 <= digits.len();
    is_hex(digits) && (is_short_number || is_mask())
}

fn is_device(identifier: &str) -> bool {
    let Some(place) = DEVICE_PREFIXES.iter().find_map(|prefix| identifier.strip_prefix(prefix)) else { return false };
    let mut labels = runs_of(place, |c| !c.is_ascii_digit());
    place.starts_with(|c: char| c.is_ascii_digit())
        && labels.all(|(_, label)| matches!(label, "p" | "s" | "f" | "n" | "np" | "v" | "d" | "u" | "c" | "i"))
}

/// Returns whether each number in `identifier` belongs to a known term, and the rest reads as words.
fn has_only_known_numbers(identifier: &str) -> bool {
    if is_listed(&SYSTEM_NAMES, identifier) {
        return true;
    }
    if !identifier.is_ascii() || identifier.len() > LONGEST_WORD * 2 {
        return false;
    }
    let mut letters_start = 0;
    for (number_start, number) in runs_of(identifier, |c| c.is_ascii_digit()) {
        let number_end = number_start + number.len();
        // A term begins after the previous number, or at a capital letter.
        let mut term_starts = (letters_start..number_start)
            .filter(|at| *at == letters_start || identifier.as_bytes()[*at].is_ascii_uppercase());
        let Some(term_start) = term_starts.find(|at| is_known_term(&identifier[*at..number_end], number)) else {
            return false;
        };
        let may_be_chance = letters_start == 0 && number_start - term_start <= LONGEST_CHANCE_STEM;
        if may_be_chance && !is_confirmed(identifier, term_start..number_end) {
            return false;
        }
        if !is_part_of_name(identifier, letters_start..term_start) {
            return false;
        }
        letters_start = number_end;
    }
    is_part_of_name(identifier, letters_start..identifier.len())
}

/// Returns whether the rest of `identifier` shows that the very short term at `term` is no accident.
fn is_confirmed(identifier: &str, term: Range<usize>) -> bool {
    let from_term = &identifier[term.start..];
    let starts_with = |start: &&str| from_term.get(..start.len()).is_some_and(|part| part.eq_ignore_ascii_case(start));
    // A version may follow a word or a long name, as in `FieldsV1` and `routeVIPsV4`.
    let name = &identifier[..term.start];
    let is_word = name.len() > LONGEST_SHORT_CODE && name.bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
    let is_version_suffix = from_term.starts_with('V') && (is_word || name.len() >= SHORTEST_RANDOM_LETTERS);
    term.len() == identifier.len() || is_version_suffix || CONFIRMED_TERMS.iter().any(starts_with)
}

/// Returns whether `term`, which ends with `number`, is listed.
fn is_known_term(term: &str, number: &str) -> bool {
    let stem = &term[..term.len() - number.len()];
    let most_digits = if stem.len() == 1 { 1 } else { 2 };
    let is_counted = number.len() <= most_digits && is_listed(&COUNTED_TERMS, stem);
    is_counted || is_listed(&NUMBERED_TERMS, stem) || is_listed(&FIXED_TERMS, term)
}

/// Returns whether the letters in the range `part` of `identifier`, beside a known term, begin with a word that can be
/// spoken. One term must not excuse a random text.
fn is_part_of_name(identifier: &str, part: Range<usize>) -> bool {
    let before = &identifier[..part.start];
    let letters = &identifier[part];
    let Some(after_initial) = letters.get(1..) else { return true };
    // A distinctive number may have a suffix, as in `ppc64le` and `k8s`.
    let follows_long_number = before.bytes().rev().take_while(u8::is_ascii_digit).count() >= 2;
    let may_have_suffix = follows_long_number || before.ends_with("k8") || before.ends_with("K8");
    if may_have_suffix && letters.len() <= 3 && letters.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return true;
    }
    let first_word = &letters[..=after_initial.find(|c: char| c.is_ascii_uppercase()).unwrap_or(after_initial.len())];
    let can_be_spoken = first_word.contains(is_vowel) && first_word.split(is_vowel).all(|part| part.len() <= 3);
    first_word.len() >= 3 && can_be_spoken && reads_as_words(letters)
}

fn is_vowel(letter: char) -> bool {
    matches!(letter.to_ascii_lowercase(), 'a' | 'e' | 'i' | 'o' | 'u' | 'y')
}
