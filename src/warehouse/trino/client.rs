//! Trino's statement protocol: post the SQL, then follow `nextUri` until there is none.

use std::collections::BTreeMap;
use std::sync::Mutex;

use chrono_tz::Tz;
use serde::Deserialize;
use serde_json::value::RawValue;
use ureq::http::{HeaderMap, Method};
use url::form_urlencoded::byte_serialize;

use super::http::{Http, Request};
use super::values::{self, ResultColumn};
use crate::error::{Error, Result};
use crate::sql::{Column, Sql};
use crate::warehouse::bridge::Fault;
use crate::warehouse::cancel::locked;
use crate::warehouse::session::RowSink;
use crate::warehouse::{Routing, TrinoConfig};

/// `SET TIME ZONE` leaves this session property, and it outranks the header.
pub const ZONE_PROPERTY: &str = "time_zone_id";
/// What our statements that change a table's rows start with.
pub const WRITING_WORDS: [&str; 4] = ["merge ", "insert ", "update ", "delete "];

/// The server keeps nothing between statements, so all of this goes with each one.
#[derive(Clone)]
struct Settings {
    catalog: String,
    schema: String,
    zone: String,
    /// Headers that go with polls too.
    routing: Vec<(String, String)>,
    /// Values are URL-encoded, here and below.
    properties: BTreeMap<String, String>,
    roles: BTreeMap<String, String>,
    prepared: BTreeMap<String, String>,
}

pub struct Client {
    http: Http,
    /// Sent with every request.
    identity: Vec<(String, String)>,
    /// The profile's.
    routing: Routing,
    settings: Mutex<Settings>,
}

pub fn is_missing_table(fault: &Fault) -> bool {
    matches!(fault.code.as_str(), "TABLE_NOT_FOUND" | "SCHEMA_NOT_FOUND")
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    id: String,
    next_uri: Option<String>,
    columns: Option<Vec<ResultColumn>>,
    data: Option<Vec<Vec<Box<RawValue>>>>,
    error: Option<Reported>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reported {
    message: Option<String>,
    error_name: String,
}

/// A statement that has an id. It starts when it is first polled, and is cancelled if dropped early.
pub struct Statement<'a> {
    client: &'a Client,
    /// For each of its requests.
    headers: Vec<(String, String)>,
    page: Page,
    pub writes_rows: bool,
}

impl Client {
    /// `source` is how the cluster's list of queries names this connection.
    pub fn new(config: &TrinoConfig, source: &str, zone: &str) -> Result<Self> {
        let own = [
            ("User", config.user.clone()),
            ("Source", Some(source.to_owned())),
            // Without it, timestamps arrive cut to milliseconds.
            ("Client-Capabilities", Some("PARAMETRIC_DATETIME".to_owned())),
        ];
        let identity =
            own.into_iter().filter_map(|(name, value)| Some(header(name, &value?))).collect();
        let settings = Settings::of(config, zone);
        let (http, routing) = (Http::new(config)?, config.routing.clone());
        let client = Self { http, identity, routing, settings: Mutex::new(settings) };
        client.route(&Routing::default())?;
        Ok(client)
    }

    /// For later statements, `own` tags replace the profile's, and `own` headers those of their names.
    pub fn route(&self, own: &Routing) -> Result<()> {
        let profile = &self.routing;
        if profile.has_secret_header || own.has_secret_header {
            self.http.check_is_private()?;
        }
        let tags = own.client_tags.as_ref().or(profile.client_tags.as_ref());
        let tags =
            tags.filter(|tags| !tags.is_empty()).map(|it| header("Client-Tags", &it.join(",")));
        let headers = profile.headers.iter().chain(&own.headers).chain(&tags);
        let by_name: BTreeMap<_, _> =
            headers.map(|(name, value)| (name.to_lowercase(), value.clone())).collect();
        locked(&self.settings).routing = by_name.into_iter().collect();
        Ok(())
    }

    /// Takes over what the owner of a borrowed connection has set, except the zone.
    pub fn follow_owner(&self) -> Result<()> {
        let Some(loan) = &self.http.carrier else { return Ok(()) };
        let theirs = Settings::of(&super::borrowed::config_of(loan)?, "");
        let mut ours = locked(&self.settings);
        (ours.catalog, ours.schema, ours.roles) = (theirs.catalog, theirs.schema, theirs.roles);
        ours.properties.extend(theirs.properties.into_iter().filter(|it| it.0 != ZONE_PROPERTY));
        Ok(())
    }

    pub fn set_zone(&self, zone: &str) {
        let mut settings = locked(&self.settings);
        zone.clone_into(&mut settings.zone);
        settings.properties.remove(ZONE_PROPERTY);
    }

    /// Runs even after an interrupt, for statements that keep or let go of something.
    pub fn unconditionally(&self, statement: &Sql) -> Result<(), Fault> {
        self.submit(&statement.text(), &[])?.finish(&|| Ok(()), &mut |_| Ok(())).map(drop)
    }

