//! Release images on disk, the cache, `unpack`, and what contradicts an image.

use std::process::Stdio;

use serde_json::json;

use super::builder::{DiskLayout, ImageSet, blob_path, layer, release_manifests, text_file};
use super::{ImageSandbox, MadeUpRelease, VERSION, templates};
use crate::support::objects::object;
use crate::support::{CommandOutput, read_tree};

const COMPONENTS: &str = "example.com/parts";

fn sandbox_with_layout() -> (ImageSandbox, MadeUpRelease) {
    let made = MadeUpRelease::new(COMPONENTS);
    let sandbox = ImageSandbox::new();
    sandbox.write_images("oci", &made.images, DiskLayout::Oci);
    (sandbox, made)
}

#[test]
fn every_layout_gives_the_same_files_and_the_same_name() {
    let (sandbox, made) = sandbox_with_layout();
    sandbox.write_images("mirror", &made.images, DiskLayout::MirrorFolder);
    sandbox.write_images("home/.oc-mirror/.cache", &made.images, DiskLayout::RegistryStorage);
    sandbox.write("first/mirror_seq1_000000.tar", layer(&made.images.lay_out(DiskLayout::FirstOcMirror)));
    sandbox.write("oci.tar", layer(&made.images.lay_out(DiskLayout::Oci)));
    let storage = made.images.lay_out(DiskLayout::RegistryStorage);
    let (earlier, later) = storage.split_at(4);
    sandbox.write("second/mirror_000001.tar", layer(earlier)).write("second/mirror_000002.tar", layer(later));
    sandbox.write_all("by-hand", made.unpacked());
    let name = sandbox.render_name("by-hand");

    let sources =
        ["oci", "oci.tar", "mirror", "home", "home/.oc-mirror/.cache", "first", "second/mirror_000002.tar", "by-hand"];
    for source in sources {
        sandbox.mclens(&format!("unpack {source} --to out --force")).exits(0).says("Unpacked release 4.18.7");
        assert_eq!(read_tree(&sandbox.path("out")), made.unpacked(), "{source}");
        assert_eq!(sandbox.render_name(source), name, "{source}");
        sandbox.write("cache/placeholder", "").remove("cache");
    }
    sandbox.remove("second/mirror_000001.tar");
    sandbox.mclens("unpack second --to other").exits(2).warns("is missing").warns("the earlier ones too");
}

#[test]
fn a_damaged_image_is_an_error_and_nothing_is_written() {
    let made = MadeUpRelease::new(COMPONENTS);
    let flip_a_bit: fn(&mut Vec<u8>) = |bytes| bytes[4] ^= 1;
    let lengthen: fn(&mut Vec<u8>) = |bytes| bytes.push(0);
    let parts = [&made.operator.layers[0], &made.release.layers[1], &made.operator.digest, &made.release.digest];
    for digest in parts {
        for damage in [Some(flip_a_bit), Some(lengthen), None] {
            let sandbox = ImageSandbox::new();
            sandbox.write_images("oci", &made.images, DiskLayout::Oci);
            let path = format!("oci/{}", blob_path(DiskLayout::Oci, digest));
            let mut bytes = made.images.blobs[digest].clone();
            let cause = if let Some(damage) = damage {
                damage(&mut bytes);
                sandbox.write(&path, bytes);
                "does not match its digest"
            } else {
                sandbox.remove(&path);
                "is missing"
            };
            sandbox.mclens("unpack oci --to out").exits(2).warns(digest).warns(cause);
            assert!(!sandbox.path("out").exists());
        }
    }
}

#[test]
fn a_layer_that_is_oversized_or_leads_elsewhere_is_refused() {
    let entry = |path: &str, kind, size| {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        header.set_entry_type(kind);
        header.set_size(size);
        header.set_cksum();
        [header.as_bytes().as_slice(), &[0; 1024]].concat()
    };
    for (tar, cause) in [
        (entry("usr/bin/large", tar::EntryType::Regular, 9 << 30), "over the limit of 8 GiB"),
        (entry("etc/mcc/templates/../../../../a", tar::EntryType::Regular, 0), "leads out of its folder"),
        (entry("etc/mcc/templates/a", tar::EntryType::Symlink, 0), "it is a link"),
        (layer(&[text_file("etc/os-release", "")]), "gave no templates"),
    ] {
        let mut images = ImageSet::default();
        let operator = images.add_image("operator", json!({}), [tar]);
        let listed = [("machine-config-operator", format!("{COMPONENTS}@{}", operator.digest))];
        images.add_release("release", VERSION, release_manifests(VERSION, &listed));
        let sandbox = ImageSandbox::new();
        sandbox.write_images("oci", &images, DiskLayout::Oci).mclens("unpack oci --to out").exits(2).warns(cause);
    }
}

