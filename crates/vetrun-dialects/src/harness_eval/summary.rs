//! What `run` and `format` print: each cell with its assertions' rates, beside those of a baseline.

use std::collections::HashMap;
use std::io::{self, Write};

use vetrun_report::terminal::{counted, inert, inert_lines};
use vetrun_report::{Error, Failure, console};

use super::documents::report::{Cell, ReportFile, Stat};
use super::flags::Flags;
use super::progress::Paint;

/// One case under one entry of the matrix.
pub(super) struct Row {
    pub(super) case_id: String,
    pub(super) label: String,
    pub(super) category: Option<String>,
    pub(super) notes: Option<String>,
    pub(super) repetitions: u64,
    pub(super) adapter_errors: u64,
    pub(super) first_error: Option<String>,
    pub(super) stats: Vec<Stat>,
    pub(super) passed: bool,
}

impl From<Cell> for Row {
    fn from(cell: Cell) -> Self {
        Self {
            case_id: cell.case_id,
            label: cell.cell.label,
            category: cell.category,
            notes: cell.notes,
            repetitions: cell.repetitions.len() as u64,
            adapter_errors: cell.adapter_errors,
            first_error: cell.repetitions.into_iter().find_map(|entry| entry.error),
            stats: cell.assertion_stats,
            passed: cell.passed,
        }
    }
}

impl Row {
    /// No cells is never a pass.
    pub(super) fn all_pass(rows: &[Self]) -> bool {
        !rows.is_empty() && rows.iter().all(|row| row.passed)
    }

    pub(super) fn name(&self) -> String {
        inert(&format!("{} @ {}", self.case_id, self.label))
    }

    /// Its name and result, as a terminal shows them.
    pub(super) fn heading(&self, paint: Paint) -> String {
        let errors = match self.adapter_errors {
            0 => String::new(),
            errors => format!(" {}", paint.yellow(&format!("[{errors} adapter errors]"))),
        };
        format!("{}  {}{errors}", self.name(), paint.by_result(self.passed, "PASS", "FAIL"))
    }

