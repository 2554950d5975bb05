-- 28 statements, as sent by: dimsnap rollback items_snapshot --to 1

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

begin;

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
select count(*) as n, sum(coalesce(epoch_us("dbt_valid_from"), 1)) as starts, sum(coalesce(epoch_us("dbt_valid_to"), 1)) as ends, count(case when "dbt_valid_to" is null then 1 end) as live
from "warehouse"."analytics"."items_snapshot" as measured
);

select cast(columns(*) as varchar) from (
select column_name, column_type from (describe (
select *, rowid from "warehouse"."analytics"."_dimsnap_log_items_snapshot"
))
);

select cast(columns(*) as varchar) from (
select column_name, column_type from (describe (
select *, rowid from "warehouse"."analytics"."_dimsnap_refs_items_snapshot"
))
);

select cast(columns(*) as varchar) from (
select column_name, column_type from (describe (
select *, rowid from "warehouse"."analytics"."_dimsnap_journal_items_snapshot"
))
);

select cast(columns(*) as varchar) from (
select "format", "version", "parent", "branch", "operation", "committed_at", "run_time", "actor", "message", "inserted", "updated", "deleted", "state", "hash", "expired" from "warehouse"."analytics"."_dimsnap_log_items_snapshot"
);

select cast(columns(*) as varchar) from (
select column_name, column_type from (describe (
select *, rowid from "warehouse"."analytics"."_dimsnap_log_items_snapshot"
))
);

select cast(columns(*) as varchar) from (
select column_name, column_type from (describe (
select *, rowid from "warehouse"."analytics"."_dimsnap_refs_items_snapshot"
))
);

select cast(columns(*) as varchar) from (
select column_name, column_type from (describe (
select *, rowid from "warehouse"."analytics"."_dimsnap_journal_items_snapshot"
))
);

select cast(columns(*) as varchar) from (
select "format", "version", "parent", "branch", "operation", "committed_at", "run_time", "actor", "message", "inserted", "updated", "deleted", "state", "hash", "expired" from "warehouse"."analytics"."_dimsnap_log_items_snapshot"
);

create temporary table "_dimsnap_ids_1" as
select * from (select distinct "dbt_scd_id" from (
    select "dbt_scd_id" from (
        select _dimsnap_version, _dimsnap_action, "dbt_scd_id"
        from "warehouse"."analytics"."_dimsnap_journal_items_snapshot"
        where _dimsnap_version between 2 and 2
    ) as written
) as differing) as staged;

create temporary table "_dimsnap_touched_2" as
select * from (
    select * from "warehouse"."analytics"."items_snapshot" as existing
    where exists (select 1 from "temp"."main"."_dimsnap_ids_1" as doomed where doomed."dbt_scd_id" is not distinct from existing."dbt_scd_id")
) as staged;

create temporary table "_dimsnap_restored_3" as
select * from (
    select * from (
        with _dimsnap_entries as (
            select *,
                min(case when _dimsnap_action <> 'closed' then _dimsnap_version end)
                    over (partition by "dbt_scd_id", "id") as _dimsnap_replaced_in
            from (
                select _dimsnap_version, _dimsnap_action, "id", "value", "dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to"
                from "warehouse"."analytics"."_dimsnap_journal_items_snapshot"
                where _dimsnap_version between 2 and <number>
            ) as journal
        ),
        _dimsnap_kept as (
            select "id", "value", "dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to" from "temp"."main"."_dimsnap_touched_2" as kept
            where not exists (
                select 1 from _dimsnap_entries as entry
                where entry._dimsnap_replaced_in is not null and entry."dbt_scd_id" is not distinct from kept."dbt_scd_id" and entry."id" is not distinct from kept."id"
            )
            union all
            select "id", "value", "dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to" from _dimsnap_entries
            where _dimsnap_action = 'removed' and _dimsnap_version = _dimsnap_replaced_in
        ),
        _dimsnap_reopened as (
            select * from _dimsnap_entries
            where _dimsnap_action = 'closed'
                and coalesce(_dimsnap_version < _dimsnap_replaced_in, true)
        )
        select
            kept."id",
            kept."value",
            kept."dbt_scd_id",
            kept."dbt_updated_at",
            kept."dbt_valid_from",
            case when entry._dimsnap_version is null then kept."dbt_valid_to" else entry."dbt_valid_to" end as "dbt_valid_to"
        from _dimsnap_kept as kept
        left join _dimsnap_reopened as entry on entry."dbt_scd_id" is not distinct from kept."dbt_scd_id" and entry."id" is not distinct from kept."id"
    ) as existing
    where exists (select 1 from "temp"."main"."_dimsnap_ids_1" as doomed where doomed."dbt_scd_id" is not distinct from existing."dbt_scd_id")
) as staged;

