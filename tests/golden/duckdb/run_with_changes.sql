-- 27 statements, as sent by: dimsnap snapshot --now 2001-02-01

set file_search_path = '<folder>/project';

select cast(columns(*) as varchar) from (
select column_name, column_type from (describe (
select *, rowid from "warehouse"."analytics"."items_snapshot"
))
);

select cast(columns(*) as varchar) from (
select column_name, column_type from (describe (
select *, rowid from "warehouse"."analytics"."_dimsnap_log_items_snapshot"
))
);

select cast(columns(*) as varchar) from (
select "format", "version", "parent", "branch", "operation", "committed_at", "run_time", "actor", "message", "inserted", "updated", "deleted", "state", "hash", "expired" from "warehouse"."analytics"."_dimsnap_log_items_snapshot"
where version = (select max(version) from "warehouse"."analytics"."_dimsnap_log_items_snapshot")
    or version = (select max(version) from "warehouse"."analytics"."_dimsnap_log_items_snapshot" where branch = 'main')
    or "format" > 2
);

select cast(columns(*) as varchar) from (
select current_setting('TimeZone')
);

set session TimeZone = 'UTC';

select cast(columns(*) as varchar) from (
select column_name, column_type from (describe (
select *, rowid from "warehouse"."raw"."items"
))
);

begin;

select cast(columns(*) as varchar) from (
select column_name, column_type from (describe (
select *, rowid from "warehouse"."raw"."items"
))
);

select cast(columns(*) as varchar) from (
select column_name, column_type from (describe (
select *, rowid from "warehouse"."analytics"."items_snapshot"
))
);

select cast(columns(*) as varchar) from (
select column_name, column_type from (describe (
select *, rowid from "warehouse"."analytics"."_dimsnap_journal_items_snapshot"
))
);

select cast(columns(*) as varchar) from (
select cast(time as TIMESTAMP) as wall, cast(cast(time as TIMESTAMP WITH TIME ZONE) at time zone 'UTC' as TIMESTAMP) as utc
from (select timestamp '2001-02-01 00:00:00' as time) as clock
);

select cast(columns(*) as varchar) from (
select count(*) as n, sum(coalesce(epoch_us("dbt_valid_from"), 1)) as starts, sum(coalesce(epoch_us("dbt_valid_to"), 1)) as ends, count(case when "dbt_valid_to" is null then 1 end) as live
from "warehouse"."analytics"."items_snapshot" as measured
);

create temporary table "_dimsnap_touched_1" as
with _dimsnap_step_typed as (
    select
        "id",
        "value",
        cast(timestamp '2001-02-01 00:00:00' as TIMESTAMP) as _dimsnap_time,
        cast(timestamp '2001-02-01 00:00:00' as varchar) as _dimsnap_time_text,
        coalesce(cast("id" as varchar), '') as _dimsnap_key_text,
        cast(null as TIMESTAMP) as _dimsnap_first,
        false as _dimsnap_deleted
    from "warehouse"."raw"."items" as source
),
_dimsnap_step_prepared as (
    select *, "id" as _dimsnap_key_1
    from _dimsnap_step_typed as typed
),
_dimsnap_step_source as (
    select _dimsnap_key_1, true as present, _dimsnap_time, _dimsnap_deleted,
        "value" as value_1
    from _dimsnap_step_prepared as prepared
),
_dimsnap_step_current as (
    select "id" as _dimsnap_key_1, false as is_marker, true as in_scope, "dbt_updated_at" as updated_at,
        "value" as value_1
    from "warehouse"."analytics"."items_snapshot" as snapshot
    where "dbt_valid_to" is null
),
_dimsnap_step_compared as (
    select coalesce(source._dimsnap_key_1, target._dimsnap_key_1) as _dimsnap_key_1,
        case
            when source.present is null then case
                    when true then 'delete'
                end
            when source._dimsnap_key_1 is null then 'keyless'
            when target._dimsnap_key_1 is null then 'insert'
            when source.value_1 is distinct from target.value_1 then 'update'
        end as _dimsnap_kind
    from _dimsnap_step_source as source
    full join _dimsnap_step_current as target on source._dimsnap_key_1 = target._dimsnap_key_1
),
_dimsnap_step_touched as (
    select distinct * from _dimsnap_step_compared as compared
    where _dimsnap_kind is not null
)
select * from _dimsnap_step_touched as touched;

select cast(columns(*) as varchar) from (
select _dimsnap_kind, count(*), count(case when not touched._dimsnap_key_1 is null then 1 end) from "temp"."main"."_dimsnap_touched_1" as touched group by _dimsnap_kind
);

