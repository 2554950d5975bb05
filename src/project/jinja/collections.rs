//! Lists and dicts that can be changed in place, as Python's can.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexMap;
use minijinja::value::{Enumerator, Kwargs, Object, ObjectRepr, Tuple, ValueKind};
use minijinja::{Environment, State, Value};

use super::{Arguments, JinjaResult, entries, function, invalid, unknown_method};

const MAX_NESTING: usize = 100;

#[derive(Debug)]
struct List(Mutex<Vec<Value>>);

#[derive(Debug)]
struct Dict(Mutex<IndexMap<Value, Value>>);

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn register(environment: &mut Environment<'static>) {
    let own_value = function(|state, arguments| own(state, &arguments.or_none(0, "value"), None));
    environment.add_global("__own", own_value);
    let namespace = function(|state, arguments| {
        let given = arguments.positional.iter().flat_map(entries).chain(arguments.named.clone());
        let owned = given.map(|(name, value)| Ok((name.to_string(), own(state, &value, None)?)));
        let owned = Value::from(owned.collect::<JinjaResult<Kwargs>>()?);
        minijinja::functions::namespace(Some(owned.into()))
    });
    environment.add_global("namespace", namespace);
}

/// `value` with every list and dict in it mutable. It is about to be put into `container`.
fn own(state: &State<'_, '_>, value: &Value, container: Option<*const ()>) -> JinjaResult {
    Owner { state, container }.own(value, 0)
}

struct Owner<'a, 'template, 'env> {
    state: &'a State<'template, 'env>,
    container: Option<*const ()>,
}

impl Owner<'_, '_, '_> {
    fn own(&self, value: &Value, depth: usize) -> JinjaResult {
        let Some(object) = value.as_object() else { return Ok(value.clone()) };
        let list = value.downcast_object_ref::<List>().map(address);
        let mutable = list.or_else(|| value.downcast_object_ref::<Dict>().map(address));
        // Printing or dropping such a value would overflow the stack.
        if depth > MAX_NESTING || (mutable.is_some() && mutable == self.container) {
            return Err(invalid(format!(
                "a list or dict holds itself, or nests over the limit of {MAX_NESTING} levels"
            )));
        }
        self.state.consume_fuel(1 + value.len().unwrap_or(0) as u64 / 16)?;
        let inner = |item: Value| self.own(&item, depth + 1);
        // Loops, namespaces and query results look like collections too, and must stay as they are.
        let type_name = object.type_name();
        let is_special = mutable.is_none() && type_name.starts_with(env!("CARGO_CRATE_NAME"));
        let owned = match value.kind() {
            _ if is_special => return Ok(value.clone()),
            ValueKind::Seq | ValueKind::Iterable => {
                let items = value.try_iter()?.map(inner).collect::<JinjaResult<Vec<_>>>()?;
                match value.is_tuple() {
                    true => Value::from(Tuple::from(items)),
                    false => Value::from_object(List(Mutex::new(items))),
                }
            }
            ValueKind::Map if mutable.is_some() || type_name.contains("Map") => {
                let pairs = entries(value).into_iter().map(|(key, item)| Ok((key, inner(item)?)));
                Value::from_object(Dict(Mutex::new(pairs.collect::<JinjaResult<_>>()?)))
            }
            _ => return Ok(value.clone()),
        };
        Ok(if mutable.is_some() { value.clone() } else { owned })
    }
}

fn address<T>(object: &T) -> *const () {
    std::ptr::from_ref(object).cast()
}

/// A position from the start, given one that may count from the end.
fn from_start(index: i64, length: usize) -> Option<usize> {
    usize::try_from(if index < 0 { index + length as i64 } else { index }).ok()
}

