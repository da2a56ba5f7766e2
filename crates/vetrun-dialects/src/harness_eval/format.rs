//! `format`: a report that was written earlier, shown again.

use vetrun_engine::Store;
use vetrun_report::{Failure, console};

use super::documents::report::ReportFile;
use super::flags::{Flags, Takes};
use super::summary::{Row, Summary};

pub(super) const FLAGS: Takes =
    Takes { usage: "format <report.json>", values: &["format", "baseline"], switches: &[] };

pub(super) fn format(flags: &Flags, _store: &Store) -> Result<u8, Failure> {
    let summary = Summary::of(flags)?;
    let mut report = ReportFile::open(flags.positional())?;
    for cell in report.cells.iter().filter(|cell| cell.is_restated) {
        console::warning(&format!(
            "the report says that {} passed, but not with its crashed and unfinished repetitions counted",
            cell.name()
        ));
    }
    let rows = Vec::from_iter(report.cells.drain(..).map(Row::from));
    let caveats = Vec::from_iter(report.is_scripted.then_some("scripted"));
    summary.print(&rows, &caveats, |out| Ok(report.copy_to(out)?))?;
    Ok(u8::from(!Row::all_pass(&rows)))
}
