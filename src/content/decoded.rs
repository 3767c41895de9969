//! A manifest with its contents decoded and masked, laid out so that a line diff of two versions reads well.

use std::collections::{HashSet, VecDeque};

use super::payload::{self, PayloadError};
use super::secrets::{MASK, Secrets};
use super::{display, yaml};
use crate::model::ignition::Resource;
use crate::model::tree::Tree;

/// Any file gives a text. One that holds no Ignition config and no Secret is only masked.
pub fn manifest(bytes: &[u8], secrets: Secrets) -> String {
    let Some(text) = payload::as_text(bytes) else { return format!("binary data: {}\n", secrets.binary(bytes)) };
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let documents = yaml::parse(&text).unwrap_or_default();
    let is_encoded =
        |tree: &Tree| is_secret(tree) || ["ignition", "storage", "systemd"].iter().any(|key| tree.has(key));
    if !documents.iter().any(|document| document.search(&mut |tree| is_encoded(tree).then_some(())).is_some()) {
        return display::text("", text.as_bytes(), secrets).unwrap_or_default();
    }
    let mut writer = Writer { out: String::new(), secrets, comments: comments(&text, &documents) };
    for (index, document) in documents.iter().enumerate() {
        if index > 0 {
            writer.out += "---\n";
        }
        writer.node("", document, &Place::default());
    }
    writer.comments_before(u32::MAX, 0);
    writer.out
}

fn is_secret(tree: &Tree) -> bool {
    tree.get("kind").text() == "Secret" && (tree.has("data") || tree.has("stringData"))
}

/// The lines that are comments of the manifest, and of no text inside it.
fn comments<'a>(text: &'a str, documents: &[Tree]) -> VecDeque<(u32, &'a str)> {
    let mut inside: HashSet<&str> = HashSet::new();
    for document in documents {
        document.search(&mut |tree| {
            inside.extend(tree.text().lines().map(str::trim).filter(|line| line.starts_with('#')));
            None::<()>
        });
    }
    let lines = (1..).zip(text.lines().map(str::trim));
    lines.filter(|(_, line)| line.starts_with('#') && !inside.contains(line)).collect()
}

/// Where a value stands.
#[derive(Clone, Default)]
struct Place<'a> {
    indent: usize,
    /// The keys that lead to it.
    route: String,
    /// The file or unit that it belongs to.
    path: &'a str,
    is_in_secret: bool,
}

struct Writer<'a> {
    out: String,
    secrets: Secrets,
    comments: VecDeque<(u32, &'a str)>,
}

impl Writer<'_> {
    fn line(&mut self, indent: usize, text: &str) {
        if !text.is_empty() {
            self.out += &format!("{:indent$}{text}", "");
        }
        self.out.push('\n');
    }

    fn comments_before(&mut self, line: u32, indent: usize) {
        while let Some((_, comment)) = self.comments.pop_front_if(|(own, _)| *own < line) {
            self.line(indent, &self.secrets.line(comment));
        }
    }

    /// `lead` is a key with its colon, a dash, or nothing at the top.
    fn node(&mut self, lead: &str, tree: &Tree, place: &Place<'_>) {
        self.comments_before(tree.line, place.indent);
        if tree.entries().is_empty() && tree.items().is_empty() {
            return self.scalar(lead, tree, place);
        }
        let mut inner = place.clone();
        if !lead.is_empty() {
            self.line(place.indent, lead);
            inner.indent += 2;
        }
        tree.items().iter().for_each(|item| self.node("-", item, &inner));
        for (key, value) in tree.entries() {
            let name = if &**key == "value" { tree.get("name").text() } else { "" };
            let inner = Place {
                indent: inner.indent,
                // Ignition's section for users is called passwd, and announces no password.
                route: format!("{}.{name}.{key}", place.route.trim_end_matches(".passwd")),
                path: tree.get("path").non_empty().or(tree.get("name").non_empty()).unwrap_or(place.path),
                is_in_secret: place.is_in_secret || is_secret(tree) && matches!(&**key, "data" | "stringData"),
            };
            let is_resource =
                [".contents", ".append", ".certificateAuthorities"].iter().any(|end| place.route.ends_with(end));
            match (&**key, value.as_str()) {
                ("source", Some(source)) if is_resource && !payload::is_remote(source) => {
                    self.contents(payload::decode(Resource(tree)), &inner);
                }
                ("inline" | "contents", Some(text)) => self.contents(Ok(text.into()), &inner),
                _ => self.node(&format!("{key}:"), value, &inner),
            }
        }
    }

    fn scalar(&mut self, lead: &str, tree: &Tree, place: &Place<'_>) {
        let written = tree.non_empty().map_or_else(|| tree.to_json(), str::to_owned);
        let shown = if place.is_in_secret && self.secrets != Secrets::Shown {
            MASK.to_owned()
        } else if place.route.ends_with(".kernelArguments") {
            self.secrets.argument(&written)
        } else {
            self.secrets.field(&place.route, &written)
        };
        if shown.contains('\n') {
            self.block(lead, &shown, place.indent);
        } else {
            self.line(place.indent, &format!("{lead} {shown}"));
        }
    }

    /// The title is not indented, so that git repeats it above each hunk.
    fn contents(&mut self, bytes: Result<Vec<u8>, PayloadError>, place: &Place<'_>) {
        let lead = &if place.path.is_empty() { "contents:".to_owned() } else { format!("contents of {}:", place.path) };
        let remark = match bytes {
            Ok(bytes) => match display::text(place.path, &bytes, self.secrets) {
                Some(text) => return self.block(lead, &text, 0),
                None if self.secrets.hides_file(place.path, &bytes) => MASK.to_owned(),
                None => format!("(binary data: {})", self.secrets.binary(&bytes)),
            },
            Err(error) => self.secrets.message(&format!("({error})")),
        };
        self.line(0, &format!("{lead} {remark}"));
    }

    /// As in YAML, `|-` says that the text has no final newline.
    fn block(&mut self, lead: &str, text: &str, indent: usize) {
        self.line(indent, &format!("{lead} {}", if text.ends_with('\n') { "|" } else { "|-" }));
        text.split_terminator('\n').for_each(|line| self.line(indent + 2, line));
    }
}
