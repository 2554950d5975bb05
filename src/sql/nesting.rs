//! The types within a list, struct or map type.

use super::tokens::Lexis;
use super::tokens::split_list;
use super::types::{Column, DataType};

#[derive(Debug, PartialEq, Eq)]
pub enum Nesting {
    List(DataType),
    Struct(Vec<Column>),
    Map(DataType, DataType),
}

impl Nesting {
    /// Reads `a[]`, `array(a)`, `map(a, b)`, `struct(name a)` and `row(name a)`.
    pub(super) fn parse(spelling: &str, part: &dyn Fn(&str) -> DataType) -> Option<Self> {
        if let Some((element, _length)) =
            spelling.strip_suffix(']').and_then(|it| it.rsplit_once('['))
        {
            return Some(Self::List(part(element)));
        }
        let (constructor, inside) = spelling.strip_suffix(')')?.split_once('(')?;
        let column = |text: &&str| {
            let (name, spelling) = field(text)?;
            let unquoted = name.strip_prefix('"').and_then(|name| name.strip_suffix('"'));
            Some(Column::new(&unquoted.unwrap_or(name).replace("\"\"", "\""), part(spelling)))
        };
        match (constructor, &split_list(inside, Lexis::STANDARD)[..]) {
            ("array", [element]) => Some(Self::List(part(element))),
            ("MAP" | "map", [key, value]) => Some(Self::Map(part(key), part(value))),
            ("STRUCT" | "row", fields) => {
                fields.iter().map(column).collect::<Option<_>>().map(Self::Struct)
            }
            _ => None,
        }
    }

    /// With an engine's own words for a list, a map and a struct.
    pub fn spelt(&self, list: fn(&str) -> String, map: &str, of_fields: &str) -> String {
        match self {
            Self::List(element) => list(element.spelling()),
            Self::Map(key, value) => format!("{map}({}, {})", key.spelling(), value.spelling()),
            Self::Struct(fields) => {
                let field = |Column { name, data_type }: &Column| {
                    format!("{} {}", Lexis::STANDARD.name(name.name()), data_type.spelling())
                };
                format!("{of_fields}({})", fields.iter().map(field).collect::<Vec<_>>().join(", "))
            }
        }
    }

    pub fn parts_mut(&mut self) -> Vec<&mut DataType> {
        match self {
            Self::List(element) => vec![element],
            Self::Map(key, value) => vec![key, value],
            Self::Struct(fields) => fields.iter_mut().map(|field| &mut field.data_type).collect(),
        }
    }
}

/// `name TYPE` or `"a ""name""" TYPE`, as the name in its quotes and the type.
pub(super) fn field(text: &str) -> Option<(&str, &str)> {
    let mut is_quoted = false;
    text.split_once(|character| {
        is_quoted ^= character == '"';
        character == ' ' && !is_quoted
    })
}
