//! Where a replay's results differ from its recording.

use std::collections::BTreeMap;
use std::io::Write;

use anstyle::Style;
use vetrun_agent::replay::DRIFT;
use vetrun_engine::{Answer, Outcome};

use crate::terminal::style::{counted, inert};
use crate::terminal::table::write_table;
use crate::{Error, Report};

/// How many calls of one tool have drifted.
#[derive(Default)]
struct Drift {
    /// They succeeded when they were recorded, and no longer do.
    broken: u64,
    changed: u64,
}

/// Writes nothing for a run that is not a replay. The trials' own entries show each difference.
pub(crate) fn write_drift(out: &mut dyn Write, report: &Report) -> Result<(), Error> {
    let Some(recording) = report.run.plan.request["replay"].as_str() else { return Ok(()) };
    let (mut by_tool, mut compared, mut drifted) = (BTreeMap::<String, Drift>::new(), 0, 0);
    for trial in report.standing.trials().iter().filter(|trial| !trial.ungraded) {
        if trial.outcome == Outcome::Passed {
            compared += 1;
            continue;
        }
        let grounds = report.grounds(trial)?;
        let ending = grounds.record.map(|record| record.ending);
        compared += u64::from(ending == Some(vetrun_engine::Ending::Finished));
        let found =
            grounds.checks.iter().filter_map(|it| Some((it.check.strip_prefix(DRIFT)?, it.answer)));
        drifted += u64::from(found.clone().next().is_some());
        for (tool, answer) in found {
            let drift = by_tool.entry(tool.to_owned()).or_default();
            *if answer == Answer::Fail { &mut drift.broken } else { &mut drift.changed } += 1;
        }
    }
    let (recording, trials) = (inert(recording), counted(compared, "trial"));
    writeln!(out, "\nReplay of {recording}: results drifted in {drifted} of {trials} compared.")?;
    if by_tool.is_empty() {
        return Ok(());
    }
    let row = |(tool, drift): (String, Drift)| {
        (Style::new(), vec![tool, drift.broken.to_string(), drift.changed.to_string()])
    };
    let rows = Vec::from_iter(by_tool.into_iter().map(row));
    write_table(out, &["calls of", "broken", "changed"], 1, &rows)?;
    Ok(writeln!(
        out,
        "If that is meant, record again. `replay.ignore` excuses text that always varies."
    )?)
}