    /// `properties` are session properties for this statement alone.
    pub fn submit(&self, text: &str, properties: &[(String, &str)]) -> Result<Statement<'_>> {
        let mut settings = locked(&self.settings).clone();
        let own = properties.iter().map(|(name, value)| (name.clone(), encoded(value)));
        settings.properties.extend(own);
        let pairs = |name, pairs: BTreeMap<String, String>| {
            pairs.into_iter().map(move |(key, value)| header(name, &format!("{key}={value}")))
        };
        let always = [self.identity.as_slice(), &settings.routing].concat();
        let mut headers = always.clone();
        headers.extend([
            header("Catalog", &settings.catalog),
            header("Schema", &settings.schema),
            header("Time-Zone", &settings.zone),
        ]);
        headers.extend(pairs("Session", settings.properties).chain(pairs("Role", settings.roles)));
        headers.extend(pairs("Prepared-Statement", settings.prepared));
        let request = Request {
            method: Method::POST,
            address: "/v1/statement",
            headers: &headers,
            body: text,
        };
        let page = self.fetch(&request)?;
        let writes_rows = WRITING_WORDS.iter().any(|word| text.starts_with(word));
        Ok(Statement { client: self, headers: always, page, writes_rows })
    }

    fn fetch(&self, request: &Request<'_>) -> Result<Page> {
        let reply = self.http.send(request)?;
        locked(&self.settings).apply(&reply.headers);
        serde_json::from_slice(&reply.body).map_err(|error| {
            Error::failed(format!("cannot read the answer of {}: {error}", self.http.label()))
                .hint("check that `host` and `port` are those of a Trino coordinator")
        })
    }
}

impl Settings {
    fn of(config: &TrinoConfig, zone: &str) -> Self {
        let role = |role: &String| match role.as_str() {
            "ALL" | "NONE" => role.clone(),
            _ if role.starts_with("ROLE{") && role.ends_with('}') => encoded(role),
            _ => encoded(&format!("ROLE{{{role}}}")),
        };
        let properties = config.session_properties.iter();
        Self {
            catalog: config.catalog.clone(),
            schema: config.schema.clone(),
            zone: zone.to_owned(),
            properties: properties.map(|(name, value)| (name.clone(), encoded(value))).collect(),
            roles: config.roles.iter().map(|(name, value)| (name.clone(), role(value))).collect(),
            routing: Vec::new(),
            prepared: BTreeMap::new(),
        }
    }

    /// Takes over what `USE`, `SET SESSION`, `SET ROLE`, `PREPARE` and their opposites ask for.
    fn apply(&mut self, headers: &HeaderMap) {
        for (name, value) in headers {
            let Ok(value) = value.to_str() else { continue };
            let pair = value.split_once('=').map(|(key, value)| (key.to_owned(), value.to_owned()));
            match name.as_str() {
                "x-trino-set-catalog" => value.clone_into(&mut self.catalog),
                "x-trino-set-schema" => value.clone_into(&mut self.schema),
                "x-trino-set-session" => self.properties.extend(pair),
                "x-trino-clear-session" => drop(self.properties.remove(value)),
                "x-trino-set-role" => self.roles.extend(pair),
                "x-trino-added-prepare" => self.prepared.extend(pair),
                "x-trino-deallocated-prepare" => drop(self.prepared.remove(value)),
                _ => {}
            }
        }
    }
}

impl Statement<'_> {
    pub fn id(&self) -> &str {
        &self.page.id
    }

    /// Runs it to its end, unless `go_on` fails between two polls. Returns its columns.
    pub fn finish(
        mut self,
        go_on: &dyn Fn() -> Result<()>,
        sink: &mut RowSink<'_>,
    ) -> Result<Vec<Column>, Fault> {
        let client = self.client;
        let zone = locked(&client.settings).zone.parse().unwrap_or(Tz::UTC);
        let mut columns = Vec::new();
        loop {
            if let Some(reported) = self.page.error.take() {
                return Err(reported.into());
            }
            columns = self.page.columns.take().unwrap_or(columns);
            for row in self.page.data.take().into_iter().flatten() {
                let texts: Vec<_> = row
                    .into_iter()
                    .zip(&columns)
                    .map(|(value, column)| values::text(value.get(), column, zone))
                    .collect();
                sink(&texts.iter().map(Option::as_deref).collect::<Vec<_>>())?;
            }
            let Some(address) = &self.page.next_uri else {
                return Ok(columns.iter().map(ResultColumn::column).collect());
            };
            go_on()?;
            let poll = Request { method: Method::GET, address, headers: &self.headers, body: "" };
            self.page = client.fetch(&poll)?;
        }
    }
}

impl Drop for Statement<'_> {
    fn drop(&mut self) {
        if let Some(address) = &self.page.next_uri {
            let stop =
                Request { method: Method::DELETE, address, headers: &self.headers, body: "" };
            // If this fails, the server abandons the statement in time.
            let _ = self.client.http.send(&stop);
        }
    }
}

impl From<Reported> for Fault {
    fn from(Reported { message, error_name: code }: Reported) -> Self {
        let message = message.unwrap_or_else(|| code.clone());
        // The line and column are those of generated SQL.
        let cause = match message.split_once(": ") {
            Some((place, cause)) if place.starts_with("line ") => cause,
            _ => &message,
        };
        let error = match code.as_str() {
            "ICEBERG_COMMIT_ERROR" | "DELTA_LAKE_BAD_WRITE" | "TRANSACTION_CONFLICT" => {
                Error::failed(cause)
                    .hint("if another writer committed first, run the command again")
            }
            "MERGE_TARGET_ROW_MULTIPLE_MATCHES" => Error::failed(cause).hint(
                "Trino 478 to 483 can say so falsely, above all of a bucketed table; \
                if `dimsnap verify` finds nothing, use another release or leave out the bucketing",
            ),
            "NOT_SUPPORTED" | "COLUMN_TYPE_UNKNOWN" if cause.to_lowercase().contains("type") => {
                Error::failed(cause).hint("cast the column to a type that the table format has")
            }
            _ => Error::failed(cause),
        };
        Self { code, error }
    }
}

fn header(name: &str, value: &str) -> (String, String) {
    (format!("X-Trino-{name}"), value.to_owned())
}

fn encoded(value: &str) -> String {
    byte_serialize(value.as_bytes()).collect()
}
