//! When a must-gather was taken.

use jiff::Timestamp;

use crate::model::paths;

/// The start of the gathering, if this is the `timestamp` file that `oc` writes at the top of what it gathers. Its
/// lines read `2024-10-24 14:43:43.08 +0000 UTC m=+0.27`.
pub fn time_in(path: &str, text: &str) -> Option<Timestamp> {
    if paths::file_name(path) != "timestamp" {
        return None;
    }
    let [day, time, offset] = text.split_whitespace().take(3).collect::<Vec<_>>()[..] else { return None };
    format!("{day}T{time}{offset}").parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_line_counts_with_its_offset() {
        let text = "2026-03-04 12:14:04 +0200 CEST m=+2.0\n2026-03-04 12:17:49.8 +0200 CEST m=+227.5\n";
        assert_eq!(time_in("gather/timestamp", text), "2026-03-04T10:14:04Z".parse().ok());
        assert_eq!(time_in("gather/notes", text), None);
        assert_eq!(time_in("gather/timestamp", "soon"), None);
    }
}
