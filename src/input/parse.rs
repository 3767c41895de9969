//! From a file's bytes to its objects, with allowances for how people save them.

use super::file::{File, Manifest, Unparsed};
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
        match self.place.interest {
            Interest::Expected | Interest::Unlikely => true,
            Interest::Named => text::mentions_object_keys(text) || has_extension && !self.reports.says_something(),
            _ if select::has_directory(&self.place.inner, "etc") => has_extension && text.contains("MachineConfig"),
            _ => has_extension && !self.reports.says_something() || text::starts_like_object(text.as_bytes()),
        }
    }

    /// Gives the strict reading, with no text yet, and the documents as a forgiving reader sees them.
    fn read(&mut self, text: &str, encoding: Encoding) -> (Manifest, Vec<Tree>) {
        let strict = text::documents(text);
        let is_known = |tree: &Tree| {
            let items = tree.items().iter().chain([tree]);
            items.into_iter().any(|tree| {
                tree.has("kind") || tree.has("ignition") || tree.has("items") || Kind::recognise(tree) != Kind::Other
            })
        };
        let is_sound = |found: &Documents| found.errors.is_empty() && found.trees.iter().any(is_known);
        let is_over_limit = strict.errors.iter().any(|error| error.limit.is_some());
        let may_be_paste = !is_sound(&strict)
            && !is_over_limit
            && (self.place.is_named()
                || text::mentions_object_keys(text) && paths::extension(&self.place.inner) != "md");
        let cleaned = if may_be_paste { text::salvage(text) } else { None };
        let pasted = cleaned.as_deref().map(text::documents).filter(is_sound);
        let is_paste = pasted.is_some();
        let mut found = pasted.unwrap_or_else(|| strict.clone());
        if is_paste && let Some(cleaned) = &cleaned {
            self.is_paste = true;
            self.reports = Reports::around(&self.place, text, cleaned);
        } else if !is_sound(&found) || found.trees.iter().any(damage::is_failure) {
            self.reports = Reports::of_file(&self.place, text);
        }
        let is_garbled = |tree: &Tree| {
            tree.search(&mut |tree| tree.text().contains(char::REPLACEMENT_CHARACTER).then_some(())).is_some()
        };
        if let Encoding::Legacy { line } = encoding
            && found.trees.iter().any(is_garbled)
        {
            let error = SyntaxError::new(line, "not UTF-8, so its characters are unknown; save it as UTF-8");
            found = Documents { trees: Vec::new(), errors: vec![error] };
        }
        let is_unusable = !is_sound(&found) && (self.place.is_named() || self.place.has_manifest_extension());
        match is_unusable.then(|| text::advice_for_oc_output(text)).flatten() {
            Some(advice) if !self.reports.says_something() => self.refuse(advice),
            Some(advice) => self.note(advice),
            None => {
                let must_parse = !found.errors.is_empty() && self.must_parse(text);
                let errors =
                    found.errors.iter().filter(|error| must_parse || error.limit.is_some() && self.place.is_named());
                self.problems.extend(errors.map(|error| Problem::of_syntax(&self.place.shown, error)));
            }
        }
        let with_final_newline = (is_sound(&found) && !is_paste).then(|| self.note_ambiguities(text, &found)).flatten();
        (Manifest { text: String::new(), encoding, documents: strict, with_final_newline }, found.trees)
    }

    /// Gives the documents that a final newline would make, if those are others.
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
        let ended = may_end_in_block
            .then(|| text::documents(&format!("{text}\n")).trees)
            .filter(|trees| *trees != found.trees)?;
        self.note("ends inside a block of text without a final newline, so that text has none; add one if it was lost");
        Some(ended)
    }
}

impl Unparsed {
    /// The file and, if it is `bootstrap.ign`, those inside it.
    pub fn parse(self, keep_manifests: bool) -> Vec<File> {
        let mut file = File::empty(self.place);
        let (interest, is_dump) = (file.place.interest, file.place.is_in_dump());
        let Some((text, encoding)) = text::decode(&self.bytes) else {
            file.note_undecodable(&self.bytes);
            return vec![file];
        };
        drop(self.bytes);
        let (manifest, trees) = file.read(&text, encoding);
        let keeps_all = !is_dump && (keep_manifests || interest == Interest::Manifest);
        let mut embedded = Vec::new();
        for tree in &trees {
            if ignition_file::is_ignition(tree) {
                embedded.extend(ignition_file::open(tree, &mut file));
            } else {
                objects::collect(
                    tree,
                    trees.len() == 1 && text.trim_start().starts_with('{')
                        || file.is_paste && text.contains("\"spec\""),
                    &mut file,
                );
            }
        }
        if text.trim_start().starts_with('{') && !text.contains("\":false") {
            file.objects.iter_mut().for_each(|object| object.is_spaced_json = true);
        }
        damage::note(&mut file, &text, &trees);
        if !is_dump && !file.is_paste {
            file.remainder.form = form::of(&file, &text, &manifest.documents);
            file.remainder.has_braces = text.contains("{{");
            file.remainder.template_input = form::template_input(&file, &text);
        }
        let is_list = trees.iter().any(|tree| tree.find("items").is_some());
        if interest == Interest::Expected
            && file.objects.iter().all(|object| object.kind == Kind::Other)
            && file.problems.is_empty()
            && !is_list
        {
            file.refuse("holds no object, although it should; it may be empty or cut short");
        }
        if !keep_manifests {
            // `check` has a rule for this.
            file.problems.extend(file.objects.iter().filter_map(objects::misdeclared));
        }
        file.reports.note_objects(&file.objects);
        file.objects.retain(|object| keeps_all || concern::bears_on_render(object));
        let manifest = Manifest { text, ..manifest };
        let is_install_asset = manifest.install_config().is_some() || select::has_directory(&file.place.inner, "tls");
        file.manifest = (keeps_all || is_install_asset).then_some(manifest);
        let embedded =
            embedded.into_iter().flat_map(|inner| inner.parse(true)).map(|inner| File { is_embedded: true, ..inner });
        std::iter::once(file).chain(embedded).collect()
    }
}
