//! The rule for a `chrony.conf` with a line at which chronyd gives up. The lists join those of chrony 3.5 to 4.8.

use super::{NodeFiles, find_listed, has_template_marks, is_listed};
use crate::check::catalogue::Rule;
use crate::check::finding::FindingList;
use crate::content::secrets::InputStr;
use crate::model::spelling::closest_known_name;
use crate::model::words::pluralize;

const CHRONY_CONF: &str = "/etc/chrony.conf";
/// Directives, with the number of arguments that they take if that is fixed.
const DIRECTIVES: [(Option<usize>, &str); 4] = [
    (Some(0), "lock_all manual noclientlog nosystemcert rtconutc rtcsync"),
    (
        Some(1),
        "acquisitionport bindacqdevice bindcmddevice binddevice clockprecision cmdport combinelimit corrtimeratio dscp
        dumpdir hwclockfile hwtstimeout keyfile leapseclist leapsectz logbanner logchange logdir maxclockerror maxdistance
        maxdrift maxjitter maxntsconnections maxsamples maxslewrate maxstratum maxtxbuffers maxupdateskew minsamples
        minsources minstratum nocerttimecheck ntpsigndsocket ntsdumpdir ntsntpserver ntsport ntsprocesses ntsrefresh
        ntsrotate port ptpdomain ptpport refresh reselectdist rtcautotrim rtcdevice rtcfile sched_priority stratumweight
        user",
    ),
    (Some(2), "makestep"),
    (
        None,
        "allow authselectmode bindacqaddress bindaddress bindcmdaddress broadcast clientloglimit cmdallow cmddeny
        cmdratelimit commandkey confdir deny driftfile dumponexit fallbackdrift generatecommandkey hwtimestamp include
        initstepslew leapsecmode linux_freq_scale linux_hz local log mailonchange maxchange ntsaeads ntscachedir
        ntsratelimit ntsservercert ntsserverkey ntstrustedcerts opencommands peer pidfile pool ratelimit refclock server
        smoothtime sourcedir tempcomp",
    ),
];
const SOURCE_DIRECTIVES: &str = "server pool peer";
/// The options of a time source that stand alone, and those that a value follows.
const SOURCE_FLAGS: &str = "auto_offline burst copy iburst ipv4 ipv6 noselect nts offline prefer require trust xleave";
const SOURCE_OPTIONS: &str = "asymmetry certset extfield filter key maxdelay maxdelaydevratio maxdelayquant maxdelayratio
    maxpoll maxsamples maxsources maxunreach mindelay minpoll minsamples minstratum ntsport offset polltarget port presend
    version";

pub fn check(node: &NodeFiles<'_>, findings: &mut FindingList) {
    let Some(file) = node.files.get(CHRONY_CONF).filter(|file| file.is_judged) else { return };
    let text = file.text().unwrap_or_default();
    // In a template, any line may still be replaced or left out.
    let is_comment = |line: InputStr<'_>| line.evaluate(|line| line.trim_start().starts_with(['#', ';', '!', '%']));
    if text.borrowed().lines().any(|line| !is_comment(line) && (has_template_marks(line) || line.contains("{%"))) {
        return;
    }
    let mut settings = text.borrowed().lines().enumerate().filter(|(_, line)| !is_comment(*line));
    if let Some((index, fault)) = settings.find_map(|(index, line)| Some((index, line_fault(line)?))) {
        file.report(
            findings,
            Rule::ChronyConfig,
            &format!("keeps chronyd from starting (line {}: {fault})", index + 1),
        );
    }
}

/// Says why chronyd refuses a line that is no comment.
fn line_fault(line: InputStr<'_>) -> Option<String> {
    let lower_case = line.to_ascii_lowercase();
    let words: Vec<InputStr<'_>> = lower_case.borrowed().split_whitespace().collect();
    let (&first_word, arguments) = words.split_first()?;
    let known = DIRECTIVES.iter().find_map(|(count, names)| Some((*count, find_listed(names, first_word)?)));
    let Some((argument_count, directive)) = known else {
        let names = DIRECTIVES.iter().flat_map(|(_, names)| names.split_whitespace());
        let similar = first_word.evaluate(|word| closest_known_name(word, names));
        let hint = similar.map(|name| format!("; it may mean {name}")).unwrap_or_default();
        return Some(format!("its first word is no directive of chrony{hint}"));
    };
    let fault = if is_listed(SOURCE_DIRECTIVES, directive) {
        source_fault(directive, arguments)?
    } else {
        let expected = argument_count.filter(|count| *count != arguments.len())?;
        format!("{directive} takes {}, and has {}", pluralize(expected, "value"), arguments.len())
    };
    let has_comment = arguments.iter().any(|word| word.starts_with("#"));
    Some(if has_comment { "a comment must stand on a line of its own".to_owned() } else { fault })
}

fn source_fault(directive: &str, arguments: &[InputStr<'_>]) -> Option<String> {
    let Some((_address, options)) = arguments.split_first() else { return Some(format!("{directive} has no address")) };
    let mut options = options.iter();
    while let Some(&option) = options.next() {
        if let Some(option) = find_listed(SOURCE_OPTIONS, option) {
            if options.next().is_none() {
                return Some(format!("{option} has no value"));
            }
        } else if !is_listed(SOURCE_FLAGS, option) {
            return Some(format!(
                "{} is no option of {directive}, and each source needs a line of its own",
                option.shortened()
            ));
        }
    }
    None
}
