//! The logs of the daemon and the controller, streamed.
