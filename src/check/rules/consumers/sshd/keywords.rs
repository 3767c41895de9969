//! The keywords of `sshd_config`, and the values that sshd takes for them.
//!
//! The lists join those of OpenSSH 8.0, 8.7 and 9.9, which RHEL 8, 9 and 10 have, with what Red Hat's builds add. So a
//! keyword that only a newer sshd knows passes in every release.

use crate::check::rules::consumers::{find_listed, is_listed};
use crate::content::secrets::{InputStr, InputText};
use crate::model::spelling::closest_known_name;

/// The keywords that may also stand in a `Match` block.
const MATCH_KEYWORDS: &str = "
    acceptenv allowagentforwarding allowgroups allowstreamlocalforwarding allowtcpforwarding allowusers
    authenticationmethods authorizedkeyscommand authorizedkeyscommanduser authorizedkeysfile authorizedkeysfile2
    authorizedprincipalscommand authorizedprincipalscommanduser authorizedprincipalsfile banner
    casignaturealgorithms challengeresponseauthentication channeltimeout chrootdirectory clientalivecountmax
    clientaliveinterval denygroups denyusers disableforwarding exposeauthinfo forcecommand gatewayports
    gssapiauthentication gssapienablek5users gssapiindicators hostbasedacceptedalgorithms hostbasedacceptedkeytypes
    hostbasedauthentication hostbasedusesnamefrompacketonly ignorerhosts include ipqos kbdinteractiveauthentication
    kerberosauthentication kerberosusekuserok loglevel logverbose match maxauthtries maxsessions pamservicename
    passwordauthentication permitemptypasswords permitlisten permitopen permitrootlogin permittty permittunnel
    permituserrc pubkeyacceptedalgorithms pubkeyacceptedkeytypes pubkeyauthentication pubkeyauthoptions rdomain
    refuseconnection rekeylimit requiredrsasize revokedkeys rhostsrsaauthentication rsaauthentication rsaminsize
    setenv skeyauthentication streamlocalbindmask streamlocalbindunlink subsystem trustedusercakeys
    unusedconnectiontimeout x11displayoffset x11forwarding x11uselocalhost";
const GLOBAL_KEYWORDS: &str = "
    addressfamily afstokenpassing canonicalmatchuser checkmail ciphers compression dsaauthentication fingerprinthash
    gssapicleanupcredentials gssapicleanupcreds gssapikexalgorithms gssapikeyexchange gssapistorecredentialsonrekey
    gssapistrictacceptorcheck gssapiusesessioncredcache gssusesessionccache hostcertificate hostdsakey hostkey
    hostkeyagent hostkeyalgorithms ignoreuserknownhosts keepalive kerberosgetafstoken kerberosorlocalpasswd
    kerberostgtpassing kerberosticketcleanup kerberosuniqueccache kexalgorithms keyregenerationinterval
    listenaddress logingracetime macs maxstartups modulifile pamauthenticationviakbdint permituserenvironment
    persourcemaxstartups persourcenetblocksize persourcepenalties persourcepenaltyexemptlist pidfile port
    printlastlog printmotd protocol reversemappingcheck rhostsauthentication securitykeyprovider serverkeybits
    showpatchlevel sshdauthpath sshdsessionpath strictmodes syslogfacility tcpkeepalive usedns uselogin usepam
    useprivilegeseparation verifyreversemapping versionaddendum xauthlocation";

/// Keywords, and the words of which each takes one.
const CHOICES: [(&str, &str); 10] = [
    (
        "allowagentforwarding challengeresponseauthentication disableforwarding exposeauthinfo gssapiauthentication
        gssapicleanupcredentials gssapistrictacceptorcheck hostbasedauthentication ignoreuserknownhosts
        kbdinteractiveauthentication kerberosauthentication kerberosorlocalpasswd kerberosticketcleanup
        passwordauthentication permitemptypasswords permittty permituserrc printlastlog printmotd pubkeyauthentication
        streamlocalbindunlink strictmodes tcpkeepalive usedns usepam x11forwarding x11uselocalhost",
        "yes no",
    ),
    ("permitrootlogin", "yes no prohibit-password without-password forced-commands-only"),
    ("ignorerhosts", "yes no shosts-only"),
    ("addressfamily", "any inet inet6"),
    ("compression", "yes no delayed"),
    ("gatewayports", "yes no clientspecified"),
    ("allowtcpforwarding allowstreamlocalforwarding", "yes no all local remote"),
    ("permittunnel", "yes no point-to-point ethernet"),
    ("loglevel", "quiet fatal error info verbose debug debug1 debug2 debug3"),
    ("syslogfacility", "daemon user auth authpriv local0 local1 local2 local3 local4 local5 local6 local7"),
];
const NUMBER_KEYWORDS: &str = "clientalivecountmax maxauthtries maxsessions x11displayoffset";
const TIME_KEYWORDS: &str = "clientaliveinterval logingracetime";
/// Keywords that take a list of algorithms, and the algorithms that sshd has for each.
const ALGORITHMS: [(&str, &str); 3] = [
    (
        "ciphers",
        "3des-cbc aes128-cbc aes192-cbc aes256-cbc rijndael-cbc@lysator.liu.se aes128-ctr aes192-ctr aes256-ctr
        aes128-gcm@openssh.com aes256-gcm@openssh.com chacha20-poly1305@openssh.com",
    ),
    (
        "macs",
        "hmac-sha1 hmac-sha1-96 hmac-sha2-256 hmac-sha2-512 hmac-md5 hmac-md5-96 umac-64@openssh.com umac-128@openssh.com
        hmac-sha1-etm@openssh.com hmac-sha1-96-etm@openssh.com hmac-sha2-256-etm@openssh.com hmac-sha2-512-etm@openssh.com
        hmac-md5-etm@openssh.com hmac-md5-96-etm@openssh.com umac-64-etm@openssh.com umac-128-etm@openssh.com",
    ),
    (
        "kexalgorithms",
        "diffie-hellman-group1-sha1 diffie-hellman-group14-sha1 diffie-hellman-group14-sha256
        diffie-hellman-group16-sha512 diffie-hellman-group18-sha512 diffie-hellman-group-exchange-sha1
        diffie-hellman-group-exchange-sha256 ecdh-sha2-nistp256 ecdh-sha2-nistp384 ecdh-sha2-nistp521 curve25519-sha256
        curve25519-sha256@libssh.org",
    ),
];
/// The families of key exchanges whose members differ from build to build.
const OPEN_ALGORITHM_FAMILIES: [&str; 3] = ["gss-", "sntrup", "mlkem"];
const MATCH_CRITERIA: &str = "all user group host address localaddress localport rdomain invalid-user version";

