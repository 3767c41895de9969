//! Advice on files and units.

use super::{Advice, OC, Patient, word};
use crate::logs::message::class::Class;
use crate::logs::message::subject::Role;
use crate::model::ignition::Ignition;
use crate::model::paths;
use crate::model::target::Target;

impl Patient<'_> {
    /// The one that the message names, or else the first that the node's tree shows.
    fn path(&self) -> String {
        let symptom = &self.trouble.symptoms[0];
        let of_tree = symptom.drift.first().map(|change| match (&change.target, change.parts.first()) {
            (Target::Unit(unit), Some(dropin)) => format!("/etc/systemd/system/{unit}.d/{dropin}"),
            (Target::Unit(unit), None) => format!("/etc/systemd/system/{unit}"),
            (target, _) => target.to_string(),
        });
        symptom
            .names(Role::Path)
            .first()
            .map(|path| (*path).to_owned())
            .or(of_tree)
            .unwrap_or_else(|| "/PATH".to_owned())
    }

    fn wanted_mode(&self, path: &str) -> String {
        let name = super::culprit::render_at_fault(self.case, self.trouble);
        let render = self.case.request.bundle.configs().find(|config| Some(config.name()) == name.as_deref());
        let of_render = render
            .map(|render| Ignition::of_spec(render.spec()).file(path).and_then(|file| file.mode()).unwrap_or(0o644));
        let of_message =
            self.trouble.symptoms[0].names(Role::Wanted).into_iter().find_map(|mode| i64::from_str_radix(mode, 8).ok());
        of_message.or(of_render).map_or_else(|| "MODE".to_owned(), |mode| format!("0{mode:03o}"))
    }

    /// `show` masks secrets, so only `extract` gives what the daemon compares with.
    pub(super) fn restore(&self) -> Advice {
        let path = self.path();
        if self.trouble.class == Class::FileMissing
            && ["/run", "/tmp", "/var/run"].iter().any(|place| paths::is_below(&path, place))
        {
            let action = format!(
                "{path} vanishes at each boot. Move it below /etc or /var in its source, then force the update."
            );
            let force = self.on_node(&format!("touch {}", paths::FORCE_FILE));
            return self.rebooting(Advice::new(
                action,
                self.edit_source().into_iter().chain([force]),
                "Forcing rewrites every file, and reboots the node.",
            ));
        }
        let write = match self.trouble.class {
            Class::DiskDrift => format!("tee {} >/dev/null", word(&path)),
            _ => format!("install -D -m {} /dev/stdin {}", self.wanted_mode(&path), word(&path)),
        };
        let commands = [
            format!("mclens extract {} {} --to restore", self.render(), self.within()),
            format!("pod={}", self.daemon_pod()),
            format!(
                "{OC} exec -i $pod -c machine-config-daemon -- chroot /rootfs {write} <{}",
                word(&format!("restore{path}"))
            ),
        ];
        let rest = if self.trouble.symptoms[0].drift.is_empty() {
            " It reports only the first difference; `mclens drift` lists all."
        } else {
            ""
        };
        let action = format!("restore the file's exact bytes, and the daemon recovers by itself.{rest}");
        Advice::new(
            action,
            commands,
            "The edit on the node is lost, so save it first, and find what made it. Nothing reboots unless an update is waiting.",
        )
    }

    pub(super) fn mode(&self) -> Advice {
        let path = self.path();
        if self.trouble.symptoms[0].names(Role::Found).iter().any(|found| found.ends_with("link")) {
            let mut advice = self.restore();
            advice.action = "the file is a link; put the file itself back. Up to 4.12 a masked unit with contents always fails so: drop its contents from the source.".to_owned();
            return advice;
        }
        let command = self.on_node(&format!("chmod {} {}", self.wanted_mode(&path), word(&path)));
        Advice::new(
            "set the mode that the config names, and the daemon recovers by itself.",
            [command],
            "Whatever changed the mode may do so again.",
        )
    }

    pub(super) fn unit_state(&self) -> Advice {
        let symptom = &self.trouble.symptoms[0];
        let of_tree = symptom.drift.first().map(|change| change.target.to_string());
        let unit = self.name(Role::Unit, of_tree.as_deref().unwrap_or("UNIT"));
        let verbs: &[&str] = match (symptom.names(Role::Wanted).first().copied(), symptom.names(Role::Found).first()) {
            (Some("enabled=true"), Some(found)) if found.starts_with("masked") => &["unmask", "enable"],
            (Some("enabled=true"), _) => &["enable"],
            (Some(_), _) => &["disable"],
            (None, _) if symptom.reported.is_none() && symptom.evidence.is_empty() => &["status"],
            // systemctl refuses to mask a unit whose file is in /etc.
            (None, _) => {
                let link = self.on_node(&format!("ln -sf /dev/null /etc/systemd/system/{unit}"));
                return Advice::new(
                    "mask the unit again, as its config says.",
                    [link],
                    "The unit's file on the node is lost.",
                );
            }
        };
        let commands = verbs.iter().map(|verb| self.on_node(&format!("systemctl {verb} {unit}")));
        Advice::new(
            "put the unit in the state that its config names, or change the config.",
            commands,
            "The unit starts, or no longer starts, at the next boot.",
        )
    }

    pub(super) fn unwritable(&self) -> Advice {
        const ROLLS_OUT: &str = "The corrected render goes to every node of the pool.";
        let (action, look, risk) = match self.trouble.class {
            Class::FileOwner => {
                ("give the owner as a numeric id in the source, since the node has no such account.", None, ROLLS_OUT)
            }
            Class::UnitEnable => ("give the unit contents in the source, or drop its `enabled`.", None, ROLLS_OUT),
            Class::ServiceReload => (
                "see why the service refuses the change, then correct the file or the node disruption policy.",
                Some(format!("journalctl -n 50 -u {}", self.name(Role::Service, "SERVICE"))),
                "Do not reboot the node: a service that rejects its config may not start again.",
            ),
            _ if self.says("ead-only file system") => {
                ("only /etc, /var and /usr/local can be written; move the file there in the source.", None, ROLLS_OUT)
            }
            _ => {
                let path = self.path();
                let look = format!("lsattr -d {} {}", word(&path), word(paths::parent(&path)));
                (
                    "clear what is in the way on the node, such as an immutable flag, or correct the path in the source.",
                    Some(look),
                    ROLLS_OUT,
                )
            }
        };
        let advice =
            Advice::new(action, look.map(|command| self.on_node(&command)).into_iter().chain(self.edit_source()), risk);
        if self.trouble.class == Class::ServiceReload { advice } else { self.rebooting(advice) }
    }

    pub(super) fn disk_full(&self) -> Advice {
        let is_boot = self.says("Installing kernel")
            || self.trouble.names(Role::Path).iter().any(|path| paths::is_below(path, "/boot"));
        let (action, free) = if is_boot {
            (
                "/boot is full; drop the deployment that is kept for a rollback, and unpin any others.",
                "rpm-ostree cleanup --rollback",
            )
        } else {
            ("free space, beginning with unused images and logs. The daemon retries by itself.", "crictl rmi --prune")
        };
        let risk = "Delete nothing by hand in /boot or /var/lib/etcd. What is pruned must be fetched again.";
        Advice::new(action, ["df -h /sysroot /boot /var", free].map(|command| self.on_node(command)), risk)
    }
}
