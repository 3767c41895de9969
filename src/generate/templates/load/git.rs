//! Templates at one commit of a git repository, read with `git` itself. Nothing is written or fetched.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use super::{Gathered, REPOSITORY, no_templates};
use crate::generate::templates::Templates;

const LINK_MODE: &str = "120000";

pub fn is_bare(path: &Path) -> bool {
    path.join("HEAD").is_file() && path.join("objects").is_dir()
}

fn git(repository: &Path) -> Command {
    let mut command = Command::new("git");
    // A partial clone would otherwise fetch what it lacks.
    command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "").env("GIT_NO_REPLACE_OBJECTS", "1");
    // A git hook that runs us has set these for another repository.
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"] {
        command.env_remove(variable);
    }
    command.arg("-C").arg(repository);
    command
}

fn not_started(error: io::Error) -> io::Error {
    io::Error::other(format!("a git repository, and git cannot be run: {error}"))
}

/// `commit` is hexadecimal.
pub fn read(path: &Path, commit: &str) -> io::Result<Templates> {
    let listing = git(path).args(["ls-tree", "-r", "-z", commit, "--", "templates/"]).output().map_err(not_started)?;
    let lacking = |said: &str| {
        io::Error::other(format!(
            "cannot read commit {commit}, which the inputs name ({said}); run `git fetch {REPOSITORY} {commit}` there, \
             or give a folder of templates"
        ))
    };
    if !listing.status.success() {
        return Err(lacking(String::from_utf8_lossy(&listing.stderr).lines().next().unwrap_or("git failed")));
    }
    let listing = String::from_utf8_lossy(&listing.stdout);
    let mut reader = git(path);
    reader.args(["cat-file", "--batch"]);
    let mut child =
        reader.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().map_err(not_started)?;
    let gathered = match (child.stdin.take(), child.stdout.take()) {
        (Some(mut requests), Some(answers)) => blobs(&listing, &mut requests, &mut BufReader::new(answers)),
        _ => Ok(None),
    };
    // Its pipes are closed, so it ends.
    child.wait()?;
    let entries = gathered?.ok_or_else(|| lacking("a partial clone lacks its files"))?.entries;
    if entries.is_empty() {
        return Err(no_templates());
    }
    let label = format!("{}@{}:templates", path.display(), &commit[..commit.len().min(12)]);
    Ok(Templates { commit: Some(commit.to_owned()), ..Templates::new(&label, entries) })
}

/// `None` if one is missing.
fn blobs(listing: &str, requests: &mut dyn Write, answers: &mut dyn BufRead) -> io::Result<Option<Gathered>> {
    let mut gathered = Gathered::default();
    for (facts, path) in listing.split('\0').filter_map(|line| line.split_once("\ttemplates/")) {
        let [mode, "blob", id] = facts.split(' ').collect::<Vec<_>>()[..] else { continue };
        if mode == LINK_MODE {
            return Err(io::Error::other(format!(
                "templates/{path} is a link; check the commit out and give the folder"
            )));
        }
        let mut header = String::new();
        requests.write_all(format!("{id}\n").as_bytes())?;
        answers.read_line(&mut header)?;
        let Some(size) = header.split_whitespace().nth(2).and_then(|size| size.parse().ok()) else { return Ok(None) };
        gathered.add(path.to_owned(), &mut (&mut *answers).take(size))?;
        answers.read_exact(&mut [0])?;
    }
    Ok(Some(gathered))
}