    pub(super) fn rate(&self, stat: &Stat) -> String {
        match stat.evaluated_count {
            0 => format!("0/{} (all reps crashed)", self.repetitions),
            evaluated => {
                let all = evaluated.max(self.repetitions);
                format!("{}/{all} ({}%)", stat.passed_count, percent(stat.pass_rate.0))
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Console,
    Markdown,
    Json,
}

pub(super) struct Summary {
    format: Format,
    paint: Paint,
    /// By case and label.
    baseline: HashMap<(String, String), Vec<Stat>>,
}

impl Summary {
    /// Reads the baseline now, so that a missing one costs nothing.
    pub(super) fn of(flags: &Flags) -> Result<Self, Failure> {
        let formats =
            [("console", Format::Console), ("markdown", Format::Markdown), ("json", Format::Json)];
        let format = flags.choice("format", &formats)?.unwrap_or(Format::Console);
        let baseline = flags.path("baseline").map(ReportFile::open).transpose()?;
        let cells = baseline.into_iter().flat_map(|report| report.cells);
        let baseline = cells.map(|it| ((it.case_id, it.cell.label), it.assertion_stats)).collect();
        Ok(Self { format, paint: Paint::of(flags, &io::stdout()), baseline })
    }

    pub(super) fn is_json(&self) -> bool {
        self.format == Format::Json
    }

    /// `report` writes the whole of it, for the JSON format.
    pub(super) fn print(
        &self,
        rows: &[Row],
        caveats: &[&str],
        report: impl FnOnce(&mut dyn Write) -> Result<(), Error>,
    ) -> Result<(), Failure> {
        console::data(|out| {
            match self.format {
                Format::Json => return report(out),
                Format::Console => rows.iter().try_for_each(|row| self.console(out, row))?,
                Format::Markdown => {
                    writeln!(out, "# Harness Eval Report\n")?;
                    rows.iter().try_for_each(|row| self.markdown(out, row))?;
                }
            }
            Ok(writeln!(out, "{}", verdict(rows, caveats))?)
        })
    }

    fn console(&self, out: &mut dyn Write, row: &Row) -> io::Result<()> {
        writeln!(out, "{}", row.heading(self.paint))?;
        if let Some(category) = row.category.as_ref().filter(|category| !category.is_empty()) {
            writeln!(out, "  category: {}", inert(category))?;
        }
        for (stat, before) in self.paired(row) {
            let (description, rate) = (inert(&stat.description), row.rate(stat));
            let (threshold, mark) =
                (percent(stat.threshold.0), self.paint.mark(stat.meets_threshold));
            write!(out, "  ├─ {description}: {rate} [threshold {threshold}%] {mark}")?;
            if let Some((rates, change)) = before.map(|before| change(before, stat)) {
                write!(out, "  ({rates} ({}{change}%))", if change < 0 { '↓' } else { '↑' })?;
            }
            writeln!(out)?;
            if let Some(details) = failure(stat) {
                writeln!(out, "  │    {}", inert(details))?;
            }
        }
        if let Some(error) = &row.first_error {
            writeln!(out, "  first error: {}", inert(error))?;
        }
        writeln!(out)
    }

    fn markdown(&self, out: &mut dyn Write, row: &Row) -> io::Result<()> {
        write!(out, "## {} — {}", literal(&row.name()), if row.passed { "PASS" } else { "FAIL" })?;
        match row.adapter_errors {
            0 => writeln!(out)?,
            errors => writeln!(out, " ({errors} adapter errors)")?,
        }
        if let Some(category) = row.category.as_ref().filter(|category| !category.is_empty()) {
            writeln!(out, "**Category:** {}", literal(category))?;
        }
        if let Some(notes) = row.notes.as_ref().filter(|notes| !notes.is_empty()) {
            writeln!(out, "<details><summary>Notes</summary>\n{}</details>", inert_lines(notes))?;
        }
        writeln!(out, "\n| Assertion | Result | Threshold | Status |\n| --- | --- | --- | --- |")?;
        for (stat, before) in self.paired(row) {
            write!(out, "| {} | {}", literal(&stat.description), row.rate(stat))?;
            if let Some((rates, change)) = before.map(|before| change(before, stat)) {
                write!(out, " ({rates}, {change:+}%)")?;
            }
            let mark = if stat.meets_threshold { '✓' } else { '✗' };
            writeln!(out, " | {}% | {mark} |", percent(stat.threshold.0))?;
        }
        let failures = row.stats.iter().filter_map(|it| Some((&*it.description, failure(it)?)));
        for (what, details) in
            failures.chain(row.first_error.iter().map(|it| ("First error", &**it)))
        {
            // An agent's words, in a span of code that they cannot close.
            writeln!(out, "\n- {}: `{}`", literal(what), inert(details).replace('`', "'"))?;
        }
        writeln!(out)
    }

    /// Each assertion with the baseline's of the same description. Several of one are taken in turn.
    fn paired<'a>(&'a self, row: &'a Row) -> impl Iterator<Item = (&'a Stat, Option<&'a Stat>)> {
        let earlier = self.baseline.get(&(row.case_id.clone(), row.label.clone()));
        let mut unpaired = Vec::from_iter(earlier.into_iter().flatten());
        row.stats.iter().map(move |stat| {
            let same = unpaired.iter().position(|before| before.description == stat.description);
            (stat, same.map(|index| unpaired.remove(index)))
        })
    }
}

pub(super) fn verdict(rows: &[Row], caveats: &[&str]) -> String {
    let word = if Row::all_pass(rows) { "PASS" } else { "FAIL" };
    let caveats =
        if caveats.is_empty() { String::new() } else { format!(" ({})", caveats.join(", ")) };
    let passed = rows.iter().filter(|row| row.passed).count();
    format!("{word}: {passed} of {} passed{caveats}", counted(rows.len() as u64, "cell"))
}

fn failure(stat: &Stat) -> Option<&str> {
    stat.first_failure.as_deref().filter(|_| !stat.meets_threshold)
}

/// The two rates, and the points between them.
fn change(before: &Stat, now: &Stat) -> (String, i64) {
    let (before, now) = (before.pass_rate.0, now.pass_rate.0);
    (format!("{}% → {}%", percent(before), percent(now)), percent(now - before))
}

fn percent(share: f64) -> i64 {
    (share * 100.0).round() as i64
}

/// Text that ends no cell of a table.
fn literal(text: &str) -> String {
    inert(text).replace('|', "\\|")
}
