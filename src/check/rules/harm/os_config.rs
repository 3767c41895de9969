//! Rules for a MachineOSConfig that the API server refuses. They follow the validation in its CRD, in both API versions.
//! The types of its fields are checked with those of all other kinds.

use std::collections::HashSet;

use regex_lite::Regex;

use crate::check::catalogue::{Rule, Severity};
use crate::check::context::RuleContext;
use crate::check::finding::FindingList;
use crate::content::secrets::InputStr;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup, ObjectSource};
use crate::model::pool::is_dns_name;
use crate::model::release::ReleaseFeature;
use crate::model::words::join_with_and;

const POOL_NAME: &str = "spec.machineConfigPool.name";
const LONGEST_IMAGE_NAME: usize = 447;
const REGISTRY_HOST: &str = r"([a-zA-Z0-9-]+\.)+[a-zA-Z0-9-]+";
const REGISTRY_PORT: &str = "(:[0-9]{2,5})?";
/// An image in a registry that runs as a service of the cluster, which both versions accept.
const IMAGE_IN_SERVICE: &str = r"[^.]+\.[^.]+\.svc:[0-9]+/[^/]+/[^/]+:[^/]+";

/// What one API version asks of a MachineOSConfig.
struct OsConfigSchema {
    /// The route of the map that holds the settings of the build.
    build: &'static str,
    /// The routes below `build` that must be set.
    required: &'static [&'static str],
    /// The routes of the references that need a name if they are there at all.
    optional_references: &'static [&'static str],
    /// The routes of the names that must be lower-case DNS names.
    dns_names: &'static [&'static str],
    builder_type: &'static str,
    /// The architectures of a Containerfile. The first is the default.
    architectures: &'static [&'static str],
    most_container_files: usize,
    longest_container_file: Option<usize>,
}

const V1: OsConfigSchema = OsConfigSchema {
    build: "spec",
    required: &["imageBuilder.imageBuilderType", "renderedImagePushSecret.name", "renderedImagePushSpec"],
    optional_references: &["spec.baseImagePullSecret"],
    dns_names: &[POOL_NAME, "spec.baseImagePullSecret.name", "spec.renderedImagePushSecret.name"],
    builder_type: "Job",
    architectures: &["NoArch", "AMD64", "ARM64", "PPC64LE", "S390X"],
    most_container_files: 4,
    longest_container_file: Some(4096),
};

const V1_ALPHA: OsConfigSchema = OsConfigSchema {
    build: "spec.buildInputs",
    required: &["imageBuilder", "baseImagePullSecret.name", "renderedImagePushSecret.name", "renderedImagePushspec"],
    optional_references: &["spec.buildOutputs.currentImagePullSecret"],
    dns_names: &[],
    builder_type: "PodImageBuilder",
    architectures: &["noarch", "amd64", "arm64", "ppc64le", "s390x", "aarch64", "x86_64"],
    most_container_files: 7,
    longest_container_file: None,
};

pub fn check(context: &RuleContext<'_>, findings: &mut FindingList) {
    let is_unapplied =
        |object: &&KubeObject| object.kind == ObjectKind::MachineOsConfig && object.source != ObjectSource::ClusterDump;
    for object in super::concrete_objects(context).filter(is_unapplied) {
        let is_v1 = object.tree.get("apiVersion").text().ends_with("/v1");
        let version =
            if is_v1 { ReleaseFeature::MACHINE_OS_CONFIG_V1 } else { ReleaseFeature::MACHINE_OS_CONFIG_ALPHA };
        if context.lacks(version) && context.has(ReleaseFeature::MACHINE_OS_CONFIG_KIND) {
            let served = if is_v1 { "v1alpha1" } else { "v1" };
            let message = format!("release {} has MachineOSConfig only as {served}", context.release());
            findings.at(Rule::UnknownKind, object, "apiVersion", message).fix(format!("Rewrite it for {served}."));
            continue;
        }
        let mut validation = OsConfigValidation { object, schema: if is_v1 { &V1 } else { &V1_ALPHA }, findings };
        // A policy may hold only a part of the object.
        if !object.is_in_policy() {
            validation.check_required_fields();
        }
        validation.check_names_and_builder();
        validation.check_container_files();
        if is_v1 {
            validation.check_v1_image();
            check_own_name(context, object, findings);
        } else {
            validation.check_alpha_images();
        }
    }
}

/// Reports a config that is not named after its pool. One that the cluster has already may keep its name.
fn check_own_name(context: &RuleContext<'_>, config: &KubeObject, findings: &mut FindingList) {
    let Some(pool) = config.tree.at(POOL_NAME).non_empty() else { return };
    let existing = context.cluster.find_named(ObjectKind::MachineOsConfig, config.name());
    let is_stored = existing.is_some_and(|existing| existing.tree.at(POOL_NAME).text() == pool);
    if config.name() == pool || is_stored || context.lacks(ReleaseFeature::MACHINE_OS_CONFIG_NAMED_AFTER_POOL) {
        return;
    }
    let is_certain = context.known_release.is_some();
    let refusal = if is_certain { "the API server refuses" } else { "from 4.20 the API server refuses" };
    let message = format!("{} is not the name of its pool, {pool}, so {refusal} to create it", config.name());
    findings
        .at(Rule::InvalidName, config, "metadata.name", message)
        .severity(if is_certain { Severity::Error } else { Severity::Warning })
        .fix(format!("Name it {pool}."));
}

