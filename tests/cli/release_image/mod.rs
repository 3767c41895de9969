//! Reading a release image.
