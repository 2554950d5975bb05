{# Stand-ins for the parts of dbt_utils that snapshots use, for when the package is not installed.
   They give the same values as the package does. #}

{% macro hash_of_parts(parts, null_text) -%}
{%- set texts = [] -%}
{%- for part in parts -%}
{%- do texts.append("coalesce(cast(%s as %s), '%s')" % (part, dbt.type_string(), null_text)) -%}
{%- endfor -%}
{{ dbt.hash(texts | join(" || '-' || ")) }}
{%- endmacro %}

{% macro default__generate_surrogate_key(field_list) -%}
{%- set nulls_are_empty = var('surrogate_key_treat_nulls_as_empty_strings', false) -%}
{{ dbt_utils.hash_of_parts(field_list, '' if nulls_are_empty else '_dbt_utils_surrogate_key_null_') }}
{%- endmacro %}

{% macro default__surrogate_key(field_list) -%}
{{ dbt_utils.hash_of_parts([field_list] + varargs | list if field_list is string else field_list, '') }}
{%- endmacro %}

{% macro default__get_filtered_columns_in_relation(from, except=[]) %}
{% if from.is_cte %}
{% do exceptions.raise_compiler_error('the columns of an ephemeral model cannot be listed') %}
{% endif %}
{% set unwanted = except | map('lower') | list %}
{% set names = [] %}
{% for column in adapter.get_columns_in_relation(from) if column.name | lower not in unwanted %}
{% do names.append(column.name) %}
{% endfor %}
{% do return(names) %}
{% endmacro %}

{% macro default__star(from, relation_alias=false, except=[], prefix='', suffix='', quote_identifiers=true) -%}
{%- set names = dbt_utils.get_filtered_columns_in_relation(from, except) -%}
{%- if not names and execute and flags.WHICH != 'compile' -%}
{%- do exceptions.raise_compiler_error('%s does not exist, or has no columns left to select' % (from,)) -%}
{%- endif -%}
{%- for name in names -%}
{%- set renamed = prefix ~ name ~ suffix -%}
{{ relation_alias ~ '.' if relation_alias }}{{ adapter.quote(name) if quote_identifiers else name }}
{%- if renamed != name %} as {{ adapter.quote(renamed) if quote_identifiers else renamed }}{% endif -%}
{{ ',\n  ' if not loop.last }}
{%- else -%}
*
{%- endfor -%}
{%- endmacro %}
