//! Trino: a catalog of a server that `scripts/trino` started, one test at a time.

use std::path::PathBuf;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use regex::{Captures, Regex};
use serde_json::Value;

use super::engine::{Database, Session};
use super::{Row, json_text, literal, quoted};

pub fn server_folder() -> Option<PathBuf> {
    std::env::var_os("DIMSNAP_TEST_TRINO").filter(|folder| !folder.is_empty()).map(PathBuf::from)
}

/// A new catalog would start with cold code, so tests take turns in one.
pub struct Catalog {
    name: &'static str,
    port: u16,
    _turn: MutexGuard<'static, ()>,
}

impl Catalog {
    pub fn emptied(name: &'static str) -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let folder = server_folder().expect("run `scripts/test --trino`");
        let url = std::fs::read_to_string(folder.join("url")).unwrap();
        let port = url.trim().rsplit_once(':').unwrap().1.parse().unwrap();
        let catalog =
            Self { name, port, _turn: TURN.lock().unwrap_or_else(PoisonError::into_inner) };
        let mut session = catalog.connect();
        for schema in session.query("show schemas").into_iter().flatten().flatten() {
            if schema != "information_schema" {
                session.execute(&format!("drop schema {} cascade", quoted(&schema)));
            }
        }
        catalog
    }
}

impl Database for Catalog {
    fn connect(&self) -> Box<dyn Session> {
        let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
        Box::new(Client { agent, port: self.port, catalog: self.name })
    }

    fn profile(&self) -> Value {
        serde_json::json!({
            "type": "trino",
            "host": "127.0.0.1",
            "port": self.port,
            "user": "tester",
            "database": self.name,
        })
    }

    fn url(&self) -> String {
        format!("trino://tester@127.0.0.1:{}/{}", self.port, self.name)
    }

    fn is_exclusive(&self) -> bool {
        false
    }

    fn columns_query(&self, schema: &str, table: &str) -> String {
        format!(
            "select column_name, replace(data_type, 'timestamp(6)', 'timestamp')
            from information_schema.columns
            where table_schema = {} and table_name = lower({}) order by ordinal_position",
            literal(schema),
            literal(table)
        )
    }
}

struct Client {
    agent: ureq::Agent,
    port: u16,
    catalog: &'static str,
}

impl Client {
    fn run(&self, statement: &str) -> Result<Vec<Row>, String> {
        let mut response = self
            .agent
            .post(format!("http://127.0.0.1:{}/v1/statement", self.port))
            .header("X-Trino-User", "suite")
            .header("X-Trino-Catalog", self.catalog)
            .header("X-Trino-Time-Zone", "UTC")
            .header("X-Trino-Client-Capabilities", "PARAMETRIC_DATETIME")
            .send(statement);
        let mut rows = Vec::new();
        loop {
            let body = response.unwrap().body_mut().read_to_string().unwrap();
            let page: Value = serde_json::from_str(&body).unwrap();
            if let Some(error) = page.get("error") {
                return Err(error["message"].to_string());
            }
            for row in page["data"].as_array().into_iter().flatten() {
                let text = |value| Some(json_text(value)?.replace(" UTC", "+00"));
                rows.push(row.as_array().unwrap().iter().map(text).collect());
            }
            let Some(next) = page["nextUri"].as_str() else { return Ok(rows) };
            response = self.agent.get(next).header("X-Trino-User", "suite").call();
        }
    }

    /// Trino does not turn text into a column's type by itself.
    fn with_casts(&self, statement: &str) -> Result<String, String> {
        static INSERT: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?s)^insert into (\S+)\s+values\s+(.*)$").unwrap());
        let Some(insert) = INSERT.captures(statement) else { return Ok(statement.to_owned()) };
        let (table, rows) = (&insert[1], &insert[2]);
        let (mut names, mut casts) = (Vec::new(), Vec::new());
        for (position, column) in self.run(&format!("describe {table}"))?.iter().enumerate() {
            names.push(format!("c{position}"));
            casts.push(format!("cast(c{position} as {})", column[1].as_ref().unwrap()));
        }
        let (names, casts) = (names.join(", "), casts.join(", "));
        Ok(format!("insert into {table} select {casts} from (values {rows}) as given ({names})"))
    }
}

impl Session for Client {
    fn try_execute(&mut self, statements: &str) -> Result<(), String> {
        self.try_query(statements).map(drop)
    }

    fn try_query(&mut self, query: &str) -> Result<Vec<Row>, String> {
        let mut rows = Vec::new();
        for statement in translated(query).split('\0').map(str::trim).filter(|it| !it.is_empty()) {
            rows = self.run(&self.with_casts(statement)?)?;
        }
        Ok(rows)
    }
}

/// The SQL that the other engines share, in Trino's words and with a NUL after each statement.
fn translated(sql: &str) -> String {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"'[^']*'|"[^"]*"|;|\bmd5\(|\btimestamp( '[^']*'|\()|\w+"#).unwrap()
    });
    let sql = WORD.replace_all(sql, |word: &Captures| {
        let replacement = match &word[0] {
            ";" => "\0",
            "text" => "varchar",
            "numeric" => "decimal",
            "timestamp" => "timestamp(6)",
            "timestamptz" => "timestamp(6) with time zone",
            "md5(" => "\u{1}",
            other => other,
        };
        replacement.to_owned()
    });
    // `md5(x)` takes and gives bytes, so each call's closing bracket becomes four.
    let (mut text, mut open) = (String::new(), Vec::new());
    let mut in_literal = false;
    for character in sql.chars() {
        in_literal ^= character == '\'';
        match character {
            '\u{1}' => text += "lower(to_hex(md5(to_utf8(",
            ')' if !in_literal && open.pop() == Some('\u{1}') => text += "))))",
            other => text.push(other),
        }
        open.extend(Some(character).filter(|it| !in_literal && matches!(it, '(' | '\u{1}')));
    }
    text
}
