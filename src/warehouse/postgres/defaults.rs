//! The zone and date order that a libpq client such as dbt's would get. sqlx overrides both while
//! connecting, so they are looked up where the server would have taken them from.

use crate::error::Result;
use crate::sql::{Sql, sql};
use crate::warehouse::Warehouse;

const MONTH_FIRST: [&str; 4] = ["C", "POSIX", "en_US", "English_United States"];
const YEAR_FIRST: [&str; 7] = ["ja_", "ko_", "zh_", "hu_", "lt_", "sv_", "en_CA"];

pub fn zone(session: &dyn Warehouse) -> Result<String> {
    // `initdb` writes the same zone to `log_timezone`, which anyone may read.
    let guess = || session.value(&sql!("select current_setting('log_timezone')"));
    Ok(configured(session, "PGTZ", "timezone", guess)?.unwrap_or("UTC".to_owned()))
}

/// How `01/02/03` is read: `MDY`, `DMY` or `YMD`.
pub fn date_order(session: &dyn Warehouse) -> Result<&'static str> {
    // `initdb` takes it from the locale.
    let guess = || {
        let locale = session.value(&sql!("select current_setting('lc_time')"))?.unwrap_or_default();
        let is_among = |names: &[&str]| names.iter().any(|name| locale.starts_with(name));
        let order = [(&MONTH_FIRST[..], "MDY"), (&YEAR_FIRST[..], "YMD")]
            .into_iter()
            .find(|(names, _)| is_among(names));
        Ok(Some(order.map_or("DMY", |(_, order)| order).to_owned()))
    };
    let style =
        configured(session, "PGDATESTYLE", "datestyle", guess)?.unwrap_or_default().to_uppercase();
    let has = |words: &[&str]| words.iter().any(|word| style.contains(word));
    Ok(match (has(&["YMD"]), has(&["DMY", "EURO", "GERMAN"]) && !has(&["NONEURO", "MDY"])) {
        (true, _) => "YMD",
        (_, true) => "DMY",
        _ => "MDY",
    })
}

/// Only privileged roles may read the configuration files; for the others there is `guess`.
fn configured(
    session: &dyn Warehouse,
    variable: &str,
    setting: &str,
    guess: impl FnOnce() -> Result<Option<String>>,
) -> Result<Option<String>> {
    if let Some(value) = std::env::var(variable).ok().filter(|value| !value.is_empty()) {
        return Ok(Some(value));
    }
    let name = Sql::literal(setting);
    let found = session.rows(&sql!(
        "
        select (
            select substring(setting from position('=' in setting) + 1)
            from pg_db_role_setting, unnest(setconfig) as setting
            where starts_with(lower(setting), {name} || '=')
                and setdatabase in (0, (select oid from pg_database where datname = current_database()))
                and setrole in (0, (select oid from pg_roles where rolname = session_user))
            order by setrole = 0, setdatabase = 0
            limit 1
        ), has_table_privilege('pg_file_settings', 'select')
            and has_function_privilege('pg_show_all_file_settings()', 'execute')"
    ))?;
    match found.first().map(Vec::as_slice) {
        Some([Some(value), _]) => Ok(Some(value.clone())),
        Some([None, Some(may_read)]) if may_read == "true" => session.value(&sql!(
            "select setting from pg_file_settings where lower(name) = {name} order by seqno desc"
        )),
        _ => guess(),
    }
}
