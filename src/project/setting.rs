//! A value that the user set, in YAML or in `config()`, with its name and place for messages.

use indexmap::IndexMap;
use minijinja::Value;
use minijinja::value::ValueKind;

use super::jinja;
use super::variables::Renderer;
use super::yaml::{Kind, Yaml};
use crate::error::{Error, Location, Result, listed};
use crate::sql::tokens::check_limits;

#[derive(Clone, Debug)]
pub struct Setting {
    pub name: String,
    pub at: Location,
    written: Written,
}

#[derive(Clone, Debug)]
enum Written {
    /// Its Jinja is rendered only when it is read.
    Yaml(Yaml, Renderer),
    Value(Value),
}

impl Setting {
    pub fn from_yaml(name: &str, yaml: &Yaml, renderer: &Renderer) -> Self {
        Self {
            name: name.into(),
            at: yaml.at(),
            written: Written::Yaml(yaml.clone(), renderer.clone()),
        }
    }

    pub fn from_value(name: &str, value: Value, at: Location) -> Self {
        Self { name: name.into(), at, written: Written::Value(value) }
    }

    /// A mapping's value, unless it is absent or null.
    pub fn under(mapping: &Yaml, key: &str, renderer: &Renderer) -> Result<Option<Self>> {
        mapping.get(key).map_or(Ok(None), |yaml| Self::from_yaml(key, yaml, renderer).present())
    }

    pub fn text_under(mapping: &Yaml, key: &str, renderer: &Renderer) -> Result<Option<String>> {
        Self::under(mapping, key, renderer)?.map(|setting| setting.text()).transpose()
    }

    pub fn error(&self, complaint: impl std::fmt::Display) -> Error {
        Error::usage(format!("`{}` {complaint}", self.name)).at(self.at.clone())
    }

    pub fn locate(&self, error: Error) -> Error {
        error.context(format!("in `{}`", self.name)).at(self.at.clone())
    }

    pub fn value(&self) -> Result<Value> {
        match &self.written {
            Written::Value(value) => Ok(value.clone()),
            Written::Yaml(yaml, renderer) => yaml
                .to_value(Some(&|text, yaml| renderer.evaluate(text, yaml.at())))
                .map_err(|error| self.locate(error)),
        }
    }

    /// For Jinja, where a value that cannot be rendered fails only if it is used.
    pub fn lazy_value(&self) -> Value {
        self.value().unwrap_or_else(|error| minijinja::Error::from(error).into())
    }

    /// The setting with its Jinja left for later, as hooks need.
    pub fn unrendered(&self) -> Self {
        match &self.written {
            Written::Yaml(yaml, _) => {
                Self::from_value(&self.name, yaml.unrendered(), self.at.clone())
            }
            Written::Value(_) => self.clone(),
        }
    }

    /// The setting, unless it is null or renders as `none`.
    pub fn present(&self) -> Result<Option<Self>> {
        let value = match &self.written {
            Written::Yaml(Yaml { kind: Kind::Null | Kind::Text(_), .. }, _) | Written::Value(_) => {
                self.value()?
            }
            Written::Yaml(..) => return Ok(Some(self.clone())),
        };
        let is_absent = value.is_none() || value.is_undefined();
        Ok((!is_absent).then(|| Self::from_value(&self.name, value, self.at.clone())))
    }

    pub fn is_list(&self) -> Result<bool> {
        Ok(match &self.written {
            Written::Yaml(Yaml { kind: Kind::List(_), .. }, _) => true,
            Written::Yaml(Yaml { kind: Kind::Map(_), .. }, _) => false,
            _ => matches!(self.value()?.kind(), ValueKind::Seq | ValueKind::Iterable),
        })
    }

    pub fn is_mapping(&self) -> Result<bool> {
        Ok(match &self.written {
            Written::Yaml(Yaml { kind: Kind::Map(_), .. }, _) => true,
            Written::Yaml(Yaml { kind: Kind::List(_), .. }, _) => false,
            _ => self.value()?.kind() == ValueKind::Map,
        })
    }

    /// For a setting that must be text. dbt refuses an unquoted `007` there, and we keep it as written.
    pub fn text(&self) -> Result<String> {
        match &self.written {
            Written::Yaml(Yaml { kind: Kind::Typed(_, text), .. }, _) => Ok(text.clone()),
            _ => self.printed(),
        }
    }

    /// For a setting that may be of any type. dbt prints its value, so `010` is `8`.
    pub fn printed(&self) -> Result<String> {
        let value = self.value()?;
        match value.kind() {
            ValueKind::Seq | ValueKind::Iterable => {
                Err(self.error("must be one value, not a list"))
            }
            ValueKind::Map => Err(self
                .error("must be one value, not a mapping")
                .hint("put Jinja in quotes: \"{{ ... }}\"")),
            ValueKind::None | ValueKind::Undefined => Err(self.error("has an empty item")),
            _ => Ok(value.to_string()),
        }
    }

    /// A name or an expression, which may end up in SQL.
    pub fn trimmed(&self) -> Result<String> {
        let text = self.text()?.trim().to_owned();
        check_limits(&text).map_err(|error| self.locate(error))?;
        Ok(text)
    }

    /// Like [`Setting::trimmed`], and not blank.
    pub fn filled(&self) -> Result<String> {
        let text = self.trimmed()?;
        if text.is_empty() { Err(self.error("must not be empty")) } else { Ok(text) }
    }

