//! This file gives the text of a whole file as a report may show it, at the level of masking that the user chose.

use super::certificate::Certificate;
use super::registries::RegistriesConf;
use super::secrets::{MASK, Secrets, exposures, is_registry};
use super::{format, json, payload, pem, pull_secret};
use crate::model::tree::Tree;
use crate::model::words::count;

/// Returns the text to show for a file, or `None` for binary data. If nothing is masked, it is the file byte for byte.
pub fn text(path: &str, bytes: &[u8], secrets: Secrets) -> Option<String> {
    let text = payload::as_text(bytes)?;
    if text.is_empty() {
        return Some(String::new());
    }
    Some(match secrets {
        Secrets::Shown => text.to_owned(),
        Secrets::Masked => mask_secrets(path, text),
        Secrets::AllMasked => summarize(path, text),
    })
}

/// Returns the file with its secrets masked and the rest intact.
fn mask_secrets(path: &str, text: &str) -> String {
    if let Some(registries) = pull_secret::registries(text) {
        return mask_pull_secret(&registries);
    }
    if Secrets::Masked.hides_file(path, text.as_bytes()) {
        return format!("{MASK}\n");
    }
    let mut shown = String::new();
    for ((line_with_ending, line), exposure) in text.split_inclusive('\n').zip(text.lines()).zip(exposures(text)) {
        shown.push_str(&Secrets::Masked.exposed_line(line, exposure));
        shown.push_str(&line_with_ending[line.len()..]);
    }
    shown
}

/// Returns a pull secret as JSON that keeps each registry and the keys of its credential, and masks every value.
fn mask_pull_secret(registries: &Tree) -> String {
    let mask_values = |login: &Tree| Tree::map(login.entries().iter().map(|(key, _)| (key.clone(), MASK.into())));
    let auths = Tree::map(registries.entries().iter().map(|(registry, login)| (registry.clone(), mask_values(login))));
    json::pretty(&Tree::map([("auths", auths)]))
}

/// Returns only what is known to be safe about a file: its number of lines, and the certificates and registries in it.
fn summarize(path: &str, text: &str) -> String {
    let safe_name = |name: &str| if is_registry(name) { name.to_owned() } else { MASK.to_owned() };
    let mut lines = vec![format!("{MASK} ({})", count(text.lines().count(), "line"))];
    let blocks = pem::blocks(text).unwrap_or_default();
    for certificate in blocks.iter().filter_map(Certificate::of) {
        lines.push(format!("certificate {}", certificate.describe()));
    }
    for (registry, _) in pull_secret::registries(text).unwrap_or_default().entries() {
        lines.push(format!("credential for {}", safe_name(registry)));
    }
    if format::is_registries_conf(path) {
        for registry in RegistriesConf::parse(text).unwrap_or_default().registries {
            lines.push(format!("registry {}", safe_name(registry.scope())));
            for mirror in &registry.mirrors {
                lines.push(format!("  mirror {}", safe_name(&mirror.location)));
            }
        }
    }
    lines.join("\n") + "\n"
}
