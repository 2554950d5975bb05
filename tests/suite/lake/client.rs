//! What a profile and a snapshot's config make of the requests to Trino, and a user with few rights.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};

use super::{CONFIG, FIRST, HISTORY, SECOND, SECOND_RUN, assert_version, start};
use crate::harness::{Engine, Outcome, Sandbox, Suite, from_yaml, lines};
use crate::tests;

pub fn register(suite: &mut Suite) {
    // These bring their own server.
    tests!(
        suite,
        &[Engine::DuckDb],
        [
            a_profile_sends_what_dbt_sends,
            a_secret_without_a_method_waits_to_be_asked_for,
            a_snapshot_has_its_own_tags_and_headers,
            what_dbt_would_refuse_or_read_otherwise_is_named,
        ]
    );
    tests!(suite, Engine::LAKES, [no_session_property_is_needed]);
    tests!(suite, &[Engine::Trino], [a_session_property_gives_the_zone]);
}

/// A server on loopback that gives every statement no rows, so a run ends at finding no catalog.
struct Recorder {
    port: u16,
    requests: Receiver<Request>,
}

struct Request {
    /// Read as Latin-1, as Trino does.
    head: String,
    statement: String,
}

impl Request {
    fn header(&self, name: &str) -> Vec<&str> {
        self.head.lines().filter_map(|line| line.strip_prefix(name)?.strip_prefix(": ")).collect()
    }
}

impl Recorder {
    fn start(asks_for_login: bool) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (port, (sender, requests)) = (listener.local_addr().unwrap().port(), mpsc::channel());
        std::thread::spawn(move || {
            for mut client in listener.incoming().flatten() {
                let (mut reader, mut head) = (BufReader::new(&client), Vec::new());
                while reader.read_until(b'\n', &mut head).unwrap() > 2 {}
                let head = head.into_iter().map(char::from).collect();
                let mut request = Request { head, statement: String::new() };
                let length = request.header("content-length")[0].parse().unwrap();
                reader.take(length).read_to_string(&mut request.statement).unwrap();
                let is_refused = asks_for_login && request.header("authorization").is_empty();
                let status = if is_refused { 401 } else { 200 };
                sender.send(request).unwrap();
                write!(client, "HTTP/1.1 {status} -\r\nconnection: close\r\n\r\n{{\"id\": \"q\"}}")
                    .unwrap();
            }
        });
        Self { port, requests }
    }

    /// Runs `dimsnap <line>` with `profile` and `config` laid over plain ones.
    fn run(&self, sandbox: &Sandbox, line: &str, profile: Value, config: Value) -> Outcome {
        let plain = json!({
            "type": "trino", "host": "127.0.0.1", "port": self.port, "user": "ann", "database": "lake"
        });
        let output = merged(merged(plain, json!({"schema": "s"})), profile);
        let profiles = json!({"shop": {"target": "dev", "outputs": {"dev": output}}});
        // Without its quotes, this is a flag in YAML.
        sandbox.write("profiles.yml", format!("{profiles:#}").replace("\"yes\"", "yes"));
        sandbox.define(&merged(from_yaml(CONFIG), config), None);
        sandbox.command(line).run()
    }

    /// The requests of a run that gets as far as this server lets it.
    fn requests(&self, sandbox: &Sandbox, profile: Value, config: Value) -> Vec<Request> {
        self.run(sandbox, "snapshot", profile, config).exits(1).says("`lake` does not exist");
        self.requests.try_iter().collect()
    }
}

fn merged(mut object: Value, changes: Value) -> Value {
    object.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    object
}

fn a_profile_sends_what_dbt_sends(sandbox: &Sandbox) {
    let server = Recorder::start(false);
    let ldap = |changes| merged(json!({"method": "ldap", "http_scheme": "http"}), changes);
    let url = format!("http://127.0.0.1:{}", server.port);
    let zone =
        json!({"timezone": "Asia/Tokyo", "session_properties": {"time_zone_id": "Asia/Dubai"}});
    let header = json!({"password": "", "http_headers": {"Authorization": "Bearer other"}});
    for (profile, name, expected) in [
        (json!({"password": ""}), "authorization", None),
        (json!({"password": "left-over"}), "authorization", None),
        (json!({"method": "", "jwt_token": "", "cert": ""}), "authorization", None),
        (json!({"http_headers": {"Authorization": "Bearer t"}}), "authorization", Some("Bearer t")),
        (ldap(json!({"password": " é "})), "authorization", Some("Basic YW5uOiDpIA==")),
        (ldap(header), "authorization", Some("Basic YW5uOg==")),
        (ldap(json!({"password": "p", "impersonation_user": "bo"})), "x-trino-user", Some("bo")),
        (json!({"impersonation_user": "", "user": "zoë"}), "x-trino-user", Some("zoë")),
        (json!({"host": url, "port": 1, "http_scheme": "https"}), "x-trino-user", Some("ann")),
        (json!({"timezone": ""}), "x-trino-time-zone", Some("UTC")),
        (zone, "x-trino-time-zone", Some("Asia/Dubai")),
        (json!({"session_properties": {"a": "yes"}}), "x-trino-session", Some("a=true")),
        (json!({"roles": {"lake": "r"}}), "x-trino-role", Some("lake=ROLE%7Br%7D")),
        (json!({"roles": {"lake": "ROLE{r}"}}), "x-trino-role", Some("lake=ROLE%7Br%7D")),
        (json!({}), "content-type", Some("text/plain; charset=utf-8")),
    ] {
        let requests = server.requests(sandbox, profile.clone(), json!({}));
        assert_eq!(requests[0].header(name), Vec::from_iter(expected), "{profile}");
    }
}

