//! INI files, such as `cloud.conf` and NetworkManager's.

use std::collections::HashMap;

use super::settings::Settings;
use super::syntax::SyntaxError;

pub fn is_key(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "_-./*:[]".contains(c))
}

/// NetworkManager takes a default from the first section of such a family that fits the device.
const ORDERED_SECTIONS: [&str; 2] = ["[connection", "[device"];

/// Keys read `[Global] server`. A section that comes again may be another thing of its kind, so it reads `[Route] (2)`.
pub fn parse(text: &str) -> Result<Settings, SyntaxError> {
    let mut settings = Settings::default();
    let mut section = String::new();
    let mut times: HashMap<&str, usize> = HashMap::new();
    for (index, line) in text.lines().map(str::trim).enumerate() {
        match line.split_once('=') {
            _ if line.is_empty() || line.starts_with(['#', ';']) => {}
            _ if line.starts_with('[') && line.ends_with(']') => {
                let time = times.entry(line).and_modify(|time| *time += 1).or_insert(1);
                let name = if *time == 1 { line.to_owned() } else { format!("{line} ({time})") };
                // An empty section can matter: `[VirtualCenter "host"]` declares the host.
                settings.replace(&name, "");
                if let Some(family) = ORDERED_SECTIONS.iter().find(|family| line.starts_with(*family)) {
                    settings.add_to_sequence(family, &name);
                }
                section = format!("{name} ");
            }
            Some((key, value)) if is_key(key.trim()) => settings.add(&format!("{section}{}", key.trim()), value.trim()),
            _ => return Err(SyntaxError::new(index + 1, "neither a [section] nor key = value")),
        }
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
