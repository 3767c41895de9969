//! `registries.conf` and its drop-ins, in both layouts.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use super::syntax::SyntaxError;
use crate::model::tree::Tree;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RegistriesConf {
    pub search: Vec<String>,
    pub registries: Vec<Registry>,
    /// Settings without a field here, such as `short-name-mode` and `[aliases]`.
    pub other: Tree,
    pub layout: Layout,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Layout {
    /// `[registries.search]`, `[registries.insecure]` and `[registries.block]`.
    V1,
    #[default]
    V2,
    /// Container runtimes refuse this.
    Mixed,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Registry {
    pub prefix: String,
    pub location: String,
    pub insecure: bool,
    pub blocked: bool,
    pub mirror_by_digest_only: bool,
    pub mirrors: Vec<Mirror>,
    pub other: Tree,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mirror {
    pub location: String,
    pub insecure: bool,
    pub pull_from_mirror: String,
    pub other: Tree,
}

pub const SEARCH_KEY: &str = "unqualified-search-registries";
pub const DIGEST_ONLY: &str = "digest-only";
pub const TAG_ONLY: &str = "tag-only";

impl Registry {
    pub fn for_scope(scope: &str, wildcards: bool) -> Self {
        let mut registry = Self::default();
        *(if wildcards && scope.starts_with("*.") { &mut registry.prefix } else { &mut registry.location }) =
            scope.into();
        registry
    }

    /// The image names that this entry applies to.
    pub fn scope(&self) -> &str {
        if self.prefix.is_empty() { &self.location } else { &self.prefix }
    }

    /// Which pulls use `mirror`: `all`, `digest-only` or `tag-only`.
    pub fn pull_policy<'a>(&self, mirror: &'a Mirror) -> &'a str {
        match mirror.pull_from_mirror.as_str() {
            "" if self.mirror_by_digest_only => DIGEST_ONLY,
            "" => "all",
            policy => policy,
        }
    }
}

/// A TOML table from which known keys are taken, so that what is left is not lost.
struct Table(Tree);

impl Table {
    fn take(&mut self, key: &str, fits: fn(&Tree) -> bool, expected: &str) -> Result<Tree, SyntaxError> {
        // Go's TOML decoder ignores the case of keys.
        let spelt = self.0.entries().iter().map(|(own, _)| own).rfind(|own| own.eq_ignore_ascii_case(key)).cloned();
        match spelt.and_then(|key| self.0.remove(&key)) {
            Some(tree) if !fits(&tree) => Err(SyntaxError::new(1, format!("{key} must be {expected}"))),
            tree => Ok(tree.unwrap_or_default()),
        }
    }

    fn text(&mut self, key: &str) -> Result<String, SyntaxError> {
        Ok(self.take(key, |tree| tree.as_str().is_some(), "a string")?.text().to_owned())
    }

    fn flag(&mut self, key: &str) -> Result<bool, SyntaxError> {
        Ok(self.take(key, |tree| tree.as_bool().is_some(), "true or false")?.is_true())
    }

    fn texts(&mut self, key: &str) -> Result<Vec<String>, SyntaxError> {
        Ok(self.take(key, Tree::is_string_list, "a list of strings")?.strings().map(str::to_owned).collect())
    }

    fn table(&mut self, key: &str) -> Result<Self, SyntaxError> {
        self.take(key, Tree::is_map, "a table").map(Self)
    }

    fn tables<T>(&mut self, key: &str, read: fn(Self) -> Result<T, SyntaxError>) -> Result<Vec<T>, SyntaxError> {
        let fits = |tree: &Tree| tree.is_list() && tree.items().iter().all(Tree::is_map);
        self.take(key, fits, "an array of tables, in double brackets")?
            .items()
            .iter()
            .cloned()
            .map(Self)
            .map(read)
            .collect()
    }

    /// The keys that were not taken, or null. Empty strings are defaults that the operator writes out.
    fn rest(mut self) -> Tree {
        if let Some(entries) = self.0.entries_mut() {
            entries.retain(|(_, tree)| tree.as_str() != Some(""));
        }
        if self.0.is_zero() { Tree::default() } else { self.0 }
    }
}

type Parsed = Result<Rc<RegistriesConf>, SyntaxError>;

thread_local! {
    /// The texts last parsed on this thread, the newest first.
    static RECENT: RefCell<VecDeque<(String, Parsed)>> = RefCell::default();
}

impl RegistriesConf {
    /// As [`Self::parse`], for those who only read. The two sides of a change are wanted by the diff, and again for its
    /// impact in each release that may apply, but are parsed once.
    pub fn shared(text: &str) -> Parsed {
        const REMEMBERED: usize = 4;
        RECENT.with_borrow_mut(|recent| {
            if let Some((_, parsed)) = recent.iter().find(|(known, _)| known == text) {
                return parsed.clone();
            }
            let parsed = Self::parse(text).map(Rc::new);
            recent.truncate(REMEMBERED - 1);
            recent.push_front((text.to_owned(), parsed.clone()));
            parsed
        })
    }

    pub fn parse(text: &str) -> Result<Self, SyntaxError> {
        Self::of_tree(super::toml::parse(text)?)
    }

    pub fn of_tree(tree: Tree) -> Result<Self, SyntaxError> {
        let mut top = Table(tree);
        let clears_search = top.0.get(SEARCH_KEY).is_list() && top.0.get(SEARCH_KEY).is_zero();
        let search = top.texts(SEARCH_KEY)?;
        let mut conf = Self { search, registries: top.tables("registry", read_registry)?, ..Self::default() };
        let is_v2 = conf != Self::default();
        let mut v1 = top.table("registries")?;
        let mut list = |name| v1.table(name)?.texts("registries");
        let (search, insecure, blocked) = (list("search")?, list("insecure")?, list("block")?);
        if !(search.is_empty() && insecure.is_empty() && blocked.is_empty()) {
            conf.layout = if is_v2 { Layout::Mixed } else { Layout::V1 };
        }
        conf.search.extend(search);
        insecure.iter().for_each(|scope| conf.entry(scope, false).insecure = true);
        blocked.iter().for_each(|scope| conf.entry(scope, false).blocked = true);
        if !v1.0.is_zero() {
            top.0.set("registries", v1.0);
        }
        // In a drop-in an empty list overrides the main file's, and no list does not.
        if clears_search {
            top.0.set(SEARCH_KEY, Tree::list([]));
        }
        conf.other = top.rest();
        Ok(conf)
    }

    pub fn find(&self, scope: &str) -> Option<&Registry> {
        self.registries.iter().find(|registry| registry.scope() == scope)
    }

    /// The entry for `scope`, added at the end if there is none.
    pub fn entry(&mut self, scope: &str, wildcards: bool) -> &mut Registry {
        let index = self.registries.iter().position(|registry| registry.scope() == scope).unwrap_or_else(|| {
            self.registries.push(Registry::for_scope(scope, wildcards));
            self.registries.len() - 1
        });
        &mut self.registries[index]
    }
}

fn read_registry(mut table: Table) -> Result<Registry, SyntaxError> {
    Ok(Registry {
        prefix: table.text("prefix")?,
        location: table.text("location")?,
        insecure: table.flag("insecure")?,
        blocked: table.flag("blocked")?,
        mirror_by_digest_only: table.flag("mirror-by-digest-only")?,
        mirrors: table.tables("mirror", read_mirror)?,
        other: table.rest(),
    })
}

fn read_mirror(mut table: Table) -> Result<Mirror, SyntaxError> {
    Ok(Mirror {
        location: table.text("location")?,
        insecure: table.flag("insecure")?,
        pull_from_mirror: table.text("pull-from-mirror")?,
        other: table.rest(),
    })
}
