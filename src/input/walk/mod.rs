//! Walks one input, streaming through its archives and reading only the files that matter.

mod directory;
mod exclusion;
mod links;
mod stream;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use rayon::prelude::*;

use super::file::{File, Unparsed};
use super::layout::Landmarks;
use super::place::Place;
use super::problem::Problem;
use super::select::Interest;
use super::{Input, InputError, Options, concern, damage, live};
use crate::model::object::{Object, Standing};
use directory::Descent;
pub use exclusion::Excludes;
use links::Links;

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
    /// Where each file is that came from no archive, by the path that is shown.
    pub on_disk: HashMap<Arc<str>, PathBuf>,
    /// How many paths the ignore files have left out.
    pub ignored: usize,
    pub excluded: usize,
}

impl Harvest {
    fn has(&self, test: impl Fn(&Object) -> bool) -> bool {
        self.files.iter().flat_map(|file| &file.objects).any(|object| concern::bears_on_render(object) && test(object))
    }
}

/// Not every dump shows itself by its directories. So where the ignore files leave no manifest, the input is read again
/// without them, and taken so if it then is a dump.
pub fn harvest(input: &Input, index: usize, options: Options<'_>) -> Result<Harvest, InputError> {
    let harvest = walk(input, index, options, !options.is_for_install)?;
    if harvest.ignored == 0 || harvest.has(|object| object.standing == Standing::Manifest) {
        return Ok(harvest);
    }
    let whole = walk(input, index, options, false)?;
    let is_dump = whole.has(concern::shows_dump);
    Ok(if is_dump { whole } else { harvest })
}

fn walk(input: &Input, index: usize, options: Options<'_>, honours_ignore_files: bool) -> Result<Harvest, InputError> {
    let mut walker = Walker { options, ..Walker::default() };
    let place = |shown: &str, inner: &str| Place {
        shown: shown.into(),
        inner: inner.to_owned(),
        input: index,
        interest: Interest::Named,
    };
    match input {
        Input::Stdin => {
            walker.harvest.name = "standard input".to_owned();
            let root = place("<stdin>", "stdin");
            walker.read_or_report(&root, None, &mut io::stdin().lock());
            walker.follow_links(&root, None);
        }
        Input::Live(cluster) => {
            (walker.harvest.name, walker.harvest.is_live) = ("--cluster".to_owned(), true);
            let fetched = cluster.fetch()?;
            walker.harvest.problems = fetched.problems;
            for (resource, json) in fetched.answers {
                walker.read_or_report(&place(&live::shown(&resource), &resource), None, &mut json.as_slice());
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
                walker.directory(path, &root, false, &mut Descent::from(&real, honours_ignore_files));
            } else {
                walker.file(path, &root, &metadata).map_err(unreadable)?;
            }
        }
    }
    walker.read_logs();
    walker.parse_waiting();
    walker.harvest.files.sort_by(|a, b| a.place.shown.cmp(&b.place.shown));
    damage::note_odd_ones_out(&mut walker.harvest.files);
    Ok(walker.harvest)
}

#[derive(Default)]
struct Walker<'a> {
    options: Options<'a>,
    harvest: Harvest,
    waiting: Vec<Unparsed>,
    waiting_bytes: usize,
    /// Logs on disk, which are read last and on all cores.
    logs: Vec<(PathBuf, Place, fs::Metadata)>,
    /// Those of the archive that is being read.
    links: Links,
    /// Files and bytes.
    seen: (u64, u64),
}

impl Walker<'_> {
    fn file(&mut self, path: &Path, place: &Place, metadata: &fs::Metadata) -> io::Result<()> {
        let mut file = fs::File::open(path)?;
        if metadata.is_file() {
            self.harvest.on_disk.insert(place.shown.clone(), path.to_owned());
            self.read_or_report(place, Some(metadata.len()), &mut file);
            self.follow_links(place, Some(path));
        } else {
            self.read_or_report(place, None, &mut file);
            self.follow_links(place, None);
        }
        Ok(())
    }

    fn read_logs(&mut self) {
        // Starting the thread pool costs more than a short run takes.
        if self.logs.is_empty() {
            return;
        }
        let Options { excludes, keep_manifests, .. } = self.options;
        let read = |(path, place, metadata): (PathBuf, Place, fs::Metadata)| {
            let mut walker =
                Walker { options: Options { excludes, keep_manifests, ..Options::default() }, ..Walker::default() };
            if let Err(error) = walker.file(&path, &place, &metadata) {
                walker.report(&place, &error);
            }
            walker.parse_waiting();
            walker.harvest
        };
        for harvest in std::mem::take(&mut self.logs).into_par_iter().map(read).collect::<Vec<_>>() {
            self.harvest.files.extend(harvest.files);
            self.harvest.problems.extend(harvest.problems);
            self.harvest.on_disk.extend(harvest.on_disk);
            self.harvest.excluded += harvest.excluded;
        }
    }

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
