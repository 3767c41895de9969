//! Advice on the OS image, its packages and the kernel's arguments.

use super::{Advice, Patient, word};
use crate::content::secrets::{quoted, quoted_registry};
use crate::logs::message::class::Class;
use crate::logs::message::subject::Role;
use crate::model::paths;
use crate::model::release::Feature;

impl Patient<'_> {
    fn image(&self) -> String {
        match self.trouble.symptoms[0].names(Role::Image).first() {
            Some(image) => quoted_registry(&word(image)),
            None => "IMAGE".to_owned(),
        }
    }

    fn append_arguments(&self, arguments: &[String]) -> String {
        let flags: Vec<String> =
            arguments.iter().map(|own| quoted(word(&format!("--append-if-missing={own}")))).collect();
        self.on_node(&format!(
            "rpm-ostree kargs {}",
            if flags.is_empty() { "--append-if-missing=ARGUMENT".to_owned() } else { flags.join(" ") }
        ))
    }

    /// The node came back from a reboot without the change that was staged.
    pub(super) fn last_boot(&self) -> Advice {
        let arguments: Vec<String> =
            self.trouble.symptoms[0].names(Role::Argument).into_iter().map(str::to_owned).collect();
        let redo = if self.trouble.class == Class::KargsMissing || !arguments.is_empty() {
            self.append_arguments(&arguments)
        } else if self.case.request.release().has(Feature::BOOTS_CONTAINER_IMAGES) {
            self.on_node(&format!("rpm-ostree rebase --experimental ostree-unverified-registry:{}", self.image()))
        } else {
            self.on_node(&format!("/run/bin/machine-config-daemon pivot {}", self.image()))
        };
        let action = match self.trouble.class {
            Class::FinalizeFailed => {
                "repair the cause that the message names, or the next reboot fails alike. Then stage the change again and reboot."
            }
            Class::KargsMissing => {
                "see whether the last deployment was finalised, then add the kernel arguments and reboot."
            }
            _ => {
                "no file is at fault, and forcing may not help. See why the last deployment was not booted, then rebase with rpm-ostree and reboot."
            }
        };
        let commands =
            [self.on_node("journalctl -b -1 -u ostree-finalize-staged"), redo, self.on_node("systemctl reboot")];
        self.rebooting(Advice::new(action, commands, "The node reboots; drain it first if it is not cordoned."))
    }

    pub(super) fn pull(&self) -> Advice {
        let any = |phrases: &[&str]| phrases.iter().any(|phrase| self.says(phrase));
        let action = match () {
            () if self.trouble.class == Class::ImagePolicy => {
                "allow the release's repository in the image policy, or mirror its signatures."
            }
            () if any(&["--registry-config:", "unmarshal", "parsing auth", "reading JSON file"]) => {
                "the pull secret does not parse; correct it in openshift-config, and on the node."
            }
            () if any(&["loading registries configuration"]) => {
                "the node's registries.conf does not parse; correct the mirror sets, and the file on the node."
            }
            () if any(&["x509:"]) => "the node does not trust the registry's certificate; renew that, or add its CA.",
            () if any(&["unauthorized", "authentication required", "invalid username", "is denied"]) => {
                "the registry refuses the node's pull secret; restore that account's access."
            }
            () if any(&["manifest unknown", "name unknown"]) => {
                "the registry or its mirror lacks the image; mirror the release again."
            }
            () if any(&["dial tcp", "no such host", "proxyconnect", "i/o timeout"]) => {
                "the node cannot reach the registry; check its DNS, its proxy and the mirrors."
            }
            () => "check that the node can pull the image: the registry, its mirrors, the proxy and the pull secret.",
        };
        let test = self.on_node(&format!("podman pull --authfile {} {}", paths::PULL_SECRET, self.image()));
        let risk = "The daemon retries, and then reboots the node. A corrected setting cannot reach a stuck node through its pool, so repair the registry's side if you can.";
        self.rebooting(Advice::new(action, [test], risk))
    }

    pub(super) fn deployment(&self) -> Advice {
        const THEN: &str = "The daemon then retries, and reboots the node.";
        let on_node = |commands: &[&str]| commands.iter().map(|command| self.on_node(command)).collect::<Vec<_>>();
        let advice = match self.trouble.class {
            Class::OsPackages => {
                let packages: Vec<String> =
                    self.trouble.symptoms[0].names(Role::Package).into_iter().map(word).collect();
                let remove = format!(
                    "rpm-ostree uninstall {}",
                    if packages.is_empty() { "PACKAGE".to_owned() } else { packages.join(" ") }
                );
                let action = "remove what was layered or overridden on the node by hand.";
                Advice::new(
                    action,
                    on_node(&["rpm-ostree status", &remove]),
                    "Whatever relies on those packages stops.",
                )
                .with_risk(THEN)
            }
            Class::Extension => Advice::new(
                "correct or withdraw the extension or the kernel type.",
                self.edit_source(),
                "The corrected render goes to every node of the pool.",
            ),
            Class::KargsUpdate => {
                // The message may name a key alone, and the command the whole argument.
                let symptom = &self.trouble.symptoms[0];
                let deleted = symptom
                    .failures()
                    .flat_map(|failure| failure.text.split_whitespace())
                    .filter_map(|flag| flag.strip_prefix("--delete="));
                let mut deleted: Vec<String> = deleted.map(|own| own.trim_end_matches(':').to_owned()).collect();
                deleted.retain(|own| symptom.names(Role::Argument).iter().any(|name| own.starts_with(name)));
                let action =
                    "the node lacks a kernel argument that the daemon is to remove; put it back, so that it can.";
                if self.says("No key") || self.says("No karg") {
                    Advice::new(
                        action,
                        [self.append_arguments(&deleted), self.on_node("systemctl reboot")],
                        "The node reboots twice, since the daemon drops a deployment that is only staged.",
                    )
                } else {
                    Advice::new("correct the kernel argument that rpm-ostree refuses.", self.edit_source(), THEN)
                }
            }
            Class::RpmOstreeDown => Advice::new(
                "if a transaction is running, wait for it; otherwise restart the service.",
                on_node(&["rpm-ostree status", "systemctl restart rpm-ostreed"]),
                "A restart aborts a running transaction.",
            )
            .with_risk(THEN),
            Class::RebootFailed => Advice::new(
                "find out why systemd refused, then reboot cleanly.",
                on_node(&["systemctl list-jobs", "systemctl reboot"]),
                "Do not reset or power-cycle it: that loses the staged OS.",
            ),
            _ if self.says("refs are equal") => Advice::new(
                "an earlier attempt has left its deployment behind; drop that.",
                on_node(&["rpm-ostree cleanup --pending"]),
                THEN,
            ),
            _ => match self.culprit("MachineConfig").filter(|source| !source.is_generated) {
                Some(_) => Advice::new(
                    "correct or withdraw the custom OS image.",
                    self.edit_source(),
                    "The corrected render goes to every node of the pool.",
                ),
                None => {
                    let commands = [self.daemon_log(), self.on_node("journalctl -n 100 -u rpm-ostreed")];
                    return Advice::new(
                        "the cause is in the first failed attempt, in the daemon's log or in rpm-ostree's.",
                        commands,
                        "",
                    );
                }
            },
        };
        self.rebooting(advice)
    }
}
