//! A node's file system, as a directory or an archive.
