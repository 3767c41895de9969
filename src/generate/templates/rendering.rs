//! The template controller: which templates make up each config, and rendering again only what other data changes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use super::data::{Data, Read, Reader};
use super::failure::Failure;
use super::fragment::Part;
use super::platform::Platform;
use super::{Template, Templates, fields, language};
use crate::generate::kubelet::node::CGROUP_V1_ARGUMENTS;
use crate::generate::made::Made;
use crate::model::limits::TEMPLATE_BYTES;
use crate::model::release::{Feature, Release};
use crate::model::target::Target;
use crate::model::tree::Tree;

/// Routes in [`Data::tree`], each with the values that templates or their functions tell apart there.
pub type Reads = BTreeMap<String, BTreeSet<String>>;

/// What one template made of the data.
#[derive(Debug)]
struct Run {
    reads: Vec<Read>,
    output: Arc<Output>,
}

#[derive(Debug)]
struct Output {
    text: String,
    /// Parsed only if no later layer overrides it.
    entry: OnceLock<Result<Tree, Failure>>,
}

/// The template configs, and what is needed to make them again quickly.
#[derive(Clone, Debug)]
pub struct Rendering {
    pub configs: Vec<Made>,
    templates: Templates,
    role: Option<String>,
    release: Release,
    /// By the template's index.
    runs: Vec<Option<Arc<Run>>>,
    /// The templates whose entries are in the configs.
    chosen: Vec<(usize, Part)>,
    /// What the controller itself read, to choose the layers.
    own_reads: Vec<Read>,
}

impl Templates {
    /// The configs of one of the tree's roles, or of all.
    pub fn render(&self, data: &Data, role: Option<&str>) -> Result<Rendering, Failure> {
        Controller::render(self, data, role, &[])
    }
}

impl Rendering {
    /// Runs only the templates that read something which `data` changes. The entries of all others are shared.
    pub fn again(&self, data: &Data) -> Result<Self, Failure> {
        let earlier = if data.release == self.release { self.runs.as_slice() } else { &[] };
        Controller::render(&self.templates, data, self.role.as_deref(), earlier)
    }

    /// All that was read, absent fields included. A change elsewhere cannot change the configs.
    pub fn reads(&self) -> Reads {
        let mut reads = self.reads_by(0..self.runs.len());
        self.own_reads.iter().for_each(|read| note(&mut reads, read));
        reads
    }

    /// What the templates of one file or unit read.
    pub fn reads_of(&self, target: &Target) -> Reads {
        self.reads_by(self.makers(target))
    }

    fn makers(&self, target: &Target) -> impl Iterator<Item = usize> {
        let gives = move |(index, part): &&(usize, Part)| {
            let entry = self.runs[*index].as_ref().and_then(|run| run.output.entry.get()?.as_ref().ok());
            match (target, part) {
                (Target::Path(key), Part::Files) | (Target::Unit(key), Part::Units) => {
                    entry.is_some_and(|entry| part.key(entry) == key)
                }
                _ => false,
            }
        };
        self.chosen.iter().filter(gives).map(|(index, _)| *index)
    }

    fn reads_by(&self, indices: impl Iterator<Item = usize>) -> Reads {
        let mut reads = Reads::new();
        for (index, run) in indices.filter_map(|index| Some((index, self.runs[index].as_ref()?))) {
            run.reads.iter().for_each(|read| note(&mut reads, read));
            for (names, literal) in
                self.templates.files[index].program().iter().flat_map(|program| &program.comparisons)
            {
                if let Some(literals) = fields::route_of(names, self.release).and_then(|route| reads.get_mut(&route)) {
                    literals.insert(literal.clone());
                }
            }
        }
        reads
    }
}

fn note(reads: &mut Reads, read: &Read) {
    reads.entry(read.route.clone()).or_default().extend(read.literals.iter().map(|literal| (*literal).to_owned()));
}

struct Controller<'a> {
    templates: &'a Templates,
    data: &'a Data,
    earlier: &'a [Option<Arc<Run>>],
    runs: Vec<Option<Arc<Run>>>,
    chosen: Vec<(usize, Part)>,
    room: usize,
}

