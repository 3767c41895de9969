//! Reading a release image: from each kind of source, through the cache, and with `unpack`.

mod builder;
mod disk;
mod pulling;
mod registry;

use std::process::Command;

use serde_json::json;

use crate::support::{BINARY, CommandOutput, Sandbox, project_path, read_tree};
use builder::{BuiltImage, DiskLayout, Files, ImageSet, below, layer, release_manifests, text_file};

const VERSION: &str = "4.18.7";
const ASSET: &str = "scripts/example.sh";

fn templates() -> Files {
    read_tree(&project_path("testdata/templates"))
}

/// A release with both operators' images.
struct MadeUpRelease {
    images: ImageSet,
    release: BuiltImage,
    operator: BuiltImage,
    tuning: BuiltImage,
    manifests: Files,
}

impl MadeUpRelease {
    /// Builds a release whose list says that its images are in the repository `components`.
    fn new(components: &str) -> Self {
        let mut images = ImageSet::default();
        let stale = "path: /etc/withdrawn\ncontents:\n  inline: a whiteout hides this\n";
        let layers = [
            vec![text_file("etc/mcc/templates/common/_base/files/withdrawn.yaml", stale)],
            vec![text_file("etc/mcc/templates/common/_base/files/.wh.withdrawn.yaml", "")],
            below("etc/mcc/templates", templates()),
        ];
        let operator = images.add_image("operator", json!({}), layers.iter().map(|files| layer(files)));
        let assets = below("root/assets/performanceprofile", vec![text_file(ASSET, "true\n")]);
        let tuning = images.add_image("tuning", json!({}), [layer(&assets)]);
        let listed = [("machine-config-operator", &operator), ("cluster-node-tuning-operator", &tuning)]
            .map(|(tag, image)| (tag, format!("{components}@{}", image.digest)));
        let manifests = release_manifests(VERSION, &listed);
        let release = images.add_release("release", VERSION, manifests.clone());
        Self { images, release, operator, tuning, manifests }
    }

    /// Returns what `unpack` must write, in order.
    fn unpacked(&self) -> Files {
        let mut files = below("release-manifests", self.manifests.clone());
        files.extend(below("templates", templates()));
        files.extend(below("performanceprofile", vec![text_file(ASSET, "true\n")]));
        files.sort();
        files
    }
}

/// A sandbox with `testdata/install-dir` as `install`, and with a home, a cache and a temporary folder of its own.
struct ImageSandbox(Sandbox);

impl std::ops::Deref for ImageSandbox {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl ImageSandbox {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        sandbox.copy("install-dir", "install");
        std::fs::create_dir(sandbox.path("tmp")).unwrap();
        Self(sandbox)
    }

    fn write_all(&self, folder: &str, files: Files) -> &Self {
        for (path, bytes) in below(folder, files) {
            self.write(&path, bytes);
        }
        self
    }

    fn write_images(&self, folder: &str, images: &ImageSet, layout: DiskLayout) -> &Self {
        self.write_all(folder, images.lay_out(layout))
    }

    /// Returns a command that has none of the developer's logins, and finds the programs in `bin` first.
    fn mclens_command(&self, arguments: &str) -> Command {
        let mut command = self.command(BINARY);
        command.args(arguments.split_whitespace()).env_clear();
        command.env("HOME", self.path("")).env("XDG_CACHE_HOME", self.path("cache")).env("TMPDIR", self.path("tmp"));
        command.env("PATH", format!("{}:{}", self.path("bin").display(), std::env::var("PATH").unwrap()));
        command
    }

    fn mclens(&self, arguments: &str) -> CommandOutput {
        CommandOutput::capture(&mut self.mclens_command(arguments))
    }

    /// Returns the name that `check` gives the masters' render with this source.
    #[track_caller]
    fn render_name(&self, source: &str) -> String {
        let output = self.mclens(&format!("check install -o json --release-image {source}"));
        let name = output.exits(0).keeps_secrets().json()["forecasts"][0]["name"].clone();
        name.as_str().unwrap_or_else(|| panic!("no name in {}", output.stdout)).to_owned()
    }

    fn cache_entries(&self) -> Vec<String> {
        let entries = std::fs::read_dir(self.path("cache/mclens/images")).into_iter().flatten();
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
    }
}
