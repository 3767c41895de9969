//! Follows a kustomization through all that it includes, before any program is run on it.
//!
//! The `KustomizeSurveyor` makes a `KustomizeSurvey` of each. That says whether a build is needed at all, whether it
//! would go to the network, leave the repository or run a plugin, and which
//! files can still be judged if it cannot be built.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::kustomization::{self, Kustomization, KustomizePatch};
use super::kustomize_files::{KustomizeFiles, KustomizeLocation};
use super::{sift, site_configs};
use crate::input::boundary::without_parent_steps;
use crate::input::source_facts::{BuildObstacle, SourceForm};
use crate::input::{relevance, text};
use crate::model::limits;
use crate::model::tree::JsonTree;
use crate::model::words::truncate_with_ellipsis;

/// What was learnt of one kustomization, together with its bases and components.
#[derive(Clone, Debug, Default)]
pub struct KustomizeSurvey {
    /// The first reason not to build the kustomization.
    pub obstacle: Option<BuildObstacle>,
    /// Whether the output may hold a relevant object.
    pub may_hold_relevant: bool,
    /// Whether a part of the output comes from a place that mclens cannot see.
    pub has_unseen_sources: bool,
    /// The numbers of the resource files with relevant kinds, each with whether the build may change its objects.
    pub resources: HashMap<usize, bool>,
    /// Whether the kustomization may change relevant objects. A component changes those of whatever includes it.
    may_alter_objects: bool,
}

impl KustomizeSurvey {
    /// Records a reason not to build, unless there is an earlier one.
    fn block(&mut self, obstacle: BuildObstacle) {
        self.obstacle.get_or_insert(obstacle);
    }

    /// Records a reason not to build that also hides a part of the output, which may therefore be anything.
    fn block_with_unknown_content(&mut self, obstacle: BuildObstacle) {
        self.may_hold_relevant = true;
        self.has_unseen_sources = true;
        self.block(obstacle);
    }
}

/// Surveys the kustomizations of one input, each only once.
pub struct KustomizeSurveyor<'a> {
    pub kustomize_files: KustomizeFiles<'a>,
    /// The survey of each directory. It is `None` while under way, which is how a circle of bases is noticed.
    surveys: HashMap<KustomizeLocation, Option<Rc<KustomizeSurvey>>>,
    /// The numbers of the files that some kustomization refers to, other kustomizations included.
    pub referenced_files: HashSet<usize>,
    depth: usize,
}

/// The directory of a kustomization, from which its references start.
struct KustomizeDirectory<'a> {
    location: &'a KustomizeLocation,
    shown: PathBuf,
}

impl KustomizeDirectory<'_> {
    fn display_path(&self, reference: &str) -> String {
        without_parent_steps(&self.shown.join(reference)).display().to_string()
    }
}

impl<'a> KustomizeSurveyor<'a> {
    pub fn new(files: KustomizeFiles<'a>) -> Self {
        Self { kustomize_files: files, surveys: HashMap::new(), referenced_files: HashSet::new(), depth: 0 }
    }

    /// Returns the survey of the kustomization in the file `number`, whose directory is `location`.
    pub fn survey(&mut self, number: usize, location: &KustomizeLocation) -> Rc<KustomizeSurvey> {
        let mut survey = KustomizeSurvey::default();
        match self.surveys.get(location) {
            Some(Some(known)) => return known.clone(),
            None if self.depth < limits::NESTING => {}
            _ => {
                survey.block_with_unknown_content(BuildObstacle::CircularBases);
                return Rc::new(survey);
            }
        }
        self.surveys.insert(location.clone(), None);
        self.depth += 1;
        let file = self.kustomize_files.get(number);
        let directory = KustomizeDirectory {
            location,
            shown: Path::new(&*file.place.display_path).parent().unwrap_or(Path::new("")).into(),
        };
        match &file.source_facts.form {
            SourceForm::Kustomization(settings) if Kustomization(settings).is_readable() => {
                self.follow_references(Kustomization(&settings.clone()), &directory, &mut survey);
            }
            _ => survey.block_with_unknown_content(BuildObstacle::Broken(file.place.display_path.to_string())),
        }
        self.depth -= 1;
        let survey = Rc::new(survey);
        self.surveys.insert(location.clone(), Some(survey.clone()));
        survey
    }

