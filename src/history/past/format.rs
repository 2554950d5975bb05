//! Versions as the table's own snapshots.

use super::versions::Versions;
use crate::history::log::Commit;
use crate::history::view::View;
use crate::sql::Columns;

/// The rows of a commit on main, if the format still has its snapshot.
pub fn rows_at(versions: &Versions<'_>, commit: &Commit) -> Option<View> {
    let (store, snapshots) = (versions.store, versions.travelled()?);
    let (pin, shape) = (commit.pin.as_ref()?, &commit.state.shape);
    let rows = match pin.snapshot {
        Some(id) => {
            let (formats, id) = (store.warehouse.formats()?, snapshots.find(id)?.id);
            let columns = pin.columns.as_ref().unwrap_or(&commit.shape_as_named().columns);
            // A snapshot keeps the names that it was made with.
            let first = versions.main().find(|other| other.snapshot_id() == Some(id))?;
            // The log does not know what other tools did to the columns since its last commit.
            let has_its_columns =
                versions.columns.as_ref().is_some_and(|it| it.starts_with(columns))
                    && versions.renames_since(first.version).next().is_none();
            let rows = match has_its_columns {
                true => formats.at(store.table(), id),
                false => formats.at_with_old_names(store.table(), id),
            };
            let (rows, columns) = versions.with_todays_names(first.version, rows, columns);
            Columns::new(shape.dialect, &columns).conform(&rows, &shape.columns)
        }
        None => shape.columns().no_rows(),
    };
    Some(View { shape: shape.clone(), rows })
}
