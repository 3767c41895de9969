//! This file finds the secrets that a command announces with a one-letter flag or by position, or reads from a pipe.
//!
//! It matters only for a password that is an ordinary word or a number, since any other is masked for its shape. So it
//! covers the most common commands, and need not grow.

use self::PasswordPlace::{AfterFlag, AfterWords};
use super::keys::Announcement;
use super::{SecretSpans, TextKind, files, runs_of, values};
use crate::model::paths;

/// The place among a command's arguments that announces a password.
#[derive(Clone, Copy)]
enum PasswordPlace {
    /// The password follows one of these flags. The same letters mean other things to other commands.
    AfterFlag(&'static [&'static str]),
    /// Every word after this many is a password. Flags are not counted.
    AfterWords(usize),
}

/// The commands that take a password in each place. A name that ends in `*` stands for every name that begins so.
const PASSWORD_PLACES: [(&[&str], PasswordPlace); 14] = [
    (&["login", "sshpass", "mysql*", "mariadb*", "mongo*", "useradd", "usermod", "racadm", "7z"], AfterFlag(&["-p"])),
    (&["ipmitool"], AfterFlag(&["-P", "-k", "-y"])),
    (&["mosquitto*", "zip", "unzip"], AfterFlag(&["-P"])),
    (&["ldap*", "ipa-*"], AfterFlag(&["-w"])),
    (&["rhc"], AfterFlag(&["-a", "-p"])),
    (&["lftp"], AfterFlag(&["-u"])),
    (&["redis-cli"], AfterFlag(&["-a"])),
    (&["pk12util"], AfterFlag(&["-W", "-K"])),
    (&["snmp*", "trapsess"], AfterFlag(&["-c", "-A", "-X"])),
    (&["ssh-keygen"], AfterFlag(&["-N", "-P"])),
    (&["openssl"], AfterFlag(&["-k", "-K", "-hmac"])),
    (&["mkpasswd"], AfterWords(0)),
    (&["wpa_passphrase", "trapsink", "trap2sink", "informsink"], AfterWords(1)),
    (&["htpasswd", "createUser", "com2sec*"], AfterWords(2)),
];
/// After one of these phrases, in any case, the command's words are passwords.
const PASSWORD_PHRASES: [&str; 3] = ["openssl passwd", "vault login", "identified by"];
/// After one of these flags, in any command, comes `user:password` or `user%password`.
const LOGIN_FLAGS: [&str; 4] = ["-u", "-U", "--user", "--proxy-user"];
/// Whatever is piped into a command that holds one of these is a secret.
const SECRET_READERS: [&str; 8] = ["passwd", "-stdin", "cryptsetup", "kinit", "clevis", "realm", "adcli", "passphrase"];

/// Returns whether what `line` reads from a pipe or a here-document is a secret.
pub fn reads_secret(line: &str) -> bool {
    let is_key_file = |rest: &str| {
        let path = rest.split_whitespace().next().unwrap_or_default().trim_matches(values::QUOTES);
        !path.starts_with('&') && files::is_named_as_secret(path)
    };
    let has_reader = line.contains(['|', '<']) && SECRET_READERS.iter().any(|reader| line.contains(reader));
    has_reader || line.split('>').skip(1).chain(line.split("tee ").skip(1)).any(is_key_file)
}

/// Adds to `spans` each argument in `line` that its command takes as a secret.
pub fn find_secret_arguments(line: &str, kind: TextKind<'_>, spans: &mut SecretSpans) {
    let may_feed_input = !kind.is_prose() && ["echo ", "printf ", "<<<"].iter().any(|feeder| line.contains(feeder));
    let feeds_secret = may_feed_input && reads_secret(line);
    // Most lines can hold no secret argument, and are not worth splitting into words.
    if !feeds_secret && !line.contains(" -") && !may_take_password_by_position(line) {
        return;
    }
    let mut search = ArgumentSearch { line, spans, searched_up_to: 0 };
    let mut place = None;
    for (start, word) in runs_of(line, |c| !c.is_whitespace()) {
        if start < search.searched_up_to {
            continue;
        }
        let program = paths::file_name(word.rsplit(['=', '"', '\'', '(', '[', '`']).next().unwrap_or(word));
        if let Some(AfterFlag(flags)) = place
            && let Some(offset) = flags.iter().find_map(|flag| value_offset(word, flag))
        {
            search.add_password(start + offset);
        } else if let Some(offset) = LOGIN_FLAGS.iter().find_map(|flag| value_offset(word, flag)) {
            search.add_password_of_login(start + offset);
        } else if feeds_secret && let Some(offset) = word.find("<<<") {
            search.add_password(start + offset + "<<<".len());
        } else if feeds_secret && matches!(program, "echo" | "printf") {
            search.add_all_arguments(start + word.len());
        } else if matches!(word, "|" | "||" | "&&" | ";") {
            place = None;
        } else if ends_with_password_phrase(&line[..start + word.len()]) {
            place = Some(AfterWords(0));
        } else if let Some(AfterWords(count)) = place {
            if word.starts_with(['>', '<']) || kind.is_prose() {
                place = None;
            } else if count == 0 {
                search.add_password(start);
            } else if !word.starts_with('-') {
                place = Some(AfterWords(count - 1));
            }
        } else {
            place = password_place(program).or(place);
        }
    }
}

