//! This file finds the OS images that a render has unless a source overrides them.

use super::refusal::{Fault, Ground, Refusal};
use super::source::Source;
use super::spec_fields::{EXTENSIONS_IMAGE, OS_IMAGE};
use crate::content::{payload, toml};
use crate::model::ignition::Ignition;
use crate::model::kind::Kind;
use crate::model::names::OPERATORS_POOLS;
use crate::model::object::{Object, Objects};
use crate::model::paths;
use crate::model::pool::Pool;
use crate::model::release::{Feature, Release};
use crate::model::tree::Tree;

/// A pool's default values for `osImageURL` and `baseOSExtensionsContainerImage`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct OsImages {
    pub os: String,
    pub extensions: String,
    /// The name of the OS image stream that the images belong to, such as `rhel-9`, if it is known.
    stream: Option<String>,
}

impl OsImages {
    pub fn of_render(spec: &Tree) -> Self {
        Self {
            os: spec.get(OS_IMAGE).text().into(),
            extensions: spec.get(EXTENSIONS_IMAGE).text().into(),
            stream: None,
        }
    }

    /// Reads the images from the OSImageStream or the ControllerConfig. Returns `None` if neither is at hand.
    pub fn of_cluster(objects: &[Object], pool: &Pool, release: Release) -> Result<Option<Self>, Box<Refusal>> {
        let version = if release.has(Feature::OS_IMAGE_STREAM_V1) { "/v1" } else { "/v1alpha1" };
        // A manifest has no status yet, and so no images.
        let is_usable =
            |object: &&Object| object.tree.get("apiVersion").text().ends_with(version) && !object.status().is_hollow();
        if release.has(Feature::OS_IMAGE_STREAMS)
            && let Some(streams) = objects.of_kind(Kind::OsImageStream).rfind(is_usable)
        {
            return Self::of_stream(streams, objects, pool, release).map(Some);
        }
        Ok(objects.last_of(Kind::ControllerConfig).map(|config| {
            let os_field = if release.has(Feature::IMAGE_OVERRIDES) { "baseOSContainerImage" } else { OS_IMAGE };
            Self { os: config.spec().get(os_field).text().into(), ..Self::of_render(config.spec()) }
        }))
    }

    fn of_stream(streams: &Object, objects: &[Object], pool: &Pool, release: Release) -> Result<Self, Box<Refusal>> {
        let has_requested_default = !streams.spec().get("defaultStream").is_zero();
        let (choosing_object, route) = match chooser(objects, pool, release) {
            Some(choosing_pool) => (choosing_pool, STREAM_NAME),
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
            None => Err(refuse(choosing_object, route, format!("the OSImageStream has no stream {:?}", name.text()))),
        }
    }

    /// Sets the stream that `pool` gets in an install. The bootstrap host looks the streams up in the release image, so
    /// only the stream's name can be known here.
    pub fn assume_default_stream(&mut self, objects: &[Object], pool: &Pool, release: Release) {
        if self.stream.is_some() || !release.has(Feature::REFUSES_RUNC_ON_NEW_STREAMS) {
            return;
        }
        let requested_default =
            objects.last_of(Kind::OsImageStream).and_then(|streams| streams.spec().get("defaultStream").non_empty());
        let built_in = if release.has(Feature::DEFAULTS_TO_RHEL_10) { "rhel-10" } else { "rhel-9" };
        let chosen = chooser(objects, pool, release).and_then(named_stream);
        self.stream = Some(chosen.or(requested_default).unwrap_or(built_in).to_owned());
    }

    /// Checks the rendered `spec` against the pool's stream: a pool that names a stream may not override its image, and
    /// the newer streams have no runc.
    pub fn check(&self, spec: &Tree, sources: &[Source], pool: &Pool, release: Release) -> Result<(), Box<Refusal>> {
        let is_overridden = spec.get(OS_IMAGE).text() != self.os;
        if is_overridden && named_stream(&pool.object).is_some() && release.has(Feature::OS_IMAGE_STREAM_INHERITANCE) {
            let rule = "a pool that names a stream may not have its osImageURL overridden";
            return Err(refuse(&pool.object, STREAM_NAME, rule.into()));
        }
        if let Some(stream @ ("rhel-10" | "centos-10")) = self.stream.as_deref()
            && !is_overridden
            && release.has(Feature::REFUSES_RUNC_ON_NEW_STREAMS)
            && let Some(path) = runc_dropin(spec)
            && let Some((source, file)) =
                sources.iter().rev().find_map(|source| Some((source, Ignition::of_spec(source.spec()).file(path)?)))
        {
            let rule = format!("it selects runc, and pool {} is on the stream {stream}, which has none", pool.name());
            let field = format!("spec.config.storage.files[{path}]");
            return Err(Box::new(Fault::new(Ground::OsImageStream, field, file.0.line, rule).of(&source.object)));
        }
        Ok(())
    }
}

/// Returns the pool whose choice of a stream counts for `pool`: itself, or the worker pool that it inherits from.
fn chooser<'a>(objects: &'a [Object], pool: &'a Pool, release: Release) -> Option<&'a Object> {
    if named_stream(&pool.object).is_some() {
        return Some(&pool.object);
    }
    let inherits = release.has(Feature::OS_IMAGE_STREAM_INHERITANCE) && !OPERATORS_POOLS.contains(&pool.name());
    if !inherits {
        return None;
    }
    objects.named(Kind::Pool, "worker").filter(|worker| named_stream(worker).is_some())
}

const STREAM_NAME: &str = "spec.osImageStream.name";

fn named_stream(pool: &Object) -> Option<&str> {
    pool.tree.at(STREAM_NAME).non_empty()
}

fn refuse(object: &Object, route: &str, rule: String) -> Box<Refusal> {
    Box::new(Fault::new(Ground::OsImageStream, route, object.tree.line_at(route), rule).of(object))
}

/// Returns the path of the last CRI-O drop-in that sets the default runtime, if it sets runc.
fn runc_dropin(spec: &Tree) -> Option<&str> {
    let dropins = Ignition::of_spec(spec).files().filter(|file| paths::is_below(file.path(), "/etc/crio/crio.conf.d"));
    let runtimes = dropins.filter_map(|file| {
        let settings = toml::parse(&payload::text_of(file)?).ok()?;
        let is_runc = settings.at("crio.runtime.default_runtime").non_empty()? == "runc";
        Some((file.path(), is_runc))
    });
    let (last_path, is_runc) = runtimes.max()?;
    is_runc.then_some(last_path)
}
