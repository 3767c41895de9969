//! What a running cluster's ControllerConfig becomes when one of its inputs changes.

use super::change::{Change, Effect};
use super::{proxy, trust};
use crate::generate::controller_config::{
    cloud_config_key, cloud_config_place, config_map, encoded, is_config_map, rewrites_cloud_config, update,
};
use crate::generate::edit::Edit;
use crate::generate::made::Obstacle;
use crate::model::config_data::MANAGED_CLOUD_CONFIG;
use crate::model::kind::Kind;
use crate::model::object::Object;
use crate::model::tree::Tree;
use crate::model::words::distinct;

impl Change<'_> {
    /// Whether `edit` is of an object from which the ControllerConfig with this `spec` is gathered.
    pub fn concerns(&self, edit: &Edit, spec: &Tree) -> bool {
        let object = edit.object();
        match object.kind {
            Kind::Infrastructure | Kind::Network | Kind::Dns | Kind::Proxy => object.name() == "cluster",
            _ => self.is_trusted(object) || is_cloud_config(object, spec),
        }
    }

    pub fn is_trusted(&self, object: &Object) -> bool {
        trust::places(self.singleton(Kind::Proxy)[1]).any(|place| is_config_map(object, place))
    }

    pub fn effect(&self, spec: &Tree) -> Effect {
        let mut effect = Effect { spec: spec.clone(), ..Effect::default() };
        let mut edits: Vec<_> = self.edits.iter().enumerate().collect();
        // The proxy's exemptions and the cloud config depend on the others.
        edits.sort_by_key(|(_, edit)| matches!(edit.object().kind, Kind::Proxy | Kind::ConfigMap));
        for (index, edit) in edits {
            if self.concerns(edit, &effect.spec)
                && let Err(obstacle) = self.follow(edit, spec, &mut effect)
            {
                effect.obstacles.push((index, obstacle));
            }
        }
        effect.assumed = distinct(effect.assumed);
        effect
    }

    fn follow(&self, edit: &Edit, original: &Tree, effect: &mut Effect) -> Result<(), Obstacle> {
        let object = edit.object();
        if object.kind == Kind::ConfigMap && !self.is_trusted(object) {
            return self.follow_cloud_config(effect);
        }
        if object.kind == Kind::ConfigMap || object.kind == Kind::Proxy && edit.changes(trust::TRUSTED_CA) {
            let bundle = trust::bundle(self, original, &mut effect.assumed)?;
            effect.spec.set("additionalTrustBundle", encoded(&bundle));
        }
        match (object.kind, edit.now()) {
            (Kind::ConfigMap, _) => Ok(()),
            (_, None) => Err(Obstacle::Lacking(format!("a cluster cannot do without {}", object.title()))),
            (Kind::Proxy, Some(new)) => {
                proxy::follow(self, edit.old(), new, effect);
                Ok(())
            }
            (_, Some(new)) => self.follow_singleton(edit, new, effect),
        }
    }

    fn follow_singleton(&self, edit: &Edit, new: &Object, effect: &mut Effect) -> Result<(), Obstacle> {
        let mut new = new.clone();
        // A manifest has no status, and applying it leaves the cluster's alone.
        let has_own_status = !new.status().is_hollow() && edit.changes("status");
        if new.status().is_hollow() {
            new.tree.set("status", last_status(edit, &effect.spec));
        }
        let route = if new.kind == Kind::Network { "spec.networkType" } else { "spec.platformSpec" };
        if !has_own_status && edit.changes(route) {
            effect.assumed.push(format!("the status of {} is assumed not to follow its {route}", new.title()));
        }
        let old_place = effect.spec.at("infra.spec.cloudConfig").clone();
        update(&mut effect.spec, &new, self.release).map_err(Obstacle::Refused)?;
        let new_place = effect.spec.at("infra.spec.cloudConfig");
        if old_place != *new_place && !(old_place.is_hollow() && new_place.is_hollow()) {
            self.follow_cloud_config(effect)?;
        }
        if new.kind == Kind::Network && !self.edits.iter().any(|edit| edit.object().kind == Kind::Proxy) {
            proxy::follow_networks(self, effect);
        }
        Ok(())
    }

    fn follow_cloud_config(&self, effect: &mut Effect) -> Result<(), Obstacle> {
        let spec = effect.spec.clone();
        let managed = config_map(self.edits.iter().filter_map(Edit::now), MANAGED_CLOUD_CONFIG);
        let (map, key) = match (managed, config_map(self.after, cloud_config_place(&spec))) {
            (Some(managed), _) => (managed, "cloud.conf"),
            (None, Some(own)) if !rewrites_cloud_config(&spec) => {
                effect.assumed.push(format!("the config operator is assumed to copy {} unchanged", own.title()));
                (own, cloud_config_key(&spec))
            }
            _ => {
                let (namespace, name) = MANAGED_CLOUD_CONFIG;
                return Err(Obstacle::Lacking(format!(
                    "the config operator's new ConfigMap {namespace}/{name} is not among the inputs"
                )));
            }
        };
        effect.spec.set("cloudProviderConfig", map.tree.get("data").get(key).text());
        effect.spec.set("cloudProviderCAData", encoded(&trust::certificates(map, "ca-bundle.pem").unwrap_or_default()));
        Ok(())
    }
}

fn is_cloud_config(object: &Object, spec: &Tree) -> bool {
    is_config_map(object, MANAGED_CLOUD_CONFIG) || is_config_map(object, cloud_config_place(spec))
}

/// The status that the object had, or as much of it as the ControllerConfig shows.
fn last_status(edit: &Edit, spec: &Tree) -> Tree {
    match (edit.old().map(Object::status), edit.object().kind) {
        (Some(status), _) if !status.is_hollow() => status.clone(),
        (_, Kind::Infrastructure) => spec.at("infra.status").clone(),
        (_, Kind::Network) => {
            let mut status = Tree::map([("networkType", spec.get("networkType").clone())]);
            if spec.get("network").has("mtuMigration") {
                let mut migration = status.clone();
                migration.set("mtu", spec.at("network.mtuMigration").clone());
                status.set("migration", migration);
            }
            status
        }
        _ => Tree::default(),
    }
}
