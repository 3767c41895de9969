//! The words for what mclens cannot tell of an upgrade.

use super::CaveatWording;
use crate::model::caveat::UpgradeUnknown;

pub(super) fn wording(unknown: &UpgradeUnknown) -> CaveatWording {
    use UpgradeUnknown::*;
    let say = CaveatWording::new;
    match unknown {
        NoReleaseImage(release) => say(format!(
            "this plan goes by the newest templates of {release} in the operator's repository, and the release's images, \
             feature gates and image policies are not known"
        ))
        .with_remedy("pass its release image to --upgrade-to"),
        ObjectAbsent(kind) => {
            let (name, plural, group) = kind.api().map(|api| (api.name, api.plural, api.group)).unwrap_or_default();
            say(format!("the dump lacks {name} cluster, from which the new release generates configs"))
                .with_remedy(format!("add `oc get {plural}.{group} cluster -o yaml`"))
        }
        PoolsAbsent => say("the dump has no MachineConfigPools, so custom, paused and degraded pools are unknown".into())
            .with_remedy("add `oc get machineconfigpools -o yaml`"),
        OwnerAbsent { config, owner } => {
            say(format!("the dump lacks {owner}, which the new release may refuse, and from which it makes {config}"))
                .with_remedy("add `oc get kubeletconfigs,containerruntimeconfigs -o yaml`")
        }
        RequestFailing(object) => {
            say(format!("{object} fails in the cluster now, and mclens cannot tell whether the new release takes it"))
                .with_remedy("read its status, and mend it before the upgrade")
        }
        ConfigNotRemade(config) => say(format!("the new release may write {config} again, which is not simulated")),
        RegistriesUnexplained(config) => {
            say(format!("{config} is not what the mirror sets, Image config and image policies in the dump give"))
                .with_remedy("pass a dump that has them all")
        }
        PresentRenderDiffers(pool) => say(format!(
            "the dump's MachineConfigs do not give the present render of pool {pool}, so they may be altered or incomplete"
        ))
        .with_remedy("run `mclens verify` on the dump"),
        RegistrySecretUnknown => {
            say("the new release writes the internal registry's pull secret, which the dump does not show".into())
        }
        KernelArgumentsByDate(since) => say(format!(
            "builds from {} on keep kernel arguments that earlier builds drop, and the release image has no date",
            since.strftime("%Y-%m-%d")
        )),
        OsStreams => say("the new release chooses the OS images by labels that only their registry has".into()),
        OverrideUnjudged { source, target } => {
            say(format!("{source} replaces {target}, and what the new release does to the stock version is not known"))
        }
        OtherOperatorsStay => say(
            "the other operators are assumed to leave the Infrastructure's status, the Proxy's status and the cloud \
             config as they are"
                .into(),
        ),
    }
}
