//! One erasure, from the request to its commit.

use super::given::Given;
use super::holder::{Holder, Place, Wide};
use super::removal::{blank_values, check_available, delete_rows};
use super::request::{Absence, Request, Whom};
use super::subject::Subject;
use super::suppress::suppression;
use crate::definition::Definition;
use crate::error::{Error, Result, counted, listed};
use crate::history::commit::{CommitPlan, Entry, RefChange, Writer};
use crate::history::{Commit, NamedRef, Operation, Ref, RefKind, Version, Versions};
use crate::sql::{Ident, sql};

pub struct Forgotten {
    pub keys: u64,
    /// How many rows were erased or blanked in each of [`Place::ALL`].
    pub rows: [u64; 5],
    /// Those of the request's columns that the snapshot has.
    pub columns: Vec<String>,
    /// `None` if only branches have ever been written.
    pub commit: Option<Commit>,
}

pub fn forget(writer: &mut Writer<'_>, request: &Request) -> Result<Result<Forgotten, Absence>> {
    check_available(writer)?;
    let (store, versions) = (writer.store(), writer.versions()?);
    let table = writer.current().ok().map(|(_, table)| table);
    let holders = Holder::all(&versions, table.as_ref())?;
    holders.iter().try_for_each(|holder| store.refuse_hidden_rows(&holder.table))?;
    let mut subject = match Subject::find(&versions, table.as_ref(), &holders, &request.whom)? {
        Ok(subject) => subject,
        Err(absence) => {
            let near_miss = request.is_broad.then(|| request.whom.near_miss(&versions));
            near_miss.flatten().into_iter().for_each(|warning| writer.warn(warning));
            return Ok(Err(absence));
        }
    };
    let passed_over = match subject.given.as_ref().and_then(Given::misfit) {
        Some(error) if !request.is_broad => return Err(error),
        // It may be another snapshot's key, and must not keep the rest from being erased.
        misfit => misfit.map(|error| format!("{}, and is passed over", error.message())),
    };
    let (columns, blanked): (Vec<_>, Vec<_>) =
        blanked(&subject.wide, writer.definition(), request)?.into_iter().unzip();
    if blanked.is_empty() && !request.columns.is_empty() {
        let error =
            Error::usage(format!("it has none of the columns {}", listed(&request.columns)));
        return Ok(Err(Absence::Column(error)));
    }
    subject.warnings.drain(..).chain(passed_over).for_each(|warning| writer.warn(warning));
    let doubts = doubts(writer, &subject, &holders, request)?;
    let is_held = subject.is_in(&holders)?;
    if !(is_held || (request.suppresses && subject.given.is_some())) {
        return Ok(Err(Absence::Key(doubts.into_iter().fold(not_found(request), Error::hint))));
    }
    doubts.into_iter().for_each(|doubt| writer.warn(doubt));

    let (tags, keys) = (tags_with(&versions, &subject)?, subject.count_keys()?);
    let live =
        table.as_ref().map(|table| subject.count(table, &table.shape.is_live())).transpose()?;
    let addition =
        request.suppresses.then(|| suppression(writer, &subject, &blanked)).transpose()?;
    let counts = match blanked.is_empty() {
        true => delete_rows(writer, &subject, &holders)?,
        false => blank_values(writer, &subject, &holders, &blanked)?,
    };
    let rows = Place::ALL.map(|place| {
        holders.iter().zip(&counts).filter(|(it, _)| it.place == place).map(|it| it.1).sum()
    });
    let mut plan = CommitPlan { addition, ..writer.plan() };
    for (tag, version) in tags {
        let digest = Some(versions.digest(version)?);
        plan.refs.push(RefChange::Replace(NamedRef { digest, ..tag }));
    }
    plan.entry = writer.head().map(|head| {
        let mut entry = Entry::following(head, Operation::Forget);
        let live = live.unwrap_or_default().min(keys.max(1));
        match blanked.is_empty() {
            true => entry.counts.deleted = live,
            false => entry.counts.updated = live,
        }
        entry.message = Some(message(keys, &blanked, request));
        Entry { suppresses: request.suppresses, ..entry }
    });
    if plan.entry.is_some() {
        warn_of_what_is_left(writer, &versions, request);
    }
    Ok(Ok(Forgotten { keys, rows, columns, commit: writer.apply(plan, None)? }))
}

