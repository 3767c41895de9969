//! Which source set each part of a render, and which sources it overrode.

use std::collections::HashMap;

use super::source::Source;
use super::spec_fields::{EXTENSIONS_IMAGE, OS_IMAGE, SPEC_FIELDS, SpecType};
use crate::model::ignition::Ignition;
use crate::model::object::{Object, Origin, Standing};
use crate::model::release::Release;
use crate::model::target::Target;
use crate::model::tree::Tree;
use crate::model::words::distinct;

/// One source's say on a target.
#[derive(Clone, Debug)]
pub struct Claim {
    pub source: String,
    pub origin: Origin,
    /// The drop-in, SSH key, kernel argument or extension, if the claim is on one of those alone.
    pub part: Option<String>,
    /// The entry as this source has it.
    pub entry: Tree,
    pub author: Author,
}

/// Who stands behind a source.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Author {
    #[default]
    User,
    /// An operator made it from an object of the user's, such as `KubeletConfig large-pods`.
    Input(String),
    /// An operator made it from the release and the cluster's configuration.
    Operator,
}

impl Author {
    fn of(source: &Object) -> Self {
        let is_input = |(kind, name): &(&str, &str)| {
            !matches!(*kind, "ControllerConfig" | "MachineConfigPool") && !name.is_empty()
        };
        match source.owners().find(is_input) {
            Some((kind, name)) => Self::Input(format!("{kind} {name}")),
            None if source.is_operator_made() || source.standing == Standing::Generated => Self::Operator,
            None => Self::User,
        }
    }

    pub fn input(&self) -> Option<&str> {
        if let Self::Input(title) = self { Some(title) } else { None }
    }
}

impl Claim {
    fn content(&self) -> &Tree {
        let contents = self.entry.get("contents");
        if contents.is_map() { contents.get("source") } else { contents }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attribution {
    pub source: String,
    pub overrides: Vec<String>,
    pub author: Author,
}

/// The claims on each target, in merge order.
#[derive(Clone, Debug, Default)]
pub struct Provenance(HashMap<Target, Vec<Claim>>);

impl Provenance {
    /// `sources` are in merge order. One that the release refuses, or that is redacted, is taken as it is written.
    pub fn of<'a>(sources: impl IntoIterator<Item = &'a Object>, release: Release) -> Self {
        let mut provenance = Self::default();
        for object in sources {
            let source = Source::prepare(object, release).ok();
            let converted = source.as_ref().and_then(|source| source.converted.config.as_ref());
            provenance.add(object, converted.unwrap_or(object.spec().get("config")), source.as_ref(), release);
        }
        provenance
    }

    pub fn of_prepared<'a>(sources: impl IntoIterator<Item = &'a Source>, release: Release) -> Self {
        let mut provenance = Self::default();
        for source in sources {
            provenance.add(
                &source.object,
                source.converted.config.as_ref().unwrap_or(&Tree::default()),
                Some(source),
                release,
            );
        }
        provenance
    }

    fn add(&mut self, object: &Object, config: &Tree, prepared: Option<&Source>, release: Release) {
        let author = Author::of(object);
        let mut claim = |target, part: Option<&str>, entry: &Tree| {
            let (source, origin) = (object.name().to_owned(), object.origin_on(entry.line));
            self.0.entry(target).or_default().push(Claim {
                source,
                origin,
                part: part.map(Into::into),
                entry: entry.clone(),
                author: author.clone(),
            });
        };
        let ignition = Ignition(config);
        ignition.path_entries().for_each(|entry| claim(Target::Path(entry.path().into()), None, entry.0));
        for unit in ignition.units() {
            let target = Target::Unit(unit.name().into());
            if unit.0.entries().iter().any(|(key, _)| !matches!(&**key, "name" | "dropins"))
                || unit.dropins().count() == 0
            {
                claim(target.clone(), None, unit.0);
            }
            unit.dropins().for_each(|dropin| claim(target.clone(), Some(dropin.name()), dropin.0));
        }
        for user in ignition.users() {
            let target = Target::User(user.name().into());
            claim(target.clone(), None, user.0);
            user.0.get("sshAuthorizedKeys").items().iter().for_each(|key| claim(target.clone(), key.as_str(), key));
        }
        for (section, fields) in config.entries() {
            for (key, tree) in fields.entries().iter().filter(|(key, tree)| !tree.is_hollow() && &**key != "version") {
                claim(Target::Field(format!("{section}.{key}")), None, tree);
            }
        }
        for field in SPEC_FIELDS.iter().filter(|field| field.exists_in(release)) {
            let (target, tree) = (Target::field(field.name), object.spec().get(field.name));
            let is_image = [OS_IMAGE, EXTENSIONS_IMAGE].contains(&field.name);
            match field.kind {
                SpecType::Texts => tree.items().iter().for_each(|item| claim(target.clone(), item.as_str(), item)),
                // The templates repeat the release's images.
                _ if is_image && author == Author::Operator => {}
                _ if is_image && prepared.is_some_and(|source| source.image(field.name, release).is_none()) => {}
                SpecType::Text | SpecType::Flag if !tree.is_zero() && tree.text() != "default" => {
                    claim(target, None, tree)
                }
                _ => {}
            }
        }
    }

    pub fn claims(&self, target: &Target) -> &[Claim] {
        self.0.get(target).map_or(&[], Vec::as_slice)
    }

    /// Who set `part` of `target`, or the target itself. `rendered` is the entry in the render, if it is at hand:
    /// the sources may have changed since, and then the one that still agrees with it is the best witness.
    pub fn attribute(&self, target: &Target, part: Option<&str>, rendered: Option<&Tree>) -> Option<Attribution> {
        let mut claims: Vec<&Claim> =
            self.claims(target).iter().filter(|claim| claim.part.as_deref() == part).collect();
        if claims.is_empty() && part.is_none() {
            return self.claims(target).last().map(|claim| Attribution {
                source: claim.source.clone(),
                overrides: Vec::new(),
                author: claim.author.clone(),
            });
        }
        let content = rendered.map(|entry| entry.find("contents").map_or(entry, |c| c.find("source").unwrap_or(c)));
        let sets_content = |claim: &&Claim| !claim.content().is_null();
        let agreeing = claims.iter().rposition(|claim| Some(claim.content()) == content);
        // Whoever follows an agreeing template may have been edited since, so the last word still counts if none agrees.
        let winner = agreeing.or_else(|| claims.iter().rposition(sets_content)).or(claims.len().checked_sub(1))?;
        claims.truncate(winner + 1);
        let Claim { source, author, .. } = claims.pop()?.clone();
        // Keys, arguments and users add up; only entries with contents and single values override each other.
        let overridden = claims.iter().filter(|claim| match target {
            Target::User(_) => false,
            Target::Field(_) if part.is_none() && claim.entry.as_str().is_some() => true,
            _ => claim.source != source && claim.entry.is_map(),
        });
        Some(Attribution { overrides: distinct(overridden.map(|claim| claim.source.clone())), source, author })
    }
}
