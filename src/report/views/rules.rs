//! This file lays out the catalogue of the rules of `check`, for `mclens rules`.

use crate::check::catalogue::Rule;
use crate::content::secrets::SecretMasking;
use crate::model::words::join_present;
use crate::report::page::{PageBlock, ReportPage, TextTone};

pub fn page(rules: &[Rule]) -> ReportPage {
    // Nothing here comes from an input.
    let mut page = ReportPage::new("rules", SecretMasking::Shown);
    if rules.len() > 1 {
        page.push(PageBlock::Verdict(TextTone::Plain, "The rules of `mclens check`".to_owned()));
        let key = "An error means that the install fails or a pool degrades; a warning, that it installs, but probably not as its author meant.";
        page.paragraph(TextTone::Plain, "", format!("{key} `mclens rules -o markdown` prints this page."));
    }
    for description in rules.iter().map(|rule| rule.description()) {
        let traits = [
            Some(description.default_severity.name()),
            description.requirements.needs_install().then_some("at install only"),
            description.requirements.needs_release().then_some("depends on the release"),
        ];
        page.gap();
        page.push(PageBlock::Heading(description.id.to_owned()));
        page.paragraph(TextTone::Plain, "Spots:", format!("{} ({})", description.mistake, join_present(traits, "; ")));
        page.paragraph(TextTone::Plain, "Why:", description.consequence);
        page.paragraph(TextTone::Plain, "Fix:", description.fix);
    }
    page
}
