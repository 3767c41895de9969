//! Files that are a secret as a whole.
//!
//! A word in a path decides nothing by itself: `password-auth` and `20-keyfiles.conf` hold settings. A file is hidden
//! for its content, for a name that only key files have, or for a telling name over content that is a bare value.

use memchr::memmem;

use super::keys::{self, Announcement};
use crate::content::{pem, resource, ssh};
use crate::model::paths;

#[rustfmt::skip]
const KEY_EXTENSIONS: [&str; 18] = [
    "key", "keys", "keyfile", "keyring", "keytab", "jwk", "p12", "pfx", "jks", "psk", "pass", "pw", "secret", "secrets",
    "token", "netrc", "pgpass", "ppk",
];
#[rustfmt::skip]
const KEY_FILES: [&str; 13] = [
    "shadow", "gshadow", "netrc", "htpasswd", ".htpasswd", "auth.json", ".dockercfg", ".dockerconfigjson", "id_rsa",
    "id_dsa", "id_ecdsa", "id_ed25519", "pam_radius.conf",
];
const KEY_DIRECTORIES: [&str; 7] =
    ["secrets", "private", "keys", "luks-keys", "cryptsetup-keys.d", "credstore", "credstore.encrypted"];
/// With one of these, or with none, a file is what its name says: `token.txt`, `secrets.env`.
const DATA_EXTENSIONS: [&str; 10] = ["", "txt", "bin", "dat", "b64", "env", "json", "yaml", "yml", "properties"];

pub fn is_secret(path: &str, bytes: &[u8]) -> bool {
    let text = resource::as_text(bytes);
    if is_secret_object(bytes) {
        return true;
    }
    if is_named_as_secret(path) {
        return !text.is_some_and(is_public);
    }
    let is_bare_value = |text: &str| {
        let word = text.trim();
        !word.contains(char::is_whitespace) && !word.trim_end_matches('=').contains(['=', '{', '#'])
    };
    let name = paths::file_name(path);
    let is_telling = keys::words(name).iter().any(|word| is_telling(word));
    is_telling && text.is_none_or(|text| is_bare_value(text) && super::values::is_secret(Announcement::Token, text))
}

fn is_telling(word: &str) -> bool {
    matches!(word, "key" | "keys" | "keyfile") || keys::announcement(word) >= Some(Announcement::Token)
}

pub fn is_named_as_secret(path: &str) -> bool {
    let name = paths::file_name(path).to_ascii_lowercase();
    let (stem, extension) = name.trim_start_matches('.').rsplit_once('.').unwrap_or((&name, ""));
    let directory = paths::file_name(paths::parent(path));
    // What lies in a directory of drop-ins is configuration, whatever it is about.
    let is_configuration = directory.ends_with(".d") || path == "/etc/passwd";
    path == paths::PULL_SECRET
        || KEY_FILES
            .iter()
            .any(|known| name.strip_prefix(known).is_some_and(|rest| rest.is_empty() || known.starts_with("id_")))
        || path == "/etc/raddb/server"
        || KEY_EXTENSIONS.contains(&paths::extension(&name))
        || DATA_EXTENSIONS.contains(&extension)
            && (paths::parent(path).split('/').any(|directory| KEY_DIRECTORIES.contains(&directory))
                || !is_configuration && keys::words(stem).last().is_some_and(|last| is_telling(last)))
}

/// A Kubernetes Secret, or a private JSON Web Key.
fn is_secret_object(bytes: &[u8]) -> bool {
    let holds = |mark: &str| memmem::find(bytes, mark.as_bytes()).is_some();
    let is_kind = |at: usize| {
        let before = bytes[at.saturating_sub(12)..at].trim_ascii_end();
        let before = before.iter().filter(|byte| !b"\"' ".contains(byte)).copied().collect::<Vec<_>>();
        before.ends_with(b"kind:") && !bytes.get(at + "Secret".len()).is_some_and(u8::is_ascii_alphabetic)
    };
    memmem::find_iter(bytes, "Secret").any(is_kind) || holds("\"kty\"") && (holds("\"d\"") || holds("\"k\""))
}

/// A script, public SSH keys, or PEM blocks of which none is private.
fn is_public(text: &str) -> bool {
    let is_blank = |gap: &str| gap.lines().all(|line| line.trim().is_empty() || line.starts_with('#'));
    let is_public_block = |block: &pem::PemBlock<'_>| block.is_certificate() || block.label.contains("PUBLIC KEY");
    text.starts_with("#!")
        || !is_blank(text) && ssh::key_lines(text).all(|line| ssh::SshPublicKey::parse(line).is_some())
        || pem::parse_blocks(text).is_ok_and(|blocks| {
            !blocks.is_empty()
                && blocks.iter().all(is_public_block)
                && pem::text_between_blocks(text, &blocks).into_iter().all(is_blank)
        })
}