impl Object for List {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Seq
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        locked(&self.0).get(key.as_usize()?).cloned()
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Seq(locked(&self.0).len())
    }

    fn call_method(
        self: &Arc<Self>,
        state: &mut State<'_, '_>,
        method: &str,
        values: &[Value],
    ) -> JinjaResult {
        let arguments = Arguments::new(values);
        let adopt =
            |position| own(state, arguments.required(position, "value")?, Some(address(&**self)));
        // Comparing items can read this list again, so it works on a copy.
        let copy = || locked(&self.0).clone();
        let length = locked(&self.0).len();
        match method {
            "append" => {
                let item = adopt(0)?;
                locked(&self.0).push(item);
            }
            "extend" => {
                let items: Vec<_> = adopt(0)?.try_iter()?.collect();
                state.consume_fuel(items.len() as u64)?;
                locked(&self.0).extend(items);
            }
            "insert" => {
                let (index, item) = (arguments.integer(0, "index")?.unwrap_or(0), adopt(1)?);
                locked(&self.0).insert(from_start(index, length).unwrap_or(0).min(length), item);
            }
            "pop" => {
                let index = from_start(arguments.integer(0, "index")?.unwrap_or(-1), length);
                let index = index.filter(|index| *index < length);
                let index = index.ok_or_else(|| invalid("`pop` finds no item at that index"))?;
                return Ok(locked(&self.0).remove(index));
            }
            "remove" => {
                let index = index_of(&copy(), arguments.required(0, "value")?)?;
                locked(&self.0).remove(index);
            }
            "sort" => {
                let mut items = copy();
                items.sort();
                if arguments.flag(usize::MAX, "reverse") {
                    items.reverse();
                }
                *locked(&self.0) = items;
            }
            "reverse" => locked(&self.0).reverse(),
            "clear" => locked(&self.0).clear(),
            _ => return Err(unknown_method()),
        }
        Ok(Value::from(()))
    }
}

pub fn index_of(items: &[Value], wanted: &Value) -> JinjaResult<usize> {
    let index = items.iter().position(|item| item == wanted);
    index.ok_or_else(|| invalid(format!("{wanted:?} is not in the list")))
}

impl Object for Dict {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        // Only a key that holds a list or dict could lead back to this lock.
        let key = Some(key).filter(|key| is_hashable(key))?;
        locked(&self.0).get(key).cloned()
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(locked(&self.0).keys().cloned().collect())
    }

    fn enumerator_len(self: &Arc<Self>) -> Option<usize> {
        Some(locked(&self.0).len())
    }

    fn call_method(
        self: &Arc<Self>,
        state: &mut State<'_, '_>,
        method: &str,
        values: &[Value],
    ) -> JinjaResult {
        let arguments = Arguments::new(values);
        let key = |key: &Value| match is_hashable(key) {
            true => Ok(key.clone()),
            false => Err(invalid("a list or dict cannot be a dict's key")),
        };
        let adopt = |value: &Value| own(state, value, Some(address(&**self)));
        let store = |name: &Value, value: &Value| -> JinjaResult<()> {
            let (name, value) = (key(name)?, adopt(value)?);
            locked(&self.0).insert(name, value);
            Ok(())
        };
        match method {
            "update" => {
                for other in arguments.positional {
                    pairs(other)?.iter().try_for_each(|(name, value)| store(name, value))?;
                }
                arguments.named.iter().try_for_each(|(name, value)| store(name, value))?;
            }
            "__setitem__" => store(arguments.required(0, "key")?, arguments.required(1, "value")?)?,
            "setdefault" => {
                let name = key(arguments.required(0, "key")?)?;
                let default = adopt(&arguments.or_none(1, "default"))?;
                return Ok(locked(&self.0).entry(name).or_insert(default).clone());
            }
            "pop" => {
                let name = key(arguments.required(0, "key")?)?;
                let found = locked(&self.0).shift_remove(&name);
                let found = found.or_else(|| arguments.given(1, "default").cloned());
                return found.ok_or_else(|| invalid(format!("the dict has no key {name:?}")));
            }
            "clear" => locked(&self.0).clear(),
            _ => return Err(unknown_method()),
        }
        Ok(Value::from(()))
    }
}

fn is_hashable(key: &Value) -> bool {
    match key.kind() {
        _ if key.is_tuple() => {
            key.try_iter().is_ok_and(|mut parts| parts.all(|it| is_hashable(&it)))
        }
        ValueKind::Seq | ValueKind::Iterable | ValueKind::Map => false,
        _ => true,
    }
}

/// A dict's entries, or a list of pairs.
pub fn pairs(value: &Value) -> JinjaResult<Vec<(Value, Value)>> {
    if value.kind() == ValueKind::Map {
        return Ok(entries(value));
    }
    value
        .try_iter()?
        .map(|pair| Ok((pair.get_item_by_index(0)?, pair.get_item_by_index(1)?)))
        .collect()
}