    fn follow_references(
        &mut self,
        kustomization: Kustomization<'_>,
        directory: &KustomizeDirectory<'_>,
        survey: &mut KustomizeSurvey,
    ) {
        for reference in kustomization.resources() {
            self.include_resource(reference, directory, survey);
        }
        for reference in kustomization.components() {
            survey.may_alter_objects |= self.include_resource(reference, directory, survey);
        }
        if kustomization.helm_charts().next().is_some() {
            survey.block_with_unknown_content(BuildObstacle::HelmChart);
        }
        for entry in kustomization.generators() {
            survey.has_unseen_sources |= !self.holds_only_site_configs(entry, directory);
            survey.may_hold_relevant |= survey.has_unseen_sources;
            self.survey_plugin(entry, directory, survey);
        }
        for entry in kustomization.transformers() {
            self.survey_plugin(entry, directory, survey);
        }
        for patch in kustomization.patches() {
            survey.may_alter_objects |= self.survey_patch(&patch, directory, survey);
        }
        for reference in kustomization.data_generators().flat_map(kustomization::data_files_of) {
            let number = self.note_supporting_file(reference, directory, survey);
            survey.may_hold_relevant |= number.is_some_and(|number| self.has_relevant_objects(number));
        }
        for reference in kustomization.settings_files() {
            self.note_supporting_file(reference, directory, survey);
        }
        survey.may_hold_relevant |= kustomization.data_generators().any(kustomization::is_relevant_data_generator);
        survey.may_alter_objects |= kustomization.may_alter_relevant();
        if survey.may_alter_objects {
            for is_altered in survey.resources.values_mut() {
                *is_altered = true;
            }
        }
    }

    fn holds_only_site_configs(&self, reference: &str, directory: &KustomizeDirectory<'_>) -> bool {
        let location = self.locate(reference, directory).ok();
        let number = location.and_then(|location| self.kustomize_files.number_at(&location));
        number.is_some_and(|number| site_configs::holds_only_site_configs(self.kustomize_files.get(number)))
    }

    fn has_relevant_objects(&self, number: usize) -> bool {
        self.kustomize_files.get(number).objects.iter().any(relevance::affects_render)
    }

    /// Follows a reference. If it is remote or missing, or leads outside the boundary, says why there can be no build.
    fn locate(&self, reference: &str, directory: &KustomizeDirectory<'_>) -> Result<KustomizeLocation, BuildObstacle> {
        if kustomization::is_remote(reference) {
            return Err(unreachable_reference(reference, directory));
        }
        if self.kustomize_files.leads_outside(directory.location, reference) {
            return Err(BuildObstacle::Outside(reference.to_owned()));
        }
        directory.location.join(reference).ok_or_else(|| unreachable_reference(reference, directory))
    }

    /// Adds a file or another kustomization to `survey`, and returns whether that may alter relevant objects.
    fn include_resource(
        &mut self,
        reference: &str,
        directory: &KustomizeDirectory<'_>,
        survey: &mut KustomizeSurvey,
    ) -> bool {
        let shown = directory.shown.join(reference);
        let location = self.locate(reference, directory);
        if let Ok(location) = &location {
            if let Some(number) = self.kustomize_files.find_or_read(location, &shown) {
                self.referenced_files.insert(number);
                if sift::may_hold_relevant(self.kustomize_files.get(number)) {
                    survey.may_hold_relevant = true;
                    survey.resources.entry(number).or_insert(false);
                }
                return false;
            }
            if let Some(number) = self.kustomize_files.find_kustomization(location, &shown) {
                let inner = self.survey(number, location);
                // In a circle of bases, one kustomization must stay unreferenced, or none would be reported.
                if self.surveys.get(location).is_some_and(Option::is_some) {
                    self.referenced_files.insert(number);
                }
                if let Some(obstacle) = &inner.obstacle {
                    survey.block(obstacle.clone());
                }
                survey.may_hold_relevant |= inner.may_hold_relevant;
                survey.has_unseen_sources |= inner.has_unseen_sources;
                survey.resources.extend(&inner.resources);
                return inner.may_alter_objects;
            }
        }
        survey
            .block_with_unknown_content(location.err().unwrap_or_else(|| unreachable_reference(reference, directory)));
        true
    }

