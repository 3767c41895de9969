//! The operator's failure messages.
