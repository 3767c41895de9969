//! This file knows which packages the daemon layers on a node for each extension and each kernel type.

/// The extensions that are not just the package of their own name, with the packages that they stand for. The daemon
/// has this list in `SupportedExtensions`. On Fedora CoreOS it takes every extension for a package name.
const PACKAGES_OF_EXTENSIONS: [(&str, &[&str]); 6] = [
    ("sandboxed-containers", &["kata-containers"]),
    ("kerberos", &["krb5-workstation", "libkadm5"]),
    ("ipsec", &["NetworkManager-libreswan", "libreswan"]),
    ("wasm", &["crun-wasm"]),
    ("two-node-ha", &["pacemaker", "pcs", "fence-agents-all"]),
    ("kernel-devel", &["kernel-devel", "kernel-headers"]),
];
/// The extensions that are one package of the same name.
const PLAIN_EXTENSIONS: [&str; 2] = ["usbguard", "sysstat"];

/// Returns the packages of an extension that is not just the package of its own name.
pub fn listed_packages(extension: &str) -> Option<&'static [&'static str]> {
    PACKAGES_OF_EXTENSIONS.iter().find(|(name, _)| *name == extension).map(|(_, packages)| *packages)
}

/// Whether `package` is the package called `name`. An error message may add its version, as in `usbguard-1.0.0-15.el9`.
fn is_package(package: &str, name: &str) -> bool {
    let Some(rest) = package.strip_prefix(name) else { return false };
    rest.is_empty() || rest.strip_prefix('-').is_some_and(|version| version.starts_with(|c: char| c.is_ascii_digit()))
}

/// Whether the daemon installs `package` for `extension`.
pub fn brings_package(extension: &str, package: &str) -> bool {
    let listed = listed_packages(extension).unwrap_or_default();
    is_package(package, extension) || listed.iter().any(|name| is_package(package, name))
}

/// Whether `package` belongs to the real-time kernel or to the one with 64 KiB pages.
pub fn is_package_of_other_kernel(package: &str) -> bool {
    package.starts_with("kernel-rt") || package.starts_with("kernel-64k")
}

/// Whether a supported extension or kernel type installs `package`.
pub fn is_package_of_any_extension(package: &str) -> bool {
    let mut extensions = PACKAGES_OF_EXTENSIONS.iter().map(|(name, _)| *name).chain(PLAIN_EXTENSIONS);
    is_package_of_other_kernel(package) || extensions.any(|extension| brings_package(extension, package))
}
