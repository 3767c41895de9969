//! The small inputs of `testdata/cases`, each with the right answer and the reason for it.

use regex_lite::RegexBuilder;
use toml::de::{DeTable, DeValue};

use crate::support::{BINARY, CommandOutput, isolated_command, project_path};

const CORPUS: &str = "$CORPUS/";

/// One command with its right answer. testdata/README.md says what the fields mean.
pub struct Case {
    dir: String,
    pub run: String,
    exit: Vec<String>,
    has: Vec<String>,
    lacks: Vec<String>,
    why: String,
    /// Whether the case builds a kustomization, and so needs `oc` or `kubectl`.
    needs_oc: bool,
}

impl Case {
    fn parse(table: &DeValue<'_>) -> Self {
        let text = |key| table.get(key).unwrap().get_ref().as_str().unwrap().to_owned();
        let item_text =
            |item: &DeValue<'_>| item.as_str().unwrap_or_else(|| item.as_integer().unwrap().as_str()).to_owned();
        let texts = |key| {
            let items = table.get(key).and_then(|list| list.get_ref().as_array()).into_iter().flatten();
            items.map(|item| item_text(item.get_ref())).collect()
        };
        Self {
            dir: text("dir"),
            run: text("run"),
            exit: texts("exit"),
            has: texts("has"),
            lacks: texts("lacks"),
            why: text("why"),
            needs_oc: table.get("needs_oc").is_some(),
        }
    }

    pub fn needs_nothing(&self) -> bool {
        !self.needs_oc && !self.needs_corpus()
    }

    pub fn needs_corpus(&self) -> bool {
        self.run.contains(CORPUS)
    }

    /// Runs the case's command with `more` arguments at its end.
    pub fn run_with(&self, more: &[&str]) -> CommandOutput {
        let locate = |argument: &str| argument.strip_prefix(CORPUS).map_or(argument.into(), crate::corpus::corpus);
        let arguments = shlex::split(&self.run).unwrap();
        let mut command = isolated_command(BINARY);
        command.current_dir(project_path("testdata/cases").join(&self.dir));
        CommandOutput::capture(command.args(arguments.iter().map(|argument| locate(argument))).args(more))
    }

    /// Returns how the answer is wrong, if it is.
    fn fault(&self) -> Option<String> {
        let output = self.run_with(&[]);
        if !self.exit.contains(&output.code.to_string()) {
            return Some(format!("exit {}", output.code));
        }
        if let Some(pattern) = self.has.iter().find(|pattern| !matches(pattern, &output.stdout)) {
            return Some(format!("lacks /{pattern}/"));
        }
        let both = format!("{}{}", output.stdout, output.stderr);
        self.lacks.iter().find(|pattern| matches(pattern, &both)).map(|pattern| format!("has /{pattern}/"))
    }
}

/// Reports wrap their lines, so patterns see every run of white space as one space.
fn matches(pattern: &str, text: &str) -> bool {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    RegexBuilder::new(pattern).case_insensitive(true).build().unwrap().is_match(&text)
}

/// Returns the cases of every topic.
pub fn all_cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for entry in std::fs::read_dir(project_path("testdata/cases")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "toml") {
            let source = std::fs::read_to_string(path).unwrap();
            let table = DeValue::Table(DeTable::parse(&source).unwrap().into_inner());
            let items = table.get("case").unwrap().get_ref().as_array().unwrap();
            cases.extend(items.iter().map(|item| Case::parse(item.get_ref())));
        }
    }
    cases
}

fn assert_right_answers(is_wanted: impl Fn(&Case) -> bool) {
    let cases: Vec<Case> = all_cases().into_iter().filter(is_wanted).collect();
    let describe = |case: &Case| Some(format!("{}: mclens {}: {}\n  {}", case.dir, case.run, case.fault()?, case.why));
    let faults: Vec<String> = cases.iter().filter_map(describe).collect();
    assert!(!cases.is_empty() && faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn each_case_gets_its_answer() {
    assert_right_answers(Case::needs_nothing);
}

#[test]
#[ignore = "needs the corpus, and oc"]
fn each_case_on_a_real_cluster_or_a_kustomization_gets_its_answer() {
    assert_right_answers(|case| !case.needs_nothing());
}
