-- 18 statements, as sent by: dimsnap rollback items_snapshot --to 1

begin;
set temp_buffers = '256MB';
set client_connection_check_interval = '1s';
select
    set_config('datestyle', 'ISO', false),
    set_config('intervalstyle', 'postgres', false),
    set_config('bytea_output', 'hex', false),
    set_config('extra_float_digits', '2', false),
    set_config('standard_conforming_strings', 'on', false),
    set_config('lock_timeout', '300000', false),
    set_config('jit', 'off', false),
    set_config('work_mem', greatest(pg_size_bytes(current_setting('work_mem')) / 1024, 262144)::text, false);
select current_setting('timezone'), current_setting('max_parallel_workers_per_gather'), pg_backend_pid();
set constraints all immediate;
commit;
begin;

commit;
begin;
select pg_advisory_lock(<number>);
commit;
select number, c.relkind = 'r' and not c.relhassubclass, c.relkind in ('r', 'p'),
    has_table_privilege(c.oid, 'select'),
    c.relhasrules or c.relhassubclass or row_security_active(c.oid)
        or (c.relhastriggers and exists (select from pg_trigger as t where tgrelid = c.oid and not (t.tgname = '_dimsnap_protect' and (select md5(prosrc) from pg_proc where oid = t.tgfoid) = '<id>'))),
    a.attname, (
        with recursive types (id, modifier, depth) as (
            select a.atttypid, a.atttypmod, 0
            union all
            select typbasetype, typtypmod, depth + 1 from types join pg_type on oid = id where typtype = 'd'
        )
        select format_type(id, modifier) from types order by depth desc limit 1
    ),
    case when c.relhastriggers then (
        select case
            when not ((t.tgname = '_dimsnap_protect' and (select md5(prosrc) from pg_proc where oid = t.tgfoid) = '<id>') and t.tgenabled = 'A' and t.tgtype = 62 and t.tgqual is null and t.tgattr = '') then 'broken'
            when c.relkind <> 'r' or c.relpersistence <> 'p' or c.relhassubclass
                or exists (select from pg_inherits where inhrelid = c.oid) then 'unsealed'
            else concat_ws(' ', md5(concat_ws(' ', c.oid, c.relfilenode, t.oid, t.xmin,
                (select xmin from pg_proc where oid = t.tgfoid),
                (select array_agg(cast(xmin as text) order by attnum) from pg_attribute where attrelid = c.oid)
            )), current_setting('dimsnap.permit_' || c.oid, true))
        end
        from pg_trigger as t where t.tgrelid = c.oid and t.tgname = '_dimsnap_protect'
    ) end,
    case when c.relhasindex then (select string_agg(relname, ' ') from pg_index join pg_class as i on i.oid = indexrelid where indrelid = c.oid and starts_with(relname, '_dimsnap_index_')) end,
    concat(c.oid, '.', c.relfilenode)
from (values (0, to_regclass('"<database>"."analytics"."items_snapshot"')), (1, to_regclass('"<database>"."analytics"."_dimsnap_log_items_snapshot"'))) as wanted (number, id)
join pg_class as c on c.oid = id and c.relkind in ('r', 'p', 'v', 'm', 'f')
join pg_attribute as a on a.attrelid = id and a.attnum > 0 and not a.attisdropped
order by a.attnum;

select "format", "version", "parent", "branch", "operation", "committed_at", "run_time", "actor", "message", "inserted", "updated", "deleted", "state", "hash", "expired" from "<database>"."analytics"."_dimsnap_log_items_snapshot"
where version = (select max(version) from "<database>"."analytics"."_dimsnap_log_items_snapshot")
    or version = (select max(version) from "<database>"."analytics"."_dimsnap_log_items_snapshot" where branch = 'main')
    or "format" > 2;

begin;
set timezone = 'UTC';
commit;
begin isolation level read committed;
lock table "<database>"."analytics"."items_snapshot" in share row exclusive mode;
select set_config('dimsnap.permit_' || cast(to_regclass('"<database>"."analytics"."items_snapshot"') as oid), 'unused', true);

