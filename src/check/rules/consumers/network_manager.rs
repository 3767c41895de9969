//! Rules for NetworkManager's files: connection profiles (keyfiles) and dispatcher scripts that it ignores, and
//! configuration files that keep it from starting.

use std::net::IpAddr;

use super::{NodeFile, NodeFiles, find_listed, has_template_marks, is_listed};
use crate::check::catalogue::Rule;
use crate::check::finding::FindingList;
use crate::content::secrets::InputStr;
use crate::content::syntax::SyntaxError;
use crate::model::ignition::{DEFAULT_FILE_MODE, IgnitionFile};
use crate::model::paths;

const PROFILES: &str = "/etc/NetworkManager/system-connections";
const DISPATCHER_SCRIPTS: &str = "/etc/NetworkManager/dispatcher.d";
const MAIN_CONFIG: &str = "/etc/NetworkManager/NetworkManager.conf";
const CONFIG_DROP_INS: &str = "/etc/NetworkManager/conf.d";

const CONNECTION_TYPES: &str =
    "ethernet 802-3-ethernet wifi 802-11-wireless 802-11-olpc-mesh 6lowpan adsl bluetooth bond
    bridge cdma dummy generic geneve gsm hsr infiniband ip-tunnel ipvlan loopback macsec macvlan ovs-bridge ovs-dpdk
    ovs-interface ovs-patch ovs-port pppoe team tun veth vlan vpn vrf vxlan wifi-p2p wimax wireguard wpan";
/// NetworkManager creates the interface of these types, so it must be told what to call it.
const TYPES_THAT_NEED_A_NAME: &str = "bond bridge team dummy";
/// Each address family's section, with the methods that it has.
const IP_METHODS: [(&str, &str); 2] = [
    ("ipv4", "auto manual link-local shared disabled"),
    ("ipv6", "auto dhcp manual link-local shared ignore disabled"),
];
/// The kernel's limit. The names of Open vSwitch's bridges and ports may be longer.
const LONGEST_INTERFACE_NAME: usize = 15;

pub fn check(node: &NodeFiles<'_>, findings: &mut FindingList) {
    for file in node.in_folder(PROFILES).filter(|file| file.is_judged) {
        check_profile(file, node.rendered_entry(file), findings);
    }
    for file in node.below(DISPATCHER_SCRIPTS).filter(|file| file.is_judged) {
        check_dispatcher_script(file, node.rendered_entry(file), findings);
    }
    let drop_ins = node.in_folder(CONFIG_DROP_INS).filter(|file| file.path.ends_with(".conf"));
    for file in drop_ins.chain(node.files.get(MAIN_CONFIG)).filter(|file| file.is_judged) {
        let Some(text) = file.text() else { continue };
        if let Err(error) = KeyFile::parse(text.borrowed()) {
            let problem =
                format!("does not parse ({error}), so NetworkManager does not start and the node has no network");
            file.report(findings, Rule::NetworkManagerConfig, &problem).error_if(!has_template_marks(text.borrowed()));
        }
    }
}

fn mode_on_node(entry: IgnitionFile<'_>) -> i64 {
    entry.mode().unwrap_or(DEFAULT_FILE_MODE.into())
}

fn is_owned_by_root(entry: IgnitionFile<'_>) -> bool {
    let user = entry.0.get("user");
    user.get("id").as_int().unwrap_or(0) == 0 && matches!(user.get("name").text(), "" | "root")
}

