//! The reasons why mclens cannot tell all that an upgrade does.

use jiff::Timestamp;

use super::{AffectedAnswers, Caveat, CaveatReason, ReasonId};
use crate::model::kind::ObjectKind;
use crate::model::release::Release;

/// Something that is unknown about a cluster after its upgrade.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum UpgradeUnknown {
    /// Only the templates of this release are at hand, from its branch in the operator's repository.
    NoReleaseImage(Release),
    /// The dump lacks the one object of this kind, from which the new release generates configs.
    ObjectAbsent(ObjectKind),
    /// The dump has no MachineConfigPools, which tell the custom pools and whether any is degraded.
    PoolsAbsent,
    /// The dump lacks the object with the title `owner`, from which `config` is generated.
    OwnerAbsent { config: String, owner: String },
    /// The object with this title fails in the cluster, for a reason that mclens does not find in it.
    RequestFailing(String),
    /// An operator may write the config of this name again, and mclens does not simulate that.
    ConfigNotRemade(String),
    /// The registries config of this name holds more than the objects at hand give.
    RegistriesUnexplained(String),
    /// The dump's sources do not give the render that the pool of this name has.
    PresentRenderDiffers(String),
    /// The new templates read the internal registry's pull secret, and the dump does not show it.
    RegistrySecretUnknown,
    /// Builds from this time on keep old kernel arguments that earlier builds drop, and this build has no date.
    KernelArgumentsByDate(Timestamp),
    /// The new release looks its OS images up in a registry.
    OsStreams,
    /// The site's `source` overrides `target`, and its stock version is not known both before and after.
    OverrideUnjudged { source: String, target: String },
    /// The other operators are assumed to leave alone what the ControllerConfig is gathered from.
    OtherOperatorsStay,
}

impl UpgradeUnknown {
    pub(super) fn id(&self) -> ReasonId {
        use UpgradeUnknown::*;
        match self {
            NoReleaseImage(_) | ObjectAbsent(_) | PoolsAbsent | OwnerAbsent { .. } => ReasonId::MissingInput,
            RegistriesUnexplained(_) | RegistrySecretUnknown => ReasonId::MissingInput,
            ConfigNotRemade(_) | OsStreams | OverrideUnjudged { .. } => ReasonId::NotSimulated,
            RequestFailing(_) | PresentRenderDiffers(_) => ReasonId::Inconclusive,
            KernelArgumentsByDate(_) => ReasonId::ReleasesDisagree,
            OtherOperatorsStay => ReasonId::Assumed,
        }
    }

    /// The verdict on an upgrade is whether anything needs action, so it is affected by whatever may hide a refusal, a
    /// blocker or an override.
    pub(super) fn affected_answers(&self) -> AffectedAnswers {
        use UpgradeUnknown::*;
        match self {
            PoolsAbsent | OverrideUnjudged { .. } => AffectedAnswers::VERDICT,
            OwnerAbsent { .. } | RequestFailing(_) => AffectedAnswers { verdict: true, ..AffectedAnswers::NAME },
            NoReleaseImage(_) | ObjectAbsent(_) | ConfigNotRemade(_) | RegistriesUnexplained(_) => {
                AffectedAnswers::NAME
            }
            PresentRenderDiffers(_) | RegistrySecretUnknown | KernelArgumentsByDate(_) | OsStreams => {
                AffectedAnswers::NAME
            }
            OtherOperatorsStay => AffectedAnswers::NOTHING,
        }
    }
}

impl From<UpgradeUnknown> for Caveat {
    fn from(unknown: UpgradeUnknown) -> Self {
        CaveatReason::Upgrade(unknown).into()
    }
}
