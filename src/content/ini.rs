//! This file reads INI files, such as `cloud.conf` and NetworkManager's, into settings.

use std::collections::HashMap;

use super::settings::FileSettings;
use super::syntax::SyntaxError;

/// Returns whether `text` can be the key of an INI file or a systemd unit.
pub fn is_key(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "_-./*:[]".contains(c))
}

/// The order of sections that share one of these prefixes matters, because NetworkManager takes a default from the
/// first of them that fits the device.
const ORDERED_SECTION_PREFIXES: [&str; 2] = ["[connection", "[device"];

/// Parses an INI file into settings with keys such as `[Global] server`.
///
/// A repeated section may describe a second thing of its kind, so it is kept apart, under a name like `[Route] (2)`.
pub fn parse(text: &str) -> Result<FileSettings, SyntaxError> {
    let mut settings = FileSettings::default();
    let mut key_prefix = String::new();
    let mut section_counts: HashMap<&str, usize> = HashMap::new();
    for (index, line) in text.lines().map(str::trim).enumerate() {
        if line.is_empty() || line.starts_with(['#', ';']) {
            continue;
        }
        if line.starts_with('[') && line.ends_with(']') {
            let occurrence = section_counts.entry(line).or_default();
            *occurrence += 1;
            let section = if *occurrence == 1 { line.to_owned() } else { format!("{line} ({occurrence})") };
            // An empty section can matter: `[VirtualCenter "host"]` declares the host.
            settings.replace(&section, "");
            if let Some(prefix) = ORDERED_SECTION_PREFIXES.iter().find(|prefix| line.starts_with(*prefix)) {
                settings.add_to_ordered_group(prefix, &section);
            }
            key_prefix = format!("{section} ");
            continue;
        }
        let Some((key, value)) = line.split_once('=').filter(|(key, _)| is_key(key.trim())) else {
            return Err(SyntaxError::new(index + 1, "neither a [section] nor key = value"));
        };
        settings.add(&format!("{key_prefix}{}", key.trim()), value.trim());
    }
    Ok(settings)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded(256))]

        #[test]
        fn every_value_is_read_back_in_order(values in prop::collection::vec("[a-zé=#;\\[\\]\\\\]{0,6}", 1..6)) {
            let text: String = values.iter().map(|value| format!("; note\n key\t=  {value} \r\n")).collect();
            let settings = parse(&format!("[Global]\n{text}")).unwrap();
            prop_assert_eq!(settings.values("[Global] key"), values);
        }
    }
}
