//! This file reads the templates from a folder.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use super::{CollectedFiles, TemplateFiles, marks_root, no_templates_error};
use crate::model::limits::{InputLimit, NESTING};
use crate::model::names::TEMPLATED_POOLS;

/// Where the templates may lie below the given folder: in it, in a source tree, or in the operator's image.
const ROOT_CANDIDATES: [&str; 3] = ["", "templates", "etc/mcc/templates"];

pub fn read(path: &Path) -> io::Result<TemplateFiles> {
    fs::read_dir(path)?;
    let root = ROOT_CANDIDATES
        .into_iter()
        .map(|place| path.join(place))
        .find(|root| is_root(root))
        .ok_or_else(no_templates_error)?;
    let mut collected = CollectedFiles::default();
    walk(&root, "", &mut collected)?;
    Ok(TemplateFiles::new(root.display().to_string().trim_end_matches('/'), collected.entries))
}

fn is_root(folder: &Path) -> bool {
    TEMPLATED_POOLS.into_iter().any(|role| {
        let mut entries = fs::read_dir(folder.join(role)).into_iter().flatten().flatten();
        entries.any(|entry| marks_root(role, &entry.file_name().to_string_lossy()) && entry.path().is_dir())
    })
}

/// Collects all that is below `folder`. Like the operator, it follows a link to a file, but none to a folder.
fn walk(folder: &Path, prefix: &str, collected: &mut CollectedFiles) -> io::Result<()> {
    if prefix.matches('/').count() > NESTING {
        return Err(io::Error::other(InputLimit::Nesting));
    }
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = format!("{prefix}{}", entry.file_name().to_string_lossy());
        let with_path = |error: io::Error| io::Error::other(format!("{path}: {error}"));
        if path == ".git" {
            continue;
        } else if entry.file_type()?.is_dir() {
            collected.add(format!("{path}/"), &mut io::empty())?;
            walk(&entry.path(), &format!("{path}/"), collected)?;
        } else if entry.path().is_file() {
            collected.add(path.clone(), &mut File::open(entry.path()).map_err(with_path)?).map_err(with_path)?;
        } else {
            return Err(with_path(io::Error::other("neither a file nor a folder")));
        }
    }
    Ok(())
}
