//! An input of the operator, named as the object that a user would edit.

use std::fmt;

use super::route::{Route, is_unset};
use crate::content::secrets::mark_as_input;
use crate::generate::feeds::{self, Verbatim};
use crate::generate::templates::data;
use crate::generate::{controller_config, selection};
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::tree::JsonTree;

pub const SINGLETON: &str = "cluster";
/// The fields of a Proxy's status, and the variables that they become.
pub const PROXY_FIELDS: [(&str, &str); 3] =
    [("httpProxy", "HTTP_PROXY"), ("httpsProxy", "HTTPS_PROXY"), ("noProxy", "NO_PROXY")];
/// A longer value is better seen among the changes.
const LONGEST_VALUE: usize = 300;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Input {
    pub kind: ObjectKind,
    /// Unknown for an object that only the bootstrap host had.
    pub name: Option<String>,
    pub field: Option<Route>,
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "{} {name}", self.kind_name())?,
            None => write!(f, "some {}", self.kind_name())?,
        }
        self.field.iter().try_for_each(|field| write!(f, ", {field}"))
    }
}

impl Input {
    pub fn of_kind(kind: ObjectKind) -> Self {
        use ObjectKind::{
            ApiServer, ControllerConfig, Dns, FeatureGate, Image, Infrastructure, Network, NodeConfig, Proxy,
        };
        let name = match kind {
            ApiServer | Dns | FeatureGate | Image | Infrastructure | Network | NodeConfig | Proxy => Some(SINGLETON),
            ControllerConfig => Some(controller_config::input::CONTROLLER_CONFIG),
            _ => None,
        };
        Self { kind, name: name.map(str::to_owned), field: None }
    }

    pub fn named(kind: ObjectKind, name: &str) -> Self {
        Self { kind, name: Some(name.to_owned()), field: None }
    }

    pub fn of(object: &KubeObject) -> Self {
        Self::named(object.kind, object.name())
    }

    pub fn at(self, field: impl Into<Route>) -> Self {
        Self { field: Some(field.into()), ..self }
    }

    /// What stands behind a field of a ControllerConfig's `spec`.
    pub fn behind(field: &Route, spec: &JsonTree) -> Self {
        let input = controller_config::input::Input::behind(&field.to_string(), spec);
        Self::named(input.kind, &input.name).at(input.field.as_str())
    }

    pub fn of_verbatim(verbatim: Verbatim, cluster: &[KubeObject]) -> Self {
        let field = match verbatim {
            Verbatim::Encoded(field) | Verbatim::Plain(field) => field,
            Verbatim::Proxy => "proxy",
            Verbatim::PullSecret => data::PULL_SECRET,
        };
        Self::behind(
            &field.into(),
            cluster.last_with_kind(ObjectKind::ControllerConfig).map_or(&JsonTree::default(), KubeObject::spec),
        )
    }

    /// The user's object from which the config `source` was generated, if it was.
    pub fn owner_of(source: &KubeObject, cluster: &[KubeObject]) -> Option<Self> {
        let kinds = [
            ObjectKind::KubeletConfig,
            ObjectKind::ContainerRuntimeConfig,
            ObjectKind::PerformanceProfile,
            ObjectKind::Tuned,
        ];
        let references = source.tree.at("metadata.ownerReferences").items();
        let stated = kinds.into_iter().find_map(|kind| {
            let reference =
                references.iter().find(|owner| owner.get("kind").text() == Self::of_kind(kind).kind_name())?;
            Some(Self::named(kind, reference.get("name").non_empty()?))
        });
        stated.or_else(|| {
            let is_named_so = |kind: &ObjectKind| {
                selection::suffix_in(source.name(), *kind, source.role().unwrap_or_default()).is_some()
            };
            let kind = kinds[..2].iter().copied().find(is_named_so)?;
            match cluster.with_kind(kind).filter(|object| object.predates(source)).collect::<Vec<_>>()[..] {
                [only] => Some(Self::of(only)),
                _ => Some(Self::of_kind(kind)),
            }
        })
    }

    pub fn kind_name(&self) -> &'static str {
        self.kind.api().map_or("object", |api| api.name)
    }

    pub fn is_same_object(&self, other: &Self) -> bool {
        (self.kind, &self.name) == (other.kind, &other.name)
    }

    pub fn is_within(&self, field: &str) -> bool {
        self.field.as_ref().is_some_and(|own| own.is_within(field))
    }
}

/// An input's value at bootstrap and in the cluster, for display.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Values {
    pub bootstrap: Option<String>,
    pub cluster: Option<String>,
}

impl Values {
    pub fn of(bootstrap: &JsonTree, cluster: &JsonTree) -> Self {
        let shown = |tree: &JsonTree| {
            if is_unset(tree) {
                return Some("unset".to_owned());
            }
            let text = tree.as_str().map_or_else(|| tree.to_json(), str::to_owned);
            Some(text).filter(|text| text.len() <= LONGEST_VALUE && !text.contains('\n')).map(mark_as_input)
        };
        Self { bootstrap: shown(bootstrap), cluster: shown(cluster) }
    }

    /// Of a field of the ControllerConfig's spec. What becomes a whole file may be secret, and is never shown here.
    pub fn of_field(field: &Route, bootstrap: &JsonTree, cluster: &JsonTree) -> Self {
        let values = Self::of(bootstrap, cluster);
        if file_of(field).is_some() {
            let if_unset = |tree, shown| if is_unset(tree) { shown } else { None };
            return Self {
                bootstrap: if_unset(bootstrap, values.bootstrap),
                cluster: if_unset(cluster, values.cluster),
            };
        }
        // Only what follows from the service networks reaches a render.
        let lead = match field.last() {
            "ipFamilies" => "networks of the family ",
            "clusterDNSIP" => "a network with the DNS address ",
            _ => "",
        };
        let told = |shown: Option<String>| shown.map(|shown| format!("{lead}{shown}"));
        Self { bootstrap: told(values.bootstrap), cluster: told(values.cluster) }
    }

    pub fn of_presence(is_at_bootstrap: bool) -> Self {
        let word = |is_there| Some(if is_there { "present" } else { "absent" }.to_owned());
        Self { bootstrap: word(is_at_bootstrap), cluster: word(!is_at_bootstrap) }
    }
}

/// The file that holds a field of the ControllerConfig's spec word for word.
pub fn file_of(field: &Route) -> Option<(&'static str, Verbatim)> {
    feeds::verbatim_files().map(|(path, verbatim, _)| (path, verbatim)).find(|(_, verbatim)| match verbatim {
        Verbatim::Encoded(own) | Verbatim::Plain(own) => field.is_within(own),
        Verbatim::PullSecret | Verbatim::Proxy => false,
    })
}
