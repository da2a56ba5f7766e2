//! Where a run's report is written, so that the terminal and Markdown say the same.

use std::io::{self, Write};

use anstyle::Style;

use super::table::write_table;
use super::trouble::write_fields;

/// Takes lines as a terminal does, with their styles. Tables and fields it lays out in its own way.
pub(crate) trait Page: Write {
    /// Columns from `first_number` on are set to the right.
    fn table(
        &mut self,
        header: &[&str],
        first_number: usize,
        rows: &[(Style, Vec<String>)],
    ) -> io::Result<()>;

    /// Names, each with a text that is not ours.
    fn fields(&mut self, fields: &[(&str, &str)]) -> io::Result<()>;
}

impl Page for &mut dyn Write {
    fn table(
        &mut self,
        header: &[&str],
        first_number: usize,
        rows: &[(Style, Vec<String>)],
    ) -> io::Result<()> {
        write_table(self, header, first_number, rows)
    }

    fn fields(&mut self, fields: &[(&str, &str)]) -> io::Result<()> {
        write_fields(self, fields)
    }
}
