//! This file hands the contents of a MachineConfig to the code that words findings and reports.
//!
//! Each function returns an [`InputValue`](super::secrets::InputValue), so that a message can quote the result and
//! `--mask all` still hides it. The modules that word sentences may not decode contents in any other way.

use super::resource;
use super::secrets::{InputStr, InputText, InputTree};
use crate::model::ignition::{IgnitionFile, IgnitionUnit};
use crate::model::tree::JsonTree;

/// Returns a file's contents, without what it appends, if they decode to UTF-8.
pub fn file_text(file: IgnitionFile<'_>) -> Option<InputText> {
    resource::decode_file_text(file).map(InputText::from)
}

/// Returns decoded contents as text, if they are UTF-8.
pub fn text_from_bytes(bytes: Vec<u8>) -> Option<InputText> {
    String::from_utf8(bytes).ok().map(InputText::from)
}

/// Returns decoded contents as text, with a replacement character for whatever is not UTF-8.
pub fn lossy_text_from_bytes(bytes: &[u8]) -> InputText {
    String::from_utf8_lossy(bytes).into_owned().into()
}

/// Returns the contents of a unit or a drop-in, which are empty if it has none.
pub fn unit_text(unit: IgnitionUnit<'_>) -> InputStr<'_> {
    unit.contents().unwrap_or_default().into()
}

/// Returns the items of a spec's `kernelArguments`. One item may hold several arguments, separated by spaces.
pub fn kernel_argument_items(spec: &JsonTree) -> impl Iterator<Item = InputTree<'_>> {
    InputTree::from(spec).get("kernelArguments").items()
}
