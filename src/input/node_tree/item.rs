//! What is at a path of a node's tree.

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Item {
    /// Only a directory tells the owner and the group, and a zip archive not even the mode.
    File {
        mode: Option<u32>,
        owner: Option<(u32, u32)>,
    },
    Directory,
    Link(String),
    /// A device, a pipe or a socket.
    Other,
}
