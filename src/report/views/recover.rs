//! This file lays out the result of `recover`.

use super::changes;
use super::incident::{describe_proof, fetch_command};
use crate::cluster::release::DetectedRelease;
use crate::content::secrets::SecretMasking;
use crate::explain::incident::Incident;
use crate::explain::recover::{RecoveredRender, RecoveryOption, RecoverySupport};
use crate::report::page::{PageBlock, ReportPage, TextTone};

/// Everything that the report of `recover` is made from.
pub struct RecoverReport<'a> {
    pub incident: &'a Incident,
    /// The file and what went into it, if the render was found or rebuilt.
    pub written: Option<(&'a str, &'a RecoveredRender)>,
    pub ways_out: &'a [RecoveryOption],
    pub detected: Option<&'a DetectedRelease>,
}

pub fn page(report: &RecoverReport<'_>, secrets: SecretMasking) -> ReportPage {
    let name = &report.incident.missing.name;
    let mut page = ReportPage::new("recover", secrets);
    match report.written.zip(report.incident.proof.as_ref()) {
        Some(((file, recovery), proof)) => {
            page.push(PageBlock::Verdict(TextTone::Good, format!("Wrote {name} to {file}")));
            page.push(PageBlock::Aside(format!(
                "Proof: {}. The file holds the pull secret, and has mode 0600.",
                describe_proof(&proof.source)
            )));
            for warning in &recovery.warnings {
                page.paragraph(TextTone::Warning, "Note:", format!("{warning}."));
            }
            if let Some((next, impact)) = &recovery.next {
                page.gap();
                changes::write_impact(&mut page, "Node impact:", impact);
                page.push(PageBlock::Aside(format!(
                    "Once you have created the missing render, the nodes update to {next}."
                )));
            }
        }
        None => {
            page.push(PageBlock::Verdict(
                TextTone::Bad,
                format!("Wrote nothing: {name} could neither be found nor rebuilt"),
            ));
            for note in &report.incident.notes {
                page.paragraph(TextTone::Warning, "Note:", format!("{note}."));
            }
            page.paragraph(TextTone::Good, "Next:", "fetch it and add that file to the inputs.");
            page.push(PageBlock::Code(fetch_command(report.incident, report.detected)));
        }
    }
    page.gap();
    page.push(PageBlock::Heading("Ways out, the safest first".to_owned()));
    page.paragraph(
        TextTone::Plain,
        "",
        "First take an etcd backup. Never delete a render, nor create other content under the missing name.",
    );
    for (index, option) in report.ways_out.iter().enumerate() {
        let (tone, support) = if option.support == RecoverySupport::Supported {
            (TextTone::Good, "Supported")
        } else {
            (TextTone::Warning, "Community practice, not supported")
        };
        page.gap();
        page.paragraph(tone, &format!("{}. {support}:", index + 1), &option.action);
        page.push(PageBlock::Aside(format!("Risk: {}", option.risk)));
    }
    page
}
