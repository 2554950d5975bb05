//! What is shown of a version has the names that its columns had then.

use super::versions::{Version, Versions};
use crate::history::log::Rename;
use crate::history::view::View;
use crate::sql::{Column, Ident, Sql, sql};

/// `rows`, whose `columns` get the `names` in their order.
fn relabelled<'a>(rows: &Sql, columns: &[Column], names: impl Iterator<Item = &'a Ident>) -> Sql {
    let values = columns.iter().zip(names).map(|(it, name)| sql!("{}", it.name).named(name));
    sql!("select {}\nfrom {rows} as renamed", Sql::list(values)).parenthesized()
}

impl Versions<'_> {
    /// [`Versions::view`] under the names that the version's columns had.
    pub fn view_as_named(&self, version: Version<'_>) -> View {
        let view = self.view(version);
        let Some(mut shape) = version.commit.as_named.clone() else { return view };
        for (own, today) in shape.columns.iter_mut().zip(&view.shape.columns) {
            own.data_type.clone_from(&today.data_type);
        }
        let names = shape.columns.iter().map(|column| &column.name);
        View { rows: relabelled(&view.rows, &view.shape.columns, names), shape }
    }

    /// Those of `version` itself come first.
    pub(super) fn renames_since(&self, version: u64) -> impl Iterator<Item = &Rename> {
        let later = self.main().filter(move |commit| commit.version >= version);
        later.flat_map(|commit| &commit.particulars.renamed)
    }

    /// Rows that have the names from before version `since`, and their columns, under today's.
    pub(super) fn with_todays_names(
        &self,
        since: u64,
        rows: Sql,
        columns: &[Column],
    ) -> (Sql, Vec<Column>) {
        let (dialect, mut renamed) = (self.store.warehouse.dialect(), columns.to_vec());
        for step in self.renames_since(since) {
            renamed.iter_mut().for_each(|column| step.apply(dialect, &mut column.name));
        }
        match renamed == columns {
            true => (rows, renamed),
            false => (relabelled(&rows, columns, renamed.iter().map(|it| &it.name)), renamed),
        }
    }
}