fn check_profile(file: &NodeFile<'_>, entry: IgnitionFile<'_>, findings: &mut FindingList) {
    let text = file.text();
    // Certificates and keys lie in the same folder.
    let has_connection = text.as_ref().is_some_and(|text| text.contains("[connection]"));
    let is_profile = has_connection || (file.path.ends_with(".nmconnection") && text.is_some());
    if !is_profile {
        return;
    }
    let mut report = |cause: &str, fix: &str| {
        file.report(findings, Rule::IgnoredNetworkFile, &format!("{cause}, so NetworkManager ignores this profile"))
            .fix(fix);
    };
    let mode = mode_on_node(entry);
    if mode & 0o077 != 0 {
        report(
            &format!("has mode 0{mode:o}, which gives users other than root access to it"),
            "Set mode: 0600, which is 384 in decimal.",
        );
    }
    if !is_owned_by_root(entry) {
        report("does not belong to root", "Remove the file's user.");
    }
    if has_ignored_name(file.name()) {
        report(
            "has the name of a hidden, backup, temporary or key file",
            "Give it a plain name that ends in .nmconnection.",
        );
    }
    let Some(text) = text.filter(|text| !has_template_marks(text.borrowed())) else { return };
    let fault = match KeyFile::parse(text.borrowed()) {
        Ok(profile) => profile.connection_fault().or_else(|| profile.address_fault()),
        Err(error) => Some(format!("does not parse ({error})")),
    };
    if let Some(fault) = fault {
        report(&fault, "Correct the profile. `nmcli --offline connection add` writes a valid one.");
    }
}

/// Whether NetworkManager passes over a profile of this name, as in its `nm_keyfile_utils_ignore_filename`.
fn has_ignored_name(name: &str) -> bool {
    let extension = paths::extension(name).to_ascii_lowercase();
    let looks_temporary = extension.len() == 6 && extension.bytes().all(|byte| byte.is_ascii_alphanumeric());
    name.starts_with('.') || name.ends_with('~') || looks_temporary || matches!(extension.as_str(), "pem" | "der")
}

fn check_dispatcher_script(file: &NodeFile<'_>, entry: IgnitionFile<'_>, findings: &mut FindingList) {
    // A file that is no script may be one that a script reads, or may be there to switch off the OS's script of its name.
    if !file.text().is_some_and(|text| text.starts_with("#!")) {
        return;
    }
    let mode = mode_on_node(entry);
    let cause = if mode & 0o100 == 0 {
        format!("has mode 0{mode:o} and is not executable")
    } else if mode & 0o022 != 0 {
        format!("has mode 0{mode:o}, which lets users other than root write to it")
    } else if !is_owned_by_root(entry) {
        "does not belong to root".to_owned()
    } else {
        return;
    };
    file.report(findings, Rule::IgnoredNetworkFile, &format!("{cause}, so NetworkManager never runs it"))
        .fix("Leave the file to root, and set mode: 0755, which is 493 in decimal.");
}

/// A file in GLib's key file format. That is stricter than INI: `;` begins no comment, and a value keeps the spaces at
/// its end.
struct KeyFile<'a> {
    sections: Vec<InputStr<'a>>,
    settings: Vec<KeyFileSetting<'a>>,
}

struct KeyFileSetting<'a> {
    section: InputStr<'a>,
    key: InputStr<'a>,
    value: InputStr<'a>,
}

impl<'a> KeyFile<'a> {
    fn parse(text: InputStr<'a>) -> Result<Self, SyntaxError> {
        let mut file = Self { sections: Vec::new(), settings: Vec::new() };
        for (index, line) in text.lines().map(|line| line.map(str::trim_start)).enumerate() {
            if line.is_empty() || line.starts_with("#") {
                continue;
            }
            if let Some(section) = line.map(str::trim_end).strip_prefix("[").and_then(|rest| rest.strip_suffix("]")) {
                file.sections.push(section);
                continue;
            }
            let Some((key, value)) =
                line.split_once(&['=']).filter(|(key, _)| !key.is_empty() && !key.starts_with("["))
            else {
                return Err(SyntaxError::new(index + 1, "this is no [section], key=value or # comment"));
            };
            let Some(&section) = file.sections.last() else {
                return Err(SyntaxError::new(index + 1, "a setting stands before the first section"));
            };
            file.settings.push(KeyFileSetting {
                section,
                key: key.map(str::trim_end),
                value: value.map(str::trim_start),
            });
        }
        Ok(file)
    }

