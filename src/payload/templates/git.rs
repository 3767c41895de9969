//! Reads the templates at one commit of a git repository, by running `git`. Nothing is written or fetched.

use std::io::{self, BufRead, Read};
use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use subprocess::Exec;

use super::{CollectedFiles, REPOSITORY, TemplateFiles, no_templates_error};
use crate::input::process::{self, ProgramError, ProgramLimits};
use crate::model::limits::{InputLimit, TEMPLATE_BYTES};

/// The mode that git gives a symbolic link.
const LINK_MODE: &str = "120000";

/// Git only reads a few hundred small files from a local disk here. A minute leaves room for a slow network file
/// system, and still ends a pipeline's run if git hangs.
const GIT_TIME_LIMIT: Duration = Duration::from_secs(60);

/// Git prints a header before each file, so its output may be larger than the templates themselves.
const GIT_LIMITS: ProgramLimits =
    ProgramLimits { time: GIT_TIME_LIMIT, output_bytes: 2 * TEMPLATE_BYTES, output_limit: InputLimit::TemplateBytes };

/// A file below `templates/`, as `git ls-tree` lists it.
struct ListedBlob<'a> {
    path: &'a str,
    object_id: &'a str,
}

/// Whether `path` is a git repository without a work tree.
pub fn is_bare(path: &Path) -> bool {
    path.join("HEAD").is_file() && path.join("objects").is_dir()
}

/// Reads the templates at `commit`, which must be hexadecimal so that git cannot take it for an option.
pub fn read(path: &Path, commit: &str) -> io::Result<TemplateFiles> {
    let list_command = git_command(path).args(["ls-tree", "-r", "-z", commit, "--", "templates/"]);
    let listing = process::run(list_command, &[], GIT_LIMITS).map_err(|error| describe_failure(error, commit))?;
    let listing = String::from_utf8_lossy(&listing);
    let blobs = parse_listing(&listing)?;

    let requests: String = blobs.iter().flat_map(|blob| [blob.object_id, "\n"]).collect();
    let read_command = git_command(path).args(["cat-file", "--batch"]);
    let collected = match process::run(read_command, requests.as_bytes(), GIT_LIMITS) {
        Ok(contents) => parse_contents(&blobs, &contents)?,
        // Some versions of git stop at a missing object, where others report it and go on.
        Err(ProgramError::Failed { .. }) => None,
        Err(error) => return Err(describe_failure(error, commit)),
    };
    let entries = collected.ok_or_else(|| unreadable_commit(commit, "a partial clone lacks its files"))?.entries;
    if entries.is_empty() {
        return Err(no_templates_error());
    }
    let label = format!("{}@{}:templates", path.display(), &commit[..commit.len().min(12)]);
    let commit_time = Some(read_commit_time(path, commit)?);
    Ok(TemplateFiles { commit: Some(commit.to_owned()), commit_time, ..TemplateFiles::new(&label, entries) })
}

/// Returns the commit at the tip of `branch`. A clone may have the branch itself and under each remote, and the newest
/// of those counts.
pub fn find_branch(path: &Path, branch: &str) -> io::Result<String> {
    let patterns = [format!("refs/heads/{branch}"), format!("refs/remotes/*/{branch}")];
    let options = ["for-each-ref", "--sort=-committerdate", "--count=1", "--format=%(objectname)"];
    let command = git_command(path).args(options).args(patterns);
    let output = process::run(command, &[], GIT_LIMITS).map_err(|error| describe_failure(error, branch))?;
    let commit = String::from_utf8_lossy(&output).trim().to_owned();
    if commit.is_empty() {
        return Err(io::Error::other(format!(
            "it has no branch {branch}; run `git fetch {REPOSITORY} {branch}:{branch}` there"
        )));
    }
    Ok(commit)
}

/// Returns when `commit` was made, which tells whether it has the changes that were made within its release.
fn read_commit_time(path: &Path, commit: &str) -> io::Result<Timestamp> {
    // Unlike `git log`, this command heeds no setting that would run another program.
    let command = git_command(path).args(["rev-list", "--max-count=1", "--timestamp", commit, "--"]);
    let output = process::run(command, &[], GIT_LIMITS).map_err(|error| describe_failure(error, commit))?;
    let seconds = String::from_utf8_lossy(&output).split(' ').next().and_then(|word| word.parse().ok());
    let time = seconds.and_then(|seconds| Timestamp::from_second(seconds).ok());
    time.ok_or_else(|| unreadable_commit(commit, "it has no valid time"))
}

fn git_command(repository: &Path) -> Exec {
    // A partial clone would otherwise fetch what it lacks.
    let mut command =
        Exec::cmd("git").env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "").env("GIT_NO_REPLACE_OBJECTS", "1");
    // A git hook that runs us has set these for another repository.
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"] {
        command = command.env_remove(variable);
    }
    command.arg("-C").arg(repository)
}

fn describe_failure(error: ProgramError, commit: &str) -> io::Error {
    match error {
        ProgramError::NotStarted(cause) => {
            io::Error::other(format!("a git repository, and git cannot be run: {cause}"))
        }
        ProgramError::TimedOut => io::Error::other(format!(
            "git timed out after {} s while reading commit {commit}; check the commit out and give the folder",
            GIT_TIME_LIMIT.as_secs()
        )),
        ProgramError::Failed { stderr } => unreadable_commit(commit, stderr.lines().next().unwrap_or("git failed")),
        ProgramError::Unreadable(cause) => cause,
    }
}

fn unreadable_commit(commit: &str, cause: &str) -> io::Error {
    io::Error::other(format!(
        "cannot read commit {commit}, which the inputs name ({cause}); run `git fetch {REPOSITORY} {commit}` there, \
         or give a folder of templates"
    ))
}

/// Parses the output of `git ls-tree -z`, in which each record is `MODE TYPE ID`, a tab and the path.
fn parse_listing(listing: &str) -> io::Result<Vec<ListedBlob<'_>>> {
    let mut blobs = Vec::new();
    for (fields, path) in listing.split('\0').filter_map(|record| record.split_once("\ttemplates/")) {
        let [mode, "blob", object_id] = fields.split(' ').collect::<Vec<_>>()[..] else { continue };
        if mode == LINK_MODE {
            return Err(io::Error::other(format!(
                "templates/{path} is a link; check the commit out and give the folder"
            )));
        }
        blobs.push(ListedBlob { path, object_id });
    }
    Ok(blobs)
}

/// Parses the output of `git cat-file --batch`: for each blob a line `ID TYPE SIZE`, the content and a newline.
/// Returns `None` if a blob is missing.
fn parse_contents(blobs: &[ListedBlob<'_>], mut output: &[u8]) -> io::Result<Option<CollectedFiles>> {
    let mut collected = CollectedFiles::default();
    for blob in blobs {
        let mut header = String::new();
        output.read_line(&mut header)?;
        let Some(size) = header.split_whitespace().nth(2).and_then(|size| size.parse().ok()) else { return Ok(None) };
        collected.add(blob.path.to_owned(), &mut (&mut output).take(size))?;
        let mut newline = [0];
        output.read_exact(&mut newline)?;
    }
    Ok(Some(collected))
}

#[cfg(test)]
#[test]
fn a_time_out_names_git_the_limit_and_a_way_out() {
    let message = describe_failure(ProgramError::TimedOut, "abc1234").to_string();
    assert!(message.contains("git timed out after 60 s") && message.contains("give the folder"), "{message}");
}
