//! This file works out what a running cluster's ControllerConfig becomes when the objects behind it change.

use super::change::{ClusterChange, ControllerConfigUpdate};
use super::{proxy, trust};
use crate::generate::config::GenerateError;
use crate::generate::controller_config::{
    cloud_config, cloud_config_map_name, encode_bytes_field, find_config_map, is_config_map, rewrites_cloud_config,
    update_spec,
};
use crate::generate::edit::ObjectEdit;
use crate::model::caveat::{Assumption, SimulationObstacle};
use crate::model::controller_config::ControllerConfigSpec;
use crate::model::infrastructure::InfrastructureConfig;
use crate::model::kind::ObjectKind;
use crate::model::object::KubeObject;
use crate::model::proxy::ClusterProxy;
use crate::model::tree::JsonTree;
use crate::model::well_known_objects::MANAGED_CLOUD_CONFIG;
use crate::model::words::distinct;

impl ClusterChange<'_> {
    /// Whether `edit` is of an object from which the ControllerConfig with this `spec` is gathered.
    pub fn feeds_controller_config(&self, edit: &ObjectEdit, spec: &JsonTree) -> bool {
        let object = edit.object();
        match object.kind {
            ObjectKind::Infrastructure | ObjectKind::Network | ObjectKind::Dns | ObjectKind::Proxy => {
                object.name() == "cluster"
            }
            _ => self.is_in_trust_bundle(object) || is_cloud_config(object, spec),
        }
    }

    /// Whether `object` is one of the ConfigMaps that make up the additional trust bundle.
    pub fn is_in_trust_bundle(&self, object: &KubeObject) -> bool {
        trust::bundle_config_maps(self.new_singleton(ObjectKind::Proxy)).any(|place| is_config_map(object, place))
    }

    /// Returns what the edits make of a ControllerConfig with this `spec`.
    pub fn update_controller_config(&self, spec: &JsonTree) -> ControllerConfigUpdate {
        let mut effect = ControllerConfigUpdate { spec: spec.clone(), ..ControllerConfigUpdate::default() };
        let mut edits: Vec<_> = self.edits.iter().enumerate().collect();
        // Proxies and ConfigMaps come last, because `noProxy` and the cloud config depend on the other objects.
        edits.sort_by_key(|(_, edit)| matches!(edit.object().kind, ObjectKind::Proxy | ObjectKind::ConfigMap));
        for (index, edit) in edits {
            if !self.feeds_controller_config(edit, &effect.spec) {
                continue;
            }
            if let Err(error) = self.apply_edit(edit, spec, &mut effect) {
                effect.obstacles.push((index, error));
            }
        }
        effect.assumed = distinct(effect.assumed);
        effect
    }

    /// Applies one edit to `effect`. `original` is the ControllerConfig's spec before any edit.
    fn apply_edit(
        &self,
        edit: &ObjectEdit,
        original: &JsonTree,
        effect: &mut ControllerConfigUpdate,
    ) -> Result<(), GenerateError> {
        let object = edit.object();
        if object.kind == ObjectKind::ConfigMap && !self.is_in_trust_bundle(object) {
            return self.update_cloud_config(effect);
        }
        let names_other_bundle = object.kind == ObjectKind::Proxy && edit.changes(ClusterProxy::TRUSTED_CA);
        if object.kind == ObjectKind::ConfigMap || names_other_bundle {
            let bundle = trust::bundle_after_change(self, original, &mut effect.assumed)?;
            effect.spec.set(ControllerConfigSpec::TRUST_BUNDLE, encode_bytes_field(&bundle));
        }
        match (object.kind, edit.new_object()) {
            (ObjectKind::ConfigMap, _) => Ok(()),
            (_, None) => Err(GenerateError::NotSimulated(SimulationObstacle::RequiredObjectDeleted(object.title()))),
            (ObjectKind::Proxy, Some(new)) => {
                let old = edit.old_object().map(|old| ClusterProxy(&old.tree));
                proxy::apply_proxy_edit(self, old, ClusterProxy(&new.tree), effect);
                Ok(())
            }
            (_, Some(new)) => self.apply_singleton_edit(edit, new, effect),
        }
    }

    /// Applies the edit of an Infrastructure, Network or DNS, whose new version is `new`.
    fn apply_singleton_edit(
        &self,
        edit: &ObjectEdit,
        new: &KubeObject,
        effect: &mut ControllerConfigUpdate,
    ) -> Result<(), GenerateError> {
        let mut new = new.clone();
        // A manifest has no status, and applying it leaves the cluster's alone.
        let has_own_status = !new.status().is_deeply_zero() && edit.changes("status");
        if new.status().is_deeply_zero() {
            new.tree.set("status", last_status(edit, &effect.spec));
        }
        let route =
            if new.kind == ObjectKind::Network { "spec.networkType" } else { InfrastructureConfig::PLATFORM_SPEC };
        if !has_own_status && edit.changes(route) {
            effect.assumed.push(Assumption::StatusStays { object: new.title(), field: route });
        }
        let old_reference = ControllerConfigSpec(&effect.spec).infrastructure().cloud_config().clone();
        update_spec(&mut effect.spec, &new, self.release).map_err(GenerateError::Refused)?;
        let new_reference = ControllerConfigSpec(&effect.spec).infrastructure().cloud_config();
        let are_both_empty = old_reference.is_deeply_zero() && new_reference.is_deeply_zero();
        if old_reference != *new_reference && !are_both_empty {
            self.update_cloud_config(effect)?;
        }
        if new.kind == ObjectKind::Network && !self.edits.iter().any(|edit| edit.object().kind == ObjectKind::Proxy) {
            proxy::apply_network_edit(self, effect);
        }
        Ok(())
    }

    /// Sets the cloud config and its CA. They come from an edit of the config operator's rewritten ConfigMap, or else
    /// from the user's ConfigMap.
    fn update_cloud_config(&self, effect: &mut ControllerConfigUpdate) -> Result<(), GenerateError> {
        let spec = effect.spec.clone();
        let managed = find_config_map(self.edits.iter().filter_map(ObjectEdit::new_object), MANAGED_CLOUD_CONFIG);
        let (map, text) = match (managed, find_config_map(self.after, cloud_config_map_name(&spec))) {
            (Some(managed), _) => (managed, managed.tree.get("data").get("cloud.conf").text().to_owned()),
            (None, Some(users_map)) => {
                if !rewrites_cloud_config(&spec) {
                    effect.assumed.push(Assumption::CloudConfigCopied(users_map.title()));
                }
                (users_map, cloud_config::rewrite(users_map, &spec).map_err(GenerateError::Refused)?)
            }
            (None, None) => return Err(GenerateError::NotSimulated(SimulationObstacle::NoRewrittenCloudConfig)),
        };
        effect.spec.set(ControllerConfigSpec::CLOUD_CONFIG, text);
        effect.spec.set(
            ControllerConfigSpec::CLOUD_CA,
            encode_bytes_field(&trust::read_certificates(map, "ca-bundle.pem").unwrap_or_default()),
        );
        Ok(())
    }
}

fn is_cloud_config(object: &KubeObject, spec: &JsonTree) -> bool {
    is_config_map(object, MANAGED_CLOUD_CONFIG) || is_config_map(object, cloud_config_map_name(spec))
}

/// Returns the status that the edited object had, or as much of it as the ControllerConfig's `spec` shows.
fn last_status(edit: &ObjectEdit, spec: &JsonTree) -> JsonTree {
    match (edit.old_object().map(KubeObject::status), edit.object().kind) {
        (Some(status), _) if !status.is_deeply_zero() => status.clone(),
        (_, ObjectKind::Infrastructure) => ControllerConfigSpec(spec).infrastructure().status().clone(),
        (_, ObjectKind::Network) => {
            let mut status = JsonTree::map([("networkType", ControllerConfigSpec(spec).network_type().clone())]);
            if let Some(mtu) = ControllerConfigSpec(spec).mtu_migration() {
                let mut migration = status.clone();
                migration.set("mtu", mtu.clone());
                status.set("migration", migration);
            }
            status
        }
        _ => JsonTree::default(),
    }
}
