//! Templates in a folder.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use super::{CollectedFiles, TemplateFiles, marks_root, no_templates};
use crate::model::limits::{InputLimit, NESTING};
use crate::model::names::TEMPLATED_POOLS;

/// Where they lie in a source tree, and in the operator's image.
const PLACES: [&str; 3] = ["", "templates", "etc/mcc/templates"];

pub fn read(path: &Path) -> io::Result<TemplateFiles> {
    fs::read_dir(path)?;
    let root = PLACES.into_iter().map(|place| path.join(place)).find(|root| is_root(root)).ok_or_else(no_templates)?;
    let mut gathered = CollectedFiles::default();
    walk(&root, "", &mut gathered)?;
    Ok(TemplateFiles::new(root.display().to_string().trim_end_matches('/'), gathered.entries))
}

fn is_root(folder: &Path) -> bool {
    TEMPLATED_POOLS.into_iter().any(|role| {
        let mut entries = fs::read_dir(folder.join(role)).into_iter().flatten().flatten();
        entries.any(|entry| marks_root(role, &entry.file_name().to_string_lossy()) && entry.path().is_dir())
    })
}

/// Like the operator, it follows a link to a file, and none to a folder.
fn walk(folder: &Path, prefix: &str, gathered: &mut CollectedFiles) -> io::Result<()> {
    if prefix.matches('/').count() > NESTING {
        return Err(io::Error::other(InputLimit::Nesting));
    }
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = format!("{prefix}{}", entry.file_name().to_string_lossy());
        let located = |error: io::Error| io::Error::other(format!("{path}: {error}"));
        if path == ".git" {
            continue;
        } else if entry.file_type()?.is_dir() {
            gathered.add(format!("{path}/"), &mut io::empty())?;
            walk(&entry.path(), &format!("{path}/"), gathered)?;
        } else if entry.path().is_file() {
            gathered.add(path.clone(), &mut File::open(entry.path()).map_err(located)?).map_err(located)?;
        } else {
            return Err(located(io::Error::other("neither a file nor a folder")));
        }
    }
    Ok(())
}