    /// Notes a file that is no resource, such as a patch or a ConfigMap's data. Returns its number if it has been read.
    fn note_supporting_file(
        &mut self,
        reference: &str,
        directory: &KustomizeDirectory<'_>,
        survey: &mut KustomizeSurvey,
    ) -> Option<usize> {
        let location = match self.locate(reference, directory) {
            Ok(location) => location,
            Err(obstacle) => {
                // A file that exists and is not read may be anything, such as an extra manifest for a ConfigMap.
                survey.may_hold_relevant |= matches!(obstacle, BuildObstacle::Outside(_));
                survey.block(obstacle);
                return None;
            }
        };
        let is_yaml = reference.ends_with(".yaml") || reference.ends_with(".yml");
        let number = if is_yaml {
            self.kustomize_files.find_or_read(&location, &directory.shown.join(reference))
        } else {
            self.kustomize_files.number_at(&location)
        };
        self.referenced_files.extend(number);
        number
    }

    /// Notes a patch, and returns whether it may apply to a relevant object.
    fn survey_patch(
        &mut self,
        patch: &KustomizePatch<'_>,
        directory: &KustomizeDirectory<'_>,
        survey: &mut KustomizeSurvey,
    ) -> bool {
        let names_relevant_object = if patch.is_inline {
            relevance::may_declare_relevant_object(patch.body) || patch.body.contains("Policy")
        } else {
            self.note_supporting_file(patch.body, directory, survey)
                .is_none_or(|number| sift::may_hold_relevant(self.kustomize_files.get(number)))
        };
        let Some(target) = patch.target else { return names_relevant_object };
        // The kind is a regular expression, and an empty one fits all.
        let kind = kustomization::get_ignoring_case(target, "kind").text();
        kind.is_empty()
            || !kind.chars().all(char::is_alphanumeric)
            || relevance::is_relevant_kind(kind)
            || ["Policy", "ConfigurationPolicy", "Template", "ConfigMap", "Secret"].contains(&kind)
    }

    /// Notes the configuration of a plugin. Only built-in plugins may run, and even those may name remote files.
    fn survey_plugin(&mut self, entry: &str, directory: &KustomizeDirectory<'_>, survey: &mut KustomizeSurvey) {
        let is_inline = kustomization::is_inline(entry);
        let config_text = if is_inline {
            Some(entry.to_owned())
        } else {
            self.note_supporting_file(entry, directory, survey);
            match self.locate(entry, directory) {
                Ok(KustomizeLocation::Disk(path)) if path.is_file() => fs::read_to_string(path).ok(),
                _ => None,
            }
        };
        let configs = config_text.map(|config| text::parse_documents(&config)).unwrap_or_default().trees;
        let documents_are_built_in = configs.iter().filter(|config| !config.is_null()).all(is_built_in_plugin);
        if configs.is_empty() || !documents_are_built_in {
            let name = if is_inline { "an inline configuration".to_owned() } else { directory.display_path(entry) };
            return survey.block(BuildObstacle::Plugin(name));
        }
        let mut paths = Vec::new();
        for config in &configs {
            kustomization::collect_plugin_paths(config, &mut paths);
        }
        for path in paths {
            if path.contains("://") {
                survey.block(unreachable_reference(path, directory));
            } else if self.kustomize_files.leads_outside(directory.location, path) {
                survey.block(BuildObstacle::Outside(path.to_owned()));
            } else {
                self.referenced_files.extend(
                    directory.location.join(path).and_then(|location| self.kustomize_files.number_at(&location)),
                );
            }
        }
    }
}

/// Whether kustomize can run the plugin by itself. The one for Helm charts is built in, but runs `helm`.
fn is_built_in_plugin(config: &JsonTree) -> bool {
    config.get("apiVersion").text() == "builtin" && !config.get("kind").text().contains("Helm")
}

/// Returns the obstacle for a reference that is missing or remote. A remote address is shown without its secrets.
fn unreachable_reference(reference: &str, directory: &KustomizeDirectory<'_>) -> BuildObstacle {
    if !kustomization::is_remote(reference) {
        return BuildObstacle::Missing(directory.display_path(reference));
    }
    // A login may stand before the host, and a token in the query.
    let address = reference.split('?').next().unwrap_or_default();
    let address = address.split_once("://").map_or(address, |(_, rest)| rest);
    BuildObstacle::Remote(truncate_with_ellipsis(address.rsplit('@').next().unwrap_or_default(), 120))
}
