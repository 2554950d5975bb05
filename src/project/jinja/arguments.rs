//! Python's calling convention for functions written in Rust.

use std::fmt;
use std::sync::Arc;

use minijinja::value::{Object, ObjectRepr};
use minijinja::{State, Value};

use super::{JinjaResult, entries, invalid};

/// A call's arguments. Each can be given by position or by name.
pub struct Arguments<'a> {
    pub positional: &'a [Value],
    pub named: Vec<(Value, Value)>,
}

impl<'a> Arguments<'a> {
    pub fn new(values: &'a [Value]) -> Self {
        match values.split_last() {
            Some((last, positional)) if last.is_kwargs() => {
                Self { positional, named: entries(last) }
            }
            _ => Self { positional: values, named: Vec::new() },
        }
    }

    pub fn named(&self, name: &str) -> Option<&Value> {
        self.named.iter().find(|(key, _)| key.as_str() == Some(name)).map(|(_, value)| value)
    }

    /// The argument, even if it is `none`.
    pub fn given(&self, position: usize, name: &str) -> Option<&Value> {
        self.positional.get(position).or_else(|| self.named(name))
    }

    pub fn optional(&self, position: usize, name: &str) -> Option<&Value> {
        self.given(position, name).filter(|value| !value.is_none() && !value.is_undefined())
    }

    pub fn required(&self, position: usize, name: &str) -> JinjaResult<&Value> {
        self.given(position, name)
            .ok_or_else(|| invalid(format!("the argument `{name}` is missing")))
    }

    pub fn text(&self, position: usize, name: &str) -> JinjaResult<String> {
        self.required(position, name).map(Value::to_string)
    }

    pub fn optional_text(&self, position: usize, name: &str) -> Option<String> {
        self.optional(position, name).map(Value::to_string)
    }

    pub fn integer(&self, position: usize, name: &str) -> JinjaResult<Option<i64>> {
        let wrong = || invalid(format!("the argument `{name}` must be a whole number"));
        self.optional(position, name).map(|value| value.as_i64().ok_or_else(wrong)).transpose()
    }

    /// A length or a count, where a negative one is zero.
    pub fn size(&self, position: usize, name: &str, default: i64) -> JinjaResult<usize> {
        Ok(usize::try_from(self.integer(position, name)?.unwrap_or(default)).unwrap_or(0))
    }

    pub fn flag(&self, position: usize, name: &str) -> bool {
        self.given(position, name).is_some_and(Value::is_true)
    }

    /// The argument, or `none`.
    pub fn or_none(&self, position: usize, name: &str) -> Value {
        self.given(position, name).cloned().unwrap_or(Value::from(()))
    }
}

type Body = dyn Fn(&mut State<'_, '_>, &Arguments<'_>) -> JinjaResult + Send + Sync;

struct Function(Box<Body>);

pub fn function(
    body: impl Fn(&mut State<'_, '_>, &Arguments<'_>) -> JinjaResult + Send + Sync + 'static,
) -> Value {
    Value::from_object(Function(Box::new(body)))
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<function>")
    }
}

impl Object for Function {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn call(self: &Arc<Self>, state: &mut State<'_, '_>, values: &[Value]) -> JinjaResult {
        (self.0)(state, &Arguments::new(values))
    }
}
