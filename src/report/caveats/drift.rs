//! The words for why `drift` could not check a file. "It" is the file, whose path the report puts beside them.

use crate::model::caveat::DriftObstacle;

pub fn describe_drift_obstacle(obstacle: &DriftObstacle) -> String {
    use DriftObstacle::*;
    let text = match obstacle {
        ConfigLostFiles => "this copy of the config has lost its files",
        RedactedInConfig => "its content is redacted in the config",
        UndecodableInConfig(error) => error,
        Unreadable(error) => return format!("cannot be read: {error}"),
        DirectoryNotCopied => "its directory is not in this copy",
        NotCollectedBySos => "sos did not collect it",
        TruncatedBySos => "sos kept only its end",
        EmptyInSosreport => "sos stores a file that it cannot read as empty",
        ScrubbedBySos => "sos has scrubbed some of it",
        ModeUnknown => "its mode is not known; a tar archive would tell",
        ModeMayBeFromUnpacking => "its mode differs, but unpacking may have done that; pass the sosreport's archive",
        ModeMayBeFromExtract => "its mode differs, but is the one that `mclens extract` gives it",
        MissingAndReleaseUnknown => "it is missing, which only older daemons mind; pass --release",
        DiffersAndReleaseUnknown => "it differs, which only older daemons mind; pass --release",
    };
    text.to_owned()
}
