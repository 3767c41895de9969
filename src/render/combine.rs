//! This file combines a pool's sources into the fields of one spec, as the operator's `MergeMachineConfigs` does.

use std::collections::HashSet;

use super::images::OsImages;
use super::merge::merge;
use super::refusal::{FieldFault, Refusal, RefusalKind};
use super::source::PreparedSource;
use super::spec_fields::{EXTENSIONS_IMAGE, KERNEL_ARGUMENTS, OS_IMAGE, SPEC_FIELDS};
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tree::JsonTree;

/// Returns the rendered spec of `sources`, which are in merge order.
pub fn combine(sources: &[&PreparedSource], images: &OsImages, release: Release) -> Result<JsonTree, Box<Refusal>> {
    let mut spec = JsonTree::map([
        ("config", merge(sources.iter().map(|source| source.converted.config.as_ref()), release)),
        (OS_IMAGE, last_image_override(sources, OS_IMAGE, release).unwrap_or(&images.os).into()),
        (KERNEL_ARGUMENTS, kernel_arguments(sources, release)),
        ("fips", is_fips_enabled(sources, release).into()),
        ("kernelType", kernel_type(sources, release)?.into()),
        ("extensions", JsonTree::list(concatenated_items(sources, "extensions"))),
        (
            EXTENSIONS_IMAGE,
            last_image_override(sources, EXTENSIONS_IMAGE, release).unwrap_or(&images.extensions).into(),
        ),
    ]);
    for field in SPEC_FIELDS.iter().filter(|field| !field.exists_in(release)) {
        spec.remove(field.name);
    }
    Ok(spec)
}

fn last_image_override<'a>(sources: &[&'a PreparedSource], field: &str, release: Release) -> Option<&'a str> {
    sources.iter().rev().find_map(|source| source.image_override(field, release))
}

/// Returns the items of the list `field` of all sources. Go reads a null item as an empty string.
fn concatenated_items<'a>(sources: &'a [&PreparedSource], field: &'a str) -> impl Iterator<Item = JsonTree> + 'a {
    let items = sources.iter().flat_map(move |source| source.spec().get(field).items());
    items.map(|item| if item.is_null() { "".into() } else { item.clone() })
}

fn kernel_arguments(sources: &[&PreparedSource], release: Release) -> JsonTree {
    let from_ignition = sources.iter().flat_map(|source| source.converted.kernel_arguments.iter().cloned());
    let all = concatenated_items(sources, KERNEL_ARGUMENTS).chain(from_ignition);
    if !release.has(ReleaseFeature::DROPS_REPEATED_KERNEL_ARGUMENTS) {
        return JsonTree::list(all);
    }
    let mut seen = HashSet::new();
    let mut first_occurrences = Vec::new();
    for argument in all {
        if seen.insert(argument.text().to_owned()) {
            first_occurrences.push(argument);
        }
    }
    JsonTree::list(first_occurrences)
}

/// Whether any source turns FIPS on. Older releases overlook the first source, or those after a realtime kernel.
fn is_fips_enabled(sources: &[&PreparedSource], release: Release) -> bool {
    let mut counted = sources;
    if release.has(ReleaseFeature::FIPS_STOPS_AT_REALTIME)
        && let Some(realtime) = sources.iter().position(|source| source.spec().get("kernelType").text() == "realtime")
    {
        counted = &sources[..=realtime];
    }
    let skipped = usize::from(release.has(ReleaseFeature::FIPS_IGNORES_FIRST_CONFIG));
    counted.iter().skip(skipped).any(|source| source.spec().get("fips").is_true())
}

/// Returns the last kernel type other than `default`, since a later `default` undoes nothing. Such a kernel is refused
/// together with the `kernel-devel` extension.
fn kernel_type<'a>(sources: &[&'a PreparedSource], release: Release) -> Result<&'a str, Box<Refusal>> {
    let mut named = sources.iter().map(|source| source.spec().get("kernelType").text());
    let Some(kernel) = named.rfind(|name| matches!(*name, "realtime" | "64k-pages")) else { return Ok("default") };
    if !release.has(ReleaseFeature::EXTENSIONS) {
        return Ok(kernel);
    }
    for source in sources {
        if let Some(tree) = source.spec().get("extensions").items().iter().find(|tree| tree.text() == "kernel-devel") {
            let rule = format!("kernel-devel cannot be installed with the {kernel} kernel that this pool has");
            return Err(Box::new(
                FieldFault::new(RefusalKind::Extension, "spec.extensions", tree.line, rule).in_object(&source.object),
            ));
        }
    }
    Ok(kernel)
}
