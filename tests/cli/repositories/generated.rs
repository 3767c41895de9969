//! A property of `plan` on generated repositories with overlays, charts and policies: if a change to one file changes
//! the machine config that the repository gives, `plan` does not say that nothing changes.
//!
//! Every value that a change may edit is a word that ends in `-0`. One that begins with `arg` reaches a MachineConfig,
//! and one that begins with `app` does not.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use regex_lite::Regex;

use super::run;
use crate::support::{CommandOutput, Sandbox};

const PLAN: &str = "plan new --base old --fail-on change";
const CLUSTERS: [&str; 2] = ["dev", "prod"];

/// The texts of a repository's files, by their paths.
type RepositoryFiles = BTreeMap<String, String>;

/// The optional parts of a generated overlay.
#[derive(Clone, Debug)]
struct OverlayParts {
    has_patch: bool,
    has_component: bool,
    has_replacement: bool,
    has_policy: bool,
}

fn overlay_parts() -> impl Strategy<Value = OverlayParts> {
    any::<[bool; 4]>().prop_map(|[has_patch, has_component, has_replacement, has_policy]| OverlayParts {
        has_patch,
        has_component,
        has_replacement,
        has_policy,
    })
}

fn config(name: &str, argument: &str) -> String {
    format!(
        "apiVersion: machineconfiguration.openshift.io/v1\nkind: MachineConfig\nmetadata:\n  name: 50-{name}\n  \
         labels: {{machineconfiguration.openshift.io/role: worker}}\nspec:\n  kernelArguments:\n  - {argument}\n"
    )
}

fn policy(name: &str) -> String {
    let config: String = config(name, &format!("arg-{name}-0")).lines().map(|line| format!("      {line}\n")).collect();
    format!(
        "apiVersion: policy.open-cluster-management.io/v1\nkind: ConfigurationPolicy\nmetadata: {{name: {name}}}\n\
         spec:\n  remediationAction: enforce\n  pruneObjectBehavior: DeleteAll\n  object-templates:\n  \
         - complianceType: mustonlyhave\n    objectDefinition:\n{config}"
    )
}

fn other_object(kind: &str, name: &str, value: &str) -> String {
    format!("apiVersion: example.com/v1\nkind: {kind}\nmetadata:\n  name: {name}\nspec:\n  value: {value}\n")
}

fn generate_repository(overlays: &[OverlayParts; 2]) -> RepositoryFiles {
    let mut files = RepositoryFiles::new();
    let mut add = |path: &str, text: &str| files.insert(path.to_owned(), text.to_owned());
    add("README.md", "app-readme-0\n");
    add("plain/mc.yaml", &config("plain", "arg-plain-0"));
    add("plain/policy.yaml", &policy("loose"));
    add("base/kustomization.yaml", "resources:\n- mc.yaml\n- app.yaml\n");
    add("base/mc.yaml", &config("base", "arg-base-0"));
    add("base/app.yaml", &other_object("Widget", "a", "app-base-0"));
    add("nodes/Chart.yaml", "apiVersion: v2\nname: nodes\nversion: 1.0.0\n");
    add("nodes/values.yaml", "argument: arg-value-0\nforHelper: arg-indirect-0\nbanner: app-value-0\n");
    add("nodes/files/argument", "arg-file-0");
    add("nodes/templates/_helpers.tpl", "{{- define \"extra\" }}arg-helper-0,{{ .Values.forHelper }}{{ end }}\n");
    let arguments = "{{ .Values.argument }}\n  - {{ .Files.Get \"files/argument\" }}\n  - {{ include \"extra\" . }}";
    add("nodes/templates/mc.yaml", &config("chart", &format!("arg-template-0\n  - {arguments}")));
    add("nodes/templates/banner.yaml", &other_object("Widget", "app-template-0", "{{ .Values.banner }}"));
    add("web/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n");
    add("web/values.yaml", "argument: app-web-0\n");
    add("web/templates/app.yaml", &other_object("Widget", "web", "{{ .Values.argument }}"));
    for (cluster, parts) in CLUSTERS.iter().zip(overlays) {
        let mut kustomization = "resources:\n- ../base\n".to_owned();
        if parts.has_policy {
            kustomization += "- policy.yaml\n";
            add(&format!("{cluster}/policy.yaml"), &policy(cluster));
        }
        if parts.has_replacement {
            kustomization += "- own.yaml\n- settings.yaml\nreplacements:\n- source: {kind: Settings, fieldPath: spec.value}\n  \
                              targets:\n  - select: {kind: MachineConfig, name: 50-own}\n    fieldPaths: [spec.kernelArguments.0]\n";
            add(&format!("{cluster}/own.yaml"), &config("own", "unset"));
            add(&format!("{cluster}/settings.yaml"), &other_object("Settings", "a", "arg-copied-0"));
        }
        kustomization += "patches:\n- path: app.yaml\n";
        add(&format!("{cluster}/app.yaml"), &other_object("Widget", "a", "app-patch-0"));
        if parts.has_patch {
            kustomization += "- {path: patch.yaml, target: {name: 50-base}}\n";
            add(&format!("{cluster}/patch.yaml"), "- {op: add, path: /spec/kernelArguments/-, value: arg-patch-0}\n");
        }
        if parts.has_component {
            kustomization += "components:\n- ../component\n";
            let patch = "'[{\"op\": \"add\", \"path\": \"/spec/kernelArguments/-\", \"value\": \"arg-component-0\"}]'";
            let header = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component";
            let patches = format!("patches:\n- target: {{kind: MachineConfig}}\n  patch: {patch}");
            add("component/kustomization.yaml", &format!("{header}\n{patches}\n"));
        }
        add(&format!("{cluster}/kustomization.yaml"), &kustomization);
    }
    files
}

