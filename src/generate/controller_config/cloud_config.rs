//! This file rewrites the user's cloud config as the config operator does before the templates get it. That operator's
//! `azureTransformer` and `awsTransformer` are written out by hand here, since the result must match byte for byte.

use serde::Serialize;
use serde_json::Value;
use serde_json::ser::PrettyFormatter;

use crate::content::{json, yaml};
use crate::model::controller_config::ControllerConfigSpec;
use crate::model::infrastructure::InfrastructureConfig;
use crate::model::object::KubeObject;
use crate::model::tree::JsonTree;
use crate::render::refusal::{FieldFault, Refusal, RefusalKind};

const DEFAULT_AZURE_CLOUD: &str = "AzurePublicCloud";

/// Returns the cloud config that the config operator makes of the user's ConfigMap, for the Infrastructure in the
/// ControllerConfig's `spec`.
pub fn rewrite(users_map: &KubeObject, spec: &JsonTree) -> Result<String, Box<Refusal>> {
    let infrastructure = ControllerConfigSpec(spec).infrastructure();
    let key = infrastructure.cloud_config_key();
    let given = users_map.tree.get("data").get(key);
    let rewritten = match infrastructure.platform_type().text() {
        "Azure" => with_azure_cloud(given.text(), infrastructure),
        "AWS" => with_aws_endpoints(given.text(), infrastructure),
        _ => Ok(given.text().to_owned()),
    };
    rewritten.map_err(|problem| {
        let rule = format!("the config operator refuses this cloud config, because {problem}");
        Box::new(
            FieldFault::new(RefusalKind::ControllerConfig, format!("data[{key}]"), given.line, rule)
                .in_object(users_map),
        )
    })
}

/// Leaves a config that names its cloud as it is, and writes any other anew with the Infrastructure's cloud.
fn with_azure_cloud(text: &str, infrastructure: InfrastructureConfig<'_>) -> Result<String, String> {
    let cloud = infrastructure.platform_status().at("azure.cloudName").non_empty().unwrap_or(DEFAULT_AZURE_CLOUD);
    let documents = yaml::parse(text).map_err(|_| "it is neither JSON nor YAML".to_owned())?;
    let mut settings = documents.into_iter().next().unwrap_or_default();
    if !settings.is_map() && !settings.is_null() {
        return Err("it is not a map of settings".to_owned());
    }
    match settings.find("cloud").map(JsonTree::as_str) {
        None | Some(Some("")) => {}
        Some(Some(named)) if named.eq_ignore_ascii_case(cloud) => return Ok(text.to_owned()),
        Some(_) => return Err(format!("its cloud is not {cloud}, which the Infrastructure names")),
    }
    settings.set("cloud", cloud);
    format_like_go(&settings).map_err(|error| error.to_string())
}

/// Returns `settings` as JSON with sorted keys, tabs and a final newline.
fn format_like_go(settings: &JsonTree) -> serde_json::Result<String> {
    let mut value = serde_json::to_value(settings)?;
    value.sort_all_objects();
    drop_zero_fractions(&mut value);
    let mut serializer = serde_json::Serializer::with_formatter(Vec::new(), PrettyFormatter::with_indent(b"\t"));
    value.serialize(&mut serializer)?;
    Ok(format!("{}\n", json::escape_like_go(&String::from_utf8_lossy(&serializer.into_inner()))))
}

/// Turns each number such as `6.0` into `6`, as Go writes it.
fn drop_zero_fractions(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_zero_fractions),
        Value::Object(entries) => entries.values_mut().for_each(drop_zero_fractions),
        Value::Number(number) => {
            if let Some(whole) = number.to_string().strip_suffix(".0").and_then(|digits| digits.parse::<i64>().ok()) {
                *value = whole.into();
            }
        }
        _ => {}
    }
}

/// Appends a section for each of the Infrastructure's service endpoints.
fn with_aws_endpoints(text: &str, infrastructure: InfrastructureConfig<'_>) -> Result<String, String> {
    let mut config = text.to_owned();
    if !infrastructure.has_aws_endpoints_in_status() {
        return Ok(config);
    }
    let region = infrastructure.aws_region().ok_or("the Infrastructure has service endpoints and no region")?;
    if text.lines().any(|line| line.trim_start().to_ascii_lowercase().starts_with("[serviceoverride")) {
        return Err("both it and the Infrastructure have service endpoints".to_owned());
    }
    for (index, endpoint) in infrastructure.platform_status().at("aws.serviceEndpoints").items().iter().enumerate() {
        let service = endpoint.get("name").text();
        let url = endpoint.get("url").text();
        config += &format!("\n[ServiceOverride \"{index}\"]\n");
        config += &format!("\tService = {service}\n\tRegion = {region}\n\tURL = {url}\n\tSigningRegion = {region}\n");
    }
    Ok(config)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::kind::ObjectKind;
    use crate::testing::tree;

    fn rewritten(platform_status: &str, text: &str) -> Result<String, String> {
        let spec = tree(&format!(
            "infra: {{spec: {{cloudConfig: {{name: a, key: config}}}}, status: {{platformStatus: {platform_status}}}}}"
        ));
        let mut map = KubeObject::synthesize(ObjectKind::ConfigMap, "a", JsonTree::default(), "a.yaml");
        map.tree.set_at("data.config", text);
        rewrite(&map, &spec).map_err(|refusal| refusal.fault.rule)
    }

    #[test]
    fn an_azure_config_is_written_anew_only_if_it_lacks_its_cloud() {
        let china = "{type: Azure, azure: {cloudName: AzureChinaCloud}}";
        let named = "{\"z\": 1,  \"cloud\": \"azurechinacloud\"}";
        assert_eq!(rewritten(china, named).unwrap(), named);
        assert_eq!(
            rewritten(china, "{\"z\": 6.0, \"a\": \"x&y\"}").unwrap(),
            "{\n\t\"a\": \"x\\u0026y\",\n\t\"cloud\": \"AzureChinaCloud\",\n\t\"z\": 6\n}\n"
        );
        assert_eq!(rewritten("{type: Azure}", "").unwrap(), "{\n\t\"cloud\": \"AzurePublicCloud\"\n}\n");
        assert!(rewritten("{type: Azure}", named).unwrap_err().contains("its cloud is not AzurePublicCloud"));
    }

    #[test]
    fn aws_endpoints_are_appended_unless_the_config_has_its_own() {
        let aws = "{type: AWS, aws: {region: r, serviceEndpoints: [{name: s3, url: u}]}}";
        assert_eq!(
            rewritten(aws, "[Global]\n").unwrap(),
            "[Global]\n\n[ServiceOverride \"0\"]\n\tService = s3\n\tRegion = r\n\tURL = u\n\tSigningRegion = r\n"
        );
        assert!(rewritten(aws, "[ServiceOverride \"1\"]\n").unwrap_err().contains("both it and the Infrastructure"));
    }
}
