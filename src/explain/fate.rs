//! Whether a missing render was never made in the cluster, or was made and deleted.

use jiff::SignedDuration;

use super::missing::Missing;
use crate::input::bundle::InputBundle;
use crate::model::kind::ObjectKind;
use crate::model::names;
use crate::model::object::{KubeObject, ObjectLookup};

/// No install takes this long to reach its first render.
const LONGEST_INSTALL: SignedDuration = SignedDuration::from_hours(24);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IncidentKind {
    BootstrapMismatch,
    DeletedRender,
}

#[derive(Clone, Copy, Debug)]
pub struct Fate {
    pub kind: IncidentKind,
    /// If not, `kind` is only the more common of the two for this pool.
    pub is_certain: bool,
}

/// `oldest` is the pool's oldest render, and `copy` the lost one as a host has it.
pub fn of(bundle: &InputBundle, missing: &Missing, oldest: Option<&KubeObject>, copy: Option<&KubeObject>) -> Fate {
    use IncidentKind::{BootstrapMismatch, DeletedRender};
    let pool = bundle.objects.find_named(ObjectKind::Pool, &missing.pool).filter(|pool| pool.status().is_map());
    let was_stored = copy.is_some_and(|copy| copy.creation_time().is_some());
    let founders =
        [ObjectKind::Node, ObjectKind::ClusterVersion].into_iter().flat_map(|kind| bundle.objects.with_kind(kind));
    let born = founders.filter_map(KubeObject::creation_time).min();
    let is_oldest_late = born
        .zip(oldest.and_then(KubeObject::creation_time))
        .is_some_and(|(born, first)| first.duration_since(born) > LONGEST_INSTALL);
    let (kind, is_certain) = match pool {
        _ if !names::boots_from_bootstrap(&missing.pool) => {
            (DeletedRender, pool.is_some() || oldest.is_some() || was_stored)
        }
        // A pool that has never had a configuration never got through its install.
        Some(pool) if pool.status().at("configuration.name").is_zero() => (BootstrapMismatch, true),
        Some(_) => (DeletedRender, true),
        None if missing.at_install => (BootstrapMismatch, true),
        None if was_stored || is_oldest_late => (DeletedRender, true),
        // What no API server has stamped was served by the bootstrap host.
        None => (BootstrapMismatch, copy.is_some()),
    };
    Fate { kind, is_certain }
}
