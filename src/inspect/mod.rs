//! This module does the work of the commands that look at what the inputs hold.
//!
//! `lookup` finds the config that an argument means, and `listing` and `extract` take it apart. `comparison` gives the
//! `ComparedConfigs` of `diff`, `preview` the `RenderPreview` of `render`, and `verify` a `Verification`. `drift` and
//! `history` serve the commands of those names.

pub mod comparison;
pub mod drift;
pub mod extract;
pub mod history;
pub mod listing;
pub mod lookup;
pub mod preview;
pub mod verify;
