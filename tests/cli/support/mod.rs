//! Helps the tests to run the real binary. A [`Sandbox`] is a scratch directory in which to run it, and `CommandOutput`
//! has the assertions on what it printed. The submodules build objects, dumps and archives to give it.

pub mod dump;
pub mod objects;
pub mod pack;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_mclens");
/// Planted secrets hold the first; the others are how planted logins begin in base64.
const CANARIES: [&str; 3] = ["CANARY", "ZXhhbXBsZTpDQU5BUlk", "ZXhhbXBsZS11c2Vy"];

pub fn project_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn certificate(name: &str) -> String {
    fs::read_to_string(project_path(&format!("testdata/certificates/{name}.pem"))).unwrap()
}

/// Returns every file below `root`, with its path from there, in order.
pub fn read_tree(root: &Path) -> Vec<(String, Vec<u8>)> {
    let mut files = Vec::new();
    for entry in fs::read_dir(root).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() {
            files.extend(read_tree(&entry.path()).into_iter().map(|(path, bytes)| (format!("{name}/{path}"), bytes)));
        } else {
            files.push((name, fs::read(entry.path()).unwrap()));
        }
    }
    files.sort();
    files
}

/// Returns a command that inherits none of the developer's settings for mclens: no `MCLENS_*` variable and no forced
/// colour. A test may still set such a variable on the command.
pub fn isolated_command(program: &str) -> Command {
    let mut command = Command::new(program);
    command.stdin(Stdio::null()).env_remove("CLICOLOR_FORCE");
    for (name, _) in std::env::vars_os() {
        if name.as_encoded_bytes().starts_with(b"MCLENS_") {
            command.env_remove(name);
        }
    }
    command
}

/// A temporary directory that is the working directory of the commands run in it.
pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Creates a sandbox that holds a copy of a directory of `testdata`.
    pub fn with_testdata(directory: &str) -> Self {
        let sandbox = Self::new();
        sandbox.copy(directory, ".");
        sandbox
    }

    pub fn copy(&self, directory: &str, to: &str) {
        for (path, bytes) in read_tree(&project_path("testdata").join(directory)) {
            self.write(&format!("{to}/{path}"), bytes);
        }
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
        self
    }

    pub fn write_json(&self, path: &str, value: &Value) -> &Self {
        self.write(path, serde_json::to_string_pretty(value).unwrap() + "\n")
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// Replaces `old` with `new` in a file, and fails if the file lacks `old`.
    pub fn edit(&self, path: &str, old: &str, new: &str) -> &Self {
        assert!(self.read(path).contains(old), "{path} lacks {old}");
        self.write(path, self.read(path).replace(old, new))
    }

    pub fn remove(&self, path: &str) -> &Self {
        fs::remove_dir_all(self.path(path)).or_else(|_| fs::remove_file(self.path(path))).unwrap();
        self
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = isolated_command(program);
        command.current_dir(self.0.path());
        command
    }

    /// Runs mclens with `arguments`, which are split at spaces.
    pub fn run(&self, arguments: &str) -> CommandOutput {
        CommandOutput::capture(self.command(BINARY).args(arguments.split_whitespace()))
    }

    /// Runs mclens with `input` on its standard input.
    pub fn pipe(&self, input: &[u8], arguments: &str) -> CommandOutput {
        let mut command = self.command(BINARY);
        command.args(arguments.split_whitespace()).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        // The binary may stop reading early.
        let _ = child.stdin.take().unwrap().write_all(input);
        child.wait_with_output().unwrap().into()
    }
}

/// What a command printed, and its exit code. Creating one fails the test if the command panicked or was killed.
#[derive(Debug)]
pub struct CommandOutput {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<std::process::Output> for CommandOutput {
    fn from(output: std::process::Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert!(!stderr.contains("panicked"), "{stderr}");
        Self { code: output.status.code().unwrap_or_else(|| panic!("killed: {stderr}")), stdout, stderr }
    }
}

impl CommandOutput {
    pub fn capture(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, code, "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that standard output has `text`, however its lines were wrapped.
    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(
            self.stdout.split_whitespace().collect::<Vec<_>>().join(" ").contains(text),
            "no {text:?} in\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// Asserts that standard error has `text`.
    #[track_caller]
    pub fn warns(&self, text: &str) -> &Self {
        assert!(self.stderr.contains(text), "no {text:?} in\n{}", self.stderr);
        self
    }

    /// Asserts that none of the planted secrets was printed.
    #[track_caller]
    pub fn keeps_secrets(&self) -> &Self {
        assert!(
            !CANARIES.iter().any(|canary| self.stdout.contains(canary) || self.stderr.contains(canary)),
            "\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON:\n{}\n{}", self.stdout, self.stderr))
    }

    /// Returns the only incident in the output of `explain -o json`.
    #[track_caller]
    pub fn incident(&self) -> Value {
        let mut incidents = self.exits(1).json()["incidents"].as_array().unwrap().clone();
        assert_eq!(incidents.len(), 1, "{}", self.stdout);
        incidents.remove(0)
    }
}

/// Returns the value of `key` in each object of a list.
pub fn column<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap()).collect()
}

#[test]
fn the_sandbox_clears_every_mclens_variable() {
    const THIS_TEST: &str = "support::the_sandbox_clears_every_mclens_variable";
    const MARKER: &str = "MCLENS_SET_BY_THE_SANDBOX_TEST";
    if std::env::var_os(MARKER).is_none() {
        // A test cannot safely change its own environment, so it runs itself again with the variables set.
        let mut rerun = Command::new(std::env::current_exe().unwrap());
        rerun.args(["--exact", THIS_TEST]).env(MARKER, "1").env("MCLENS_TEMPLATES", "nowhere");
        CommandOutput::capture(&mut rerun).exits(0).says("1 passed");
        return;
    }
    let sandbox = Sandbox::with_testdata("incident");
    let environment = CommandOutput::capture(&mut sandbox.command("env")).stdout;
    assert!(!environment.lines().any(|line| line.starts_with("MCLENS_")));
    sandbox.run("verify must-gather").exits(0);
}