/// Checks one object against the schema of its version.
struct OsConfigValidation<'a> {
    object: &'a KubeObject,
    schema: &'static OsConfigSchema,
    findings: &'a mut FindingList,
}

impl OsConfigValidation<'_> {
    fn refuse(&mut self, route: &str, line: u32, problem: &str) {
        let message = format!("{route} {problem}, so the API server refuses the object");
        self.findings.on_line(Rule::InvalidValue, self.object, route, line, message);
    }

    fn refuse_field(&mut self, route: &str, problem: &str) {
        self.refuse(route, self.object.tree.line_at(route), problem);
    }

    /// Reports the text at `route` unless it passes `is_valid`. A placeholder has a rule of its own.
    fn check_text(&mut self, route: &str, is_valid: impl Fn(&str) -> bool, expected: &str) {
        let Some(text) = self.object.tree.at(route).as_str() else { return };
        if !is_valid(text) && !super::text_has_placeholder(text) {
            self.refuse_field(route, &format!("is not {expected}"));
        }
    }

    fn check_required_fields(&mut self) {
        let tree = &self.object.tree;
        let mut routes = vec![POOL_NAME.to_owned()];
        routes.extend(self.schema.required.iter().map(|route| format!("{}.{route}", self.schema.build)));
        let references = self.schema.optional_references.iter().filter(|route| tree.at(route).is_map());
        routes.extend(references.map(|route| format!("{route}.name")));
        for route in routes.iter().filter(|route| tree.at(route).is_null()) {
            self.refuse_field(route, "is missing");
        }
    }

    fn check_names_and_builder(&mut self) {
        for route in self.schema.dns_names {
            self.check_text(route, is_dns_name, "a lower-case DNS name");
        }
        let builder_type = self.schema.builder_type;
        let route = format!("{}.imageBuilder.imageBuilderType", self.schema.build);
        self.check_text(&route, |text| text == builder_type, builder_type);
    }

    fn check_container_files(&mut self) {
        let OsConfigSchema { build, architectures, most_container_files, longest_container_file, .. } = *self.schema;
        let list_route = format!("{build}.containerFile");
        let files = self.object.tree.at(&list_route).items();
        if files.len() > most_container_files {
            self.refuse_field(&list_route, &format!("has more than {most_container_files} entries"));
        }
        let mut seen = HashSet::new();
        for (index, file) in files.iter().enumerate().filter(|(_, file)| file.is_map()) {
            let route = format!("{list_route}[{index}]");
            let architecture = file.get("containerfileArch").as_str().unwrap_or(architectures[0]);
            let is_first = seen.insert(architecture);
            let line = file.line_at("containerfileArch");
            if !architectures.contains(&architecture) {
                let choices = join_with_and(architectures, architectures.len());
                let problem = format!("is {} and not one of {choices}", InputStr::from(architecture));
                self.refuse(&format!("{route}.containerfileArch"), line, &problem);
            } else if !is_first {
                self.refuse(&route, line, &format!("is a second entry for {architecture}"));
            }
            let length = file.get("content").text().chars().count();
            if !file.has("content") {
                self.refuse(&format!("{route}.content"), file.line, "is missing");
            } else if let Some(limit) = longest_container_file.filter(|limit| length > *limit) {
                let problem = format!("has {length} characters, and the limit is {limit}");
                self.refuse(&format!("{route}.content"), file.line_at("content"), &problem);
            }
        }
    }

    fn check_v1_image(&mut self) {
        let in_registry = format!(r"{REGISTRY_HOST}{REGISTRY_PORT}(/[\w-]{{1,61}})*/[\w.-]+:[\w.-]+");
        let is_valid = |image: &str| is_image_of_form(image, &in_registry) || is_image_of_form(image, IMAGE_IN_SERVICE);
        self.check_text("spec.renderedImagePushSpec", is_valid, "an image with a tag, as in host.example/name:tag");
    }

    /// The older version allows one namespace at most, and no port in an image that has a tag.
    fn check_alpha_images(&mut self) {
        const PATH: &str = r"/([\w-]{0,61}/)?[\w.-]*";
        let with_tag = format!("{REGISTRY_HOST}{PATH}:[a-zA-Z0-9./-]+");
        let is_valid = |image: &str| is_image_of_form(image, &with_tag) || is_image_of_form(image, IMAGE_IN_SERVICE);
        let expected = "an image with a tag and no port, as in host.example/namespace/name:tag";
        self.check_text("spec.buildInputs.renderedImagePushspec", is_valid, expected);

        let with_digest = format!("{REGISTRY_HOST}{REGISTRY_PORT}{PATH}@sha256:[a-f0-9]{{64}}");
        for route in ["spec.buildInputs.baseOSImagePullspec", "spec.buildInputs.baseOSExtensionsImagePullspec"] {
            self.check_text(route, |image| is_image_of_form(image, &with_digest), "an image with a sha256 digest");
        }
    }
}

/// Whether all of `image` fits the regular expression `form`, and is short enough.
fn is_image_of_form(image: &str, form: &str) -> bool {
    image.len() <= LONGEST_IMAGE_NAME && Regex::new(&format!("^{form}$")).is_ok_and(|form| form.is_match(image))
}
