//! Defines `ZtpSite`, a cluster that zero-touch provisioning (ZTP) will install.
//!
//! A ClusterInstance describes one site, and the older SiteConfig a list of them. Both spell a site's nodes and
//! overrides alike. They differ in where the extra manifests are, which `repository/sites` works out.

use std::sync::Arc;

use super::file::InputFile;
use crate::content::json;
use crate::content::syntax::SyntaxError;
use crate::model::kind::split_api_version;
use crate::model::object::KubeObject;
use crate::model::tree::JsonTree;

pub const IGNITION_OVERRIDE: &str = "ignitionConfigOverride";
pub const INSTALL_CONFIG_OVERRIDES: &str = "installConfigOverrides";

/// The kinds of object that describe sites.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SiteKind {
    ClusterInstance,
    SiteConfig,
}

impl SiteKind {
    pub fn recognise(tree: &JsonTree) -> Option<Self> {
        match (split_api_version(tree.get("apiVersion").text()).0, tree.get("kind").text()) {
            ("siteconfig.open-cluster-management.io", "ClusterInstance") => Some(Self::ClusterInstance),
            ("ran.openshift.io", "SiteConfig") => Some(Self::SiteConfig),
            _ => None,
        }
    }
}

/// One cluster to be installed, with its extra manifests as far as the inputs hold them.
#[derive(Clone, Debug)]
pub struct ZtpSite {
    /// The ClusterInstance or SiteConfig.
    pub object: KubeObject,
    /// The ClusterInstance's spec, or the site's entry in the SiteConfig.
    pub settings: JsonTree,
    /// The objects of the extra manifests.
    pub manifests: Vec<KubeObject>,
    /// A SiteConfig's own file and those of its extra manifests. They need not be among the input's files.
    pub files: Vec<Arc<InputFile>>,
}

impl ZtpSite {
    /// Returns the sites that `object` describes, still without their extra manifests.
    pub fn all_from_object(object: &KubeObject) -> Vec<Self> {
        let all_settings = match SiteKind::recognise(&object.tree) {
            Some(SiteKind::ClusterInstance) => std::slice::from_ref(object.spec()),
            Some(SiteKind::SiteConfig) => object.spec().get("clusters").items(),
            None => &[],
        };
        let to_site = |settings: &JsonTree| Self {
            object: object.clone(),
            settings: settings.clone(),
            manifests: Vec::new(),
            files: Vec::new(),
        };
        all_settings.iter().map(to_site).collect()
    }

    pub fn name(&self) -> &str {
        self.settings.get("clusterName").non_empty().unwrap_or(self.object.name())
    }

    /// Returns the path of the site's own file, and of the file of each extra manifest.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.manifests.iter().chain([&self.object]).map(|object| &*object.file)
    }

    pub fn nodes(&self) -> &[JsonTree] {
        self.settings.get("nodes").items()
    }

    pub fn has_node_with_role(&self, role: &str) -> bool {
        self.nodes().iter().any(|node| node_role(node) == role)
    }

    /// Whether the site lists its nodes, and none of them can become a worker.
    pub fn has_no_workers(&self) -> bool {
        !self.nodes().is_empty() && self.nodes().iter().all(|node| matches!(node_role(node), "master" | "arbiter"))
    }

    /// The name of the ClusterImageSet, on the hub, that has the site's release image.
    pub fn image_set_name(&self) -> &str {
        const FIELD: &str = "clusterImageSetNameRef";
        self.settings.get(FIELD).non_empty().unwrap_or(self.object.spec().get(FIELD).text())
    }
}

fn node_role(node: &JsonTree) -> &str {
    node.get("role").non_empty().unwrap_or("master")
}

/// Parses an override, which is JSON in a string. The result has the lines of the file whose text is `file_text`.
pub fn parse_override(value: &JsonTree, file_text: &str) -> Result<JsonTree, SyntaxError> {
    let key_line = file_text.lines().nth(value.line.saturating_sub(1) as usize).unwrap_or_default();
    // Only a literal block keeps its lines, and it begins on the line after its key.
    let is_literal_block = key_line.trim_end().trim_end_matches(['-', '+']).ends_with('|');
    let line_in_file = |line: u32| if is_literal_block { value.line.saturating_add(line) } else { value.line };
    match json::parse(value.text()) {
        Ok(tree) => Ok(with_moved_lines(&tree, &line_in_file)),
        Err(error) => Err(SyntaxError { line: line_in_file(error.line), ..error }),
    }
}

fn with_moved_lines(tree: &JsonTree, new_line: &impl Fn(u32) -> u32) -> JsonTree {
    let moved = if tree.is_map() {
        JsonTree::map(tree.entries().iter().map(|(key, value)| (key.clone(), with_moved_lines(value, new_line))))
    } else if tree.is_list() {
        JsonTree::list(tree.items().iter().map(|item| with_moved_lines(item, new_line)))
    } else {
        tree.clone()
    };
    moved.on_line(new_line(tree.line))
}
