//! The input and the output of validating a `kubelet.conf`.

use crate::check::catalogue::{Rule, Severity};
use crate::content::secrets::{InputStr, InputText, InputTree, ParsedInput};
use crate::generate::kubelet::KubeletConf;
use crate::model::duration;
use crate::model::gates::FeatureGates;
use crate::model::object::KubeObject;
use crate::model::quantity::ResourceQuantity;
use crate::model::release::Release;
use crate::model::tree::JsonTree;

/// A `kubelet.conf` to validate, with what else decides whether the kubelet accepts it.
pub struct KubeletValidation<'a> {
    pub conf: InputTree<'a>,
    pub release: Release,
    pub gates: FeatureGates,
    /// The user's `systemReserved`, which reaches the kubelet as a flag.
    pub system_reserved: ParsedInput<JsonTree>,
    /// The KubeletConfig sets `autoSizingReserved`, so each node works out its own `systemReserved`.
    pub is_sized_automatically: bool,
    /// The nodes that get the file, where they are known.
    pub nodes: Vec<&'a KubeObject>,
    /// Some config writes the file that turns on alignment by uncore cache without a feature gate.
    pub has_uncore_cache_switch: bool,
}

impl<'a> KubeletValidation<'a> {
    /// Prepares to validate a file about whose cluster and nodes nothing is known.
    pub fn from_conf(conf: &'a ParsedInput<KubeletConf>, release: Release) -> Self {
        Self {
            conf: conf.borrowed().map(KubeletConf::given_values),
            release,
            gates: FeatureGates::none(release),
            system_reserved: ParsedInput::default(),
            is_sized_automatically: false,
            nodes: Vec::new(),
            has_uncore_cache_switch: false,
        }
    }

    /// Returns the value of a setting that is a duration, if it is given.
    pub fn nanoseconds(&self, setting: &str) -> Option<i64> {
        let value = self.conf.at(setting);
        value.as_int().or_else(|| value.text().evaluate(duration::parse))
    }
}

/// One setting that stops the kubelet, may stop it, or has no effect.
pub struct KubeletProblem {
    pub rule: Rule,
    pub severity: Severity,
    setting: &'static str,
    /// The key at fault, if the setting is a map.
    key: Option<InputText>,
    /// The rest of a sentence that begins with the setting's name.
    description: String,
}

/// The problems found in one `kubelet.conf`, in order.
#[derive(Default)]
pub struct KubeletProblems(pub(super) Vec<KubeletProblem>);

impl KubeletProblems {
    /// Adds a problem that makes the kubelet exit as it starts.
    pub fn add_fatal(&mut self, setting: &'static str, description: impl std::fmt::Display) -> &mut KubeletProblem {
        self.add(Rule::FatalKubeletSetting, setting, format!("{description}, so the kubelet does not start"))
    }

    pub fn add(&mut self, rule: Rule, setting: &'static str, description: impl Into<String>) -> &mut KubeletProblem {
        self.0.push_mut(KubeletProblem {
            rule,
            severity: rule.description().default_severity,
            setting,
            key: None,
            description: description.into(),
        })
    }
}

impl KubeletProblem {
    /// Narrows the problem to one key of a setting that is a map.
    pub fn at_key<'k>(&mut self, key: impl Into<InputStr<'k>>) -> &mut Self {
        self.key = Some(key.into().to_text());
        self
    }

    /// Returns the field by which findings about one mistake are recognised. It is never shown.
    pub fn route(&self) -> String {
        match &self.key {
            Some(key) => format!("{}.{}", self.setting, key.shortened().for_parsing()),
            None => self.setting.to_owned(),
        }
    }

    pub fn message(&self) -> String {
        match &self.key {
            Some(key) => {
                format!("{}.{} {}", self.setting, key.shortened(), self.description)
            }
            None => format!("{} {}", self.setting, self.description),
        }
    }

    /// Returns the line of the setting, or of its key, in the settings as the user gave them.
    pub fn line_in(&self, given: &JsonTree) -> u32 {
        let line_of_key = |key: &str| Some(given.at(self.setting).find(key)?.line);
        self.key.as_ref().and_then(|key| key.evaluate(line_of_key)).unwrap_or_else(|| given.line_at(self.setting))
    }
}

/// Returns the quantity that `value` states, rounded up, or `None` if it is not a quantity.
pub fn parse_amount(value: InputTree<'_>) -> Option<i64> {
    value.evaluate(|tree| ResourceQuantity::from_tree(tree).map(|quantity| quantity.to_integer()))
}