/// Returns whether `line` may give a password without a flag. The commands that take one so have `pass` in their names,
/// the SNMP daemon's directives begin their lines, and the phrases have one of the other words.
fn may_take_password_by_position(line: &str) -> bool {
    let first_word = line.split_whitespace().next().unwrap_or_default();
    let has_hint = ["pass", "vault", "identified", "IDENTIFIED"].iter().any(|hint| line.contains(hint));
    has_hint || password_place(first_word).is_some()
}

fn ends_with_password_phrase(text: &str) -> bool {
    PASSWORD_PHRASES.iter().any(|phrase| {
        let ending = text.len().checked_sub(phrase.len()).and_then(|start| text.get(start..));
        ending.is_some_and(|ending| ending.eq_ignore_ascii_case(phrase))
    })
}

/// Returns where `program` takes a password, if it is one of the known commands.
fn password_place(program: &str) -> Option<PasswordPlace> {
    let is_named = |name: &&str| name.strip_suffix('*').map_or(program == *name, |family| program.starts_with(family));
    PASSWORD_PLACES.iter().find(|(names, _)| names.iter().any(is_named)).map(|(_, place)| *place)
}

/// Returns where the value of `flag` begins, if `word` is that flag, as in `-p`, `"-p",`, `-pVALUE` or `--user=VALUE`.
fn value_offset(word: &str, flag: &str) -> Option<usize> {
    if word.trim_matches([',', '"', '\'']) == flag {
        return Some(word.len());
    }
    if word.strip_prefix(flag)?.starts_with('=') {
        return Some(flag.len() + 1);
    }
    (!flag.starts_with("--")).then_some(flag.len())
}

/// A search through the arguments in one line.
struct ArgumentSearch<'a> {
    line: &'a str,
    spans: &'a mut SecretSpans,
    searched_up_to: usize,
}

impl<'a> ArgumentSearch<'a> {
    /// Moves past the shell word at or after `from`, and returns it with its offset.
    fn take_word(&mut self, from: usize) -> (usize, &'a str) {
        let rest = self.line[from..].trim_start();
        let start = self.line.len() - rest.len();
        let word = &rest[..values::shell_word_length(rest)];
        self.searched_up_to = start + word.len();
        (start, word)
    }

    fn add_password(&mut self, from: usize) {
        let (start, word) = self.take_word(from);
        let is_flag = word.starts_with('-') && values::is_plain_words(word);
        if !is_flag && values::is_secret(Announcement::Password, word) {
            self.spans.push(values::span_inside_quotes(start, word));
        }
    }

    fn add_password_of_login(&mut self, from: usize) {
        let (start, word) = self.take_word(from);
        let login = values::span_inside_quotes(start, word);
        let Some((user, password)) = self.line[login.clone()].split_once([':', '%']) else {
            // The word may be the next command, as in `sudo -u root sshpass`.
            self.searched_up_to = from;
            return;
        };
        // `podman run -u 1000:1000` gives a user and a group, and `date -u +%s` a format.
        let is_user_name = user.starts_with(char::is_alphabetic);
        if is_user_name && values::is_secret(Announcement::Password, password) {
            self.spans.push(login.start + user.len() + 1..login.end);
        }
    }

    /// Adds every argument up to the end of the command.
    fn add_all_arguments(&mut self, from: usize) {
        self.searched_up_to = from;
        loop {
            let word_start = self.searched_up_to;
            let rest = self.line[word_start..].trim_start();
            if rest.is_empty() || rest.starts_with(['|', '>', ';', '&']) {
                return;
            }
            self.add_password(word_start);
            if self.searched_up_to == word_start {
                return;
            }
        }
    }
}
