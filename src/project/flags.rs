//! `flags` in `dbt_project.yml`: those that change what a snapshot reads or writes.

use super::setting::Fields;
use super::variables::Renderer;
use super::yaml::{Kind, Scalar, Yaml};
use crate::error::{Error, Result, listed};

/// dbt's flags that are `true` or `false`, less those of its adapters. The first is dbt's own.
const SWITCHES: &str = "snowflake_projects_otel \
    allow_jinja_file_extensions builtin_macros_prefer_overrides cache_selected_only debug \
    enable_grouped_warn_error_parser_logs fail_fast hints_enabled \
    latest_version_pointer_enabled_by_default partial_parse populate_cache \
    require_all_warnings_handled_by_warn_error \
    require_batched_execution_for_custom_microbatch_strategy require_corrected_analysis_fqns \
    require_event_names_in_deprecations \
    require_explicit_package_overrides_for_builtin_materializations \
    require_generic_test_arguments_property require_nested_cumulative_type_params \
    require_ref_searches_node_package_before_root require_resource_names_without_spaces \
    require_source_and_semantic_model_names_without_spaces require_sql_header_in_test_configs \
    require_unique_project_resource_names require_valid_schema_from_generate_schema_name \
    require_yaml_configuration_for_mf_time_spines send_anonymous_usage_stats \
    skip_nodes_if_on_run_start_fails source_freshness_run_project_hooks \
    state_modified_compare_more_unrendered_values state_modified_compare_vars static_parser \
    support_custom_ref_kwargs use_catalogs_v2 use_colors use_colors_file use_experimental_parser \
    use_v2_parser validate_macro_args version_check warn_error write_json";
const NUMBERS: [&str; 2] = ["printer_width", "maximum_seed_size_mib"];

const WARNING_OPTIONS: &str = "warn_error_options";

/// The warnings of dbt that dimsnap has too, under dbt's names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    JinjaLogWarning,
    NoNodesForSelectionCriteria,
    NothingToDo,
    UnusedResourceConfigPath,
}

impl Event {
    const ALL: [Self; 4] = [
        Self::JinjaLogWarning,
        Self::NoNodesForSelectionCriteria,
        Self::NothingToDo,
        Self::UnusedResourceConfigPath,
    ];

    fn name(self) -> String {
        format!("{self:?}")
    }

    pub fn as_error(self, warning: Error) -> Error {
        warning.hint(format!("`{WARNING_OPTIONS}` makes `{}` an error", self.name()))
    }
}

/// What `warn_error_options` makes of a warning.
#[derive(Clone, Copy, PartialEq)]
pub enum Treatment {
    Error,
    Warning,
    /// Shown, but no failure even though every other warning is one.
    Excused,
    Silence,
}

pub struct Flags {
    /// dbt reads its own flags before it can render Jinja.
    own: Option<Yaml>,
    adapters: Fields,
}

impl Flags {
    /// `in_profiles` is `config` in `profiles.yml`, the flags' former place.
    pub fn read(
        in_project: Option<&Yaml>,
        in_profiles: Option<&Yaml>,
        renderer: &Renderer,
        warn: &dyn Fn(&Error),
    ) -> Result<Self> {
        let is_filled = |flags: &&Yaml| flags.entries().next().is_some();
        let own = match (in_project.filter(is_filled), in_profiles.filter(is_filled)) {
            (Some(_), Some(former)) => {
                return Err(former
                    .error("`config` cannot be used together with `flags` in dbt_project.yml")
                    .hint("move its lines to `flags`"));
            }
            (current, former) => current.or(former),
        };
        let mistake = own.and_then(mistyped);
        mistake.iter().for_each(warn);
        Ok(Self {
            own: own.filter(|_| mistake.is_none()).cloned(),
            adapters: in_project.map(|it| Fields::from_yaml(it, renderer)).unwrap_or_default(),
        })
    }

    /// One of dbt's own flags, if it is set.
    fn switch(&self, name: &str) -> Option<bool> {
        match self.own.as_ref()?.get(name)?.kind {
            Kind::Typed(Scalar::Bool(is_on), _) => Some(is_on),
            _ => None,
        }
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.switch(name) == Some(true)
    }

    pub fn is_off(&self, name: &str) -> bool {
        self.switch(name) == Some(false)
    }

    /// A flag of an adapter, which counts as on whenever Python would call its value true.
    pub fn is_on_for_adapter(&self, name: &str) -> Result<bool> {
        Ok(self.adapters.read(name, |flag| flag.value())?.is_some_and(|value| value.is_true()))
    }

    pub fn makes_all_warnings_errors(&self) -> bool {
        self.is_on("warn_error") || self.errors().any(is_everything)
    }

    pub fn treatment(&self, event: Event) -> Treatment {
        let name = event.name();
        let is_it = |item: &Yaml| item.text() == Some(&name);
        if self.listed(&["silence"]).any(is_it) {
            Treatment::Silence
        } else if self.listed(&["warn", "exclude"]).any(is_it) && self.errors().any(is_everything) {
            Treatment::Excused
        } else if self.errors().any(is_it) {
            Treatment::Error
        } else {
            Treatment::Warning
        }
    }

    /// Refuses a warning that is to stop a run, and that dimsnap would not notice. A deprecation
    /// is about how the project is written, and not about the run.
    pub fn check_supported(&self) -> Result<()> {
        let known = Event::ALL.map(Event::name);
        for item in self.errors().filter(|item| !is_everything(item)) {
            let name = item.text().unwrap_or_default();
            if !name.contains("Deprecat") && !known.iter().any(|known| known == name) {
                return Err(item
                    .error(format!(
                        "`{WARNING_OPTIONS}` makes `{name}` an error, and dimsnap has no such warning"
                    ))
                    .suggest(name, &known)
                    .hint(format!("take it off the list; dimsnap has `all`, {}", listed(&known))));
            }
        }
        Ok(())
    }

    fn errors(&self) -> impl Iterator<Item = &Yaml> {
        self.listed(&["error", "include"])
    }

    /// The warnings under these keys of `warn_error_options`.
    fn listed(&self, keys: &'static [&str]) -> impl Iterator<Item = &Yaml> {
        let options = self.own.as_ref().and_then(|own| own.get(WARNING_OPTIONS));
        let lists = keys.iter().filter_map(move |key| options?.get(key));
        lists.flat_map(|list| list.as_list().unwrap_or(std::slice::from_ref(list)))
    }
}

fn is_everything(item: &Yaml) -> bool {
    matches!(item.text(), Some("all" | "*"))
}

/// One flag of the wrong type makes dbt pass over all of them, without a word.
fn mistyped(flags: &Yaml) -> Option<Error> {
    flags.entries().find_map(|(name, value)| {
        let wanted = match value.kind {
            Kind::Null => return None,
            Kind::Typed(Scalar::Integer(_), _) if NUMBERS.contains(&name) => return None,
            _ if NUMBERS.contains(&name) => "a whole number",
            Kind::Typed(Scalar::Bool(_), _) => return None,
            _ => SWITCHES.split(' ').find(|switch| *switch == name).map(|_| "true or false")?,
        };
        let warning =
            value.error(format!("`{name}` is not {wanted}, so dbt's flags are all ignored"));
        Some(warning.hint("write its value without quotes or Jinja"))
    })
}
