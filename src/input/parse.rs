//! Parses a file's bytes into its objects, with allowances for how people save them.
//!
//! Each file is read strictly first, as Kubernetes would read it. If that gives no object, it is tried as a paste. The
//! strict reading is kept too, because `check` must judge the file as it is.

use super::file::{File, Manifest, Unparsed};
use super::objects::ObjectPosition;
use super::problem::Problem;
use super::reports::Reports;
use super::select::{self, Interest};
use super::text::{self, Documents, Encoding};
use super::{concern, damage, form, ignition_file, objects};
use crate::content::syntax::SyntaxError;
use crate::model::kind::Kind;
use crate::model::paths;
use crate::model::tree::Tree;

impl File {
    /// Reports a file that is not text, if its place or its bytes say that it may be a manifest.
    fn note_undecodable(&mut self, bytes: &[u8]) {
        let must_be_text = matches!(self.place.interest, Interest::Named | Interest::Expected)
            || self.place.has_manifest_extension()
            || paths::extension(&self.place.inner) == "bu"
            || form::KUSTOMIZATION_FILES.contains(&self.place.file_name());
        if must_be_text || text::may_be_undecodable_manifest(bytes) {
            self.refuse(text::BINARY);
            self.remainder.is_undecodable = true;
        }
        if self.place.interest == Interest::Manifest {
            self.manifest = Some(Manifest::default());
        }
    }

    /// Whether the file must hold objects, as opposed to being something else that lies near them.
    fn must_parse(&self, text: &str) -> bool {
        let has_extension = self.place.has_manifest_extension();
        // People also save error messages under a name that ends in `.yaml`.
        let is_named_like_manifest = has_extension && !self.reports.says_something();
        match self.place.interest {
            Interest::Expected | Interest::Unlikely => true,
            Interest::Named => is_named_like_manifest || text::mentions_object_keys(text),
            _ if select::has_directory(&self.place.inner, "etc") => has_extension && text.contains("MachineConfig"),
            _ => is_named_like_manifest || text::starts_like_object(text.as_bytes()),
        }
    }

    /// Parses `text`, and records the file's problems and messages. Returns the strict reading, whose `text` is still
    /// empty, and the documents that mclens goes on to use.
    fn read_documents(&mut self, text: &str, encoding: Encoding) -> (Manifest, Vec<Tree>) {
        let strict = text::documents(text);
        let mut usable = match self.parse_as_paste(text, &strict) {
            Some((cleaned_text, pasted)) => {
                self.is_paste = true;
                self.reports = Reports::around(&self.place, text, &cleaned_text);
                pasted
            }
            None => {
                if !holds_objects(&strict) || strict.trees.iter().any(damage::is_failure) {
                    self.reports = Reports::of_file(&self.place, text);
                }
                strict.clone()
            }
        };
        // Invalid bytes in a comment do no harm, so only the values are looked at.
        if let Encoding::Legacy { line } = encoding
            && usable.trees.iter().any(has_replacement_character)
        {
            let error = SyntaxError::new(line, "not UTF-8, so its characters are unknown; save it as UTF-8");
            usable = Documents { trees: Vec::new(), errors: vec![error] };
        }
        self.report_parse_errors(text, &usable);
        let is_clean = holds_objects(&usable) && !self.is_paste;
        let with_final_newline = if is_clean { self.note_ambiguities(text, &usable) } else { None };
        (Manifest { text: String::new(), encoding, documents: strict, with_final_newline }, usable.trees)
    }

    /// If the text holds objects only once its surroundings are taken away, returns the cleaned text and its documents.
    fn parse_as_paste(&self, text: &str, strict: &Documents) -> Option<(String, Documents)> {
        let is_over_limit = strict.errors.iter().any(|error| error.limit.is_some());
        if holds_objects(strict) || is_over_limit {
            return None;
        }
        if !self.place.is_named() {
            // A repository's Markdown quotes manifests that nobody applies.
            let is_markdown = paths::extension(&self.place.inner) == "md";
            if is_markdown || !text::mentions_object_keys(text) {
                return None;
            }
        }
        let cleaned_text = text::salvage(text)?;
        let pasted = text::documents(&cleaned_text);
        holds_objects(&pasted).then_some((cleaned_text, pasted))
    }

    fn report_parse_errors(&mut self, text: &str, parsed: &Documents) {
        let should_hold_objects = self.place.is_named() || self.place.has_manifest_extension();
        if should_hold_objects
            && !holds_objects(parsed)
            && let Some(advice) = text::advice_for_oc_output(text)
        {
            if self.reports.says_something() {
                self.note(advice);
            } else {
                self.refuse(advice);
            }
            return;
        }
        let must_parse = !parsed.errors.is_empty() && self.must_parse(text);
        for error in &parsed.errors {
            let is_named_and_over_limit = error.limit.is_some() && self.place.is_named();
            if must_parse || is_named_and_over_limit {
                self.problems.push(Problem::of_syntax(&self.place.shown, error));
            }
        }
    }