select number, c.relkind = 'r' and not c.relhassubclass, c.relkind in ('r', 'p'),
    has_table_privilege(c.oid, 'select'),
    c.relhasrules or c.relhassubclass or row_security_active(c.oid)
        or (c.relhastriggers and exists (select from pg_trigger as t where tgrelid = c.oid and not (t.tgname = '_dimsnap_protect' and (select md5(prosrc) from pg_proc where oid = t.tgfoid) = '<id>'))),
    a.attname, (
        with recursive types (id, modifier, depth) as (
            select a.atttypid, a.atttypmod, 0
            union all
            select typbasetype, typtypmod, depth + 1 from types join pg_type on oid = id where typtype = 'd'
        )
        select format_type(id, modifier) from types order by depth desc limit 1
    ),
    case when c.relhastriggers then (
        select case
            when not ((t.tgname = '_dimsnap_protect' and (select md5(prosrc) from pg_proc where oid = t.tgfoid) = '<id>') and t.tgenabled = 'A' and t.tgtype = 62 and t.tgqual is null and t.tgattr = '') then 'broken'
            when c.relkind <> 'r' or c.relpersistence <> 'p' or c.relhassubclass
                or exists (select from pg_inherits where inhrelid = c.oid) then 'unsealed'
            else concat_ws(' ', md5(concat_ws(' ', c.oid, c.relfilenode, t.oid, t.xmin,
                (select xmin from pg_proc where oid = t.tgfoid),
                (select array_agg(cast(xmin as text) order by attnum) from pg_attribute where attrelid = c.oid)
            )), current_setting('dimsnap.permit_' || c.oid, true))
        end
        from pg_trigger as t where t.tgrelid = c.oid and t.tgname = '_dimsnap_protect'
    ) end,
    case when c.relhasindex then (select string_agg(relname, ' ') from pg_index join pg_class as i on i.oid = indexrelid where indrelid = c.oid and starts_with(relname, '_dimsnap_index_')) end,
    concat(c.oid, '.', c.relfilenode)
from (values (0, to_regclass('"<database>"."analytics"."items_snapshot"')), (1, to_regclass('"<database>"."analytics"."_dimsnap_log_items_snapshot"')), (2, to_regclass('"<database>"."analytics"."_dimsnap_journal_items_snapshot"'))) as wanted (number, id)
join pg_class as c on c.oid = id and c.relkind in ('r', 'p', 'v', 'm', 'f')
join pg_attribute as a on a.attrelid = id and a.attnum > 0 and not a.attisdropped
order by a.attnum;

select count(*) as n, sum(coalesce(timestamp_hash("dbt_valid_from"), 1)) as starts, sum(coalesce(timestamp_hash("dbt_valid_to"), 1)) as ends, count(case when "dbt_valid_to" is null then 1 end) as live
from "<database>"."analytics"."items_snapshot" as measured;

select
    set_config('dimsnap.enable_nestloop', current_setting('enable_nestloop'), true),
    set_config('enable_nestloop', 'off', true);
select number, c.relkind = 'r' and not c.relhassubclass, c.relkind in ('r', 'p'),
    has_table_privilege(c.oid, 'select'),
    c.relhasrules or c.relhassubclass or row_security_active(c.oid)
        or (c.relhastriggers and exists (select from pg_trigger as t where tgrelid = c.oid and not (t.tgname = '_dimsnap_protect' and (select md5(prosrc) from pg_proc where oid = t.tgfoid) = '<id>'))),
    a.attname, (
        with recursive types (id, modifier, depth) as (
            select a.atttypid, a.atttypmod, 0
            union all
            select typbasetype, typtypmod, depth + 1 from types join pg_type on oid = id where typtype = 'd'
        )
        select format_type(id, modifier) from types order by depth desc limit 1
    ),
    case when c.relhastriggers then (
        select case
            when not ((t.tgname = '_dimsnap_protect' and (select md5(prosrc) from pg_proc where oid = t.tgfoid) = '<id>') and t.tgenabled = 'A' and t.tgtype = 62 and t.tgqual is null and t.tgattr = '') then 'broken'
            when c.relkind <> 'r' or c.relpersistence <> 'p' or c.relhassubclass
                or exists (select from pg_inherits where inhrelid = c.oid) then 'unsealed'
            else concat_ws(' ', md5(concat_ws(' ', c.oid, c.relfilenode, t.oid, t.xmin,
                (select xmin from pg_proc where oid = t.tgfoid),
                (select array_agg(cast(xmin as text) order by attnum) from pg_attribute where attrelid = c.oid)
            )), current_setting('dimsnap.permit_' || c.oid, true))
        end
        from pg_trigger as t where t.tgrelid = c.oid and t.tgname = '_dimsnap_protect'
    ) end,
    case when c.relhasindex then (select string_agg(relname, ' ') from pg_index join pg_class as i on i.oid = indexrelid where indrelid = c.oid and starts_with(relname, '_dimsnap_index_')) end,
    concat(c.oid, '.', c.relfilenode)
