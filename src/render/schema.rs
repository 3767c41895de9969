//! This file lists the fields of Ignition's specs 2 and 3 as tables, which drive decoding, writing and merging alike.

use crate::model::ignition::SpecVersion::{self, *};

/// The type of a field's value or, if the field is a list, of its entries.
#[derive(Clone, Copy)]
pub enum IgnitionType {
    Text,
    Integer,
    Boolean,
    /// A Go struct with these fields.
    Record(&'static [IgnitionField]),
}

/// How Go holds a field, which decides whether an empty value is remembered and written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FieldPresence {
    /// Absent differs from empty, and whatever is present is written.
    Optional,
    /// Absent is the same as empty, and is not written.
    Plain,
    /// Written even when empty.
    Required,
    /// A list, which is written unless it is empty.
    List(ListMergeRule),
}

/// How a list of the parent config merges with that of the child, from 4.6.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ListMergeRule {
    /// The child's entries follow the parent's, and repeats are allowed.
    Concatenate,
    /// Entries with the same value in this field merge into one. `""` means that the entry is its own key.
    By(&'static str),
    /// Entries merge as with `By`, and an entry also displaces one of the same key in the sibling lists.
    Shared(&'static str),
    /// Entries merge by their number or, where that is 0, by their label.
    Partitions,
}

/// One field of an Ignition config, in every spec version that has it.
#[derive(Clone, Copy)]
pub struct IgnitionField {
    pub name: &'static str,
    pub kind: IgnitionType,
    presence: FieldPresence,
    /// The field's presence up to spec 3.2, if spec 3.3 changed it.
    presence_before_3_3: Option<FieldPresence>,
    /// The first spec version that has the field.
    pub since: SpecVersion,
}

impl IgnitionField {
    pub fn presence(&self, version: SpecVersion) -> FieldPresence {
        self.presence_before_3_3.filter(|_| version < V3_3).unwrap_or(self.presence)
    }

    const fn since(self, since: SpecVersion) -> Self {
        Self { since, ..self }
    }

    const fn before_3_3(self, presence: FieldPresence) -> Self {
        Self { presence_before_3_3: Some(presence), ..self }
    }
}

/// Returns the top-level fields of a config of this version.
pub fn root_fields(version: SpecVersion) -> &'static [IgnitionField] {
    if version.is_v2() { V2 } else { V3 }
}

use FieldPresence::{List, Optional, Plain, Required};
use IgnitionType::{Boolean, Integer, Record, Text};
use ListMergeRule::{By, Concatenate, Partitions, Shared};

const fn field(name: &'static str, kind: IgnitionType, presence: FieldPresence) -> IgnitionField {
    IgnitionField { name, kind, presence, presence_before_3_3: None, since: V2_0 }
}

const fn optional(name: &'static str, kind: IgnitionType) -> IgnitionField {
    field(name, kind, Optional)
}

const fn plain(name: &'static str, kind: IgnitionType) -> IgnitionField {
    field(name, kind, Plain)
}

/// A required text field, such as the one that identifies a list entry.
const fn key(name: &'static str) -> IgnitionField {
    field(name, Text, Required)
}

const fn record(name: &'static str, fields: &'static [IgnitionField]) -> IgnitionField {
    plain(name, Record(fields))
}

/// A list of structs.
const fn records(name: &'static str, merge: ListMergeRule, fields: &'static [IgnitionField]) -> IgnitionField {
    field(name, Record(fields), List(merge))
}

/// A list of strings that allows repeats.
const fn texts(name: &'static str) -> IgnitionField {
    field(name, Text, List(Concatenate))
}

/// A list of strings in which each may occur only once.
const fn text_set(name: &'static str) -> IgnitionField {
    field(name, Text, List(By("")))
}

/// A text field that was required until spec 3.3 made it optional.
const fn text_optional_since_3_3(name: &'static str) -> IgnitionField {
    optional(name, Text).before_3_3(Required)
}

const VERIFICATION: IgnitionField = record("verification", &[optional("hash", Text)]);
const TIMEOUTS: IgnitionField =
    record("timeouts", &[optional("httpResponseHeaders", Integer), optional("httpTotal", Integer)]);
const MODE: IgnitionField = optional("mode", Integer);
const OVERWRITE: IgnitionField = optional("overwrite", Boolean).since(V2_2);

