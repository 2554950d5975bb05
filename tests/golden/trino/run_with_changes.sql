-- 17 statements, as sent by: dimsnap snapshot --now 2001-02-01

select connector_name from system.metadata.catalogs where catalog_name = 'iceberg';

create table "iceberg"."analytics"."_dimsnap_tmp_d4fa100a7829_<connection>_lease" (held boolean) comment 'dimsnap holds this lease; renewed at <number>';

select table_name from "iceberg".information_schema.tables where table_schema = 'analytics';

select "format", "version", "parent", "branch", "operation", "committed_at", "run_time", "actor", "message", "inserted", "updated", "deleted", "state", "hash", "expired" from "iceberg"."analytics"."_dimsnap_log_items_snapshot"
where version = (select max(version) from "iceberg"."analytics"."_dimsnap_log_items_snapshot")
    or version = (select max(version) from "iceberg"."analytics"."_dimsnap_log_items_snapshot" where branch = 'main')
    or "format" > 2;

select *
from (
    select 0 as _dimsnap_part_0, * from (
        select * from "iceberg"."raw"."items" limit 0
    )
) as part_0
full join (
    select 1 as _dimsnap_part_1, * from (
        select * from "iceberg"."analytics"."items_snapshot" limit 0
    )
) as part_1 on false
full join (
    select 2 as _dimsnap_part_2, * from (
        select compared, inserted + updated + unchanged as keys from "iceberg"."analytics"."_dimsnap_runs_items_snapshot" where branch = 'main' order by started_at desc limit 1
    )
) as part_2 on false
full join (
    select 3 as _dimsnap_part_3, * from (
        select cast(time as timestamp(6)) as wall, cast(cast(time as timestamp(6) with time zone) at time zone 'UTC' as timestamp(6)) as utc
        from (select timestamp '2001-02-01 00:00:00' as time) as clock
    )
) as part_3 on false
full join (
    select 4 as _dimsnap_part_4, * from (
        select snapshot_id, parent_id, cast(committed_at at time zone 'UTC' as timestamp(3)) as made_at,
            element_at(summary, 'trino_query_id') as made_by, operation = 'replace' as keeps_rows,
            snapshot_id = (select snapshot_id from "iceberg"."analytics"."items_snapshot$refs" where name = 'main') as is_current
        from "iceberg"."analytics"."items_snapshot$snapshots"
    )
) as part_4 on false;

select snapshot_id from "iceberg"."raw"."items$refs" where name = 'main';

select * from (
    select * from (select * from "iceberg"."raw"."items" for version as of <number>)
) limit 0;