create temporary table "_dimsnap_changes_2" as
with _dimsnap_step_versions as (
    select "dbt_scd_id", "id", "dbt_valid_to", rowid as _dimsnap_address,
        "id" as _dimsnap_key_1,
        "dbt_valid_from" as _dimsnap_start,
        "dbt_valid_to" as _dimsnap_end,
        "dbt_valid_to" is null as _dimsnap_current
    from "warehouse"."analytics"."items_snapshot" as snapshot
),
_dimsnap_step_history as (
    select * from _dimsnap_step_versions as candidate
    where exists (select 1 from (select * from "temp"."main"."_dimsnap_touched_1" where _dimsnap_kind in ('insert', 'return', 'update', 'retire', 'fill', 'delete', 'unmark')) as wanted where wanted._dimsnap_key_1 = candidate._dimsnap_key_1)
),
_dimsnap_step_chained as (
    select *,
        lead(_dimsnap_start) over in_order is null as _dimsnap_last,
        not coalesce(
            _dimsnap_start is not null
                and (_dimsnap_current or _dimsnap_end > _dimsnap_start)
                and (lead(_dimsnap_start) over in_order is null
                    or _dimsnap_end <= lead(_dimsnap_start) over in_order)
                and count(*) over (partition by _dimsnap_key_1, "dbt_scd_id") = 1,
            false
        ) as _dimsnap_doubtful
    from _dimsnap_step_history as history
    window in_order as (partition by _dimsnap_key_1 order by _dimsnap_start nulls last)
),
_dimsnap_step_latest as (
    select * from _dimsnap_step_chained as chained
    where _dimsnap_last or _dimsnap_doubtful
),
_dimsnap_step_typed as (
    select
        "id",
        "value",
        cast(timestamp '2001-02-01 00:00:00' as TIMESTAMP) as _dimsnap_time,
        cast(timestamp '2001-02-01 00:00:00' as varchar) as _dimsnap_time_text,
        coalesce(cast("id" as varchar), '') as _dimsnap_key_text,
        cast(null as TIMESTAMP) as _dimsnap_first,
        false as _dimsnap_deleted
    from "warehouse"."raw"."items" as source
),
_dimsnap_step_prepared as (
    select *, "id" as _dimsnap_key_1
    from _dimsnap_step_typed as typed
),
_dimsnap_step_of_touched_keys as (
    select * from _dimsnap_step_prepared as candidate
    where exists (select 1 from (select * from "temp"."main"."_dimsnap_touched_1" where _dimsnap_kind in ('insert', 'return', 'update', 'retire', 'fill')) as wanted where wanted._dimsnap_key_1 = candidate._dimsnap_key_1)
),
_dimsnap_step_joined as (
    select touched._dimsnap_key_1, touched._dimsnap_kind,
        incoming."id", incoming."value",
        incoming._dimsnap_time, incoming._dimsnap_time_text, incoming._dimsnap_key_text, incoming._dimsnap_first,
        past."dbt_scd_id" as _dimsnap_was_1, past."id" as _dimsnap_was_2,
        past."dbt_valid_to" as _dimsnap_stored_end, past._dimsnap_address, past._dimsnap_doubtful,
        past._dimsnap_start as _dimsnap_was_start, past._dimsnap_end as _dimsnap_was_end,
        case when _dimsnap_kind in ('delete', 'unmark') then cast(timestamp '2001-02-01 00:00:00' as TIMESTAMP) else incoming._dimsnap_time end as _dimsnap_wanted,
        case
            when past._dimsnap_current then cast(past._dimsnap_start + interval '1 microseconds' as TIMESTAMP)
            when true then case when cast(past._dimsnap_end as TIMESTAMP) >= past._dimsnap_end then cast(past._dimsnap_end as TIMESTAMP) else cast(cast(past._dimsnap_end as TIMESTAMP) + interval '1 microseconds' as TIMESTAMP) end
        end as _dimsnap_earliest
    from (select * from "temp"."main"."_dimsnap_touched_1" where _dimsnap_kind in ('insert', 'return', 'update', 'retire', 'fill', 'delete', 'unmark')) as touched
    left join _dimsnap_step_latest as past on past._dimsnap_key_1 = touched._dimsnap_key_1
    left join _dimsnap_step_of_touched_keys as incoming on incoming._dimsnap_key_1 = touched._dimsnap_key_1 and not coalesce(past._dimsnap_doubtful, false)
),
_dimsnap_step_effective as (
    select *,
        case
            when _dimsnap_earliest is null then coalesce(_dimsnap_wanted, cast(timestamp '2001-02-01 00:00:00' as TIMESTAMP))
            when _dimsnap_wanted >= _dimsnap_earliest then _dimsnap_wanted
            when cast(timestamp '2001-02-01 00:00:00' as TIMESTAMP) >= _dimsnap_earliest then cast(timestamp '2001-02-01 00:00:00' as TIMESTAMP)
            when true then _dimsnap_earliest
        end as _dimsnap_effective
    from _dimsnap_step_joined as undated
),
_dimsnap_step_dated as (
    select *,
        case
            when _dimsnap_earliest is null and _dimsnap_first < _dimsnap_effective then _dimsnap_first
            else _dimsnap_effective
        end as _dimsnap_start,
        coalesce(_dimsnap_effective <> coalesce(_dimsnap_wanted, cast(timestamp '2001-02-01 00:00:00' as TIMESTAMP)), false) as _dimsnap_moved
    from _dimsnap_step_effective as effective
),
_dimsnap_step_with_ids as (
    select *, md5(_dimsnap_key_text || '|' || coalesce(cast(case when _dimsnap_start = _dimsnap_time then _dimsnap_time_text else cast(cast(_dimsnap_start as TIMESTAMP) as varchar) end as varchar), '')) as _dimsnap_id
    from _dimsnap_step_dated as unnamed
),
_dimsnap_step_sorted as (
    select * from _dimsnap_step_with_ids as unsorted
    order by _dimsnap_key_1
)
select * from _dimsnap_step_sorted as changes;

