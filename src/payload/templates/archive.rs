//! This file reads the templates from an archive of their folder, of a source tree or of an image's layer.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use super::{CollectedFiles, TEMPLATE_KINDS, TemplateFiles, is_config_name, marks_root, no_templates_error};
use crate::input::archive::{self, ArchiveEntry, ArchiveEntryKind, ContainerFormat};
use crate::model::limits::{ARCHIVE_DEPTH, InputLimit};

/// The number of leading bytes that is enough to recognise a tar archive.
const HEAD_BYTES: u64 = 512;

/// Reads the templates below the shallowest root of a template tree in the archive.
pub fn read(path: &Path) -> io::Result<TemplateFiles> {
    let mut collected = CollectedFiles::default();
    let mut links = Vec::new();
    unpack(&mut File::open(path)?, 0, &mut |entry, content| {
        let parts: Vec<&str> = entry.path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        // The root is known only at the end, so all that could lie below one is kept.
        if !parts.iter().any(|part| *part == "common" || is_config_name(part)) {
            return Ok(());
        }
        let is_template = parts.iter().any(|part| TEMPLATE_KINDS.contains(part));
        match entry.kind {
            ArchiveEntryKind::File if is_template => collected.add(parts.join("/"), content),
            ArchiveEntryKind::File => collected.add(parts.join("/"), &mut io::empty()),
            ArchiveEntryKind::Directory => collected.add(parts.join("/") + "/", &mut io::empty()),
            _ => {
                links.push(parts.join("/"));
                collected.add(parts.join("/"), &mut io::empty())
            }
        }
    })?;
    let roots = collected.entries.iter().filter_map(|(path, _)| template_root(path));
    let root = roots.min_by_key(|root| (root.matches('/').count(), *root)).ok_or_else(no_templates_error)?.to_owned();
    let is_template_link =
        |link: &&String| link.starts_with(&root) && link.split('/').any(|part| TEMPLATE_KINDS.contains(&part));
    if let Some(link) = links.iter().find(is_template_link) {
        return Err(io::Error::other(format!("{link} is a link; unpack the archive and give the folder")));
    }
    let below_root =
        collected.entries.into_iter().filter_map(|(path, bytes)| Some((path.strip_prefix(&root)?.to_owned(), bytes)));
    Ok(TemplateFiles::new(format!("{}!/{root}", path.display()).trim_end_matches('/'), below_root.collect()))
}

/// Returns the part of `path` before a pair of folders such as `worker/00-worker`. It is empty or ends in a slash.
fn template_root(path: &str) -> Option<&str> {
    let parts: Vec<&str> = path.split('/').collect();
    // The third part of each window shows that the first two are folders.
    let root_depth = parts.windows(3).position(|window| marks_root(window[0], window[1]))?;
    let root_length: usize = parts[..root_depth].iter().map(|part| part.len() + 1).sum();
    Some(&path[..root_length])
}

/// Calls `visit` for each entry of the archive in `reader`. `depth` counts the layers of compression removed so far.
fn unpack(
    reader: &mut dyn Read,
    depth: usize,
    visit: &mut dyn FnMut(&ArchiveEntry, &mut dyn Read) -> io::Result<()>,
) -> io::Result<()> {
    let mut head = Vec::new();
    (&mut *reader).take(HEAD_BYTES).read_to_end(&mut head)?;
    let container = archive::sniff(&head);
    let mut stream = io::BufReader::new(Cursor::new(head).chain(reader));
    match container {
        _ if depth > ARCHIVE_DEPTH => Err(io::Error::other(InputLimit::ArchiveDepth)),
        Some(ContainerFormat::Compressed(codec)) => unpack(&mut archive::decompress(codec, stream), depth + 1, visit),
        Some(ContainerFormat::Archive(kind)) => archive::visit_entries(kind, &mut stream, visit),
        _ => Err(io::Error::other("neither a folder, an archive nor a git repository")),
    }
}