const REFERENCE_2: &[IgnitionField] = &[plain("source", Text), VERIFICATION];
const OWNER_2: &[IgnitionField] = &[optional("id", Integer), plain("name", Text).since(V2_1)];
const DROPIN_2: &[IgnitionField] = &[plain("name", Text), plain("contents", Text)];

/// The fields of a file, directory or link in spec 2, followed by the given ones. Ignition calls all three nodes.
macro_rules! node_2 {
    ($($field:expr),*) => {
        &[plain("filesystem", Text), plain("path", Text), OVERWRITE, optional("user", Record(OWNER_2)),
          optional("group", Record(OWNER_2)), $($field),*]
    };
}

/// The account fields that a user of spec 2 and its `create` both have, followed by the given ones.
macro_rules! account_2 {
    ($since:expr $(, $field:expr)*) => {
        &[plain("gecos", Text).since($since), texts("groups").since($since), plain("homeDir", Text).since($since),
          plain("noCreateHome", Boolean).since($since), plain("noLogInit", Boolean).since($since),
          plain("noUserGroup", Boolean).since($since), plain("primaryGroup", Text).since($since),
          plain("shell", Text).since($since), plain("system", Boolean).since($since),
          optional("uid", Integer).since($since), $($field),*]
    };
}

#[rustfmt::skip]
const V2: &[IgnitionField] = &[
    field("ignition", Record(&[
        plain("version", Text),
        record("config", &[records("append", Concatenate, REFERENCE_2), optional("replace", Record(REFERENCE_2))]),
        record("security", &[record("tls", &[records("certificateAuthorities", Concatenate, REFERENCE_2)])]).since(V2_2),
        TIMEOUTS.since(V2_1),
    ]), Required),
    record("networkd", &[records("units", Concatenate, &[
        plain("name", Text), plain("contents", Text), records("dropins", Concatenate, DROPIN_2).since(V2_2),
    ])]),
    record("passwd", &[
        records("groups", Concatenate, &[
            plain("name", Text), optional("gid", Integer), plain("passwordHash", Text), plain("system", Boolean),
        ]),
        records("users", Concatenate, account_2![V2_1,
            plain("name", Text), optional("passwordHash", Text), texts("sshAuthorizedKeys"),
            optional("create", Record(account_2![V2_0]))
        ]),
    ]),
    record("storage", &[
        records("files", Concatenate, node_2![
            MODE, plain("append", Boolean).since(V2_2),
            record("contents", &[plain("compression", Text), plain("source", Text), VERIFICATION])
        ]),
        records("directories", Concatenate, node_2![MODE]).since(V2_1),
        records("links", Concatenate, node_2![plain("hard", Boolean), plain("target", Text)]).since(V2_1),
        records("disks", Concatenate, &[
            plain("device", Text), plain("wipeTable", Boolean),
            records("partitions", Concatenate, &[
                plain("guid", Text).since(V2_1), plain("label", Text), plain("number", Integer), plain("size", Integer),
                plain("start", Integer), plain("typeGuid", Text),
            ]),
        ]),
        records("raid", Concatenate, &[
            plain("name", Text), plain("level", Text), texts("devices"), plain("spares", Integer),
            texts("options").since(V2_2),
        ]),
        records("filesystems", Concatenate, &[
            plain("name", Text), optional("path", Text),
            optional("mount", Record(&[
                plain("device", Text), plain("format", Text), optional("label", Text).since(V2_1),
                texts("options").since(V2_1), optional("uuid", Text).since(V2_1),
                plain("wipeFilesystem", Boolean).since(V2_1),
                optional("create", Record(&[plain("force", Boolean), texts("options")])),
            ])),
        ]),
    ]),
    record("systemd", &[records("units", Concatenate, &[
        plain("name", Text), plain("contents", Text), plain("enable", Boolean), optional("enabled", Boolean).since(V2_1),
        plain("mask", Boolean), records("dropins", Concatenate, DROPIN_2),
    ])]),
];

const HEADERS: IgnitionField = records("httpHeaders", By("name"), &[key("name"), optional("value", Text)]).since(V3_1);
const RESOURCE: &[IgnitionField] = &[optional("source", Text), optional("compression", Text), VERIFICATION, HEADERS];
const REFERENCE_3: &[IgnitionField] =
    &[optional("source", Text), optional("compression", Text).since(V3_1), VERIFICATION, HEADERS];
