//! The advice for a machine that has its config and cannot apply it, in Ignition or in its first boot.

use super::{JoinAdviser, JoinWording, name_or, word_or};
use crate::logs::joining::JoinError;
use crate::logs::joining::class::JoinClass;
use crate::logs::message::class::FailureClass;
use crate::model::paths;

const IN_EMERGENCY_SHELL: &str = "The machine has stopped in an emergency shell.";
const CONSOLE_HOLDS_SECRETS: &str =
    "The console may show the whole config with the pull secret, so do not post it as it is.";
const HAS_NO_NODE: &str =
    "The kubelet waits for the first boot, so the machine has no Node and is reached only by SSH or its console.";
const KEEP_CONFIG: &str = "Do not delete /etc/ignition-machine-config-encapsulated.json to skip this stage: the node would run on the wrong OS.";

/// One reason why a new machine cannot pull an image.
struct PullObstacle {
    /// An error that has any of these has this reason.
    phrases: &'static [&'static str],
    cause: &'static str,
    /// The repair outside the machine, after which it goes on by itself.
    outside_fix: &'static str,
    /// The setting to correct if the machine's own config is wrong.
    setting: &'static str,
}

/// The reasons in the order in which they are tried, since an error may have the phrases of several.
const PULL_OBSTACLES: [PullObstacle; 7] = [
    PullObstacle {
        phrases: &["rejected by policy", "signature was required", "Source image rejected"],
        cause: "the machine's signature policy rejects the image",
        outside_fix: "mirror the release's signatures along with its images",
        setting: "the image policy",
    },
    PullObstacle {
        phrases: &["has expired or is not yet valid"],
        cause: "the registry's certificate is not valid at the machine's time",
        outside_fix: "correct the machine's clock, or renew that certificate",
        setting: "the mirror's address",
    },
    PullObstacle {
        phrases: &["x509:"],
        cause: "the machine does not trust the certificate of the registry or mirror",
        outside_fix: "give the registry a certificate for its name from a CA that the machine trusts",
        setting: "the CAs in additionalTrustBundle",
    },
    PullObstacle {
        phrases: &["manifest unknown", "name unknown"],
        cause: "the registry or its mirror lacks the image",
        outside_fix: "mirror the release again, with all its images",
        setting: "the mirror sets (imageDigestSources)",
    },
    PullObstacle {
        phrases: &["unauthorized", "authentication required", "invalid username", "is denied"],
        cause: "the registry or its mirror refuses the pull secret",
        outside_fix: "restore that account's access to the registry",
        setting: "the pull secret",
    },
    PullObstacle {
        phrases: &["proxyconnect", "Proxy Authentication Required"],
        cause: "the machine cannot get through its proxy",
        outside_fix: "make the proxy reachable, and let it pass the registry",
        setting: "the proxy settings",
    },
    PullObstacle {
        phrases: &["no such host", "lookup ", "dial tcp", "i/o timeout", "handshake timeout", "connection reset"],
        cause: "the machine cannot resolve or reach the registry or its mirror",
        outside_fix: "repair the DNS record, the route or the firewall",
        setting: "the proxy settings or the mirror sets",
    },
];

