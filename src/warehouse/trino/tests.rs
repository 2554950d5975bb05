//! The protocol, against a scripted server on loopback: a real one cannot be made to misbehave.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::thread::JoinHandle;

use super::*;
use crate::error::Error;
use crate::warehouse::{Access, TrinoLogin, TrinoTrust};

fn config(port: u16) -> TrinoConfig {
    TrinoConfig {
        host: "127.0.0.1".to_owned(),
        port,
        https: false,
        trust: TrinoTrust::System,
        login: TrinoLogin::Password { user: "ann".to_owned(), password: "pw".to_owned() },
        user: None,
        catalog: "lake".to_owned(),
        schema: "s".to_owned(),
        timezone: Some("UTC".to_owned()),
        session_properties: Vec::new(),
        roles: Vec::new(),
        client_tags: Vec::new(),
        headers: Vec::new(),
        has_secret_header: false,
        retries: 1,
    }
}

/// Each answer is a status with any headers, and a body; an empty status hangs up. The thread
/// gives the requests, in lower case.
fn scripted(answers: &[(&str, &str)]) -> (Trino, JoinHandle<Vec<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let config = config(listener.local_addr().unwrap().port());
    let answers: Vec<_> = answers.iter().map(|(a, b)| (a.to_string(), b.to_string())).collect();
    let serve = move |(status, body): (String, String)| {
        let (mut client, _) = listener.accept().unwrap();
        let (mut reader, mut request) = (BufReader::new(&client), String::new());
        while reader.read_line(&mut request).unwrap() > 2 {}
        let length = request.lines().find_map(|line| line.strip_prefix("content-length: "));
        let length = length.map_or(0, |length| length.parse().unwrap());
        reader.take(length).read_to_string(&mut request).unwrap();
        if !status.is_empty() {
            let head =
                format!("HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}", body.len());
            client.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).unwrap();
        }
        request.to_lowercase()
    };
    let server = std::thread::spawn(move || answers.into_iter().map(serve).collect());
    (Trino::connect(&config, &ConnectOptions::new(Access::Read)).unwrap(), server)
}

fn targets(server: JoinHandle<Vec<String>>) -> Vec<String> {
    let target = |request: &String| request.split(" http/").next().unwrap().to_owned();
    server.join().unwrap().iter().map(target).collect()
}

const QUEUED: (&str, &str) = ("200 OK", r#"{"id": "q", "nextUri": "/1"}"#);
const DONE: (&str, &str) = ("200 OK", r#"{"id": "q"}"#);
const FIRST_ROW: (&str, &str) = (
    "200 OK",
    r#"{"id": "q", "nextUri": "/2", "columns": [{"name": "n", "type": "bigint"}], "data": [[1]]}"#,
);

#[test]
fn pages_are_followed_past_empty_ones_and_failures_in_transit() {
    let (trino, server) = scripted(&[
        QUEUED,
        ("503 Busy", ""),
        FIRST_ROW,
        ("", ""),
        ("200 OK", r#"{"id": "q", "nextUri": "/3", "stats": {"state": "FINISHED"}}"#),
        ("429 Later\r\nretry-after: 0", ""),
        ("200 OK", r#"{"id": "q", "data": [[null]]}"#),
    ]);
    assert_eq!(trino.rows(&sql!("select n")).unwrap(), [[Some("1".to_owned())], [None]]);
    let expected =
        ["post /v1/statement", "get /1", "get /1", "get /2", "get /2", "get /3", "get /3"];
    assert_eq!(targets(server), expected);
}

#[test]
fn an_error_on_a_later_page_fails_the_statement() {
    let failed = r#"{"id": "q", "error": {"errorName": "X", "message": "line 3:1: no good"}}"#;
    let (trino, _) = scripted(&[FIRST_ROW, ("200 OK", failed)]);
    assert_eq!(trino.rows(&sql!("select n")).unwrap_err().message(), "no good");
}

#[test]
fn a_statement_is_cancelled_when_its_reader_stops_or_its_announcement_fails() {
    let (trino, server) = scripted(&[FIRST_ROW, ("204 Gone", ""), QUEUED, ("204 Gone", "")]);
    trino.stream(&sql!("select n"), &mut |_| Err(Error::failed("enough"))).unwrap_err();
    trino.execute_announced(&sql!("merge"), &mut |_| Err(Error::failed("no intent"))).unwrap_err();
    assert_eq!(
        targets(server),
        ["post /v1/statement", "delete /2", "post /v1/statement", "delete /1"]
    );
}

#[test]
fn what_a_statement_sets_goes_with_later_ones() {
    let set = "200 OK\r\nx-trino-set-session: a=1%2C2\r\nx-trino-set-schema: other";
    let (trino, server) =
        scripted(&[(set, DONE.1), ("200 OK\r\nx-trino-clear-session: a", DONE.1), DONE]);
    trino.execute(&sql!("set session a = '1,2'; reset session a; select 1;")).unwrap();
    let requests = server.join().unwrap();
    assert!(requests[1].contains("x-trino-session: a=1%2c2\r\n"));
    assert!(
        requests[2].contains("x-trino-schema: other") && !requests[2].contains("x-trino-session")
    );
    assert!(requests[2].ends_with("\r\n\r\nselect 1"));
}

#[test]
fn credentials_go_only_to_the_configured_server() {
    let other = TcpListener::bind("127.0.0.1:0").unwrap();
    other.set_nonblocking(true).unwrap();
    let address = format!("http://{}/1", other.local_addr().unwrap());
    let elsewhere = format!(r#"{{"id": "q", "nextUri": "{address}"}}"#);
    let redirect = format!("307 Moved\r\nlocation: {address}");
    let (trino, server) = scripted(&[("200 OK", &elsewhere), DONE, (&redirect, "")]);
    trino.execute(&sql!("select 1")).unwrap();
    assert!(trino.execute(&sql!("select 1")).unwrap_err().message().contains("HTTP 307"));
    let requests = server.join().unwrap();
    assert!(requests.iter().all(|request| request.contains("authorization: basic yw5uonb3")));
    assert!(other.accept().is_err());
}

/// Making a client opens no connection.
#[test]
fn credentials_need_tls_except_on_loopback() {
    let is_allowed = |host: &str, https| {
        http::Http::new(&TrinoConfig { host: host.to_owned(), https, ..config(1) }).is_ok()
    };
    assert!(["localhost", "127.0.0.1", "::1"].iter().all(|host| is_allowed(host, false)));
    assert!(is_allowed("trino.invalid", true));
    assert!(!is_allowed("trino.invalid", false) && !is_allowed("localhost.invalid", false));

    let open = TrinoConfig { host: "trino.invalid".into(), login: TrinoLogin::None, ..config(1) };
    assert!(http::Http::new(&open).is_ok());
    assert!(http::Http::new(&TrinoConfig { has_secret_header: true, ..open }).is_err());
}
