//! These rules report what the webhook refuses in a profile because of the release, the nodes or another profile.
//! `harm/performance.rs` has the faults that show in the profile alone.

use super::has_whole_cluster;
use crate::check::catalogue::Rule;
use crate::check::context::{ManifestUse, RuleContext};
use crate::check::finding::FindingList;
use crate::generate::tuning::conditions::{TuningView, node_architecture};
use crate::generate::tuning::profile::PerformanceProfile;
use crate::generate::tuning::refusals::NODE_SELECTOR;
use crate::model::object::KubeObject;
use crate::model::release::ReleaseFeature;
use crate::model::words::{distinct, join_with_and};

const X86_PAGE_SIZES: &[&str] = &["2M", "1G"];
const ARM_PAGE_SIZES: &[&str] = &["64k", "2M", "32M", "1G"];
const ARM_64K_PAGE_SIZES: &[&str] = &["2M", "512M", "16G"];

/// Collects the findings about one profile.
struct WebhookCheck<'a> {
    context: &'a RuleContext<'a>,
    profile: PerformanceProfile<'a>,
    findings: &'a mut FindingList,
}

pub fn check(context: &RuleContext<'_>, view: TuningView<'_>, findings: &mut FindingList) {
    for profile in PerformanceProfile::all(&context.objects).filter(|profile| !profile.0.is_policy_template()) {
        let mut check = WebhookCheck { context, profile, findings };
        let nodes = view.selected_nodes(profile);
        check.check_node_selector(view);
        check.check_frequencies();
        check.check_interface_names();
        if context.has(ReleaseFeature::PROFILE_KNOWS_ARM_PAGES) {
            check.check_equal_nodes(&nodes);
            check.check_pages_by_architecture(nodes.first().map_or("", |node| node_architecture(node)));
        } else if context.known_release.is_some() {
            check.check_page_sizes(X86_PAGE_SIZES, &format!("release {}", context.release()));
        }
    }
}

impl WebhookCheck<'_> {
    fn refuse(&mut self, route: &str, rule: &str) {
        self.report(route, rule, true);
    }

    /// Adds a finding. A profile that a cluster has already was accepted once, so there it is only a warning.
    fn report(&mut self, route: &str, rule: &str, is_certain: bool) {
        let is_error = is_certain && !matches!(self.context.mode, ManifestUse::Dump);
        self.findings
            .at(Rule::InvalidProfile, self.profile.0, route, format!("{route} {rule}"))
            .error_if(is_error)
            .fix("Correct the field.");
    }

    /// Whether the manifest is all of the profile, and not a patch of one.
    fn is_whole(&self) -> bool {
        !self.profile.0.is_in_policy()
            && ["reserved", "isolated"].into_iter().all(|list| self.profile.cpus(list).is_some())
    }

    fn check_node_selector(&mut self, view: TuningView<'_>) {
        let profile = self.profile;
        if !self.is_whole() {
            return;
        }
        let is_whole_cluster = has_whole_cluster(self.context, profile.0);
        if profile.at("nodeSelector").is_zero() {
            return self.report(NODE_SELECTOR, "is missing", is_whole_cluster);
        }
        let needs_default_label =
            !profile.0.spec().has("machineConfigLabel") || !profile.0.spec().has("machineConfigPoolSelector");
        if needs_default_label && profile.node_role().is_none() {
            return self.refuse(
                NODE_SELECTOR,
                "has a key without a slash, which needs both machineConfigLabel and machineConfigPoolSelector",
            );
        }
        // Of two new profiles the first is accepted, so only the later one is reported.
        let earlier =
            PerformanceProfile::all(&self.context.objects).take_while(|other| other.0.name() != profile.0.name());
        let in_cluster = PerformanceProfile::all(view.objects).filter(|other| !self.context.judges(other.0));
        let is_rival = |other: &PerformanceProfile<'_>| {
            !other.0.is_in_policy() && other.at("nodeSelector") == profile.at("nodeSelector")
        };
        if let Some(rival) = earlier.chain(in_cluster).find(is_rival) {
            self.report(NODE_SELECTOR, &format!("is the same as that of {}", rival.0.title()), is_whole_cluster);
        }
    }

    fn check_frequencies(&mut self) {
        let tuning = self.profile.at("hardwareTuning");
        if !tuning.is_map() || !self.is_whole() || self.context.lacks(ReleaseFeature::PROFILE_HARDWARE_TUNING) {
            return;
        }
        for key in ["isolatedCpuFreq", "reservedCpuFreq"].into_iter().filter(|key| tuning.get(key).is_zero()) {
            self.refuse(&format!("spec.hardwareTuning.{key}"), "is missing or zero");
        }
    }

    fn check_interface_names(&mut self) {
        if self.profile.at("net.devices").items().iter().any(|device| device.get("interfaceName").as_str() == Some(""))
        {
            self.refuse("spec.net.devices", "has an empty interfaceName");
        }
    }

    fn check_equal_nodes(&mut self, nodes: &[&KubeObject]) {
        let architectures = distinct(nodes.iter().map(|node| node_architecture(node)).filter(|name| !name.is_empty()));
        let cpu_counts = distinct(nodes.iter().filter_map(|node| node.status().at("capacity.cpu").non_empty()));
        if architectures.len() > 1 {
            self.refuse(
                NODE_SELECTOR,
                &format!("selects nodes of the architectures {}", join_with_and(architectures, 4)),
            );
        } else if cpu_counts.len() > 1 {
            let rule =
                format!("selects nodes with {} CPUs, and all must have the same number", join_with_and(cpu_counts, 4));
            self.refuse(NODE_SELECTOR, &rule);
        }
    }

    /// Checks the sizes of pages. Without a node of a known architecture, the webhook takes any size that one has.
    fn check_pages_by_architecture(&mut self, architecture: &str) {
        const KERNEL_PAGE_SIZE: &str = "spec.kernelPageSize";
        let has_64k_pages = self.profile.at("kernelPageSize").text() == "64k";
        match (architecture, has_64k_pages) {
            ("amd64", _) => self.check_page_sizes(X86_PAGE_SIZES, "an amd64 node"),
            ("arm64", false) => self.check_page_sizes(ARM_PAGE_SIZES, "an arm64 node with 4k pages"),
            ("arm64", true) => self.check_page_sizes(ARM_64K_PAGE_SIZES, "an arm64 node with 64k pages"),
            _ => {}
        }
        if has_64k_pages && architecture == "amd64" {
            self.refuse(KERNEL_PAGE_SIZE, "is 64k, which only arm64 nodes can have");
        } else if has_64k_pages && architecture == "arm64" && self.profile.at("realTimeKernel.enabled").is_true() {
            self.refuse(KERNEL_PAGE_SIZE, "is 64k, which the real-time kernel does not support");
        }
    }

    fn check_page_sizes(&mut self, allowed: &[&str], subject: &str) {
        let profile = self.profile;
        let default_size = profile.at("hugepages.defaultHugepagesSize").non_empty();
        let sizes = profile.huge_pages().map(|pages| ("spec.hugepages.pages", pages.size));
        for (route, size) in sizes.chain(default_size.map(|size| ("spec.hugepages.defaultHugepagesSize", size))) {
            // Anything but a size is a placeholder, or another rule's finding.
            if size.starts_with(|first: char| first.is_ascii_digit()) && !allowed.contains(&size) {
                self.refuse(
                    route,
                    &format!("has the size {size}, and {subject} has only {}", join_with_and(allowed, 9)),
                );
            }
        }
    }
}
