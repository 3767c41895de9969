//! What the programs on a node make of their files.

use super::{Release, ReleaseFeature, since};

impl ReleaseFeature {
    /// From RHCOS 9, `sshd_config` includes `sshd_config.d`, and a drop-in there tells sshd where core's keys are.
    pub const SSHD_READS_DROP_INS: Self = since(4, 13);
    pub const OVN_IS_DEFAULT_NETWORK: Self = since(4, 12);
    pub const STOCK_CRIO_DROP_IN: Self = since(4, 5);
}

impl Release {
    /// Returns the minor version of the release's CRI-O, such as 31 for CRI-O 1.31. It follows that of Kubernetes.
    pub fn crio_minor_version(self) -> u32 {
        match self.row() {
            (4, minor @ ..=2, _) => minor + 12,
            (4, minor, _) => minor + 13,
            (_, minor, _) => minor + 36,
        }
    }
}
