//! `config.meta.dimsnap`.

use chrono::TimeDelta;

use crate::definition::{
    CheckColumns, HardDeletes, Limit, OnDuplicate, OnLate, OnNewColumn, Retention, ScdIdHash,
    Settings, Strategy,
};
use crate::error::Result;
use crate::project::setting::{Fields, Setting};
use crate::time::parse_duration;

pub const NAMES: [&str; 18] = [
    "enabled",
    "check_exclude_cols",
    "change_log",
    "on_duplicate",
    "order_by",
    "on_late",
    "on_new_column",
    "max_deleted",
    "max_changed",
    "first_valid_from",
    "delete_scope",
    "deleted_when",
    "lookback",
    "timezone",
    "scd_id_hash",
    "retention",
    "protect",
    "indexed",
];

pub fn read(fields: &Fields, strategy: &Strategy, hard_deletes: HardDeletes) -> Result<Settings> {
    fields.allow_only(&NAMES, "`meta.dimsnap`")?;
    let on_late = [("warn", OnLate::Warn), ("fail", OnLate::Fail), ("version", OnLate::Version)];
    let on_new_column = [
        ("version_all", OnNewColumn::VersionAll),
        ("version_non_null", OnNewColumn::VersionNonNull),
        ("fill", OnNewColumn::Fill),
    ];
    let hashes = [("md5", ScdIdHash::Md5), ("blake3", ScdIdHash::Blake3)];
    let change_log = fields.flag("change_log")? == Some(true);
    let settings = Settings {
        change_log,
        check_exclude_cols: fields.read("check_exclude_cols", Setting::texts)?.unwrap_or_default(),
        on_duplicate: on_duplicate(fields, strategy, change_log)?,
        on_late: fields.choice("on_late", &on_late)?.unwrap_or_default(),
        on_new_column: fields.choice("on_new_column", &on_new_column)?.unwrap_or_default(),
        max_deleted: fields.read("max_deleted", limit)?,
        max_changed: fields.read("max_changed", limit)?,
        first_valid_from: fields.read("first_valid_from", time_expression)?,
        delete_scope: fields.read("delete_scope", Setting::filled)?,
        deleted_when: fields.read("deleted_when", Setting::filled)?,
        lookback: fields.read("lookback", duration)?,
        timezone: fields.read("timezone", timezone)?,
        scd_id_hash: fields.choice("scd_id_hash", &hashes)?.unwrap_or_default(),
        retention: retention(&fields.fields("retention")?)?,
        protect: fields.flag("protect")? == Some(true),
        indexed: fields.flag("indexed")? == Some(true),
    };
    let checks_all = matches!(strategy, Strategy::Check { columns: CheckColumns::All, .. });
    let is_timestamp = matches!(strategy, Strategy::Timestamp { .. });
    let sees_deletes = hard_deletes != HardDeletes::Ignore;
    let requirements = [
        (
            "check_exclude_cols",
            checks_all || settings.check_exclude_cols.is_empty(),
            "`strategy: check` with `check_cols: all`",
        ),
        (
            "order_by",
            settings.on_duplicate != OnDuplicate::Fail,
            "`on_duplicate: latest` or `change_log: true`",
        ),
        (
            "change_log",
            !change_log || strategy.updated_at().is_some(),
            "`updated_at`, the time of each event",
        ),
        ("on_late", !change_log, "`change_log: false`, since a late event is spliced in"),
        (
            "delete_scope",
            !change_log,
            "`change_log: false`, since absence from a log means nothing",
        ),
        ("lookback", is_timestamp || change_log, "`strategy: timestamp`"),
        (
            "lookback",
            !sees_deletes || change_log,
            "`hard_deletes: ignore`, since rows outside the window would look deleted",
        ),
        ("delete_scope", sees_deletes, "`hard_deletes: invalidate` or `new_record`"),
    ];
    for (name, _, needed) in requirements.into_iter().filter(|(_, is_met, _)| !is_met) {
        if let Some(setting) = fields.get(name)? {
            return Err(setting
                .error(format!("needs {needed}"))
                .hint(format!("change that, or set `{name}: null`")));
        }
    }
    Ok(settings)
}

fn on_duplicate(fields: &Fields, strategy: &Strategy, change_log: bool) -> Result<OnDuplicate> {
    if change_log && let Some(order_by) = fields.read("order_by", Setting::filled_list)? {
        return Ok(OnDuplicate::Latest { order_by });
    }
    let Some(setting) = fields.get("on_duplicate")? else { return Ok(OnDuplicate::Fail) };
    if !setting.choice(&[("fail", false), ("latest", true)])? {
        return Ok(OnDuplicate::Fail);
    }
    let order_by = fields
        .read("order_by", Setting::filled_list)?
        .or_else(|| Some(vec![strategy.updated_at()?.to_owned()]));
    let order_by = order_by.ok_or_else(|| {
        setting
            .error("is `latest`, but nothing tells which row that is")
            .hint("add `order_by`, or `updated_at`")
    })?;
    Ok(OnDuplicate::Latest { order_by })
}

fn limit(setting: &Setting) -> Result<Limit> {
    let text = setting.filled()?;
    let limit = match text.strip_suffix('%') {
        Some(share) => {
            share.trim().parse().ok().filter(|it| (0.0..=100.0).contains(it)).map(Limit::Percent)
        }
        None => setting.number().ok().map(Limit::Count),
    };
    limit.ok_or_else(|| {
        setting.error(format!("must be a count such as 500 or a share such as 10%, not `{text}`"))
    })
}

/// YAML takes the quotes off `'1970-01-01'`, which SQL would then read as a subtraction.
pub fn time_expression(setting: &Setting) -> Result<String> {
    let text = setting.filled()?;
    let is_bare_time = crate::project::jinja::parse_time(&text).is_some();
    Ok(if is_bare_time { format!("'{text}'") } else { text })
}

fn duration(setting: &Setting) -> Result<TimeDelta> {
    parse_duration(&setting.text()?).map_err(|error| setting.locate(error))
}

fn timezone(setting: &Setting) -> Result<String> {
    let text = setting.filled()?;
    let names = || chrono_tz::TZ_VARIANTS.iter().map(|zone| zone.name());
    names().find(|name| name.eq_ignore_ascii_case(&text)).map(str::to_owned).ok_or_else(|| {
        setting
            .error(format!("cannot be `{text}`"))
            .suggest(&text, names())
            .hint("use an IANA name such as UTC or Europe/Berlin")
    })
}

fn retention(fields: &Fields) -> Result<Retention> {
    fields.allow_only(&["max_age", "min_commits"], "`retention`")?;
    let default = Retention::default();
    Ok(Retention {
        max_age: fields.read("max_age", duration)?.unwrap_or(default.max_age),
        min_commits: fields.read("min_commits", Setting::number)?.unwrap_or(default.min_commits),
    })
}
