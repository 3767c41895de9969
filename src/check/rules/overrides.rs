//! Rules for the overrides of a ZTP site, which are JSON in strings: Ignition configs for the discovery image and for
//! each node, and changes to the install-config.
//!
//! The operator never sees an Ignition override. The assisted service merges it into the config that a node boots
//! with, so only Ignition's own rules apply, and not those of the render or the daemon.

use super::{consumers, contents, entries_with_routes, ignition};
use crate::check::catalogue::{Rule, Severity};
use crate::check::context::{ManifestUse, RuleContext};
use crate::check::finding::FindingList;
use crate::input::site::{self, IGNITION_OVERRIDE, INSTALL_CONFIG_OVERRIDES, ZtpSite};
use crate::model::ignition::{DIRECTORIES, FILES, IgnitionFile, SpecVersion};
use crate::model::object::KubeObject;
use crate::model::release::Release;
use crate::model::tree::JsonTree;
use crate::render::decode::IgnitionDecoder;
use crate::render::source::PreparedSource;
use crate::render::validate::validate;

/// The Ignition versions that the assisted service parses, in its `ParseToLatest`.
const ACCEPTED_VERSIONS: [SpecVersion; 2] = [SpecVersion::V3_1, SpecVersion::V3_2];
const REFUSED: &str = "so the assisted service refuses the override";
/// The rules for file contents that hold for Ignition too. The others are about what the daemon cannot do.
const CONTENT_RULES: [Rule; 5] =
    [Rule::UnwritablePath, Rule::UnmarkedBase64, Rule::Compression, Rule::HashMismatch, Rule::RegistriesConf];

pub fn check(context: &RuleContext<'_>, findings: &mut FindingList) {
    let ManifestUse::Site(site) = context.mode else { return };
    let mut checker = OverrideChecker { context, site, findings };
    checker.parse(&site.settings, INSTALL_CONFIG_OVERRIDES);
    for holder in site.nodes().iter().chain([&site.settings]) {
        if let Some(config) = checker.parse(holder, IGNITION_OVERRIDE) {
            checker.check_ignition(config);
        }
    }
}

struct OverrideChecker<'a> {
    context: &'a RuleContext<'a>,
    site: &'a ZtpSite,
    findings: &'a mut FindingList,
}

impl OverrideChecker<'_> {
    /// Returns the override that `holder` has under `key`, if there is one. Reports it if it is no JSON object.
    fn parse(&mut self, holder: &JsonTree, key: &str) -> Option<JsonTree> {
        let value = holder.get(key);
        if value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty()) {
            return None;
        }
        let object = &self.site.object;
        if value.as_str().is_none() {
            let message = format!("{key} is {}, and must be a string that holds JSON", value.type_name());
            self.findings.on_line(Rule::WrongType, object, "", value.line, message).fix("Write the JSON after a |.");
            return None;
        }
        let (line, cause) = match site::parse_override(value, self.context.text_of(&object.file).unwrap_or_default()) {
            Ok(tree) if tree.is_map() => return Some(tree),
            Ok(tree) => (tree.line, format!("it is {}", tree.type_name())),
            Err(error) => (error.line, error.cause),
        };
        let is_template = value.text().contains("{{") || value.text().contains("${");
        self.findings
            .on_line(Rule::UnparsableFile, object, "", line, format!("{key} is no JSON object ({cause}), {REFUSED}"))
            .error_if(!is_template)
            .fix("Correct the JSON. An override cannot be written as YAML or as Butane.");
        None
    }

    /// Checks an Ignition override as the `spec.config` of an object that otherwise is the site's own, so that findings
    /// name the site and follow its annotations.
    fn check_ignition(&mut self, config: JsonTree) {
        let mut object = self.site.object.clone();
        object.tree = object.tree.on_line(config.line);
        object.tree.set("spec", JsonTree::map([("config", config)]));
        let Some(version) = self.check_version(&object) else { return };

        let config = object.spec().get("config");
        let faults = match IgnitionDecoder::new(version).decode(config) {
            Ok(decoded) => validate(&decoded, version, Release::NEWEST),
            Err(fault) => vec![fault],
        };
        for fault in faults {
            let refusal = fault.below_field("spec.config").in_object(&object);
            self.findings.add_refusal(&refusal, &format!("so the assisted service refuses this {IGNITION_OVERRIDE}"));
        }
        ignition::check_unknown_ignition_keys(&object, self.findings);
        self.check_modes(&object);
        if let Ok(source) = PreparedSource::prepare(&object, self.context.release()) {
            consumers::check_alone(self.context, &source, self.findings);
        }
        let mut content_findings = FindingList::default();
        contents::check_config(self.context, &object, &mut content_findings);
        self.findings.0.extend(content_findings.0.into_iter().filter(|finding| CONTENT_RULES.contains(&finding.rule)));
    }

    /// Reports a version that the assisted service does not take. Returns the version if it is one of spec 3.
    fn check_version(&mut self, object: &KubeObject) -> Option<SpecVersion> {
        const ROUTE: &str = "spec.config.ignition.version";
        let written = object.tree.at(ROUTE);
        let version = SpecVersion::parse(written.text()).filter(|version| !version.is_v2());
        if version.is_some_and(|version| ACCEPTED_VERSIONS.contains(&version)) {
            return version;
        }
        let stated = version.map_or_else(|| "no ignition.version of spec 3".to_owned(), |own| format!("version {own}"));
        let message = format!("{IGNITION_OVERRIDE} has {stated}, and the assisted service takes only 3.1.0 and 3.2.0");
        // The hub's version is not known, and a later one may have learnt the newer versions.
        let may_be_learnt = version > Some(SpecVersion::V3_2);
        self.findings
            .at(Rule::SpecVersion, object, ROUTE, message)
            .error_if(!may_be_learnt)
            .fix("Set ignition.version to 3.2.0.");
        version
    }

    /// Reports modes such as 644, which were meant as octal. JSON has no octal numbers.
    fn check_modes(&mut self, object: &KubeObject) {
        for (route, entry) in [FILES, DIRECTORIES].into_iter().flat_map(|list| entries_with_routes(object, list)) {
            let Some(mode) = IgnitionFile(entry).mode() else { continue };
            let line = entry.line_at("mode");
            let Some(intended) = ignition::intended_octal_mode(self.context, object, mode, line) else { continue };
            let message = format!("{} has mode {mode}, which is octal 0{mode:o}", IgnitionFile(entry).path());
            self.findings
                .on_line(Rule::FileMode, object, &format!("{route}.mode"), line, message)
                .severity(Severity::Warning)
                .fix(format!("Write {intended}, which is 0{mode} in decimal."));
        }
    }
}