fn not_found(request: &Request) -> Error {
    let (test, flag) = match request.whom {
        Whom::Where(_) => ("meets that condition", "--where"),
        _ => ("has that key", "--key"),
    };
    Error::failed(format!("no row {test}, in the table, the journal or any branch"))
        .hint(format!("look for it with `query --all {flag}`"))
}

/// It names no key and no value.
fn message(keys: u64, blanked: &[Ident], request: &Request) -> String {
    let keys = if keys == 1 { "one key".to_owned() } else { counted(keys, "key") };
    let names: Vec<_> = blanked.iter().map(Ident::name).collect();
    let what = if names.is_empty() { keys } else { format!("{} of {keys}", names.join(", ")) };
    format!("erased {what}{}", if request.suppresses { ", with --suppress" } else { "" })
}

/// Each of the request's columns that the snapshot has, as written and as it is named.
fn blanked(
    wide: &Wide,
    definition: &Definition,
    request: &Request,
) -> Result<Vec<(String, Ident)>> {
    let (shape, mut found) = (&wide.shape, Vec::new());
    for written in &request.columns {
        let column = match shape.columns().require(written.trim(), "the table") {
            Err(_) if request.is_broad => continue,
            column => column?,
        };
        if !shape.is_attribute(column) {
            return Err(Error::usage(format!(
                "`{written}` tells the rows apart, and cannot be blanked"
            ))
            .hint("leave out --columns, to erase the whole key"));
        }
        if definition.steering().any(|it| shape.columns().mentioned(it).contains(&column)) {
            return Err(Error::usage(format!(
                "runs date or order the rows by `{written}`, so it cannot be blanked"
            ))
            .hint("leave it out of --columns"));
        }
        found.push((written.clone(), column.name.clone()));
    }
    Ok(found)
}

/// A sentence for each place that the request may not reach.
fn doubts(
    writer: &Writer<'_>,
    subject: &Subject<'_>,
    holders: &[Holder],
    request: &Request,
) -> Result<Vec<String>> {
    let has_nameless = holders.iter().any(|holder| holder.set_aside().next().is_some());
    let nameless = (has_nameless && matches!(request.whom, Whom::Where(_))).then(|| {
        "the journal has values from before another writer changed a column's type, which --where cannot test; `expire` removes them".to_owned()
    });
    Ok(writer.store().orphans()?.into_iter().chain(subject.doubts()).chain(nameless).collect())
}

fn warn_of_what_is_left(writer: &mut Writer<'_>, versions: &Versions<'_>, request: &Request) {
    if writer.table_kind().is_none() {
        let label = writer.definition().table.label();
        writer.warn(format!("{label} does not exist; if it was renamed, it still has the key"));
    }
    let altered = versions.main().rfind(|it| it.altered_by_hooks && it.undoable);
    if let Some(altered) = altered.filter(|_| request.columns.is_empty()) {
        writer.warn(format!(
            "a hook changed rows at version {}; earlier versions that had this key can no longer be checked, nor read",
            altered.version
        ));
    }
    if writer.definition().settings.change_log && !request.columns.is_empty() && !request.suppresses
    {
        writer.warn("an old event that still has those values now differs from the one that is known, and may be refused; --suppress blanks it in each run".to_owned());
    }
}

/// The tags that will need new digests, each of which must give its old one.
fn tags_with<'v>(
    versions: &'v Versions<'_>,
    subject: &Subject<'_>,
) -> Result<Vec<(NamedRef, Version<'v>)>> {
    let mut tags = Vec::new();
    for tag in versions.of_kind(RefKind::Tag) {
        // One behind another writer's commit has no rows to digest, now or later.
        let Ok(version) = versions.resolve(&Ref::Name(tag.name.clone())) else { continue };
        if subject.count(&versions.view(version), &sql!("true"))? > 0 {
            versions
                .check_tag(tag)
                .map_err(|it| it.hint("drop the tag first: a new digest would hide the edit"))?;
            tags.push((tag.clone(), version));
        }
    }
    Ok(tags)
}
