-- 14 statements, as sent by: dimsnap snapshot --now 2001-02-01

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
from (values (0, to_regclass('"<database>"."raw"."items"'))) as wanted (number, id)
join pg_class as c on c.oid = id and c.relkind in ('r', 'p', 'v', 'm', 'f')
join pg_attribute as a on a.attrelid = id and a.attnum > 0 and not a.attisdropped
order by a.attnum;

begin isolation level repeatable read;
lock table "<database>"."analytics"."items_snapshot" in share row exclusive mode;
lock table "<database>"."raw"."items" in access share mode;
select set_config('dimsnap.permit_' || cast(to_regclass('"<database>"."analytics"."items_snapshot"') as oid), 'unused', true);

select cast(time as timestamp without time zone) as wall, cast(cast(time as timestamp with time zone) at time zone 'UTC' as timestamp without time zone) as utc
from (select timestamp '2001-02-01 00:00:00' as time) as clock;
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
from (values (0, to_regclass('"<database>"."raw"."items"')), (1, to_regclass('"<database>"."analytics"."items_snapshot"')), (2, to_regclass('"<database>"."analytics"."_dimsnap_log_items_snapshot"')), (3, to_regclass('"<database>"."analytics"."_dimsnap_journal_items_snapshot"'))) as wanted (number, id)
join pg_class as c on c.oid = id and c.relkind in ('r', 'p', 'v', 'm', 'f')
join pg_attribute as a on a.attrelid = id and a.attnum > 0 and not a.attisdropped
order by a.attnum;

select count(*) as n, sum(coalesce(timestamp_hash("dbt_valid_from"), 1)) as starts, sum(coalesce(timestamp_hash("dbt_valid_to"), 1)) as ends, count(case when "dbt_valid_to" is null then 1 end) as live
from "<database>"."analytics"."items_snapshot" as measured;

