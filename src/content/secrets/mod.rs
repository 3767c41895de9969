//! What is secret in a text, and the text without it.
//!
//! When in doubt this masks: a report that hides too much has `--show-secrets`, and a leak has no remedy.

mod patterns;
mod quotation;

use crate::model::paths;
use patterns::{mask_line, mask_message};
pub use quotation::{is_registry, quoted, quoted_registry};

pub const MASK: &str = "<masked>";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Secrets {
    #[default]
    Masked,
    Shown,
    /// Nothing of a file or a unit is shown unless it is known to be safe.
    AllMasked,
}

impl Secrets {
    /// For prose such as a daemon's message: masks only what is certainly a secret.
    pub fn message(self, text: &str) -> String {
        match self {
            Self::Shown => quotation::without_marks(text),
            Self::Masked => mask_message(&quotation::without_marks(text), 0),
            Self::AllMasked => mask_message(&quotation::masked(text), 0),
        }
    }

    /// For a line of a file or a command.
    pub fn line(self, line: &str) -> String {
        match self {
            Self::Shown => line.to_owned(),
            Self::Masked => mask_line(line, 0),
            Self::AllMasked => MASK.to_owned(),
        }
    }

    /// The value of the setting `key`, which may be a key path.
    pub fn value(self, key: &str, value: &str) -> String {
        match self {
            Self::Shown => value.to_owned(),
            Self::AllMasked => MASK.to_owned(),
            Self::Masked if is_secret_setting(key, value) => MASK.to_owned(),
            Self::Masked if value.contains('\n') => self.lines(value).join("\n"),
            Self::Masked => mask_line(value, 0),
        }
    }

    /// Each line of `text`, masked with regard to the lines before it.
    pub fn lines(self, text: &str) -> Vec<String> {
        let hidden = self.hidden_lines(text);
        text.lines().zip(hidden).map(|(line, hidden)| if hidden { MASK.to_owned() } else { self.line(line) }).collect()
    }

    /// For each line, whether it is wholly a secret: inside a private key, the value of a key above, or a bare token.
    pub fn hidden_lines(self, text: &str) -> Vec<bool> {
        let mut context = Context::default();
        text.lines().map(|line| self != Self::Shown && context.hides(line)).collect()
    }

    /// Whether nothing of this file may be shown, not even a digest.
    pub fn hides_file(self, path: &str, bytes: &[u8]) -> bool {
        let holds = |mark: &str| memchr::memmem::find(bytes, mark.as_bytes()).is_some();
        self != Self::Shown
            && (is_secret_path(path)
                || ["kind: Secret", "\"kind\": \"Secret\"", "\"kind\":\"Secret\""].into_iter().any(holds))
    }
}

/// Whether a file may hold a secret, and so must not be readable by others.
pub fn may_hold_secret(path: &str, bytes: &[u8]) -> bool {
    let masks = Secrets::Masked;
    masks.hides_file(path, bytes)
        || super::payload::as_text(bytes)
            .is_none_or(|text| !masks.lines(text).iter().map(String::as_str).eq(text.lines()))
}

fn is_secret_path(path: &str) -> bool {
    const WORDS: [&str; 13] = [
        "secret",
        "passw",
        "passphrase",
        "token",
        "credential",
        "creds",
        "shadow",
        "netrc",
        "keyfile",
        "authkey",
        "apikey",
        "pgpass",
        "dockercfg",
    ];
    const DIRECTORIES: [&str; 6] =
        ["/secrets/", "/private/", "/luks-keys/", "/cryptsetup-keys.d/", "/credstore", "/keys/"];
    let name = paths::file_name(path).to_ascii_lowercase();
    match paths::extension(&name) {
        "sh" | "service" | "pub" | "crt" => false,
        "key" | "keys" | "keytab" | "p12" | "pfx" | "jks" | "psk" | "pass" | "pw" => true,
        _ if name.contains("credential-provider") => false,
        _ => {
            path == paths::PULL_SECRET
                || matches!(name.as_str(), "auth.json" | "key" | "pass")
                || name.starts_with("id_")
                || name.ends_with("_key")
                || name.ends_with("-key")
                || WORDS.iter().any(|word| name.contains(word))
                || DIRECTORIES.iter().any(|directory| path.contains(directory))
        }
    }
}

