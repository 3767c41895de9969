//! What the operator accepts and a node then suffers from.

/// The ids of the rules that have their cases here.
pub fn rules() -> impl Iterator<Item = &'static str> {
    std::iter::empty()
}