impl JoinAdviser<'_> {
    pub(super) fn advise_disks(&self) -> JoinWording {
        let device = name_or(self.find(JoinError::device), "a device");
        let config = self.config_phrase("names the device");
        let wording = if self.says(&["device unit", "failed to wait on"]) {
            JoinWording::new(
                format!("the config names {device}, and no such device appears on this machine. {IN_EMERGENCY_SHELL}"),
                format!(
                    "in {config}, name the disk by a stable path under /dev/disk/by-path or /dev/disk/by-id, which `ls -l /dev/disk/*` shows in that shell."
                ),
            )
        } else if self.says(&["didn't match", "not of the correct type", "wipe"]) {
            JoinWording::new(
                format!("{device} holds old partitions or an old file system that do not match the config. {IN_EMERGENCY_SHELL}"),
                format!("make {config} match what is there, or wipe the disk."),
            )
            .with_risk("A wipe, by hand or with wipeTable or wipeFilesystem, destroys all data on that disk.")
        } else {
            JoinWording::new(
                format!(
                    "Ignition cannot partition, encrypt or format {device}, for the reason in the error below. {IN_EMERGENCY_SHELL}"
                ),
                format!("correct {config}."),
            )
        };
        // The daemon refuses a change of disks, so no node of the pool would ever reach the corrected render.
        let next_step = if self.has_cluster() {
            "Running nodes cannot take a change of disks, so put the corrected config into a pool of its own or into the machine's pointer config, and provision the machine again.".to_owned()
        } else {
            self.provision_with_corrected_config()
        };
        wording.then(&next_step).with_risk(CONSOLE_HOLDS_SECRETS)
    }

    pub(super) fn advise_files(&self) -> JoinWording {
        let path = self.find(JoinError::written_path);
        let shown_path = path.clone().unwrap_or_else(|| "a path".to_owned());
        let config = self.config_phrase("sets it");
        let (cause, fix) = if self.says(&["read-only file system", "operation not permitted"]) {
            let is_program = path.as_ref().is_some_and(|path| paths::parent(path).ends_with("bin"));
            let place = if is_program { "/usr/local/bin" } else { "/etc, /var or /usr/local" };
            (
                format!("the config writes {shown_path}, and CoreOS keeps that place read-only."),
                format!("in {config}, move the file to {place}."),
            )
        } else if self.says(&["overwrite is false", "file exists"]) {
            (
                format!("the config writes {shown_path}, where the OS already has something."),
                format!("in {config}, set `overwrite: true` for it, or choose another path."),
            )
        } else if let Some(account) = self.find(JoinError::account) {
            (
                format!("the config names the user or group {account}, which Ignition cannot find or create."),
                format!("in {config}, use a numeric id or the user core."),
            )
        } else {
            let target =
                path.or_else(|| self.find(JoinError::unit)).unwrap_or_else(|| "an entry of the config".to_owned());
            (
                format!("Ignition cannot create {target}, for the reason in the error below."),
                format!("correct {config}."),
            )
        };
        JoinWording::new(format!("{cause} {IN_EMERGENCY_SHELL}"), fix)
            .then(&self.provision_with_corrected_config())
            .with_risk(CONSOLE_HOLDS_SECRETS)
    }

    pub(super) fn advise_first_boot(&self) -> JoinWording {
        let is_pull_unit = self.diagnosis.class == JoinClass::FirstbootPull;
        let unit = if is_pull_unit { "machine-config-daemon-pull" } else { "machine-config-daemon-firstboot" };
        let log_command = self.over_ssh(&format!("journalctl -b -u {unit}"));
        let inner_class = self.find(|error| Some(error.message.class)).unwrap_or(FailureClass::Unclassified);
        let is_pull = is_pull_unit
            || self.says(&["pulling image", "docker://"])
            || matches!(inner_class, FailureClass::OsUpdate | FailureClass::ImagePolicy);
        let obstacle = PULL_OBSTACLES.iter().find(|obstacle| self.says(obstacle.phrases));
        if let Some(PullObstacle { cause, outside_fix, setting, .. }) =
            obstacle.filter(|_| is_pull && inner_class != FailureClass::DiskFull)
        {
            let image = word_or(self.find(JoinError::image), "IMAGE");
            return JoinWording::new(
                format!("{cause}. {HAS_NO_NODE}"),
                format!("{outside_fix}, and the first boot goes on by itself. The machine keeps the config that it has fetched, so if you correct {setting} instead, you must provision it again. This tests the pull:"),
            )
            .with_command(self.over_ssh(&format!("podman pull --authfile {} {image}", paths::PULL_SECRET)))
            .with_risk(KEEP_CONFIG);
        }
        let config = self.config_phrase("brings it");
        let wording = match inner_class {
            FailureClass::DiskFull => JoinWording::new(format!("the machine's disk is too small or full. {HAS_NO_NODE}"), "provision the machine again with a larger disk."),
            FailureClass::Extension | FailureClass::OsPackages => {
                JoinWording::new(format!("an extension or a kernel type cannot be installed. {HAS_NO_NODE}"), format!("correct or withdraw it in {config}."))
                    .then(&self.provision_with_corrected_config())
            }
            FailureClass::KargsUpdate => JoinWording::new(format!("rpm-ostree refuses a kernel argument. {HAS_NO_NODE}"), format!("correct it in {config}."))
                .then(&self.provision_with_corrected_config()),
            _ => JoinWording::new(
                format!("the error below does not show a cause that mclens knows. {HAS_NO_NODE}"),
                "read the unit's log from its first failed attempt on. If the config is at fault, correct it and provision the machine again.",
            )
            .with_command(log_command),
        };
        wording.with_risk(KEEP_CONFIG)
    }

    pub(super) fn advise_old_boot_image(&self) -> JoinWording {
        let symptom = if self.says(&["GLIBC_"]) {
            "the boot image's C library is older than this release's daemon needs"
        } else {
            "the boot image's container tools do not understand this release's signature policy"
        };
        JoinWording::new(
            format!("{symptom}, so the first boot cannot update the OS."),
            "update the boot image in the MachineSet, the template or the ISO to that of the cluster's release, and provision the machine again. That release's installer lists the images:",
        )
        .with_command("openshift-install coreos print-stream-json")
    }

    pub(super) fn advise_runtime(&self) -> JoinWording {
        let setting = self.find(JoinError::invalid_setting);
        let fault = match &setting {
            Some(setting) if self.says(&["no such file"]) => {
                format!("CRI-O's setting {setting} names a path that this OS does not have")
            }
            Some(setting) => format!("CRI-O rejects its setting {setting}"),
            None => "CRI-O stops with the error below".to_owned(),
        };
        let inspection = match &setting {
            Some(setting) => format!("grep -rn {setting} /etc/crio"),
            None => "journalctl -b -u crio".to_owned(),
        };
        JoinWording::new(
            format!("{fault}. Without CRI-O the kubelet runs no pod, so the node does not become Ready and no debug pod starts on it."),
            format!(
                "correct {}. The daemon cannot bring that change to this node, so provision it again, or repair it over SSH.",
                self.config_phrase("sets it, or its ContainerRuntimeConfig")
            ),
        )
        .with_command(self.over_ssh(&inspection))
        .with_risk("A file that you edit by hand counts as drift until the node's config has the same content.")
    }
}
