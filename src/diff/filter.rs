//! This file chooses the targets of a report by the patterns that a user gives.

use crate::model::paths;
use crate::model::paths::UNIT_DIRECTORY;
use crate::model::target::ConfigTarget;

/// The patterns for the targets that a report shows, and for those that it leaves out.
#[derive(Clone, Debug, Default)]
pub struct TargetFilter {
    /// The patterns of which a target must match one. If there are none, every target passes.
    pub only: Vec<String>,
    pub except: Vec<String>,
}

impl TargetFilter {
    pub fn is_empty(&self) -> bool {
        self.only.is_empty() && self.except.is_empty()
    }

    /// Whether `target` passes the filter. A unit is matched by its path as well as by its name.
    pub fn admits(&self, target: &ConfigTarget) -> bool {
        let mut names = vec![target.to_string()];
        if matches!(target, ConfigTarget::Unit(_)) {
            names.push(format!("{UNIT_DIRECTORY}/{target}"));
        }
        let fits = |pattern: &String| names.iter().any(|name| pattern_matches(pattern, name));
        let is_wanted = self.only.is_empty() || self.only.iter().any(fits);
        is_wanted && !self.except.iter().any(fits)
    }

    /// Whether `target` passes the filter, or is a whole list such as `storage.files` that may hold a target that does.
    pub fn may_concern(&self, target: &ConfigTarget) -> bool {
        self.admits(target) || matches!(target, ConfigTarget::Field(route) if route.contains('.'))
    }
}

/// Whether `pattern` is the whole `name`, its file name, a directory or section above it, or a pattern for it in which
/// `*` stands for anything.
fn pattern_matches(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else {
        let is_in_section =
            name.strip_prefix(pattern).is_some_and(|rest| rest.starts_with('.') && !name.starts_with('/'));
        return name == pattern || paths::file_name(name) == pattern || paths::is_below(name, pattern) || is_in_section;
    };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let Some(mut remaining) = name.strip_prefix(start).and_then(|name| name.strip_suffix(end)) else { return false };
    for part in middle.split('*') {
        let Some((_, after)) = remaining.split_once(part) else { return false };
        remaining = after;
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_names_directories_and_stars() {
        for (pattern, expected) in [
            ("/etc/a/b.conf", true),
            ("/etc/a", true),
            ("/etc/a/", true),
            ("b.conf", true),
            ("*.conf", true),
            ("/etc/*/b*", true),
            ("/etc/a/b", false),
            ("/et", false),
            ("*.crt", false),
        ] {
            assert_eq!(pattern_matches(pattern, "/etc/a/b.conf"), expected, "{pattern}");
        }
    }
}
