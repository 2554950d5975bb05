//! `--select`, `--exclude` and `--selector`.

use super::*;

/// `raw.bikes -> z_base -> (model) middle -> top`, and `lone` apart.
fn graph() -> Sample {
    let lone = "snapshots:\n  - name: lone\n    relation: source('raw', 'docks')\n    config: {unique_key: id, strategy: check, check_cols: all, tags: [slow]}\n";
    Sample::new()
        .project("snapshots: {shop: {daily: {+tags: nightly}}}")
        .block(
            "z_base",
            "tags=['nightly'], meta={'owner': 'ops'}",
            "select * from {{ source('raw', 'bikes') }}",
        )
        .file("models/middle.sql", "select * from {{ ref('z_base') }}")
        .block("top", "", "select * from {{ ref('middle') }}")
        .block("off", "enabled=false, tags=['nightly']", "select 1")
        .file("snapshots/daily/more.yml", lone)
}

fn names(sample: &Sample, selection: &Selection) -> Result<String> {
    let selected = sample.load().select(selection)?;
    Ok(Vec::from_iter(selected.iter().map(|snapshot| &*snapshot.definition.name)).join(" "))
}

fn select(words: &str) -> Selection {
    Selection { select: vec![words.into()], ..Selection::default() }
}

#[test]
fn methods_and_operators_select_as_in_dbt() {
    let sample = graph();
    for (words, expected) in [
        ("*", "lone z_base top"),
        ("top lone off", "lone top"),
        ("z_*", "z_base"),
        ("shop.daily", "lone"),
        ("daily.*", "lone"),
        ("tag:nightly", "lone z_base"),
        ("tag:night*,tag:slow", "lone"),
        ("path:snapshots/daily", "lone"),
        ("./snapshots/t*.sql", "top"),
        ("z_base.sql", "z_base"),
        ("source:raw.bikes+", "z_base top"),
        ("source:raw+1", "lone z_base"),
        ("+top", "z_base top"),
        ("1+top", "top"),
        ("z_base+1", "z_base"),
        ("+middle", "z_base"),
        ("middle+", "top"),
        ("@middle", "z_base top"),
        ("config.meta.owner:ops", "z_base"),
        ("package:this,resource_type:snapshot", "lone z_base top"),
    ] {
        assert_eq!(names(&sample, &select(words)).unwrap(), expected, "{words}");
    }
    let excluding = Selection { exclude: vec!["z_base+".into()], ..Selection::default() };
    assert_eq!(names(&sample, &excluding).unwrap(), "lone");
    assert_eq!(sample.snapshot("top").unwrap().depends_on, ["z_base"]);
}

#[test]
fn selecting_nothing_warns_and_an_unknown_method_fails() {
    assert_eq!(names(&graph(), &select("lonr")).unwrap(), "");
    assert_has(&logged()[0].1, &["`lonr` selects no snapshot", "did you mean `lone`?"]);
    assert_has(names(&graph(), &select("state:modified")).unwrap_err(), &["`state:`"]);
}

#[test]
fn named_selectors_combine() {
    let selectors = "selectors:\n  - name: quick\n    default: true\n    definition:\n      union:\n        - {method: tag, value: nightly, children: true}\n        \
        - exclude: [{tag: slow}]\n  - name: both\n    definition:\n      intersection: [{method: selector, value: quick}, '+middle']\n  \
        - name: loop\n    definition: {method: selector, value: loop}\n";
    let sample = graph().file("selectors.yml", selectors);
    let selector = |name: &str| {
        names(&sample, &Selection { selector: Some(name.into()), ..Selection::default() })
    };
    assert_eq!(names(&sample, &Selection::default()).unwrap(), "z_base top");
    assert_eq!(selector("both").unwrap(), "z_base");
    assert_has(selector("quik").unwrap_err(), &["did you mean `quick`?"]);
    assert_has(selector("loop").unwrap_err(), &["refers to itself"]);
}

#[test]
fn a_broken_snapshot_stops_only_selections_that_may_include_it() {
    for (path, text) in [
        ("snapshots/bad.yml", "snapshots:\n  - name: bad\n   x"),
        ("snapshots/bad.sql", "{% snapshot bad %}select 1"),
    ] {
        let sample = graph().file(path, text);
        assert_has(names(&sample, &Selection::default()).unwrap_err(), &[path]);
        assert_eq!(names(&sample, &select("top")).unwrap(), "top");
    }
}

#[test]
fn two_snapshots_cannot_share_a_name_or_a_table() {
    let twin =
        format!("{{% snapshot top %}}{{{{ config({CHECK_ALL}) }}}}select 1{{% endsnapshot %}}");
    assert_has(
        graph().file("snapshots/twin.sql", &twin).snapshot("top").unwrap_err(),
        &["also defined at snapshots/twin.sql:1"],
    );
    let sample = graph().block("other", "alias='top'", "select 1");
    assert_has(
        names(&sample, &Selection::default()).unwrap_err(),
        &["would both write analytics.top"],
    );
}

#[test]
fn ignored_files_define_nothing() {
    let sample = graph().file(".dbtignore", "# drafts\ndaily/\nto*.sql\n");
    assert_eq!(names(&sample, &Selection::default()).unwrap(), "z_base");
    let sample = graph().file(".dbtignore", "daily/\nto*.sql\n!daily/\n!to*.sql\n");
    assert_eq!(
        names(&sample, &Selection::default()).unwrap(),
        names(&graph(), &Selection::default()).unwrap()
    );
}

#[test]
fn what_is_almost_a_snapshot_is_pointed_out() {
    for (path, text, expected) in [
        (
            "snapshots/x.sql",
            "\n{{ config(strategy='check') }} select 1",
            "x.sql:2: this file defines no snapshot",
        ),
        (
            "snapshots/x.yml",
            "snapshot:\n  - name: x\n    relation: ref('a')",
            "top-level `snapshots:`",
        ),
        (
            "snapshots/x.yml",
            "snapshots:\n  - name: x\n    config: {strategy: check}",
            "x.yml:2: the snapshot `x` has no `relation`",
        ),
    ] {
        assert_eq!(
            names(&graph().file(path, text), &Selection::default()).unwrap(),
            "lone z_base top"
        );
        assert_has(&logged()[0].1, &[expected]);
        assert_has(
            names(&Sample::empty().file(path, text), &Selection::default()).unwrap_err(),
            &[expected],
        );
    }
}

#[test]
fn project_settings_that_reach_no_snapshot_are_pointed_out() {
    let sample = graph()
        .project("snapshots:\n  shop:\n    dayly: {+tags: x}\n    daily:\n      meta: {a: b}");
    names(&sample, &Selection::default()).unwrap();
    let warnings = logged();
    assert_eq!(warnings.len(), 2);
    assert_has(&warnings[0].1, &["dbt_project.yml:5:", "did you mean `daily`?"]);
    assert_has(&warnings[1].1, &["dbt_project.yml:7:", "`+meta`"]);
}
