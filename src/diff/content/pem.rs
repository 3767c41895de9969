//! This file compares PEM bundles, certificate by certificate.

use std::collections::HashSet;

use sha2::{Digest, Sha256};

use crate::content::certificate::Certificate;
use crate::content::pem::{self, PemBlock};
use crate::content::secrets::{ContentMask, MASK};
use crate::content::syntax::SyntaxError;
use crate::diff::change::{ChangeDetail, ChangeOp, DetailList, DetailSubject};
use crate::diff::sequence;
use crate::model::paths;
use crate::model::words::to_hex;

/// Compares two versions of the PEM file at `path`. Their order means something only if the file may be a chain.
pub fn compare_at(path: &str, old: &str, new: &str, mask: ContentMask) -> Result<DetailList, SyntaxError> {
    let old_blocks = parse_blocks(old)?;
    let new_blocks = parse_blocks(new)?;
    let alignment = sequence::align(old_blocks.iter().map(block_identity), new_blocks.iter().map(block_identity));
    let mut delta = DetailList::default();
    let order_matters = !alignment.moved.is_empty() && !is_trust_store(path) && may_be_chain(&new_blocks);
    for (op, block) in alignment.differences(&old_blocks, &new_blocks) {
        delta.push(describe_block(op, block), op != ChangeOp::Reordered || order_matters);
    }
    let old_comments = comment_lines(old, &old_blocks, mask);
    let new_comments = comment_lines(new, &new_blocks, mask);
    for (op, (_, shown)) in sequence::differences(&old_comments, &new_comments) {
        if op != ChangeOp::Reordered {
            delta.push_non_semantic(ChangeDetail::with_value(op, DetailSubject::Comment, "", shown));
        }
    }
    if delta.is_empty() {
        delta = DetailList::bytes_only(
            "the same certificates; only white space, line breaks or the place of comments differ",
        );
    } else if old.is_empty() || new.is_empty() {
        delta.push_non_semantic(ChangeDetail::note(if old.is_empty() {
            "the file was empty"
        } else {
            "the file is now empty"
        }));
    }
    Ok(delta)
}

/// Two blocks are the same if their labels and bodies are, wherever their lines break.
fn block_identity(block: &PemBlock<'_>) -> (String, String) {
    (block.label.to_owned(), block.joined_body())
}

/// Whether the file at `path` is known to be read as a set of authorities, in which order means nothing.
fn is_trust_store(path: &str) -> bool {
    let is_below = |directory| paths::is_below(path, directory);
    let is_cluster_ca = [paths::CLOUD_CA, paths::KUBELET_CA, paths::ROOT_CA].contains(&path);
    let is_registry_ca =
        paths::extension(path) == "crt" && ["/etc/docker/certs.d", "/etc/containers/certs.d"].into_iter().any(is_below);
    is_cluster_ca || is_registry_ca || is_below("/etc/pki/ca-trust")
}

/// Whether the blocks may be a chain, of which a server presents the first as its own and the rest in order. Only a set
/// of unrelated authorities cannot be one.
fn may_be_chain(blocks: &[PemBlock<'_>]) -> bool {
    let Some(certificates) = blocks.iter().map(Certificate::from_pem_block).collect::<Option<Vec<_>>>() else {
        return true;
    };
    let subjects: HashSet<&str> = certificates.iter().map(|certificate| certificate.subject.as_str()).collect();
    let is_issued_by_another = |certificate: &Certificate| {
        certificate.issuer != certificate.subject && subjects.contains(certificate.issuer.as_str())
    };
    certificates.iter().any(|certificate| !certificate.is_ca || is_issued_by_another(certificate))
}

/// Returns the PEM blocks of `text`. A text without any is an error, unless it holds only comments.
fn parse_blocks(text: &str) -> Result<Vec<PemBlock<'_>>, SyntaxError> {
    let parsed = pem::parse_blocks(text)?;
    if parsed.is_empty()
        && let Some(index) = text.lines().position(|line| !line.trim().is_empty() && !line.starts_with('#'))
    {
        return Err(SyntaxError::new(index + 1, "text, but no PEM block"));
    }
    Ok(parsed)
}

/// Returns each line between the blocks, both as it is and as it may be shown.
fn comment_lines<'a>(text: &'a str, blocks: &[PemBlock<'_>], mask: ContentMask) -> Vec<(&'a str, String)> {
    let lines = pem::text_between_blocks(text, blocks)
        .into_iter()
        .flat_map(|gap| gap.lines().map(str::trim).zip(mask.mask_lines(gap)));
    lines.filter(|(line, _)| !line.is_empty()).map(|(line, shown)| (line, shown.trim().to_owned())).collect()
}

fn describe_block(op: ChangeOp, block: &PemBlock<'_>) -> ChangeDetail {
    match Certificate::from_pem_block(block) {
        Some(certificate) => ChangeDetail {
            certificate: Some(certificate.clone()),
            ..ChangeDetail::new(op, DetailSubject::Certificate, certificate.describe())
        },
        None if block.is_certificate() => {
            let digest = Sha256::digest(block.der().unwrap_or_else(|| block.joined_body().into_bytes()));
            ChangeDetail::new(
                op,
                DetailSubject::Certificate,
                format!("a certificate that does not parse (SHA-256 {}…)", to_hex(&digest[..8])),
            )
        }
        None if block.is_private_key() => ChangeDetail::with_value(op, DetailSubject::PemBlock, block.label, MASK),
        None => ChangeDetail::new(op, DetailSubject::PemBlock, block.label),
    }
}