fn a_secret_without_a_method_waits_to_be_asked_for(sandbox: &Sandbox) {
    let server = Recorder::start(true);
    let requests = server.requests(sandbox, json!({"password": "pw"}), json!({}));
    let sent: Vec<_> = requests.iter().map(|it| it.header("authorization").concat()).collect();
    sent[1..].iter().for_each(|later| assert_eq!(later, "Basic YW5uOnB3"));
    assert_eq!(sent[..2], ["", "Basic YW5uOnB3"]);

    let never = json!({"method": "none", "password": "pw"});
    server.run(sandbox, "snapshot", never, json!({})).exits(1).says_all(&["401", "`method`"]);
}

fn a_snapshot_has_its_own_tags_and_headers(sandbox: &Sandbox) {
    let server = Recorder::start(false);
    let hooks = "on-run-start: select '{{ target.catalog }}'\non-run-end: select 'end'";
    sandbox.write("dbt_project.yml", format!("name: shop\nprofile: shop\n{hooks}\n"));
    let profile =
        json!({"client_tags": ["a", "b"], "http_headers": {"X-Pool": "small", "X-Team": "t"}});
    let routing = |request: &Request| {
        ["x-trino-client-tags", "x-pool", "x-team"].map(|it| request.header(it).join("+")).join(" ")
    };
    for (config, expected) in [
        (json!({"client_tags": ["c", "d"]}), "c,d small t"),
        (json!({"client_tags": []}), " small t"),
        (json!({"http_headers": {"x-pool": "large"}}), "a,b large t"),
    ] {
        let requests = server.requests(sandbox, profile.clone(), config.clone());
        let mut sent: Vec<_> = requests.iter().map(routing).collect();
        sent.dedup();
        assert_eq!(sent, ["a,b small t", expected, "a,b small t"]);
        assert_eq!(requests[0].statement.trim(), "select 'lake'");

        for command in ["rollback items_snapshot --to 1", "verify", "report"] {
            server.run(sandbox, command, profile.clone(), config.clone()).exits(1);
            let mut sent: Vec<_> = server.requests.try_iter().map(|it| routing(&it)).collect();
            sent.dedup();
            assert_eq!(sent, [expected], "{command}");
        }
    }
}

fn what_dbt_would_refuse_or_read_otherwise_is_named(sandbox: &Sandbox) {
    let server = Recorder::start(false);
    let header = |name: &str, value: &str| json!({"http_headers": {name: value}});
    for (profile, named) in [
        (json!({"method": "oauth"}), "`oauth`"),
        (json!({"impersonation_user": "bo"}), "`impersonation_user` counts only"),
        (json!({"host": "http://127.0.0.1/gateway"}), "`host` is a URL"),
        (header("X-Trino-Time-Zone", "Asia/Tokyo"), "set `timezone`"),
        (header("X-Pool", "a\nb"), "`X-Pool` cannot be sent"),
    ] {
        server.run(sandbox, "snapshot", profile, json!({})).exits(2).says(named);
    }
    for (config, named) in [
        (json!({"client_tags": ["a,b"]}), "`client_tags` has a tag with a comma"),
        (header("X-Trino-User", "bo"), "`X-Trino-User` is a header"),
        (header("X-Trino-Role", "lake=ALL"), "`X-Trino-Role` is not"),
        (json!({"catalog_name": "other"}), "`catalog_name` changes how"),
        (json!({"storage_uri": "s3://lake/here"}), "`storage_uri` is not"),
    ] {
        server.run(sandbox, "snapshot", json!({}), config).says_all(&["error:", named]);
    }
    assert_eq!(server.requests.try_iter().count(), 0);
}

/// `scripts/trino` lets the user `restricted` set none.
fn no_session_property_is_needed(sandbox: &Sandbox) {
    let restricted = |properties| json!({"user": "restricted", "session_properties": properties});
    sandbox.write_profile("shop", &restricted(json!({})));
    start(sandbox);
    sandbox.run(SECOND_RUN);
    sandbox.assert_history(HISTORY, SECOND);
    sandbox.run("rollback items_snapshot --to 1");
    sandbox.run("expire items_snapshot --older-than now --retain-last 1");
    assert_version(sandbox, "3", FIRST);

    sandbox.write_profile("shop", &restricted(json!({"query_max_run_time": "1h"})));
    sandbox.command("snapshot").run().exits(1).says_all(&["denied", "query_max_run_time"]);
}

fn a_session_property_gives_the_zone(sandbox: &Sandbox) {
    sandbox.write_profile("shop", &json!({"session_properties": {"time_zone_id": "Asia/Tokyo"}}));
    sandbox.items("id integer, value text", CONFIG);
    sandbox.snapshot("2026-01-01", "(1, 'A')");
    let start = "select cast(dbt_valid_from as varchar) from analytics.items_snapshot";
    assert_eq!(lines(&sandbox.query(start)).concat()[..19], *"2025-12-31 15:00:00");
}