select cast(columns(*) as varchar) from (
select count(*), count(case when _dimsnap_doubtful then 1 end), count(case when (_dimsnap_was_end > greatest(_dimsnap_was_start, cast(timestamp '2001-02-01 00:00:00' as TIMESTAMP)) + interval '50' year or not (isfinite(_dimsnap_wanted) and isfinite(_dimsnap_start)) or false or _dimsnap_wanted is null or _dimsnap_moved) then 1 end)
from "temp"."main"."_dimsnap_changes_2" as changes
);

select cast(columns(*) as varchar) from (
select sql from duckdb_tables() where lower(database_name) = lower('warehouse') and lower(schema_name) = lower('analytics') and lower(table_name) = lower('items_snapshot')
);

create table "warehouse"."analytics"."_dimsnap_journal_items_snapshot" (
    _dimsnap_version bigint,
    _dimsnap_action varchar,
    "id" INTEGER,
    "value" VARCHAR,
    "dbt_scd_id" VARCHAR,
    "dbt_updated_at" TIMESTAMP,
    "dbt_valid_from" TIMESTAMP,
    "dbt_valid_to" TIMESTAMP
);

select cast(columns(*) as varchar) from (
select *
from (select count(*) as n3, sum(coalesce(epoch_us("dbt_valid_to"), 1)) as a3, sum(coalesce(epoch_us("_dimsnap_new_end"), 1)) as b3 from (
    select
        _dimsnap_was_1 as "dbt_scd_id",
        _dimsnap_was_2 as "id",
        _dimsnap_stored_end as "dbt_valid_to",
        cast(_dimsnap_start as TIMESTAMP) as _dimsnap_new_end,
        _dimsnap_address
    from (select * from "temp"."main"."_dimsnap_changes_2" where _dimsnap_kind in ('return', 'update', 'delete', 'retire', 'unmark')) as changes
) as tallied) as part_3
cross join (select count(*) as n4, sum(coalesce(epoch_us("dbt_valid_from"), 1)) as a4, sum(coalesce(epoch_us("dbt_valid_to"), 1)) as b4 from (
    select
        "id",
        "value",
        cast(case when _dimsnap_id = cast(_dimsnap_was_1 as varchar) then md5(_dimsnap_id) else _dimsnap_id end as VARCHAR) as "dbt_scd_id",
        cast(_dimsnap_time as TIMESTAMP) as "dbt_updated_at",
        cast(_dimsnap_start as TIMESTAMP) as "dbt_valid_from",
        cast(null as TIMESTAMP) as "dbt_valid_to"
    from (select * from "temp"."main"."_dimsnap_changes_2" where _dimsnap_kind in ('insert', 'return', 'update')) as changes
) as tallied) as part_4
);

insert into "warehouse"."analytics"."_dimsnap_journal_items_snapshot" (_dimsnap_version, _dimsnap_action, "id", "dbt_scd_id", "dbt_valid_to")
select 2, 'closed', "id", "dbt_scd_id", "dbt_valid_to"
from (
    select
        _dimsnap_was_1 as "dbt_scd_id",
        _dimsnap_was_2 as "id",
        _dimsnap_stored_end as "dbt_valid_to",
        cast(_dimsnap_start as TIMESTAMP) as _dimsnap_new_end,
        _dimsnap_address
    from (select * from "temp"."main"."_dimsnap_changes_2" where _dimsnap_kind in ('return', 'update', 'delete', 'retire', 'unmark')) as changes
) as journaled
union all
select 2, 'opened', "id", "dbt_scd_id", cast(null as TIMESTAMP)
from (
    select
        "id",
        "value",
        cast(case when _dimsnap_id = cast(_dimsnap_was_1 as varchar) then md5(_dimsnap_id) else _dimsnap_id end as VARCHAR) as "dbt_scd_id",
        cast(_dimsnap_time as TIMESTAMP) as "dbt_updated_at",
        cast(_dimsnap_start as TIMESTAMP) as "dbt_valid_from",
        cast(null as TIMESTAMP) as "dbt_valid_to"
    from (select * from "temp"."main"."_dimsnap_changes_2" where _dimsnap_kind in ('insert', 'return', 'update')) as changes
) as journaled;

