//! What is judged, and what is found in it.

use super::gated::Gating;
use crate::check::catalogue::{Rule, Severity};
use crate::content::secrets::quoted;
use crate::generate::kubelet::KubeletConf;
use crate::model::duration;
use crate::model::object::Object;
use crate::model::release::Release;
use crate::model::tree::Tree;
use crate::model::words::clipped;

pub struct Subject<'a> {
    pub conf: &'a KubeletConf,
    pub release: Release,
    pub gating: Gating,
    /// The user's `systemReserved`, which reaches the kubelet as a flag.
    pub system_reserved: Tree,
    pub is_sized_automatically: bool,
    /// The nodes that get the file, where they are known.
    pub nodes: Vec<&'a Object>,
    pub has_uncore_cache_switch: bool,
}

impl<'a> Subject<'a> {
    /// With nothing known but the file.
    pub fn bare(conf: &'a KubeletConf, release: Release) -> Self {
        Self {
            conf,
            release,
            gating: Gating::default(),
            system_reserved: Tree::default(),
            is_sized_automatically: false,
            nodes: Vec::new(),
            has_uncore_cache_switch: false,
        }
    }

    pub fn nanoseconds(&self, setting: &str) -> Option<i64> {
        let value = self.conf.at(setting);
        value.as_int().or_else(|| duration::parse(value.text()))
    }
}

pub struct Harm {
    pub rule: Rule,
    pub severity: Severity,
    setting: &'static str,
    /// In a setting that is a map.
    key: Option<String>,
    problem: String,
}

#[derive(Default)]
pub struct Harms(pub(super) Vec<Harm>);

impl Harms {
    /// The kubelet exits at once.
    pub fn fatal(&mut self, setting: &'static str, problem: impl std::fmt::Display) -> &mut Harm {
        self.add(Rule::FatalKubeletSetting, setting, format!("{problem}, so the kubelet does not start"))
    }

    pub fn add(&mut self, rule: Rule, setting: &'static str, problem: impl Into<String>) -> &mut Harm {
        self.0.push_mut(Harm {
            rule,
            severity: rule.description().severity,
            setting,
            key: None,
            problem: problem.into(),
        })
    }
}

impl Harm {
    pub fn at(&mut self, key: &str) -> &mut Self {
        self.key = Some(key.to_owned());
        self
    }

    pub fn route(&self) -> String {
        match &self.key {
            Some(key) => format!("{}.{}", self.setting, clipped(key, 60)),
            None => self.setting.to_owned(),
        }
    }

    pub fn message(&self) -> String {
        match &self.key {
            Some(key) => format!("{}.{} {}", self.setting, quoted(clipped(key, 60)), self.problem),
            None => format!("{} {}", self.setting, self.problem),
        }
    }

    pub fn line_in(&self, given: &Tree) -> u32 {
        let member = self.key.as_ref().and_then(|key| given.at(self.setting).find(key));
        member.map_or_else(|| given.line_at(self.setting), |tree| tree.line)
    }
}

/// A value as a message shows it.
pub fn shown(tree: &Tree) -> String {
    quoted(clipped(&tree.to_json(), 60))
}
