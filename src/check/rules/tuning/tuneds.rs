//! These rules find the mistakes in a Tuned that keep its settings from reaching the nodes.

use super::has_whole_cluster;
use crate::check::catalogue::{Rule, Severity};
use crate::check::context::RuleContext;
use crate::check::finding::FindingList;
use crate::generate::tuning::catalog::TunedCatalog;
use crate::generate::tuning::conditions::TuningView;
use crate::generate::tuning::profile::{GENERATED_TUNED_PREFIX, PerformanceProfile};
use crate::generate::tuning::tuned_profile::{STOCK_PROFILES, TunedProfile, TunedSetting, is_stock_profile};
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::spelling::closest_known_name;
use crate::model::tree::JsonTree;
use crate::model::words::{join_with_and, truncate_with_ellipsis};

/// The Tuneds in which the operator keeps its own defaults and, in older releases, a copy of all profiles.
const OPERATORS_TUNEDS: [&str; 2] = ["default", "rendered"];

/// Collects the findings about one Tuned.
struct TunedCheck<'a> {
    context: &'a RuleContext<'a>,
    view: TuningView<'a>,
    catalog: &'a TunedCatalog<'a>,
    tuned: &'a KubeObject,
}

pub fn check(context: &RuleContext<'_>, view: TuningView<'_>, findings: &mut FindingList) {
    let catalog = TunedCatalog::new(view);
    let is_users = |tuned: &&KubeObject| !tuned.is_operator_made() && !OPERATORS_TUNEDS.contains(&tuned.name());
    for tuned in context.objects.with_kind(ObjectKind::Tuned).filter(is_users) {
        let check = TunedCheck { context, view, catalog: &catalog, tuned };
        for entry in tuned.spec().get("profile").items() {
            check.check_profile(entry, findings);
        }
        for entry in tuned.spec().get("recommend").items() {
            for name in entry.get("profile").text().split_whitespace() {
                check.check_defined(name, "it recommends", entry.line_at("profile"), findings);
            }
        }
    }
}

impl TunedCheck<'_> {
    fn check_profile(&self, entry: &JsonTree, findings: &mut FindingList) {
        let name = entry.get("name").text();
        let data = entry.get("data");
        // A template may put its keys in branches, of which only one remains.
        if data.text().contains("{{") {
            return;
        }
        let profile = TunedProfile::parse(data.text());
        if let Some(setting) = profile.find("main", "include") {
            for included in profile.includes().iter().filter(|included| !included.is_optional) {
                self.check_defined(
                    &included.name,
                    &format!("its profile {name} includes"),
                    self.line_of(setting, data),
                    findings,
                );
            }
        }
        for (earlier, later) in
            profile.replaced_settings().into_iter().filter(|(earlier, later)| earlier.value != later.value)
        {
            let key = truncate_with_ellipsis(&later.key, 80);
            let message =
                format!("its profile {name} has {key} twice in [{}], and only the last value counts", earlier.section);
            let field = format!("spec.profile[{name}].{}.{key}", later.section);
            findings.on_line(Rule::RepeatedTunedKey, self.tuned, &field, self.line_of(later, data), message);
        }
    }

    /// Returns the line of `setting` in the manifest if `data` is written as a block, and else the line of `data`.
    fn line_of(&self, setting: &TunedSetting, data: &JsonTree) -> u32 {
        let line = data.line.saturating_add(setting.line);
        let text = self.context.text_of(&self.tuned.file).and_then(|text| text.lines().nth(line as usize - 1));
        if text.is_some_and(|text| text.trim_start().starts_with(&setting.key)) { line } else { data.line }
    }

    /// Reports `name` unless something defines a profile of that name. `lead` says how the Tuned refers to it.
    fn check_defined(&self, name: &str, lead: &str, line: u32, findings: &mut FindingList) {
        // Any other character shows a function of TuneD's, or a placeholder.
        let is_plain_name = name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c));
        let is_own = self.tuned.spec().get("profile").items().iter().any(|entry| entry.get("name").text() == name);
        let is_defined = is_own || is_stock_profile(name) || self.catalog.profiles.contains_key(name);
        if !is_plain_name || is_defined || self.tuned.is_policy_template() {
            return;
        }
        let generated: Vec<String> =
            PerformanceProfile::all(self.view.objects).map(PerformanceProfile::tuned_name).collect();
        let is_generated_name = name.starts_with(GENERATED_TUNED_PREFIX);
        let is_certain = has_whole_cluster(self.context, self.tuned);
        let qualifier = if is_certain { "" } else { ", unless the cluster has it" };
        let message = format!(
            "{lead} the profile {}, which nothing defines, so TuneD applies none of the settings{qualifier}",
            truncate_with_ellipsis(name, 120)
        );
        let finding =
            findings.on_line(Rule::UndefinedTunedProfile, self.tuned, &format!("profile {name}"), line, message);
        let known_names = self.catalog.profiles.keys().map(String::as_str).chain(STOCK_PROFILES);
        if is_generated_name && !generated.is_empty() {
            finding
                .fix(format!("Use the name that the PerformanceProfile generates: {}.", join_with_and(&generated, 3)));
        } else if let Some(meant) = closest_known_name(name, known_names) {
            finding.fix(format!("Write {meant}."));
        } else if !is_certain && (is_generated_name || self.tuned.is_in_policy()) {
            // A Tuned is often kept apart from the PerformanceProfile that it adds to.
            finding.severity(Severity::Note);
        }
    }
}
