//! Reads the fields of a kustomization, to find the files that it refers to and the changes that it may make.

use crate::input::concern;
use crate::model::kind::MACHINE_CONFIG_GROUP;
use crate::model::tree::Tree;

/// A view of a parsed `kustomization.yaml`.
#[derive(Clone, Copy)]
pub struct Kustomization<'a>(pub &'a Tree);

/// An entry of `patches`, `patchesStrategicMerge` or `patchesJson6902`.
pub struct Patch<'a> {
    /// The patch itself if it is inline, and else the path of its file.
    pub body: &'a str,
    pub is_inline: bool,
    /// The selector of the objects to patch. Without one, the patch names its object itself.
    pub target: Option<&'a Tree>,
}

/// Returns the value of `key` in any case of letters, as kustomize reads it.
pub fn field<'a>(tree: &'a Tree, key: &str) -> &'a Tree {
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

impl<'a> Kustomization<'a> {
    fn list(self, keys: &'static [&'static str]) -> impl Iterator<Item = &'a Tree> {
        keys.iter().flat_map(move |key| field(self.0, key).items())
    }

    fn strings(self, keys: &'static [&'static str]) -> impl Iterator<Item = &'a str> {
        self.list(keys).filter_map(Tree::non_empty)
    }

    pub fn resources(self) -> impl Iterator<Item = &'a str> {
        self.strings(&["resources", "bases"])
    }

    pub fn components(self) -> impl Iterator<Item = &'a str> {
        self.strings(&["components"])
    }

    /// The configurations of plugins that make objects.
    pub fn generators(self) -> impl Iterator<Item = &'a str> {
        self.strings(&["generators"])
    }

    /// The configurations of plugins that work on the objects there are.
    pub fn transformers(self) -> impl Iterator<Item = &'a str> {
        self.strings(&["transformers", "validators"])
    }

    pub fn has_helm_chart(self) -> bool {
        self.list(&["helmCharts", "helmChartInflationGenerator"]).next().is_some()
    }

    pub fn patches(self) -> impl Iterator<Item = Patch<'a>> {
        self.list(&["patches", "patchesStrategicMerge", "patchesJson6902"]).map(|patch| {
            let target = Some(field(patch, "target")).filter(|target| target.is_map());
            match (patch.as_str(), field(patch, "path").non_empty()) {
                (Some(body), _) => Patch { body, is_inline: is_inline(body), target },
                (None, Some(body)) => Patch { body, is_inline: false, target },
                (None, None) => Patch { body: field(patch, "patch").text(), is_inline: true, target },
            }
        })
    }

    fn data_generators(self) -> impl Iterator<Item = &'a Tree> {
        self.list(&["configMapGenerator", "secretGenerator"])
    }

    /// The files that go into ConfigMaps and Secrets.
    pub fn data_files(self) -> impl Iterator<Item = &'a str> {
        self.data_generators().flat_map(|generator| {
            let files =
                field(generator, "files").strings().map(|file| file.split_once('=').map_or(file, |(_, path)| path));
            files.chain(field(generator, "envs").strings()).chain(field(generator, "env").non_empty())
        })
    }

    /// Whether the kustomization makes a ConfigMap or a Secret that may affect a render.
    pub fn generates_ours(self) -> bool {
        self.data_generators().any(|generator| concern::is_our_data(field(generator, "name").text()))
    }

    /// The files that only tune a build.
    pub fn settings_files(self) -> impl Iterator<Item = &'a str> {
        let holders = self.list(&["replacements"]).chain([field(self.0, "openapi")]);
        self.strings(&["crds", "configurations"]).chain(holders.filter_map(|holder| field(holder, "path").non_empty()))
    }

    /// Whether the kustomization may change a relevant object in a way that matters, apart from its patches.
    pub fn may_alter_ours(self) -> bool {
        let labels = self.list(&["labels"]).map(|labels| field(labels, "pairs")).chain([field(self.0, "commonLabels")]);
        ["namePrefix", "nameSuffix", "replacements", "vars", "transformers"]
            .iter()
            .any(|key| !field(self.0, key).is_zero())
            || labels.flat_map(Tree::entries).any(|(key, _)| key.contains(MACHINE_CONFIG_GROUP))
    }
}

/// Adds to `found` the paths that the configuration of a built-in plugin names.
pub fn paths_in<'a>(config: &'a Tree, found: &mut Vec<&'a str>) {
    for item in config.items() {
        paths_in(item, found);
    }
    for (key, value) in config.entries() {
        if ["path", "paths", "files", "envs", "env", "targetfilepath"].contains(&key.to_ascii_lowercase().as_str()) {
            found.extend(value.strings().chain(value.as_str()).filter(|path| !is_inline(path)));
        }
        paths_in(value, found);
    }
}
