//! Defines `NodeTreeItem`, which is what a node's tree has at one path.

/// A file, a directory, a link or something else on a node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NodeTreeItem {
    /// A regular file. The user and group ids are known only on disk, and a zip archive does not even tell the mode.
    File {
        mode: Option<u32>,
        owner: Option<(u32, u32)>,
    },
    Directory,
    /// A symbolic link, with its target.
    Link(String),
    /// A device, a pipe or a socket.
    Other,
}
