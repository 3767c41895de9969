//! Walks one input, streaming through its archives and reading only the files that matter.

mod directory;
mod stream;

use std::path::Path;
use std::{fs, io};

use rayon::prelude::*;

use super::file::Unparsed;
use super::file::{File, Place};
use super::layout::Landmarks;
use super::problem::Problem;
use super::select::Interest;
use super::{Input, InputError, Options};

/// Files wait to be parsed together, on all cores, until they add up to this.
const BATCH_BYTES: usize = 8 << 20;

/// What one input held.
#[derive(Default)]
pub struct Harvest {
    pub name: String,
    pub is_live: bool,
    pub files: Vec<File>,
    pub problems: Vec<Problem>,
    pub landmarks: Landmarks,
}

pub fn harvest(input: &Input, index: usize, options: Options<'_>) -> Result<Harvest, InputError> {
    let mut walker =
        Walker { options, harvest: Harvest::default(), waiting: Vec::new(), waiting_bytes: 0, seen: (0, 0) };
    let place = |shown: &str, inner: &str| Place {
        shown: shown.into(),
        inner: inner.to_owned(),
        input: index,
        interest: Interest::Named,
    };
    match input {
        Input::Stdin => {
            walker.harvest.name = "standard input".to_owned();
            walker.read_or_report(&place("<stdin>", "stdin"), None, &mut io::stdin().lock());
        }
        Input::Live(cluster) => {
            (walker.harvest.name, walker.harvest.is_live) = ("--cluster".to_owned(), true);
            for (resource, json) in cluster.fetch()? {
                walker.read_or_report(&place(&format!("<cluster>/{resource}"), &resource), None, &mut json.as_slice());
            }
        }
        Input::Path(path) => {
            let unreadable = |cause| InputError::Unreadable { path: path.clone(), cause };
            let metadata = fs::metadata(path).map_err(unreadable)?;
            walker.harvest.name = path.display().to_string();
            let real = fs::canonicalize(path).unwrap_or_else(|_| path.clone());
            let name = path.file_name().or(real.file_name()).unwrap_or_default().to_string_lossy();
            let root = place(walker.harvest.name.trim_end_matches('/'), &name);
            if metadata.is_dir() {
                fs::read_dir(path).map_err(unreadable)?;
                walker.directory(path, &root, &mut real.ancestors().skip(1).map(Path::to_owned).collect());
            } else {
                let mut file = fs::File::open(path).map_err(unreadable)?;
                walker.read_or_report(&root, metadata.is_file().then_some(metadata.len()), &mut file);
            }
        }
    }
    walker.parse_waiting();
    walker.harvest.files.sort_by(|a, b| a.place.shown.cmp(&b.place.shown));
    Ok(walker.harvest)
}

struct Walker<'a> {
    options: Options<'a>,
    harvest: Harvest,
    waiting: Vec<Unparsed>,
    waiting_bytes: usize,
    /// Files and bytes.
    seen: (u64, u64),
}

impl Walker<'_> {
    fn report(&mut self, place: &Place, error: &io::Error) {
        self.harvest.problems.push(Problem::of_io(&place.shown, error));
    }

    fn count(&mut self, place: &Place, size: Option<u64>) {
        self.harvest.landmarks.note(&place.inner);
        self.seen = (self.seen.0 + 1, self.seen.1.saturating_add(size.unwrap_or(0)));
        if let Some(progress) = self.options.progress {
            progress(self.seen.0, self.seen.1);
        }
    }

    fn parse_waiting(&mut self) {
        let (waiting, keep) = (std::mem::take(&mut self.waiting), self.options.keep_manifests);
        self.waiting_bytes = 0;
        // Starting the thread pool costs more than parsing a file or two.
        if waiting.len() <= 2 {
            self.harvest.files.extend(waiting.into_iter().flat_map(|file| file.parse(keep)));
        } else {
            self.harvest.files.par_extend(waiting.into_par_iter().flat_map_iter(|file| file.parse(keep)));
        }
    }
}
