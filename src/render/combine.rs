//! How a pool's sources combine into the fields of one spec.

use std::collections::HashSet;

use super::images::OsImages;
use super::merge::merge;
use super::refusal::{Fault, Ground, Refusal};
use super::source::Source;
use super::spec_fields::{EXTENSIONS_IMAGE, KERNEL_ARGUMENTS, OS_IMAGE, SPEC_FIELDS};
use crate::model::release::{Feature, Release};
use crate::model::tree::Tree;

/// The rendered spec of `sources`, which are in merge order.
pub fn combine(sources: &[&Source], images: &OsImages, release: Release) -> Result<Tree, Box<Refusal>> {
    let image = |field, default: &str| {
        sources.iter().rev().find_map(|source| source.image(field, release)).unwrap_or(default).into()
    };
    let mut spec = Tree::map([
        ("config", merge(sources.iter().map(|source| source.converted.config.as_ref()), release)),
        (OS_IMAGE, image(OS_IMAGE, &images.os)),
        (KERNEL_ARGUMENTS, kernel_arguments(sources, release)),
        ("fips", fips(sources, release).into()),
        ("kernelType", kernel_type(sources, release)?.into()),
        ("extensions", Tree::list(concatenated(sources, "extensions"))),
        (EXTENSIONS_IMAGE, image(EXTENSIONS_IMAGE, &images.extensions)),
    ]);
    for field in SPEC_FIELDS.iter().filter(|field| !field.exists_in(release)) {
        spec.remove(field.name);
    }
    Ok(spec)
}

fn concatenated<'a>(sources: &'a [&Source], field: &'a str) -> impl Iterator<Item = Tree> + 'a {
    let items = sources.iter().flat_map(move |source| source.spec().get(field).items());
    items.map(|item| if item.is_null() { "".into() } else { item.clone() })
}

fn kernel_arguments(sources: &[&Source], release: Release) -> Tree {
    let from_ignition = sources.iter().flat_map(|source| source.converted.kernel_arguments.iter().cloned());
    let (mut seen, keeps_repeats) = (HashSet::new(), !release.has(Feature::DROPS_REPEATED_KERNEL_ARGUMENTS));
    let all = concatenated(sources, KERNEL_ARGUMENTS).chain(from_ignition);
    Tree::list(all.filter(|argument| keeps_repeats || seen.insert(argument.text().to_owned())))
}

fn fips(sources: &[&Source], release: Release) -> bool {
    let realtime = sources.iter().position(|source| source.spec().get("kernelType").text() == "realtime");
    let counted =
        realtime.filter(|_| release.has(Feature::FIPS_STOPS_AT_REALTIME)).map_or(sources.len(), |index| index + 1);
    let skipped = usize::from(release.has(Feature::FIPS_IGNORES_FIRST_CONFIG));
    sources[..counted].iter().skip(skipped).any(|source| source.spec().get("fips").is_true())
}

/// A later `default` undoes nothing.
fn kernel_type<'a>(sources: &[&'a Source], release: Release) -> Result<&'a str, Box<Refusal>> {
    let mut named = sources.iter().map(|source| source.spec().get("kernelType").text());
    let Some(kernel) = named.rfind(|name| matches!(*name, "realtime" | "64k-pages")) else { return Ok("default") };
    for source in sources.iter().filter(|_| release.has(Feature::EXTENSIONS)) {
        if let Some(tree) = source.spec().get("extensions").items().iter().find(|tree| tree.text() == "kernel-devel") {
            let rule = format!("kernel-devel cannot be installed with the {kernel} kernel that this pool has");
            return Err(Box::new(Fault::new(Ground::Extension, "spec.extensions", tree.line, rule).of(&source.object)));
        }
    }
    Ok(kernel)
}
