//! A line on standard error while there is something to wait for.

use std::io::{self, IsTerminal};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish};

/// Work that ends sooner shows nothing.
const PATIENCE: Duration = Duration::from_millis(200);

/// Shows only on a terminal, and is wiped when it is dropped.
pub struct ProgressLine(Option<ProgressBar>);

impl ProgressLine {
    pub fn start() -> Self {
        Self(io::stderr().is_terminal().then(|| ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear)))
    }

    pub fn show(&self, message: impl FnOnce() -> String) {
        if let Some(spinner) = self.0.as_ref().filter(|spinner| spinner.elapsed() > PATIENCE) {
            spinner.set_message(message());
            spinner.tick();
        }
    }
}
