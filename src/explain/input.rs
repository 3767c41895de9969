//! Names an input of the operator as the object that a user would edit, and words its values for a report.

use std::fmt;

use super::field_path::{InputFieldPath, is_unset};
use crate::content::secrets::mark_as_input;
use crate::generate::feeds::{self, VerbatimSource};
use crate::generate::templates::data;
use crate::generate::{controller_config, selection, tuning};
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::tree::JsonTree;

/// The name of every cluster-wide config object of which there is only one, such as the Proxy.
pub const SINGLETON_NAME: &str = "cluster";
/// The fields of a Proxy's status, and the variables that they become.
pub const PROXY_FIELDS: [(&str, &str); 3] =
    [("httpProxy", "HTTP_PROXY"), ("httpsProxy", "HTTPS_PROXY"), ("noProxy", "NO_PROXY")];
/// The longest value that a cause shows, in bytes. A longer one is easier to read among the changes.
const LONGEST_VALUE: usize = 300;

/// An object that the operator reads, or one field of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct OperatorInput {
    pub kind: ObjectKind,
    /// The object's name. It is unknown for an object that only the bootstrap host had.
    pub name: Option<String>,
    pub field: Option<InputFieldPath>,
}

impl fmt::Display for OperatorInput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.field {
            Some(field) => write!(f, "{field} of {}", self.object_title()),
            None => f.write_str(&self.object_title()),
        }
    }
}

impl OperatorInput {
    /// Returns the input for an object of `kind`. It has a name only if a cluster has just one such object.
    pub fn from_kind(kind: ObjectKind) -> Self {
        use ObjectKind::{
            ApiServer, ControllerConfig, Dns, FeatureGate, Image, Infrastructure, Network, NodeConfig, Proxy,
        };
        let name = match kind {
            ApiServer | Dns | FeatureGate | Image | Infrastructure | Network | NodeConfig | Proxy => {
                Some(SINGLETON_NAME)
            }
            ControllerConfig => Some(controller_config::input::CONTROLLER_CONFIG),
            _ => None,
        };
        Self { kind, name: name.map(str::to_owned), field: None }
    }

    pub fn named(kind: ObjectKind, name: &str) -> Self {
        Self { kind, name: Some(name.to_owned()), field: None }
    }

    pub fn from_object(object: &KubeObject) -> Self {
        Self::named(object.kind, object.name())
    }

    /// Narrows the input to one field of its object.
    pub fn with_field(self, field: impl Into<InputFieldPath>) -> Self {
        Self { field: Some(field.into()), ..self }
    }

    /// Returns the input from which the operator fills a field of the ControllerConfig's `spec`.
    pub fn behind_controller_field(field: &InputFieldPath, spec: &JsonTree) -> Self {
        let input = controller_config::input::TemplateFieldSource::for_route(&field.to_string(), spec);
        Self::named(input.kind, &input.name).with_field(input.field.as_str())
    }

    /// Returns the input that a file holds word for word.
    pub fn from_verbatim(verbatim: VerbatimSource, cluster: &[KubeObject]) -> Self {
        let field = match verbatim {
            VerbatimSource::Encoded(field) | VerbatimSource::Plain(field) => field,
            VerbatimSource::Proxy => "proxy",
            VerbatimSource::PullSecret => data::PULL_SECRET,
        };
        Self::behind_controller_field(
            &field.into(),
            cluster.last_with_kind(ObjectKind::ControllerConfig).map_or(&JsonTree::default(), KubeObject::spec),
        )
    }

    /// Returns the user's object from which the config `source` was generated, if it was generated from one.
    pub fn owner_of(source: &KubeObject, cluster: &[KubeObject]) -> Option<Self> {
        if !source.is_cpu_partitioning_config()
            && let Some(tuning_input) = tuning::ownership::find_sources(source, cluster).first()
        {
            return Some(Self::from_object(tuning_input));
        }
        Self::owner_by_reference(source).or_else(|| Self::owner_by_name(source, cluster))
    }

    fn owner_by_reference(source: &KubeObject) -> Option<Self> {
        let kinds = [
            ObjectKind::KubeletConfig,
            ObjectKind::ContainerRuntimeConfig,
            ObjectKind::PerformanceProfile,
            ObjectKind::Tuned,
        ];
        kinds.into_iter().find_map(|kind| {
            let kind_name = Self::from_kind(kind).kind_name();
            let (_, name) = source.owners().find(|(kind, name)| *kind == kind_name && !name.is_empty())?;
            Some(Self::named(kind, name))
        })
    }

