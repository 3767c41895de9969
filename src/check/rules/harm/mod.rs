//! What the operator accepts and a node then suffers from.

use crate::check::finding::Findings;
use crate::check::scene::Scene;

pub fn check(_scene: &Scene<'_>, _findings: &mut Findings) {}
