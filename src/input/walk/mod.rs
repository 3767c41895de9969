//! Walks one input, streaming through its archives and reading only the files that matter.
//!
//! An `InputWalker` does the work and fills a `LoadedInput`. Its methods are spread over three files: `directory` for
//! trees on disk, `stream` for files and archives, and `links` for the links inside an archive. `exclusion` says what
//! to leave out.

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
use directory::{Descent, Filtering, IgnoreFileUse};
pub use exclusion::Excludes;
use links::Links;

/// Files wait to be parsed together, on all cores, until they add up to this many bytes.
const BATCH_BYTES: usize = 8 << 20;

/// All that was read from one input.
#[derive(Default)]
pub struct Harvest {
    /// How messages name the input.
    pub name: String,
    /// Whether the input is `--cluster`.
    pub is_live: bool,
    pub files: Vec<File>,
    pub problems: Vec<Problem>,
    pub landmarks: Landmarks,
    /// The real path of each file that came from no archive, by the path that messages show.
    pub on_disk: HashMap<Arc<str>, PathBuf>,
    /// How many paths the ignore files have left out.
    pub ignored: usize,
    /// How many paths `--exclude` has left out.
    pub excluded: usize,
}

impl Harvest {
    fn has(&self, test: impl Fn(&Object) -> bool) -> bool {
        self.files.iter().flat_map(|file| &file.objects).any(|object| concern::bears_on_render(object) && test(object))
    }
}

/// Reads one input. `index` is its position on the command line.
///
/// Ignore files must not hide a part of a dump, but not every dump can be recognised by its directories. So if the
/// ignore files leave no manifest, the input is read again without them, and that reading is used if it is a dump.
pub fn harvest(input: &Input, index: usize, options: Options<'_>) -> Result<Harvest, InputError> {
    let ignore_rule = if options.is_for_install { IgnoreFileUse::Disregard } else { IgnoreFileUse::Honour };
    let filtered = walk(input, index, options, ignore_rule)?;
    if filtered.ignored == 0 || filtered.has(|object| object.standing == Standing::Manifest) {
        return Ok(filtered);
    }
    let unfiltered = walk(input, index, options, IgnoreFileUse::Disregard)?;
    let is_dump = unfiltered.has(concern::shows_dump);
    Ok(if is_dump { unfiltered } else { filtered })
}

fn walk(input: &Input, index: usize, options: Options<'_>, ignore_rule: IgnoreFileUse) -> Result<Harvest, InputError> {
    let mut walker = Walker { options, ..Walker::default() };
    let root_place = |shown: &str, inner: &str| Place {
        shown: shown.into(),
        inner: inner.to_owned(),
        input: index,
        interest: Interest::Named,
    };
    match input {
        Input::Stdin => {
            walker.harvest.name = "standard input".to_owned();
            let root = root_place("<stdin>", "stdin");
            walker.read_or_report(&root, None, &mut io::stdin().lock());
            walker.follow_links(&root, None);
        }
        Input::Live(cluster) => {
            walker.harvest.name = "--cluster".to_owned();
            walker.harvest.is_live = true;
            let fetched = cluster.fetch()?;
            walker.harvest.problems = fetched.problems;
            for (resource, json) in fetched.answers {
                walker.read_or_report(&root_place(&live::shown(&resource), &resource), None, &mut json.as_slice());
            }
        }
        Input::Path(path) => {
            let unreadable = |cause| InputError::Unreadable { path: path.clone(), cause };
            let metadata = fs::metadata(path).map_err(unreadable)?;
            walker.harvest.name = path.display().to_string();
            let real = fs::canonicalize(path).unwrap_or_else(|_| path.clone());
            let name = path.file_name().or(real.file_name()).unwrap_or_default().to_string_lossy();
            let root = root_place(walker.harvest.name.trim_end_matches('/'), &name);
            if metadata.is_dir() {
                fs::read_dir(path).map_err(unreadable)?;
                walker.directory(path, &root, Filtering::Apply, &mut Descent::new(&real, ignore_rule));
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

/// The state of the walk through one input.
#[derive(Default)]
struct Walker<'a> {
    options: Options<'a>,
    harvest: Harvest,
    waiting: Vec<Unparsed>,
    waiting_bytes: usize,
    /// The logs on disk. They are read last, so that all cores can share them.
    logs: Vec<DeferredLog>,
    /// The links of the archive that is being read.
    links: Links,
    files_seen: u64,
    bytes_seen: u64,
}

/// A log on disk that has been found but not yet read.
struct DeferredLog {
    path: PathBuf,
    place: Place,
    metadata: fs::Metadata,
}

impl DeferredLog {
    /// Reads the log with a walker of its own, so that it can be done on any thread.
    fn read(self, options: Options<'_>) -> Harvest {
        let mut walker = Walker { options, ..Walker::default() };
        if let Err(error) = walker.file(&self.path, &self.place, &self.metadata) {
            walker.report(&self.place, &error);
        }
        walker.parse_waiting();
        walker.harvest
    }
}

impl Walker<'_> {
    /// Reads a file on disk or a named pipe. Only a real file can be opened again to follow an archive's links.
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
        let options = Options { excludes, keep_manifests, ..Options::default() };
        let logs = std::mem::take(&mut self.logs);
        let loaded_logs: Vec<Harvest> = logs.into_par_iter().map(|log| log.read(options)).collect();
        for log in loaded_logs {
            self.harvest.files.extend(log.files);
            self.harvest.problems.extend(log.problems);
            self.harvest.on_disk.extend(log.on_disk);
            self.harvest.excluded += log.excluded;
        }
    }

    fn report(&mut self, place: &Place, error: &io::Error) {
        self.harvest.problems.push(Problem::of_io(&place.shown, error));
    }

    /// Notes that a file exists, for the progress display and for recognising the input's layout.
    fn count(&mut self, place: &Place, size: Option<u64>) {
        self.harvest.landmarks.note(&place.inner);
        self.files_seen += 1;
        self.bytes_seen = self.bytes_seen.saturating_add(size.unwrap_or(0));
        if let Some(progress) = self.options.progress {
            progress(self.files_seen, self.bytes_seen);
        }
    }

    fn parse_waiting(&mut self) {
        let waiting = std::mem::take(&mut self.waiting);
        let keep_manifests = self.options.keep_manifests;
        self.waiting_bytes = 0;
        // Starting the thread pool costs more than parsing a file or two.
        if waiting.len() <= 2 {
            self.harvest.files.extend(waiting.into_iter().flat_map(|file| file.parse(keep_manifests)));
        } else {
            self.harvest.files.par_extend(waiting.into_par_iter().flat_map_iter(|file| file.parse(keep_manifests)));
        }
    }
}
