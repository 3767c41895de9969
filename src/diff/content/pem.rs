//! PEM bundles, certificate by certificate.

use std::collections::HashSet;

use sha2::{Digest, Sha256};

use crate::content::certificate::Certificate;
use crate::content::pem::{self, Block};
use crate::content::secrets::{MASK, Secrets};
use crate::content::syntax::SyntaxError;
use crate::diff::change::{Delta, Detail, Op, Subject};
use crate::diff::sequence;
use crate::model::paths;
use crate::model::words::hex;

pub fn compare_at(path: &str, old: &str, new: &str, secrets: Secrets) -> Result<Delta, SyntaxError> {
    let (old_blocks, new_blocks) = (blocks(old)?, blocks(new)?);
    let identities = |blocks: &[Block<'_>]| {
        blocks.iter().map(|block| (block.label.to_owned(), block.joined_body())).collect::<Vec<_>>()
    };
    let alignment = sequence::align(identities(&old_blocks), identities(&new_blocks));
    let mut delta = Delta::default();
    let order_matters = !alignment.moved.is_empty() && !is_trust_store(path) && may_be_chain(&new_blocks);
    for (op, block) in alignment.differences(&old_blocks, &new_blocks) {
        delta.push(describe(op, block), op != Op::Reordered || order_matters);
    }
    let (old_comments, new_comments) = (comments(old, &old_blocks, secrets), comments(new, &new_blocks, secrets));
    for (op, (_, shown)) in
        sequence::differences(&old_comments, &new_comments).into_iter().filter(|(op, _)| *op != Op::Reordered)
    {
        delta.push(Detail::valued(op, Subject::Comment, "", shown), false);
    }
    if delta.is_empty() {
        delta = Delta::of_bytes("the same certificates; only white space, line breaks or the place of comments differ");
    } else if old.is_empty() || new.is_empty() {
        delta.push(Detail::note(if old.is_empty() { "the file was empty" } else { "the file is now empty" }), false);
    }
    Ok(delta)
}

/// The files that are known to be read as sets of authorities.
fn is_trust_store(path: &str) -> bool {
    let is_below = |directory| paths::is_below(path, directory);
    [paths::CLOUD_CA, paths::KUBELET_CA, paths::ROOT_CA].contains(&path)
        || is_below("/etc/pki/ca-trust")
        || paths::extension(path) == "crt"
            && ["/etc/docker/certs.d", "/etc/containers/certs.d"].into_iter().any(is_below)
}

/// A server presents the first certificate as its own and the rest in order; only unrelated authorities cannot be that.
fn may_be_chain(blocks: &[Block<'_>]) -> bool {
    let Some(certificates) = blocks.iter().map(Certificate::of).collect::<Option<Vec<_>>>() else { return true };
    let subjects: HashSet<&str> = certificates.iter().map(|certificate| certificate.subject.as_str()).collect();
    certificates.iter().any(|own| !own.is_ca || own.issuer != own.subject && subjects.contains(own.issuer.as_str()))
}

fn blocks(text: &str) -> Result<Vec<Block<'_>>, SyntaxError> {
    let blocks = pem::blocks(text)?;
    match text.lines().position(|line| blocks.is_empty() && !line.trim().is_empty() && !line.starts_with('#')) {
        Some(index) => Err(SyntaxError::new(index + 1, "text, but no PEM block")),
        None => Ok(blocks),
    }
}

/// Each line between the blocks, as it is and as it may be shown.
fn comments<'a>(text: &'a str, blocks: &[Block<'_>], secrets: Secrets) -> Vec<(&'a str, String)> {
    let lines = pem::gaps(text, blocks).into_iter().flat_map(|gap| gap.lines().map(str::trim).zip(secrets.lines(gap)));
    lines.filter(|(line, _)| !line.is_empty()).map(|(line, shown)| (line, shown.trim().to_owned())).collect()
}

fn describe(op: Op, block: &Block<'_>) -> Detail {
    match Certificate::of(block) {
        Some(certificate) => Detail {
            certificate: Some(certificate.clone()),
            ..Detail::of(op, Subject::Certificate, certificate.describe())
        },
        None if block.is_certificate() => {
            let digest = Sha256::digest(block.der().unwrap_or_else(|| block.joined_body().into_bytes()));
            Detail::of(
                op,
                Subject::Certificate,
                format!("a certificate that does not parse (SHA-256 {}…)", hex(&digest[..8])),
            )
        }
        None if block.is_private_key() => Detail::valued(op, Subject::PemBlock, block.label, MASK),
        None => Detail::of(op, Subject::PemBlock, block.label),
    }
}
