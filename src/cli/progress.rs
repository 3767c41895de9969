//! Shows a progress line on standard error during slow work.

use std::io::{self, IsTerminal};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish};

/// Work that ends within this time shows no progress line.
const SHOW_AFTER: Duration = Duration::from_millis(200);

/// A spinner with a message, which is wiped when it is dropped. There is none if standard error is no terminal.
pub struct ProgressLine(Option<ProgressBar>);

impl ProgressLine {
    pub fn start() -> Self {
        Self(io::stderr().is_terminal().then(|| ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear)))
    }

    /// Redraws the line once [`SHOW_AFTER`] has passed. The spinner moves only when this is called.
    pub fn show(&self, message: impl FnOnce() -> String) {
        if let Some(spinner) = self.0.as_ref().filter(|spinner| spinner.elapsed() > SHOW_AFTER) {
            spinner.set_message(message());
            spinner.tick();
        }
    }
}
