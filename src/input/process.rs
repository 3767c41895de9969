//! The one way in which mclens runs another program: `oc`, `kubectl`, `kustomize`, `butane` or `git`.
//!
//! [`run`] starts the program in a process group of its own, so that a limit ends its children too. `cleanup` ends
//! the group if mclens is interrupted.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use subprocess::{Communicator, Exec, Job, Redirection};

use super::cleanup::RunningProgram;
use crate::model::limits::{self, InputLimit};

/// Longer time limits are cut to this, because adding them to the clock could overflow.
const LONGEST_TIME_LIMIT: Duration = Duration::from_secs(365 * 24 * 60 * 60);

/// How long a program may run, and how much it may print.
#[derive(Clone, Copy)]
pub struct ProgramLimits {
    pub time: Duration,
    /// The most that standard output and standard error may hold together.
    pub output_bytes: usize,
    /// The limit that the error names if the program prints more.
    pub output_limit: InputLimit,
}

impl ProgramLimits {
    /// Returns the limits for a program that prints manifests.
    pub fn for_manifests(time: Duration) -> Self {
        Self { time, output_bytes: limits::MANIFEST_BYTES, output_limit: InputLimit::ManifestBytes }
    }
}

/// Why a program gave no usable output.
#[derive(Debug)]
pub enum ProgramError {
    /// The program could not be started. The kind is `NotFound` if it is not on the `PATH`.
    NotStarted(io::Error),
    /// The program and its children were ended at the time limit.
    TimedOut,
    /// The program ended with a status other than 0.
    Failed { stderr: String },
    /// The program's output could not be read, or was over the limit.
    Unreadable(io::Error),
}

impl From<io::Error> for ProgramError {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::TimedOut { Self::TimedOut } else { Self::Unreadable(error) }
    }
}

/// Runs `command` with `input` as its standard input, and returns its standard output if it succeeds.
pub fn run(command: Exec, input: &[u8], limits: ProgramLimits) -> Result<Vec<u8>, ProgramError> {
    let command = command.stdin(Redirection::Pipe).stdout(Redirection::Pipe).stderr(Redirection::Pipe);
    let started = RunningProgram::start(command, |job| connect_pipes(job, input));
    let (program, pipes) = started.map_err(ProgramError::NotStarted)?;
    wait_for_output(program.job(), pipes, limits)
}

/// Begins to write `input` to the program, and returns its output pipes.
fn connect_pipes(job: &mut Job, input: &[u8]) -> io::Result<Communicator> {
    if let Some(mut stdin) = job.stdin.take() {
        let input = input.to_vec();
        // A failed write is no error: a program that stops reading says why on its standard error. `Communicator`
        // could write the input too, but it takes a full pipe whose reader has gone for a time-out.
        std::thread::spawn(move || stdin.write_all(&input));
    }
    job.communicate()
}

fn wait_for_output(job: &Job, pipes: Communicator, limits: ProgramLimits) -> Result<Vec<u8>, ProgramError> {
    let started = Instant::now();
    let time_limit = limits.time.min(LONGEST_TIME_LIMIT);
    let (stdout, stderr) = pipes.limit_time(time_limit).limit_size(limits.output_bytes + 1).read()?;
    if stdout.len() + stderr.len() > limits.output_bytes {
        return Err(ProgramError::Unreadable(super::problem::limit_error(limits.output_limit)));
    }
    match job.wait_timeout(time_limit.saturating_sub(started.elapsed()))? {
        Some(status) if status.success() => Ok(stdout),
        Some(_) => Err(ProgramError::Failed { stderr: String::from_utf8_lossy(&stderr).into_owned() }),
        None => Err(ProgramError::TimedOut),
    }
}