update "warehouse"."analytics"."items_snapshot" as existing
set "dbt_valid_to" = closing._dimsnap_new_end
from (
    select
        _dimsnap_was_1 as "dbt_scd_id",
        _dimsnap_was_2 as "id",
        _dimsnap_stored_end as "dbt_valid_to",
        cast(_dimsnap_start as TIMESTAMP) as _dimsnap_new_end,
        _dimsnap_address
    from (select * from "temp"."main"."_dimsnap_changes_2" where _dimsnap_kind in ('return', 'update', 'delete', 'retire', 'unmark')) as changes
) as closing
where existing.rowid = closing._dimsnap_address;

insert into "warehouse"."analytics"."items_snapshot" ("id", "value", "dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to")
select "id", "value", "dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to"
from (
    select
        "id",
        "value",
        cast(case when _dimsnap_id = cast(_dimsnap_was_1 as varchar) then md5(_dimsnap_id) else _dimsnap_id end as VARCHAR) as "dbt_scd_id",
        cast(_dimsnap_time as TIMESTAMP) as "dbt_updated_at",
        cast(_dimsnap_start as TIMESTAMP) as "dbt_valid_from",
        cast(null as TIMESTAMP) as "dbt_valid_to"
    from (select * from "temp"."main"."_dimsnap_changes_2" where _dimsnap_kind in ('insert', 'return', 'update')) as changes
) as opened;

insert into "warehouse"."analytics"."_dimsnap_log_items_snapshot" ("format", "version", "parent", "branch", "operation", "committed_at", "run_time", "actor", "message", "inserted", "updated", "deleted", "state", "hash", "expired")
values (cast('2' as INTEGER), cast('2' as BIGINT), cast('1' as BIGINT), cast('main' as VARCHAR), cast('snapshot' as VARCHAR), cast('<clock>' as TIMESTAMP), cast('2001-02-01 00:00:00' as TIMESTAMP), cast('nightly' as VARCHAR), cast(null as VARCHAR), cast('1' as BIGINT), cast('1' as BIGINT), cast('1' as BIGINT), cast('{"columns":[{"name":"id","type":"INTEGER"},{"name":"value","type":"VARCHAR"},{"name":"dbt_scd_id","type":"VARCHAR"},{"name":"dbt_updated_at","type":"TIMESTAMP"},{"name":"dbt_valid_from","type":"TIMESTAMP"},{"name":"dbt_valid_to","type":"TIMESTAMP"}],"unique_key":["id"],"identity":["dbt_scd_id","id"],"scd_id":"dbt_scd_id","updated_at":"dbt_updated_at","valid_from":"dbt_valid_from","valid_to":"dbt_valid_to","is_deleted":null,"open_ends":[],"rekeyed_at":null,"strategy":"check","dated_by":null,"check_cols":null,"hard_deletes":"invalidate","zone":"UTC","run_instant":"2001-02-01T00:00:00","dormant":[],"mark":null,"observed_from":"2001-01-01T00:00:00","dump":null,"fingerprint":[4,<number>,<number>],"undoable":true,"altered_by_hooks":false,"run_id":"<id>"}' as VARCHAR), cast('<hash>' as VARCHAR), cast('false' as BOOLEAN));

commit;

drop table if exists "temp"."main"."_dimsnap_touched_1";
drop table if exists "temp"."main"."_dimsnap_changes_2";

insert into "warehouse"."analytics"."_dimsnap_runs_items_snapshot" ("run_id", "started_at", "seconds", "operation", "branch", "status", "version", "inserted", "updated", "deleted", "unchanged", "warnings", "run_time", "compared")
values (cast('<id>' as VARCHAR), cast('<clock>' as TIMESTAMP), cast('<fraction>' as DOUBLE), cast('snapshot' as VARCHAR), cast('main' as VARCHAR), cast('success' as VARCHAR), cast('2' as BIGINT), cast('1' as BIGINT), cast('1' as BIGINT), cast('1' as BIGINT), cast('0' as BIGINT), cast('0' as BIGINT), cast('2001-02-01 00:00:00' as TIMESTAMP), cast(null as VARCHAR));
