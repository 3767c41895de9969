//! Rules for sshd's configuration: lines that keep it from starting, a main file that leaves out the drop-ins, and
//! drop-ins that have no effect. None of these stops a node, but each shuts SSH out or leaves it as it was.

mod keywords;

use super::{NodeFile, NodeFiles, has_template_marks};
use crate::check::catalogue::Rule;
use crate::check::finding::FindingList;
use crate::content::secrets::{InputStr, InputText};
use crate::model::release::ReleaseFeature;

const MAIN_FILE: &str = "/etc/ssh/sshd_config";
const DROP_INS: &str = "/etc/ssh/sshd_config.d";
/// The drop-in that RHCOS 9 brings, and the settings in it that people want to change. sshd takes the first value that
/// it reads for a keyword, so these beat the values of every drop-in whose name sorts later.
const OS_DROP_IN: &str = "40-rhcos-defaults.conf";
const OS_SETTINGS: [(&str, &str); 3] =
    [("PasswordAuthentication", "no"), ("PermitRootLogin", "no"), ("ClientAliveInterval", "180")];

/// One line of sshd's configuration.
struct SshdLine {
    number: usize,
    /// The keyword as it is written.
    written: InputText,
    /// The keyword in lower case.
    keyword: InputText,
    /// The words after the keyword. This is `None` if a quotation is not closed.
    arguments: Option<Vec<InputText>>,
    is_in_match_block: bool,
}

impl SshdLine {
    fn has_argument(&self, keyword: &str, part: &str) -> bool {
        self.keyword == keyword && self.arguments.iter().flatten().any(|argument| argument.contains(part))
    }

    /// Says why sshd refuses this line.
    fn fault(&self) -> Option<String> {
        let name = self.written.shortened();
        let Some(keyword) = keywords::find_known(self.keyword.borrowed()) else {
            let similar =
                self.keyword.evaluate(keywords::closest_keyword).map(|keyword| format!("; it may mean {keyword}"));
            // A line that is not even shaped like a setting could be anything, a secret too.
            let is_word = self.keyword.evaluate(|word| word.len() < 32 && word.chars().all(char::is_alphabetic));
            let subject = if is_word || similar.is_some() { name.to_string() } else { "its first word".to_owned() };
            return Some(format!("{subject} is no keyword{}", similar.unwrap_or_default()));
        };
        if self.is_in_match_block && !keywords::is_allowed_in_match_block(keyword) {
            return Some(format!("{name} is not allowed after a Match line"));
        }
        let Some(arguments) = &self.arguments else { return Some("a quotation is not closed".to_owned()) };
        keywords::argument_fault(keyword, arguments).map(|fault| format!("{name} {fault}"))
    }
}

/// Returns the settings of a file. Lines that some tool is still to fill in are left out.
fn parse_lines(text: InputStr<'_>) -> Vec<SshdLine> {
    let mut lines = Vec::new();
    let mut is_in_match_block = false;
    for (index, line) in text.lines().map(|line| line.map(str::trim)).enumerate() {
        if line.is_empty() || line.starts_with("#") || has_template_marks(line) {
            continue;
        }
        let (written, rest) = line.split_once(&[' ', '\t', '=']).unwrap_or((line, InputStr::default()));
        let keyword = written.to_ascii_lowercase();
        let rest = rest.map(str::trim_start);
        let words = rest.strip_prefix("=").unwrap_or(rest).filter_map(shlex::split);
        let arguments: Option<Vec<InputText>> = words.map(|words| words.flat_map(Vec::into_iter).collect());
        if keyword == "match" {
            is_in_match_block = !arguments.iter().flatten().all(|word| word.eq_ignore_ascii_case("all"));
        }
        lines.push(SshdLine { number: index + 1, written: written.to_text(), keyword, arguments, is_in_match_block });
    }
    lines
}

