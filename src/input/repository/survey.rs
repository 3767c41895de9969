//! Following a kustomization through all that it includes, before any program is let loose on it.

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

/// What one kustomization comes to, with its bases and components.
#[derive(Clone, Debug, Default)]
pub struct Survey {
    /// The first reason not to build it.
    pub obstacle: Option<Obstacle>,
    pub may_hold_ours: bool,
    /// The resource files with our kinds, each with whether something on the way may change them.
    pub resources: HashMap<usize, bool>,
    /// It may change our objects, and as a component those of whatever includes it.
    alters: bool,
}

impl Survey {
    fn stop(&mut self, obstacle: Obstacle) {
        self.obstacle.get_or_insert(obstacle);
    }

    /// What cannot be seen may be anything.
    fn stop_blind(&mut self, obstacle: Obstacle) {
        self.may_hold_ours = true;
        self.stop(obstacle);
    }
}

pub struct Surveyor<'a> {
    pub shelf: Shelf<'a>,
    /// By the directory; `None` while it is under way.
    surveys: HashMap<Location, Option<Rc<Survey>>>,
    /// The files that some kustomization names, other kustomizations included.
    pub named: HashSet<usize>,
    depth: usize,
}

/// The directory of a kustomization.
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
    pub fn new(shelf: Shelf<'a>) -> Self {
        Self { shelf, surveys: HashMap::new(), named: HashSet::new(), depth: 0 }
    }

    /// Of the kustomization in the file `number`.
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
        let home = Home { location, shown: Path::new(&*file.place.shown).parent().unwrap_or(Path::new("")).into() };
        match &file.remainder.form {
            Form::Kustomization(settings) if settings.is_map() => {
                self.follow(Kustomization(&settings.clone()), &home, &mut survey);
            }
            _ => survey.stop_blind(Obstacle::Broken(file.place.shown.to_string())),
        }
        self.depth -= 1;
        let survey = Rc::new(survey);
        self.surveys.insert(location.clone(), Some(survey.clone()));
        survey
    }

    fn follow(&mut self, kustomization: Kustomization<'_>, home: &Home<'_>, survey: &mut Survey) {
        kustomization.resources().for_each(|reference| _ = self.include(reference, home, survey));
        for reference in kustomization.components() {
            survey.alters |= self.include(reference, home, survey);
        }
        if kustomization.has_helm_chart() {
            survey.stop_blind(Obstacle::HelmChart);
        }
        for entry in kustomization.generators() {
            survey.may_hold_ours = true;
            self.plugin(entry, home, survey);
        }
        kustomization.transformers().for_each(|entry| self.plugin(entry, home, survey));
        for patch in kustomization.patches() {
            survey.alters |= self.patch(&patch, home, survey);
        }
        for reference in kustomization.data_files() {
            let number = self.part(reference, home, survey);
            survey.may_hold_ours |= number.is_some_and(|number| self.has_our_objects(number));
        }
        kustomization.settings_files().for_each(|reference| _ = self.part(reference, home, survey));
        survey.may_hold_ours |= kustomization.generates_ours();
        survey.alters |= kustomization.may_alter_ours();
        if survey.alters {
            survey.resources.values_mut().for_each(|is_altered| *is_altered = true);
        }
    }

    fn has_our_objects(&self, number: usize) -> bool {
        self.shelf.get(number).objects.iter().any(concern::bears_on_render)
    }

    /// Takes in a file or another kustomization, and gives whether that may alter our objects.
    fn include(&mut self, reference: &str, home: &Home<'_>, survey: &mut Survey) -> bool {
        let shown = home.shown.join(reference);
        let location = if kustomization::is_remote(reference) { None } else { home.location.join(reference) };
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
                // In a circle, one has to stay on top to be reported.
                if self.surveys.get(&location).is_some_and(Option::is_some) {
                    self.named.insert(number);
                }
                inner.obstacle.iter().for_each(|obstacle| survey.stop(obstacle.clone()));
                survey.may_hold_ours |= inner.may_hold_ours;
                survey.resources.extend(&inner.resources);
                return inner.alters;
            }
        }
        survey.stop_blind(out_of_reach(reference, home));
        true
    }

    /// Notes a file that is no resource, and gives its number if it is the input's.
    fn part(&mut self, reference: &str, home: &Home<'_>, survey: &mut Survey) -> Option<usize> {
        let Some(location) = home.location.join(reference).filter(|_| !kustomization::is_remote(reference)) else {
            survey.stop(out_of_reach(reference, home));
            return None;
        };
        let is_yaml = reference.ends_with(".yaml") || reference.ends_with(".yml");
        let number =
            if is_yaml { self.shelf.file(&location, &home.shown.join(reference)) } else { self.shelf.known(&location) };
        self.named.extend(number);
        number
    }

    /// Gives whether it may be for one of our objects.
    fn patch(&mut self, patch: &Patch<'_>, home: &Home<'_>, survey: &mut Survey) -> bool {
        let names_ours = if patch.is_inline {
            concern::is_declared_in(patch.body) || patch.body.contains("Policy")
        } else {
            self.part(patch.body, home, survey).is_none_or(|number| sift::holds_ours(self.shelf.get(number)))
        };
        let Some(target) = patch.target else { return names_ours };
        // The kind is a regular expression, and an empty one fits all.
        let kind = kustomization::field(target, "kind").text();
        kind.is_empty()
            || !kind.chars().all(char::is_alphanumeric)
            || concern::is_our_kind(kind)
            || ["Policy", "ConfigurationPolicy", "Template", "ConfigMap", "Secret"].contains(&kind)
    }

    /// Only the built-in plugins run, and their configurations may name remote files too.
    fn plugin(&mut self, entry: &str, home: &Home<'_>, survey: &mut Survey) {
        let (config, name) = if kustomization::is_inline(entry) {
            (Some(entry.to_owned()), "an inline configuration".to_owned())
        } else {
            self.part(entry, home, survey);
            let config = match home.location.join(entry) {
                Some(Location::Disk(path)) if path.is_file() => fs::read_to_string(path).ok(),
                _ => None,
            };
            (config, home.show(entry))
        };
        let configs = config.map(|config| text::documents(&config)).unwrap_or_default().trees;
        let is_built_in = |config: &Tree| {
            config.is_null()
                || config.get("apiVersion").text() == "builtin" && !config.get("kind").text().contains("Helm")
        };
        if configs.is_empty() || !configs.iter().all(is_built_in) {
            return survey.stop(Obstacle::Plugin(name));
        }
        let mut paths = Vec::new();
        configs.iter().for_each(|config| kustomization::paths_in(config, &mut paths));
        for path in paths {
            if path.contains("://") {
                survey.stop(out_of_reach(path, home));
            } else {
                self.named.extend(home.location.join(path).and_then(|location| self.shelf.known(&location)));
            }
        }
    }
}

fn out_of_reach(reference: &str, home: &Home<'_>) -> Obstacle {
    if !kustomization::is_remote(reference) {
        return Obstacle::Missing(home.show(reference));
    }
    // A login may stand before the host, and a token in the query.
    let address = reference.split('?').next().unwrap_or_default();
    let address = address.split_once("://").map_or(address, |(_, rest)| rest);
    Obstacle::Remote(clipped(address.rsplit('@').next().unwrap_or_default(), 120))
}
