//! A release's generators are those of its last z-stream, and a cluster may run an earlier one. Its own configs tell.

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

/// Marks the edits whose kubelet.conf may not be this build's, byte for byte. `objects` are not yet rewritten.
pub fn report<'a>(
    edits: impl Iterator<Item = &'a ObjectEdit>,
    objects: &[KubeObject],
    context: &GeneratorContext<'_>,
    outcome: &mut GeneratorOutcome,
) {
    let release = context.release();
    for edit in edits.filter(|edit| context.is_running && edit.new_object().is_some()) {
        let uses_profile =
            edit.object().kind == ObjectKind::ApiServer || edit.object().spec().has("tlsSecurityProfile");
        let witness = other_writer(objects, release)
            .or_else(|| if uses_profile { other_ciphers(objects, context) } else { None });
        if let Some(config) = witness {
            outcome.assume_effect(edit, vec![Assumption::SameKubeletWriter { config, release }]);
        }
    }
}

/// A generated config whose file we would not write back as it stands.
fn other_writer(objects: &[KubeObject], release: Release) -> Option<String> {
    let mut names = BUILT_IN_POOLS
        .into_iter()
        .flat_map(|pool| [kubelet::node_config_name(pool), kubelet::feature_config_name(pool)]);
    names.find(|name| {
        match (source_text(objects, name, paths::KUBELET_CONF), kubelet::read_conf_from_config(objects, name, release))
        {
            (Ok(stored), Ok(conf)) => conf.text().ok() != Some(stored),
            _ => false,
        }
    })
}

/// A template config whose ciphers are those of no profile that the cluster can have had.
fn other_ciphers(objects: &[KubeObject], context: &GeneratorContext<'_>) -> Option<String> {
    let (name, release) = ("01-worker-kubelet", context.release());
    let conf = kubelet::read_conf_from_config(objects, name, release)
        .ok()
        .filter(|conf| !conf.at("tlsCipherSuites").is_null())?;
    let named = ["Intermediate", "Old", "Modern"].map(|name| JsonTree::map([("type", name.into())]));
    let before = context.before(objects);
    let own = before
        .iter()
        .filter(|object| object.kind == ObjectKind::ApiServer)
        .map(|server| server.spec().get("tlsSecurityProfile"));
    let is_known = named
        .iter()
        .chain(own)
        .any(|profile| TlsSettings::from_profile(profile, release).cipher_list() == *conf.at("tlsCipherSuites"));
    if is_known { None } else { Some(name.to_owned()) }
}