    fn get(&self, section: &str, key: &str) -> Option<InputStr<'a>> {
        self.settings
            .iter()
            .rfind(|setting| setting.section == section && setting.key == key)
            .map(|setting| setting.value)
    }

    /// Says why NetworkManager would refuse the `[connection]` section of this profile.
    fn connection_fault(&self) -> Option<String> {
        let get = |key| self.get("connection", key);
        // Without a type, NetworkManager takes it from a section such as [ethernet].
        let type_by_section = || self.sections.iter().copied().find(|section| is_listed(CONNECTION_TYPES, *section));
        let Some(kind) = get("type").or_else(type_by_section) else {
            return Some("has no type in [connection]".to_owned());
        };
        let Some(kind) = find_listed(CONNECTION_TYPES, kind) else {
            return Some(format!("has the unknown type \"{}\"", kind.shortened()));
        };
        let name = get("interface-name").or(self.get(kind, "interface-name"));
        if name.is_none() && is_listed(TYPES_THAT_NEED_A_NAME, kind) {
            return Some(format!("is of type {kind} and has no interface-name"));
        }
        if name.is_some_and(|name| name.evaluate(str::len) > LONGEST_INTERFACE_NAME) && !kind.starts_with("ovs-") {
            return Some(format!("has an interface-name of more than {LONGEST_INTERFACE_NAME} characters"));
        }
        let is_malformed = |name: &str| name.is_empty() || name.contains(['/', ':', ' ', '\t']);
        if name.is_some_and(|name| name.evaluate(is_malformed)) && !kind.starts_with("ovs-") {
            return Some("has an interface-name that is empty, or holds a space, a slash or a colon".to_owned());
        }
        let names_parent_by_address = self.settings.iter().any(|setting| setting.key == "mac-address");
        if kind == "vlan" && self.get("vlan", "parent").is_none() && !names_parent_by_address {
            return Some("is of type vlan and has no parent in [vlan]".to_owned());
        }
        if get("uuid").is_some_and(|uuid| !uuid.evaluate(is_uuid)) {
            return Some("has a uuid that is no UUID".to_owned());
        }
        self.port_fault(kind)
    }

    /// Says what is missing from a profile of type `kind` that makes its interface a port of a bond or a bridge.
    fn port_fault(&self, kind: &str) -> Option<String> {
        let controller = self.get("connection", "master").or(self.get("connection", "controller"));
        let port_type = self.get("connection", "slave-type").or(self.get("connection", "port-type"));
        let has_controller = controller.is_some_and(|name| !name.is_empty());
        let has_port_type = port_type.is_some_and(|name| !name.is_empty());
        let implies_port_type =
            kind.starts_with("ovs-") || self.sections.iter().any(|section| section.ends_with("-port"));
        if has_port_type && controller.is_none() {
            return Some("has a slave-type or port-type, but no master or controller".to_owned());
        }
        if has_controller && !has_port_type && !implies_port_type {
            return Some("has a master or controller, but no slave-type or port-type".to_owned());
        }
        None
    }

    /// Says why NetworkManager would refuse the `[ipv4]` or `[ipv6]` section of this profile.
    fn address_fault(&self) -> Option<String> {
        for (section, methods) in IP_METHODS {
            let Some(method) = self.get(section, "method") else { continue };
            if !is_listed(methods, method) {
                return Some(format!("has the unknown method \"{}\" in [{section}]", method.shortened()));
            }
            let has_address = self.settings.iter().any(|setting| setting.section == section && setting.is_address());
            if method == "manual" && !has_address {
                return Some(format!("has method=manual in [{section}], but no valid address"));
            }
            if method == "disabled" && has_address {
                return Some(format!("has method=disabled in [{section}], and an address too"));
            }
        }
        None
    }
}

impl KeyFileSetting<'_> {
    /// Whether this is a key such as `address1` or `addresses` whose value begins with an IP address.
    fn is_address(&self) -> bool {
        let stem = self.key.map(|key| key.trim_end_matches(|character: char| character.is_ascii_digit()));
        let address = self.value.split_once(&['/', ';', ',']).map_or(self.value, |(address, _)| address);
        stem.is_among(["address", "addresses"]) && address.evaluate(|address| address.trim().parse::<IpAddr>().is_ok())
    }
}

/// Whether NetworkManager takes `text` as a UUID. It is lenient about the hyphens, and allows an old form of 40 digits.
fn is_uuid(text: &str) -> bool {
    let digits = text.replace('-', "");
    matches!(digits.len(), 32 | 40) && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
}
