//! The small inputs of `testdata/cases`, each with the right answer and the reason for it.

use regex_lite::RegexBuilder;
use toml::de::{DeTable, DeValue};

use crate::support::{BINARY, CommandOutput, project_path};

const CORPUS: &str = "$CORPUS/";

fn texts<'a>(case: &'a DeValue<'_>, key: &str) -> Vec<&'a str> {
    let items = case.get(key).and_then(|list| list.get_ref().as_array()).into_iter().flatten();
    items.map(|item| item.get_ref().as_str().unwrap_or_else(|| item.get_ref().as_integer().unwrap().as_str())).collect()
}

fn text<'a>(case: &'a DeValue<'_>, key: &str) -> &'a str {
    case.get(key).unwrap().get_ref().as_str().unwrap()
}

fn fault(case: &DeValue<'_>) -> Option<String> {
    let located = |argument: &str| argument.strip_prefix(CORPUS).map_or(argument.into(), crate::corpus::corpus);
    let mut command = crate::support::isolated_command(BINARY);
    command
        .current_dir(project_path("testdata/cases").join(text(case, "dir")))
        .args(text(case, "run").split(' ').map(located));
    let output = CommandOutput::capture(&mut command);
    // Reports wrap their lines, so patterns see every run of white space as one space.
    let matches = |pattern: &str, text: &str| {
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        RegexBuilder::new(pattern).case_insensitive(true).build().unwrap().is_match(&text)
    };
    let both = format!("{}{}", output.stdout, output.stderr);
    if !texts(case, "exit").contains(&output.code.to_string().as_str()) {
        return Some(format!("exit {}", output.code));
    }
    let lacking = texts(case, "has").into_iter().find(|pattern| !matches(pattern, &output.stdout));
    let unwanted = texts(case, "lacks").into_iter().find(|pattern| matches(pattern, &both));
    lacking.map(|pattern| format!("lacks /{pattern}/")).or(unwanted.map(|pattern| format!("has /{pattern}/")))
}

fn run(is_wanted: impl Fn(&DeValue<'_>) -> bool) {
    let source = std::fs::read_to_string(project_path("testdata/cases/cases.toml")).unwrap();
    let table = DeValue::Table(DeTable::parse(&source).unwrap().into_inner());
    let all = table.get("case").unwrap().get_ref().as_array().unwrap();
    let cases: Vec<&DeValue<'_>> = all.iter().map(|case| case.get_ref()).filter(|case| is_wanted(case)).collect();
    let describe = |case: &&DeValue<'_>| {
        Some(format!("{}: mclens {}: {}\n  {}", text(case, "dir"), text(case, "run"), fault(case)?, text(case, "why")))
    };
    let faults: Vec<String> = cases.iter().filter_map(describe).collect();
    assert!(!cases.is_empty() && faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn each_case_gets_its_answer() {
    run(|case| !text(case, "run").contains(CORPUS));
}

#[test]
#[ignore = "needs the corpus"]
fn each_case_on_a_real_cluster_gets_its_answer() {
    run(|case| text(case, "run").contains(CORPUS));
}
