//! This file lays out the catalogue of the rules of `check`, for `mclens rules`.

use crate::check::catalogue::{Rule, RuleDescription};
use crate::content::secrets::SecretMasking;
use crate::model::words::join_present;
use crate::report::page::{PageBlock, ReportPage, TextTone};

const INTRODUCTION: [&str; 3] = [
    "Each finding of `mclens check` names one of these rules. An error means that an install fails, a pool degrades or a node does not come back. A warning means that the manifest is accepted, but probably does not do what its author meant. A note needs no action. Each rule has the severity given below, unless its description makes an exception.",
    "During an install the masters' config is rendered twice: first on the bootstrap host, which is called the bootstrap render here, and then in the new cluster. If the two renders differ at all, the install fails.",
    "To turn a rule off, pass `--ignore RULE`, or list its id in the annotation `mclens/ignore` of one object. `mclens rules -o markdown` prints this page.",
];

pub fn page(rules: &[Rule]) -> ReportPage {
    // Nothing here comes from an input.
    let mut page = ReportPage::new("rules", SecretMasking::Shown);
    if rules.len() > 1 {
        page.push(PageBlock::Verdict(TextTone::Plain, "The rules of `mclens check`".to_owned()));
        for paragraph in INTRODUCTION {
            page.gap();
            page.paragraph(TextTone::Plain, "", paragraph);
        }
    }
    for description in rules.iter().map(|rule| rule.description()) {
        page.gap();
        page.push(PageBlock::Heading(description.id.to_owned()));
        page.paragraph(TextTone::Plain, "Problem:", description.mistake);
        page.paragraph(TextTone::Plain, "Effect:", description.consequence);
        page.paragraph(TextTone::Plain, "Fix:", description.fix);
        page.paragraph(TextTone::Plain, "Severity:", describe_severity(description));
    }
    page
}

/// Returns the rule's usual severity, and what the rule needs in order to run.
fn describe_severity(description: &RuleDescription) -> String {
    let severity = format!("{}.", description.default_severity.name());
    let sentences = [
        Some(severity.as_str()),
        description.requirements.needs_install().then_some("The rule runs only on the manifests of an install."),
        description.requirements.needs_release().then_some("It needs to know the release to find every case."),
    ];
    join_present(sentences, " ")
}
