//! A MachineOSConfig that the API server refuses.

use serde_json::{Value, json};

use crate::support::objects::object;
use crate::support::{CommandOutput, Sandbox};

fn valid_v1() -> Value {
    let spec = json!({
        "machineConfigPool": {"name": "worker"},
        "imageBuilder": {"imageBuilderType": "Job"},
        "renderedImagePushSpec": "registry.example.com:5000/os/worker:latest",
        "renderedImagePushSecret": {"name": "push"},
        "containerFile": [{"content": "FROM configs"}],
    });
    object("machineconfiguration.openshift.io/v1", "MachineOSConfig", "worker", spec)
}

fn valid_alpha() -> Value {
    let inputs = json!({
        "imageBuilder": {},
        "renderedImagePushspec": "image-registry.openshift-image-registry.svc:5000/os/worker:latest",
        "renderedImagePushSecret": {"name": "push"},
        "baseImagePullSecret": {"name": "pull"},
    });
    let spec = json!({"machineConfigPool": {"name": "worker"}, "buildInputs": inputs});
    object("machineconfiguration.openshift.io/v1alpha1", "MachineOSConfig", "layered", spec)
}

fn check(config: &Value, release: &str) -> CommandOutput {
    Sandbox::new().write_json("a.json", config).run(&format!("check a.json --release {release}"))
}

#[test]
fn each_rule_of_the_crd_is_reported() {
    check(&valid_v1(), "4.20").exits(0);
    let files = |architectures: &[&str]| -> Value {
        architectures.iter().map(|name| json!({"containerfileArch": name, "content": "a"})).collect()
    };
    for (key, value, said) in [
        ("machineConfigPool", json!({"name": "infra"}), "worker is not the name of its pool, infra"),
        ("machineConfigPool", Value::Null, "spec.machineConfigPool.name is missing"),
        ("imageBuilder", json!({"imageBuilderType": "PodImageBuilder"}), "imageBuilderType is not Job"),
        ("renderedImagePushSecret", json!({"name": "Push_Secret"}), "is not a lower-case DNS name"),
        ("baseImagePullSecret", json!({}), "spec.baseImagePullSecret.name is missing"),
        ("renderedImagePushSpec", json!("registry.example.com/os/worker"), "is not an image with a tag"),
        ("renderedImagePushSpec", json!("localhost/worker:1"), "is not an image with a tag"),
        ("containerFile", files(&["noarch"]), "not one of NoArch"),
        ("containerFile", files(&["AMD64", "AMD64"]), "a second entry for AMD64"),
        ("containerFile", files(&["AMD64", "ARM64", "S390X", "PPC64LE", "NoArch"]), "more than 4 entries"),
        ("containerFile", json!([{}]), "content is missing"),
        ("containerFile", json!([{"content": "a".repeat(4097)}]), "the limit is 4096"),
    ] {
        let mut config = valid_v1();
        config["spec"][key] = value;
        check(&config, "4.20").exits(1).says(said);
    }
}

#[test]
fn the_rules_follow_the_release_and_the_api_version() {
    let mut renamed = valid_v1();
    renamed["metadata"]["name"] = "layered".into();
    check(&renamed, "4.19").exits(0);
    check(&valid_v1(), "4.17").exits(1).says("only as v1alpha1");
    check(&valid_alpha(), "4.17").exits(0);
    check(&valid_alpha(), "4.19").exits(1).says("only as v1");
    for (key, value) in [
        ("renderedImagePushspec", json!("registry.example.com:5000/os/worker:latest")),
        ("baseOSImagePullspec", json!("registry.example.com/os/base:latest")),
        ("baseImagePullSecret", Value::Null),
    ] {
        let mut config = valid_alpha();
        config["spec"]["buildInputs"][key] = value;
        check(&config, "4.17").exits(1).says(&format!("spec.buildInputs.{key}"));
    }
}
