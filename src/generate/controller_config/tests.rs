//! These tests cover how other objects fill the ControllerConfig's spec, and the way back from a field to its object.

use std::path::Path;

use super::bootstrap::BootstrapControllerConfig;
use super::input::TemplateFieldSource;
use super::*;
use crate::generate::vector_tests::{generated_folder, operator_answers, read};
use crate::input;
use crate::payload::ReleasePayload;
use crate::testing::{objects, tree};

fn spec_from_network(body: &str, release: &str) -> Result<JsonTree, Box<Refusal>> {
    let object = objects(&format!("apiVersion: config.openshift.io/v1\nkind: Network\n{body}"));
    let mut spec = JsonTree::default();
    update_spec(&mut spec, &object[0], Release::named(release)).map(|()| spec)
}

#[test]
fn the_service_networks_give_the_dns_address_and_the_families() {
    for (networks, release, address, families) in [
        ("[172.30.5.1/16]", "4.18", "172.30.0.10", "IPv4"),
        ("['fd02::/112']", "4.18", "fd02::a", "IPv6"),
        ("[10.0.0.16/28, 'fd02::/112']", "4.18", "10.0.0.26", "DualStack"),
        ("['fd02::/112', 10.0.0.0/16]", "4.13", "fd02::a", "DualStackIPv6Primary"),
        ("['fd02::/112', 10.0.0.0/16]", "4.12", "fd02::a", "DualStack"),
    ] {
        let spec = spec_from_network(&format!("spec: {{serviceNetwork: {networks}}}"), release).unwrap();
        assert_eq!([spec.get("clusterDNSIP").text(), spec.get("ipFamilies").text()], [address, families]);
    }
    for networks in ["[]", "[10.0.0.0]", "[10.0.0.0/29]", "[10.0.0.0/32]", "[10.0.0.0/33]"] {
        assert!(spec_from_network(&format!("spec: {{serviceNetwork: {networks}}}"), "4.18").is_err(), "{networks}");
    }
}

#[test]
fn a_migration_decides_the_network_type() {
    let body = "spec: {serviceNetwork: [10.0.0.0/16], networkType: A}\n";
    let type_of = |status: &str| spec_from_network(&format!("{body}status: {status}"), "4.18").unwrap();
    assert_eq!(type_of("{}").get("networkType").text(), "A");
    assert_eq!(type_of("{networkType: B}").get("networkType").text(), "B");
    let migrating = type_of("{networkType: B, migration: {networkType: C, mtu: {machine: {to: 9000}}}}");
    assert_eq!(migrating.get("networkType").text(), "C");
    assert_eq!(migrating.at("network.mtuMigration.machine.to").as_int(), Some(9000));
}

#[test]
fn a_field_leads_to_the_object_that_a_user_edits() {
    let spec = tree("infra: {spec: {cloudConfig: {name: mine, key: ini}}}");
    for (route, kind, name, field) in [
        ("infra.status.platformStatus.type", ObjectKind::Infrastructure, "cluster", "status.platformStatus.type"),
        ("ipFamilies", ObjectKind::Network, "cluster", "spec.serviceNetwork"),
        ("network.mtuMigration.machine.to", ObjectKind::Network, "cluster", "status.migration.mtu.machine.to"),
        ("proxy", ObjectKind::Proxy, "cluster", "status"),
        ("cloudProviderConfig", ObjectKind::ConfigMap, "mine", "data[ini]"),
        (
            "images.infraImageKey",
            ObjectKind::ControllerConfig,
            "machine-config-controller",
            "spec.images.infraImageKey",
        ),
    ] {
        assert_eq!(
            TemplateFieldSource::for_route(route, &spec),
            TemplateFieldSource { kind, name: name.into(), field: field.into() }
        );
    }
}

fn config_from_folder(folder: &Path, release: Release) -> BootstrapControllerConfig {
    let bundle = input::load(&[folder.to_owned().into()], input::LoadOptions::default()).unwrap();
    let mut objects = crate::testing::objects(&read(folder.join("image-references")));
    objects.extend(crate::testing::objects(&read(generated_folder(&format!(
        "generators/base/{release}/featuregate.yaml"
    )))));
    objects.extend(bundle.objects);
    BootstrapControllerConfig::new(&bundle.installs[0], &objects, &ReleasePayload::from_objects(&objects), release)
}

/// Whether `whole` has every value of `part`. The operator adds defaults to the objects that it embeds.
fn has_values_of(whole: &JsonTree, part: &JsonTree) -> bool {
    if part.is_map() {
        part.entries().iter().all(|(key, value)| has_values_of(whole.get(key), value))
    } else {
        whole == part || part.is_zero()
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_controller_config_is_the_operators() {
    for (case, release, answer) in operator_answers("controllerconfig") {
        let config = config_from_folder(&case.join("input"), Release::named(&release));
        let place = format!("{} {release}", case.display());
        assert_eq!(config.refusals.is_empty(), answer.has("spec"), "{place}");
        let Some(expected) = answer.find("spec") else { continue };
        assert_eq!((config.missing_inputs(None), &config.assumed), (vec![], &vec![]), "{place}");
        for key in expected
            .entries()
            .iter()
            .chain(config.spec.entries())
            .map(|(key, _)| &**key)
            .filter(|key| *key != "releaseImage")
        {
            let ours = config.spec.get(key);
            let theirs = expected.get(key);
            let is_same = if matches!(key, "infra" | "dns") { has_values_of(theirs, ours) } else { ours == theirs };
            assert!(is_same, "{place} {key}:\n{}\n{}", ours.to_json(), theirs.to_json());
        }
    }
}
