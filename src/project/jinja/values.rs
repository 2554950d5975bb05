//! Making and taking apart the values of templates.

use minijinja::Value;

/// A dict, from its names and values.
pub fn dict<K: Into<Value>>(entries: impl IntoIterator<Item = (K, Value)>) -> Value {
    Value::from_pairs(entries)
}

/// A dict's entries; none for anything else.
pub fn entries(value: &Value) -> Vec<(Value, Value)> {
    let map = value.as_object().filter(|_| value.kind() == minijinja::value::ValueKind::Map);
    map.and_then(|map| map.try_iter_pairs()).into_iter().flatten().collect()
}