/// Returns the keyword that `word` is, if sshd knows it. The word is in lower case.
pub fn find_known(word: InputStr<'_>) -> Option<&'static str> {
    find_listed(MATCH_KEYWORDS, word).or_else(|| find_listed(GLOBAL_KEYWORDS, word))
}

pub fn is_allowed_in_match_block(keyword: &str) -> bool {
    is_listed(MATCH_KEYWORDS, keyword)
}

/// Returns the keyword that an unknown one is probably a misspelling of.
pub fn closest_keyword(keyword: &str) -> Option<&'static str> {
    closest_known_name(keyword, MATCH_KEYWORDS.split_whitespace().chain(GLOBAL_KEYWORDS.split_whitespace()))
}

/// Says what sshd has against the arguments of a known keyword, in words that can follow the keyword.
pub fn argument_fault(keyword: &str, arguments: &[InputText]) -> Option<String> {
    let Some(first) = arguments.first() else { return Some("has no value".to_owned()) };
    if keyword == "match" {
        return match_fault(arguments);
    }
    let fault = if let Some((_, choices)) = CHOICES.iter().find(|(keywords, _)| is_listed(keywords, keyword)) {
        let is_choice = is_listed(choices, first.to_ascii_lowercase().borrowed());
        (!is_choice).then(|| format!("is {}, and must be one of {}", first.shortened(), choices.replace(' ', ", ")))
    } else if let Some((_, known)) = ALGORITHMS.iter().find(|(name, _)| *name == keyword) {
        first
            .borrowed()
            .filter_map(|list| unknown_algorithm(list, known))
            .map(|name| format!("names the unknown algorithm {}", name.shortened()))
    } else if is_listed(NUMBER_KEYWORDS, keyword) {
        first.parse_with(str::parse::<u32>).is_err().then(|| format!("is {}, and must be a number", first.shortened()))
    } else if is_listed(TIME_KEYWORDS, keyword) {
        (!first.evaluate(is_time)).then(|| format!("is {}, and must be a time such as 300 or 5m", first.shortened()))
    } else if keyword == "port" {
        // A port may also be given by the name of its service.
        let is_out_of_range =
            first.evaluate(|port| port.parse::<i64>().is_ok_and(|port| !(1..=65_535).contains(&port)));
        is_out_of_range.then(|| "must be from 1 to 65535".to_owned())
    } else {
        return None;
    };
    fault.or_else(|| (arguments.len() > 1).then(|| "takes one value, with no space in it".to_owned()))
}

fn match_fault(arguments: &[InputText]) -> Option<String> {
    let word = arguments.first()?.borrowed().filter_map(|text| text.split('=').next())?.to_ascii_lowercase();
    let Some(criterion) = find_listed(MATCH_CRITERIA, word.borrowed()) else {
        return Some(format!("has the unknown criterion {}", word.shortened()));
    };
    let needs_pattern = !matches!(criterion, "all" | "invalid-user");
    let has_pattern = arguments.len() > 1 || arguments[0].contains("=");
    (needs_pattern && !has_pattern).then(|| format!("has no pattern after {criterion}"))
}

/// Returns the first algorithm of `list` that sshd lacks. A list that begins with `-` only removes, and may name any.
fn unknown_algorithm<'a>(list: &'a str, known: &'static str) -> Option<&'a str> {
    if list.starts_with('-') {
        return None;
    }
    let names = list.trim_start_matches(['+', '^']).split(',').take_while(|name| !name.is_empty());
    let mut listable = names.filter(|name| !OPEN_ALGORITHM_FAMILIES.iter().any(|family| name.starts_with(family)));
    listable.find(|name| !is_listed(known, *name))
}

/// Whether `text` is a time as sshd writes it, such as `90`, `5m` or `1h30m`.
fn is_time(text: &str) -> bool {
    let lower_case = text.to_ascii_lowercase();
    let mut numbers = lower_case.split_terminator(['s', 'm', 'h', 'd', 'w']);
    !text.is_empty() && numbers.all(|number| number.parse::<u32>().is_ok())
}
