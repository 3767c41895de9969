//! Follows a kustomization through all that it includes, before any program is run on it.
//!
//! The `KustomizeSurveyor` makes a `KustomizeSurvey` of each. That says whether a build is needed at all, whether it
//! would go to the network or run a plugin, and which files can still be judged if it cannot be built.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::kustomization::{self, Kustomization, Patch};
use super::shelf::{Location, Shelf, without_detours};
use super::sift;
use crate::input::remainder::{Form, Obstacle};
use crate::input::{concern, text};
use crate::model::limits;
use crate::model::tree::Tree;
use crate::model::words::clipped;

/// What was learnt of one kustomization, together with its bases and components.
#[derive(Clone, Debug, Default)]
pub struct Survey {
    /// The first reason not to build the kustomization.
    pub obstacle: Option<Obstacle>,
    /// Whether the output may hold a relevant object.
    pub may_hold_ours: bool,
    /// The numbers of the resource files with relevant kinds, each with whether the build may change its objects.
    pub resources: HashMap<usize, bool>,
    /// Whether the kustomization may change relevant objects. A component changes those of whatever includes it.
    alters: bool,
}

impl Survey {
    /// Records a reason not to build, unless there is an earlier one.
    fn stop(&mut self, obstacle: Obstacle) {
        self.obstacle.get_or_insert(obstacle);
    }

    /// Records a reason not to build that also hides a part of the output, which may therefore be anything.
    fn stop_blind(&mut self, obstacle: Obstacle) {
        self.may_hold_ours = true;
        self.stop(obstacle);
    }
}

/// Surveys the kustomizations of one input, each only once.
pub struct Surveyor<'a> {
    pub shelf: Shelf<'a>,
    /// The survey of each directory. It is `None` while under way, which is how a circle of bases is noticed.
    surveys: HashMap<Location, Option<Rc<Survey>>>,
    /// The numbers of the files that some kustomization refers to, other kustomizations included.
    pub named: HashSet<usize>,
    depth: usize,
}

/// The directory of a kustomization, from which its references start.
struct Home<'a> {
    location: &'a Location,
    shown: PathBuf,
}

impl Home<'_> {
    fn show(&self, reference: &str) -> String {
        without_detours(&self.shown.join(reference)).display().to_string()
    }
}

impl<'a> Surveyor<'a> {
    pub fn new(files: Shelf<'a>) -> Self {
        Self { shelf: files, surveys: HashMap::new(), named: HashSet::new(), depth: 0 }
    }

    /// Returns the survey of the kustomization in the file `number`, whose directory is `location`.
    pub fn survey(&mut self, number: usize, location: &Location) -> Rc<Survey> {
        let mut survey = Survey::default();
        match self.surveys.get(location) {
            Some(Some(known)) => return known.clone(),
            None if self.depth < limits::NESTING => {}
            _ => {
                survey.stop_blind(Obstacle::Circle);
                return Rc::new(survey);
            }
        }
        self.surveys.insert(location.clone(), None);
        self.depth += 1;
        let file = self.shelf.get(number);
        let directory =
            Home { location, shown: Path::new(&*file.place.shown).parent().unwrap_or(Path::new("")).into() };
        match &file.remainder.form {
            Form::Kustomization(settings) if settings.is_map() => {
                self.follow(Kustomization(&settings.clone()), &directory, &mut survey);
            }
            _ => survey.stop_blind(Obstacle::Broken(file.place.shown.to_string())),
        }
        self.depth -= 1;
        let survey = Rc::new(survey);
        self.surveys.insert(location.clone(), Some(survey.clone()));
        survey
    }

    fn follow(&mut self, kustomization: Kustomization<'_>, directory: &Home<'_>, survey: &mut Survey) {
        for reference in kustomization.resources() {
            self.include(reference, directory, survey);
        }
        for reference in kustomization.components() {
            survey.alters |= self.include(reference, directory, survey);
        }
        if kustomization.has_helm_chart() {
            survey.stop_blind(Obstacle::HelmChart);
        }
        for entry in kustomization.generators() {
            survey.may_hold_ours = true;
            self.plugin(entry, directory, survey);
        }
        for entry in kustomization.transformers() {
            self.plugin(entry, directory, survey);
        }
        for patch in kustomization.patches() {
            survey.alters |= self.patch(&patch, directory, survey);
        }
        for reference in kustomization.data_files() {
            let number = self.part(reference, directory, survey);
            survey.may_hold_ours |= number.is_some_and(|number| self.has_our_objects(number));
        }
        for reference in kustomization.settings_files() {
            self.part(reference, directory, survey);
        }
        survey.may_hold_ours |= kustomization.generates_ours();
        survey.alters |= kustomization.may_alter_ours();
        if survey.alters {
            for is_altered in survey.resources.values_mut() {
                *is_altered = true;
            }
        }
    }

    fn has_our_objects(&self, number: usize) -> bool {
        self.shelf.get(number).objects.iter().any(concern::bears_on_render)
    }

