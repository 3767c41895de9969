//! These tests read pasted diffs in each format, whole and as a ticket mangles them.

use super::*;
use crate::diff::change::{ChangeOp, DetailSubject};

/// Returns each change in the diff as its target, with the operations and subjects of its details.
fn changes_in(text: &str) -> Vec<(String, Vec<(ChangeOp, DetailSubject)>)> {
    let patch = read(text, "paste", DiffOptions::default()).unwrap();
    let summary = |change: &crate::diff::change::SpecChange| {
        let details = change.details.iter().filter(|detail| detail.is_difference());
        (change.target.to_string(), details.map(|detail| (detail.op, detail.subject)).collect())
    };
    patch.comparison.changes.iter().map(summary).collect()
}

fn targets_in(text: &str) -> Vec<String> {
    changes_in(text).into_iter().map(|(target, _)| target).collect()
}

fn fold_into_prose(text: &str) -> String {
    format!("It gives: ``` {} ``` so - I think - that is it.", text.split_whitespace().collect::<Vec<_>>().join(" "))
}

const UNIFIED: &str = "\
--- a.yaml
+++ b.yaml
@@ -3,3 +3,3 @@
-  name: rendered-master-0123456789abcdef0123456789abcdef
+  name: rendered-master-ffffffffffffffffffffffffffffffff
@@ -10,7 +10,7 @@
         mode: 420
         path: /etc/before
       - contents:
-          source: data:,A%3D1%0A
+          source: data:,A%3D2%0A
         mode: 420
         path: /etc/a.env
       - contents:
";

#[test]
fn a_unified_diff_is_read_with_its_paths_and_names() {
    let indented: String = UNIFIED.lines().map(|line| format!("    {line}\r\n")).collect();
    for text in [UNIFIED.to_owned(), fold_into_prose(UNIFIED), indented] {
        assert_eq!(
            changes_in(&text),
            [("/etc/a.env".to_owned(), vec![(ChangeOp::Changed, DetailSubject::Setting)])],
            "{text}"
        );
        assert!(read(&text, "", DiffOptions::default()).unwrap().names[1].as_ref().unwrap().ends_with("ffff"));
    }
}

#[test]
fn the_path_of_a_neighbour_is_not_taken() {
    let cut = UNIFIED.split("         mode: 420\n         path: /etc/a.env").next().unwrap();
    assert_eq!(targets_in(cut), ["unnamed file 1"]);
    assert_eq!(targets_in(&fold_into_prose(cut)), ["unnamed file 1"]);
    let path_first =
        "@@ -1 +1 @@\n - path: /etc/a\n   contents:\n-    source: data:,a\n+    source: data:,b\n - path: /etc/b\n";
    assert_eq!(targets_in(path_first), ["/etc/a"]);
}

#[test]
fn a_normal_diff_keeps_its_hunks_apart() {
    let text = "\
5c5
<   uid: a
---
>   uid: b
20c20
<           source: data:,
---
>           source: data:,%5B%5Bregistry%5D%5D%0Alocation%20%3D%20%22a.example%22%0A
30a31,34
>       - contents:
>           source: data:,new
>         mode: 420
>         path: /etc/new
90c94
<   osImageURL: a.example/os:1
---
>   osImageURL: a.example/os:2
";
    for text in [text.to_owned(), fold_into_prose(text)] {
        assert_eq!(targets_in(&text), ["unnamed file 1 (registries)", "/etc/new", "other lines of the diff"], "{text}");
        assert_eq!(changes_in(&text)[2].1.len(), 2, "only the image is left over");
    }
}

#[test]
fn indented_and_compact_json_are_read() {
    let indented = "@@ -1 +1 @@\n {\n   \"contents\": {\n-    \"source\": \"data:,a\"\n+    \"source\": \"data:,b\"\n   },\n   \"path\": \"/etc/a\"\n },\n";
    assert_eq!(targets_in(indented), ["/etc/a"]);
    let config = |fips| format!(r#"{{"spec":{{"config":{{"ignition":{{"version":"3.2.0"}}}},"fips":{fips}}}}}"#);
    assert_eq!(targets_in(&format!("1c1\n< {}\n---\n> {}\n", config(false), config(true))), ["fips"]);
}

#[test]
fn the_daemons_own_diff_is_decoded() {
    let text = "\
Bootstrap generated MC rendered-master-0123456789abcdef0123456789abcdef vs In-cluster generated MC rendered-master-ffffffffffffffffffffffffffffffff diffs:
Granular diff:
 &{osUpdate:false files:true}
Raw diff:
  v1.MachineConfigSpec{
  \tConfig: runtime.RawExtension{
  \t\tRaw: bytes.Join({
  \t\t\t... // 900 identical bytes
  \t\t\t\"0AHTTP_PROXY%3Dhttp%3A%2F%2Fp.example%0ANO_PROXY%3D.svc\",
+\u{a0}\t\t\t\"%2C.corp.example\",
  \t\t\t`%0A\"},\"mode\":420,\"overwrite\":true,\"path\":\"/etc/mco/proxy.env\"},{`,
  \t\t\t... // 70 identical bytes
  \t\t}, \"\"),
  \t},
  }
";
    assert_eq!(
        changes_in(text),
        [("/etc/mco/proxy.env".to_owned(), vec![(ChangeOp::Added, DetailSubject::NoProxyEntry)])]
    );
}

#[test]
fn prose_and_configs_are_no_diffs() {
    for text in [
        "a < b --- c > d",
        "files:\n- contents:\n    source: data:,a\n---\n- path: /b\n",
        "5c5\n< uid: a\n---\n> uid: b\n",
    ] {
        assert!(read(text, "", DiffOptions::default()).is_none(), "{text}");
    }
}
