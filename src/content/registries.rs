//! This file reads `registries.conf` and its drop-ins, which tell the container runtime where to pull images from.
//!
//! Both the version 1 and the version 2 layout are read into one [`RegistriesConf`]. Keys that it has no field for are
//! kept too, so that a diff misses no change.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use super::syntax::SyntaxError;
use crate::model::tree::JsonTree;

/// The contents of `registries.conf` or of one of its drop-ins.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RegistriesConf {
    /// The registries in which an image name without a host is looked up.
    pub search: Vec<String>,
    pub registries: Vec<RegistryEntry>,
    /// The settings that have no field here, such as `short-name-mode` and `[aliases]`.
    pub other: JsonTree,
    pub layout: RegistriesLayout,
}

/// The version of the `registries.conf` format that a file is written in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RegistriesLayout {
    /// The tables `[registries.search]`, `[registries.insecure]` and `[registries.block]`.
    V1,
    /// `unqualified-search-registries` and `[[registry]]` tables.
    #[default]
    V2,
    /// Both in one file, which container runtimes refuse.
    Mixed,
}

/// One `[[registry]]` table. `other` holds the keys that have no field here.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RegistryEntry {
    pub prefix: String,
    pub location: String,
    pub insecure: bool,
    pub blocked: bool,
    pub mirror_by_digest_only: bool,
    pub mirrors: Vec<RegistryMirror>,
    pub other: JsonTree,
}

/// One `[[registry.mirror]]` table. `other` holds the keys that have no field here.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RegistryMirror {
    pub location: String,
    pub insecure: bool,
    pub pull_from_mirror: String,
    pub other: JsonTree,
}

pub const SEARCH_KEY: &str = "unqualified-search-registries";
pub const DIGEST_ONLY: &str = "digest-only";
pub const TAG_ONLY: &str = "tag-only";

impl RegistryEntry {
    /// Builds an empty entry for `scope`. If `wildcards` are supported, a scope such as `*.example.com` becomes the
    /// entry's prefix. Any other scope becomes its location.
    pub fn for_scope(scope: &str, wildcards: bool) -> Self {
        if wildcards && scope.starts_with("*.") {
            Self { prefix: scope.into(), ..Self::default() }
        } else {
            Self { location: scope.into(), ..Self::default() }
        }
    }

    /// Returns the prefix of the image names that this entry applies to.
    pub fn scope(&self) -> &str {
        if self.prefix.is_empty() { &self.location } else { &self.prefix }
    }

    /// Returns which pulls use `mirror`: `all`, `digest-only` or `tag-only`.
    pub fn pull_policy<'a>(&self, mirror: &'a RegistryMirror) -> &'a str {
        match mirror.pull_from_mirror.as_str() {
            "" if self.mirror_by_digest_only => DIGEST_ONLY,
            "" => "all",
            policy => policy,
        }
    }
}

/// A TOML table from which each known key is removed as it is read, so that the unknown keys are what is left.
struct TomlTableReader(JsonTree);

impl TomlTableReader {
    /// Removes and returns the value of `key`, or null if it is missing. A value that fails `has_type` is an error,
    /// which says that it must be `expected`.
    fn take(&mut self, key: &str, has_type: fn(&JsonTree) -> bool, expected: &str) -> Result<JsonTree, SyntaxError> {
        // Go's TOML decoder ignores the case of keys.
        let mut keys = self.0.entries().iter().map(|(name, _)| name);
        let key_as_written = keys.rfind(|name| name.eq_ignore_ascii_case(key)).cloned();
        match key_as_written.and_then(|key| self.0.remove(&key)) {
            None => Ok(JsonTree::default()),
            Some(tree) if has_type(&tree) => Ok(tree),
            Some(_) => Err(SyntaxError::new(1, format!("{key} must be {expected}"))),
        }
    }

    fn take_string(&mut self, key: &str) -> Result<String, SyntaxError> {
        Ok(self.take(key, |tree| tree.as_str().is_some(), "a string")?.text().to_owned())
    }

    fn take_bool(&mut self, key: &str) -> Result<bool, SyntaxError> {
        Ok(self.take(key, |tree| tree.as_bool().is_some(), "true or false")?.is_true())
    }

    fn take_strings(&mut self, key: &str) -> Result<Vec<String>, SyntaxError> {
        Ok(self.take(key, JsonTree::is_string_list, "a list of strings")?.strings().map(str::to_owned).collect())
    }

    fn take_table(&mut self, key: &str) -> Result<Self, SyntaxError> {
        self.take(key, JsonTree::is_map, "a table").map(Self)
    }

    /// Removes an array of tables, and returns what `read` makes of each.
    fn take_tables<T>(&mut self, key: &str, read: fn(Self) -> Result<T, SyntaxError>) -> Result<Vec<T>, SyntaxError> {
        let is_table_array = |tree: &JsonTree| tree.is_list() && tree.items().iter().all(JsonTree::is_map);
        let tables = self.take(key, is_table_array, "an array of tables, in double brackets")?;
        tables.items().iter().map(|table| read(Self(table.clone()))).collect()
    }

