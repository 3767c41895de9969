//! Running another program, within a time limit.

use std::io::{self, Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use crate::model::limits;

/// The standard output of a command that succeeds, or the standard error of one that fails.
pub fn run(command: &mut Command, input: &[u8], timeout: Duration) -> io::Result<Result<Vec<u8>, String>> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let started = Instant::now();
    if let Some(mut pipe) = child.stdin.take() {
        let input = input.to_vec();
        // A program that stops reading says why on its standard error.
        std::thread::spawn(move || pipe.write_all(&input));
    }
    // The readers are not joined: a credential plugin may outlive the client and keep its pipes open.
    let (output, complaint) = (collect(child.stdout.take()), collect(child.stderr.take()));
    let wait = |pipe: mpsc::Receiver<io::Result<Vec<u8>>>| {
        pipe.recv_timeout(timeout.saturating_sub(started.elapsed()))
            .unwrap_or_else(|_| Err(io::ErrorKind::TimedOut.into()))
    };
    let outcome = wait(output).and_then(|output| {
        let complaint = wait(complaint)?;
        while started.elapsed() < timeout {
            match child.try_wait()? {
                Some(status) if status.success() => return Ok(Ok(output)),
                Some(_) => return Ok(Err(String::from_utf8_lossy(&complaint).into_owned())),
                None => std::thread::sleep(Duration::from_millis(2)),
            }
        }
        Err(io::ErrorKind::TimedOut.into())
    });
    if outcome.is_err() && child.kill().is_ok() {
        child.wait()?;
    }
    outcome
}

fn collect(pipe: Option<impl Read + Send + 'static>) -> mpsc::Receiver<io::Result<Vec<u8>>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        let fits = pipe.map_or(Ok(true), |mut pipe| limits::read_within(&mut pipe, &mut bytes, limits::MANIFEST_BYTES));
        // After a timeout nobody listens.
        let _ =
            sender.send(fits.and_then(|fits| {
                if fits { Ok(bytes) } else { Err(super::problem::over(limits::Limit::ManifestBytes)) }
            }));
    });
    receiver
}
