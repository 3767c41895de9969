//! Makes the `00-…` and `01-…` configs from the templates, as the operator's `generateTemplateMachineConfigs` does.
//!
//! It also records what each template reads. With that, `RenderedTemplates` can be made again for slightly different
//! data by running only the templates that read what changed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use super::data::{FieldRead, TemplateData, TemplateDataReader};
use super::failure::TemplateError;
use super::fragment::FragmentKind;
use super::platform::PlatformReader;
use super::{OperatorTemplates, TemplateFile, fields, language};
use crate::generate::config::GeneratedConfig;
use crate::generate::kubelet::node::CGROUP_V1_ARGUMENTS;
use crate::model::limits::TEMPLATE_BYTES;
use crate::model::release::{Release, ReleaseFeature};
use crate::model::target::ConfigTarget;
use crate::model::tree::JsonTree;

/// The routes in [`Data::tree`] that templates read, each with the literal values that they compare it with.
pub type TemplateReads = BTreeMap<String, BTreeSet<String>>;

/// One run of one template: what it read, and what it gave.
#[derive(Debug)]
struct TemplateRun {
    reads: Vec<FieldRead>,
    output: Arc<TemplateOutput>,
}

/// The text that a template gave. Runs that give the same text share it, so that it is parsed once.
#[derive(Debug)]
struct TemplateOutput {
    text: String,
    /// The Ignition entry that the text describes. It is parsed only if no later layer overrides the template.
    entry: OnceLock<Result<JsonTree, TemplateError>>,
}

/// A template whose entry is in one of the configs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct UsedTemplate {
    /// The template's position among the templates' files.
    index: usize,
    kind: FragmentKind,
}

/// The template that is left for one base name after all layers have been applied.
struct WinningTemplate {
    index: usize,
    run: Arc<TemplateRun>,
}

/// The configs that the templates give, with what is needed to make them again quickly.
#[derive(Clone, Debug)]
pub struct RenderedTemplates {
    pub configs: Vec<GeneratedConfig>,
    templates: OperatorTemplates,
    role: Option<String>,
    release: Release,
    /// Each template's run, by its index, or `None` if no layer in use holds it.
    runs: Vec<Option<Arc<TemplateRun>>>,
    /// The templates whose entries are in the configs.
    used: Vec<UsedTemplate>,
    /// What the controller itself read, to choose the layers and the OS image.
    controller_reads: Vec<FieldRead>,
}

impl OperatorTemplates {
    /// Makes the configs of `role`, or of all roles if it is `None`.
    pub fn render(&self, data: &TemplateData, role: Option<&str>) -> Result<RenderedTemplates, TemplateError> {
        TemplateController::render(self, data, role, &[])
    }
}

impl RenderedTemplates {
    /// Makes the configs for other `data`. Only the templates that read a changed value are run, and all other entries
    /// are shared with `self`.
    pub fn render_again(&self, data: &TemplateData) -> Result<Self, TemplateError> {
        let earlier = if data.release == self.release { self.runs.as_slice() } else { &[] };
        TemplateController::render(&self.templates, data, self.role.as_deref(), earlier)
    }

    /// Returns all that was read, absent fields included. A change anywhere else cannot change the configs.
    pub fn reads(&self) -> TemplateReads {
        let mut reads = self.reads_by(0..self.runs.len());
        for read in &self.controller_reads {
            record_read(&mut reads, read);
        }
        reads
    }

    /// Returns what the templates of one file or unit read.
    pub fn reads_for_target(&self, target: &ConfigTarget) -> TemplateReads {
        let makers = self.used.iter().filter(|template| self.gives_target(template, target));
        self.reads_by(makers.map(|template| template.index))
    }

    /// Whether `template` gave the entry for the file or unit `target`.
    fn gives_target(&self, template: &UsedTemplate, target: &ConfigTarget) -> bool {
        let key = match (target, template.kind) {
            (ConfigTarget::Path(key), FragmentKind::Files) | (ConfigTarget::Unit(key), FragmentKind::Units) => key,
            _ => return false,
        };
        let Some(run) = &self.runs[template.index] else { return false };
        let Some(Ok(entry)) = run.output.entry.get() else { return false };
        template.kind.entry_key(entry) == key
    }

