//! Macros by package and name. Each is compiled alone and only when it is called, so a broken one
//! stops only its callers.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use indexmap::IndexMap;
use minijinja::value::{Kwargs, Object, ObjectRepr, Tuple};
use minijinja::{Environment, State, Value};

use super::blocks::blocks;
use super::rewrite::{REST_PARAMETERS, rewrite};
use super::{Arguments, Depth, JinjaResult, cause, dict, function, invalid, template_name};
use crate::error::{Error, Location, Result};
use crate::project::text::{FileText, line_at};

/// Starts every template. A macro must be imported by the template that is running in order to
/// share its limits and accept its `{% call %}` blocks, so this hands Rust a way to import.
pub const PRELUDE: &str = "{% macro __import(name) %}{% import name as found %}\
    {% do __keep(name, found.imported_macro) %}{% endmacro %}{% do __keep('', __import) %}";

#[derive(Default)]
struct Calls {
    imported: HashMap<String, Value>,
    returned: Option<Value>,
}

fn calls<'a>(state: &'a mut State<'_, '_>) -> &'a mut Calls {
    state.get_or_insert_extension_with(Calls::default)
}

pub fn register(environment: &mut Environment<'static>) {
    let keep = function(|state, arguments| {
        calls(state).imported.insert(arguments.text(0, "name")?, arguments.or_none(1, "macro"));
        Ok(Value::UNDEFINED)
    });
    environment.add_global("__keep", keep);
    // Unwinds as an error that the nearest macro call catches.
    let leave = function(|state, arguments| {
        calls(state).returned = Some(arguments.or_none(0, "data"));
        Err(invalid("`return` is used outside a macro"))
    });
    environment.add_global("return", leave);
}

#[derive(Debug)]
pub struct Macro {
    pub name: String,
    pub at: Location,
    template: String,
    source: Result<String>,
    pub is_built_in: bool,
}

/// Macros by name, in the order in which they were read, so that a hint is the same every time.
pub type MacroSet = IndexMap<String, Arc<Macro>>;

/// Generic tests and materializations get the names that dbt gives them.
pub fn macros_in(package: &str, file: &FileText, is_built_in: bool) -> Result<MacroSet> {
    let mut macros = MacroSet::new();
    let (mut line, mut counted) = (1, 0);
    for block in blocks(file, &["macro", "test", "materialization"])? {
        let (Some(name), tokens) = (block.name(), &block.opening.tokens) else { continue };
        line += line_at(&file.text[counted..], tokens[1].end() - counted) - 1;
        counted = tokens[1].end();
        let at = Location::new(&file.path, Some(line));
        let name = match tokens[0].text {
            "test" => format!("test_{name}"),
            "materialization" => {
                let adapter = tokens.get(5).filter(|_| tokens[3].text == "adapter");
                let adapter = adapter.and_then(|token| token.string()).unwrap_or("default");
                format!("materialization_{name}_{adapter}")
            }
            _ => name.to_owned(),
        };
        let unclosed =
            || Error::usage(format!("the macro `{name}` is never closed")).at(at.clone());
        let source = file.exact().and_then(|text| {
            let end = block.closing.as_ref().ok_or_else(unclosed)?.tokens[0].start;
            // Under its own name, a macro's calls to itself would bypass `Macro::call`.
            Ok(format!("{{% macro imported_macro{}endmacro %}}", &text[counted..end]))
        });
        let template = template_name(&format!("{package}.{name}"), &at);
        let found = Macro { name: name.clone(), at, template, source, is_built_in };
        macros.insert(name, Arc::new(found));
    }
    Ok(macros)
}

type LazySet = LazyLock<Result<MacroSet>, Box<dyn FnOnce() -> Result<MacroSet> + Send>>;

/// Every package's macros, read when the package is first asked for one.
#[derive(Default)]
pub struct Macros(IndexMap<String, LazySet>);

impl Macros {
    /// Of two packages with one name, the first stays.
    pub fn add(&mut self, package: &str, read: impl FnOnce() -> Result<MacroSet> + Send + 'static) {
        self.0.entry(package.to_owned()).or_insert_with(|| LazyLock::new(Box::new(read)));
    }

    pub fn has_package(&self, package: &str) -> bool {
        self.0.contains_key(package)
    }

    pub fn of(&self, package: &str) -> Result<Option<&MacroSet>> {
        self.0.get(package).map(|set| set.as_ref().map_err(Error::clone)).transpose()
    }

    pub fn find(&self, package: &str, name: &str) -> Result<Option<Arc<Macro>>> {
        Ok(self.of(package)?.and_then(|set| set.get(name)).cloned())
    }

    pub(super) fn template(&self, name: &str) -> JinjaResult<Option<String>> {
        let label = name.split('\0').next().and_then(|label| label.rsplit_once('.'));
        let Some((package, name)) = label else { return Ok(None) };
        let Some(found) = self.find(package, name)? else { return Ok(None) };
        Ok(Some(rewrite(&found.source.clone()?).map_err(|error| error.at(found.at.clone()))?))
    }
}

impl Macro {
    fn imported(&self, state: &mut State<'_, '_>) -> JinjaResult {
        if !calls(state).imported.contains_key(&self.template) {
            let import = calls(state).imported.get("").cloned().unwrap_or_default();
            import.call(state, &[Value::from(&self.template)])?;
        }
        Ok(calls(state).imported.get(&self.template).cloned().unwrap_or_default())
    }
}

/// Moves the arguments that have no parameter into `varargs` and `kwargs`, if the macro uses those.
fn gather_rest(callee: &Value, values: &[Value]) -> JinjaResult<Vec<Value>> {
    let parameters: Vec<Value> = callee.get_attr("arguments")?.try_iter()?.collect();
    let [varargs, kwargs] = REST_PARAMETERS.map(|(_, hidden)| Value::from(hidden));
    let declared = parameters.iter().filter(|name| **name != varargs && **name != kwargs).count();
    if declared == parameters.len() {
        return Ok(values.to_vec());
    }
    let Arguments { mut positional, mut named } = Arguments::new(values);
    if parameters.contains(&kwargs) {
        let is_extra = |(name, _): &mut (Value, Value)| {
            !parameters.contains(name) && name.as_str() != Some("caller")
        };
        let extra = dict(named.extract_if(.., is_extra));
        named.push((kwargs, extra));
    }
    if parameters.contains(&varargs) {
        let (declared, extra) = positional.split_at(declared.min(positional.len()));
        named.push((varargs, Value::from(Tuple::from(extra.to_vec()))));
        positional = declared;
    }
    let named: Kwargs = named.into_iter().map(|(name, value)| (name.to_string(), value)).collect();
    Ok(positional.iter().cloned().chain([Value::from(named)]).collect())
}

impl Object for Macro {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn call(self: &Arc<Self>, state: &mut State<'_, '_>, values: &[Value]) -> JinjaResult {
        let _depth = Depth::of_macro()?;
        let callee = self.imported(state)?;
        let outcome = callee.call(state, &gather_rest(&callee, values)?);
        match (calls(state).returned.take(), outcome) {
            (Some(value), _) | (None, Ok(value)) => Ok(value),
            // The caller's line says more than one in a file that the user does not have.
            (None, Err(error)) if self.is_built_in || error.name().is_none() => {
                Err(cause(&error).context(format!("in `{}`", self.name)).into())
            }
            (None, Err(error)) => Err(error),
        }
    }

    fn render(self: &Arc<Self>, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "<macro {}>", self.name)
    }
}