fn write_both_versions(files: &RepositoryFiles) -> Sandbox {
    let sandbox = Sandbox::new();
    for (path, text) in files {
        sandbox.write(&format!("old/{path}"), text).write(&format!("new/{path}"), text);
    }
    sandbox
}

/// Returns each value that a change may edit, with the path of its file.
fn editable_values(files: &RepositoryFiles) -> Vec<(&str, &str)> {
    let value = Regex::new(r"(arg|app)-[a-z]+-0").unwrap();
    let mut values = Vec::new();
    for (path, text) in files {
        values.extend(value.find_iter(text).map(|found| (path.as_str(), found.as_str())));
    }
    values
}

fn says_no_change(output: &CommandOutput) -> bool {
    output.code == 0 || output.stdout.contains("no pool changes")
}

fn seeded_runner(cases: u32) -> TestRunner {
    let rng_seed = RngSeed::Fixed(24);
    TestRunner::new(Config { cases, rng_seed, failure_persistence: None, max_shrink_iters: 0, ..Config::default() })
}

/// No program is on the PATH here, so `plan` must tell without a build which files can reach a MachineConfig.
#[test]
fn an_edited_value_passes_only_if_it_reaches_no_config() {
    let outcome = seeded_runner(8).run(&([overlay_parts(), overlay_parts()], any::<Index>()), |(overlays, choice)| {
        let files = generate_repository(&overlays);
        let (path, value) = *choice.get(&editable_values(&files));
        let sandbox = write_both_versions(&files);
        sandbox.edit(&format!("new/{path}"), value, &value.replace("-0", "-1"));
        let output = run(&sandbox, PLAN);
        // A replacement may copy from any object, so beside one no value is known to be harmless.
        let may_be_copied = overlays.iter().any(|parts| parts.has_replacement) && path.ends_with("/app.yaml");
        if !may_be_copied {
            prop_assert_eq!(says_no_change(&output), value.starts_with("app"), "{}: {}", value, output.stdout);
        }
        Ok(())
    });
    outcome.unwrap();
}

/// Returns the arguments in the MachineConfigs of each overlay, each chart and the plain files, as the real tools give
/// them. Returns `None` if a tool fails, since then nothing is applied.
fn build_arguments(sandbox: &Sandbox, version: &str) -> Option<Vec<Vec<String>>> {
    let argument = Regex::new(r"arg-[a-z]+-\d").unwrap();
    let overlays = CLUSTERS.map(|cluster| format!("oc kustomize {version}/{cluster}"));
    let charts = ["nodes", "web"].map(|chart| format!("helm template {version}/{chart}"));
    let plain_files = format!("for file in {version}/plain/*; do echo ---; cat $file; done");
    let mut arguments = Vec::new();
    for script in overlays.iter().chain(&charts).chain([&plain_files]) {
        let output = CommandOutput::capture(sandbox.command("sh").args(["-c", script]));
        if output.code != 0 {
            return None;
        }
        let configs = output.stdout.split("---\n").filter(|document| document.contains("kind: MachineConfig\n"));
        arguments.push(
            configs.flat_map(|config| argument.find_iter(config)).map(|found| found.as_str().to_owned()).collect(),
        );
    }
    Some(arguments)
}

/// Edits a value, deletes a line or deletes a file in the new version, and says what it did.
fn change_one_file(sandbox: &Sandbox, files: &RepositoryFiles, [way, place, line]: [Index; 3]) -> String {
    let (path, text) = *place.get(&files.iter().collect::<Vec<_>>());
    match way.index(5) {
        0 => {
            sandbox.remove(&format!("new/{path}"));
            format!("deleted {path}")
        }
        1 | 2 => {
            let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
            let deleted = lines.remove(line.index(lines.len()));
            sandbox.write(&format!("new/{path}"), lines.concat());
            format!("deleted {deleted:?} in {path}")
        }
        _ => {
            let (path, value) = *place.get(&editable_values(files));
            sandbox.edit(&format!("new/{path}"), value, &value.replace("-0", "-1"));
            format!("edited {value} in {path}")
        }
    }
}

#[test]
#[ignore = "needs oc and helm"]
fn whenever_the_built_configs_differ_the_plan_does_not_pass() {
    let differing_count = std::cell::Cell::new(0);
    let changes = ([overlay_parts(), overlay_parts()], any::<[Index; 3]>());
    let outcome = seeded_runner(100).run(&changes, |(overlays, choices)| {
        let files = generate_repository(&overlays);
        let sandbox = write_both_versions(&files);
        let change = change_one_file(&sandbox, &files, choices);
        let Some(new) = build_arguments(&sandbox, "new") else { return Ok(()) };
        if build_arguments(&sandbox, "old").unwrap() == new {
            return Ok(());
        }
        differing_count.set(differing_count.get() + 1);
        let with_client = sandbox.run(&format!("{PLAN} --release 4.18"));
        for output in [with_client, run(&sandbox, PLAN)] {
            prop_assert!(!says_no_change(&output), "{}:\n{}", change, output.stdout);
        }
        Ok(())
    });
    outcome.unwrap();
    assert!(differing_count.get() >= 25, "only {} changes made a difference", differing_count.get());
}
