//! Tests of the configs that are generated from ContainerRuntimeConfigs.

use super::*;
use crate::content::resource;
use crate::model::ignition::IgnitionConfig;
use crate::model::kind::ObjectKind;
use crate::testing::{file, objects, spec_with_files};

const STORAGE: &str = "# A comment.\n[storage]\ndriver = 'overlay'\n[storage.options]\nsize = ''\n[storage.options.pull_options]\nb = ''\na = 'x'\n";

fn read_settings(body: &str, release: &str) -> ContainerRuntimeSettings {
    let text = format!("kind: ContainerRuntimeConfig\nspec: {{containerRuntimeConfig: {body}}}");
    ContainerRuntimeSettings::read(&objects(&text)[0], Release::named(release))
}

fn generated_file_texts(body: &str, release: &str, storage: &str) -> Result<Vec<String>, GenerateError> {
    let template = KubeObject::synthesize(
        ObjectKind::MachineConfig,
        "00-worker",
        spec_with_files([file(STORAGE_CONF, storage)]),
        "",
    );
    let config = user_config(
        &read_settings(body, release),
        &[template],
        &FeatureGates::none(Release::named(release)),
        "infra",
        String::new(),
    )?;
    Ok(IgnitionConfig::from_spec(&config.spec).files().map(|file| resource::decode_file_text(file).unwrap()).collect())
}

#[test]
fn each_setting_has_a_file() {
    let files =
        generated_file_texts("{logSizeMax: 1.5Mi, pidsLimit: 0, overlaySize: 8192Mi, logLevel: ''}", "4.18", STORAGE)
            .unwrap();
    let storage = "[storage]\n  driver = \"overlay\"\n  [storage.options]\n    size = \"8Gi\"\n    force_mask = 0\n    \
        auto-userns-min-size = 0\n    auto-userns-max-size = 0\n    [storage.options.pull_options]\n      a = \"x\"\n      b = \"\"\n";
    let drop_in = |line| format!("[crio]\n  [crio.runtime]\n    {line}\n");
    assert_eq!(files, [storage.to_owned(), drop_in("pids_limit = 0"), drop_in("log_size_max = 1572864")]);
}

#[test]
fn stores_need_their_gate_until_it_is_on_by_default() {
    let body = "{additionalLayerStores: [{path: /l}]}";
    assert!(generated_file_texts(body, "4.22", STORAGE).unwrap().is_empty());
    assert!(generated_file_texts(body, "5.0", STORAGE).unwrap()[0].contains("additionallayerstores = [\"/l:ref\"]\n"));
    assert_eq!(read_settings(body, "4.21").dropped.len(), 1);
}

#[test]
fn an_option_that_we_cannot_place_is_not_guessed() {
    let outcome = generated_file_texts("{overlaySize: 8G}", "4.18", "[storage.options.zfs]\nsize = '1'");
    assert!(matches!(outcome, Err(GenerateError::NotSimulated(why)) if format!("{why:?}").contains("zfs")));
}

#[test]
fn every_fault_is_given() {
    let body = "{pidsLimit: 19, logSizeMax: 8Ki, overlaySize: 8GB, logLevel: warning, defaultRuntime: kata, additionalImageStores: [{path: /a//b}]}";
    assert_eq!(read_settings(body, "4.22").refusals.len(), 6);
    assert_eq!(read_settings("null", "4.22").refusals.len(), 1);
    assert!(read_settings("{pidsLimit: 20, logSizeMax: -1, LogLevel: x}", "4.22").refusals.is_empty());
}