/// The lower-case words of a key: `aadClientSecret` and `AAD_CLIENT_SECRET` give the same.
fn words(key: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for character in key.chars() {
        if character.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if character.is_ascii_alphabetic() { character.to_ascii_lowercase() } else { ' ' });
        previous = character;
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

fn is_secret_key(key: &str) -> bool {
    const ANYWHERE: [&str; 16] = [
        "passw",
        "authtok",
        "bindpw",
        "rootpw",
        "rocommunity",
        "rwcommunity",
        "passphrase",
        "secret",
        "token",
        "credential",
        "apikey",
        "accesskey",
        "privatekey",
        "keydata",
        "keyfilesource",
        "activationkey",
    ];
    const LAST: [&str; 11] =
        ["auth", "pass", "pwd", "pw", "psk", "pin", "creds", "authorization", "community", "authkey", "sig"];
    // These name where a secret is, or how it is treated.
    const HARMLESS: [&str; 12] = [
        "file",
        "path",
        "dir",
        "name",
        "namespace",
        "authentication",
        "helpers",
        "timeout",
        "ttl",
        "type",
        "flags",
        "ref",
    ];
    let mut words = words(key);
    if words.last().is_some_and(|last| matches!(last.as_str(), "value" | "b" | "base")) {
        words.pop();
    }
    let Some(last) = words.last().map(String::as_str) else { return false };
    let joined = words.concat();
    !HARMLESS.contains(&last)
        && (LAST.contains(&last)
            || last == "key"
                && words.len() > 1
                && !matches!(words[words.len() - 2].as_str(), "public" | "gpg" | "topology")
            || ANYWHERE.iter().any(|word| joined.contains(word)))
}

fn is_secret_setting(key: &str, value: &str) -> bool {
    let value = value.trim().trim_end_matches([',', ';']).trim_matches(['"', '\'']);
    let is_switch = ["", "true", "false", "yes", "no", "null", "{}", "[]", "{", "[", "|", "|-", ">", ">-", MASK]
        .iter()
        .any(|word| value.eq_ignore_ascii_case(word));
    let is_reference = value.starts_with("${") && value.ends_with('}') && !value.contains([':', ' ', '-']);
    !is_switch && !is_reference && (is_secret_key(key) || key.eq_ignore_ascii_case("key") && !value.contains('/'))
}

/// What the lines so far say about the next.
#[derive(Default)]
struct Context {
    /// Inside a PEM block, and whether that is private.
    pem: Option<bool>,
    /// The indent of a secret key whose value is on the following lines.
    open_value: Option<usize>,
    /// The line before ended in a backslash after a secret or its option, or named a secret for a `value:`.
    continued: bool,
}

impl Context {
    fn hides(&mut self, line: &str) -> bool {
        let text = line.trim();
        let indent = line.len() - line.trim_start().len();
        if text.contains("-----END ") {
            return self.pem.take() == Some(true) && !text.starts_with("-----END ");
        }
        if text.contains("-----BEGIN ") {
            self.pem = Some(text.contains("PRIVATE") || text.contains(" key") || text.contains("SECRET"));
            return false;
        }
        if let Some(private) = self.pem {
            return private;
        }
        // The items of a YAML list need no indent.
        let is_below = |outer| indent > outer || indent == outer && text.starts_with("- ") && !text.contains(": ");
        if self.open_value.is_some_and(|outer| is_below(outer) || text.is_empty()) {
            return !text.is_empty();
        }
        let (key, value) = text.split_once([':', '=']).unwrap_or((text.trim_end_matches('\\'), "-"));
        let opens = matches!(value.trim(), "" | "|" | "|-" | ">" | ">-" | "[" | "\\");
        self.open_value = (opens && !key.contains(' ') && is_secret_key(key)).then_some(indent);
        let names_secret = key.ends_with("name") && is_secret_key(value);
        let ends_in_option = text
            .strip_suffix('\\')
            .and_then(|head| head.split_whitespace().last())
            .is_some_and(|last| last.starts_with('-') && !last.contains('=') && is_secret_key(last));
        std::mem::replace(&mut self.continued, names_secret || ends_in_option) || is_bare_token(text)
    }
}

fn is_bare_token(text: &str) -> bool {
    let body = text.trim_end_matches('=');
    body.len() >= 20
        && !body.starts_with("--")
        && body.chars().all(|c| c.is_ascii_alphanumeric() || "+/_-".contains(c))
        && body.chars().filter(char::is_ascii_digit).count() >= 2
        && (!body.starts_with('/') || body.contains(|c: char| c.is_ascii_uppercase()))
}

#[cfg(test)]
mod tests {
    use base64::Engine;

    use super::*;

    #[test]
    fn secrets_are_masked_however_they_are_written() {
        let login = base64::engine::general_purpose::STANDARD.encode("robot:hunter2-long");
        for text in [
            "HTTP_PROXY=http://user:hunter2@proxy.example.com:3128",
            "HTTP_PROXY=http://me@example.com:a@/hunter2@proxy.example.com",
            "https_proxy=user:hunter2@proxy.example.com:3128",
            r#"{"auths":{"a.example":{"auth":"hunter2","email":"x"}}}"#,
            r#"failed: \"{\\\"auth\\\":\\\"hunter2\\\"}\""#,
            "password = a hunter2",
            "  client-key-data: hunter2",
            "aws_secret_access_key=/hunter2",
            "Environment=\"API_TOKEN=a hunter2\" B=1",
            "Environment=DB_PASS=hunter2",
            "node.session.auth.password = hunter2",
            "    auth_pass hunter2",
            "machine a.example login me password hunter2",
            "podman login -u me -p hunter2 a.example",
            "tool --password hunter2 --verbose",
            "curl -u me:hunter2 https://a.example",
            "curl -H 'Authorization: Bearer hunter2hunter2'",
            "curl 'https://a.example/x?a=1&token=hunter2'",
            "echo hunter2 | passwd --stdin core",
            "usermod -p '$6$salt$hunter2' core",
            "source: data:,hunter2",
            "x %7B%22auth%22%3A%22hunter2%22%7D",
            "-----BEGIN EC PRIVATE KEY-----\nhunter2\n-----END EC PRIVATE KEY-----",
            r#"{"a": "-----BEGIN PRIVATE KEY-----\nhunter2\n-----END PRIVATE KEY-----\n"}"#,
            "password: |\n  hunter2",
            "passwords:\n- hunter2",
            "<a><password kind='x'>a hunter2</password></a>",
            "ldap_default_authtok = hunter2",
            "bindpw hunter2",
            "rocommunity hunter2",
            "- name: DB_PASSWORD\n  value: hunter2",
            "tool --token \\\n  hunter2",
            "hunter2hunter2hunter2hunter2",
            &format!("echo {login} > /tmp/a"),
        ] {
            let masked = Secrets::Masked.lines(text).join("\n");
            assert!(!masked.contains("hunter2") && !masked.contains(&login), "{masked}");
            assert_eq!(Secrets::Shown.lines(text).join("\n"), text);
        }
    }

    #[test]
    fn ordinary_lines_stay_readable() {
        for line in [
            "image: registry.example.com:5000/os@sha256:cae662172fd450bb0cd710a769079c05bfc5d8e35efa6576",
            "pull docker://registry.example.com:5000/os@sha256:cae662172fd450bb0cd710a769079c05",
            "HTTP_PROXY=http://proxy.example.com:3128",
            "secret-name = vsphere-creds",
            "PasswordAuthentication no",
            "global_auth_file = \"/var/lib/kubelet/config.json\"",
            "ExecStart=/usr/bin/podman pull --authfile=/var/lib/kubelet/config.json image",
            "TOKEN=${TOKEN}",
            "pool ntp.example.com iburst",
            "-w /etc/passwd -p wa -k identity",
        ] {
            assert_eq!(Secrets::Masked.line(line), line);
        }
    }

    #[test]
    fn masking_twice_changes_nothing_more() {
        let once = Secrets::Masked.line("a=http://me:hunter2@proxy.example.com token=hunter2");
        assert_eq!(once, "a=http://me:<masked>@proxy.example.com token=<masked>");
        assert_eq!(Secrets::Masked.message(&once), once);
    }
}
