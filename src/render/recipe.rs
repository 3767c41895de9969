//! From the objects at hand to one pool's render.

use std::collections::HashSet;

use super::combine::combine;
use super::images::OsImages;
use super::name;
use super::refusal::{Fault, Ground, Refusal};
use super::source::Source;
use super::sources::Sources;
use super::spec_fields::OS_IMAGE;
use crate::model::kind::Kind;
use crate::model::names::{self, API_VERSION, IMAGE_OVERRIDDEN, RELEASE_VERSION};
use crate::model::object::{Object, Objects};
use crate::model::pool::Pool;
use crate::model::release::{Feature, Release};
use crate::model::tree::Tree;

/// Which of the two renders is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Renderer {
    /// From files: nothing is pruned, and two configs of one name are both merged.
    Bootstrap,
    /// From API objects.
    Cluster,
}

#[derive(Clone, Debug)]
pub struct Recipe {
    pub release: Release,
    pub pool: Pool,
    /// Every config that the pool selects, in merge order, the refused ones too.
    pub selected: Vec<Object>,
    /// The accepted ones.
    pub sources: Vec<Source>,
    pub images: OsImages,
    /// The render that lent its images, for want of a ControllerConfig.
    pub images_from: Option<String>,
    /// Why the pool does not render. The sources that it refuses are left out of `sources`.
    pub refusals: Vec<Refusal>,
}

#[derive(Clone, Debug)]
pub struct Rendered {
    pub name: String,
    pub spec: Tree,
}

impl Recipe {
    /// `all` are the sources among `objects`.
    pub fn gather(objects: &[Object], all: &Sources, pool: &Pool) -> Self {
        let refuse_selector = |rule: &str| {
            Fault::new(Ground::Selector, "spec.machineConfigSelector", pool.selector_origin().line, rule)
                .of(&pool.object)
        };
        let (selected, mut refusals) = match pool.selector() {
            Err(rule) => (Vec::new(), vec![refuse_selector(&rule)]),
            Ok(selector) => {
                let (selected, mut refusals) = all.select(&selector);
                refusals.extend(selected.is_empty().then(|| refuse_selector("selects no MachineConfig")));
                (selected, refusals)
            }
        };
        let (release, mut sources, mut seen) = (all.release, Vec::new(), HashSet::new());
        for entry in &selected {
            if all.renderer == Renderer::Bootstrap || seen.insert(entry.config.name()) {
                match all.for_merge(entry) {
                    Ok(source) => sources.push(source),
                    Err(more) => refusals.extend(more),
                }
            }
        }
        let of_cluster = OsImages::of_cluster(objects, pool, release).unwrap_or_else(|refusal| {
            refusals.push(*refusal);
            None
        });
        let (images, images_from) = match (of_cluster, lender(objects, pool)) {
            (None, Some(render)) => (OsImages::of_render(render.spec()), Some(render.name().to_owned())),
            (images, _) => (images.unwrap_or_default(), None),
        };
        let selected = selected.into_iter().map(|entry| entry.config.clone()).collect();
        Self { release, pool: pool.clone(), selected, sources, images, images_from, refusals }
    }

    /// The render, or the first refusal.
    #[cfg(test)]
    pub fn render(&self) -> Result<Rendered, Box<Refusal>> {
        self.refusals.first().map_or_else(|| self.merge(), |refusal| Err(Box::new(refusal.clone())))
    }

    /// The render of the sources that were accepted.
    pub fn merge(&self) -> Result<Rendered, Box<Refusal>> {
        let spec = combine(&self.sources.iter().collect::<Vec<_>>(), &self.images, self.release)?;
        self.images.check(&spec, &self.sources, &self.pool, self.release)?;
        let hash = name::hash(&spec, self.release).map_err(|error| {
            let is_culprit = |source: &&Source| name::hash(source.spec(), self.release).is_err();
            let culprit = self.sources.iter().rfind(is_culprit).map_or(&self.pool.object, |source| &source.object);
            Box::new(Fault::new(Ground::Unhashable, "spec", error.line, error.to_string()).of(culprit))
        })?;
        Ok(Rendered { name: names::render_name(self.pool.name(), &hash), spec })
    }

    /// The whole object. The controller's commit is known only if a generated source names it.
    pub fn object(&self, rendered: &Rendered, objects: &[Object]) -> Tree {
        let mut object = Object::made(Kind::MachineConfig, &rendered.name, rendered.spec.clone(), "").tree;
        let mut annotations = Tree::empty_map();
        let mut templates = self.sources.iter().filter(|source| source.object.is_template());
        if let Some(commit) = templates.find_map(|source| source.object.annotation(names::CONTROLLER_VERSION)) {
            annotations.set(names::CONTROLLER_VERSION, commit);
        }
        if self.release.has(Feature::RELEASE_ANNOTATION) {
            let controller = objects.last_of(Kind::ControllerConfig);
            annotations.set(
                RELEASE_VERSION,
                controller.and_then(|config| config.annotation(RELEASE_VERSION)).unwrap_or_default(),
            );
        }
        if rendered.spec.get(OS_IMAGE).text() != self.images.os {
            annotations.set(IMAGE_OVERRIDDEN, "true");
        }
        if !annotations.is_zero() {
            object.set_at("metadata.annotations", annotations);
        }
        let owner = Tree::map([
            ("apiVersion", API_VERSION.into()),
            ("kind", "MachineConfigPool".into()),
            ("name", self.pool.name().into()),
            ("uid", self.pool.object.tree.at("metadata.uid").text().into()),
            ("controller", true.into()),
            ("blockOwnerDeletion", true.into()),
        ]);
        object.set_at("metadata.ownerReferences", Tree::list([owner]));
        object
    }

    /// What was assumed, and why the name may not be a real cluster's.
    pub fn caveats(&self) -> Vec<String> {
        let pool = self.pool.name();
        let is_template =
            |source: &Source| source.object.role().is_some_and(|role| source.object.name() == format!("00-{role}"));
        let caveats = [
            self.pool.assumed.then(|| format!("no MachineConfigPool {pool} among the inputs: assuming the built-in one")),
            self.images_from.as_ref().map(|render| format!("no ControllerConfig among the inputs: the OS images are those of {render}")),
            (!self.sources.iter().any(is_template)).then(|| {
                format!("the operator's template configs (00-{pool} and others) are not among the inputs, so the name cannot be a real cluster's")
            }),
            (self.images.os.is_empty() && !self.sources.iter().any(|source| source.image(OS_IMAGE, self.release).is_some()))
                .then(|| "no OS image is known (no ControllerConfig or render has one), so the name cannot be a real cluster's".to_owned()),
        ];
        caveats.into_iter().flatten().collect()
    }
}

/// The render whose images are most likely still the defaults: the pool's own target, else the newest.
fn lender<'a>(objects: &'a [Object], pool: &Pool) -> Option<&'a Object> {
    objects.renders().max_by_key(|render| {
        let is_own = render.render_name().is_some_and(|name| name.pool == pool.name());
        (render.annotation(IMAGE_OVERRIDDEN).is_none(), Some(render.name()) == pool.target(), is_own, render.created())
    })
}
