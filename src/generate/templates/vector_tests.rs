//! Compares the simulated template controller with answers that were recorded from the real operator.

use super::{OperatorTemplates, TemplateData};
use crate::generate::config::GeneratedConfig;
use crate::generate::vector_tests::{generated_folder, operator_answers, read};
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::release::Release;
use crate::model::tree::JsonTree;
use crate::payload::templates::load;
use crate::render::renderer::Renderer;
use crate::testing::objects;

fn pull_secret() -> KubeObject {
    let mut secret = KubeObject::synthesize(ObjectKind::Secret, "pull-secret", JsonTree::default(), "");
    secret.tree.set_at("metadata.namespace", "openshift-config");
    secret.tree.set(
        "stringData",
        JsonTree::map([(".dockerconfigjson", read(generated_folder("templates/configs/pull-secret.json")).into())]),
    );
    secret
}

fn load_data(config: &str, release: &str) -> TemplateData {
    let mut all = objects(&read(generated_folder(&format!("generators/base/{release}/featuregate.yaml"))));
    all.extend(objects(&read(generated_folder(&format!("templates/configs/{config}.yaml")))));
    all.push(pull_secret());
    let spec = all.last_with_kind(ObjectKind::ControllerConfig).unwrap().spec();
    TemplateData::new(spec, &all, Release::named(release), None, Renderer::Bootstrap)
}

fn configs_by_name(configs: &[GeneratedConfig]) -> JsonTree {
    let entry = |config: &GeneratedConfig| {
        JsonTree::map([("role", config.role.as_str().into()), ("spec", config.spec.clone())])
    };
    JsonTree::map(configs.iter().map(|config| (config.name.as_str(), entry(config))))
}

#[test]
#[ignore = "needs the corpus"]
fn the_template_configs_are_the_operators() {
    let mut wrong = Vec::new();
    for (case, release, answer) in operator_answers("templates") {
        let templates = OperatorTemplates::new(&load(&case, None).unwrap().unwrap());
        let mut earlier = None;
        for (config, expected) in answer.entries() {
            let data = load_data(config, &release);
            let fresh = templates.render(&data, None);
            let ours = fresh.as_ref().map(|rendering| configs_by_name(&rendering.configs));
            if ours.as_ref().ok() != expected.find("configs") {
                let ours = ours.clone().map(|configs| configs.to_json());
                wrong.push(format!("{} {release} {config}:\n{ours:?}\n{}", case.display(), expected.to_json()));
            }
            if let Some(again) = earlier.as_ref().map(|earlier: &super::RenderedTemplates| earlier.render_again(&data))
            {
                assert_eq!(
                    again.as_ref().map(|rendering| configs_by_name(&rendering.configs)),
                    ours,
                    "{} again",
                    case.display()
                );
            }
            earlier = fresh.ok().or(earlier);
        }
    }
    assert!(wrong.is_empty(), "{} are wrong:\n{}", wrong.len(), wrong.join("\n"));
}
