//! Secrets that nothing announces but the program or the directive that takes them.

use super::keys::Announcement;
use super::{Genre, Spans, files, runs, values};
use crate::model::paths;

/// Where a program takes a secret.
#[derive(Clone, Copy)]
enum Takes {
    /// After one of these options.
    Options(&'static [&'static str]),
    /// After one of these options, behind a user's name and the sign.
    Login(&'static [&'static str], char),
    /// In every word past this many, options aside.
    WordsAfter(usize),
}

/// A name that ends in `*` stands for a family of programs.
const PROGRAMS: &[(&str, Takes)] = &[
    ("login", Takes::Options(&["-p"])),
    ("sshpass", Takes::Options(&["-p"])),
    ("mysql*", Takes::Options(&["-p"])),
    ("mariadb*", Takes::Options(&["-p"])),
    ("mongo*", Takes::Options(&["-p"])),
    ("useradd", Takes::Options(&["-p"])),
    ("usermod", Takes::Options(&["-p"])),
    ("racadm", Takes::Options(&["-p"])),
    ("7z", Takes::Options(&["-p"])),
    ("rhc", Takes::Options(&["-a", "-p"])),
    ("ipmitool", Takes::Options(&["-P", "-k", "-y"])),
    ("ldap*", Takes::Options(&["-w"])),
    ("ipa-*", Takes::Options(&["-w"])),
    ("redis-cli", Takes::Options(&["-a"])),
    ("snmp*", Takes::Options(&["-c", "-A", "-X"])),
    ("trapsess", Takes::Options(&["-c", "-A", "-X"])),
    ("mosquitto*", Takes::Options(&["-P"])),
    ("zip", Takes::Options(&["-P"])),
    ("unzip", Takes::Options(&["-P"])),
    ("ssh-keygen", Takes::Options(&["-N", "-P"])),
    ("openssl", Takes::Options(&["-k", "-K", "-hmac"])),
    ("curl", Takes::Login(&["-u", "-U", "--user", "--proxy-user"], ':')),
    ("lftp", Takes::Login(&["-u"], ',')),
    ("cache_peer", Takes::Login(&["login"], ':')),
    ("etcdctl", Takes::Login(&["--user"], ':')),
    ("smbclient", Takes::Login(&["-U", "--user"], '%')),
    ("net", Takes::Login(&["-U", "--user"], '%')),
    ("htpasswd", Takes::WordsAfter(2)),
    ("mkpasswd", Takes::WordsAfter(0)),
    ("wpa_passphrase", Takes::WordsAfter(1)),
    ("createUser", Takes::WordsAfter(2)),
    ("com2sec*", Takes::WordsAfter(2)),
    ("trap2sink", Takes::WordsAfter(1)),
    ("trapsink", Takes::WordsAfter(1)),
    ("informsink", Takes::WordsAfter(1)),
];
/// Two words after which the next that is no option is a secret.
const PHRASES: [(&str, &str); 3] = [("openssl", "passwd"), ("vault", "login"), ("identified", "by")];
/// Whatever is piped into a command with one of these is a secret.
const READERS: [&str; 10] = [
    "passwd",
    "-stdin",
    "cryptsetup",
    "cryptenroll",
    "kinit",
    "clevis",
    "realm join",
    "adcli",
    "passphrase",
    "sudo -S",
];
const DIGESTS: [&str; 9] = ["M", "MD5", "SHA", "SHA1", "SHA256", "SHA384", "SHA512", "AES128", "AES256"];

fn takes(word: &str) -> Option<Takes> {
    let name =
        word.trim_end_matches([',', '"', '\'']).rsplit(['/', '=', '"', '\'', '(', '[', '`']).next().unwrap_or(word);
    let fits = |pattern: &str| pattern.strip_suffix('*').map_or(name == pattern, |family| name.starts_with(family));
    PROGRAMS.iter().find(|(pattern, _)| fits(pattern)).map(|(_, takes)| *takes)
}

/// Whether what this line reads from a pipe or a here-document is a secret.
pub fn reads_secret(line: &str) -> bool {
    let writes_key_file = |rest: &str| {
        let path = rest.split_whitespace().next().unwrap_or_default().trim_matches(values::QUOTES);
        !paths::file_name(path).starts_with('&') && files::is_named_as_secret(path)
    };
    line.contains(['|', '<']) && READERS.iter().any(|reader| line.contains(reader))
        || line.split('>').skip(1).chain(line.split("tee ").skip(1)).any(writes_key_file)
}

