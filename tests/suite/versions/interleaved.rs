//! Interleaves every kind of write at random, keeps a full copy after each commit, and finds every
//! readable version equal to its copy.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{NaiveDate, TimeDelta};
use fastrand::Rng;

use super::{Cells, assert_same_cells, cells_of_object, current, printed_rows, replay, table_rows};
use crate::harness::{Engine, Sandbox, Suite, TABLE, first_seed, setting};

const WRITES: usize = 24;
const MAIN: &str = "main";

pub fn register(suite: &mut Suite) {
    for seed in first_seed()..first_seed() + setting("DIMSNAP_TEST_INTERLEAVINGS", 3) {
        let name = format!("versions::interleaved::seed_{seed}");
        suite.add(Engine::ALL, &name, move |sandbox| World::new(sandbox, seed).play());
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Reading {
    Works,
    IsRefused,
    /// The rules leave it open, as for a dropped branch's commits; but never other rows.
    MayWork,
}

struct Commit {
    branch: String,
    rows: Vec<Cells>,
    columns: BTreeSet<String>,
    reading: Reading,
}

struct Branch {
    base: u64,
    head: u64,
    /// Its next run starts from the table again.
    is_published: bool,
}

struct World<'a> {
    sandbox: &'a Sandbox,
    random: Rng,
    today: NaiveDate,
    value_type: &'static str,
    added_columns: usize,
    commits: BTreeMap<u64, Commit>,
    /// The version, and whether the rows were copied.
    tags: BTreeMap<String, (u64, bool)>,
    branches: BTreeMap<String, Branch>,
    last_external: u64,
}

impl<'a> World<'a> {
    fn new(sandbox: &'a Sandbox, seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let deletes = random.choice(["ignore", "invalidate", "new_record"]).unwrap();
        let new_column = random.choice(["version_all", "version_non_null", "fill"]).unwrap();
        sandbox.items(
            "id integer",
            &format!(
                "{{unique_key: id, strategy: check, check_cols: all, hard_deletes: {deletes},
                meta: {{dimsnap: {{on_new_column: {new_column}}}}}}}"
            ),
        );
        let today = NaiveDate::from_ymd_opt(2026, 1, 1).unwrap();
        let (commits, tags, branches) = Default::default();
        let (value_type, added_columns, last_external) = ("integer", 0, 0);
        Self {
            sandbox,
            random,
            today,
            value_type,
            added_columns,
            commits,
            tags,
            branches,
            last_external,
        }
    }

    fn play(mut self) {
        self.run(MAIN);
        for write in 0..WRITES {
            let branch = self.random.choice(self.branches.keys()).cloned();
            match (self.random.u8(..100), branch) {
                (0..8, _) => self.change_columns(),
                (8..22, _) => self.roll_back(),
                (22..32, _) => self.tag(format!("tag_{write}")),
                (32..38, _) => self.expire(),
                (38..41, _) => self.let_another_write(),
                (41..44, _) => self.prune(),
                (44..50, _) | (50..78, None) => self.branch(format!("branch_{write}")),
                (50..62, Some(branch)) => self.run(&branch),
                (62..75, Some(branch)) => self.publish(&branch),
                (75..78, Some(branch)) => self.drop_branch(&branch),
                _ => self.run(MAIN),
            }
            let version = *self.random.choice(self.commits.keys()).unwrap();
            self.check(&version.to_string(), version, self.commits[&version].reading);
        }
        self.check_everything();
    }

    fn head(&self) -> u64 {
        self.versions_of(MAIN).next_back().unwrap()
    }

    fn versions_of(&self, branch: &str) -> impl DoubleEndedIterator<Item = u64> {
        let commits = self.commits.iter().filter(move |(_, commit)| commit.branch == branch);
        commits.map(|(version, _)| *version)
    }

    fn readable_on_main(&mut self) -> u64 {
        let works = |version: &u64| self.commits[version].reading == Reading::Works;
        let readable: Vec<_> = self.versions_of(MAIN).filter(works).collect();
        self.random.choice(readable).unwrap()
    }

    fn keep(&mut self, version: u64, branch: &str, rows: Vec<Cells>, columns: BTreeSet<String>) {
        let commit = Commit { branch: branch.to_owned(), rows, columns, reading: Reading::Works };
        self.commits.insert(version, commit);
    }

    /// Copies the table if main has a new commit; otherwise the table must be as it was.
    fn note_main(&mut self) {
        let log = printed_rows(self.sandbox, "log items_snapshot");
        let newest = log.iter().find(|commit| commit["branch"] == MAIN).unwrap();
        let (version, rows) = (newest["version"].parse().unwrap(), table_rows(self.sandbox));
        if let Some(known) = self.commits.get(&version) {
            return assert_same_cells("a table with no new commit", &known.rows, &rows);
        }
        let columns = self.sandbox.table(TABLE).unwrap().columns;
        self.keep(version, MAIN, rows, columns.into_iter().map(|(name, _)| name).collect());
    }

    fn write(&mut self, line: &str) {
        self.sandbox.run(line);
        self.note_main();
    }

    /// Loads the rows that are current in `parent`, with a change or two.
    fn load(&mut self, parent: &[Cells]) -> Vec<Cells> {
        let live = current(parent).into_iter();
        let mut values: BTreeMap<u8, _> =
            live.map(|row| (row["id"].parse().unwrap(), row["value"].clone())).collect();
        values.remove(&self.random.u8(..16));
        for _ in 0..if parent.is_empty() { 8 } else { 1 } {
            values.insert(self.random.u8(..8), self.random.u16(..).to_string());
        }
        let added = 0..self.added_columns;
        let columns: String = added.clone().map(|n| format!(", added_{n} text")).collect();
        let tuple = |(id, value): (&u8, &String)| {
            let cell = |n| if usize::from(*id) % 3 == n % 3 { ", null" } else { ", 'x'" };
            format!("({id}, '{value}'{})", added.clone().map(cell).collect::<String>())
        };
        self.sandbox.recreate_source(&format!("id integer, value {}{columns}", self.value_type));
        self.sandbox.load(&values.iter().map(tuple).collect::<Vec<_>>().join(", "));
        let row =
            |(id, value): (u8, _)| [("id".into(), id.to_string()), ("value".into(), value)].into();
        values.into_iter().map(row).collect()
    }

    fn run(&mut self, branch: &str) {
        self.today += TimeDelta::days(1);
        let line = format!("snapshot --now {}", self.today);
        if branch == MAIN {
            let rows = if self.commits.is_empty() { Vec::new() } else { table_rows(self.sandbox) };
            self.load(&rows);
            return self.write(&line);
        }
        if self.branches[branch].is_published {
            let head = self.head();
            self.branches
                .insert(branch.to_owned(), Branch { base: head, head, is_published: false });
        }
        let (line, Branch { base, head, .. }) =
            (format!("{line} --branch {branch}"), &self.branches[branch]);
        if *base < self.last_external {
            self.sandbox.refuses(&line, 1, &[]);
            return;
        }
        let parent = self.commits[head].rows.clone();
        let source = self.load(&parent);
        let version = printed_rows(self.sandbox, &line)[0]["version"].parse().unwrap();
        self.note_main();

        // A branch has no table to copy. Its rows are judged here, and again when it is published.
        let read = format!("query items_snapshot --all --at {branch} --format json");
        let objects = self.sandbox.run(&read).objects();
        let columns = objects[0].keys().cloned().collect();
        let rows: Vec<_> = objects.into_iter().map(cells_of_object).collect();
        for wanted in source {
            let holds = |row: &Cells| wanted.iter().all(|(name, value)| row[name] == *value);
            assert!(current(&rows).iter().any(holds), "the branch lacks {wanted:?}");
        }
        for closed in parent.iter().filter(|row| row.contains_key("dbt_valid_to")) {
            assert!(rows.contains(closed), "the branch lost {closed:?}");
        }
        self.keep(version, branch, rows, columns);
        self.branches.get_mut(branch).unwrap().head = version;
    }

    fn change_columns(&mut self) {
        match (self.random.bool(), self.value_type) {
            (true, "integer") => self.value_type = "bigint",
            (true, "bigint") => self.value_type = "text",
            _ => self.added_columns += 1,
        }
        let names: Vec<_> = self.branches.keys().cloned().chain([MAIN.to_owned()]).collect();
        let branch = self.random.choice(names).unwrap();
        self.run(&branch);
    }

    fn roll_back(&mut self) {
        let versions: Vec<_> = self.versions_of(MAIN).collect();
        let target = self.random.choice(versions).unwrap();
        let line = format!("rollback items_snapshot --to {target}");
        match self.commits[&target].reading {
            Reading::Works => {
                self.write(&line);
                assert_same_cells(&line, &self.commits[&target].rows, &table_rows(self.sandbox));
            }
            Reading::IsRefused => drop(self.sandbox.refuses(&line, 1, &[])),
            Reading::MayWork => {}
        }
    }

    fn tag(&mut self, name: String) {
        let (version, is_copied) = (self.readable_on_main(), self.random.bool());
        let copy = if is_copied { "--copy" } else { "" };
        self.write(&format!("tag create items_snapshot {name} --at {version} {copy}"));
        self.tags.insert(name, (version, is_copied));
    }

    fn branch(&mut self, name: String) {
        let base = if self.random.bool() { self.head() } else { self.readable_on_main() };
        self.write(&format!("branch create items_snapshot {name} --at {base}"));
        self.branches.insert(name.clone(), Branch { base, head: base, is_published: false });
        self.run(&name);
    }

    fn drop_branch(&mut self, name: &str) {
        self.write(&format!("branch drop items_snapshot {name}"));
        self.branches.remove(name);
        self.release_commits_of(name);
    }

    /// A branch's own commits need not outlast its dropping or publishing.
    fn release_commits_of(&mut self, branch: &str) {
        for commit in self.commits.values_mut() {
            if commit.branch == branch && commit.reading == Reading::Works {
                commit.reading = Reading::MayWork;
            }
        }
    }

    fn publish(&mut self, name: &str) {
        let Branch { base, head, .. } = self.branches[name];
        if base == head {
            return self.run(name);
        }
        let rows_of = |version: u64, id: u8| -> BTreeSet<Cells> {
            let rows = self.commits[&version].rows.iter();
            rows.filter(|row| row["id"] == id.to_string()).cloned().collect()
        };
        let (mut merged, mut conflicts) = (Vec::new(), false);
        for id in 0..8 {
            let [original, ours, theirs] = [base, head, self.head()].map(|at| rows_of(at, id));
            conflicts |= ours != original && theirs != original;
            merged.extend(if ours == original { theirs } else { ours });
        }
        let before = self.sandbox.contents();
        let outcome = self.sandbox.command(&format!("publish items_snapshot {name}")).run();
        if conflicts || base < self.last_external || (outcome.code != 0 && base != self.head()) {
            outcome.exits(1);
            return assert!(before == self.sandbox.contents(), "a refused publish wrote");
        }
        outcome.exits(0);
        assert_same_cells("the published table", &merged, &table_rows(self.sandbox));
        self.release_commits_of(name);
        self.note_main();
        self.branches.insert(
            name.to_owned(),
            Branch { base: self.head(), head: self.head(), is_published: true },
        );
    }

    fn prune(&mut self) {
        let cut_off = (self.today - TimeDelta::days(3)).to_string();
        let mut kept = table_rows(self.sandbox);
        kept.retain(|row| row.get("dbt_valid_to").is_none_or(|end| *end >= cut_off));
        self.write(&format!("prune items_snapshot --closed-before {cut_off} --yes"));
        assert_same_cells("the pruned table", &kept, &table_rows(self.sandbox));
    }

    fn expire(&mut self) {
        let last = self.random.usize(1..4);
        self.write(&format!("expire items_snapshot --older-than 0s --retain-last {last}"));
        let mut held: BTreeSet<_> = self.versions_of(MAIN).rev().take(last).collect();
        held.extend(self.tags.values().map(|(version, _)| *version));
        held.extend(self.branches.values().flat_map(|branch| [branch.base, branch.head]));
        // The last commits of a branch may reach back into main.
        let has_branches = !self.branches.is_empty();
        for (_, commit) in self.commits.iter_mut().filter(|(version, _)| !held.contains(version)) {
            let is_certain = commit.reading == Reading::IsRefused
                || (commit.branch == MAIN && (last == 1 || !has_branches));
            commit.reading = if is_certain { Reading::IsRefused } else { Reading::MayWork };
        }
    }

    fn let_another_write(&mut self) {
        self.today += TimeDelta::days(1);
        let Some(row) = current(&table_rows(self.sandbox)).into_iter().next() else { return };
        self.sandbox.execute(&format!(
            "update {TABLE} set dbt_valid_to = '{}' where id = {} and dbt_valid_to is null",
            self.today, row["id"]
        ));
        let (rows, columns) =
            (table_rows(self.sandbox), self.commits[&self.head()].columns.clone());
        let is_copied = |version| self.tags.values().any(|tag| *tag == (version, true));
        for (version, commit) in &mut self.commits {
            commit.reading =
                if is_copied(*version) { Reading::MayWork } else { Reading::IsRefused };
        }
        self.check(&self.head().to_string(), self.head(), self.commits[&self.head()].reading);
        self.last_external = self.commits.keys().next_back().unwrap() + 1;
        self.keep(self.last_external, MAIN, rows, columns);
        self.run(MAIN);
    }

    #[track_caller]
    fn check(&self, reference: &str, version: u64, reading: Reading) {
        let line = format!("query items_snapshot --all --at {reference} --format json");
        let outcome = self.sandbox.command(&line).run();
        if reading == Reading::IsRefused || (reading == Reading::MayWork && outcome.code != 0) {
            outcome.exits(1).says("error:");
            return;
        }
        let (objects, copy) = (outcome.exits(0).objects(), &self.commits[&version]);
        if let Some(object) = objects.first() {
            let columns: BTreeSet<_> = object.keys().cloned().collect();
            assert_eq!(columns, copy.columns, "the columns at {reference}");
        }
        let rows: Vec<_> = objects.into_iter().map(cells_of_object).collect();
        assert_same_cells(&format!("the table at {reference}"), &copy.rows, &rows);
    }

    fn check_everything(&mut self) {
        for (version, commit) in &self.commits {
            self.check(&version.to_string(), *version, commit.reading);
        }
        for (name, &(version, is_copied)) in &self.tags {
            let reading = if is_copied { Reading::Works } else { self.commits[&version].reading };
            self.check(name, version, reading);
        }
        for (name, branch) in &self.branches {
            self.check(name, branch.head, self.commits[&branch.head].reading);
        }
        for _ in 0..3 {
            let (from, to) = (self.readable_on_main(), self.readable_on_main());
            let live = |version: u64| current(&self.commits[&version].rows);
            let (mut rows, line) = (live(from), format!("diff items_snapshot {from} {to}"));
            replay(&mut rows, &printed_rows(self.sandbox, &line));
            assert_same_cells(&line, &live(to), &rows);
        }
        self.sandbox.run("verify");
    }
}