create table "iceberg"."analytics"."_dimsnap_tmp_d4fa100a7829_<connection>_touched_1" as
with _dimsnap_step_typed as (
    select
        "id",
        "value",
        cast(cast('2001-02-01 00:00:00+00:00' as timestamp(6) with time zone) as timestamp(6) with time zone) as _dimsnap_time,
        cast(at_timezone(cast(cast('2001-02-01 00:00:00+00:00' as timestamp(6) with time zone) as timestamp(3) with time zone), current_timezone()) as varchar) as _dimsnap_time_text,
        coalesce(cast("id" as varchar), '') as _dimsnap_key_text,
        cast(null as timestamp(6) with time zone) as _dimsnap_first,
        false as _dimsnap_deleted
    from (select * from "iceberg"."raw"."items" for version as of <number>) as source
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
    from "iceberg"."analytics"."items_snapshot" as snapshot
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

select _dimsnap_kind, count(*), count(case when not touched._dimsnap_key_1 is null then 1 end) from "iceberg"."analytics"."_dimsnap_tmp_d4fa100a7829_<connection>_touched_1" as touched group by _dimsnap_kind
union all
select null, count(*), 0 from "iceberg"."analytics"."items_snapshot" as snapshot where "dbt_valid_to" is null;

create table "iceberg"."analytics"."_dimsnap_tmp_d4fa100a7829_<connection>_changes_2" as
with _dimsnap_step_versions as (
    select "dbt_scd_id", "id", "dbt_valid_to", 0 as _dimsnap_address,
        "id" as _dimsnap_key_1,
        "dbt_valid_from" as _dimsnap_start,
        "dbt_valid_to" as _dimsnap_end,
        "dbt_valid_to" is null as _dimsnap_current
    from "iceberg"."analytics"."items_snapshot" as snapshot
),
_dimsnap_step_history as (
    select * from _dimsnap_step_versions as candidate
    where exists (select 1 from (select * from "iceberg"."analytics"."_dimsnap_tmp_d4fa100a7829_<connection>_touched_1" where _dimsnap_kind in ('insert', 'return', 'update', 'retire', 'fill', 'delete', 'unmark')) as wanted where wanted._dimsnap_key_1 = candidate._dimsnap_key_1)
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
        cast(cast('2001-02-01 00:00:00+00:00' as timestamp(6) with time zone) as timestamp(6) with time zone) as _dimsnap_time,
        cast(at_timezone(cast(cast('2001-02-01 00:00:00+00:00' as timestamp(6) with time zone) as timestamp(3) with time zone), current_timezone()) as varchar) as _dimsnap_time_text,
        coalesce(cast("id" as varchar), '') as _dimsnap_key_text,
        cast(null as timestamp(6) with time zone) as _dimsnap_first,
        false as _dimsnap_deleted
    from (select * from "iceberg"."raw"."items" for version as of <number>) as source
),
_dimsnap_step_prepared as (
    select *, "id" as _dimsnap_key_1
    from _dimsnap_step_typed as typed
),
_dimsnap_step_of_touched_keys as (
    select * from _dimsnap_step_prepared as candidate
    where exists (select 1 from (select * from "iceberg"."analytics"."_dimsnap_tmp_d4fa100a7829_<connection>_touched_1" where _dimsnap_kind in ('insert', 'return', 'update', 'retire', 'fill')) as wanted where wanted._dimsnap_key_1 = candidate._dimsnap_key_1)
),
_dimsnap_step_joined as (
    select touched._dimsnap_key_1, touched._dimsnap_kind,
        incoming."id", incoming."value",
        incoming._dimsnap_time, incoming._dimsnap_time_text, incoming._dimsnap_key_text, incoming._dimsnap_first,
        past."dbt_scd_id" as _dimsnap_was_1, past."id" as _dimsnap_was_2,
        past."dbt_valid_to" as _dimsnap_stored_end, past._dimsnap_address, past._dimsnap_doubtful,
        past._dimsnap_start as _dimsnap_was_start, past._dimsnap_end as _dimsnap_was_end,
        case when _dimsnap_kind in ('delete', 'unmark') then cast(cast('2001-02-01 00:00:00+00:00' as timestamp(6) with time zone) as timestamp(6) with time zone) else incoming._dimsnap_time end as _dimsnap_wanted,
        case
            when past._dimsnap_current then transform(array[cast(cast(past._dimsnap_start as timestamp(6) with time zone) at time zone 'UTC' as varchar)], t -> date_add(
                    'millisecond',
                    if(substr(t, 24, 3) = '999', 1, 0),
                    cast(substr(t, 1, 23) || substr(cast(cast(substr(t, 24, 3) as integer) + 1001 as varchar), 2) || substr(t, 27) as timestamp(6) with time zone)
                ))[1]
            when true then case when cast(past._dimsnap_end as timestamp(6) with time zone) >= past._dimsnap_end then cast(past._dimsnap_end as timestamp(6) with time zone) else transform(array[cast(cast(cast(past._dimsnap_end as timestamp(6) with time zone) as timestamp(6) with time zone) at time zone 'UTC' as varchar)], t -> date_add(
                    'millisecond',
                    if(substr(t, 24, 3) = '999', 1, 0),
                    cast(substr(t, 1, 23) || substr(cast(cast(substr(t, 24, 3) as integer) + 1001 as varchar), 2) || substr(t, 27) as timestamp(6) with time zone)
                ))[1] end
        end as _dimsnap_earliest
    from (select * from "iceberg"."analytics"."_dimsnap_tmp_d4fa100a7829_<connection>_touched_1" where _dimsnap_kind in ('insert', 'return', 'update', 'retire', 'fill', 'delete', 'unmark')) as touched
    left join _dimsnap_step_latest as past on past._dimsnap_key_1 = touched._dimsnap_key_1
    left join _dimsnap_step_of_touched_keys as incoming on incoming._dimsnap_key_1 = touched._dimsnap_key_1 and not coalesce(past._dimsnap_doubtful, false)
),
_dimsnap_step_effective as (
    select *,
        case
            when _dimsnap_earliest is null then coalesce(_dimsnap_wanted, cast(cast('2001-02-01 00:00:00+00:00' as timestamp(6) with time zone) as timestamp(6) with time zone))
            when _dimsnap_wanted >= _dimsnap_earliest then _dimsnap_wanted
            when cast(cast('2001-02-01 00:00:00+00:00' as timestamp(6) with time zone) as timestamp(6) with time zone) >= _dimsnap_earliest then cast(cast('2001-02-01 00:00:00+00:00' as timestamp(6) with time zone) as timestamp(6) with time zone)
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
        coalesce(_dimsnap_effective <> coalesce(_dimsnap_wanted, cast(cast('2001-02-01 00:00:00+00:00' as timestamp(6) with time zone) as timestamp(6) with time zone)), false) as _dimsnap_moved
    from _dimsnap_step_effective as effective
),
_dimsnap_step_with_ids as (
    select *, lower(to_hex(md5(to_utf8(_dimsnap_key_text || '|' || coalesce(cast(case when _dimsnap_start = _dimsnap_time then _dimsnap_time_text else cast(cast(_dimsnap_start as timestamp(6) with time zone) as varchar) end as varchar), ''))))) as _dimsnap_id
    from _dimsnap_step_dated as unnamed
)
select * from _dimsnap_step_with_ids as changes;

select count(*), count(case when _dimsnap_doubtful then 1 end), count(case when (_dimsnap_was_end > coalesce(greatest(_dimsnap_was_start, cast(cast('2001-02-01 00:00:00+00:00' as timestamp(6) with time zone) as timestamp(6) with time zone)), _dimsnap_was_start, cast(cast('2001-02-01 00:00:00+00:00' as timestamp(6) with time zone) as timestamp(6) with time zone)) + interval '50' year or not (true and true) or false or _dimsnap_wanted is null or _dimsnap_moved) then 1 end)
from "iceberg"."analytics"."_dimsnap_tmp_d4fa100a7829_<connection>_changes_2" as changes;

merge into "iceberg"."analytics"."items_snapshot" as existing
using (
    select * from (
        select 'close' as _dimsnap_action,
            "id",
            cast(null as varchar) as "value",
            "dbt_scd_id",
            cast(null as timestamp(6) with time zone) as "dbt_updated_at",
            cast(null as timestamp(6) with time zone) as "dbt_valid_from",
            "dbt_valid_to"
        from (select "dbt_scd_id", "id", _dimsnap_new_end as "dbt_valid_to" from (
            select
                _dimsnap_was_1 as "dbt_scd_id",
                _dimsnap_was_2 as "id",
                _dimsnap_stored_end as "dbt_valid_to",
                cast(_dimsnap_start as timestamp(6) with time zone) as _dimsnap_new_end,
                _dimsnap_address
            from (select * from "iceberg"."analytics"."_dimsnap_tmp_d4fa100a7829_<connection>_changes_2" where _dimsnap_kind in ('return', 'update', 'delete', 'retire', 'unmark')) as changes
        ) as closing) as part
        union all
        select 'open' as _dimsnap_action,
            "id",
            "value",
            "dbt_scd_id",
            "dbt_updated_at",
            "dbt_valid_from",
            "dbt_valid_to"
        from (
            select
                "id",
                "value",
                cast(case when _dimsnap_id = cast(_dimsnap_was_1 as varchar) then lower(to_hex(md5(to_utf8(_dimsnap_id)))) else _dimsnap_id end as varchar) as "dbt_scd_id",
                cast(_dimsnap_time as timestamp(6) with time zone) as "dbt_updated_at",
                cast(_dimsnap_start as timestamp(6) with time zone) as "dbt_valid_from",
                cast(null as timestamp(6) with time zone) as "dbt_valid_to"
            from (select * from "iceberg"."analytics"."_dimsnap_tmp_d4fa100a7829_<connection>_changes_2" where _dimsnap_kind in ('insert', 'return', 'update')) as changes
        ) as part
    ) as edit
    where if(((select snapshot_id from "iceberg"."analytics"."items_snapshot$refs" where name = 'main') = <number> and not exists (select 1 from "iceberg"."analytics"."_dimsnap_tmp_d4fa100a7829_<connection>_lease" where false)), true, fail('another writer changed the table meanwhile, so no row was written'))
) as edit
on coalesce(edit."dbt_scd_id", '') = coalesce(existing."dbt_scd_id", '') and (edit."dbt_scd_id" is null) = (existing."dbt_scd_id" is null) and (edit."id" is not distinct from existing."id" or (edit."id" is null and existing."id" is null)) and edit._dimsnap_action in ('remove', 'close')
when matched then update set "dbt_valid_to" = edit."dbt_valid_to"
when not matched and edit._dimsnap_action = 'open' then insert ("id", "value", "dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to")
    values (edit."id", edit."value", edit."dbt_scd_id", edit."dbt_updated_at", edit."dbt_valid_from", edit."dbt_valid_to");

create table "iceberg"."analytics"."_dimsnap_intent_items_snapshot" as
select cast('2' as integer) as "format", cast('2' as bigint) as "version", cast('1' as bigint) as "parent", cast('main' as varchar) as "branch", cast('snapshot' as varchar) as "operation", cast('<clock>' as timestamp(6)) as "committed_at", cast('2001-02-01 00:00:00' as timestamp(6)) as "run_time", cast('nightly' as varchar) as "actor", cast(null as varchar) as "message", cast('1' as bigint) as "inserted", cast('1' as bigint) as "updated", cast('1' as bigint) as "deleted", cast('{"columns":[{"name":"id","type":"integer"},{"name":"value","type":"varchar"},{"name":"dbt_scd_id","type":"varchar"},{"name":"dbt_updated_at","type":"timestamp(6) with time zone"},{"name":"dbt_valid_from","type":"timestamp(6) with time zone"},{"name":"dbt_valid_to","type":"timestamp(6) with time zone"}],"unique_key":["id"],"identity":["dbt_scd_id","id"],"scd_id":"dbt_scd_id","updated_at":"dbt_updated_at","valid_from":"dbt_valid_from","valid_to":"dbt_valid_to","is_deleted":null,"open_ends":[],"rekeyed_at":null,"strategy":"check","dated_by":null,"check_cols":null,"hard_deletes":"invalidate","zone":"UTC","run_instant":"2001-02-01T00:00:00","dormant":[],"mark":null,"observed_from":"2001-01-01T00:00:00","dump":null,"fingerprint":null,"undoable":true,"altered_by_hooks":false,"pin":{"snapshot":null,"statement":"<query>"},"run_id":"<id>"}' as varchar) as "state", cast('<hash>' as varchar) as "hash", cast('false' as boolean) as "expired";

select snapshot_id, parent_id, cast(committed_at at time zone 'UTC' as timestamp(3)) as made_at,
    element_at(summary, 'trino_query_id') as made_by, operation = 'replace' as keeps_rows,
    snapshot_id = (select snapshot_id from "iceberg"."analytics"."items_snapshot$refs" where name = 'main') as is_current
from "iceberg"."analytics"."items_snapshot$snapshots";

merge into "iceberg"."analytics"."_dimsnap_log_items_snapshot" as existing
using (select cast('2' as integer) as "format", cast('2' as bigint) as "version", cast('1' as bigint) as "parent", cast('main' as varchar) as "branch", cast('snapshot' as varchar) as "operation", cast('<clock>' as timestamp(6)) as "committed_at", cast('2001-02-01 00:00:00' as timestamp(6)) as "run_time", cast('nightly' as varchar) as "actor", cast(null as varchar) as "message", cast('1' as bigint) as "inserted", cast('1' as bigint) as "updated", cast('1' as bigint) as "deleted", cast('{"columns":[{"name":"id","type":"integer"},{"name":"value","type":"varchar"},{"name":"dbt_scd_id","type":"varchar"},{"name":"dbt_updated_at","type":"timestamp(6) with time zone"},{"name":"dbt_valid_from","type":"timestamp(6) with time zone"},{"name":"dbt_valid_to","type":"timestamp(6) with time zone"}],"unique_key":["id"],"identity":["dbt_scd_id","id"],"scd_id":"dbt_scd_id","updated_at":"dbt_updated_at","valid_from":"dbt_valid_from","valid_to":"dbt_valid_to","is_deleted":null,"open_ends":[],"rekeyed_at":null,"strategy":"check","dated_by":null,"check_cols":null,"hard_deletes":"invalidate","zone":"UTC","run_instant":"2001-02-01T00:00:00","dormant":[],"mark":null,"observed_from":"2001-01-01T00:00:00","dump":null,"fingerprint":null,"undoable":true,"altered_by_hooks":false,"pin":{"snapshot":<number>,"statement":"<query>"},"run_id":"<id>"}' as varchar) as "state", cast('<hash>' as varchar) as "hash", cast('false' as boolean) as "expired") as given
on existing."version" = given."version"
when matched then update set "version" = fail('another command has written the log meanwhile')
when not matched then insert ("format", "version", "parent", "branch", "operation", "committed_at", "run_time", "actor", "message", "inserted", "updated", "deleted", "state", "hash", "expired") values (given."format", given."version", given."parent", given."branch", given."operation", given."committed_at", given."run_time", given."actor", given."message", given."inserted", given."updated", given."deleted", given."state", given."hash", given."expired");

drop table if exists "iceberg"."analytics"."_dimsnap_intent_items_snapshot";

insert into "iceberg"."analytics"."_dimsnap_runs_items_snapshot" ("run_id", "started_at", "seconds", "operation", "branch", "status", "version", "inserted", "updated", "deleted", "unchanged", "warnings", "run_time", "compared")
values (cast('<id>' as varchar), cast('<clock>' as timestamp(6)), cast('<fraction>' as double), cast('snapshot' as varchar), cast('main' as varchar), cast('success' as varchar), cast('2' as bigint), cast('1' as bigint), cast('1' as bigint), cast('1' as bigint), cast('0' as bigint), cast('0' as bigint), cast('2001-02-01 00:00:00' as timestamp(6)), cast('<hash>' as varchar));