pub fn find(line: &str, genre: Genre, spans: &mut Spans) {
    let mut scan = Scan { line, spans, done: 0 };
    let feeds_secret = genre == Genre::Code
        && ["echo ", "printf ", "yes "].iter().any(|program| line.contains(program))
        && reads_secret(line);
    let mut program: Option<Takes> = None;
    let mut previous = "";
    for (start, word) in runs(line, |c| !c.is_whitespace()) {
        let (end, before) = (start + word.len(), std::mem::replace(&mut previous, word));
        let is_phrase = |(first, second): &(&str, &str)| {
            word.eq_ignore_ascii_case(second) && paths::file_name(before).eq_ignore_ascii_case(first)
        };
        if start < scan.done {
            continue;
        }
        if let Some(offset) = word.find("<<<") {
            scan.word(start + offset + "<<<".len());
        } else if feeds_secret && matches!(word.rsplit(['/', '"', '\'', '(']).next(), Some("echo" | "printf" | "yes")) {
            scan.arguments(end);
        } else if word == "send" && line[end..].starts_with(" \"") && genre == Genre::Code {
            scan.word(end);
        } else if PHRASES.iter().any(is_phrase) {
            program = Some(Takes::WordsAfter(0));
        } else if matches!(word, "|" | "||" | "&&" | ";") {
            program = None;
        } else if !program.as_mut().is_some_and(|takes| scan.argument(takes, start, word, genre)) {
            program = takes(word).or(program);
        }
    }
    if genre == Genre::Code {
        scan.time_server_key();
    }
}

/// Where in `word` the value of `option` begins, if it is that option: `-pVALUE`, `--user=VALUE`, `"-p",` or `-sku`.
fn value_offset(word: &str, option: &str) -> Option<usize> {
    if word.trim_matches([',', '"', '\'']) == option {
        return Some(word.len());
    }
    let is_letter = option.len() == 2;
    match word.strip_prefix(option) {
        Some(rest) if rest.starts_with('=') => Some(option.len() + 1),
        // Options of openssl that begin like these are words.
        Some(_) if is_letter && !matches!(option, "-k" | "-K") => Some(option.len()),
        Some(_) => None,
        None => {
            let bundled = word.strip_prefix('-')?.strip_suffix(&option[1..])?;
            (option == "-u" && bundled.bytes().all(|byte| byte.is_ascii_alphabetic())).then_some(word.len())
        }
    }
}

struct Scan<'a> {
    line: &'a str,
    spans: &'a mut Spans,
    /// Up to here the line has been dealt with.
    done: usize,
}

impl<'a> Scan<'a> {
    /// The shell word at or after `from`, with its offset.
    fn next_word(&mut self, from: usize) -> (usize, &'a str) {
        let rest = self.line[from..].trim_start();
        let (start, word) = (self.line.len() - rest.len(), &rest[..values::word_length(rest)]);
        self.done = start + word.len();
        (start, word)
    }

    fn word(&mut self, from: usize) {
        let (start, word) = self.next_word(from);
        if values::is_secret(Announcement::Password, word) {
            self.spans.push(values::span(start, word));
        }
    }

    /// Every argument of `echo` or `printf`.
    fn arguments(&mut self, from: usize) {
        let mut from = from;
        loop {
            let (start, word) = self.next_word(from);
            if word.is_empty() || word.starts_with(['|', '>', ';', '&']) {
                self.done = start;
                return;
            }
            if !matches!(word, "-n" | "-e" | "-ne" | "-en") {
                self.word(start);
            }
            from = self.done;
        }
    }

    /// Whether `word` was the program's secret, or the option before it.
    fn argument(&mut self, takes: &mut Takes, start: usize, word: &str, genre: Genre) -> bool {
        let value_of = |options: &[&str]| {
            options.iter().find_map(|option| value_offset(word, option)).map(|offset| start + offset)
        };
        match takes {
            Takes::Options(options) => {
                let Some(from) = value_of(options) else { return false };
                if !self.line[from..].starts_with(" -") {
                    self.word(from);
                }
            }
            Takes::Login(options, sign) => {
                let Some(from) = value_of(options) else { return false };
                let (start, login) = self.next_word(from);
                let inner = values::span(start, login);
                if let Some((user, password)) = self.line[inner.clone()].split_once(*sign)
                    && values::is_secret(Announcement::Password, password)
                {
                    self.spans.push(inner.start + user.len() + 1..inner.end);
                }
            }
            Takes::WordsAfter(_) if genre == Genre::Prose || word.starts_with(['-', '>', '<']) => return false,
            Takes::WordsAfter(0) => self.word(start),
            Takes::WordsAfter(count) => {
                *count -= 1;
                self.next_word(start);
            }
        }
        true
    }

    /// A line of chrony's or ntpd's key file: `1 SHA1 HEX:…`.
    fn time_server_key(&mut self) {
        let mut words = runs(self.line, |c| !c.is_whitespace());
        if let (Some((_, number)), Some((_, digest)), Some((start, _))) = (words.next(), words.next(), words.next())
            && number.parse::<u32>().is_ok()
            && DIGESTS.iter().any(|known| digest.eq_ignore_ascii_case(known))
        {
            self.spans.push(start..self.line.len());
        }
    }
}
