//! What the hunks of a diff show of the two configs: files, and lines that are no part of one.

use super::hunks::{Hunk, Line, Sign};
use super::{Excerpt, Shown};
use crate::model::names::RenderName;

/// Keys whose values differ between any two stored objects, and are not hashed.
const METADATA: [&str; 6] = ["creationTimestamp", "resourceVersion", "uid", "generation", "selfLink", "time"];
/// What any file has beside its path and its source.
const ATTRIBUTES: [&str; 7] = ["contents", "mode", "overwrite", "filesystem", "verification", "compression", "user"];

/// The key and the value of a line of YAML or indented JSON.
fn setting(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.trim_start_matches([' ', '-']).split_once(':')?;
    let value = value.trim();
    let unquoted = value.strip_prefix('"').and_then(|rest| rest.trim_end_matches(',').strip_suffix('"'));
    Some((key.trim_matches('"'), unquoted.unwrap_or(value.trim_matches('\''))))
}

fn value_of<'a>(line: &'a Line, wanted: &str) -> Option<&'a str> {
    setting(&line.text).filter(|(key, _)| *key == wanted).map(|(_, value)| value)
}

fn source(line: &Line) -> Option<&str> {
    value_of(line, "source").filter(|url| url.starts_with("data:"))
}

/// The line that gives the path of the entry in which `lines[at]` stands. No line between them, nor the later of the
/// two, may begin left of the path's key, since that would begin another entry.
fn path_line(lines: &[&Line], at: usize) -> Option<usize> {
    let is_in_entry = |index: &usize| {
        let text = &lines[*index].text;
        let column = text.len() - text.trim_start_matches([' ', '-']).len();
        let between = &lines[at.min(*index) + 1..=at.max(*index)];
        between.iter().all(|line| line.text.len() - line.text.trim_start().len() >= column)
    };
    let nearest = |indexes: &mut dyn Iterator<Item = usize>| {
        let mut own = indexes.take_while(|index| source(lines[*index]).is_none());
        own.find(|index| value_of(lines[*index], "path").is_some()).filter(is_in_entry)
    };
    nearest(&mut (at + 1..lines.len())).or_else(|| nearest(&mut (0..at).rev()))
}

pub fn read(hunks: &[Hunk]) -> [Excerpt; 2] {
    [Sign::Old, Sign::New].map(|side| {
        let mut excerpt = Excerpt::default();
        for (number, hunk) in hunks.iter().enumerate() {
            let lines: Vec<&Line> = hunk.iter().filter(|line| line.sign == side || line.sign == Sign::Both).collect();
            add_hunk(&mut excerpt, number, &lines);
        }
        excerpt
    })
}

fn add_hunk(excerpt: &mut Excerpt, hunk: usize, lines: &[&Line]) {
    let (mut whole_entries, mut unnamed) = (Vec::new(), 0);
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| line.sign != Sign::Both) {
        let Some(url) = source(line) else { continue };
        let path_line = path_line(lines, index);
        whole_entries.extend(path_line.filter(|index| lines[*index].sign != Sign::Both));
        let path = path_line.and_then(|index| value_of(lines[index], "path")).map(str::to_owned);
        unnamed += usize::from(path.is_none());
        // Go escapes these in JSON.
        let url = url.replace("\\u0026", "&");
        excerpt.files.push(Shown { path, place: (hunk, unnamed), url });
    }
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| line.sign != Sign::Both) {
        let (key, value) = setting(&line.text).unwrap_or_default();
        let is_bracket = line.text.trim_matches([' ', '{', '}', ',']).is_empty();
        let is_of_entry = !whole_entries.is_empty() && (ATTRIBUTES.contains(&key) || is_bracket);
        if key == "name" && RenderName::parse(value).is_some() {
            excerpt.name = Some(value.to_owned());
        } else if !(is_of_entry || whole_entries.contains(&index) || METADATA.contains(&key) || source(line).is_some())
        {
            excerpt.rest.push_str(line.text.trim());
            excerpt.rest.push('\n');
        }
    }
}
