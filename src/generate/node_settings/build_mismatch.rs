//! This file detects a cluster whose operator writes kubelet.conf differently from mclens.
//!
//! mclens follows the last z-stream of each release, and a cluster may run an earlier one. Its own configs show that.

use crate::generate::config::source_text;
use crate::generate::edit::ObjectEdit;
use crate::generate::interface::GeneratorContext;
use crate::generate::kubelet;
use crate::generate::outcome::GeneratorOutcome;
use crate::model::caveat::Assumption;
use crate::model::kind::ObjectKind;
use crate::model::object::KubeObject;
use crate::model::paths;
use crate::model::pool::BUILT_IN_POOLS;
use crate::model::release::Release;
use crate::model::tls::TlsSettings;
use crate::model::tree::JsonTree;

/// Adds a caveat to each edit whose kubelet.conf may differ from the one that this cluster's operator would write.
/// `objects` must still hold the configs from before the edits.
pub fn report_mismatch<'a>(
    edits: impl Iterator<Item = &'a ObjectEdit>,
    objects: &[KubeObject],
    context: &GeneratorContext<'_>,
    outcome: &mut GeneratorOutcome,
) {
    let release = context.release();
    for edit in edits.filter(|edit| context.is_running && edit.new_object().is_some()) {
        let uses_profile =
            edit.object().kind == ObjectKind::ApiServer || edit.object().spec().has("tlsSecurityProfile");
        let differing_config = find_differently_written_config(objects, release)
            .or_else(|| if uses_profile { find_config_with_unknown_ciphers(objects, context) } else { None });
        if let Some(config) = differing_config {
            outcome.assume_effect(edit, vec![Assumption::SameKubeletWriter { config, release }]);
        }
    }
}

/// Returns the name of a generated config whose kubelet.conf mclens would not write back byte for byte.
fn find_differently_written_config(objects: &[KubeObject], release: Release) -> Option<String> {
    let mut names = BUILT_IN_POOLS
        .into_iter()
        .flat_map(|pool| [kubelet::node_config_name(pool), kubelet::feature_config_name(pool)]);
    names.find(|name| {
        let Ok(stored) = source_text(objects, name, paths::KUBELET_CONF) else { return false };
        let Ok(conf) = kubelet::read_conf_from_config(objects, name, release) else { return false };
        conf.text().ok() != Some(stored)
    })
}

/// Returns the name of the workers' stock config if its ciphers fit no TLS profile that the cluster can have had.
fn find_config_with_unknown_ciphers(objects: &[KubeObject], context: &GeneratorContext<'_>) -> Option<String> {
    let name = "01-worker-kubelet";
    let release = context.release();
    let conf = kubelet::read_conf_from_config(objects, name, release)
        .ok()
        .filter(|conf| !conf.at("tlsCipherSuites").is_null())?;
    let named = ["Intermediate", "Old", "Modern"].map(|name| JsonTree::map([("type", name.into())]));
    let before = context.objects_before_edits(objects);
    let configured = before
        .iter()
        .filter(|object| object.kind == ObjectKind::ApiServer)
        .map(|server| server.spec().get("tlsSecurityProfile"));
    let is_explained = named
        .iter()
        .chain(configured)
        .any(|profile| TlsSettings::from_profile(profile, release).cipher_list() == *conf.at("tlsCipherSuites"));
    if is_explained { None } else { Some(name.to_owned()) }
}
