//! What the daemon checks on a node's disk, and who drains.

use super::{ReleaseFeature, since, up_to};

impl ReleaseFeature {
    pub const CONTROLLER_DRAINS: Self = since(4, 11);
    pub const BOOTS_CONTAINER_IMAGES: Self = since(4, 12);
    pub const VALIDATES_IMAGE_BY_DIGEST: Self = up_to(4, 5);
    pub const VALIDATES_KERNEL_ARGUMENTS: Self = since(4, 11);
    pub const VALIDATES_ENABLEMENT: Self = since(4, 18);
    pub const VALIDATES_MASKED_UNIT_AS_FILE: Self = up_to(4, 12);
    pub const ALLOWS_ABSENT_EMPTY_DROPIN: Self = since(4, 7);
    pub const SKIPS_ETCD_MEMBER: Self = since(4, 4).and(up_to(4, 4));
    pub const SKIPS_KUBELET_CA: Self = since(4, 13);
    pub const SKIPS_CLOUD_CA: Self = since(4, 14);
    pub const SKIPS_INTERNAL_PULL_SECRET: Self = since(4, 16);
}
