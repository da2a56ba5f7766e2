//! Columns without borders.

use std::io::{self, Write};

use anstyle::Style;
use comfy_table::{CellAlignment, Table, presets};

use super::style::{DIM, inert, paint};

/// Writes rows under a header. Columns from `first_number` on are set to the right.
pub(crate) fn write_table(
    out: &mut dyn Write,
    header: &[&str],
    first_number: usize,
    rows: &[(Style, Vec<String>)],
) -> io::Result<()> {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header);
    table.add_rows(rows.iter().map(|(_, cells)| cells.iter().map(|cell| inert(cell))));
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((2, 0));
        column.set_cell_alignment(if index < first_number {
            CellAlignment::Left
        } else {
            CellAlignment::Right
        });
    }
    let styles = [DIM].into_iter().chain(rows.iter().map(|(style, _)| *style));
    table
        .lines()
        .zip(styles)
        .try_for_each(|(line, style)| writeln!(out, "{}", paint(style, line.trim_end())))
}
