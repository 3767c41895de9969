//! Findings, and the list that keeps one for each mistake.

use super::catalogue::{Rule, Severity};
use crate::diff::change::SpecChange;
use crate::model::caveat::Statement;
use crate::model::object::{InputOrigin, KubeObject};
use crate::render::refusal::{Refusal, RefusalKind};

/// On an object, the ids of the rules to pass over, separated by commas.
pub const IGNORE_ANNOTATION: &str = "mclens/ignore";

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: Rule,
    pub severity: Severity,
    pub origin: InputOrigin,
    pub object: Option<String>,
    pub message: Statement,
    pub fix: String,
    pub excerpt: Option<String>,
    /// The predicted difference from the bootstrap render to the cluster's.
    pub changes: Vec<SpecChange>,
    /// The fields of the object that this mistake accounts for.
    fields: Vec<String>,
    /// Where the object begins and its name, which together tell it from all others.
    subject: Option<(u32, String)>,
    /// The field is a list of words, each of which can be a mistake of its own.
    is_on_item: bool,
    pub(super) is_ignored: bool,
}

/// What makes two findings the same one, in two releases or in two versions of a repository. It has no line and no
/// text, since those change with an unrelated edit.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FindingId {
    rule: Rule,
    subject: FindingSubject,
    field: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum FindingSubject {
    /// The object of this kind and name, in whatever file.
    Object(String),
    /// A file as a whole, such as one that does not parse.
    File(String),
}

impl Finding {
    pub fn id(&self) -> FindingId {
        self.id_at(&self.origin.file)
    }

    /// Returns the id that the finding would have in `file`. Two versions of a repository have different roots.
    pub fn id_at(&self, file: &str) -> FindingId {
        let subject = self.object.clone().map_or_else(|| FindingSubject::File(file.to_owned()), FindingSubject::Object);
        FindingId { rule: self.rule, subject, field: self.fields.first().cloned() }
    }

    pub fn object_name(&self) -> Option<&str> {
        self.subject.as_ref().map(|(_, name)| name.as_str())
    }

    pub fn severity(&mut self, severity: Severity) -> &mut Self {
        self.severity = severity;
        self
    }

    pub fn error_if(&mut self, is_error: bool) -> &mut Self {
        self.severity(if is_error { Severity::Error } else { Severity::Warning })
    }

    pub fn fix(&mut self, fix: impl Into<String>) -> &mut Self {
        self.fix = fix.into();
        self
    }

    pub fn changes(&mut self, changes: Vec<SpecChange>) -> &mut Self {
        self.changes = changes;
        self
    }

    /// Whatever else is found at `field` is the same mistake.
    pub fn covers(&mut self, field: impl Into<String>) -> &mut Self {
        self.fields.push(field.into());
        self
    }
}

#[derive(Default)]
pub struct FindingList(pub Vec<Finding>);

impl FindingList {
    pub fn in_file(&mut self, rule: Rule, origin: InputOrigin, message: impl Into<Statement>) -> &mut Finding {
        let description = rule.description();
        self.0.push_mut(Finding {
            rule,
            severity: description.severity,
            origin: InputOrigin { line: origin.line.max(1), ..origin },
            object: None,
            message: message.into(),
            fix: description.fix.to_owned(),
            excerpt: None,
            changes: Vec::new(),
            fields: Vec::new(),
            subject: None,
            is_on_item: false,
            is_ignored: false,
        })
    }

    /// `field` is the route from the top of the object, as the renderer writes it.
    pub fn on_line(
        &mut self,
        rule: Rule,
        object: &KubeObject,
        field: &str,
        line: u32,
        message: impl Into<Statement>,
    ) -> &mut Finding {
        let finding = self.in_file(rule, object.origin_on_line(line), message);
        finding.object = Some(object.title()).filter(|title| !title.is_empty());
        finding.subject = Some((object.tree.line, object.name().to_owned()));
        finding.is_on_item = object.tree.at(field).strings().next().is_some();
        finding.is_ignored = ignores(object, rule);
        finding.fields.extend((!field.is_empty()).then(|| field.to_owned()));
        finding
    }

    /// For a field that a dotted route reaches.
    pub fn at(&mut self, rule: Rule, object: &KubeObject, route: &str, message: impl Into<Statement>) -> &mut Finding {
        self.on_line(rule, object, route, object.tree.line_at(route), message)
    }

    /// Only if `objects` include the one that was refused.
    pub fn refusal(&mut self, refusal: &Refusal, objects: &[KubeObject]) {
        if objects
            .iter()
            .any(|object| object.file == refusal.object.file && object.identity() == refusal.object.identity())
        {
            self.refused(refusal, "so the render fails");
        }
    }

    pub fn refused(&mut self, refusal: &Refusal, consequence: &str) -> &mut Finding {
        let rule = match refusal.fault.kind {
            RefusalKind::FieldType => Rule::WrongType,
            RefusalKind::SpecVersion => Rule::SpecVersion,
            RefusalKind::DataUrl => Rule::DataUrl,
            RefusalKind::FileMode => Rule::FileMode,
            RefusalKind::Path | RefusalKind::UnitName => Rule::InvalidPath,
            RefusalKind::UnitText => Rule::InvalidUnit,
            RefusalKind::DuplicateEntry => Rule::DuplicateEntry,
            RefusalKind::User => Rule::NonCoreUser,
            RefusalKind::Ignition | RefusalKind::Unhashable => Rule::InvalidIgnition,
            RefusalKind::KernelType | RefusalKind::Extension => Rule::KernelOrExtension,
            RefusalKind::Labels => Rule::MissingRole,
            RefusalKind::Selector => Rule::PoolWithoutWorker,
            RefusalKind::MirrorRule => Rule::MirrorRule,
            RefusalKind::RegistryLists => Rule::RegistryLists,
            RefusalKind::KubeletConfig => Rule::KubeletConfig,
            RefusalKind::RuntimeConfig => Rule::RuntimeConfig,
            RefusalKind::NodeConfig
            | RefusalKind::FeatureGate
            | RefusalKind::Template
            | RefusalKind::ControllerConfig
            | RefusalKind::OsImageStream => Rule::RefusedInput,
        };
        let fault = &refusal.fault;
        let message = format!("{}: {}, {consequence}", fault.field.trim_start_matches("spec.config."), fault.rule);
        self.on_line(rule, &refusal.object, &fault.field, fault.line, message).severity(Severity::Error)
    }

    /// Of several findings about one field, the gravest stays; among equals, the first.
    pub(super) fn one_for_each_mistake(mut self) -> Vec<Finding> {
        self.0.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        let mut taken = std::collections::HashSet::new();
        self.0.retain(|finding| {
            let key =
                |field: &String, line| (finding.origin.file.clone(), finding.subject.clone(), field.clone(), line);
            let line = if finding.is_on_item { finding.origin.line } else { 0 };
            let is_new = finding.fields.first().is_none_or(|own| !taken.contains(&key(own, line)));
            taken.extend(finding.fields.iter().map(|field| key(field, line)));
            is_new
        });
        self.0.sort_by(|a, b| (&a.origin, a.rule).cmp(&(&b.origin, b.rule)));
        self.0.dedup_by(|a, b| (&a.origin, a.rule, &a.message) == (&b.origin, b.rule, &b.message));
        self.0
    }
}

pub(super) fn ignores(object: &KubeObject, rule: Rule) -> bool {
    object.annotation(IGNORE_ANNOTATION).is_some_and(|ids| ids.split([',', ' ', '\n']).any(|id| id == rule.id()))
}