from (values (0, to_regclass('"<database>"."analytics"."_dimsnap_log_items_snapshot"')), (1, to_regclass('"<database>"."analytics"."_dimsnap_refs_items_snapshot"')), (2, to_regclass('"<database>"."analytics"."_dimsnap_journal_items_snapshot"'))) as wanted (number, id)
join pg_class as c on c.oid = id and c.relkind in ('r', 'p', 'v', 'm', 'f')
join pg_attribute as a on a.attrelid = id and a.attnum > 0 and not a.attisdropped
order by a.attnum;

select "format", "version", "parent", "branch", "operation", "committed_at", "run_time", "actor", "message", "inserted", "updated", "deleted", "state", "hash", "expired" from "<database>"."analytics"."_dimsnap_log_items_snapshot";

select number, c.relkind = 'r' and not c.relhassubclass, c.relkind in ('r', 'p'),
    has_table_privilege(c.oid, 'select'),
    c.relhasrules or c.relhassubclass or row_security_active(c.oid)
        or (c.relhastriggers and exists (select from pg_trigger as t where tgrelid = c.oid and not (t.tgname = '_dimsnap_protect' and (select md5(prosrc) from pg_proc where oid = t.tgfoid) = '<id>'))),
    a.attname, (
        with recursive types (id, modifier, depth) as (
            select a.atttypid, a.atttypmod, 0
            union all
            select typbasetype, typtypmod, depth + 1 from types join pg_type on oid = id where typtype = 'd'
        )
        select format_type(id, modifier) from types order by depth desc limit 1
    ),
    case when c.relhastriggers then (
        select case
            when not ((t.tgname = '_dimsnap_protect' and (select md5(prosrc) from pg_proc where oid = t.tgfoid) = '<id>') and t.tgenabled = 'A' and t.tgtype = 62 and t.tgqual is null and t.tgattr = '') then 'broken'
            when c.relkind <> 'r' or c.relpersistence <> 'p' or c.relhassubclass
                or exists (select from pg_inherits where inhrelid = c.oid) then 'unsealed'
            else concat_ws(' ', md5(concat_ws(' ', c.oid, c.relfilenode, t.oid, t.xmin,
                (select xmin from pg_proc where oid = t.tgfoid),
                (select array_agg(cast(xmin as text) order by attnum) from pg_attribute where attrelid = c.oid)
            )), current_setting('dimsnap.permit_' || c.oid, true))
        end
        from pg_trigger as t where t.tgrelid = c.oid and t.tgname = '_dimsnap_protect'
    ) end,
    case when c.relhasindex then (select string_agg(relname, ' ') from pg_index join pg_class as i on i.oid = indexrelid where indrelid = c.oid and starts_with(relname, '_dimsnap_index_')) end,
    concat(c.oid, '.', c.relfilenode)
from (values (0, to_regclass('"<database>"."analytics"."_dimsnap_log_items_snapshot"')), (1, to_regclass('"<database>"."analytics"."_dimsnap_refs_items_snapshot"')), (2, to_regclass('"<database>"."analytics"."_dimsnap_journal_items_snapshot"'))) as wanted (number, id)
join pg_class as c on c.oid = id and c.relkind in ('r', 'p', 'v', 'm', 'f')
join pg_attribute as a on a.attrelid = id and a.attnum > 0 and not a.attisdropped
order by a.attnum;

