//! Tests that a failure keeps its class and its subjects, however its message is quoted, folded and pasted.

use super::class::FailureClass::{self, *};
use super::pasted::{PastedFailures, PastedLogLines};
use super::subject::FailureSubjectRole;
use super::*;

const RENDER: &str = "rendered-worker-0123456789abcdef0123456789abcdef";

fn go_quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

fn folded(text: &str, width: usize) -> String {
    let mut column = 0;
    let word = |word: &str| {
        column += word.len() + 1;
        let is_first = column > width;
        column = if is_first { word.len() } else { column };
        format!("{}{word}", if is_first { "\n    " } else { " " })
    };
    text.split(' ').map(word).collect()
}

/// Errors in the formats of the operator's source that the vectors lack, each with a thing that it names.
#[rustfmt::skip]
const ERRORS: &[(FailureClass, &str, &str)] = &[
    (DiskDrift, r#"disk validation failed: content mismatch for file "/etc/no space left on device""#, "/etc/no space left on device"),
    (ModeDrift, r#"mode mismatch for file: "/etc/a"; expected: -rw-r--r--/420/0644; received: Lrwxrwxrwx/134218239/01000000777"#, "a symbolic link"),
    (FileMissing, r#"could not stat file: "/etc/unauthorized", error: lstat /etc/unauthorized: no such file or directory"#, "/etc/unauthorized"),
    (UnitDrift, r#"state validation: invalid unit masked setting. path: "/etc/systemd/system/a.service"; expected: /dev/null; received: /etc/a"#, "a.service"),
    (Irreconcilable, "the update is not reconcilable: ignition raid section contains changes", "raid"),
    (Irreconcilable, "can't reconcile config a with b: detected change to FIPS flag; refusing to modify FIPS on a running cluster", "FIPS"),
    (Drain, r#"error when evicting pod "web-0" from terminating namespace "shop" (will retry after 5s): forbidden"#, "shop/web-0"),
    (Drain, r#"failed to drain node (5 tries): error when evicting pods/"unauthorized" -n "x509": global timeout reached: 1m30s"#, "x509/unauthorized"),
    (DrainWebhook, r#"error when evicting pods/"vm" -n "a": admission webhook "evict.example.com" denied the request: migrating"#, "evict.example.com"),
    (ApiError, r#"failed to cordon node (10 tries): admission webhook "nodes.example.com" denied the request"#, "nodes.example.com"),
    (OsRebase, "failed to update OS to example.com/unauthorized/os:1 : error running rpm-ostree rebase --experimental a: error: Old and new refs are equal", "example.com/unauthorized/os:1"),
    (OsUpdate, "failed to update OS to example.com/os:1 : error running rpm-ostree rebase a: error: remote error: tls: x509: certificate has expired", "example.com/os:1"),
    (OsPackages, "error running rpm-ostree kargs --append=a: error: Packages not found: htop\n: exit status 1", "htop"),
    (Extension, "extension package verification failed: the following extension packages are missing from the RPM database: [usbguard]", "usbguard"),
    (Extension, "invalid extensions found: [zsh]", "zsh"),
    (FileWrite, "open /usr/bin/.tool1234567890: read-only file system", "/usr/bin/tool"),
    (DiskFull, "write /etc/.a.conf123456789: no space left on device", "/etc/a.conf"),
    (FileOwner, r#"error rolling back files writes: [unable to delete /etc/b: remove /etc/b: is a directory, failed to retrieve file ownership for file "/etc/a": failed to retrieve GroupID for group: app]"#, "app"),
    (UnitEnable, "error rolling back changes to OS: [error running rpm-ostree cleanup -p: error: Transaction in progress, error enabling units: Unit file a.service does not exist.]", "a.service"),
    (KargsUpdate, "error rolling back files writes open /etc/a: read-only file system: error running rpm-ostree kargs --delete=a=1: error: No karg 'a=1' found", "a=1"),
    (ServiceReload, "could not apply update: restarting chronyd.service service failed. Error: exit status 1", "chronyd.service"),
];

#[test]
fn an_error_keeps_its_class_and_subject_however_it_is_wrapped_and_pasted() {
    for (class, error, subject) in ERRORS {
        let pool_message = format!("Node a-0.example.com is reporting: {}", go_quoted(error));
        let operator_message = format!(
            "Unable to apply 4.16.1: error during syncRequiredMachineConfigPools: pool is degraded because nodes fail with \"1 nodes are reporting degraded status on sync\": {}, retrying",
            go_quoted(&pool_message)
        );
        let is_foldable = !subject.contains(' ');
        for text in [
            (*error).to_owned(),
            format!(
                "2025-01-01T00:00:00.000000000Z E0101 00:00:00.000000    1 writer.go:226] Marking Degraded due to: {}",
                go_quoted(error)
            ),
            format!(
                "Hello,\n\nour upgrade hangs. We ran podman pull, which works. The pool says {pool_message}\n\nThanks"
            ),
            format!(
                "  - message: '{}'\n    status: \"True\"\n    type: NodeDegraded",
                folded(&pool_message.replace('\'', "''"), if is_foldable { 70 } else { 999 })
            ),
            format!(
                "dns   4.16.1   True   False   True   3h   no space left on device\nmachine-config   4.16.1   True   True   True   3h   {operator_message}"
            ),
            format!("\"message\": {},", go_quoted(&operator_message)),
        ] {
            let failures = PastedFailures::parse(&text, PastedLogLines::Classify).failures;
            assert_eq!(failures.iter().map(|failure| failure.class).collect::<Vec<_>>(), [*class], "{text}");
            assert!(failures[0].subjects.iter().any(|own| own.name == *subject), "{text}: {:?}", failures[0].subjects);
            assert_eq!(failures[0].node.is_some(), text.contains("a-0.example.com"), "{text}");
        }
    }
}

#[test]
fn a_failed_undo_is_not_taken_for_the_cause() {
    let message = "error rolling back files writes: [open /etc/a: read-only file system, failed to do something new]";
    assert_eq!(FailureMessage::parse(message, MessageAuthor::Node).class, Unclassified);
}

#[test]
fn a_terminal_may_cut_a_message_inside_its_words() {
    let message = format!(
        "unexpected on-disk state validating against {RENDER}: missing expected kernel arguments: [hugepagesz=1G default_hugepagesz=1G isolcpus=1-3]"
    );
    let lines: Vec<_> = message.as_bytes().chunks(60).map(String::from_utf8_lossy).collect();
    let failures = PastedFailures::parse(&lines.join("\n"), PastedLogLines::Classify).failures;
    assert_eq!((failures[0].class, failures[0].subjects.len()), (KargsMissing, 3));
}

#[test]
fn messages_on_successive_lines_are_told_apart() {
    let text =
        "content mismatch for file \"/etc/a\"\ncould not stat file \"/etc/b\": lstat: no such file\nWe have no idea.";
    let failures = PastedFailures::parse(text, PastedLogLines::Classify).failures;
    assert_eq!(failures.iter().map(|failure| failure.class).collect::<Vec<_>>(), [DiskDrift, FileMissing]);
    assert!(!failures[1].text.contains("idea"));
}

#[test]
fn a_logged_diff_of_a_file_is_dropped() {
    for diff in [" (-want +got):\n- CANARY", ": CANARY", "\nA: CANARY"] {
        for path in ["\"/var/lib/kubelet/config.json\"", "/var/lib/kubelet/config.json"] {
            let failure =
                FailureMessage::parse(&format!("content mismatch for file {path}{diff}"), MessageAuthor::Unknown);
            assert!(!failure.text.contains("CANARY"), "{}", failure.text);
            assert_eq!(
                (failure.subjects[0].role, failure.subjects[0].name.for_parsing()),
                (FailureSubjectRole::Path, "/var/lib/kubelet/config.json")
            );
        }
    }
}

#[test]
fn prose_and_the_troubles_of_others_are_no_failures() {
    let text = "The drain of our sink is blocked, and we have no space left on device A.\n\n\
        Back-off pulling image \"example.com/a\": pinging container registry example.com: unauthorized";
    assert_eq!(PastedFailures::parse(text, PastedLogLines::Classify).failures, []);
}