    /// Adds a file or another kustomization to `survey`, and returns whether that may alter relevant objects.
    fn include(&mut self, reference: &str, directory: &Home<'_>, survey: &mut Survey) -> bool {
        let shown = directory.shown.join(reference);
        let location = if kustomization::is_remote(reference) { None } else { directory.location.join(reference) };
        if let Some(location) = location {
            if let Some(number) = self.shelf.file(&location, &shown) {
                self.named.insert(number);
                if sift::holds_ours(self.shelf.get(number)) {
                    survey.may_hold_ours = true;
                    survey.resources.entry(number).or_insert(false);
                }
                return false;
            }
            if let Some(number) = self.shelf.kustomization_in(&location, &shown) {
                let inner = self.survey(number, &location);
                // In a circle of bases, one kustomization must stay unreferenced, or none would be reported.
                if self.surveys.get(&location).is_some_and(Option::is_some) {
                    self.named.insert(number);
                }
                if let Some(obstacle) = &inner.obstacle {
                    survey.stop(obstacle.clone());
                }
                survey.may_hold_ours |= inner.may_hold_ours;
                survey.resources.extend(&inner.resources);
                return inner.alters;
            }
        }
        survey.stop_blind(out_of_reach(reference, directory));
        true
    }

    /// Notes a file that is no resource, such as a patch or a ConfigMap's data. Returns its number if it has been read.
    fn part(&mut self, reference: &str, directory: &Home<'_>, survey: &mut Survey) -> Option<usize> {
        let Some(location) = directory.location.join(reference).filter(|_| !kustomization::is_remote(reference)) else {
            survey.stop(out_of_reach(reference, directory));
            return None;
        };
        let is_yaml = reference.ends_with(".yaml") || reference.ends_with(".yml");
        let number = if is_yaml {
            self.shelf.file(&location, &directory.shown.join(reference))
        } else {
            self.shelf.known(&location)
        };
        self.named.extend(number);
        number
    }

    /// Notes a patch, and returns whether it may apply to a relevant object.
    fn patch(&mut self, patch: &Patch<'_>, directory: &Home<'_>, survey: &mut Survey) -> bool {
        let names_relevant_object = if patch.is_inline {
            concern::is_declared_in(patch.body) || patch.body.contains("Policy")
        } else {
            self.part(patch.body, directory, survey).is_none_or(|number| sift::holds_ours(self.shelf.get(number)))
        };
        let Some(target) = patch.target else { return names_relevant_object };
        // The kind is a regular expression, and an empty one fits all.
        let kind = kustomization::field(target, "kind").text();
        kind.is_empty()
            || !kind.chars().all(char::is_alphanumeric)
            || concern::is_our_kind(kind)
            || ["Policy", "ConfigurationPolicy", "Template", "ConfigMap", "Secret"].contains(&kind)
    }

    /// Notes the configuration of a plugin. Only built-in plugins may run, and even those may name remote files.
    fn plugin(&mut self, entry: &str, directory: &Home<'_>, survey: &mut Survey) {
        let is_inline = kustomization::is_inline(entry);
        let config_text = if is_inline {
            Some(entry.to_owned())
        } else {
            self.part(entry, directory, survey);
            match directory.location.join(entry) {
                Some(Location::Disk(path)) if path.is_file() => fs::read_to_string(path).ok(),
                _ => None,
            }
        };
        let configs = config_text.map(|config| text::documents(&config)).unwrap_or_default().trees;
        let documents_are_built_in = configs.iter().filter(|config| !config.is_null()).all(is_built_in_plugin);
        if configs.is_empty() || !documents_are_built_in {
            let name = if is_inline { "an inline configuration".to_owned() } else { directory.show(entry) };
            return survey.stop(Obstacle::Plugin(name));
        }
        let mut paths = Vec::new();
        for config in &configs {
            kustomization::paths_in(config, &mut paths);
        }
        for path in paths {
            if path.contains("://") {
                survey.stop(out_of_reach(path, directory));
            } else {
                self.named.extend(directory.location.join(path).and_then(|location| self.shelf.known(&location)));
            }
        }
    }
}

/// Whether kustomize can run the plugin by itself. The one for Helm charts is built in, but runs `helm`.
fn is_built_in_plugin(config: &Tree) -> bool {
    config.get("apiVersion").text() == "builtin" && !config.get("kind").text().contains("Helm")
}

/// Returns the obstacle for a reference that is missing or remote. A remote address is shown without its secrets.
fn out_of_reach(reference: &str, directory: &Home<'_>) -> Obstacle {
    if !kustomization::is_remote(reference) {
        return Obstacle::Missing(directory.show(reference));
    }
    // A login may stand before the host, and a token in the query.
    let address = reference.split('?').next().unwrap_or_default();
    let address = address.split_once("://").map_or(address, |(_, rest)| rest);
    Obstacle::Remote(clipped(address.rsplit('@').next().unwrap_or_default(), 120))
}
