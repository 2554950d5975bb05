//! A target as dbt's own adapter takes it.

use std::path::Path;

use serde_json::Value;

use super::Profile;
use super::address::{is_secret, register_credentials};
use crate::error::{Error, Result};
use crate::secrets::register_password;
use crate::warehouse::{AdapterConfig, ConnectionConfig, find_python};

impl Profile {
    /// dbt's adapter if it `is_wanted` or needed, and dimsnap's own connection otherwise.
    pub fn connection(&self, root: &Path, is_wanted: bool) -> Result<ConnectionConfig> {
        let (adapter, fields) = (self.adapter, &self.fields);
        if !is_wanted && !(adapter.needs_dbt)(fields)? {
            return (adapter.connection)(fields, root);
        }
        let dialect = adapter.dialect;
        let Some(python) = find_python() else {
            let own = match is_wanted {
                true => Err(Error::usage("--via-dbt needs dbt, and none was found")),
                false => (adapter.connection)(fields, root),
            };
            return own.map_err(|error| error.hint(AdapterConfig::way_out(dialect)));
        };
        let mut target = serde_json::json!({});
        for setting in fields.iter() {
            let value = serde_json::to_value(setting.value()?);
            target[&setting.name] = value.map_err(|error| setting.error(error))?;
        }
        target["schema"] = self.target.schema.as_str().into();
        register_secrets(&target, false);
        let (works_in_folder, folder) =
            ((adapter.locate_paths)(&mut target, root), root.to_owned());
        Ok(ConnectionConfig::Borrowed(AdapterConfig {
            python,
            dialect,
            target,
            folder,
            works_in_folder,
        }))
    }
}

fn register_secrets(value: &Value, is_under_secret: bool) {
    match value {
        Value::String(text) if is_under_secret => register_password(text),
        Value::String(text) => register_credentials(text),
        Value::Array(items) => items.iter().for_each(|it| register_secrets(it, is_under_secret)),
        Value::Object(entries) => entries.iter().for_each(|(name, value)| {
            register_secrets(value, is_secret(name) || name.eq_ignore_ascii_case("authorization"));
        }),
        _ => {}
    }
}
