//! `type: bigquery`, and the settings of a snapshot that only dbt-bigquery knows.

use super::adapter::{Adapter, SnapshotRules};
use super::cloud;
use crate::definition::Definition;
use crate::error::Result;
use crate::project::setting::{Fields, Setting};
use crate::project::text::after_comments;
use crate::sql::Dialect;
use crate::warehouse::BigQueryDialect;

pub const ADAPTER: Adapter = Adapter {
    aliases: &[("project", "database"), ("dataset", "schema")],
    public_fields: &["method", "execution_project", "location", "priority"],
    macros: include_str!("bigquery.sql"),
    snapshots: SnapshotRules {
        refused_settings: &[
            "catalog",
            "catalog_name",
            "labels_from_meta",
            // They delete history behind the log's back.
            "hours_to_expiration",
            "partition_expiration_days",
            // A run reads every partition.
            "require_partition_filter",
            // They would not cover the journal, which has the same values.
            "kms_key_name",
            "resource_tags",
        ],
        check,
        table_properties,
        routing: |config| cloud::routing(config, ["reservation", "job_execution_timeout_seconds"]),
        ..SnapshotRules::PLAIN
    },
    ..cloud::adapter(&BigQueryDialect)
};

fn check(definition: &Definition, config: &Fields) -> Result<()> {
    if config.text("sql_header")?.is_some_and(|header| !after_comments(&header).is_empty()) {
        return Err(cloud::unavailable(&BigQueryDialect, "sql_header")
            .at(definition.origin.of("sql_header"))
            .hint("it would last for one statement only; make the function a permanent one"));
    }
    if definition.table_options.has_policy_tags {
        return Err(cloud::unavailable(&BigQueryDialect, "policy_tags")
            .at(definition.origin.of("persist_docs"))
            .hint("run the snapshot inside `dbt build`, which applies them"));
    }
    let partition_by = config.fields("partition_by")?;
    if let Some(setting) = partition_by.first_true(&["time_ingestion_partitioning"])? {
        return Err(setting.error("does not work for a snapshot").hint("partition by a column"));
    }
    cloud::check(&BigQueryDialect, definition, config)
}

fn table_properties(config: &Fields) -> Result<Vec<(String, String)>> {
    let quoted = |text: &str| BigQueryDialect.lexis().literal(text);
    let label =
        |label: &Setting| Ok(format!("({}, {})", quoted(&label.name), quoted(&label.text()?)));
    let labels = config.fields("labels")?.iter().map(label).collect::<Result<Vec<_>>>()?;
    let properties = [
        ("partition by", config.read("partition_by", partitioning)?),
        ("cluster by", cloud::clustering(config)?),
        ("labels", (!labels.is_empty()).then(|| format!("[{}]", labels.join(", ")))),
        ("enable_change_history", config.flag("enable_change_history")?.map(|it| it.to_string())),
    ];
    Ok(properties.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect())
}

fn partitioning(setting: &Setting) -> Result<String> {
    let fields = setting.fields()?;
    let needed = |fields: &Fields, name: &str| {
        fields.get(name)?.ok_or_else(|| setting.error(format!("has no `{name}`")))
    };
    let choice = |name, words: [&'static str; 4]| {
        let chosen = fields.read(name, |it| {
            let lowered =
                Setting::from_value(&it.name, it.text()?.to_lowercase().into(), it.at.clone());
            lowered.choice(&words.map(|word| (word, word)))
        });
        chosen.map(|word| word.unwrap_or(words[0]))
    };
    let field = needed(&fields, "field")?.filled()?;
    let data_type = choice("data_type", ["date", "timestamp", "datetime", "int64"])?;
    Ok(match (data_type, choice("granularity", ["day", "hour", "month", "year"])?) {
        ("int64", _) => {
            let range = needed(&fields, "range")?.fields()?;
            let [start, end, step] =
                ["start", "end", "interval"].map(|name| needed(&range, name)?.number::<i64>());
            format!("range_bucket({field}, generate_array({}, {}, {}))", start?, end?, step?)
        }
        ("date", "day") => field,
        (_, granularity) => format!("{data_type}_trunc({field}, {granularity})"),
    })
}
