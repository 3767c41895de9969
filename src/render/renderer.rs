//! This file names the two places where a pool is rendered.

/// Who renders a pool. An install renders it twice, and fails if the two results differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Renderer {
    /// The bootstrap host, which reads files. Nothing is pruned, and two configs of one name are both merged.
    Bootstrap,
    /// The controller in the cluster, which reads the objects that the API server has stored.
    Cluster,
}