create temporary table "_dimsnap_touched_1" as
with _dimsnap_step_typed as (
    select
        "id",
        "value",
        cast(timestamp '2001-02-01 00:00:00' as timestamp without time zone) as _dimsnap_time,
        cast(timestamp '2001-02-01 00:00:00' as varchar) as _dimsnap_time_text,
        coalesce(cast("id" as varchar), '') as _dimsnap_key_text,
        cast(null as timestamp without time zone) as _dimsnap_first,
        false as _dimsnap_deleted
    from "<database>"."raw"."items" as source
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
    from "<database>"."analytics"."items_snapshot" as snapshot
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
set default_statistics_target = 5;
analyze "pg_temp"."_dimsnap_touched_1";
reset default_statistics_target;
select _dimsnap_kind, count(*), count(case when not touched._dimsnap_key_1 is null then 1 end) from "pg_temp"."_dimsnap_touched_1" as touched group by _dimsnap_kind;

create temporary table "_dimsnap_incoming_2" as
with _dimsnap_step_typed as (
    select
        "id",
        "value",
        cast(timestamp '2001-02-01 00:00:00' as timestamp without time zone) as _dimsnap_time,
        cast(timestamp '2001-02-01 00:00:00' as varchar) as _dimsnap_time_text,
        coalesce(cast("id" as varchar), '') as _dimsnap_key_text,
        cast(null as timestamp without time zone) as _dimsnap_first,
        false as _dimsnap_deleted
    from "<database>"."raw"."items" as source
),
_dimsnap_step_prepared as (
    select *, "id" as _dimsnap_key_1
    from _dimsnap_step_typed as typed
),
_dimsnap_step_of_touched_keys as (
    select * from _dimsnap_step_prepared as candidate
    where exists (select 1 from (select * from "pg_temp"."_dimsnap_touched_1" where _dimsnap_kind in ('insert', 'return', 'update', 'retire', 'fill')) as wanted where wanted._dimsnap_key_1 = candidate._dimsnap_key_1)
)
select * from _dimsnap_step_of_touched_keys as incoming;
set default_statistics_target = 5;
analyze "pg_temp"."_dimsnap_incoming_2";
reset default_statistics_target;
create temporary table "_dimsnap_past_3" as
with _dimsnap_step_versions as (
    select "dbt_scd_id", "id", "dbt_valid_to", ctid as _dimsnap_address,
        "id" as _dimsnap_key_1,
        "dbt_valid_from" as _dimsnap_start,
        "dbt_valid_to" as _dimsnap_end,
        "dbt_valid_to" is null as _dimsnap_current
    from "<database>"."analytics"."items_snapshot" as snapshot
),
_dimsnap_step_history as (
    select * from _dimsnap_step_versions as candidate
    where exists (select 1 from (select * from unnest(array(select _dimsnap_key_1 from (select * from "pg_temp"."_dimsnap_touched_1" where _dimsnap_kind in ('insert', 'return', 'update', 'retire', 'fill', 'delete', 'unmark')) as staged)) as shared (_dimsnap_key_1)) as wanted where wanted._dimsnap_key_1 = candidate._dimsnap_key_1)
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
)
select * from _dimsnap_step_latest as past;
set default_statistics_target = 5;
analyze "pg_temp"."_dimsnap_past_3";
reset default_statistics_target;
create temporary table "_dimsnap_changes_4" as
with _dimsnap_step_joined as (
    select touched._dimsnap_key_1, touched._dimsnap_kind,
        incoming."id", incoming."value",
        incoming._dimsnap_time, incoming._dimsnap_time_text, incoming._dimsnap_key_text, incoming._dimsnap_first,
        past."dbt_scd_id" as _dimsnap_was_1, past."id" as _dimsnap_was_2,
        past."dbt_valid_to" as _dimsnap_stored_end, past._dimsnap_address, past._dimsnap_doubtful,
        past._dimsnap_start as _dimsnap_was_start, past._dimsnap_end as _dimsnap_was_end,
        case when _dimsnap_kind in ('delete', 'unmark') then cast(timestamp '2001-02-01 00:00:00' as timestamp without time zone) else incoming._dimsnap_time end as _dimsnap_wanted,
        case
            when past._dimsnap_current then cast(past._dimsnap_start + interval '1 microseconds' as timestamp without time zone)
            when true then case when cast(past._dimsnap_end as timestamp without time zone) >= past._dimsnap_end then cast(past._dimsnap_end as timestamp without time zone) else cast(cast(past._dimsnap_end as timestamp without time zone) + interval '1 microseconds' as timestamp without time zone) end
        end as _dimsnap_earliest
    from (select * from "pg_temp"."_dimsnap_touched_1" where _dimsnap_kind in ('insert', 'return', 'update', 'retire', 'fill', 'delete', 'unmark')) as touched
    left join "pg_temp"."_dimsnap_past_3" as past on past._dimsnap_key_1 = touched._dimsnap_key_1
    left join "pg_temp"."_dimsnap_incoming_2" as incoming on incoming._dimsnap_key_1 = touched._dimsnap_key_1 and not coalesce(past._dimsnap_doubtful, false) offset 0
),
_dimsnap_step_effective as (
    select *,
        case
            when _dimsnap_earliest is null then coalesce(_dimsnap_wanted, cast(timestamp '2001-02-01 00:00:00' as timestamp without time zone))
            when _dimsnap_wanted >= _dimsnap_earliest then _dimsnap_wanted
            when cast(timestamp '2001-02-01 00:00:00' as timestamp without time zone) >= _dimsnap_earliest then cast(timestamp '2001-02-01 00:00:00' as timestamp without time zone)
            when true then _dimsnap_earliest
        end as _dimsnap_effective
    from _dimsnap_step_joined as undated offset 0
),
_dimsnap_step_dated as (
    select *,
        case
            when _dimsnap_earliest is null and _dimsnap_first < _dimsnap_effective then _dimsnap_first
            else _dimsnap_effective
        end as _dimsnap_start,
        coalesce(_dimsnap_effective <> coalesce(_dimsnap_wanted, cast(timestamp '2001-02-01 00:00:00' as timestamp without time zone)), false) as _dimsnap_moved
    from _dimsnap_step_effective as effective offset 0
),
_dimsnap_step_with_ids as (
    select *, md5(_dimsnap_key_text || '|' || coalesce(cast(case when _dimsnap_start = _dimsnap_time then _dimsnap_time_text else cast(cast(_dimsnap_start as timestamp without time zone) as varchar) end as varchar), '')) as _dimsnap_id
    from _dimsnap_step_dated as unnamed
)
select * from _dimsnap_step_with_ids as changes;
set default_statistics_target = 5;
analyze "pg_temp"."_dimsnap_changes_4";
reset default_statistics_target;
select count(*), count(case when _dimsnap_doubtful then 1 end), count(case when (_dimsnap_was_end > greatest(_dimsnap_was_start, cast(timestamp '2001-02-01 00:00:00' as timestamp without time zone)) + interval '50' year or not (isfinite(_dimsnap_wanted) and isfinite(_dimsnap_start)) or false or _dimsnap_wanted is null or _dimsnap_moved) then 1 end)
from "pg_temp"."_dimsnap_changes_4" as changes;

select attname, nspname, collname
from pg_attribute
join pg_collation as c on c.oid = attcollation and collname <> 'default'
join pg_namespace as n on n.oid = collnamespace
where attrelid = to_regclass('"<database>"."analytics"."items_snapshot"') and attnum > 0 and not attisdropped;

create table "<database>"."analytics"."_dimsnap_journal_items_snapshot" (
    _dimsnap_version bigint,
    _dimsnap_action varchar,
    "id" integer,
    "value" text,
    "dbt_scd_id" text,
    "dbt_updated_at" timestamp without time zone,
    "dbt_valid_from" timestamp without time zone,
    "dbt_valid_to" timestamp without time zone
);
select *
from (select count(*) as n3, sum(coalesce(timestamp_hash("dbt_valid_to"), 1)) as a3, sum(coalesce(timestamp_hash("_dimsnap_new_end"), 1)) as b3 from (
    select
        _dimsnap_was_1 as "dbt_scd_id",
        _dimsnap_was_2 as "id",
        _dimsnap_stored_end as "dbt_valid_to",
        cast(_dimsnap_start as timestamp without time zone) as _dimsnap_new_end,
        _dimsnap_address
    from (select * from "pg_temp"."_dimsnap_changes_4" where _dimsnap_kind in ('return', 'update', 'delete', 'retire', 'unmark')) as changes
) as tallied) as part_3
cross join (select count(*) as n4, sum(coalesce(timestamp_hash("dbt_valid_from"), 1)) as a4, sum(coalesce(timestamp_hash("dbt_valid_to"), 1)) as b4 from (
    select
        "id",
        "value",
        cast(case when _dimsnap_id = cast(_dimsnap_was_1 as varchar) then md5(_dimsnap_id) else _dimsnap_id end as text) as "dbt_scd_id",
        cast(_dimsnap_time as timestamp without time zone) as "dbt_updated_at",
        cast(_dimsnap_start as timestamp without time zone) as "dbt_valid_from",
        cast(null as timestamp without time zone) as "dbt_valid_to"
    from (select * from "pg_temp"."_dimsnap_changes_4" where _dimsnap_kind in ('insert', 'return', 'update')) as changes
) as tallied) as part_4;

insert into "<database>"."analytics"."_dimsnap_journal_items_snapshot" (_dimsnap_version, _dimsnap_action, "id", "dbt_scd_id", "dbt_valid_to")
select 2, 'closed', "id", "dbt_scd_id", "dbt_valid_to"
from (
    select
        _dimsnap_was_1 as "dbt_scd_id",
        _dimsnap_was_2 as "id",
        _dimsnap_stored_end as "dbt_valid_to",
        cast(_dimsnap_start as timestamp without time zone) as _dimsnap_new_end,
        _dimsnap_address
    from (select * from "pg_temp"."_dimsnap_changes_4" where _dimsnap_kind in ('return', 'update', 'delete', 'retire', 'unmark')) as changes
) as journaled
union all
select 2, 'opened', "id", "dbt_scd_id", cast(null as timestamp without time zone)
from (
    select
        "id",
        "value",
        cast(case when _dimsnap_id = cast(_dimsnap_was_1 as varchar) then md5(_dimsnap_id) else _dimsnap_id end as text) as "dbt_scd_id",
        cast(_dimsnap_time as timestamp without time zone) as "dbt_updated_at",
        cast(_dimsnap_start as timestamp without time zone) as "dbt_valid_from",
        cast(null as timestamp without time zone) as "dbt_valid_to"
    from (select * from "pg_temp"."_dimsnap_changes_4" where _dimsnap_kind in ('insert', 'return', 'update')) as changes
) as journaled;
select
    set_config('dimsnap.enable_seqscan', current_setting('enable_seqscan'), true),
    set_config('enable_seqscan', 'off', true),
    set_config('dimsnap.enable_nestloop', current_setting('enable_nestloop'), true),
    set_config('enable_nestloop', 'on', true);
update "<database>"."analytics"."items_snapshot" as existing
set "dbt_valid_to" = closing._dimsnap_new_end
from (
    select
        _dimsnap_was_1 as "dbt_scd_id",
        _dimsnap_was_2 as "id",
        _dimsnap_stored_end as "dbt_valid_to",
        cast(_dimsnap_start as timestamp without time zone) as _dimsnap_new_end,
        _dimsnap_address
    from (select * from "pg_temp"."_dimsnap_changes_4" where _dimsnap_kind in ('return', 'update', 'delete', 'retire', 'unmark')) as changes
) as closing
where existing.ctid = closing._dimsnap_address;
select
    set_config('enable_seqscan', current_setting('dimsnap.enable_seqscan'), true),
    set_config('enable_nestloop', current_setting('dimsnap.enable_nestloop'), true);
insert into "<database>"."analytics"."items_snapshot" ("id", "value", "dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to") overriding system value
select "id", "value", "dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to"
from (
    select
        "id",
        "value",
        cast(case when _dimsnap_id = cast(_dimsnap_was_1 as varchar) then md5(_dimsnap_id) else _dimsnap_id end as text) as "dbt_scd_id",
        cast(_dimsnap_time as timestamp without time zone) as "dbt_updated_at",
        cast(_dimsnap_start as timestamp without time zone) as "dbt_valid_from",
        cast(null as timestamp without time zone) as "dbt_valid_to"
    from (select * from "pg_temp"."_dimsnap_changes_4" where _dimsnap_kind in ('insert', 'return', 'update')) as changes
) as opened;
insert into "<database>"."analytics"."_dimsnap_log_items_snapshot" ("format", "version", "parent", "branch", "operation", "committed_at", "run_time", "actor", "message", "inserted", "updated", "deleted", "state", "hash", "expired")
values (cast('2' as integer), cast('2' as bigint), cast('1' as bigint), cast('main' as text), cast('snapshot' as text), cast('<clock>' as timestamp without time zone), cast('2001-02-01 00:00:00' as timestamp without time zone), cast('nightly' as text), cast(null as text), cast('1' as bigint), cast('1' as bigint), cast('1' as bigint), cast('{"columns":[{"name":"id","type":"integer"},{"name":"value","type":"text"},{"name":"dbt_scd_id","type":"text"},{"name":"dbt_updated_at","type":"timestamp without time zone"},{"name":"dbt_valid_from","type":"timestamp without time zone"},{"name":"dbt_valid_to","type":"timestamp without time zone"}],"unique_key":["id"],"identity":["dbt_scd_id","id"],"scd_id":"dbt_scd_id","updated_at":"dbt_updated_at","valid_from":"dbt_valid_from","valid_to":"dbt_valid_to","is_deleted":null,"open_ends":[],"rekeyed_at":null,"strategy":"check","dated_by":null,"check_cols":null,"hard_deletes":"invalidate","zone":"UTC","run_instant":"2001-02-01T00:00:00","dormant":[],"mark":null,"observed_from":"2001-01-01T00:00:00","dump":null,"fingerprint":[4,-916149230,-<number>],"undoable":true,"altered_by_hooks":false,"run_id":"<id>"}' as text), cast('<hash>' as text), cast('false' as boolean));

set constraints all immediate;
commit;

begin;
select pg_advisory_unlock(<number>);
drop table if exists "pg_temp"."_dimsnap_touched_1", "pg_temp"."_dimsnap_incoming_2", "pg_temp"."_dimsnap_past_3", "pg_temp"."_dimsnap_changes_4";
commit;
insert into "<database>"."analytics"."_dimsnap_runs_items_snapshot" ("run_id", "started_at", "seconds", "operation", "branch", "status", "version", "inserted", "updated", "deleted", "unchanged", "warnings", "run_time", "compared")
values (cast('<id>' as text), cast('<clock>' as timestamp without time zone), cast('<fraction>' as double precision), cast('snapshot' as text), cast('main' as text), cast('success' as text), cast('2' as bigint), cast('1' as bigint), cast('1' as bigint), cast('1' as bigint), cast('0' as bigint), cast('0' as bigint), cast('2001-02-01 00:00:00' as timestamp without time zone), cast(null as text));