#[test]
fn what_is_no_release_image_is_named_as_such() {
    let sandbox = ImageSandbox::new();
    sandbox.write("images.tar.gz", crate::support::pack::gzip(b"")).write("half/release-manifests/a.yaml", "");
    for (source, cause) in [
        ("4.18.7", "no such file or folder"),
        ("install", "holds no release image"),
        ("images.tar.gz", "compressed archive"),
        ("half", "no release-manifests/image-references"),
        ("auto", "the inputs name no release image"),
    ] {
        sandbox.mclens(&format!("check install --release-image {source}")).exits(2).warns(source).warns(cause);
    }
}

#[test]
fn the_version_or_a_digest_chooses_among_several_releases() {
    let mut made = MadeUpRelease::new(COMPONENTS);
    let listed = [("machine-config-operator", format!("{COMPONENTS}@{}", made.operator.digest))];
    let next = made.images.add_release("next", "4.19.2", release_manifests("4.19.2", &listed));
    let sandbox = ImageSandbox::new();
    sandbox.write_images("mirror", &made.images, DiskLayout::MirrorFolder);
    sandbox.mclens("unpack mirror --to out").exits(2).warns("4.18.7, 4.19.2; choose one with --release");
    sandbox.mclens("unpack mirror --to out --release 4.19").exits(0).says("4.19.2");
    sandbox.mclens("check install --release-image mirror").exits(0).says("Release 4.18.7, from the release image");

    let mut manifests = release_manifests("4.19.2", &listed);
    manifests.push(text_file("only-here", ""));
    let other = made.images.add_release("other", "4.19.2", manifests);
    sandbox.write_images("mirror", &made.images, DiskLayout::MirrorFolder);
    sandbox.mclens("unpack mirror --to out --force --release 4.19").exits(2).warns(&other.digest);
    sandbox.mclens(&format!("unpack mirror@{} --to out --force", other.digest)).exits(0);
    assert!(sandbox.path("out/release-manifests/only-here").exists());

    // A list of both is one release, of which the first architecture is read.
    made.images.add_list("multi", &[("amd64", &next), ("arm64", &other)]);
    sandbox.write_images("mirror", &made.images, DiskLayout::MirrorFolder);
    sandbox.mclens("unpack mirror --to out --force --release 4.19").exits(0);
    assert!(!sandbox.path("out/release-manifests/only-here").exists());
}

#[test]
fn an_image_that_contradicts_the_inputs_is_an_error() {
    let (sandbox, _) = sandbox_with_layout();
    sandbox.copy("incident/must-gather", "dump");
    sandbox.write_all("templates", templates());
    sandbox
        .write_all("other", release_manifests(VERSION, &[("machine-config-operator", "example.com/a:1".to_owned())]));
    sandbox.mclens("check install --release-image oci --templates templates --release 4.18").exits(0);
    sandbox.write("templates/worker/00-worker/_base/files/role.yaml", "");
    for (arguments, cause) in [
        ("check install --release 4.19", "contradicts 4.19 from --release"),
        ("check install --release 4.18.6", "contradicts 4.18.6 from --release"),
        ("verify dump", "is version 4.18.7, which contradicts 4.16.3"),
        ("check install other/image-references", "contradicts the image list"),
        ("check install --templates templates", "they differ in worker/00-worker/_base/files/role.yaml"),
    ] {
        sandbox.mclens(&format!("{arguments} --release-image oci")).exits(2).warns(cause);
    }
    let mut with_default = sandbox.mclens_command("check install --release-image oci");
    CommandOutput::capture(with_default.env("MCLENS_TEMPLATES", "templates")).exits(0);
}