impl<'a> Controller<'a> {
    fn render(
        templates: &'a Templates,
        data: &'a Data,
        only: Option<&str>,
        earlier: &'a [Option<Arc<Run>>],
    ) -> Result<Rendering, Failure> {
        let release = data.release;
        if !release.has(Feature::TEMPLATE_CONTROLLER) {
            let cause = format!("the template controller of release {release} is not simulated");
            return Err(Failure::lacking(cause).in_file(&templates.label));
        }
        let mut reader = Reader::new(data);
        let mut platform = Platform::of(&mut reader);
        let layers = platform.layers().map_err(|failure| failure.in_file(&templates.label))?;
        let skips_arbiter = release.has(Feature::TWO_NODE_TOPOLOGIES) && !platform.has_arbiter();
        let image = if !release.has(Feature::TEMPLATES_SET_OS_IMAGE) {
            ""
        } else {
            reader
                .get(if release.has(Feature::EXTENSIONS_IMAGE) { "baseOSContainerImage" } else { "osImageURL" })
                .text()
        };
        let runs = vec![None; templates.files.len()];
        let mut controller = Self { templates, data, earlier, runs, chosen: Vec::new(), room: TEMPLATE_BYTES };
        let mut configs = Vec::new();
        for (role, names) in templates.roles.iter() {
            if only.is_some_and(|only| only != role) || role == "arbiter" && skips_arbiter {
                continue;
            }
            for (index, name) in names.iter().enumerate() {
                // Only a role's first config takes the common layers.
                let roots = ["common".to_owned(), format!("{role}/{name}")].into_iter().skip(usize::from(index > 0));
                let folders: Vec<String> =
                    roots.flat_map(|root| layers.iter().map(move |layer| format!("{root}/{layer}"))).collect();
                let mut config = controller.config(name, role, &folders)?;
                config.spec.set("osImageURL", image);
                configs.push(config);
            }
        }
        let (Self { runs, mut chosen, .. }, role) = (controller, only.map(str::to_owned));
        chosen.sort_by_key(|(index, _)| *index);
        chosen.dedup();
        Ok(Rendering { configs, templates: templates.clone(), role, release, runs, chosen, own_reads: reader.reads })
    }

    fn config(&mut self, name: &str, role: &str, folders: &[String]) -> Result<Made, Failure> {
        let release = self.data.release;
        let mut config = Made::new(name.to_owned(), role, [], release);
        for part in [Part::Files, Part::Units] {
            let winners = self.winners(folders, part.folder())?;
            let mut entries = Vec::new();
            for (index, run) in winners.values() {
                let entry = run.output.entry.get_or_init(|| part.entry(&run.output.text));
                entries.push(
                    entry.as_ref().map_err(|failure| failure.clone().in_file(&self.templates.files[*index].file))?,
                );
                self.chosen.push((*index, part));
            }
            if !entries.is_empty() {
                config.spec.set_at(&format!("config.{}", part.route()), part.fold(&entries, release));
            }
        }
        if release.has(Feature::TEMPLATE_EXTENSIONS) {
            let extensions = self.winners(folders, "extensions")?;
            if !extensions.is_empty() {
                config.spec.set("extensions", Tree::list(extensions.into_keys().map(Tree::from)));
            }
        }
        if release.has(Feature::CGROUP_V1_BY_DEFAULT) && matches!(name, "01-master-kubelet" | "01-worker-kubelet") {
            config = config.with_arguments(&CGROUP_V1_ARGUMENTS);
        }
        Ok(config)
    }

    /// The last template of each base name. A file of no bytes deletes the earlier one; one that gives no text leaves it.
    fn winners(&mut self, folders: &[String], kind: &str) -> Result<BTreeMap<&'a str, (usize, Arc<Run>)>, Failure> {
        let (templates, release, mut winners) = (self.templates, self.data.release, BTreeMap::new());
        for &index in folders.iter().filter_map(|folder| templates.folders.get(&format!("{folder}/{kind}"))).flatten() {
            let template = &templates.files[index];
            if template.bytes.is_empty() {
                winners.remove(template.name.as_str());
                continue;
            }
            let run = self.run(index, template).map_err(|failure| failure.in_file(&template.file))?;
            let is_passed_over = release.has(Feature::SKIPS_EMPTY_TEMPLATE_OUTPUT) && run.output.text.is_empty()
                || release.has(Feature::SKIPS_BLANK_TEMPLATE_OUTPUT) && run.output.text.trim().is_empty();
            if !is_passed_over {
                winners.insert(template.name.as_str(), (index, run));
            }
        }
        Ok(winners)
    }

    fn run(&mut self, index: usize, template: &Template) -> Result<Arc<Run>, Failure> {
        let earlier = self.earlier.get(index).and_then(Option::as_ref);
        let run = match (&self.runs[index], earlier) {
            (Some(run), _) => return Ok(run.clone()),
            (_, Some(run)) if run.reads.iter().all(|read| read.holds_for(self.data)) => run.clone(),
            _ => {
                let mut reader = Reader::new(self.data);
                let text = language::run(template.program()?, &mut reader, &mut self.room)?;
                let output = match earlier {
                    Some(run) if run.output.text == text => run.output.clone(),
                    _ => Arc::new(Output { text, entry: OnceLock::new() }),
                };
                Arc::new(Run { reads: reader.reads, output })
            }
        };
        self.runs[index] = Some(run.clone());
        Ok(run)
    }
}
