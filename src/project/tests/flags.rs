//! dbt's `flags`, and the overrides and settings that dimsnap cannot follow.

use super::*;
use crate::project::TestKind;

fn flagged(flags: &str) -> Sample {
    Sample::new().project(&format!("flags: {{{flags}}}"))
}

fn with_package(sample: Sample) -> Sample {
    let source =
        |schema| format!("sources: [{{name: both, schema: {schema}, tables: [{{name: t}}]}}]");
    let query = "{{ ref('m').identifier }} {{ source('both', 't').schema }}";
    sample
        .file("dbt_packages/p/dbt_project.yml", "name: tools")
        .file("dbt_packages/p/models/m.sql", "{{ config(alias='theirs') }}")
        .file("dbt_packages/p/models/both.yml", &source("theirs"))
        .file("models/m.sql", "{{ config(alias='ours') }}")
        .file("models/both.yml", &source("ours"))
        .file(
            "dbt_packages/p/snapshots/s.sql",
            &format!("{{% snapshot s %}}{{{{ config({CHECK_ALL}) }}}}{query}{{% endsnapshot %}}"),
        )
}

fn empty_macro(name: &str) -> String {
    format!("{{% macro {name}() %}}{{% endmacro %}}")
}

#[test]
fn a_package_refers_to_the_roots_model_and_source_unless_a_flag_is_set() {
    assert_eq!(with_package(Sample::new()).compiled().unwrap(), "ours ours");
    let own_first = with_package(flagged("require_ref_searches_node_package_before_root: true"));
    assert_eq!(own_first.compiled().unwrap(), "theirs theirs");
    assert_eq!(own_first.render("{{ ref('m').identifier }}").unwrap(), "ours");
}