pub fn check(node: &NodeFiles<'_>, findings: &mut FindingList) {
    let is_okd = node.context.version.as_ref().is_some_and(|version| version.is_okd());
    let os_reads_drop_ins = is_okd || !node.context.lacks(ReleaseFeature::SSHD_READS_DROP_INS);
    let mut reads_drop_ins = os_reads_drop_ins;
    if let Some(main_file) = node.files.get(MAIN_FILE) {
        let Some(text) = main_file.text() else { return };
        let lines = parse_lines(text.borrowed());
        reads_drop_ins = lines.iter().any(|line| line.has_argument("include", "sshd_config.d"));
        if main_file.is_judged {
            check_lines(main_file, &lines, findings);
            if !reads_drop_ins && !node.context.lacks(ReleaseFeature::SSHD_READS_DROP_INS) {
                check_keys_are_found(main_file, &lines, findings);
            }
        }
    }
    for file in node.in_folder(DROP_INS).filter(|file| file.is_judged && file.path.ends_with(".conf")) {
        let lines = parse_lines(file.text().unwrap_or_default().borrowed());
        if reads_drop_ins {
            check_lines(file, &lines, findings);
            if node.context.has(ReleaseFeature::SSHD_READS_DROP_INS) && !is_okd {
                check_os_defaults(node, file, &lines, findings);
            }
        } else if !lines.is_empty() {
            let whose = if node.files.contains_key(MAIN_FILE) { "the pool's own" } else { "this release's" };
            let problem = format!("has no effect, because {whose} {MAIN_FILE} does not include that folder");
            file.report(findings, Rule::UnreadDropIn, &problem)
                .fix(format!("Put the settings in {MAIN_FILE}, or begin that file with: Include {DROP_INS}/*.conf"));
        }
    }
}

/// Reports the first line at which sshd gives up. A file that is something else altogether has a fault in every line.
fn check_lines(file: &NodeFile<'_>, lines: &[SshdLine], findings: &mut FindingList) {
    if let Some((line, fault)) = lines.iter().find_map(|line| Some((line.number, line.fault()?))) {
        file.report(findings, Rule::SshdConfig, &format!("keeps sshd from starting (line {line}: {fault})"));
    }
}

/// Reports a main file without the `Include` line, unless it tells sshd itself where core's keys are.
fn check_keys_are_found(file: &NodeFile<'_>, lines: &[SshdLine], findings: &mut FindingList) {
    let names_key_folder = |line: &SshdLine| {
        line.has_argument("authorizedkeysfile", "authorized_keys.d") || line.has_argument("authorizedkeyscommand", "/")
    };
    if lines.iter().any(names_key_folder) {
        return;
    }
    let problem = "has no Include line for sshd_config.d. From 4.13 core's keys are in .ssh/authorized_keys.d, and only a \
                   drop-in in that folder makes sshd read them, so nobody can log in with those keys";
    file.report(findings, Rule::SshdConfig, problem).fix(format!(
        "Put your settings in a drop-in such as {DROP_INS}/10-site.conf, or begin the file with: Include {DROP_INS}/*.conf"
    ));
}

/// Reports the settings of a drop-in that lose to those of the OS's own drop-in.
fn check_os_defaults(node: &NodeFiles<'_>, file: &NodeFile<'_>, lines: &[SshdLine], findings: &mut FindingList) {
    let is_replaced = node.files.contains_key(&format!("{DROP_INS}/{OS_DROP_IN}"));
    if is_replaced || file.name() < OS_DROP_IN {
        return;
    }
    for (keyword, os_value) in OS_SETTINGS {
        let setting = lines.iter().find(|line| line.keyword.eq_ignore_ascii_case(keyword) && !line.is_in_match_block);
        let Some(value) = setting.and_then(|line| line.arguments.as_ref()?.first()) else { continue };
        if !value.eq_ignore_ascii_case(os_value) {
            let problem = format!(
                "sets {keyword}, but that has no effect. sshd keeps the first value that it reads, and the OS's {OS_DROP_IN} sets it to {os_value}"
            );
            file.report(findings, Rule::OverriddenSetting, &problem)
                .fix(format!("Give the file a name that sorts before {OS_DROP_IN}."));
        }
    }
}
