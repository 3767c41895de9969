//! The manual, the help and the source tree say what is so.

use crate::support::{BINARY, CommandOutput, Sandbox, project_path, read_tree};

const COMMANDS: [&str; 17] = [
    "explain",
    "diff",
    "verify",
    "render",
    "recover",
    "check",
    "drift",
    "plan",
    "show",
    "history",
    "extract",
    "decode",
    "unpack",
    "rules",
    "schema",
    "completions",
    "man",
];

fn pages() -> Vec<(String, String)> {
    let docs = read_tree(&project_path("docs"))
        .into_iter()
        .filter(|(path, _)| path.ends_with(".md"))
        .map(|(path, _)| format!("docs/{path}"));
    docs.chain(["README.md".to_owned()])
        .map(|path| (path.clone(), std::fs::read_to_string(project_path(&path)).unwrap()))
        .collect()
}

/// In a `console` block each `$` line is run, and must print the lines below it. `…` alone stands for any lines.
#[test]
fn the_examples_print_what_the_manual_shows() {
    let mut examples = 0;
    for (page, text) in pages() {
        let sandbox = Sandbox::new();
        sandbox.copy("incident", "testdata/incident");
        sandbox.copy("install-dir", "testdata/install-dir");
        sandbox.copy("day-2", "testdata/day-2");
        sandbox.copy("upgrade", "testdata/upgrade");
        let blocks = text.split("```console").skip(1).map(|rest| rest.split_once("\n```").unwrap().0);
        for example in blocks.flat_map(|block| block.split("\n$ ").skip(1)) {
            let (command, shown) = example.split_once('\n').unwrap_or((example, ""));
            let script = format!("mclens() {{ {BINARY} \"$@\"; }}; {}", command.replace("cargo run --", "mclens"));
            let output = CommandOutput::capture(sandbox.command("sh").args(["-c", &script]));
            let parts: Vec<&str> = shown.split("…\n").flat_map(|part| part.split("\n…")).collect();
            let rest =
                parts.iter().try_fold(output.stdout.as_str(), |rest, part| Some(rest.split_once(part.trim())?.1));
            let is_whole = parts.len() > 1 || output.stdout.trim() == shown.trim();
            assert!(
                rest.is_some() && is_whole && output.code != 2,
                "{page}: {command}\n{}{}",
                output.stdout,
                output.stderr
            );
            examples += 1;
        }
    }
    assert!(examples >= 10);
}

#[test]
fn the_rules_page_is_the_catalogue() {
    let committed = std::fs::read_to_string(project_path("docs/rules.md")).unwrap();
    assert_eq!(
        Sandbox::new().run("rules -o markdown").stdout,
        committed,
        "write docs/rules.md again with `mclens rules -o markdown`"
    );
}

#[test]
fn links_between_pages_lead_somewhere() {
    for (page, text) in pages() {
        for target in text
            .split("](")
            .skip(1)
            .map(|rest| rest.split([')', '#']).next().unwrap())
            .filter(|target| !target.starts_with("http"))
        {
            assert!(project_path(&page).parent().unwrap().join(target).exists(), "{page}: {target}");
        }
    }
}

#[test]
fn every_command_has_examples_a_man_page_and_its_flags_in_the_manual() {
    let (sandbox, manual) = (Sandbox::new(), std::fs::read_to_string(project_path("docs/commands.md")).unwrap());
    sandbox.run("man --to man").exits(0);
    let overview = sandbox.run("--help").stdout;
    assert_eq!(
        overview
            .split("Commands:\n")
            .nth(1)
            .unwrap()
            .lines()
            .take_while(|line| !line.is_empty())
            .filter(|line| !line.starts_with("   "))
            .count(),
        COMMANDS.len() + 1
    );
    for command in COMMANDS {
        let help = sandbox.run(&format!("{command} --help")).exits(0).says("Examples:").stdout.clone();
        assert!(help.lines().all(|line| line.chars().count() <= 80), "{help}");
        assert!(sandbox.read(&format!("man/mclens-{command}.1")).contains(".TH"));
        let flags = help
            .split("Examples:")
            .next()
            .unwrap()
            .split_whitespace()
            .filter(|word| word.starts_with("--") && word.len() > 2);
        for flag in flags.map(|flag| flag.trim_end_matches([',', '.', ';'])).filter(|flag| *flag != "--help") {
            assert!(manual.contains(flag), "docs/commands.md lacks {flag}");
        }
    }
    sandbox.run("completions bash").exits(0).says("--missing");
}

#[test]
fn as_a_plugin_it_calls_itself_oc_mclens() {
    let sandbox = Sandbox::new();
    std::os::unix::fs::symlink(BINARY, sandbox.path("oc-mclens")).unwrap();
    CommandOutput::capture(sandbox.command(sandbox.path("oc-mclens").to_str().unwrap()).args(["verify", "--help"]))
        .says("Usage: oc mclens verify");
}

#[test]
fn a_module_uses_only_those_above_it() {
    #[rustfmt::skip]
    const LAYERS: [&str; 17] = [
        "model", "content", "logs", "input", "render", "payload", "generate", "cluster", "diff", "update", "inspect",
        "check", "explain", "triage", "plan", "report", "cli",
    ];
    for (index, layer) in LAYERS.iter().enumerate() {
        for (path, bytes) in read_tree(&project_path("src").join(layer)) {
            let below = LAYERS[index + 1..]
                .iter()
                .find(|lower| String::from_utf8_lossy(&bytes).contains(&format!("crate::{lower}")));
            assert_eq!(below, None, "{layer}/{path}");
        }
    }
}

/// Bare text of a file, a unit or a kernel argument could be formatted into a sentence, past `--mask all`.
#[test]
fn code_that_words_reports_reads_contents_only_as_input_values() {
    const RAW_READERS: [&str; 10] = [
        "decode_file_text",
        "from_utf8",
        "as_text",
        "IgnitionUnit::contents",
        "unit.contents()",
        "dropin.contents()",
        r#"get("contents").text()"#,
        r#"get("contents").as_str()"#,
        "get(KERNEL_ARGUMENTS)",
        r#"spec().get("kernelArguments")"#,
    ];
    for layer in ["update", "check", "triage", "plan", "report"] {
        for (path, bytes) in read_tree(&project_path("src").join(layer)) {
            let code: String = String::from_utf8_lossy(&bytes).split_whitespace().collect();
            let raw_reader = RAW_READERS.iter().find(|reader| code.contains(*reader));
            assert_eq!(raw_reader, None, "{layer}/{path} must use content/quotable.rs");
        }
    }
}
