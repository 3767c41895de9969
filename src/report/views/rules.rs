//! The catalogue of `check`.

use crate::check::catalogue::Rule;
use crate::content::secrets::Secrets;
use crate::model::words::joined;
use crate::report::page::{Block, Page, Tone};

pub fn page(rules: &[Rule]) -> Page {
    // Nothing here comes from an input.
    let mut page = Page::new("rules", Secrets::Shown);
    if rules.len() > 1 {
        page.push(Block::Verdict(Tone::Plain, "The rules of `mclens check`".to_owned()));
        let key = "An error means that the install fails or a pool degrades; a warning, that it installs, but probably not as its author meant.";
        page.paragraph(Tone::Plain, "", format!("{key} `mclens rules -o markdown` prints this page."));
    }
    for description in rules.iter().map(|rule| rule.description()) {
        let traits = [
            Some(description.severity.name()),
            description.applies.needs_install().then_some("at install only"),
            description.applies.needs_release().then_some("depends on the release"),
        ];
        page.gap();
        page.push(Block::Heading(description.id.to_owned()));
        page.paragraph(Tone::Plain, "Spots:", format!("{} ({})", description.spots, joined(traits, "; ")));
        page.paragraph(Tone::Plain, "Why:", description.why);
        page.paragraph(Tone::Plain, "Fix:", description.fix);
    }
    page
}
