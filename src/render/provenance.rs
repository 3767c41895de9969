//! This file works out which source config set each part of a render, and which sources it overrode.

use std::collections::HashMap;

use super::source::PreparedSource;
use super::spec_fields::{EXTENSIONS_IMAGE, OS_IMAGE, SPEC_FIELDS, SpecFieldType};
use crate::model::ignition::IgnitionConfig;
use crate::model::object::{InputOrigin, KubeObject, ObjectSource};
use crate::model::release::Release;
use crate::model::target::ConfigTarget;
use crate::model::tree::JsonTree;
use crate::model::words::distinct;

/// The fact that one source config sets a target, such as a file or a unit, or a part of one.
#[derive(Clone, Debug)]
pub struct SourceClaim {
    /// The name of the source MachineConfig.
    pub source: String,
    pub origin: InputOrigin,
    /// The drop-in, SSH key, kernel argument or extension, if the claim is on one of those alone.
    pub part: Option<String>,
    /// The entry as this source has it.
    pub entry: JsonTree,
    pub author: SourceAuthor,
}

/// Who made a source config.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum SourceAuthor {
    /// A user wrote it.
    #[default]
    User,
    /// An operator made it from an object of the user's, such as `KubeletConfig large-pods`.
    Input(String),
    /// An operator made it from the release and the cluster's configuration.
    Operator,
}

impl SourceAuthor {
    fn from_source(source: &KubeObject) -> Self {
        match source.owners().find(|(kind, name)| is_users_object(kind, name)) {
            Some((kind, name)) => Self::Input(format!("{kind} {name}")),
            None if source.is_operator_made() || source.source == ObjectSource::Generated => Self::Operator,
            None => Self::User,
        }
    }

    /// Returns the kind and name of the user's object that the source was generated from, if there is one.
    pub fn input_title(&self) -> Option<&str> {
        if let Self::Input(title) = self { Some(title) } else { None }
    }
}

/// Whether the owner of a generated config is an object that a user wrote, and not one of the operator's own.
///
/// The registries config names the Image config as its owner whatever it is made from, so that owner says nothing.
fn is_users_object(kind: &str, name: &str) -> bool {
    !matches!(kind, "ControllerConfig" | "MachineConfigPool" | "Image") && !name.is_empty()
}

impl SourceClaim {
    /// Returns the source URL of a file or the text of a unit, and null if the claim sets neither.
    fn content(&self) -> &JsonTree {
        let contents = self.entry.get("contents");
        if contents.is_map() { contents.get("source") } else { contents }
    }
}

/// The source config whose value a render has for some target.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourceAttribution {
    pub source: String,
    /// The names of the earlier sources whose values lost to it.
    pub overrides: Vec<String>,
    pub author: SourceAuthor,
}

/// The claims that a pool's sources have on each target, in merge order.
#[derive(Clone, Debug, Default)]
pub struct RenderProvenance(HashMap<ConfigTarget, Vec<SourceClaim>>);

impl RenderProvenance {
    /// Collects the claims of `sources`, which are in merge order. A source that the release refuses, or that is
    /// redacted, is taken as it is written.
    pub fn from_sources<'a>(sources: impl IntoIterator<Item = &'a KubeObject>, release: Release) -> Self {
        let mut provenance = Self::default();
        for object in sources {
            let source = PreparedSource::prepare(object, release).ok();
            let converted = source.as_ref().and_then(|source| source.converted.config.as_ref());
            provenance.add(object, converted.unwrap_or(object.spec().get("config")), source.as_ref(), release);
        }
        provenance
    }

    /// Collects the claims of `sources`, which are in merge order and already converted.
    pub fn from_prepared<'a>(sources: impl IntoIterator<Item = &'a PreparedSource>, release: Release) -> Self {
        let mut provenance = Self::default();
        for source in sources {
            provenance.add(
                &source.object,
                source.converted.config.as_ref().unwrap_or(&JsonTree::default()),
                Some(source),
                release,
            );
        }
        provenance
    }

    /// Records the claims of one source. `config` is its Ignition config, and `prepared` is `None` if it is refused.
    fn add(&mut self, object: &KubeObject, config: &JsonTree, prepared: Option<&PreparedSource>, release: Release) {
        let mut recorder = ClaimRecorder { claims: &mut self.0, object, author: SourceAuthor::from_source(object) };
        recorder.claim_entries(IgnitionConfig(config));
        recorder.claim_ignition_fields(config);
        recorder.claim_spec_fields(prepared, release);
    }

    pub fn claims(&self, target: &ConfigTarget) -> &[SourceClaim] {
        self.0.get(target).map_or(&[], Vec::as_slice)
    }

    /// Returns the source that set `part` of `target`, or the target itself if `part` is `None`.
    ///
    /// `rendered` is the entry in the render, if it is at hand. The sources may have changed since the render was
    /// made, so a source that still agrees with that entry is preferred to a later one that does not.
    pub fn attribute(
        &self,
        target: &ConfigTarget,
        part: Option<&str>,
        rendered: Option<&JsonTree>,
    ) -> Option<SourceAttribution> {
        let claims: Vec<&SourceClaim> =
            self.claims(target).iter().filter(|claim| claim.part.as_deref() == part).collect();
        if claims.is_empty() && part.is_none() {
            // Only parts of the target are claimed, as in a unit that has nothing but drop-ins.
            let last = self.claims(target).last()?;
            return Some(SourceAttribution {
                source: last.source.clone(),
                overrides: Vec::new(),
                author: last.author.clone(),
            });
        }
        let winner_index = winning_index(&claims, rendered)?;
        let winner = claims[winner_index];
        let overridden = claims[..winner_index].iter().filter(|earlier| is_overridden(earlier, winner, target));
        let overrides = distinct(overridden.map(|claim| claim.source.clone()));
        Some(SourceAttribution { source: winner.source.clone(), overrides, author: winner.author.clone() })
    }
}

