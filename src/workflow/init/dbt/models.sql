{#- Macros for models. Each takes a snapshot's name, and gives plain SQL.
    A `time` is a SQL expression, a date or datetime, or text such as '2026-04-15 18:00'. -#}

{#- The current rows:  from {{ dimsnap_current('couriers_snapshot') }} as couriers -#}
{% macro dimsnap_current(snapshot) -%}
  {%- set shape = dimsnap_shape(snapshot) -%}
  (select * from {{ ref(snapshot) }} where {{ shape.is_current }}{{ shape.and_unmarked }})
{%- endmacro %}

{#- The rows valid at a time:  from {{ dimsnap_as_of('couriers_snapshot', '2026-04-15') }} as couriers -#}
{% macro dimsnap_as_of(snapshot, time) -%}
  (select * from {{ ref(snapshot) }} where {{ dimsnap_valid_at(snapshot, time) }})
{%- endmacro %}

{#- The condition that a row of the snapshot, read as `alias`, is valid at a time. -#}
{% macro dimsnap_valid_at(snapshot, time, alias=none) -%}
  {%- set shape = dimsnap_shape(snapshot, alias) -%}
  {%- set time = dimsnap_time(time) -%}
  ({{ shape.start }} <= {{ time }} and ({{ shape.is_current }} or {{ shape.end }} > {{ time }}){{ shape.and_unmarked }})
{%- endmacro %}

{#- Each fact with its one version:
    left join {{ dimsnap_join('couriers_snapshot', 'c', {'id': 'd.courier_id'}, 'd.delivered_at') }} -#}
{% macro dimsnap_join(snapshot, alias, on, time) -%}
  {%- set shape = dimsnap_shape(snapshot) -%}
  {%- if on is not mapping or not on -%}
    {%- do exceptions.raise_compiler_error("dimsnap_join: `on` must give each key column of `" ~ snapshot ~ "` its value, as in {'id': 'facts.courier_id'}") -%}
  {%- endif -%}
  {%- set paired = on | map('replace', '"', '') | map('lower') | list -%}
  {%- for part in shape.key if modules.re.match('(\\w+|"[^"]+")$', part) and part | replace('"', '') | lower not in paired -%}
    {%- do exceptions.raise_compiler_error('dimsnap_join: `on` must cover the whole key of `' ~ snapshot ~ '`, or a fact could match several rows: add `' ~ part ~ '`') -%}
  {%- endfor -%}
  {#- Where versions overlap, each gives way to the next. -#}
  (
    select *, lead({{ shape.start }}) over (
      partition by {{ shape.key | join(', ') }}
      order by {{ shape.start }}, case when not {{ shape.is_current }} then {{ shape.end }} end nulls last
    ) as _dimsnap_next
    from {{ ref(snapshot) }}
    where {{ shape.is_current }} or {{ shape.start }} < {{ shape.end }}
  ) as {{ alias }}
  on {% for column, value in on.items() -%}
    {%- set own, theirs = alias ~ '.' ~ column, '(' ~ value ~ ')' -%}
    {%- if on | length == 1 -%}
      {{ own }} = {{ theirs }}
    {%- elif target.type == 'postgres' -%}
      {#- It cannot hash `is not distinct from`. Arrays match NULLs too, and `case` gives both one type. -#}
      array[case when true then {{ own }} else {{ theirs }} end] = array[case when false then {{ own }} else {{ theirs }} end]
    {%- elif target.type == 'bigquery' -%}
      {#- An outer join needs an equality between its sides. -#}
      to_json_string({{ own }}) = to_json_string({{ theirs }})
    {%- elif target.type == 'trino' -%}
      {#- From the bare test it makes a dynamic filter, which can drop rows that match by a NULL. -#}
      ({{ own }} is not distinct from {{ theirs }} or ({{ own }} is null and {{ theirs }} is null))
    {%- else -%}
      ({{ own }} is not distinct from {{ theirs }})
    {%- endif %}
  and {% endfor %}{{ dimsnap_valid_at(snapshot, time, alias) }}
  and coalesce({{ dimsnap_time(time) }} < {{ alias }}._dimsnap_next, true)
{% endmacro %}

{#- The rest serves the macros above. -#}

{% macro dimsnap_shape(snapshot, alias=none) %}
  {% if snapshot is not string %}
    {% do exceptions.raise_compiler_error("dimsnap's macros take a snapshot's name, such as 'couriers_snapshot', without ref()") %}
  {% endif %}
  {% do ref(snapshot) %}
  {% set settings = dimsnap_config(snapshot) if execute else {} %}
  {% set names = settings.get('snapshot_meta_column_names') or {} %}
  {% set prefix = alias ~ '.' if alias else '' %}
  {% set end = prefix ~ (names.get('dbt_valid_to') or 'dbt_valid_to') %}
  {% set marker = prefix ~ (names.get('dbt_is_deleted') or 'dbt_is_deleted') %}
  {% set open_end = settings.get('dbt_valid_to_current') %}
  {% set key = settings.get('unique_key') or [] %}
  {% do return({
    'key': [key] if key is string else key,
    'start': prefix ~ (names.get('dbt_valid_from') or 'dbt_valid_from'),
    'end': end,
    'is_current': '(' ~ end ~ ' is null' ~ (' or ' ~ end ~ ' = ' ~ dimsnap_time(open_end) if open_end else '') ~ ')',
    'and_unmarked': ' and coalesce(cast(' ~ marker ~ ' as ' ~ ('string' if target.type == 'bigquery' else 'varchar') ~ "), '') not in ('True', 'true')"
      if settings.get('hard_deletes') == 'new_record' else ''
  }) %}
{% endmacro %}

{% macro dimsnap_config(snapshot) %}
  {% set nodes = graph.nodes %}
  {% if not nodes %}
    {% do exceptions.raise_compiler_error('dbt hides the config of `' ~ snapshot ~ '` from a unit test: give it there as `overrides: {macros: {dimsnap_config: {unique_key: id}}}`') %}
  {% endif %}
  {% set found = [] %}
  {% for id in nodes if id.startswith('snapshot.') and id.endswith('.' ~ snapshot) %}
    {% do found.append(nodes[id]) %}
  {% else %}
    {% do exceptions.raise_compiler_error('`' ~ snapshot ~ "` is not a snapshot, and dimsnap's macros read only snapshots") %}
  {% endfor %}
  {#- Packages may share a name, but not a table. -#}
  {% set table = ref(snapshot) %}
  {% set same = found | selectattr('schema', '==', table.schema) | selectattr('alias', '==', table.identifier) | list %}
  {% do return((same or found)[0].config) %}
{% endmacro %}

{% macro dimsnap_time(time) %}
  {% set text = time | string | trim %}
  {% if time is undefined or time is none or not text %}
    {% do exceptions.raise_compiler_error("dimsnap's macros need a time, such as '2026-04-15' or a column") %}
  {% endif %}
  {% set parts = modules.re.match("'?(\\d{4}-\\d\\d-\\d\\d)(?:[T ](\\d\\d:\\d\\d)(:[\\d.]+)? ?(Z|[+-][\\d:]+)?)?'?$", text) %}
  {% if not parts %}{% do return('(' ~ text ~ ')') %}{% endif %}
  {% set day, minute, second, offset = parts.groups() %}
  {% set text = "'" ~ day ~ ' ' ~ (minute or '00:00') ~ (second or ':00') ~ (offset or '') | replace('Z', '+00:00') ~ "'" %}
  {#- There a bare literal compares with a TIMESTAMP and with a DATETIME. -#}
  {% if target.type == 'bigquery' %}{% do return(text) %}{% endif %}
  {% if target.type == 'snowflake' %}{% do return(text ~ ('::timestamp_tz' if offset else '::timestamp_ntz')) %}{% endif %}
  {% do return(('timestamptz ' if offset and target.type != 'trino' else 'timestamp ') ~ text) %}
{% endmacro %}
