//! This file finds the OS images that a render has unless a source overrides them.

use super::refusal::{FieldFault, Refusal, RefusalKind};
use super::source::PreparedSource;
use super::spec_fields::{EXTENSIONS_IMAGE, OS_IMAGE};
use crate::content::{resource, toml};
use crate::model::controller_config::ControllerConfigSpec;
use crate::model::ignition::IgnitionConfig;
use crate::model::kind::ObjectKind;
use crate::model::names::TEMPLATED_POOLS;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::paths;
use crate::model::pool::Pool;
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tree::JsonTree;

/// A pool's default values for `osImageURL` and `baseOSExtensionsContainerImage`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct OsImages {
    pub os: String,
    pub extensions: String,
    /// The name of the OS image stream that the images belong to, such as `rhel-9`, if it is known.
    stream: Option<String>,
}

impl OsImages {
    pub fn from_spec(spec: &JsonTree) -> Self {
        Self {
            os: spec.get(OS_IMAGE).text().into(),
            extensions: spec.get(EXTENSIONS_IMAGE).text().into(),
            stream: None,
        }
    }

    /// Reads the images from the OSImageStream or the ControllerConfig. Returns `None` if neither is at hand.
    pub fn from_cluster(objects: &[KubeObject], pool: &Pool, release: Release) -> Result<Option<Self>, Box<Refusal>> {
        let version = if release.has(ReleaseFeature::OS_IMAGE_STREAM_V1) { "/v1" } else { "/v1alpha1" };
        // A manifest has no status yet, and so no images.
        let is_usable = |object: &&KubeObject| {
            object.tree.get("apiVersion").text().ends_with(version) && !object.status().is_deeply_zero()
        };
        if release.has(ReleaseFeature::OS_IMAGE_STREAMS)
            && let Some(streams) = objects.with_kind(ObjectKind::OsImageStream).rfind(is_usable)
        {
            return Self::from_stream(streams, objects, pool, release).map(Some);
        }
        Ok(ControllerConfigSpec::find(objects).map(|spec| {
            let os =
                if release.has(ReleaseFeature::IMAGE_OVERRIDES) { spec.base_os_image() } else { spec.os_image_url() };
            Self { os: os.into(), ..Self::from_spec(spec.0) }
        }))
    }

    fn from_stream(
        streams: &KubeObject,
        objects: &[KubeObject],
        pool: &Pool,
        release: Release,
    ) -> Result<Self, Box<Refusal>> {
        let has_requested_default = !streams.spec().get("defaultStream").is_zero();
        let (choosing_object, route) = match pool_choosing_stream(objects, pool, release) {
            Some(choosing_pool) => (choosing_pool, STREAM_NAME_ROUTE),
            None if has_requested_default => (streams, "spec.defaultStream"),
            None => (streams, "status.defaultStream"),
        };
        let name = choosing_object.tree.at(route);
        match streams.status().get("availableStreams").items().iter().find(|entry| entry.get("name") == name) {
            Some(entry) => Ok(Self {
                os: entry.get("osImage").text().into(),
                extensions: entry.get("osExtensionsImage").text().into(),
                stream: Some(name.text().into()),
            }),
            None => Err(stream_refusal(
                choosing_object,
                route,
                format!("the OSImageStream has no stream {:?}", name.text()),
            )),
        }
    }

    /// Sets the stream that `pool` gets in an install. The bootstrap host looks the streams up in the release image, so
    /// only the stream's name can be known here.
    pub fn assume_default_stream(&mut self, objects: &[KubeObject], pool: &Pool, release: Release) {
        if self.stream.is_some() || !release.has(ReleaseFeature::REFUSES_RUNC_ON_NEW_STREAMS) {
            return;
        }
        let requested_default = objects
            .last_with_kind(ObjectKind::OsImageStream)
            .and_then(|streams| streams.spec().get("defaultStream").non_empty());
        let built_in = if release.has(ReleaseFeature::DEFAULTS_TO_RHEL_10) { "rhel-10" } else { "rhel-9" };
        let chosen = pool_choosing_stream(objects, pool, release).and_then(named_stream);
        self.stream = Some(chosen.or(requested_default).unwrap_or(built_in).to_owned());
    }

    /// Checks the rendered `spec` against the pool's stream: a pool that names a stream may not override its image, and
    /// the newer streams have no runc.
    pub fn check_stream_rules(
        &self,
        spec: &JsonTree,
        sources: &[PreparedSource],
        pool: &Pool,
        release: Release,
    ) -> Result<(), Box<Refusal>> {
        let is_overridden = spec.get(OS_IMAGE).text() != self.os;
        if is_overridden
            && named_stream(&pool.object).is_some()
            && release.has(ReleaseFeature::OS_IMAGE_STREAM_INHERITANCE)
        {
            let rule = "a pool that names a stream may not have its osImageURL overridden";
            return Err(stream_refusal(&pool.object, STREAM_NAME_ROUTE, rule.into()));
        }
        if let Some(stream @ ("rhel-10" | "centos-10")) = self.stream.as_deref()
            && !is_overridden
            && release.has(ReleaseFeature::REFUSES_RUNC_ON_NEW_STREAMS)
            && let Some(path) = runc_dropin(spec)
            && let Some((source, file)) = sources
                .iter()
                .rev()
                .find_map(|source| Some((source, IgnitionConfig::from_spec(source.spec()).file(path)?)))
        {
            let rule = format!("it selects runc, and pool {} is on the stream {stream}, which has none", pool.name());
            let field = format!("spec.config.storage.files[{path}]");
            return Err(Box::new(
                FieldFault::new(RefusalKind::OsImageStream, field, file.0.line, rule).in_object(&source.object),
            ));
        }
        Ok(())
    }
}

/// Returns the pool whose choice of a stream counts for `pool`: itself, or the worker pool that it inherits from.
fn pool_choosing_stream<'a>(objects: &'a [KubeObject], pool: &'a Pool, release: Release) -> Option<&'a KubeObject> {
    if named_stream(&pool.object).is_some() {
        return Some(&pool.object);
    }
    let inherits = release.has(ReleaseFeature::OS_IMAGE_STREAM_INHERITANCE) && !TEMPLATED_POOLS.contains(&pool.name());
    if !inherits {
        return None;
    }
    objects.find_named(ObjectKind::Pool, "worker").filter(|worker| named_stream(worker).is_some())
}

const STREAM_NAME_ROUTE: &str = "spec.osImageStream.name";

fn named_stream(pool: &KubeObject) -> Option<&str> {
    pool.tree.at(STREAM_NAME_ROUTE).non_empty()
}

fn stream_refusal(object: &KubeObject, route: &str, rule: String) -> Box<Refusal> {
    Box::new(FieldFault::new(RefusalKind::OsImageStream, route, object.tree.line_at(route), rule).in_object(object))
}

/// Returns the path of the last CRI-O drop-in that sets the default runtime, if it sets runc.
pub fn runc_dropin(spec: &JsonTree) -> Option<&str> {
    let dropins =
        IgnitionConfig::from_spec(spec).files().filter(|file| paths::is_below(file.path(), "/etc/crio/crio.conf.d"));
    let runtimes = dropins.filter_map(|file| {
        let settings = toml::parse(&resource::decode_file_text(file)?).ok()?;
        let is_runc = settings.at("crio.runtime.default_runtime").non_empty()? == "runc";
        Some((file.path(), is_runc))
    });
    let (last_path, is_runc) = runtimes.max()?;
    is_runc.then_some(last_path)
}
