//! `metewand status`.

use std::io::{self, Write};
use std::path::PathBuf;

use vetrun_bench::inspect::{self, Comparison, Reason, Refusal, Stored};
use vetrun_metewand::record::{ComparisonRow, Coverage, OfCommand, Status, StatusSummary};
use vetrun_metewand::{Repository, canonical};
use vetrun_report::terminal::inert;

use super::flags::Manifest;
use super::output::{Exit, Output, Stop};

pub(super) type Flags = Sources;

/// What `status` and `explain` read.
#[derive(clap::Args)]
pub(super) struct Sources {
    #[command(flatten)]
    manifest: Manifest,
    /// The folder of a run. With it, a manifest is read only if --manifest names one
    #[arg(long, value_name = "PATH")]
    output_dir: Option<PathBuf>,
}

impl Sources {
    pub(super) fn read(&self) -> Result<(Option<Repository>, Option<Stored>), Stop> {
        let has_plan = self.manifest.manifest.is_some() || self.output_dir.is_none();
        let plan = has_plan.then(|| self.manifest.load()).transpose()?;
        Ok((plan, self.output_dir.as_deref().map(Stored::open).transpose()?))
    }
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Self {
        let exit = match refusal.reason {
            Reason::Usage => Exit::Usage,
            Reason::Invalid => Exit::Invalid,
            Reason::Unavailable => Exit::Unavailable,
            Reason::Io => Exit::Io,
        };
        exit.with(*refusal.diagnostic)
    }
}

pub(super) fn main(flags: Flags, output: Output) -> Result<Exit, Stop> {
    let (plan, stored) = flags.read()?;
    let status = inspect::status(plan.as_ref(), stored.as_ref());
    output.result(&OfCommand { command: "status", report: &status }, |out| {
        write_totals(out, &status)?;
        status.comparison.iter().try_for_each(|rows| write_measurements(out, rows))?;
        write_ids(out, &status)
    })?;
    Ok(Exit::Success)
}

fn write_totals(out: &mut dyn Write, status: &Status<Comparison<'_>>) -> io::Result<()> {
    for (label, text) in
        [("Benchmark", &status.benchmark), ("Run directory", &status.output_directory)]
    {
        text.iter().try_for_each(|text| writeln!(out, "{label}: {}", inert(text)))?;
    }
    let StatusSummary {
        attempt_slots,
        pending_slots,
        active_slots,
        satisfied_slots,
        retry_required_slots,
        recovery_required_slots,
        accepted_attempts,
        failed_attempts,
        active_attempts,
        selected_observations,
        ..
    } = status.summary;
    writeln!(
        out,
        "Slots: {attempt_slots} total, {satisfied_slots} satisfied, {pending_slots} pending, \
         {active_slots} active, {retry_required_slots} require retry, \
         {recovery_required_slots} require recovery.\n\
         Attempts: {accepted_attempts} accepted, {failed_attempts} failed, {active_attempts} unfinished.\n\
         Selected observations: {selected_observations}"
    )
}

/// A candidate's rows are together, so it is named once above them.
fn write_measurements(out: &mut dyn Write, comparison: &Comparison<'_>) -> io::Result<()> {
    let mut candidate = String::new();
    for row in comparison.rows() {
        let row = row.map_err(|refusal| io::Error::other(refusal.diagnostic))?;
        if row.candidate_id != candidate {
            writeln!(out, "\n{}", inert(&heading(&row)))?;
            candidate.clone_from(&row.candidate_id);
        }
        let ordinal = |index: Option<u64>| index.map_or(0, |index| index + 1);
        let place = format!(
            "{}:{}",
            ordinal(row.implementation_repetition),
            ordinal(row.measurement_index)
        );
        let time = match (row.timed_wall_time_ns, row.timed_wall_time_status) {
            (Some(time), Coverage::Complete) => format!("{:.3} ms", time as f64 / 1e6),
            _ => "-".to_owned(),
        };
        let metrics = (!row.metrics.is_null()).then(|| canonical::to_string(&row.metrics));
        let remarks = Vec::from_iter(row.diagnostic.map(|it| it.code).into_iter().chain(metrics));
        let (retry, status, remarks) = (row.retry_index, row.status, inert(&remarks.join(" ")));
        writeln!(out, "  {place:<6} retry {retry}  {status:<8} {time:>14}  {remarks}")?;
    }
    Ok(())
}

fn heading(row: &ComparisonRow) -> String {
    let named = [
        ("experiment", &row.experiment),
        ("case", &row.case),
        ("dataset", &row.dataset),
        ("problem", &row.problem),
        ("implementation", &row.implementation),
    ];
    let parts = named.into_iter().filter_map(|(part, name)| {
        let parameters = row.parameters.get(part).map(canonical::to_string).filter(|it| it != "{}");
        let parameters = parameters.map(|it| format!(" {it}")).unwrap_or_default();
        Some(format!("{part} {}{parameters}", name.as_ref()?))
    });
    Vec::from_iter(parts).join(", ")
}

fn write_ids(out: &mut dyn Write, status: &Status<Comparison<'_>>) -> io::Result<()> {
    writeln!(out)?;
    for slot in &status.slots {
        let id = slot.resolved_slot_id.map_or(slot.logical_slot_id.any(), |id| id.any());
        let remark = if slot.in_current_plan == Some(false) { ", no longer planned" } else { "" };
        writeln!(out, "{id}: {}{remark}", slot.state)?;
        let first = status.attempts.partition_point(|it| Some(it.slot_id) < slot.resolved_slot_id);
        for attempt in status.attempts.iter().skip(first).take(slot.attempt_ids.len()) {
            writeln!(out, "  {}: {} (retry {})", attempt.id, attempt.state, attempt.retry_index)?;
            attempt.diagnostic_id.iter().try_for_each(|id| writeln!(out, "    {id}"))?;
        }
    }
    for diagnostic in &status.diagnostics {
        let text =
            |key| inert(diagnostic.record.get(key).and_then(|it| it.as_str()).unwrap_or_default());
        writeln!(out, "{} [{}]: {}", diagnostic.id, text("code"), text("message"))?;
    }
    if status.summary.retry_required_slots > 0 {
        writeln!(out, "`run --resume --retry` gives each failed slot one more attempt.")?;
    } else if status.summary.recovery_required_slots > 0 {
        writeln!(out, "`run --resume` goes on with what was interrupted.")?;
    }
    Ok(())
}
