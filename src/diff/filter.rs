//! Choosing targets by pattern.

use crate::model::paths;
use crate::model::target::Target;

#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Empty means everything.
    pub only: Vec<String>,
    pub except: Vec<String>,
}

impl Filter {
    pub fn is_empty(&self) -> bool {
        self.only.is_empty() && self.except.is_empty()
    }

    pub fn admits(&self, target: &Target) -> bool {
        let mut names = vec![target.to_string()];
        names.extend(matches!(target, Target::Unit(_)).then(|| format!("/etc/systemd/system/{target}")));
        let fits = |pattern: &String| names.iter().any(|name| matches(pattern, name));
        (self.only.is_empty() || self.only.iter().any(fits)) && !self.except.iter().any(fits)
    }

    /// As [`Self::admits`], and a whole list that is redacted may hold what was asked for.
    pub fn may_concern(&self, target: &Target) -> bool {
        self.admits(target) || matches!(target, Target::Field(route) if route.contains('.'))
    }
}

/// A whole name, a file name, a directory or section above it, or a pattern in which `*` is anything.
fn matches(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else {
        let is_in_section =
            name.strip_prefix(pattern).is_some_and(|rest| rest.starts_with('.') && !name.starts_with('/'));
        return name == pattern || paths::file_name(name) == pattern || paths::is_below(name, pattern) || is_in_section;
    };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = name.strip_prefix(start).and_then(|name| name.strip_suffix(end));
    inner.and_then(|inner| middle.split('*').try_fold(inner, |inner, part| Some(inner.split_once(part)?.1))).is_some()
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
            assert_eq!(matches(pattern, "/etc/a/b.conf"), expected, "{pattern}");
        }
    }
}