    /// Returns what the templates with these indices read, with the strings that their `eq` and `ne` compare it with.
    fn reads_by(&self, indices: impl Iterator<Item = usize>) -> TemplateReads {
        let mut reads = TemplateReads::new();
        for index in indices {
            let Some(run) = &self.runs[index] else { continue };
            for read in &run.reads {
                record_read(&mut reads, read);
            }
            let Ok(program) = self.templates.files[index].program() else { continue };
            for comparison in &program.comparisons {
                let Some(route) = fields::route_of(&comparison.field_names, self.release) else { continue };
                if let Some(literals) = reads.get_mut(&route) {
                    literals.insert(comparison.literal.clone());
                }
            }
        }
        reads
    }
}

fn record_read(reads: &mut TemplateReads, read: &FieldRead) {
    reads.entry(read.route.clone()).or_default().extend(read.literals.iter().map(|literal| (*literal).to_owned()));
}

/// Returns the `osImageURL` that this release's controller puts into the template configs.
fn os_image<'data>(reader: &mut TemplateDataReader<'data>) -> &'data str {
    if !reader.release.has(ReleaseFeature::TEMPLATES_SET_OS_IMAGE) {
        return "";
    }
    let key = if reader.release.has(ReleaseFeature::EXTENSIONS_IMAGE) { "baseOSContainerImage" } else { "osImageURL" };
    reader.get(key).text()
}

/// Whether the controller ignores a template that gave `text`, so that an earlier layer's template stays.
fn is_skipped_output(text: &str, release: Release) -> bool {
    let is_skipped_as_empty = release.has(ReleaseFeature::SKIPS_EMPTY_TEMPLATE_OUTPUT) && text.is_empty();
    let is_skipped_as_blank = release.has(ReleaseFeature::SKIPS_BLANK_TEMPLATE_OUTPUT) && text.trim().is_empty();
    is_skipped_as_empty || is_skipped_as_blank
}

/// The state of one rendering of the templates.
struct TemplateController<'a> {
    templates: &'a OperatorTemplates,
    data: &'a TemplateData,
    /// The runs of an earlier rendering, which are reused where their reads still hold.
    earlier: &'a [Option<Arc<TemplateRun>>],
    runs: Vec<Option<Arc<TemplateRun>>>,
    used: Vec<UsedTemplate>,
    /// How many more bytes the templates may build before they pass the limit.
    bytes_left: usize,
}

impl<'a> TemplateController<'a> {
    fn render(
        templates: &'a OperatorTemplates,
        data: &'a TemplateData,
        only_role: Option<&str>,
        earlier: &'a [Option<Arc<TemplateRun>>],
    ) -> Result<RenderedTemplates, TemplateError> {
        let release = data.release;
        if !release.has(ReleaseFeature::TEMPLATE_CONTROLLER) {
            let cause = format!("the template controller of release {release} is not simulated");
            return Err(TemplateError::missing_input(cause).in_file(&templates.label));
        }
        let mut reader = TemplateDataReader::new(data);
        let mut platform = PlatformReader::new(&mut reader);
        let layers = platform.layers().map_err(|failure| failure.in_file(&templates.label))?;
        let skips_arbiter = release.has(ReleaseFeature::TWO_NODE_TOPOLOGIES) && !platform.has_arbiter();
        let image = os_image(&mut reader);
        let runs = vec![None; templates.files.len()];
        let mut controller = Self { templates, data, earlier, runs, used: Vec::new(), bytes_left: TEMPLATE_BYTES };
        let mut configs = Vec::new();
        for (role, names) in templates.roles.iter() {
            let is_other_role = only_role.is_some_and(|wanted| wanted != role);
            let is_unused_arbiter = role == "arbiter" && skips_arbiter;
            if is_other_role || is_unused_arbiter {
                continue;
            }
            for (index, name) in names.iter().enumerate() {
                let mut folders = Vec::new();
                // Only a role's first config takes the common layers.
                if index == 0 {
                    folders.extend(layers.iter().map(|layer| format!("common/{layer}")));
                }
                folders.extend(layers.iter().map(|layer| format!("{role}/{name}/{layer}")));
                let mut config = controller.build_config(name, role, &folders)?;
                config.spec.set("osImageURL", image);
                configs.push(config);
            }
        }
        let Self { runs, mut used, .. } = controller;
        let role = only_role.map(str::to_owned);
        used.sort_by_key(|template| template.index);
        used.dedup();
        Ok(RenderedTemplates {
            configs,
            templates: templates.clone(),
            role,
            release,
            runs,
            used,
            controller_reads: reader.reads,
        })
    }