    pub fn flag(&self) -> Result<bool> {
        match self.value()?.to_string().trim().to_lowercase().as_str() {
            "true" => Ok(true),
            "false" => Ok(false),
            other => Err(self.error(format!("must be true or false, not `{other}`"))),
        }
    }

    pub fn number<T: std::str::FromStr>(&self) -> Result<T> {
        let text = self.printed()?;
        let parsed = text.trim().replace('_', "").parse();
        parsed.map_err(|_| self.error(format!("must be a whole number within range, not `{text}`")))
    }

    pub fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T> {
        let text = self.text()?;
        let names = || choices.iter().map(|(name, _)| name);
        let found =
            choices.iter().find(|(name, _)| *name == text.trim()).map(|(_, choice)| *choice);
        found.ok_or_else(|| {
            self.error(format!("cannot be `{text}`"))
                .suggest(&text, names())
                .hint(format!("use one of {}", listed(names())))
        })
    }

    /// A list's items, or else the one value.
    pub fn items(&self) -> Result<Vec<Self>> {
        if let Written::Yaml(Yaml { kind: Kind::List(items), .. }, renderer) = &self.written {
            let item = |item: &Yaml| {
                let setting = Self::from_yaml(&self.name, item, renderer);
                let at =
                    if setting.at.line.is_some() { setting.at.clone() } else { self.at.clone() };
                Self { at, ..setting }
            };
            return Ok(items.iter().map(item).collect());
        }
        if !self.is_list()? {
            return Ok(vec![self.clone()]);
        }
        let items = self.value()?.try_iter().into_iter().flatten();
        Ok(items.map(|item| Self::from_value(&self.name, item, self.at.clone())).collect())
    }

    pub fn texts(&self) -> Result<Vec<String>> {
        self.items()?.iter().map(Self::filled).collect()
    }

    pub fn filled_list(&self) -> Result<Vec<String>> {
        let texts = self.texts()?;
        if texts.is_empty() { Err(self.error("must not be empty")) } else { Ok(texts) }
    }

    pub fn fields(&self) -> Result<Fields> {
        let Some(present) = self.present()? else { return Ok(Fields::default()) };
        if !present.is_mapping()? {
            return Err(self.error("must hold `name: value` pairs"));
        }
        if let Written::Yaml(yaml, renderer) = &present.written {
            return Ok(Fields::from_yaml(yaml, renderer));
        }
        let entries = jinja::entries(&present.value()?).into_iter();
        Ok(entries
            .map(|(key, value)| Self::from_value(&key.to_string(), value, self.at.clone()))
            .collect())
    }
}

/// Settings by name. A later one replaces an earlier one.
#[derive(Clone, Debug, Default)]
pub struct Fields(IndexMap<String, Setting>);

impl Fields {
    pub fn from_yaml(mapping: &Yaml, renderer: &Renderer) -> Self {
        mapping.entries().map(|(key, value)| Setting::from_yaml(key, value, renderer)).collect()
    }

    pub fn insert(&mut self, setting: Setting) {
        self.0.insert(setting.name.clone(), setting);
    }

    pub fn iter(&self) -> impl Iterator<Item = &Setting> + Clone {
        self.0.values()
    }

    /// The setting, unless it is absent or null.
    pub fn get(&self, name: &str) -> Result<Option<Setting>> {
        self.0.get(name).map_or(Ok(None), Setting::present)
    }

    pub fn read<T>(
        &self,
        name: &str,
        read: impl FnOnce(&Setting) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(name)?.as_ref().map(read).transpose()
    }

    pub fn text(&self, name: &str) -> Result<Option<String>> {
        self.read(name, Setting::text)
    }

    pub fn flag(&self, name: &str) -> Result<Option<bool>> {
        self.read(name, Setting::flag)
    }

    pub fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        self.read(name, |setting| setting.choice(choices))
    }

    /// The first of these settings whose value Python would call true.
    pub fn first_true(&self, names: &[&str]) -> Result<Option<Setting>> {
        let given = names.iter().map(|name| self.get(name)).collect::<Result<Vec<_>>>()?;
        Ok(given.into_iter().flatten().find(|setting| setting.lazy_value().is_true()))
    }

    pub fn items(&self, name: &str) -> Result<Vec<Setting>> {
        Ok(self.read(name, Setting::items)?.unwrap_or_default())
    }

    pub fn fields(&self, name: &str) -> Result<Self> {
        Ok(self.read(name, Setting::fields)?.unwrap_or_default())
    }

    /// Refuses any name but the `known` ones. `owner` says whose settings these are.
    pub fn allow_only(&self, known: &[&str], owner: &str) -> Result<()> {
        match self.iter().find(|setting| !known.contains(&setting.name.as_str())) {
            None => Ok(()),
            Some(unknown) => Err(unknown
                .error(format!("is not a setting of {owner}"))
                .suggest(&unknown.name, known)
                .hint(format!("it has {}", listed(known)))),
        }
    }

    pub fn lazy_entries(&self) -> impl Iterator<Item = (String, Value)> {
        self.iter().map(|setting| (setting.name.clone(), setting.lazy_value()))
    }
}

impl FromIterator<Setting> for Fields {
    fn from_iter<I: IntoIterator<Item = Setting>>(settings: I) -> Self {
        Self(settings.into_iter().map(|setting| (setting.name.clone(), setting)).collect())
    }
}
