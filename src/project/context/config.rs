//! Jinja's `config`: a function while a node is parsed, and its settings afterwards.

use std::sync::Arc;

use minijinja::value::{Object, ObjectRepr};
use minijinja::{State, Value};

use super::Scope;
use crate::project::jinja::{Arguments, JinjaResult, entries, invalid, unknown_method};

#[derive(Debug)]
pub struct ConfigObject(pub Arc<Scope>);

impl ConfigObject {
    /// The node's configuration, which is still being gathered while it is parsed.
    fn settings(&self) -> JinjaResult<Option<Value>> {
        let (Some(node), Some(_)) = (&self.0.node, self.0.executing()) else { return Ok(None) };
        Ok(Some(self.0.project.config(node)?.to_value(node.kind.name())))
    }
}

impl Object for ConfigObject {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        (key.as_str() == Some("model")).then(|| self.0.get_value(key)).flatten()
    }

    fn call(self: &Arc<Self>, _: &mut State<'_, '_>, values: &[Value]) -> JinjaResult {
        let arguments = Arguments::new(values);
        let given = match arguments.positional {
            [] => arguments.named,
            [settings]
                if arguments.named.is_empty()
                    && settings.kind() == minijinja::value::ValueKind::Map =>
            {
                entries(settings)
            }
            _ => return Err(invalid("config() takes `name=value` pairs, or one dict")),
        };
        if self.0.executing().is_none() {
            self.0
                .seen()
                .config
                .extend(given.into_iter().map(|(name, value)| (name.to_string(), value)));
        }
        Ok("".into())
    }

    fn call_method(
        self: &Arc<Self>,
        _: &mut State<'_, '_>,
        method: &str,
        values: &[Value],
    ) -> JinjaResult {
        let arguments = Arguments::new(values);
        let read = |within_meta: bool| -> JinjaResult<Option<Value>> {
            // dbt gives an empty text for every setting while it parses.
            let Some(settings) = self.settings()? else { return Ok(Some("".into())) };
            let settings = if within_meta { settings.get_attr("meta")? } else { settings };
            let found = settings.get_item(arguments.required(0, "name")?)?;
            Ok(Some(found).filter(|found| !found.is_undefined() && !found.is_none()))
        };
        match method {
            "get" | "meta_get" => {
                Ok(read(method == "meta_get")?.unwrap_or_else(|| arguments.or_none(1, "default")))
            }
            "require" | "meta_require" => read(method == "meta_require")?.ok_or_else(|| {
                invalid(format!("the config has no `{}`", arguments.or_none(0, "name")))
            }),
            "set" => {
                self.0
                    .seen()
                    .config
                    .push((arguments.text(0, "name")?, arguments.or_none(1, "value")));
                Ok("".into())
            }
            _ => Err(unknown_method()),
        }
    }
}
