//! Jinja as dbt projects write it. Each expected text is what dbt renders.

use super::*;

/// Each test renders a template in a project that has the given macros.
macro_rules! idioms {
    ($($name:ident: $macros:expr, $template:expr => $expected:expr;)*) => {$(
        #[test]
        fn $name() {
            let sample = Sample::new().file("macros/m.sql", $macros);
            assert_eq!(sample.render($template).unwrap(), $expected);
        }
    )*};
}

idioms! {
    return_gives_a_value_and_leaves_the_macro:
        "{% macro m() %}a{% for i in [1, 2] %}{{ return([i]) }}{% endfor %}b{% endmacro %}",
        "{{ m() + [5] }}" => "[1, 5]";
    return_leaves_only_the_innermost_of_recursive_calls:
        "{% macro f(n) %}{% if n < 2 %}{{ return(1) }}{% endif %}{{ return(n * f(n - 1)) }}{% endmacro %}",
        "{{ f(5) }}" => "120";
    do_takes_any_expression: "", "{% set l = [] %}{% do l.append(1) if true %}{% do l %}{{ l }}" => "[1]";
    a_list_grows_inside_a_loop:
        "", "{% set l = [] %}{% for c in 'ab' %}{% set _ = l.append(c) %}{% endfor %}{{ l | join('+') }}" => "a+b";
    list_methods:
        "", "{% set l = 'c,a'.split(',') %}{% do l.extend(['b']) %}{% do l.insert(0, 'z') %}{% do l.remove('c') %}\
        {% do l.sort() %}{{ l.pop() }} {{ l }} {{ l.index('b') }} {{ l[-1] }} {{ l[:1] }}" => "z ['a', 'b'] 1 b ['a']";
    a_macro_changes_its_callers_list:
        "{% macro add(l) %}{% do l.append(2) %}{% endmacro %}", "{% set l = [1] %}{{ add(l) }}{{ l }}" => "[1, 2]";
    dict_methods:
        "", "{% set d = {'a': []} %}{% do d.update({'b': 1}, c=2) %}{% do d['a'].append(0) %}{% do d.pop('b') %}\
        {% do d.setdefault('e', []).append(3) %}{{ d }} {{ d.get('x') }} {% for k, v in d.items() %}{{ k }}{% endfor %}"
        => "{'a': [0], 'c': 2, 'e': [3]} None ace";
    a_copy_is_independent:
        "", "{% set a = {'x': 1} %}{% set b = a.copy() %}{% do b.update(y=2) %}{{ a }} {{ b | length }}" => "{'x': 1} 2";
    a_namespace_holds_a_list:
        "", "{% set ns = namespace(l=[], n=0) %}{% for i in [1, 2] %}{% do ns.l.append(i) %}{% set ns.n = ns.n + i %}{% endfor %}\
        {{ ns.l }} {{ ns.n }}" => "[1, 2] 3";
    varargs_and_kwargs:
        "{% macro m(a) %}{{ a }} {{ varargs | list }} {{ kwargs }}{% endmacro %}",
        "{{ m(1, 2, 3, x=4) }} {{ m(a=1) }}" => "1 [2, 3] {'x': 4} 1 [] {}";
    a_default_uses_an_earlier_parameter: "{% macro m(a, b=a ~ '!') %}{{ b }}{% endmacro %}", "{{ m('x') }}" => "x!";
    a_call_block_reaches_a_macro_in_another_file:
        "{% macro twice() %}{{ caller(1) }}{{ caller(2) }}{% endmacro %}", "{% call(n) twice() %}<{{ n }}>{% endcall %}" => "<1><2>";
    string_methods:
        "", "{{ 'a_b_c'.rsplit('_', 1) }} {{ '7'.zfill(3) }} {{ '{}-{x}'.format(1, x=2) }} {{ 'stg_a'.removeprefix('stg_').upper() }} \
        {{ 'a.b'.partition('.')[2] }} {{ 'ab'.startswith(('x', 'a')) }}" => "['a_b', 'c'] 007 1-2 A b True";
    percent_formatting: "", "{{ '%s=%03d' % ('a', 7) }} {{ 'x%s' % 1 ~ 'y' }} {{ -7 % 3 }}" => "a=007 x1y 2";
    arithmetic_keeps_its_precedence:
        "", "{{ 10 - 2 - 3 }} {{ 1 + 2 * 3 % 4 }} {{ -1 + 3 if 2 - 2 == 0 else 0 }} {{ [1, 2][2 - 1] + 'ab' | length }} {{ 1e-1 + 1.5 }} \
        {{ {'a': 1 + 1}.a - -1 }} {{ not 1 - 1 }}" => "5 3 2 4 1.6 3 True";
    none_and_booleans_print_as_in_python: "", "{{ none }} {{ true }} {{ missing }}|" => "None True |";
    filters_as_in_jinja:
        "", "{{ 'x' | int }} {{ '4.7' | int }} {{ 'x' | int(9) }} {{ missing | length }} {{ [{'n': 1}, {'n': 2}] | join(',', attribute='n') }} \
        {{ 'a' is sequence }} {{ none is iterable }} {{ 5 | replace(5, 6) }} {{ 'aaa' | replace('a', 'b', 1) }} {{ none | trim }}"
        => "0 4 9 0 1,2 True False 6 baa None";
    as_bool_converts_nothing_in_sql: "", "{{ 'yes' if 'false' | as_bool }} {{ '05' | as_number }}" => "yes 05";
    json_and_yaml:
        "", "{{ tojson({'b': [1, none], 'a': 'é'}) }} {{ fromjson('{\"a\": 2}').a }} {{ fromyaml('a: [x]').a[0] }} {{ fromjson('{', 0) }}"
        => r#"{"b": [1, null], "a": "\u00e9"} 2 x 0"#;
    local_md5_zip_and_set:
        "", "{{ local_md5('a') }} {{ zip([1, 2], 'ab') | list }} {{ set([1, 1]) | length }}"
        => "0cc175b9c0f1b6a831c399e269772661 [(1, 'a'), (2, 'b')] 1";
    dates_and_time_deltas:
        "", "{% set dt = modules.datetime %}{% set d = dt.date(2024, 3, 1) - dt.timedelta(days=1) %}{{ d }} {{ d.strftime('%Y%m%d') }} \
        {{ dt.datetime.strptime('2024-01-02', '%Y-%m-%d') + dt.timedelta(hours=1.5) }} {{ (d - dt.date(2024, 1, 1)).days }} {{ d < dt.date.today() }}"
        => "2024-02-29 20240229 2024-01-02 01:30:00 59 True";
    time_zones:
        "", "{% set t = modules.datetime.datetime(2024, 7, 1, 12, tzinfo=modules.pytz.utc) %}\
        {{ t.astimezone(modules.pytz.timezone('Asia/Yekaterinburg')).isoformat() }} {{ run_started_at.strftime('%z') }}"
        => "2024-07-01T17:00:00+05:00 +0000";
    regular_expressions:
        "", r"{% set re = modules.re %}{{ re.sub('(a)(\d)', '\\2\\1', 'a1 a2') }} {{ re.match('b', 'ab') }} {{ re.search('A(.)', 'xab', re.I).group(1) }} {{ re.findall('\d', 'a1b2') }}"
        => "1a 2a None b ['1', '2']";
    raw_blocks_and_comments_are_left_alone: "", "{% raw %}{{ a + b }}{% endraw %}{# {{ it's #} '{ x }'" => "{{ a + b }} '{ x }'";
    dispatch_prefers_the_adapters_macro:
        "{% macro m() %}{{ adapter.dispatch('m')() }} {{ adapter.dispatch('n', 'shop')(1) }}{% endmacro %}\
        {% macro default__m() %}any{% endmacro %}{% macro duckdb__m() %}duck{% endmacro %}{% macro default__n(x) %}n{{ x }}{% endmacro %}",
        "{{ m() }}" => "duck n1";
    a_project_overrides_a_cross_database_macro:
        "{% macro default__type_string() %}varchar(9){% endmacro %}", "{{ dbt.type_string() }} {{ type_int() }}" => "varchar(9) integer";
    a_macro_is_called_through_its_projects_name_or_the_context:
        "{% macro m() %}x{% endmacro %}", "{{ shop.m() }}{{ context['m']() }}{{ context.get('m')() }} {{ m is defined }} {{ n is defined }}" => "xxx True False";
    source_is_overridden_through_builtins:
        "{% macro source(a, b) %}{{ return(builtins.source(a, b).include(database=false)) }}{% endmacro %}",
        "{{ source('raw', 'bikes') }} {{ source('raw', 'bikes').identifier }}" => r#""raw"."bikes" bikes"#;
    relations_are_created_and_changed:
        "", "{% set r = api.Relation.create(schema='a', identifier='b') %}{{ r }} {{ r.incorporate(path={'identifier': 'c'}).quote(schema=false) }} \
        {{ adapter.quote('x') }} {{ r.database }} {{ r | string | replace('\"', '') }} {{ r | lower }}" => r#""a"."b" a."c" "x" None a.b "a"."b""#;
    a_relation_passes_for_a_mapping:
        "", "{% set r = source('raw', 'bikes') %}{{ r is mapping and r.get('metadata', {}).get('type').endswith('Relation') }} {{ 'r' is mapping }}" => "True False";
    a_no_break_space_is_a_blank: "", "{{\u{a0}1\u{a0}~ 2\u{a0}}}" => "12";
    a_broken_macro_does_not_stop_its_neighbours:
        "{% macro bad() %}{{ f( }}{% if %}{% endmacro %}{% macro good() %}ok{% endmacro %}", "{{ good() }}" => "ok";
    target_and_flags: "", "{{ target.name }} {{ target.type }} {{ target.database }} {{ flags.WHICH }} {{ execute }} {{ invocation_id | length }}"
        => "dev duckdb memory snapshot True 36";
    surrogate_keys_without_dbt_utils:
        "", "{{ dbt_utils.generate_surrogate_key(['a', 'b']) }} {{ dbt_utils.surrogate_key('a') }}"
        => "md5(cast(coalesce(cast(a as TEXT), '_dbt_utils_surrogate_key_null_') || '-' || coalesce(cast(b as TEXT), '_dbt_utils_surrogate_key_null_') as TEXT)) \
            md5(cast(coalesce(cast(a as TEXT), '') as TEXT))";
}

