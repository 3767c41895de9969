//! Reads the fields of a kustomization, to find the files that it refers to and the changes that it may make.

use std::collections::HashSet;

use crate::input::relevance;
use crate::model::kind::MACHINE_CONFIG_GROUP;
use crate::model::tree::JsonTree;
use crate::model::well_known_objects::BUNDLE_KEY;

/// A view of a parsed `kustomization.yaml`.
#[derive(Clone, Copy)]
pub struct Kustomization<'a>(pub &'a JsonTree);

/// An entry of `patches`, `patchesStrategicMerge` or `patchesJson6902`.
pub struct KustomizePatch<'a> {
    /// The patch itself if it is inline, and else the path of its file.
    pub body: &'a str,
    pub is_inline: bool,
    /// The selector of the objects to patch. Without one, the patch names its object itself.
    pub target: Option<&'a JsonTree>,
}

/// Returns the value of `key` in any case of letters, as kustomize reads it.
pub fn get_ignoring_case<'a>(tree: &'a JsonTree, key: &str) -> &'a JsonTree {
    let found = tree.entries().iter().find(|(name, _)| name.eq_ignore_ascii_case(key));
    found.map_or_else(|| tree.get(key), |(_, value)| value)
}

/// Whether kustomize would go to the network, or to git, for this reference.
pub fn is_remote(reference: &str) -> bool {
    let first_segment = reference.split('/').next().unwrap_or_default();
    let lower_case = reference.to_ascii_lowercase();
    lower_case.contains("://") || lower_case.starts_with("github.com/") || first_segment.contains([':', '@'])
}

/// Whether an entry is YAML and not a path. Several fields take either.
pub fn is_inline(entry: &str) -> bool {
    entry.trim().contains('\n') || entry.starts_with('{')
}

/// Returns the path in a generator's entry, which may be written as `key=path`.
fn without_data_key(entry: &str) -> &str {
    entry.split_once('=').map_or(entry, |(_, path)| path)
}

impl<'a> Kustomization<'a> {
    /// Whether kustomize would read the same fields as mclens. Its reader takes the last of two keys that differ only in
    /// case, and counts a few letters outside ASCII as `s` and `k`. Either could hide a reference from the survey.
    pub fn is_readable(self) -> bool {
        let mut seen = HashSet::new();
        self.0.is_map()
            && self.0.entries().iter().all(|(key, _)| key.is_ascii() && seen.insert(key.to_ascii_lowercase()))
    }

    fn items_under(self, keys: &'static [&'static str]) -> impl Iterator<Item = &'a JsonTree> {
        keys.iter().flat_map(move |key| get_ignoring_case(self.0, key).items())
    }

    fn strings_under(self, keys: &'static [&'static str]) -> impl Iterator<Item = &'a str> {
        self.items_under(keys).filter_map(JsonTree::non_empty)
    }

    pub fn resources(self) -> impl Iterator<Item = &'a str> {
        self.strings_under(&["resources", "bases"])
    }

    pub fn components(self) -> impl Iterator<Item = &'a str> {
        self.strings_under(&["components"])
    }

    /// The configurations of plugins that make objects.
    pub fn generators(self) -> impl Iterator<Item = &'a str> {
        self.strings_under(&["generators"])
    }

    /// The configurations of plugins that work on the objects there are.
    pub fn transformers(self) -> impl Iterator<Item = &'a str> {
        self.strings_under(&["transformers", "validators"])
    }

    pub fn helm_charts(self) -> impl Iterator<Item = &'a JsonTree> {
        self.items_under(&["helmCharts", "helmChartInflationGenerator"])
    }

    pub fn patches(self) -> impl Iterator<Item = KustomizePatch<'a>> {
        self.items_under(&["patches", "patchesStrategicMerge", "patchesJson6902"]).map(|patch| {
            let target = Some(get_ignoring_case(patch, "target")).filter(|target| target.is_map());
            match (patch.as_str(), get_ignoring_case(patch, "path").non_empty()) {
                (Some(body), _) => KustomizePatch { body, is_inline: is_inline(body), target },
                (None, Some(body)) => KustomizePatch { body, is_inline: false, target },
                (None, None) => {
                    KustomizePatch { body: get_ignoring_case(patch, "patch").text(), is_inline: true, target }
                }
            }
        })
    }

    /// The entries that make ConfigMaps and Secrets.
    pub fn data_generators(self) -> impl Iterator<Item = &'a JsonTree> {
        self.items_under(&["configMapGenerator", "secretGenerator"])
    }

    pub fn replacements(self) -> impl Iterator<Item = &'a JsonTree> {
        self.items_under(&["replacements"])
    }

    /// The files that tell kustomize about the fields of other kinds.
    pub fn schema_files(self) -> impl Iterator<Item = &'a str> {
        let open_api = get_ignoring_case(get_ignoring_case(self.0, "openapi"), "path");
        self.strings_under(&["crds", "configurations"]).chain(open_api.non_empty())
    }

    /// The files that only tune a build.
    pub fn settings_files(self) -> impl Iterator<Item = &'a str> {
        self.schema_files().chain(self.replacements().filter_map(|entry| get_ignoring_case(entry, "path").non_empty()))
    }

    /// Whether the kustomization may change a relevant object in a way that matters, apart from its patches.
    pub fn may_alter_relevant(self) -> bool {
        let labels = self
            .items_under(&["labels"])
            .map(|labels| get_ignoring_case(labels, "pairs"))
            .chain([get_ignoring_case(self.0, "commonLabels")]);
        ["namePrefix", "nameSuffix", "replacements", "vars", "transformers"]
            .iter()
            .any(|key| !get_ignoring_case(self.0, key).is_zero())
            || labels.flat_map(JsonTree::entries).any(|(key, _)| key.contains(MACHINE_CONFIG_GROUP))
    }
}

/// Returns the files that a generator puts into its ConfigMap or Secret.
pub fn data_files_of(generator: &JsonTree) -> impl Iterator<Item = &str> {
    let files = get_ignoring_case(generator, "files").strings().map(without_data_key);
    files.chain(get_ignoring_case(generator, "envs").strings()).chain(get_ignoring_case(generator, "env").non_empty())
}

/// Whether a generator makes a ConfigMap or a Secret that may affect a render.
pub fn is_relevant_data_generator(generator: &JsonTree) -> bool {
    relevance::is_relevant_data_name(get_ignoring_case(generator, "name").text())
        || generator.to_json().contains(BUNDLE_KEY)
}

/// Adds to `found` the paths that the configuration of a built-in plugin names.
pub fn collect_plugin_paths<'a>(config: &'a JsonTree, found: &mut Vec<&'a str>) {
    for item in config.items() {
        collect_plugin_paths(item, found);
    }
    for (key, value) in config.entries() {
        if ["path", "paths", "files", "envs", "env", "targetfilepath"].contains(&key.to_ascii_lowercase().as_str()) {
            found.extend(value.strings().chain(value.as_str()).filter(|path| !is_inline(path)).map(without_data_key));
        }
        collect_plugin_paths(value, found);
    }
}
