//! The one way in which mclens runs another program: `oc`, `kubectl`, `kustomize`, `butane` or `git`.
//!
//! [`run`] starts the program in a process group of its own, so that a limit ends its children too. Such a group does
//! not get the terminal's Ctrl-C, so mclens ends the running groups itself when it is interrupted.

use std::io::{self, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use subprocess::{Communicator, Exec, Job, Redirection};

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
    let (job, pipes) = process_group::start(command, input).map_err(ProgramError::NotStarted)?;
    let output = wait_for_output(&job, pipes, limits);
    process_group::end(&job);
    output
}

/// Starts the program, begins to write `input` to it, and returns it with its output pipes.
fn start_job(command: Exec, input: &[u8]) -> io::Result<(Arc<Job>, Communicator)> {
    let mut job = command.start()?;
    if let Some(mut stdin) = job.stdin.take() {
        let input = input.to_vec();
        // A failed write is no error: a program that stops reading says why on its standard error. `Communicator`
        // could write the input too, but it takes a full pipe whose reader has gone for a time-out.
        std::thread::spawn(move || stdin.write_all(&input));
    }
    let pipes = job.communicate()?;
    Ok((Arc::new(job), pipes))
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

/// Keeps the list of the running process groups, and ends them all if mclens is interrupted.
#[cfg(unix)]
mod process_group {
    use std::io;
    use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

    use signal_hook::consts::{SIGINT, SIGKILL, SIGQUIT, SIGTERM};
    use signal_hook::iterator::Signals;
    use subprocess::{Communicator, Exec, ExecExt, Job, JobExt};

    /// SIGHUP is left out, because a handler for it would undo `nohup`.
    const ENDING_SIGNALS: [i32; 3] = [SIGINT, SIGQUIT, SIGTERM];

    struct RunningJobs {
        jobs: Vec<Arc<Job>>,
        is_watching_signals: bool,
    }

    fn lock_running_jobs() -> MutexGuard<'static, RunningJobs> {
        static RUNNING: Mutex<RunningJobs> = Mutex::new(RunningJobs { jobs: Vec::new(), is_watching_signals: false });
        RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Starts the program as the leader of a new process group.
    pub fn start(command: Exec, input: &[u8]) -> io::Result<(Arc<Job>, Communicator)> {
        // The lock is held until the job is listed, so that a signal in between cannot miss it.
        let mut running = lock_running_jobs();
        if !running.is_watching_signals {
            let signals = Signals::new(ENDING_SIGNALS)?;
            std::thread::spawn(move || end_everything_on_signal(signals));
            running.is_watching_signals = true;
        }
        let (job, pipes) = super::start_job(command.setpgid(), input)?;
        running.jobs.push(job.clone());
        Ok((job, pipes))
    }

    /// Kills the job's process group unless the program has ended by itself, and takes the job off the list.
    pub fn end(job: &Arc<Job>) {
        kill_group(job);
        lock_running_jobs().jobs.retain(|other| !Arc::ptr_eq(other, job));
    }

    fn kill_group(job: &Job) {
        if job.send_signal_group(SIGKILL).is_err() {
            // Dropping a job waits for it, which could take for ever if it cannot be killed.
            job.detach();
        }
    }

    fn end_everything_on_signal(mut signals: Signals) {
        for signal in signals.forever() {
            // While the lock is held, no other thread starts a program or reports that one was killed.
            let running = lock_running_jobs();
            for job in &running.jobs {
                kill_group(job);
            }
            // This ends mclens as the signal would have. It fails only for a signal that it does not know.
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    }
}

/// Other systems have no process groups, so a limit ends only the program itself.
#[cfg(not(unix))]
mod process_group {
    pub(super) use super::start_job as start;

    pub fn end(job: &subprocess::Job) {
        if job.kill().is_err() {
            job.detach();
        }
    }
}