#[test]
fn files_with_a_jinja_extension_count_under_their_flag() {
    let naming = "{% macro generate_schema_name(custom, node) %}elsewhere{% endmacro %}";
    let with_macro = |sample: Sample| sample.file("macros/m.sql.j2", naming).block("s", "", "x");
    assert_eq!(with_macro(Sample::new()).table("s"), r#""memory"."analytics"."s""#);
    let sample = with_macro(flagged("allow_jinja_file_extensions: true"));
    assert_eq!(sample.table("s"), r#""memory"."elsewhere"."s""#);

    let block = format!(
        "{{% snapshot s %}}{{{{ config({CHECK_ALL}) }}}}{{{{ ref('m').name }}}} \
        {{{{ model.fqn | join('/') }}}}{{% endsnapshot %}}"
    );
    let sample = flagged("allow_jinja_file_extensions: yes")
        .file("snapshots/s.sql.jinja", &block)
        .file("models/m.sql.jinja2", "select 1")
        .file("models/m.yml.j2", "models: [{name: m, config: {alias: unread}}]");
    assert_eq!(sample.compiled().unwrap(), "m shop/s.sql/s");
}

#[test]
fn flags_are_read_from_their_former_place_in_the_profiles() {
    let former = |sample: Sample| {
        sample.file("profiles.yml", &format!("{PROFILES}config: {{fail_fast: true}}"))
    };
    assert!(former(Sample::new()).load().has_flag("fail_fast"));
    assert_has(former(flagged("debug: true")).refusal(), &["profiles.yml:6", "together with"]);
}

#[test]
fn one_mistyped_flag_turns_all_off_as_in_dbt_with_a_warning() {
    let sample = flagged("fail_fast: true, use_colors: \"{{ true }}\"");
    assert!(!sample.load().has_flag("fail_fast"));
    assert_has(&logged()[0].1, &["dbt_project.yml:3: `use_colors` is not true or false"]);
    assert!(flagged("fail_fast: true, of_another_adapter: x").load().has_flag("fail_fast"));
}

#[test]
fn the_adapters_flags_reach_their_macros() {
    let template = "{{ dbt.type_float() }} {{ dbt.equals('null', 'null') }}";
    assert_eq!(Sample::new().render(template).unwrap(), "float (null = null)");
    let sample = flagged("duckdb_float_as_double: true, enable_truthy_nulls_equals_macro: true");
    assert_eq!(sample.render(template).unwrap(), "DOUBLE ((null) is not distinct from (null))");
    assert_has(sample.on_postgres().render(template).unwrap(), &["float (("]);
}

#[test]
fn warn_error_options_decide_what_a_warning_does() {
    let warning = |options: &str| {
        let sample = flagged(&format!("warn_error_options: {{{options}}}"));
        let outcome = sample.render("{{ exceptions.warn('odd') }}").map_err(|it| it.to_string());
        let levels = Vec::from_iter(logged().into_iter().map(|(level, _)| level));
        (outcome.err(), levels, sample.load().warnings_are_errors())
    };
    assert_eq!(warning("error: [Deprecations]"), (None, vec![LogLevel::Warning], false));
    let (failure, logged, are_errors) = warning("error: all");
    assert_has(failure.unwrap(), &["odd", "--warn-error makes this an error"]);
    assert_eq!((logged, are_errors), (vec![], true));
    assert_eq!(
        warning("include: '*', exclude: [JinjaLogWarning]"),
        (None, vec![LogLevel::Info], true)
    );
    assert_eq!(warning("silence: [JinjaLogWarning]"), (None, vec![], false));
    assert_has(
        warning("error: [JinjaLogWarning]").0.unwrap(),
        &["odd", "`JinjaLogWarning` an error"],
    );

    let unused = "\nsnapshots: {shop: {gone: {+tags: x}}}";
    for (name, more, select) in [
        ("NoNodesForSelectionCriteria", "", "s tag:none"),
        ("NothingToDo", "", "tag:none"),
        ("UnusedResourceConfigPath", unused, "*"),
    ] {
        let selection = Selection { select: vec![select.into()], ..Selection::default() };
        let selected = |errors: &str| {
            let text = format!("flags: {{warn_error_options: {{error: [{errors}]}}}}{more}");
            Sample::new().project(&text).block("s", "", "x").load().select(&selection)
        };
        assert!(selected("").is_ok());
        assert_has(selected(name).unwrap_err(), &[name]);
    }
}

#[test]
fn a_warning_that_dimsnap_lacks_cannot_be_made_an_error() {
    let listing = |name: &str| {
        flagged(&format!("warn_error_options: {{error: [{name}]}}")).block("s", "", "select 1")
    };
    let sample = listing("SnapshotTimestampWarning");
    assert_has(sample.refusal(), &["dbt_project.yml:3", "`SnapshotTimestampWarning`"]);
    assert!(sample.snapshot("s").is_ok());
    assert_eq!(listing("CustomKeyInConfigDeprecation").compiled().unwrap(), "select 1");
}

#[test]
fn a_packages_materialization_is_refused_only_where_dbt_would_use_it() {
    let with_it = |sample| {
        let text = "{% materialization snapshot, adapter='duckdb' %}{% endmaterialization %}";
        with_package(sample).file("dbt_packages/p/macros/m.sql", text)
    };
    assert_eq!(with_it(Sample::new()).compiled().unwrap(), "ours ours");
    let flag = "require_explicit_package_overrides_for_builtin_materializations: false";
    let sample = with_it(flagged(flag)).file("dbt_packages/p/snapshots/s.sql", "");
    assert_has(
        sample.block("s", "", "x").refusal(),
        &["p/macros/m.sql:1", "materialization_snapshot"],
    );
}

#[test]
fn an_override_is_refused_where_the_snapshot_would_call_it() {
    for (name, config) in [
        ("create_table_as", ""),
        ("duckdb__create_table_as", ""),
        ("default__get_columns_in_relation", ""),
        ("unique_key_is_null", ""),
        ("get_true_sql", ""),
        ("default__equals", "dbt_valid_to_current='9999-12-31'"),
        ("get_list_of_column_names", "hard_deletes='new_record'"),
        ("run_hooks", "post_hook='select 1'"),
        ("get_grant_sql", "grants={'select': ['a']}"),
        ("duckdb__get_create_index_sql", "indexes=[{'columns': ['id']}]"),
    ] {
        let sample = Sample::new().file("macros/m.sql", &empty_macro(name)).block("s", "", "x");
        assert_eq!(sample.compiled().is_ok(), !config.is_empty(), "{name}");
        assert_has(
            sample.block("s", config, "x").refusal(),
            &[&format!("m.sql:1: `{name}` changes")],
        );
    }
}

#[test]
fn settings_that_make_another_table_are_refused() {
    let with = |config| Sample::new().block("s", config, "x");
    assert_has(with("contract={'enforced': true}").refusal(), &["s.sql:2: `contract` changes"]);
    assert_has(with("table_properties='with (a = 1)'").refusal(), &["`table_properties` changes"]);
    assert!(with("contract={'enforced': false}").compiled().is_ok());
    assert!(with("table_properties='with (a = 1)'").on_postgres().compiled().is_ok());
}

#[test]
fn flags_about_tests_are_followed_or_named() {
    let kind = |flags: &str, test: &str| {
        let entry = format!("snapshots: [{{name: s, data_tests: [{{t: {test}}}]}}]");
        let sample = flagged(flags)
            .block("s", "", "x")
            .file("snapshots/s.yml", &entry)
            .file("macros/t.sql", "{% test t(model) %}{{ kwargs }}{% endtest %}");
        let project = sample.load();
        let tests = project.data_tests(&project.snapshot("s").unwrap(), &RenderContext::default());
        match &tests.unwrap()[0].kind {
            TestKind::Singular { query } => format!("Singular {:?}", query.text()),
            other => format!("{other:?}"),
        }
    };
    assert_has(kind("", "{arguments: {a: 1}}"), &["\"{'a': 1}\""]);
    let flag = "require_generic_test_arguments_property: false";
    assert_has(kind(flag, "{arguments: {a: 1}}"), &["{'arguments': {'a': 1}}"]);
    let header = "{config: {sql_header: 'set x = 1;'}}";
    assert_has(kind("", header), &["Singular"]);
    assert_has(
        kind("require_sql_header_in_test_configs: true", header),
        &["Unsupported", "`sql_header`"],
    );
}

#[test]
fn a_failed_start_hook_names_the_flag_that_would_let_dbt_go_on() {
    let text = "flags: {skip_nodes_if_on_run_start_fails: false}\non-run-start: select missing";
    let (project, session) = Sample::new().project(text).connect("select 1");
    let error = project.run_project_hooks(ProjectHook::Start, &[], &session).unwrap_err();
    assert_has(error, &["missing", "`skip_nodes_if_on_run_start_fails: false`"]);
}