select cast(columns(*) as varchar) from (
select count(case when _dimsnap_change = 'insert' then 1 end), count(case when _dimsnap_change = 'update_after' then 1 end), count(case when _dimsnap_change = 'delete' then 1 end)
from (
    select *, "id" as _dimsnap_key_1,
        case
            when max(_dimsnap_side) over of_key < 0 then 'delete'
            when min(_dimsnap_side) over of_key > 0 then 'insert'
            when _dimsnap_side < 0 then 'update_before'
            else 'update_after'
        end as _dimsnap_change
    from (
        with _dimsnap_sides as (
            select "id", "value", "dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to", -1 as _dimsnap_side from (
                select * from "temp"."main"."_dimsnap_touched_2" as existing
                where exists (select 1 from "temp"."main"."_dimsnap_ids_1" as doomed where doomed."dbt_scd_id" is not distinct from existing."dbt_scd_id")
            ) as earlier where "dbt_valid_to" is null
            union all
            select "id", "value", "dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to", 1 from "temp"."main"."_dimsnap_restored_3" as later where "dbt_valid_to" is null
        )
        select * from (
            select *,
                sum(_dimsnap_side) over of_row as _dimsnap_balance,
                row_number() over (of_row order by _dimsnap_side) as _dimsnap_place,
                count(*) over of_row as _dimsnap_copies
            from _dimsnap_sides
            window of_row as (partition by "id", encode("value"), encode("dbt_scd_id"), "dbt_updated_at", "dbt_valid_from", "dbt_valid_to")
        ) as weighed
        where _dimsnap_place <= -_dimsnap_balance
            or _dimsnap_place > _dimsnap_copies - _dimsnap_balance
    ) as differing
    window of_key as (partition by "id")
) as changes
);

select cast(columns(*) as varchar) from (
select *
from (select count(*) as n1, sum(coalesce(epoch_us("dbt_valid_from"), 1)) as a1, sum(coalesce(epoch_us("dbt_valid_to"), 1)) as b1 from (
    select * from "warehouse"."analytics"."items_snapshot" as existing
    where exists (select 1 from "temp"."main"."_dimsnap_ids_1" as doomed where doomed."dbt_scd_id" is not distinct from existing."dbt_scd_id")
) as tallied) as part_1
cross join (select count(*) as n2, sum(coalesce(epoch_us("dbt_valid_from"), 1)) as a2, sum(coalesce(epoch_us("dbt_valid_to"), 1)) as b2 from "temp"."main"."_dimsnap_restored_3" as tallied) as part_2
);

insert into "warehouse"."analytics"."_dimsnap_journal_items_snapshot" (_dimsnap_version, _dimsnap_action, "id", "value", "dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to")
select 3, 'removed', "id", "value", "dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to"
from (
    select * from "warehouse"."analytics"."items_snapshot" as existing
    where exists (select 1 from "temp"."main"."_dimsnap_ids_1" as doomed where doomed."dbt_scd_id" is not distinct from existing."dbt_scd_id")
) as journaled
union all
select 3, 'opened', "id", cast(null as VARCHAR), "dbt_scd_id", cast(null as TIMESTAMP), cast(null as TIMESTAMP), cast(null as TIMESTAMP)
from "temp"."main"."_dimsnap_restored_3" as journaled;

delete from "warehouse"."analytics"."items_snapshot" as existing
where exists (select 1 from "temp"."main"."_dimsnap_ids_1" as doomed where doomed."dbt_scd_id" is not distinct from existing."dbt_scd_id");

insert into "warehouse"."analytics"."items_snapshot" ("id", "value", "dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to")
select "id", "value", "dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to"
from "temp"."main"."_dimsnap_restored_3" as opened;

insert into "warehouse"."analytics"."_dimsnap_log_items_snapshot" ("format", "version", "parent", "branch", "operation", "committed_at", "run_time", "actor", "message", "inserted", "updated", "deleted", "state", "hash", "expired")
values (cast('2' as INTEGER), cast('3' as BIGINT), cast('2' as BIGINT), cast('main' as VARCHAR), cast('rollback' as VARCHAR), cast('<clock>' as TIMESTAMP), cast('2001-01-01 00:00:00' as TIMESTAMP), cast('nightly' as VARCHAR), cast('rollback to version 1' as VARCHAR), cast('1' as BIGINT), cast('1' as BIGINT), cast('1' as BIGINT), cast('{"columns":[{"name":"id","type":"INTEGER"},{"name":"value","type":"VARCHAR"},{"name":"dbt_scd_id","type":"VARCHAR"},{"name":"dbt_updated_at","type":"TIMESTAMP"},{"name":"dbt_valid_from","type":"TIMESTAMP"},{"name":"dbt_valid_to","type":"TIMESTAMP"}],"unique_key":["id"],"identity":["dbt_scd_id","id"],"scd_id":"dbt_scd_id","updated_at":"dbt_updated_at","valid_from":"dbt_valid_from","valid_to":"dbt_valid_to","is_deleted":null,"open_ends":[],"rekeyed_at":null,"strategy":"check","dated_by":null,"check_cols":null,"hard_deletes":"invalidate","zone":"UTC","run_instant":"2001-01-01T00:00:00","dormant":[],"mark":null,"observed_from":"2001-01-01T00:00:00","dump":null,"fingerprint":[2,<number>,2],"undoable":true,"altered_by_hooks":false,"run_id":"<id>","source_version":1}' as VARCHAR), cast('<hash>' as VARCHAR), cast('false' as BOOLEAN));

commit;