    /// Notes where another YAML reader could see something else. Returns the documents that a final newline would make,
    /// if those are different.
    fn note_ambiguities(&mut self, text: &str, found: &Documents) -> Option<Vec<Tree>> {
        if text.trim_start().starts_with('{') {
            return None;
        }
        if !text.is_ascii() && text.contains(['\u{85}', '\u{2028}', '\u{2029}']) {
            self.note(
                "holds U+0085, U+2028 or U+2029, which Kubernetes takes for line breaks and mclens does not; use JSON",
            );
        }
        let may_end_in_block =
            !text.ends_with(['\n', '\r']) && text.lines().next_back().is_some_and(|line| line.starts_with(' '));
        if !may_end_in_block {
            return None;
        }
        let with_newline = text::documents(&format!("{text}\n")).trees;
        if with_newline == found.trees {
            return None;
        }
        self.note("ends inside a block of text without a final newline, so that text has none; add one if it was lost");
        Some(with_newline)
    }

    /// Adds the objects in `trees` to the file, and returns the files that a `bootstrap.ign` among them carries.
    fn add_objects(&mut self, text: &str, trees: &[Tree]) -> Vec<Unparsed> {
        let is_json = text.trim_start().starts_with('{');
        let is_single_json = is_json && trees.len() == 1;
        let is_pasted_json = self.is_paste && text.contains("\"spec\"");
        let position =
            if is_single_json || is_pasted_json { ObjectPosition::LoneJson } else { ObjectPosition::Document };
        let mut embedded = Vec::new();
        for tree in trees {
            if ignition_file::is_ignition(tree) {
                embedded.extend(ignition_file::open(tree, self));
            } else {
                objects::collect(tree, position, self);
            }
        }
        // Compact JSON has no space after a colon.
        if is_json && !text.contains("\":false") {
            for object in &mut self.objects {
                object.is_spaced_json = true;
            }
        }
        embedded
    }

    /// Reports a file of a dump that should hold an object and has none. An empty list is fine.
    fn report_missing_objects(&mut self, trees: &[Tree]) {
        let is_list = trees.iter().any(|tree| tree.find("items").is_some());
        let has_known_object = self.objects.iter().any(|object| object.kind != Kind::Other);
        if self.place.interest == Interest::Expected && !has_known_object && !is_list && self.problems.is_empty() {
            self.refuse("holds no object, although it should; it may be empty or cut short");
        }
    }
}

impl Unparsed {
    /// Parses the file. The result has that file and, if it is `bootstrap.ign`, the files inside it.
    pub fn parse(self, keep_manifests: bool) -> Vec<File> {
        let mut file = File::empty(self.place);
        let Some((text, encoding)) = text::decode(&self.bytes) else {
            file.note_undecodable(&self.bytes);
            return vec![file];
        };
        drop(self.bytes);
        let (manifest, trees) = file.read_documents(&text, encoding);
        let embedded = file.add_objects(&text, &trees);
        damage::note(&mut file, &text, &trees);
        let is_dump = file.place.is_in_dump();
        if !is_dump && !file.is_paste {
            file.remainder.form = form::of(&file, &text, &manifest.documents);
            file.remainder.has_braces = text.contains("{{");
            file.remainder.template_input = form::template_input(&file, &text);
        }
        file.report_missing_objects(&trees);
        // A command that keeps the manifests has a rule of its own for misdeclared configs.
        if !keep_manifests {
            file.problems.extend(file.objects.iter().filter_map(objects::misdeclared));
        }
        file.reports.note_objects(&file.objects);

        let is_wanted_whole = keep_manifests || file.place.interest == Interest::Manifest;
        let keeps_all = is_wanted_whole && !is_dump;
        if !keeps_all {
            file.objects.retain(concern::bears_on_render);
        }
        let is_install_asset = manifest.install_config().is_some() || select::has_directory(&file.place.inner, "tls");
        if keeps_all || is_install_asset {
            file.manifest = Some(Manifest { text, ..manifest });
        }

        let mut files = vec![file];
        for inner in embedded.into_iter().flat_map(|inner| inner.parse(true)) {
            files.push(File { is_embedded: true, ..inner });
        }
        files
    }
}

/// Whether the documents parse without errors, and one of them is an object or a list of objects.
fn holds_objects(parsed: &Documents) -> bool {
    let mut candidates = parsed.trees.iter().flat_map(|tree| tree.items().iter().chain([tree]));
    parsed.errors.is_empty() && candidates.any(looks_like_object)
}

fn looks_like_object(tree: &Tree) -> bool {
    tree.has("kind") || tree.has("ignition") || tree.has("items") || Kind::recognise(tree) != Kind::Other
}

fn has_replacement_character(tree: &Tree) -> bool {
    tree.search(&mut |node| node.text().contains(char::REPLACEMENT_CHARACTER).then_some(())).is_some()
}
