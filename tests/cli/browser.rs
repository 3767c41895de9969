//! HTML reports in a real browser.

use crate::diff::layout;
use crate::formats::hostile;
use crate::support::{CommandOutput, Sandbox};

/// The document as Chromium has it once it has loaded, with the report's own guard against scripts taken out.
fn loaded(sandbox: &Sandbox, html: &str) -> String {
    assert!(html.contains("Content-Security-Policy"));
    sandbox.write("page.html", html.replace("Content-Security-Policy", "none"));
    let mut command = sandbox.command(&std::env::var("MCLENS_TEST_BROWSER").unwrap_or_else(|_| "chromium".to_owned()));
    command.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]);
    // Chromium does not start as root with its sandbox.
    if std::os::unix::fs::MetadataExt::uid(&sandbox.path("page.html").metadata().unwrap()) == 0 {
        command.arg("--no-sandbox");
    }
    command.args([
        format!("--user-data-dir={}", sandbox.path("profile").display()),
        "--dump-dom".to_owned(),
        format!("file://{}", sandbox.path("page.html").display()),
    ]);
    CommandOutput::capture(&mut command).exits(0).stdout.clone()
}

#[test]
#[ignore = "needs Chromium"]
fn markup_in_a_config_stays_text() {
    let sandbox = hostile();
    let html = sandbox.run("diff old.json new.json -o html").exits(1).stdout.clone();
    let document = loaded(&sandbox, &html);
    assert!(document.contains("<title>mclens diff</title>") && document.contains("&lt;script&gt;"), "{document}");
    assert!(!document.contains("<script") && !document.contains("<img"));
    // Were it not escaped, this browser would run it.
    assert!(loaded(&sandbox, &html.replace("&lt;", "<").replace("&gt;", ">")).contains("<title>run</title>"));
}

#[test]
#[ignore = "needs Chromium"]
fn a_report_has_its_verdict_first_then_changes_that_fold_and_a_timeline() {
    let sandbox = Sandbox::with_testdata("incident");
    for command in ["explain must-gather", "history must-gather"] {
        let document = loaded(&sandbox, &sandbox.run(&format!("{command} -o html")).keeps_secrets().stdout);
        assert!(
            ["<main><h1", "<details open", "<table class=\"sides\"", "<ol class=\"timeline\""]
                .iter()
                .all(|part| document.contains(part)),
            "{document}"
        );
    }
}

#[test]
#[ignore = "needs Chromium"]
fn an_upgrade_has_marked_words_and_a_folded_script() {
    let sandbox = layout::upgrade();
    let document = loaded(&sandbox, &sandbox.run(&format!("{} -o html", layout::UPGRADE)).stdout);
    let folded = "<details><summary><code class=\"changed\">~ /usr/local/bin/stock.sh";
    assert!(document.contains("<mark>new</mark>") && document.contains(folded), "{document}");
}
