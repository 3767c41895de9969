//! The text of a whole file, as it may be shown.

use super::certificate::Certificate;
use super::registries::RegistriesConf;
use super::secrets::{MASK, Secrets, exposures, is_registry};
use super::{format, json, payload, pem, pull_secret};
use crate::model::tree::Tree;
use crate::model::words::count;

/// `None` for binary data. Where nothing is masked, it is the file byte for byte.
pub fn text(path: &str, bytes: &[u8], secrets: Secrets) -> Option<String> {
    let text = payload::as_text(bytes)?;
    Some(match secrets {
        _ if text.is_empty() => String::new(),
        Secrets::Shown => text.to_owned(),
        Secrets::Masked => masked(path, text),
        Secrets::AllMasked => outline(path, text),
    })
}

fn masked(path: &str, text: &str) -> String {
    if let Some(registries) = pull_secret::registries(text) {
        let masked = |login: &Tree| Tree::map(login.entries().iter().map(|(key, _)| (key.clone(), MASK.into())));
        let auths = Tree::map(registries.entries().iter().map(|(registry, login)| (registry.clone(), masked(login))));
        return json::pretty(&Tree::map([("auths", auths)]));
    }
    if Secrets::Masked.hides_file(path, text.as_bytes()) {
        return format!("{MASK}\n");
    }
    let mut shown = String::new();
    for ((whole, line), exposure) in text.split_inclusive('\n').zip(text.lines()).zip(exposures(text)) {
        shown.extend([&Secrets::Masked.exposed_line(line, exposure), &whole[line.len()..]]);
    }
    shown
}

/// The number of lines, and the certificates and registries among them.
fn outline(path: &str, text: &str) -> String {
    let shown = |name: &str| if is_registry(name) { name.to_owned() } else { MASK.to_owned() };
    let mut lines = vec![format!("{MASK} ({})", count(text.lines().count(), "line"))];
    let blocks = pem::blocks(text).unwrap_or_default();
    lines.extend(blocks.iter().filter_map(Certificate::of).map(|found| format!("certificate {}", found.describe())));
    for (registry, _) in pull_secret::registries(text).unwrap_or_default().entries() {
        lines.push(format!("credential for {}", shown(registry)));
    }
    if format::is_registries_conf(path) {
        for registry in RegistriesConf::parse(text).unwrap_or_default().registries {
            lines.push(format!("registry {}", shown(registry.scope())));
            lines.extend(registry.mirrors.iter().map(|mirror| format!("  mirror {}", shown(&mirror.location))));
        }
    }
    lines.join("\n") + "\n"
}
