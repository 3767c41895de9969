//! The OS images that a render has unless a source overrides them.

use super::refusal::{Fault, Ground, Refusal};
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

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct OsImages {
    pub os: String,
    pub extensions: String,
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

    /// From the OSImageStream or the ControllerConfig; `None` if neither is at hand.
    pub fn of_cluster(objects: &[Object], pool: &Pool, release: Release) -> Result<Option<Self>, Box<Refusal>> {
        let version = if release.has(Feature::OS_IMAGE_STREAM_V1) { "/v1" } else { "/v1alpha1" };
        let mut streams = objects.of_kind(Kind::OsImageStream).filter(|_| release.has(Feature::OS_IMAGE_STREAMS));
        if let Some(streams) = streams.rfind(|object| object.tree.get("apiVersion").text().ends_with(version)) {
            return Self::of_stream(streams, objects, pool, release).map(Some);
        }
        Ok(objects.last_of(Kind::ControllerConfig).map(|config| {
            let os_field = if release.has(Feature::IMAGE_OVERRIDES) { "baseOSContainerImage" } else { OS_IMAGE };
            Self { os: config.spec().get(os_field).text().into(), ..Self::of_render(config.spec()) }
        }))
    }

    fn of_stream(streams: &Object, objects: &[Object], pool: &Pool, release: Release) -> Result<Self, Box<Refusal>> {
        let inherits = release.has(Feature::OS_IMAGE_STREAM_INHERITANCE) && !OPERATORS_POOLS.contains(&pool.name());
        let worker = objects.named(Kind::Pool, "worker").filter(|_| inherits);
        let chooser = [Some(&pool.object), worker].into_iter().flatten().find(|pool| named_stream(pool).is_some());
        let (chooser, route) = chooser.map_or((streams, "status.defaultStream"), |pool| (pool, STREAM_NAME));
        let name = chooser.tree.at(route);
        match streams.status().get("availableStreams").items().iter().find(|entry| entry.get("name") == name) {
            Some(entry) => Ok(Self {
                os: entry.get("osImage").text().into(),
                extensions: entry.get("osExtensionsImage").text().into(),
                stream: Some(name.text().into()),
            }),
            None => Err(refuse(chooser, route, format!("the OSImageStream has no stream {:?}", name.text()))),
        }
    }

    /// The rules that tie a rendered spec to its stream.
    pub fn check(&self, spec: &Tree, pool: &Pool, release: Release) -> Result<(), Box<Refusal>> {
        let is_overridden = spec.get(OS_IMAGE).text() != self.os;
        if is_overridden && named_stream(&pool.object).is_some() && release.has(Feature::OS_IMAGE_STREAM_INHERITANCE) {
            return Err(refuse(
                &pool.object,
                STREAM_NAME,
                "a pool that names a stream may not have its osImageURL overridden".into(),
            ));
        }
        match self.stream.as_deref() {
            Some(stream @ ("rhel-10" | "centos-10"))
                if !is_overridden && release.has(Feature::REFUSES_RUNC_ON_NEW_STREAMS) && defaults_to_runc(spec) =>
            {
                Err(refuse(
                    &pool.object,
                    STREAM_NAME,
                    format!("the stream {stream} has no runc, which a CRI-O drop-in selects"),
                ))
            }
            _ => Ok(()),
        }
    }
}

const STREAM_NAME: &str = "spec.osImageStream.name";

fn named_stream(pool: &Object) -> Option<&str> {
    pool.tree.at(STREAM_NAME).non_empty()
}

fn refuse(object: &Object, route: &str, rule: String) -> Box<Refusal> {
    Box::new(Fault::new(Ground::OsImageStream, route, object.tree.line_at(route), rule).of(object))
}

fn defaults_to_runc(spec: &Tree) -> bool {
    let dropins = Ignition::of_spec(spec).files().filter(|file| paths::is_below(file.path(), "/etc/crio/crio.conf.d"));
    let runtimes = dropins.filter_map(|file| {
        let settings = toml::parse(&payload::text_of(file)?).ok()?;
        Some((file.path(), settings.at("crio.runtime.default_runtime").non_empty()? == "runc"))
    });
    runtimes.max().is_some_and(|(_, is_runc)| is_runc)
}
