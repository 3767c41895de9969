//! This file gives the text of a whole file as a report may show it, at the level of masking that the user chose.

use super::certificate::Certificate;
use super::registries::RegistriesConf;
use super::secrets::{ContentMask, FileOnNode, MASK, SecretMasking, is_registry};
use super::{format, json, pem, pull_secret, resource};
use crate::model::tree::JsonTree;
use crate::model::words::pluralize;

/// Returns the text to show for a file, or `None` for binary data. If nothing is masked, it is the file byte for byte.
pub fn displayable_text(file: FileOnNode<'_>, secrets: SecretMasking) -> Option<String> {
    let text = resource::as_text(file.bytes)?;
    if text.is_empty() {
        return Some(String::new());
    }
    Some(match secrets {
        SecretMasking::Shown => text.to_owned(),
        SecretMasking::Masked => mask_secrets(text, ContentMask::for_file(secrets, &[file])),
        SecretMasking::AllMasked => summarize(file.path, text),
    })
}

/// Returns the file with its secrets masked and the rest intact.
fn mask_secrets(text: &str, mask: ContentMask) -> String {
    if let Some(registries) = pull_secret::parse_credentials(text) {
        return mask_pull_secret(&registries);
    }
    if mask.hides_whole_file() {
        return format!("{MASK}\n");
    }
    mask.mask_whole_text(text)
}

/// Returns a pull secret as JSON that keeps each registry and the keys of its credential, and masks every value.
fn mask_pull_secret(registries: &JsonTree) -> String {
    let mask_values =
        |login: &JsonTree| JsonTree::map(login.entries().iter().map(|(key, _)| (key.clone(), MASK.into())));
    let auths =
        JsonTree::map(registries.entries().iter().map(|(registry, login)| (registry.clone(), mask_values(login))));
    json::to_pretty_string(&JsonTree::map([("auths", auths)]))
}

/// Returns only what is known to be safe about a file: its number of lines, and the certificates and registries in it.
fn summarize(path: &str, text: &str) -> String {
    let safe_name = |name: &str| if is_registry(name) { name.to_owned() } else { MASK.to_owned() };
    let mut lines = vec![format!("{MASK} ({})", pluralize(text.lines().count(), "line"))];
    let blocks = pem::parse_blocks(text).unwrap_or_default();
    for certificate in blocks.iter().filter_map(Certificate::from_pem_block) {
        lines.push(format!("certificate {}", certificate.describe()));
    }
    for (registry, _) in pull_secret::parse_credentials(text).unwrap_or_default().entries() {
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
