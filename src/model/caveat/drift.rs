//! The reasons why `drift` cannot tell whether a file on a node's disk is as its config says.

/// Why one file that the daemon validates could not be checked, in whole or in part.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum DriftObstacle {
    // The config does not say what the file should hold.
    /// The config is a stub, or a tool has stripped its list of files.
    ConfigLostFiles,
    RedactedInConfig,
    /// The config's contents for the file are remote or damaged. The text is the decoder's error.
    UndecodableInConfig(String),

    // The copy of the node's file system does not show what the file holds.
    /// The text is the error that reading the file gave.
    Unreadable(String),
    DirectoryNotCopied,
    NotCollectedBySos,
    /// sos keeps only the end of a file that is over its size limit.
    TruncatedBySos,
    /// The file is empty in a sosreport, which is also how sos stores a file that it cannot read.
    EmptyInSosreport,
    ScrubbedBySos,

    // The copy does not show the file's mode.
    ModeUnknown,
    /// The mode differs in an unpacked sosreport, to which the umask was applied.
    ModeMayBeFromUnpacking,
    /// The mode differs, and is the one that `mclens extract` gives the file.
    ModeMayBeFromExtract,

    // Only older daemons validate the file, and the release is unknown.
    MissingAndReleaseUnknown,
    DiffersAndReleaseUnknown,
}
