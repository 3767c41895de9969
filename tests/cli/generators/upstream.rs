//! The operator's real templates, which are not ours to ship. `MCLENS_OPERATOR` names a clone of its repository.

use std::fs;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::COMMIT;
use crate::corpus::corpus;
use crate::support::objects::object;
use crate::support::{Sandbox, column};

pub(super) fn repository() -> String {
    std::env::var("MCLENS_OPERATOR").expect("MCLENS_OPERATOR names a clone of openshift/machine-config-operator")
}

pub(super) fn digest(spec: &Value) -> String {
    let mut spec = spec.clone();
    spec.sort_all_objects();
    Sha256::digest(spec.to_string()).iter().map(|byte| format!("{byte:02x}")).collect()
}

#[test]
#[ignore = "needs the operator's repository"]
fn real_templates_give_the_operators_names() {
    let (sandbox, root, mut renders) = (Sandbox::new(), corpus("../generated/real-templates"), 0);
    for case in ["aws-proxy", "baremetal-dual-stack"].map(|name| root.join(name)) {
        let expected: Value = serde_json::from_slice(&fs::read(case.join("expected.json")).unwrap()).unwrap();
        for (release, answer) in expected.as_object().unwrap() {
            // An old render is what names the commit.
            let mut witness =
                object(super::OPERATOR_API, "MachineConfig", &format!("rendered-other-{}", "0".repeat(32)), json!({}));
            witness["metadata"]["annotations"] = json!({COMMIT: answer["commit"]});
            sandbox.write_json("witness.json", &witness);
            let inputs =
                format!("{0}/installer {1}/common/{release}.yaml witness.json", case.display(), root.display());
            for (pool, name) in answer["rendered"].as_object().unwrap() {
                let command = format!(
                    "render {inputs} --release {release} --templates {} --as bootstrap --pool {pool} --sources -o json",
                    repository()
                );
                let output = sandbox.run(&command);
                // These answers were made without the image policy that every real release brings from 4.21.
                let lacks_policy = release.as_str() >= "4.21";
                for source in output.exits(if lacks_policy { 3 } else { 0 }).json()["items"].as_array().unwrap() {
                    let name = source["metadata"]["name"].as_str().unwrap();
                    assert_eq!(digest(&source["spec"]), answer["sources"][name], "{name} of {command}");
                }
                output.warns(name.as_str().unwrap());
                renders += 1;
            }
        }
    }
    assert_eq!(renders, 44);
}

#[test]
#[ignore = "needs the operator's repository"]
fn a_real_clusters_template_configs_are_verified() {
    let command = format!("verify {} --templates {} -o json", corpus("clusters/vsphere-4.8").display(), repository());
    let report = Sandbox::new().run(&command).exits(0).json();
    let checks = column(&report["generated"], "name").into_iter().zip(column(&report["generated"], "status"));
    let stock: Vec<&str> = checks.filter(|(name, _)| name.starts_with('0')).map(|(_, status)| status).collect();
    assert_eq!(stock, ["verified"; 6]);
}
