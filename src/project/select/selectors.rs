//! `selectors.yml`.

use std::path::Path;

use super::{Criterion, Expression};
use crate::error::{Error, Result, listed};
use crate::project::setting::{Fields, Setting};
use crate::project::{Project, yaml};

const SELECTORS_FILE: &str = "selectors.yml";
const MAX_REFERENCES: usize = 1000;

struct Selectors {
    definitions: Vec<(String, Fields)>,
    /// The selectors being read, outermost first.
    open: Vec<String>,
    references: usize,
}

impl Project {
    /// The selector with this name, or else the default one if there is any.
    pub(super) fn named_selector(&self, name: Option<&str>) -> Result<Option<Expression>> {
        let package = self.root_package();
        let mut selectors = Selectors { definitions: Vec::new(), open: Vec::new(), references: 0 };
        let mut chosen = name.map(str::to_owned);
        let file = package.read_file(Path::new(SELECTORS_FILE));
        if package.folder.join(SELECTORS_FILE).is_file()
            && (name.is_some() || file.text.contains("default"))
        {
            for entry in yaml::parse(file.exact()?, &file.path)?.list("selectors")? {
                let fields = Fields::from_yaml(entry, &package.renderer);
                let name = fields
                    .text("name")?
                    .ok_or_else(|| entry.error("this selector has no `name`"))?;
                if chosen.is_none() && fields.flag("default")? == Some(true) {
                    chosen = Some(name.clone());
                }
                selectors.definitions.push((name, fields));
            }
        }
        chosen.map(|name| selectors.named(&name)).transpose()
    }
}

impl Selectors {
    fn named(&mut self, name: &str) -> Result<Expression> {
        let names = || self.definitions.iter().map(|(name, _)| name);
        let found = self.definitions.iter().find(|(known, _)| known == name);
        let Some(definition) = found.map_or(Ok(None), |(_, fields)| fields.get("definition"))?
        else {
            return Err(Error::usage(format!("{SELECTORS_FILE} defines no selector `{name}`"))
                .suggest(name, names().filter(|known| *known != name))
                .hint(format!("it has {}", listed(names()))));
        };
        self.references += 1;
        if self.open.iter().any(|open| open == name)
            || self.open.len() > 20
            || self.references > MAX_REFERENCES
        {
            return Err(
                definition.error(format!("of `{name}` refers to itself, or to too many selectors"))
            );
        }
        self.open.push(name.to_owned());
        let expression = self.read(&definition);
        self.open.pop();
        expression
    }

    fn read(&mut self, definition: &Setting) -> Result<Expression> {
        let expression = match definition.is_mapping()? {
            true => self.read_mapping(definition),
            false => Expression::parse(&[definition.text()?]),
        };
        expression.map_err(|error| error.at(definition.at.clone()))
    }

    fn read_all(&mut self, definitions: &[Setting]) -> Result<Vec<Expression>> {
        definitions.iter().map(|definition| self.read(definition)).collect()
    }

    fn read_mapping(&mut self, definition: &Setting) -> Result<Expression> {
        let fields = definition.fields()?;
        let mut excluded = fields.items("exclude")?;
        let operation = fields.get("union")?.or(fields.get("intersection")?);
        let selected = if let Some(operation) = operation {
            let mut parts = Vec::new();
            for part in operation.items()? {
                let inner = if part.is_mapping()? { part.fields()? } else { Fields::default() };
                match inner.get("exclude")? {
                    Some(exclude) if inner.iter().count() == 1 => excluded.extend(exclude.items()?),
                    _ => parts.push(part),
                }
            }
            match operation.name.as_str() {
                "union" => Expression::Union(self.read_all(&parts)?),
                _ => Expression::Intersection(self.read_all(&parts)?),
            }
        } else {
            self.read_method(definition, &fields)?
        };
        Ok(selected.without(Expression::Union(self.read_all(&excluded)?)))
    }

    /// `{method: tag, value: x, children: true}`, or `{tag: x}`.
    fn read_method(&mut self, definition: &Setting, fields: &Fields) -> Result<Expression> {
        let (Some(method), Some(value)) = (fields.text("method")?, fields.text("value")?) else {
            return match fields.iter().collect::<Vec<_>>()[..] {
                [only] => Expression::parse(&[format!("{}:{}", only.name, only.text()?)]),
                _ => Err(definition.error("needs `method` and `value`, `union` or `intersection`")),
            };
        };
        if method == "selector" {
            return self.named(&value);
        }
        let generations = |direction: &str| -> Result<Option<usize>> {
            let depth = fields.read(&format!("{direction}_depth"), Setting::number)?;
            Ok((fields.flag(direction)? == Some(true)).then(|| depth.unwrap_or(usize::MAX)))
        };
        let mut criterion = Criterion::new(Some(&method), &value)?;
        (criterion.parents, criterion.children) =
            (generations("parents")?, generations("children")?);
        let is_at_sign = fields.flag("childrens_parents")? == Some(true);
        Ok(Expression::One(if is_at_sign { criterion.with_childrens_parents() } else { criterion }))
    }
}
