//! Where a node's table is: the `generate_*_name` macros and the project's quoting.

use std::sync::Arc;

use minijinja::Value;

use super::context::{Phase, Scope};
use super::node::{Node, NodeKind};
use super::relation::{Part, TemplateRelation};
use super::{Project, cached};
use crate::error::{Error, Result};
use crate::sql::{Ident, Relation};

impl Project {
    pub(super) fn node_relation<'a>(&self, node: &'a Arc<Node>) -> Result<&'a TemplateRelation> {
        cached(&node.relation, || {
            let config = self.config(node)?;
            let mut relation = self.default_relation(&node.name)?;
            for (part, setting) in Part::ALL.into_iter().zip(["database", "schema", "alias"]) {
                let verbatim = config.fields.text(&format!("target_{setting}"))?;
                let verbatim = verbatim.filter(|it| {
                    node.kind == NodeKind::Snapshot && part != Part::Identifier && !it.is_empty()
                });
                let name = match verbatim {
                    Some(name) => Some(name),
                    None => self.generate_name(node, setting, &relation)?,
                };
                if name.is_none() && part != Part::Database {
                    return Err(Error::usage(format!("the {setting} of `{}` is empty", node.name))
                        .at(node.at())
                        .hint(format!(
                            "check its `{setting}` and the `generate_{setting}_name` macro"
                        )));
                }
                relation.set(part, name);
            }
            Ok(relation)
        })
    }

    fn generate_name(
        &self,
        node: &Arc<Node>,
        setting: &str,
        so_far: &TemplateRelation,
    ) -> Result<Option<String>> {
        let config = self.config(node)?;
        let name = format!("generate_{setting}_name");
        let has_own = self.0.macros.find(&node.package.name, &name)?.is_some();
        let scope = Scope::of_package(
            self,
            if has_own { &node.package } else { self.root_package() },
            Phase::Naming,
        );
        let arguments = [Value::from(config.fields.text(setting)?), node.to_value(config, so_far)];
        let generated = scope.call(None, &name, &arguments).map_err(|error| error.at(node.at()))?;
        let text = generated.to_string().trim().to_owned();
        Ok(Some(text).filter(|text| !generated.is_none() && !text.is_empty()))
    }

    /// `name` in the target's schema, as the engine will find it.
    pub fn target_table(&self, name: &str) -> Result<Relation> {
        Ok(self.default_relation(name)?.exact(self.target().dialect))
    }

    /// `name` in a new schema of the target's database, whose name starts with `purpose`.
    pub fn scratch_table(&self, purpose: &str, name: &Ident) -> Result<Relation> {
        let schema =
            self.target().dialect.unquoted(&format!("{purpose}_{}", uuid::Uuid::new_v4().simple()));
        Ok(Relation { schema: Some(schema), name: name.clone(), ..self.target_table("")? })
    }

    /// `name` in the target's schema, which is also what `this` is while a node is parsed.
    pub(super) fn default_relation(&self, name: &str) -> Result<TemplateRelation> {
        let target = self.target();
        let names = [target.database.clone(), Some(target.schema.clone()), Some(name.to_owned())];
        let mut relation = TemplateRelation::new(target.dialect, names);
        if let Some(quoting) = self.root_package().setting("quoting")? {
            relation.apply_quoting(&quoting.fields()?)?;
        }
        Ok(relation)
    }
}
