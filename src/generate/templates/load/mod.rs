//! Reading `--templates`: a folder, a source tree, an archive of either, or a git repository.

mod archive;
mod folder;
mod git;

use std::io::{self, Read};
use std::path::Path;

use super::OperatorTemplates;
use crate::input::relevance;
use crate::model::kind::ObjectKind;
use crate::model::limits::{self, InputLimit, TEMPLATE_BYTES, TEMPLATE_FILES};
use crate::model::names::{CONTROLLER_VERSION, TEMPLATED_POOLS};
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::tree::JsonTree;

const REPOSITORY: &str = "https://github.com/openshift/machine-config-operator";
const OPERATOR: &str = "machine-config-operator";

#[derive(Debug, thiserror::Error)]
#[error("{place}: {cause}")]
pub struct TemplateLoadError {
    pub place: String,
    pub cause: String,
}

/// `commit` is read only from a git repository. Without one, a clone counts as the source tree that it has checked out,
/// and a bare repository gives `None`.
pub fn load(path: &Path, commit: Option<&str>) -> Result<Option<OperatorTemplates>, TemplateLoadError> {
    if commit.is_none() && git::is_bare(path) {
        return Ok(None);
    }
    let loaded = if !path.is_dir() {
        archive::read(path)
    } else if let (Some(commit), true) = (commit, git::is_bare(path) || path.join(".git").exists()) {
        git::read(path, commit)
    } else {
        folder::read(path)
    };
    loaded.map(Some).map_err(|error| TemplateLoadError { place: path.display().to_string(), cause: error.to_string() })
}

fn is_commit(text: &&str) -> bool {
    (7..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The entry of a release's image list among `objects`.
pub fn image_tag<'a>(objects: &'a [KubeObject], name: &str) -> Option<&'a JsonTree> {
    let mut tags = objects.with_kind(ObjectKind::ImageStream).flat_map(|list| list.spec().get("tags").items());
    tags.find(|tag| tag.get("name").text() == name)
}

pub fn is_image_list(object: &KubeObject) -> bool {
    object.kind == ObjectKind::ImageStream && relevance::affects_render(object)
}

/// The operator's commit: by its template configs, else by its newest render, else by a release's image list.
pub fn commit_of(objects: &[KubeObject]) -> Option<&str> {
    let mut configs: Vec<&KubeObject> = objects.source_configs().filter(|config| config.is_template()).collect();
    let mut renders: Vec<&KubeObject> = objects.renders().collect();
    renders.sort_by_key(|render| std::cmp::Reverse(render.creation_time()));
    configs.extend(renders);
    let listed =
        image_tag(objects, OPERATOR).map(|tag| tag.get("annotations").get("io.openshift.build.commit.id").text());
    configs.into_iter().filter_map(|config| config.annotation(CONTROLLER_VERSION)).chain(listed).find(is_commit)
}

/// A shell command that gets the templates of the cluster or install in `objects`, and the path to give then.
#[derive(Clone, Debug)]
pub struct TemplatesCommand {
    pub command: String,
    pub path: String,
}

/// `version` is the full version, if it is known.
pub fn how_to_get(objects: &[KubeObject], version: Option<&str>) -> TemplatesCommand {
    if let Some(commit) = commit_of(objects) {
        let path = format!("mco-{}.tar.gz", &commit[..7]);
        return TemplatesCommand { command: format!("curl -fLo {path} {REPOSITORY}/archive/{commit}.tar.gz"), path };
    }
    // The command is for pasting into a shell, so nothing but a plain name goes into it.
    let is_plain = |text: &&str| {
        text.starts_with(char::is_alphanumeric)
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "._-:/@".contains(c))
    };
    let own = objects
        .last_with_kind(ObjectKind::ControllerConfig)
        .map(|config| config.spec().at("images.machineConfigOperator").text());
    let image =
        own.or(image_tag(objects, OPERATOR).map(|tag| tag.at("from.name").text())).filter(is_plain).map_or_else(
            || {
                format!(
                    "\"$(oc adm release info {} --image-for={OPERATOR})\"",
                    version.filter(is_plain).unwrap_or("RELEASE")
                )
            },
            str::to_owned,
        );
    let command =
        format!("mkdir templates && oc image extract {image} --path /etc/mcc/templates/:templates -a pull-secret.json");
    TemplatesCommand { command, path: "templates".to_owned() }
}

impl std::fmt::Display for TemplatesCommand {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "run `{}` and add `--templates {}`", self.command, self.path)
    }
}

/// Whether these two folder names are such as `worker/00-worker`, by which the root of a tree is known.
fn marks_root(role: &str, name: &str) -> bool {
    TEMPLATED_POOLS.contains(&role) && is_config_name(name)
}

fn is_config_name(name: &str) -> bool {
    matches!(name.as_bytes(), [b'0'..=b'9', b'0'..=b'9', b'-', ..])
}

fn no_templates() -> io::Error {
    io::Error::other("holds no templates: there is no folder such as worker/00-worker or templates/worker/00-worker")
}

/// Paths and contents, within the limits.
#[derive(Default)]
struct CollectedFiles {
    entries: Vec<(String, Vec<u8>)>,
    bytes: usize,
}

impl CollectedFiles {
    fn add(&mut self, path: String, reader: &mut dyn Read) -> io::Result<()> {
        let mut bytes = Vec::new();
        if self.entries.len() >= TEMPLATE_FILES {
            return Err(io::Error::other(InputLimit::TemplateFiles));
        }
        self.bytes += path.len();
        if !limits::read_within_limit(reader, &mut bytes, TEMPLATE_BYTES.saturating_sub(self.bytes))? {
            return Err(io::Error::other(InputLimit::TemplateBytes));
        }
        bytes.shrink_to_fit();
        self.bytes += bytes.len();
        self.entries.push((path, bytes));
        Ok(())
    }
}
