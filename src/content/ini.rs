//! INI files, such as `cloud.conf` and NetworkManager's.

use super::settings::Settings;
use super::syntax::SyntaxError;

pub fn is_key(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "_-./*:[]".contains(c))
}

/// Keys read `[Global] server`.
pub fn parse(text: &str) -> Result<Settings, SyntaxError> {
    let mut settings = Settings::default();
    let mut section = String::new();
    for (index, line) in text.lines().map(str::trim).enumerate() {
        match line.split_once('=') {
            _ if line.is_empty() || line.starts_with(['#', ';']) => {}
            _ if line.starts_with('[') && line.ends_with(']') => {
                // An empty section can matter: `[VirtualCenter "host"]` declares the host.
                settings.replace(line, "");
                section = format!("{line} ");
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
