//! How sources are validated, merged, stored and hashed.

use super::{ReleaseFeature, before_backport, early, since, since_backport, up_to};

impl ReleaseFeature {
    // Fields of the spec.
    pub const KERNEL_ARGUMENTS_AND_FIPS: Self = since(4, 2);
    pub const KERNEL_TYPE: Self = since(4, 4);
    pub const EXTENSIONS: Self = since(4, 6);
    pub const EXTENSIONS_IMAGE: Self = since(4, 12);

    // The hashed text.
    /// `config` is a Go struct of Ignition 2.2: keys are case-sensitive and empty objects are written.
    pub const TYPED_CONFIG: Self = up_to(4, 4);
    pub const WIDE_FLOAT_PATTERN: Self = since(4, 3);
    pub const LINE_FOLDING: Self = up_to(4, 5).or(since(4, 8));

    // Decoding and validation.
    pub const VALIDATES_WHOLE_CONFIG: Self = since_backport(4, 1);
    pub const ALLOWS_EMPTY_CONFIG: Self = since(4, 2);
    pub const ALLOWS_RELATIVE_SYMLINKS: Self = since(4, 3);
    pub const REFUSES_EMPTY_VERSION_ID: Self = since(4, 3);
    /// Every config is first decoded with the schema that the release writes, whatever its own version.
    pub const DECODES_AS_WRITTEN_VERSION_FIRST: Self = since(4, 6).and(before_backport(4, 13));
    pub const REFUSES_SPECIAL_FILE_MODES: Self = since(4, 10);
    pub const STRICT_STORAGE_CHECKS: Self = since(4, 11);
    pub const REFUSES_UNIT_FILE_CONFLICTS: Self = since_backport(4, 13);
    pub const KERNEL_TYPE_64K_PAGES: Self = since(4, 15);
    pub const CHECKS_ALL_EXTENSIONS: Self = since_backport(4, 16).and(up_to(4, 17)).except(early(4, 17));
    pub const CHECKS_EXTENSIONS_BESIDE_CONFIG: Self = since_backport(4, 18);
    pub const EXTENSION_SANDBOXED_CONTAINERS: Self = since(4, 8);
    pub const EXTENSION_KERBEROS: Self = since(4, 11);
    pub const EXTENSION_IPSEC: Self = since(4, 14);
    pub const EXTENSION_WASM: Self = since(4, 14).and(up_to(4, 21));
    pub const EXTENSION_SYSSTAT: Self = since(4, 18);
    pub const EXTENSION_TWO_NODE_HA: Self = since(4, 19);

    // Conversion and merge.
    pub const DROPS_REPEATED_SSH_KEYS: Self = since(4, 1).except(early(4, 6)).except(early(4, 7));
    /// Spec 3 sources are raised to 3.4 and then lowered to 3.2.
    pub const LOWERS_FROM_NEWER_SPEC: Self = since_backport(4, 13).and(up_to(4, 13));
    pub const CLEARS_SPECIAL_MODE_BITS: Self = since_backport(4, 13).and(up_to(4, 22));
    pub const KEYED_MERGE: Self = since(4, 6);
    pub const MERGES_CLEVIS_BY_FIELD: Self = since(4, 11);
    pub const EMPTY_LINK_TARGET_KEEPS_PARENT: Self = since(4, 11).and(up_to(4, 13));
    pub const COMPRESSION_RESET: Self = since(4, 20);
    pub const OVERWRITE_DEFAULT: Self = since_backport(4, 12);
    pub const WORKER_CONFIGS_FIRST: Self = since(4, 15);
    pub const DROPS_REPEATED_KERNEL_ARGUMENTS: Self = since(4, 12).and(before_backport(4, 14));
    pub const FIPS_IGNORES_FIRST_CONFIG: Self = up_to(4, 5);
    pub const FIPS_STOPS_AT_REALTIME: Self = since(4, 6).and(before_backport(4, 10));
    pub const IMAGE_OVERRIDES: Self = since(4, 12);
    pub const OS_IMAGE_STREAMS: Self = since_backport(4, 21);
    pub const OS_IMAGE_STREAM_INHERITANCE: Self = since(4, 22);
    pub const OS_IMAGE_STREAM_V1: Self = since(4, 23);
    pub const REFUSES_RUNC_ON_NEW_STREAMS: Self = since(4, 23);
    /// The stream of a new install. A cluster that was upgraded keeps its own.
    pub const DEFAULTS_TO_RHEL_10: Self = since(5, 0);
    pub const RELEASE_ANNOTATION: Self = since(4, 10);

    // The API server and the controller.
    pub const PRUNES_CONFIG: Self = since(4, 4).and(up_to(4, 14));
    pub const KEEPS_PASSWORD_HASH: Self = since(4, 13);
    /// The schema of the API server wants a file's `append` to be a boolean, as in Ignition 2.
    pub const APPEND_MUST_BE_BOOLEAN: Self = since(4, 4).and(up_to(4, 6));
    pub const UID_IN_GENERATED_NAMES: Self = up_to(4, 5);
}