#[test]
fn config_takes_a_macros_dict() {
    let macros = "{% macro usual(key) %}{{ return({'unique_key': key, 'strategy': 'timestamp', 'updated_at': 'at'}) }}{% endmacro %}";
    let block = "{% snapshot s %}{{ config(alias='t', **usual('k')) }} select '{{ model.name }} {{ config.get('updated_at') }}', {{ this }}{% endsnapshot %}";
    let sample = Sample::new().file("macros/m.sql", macros).file("snapshots/x.sql", block);
    assert_eq!(sample.snapshot("s").unwrap().definition.key, ["k"]);
    assert_eq!(sample.compiled().unwrap(), r#"select 's at', "memory"."analytics"."t""#);
}

#[test]
fn variables_come_from_the_command_line_then_the_project() {
    let sample = Sample::new()
        .project(
            "vars:\n  a: 1\n  b: 1\n  shop: {b: 2}\n  from: \"{{ source('raw', 'docks') }}\"\n",
        )
        .file("vars.yml", "vars: {c: [x]}")
        .with(|options| options.vars = Some("{a: yes}".into()));
    let rendered = sample.render(
        "{{ var('a') }} {{ var('b') }} {{ var('c')[0] }} {{ var('d', 4) }} {{ var('from') }}",
    );
    assert_eq!(rendered.unwrap(), r#"True 2 x 4 "memory"."raw"."docks""#);
    assert_has(
        sample.render("{{ var('form') }}").unwrap_err(),
        &["`form` is not set", "did you mean `from`?"],
    );
}

#[test]
fn log_and_warn_speak_once() {
    let sample = Sample::new().block(
        "s",
        "",
        "{{ log('a') }}{{ log('b', info=true) }}{{ exceptions.warn('c') }} select 1",
    );
    assert_eq!(sample.compiled().unwrap(), "select 1");
    assert_eq!(
        logged(),
        [
            (LogLevel::Debug, "a".into()),
            (LogLevel::Info, "b".into()),
            (LogLevel::Warning, "c".into())
        ]
    );
}

#[test]
fn templates_query_the_warehouse() {
    let sample = Sample::new();
    let (project, session) = sample.connect(
        "create schema raw; create table raw.bikes as select 1 as id, 'a' as \"Dock\", date '2024-01-02' as day, 1.5 as kg",
    );
    let render = |template| {
        squeezed(&project.render_query(template, &RenderContext::with_session(&session)).unwrap())
    };
    let run_query = "{% set t = run_query('select * from raw.bikes') %}{{ t.columns[0].values()[0] + 1 }} {{ t.rows[0]['Dock'] }} \
        {% for row in t %}{{ row.day.year }} {{ row[3] * 2 }}{% endfor %} {{ t | length }} {{ t.column_names[1] }}";
    assert_eq!(render(run_query), "2 a 2024 3.0 1 Dock");
    assert_eq!(
        render(
            "{% call statement('n', fetch_result=true) %}select {{ 6 * 7 }}{% endcall %}{{ load_result('n')['data'][0][0] }}"
        ),
        "42"
    );
    let get_relation = "{{ adapter.get_relation(target.database, 'raw', 'bikes').is_table }} {{ load_relation(source('raw', 'docks')) }}";
    assert_eq!(render(get_relation), "True None");
    assert_eq!(
        render(
            "{{ adapter.get_columns_in_relation(source('raw', 'bikes')) | map(attribute='dtype') | first }}"
        ),
        "INTEGER"
    );
    assert_eq!(
        render("{{ dbt_utils.star(source('raw', 'bikes'), except=['DAY', 'kg'], prefix='b_') }}"),
        r#""id" as "b_id", "Dock" as "b_Dock""#
    );
}

#[test]
fn cross_database_macros_give_dbts_values() {
    let sample = Sample::new();
    let (project, session) = sample.connect("select 1");
    let template = "select {{ dbt.dateadd('quarter', 1, \"date '2024-01-31'\") }}::date, {{ dbt.last_day(\"date '2024-02-10'\", 'quarter') }}, \
        {{ dbt.datediff(\"'2024-01-06'\", \"'2024-01-07'\", 'week') }}, {{ dbt.datediff(\"'2023-12-31'\", \"'2024-01-01'\", 'year') }}, \
        {{ dbt.datediff(\"'2024-01-10'\", \"'2024-01-03'\", 'week') }}, \
        {{ dbt.split_part(\"'a-b'\", \"'-'\", -1) }}, {{ dbt.safe_cast(\"'x'\", dbt.type_int()) }}, {{ dbt.listagg(\"'a'\", limit_num=1) }}";
    let query = project.render_query(template, &RenderContext::default()).unwrap();
    let row: Vec<_> = session
        .rows(&Sql::raw(&query))
        .unwrap()
        .remove(0)
        .into_iter()
        .map(Option::unwrap_or_default)
        .collect();
    assert_eq!(row, ["2024-04-30", "2024-03-31", "1", "1", "-2", "b", "", "a"]);
}

#[test]
fn an_error_points_into_the_macro_that_has_it() {
    let macros = "\n\n{% macro m() %}\n{{ exceptions.raise_compiler_error('no way') }}{% endmacro %}\n{% macro n() %}\n{{ 1 + }}{% endmacro %}";
    let sample = |query| Sample::new().file("macros/m.sql", macros).block("s", "", query).refusal();
    assert_has(sample("select {{ m() }}"), &["macros/m.sql:4: no way"]);
    assert_has(sample("select {{ n() }}"), &["macros/m.sql:6: invalid Jinja"]);
    assert_has(sample("select\n{{ m(1) }}"), &["snapshots/s.sql:4: in `m`: too many arguments"]);
    assert_has(
        sample("select\n{{ dbt.datediff(1) }} {{ nope() }}"),
        &["snapshots/s.sql:4:", "`nope`"],
    );
    assert_has(
        sample("select {{ dbt_utils.pivot() }}"),
        &["s.sql:3:", "`dbt_utils.pivot`", "dbt deps"],
    );
    assert_has(sample("select {{ audit.compare() }}"), &["s.sql:3:", "`audit`"]);
    assert_has(sample("select {{ graph.get('metrics').values() }}"), &["`graph.metrics`"]);
    assert_has(sample("select {{ adapter.rename_relation() }}"), &["`adapter.rename_relation`"]);
}

#[test]
fn model_and_graph_describe_nodes() {
    let properties = "snapshots:\n  - name: s\n    columns: [{name: id, description: Key}]\n";
    let query = "{{ ref('m').name }} {% if execute %}{{ model.columns.id.description }} {{ model.depends_on.nodes }} \
        {{ graph.nodes.values() | selectattr('resource_type', '==', 'model') | map(attribute='alias') | list }} \
        {{ graph.sources.values() | map(attribute='name') | list }}{% endif %}";
    let sample = Sample::new()
        .file("models/m.sql", "{{ config(alias='n') }}")
        .file("models/p.yml", properties);
    assert_eq!(
        sample.block("s", "", query).compiled().unwrap(),
        "n Key ['model.shop.m'] ['n'] ['bikes', 'docks']"
    );
}