#[test]
fn an_image_of_another_architecture_or_digest_than_the_inputs_name_is_an_error() {
    let (sandbox, made) = sandbox_with_layout();
    let check_with_image_set = |image: String| {
        let spec = serde_json::json!({"releaseImage": image});
        sandbox.write_json("set.json", &object("hive.openshift.io/v1", "ClusterImageSet", "set", spec));
        sandbox.mclens("check install set.json --release-image oci")
    };
    check_with_image_set(format!("example.com/release@{}", made.release.digest)).exits(0);
    check_with_image_set(format!("example.com/release@{}", made.operator.digest)).exits(2).warns("its digest is");
    check_with_image_set(format!("example.com/release:{VERSION}-x86_64")).exits(0);
    check_with_image_set(format!("example.com/release:{VERSION}-aarch64")).exits(2).warns("inputs are for arm64");
    sandbox.edit("install/manifests/cluster-config.yaml", "name: master", "name: master\n      architecture: s390x");
    sandbox.mclens("check install --release-image oci").exits(2).warns("it is for amd64, and the inputs are for s390x");
}

#[test]
fn the_image_names_the_release_for_every_command() {
    let (sandbox, _) = sandbox_with_layout();
    let config = "install/openshift/99_openshift-machineconfig_99-master-ssh.yaml";
    sandbox.mclens(&format!("check {config} --release-image oci")).exits(0).says("release 4.18.7");
    sandbox.mclens(&format!("diff {config} {config} --release-image oci -o json")).exits(0).says("4.18.7");
}

#[test]
fn the_tuning_image_is_read_only_for_inputs_that_need_it() {
    let (sandbox, made) = sandbox_with_layout();
    sandbox.remove(&format!("oci/{}", blob_path(DiskLayout::Oci, &made.tuning.layers[0])));
    let check = || sandbox.mclens("check install --release-image oci");
    assert!(!check().exits(0).stderr.contains("tuning"));
    sandbox.edit(
        "install/manifests/cluster-infrastructure-02-config.yml",
        "\nstatus:\n",
        "\nstatus:\n  cpuPartitioning: AllNodes\n",
    );
    check().warns("no assets of the tuning operator");
    sandbox.mclens("unpack oci --to out").exits(0).says("performanceprofile/: not written");
}

#[test]
fn the_cache_spares_the_layers_and_repairs_itself() {
    let (sandbox, made) = sandbox_with_layout();
    let name = sandbox.render_name("oci");
    let entry = format!("cache/mclens/images/{}", made.operator.digest.replace(':', "-"));
    let template = format!("{entry}/templates/master/00-master/_base/files/role.yaml");
    let damages: [&dyn Fn() -> _; 3] = [&|| sandbox.write(&template, ""), &|| sandbox.remove(&template), &|| {
        sandbox.remove(&format!("{entry}/checksum"))
    }];
    for damage in damages {
        damage();
        sandbox.mclens("check install --release-image oci").exits(0).says(&name).warns("is damaged");
    }
    sandbox.remove(&format!("oci/{}", blob_path(DiskLayout::Oci, &made.operator.layers[2])));
    assert_eq!(sandbox.render_name("oci"), name);
    assert_eq!(sandbox.cache_entries().len(), 2);
}

#[test]
fn runs_may_overlap_and_may_lack_a_cache() {
    let (sandbox, made) = sandbox_with_layout();
    let start = |number| {
        let mut command = sandbox.mclens_command(&format!("unpack oci --to out{number}"));
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    for (number, run) in [0, 1, 2, 3].map(start).into_iter().enumerate() {
        assert!(!CommandOutput::from(run.wait_with_output().unwrap()).exits(0).stderr.contains("warning"));
        assert_eq!(read_tree(&sandbox.path(&format!("out{number}"))), made.unpacked());
    }
    assert_eq!(sandbox.cache_entries().len(), 3);

    sandbox.remove("cache").write("cache", "a file is in the way");
    sandbox.mclens("unpack oci --to out").exits(0).warns("cannot write the cache entry");
    sandbox.mclens("unpack oci --to out").exits(2).warns("--force");
}