const OWNER_3: &[IgnitionField] = &[optional("id", Integer), optional("name", Text)];

/// The fields of a file, directory or link in spec 3, followed by the given ones.
macro_rules! node_3 {
    ($($field:expr),*) => {
        &[key("path"), OVERWRITE, record("user", OWNER_3), record("group", OWNER_3), $($field),*]
    };
}

#[rustfmt::skip]
const V3: &[IgnitionField] = &[
    field("ignition", Record(&[
        plain("version", Text),
        record("config", &[records("merge", By("source"), REFERENCE_3), record("replace", REFERENCE_3)]),
        record("proxy", &[optional("httpProxy", Text), optional("httpsProxy", Text), text_set("noProxy")]).since(V3_1),
        record("security", &[record("tls", &[records("certificateAuthorities", By("source"), REFERENCE_3)])]),
        TIMEOUTS,
    ]), Required),
    record("kernelArguments", &[
        field("shouldExist", Text, List(Shared(""))), field("shouldNotExist", Text, List(Shared(""))),
    ]).since(V3_3),
    record("passwd", &[
        records("groups", By("name"), &[
            key("name"), optional("gid", Integer), optional("passwordHash", Text), optional("system", Boolean),
            optional("shouldExist", Boolean).since(V3_2),
        ]),
        records("users", By("name"), &[
            key("name"), optional("gecos", Text), text_set("groups"), optional("homeDir", Text),
            optional("noCreateHome", Boolean), optional("noLogInit", Boolean), optional("noUserGroup", Boolean),
            optional("passwordHash", Text), optional("primaryGroup", Text), text_set("sshAuthorizedKeys"),
            optional("shell", Text), optional("system", Boolean), optional("uid", Integer),
            optional("shouldExist", Boolean).since(V3_2),
        ]),
    ]),
    record("storage", &[
        records("files", Shared("path"), node_3![MODE, record("contents", RESOURCE), records("append", Concatenate, RESOURCE)]),
        records("directories", Shared("path"), node_3![MODE]),
        records("links", Shared("path"), node_3![optional("hard", Boolean), text_optional_since_3_3("target")]),
        records("disks", By("device"), &[
            key("device"), optional("wipeTable", Boolean),
            records("partitions", Partitions, &[
                plain("number", Integer), optional("label", Text), optional("guid", Text), optional("typeGuid", Text),
                optional("sizeMiB", Integer), optional("startMiB", Integer), optional("shouldExist", Boolean),
                optional("wipePartitionEntry", Boolean), optional("resize", Boolean).since(V3_2),
            ]),
        ]),
        records("raid", By("name"), &[
            key("name"), text_optional_since_3_3("level"), text_set("devices"), texts("options"), optional("spares", Integer),
        ]),
        records("filesystems", By("device"), &[
            key("device"), optional("format", Text), optional("label", Text), optional("path", Text),
            optional("uuid", Text), optional("wipeFilesystem", Boolean), texts("options"),
            texts("mountOptions").since(V3_1),
        ]),
        records("luks", By("name"), &[
            key("name"), optional("device", Text), optional("label", Text), optional("uuid", Text),
            optional("wipeVolume", Boolean), texts("options"), record("keyFile", RESOURCE),
            optional("discard", Boolean).since(V3_4), text_set("openOptions").since(V3_4),
            record("cex", &[optional("enabled", Boolean)]).since(V3_5),
            record("clevis", &[
                optional("threshold", Integer), optional("tpm2", Boolean),
                records("tang", By("url"), &[
                    plain("url", Text), optional("thumbprint", Text), optional("advertisement", Text).since(V3_4),
                ]),
                record("custom", &[text_optional_since_3_3("pin"), text_optional_since_3_3("config"), optional("needsNetwork", Boolean)]).before_3_3(Optional),
            ]).before_3_3(Optional),
        ]).since(V3_2),
    ]),
    record("systemd", &[records("units", By("name"), &[
        key("name"), optional("contents", Text), optional("enabled", Boolean), optional("mask", Boolean),
        records("dropins", By("name"), &[key("name"), optional("contents", Text)]),
    ])]),
];

impl IgnitionField {
    /// RAID `devices` is the one list that Go writes even when it is empty, up to spec 3.2.
    pub fn is_written_when_empty(&self, version: SpecVersion) -> bool {
        self.name == "devices" && (V3_0..V3_3).contains(&version)
    }
}
