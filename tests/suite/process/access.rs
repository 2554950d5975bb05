//! TLS, passwords, and reading without the right to write.

use std::fs;
use std::process::Command;

use duckdb::{AccessMode, Config, Connection};
use serde_json::json;

use crate::harness::{Engine, Sandbox, Suite, assert_rows, succeed};
use crate::tests;

const CHECK_ALL: &str = "{unique_key: id, strategy: check, check_cols: all}";

pub fn register(suite: &mut Suite) {
    tests!(
        suite,
        &[Engine::Postgres],
        [tls, a_wrong_password_is_not_shown, a_role_that_only_reads]
    );
    tests!(suite, &[Engine::DuckDb], [a_file_that_another_process_reads]);
}

/// Writes `<name>.key` and `<name>.crt` into the project.
fn make_certificate(sandbox: &Sandbox, name: &str, further_arguments: &str) {
    let arguments = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN={name} \
        -keyout {name}.key -out {name}.crt {further_arguments}"
    );
    succeed(
        Command::new("openssl").args(arguments.split_whitespace()).current_dir(sandbox.path("")),
    );
}

fn tls(sandbox: &Sandbox) {
    let cluster = sandbox.own_cluster();
    make_certificate(sandbox, "authority", "");
    make_certificate(sandbox, "stranger", "");
    make_certificate(
        sandbox,
        "server",
        "-CA authority.crt -CAkey authority.key \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    );
    let hook = "insert into raw.links select ssl from pg_stat_ssl where pid = pg_backend_pid()";
    sandbox.items("id integer", &CHECK_ALL.replace('}', &format!(", pre_hook: {hook}}}")));
    sandbox.execute("create table raw.links (encrypted boolean)");
    let use_mode = |mode: &str, root: &str| {
        sandbox.write_profile("shop", &json!({"sslmode": mode, "sslrootcert": sandbox.path(root)}));
    };
    use_mode("require", "authority.crt");
    sandbox.refuses("snapshot", 1, &["TLS"]);

    for file in ["server.key", "server.crt"] {
        cluster.put(&format!("data/{file}"), &fs::read_to_string(sandbox.path(file)).unwrap());
    }
    cluster.configure("ssl = on\n");
    sandbox.disconnect();
    cluster.restart("unlimited");
    use_mode("verify-full", "stranger.crt");
    sandbox.refuses("snapshot", 1, &["certificate"]);
    for (mode, encrypted) in [("verify-full", true), ("require", true), ("disable", false)] {
        use_mode(mode, "authority.crt");
        sandbox.run("snapshot");
        let links = sandbox.query("delete from raw.links returning encrypted");
        assert_rows(&encrypted.to_string(), &links);
    }
}

fn a_wrong_password_is_not_shown(sandbox: &Sandbox) {
    const WRONG: &str = "wrong-and-secret";
    sandbox.items("id integer", CHECK_ALL);
    let url = sandbox.url().replace(sandbox.profile()["password"].as_str().unwrap(), WRONG);
    sandbox.refuses(&format!("snapshot --url {url}"), 1, &["password"]).never_shows(WRONG);
    sandbox.refuses(&format!("snapshot --url {url}?sslmode=odd"), 2, &["odd"]).never_shows(WRONG);
    let misspelt = url.replace("postgres://", "postgress://");
    sandbox.refuses(&format!("snapshot --url {misspelt}"), 2, &[]).never_shows(WRONG);

    sandbox.write_profile("shop", &json!({"password": "{{ env_var('DBT_ENV_SECRET_PASSWORD') }}"}));
    for command in ["snapshot", "debug"] {
        let outcome = sandbox.command(command).env("DBT_ENV_SECRET_PASSWORD", WRONG).run();
        outcome.exits(1).never_shows(WRONG);
    }
    sandbox.write("profiles.yml", format!("shop:\n  outputs:\n    dev: {{password: {WRONG}, ]\n"));
    sandbox.refuses("snapshot", 2, &["profiles.yml"]).never_shows(WRONG);
}

fn make_two_versions(sandbox: &Sandbox) {
    sandbox.items("id integer, value text", CHECK_ALL);
    sandbox.snapshot("2026-06-01", "(1, 'A')");
    sandbox.run("tag create items_snapshot first");
    sandbox.snapshot("2026-06-02", "(1, 'B')");
    sandbox.execute("create table raw.sales as select 1 as item, date '2026-06-01' as sold_at");
}

fn read_in_every_way(sandbox: &Sandbox) {
    for (command, expected) in [
        ("query items_snapshot --as-of 2026-06-01", "value\nA"),
        ("query items_snapshot --at first", "value\nA"),
        ("history items_snapshot --key id=1", "value\nA\nB"),
        ("join items_snapshot raw.sales --on item=id --time sold_at", "value\nA"),
        ("diff items_snapshot 1 2", "value\nA\nB"),
        ("changes items_snapshot --from 1", "value\nA\nB"),
        ("log items_snapshot", "version\n1\n2"),
        ("tag list items_snapshot", "name\nfirst"),
        ("sql 'select value from items_snapshot for system_version as of 1'", "value\nA"),
    ] {
        sandbox.run(&format!("{command} --format json")).gives(expected);
    }
    sandbox.run("verify");
}

fn a_role_that_only_reads(sandbox: &Sandbox) {
    make_two_versions(sandbox);
    let database = sandbox.profile()["dbname"].as_str().unwrap().to_owned();
    let role = format!("reader_of_{database}");
    sandbox.execute(&format!(
        "create role {role} login password 'only-for-reading';
        revoke temporary on database {database} from public;
        grant usage on schema raw, analytics to {role};
        grant select on all tables in schema raw, analytics to {role}"
    ));
    sandbox.write_profile("shop", &json!({"user": role, "password": "only-for-reading"}));
    read_in_every_way(sandbox);
    sandbox.load("(1, 'C')");
    sandbox.refuses("snapshot", 1, &["permission denied"]);

    let log_tables = sandbox.tables_in("analytics").into_iter().filter(|name| name.contains("._"));
    log_tables.for_each(|table| sandbox.execute(&format!("revoke select on {table} from {role}")));
    sandbox.run("query items_snapshot --as-of 2026-06-01 --format json").gives("value\nA");
}

fn a_file_that_another_process_reads(sandbox: &Sandbox) {
    make_two_versions(sandbox);
    sandbox.disconnect();
    let before = fs::read(sandbox.url()).unwrap();
    let read_only = Config::default().access_mode(AccessMode::ReadOnly).unwrap();
    let reader = Connection::open_with_flags(sandbox.url(), read_only).unwrap();
    read_in_every_way(sandbox);
    drop(reader);
    assert!(before == fs::read(sandbox.url()).unwrap(), "reading changed the file");
}
