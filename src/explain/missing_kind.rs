//! Decides whether the cluster never made a missing render, or made it and lost it to a deletion.

use jiff::SignedDuration;

use super::missing::MissingRender;
use crate::input::bundle::InputBundle;
use crate::model::kind::ObjectKind;
use crate::model::names;
use crate::model::object::{KubeObject, ObjectLookup};

/// No install takes this long to reach its first render.
const LONGEST_INSTALL: SignedDuration = SignedDuration::from_hours(24);

/// The two ways in which a render comes to be missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IncidentKind {
    /// The bootstrap host made it, and the cluster rendered something else.
    BootstrapMismatch,
    /// The cluster made it, and it was deleted later.
    DeletedRender,
}

/// The way in which a render came to be missing, and whether the evidence settles that.
#[derive(Clone, Copy, Debug)]
pub struct MissingRenderKind {
    pub kind: IncidentKind,
    /// If this is false, `kind` is only the more common of the two for this pool.
    pub is_certain: bool,
}

/// Decides how a render came to be missing. `oldest` is the pool's oldest render, and `copy` is the missing render as a
/// host has it.
pub fn classify_missing_render(
    bundle: &InputBundle,
    missing: &MissingRender,
    oldest: Option<&KubeObject>,
    copy: Option<&KubeObject>,
) -> MissingRenderKind {
    use IncidentKind::{BootstrapMismatch, DeletedRender};
    let pool = bundle.objects.find_named(ObjectKind::Pool, &missing.pool).filter(|pool| pool.status().is_map());
    let was_stored = copy.is_some_and(|copy| copy.creation_time().is_some());
    if !names::boots_from_bootstrap(&missing.pool) {
        return MissingRenderKind { kind: DeletedRender, is_certain: pool.is_some() || oldest.is_some() || was_stored };
    }
    let is_oldest_late = oldest.is_some_and(|render| is_long_after_install(bundle, render));
    let (kind, is_certain) = match pool {
        // A pool that has never had a configuration never got through its install.
        Some(pool) if pool.status().at("configuration.name").is_zero() => (BootstrapMismatch, true),
        Some(_) => (DeletedRender, true),
        None if missing.at_install => (BootstrapMismatch, true),
        None if was_stored || is_oldest_late => (DeletedRender, true),
        // A copy without a creation time never went through an API server, so the bootstrap host served it.
        None => (BootstrapMismatch, copy.is_some()),
    };
    MissingRenderKind { kind, is_certain }
}

/// Whether a render was created too long after the first node or the ClusterVersion to be from the install.
fn is_long_after_install(bundle: &InputBundle, render: &KubeObject) -> bool {
    let first_objects =
        [ObjectKind::Node, ObjectKind::ClusterVersion].into_iter().flat_map(|kind| bundle.objects.with_kind(kind));
    let Some(installed) = first_objects.filter_map(KubeObject::creation_time).min() else { return false };
    render.creation_time().is_some_and(|created| created.duration_since(installed) > LONGEST_INSTALL)
}
