//! This file defines the flags that every command takes.

use std::path::PathBuf;
use std::time::Duration;

use clap::{ColorChoice, ValueEnum};

use crate::generate;
use crate::input::live::{LiveCluster, WantedResources};
use crate::model::kind::ObjectKind;
use crate::model::release::ReleaseVersion;
use crate::model::well_known_objects::{DRAIN_OVERRIDE, OPERATOR_NAMESPACE};
use crate::model::words::distinct;
use crate::update::impact;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum OutputFormat {
    Text,
    Json,
    Yaml,
    Markdown,
    Html,
    Sarif,
    Junit,
}

impl OutputFormat {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum MaskLevel {
    Secrets,
    All,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Shared options")]
pub struct SharedFlags {
    /// text or json; markdown for reports; html for explain, diff, history and plan; sarif or junit for check
    #[arg(short, long, global = true, value_name = "FORMAT", default_value = "text", hide_possible_values = true)]
    pub output: OutputFormat,
    /// The OpenShift release, such as 4.16, 4.16.3 or 4.16-early [default: detected]
    #[arg(long, global = true, value_name = "VERSION")]
    pub release: Option<ReleaseVersion>,
    /// The release image: a pull spec, auto, a mirror on disk, an OCI layout or an unpacked folder
    #[arg(long, global = true, value_name = "SOURCE")]
    pub release_image: Option<PathBuf>,
    /// The registry logins for --release-image [default: an install's pull secret, else those of oc]
    #[arg(long, global = true, value_name = "FILE")]
    pub registry_config: Option<PathBuf>,
    /// The time limit for pulling one image from one registry
    #[arg(long, global = true, value_name = "SECONDS", default_value = "600", value_parser = parse_seconds)]
    pub pull_timeout: Duration,
    /// The operator's templates: a folder, source tree, archive or git repository [env: MCLENS_TEMPLATES]
    #[arg(long, global = true, value_name = "PATH")]
    pub templates: Option<PathBuf>,
    /// Do not mask credentials, keys and passwords
    #[arg(long, global = true)]
    pub show_secrets: bool,
    /// What to mask: whatever may be a secret, or all text of files and units, for a public report
    #[arg(long, global = true, value_name = "WHAT", default_value = "secrets", conflicts_with = "show_secrets")]
    pub mask: MaskLevel,
    /// Leave out the paths in a directory that fit this .gitignore pattern
    #[arg(long, global = true, value_name = "PATTERN")]
    pub exclude: Vec<String>,
    /// The time limit for building one kustomization or Butane source
    #[arg(long, global = true, value_name = "SECONDS", default_value = "20", value_parser = parse_seconds)]
    pub build_timeout: Duration,
    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    pub color: ColorChoice,
    /// Also read the live cluster, with `oc get` or `kubectl get`
    #[arg(long, global = true)]
    cluster: bool,
    /// The kubeconfig context for --cluster
    #[arg(long, global = true, value_name = "NAME")]
    context: Option<String>,
    /// The kubeconfig file for --cluster
    #[arg(long, global = true, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The time limit for each call to the cluster
    #[arg(long, global = true, value_name = "SECONDS", default_value = "30", value_parser = parse_seconds)]
    cluster_timeout: Duration,
    /// The command also reads the objects that only tell how an update is going. Others need no permission for those.
    #[arg(skip)]
    pub reads_update_status: bool,
}

impl SharedFlags {
    /// Returns how to reach the live cluster, if `--cluster` was given.
    pub fn live_cluster(&self) -> anyhow::Result<Option<LiveCluster>> {
        let names_a_cluster = self.context.is_some() || self.kubeconfig.is_some();
        anyhow::ensure!(self.cluster || !names_a_cluster, "--context and --kubeconfig go with --cluster");
        Ok(self.cluster.then(|| LiveCluster {
            context: self.context.clone(),
            kubeconfig: self.kubeconfig.clone(),
            timeout: self.cluster_timeout,
            wanted: WantedResources { includes_status: self.reads_update_status, ..wanted_resources() },
        }))
    }
}

/// Lists the resources to fetch from a live cluster: those that the generators and the node impact read, and those that
/// tell the cluster's release and state.
fn wanted_resources() -> WantedResources {
    let status_kinds = [
        ObjectKind::ControllerConfig,
        ObjectKind::ClusterVersion,
        ObjectKind::ClusterOperator,
        ObjectKind::OsImageStream,
    ];
    let config_maps = generate::generator_inputs()
        .filter(|read| read.kind == ObjectKind::ConfigMap)
        .filter_map(|read| read.namespace_and_name);
    WantedResources {
        kinds: [&generate::input_kinds(), impact::KINDS, &status_kinds].concat(),
        config_maps: distinct(config_maps.chain([(OPERATOR_NAMESPACE, DRAIN_OVERRIDE)])),
        includes_status: false,
    }
}

pub fn parse_seconds(text: &str) -> Result<Duration, String> {
    let number = text.strip_suffix('s').unwrap_or(text).parse().ok();
    number
        .and_then(|number| Duration::try_from_secs_f64(number).ok())
        .ok_or_else(|| "write a number of seconds, such as 10 or 0.5".to_owned())
}
