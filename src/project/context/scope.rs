//! What one rendering of a template knows, and what it has done.

use crate::error::{Error, Result};
use crate::project::jinja::{Arguments, JinjaResult, function};
use crate::project::node::Node;
use crate::project::package::Package;
use crate::project::relation::TemplateRelation;
use crate::project::{Project, Reference, RenderContext};
use crate::warehouse::Connection;
use minijinja::Value;
use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub enum Phase {
    /// Finds a node's configuration and references, which lead nowhere yet.
    Parse,
    /// Runs a `generate_*_name` macro.
    Naming,
    Execute(RenderContext),
}

/// What a template did while it was rendered.
#[derive(Default)]
pub struct Seen {
    pub references: Vec<Reference>,
    pub config: Vec<(String, Value)>,
    pub ephemerals: Vec<Arc<Node>>,
    /// Of `statement` blocks, by name.
    pub(super) results: HashMap<String, Value>,
}

pub struct Scope {
    pub(super) project: Project,
    pub(super) package: Arc<Package>,
    pub(super) node: Option<Arc<Node>>,
    pub(super) phase: Phase,
    pub(super) names: Vec<(&'static str, Value)>,
    pub(super) seen: Mutex<Seen>,
}

impl fmt::Debug for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<context>")
    }
}

impl Scope {
    pub(super) fn new(project: &Project, package: &Arc<Package>, phase: Phase) -> Self {
        let (project, package) = (project.clone(), Arc::clone(package));
        Self { project, package, node: None, phase, names: Vec::new(), seen: Mutex::default() }
    }

    pub fn of_node(project: &Project, node: &Arc<Node>, phase: Phase) -> Arc<Self> {
        Arc::new(Self { node: Some(Arc::clone(node)), ..Self::new(project, &node.package, phase) })
    }

    pub fn of_package(project: &Project, package: &Arc<Package>, phase: Phase) -> Arc<Self> {
        Arc::new(Self::new(project, package, phase))
    }

    pub fn with_names(
        project: &Project,
        package: &Arc<Package>,
        phase: Phase,
        names: Vec<(&'static str, Value)>,
    ) -> Arc<Self> {
        Arc::new(Self { names, ..Self::new(project, package, phase) })
    }

    pub fn take_seen(&self) -> Seen {
        std::mem::take(&mut self.seen())
    }

    pub(super) fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn executing(&self) -> Option<&RenderContext> {
        if let Phase::Execute(context) = &self.phase { Some(context) } else { None }
    }

    /// Parsing renders a template a second time, which would repeat its messages.
    pub(super) fn may_speak(&self) -> Result<bool> {
        match self.executing() {
            Some(context) if context.is_trial => Err(Error::failed("the template has a message")),
            context => Ok(context.is_some()),
        }
    }

    pub(super) fn is_rehearsal(&self) -> bool {
        self.executing().is_some_and(|context| context.is_rehearsal)
    }

    /// `None` while parsing, when templates must do without the warehouse.
    pub(super) fn session(&self) -> Result<Option<Connection>> {
        let Some(context) = self.executing() else { return Ok(None) };
        let connect = context.session.as_ref();
        connect.ok_or_else(|| {
            Error::usage("the template needs the warehouse, which is not connected")
        })?()
        .map(Some)
    }

    pub(super) fn this(&self) -> Result<TemplateRelation> {
        match (self.executing(), &self.node) {
            (Some(RenderContext { this: Some(table), .. }), _) => {
                Ok(TemplateRelation::for_table(self.project.target().dialect, table))
            }
            (Some(_), Some(node)) => self.project.node_relation(node).cloned(),
            (_, node) => self.project.default_relation(node.as_ref().map_or("", |node| &node.name)),
        }
    }

    /// What `ref()` or `source()` gives.
    pub fn relation(&self, reference: &Reference) -> Result<Value> {
        let project = &self.project;
        self.seen().references.push(reference.clone());
        let Some(context) = self.executing() else { return self.this().map(Value::from_object) };
        let node_of = |reference: &Reference, from| {
            matches!(reference, Reference::Ref { .. })
                .then(|| project.find_node(reference, from).ok())
                .flatten()
        };
        let node = node_of(reference, &self.package);
        let stand_in = context.stand_ins.iter().find(|(other, _)| {
            other == reference || (node.is_some() && node == node_of(other, project.root_package()))
        });
        Ok(Value::from_object(match (stand_in, reference) {
            (Some((_, table)), _) => TemplateRelation::for_table(project.target().dialect, table),
            (None, Reference::Source { source, table }) => {
                project.source_relation(&project.find_source(source, table, &self.package)?)?
            }
            (None, Reference::Ref { .. }) => {
                let node = project.enabled_node(reference, &self.package)?;
                let relation = project.node_relation(node)?.clone();
                if !project.is_ephemeral(node)? {
                    return Ok(Value::from_object(relation));
                }
                self.seen().ephemerals.push(Arc::clone(node));
                relation.ephemeral()
            }
        }))
    }

    /// A function that can use this scope.
    pub(super) fn bind(
        self: &Arc<Self>,
        body: impl Fn(&Arc<Self>, &Arguments<'_>) -> JinjaResult + Send + Sync + 'static,
    ) -> Value {
        let scope = Arc::clone(self);
        function(move |_, arguments| body(&scope, arguments))
    }
}

/// A name that cannot be provided fails when it is used.
pub(super) fn lazily(found: Result<Option<Value>>) -> Option<Value> {
    found.unwrap_or_else(|error| Some(minijinja::Error::from(error).into()))
}
