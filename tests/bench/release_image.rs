//! `check` of an install with a release image on disk whose operator image has 500 MB, at first and from the cache.

#[allow(dead_code, reason = "the tests use more of it")]
#[path = "../cli/release_image/builder.rs"]
mod builder;

use std::fs;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::measure::{Goal, Scratch, median, row};
use builder::{DiskLayout, Files, ImageSet, below, blob_path, layer, release_manifests, text_file};

const VERSION: &str = "4.18.7";
const INSTALL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/install-dir");
const LAYERS: usize = 5;
/// So many files of a megabyte compress to about 100 MB.
const FILES_IN_LAYER: usize = 220;
/// With 25 KB each, these stand for the other operators' manifests in a release.
const OTHER_MANIFESTS: usize = 800;

/// Returns a megabyte of words, some new and some repeated, which compresses about as well as a program does.
fn program_like_bytes() -> Vec<u8> {
    let mut bytes: Vec<u8> = Vec::new();
    for number in 0_u32.. {
        let noise = <sha2::Sha256 as sha2::Digest>::digest(number.to_le_bytes());
        bytes.extend(&noise[..6]);
        let start = bytes.len().saturating_sub(12 + usize::from(noise[6]) * 64);
        bytes.extend_from_within(start..bytes.len().min(start + 12));
        if bytes.len() >= 1_000_000 {
            break;
        }
    }
    bytes
}

fn other_manifests() -> Files {
    let schema = "    description: A field of an invented resource, for a benchmark.\n".repeat(375);
    let text = format!("apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nspec:\n{schema}");
    (0..OTHER_MANIFESTS).map(|number| text_file(&format!("0000_50_{number}.yaml"), &text)).collect()
}

/// Returns the invented templates without their lines for an on-premises platform, which this install does not have.
fn templates_for_no_platform() -> Files {
    let mut files = crate::templates::invented_tree();
    for (_, bytes) in &mut files {
        let text = String::from_utf8_lossy(bytes).into_owned();
        *bytes = text.split_inclusive('\n').filter(|line| !line.contains("onPrem")).collect::<String>().into();
    }
    files
}

/// Writes the release as an OCI layout, and returns the paths of the operator's layers.
fn write_release(scratch: &Scratch) -> Result<Vec<String>> {
    let program = program_like_bytes();
    let large_layer = |index: usize| {
        let files: Files =
            (0..FILES_IN_LAYER).map(|file| (format!("usr/bin/{index}-{file}"), program.clone())).collect();
        layer(&files)
    };
    let templates = layer(&below("etc/mcc/templates", templates_for_no_platform()));
    let mut images = ImageSet::default();
    let operator = images.add_image("operator", json!({}), (0..LAYERS).map(large_layer).chain([templates]));
    let listed = [("machine-config-operator", format!("example.com/parts@{}", operator.digest))];
    images.add_release("release", VERSION, [release_manifests(VERSION, &listed), other_manifests()].concat());
    for (path, bytes) in below("oci", images.lay_out(DiskLayout::Oci)) {
        scratch.write(&path, bytes)?;
    }
    Ok(operator.layers.iter().map(|digest| format!("oci/{}", blob_path(DiskLayout::Oci, digest))).collect())
}

pub fn benchmark(scratch: &Scratch) -> Result<()> {
    let layers = write_release(scratch)?;
    let bytes: f64 = layers.iter().map(|path| scratch.size(path)).sum::<Result<_>>()?;
    let test_layers: Vec<&str> = ["-t"].into_iter().chain(layers.iter().map(String::as_str)).collect();
    let gzip_time = scratch.program("gzip", &test_layers, 0).time(1)?;

    let check = scratch.mclens(&["check", INSTALL, "--release-image", "oci"], 0);
    ensure!(String::from_utf8(check.output()?.stdout)?.contains("rendered-master-"), "check gave no name");
    let cached_time = check.time(11)?;
    let empty_the_cache = || fs::remove_dir_all(scratch.path(".cache"));
    let first_time = median(3, || {
        empty_the_cache()?;
        check.output().map(drop)
    })?;
    row("size of the operator's image", bytes / 1e6, "MB", Goal::None);
    row("mclens check, from the cache", cached_time, "s", Goal::AtMost(0.3));
    row("mclens check, with an empty cache", first_time, "s", Goal::None);
    row("against gzip -t", first_time / gzip_time, "times", Goal::AtMost(1.3));
    empty_the_cache()?;
    check.report_memory(Goal::AtMost(100.0))
}