select "format", "version", "parent", "branch", "operation", "committed_at", "run_time", "actor", "message", "inserted", "updated", "deleted", "state", "hash", "expired" from "<database>"."analytics"."_dimsnap_log_items_snapshot";

create temporary table "_dimsnap_ids_1" as
select * from (select distinct "dbt_scd_id" from (
    select "dbt_scd_id" from (
        select _dimsnap_version, _dimsnap_action, "dbt_scd_id"
        from "<database>"."analytics"."_dimsnap_journal_items_snapshot"
        where _dimsnap_version between 2 and 2
    ) as written
) as differing) as staged;
set default_statistics_target = 5;
analyze "pg_temp"."_dimsnap_ids_1";
reset default_statistics_target;

create temporary table "_dimsnap_touched_2" as
select * from (
    select * from "<database>"."analytics"."items_snapshot" as existing
    where exists (select 1 from "pg_temp"."_dimsnap_ids_1" as doomed where coalesce(doomed."dbt_scd_id", '') = coalesce(existing."dbt_scd_id", '') and (doomed."dbt_scd_id" is null) = (existing."dbt_scd_id" is null))
) as staged;
set default_statistics_target = 5;
analyze "pg_temp"."_dimsnap_touched_2";
reset default_statistics_target;

create temporary table "_dimsnap_restored_3" as
select * from (
    select * from (
        with _dimsnap_entries as (
            select *,
                min(case when _dimsnap_action <> 'closed' then _dimsnap_version end)
                    over (partition by "dbt_scd_id", "id") as _dimsnap_replaced_in
            from (
                select _dimsnap_version, _dimsnap_action, "id", "value", "dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to"
                from "<database>"."analytics"."_dimsnap_journal_items_snapshot"
                where _dimsnap_version between 2 and <number>
            ) as journal
        ),
        _dimsnap_kept as (
            select "id", "value", "dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to" from "pg_temp"."_dimsnap_touched_2" as kept
            where not exists (
                select 1 from _dimsnap_entries as entry
                where entry._dimsnap_replaced_in is not null and coalesce(entry."dbt_scd_id", '') = coalesce(kept."dbt_scd_id", '') and (entry."dbt_scd_id" is null) = (kept."dbt_scd_id" is null) and entry."id" is not distinct from kept."id"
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
        left join _dimsnap_reopened as entry on coalesce(entry."dbt_scd_id", '') = coalesce(kept."dbt_scd_id", '') and (entry."dbt_scd_id" is null) = (kept."dbt_scd_id" is null) and entry."id" is not distinct from kept."id"
    ) as existing
    where exists (select 1 from "pg_temp"."_dimsnap_ids_1" as doomed where coalesce(doomed."dbt_scd_id", '') = coalesce(existing."dbt_scd_id", '') and (doomed."dbt_scd_id" is null) = (existing."dbt_scd_id" is null))
) as staged;
set default_statistics_target = 5;
analyze "pg_temp"."_dimsnap_restored_3";
reset default_statistics_target;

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
                select * from "pg_temp"."_dimsnap_touched_2" as existing
                where exists (select 1 from "pg_temp"."_dimsnap_ids_1" as doomed where coalesce(doomed."dbt_scd_id", '') = coalesce(existing."dbt_scd_id", '') and (doomed."dbt_scd_id" is null) = (existing."dbt_scd_id" is null))
            ) as earlier where "dbt_valid_to" is null
            union all
            select "id", "value", "dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to", 1 from "pg_temp"."_dimsnap_restored_3" as later where "dbt_valid_to" is null
        )
        select * from (
            select *,
                sum(_dimsnap_side) over of_row as _dimsnap_balance,
                row_number() over (of_row order by _dimsnap_side) as _dimsnap_place,
                count(*) over of_row as _dimsnap_copies
            from _dimsnap_sides
            window of_row as (partition by "id", cast("value" as text) collate "C", cast("dbt_scd_id" as text) collate "C", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to")
        ) as weighed
        where _dimsnap_place <= -_dimsnap_balance
            or _dimsnap_place > _dimsnap_copies - _dimsnap_balance
    ) as differing
    window of_key as (partition by "id")
) as changes;

