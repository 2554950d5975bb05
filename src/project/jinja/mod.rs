//! Jinja as dbt has it, on stock minijinja. Every adaptation is here; nothing here knows a project.

mod arguments;
pub mod blocks;
mod collections;
mod cost;
mod datetime;
mod depth;
mod errors;
mod filters;
mod functions;
pub mod lexer;
mod macros;
mod modules;
mod operators;
mod rewrite;
mod strings;
mod values;

use std::sync::{Arc, LazyLock};

use minijinja::{AutoEscape, Environment, Value};

pub use arguments::{Arguments, function};
pub use datetime::{instant, parse_time};
pub use macros::{Macro, MacroSet, Macros, macros_in};

use super::text::Code;
use crate::error::Result;
use depth::Depth;
pub use errors::{JinjaResult, invalid, unknown_method};
use errors::{cause, explain, template_name};
pub use values::{dict, entries};

use depth::MAX_STEPS;

static PLAIN: LazyLock<Jinja> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_formatter(strings::print);
    environment.set_fuel(Some(MAX_STEPS));
    environment.set_unknown_method_callback(strings::call_method);
    collections::register(&mut environment);
    filters::register(&mut environment);
    functions::register(&mut environment);
    macros::register(&mut environment);
    modules::register(&mut environment);
    operators::register(&mut environment);
    Jinja(environment)
});

pub struct Jinja(Environment<'static>);

impl Jinja {
    /// For YAML, where macros are out of reach.
    pub fn plain() -> &'static Self {
        &PLAIN
    }

    pub fn with_macros(macros: Arc<Macros>) -> Self {
        let mut environment = PLAIN.0.clone();
        // These convert only in YAML. In SQL dbt lets the value through, so 'false' stays true.
        for filter in ["as_bool", "as_number", "as_native", "as_text"] {
            environment.add_filter(filter, |value: Value| value);
        }
        environment.set_loader(move |name| macros.template(name));
        Self(environment)
    }

    pub fn render(&self, code: &Code, context: &Value) -> Result<String> {
        if !is_template(&code.text) {
            return Ok(code.text.to_string());
        }
        let source = macros::PRELUDE.to_owned()
            + &rewrite::rewrite(&code.text).map_err(|error| error.at(code.at.clone()))?;
        let name = template_name("", &code.at);
        let _depth = Depth::of_template().map_err(|error| error.at(code.at.clone()))?;
        let rendered = self.0.render_named_str(&name, &source, context.clone());
        rendered.map_err(|error| explain(&error).at(code.at.clone()))
    }

    /// Like [`Jinja::render`], but a template that is one `{{ expression }}` keeps its value's type.
    pub fn evaluate(&self, code: &Code, context: &Value) -> Result<Value> {
        let text = code.text.strip_suffix('\n').unwrap_or(&code.text);
        if !matches!(&lexer::tags(text)[..], [tag] if !tag.is_statement && tag.range.len() == text.len())
        {
            return self.render(code, context).map(Value::from);
        }
        let source = rewrite::rewrite(text).map_err(|error| error.at(code.at.clone()))?;
        let expression = source[2..source.len() - 2].trim_matches(['-', '+']);
        let _depth = Depth::of_template()?;
        let value = self.0.compile_expression(expression).and_then(|it| it.eval(context.clone()));
        let value = value.map_err(|error| explain(&error).at(code.at.clone()))?;
        Ok(if value.is_undefined() { Value::from("") } else { value })
    }

    pub fn call(&self, callee: &Value, arguments: &[Value], context: &Value) -> Result<Value> {
        let call = || {
            let template = self.0.template_from_str(macros::PRELUDE)?;
            let mut rendered = template.render_captured(context.clone())?;
            rendered.with_state_mut(|state| callee.call(state, arguments))
        };
        call().map_err(|error| explain(&error))
    }
}

pub fn is_template(text: &str) -> bool {
    text.contains('{') && ["{{", "{%", "{#"].iter().any(|opening| text.contains(opening))
}
