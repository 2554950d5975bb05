# What the emulators do not play, and why. `scenarios` are in tests/scenarios, and `cases` in
# tests/conformance/cases. A scenario that names its `engines` is not played on them either, nor is
# a step that is marked `not_on_trino`.

# What dimsnap refuses on these warehouses.

- because: They keep deleted rows out of reach, so `forget` is refused.
  engines: [snowflake, bigquery]
  scenarios:
    - erasure
    - change_log::forget
    - versions::across_a_changed_key
    - versions::forget_after_a_new_key
    - versions::forget_an_expression_key
    - versions::forget_behind_another_writer

- because: A table and its journal cannot be altered at once, so `rename --column` is refused.
  engines: [snowflake, bigquery]
  scenarios:
    - change_log::a_joined_column
    - rename::a_column
    - rename::a_name_comes_back
    - rename::a_name_that_is_also_a_type
    - rename::after_a_rollback
    - rename::after_the_run
    - rename::key_and_meta_columns

- because: Run times are in UTC, as under dbt, and another zone is refused.
  engines: [snowflake, bigquery]
  scenarios:
    - clock::autumn_clock_change
    - clock::hook_sets_the_zone
    - clock::iso_text_when_clocks_go_back
    - clock::timezone_setting
    - clock::zone_changes_under_a_sentinel
    - clock::zone_is_recorded
    - types::skipped_wall_time
    - widening::time_that_the_zone_skips

- because: The warehouse has no BLAKE3, so the setting is refused.
  engines: [snowflake, bigquery]
  scenarios: [settings::blake3_ids]

- because: The warehouse has no such change of a column's type, so the run is refused.
  engines: [snowflake, bigquery]
  scenarios:
    - types::date_to_timestamp
    - types::integer_to_text
    - types::key_to_text
    - types::timestamp_to_timestamptz
    - types::widened_to_text_and_back
    - types::widened_twice
    - widening::zone_changes_afterwards

- because: Snowflake cannot change the scale of a number, so the run is refused.
  engines: [snowflake]
  scenarios: [types::integer_to_decimal, types::more_decimals, versions::rollback_across_columns]

- because: BigQuery cannot move a table to another dataset, so that is refused.
  engines: [bigquery]
  scenarios: [rename::a_long_name, rename::the_table]

# What differs on these warehouses.

- because: Hooks run outside the commit, so what they change is a commit of its own.
  engines: [snowflake, bigquery]
  scenarios:
    - columns::column_of_a_hook
    - failures::hook_query_commits
    - failures::post_hook
    - writers::post_hook_is_no_other_writer

- because: The warehouse has no indexes, infinite times, escape strings, or times in whole seconds.
  engines: [snowflake, bigquery]
  scenarios:
    - clock::coarse_timestamp
    - clock::infinite_time
    - types::indexed_column
    - versions::sql_leaves_the_rest_alone
    - versions::unique_indexes
    - versions::unusual_types

- because: The warehouse cannot tell cheaply that the table is unchanged, so every run compares.
  engines: [snowflake, bigquery]
  scenarios: [settings::an_unchanged_file]

- because: The clock rule steps by a millisecond, since Snowflake's ids tell no finer times apart.
  engines: [snowflake]
  scenarios:
    - clock::future_row_is_deleted
    - clock::same_run_time
    - verify::repair_keeps_what_it_removes
    - verify::repair_leaves_no_hole

- because: BigQuery's numbers have nine decimals or none, and the scenario expects another scale.
  engines: [bigquery]
  scenarios:
    - correct::what_is_refused
    - point_in_time::spells
    - types::integer_to_decimal
    - versions::rollback_across_columns

- because: BigQuery has no `::` for a cast.
  engines: [bigquery]
  cases: [timestamp_expression]

- because: BigQuery reads a key in double quotes as a text, which dimsnap then finds repeated.
  engines: [bigquery]
  cases: [key_mixed_case]

- because: BigQuery cannot narrow a column.
  engines: [bigquery]
  scenarios: [writers::hook_narrows_a_column]

- because: BigQuery allows no quotes or semicolons in names.
  engines: [bigquery]
  scenarios: [hostile::column_names, hostile::table_names]

# What the emulators get wrong.

- because: The emulator stores a narrower number than it reports, and then overflows.
  engines: [snowflake, bigquery]
  scenarios: [types::integer_to_bigint, versions::branch_with_new_column]

- because: The emulator stores fewer decimals than it reports, and then rounds.
  engines: [bigquery]
  scenarios: [types::more_decimals, widening::real_meets_a_long_decimal]

- because: The emulator cannot describe arrays or short numbers.
  engines: [snowflake]
  scenarios:
    - columns::json_and_new_array
    - widening::real_meets_a_long_decimal
    - widening::two_ways_to_one_type

- because: BigQuery has no `generate_series`, which the scenario's query calls.
  engines: [bigquery]
  scenarios: [columns::volatile_query]

- because: The emulator's `random()` overflows.
  engines: [snowflake]
  scenarios: [columns::volatile_query]

- because: The emulator does not escape a column's name in its own catalogue.
  engines: [snowflake]
  scenarios: [hostile::column_names]

- because: The emulator cannot describe a UUID, so dbt fails too.
  engines: [snowflake]
  cases: [types_uuid_json_arrays]

- because: dbt adds a column through an API call that the emulator does not apply, and then fails.
  engines: [bigquery]
  cases: [column_added_checked, column_added_unchecked, quoted_column_names]

- because: The emulator loses a table whose name has capitals, so dbt fails too.
  engines: [bigquery]
  cases: [schema_and_alias]

- because: >-
    The emulator's ids tell microseconds apart, and Snowflake's do not. So dimsnap dates a change
    within one millisecond by the clock rule.
  engines: [snowflake]
  cases: [timestamp_fractional]