select *
from (select count(*) as n1, sum(coalesce(timestamp_hash("dbt_valid_from"), 1)) as a1, sum(coalesce(timestamp_hash("dbt_valid_to"), 1)) as b1 from (
    select * from "<database>"."analytics"."items_snapshot" as existing
    where exists (select 1 from "pg_temp"."_dimsnap_ids_1" as doomed where coalesce(doomed."dbt_scd_id", '') = coalesce(existing."dbt_scd_id", '') and (doomed."dbt_scd_id" is null) = (existing."dbt_scd_id" is null))
) as tallied) as part_1
cross join (select count(*) as n2, sum(coalesce(timestamp_hash("dbt_valid_from"), 1)) as a2, sum(coalesce(timestamp_hash("dbt_valid_to"), 1)) as b2 from "pg_temp"."_dimsnap_restored_3" as tallied) as part_2;

select attname from pg_attribute where attrelid = to_regclass('"<database>"."analytics"."items_snapshot"') and attgenerated <> '';

insert into "<database>"."analytics"."_dimsnap_journal_items_snapshot" (_dimsnap_version, _dimsnap_action, "id", "value", "dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to")
select 3, 'removed', "id", "value", "dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to"
from (
    select * from "<database>"."analytics"."items_snapshot" as existing
    where exists (select 1 from "pg_temp"."_dimsnap_ids_1" as doomed where coalesce(doomed."dbt_scd_id", '') = coalesce(existing."dbt_scd_id", '') and (doomed."dbt_scd_id" is null) = (existing."dbt_scd_id" is null))
) as journaled
union all
select 3, 'opened', "id", cast(null as text), "dbt_scd_id", cast(null as timestamp without time zone), cast(null as timestamp without time zone), cast(null as timestamp without time zone)
from "pg_temp"."_dimsnap_restored_3" as journaled;
delete from "<database>"."analytics"."items_snapshot" as existing
where exists (select 1 from "pg_temp"."_dimsnap_ids_1" as doomed where coalesce(doomed."dbt_scd_id", '') = coalesce(existing."dbt_scd_id", '') and (doomed."dbt_scd_id" is null) = (existing."dbt_scd_id" is null));
insert into "<database>"."analytics"."items_snapshot" ("id", "value", "dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to") overriding system value
select "id", "value", "dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to"
from "pg_temp"."_dimsnap_restored_3" as opened;
insert into "<database>"."analytics"."_dimsnap_log_items_snapshot" ("format", "version", "parent", "branch", "operation", "committed_at", "run_time", "actor", "message", "inserted", "updated", "deleted", "state", "hash", "expired")
values (cast('2' as integer), cast('3' as bigint), cast('2' as bigint), cast('main' as text), cast('rollback' as text), cast('<clock>' as timestamp without time zone), cast('2001-01-01 00:00:00' as timestamp without time zone), cast('nightly' as text), cast('rollback to version 1' as text), cast('1' as bigint), cast('1' as bigint), cast('1' as bigint), cast('{"columns":[{"name":"id","type":"integer"},{"name":"value","type":"text"},{"name":"dbt_scd_id","type":"text"},{"name":"dbt_updated_at","type":"timestamp without time zone"},{"name":"dbt_valid_from","type":"timestamp without time zone"},{"name":"dbt_valid_to","type":"timestamp without time zone"}],"unique_key":["id"],"identity":["dbt_scd_id","id"],"scd_id":"dbt_scd_id","updated_at":"dbt_updated_at","valid_from":"dbt_valid_from","valid_to":"dbt_valid_to","is_deleted":null,"open_ends":[],"rekeyed_at":null,"strategy":"check","dated_by":null,"check_cols":null,"hard_deletes":"invalidate","zone":"UTC","run_instant":"2001-01-01T00:00:00","dormant":[],"mark":null,"observed_from":"2001-01-01T00:00:00","dump":null,"fingerprint":[2,<number>,2],"undoable":true,"altered_by_hooks":false,"run_id":"<id>","source_version":1}' as text), cast('<hash>' as text), cast('false' as boolean));

set constraints all immediate;
commit;
