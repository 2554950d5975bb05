//! Finding a macro by name, in a package, or by `adapter.dispatch`.

use std::sync::Arc;

use minijinja::value::{Object, ObjectRepr};
use minijinja::{State, Value};

use super::{Scope, lazily};
use crate::error::{Error, Result};
use crate::project::jinja::{JinjaResult, Macro, MacroSet, Macros, macros_in};
use crate::project::package::{Folders, Package};
use crate::project::text::FileText;

const DBT: &str = "dbt";

/// `of_adapter` has those of dbt's macros that differ for the target's adapter.
pub fn macros_of(packages: &[Arc<Package>], of_adapter: &'static str) -> Macros {
    let mut macros = Macros::default();
    for package in packages {
        let owned = Arc::clone(package);
        macros.add(&package.name, move || read_macros(&owned));
    }
    macros.add(DBT, move || built_in(DBT, &[include_str!("dbt.sql"), of_adapter].concat()));
    // For when that package is not installed.
    macros.add("dbt_utils", || built_in("dbt_utils", include_str!("dbt_utils.sql")));
    macros
}

fn built_in(package: &str, text: &str) -> Result<MacroSet> {
    macros_in(package, &FileText { path: package.into(), text: text.into(), flaw: None }, true)
}

fn read_macros(package: &Package) -> Result<MacroSet> {
    let generic_tests = package
        .files(Folders::TESTS)?
        .into_iter()
        .filter(|file| file.inner_path.starts_with("generic"));
    let mut set = MacroSet::default();
    for file in package.files(Folders::MACROS)?.into_iter().chain(generic_tests) {
        if file.has_extension(&["sql"]) {
            set.extend(macros_in(&package.name, &package.read_file(&file.path), false)?);
        }
    }
    Ok(set)
}

impl Scope {
    /// The packages in which a name without a package is looked for.
    pub(super) fn visible_packages(&self) -> [&str; 3] {
        [&self.package.name, self.project.name(), DBT]
    }

    pub fn find_macro(&self, package: Option<&str>, name: &str) -> Result<Option<Arc<Macro>>> {
        let visible = self.visible_packages();
        let packages = package.as_ref().map_or(&visible[..], std::slice::from_ref);
        packages
            .iter()
            .find_map(|package| self.project.0.macros.find(package, name).transpose())
            .transpose()
    }

    /// A built-in package defines only `default__name` and its variants; `name` dispatches to them.
    pub(super) fn macro_value(&self, package: Option<&str>, name: &str) -> Result<Option<Value>> {
        let mut found = self.find_macro(package, name)?;
        let package = package.unwrap_or(DBT);
        if found.is_none()
            && self
                .find_macro(Some(package), &format!("default__{name}"))?
                .is_some_and(|it| it.is_built_in)
        {
            found = Some(self.dispatch(name, Some(package))?);
        }
        Ok(found.map(Value::from_dyn_object))
    }

    pub(super) fn package_value(self: &Arc<Self>, name: &str) -> Option<Value> {
        let namespace = || Namespace { scope: Arc::clone(self), package: name.to_owned() };
        self.project.0.macros.has_package(name).then(|| Value::from_object(namespace()))
    }

    /// The packages that `adapter.dispatch` searches for a namespace's macros.
    pub fn search_order(&self, namespace: &str) -> Result<Vec<String>> {
        let rules = self.project.root_package().setting("dispatch")?;
        for rule in rules.map_or(Ok(Vec::new()), |rules| rules.items())? {
            let rule = rule.fields()?;
            if rule.text("macro_namespace")?.as_deref() == Some(namespace)
                && let Some(order) = rule.get("search_order")?
            {
                return order.texts();
            }
        }
        Ok(vec![self.project.name().to_owned(), namespace.to_owned()])
    }

    pub(super) fn dispatch(&self, name: &str, namespace: Option<&str>) -> Result<Arc<Macro>> {
        let order = namespace.map(|namespace| self.search_order(namespace)).transpose()?;
        let packages = order
            .as_ref()
            .map_or(vec![None], |order| order.iter().map(|it| Some(it.as_str())).collect());
        let adapter = self.project.target().dialect.name();
        for package in packages {
            for prefix in [adapter, "default"] {
                if let Some(found) = self.find_macro(package, &format!("{prefix}__{name}"))? {
                    return Ok(found);
                }
            }
        }
        Err(Error::usage(format!(
            "there is neither a macro `{adapter}__{name}` nor `default__{name}`"
        )))
    }

    pub(super) fn unknown_macro(&self, package: Option<&str>, name: &str) -> Error {
        let macros = &self.project.0.macros;
        let visible = self.visible_packages();
        let packages = package.as_ref().map_or(&visible[..], std::slice::from_ref);
        let sets = packages.iter().filter_map(|it| macros.of(it).ok()?);
        let known =
            sets.flat_map(MacroSet::keys).map(|known| known.trim_start_matches("default__"));
        let qualified = package.map_or(name.to_owned(), |package| format!("{package}.{name}"));
        let error = Error::usage(format!("there is no macro `{qualified}`")).suggest(name, known);
        match package {
            None | Some(DBT) => error.hint("dimsnap has only a part of dbt's own macros"),
            Some(package) if self.project.0.packages.iter().any(|it| it.name == package) => error,
            Some(package) => error.hint(format!("install the package `{package}` with `dbt deps`")),
        }
    }
}

/// A package's name in a template, as in `dbt_utils.star(...)`.
#[derive(Debug)]
struct Namespace {
    scope: Arc<Scope>,
    package: String,
}

impl Object for Namespace {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        lazily(self.scope.macro_value(Some(&self.package), key.as_str()?))
    }

    fn call_method(
        self: &Arc<Self>,
        state: &mut State<'_, '_>,
        name: &str,
        values: &[Value],
    ) -> JinjaResult {
        let (scope, package) = (&self.scope, Some(self.package.as_str()));
        let written_in_rust =
            || super::query::function_named(scope, name).filter(|_| self.package == DBT);
        match (scope.macro_value(package, name)?.or_else(written_in_rust), name, values) {
            (Some(callee), ..) => callee.call(state, values),
            (None, "get", [name, default @ ..]) => {
                Ok(self.get_value(name).or(default.first().cloned()).into())
            }
            (None, ..) => Err(scope.unknown_macro(package, name).into()),
        }
    }
}