/// Picks the last claim that agrees with the render, else the last that sets any content, else the last of all.
fn winning_index(claims: &[&SourceClaim], rendered: Option<&JsonTree>) -> Option<usize> {
    let content = rendered.map(rendered_content);
    let last_agreeing = claims.iter().rposition(|claim| Some(claim.content()) == content);
    let last_with_content = || claims.iter().rposition(|claim| !claim.content().is_null());
    last_agreeing.or_else(last_with_content).or(claims.len().checked_sub(1))
}

/// Returns the source URL of a rendered file or the text of a rendered unit, or else the entry itself.
fn rendered_content(entry: &JsonTree) -> &JsonTree {
    let Some(contents) = entry.find("contents") else { return entry };
    contents.find("source").unwrap_or(contents)
}

/// Keys, arguments and users add up. Only single values, and entries with contents, override each other.
fn is_overridden(earlier: &SourceClaim, winner: &SourceClaim, target: &ConfigTarget) -> bool {
    let is_single_value = earlier.part.is_none() && earlier.entry.as_str().is_some();
    match target {
        ConfigTarget::User(_) => false,
        ConfigTarget::Field(_) if is_single_value => true,
        _ => earlier.source != winner.source && earlier.entry.is_map(),
    }
}

/// Adds the claims of one source config to those of the sources before it.
struct ClaimRecorder<'a> {
    claims: &'a mut HashMap<ConfigTarget, Vec<SourceClaim>>,
    object: &'a KubeObject,
    author: SourceAuthor,
}

impl ClaimRecorder<'_> {
    fn claim(&mut self, target: ConfigTarget, part: Option<&str>, entry: &JsonTree) {
        self.claims.entry(target).or_default().push(SourceClaim {
            source: self.object.name().to_owned(),
            origin: self.object.origin_on_line(entry.line),
            part: part.map(Into::into),
            entry: entry.clone(),
            author: self.author.clone(),
        });
    }

    /// Claims each path, unit, drop-in, user and SSH key.
    fn claim_entries(&mut self, ignition: IgnitionConfig<'_>) {
        for entry in ignition.path_entries() {
            self.claim(ConfigTarget::Path(entry.path().into()), None, entry.0);
        }
        for unit in ignition.units() {
            let target = ConfigTarget::Unit(unit.name().into());
            let sets_own_field = unit.0.entries().iter().any(|(key, _)| !matches!(&**key, "name" | "dropins"));
            if sets_own_field || unit.dropins().count() == 0 {
                self.claim(target.clone(), None, unit.0);
            }
            for dropin in unit.dropins() {
                self.claim(target.clone(), Some(dropin.name()), dropin.0);
            }
        }
        for user in ignition.users() {
            let target = ConfigTarget::User(user.name().into());
            self.claim(target.clone(), None, user.0);
            for key in user.0.get("sshAuthorizedKeys").items() {
                self.claim(target.clone(), key.as_str(), key);
            }
        }
    }

    /// Claims each field on the second level of the Ignition config, such as `storage.disks`.
    fn claim_ignition_fields(&mut self, config: &JsonTree) {
        for (section, fields) in config.entries() {
            for (key, tree) in fields.entries() {
                if !tree.is_deeply_zero() && &**key != "version" {
                    self.claim(ConfigTarget::Field(format!("{section}.{key}")), None, tree);
                }
            }
        }
    }

    /// Claims the fields of the spec beside the Ignition config.
    fn claim_spec_fields(&mut self, prepared: Option<&PreparedSource>, release: Release) {
        for field in SPEC_FIELDS.iter().filter(|field| field.exists_in(release)) {
            let target = ConfigTarget::field(field.name);
            let tree = self.object.spec().get(field.name);
            match field.kind {
                SpecFieldType::Ignition => {}
                SpecFieldType::TextList => {
                    for item in tree.items() {
                        self.claim(target.clone(), item.as_str(), item);
                    }
                }
                SpecFieldType::Text | SpecFieldType::Boolean => {
                    let is_default = tree.is_zero() || tree.text() == "default";
                    if !is_default && !self.is_image_without_effect(field.name, prepared, release) {
                        self.claim(target, None, tree);
                    }
                }
            }
        }
    }

    /// Whether `field` holds an image that overrides nothing: the operator's own configs only repeat the release's
    /// images, and some releases ignore the field.
    fn is_image_without_effect(&self, field: &str, prepared: Option<&PreparedSource>, release: Release) -> bool {
        if ![OS_IMAGE, EXTENSIONS_IMAGE].contains(&field) {
            return false;
        }
        self.author == SourceAuthor::Operator
            || prepared.is_some_and(|source| source.image_override(field, release).is_none())
    }
}
