//! This file holds the rule for private files. A file that others may not read, and that is not a program, is private
//! by its owner's word. Its keys are shown and its values are masked, unless its format is known to keep no secret
//! there.

use super::keys;
use super::lines::SettingLine;

/// Whether a file's values are masked whatever their shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FilePrivacy {
    Open,
    /// The file is private. Its format says which values are harmless all the same.
    Private(&'static KnownFormat),
}

/// A format that may hold secrets, and the places in it that never do.
#[derive(Debug, PartialEq, Eq)]
pub struct KnownFormat {
    /// How the paths of such files begin.
    paths: &'static [&'static str],
    /// How the headers of the harmless sections begin.
    harmless_sections: &'static [&'static str],
    harmless_keys: &'static [&'static str],
}

/// The paths of formats that have no place for a secret. Hardening guides close many of them to other users.
#[rustfmt::skip]
const PATHS_WITHOUT_SECRETS: [&str; 33] = [
    "/etc/ssh/sshd_config", "/etc/ssh/ssh_config", "/etc/audit/", "/etc/sudoers", "/etc/sysctl.", "/etc/modprobe.d/",
    "/etc/modules-load.d/", "/etc/udev/", "/etc/multipath", "/etc/crypttab", "/etc/usbguard/", "/etc/login.defs",
    "/etc/pam.d/", "/etc/security/limits.", "/etc/chrony.conf", "/etc/chrony.d/", "/etc/resolv.conf", "/etc/hosts",
    "/etc/hostname", "/etc/vconsole.conf", "/etc/nfs", "/etc/crio/", "/etc/containers/registries.conf",
    "/etc/containers/policy.json", "/etc/containers/storage.conf", "/etc/kubernetes/kubelet.conf",
    "/etc/kubernetes/openshift-workload-pinning", "/etc/NetworkManager/conf.d/", "/etc/systemd/journald.conf",
    "/etc/sysconfig/nftables.conf", "/etc/nftables/", "/etc/iscsi/initiatorname.iscsi", "/etc/docker/certs.d/.create",
];

#[rustfmt::skip]
const KNOWN_FORMATS: [KnownFormat; 6] = [
    KnownFormat {
        paths: &["/etc/NetworkManager/system-connections/", "/etc/NetworkManager/systemConnectionsMerged/"],
        harmless_sections: &[
            "[connection]", "[ipv4]", "[ipv6]", "[ethernet]", "[802-3-ethernet]", "[bond", "[bridge", "[team", "[vlan]",
            "[vxlan]", "[vrf]", "[ovs-", "[infiniband]", "[ethtool]", "[sriov]", "[match]", "[link]",
        ],
        harmless_keys: &["key-mgmt", "eap", "mode", "ssid", "service-type", "endpoint", "allowed-ips", "listen-port"],
    },
    KnownFormat {
        paths: &["/etc/nmstate/"],
        harmless_sections: &[],
        harmless_keys: &[
            "name", "type", "state", "mtu", "ip", "prefix-length", "mac-address", "mode", "port", "id", "base-iface",
            "destination", "next-hop-address", "next-hop-interface", "metric", "table-id", "server", "search",
        ],
    },
    KnownFormat {
        paths: &["/etc/sssd/"],
        harmless_sections: &["[sssd]", "[nss]", "[pam]"],
        harmless_keys: &[
            "id_provider", "auth_provider", "access_provider", "chpass_provider", "ldap_uri", "ldap_search_base",
            "krb5_realm", "krb5_server", "ad_domain", "ad_server", "ipa_domain", "ipa_server",
        ],
    },
    KnownFormat {
        paths: &["/etc/ipsec.conf", "/etc/ipsec.d/"],
        harmless_sections: &[],
        harmless_keys: &[
            "conn", "type", "auto", "authby", "keyexchange", "ikev2", "ike", "esp", "left", "right", "leftid",
            "rightid", "leftsubnet", "rightsubnet", "leftcert", "rightcert",
        ],
    },
    KnownFormat {
        paths: &["/etc/iscsi/iscsid.conf"],
        harmless_sections: &[],
        harmless_keys: &["startup", "authmethod", "chap_algs", "replacement_timeout", "cmds_max", "queue_depth"],
    },
    KnownFormat {
        paths: &["/etc/systemd/"],
        harmless_sections: &["[Unit]", "[Install]", "[Timer]"],
        harmless_keys: &["Type", "Restart", "RestartSec", "User", "Group", "Slice", "TimeoutStartSec", "CPUAffinity"],
    },
];
const UNKNOWN_FORMAT: KnownFormat = KnownFormat { paths: &[], harmless_sections: &[], harmless_keys: &[] };
/// These keys are harmless in any format. A login in a proxy's URL is masked by the rule for URLs.
const HARMLESS_KEYS: [&str; 6] =
    ["apiVersion", "kind", "http_proxy", "https_proxy", "no_proxy", "certificate-authority-data"];

const OTHERS_MAY_READ: i64 = 0o004;
const OWNER_MAY_EXECUTE: i64 = 0o100;
/// People write this for 0600. As a decimal number it happens to set the owner's bit for executing.
const DECIMAL_600: i64 = 600;

impl FilePrivacy {
    pub fn from_path_and_mode(path: &str, mode: Option<i64>) -> Self {
        let Some(mode) = mode else { return Self::Open };
        let is_program = mode & OWNER_MAY_EXECUTE != 0 && mode != DECIMAL_600;
        let is_among = |starts: &[&str]| starts.iter().any(|start| path.starts_with(start));
        if mode & OTHERS_MAY_READ != 0 || is_program || is_among(&PATHS_WITHOUT_SECRETS) {
            return Self::Open;
        }
        Self::Private(KNOWN_FORMATS.iter().find(|format| is_among(format.paths)).unwrap_or(&UNKNOWN_FORMAT))
    }

    /// Returns whether the value at the key path `key` is masked just because the file is private.
    pub fn guards_value_of(self, key: &str) -> bool {
        let Self::Private(format) = self else { return false };
        let own_key = keys::own_key(key);
        let is_in_harmless_section = format.harmless_sections.iter().any(|section| key.starts_with(section));
        let is_harmless_key =
            format.harmless_keys.iter().chain(&HARMLESS_KEYS).any(|known| known.eq_ignore_ascii_case(own_key));
        !is_in_harmless_section && !is_harmless_key
    }
}

/// Returns whether a private file has keys to show. A lone line that assigns nothing may be a passphrase, of which even
/// the first word must not show.
pub fn has_structure(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let (Some(only_line), None) = (lines.next(), lines.next()) else { return true };
    let is_assignment = SettingLine::parse(only_line).is_some_and(|setting| {
        let has_sign = setting.sign == Some('=') || only_line[..setting.value_start].ends_with(": ");
        has_sign && !setting.value.trim_matches('=').is_empty()
    });
    is_assignment || only_line.starts_with("{\"")
}
