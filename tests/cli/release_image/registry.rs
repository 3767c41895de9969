//! The real `oc` against a real registry with TLS and a password, which `.ci/registry` starts on loopback.

use std::io::ErrorKind;
use std::net::TcpListener;

use serde_json::json;

use super::builder::DiskLayout;
use super::{ImageSandbox, MadeUpRelease};
use crate::support::objects::{base64, object};
use crate::support::{CommandOutput, read_tree};

/// The registry, a release that was pushed to it, and the place that the release names as its source.
struct MirroredRelease {
    sandbox: ImageSandbox,
    made: MadeUpRelease,
    /// The registry's host, and the namespace that this test has to itself.
    mirror: String,
    /// A port that only shows whether anything connects to it.
    source: TcpListener,
    certificate: String,
    pull_secret: String,
}

impl MirroredRelease {
    /// Pushes the release to `namespace/release-images`, and the operators to `namespace/release`.
    fn push(namespace: &str) -> Self {
        let setting = |name| std::env::var(name).expect("run this through .ci/registry");
        let host = setting("MCLENS_TEST_REGISTRY");
        let source = TcpListener::bind("127.0.0.1:0").unwrap();
        source.set_nonblocking(true).unwrap();
        let mut made = MadeUpRelease::new(&format!("{}/parts", source.local_addr().unwrap()));
        made.images.add_list("multi", &[("s390x", &made.release)]);

        let sandbox = ImageSandbox::new();
        let certificate = std::fs::read_to_string(setting("MCLENS_TEST_REGISTRY_CA")).unwrap();
        let pull_secret =
            json!({"auths": {&host: {"auth": base64(setting("MCLENS_TEST_REGISTRY_LOGIN"))}}}).to_string();
        sandbox.write_images("oci", &made.images, DiskLayout::Oci);
        sandbox.write("certificates/ca.crt", &certificate).write("logins.json", &pull_secret);
        let mirror = format!("{host}/{namespace}");
        for (name, repository) in
            [("release", "release-images"), ("multi", "release-images"), ("operator", "release"), ("tuning", "release")]
        {
            let mut push = sandbox.command("skopeo");
            push.args(["--insecure-policy", "copy", "--all", "--preserve-digests"]);
            push.args(["--dest-cert-dir", "certificates", "--dest-authfile", "logins.json"]);
            push.args([format!("oci:oci:{name}"), format!("docker://{mirror}/{repository}:{name}")]);
            CommandOutput::capture(&mut push).exits(0);
        }
        Self { sandbox, made, mirror, source, certificate, pull_secret }
    }

    fn run_trusting(&self, arguments: &str) -> CommandOutput {
        CommandOutput::capture(self.sandbox.mclens_command(arguments).env("SSL_CERT_FILE", "certificates/ca.crt"))
    }

    fn assert_source_was_not_contacted(&self) {
        assert_eq!(self.source.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    }
}

#[test]
#[ignore = "needs a registry, skopeo and oc"]
fn oc_pulls_by_tag_and_by_digest() {
    let pushed = MirroredRelease::push("direct");
    let sandbox = &pushed.sandbox;
    let unpack = |selector: &str| {
        let source = format!("{}/release-images{selector}", pushed.mirror);
        let output = pushed.run_trusting(&format!("unpack {source} --registry-config logins.json --to out --force"));
        output.exits(0);
        assert_eq!(read_tree(&sandbox.path("out")), pushed.made.unpacked(), "{selector}");
        output.stderr.matches("pulling: ").count()
    };
    let by_digest = format!("@{}", pushed.made.release.digest);
    // The operators' images are cached by the first pull, and the release image by the first pull by digest.
    assert_eq!([":release", ":release", ":multi", &by_digest, &by_digest].map(unpack), [3, 1, 1, 1, 0]);
    pushed.assert_source_was_not_contacted();
}

#[test]
#[ignore = "needs a registry, skopeo and oc"]
fn an_install_pulls_through_its_mirror_set_with_its_own_secret_and_ca() {
    let pushed = MirroredRelease::push("mirrored");
    let (sandbox, mirror) = (&pushed.sandbox, &pushed.mirror);
    let source = pushed.source.local_addr().unwrap();
    let rules = json!([
        {"source": format!("{source}/ocp"), "mirrors": [format!("{mirror}/empty"), format!("{mirror}/release-images")]},
        {"source": format!("{source}/parts"), "mirrors": [format!("{mirror}/release")]},
    ]);
    let mirror_set =
        object("config.openshift.io/v1", "ImageDigestMirrorSet", "a", json!({"imageDigestMirrors": rules}));
    let in_config_namespace = |kind: &str, name: &str, data| json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "namespace": "openshift-config"}, "data": data});
    let secret =
        in_config_namespace("Secret", "pull-secret", json!({".dockerconfigjson": base64(&pushed.pull_secret)}));
    let bundle = in_config_namespace("ConfigMap", "user-ca-bundle", json!({"ca-bundle.crt": pushed.certificate}));
    sandbox.write_json("install/manifests/image-digest-mirror-set.yaml", &mirror_set);
    sandbox.write_json("install/manifests/openshift-config-secret-pull-secret.yaml", &secret);
    sandbox.write_json("install/manifests/user-ca-bundle-config.yaml", &bundle);

    let image = format!("{source}/ocp@{}", pushed.made.release.digest);
    sandbox.mclens(&format!("unpack {image} --in install --to out")).exits(0).warns(&format!("from {mirror}/empty"));
    assert_eq!(read_tree(&sandbox.path("out")), pushed.made.unpacked());
    let login = base64(std::env::var("MCLENS_TEST_REGISTRY_LOGIN").unwrap());
    for (path, bytes) in read_tree(&sandbox.path("cache")) {
        assert!(!String::from_utf8_lossy(&bytes).contains(&login), "{path}");
    }
    assert_eq!(std::fs::read_dir(sandbox.path("tmp")).unwrap().count(), 0);

    sandbox.remove("cache");
    let render = |image: &str| sandbox.mclens(&format!("render install --pool master --release-image {image}"));
    assert_eq!(render(&image).exits(0).stdout, render("oci").exits(0).stdout);
    pushed.assert_source_was_not_contacted();
}

#[test]
#[ignore = "needs a registry, skopeo and oc"]
fn a_real_failure_has_its_cause() {
    let pushed = MirroredRelease::push("failing");
    let unpack = |rest: &str| format!("unpack --to out {}/{rest}", pushed.mirror);
    let output = pushed.sandbox.mclens(&unpack("release-images:release --registry-config logins.json"));
    output.exits(2).warns("certificate is not trusted");
    let host = pushed.mirror.split('/').next().unwrap();
    pushed.sandbox.write_json("wrong.json", &json!({"auths": {host: {"auth": base64("example:CANARY")}}}));
    for (rest, cause) in [
        ("release-images:release", "refused the login"),
        ("release-images:release --registry-config wrong.json", "refused the login, which came from --registry-config"),
        ("release-images:absent --registry-config logins.json", "was not found there"),
        ("release:operator --registry-config logins.json", "so it is not a release image"),
    ] {
        pushed.run_trusting(&unpack(rest)).exits(2).warns(cause).keeps_secrets();
    }
    // This port accepts a connection and never answers.
    let silent = format!("unpack --to out {}/ocp:1 --pull-timeout 1", pushed.source.local_addr().unwrap());
    pushed.run_trusting(&silent).exits(2).warns("time limit of 1 s");
    assert!(!pushed.sandbox.path("out").exists());
}