    /// Infers the owner's kind from the generated name. The owner is named only if just one object can be it.
    fn owner_by_name(source: &KubeObject, cluster: &[KubeObject]) -> Option<Self> {
        let pool = source.role().unwrap_or_default();
        let kinds = [ObjectKind::KubeletConfig, ObjectKind::ContainerRuntimeConfig];
        let kind = kinds.into_iter().find(|kind| selection::suffix_in(source.name(), *kind, pool).is_some())?;
        let possible_owners: Vec<&KubeObject> =
            cluster.with_kind(kind).filter(|object| object.predates(source)).collect();
        match possible_owners[..] {
            [only] => Some(Self::from_object(only)),
            _ => Some(Self::from_kind(kind)),
        }
    }

    pub fn kind_name(&self) -> &'static str {
        self.kind.api().map_or("object", |api| api.name)
    }

    /// Names the object without the field, as in `KubeletConfig pods`, or `a KubeletConfig` if its name is unknown.
    pub fn object_title(&self) -> String {
        let kind = self.kind_name();
        match &self.name {
            Some(name) => format!("{kind} {name}"),
            None if kind.starts_with(['A', 'I', 'o']) => format!("an {kind}"),
            None => format!("a {kind}"),
        }
    }

    pub fn is_same_object(&self, other: &Self) -> bool {
        (self.kind, &self.name) == (other.kind, &other.name)
    }

    /// Whether the input is the dotted path `field`, or a field below it.
    pub fn is_within(&self, field: &str) -> bool {
        self.field.as_ref().is_some_and(|own| own.is_within(field))
    }
}

/// An input's value at bootstrap and in the cluster, worded for display. A value that is unknown, or that may not be
/// shown, is `None`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct InputValues {
    pub bootstrap: Option<String>,
    pub cluster: Option<String>,
}

impl InputValues {
    pub fn new(bootstrap: &JsonTree, cluster: &JsonTree) -> Self {
        Self { bootstrap: display_value(bootstrap), cluster: display_value(cluster) }
    }

    /// Words the values of a field of the ControllerConfig's spec. A value that becomes a whole file may be secret, and
    /// is never shown here.
    pub fn for_controller_field(field: &InputFieldPath, bootstrap: &JsonTree, cluster: &JsonTree) -> Self {
        let values = Self::new(bootstrap, cluster);
        if verbatim_file_for(field).is_some() {
            let if_unset = |tree, shown| if is_unset(tree) { shown } else { None };
            return Self {
                bootstrap: if_unset(bootstrap, values.bootstrap),
                cluster: if_unset(cluster, values.cluster),
            };
        }
        // Only what follows from the service networks reaches a render.
        let prefix = match field.last() {
            "ipFamilies" => "networks of the family ",
            "clusterDNSIP" => "a network with the DNS address ",
            _ => "",
        };
        let with_prefix = |shown: Option<String>| shown.map(|shown| format!("{prefix}{shown}"));
        Self { bootstrap: with_prefix(values.bootstrap), cluster: with_prefix(values.cluster) }
    }

    /// Says that `input` has one value in `place`, which shows the bootstrap side, and another in the cluster.
    pub fn describe_disagreement(&self, input: &OperatorInput, place: &str) -> String {
        match (&self.bootstrap, &self.cluster) {
            (Some(bootstrap), Some(cluster)) => {
                format!("{input} is `{bootstrap}` in {place} and `{cluster}` in the cluster")
            }
            (Some(bootstrap), None) => {
                format!("{input} is `{bootstrap}` in {place}, and has another value in the cluster")
            }
            (None, Some(cluster)) => format!("{input} is `{cluster}` in the cluster, and has another value in {place}"),
            (None, None) => format!("{input} is not the same in {place} and in the cluster"),
        }
    }

    /// Words the values of an object that only the bootstrap host had.
    pub fn only_at_bootstrap() -> Self {
        Self { bootstrap: Some("present".to_owned()), cluster: Some("absent".to_owned()) }
    }

    /// Words the values of an object that only the cluster has.
    pub fn only_in_cluster() -> Self {
        Self { bootstrap: Some("absent".to_owned()), cluster: Some("present".to_owned()) }
    }
}

/// Words one value, or returns `None` if it does not fit on a line.
fn display_value(value: &JsonTree) -> Option<String> {
    if is_unset(value) {
        return Some("unset".to_owned());
    }
    let text = value.as_str().map_or_else(|| value.to_json(), str::to_owned);
    let fits_on_a_line = text.len() <= LONGEST_VALUE && !text.contains('\n');
    fits_on_a_line.then(|| mark_as_input(text))
}

/// Returns the path of the file that holds a field of the ControllerConfig's spec word for word, and how it does so.
pub fn verbatim_file_for(field: &InputFieldPath) -> Option<(&'static str, VerbatimSource)> {
    feeds::verbatim_files().map(|(path, verbatim, _)| (path, verbatim)).find(|(_, verbatim)| match verbatim {
        VerbatimSource::Encoded(own) | VerbatimSource::Plain(own) => field.is_within(own),
        VerbatimSource::PullSecret | VerbatimSource::Proxy => false,
    })
}
