//! `vetrun compare`.

use std::path::{Path, PathBuf};

use clap::Args;
use vetrun_engine::Store;
use vetrun_report::compare::{Comparison, Refusal, Terms, write_comparison};
use vetrun_report::{Report, write_json};

use crate::cli::Format;
use crate::console;
use crate::exit::{Exit, Failure};

#[derive(Args)]
pub(crate) struct CompareArgs {
    /// The run to compare against: an id or a file
    baseline: PathBuf,
    /// The run to judge [default: the latest]
    candidate: Option<PathBuf>,
    /// Pass only if any drop in the pass rate is shown to be less than this, such as 0.05
    #[arg(long, value_name = "SHARE", value_parser = tolerance, allow_negative_numbers = true)]
    tolerance: Option<f64>,
    /// Compare only this arm of the baseline [default: pair the arms by name]
    #[arg(long, value_name = "NAME")]
    baseline_arm: Option<String>,
    /// Compare only this arm of the candidate
    #[arg(long, value_name = "NAME")]
    candidate_arm: Option<String>,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
}

fn tolerance(written: &str) -> Result<f64, &'static str> {
    let share = written.parse().ok().filter(|share| (0.0..1.0).contains(share));
    share.map(f64::abs).ok_or("expected a share from 0 to below 1, such as 0.05 for 5 points")
}

pub(super) fn compare(args: &CompareArgs, store: &Store) -> Result<Exit, Failure> {
    let open = |name: Option<&Path>| Report::open(&store.find(name)?);
    let (baseline, candidate) = (open(Some(&args.baseline))?, open(args.candidate.as_deref())?);
    if let Some(games) = [&baseline, &candidate].iter().find(|it| it.run.rubric.gate.is_of_games())
    {
        let cause = format!("run {} is a tournament, whose games pass whoever wins", games.run.id);
        return Err(Failure::new(cause, "let the two bots meet in one tournament, with a `gate`"));
    }
    let terms = Terms {
        tolerance: args.tolerance,
        baseline_arm: args.baseline_arm.clone(),
        candidate_arm: args.candidate_arm.clone(),
    };
    // A job whose own run never started would otherwise pass on the baseline alone.
    let is_between_arms = terms.baseline_arm.is_some() && terms.candidate_arm.is_some();
    if args.candidate.is_none() && candidate.run.id == baseline.run.id && !is_between_arms {
        let cause = format!("the latest run, {}, is the baseline itself", baseline.run.id);
        return Err(Failure::new(cause, "run the candidate first, or name it after the baseline"));
    }
    let comparison = Comparison::new(&baseline, &candidate, &terms).map_err(|why| match why {
        Refusal::Unlike { cause, next_step } => Failure::new(cause, next_step),
        Refusal::Run(error) => error.into(),
    })?;
    match args.format {
        Format::Text => console::text(|out| Ok(write_comparison(out, &comparison)?))?,
        Format::Json => console::data(|out| Ok(write_json(out, &comparison)?))?,
    }
    Ok(comparison.verdict.into())
}
