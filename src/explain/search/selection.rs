//! What a render is taken to be made of.

use std::sync::Arc;

use crate::explain::input::Input;
use crate::explain::route::Route;
use crate::generate::{kubelet, selection};
use crate::model::kind::ObjectKind;
use crate::model::names;
use crate::model::object::KubeObject;
use crate::render::source::PreparedSource;

/// The sources that one generator makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Family {
    Stock,
    Kubelet,
    Runtime,
    Registries,
}

impl Family {
    /// Those that an input of this kind feeds.
    pub fn fed_by(kind: ObjectKind) -> &'static [Self] {
        match kind {
            ObjectKind::ControllerConfig => &[Self::Stock],
            ObjectKind::ApiServer | ObjectKind::FeatureGate => &[Self::Stock, Self::Kubelet],
            ObjectKind::KubeletConfig | ObjectKind::NodeConfig => &[Self::Kubelet],
            ObjectKind::ContainerRuntimeConfig => &[Self::Runtime],
            kind if kind.feeds_registries() => &[Self::Registries],
            _ => &[],
        }
    }

    pub fn of(source: &KubeObject) -> Option<Self> {
        let (name, pool) = (source.name(), source.role().unwrap_or_default());
        let is_from = |kind| selection::suffix_in(name, kind, pool).is_some();
        match () {
            () if source.is_template() => Some(Self::Stock),
            () if names::is_generated_registries(name) => Some(Self::Registries),
            () if is_from(ObjectKind::KubeletConfig) || is_starting_point(source) => Some(Self::Kubelet),
            () if is_from(ObjectKind::ContainerRuntimeConfig) => Some(Self::Runtime),
            () => None,
        }
    }
}

/// Whether it holds the kubelet.conf from which a KubeletConfig sets out.
pub fn is_starting_point(source: &KubeObject) -> bool {
    let pool = source.role().unwrap_or_default();
    source.name() == kubelet::node_config_name(pool) || source.name() == kubelet::feature_config_name(pool)
}

/// Whether a person or the installer wrote it, and no operator.
pub fn is_users(source: &KubeObject) -> bool {
    !source.is_operator_made() && !names::is_generated_at_startup(source.name()) && Family::of(source).is_none()
}

#[derive(Clone, Default)]
pub struct Selection {
    pub sources: Vec<Arc<PreparedSource>>,
    /// The objects from which sources are generated.
    pub inputs: Vec<KubeObject>,
    /// What has to be generated again, in order and each once.
    pub stale: Vec<Family>,
    /// Generated sources that are not to come back.
    pub left_out: Vec<String>,
    /// The fields that have been given another value.
    pub touched: Vec<(Input, Route)>,
}

impl Selection {
    pub fn mark_stale(&mut self, kind: ObjectKind) {
        self.stale.extend(Family::fed_by(kind));
        self.stale.sort();
        self.stale.dedup();
    }
}