    /// Returns the keys that were not taken, or null if there are none. Empty strings are dropped, because they are
    /// defaults that the operator writes out.
    fn into_unknown_keys(mut self) -> JsonTree {
        if let Some(entries) = self.0.entries_mut() {
            entries.retain(|(_, tree)| tree.as_str() != Some(""));
        }
        if self.0.is_zero() { JsonTree::default() } else { self.0 }
    }
}

type SharedRegistriesResult = Result<Rc<RegistriesConf>, SyntaxError>;

thread_local! {
    /// The texts last parsed on this thread, the newest first.
    static RECENTLY_PARSED: RefCell<VecDeque<(String, SharedRegistriesResult)>> = RefCell::default();
}

impl RegistriesConf {
    /// Parses `text` like [`Self::parse`], but reuses the result if this thread parsed the same text recently.
    ///
    /// The diff needs both sides of a change, and so does the impact in each release that may apply.
    pub fn parse_cached(text: &str) -> SharedRegistriesResult {
        const CACHE_SIZE: usize = 4;
        RECENTLY_PARSED.with_borrow_mut(|recent| {
            if let Some((_, parsed)) = recent.iter().find(|(known, _)| known == text) {
                return parsed.clone();
            }
            let parsed = Self::parse(text).map(Rc::new);
            recent.truncate(CACHE_SIZE - 1);
            recent.push_front((text.to_owned(), parsed.clone()));
            parsed
        })
    }

    pub fn parse(text: &str) -> Result<Self, SyntaxError> {
        Self::from_tree(super::toml::parse(text)?)
    }

    /// Reads a file that has already been parsed as TOML.
    pub fn from_tree(tree: JsonTree) -> Result<Self, SyntaxError> {
        let search_list = tree.get(SEARCH_KEY);
        let has_empty_search_list = search_list.is_list() && search_list.is_zero();
        let mut top = TomlTableReader(tree);
        let search = top.take_strings(SEARCH_KEY)?;
        let registries = top.take_tables("registry", read_registry)?;
        let mut conf = Self { search, registries, ..Self::default() };

        let mut v1_tables = top.take_table("registries")?;
        conf.add_v1_lists(&mut v1_tables)?;
        let unknown_v1_tables = v1_tables.0;
        if !unknown_v1_tables.is_zero() {
            top.0.set("registries", unknown_v1_tables);
        }

        // In a drop-in an empty list overrides the main file's list, and a missing one does not.
        if has_empty_search_list {
            top.0.set(SEARCH_KEY, JsonTree::list([]));
        }
        conf.other = top.into_unknown_keys();
        Ok(conf)
    }

    /// Takes the three lists of the version 1 layout out of `v1_tables`, and adds them in their version 2 form.
    fn add_v1_lists(&mut self, v1_tables: &mut TomlTableReader) -> Result<(), SyntaxError> {
        let search = v1_tables.take_table("search")?.take_strings("registries")?;
        let insecure = v1_tables.take_table("insecure")?.take_strings("registries")?;
        let blocked = v1_tables.take_table("block")?.take_strings("registries")?;
        let uses_v1 = !search.is_empty() || !insecure.is_empty() || !blocked.is_empty();
        let uses_v2 = !self.search.is_empty() || !self.registries.is_empty();
        if uses_v1 {
            self.layout = if uses_v2 { RegistriesLayout::Mixed } else { RegistriesLayout::V1 };
        }
        self.search.extend(search);
        for scope in &insecure {
            self.find_or_add(scope).insecure = true;
        }
        for scope in &blocked {
            self.find_or_add(scope).blocked = true;
        }
        Ok(())
    }

    /// Returns the first entry whose scope is exactly `scope`.
    pub fn find(&self, scope: &str) -> Option<&RegistryEntry> {
        self.registries.iter().find(|registry| registry.scope() == scope)
    }

    /// Returns the entry for `scope`. If there is none, one with that location is added at the end.
    fn find_or_add(&mut self, scope: &str) -> &mut RegistryEntry {
        let index = match self.registries.iter().position(|registry| registry.scope() == scope) {
            Some(index) => index,
            None => {
                self.registries.push(RegistryEntry { location: scope.into(), ..RegistryEntry::default() });
                self.registries.len() - 1
            }
        };
        &mut self.registries[index]
    }
}

fn read_registry(mut table: TomlTableReader) -> Result<RegistryEntry, SyntaxError> {
    Ok(RegistryEntry {
        prefix: table.take_string("prefix")?,
        location: table.take_string("location")?,
        insecure: table.take_bool("insecure")?,
        blocked: table.take_bool("blocked")?,
        mirror_by_digest_only: table.take_bool("mirror-by-digest-only")?,
        mirrors: table.take_tables("mirror", read_mirror)?,
        other: table.into_unknown_keys(),
    })
}

fn read_mirror(mut table: TomlTableReader) -> Result<RegistryMirror, SyntaxError> {
    Ok(RegistryMirror {
        location: table.take_string("location")?,
        insecure: table.take_bool("insecure")?,
        pull_from_mirror: table.take_string("pull-from-mirror")?,
        other: table.into_unknown_keys(),
    })
}