    /// Makes one config from the templates in `folders`, of which later ones override earlier ones.
    fn build_config(&mut self, name: &str, role: &str, folders: &[String]) -> Result<GeneratedConfig, TemplateError> {
        let release = self.data.release;
        let mut config = GeneratedConfig::new(name.to_owned(), role, [], release);
        for kind in [FragmentKind::Files, FragmentKind::Units] {
            let winners = self.select_templates(folders, kind.folder())?;
            let mut entries = Vec::new();
            for WinningTemplate { index, run } in winners.values() {
                let entry = run.output.entry.get_or_init(|| kind.parse_entry(&run.output.text));
                entries.push(
                    entry.as_ref().map_err(|failure| failure.clone().in_file(&self.templates.files[*index].file))?,
                );
                self.used.push(UsedTemplate { index: *index, kind });
            }
            if !entries.is_empty() {
                config.spec.set_at(&format!("config.{}", kind.route()), kind.merge_duplicates(&entries, release));
            }
        }
        if release.has(ReleaseFeature::TEMPLATE_EXTENSIONS) {
            let extensions = self.select_templates(folders, "extensions")?;
            if !extensions.is_empty() {
                config.spec.set("extensions", JsonTree::list(extensions.into_keys().map(JsonTree::from)));
            }
        }
        if release.has(ReleaseFeature::CGROUP_V1_BY_DEFAULT)
            && matches!(name, "01-master-kubelet" | "01-worker-kubelet")
        {
            config = config.with_kernel_arguments(&CGROUP_V1_ARGUMENTS);
        }
        Ok(config)
    }

    /// Runs the templates in the `kind` subfolder of each of `folders`, and returns the last of each base name, as the
    /// operator's `filterTemplates` does. An empty file deletes the earlier template of its name.
    fn select_templates(
        &mut self,
        folders: &[String],
        kind: &str,
    ) -> Result<BTreeMap<&'a str, WinningTemplate>, TemplateError> {
        let templates = self.templates;
        let mut winners = BTreeMap::new();
        for &index in folders.iter().filter_map(|folder| templates.folders.get(&format!("{folder}/{kind}"))).flatten() {
            let template = &templates.files[index];
            if template.bytes.is_empty() {
                winners.remove(template.name.as_str());
                continue;
            }
            let run = self.run_or_reuse(index, template).map_err(|failure| failure.in_file(&template.file))?;
            if !is_skipped_output(&run.output.text, self.data.release) {
                winners.insert(template.name.as_str(), WinningTemplate { index, run });
            }
        }
        Ok(winners)
    }

    /// Returns the template's run for the current data. It runs the template only if no run so far will do.
    fn run_or_reuse(&mut self, index: usize, template: &TemplateFile) -> Result<Arc<TemplateRun>, TemplateError> {
        if let Some(run) = &self.runs[index] {
            return Ok(run.clone());
        }
        let earlier = self.earlier.get(index).and_then(Option::as_ref);
        let run = match earlier {
            Some(run) if run.reads.iter().all(|read| read.holds_for(self.data)) => run.clone(),
            _ => {
                let mut reader = TemplateDataReader::new(self.data);
                let text = language::run(template.program()?, &mut reader, &mut self.bytes_left)?;
                let output = match earlier {
                    Some(run) if run.output.text == text => run.output.clone(),
                    _ => Arc::new(TemplateOutput { text, entry: OnceLock::new() }),
                };
                Arc::new(TemplateRun { reads: reader.reads, output })
            }
        };
        self.runs[index] = Some(run.clone());
        Ok(run)
    }
}
