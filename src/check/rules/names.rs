//! Object names and labels.

use crate::check::catalogue::{Rule, Severity};
use crate::check::finding::Findings;
use crate::check::scene::{Mode, Scene};
use crate::check::simulation;
use crate::model::ignition::Ignition;
use crate::model::kind::Kind;
use crate::model::names::{self, ROLE_LABEL};
use crate::model::object::Object;
use crate::model::pool::{is_dns_name, label_problem};
use crate::model::release::Feature;

const NAME: &str = "metadata.name";

pub fn check(context: &Scene<'_>, findings: &mut Findings) {
    let is_judged = |object: &&Object| {
        object.kind != Kind::Other && !matches!(context.mode, Mode::Dump) && !object.is_policy_template()
    };
    for object in context.objects.iter().filter(is_judged) {
        let name = object.name();
        // A name of the wrong type is the renderer's to report.
        if !is_dns_name(name) && (object.tree.at(NAME).is_zero() || !name.is_empty()) {
            let problem = if name.is_empty() {
                "the object has no name".to_owned()
            } else {
                format!("{name:?} is no lower-case DNS name")
            };
            findings.at(Rule::InvalidName, object, NAME, format!("{problem}, so the API server refuses it"));
        }
        for (key, value) in object.labels().entries() {
            if let Some(problem) = label_problem(key, value.as_str().into_iter()) {
                let field =
                    if &**key == ROLE_LABEL { super::ROLE_FIELD.to_owned() } else { format!("metadata.labels[{key}]") };
                findings.on_line(
                    Rule::InvalidName,
                    object,
                    &field,
                    value.line,
                    format!("{problem}, so the API server refuses the object"),
                );
            }
        }
        match object.kind {
            Kind::MachineConfig => machine_config(context, object, findings),
            Kind::Image if name != "cluster" => {
                let changes = simulation::predict(context, std::slice::from_ref(object), std::slice::from_ref(object))
                    .filter(|_| context.is_at_install(object));
                let message = format!(
                    "the cluster reads only the Image named cluster, while the bootstrap render would take {name}"
                );
                findings
                    .at(Rule::SingletonName, object, NAME, message)
                    .severity(Severity::Error)
                    .changes(changes.unwrap_or_default());
            }
            Kind::FeatureGate | Kind::NodeConfig | Kind::ApiServer if name != "cluster" => {
                findings.at(
                    Rule::SingletonName,
                    object,
                    NAME,
                    format!("only the {} named cluster has any effect", object.kind_name()),
                );
            }
            _ => {}
        }
    }
}

fn machine_config(context: &Scene<'_>, config: &Object, findings: &mut Findings) {
    let name = config.name();
    if names::is_template_of_any_pool(name) || names::is_reserved_for_generators(name) || config.render_name().is_some()
    {
        findings.at(
            Rule::ReservedName,
            config,
            NAME,
            format!("the operator owns the name {name}, and will overwrite or ignore this config"),
        );
    }
    // The installer's own configs have no files, so their place in the order does not show.
    let is_installers =
        config.file.contains("99_openshift-machineconfig_") && Ignition::of_spec(config.spec()).files().count() == 0;
    let sorts_among_uids = name.strip_prefix("99-master-").is_some_and(|rest| rest < "fg");
    if sorts_among_uids && !is_installers && context.is_at_install(config) && context.has(Feature::UID_IN_GENERATED_NAMES) {
        let message = format!(
            "{name} sorts after the generated configs at bootstrap, and before or after them in the cluster, by the luck of the pool's UID"
        );
        findings.at(Rule::OrderDependsOnUid, config, NAME, message);
    }
}
