//! `vetrun plan`.

use clap::Args;
use vetrun_engine::{Reuse, Rubric, Store, Unready};
use vetrun_input::Digest;
use vetrun_process::{Interrupt, Supervisor};
use vetrun_report::forecast::{Forecast, Intent, write_forecast};
use vetrun_report::write_json;

use super::session::Jobs;
use super::suite_args::SuiteArgs;
use crate::cli::Format;
use crate::console;
use crate::exit::{Exit, Failure};
use crate::kind::{Kind, Loading};

#[derive(Args)]
pub(crate) struct PlanArgs {
    #[command(flatten)]
    suite: SuiteArgs,
    #[command(flatten)]
    jobs: Jobs,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
}

pub(super) fn plan(args: &PlanArgs, store: &Store) -> Result<Exit, Failure> {
    let (kind, path) = Kind::recognise(&args.suite, &[])?;
    let suite = kind.load(Loading::to_check(&path, &args.suite, store))?;
    let supervisor = Supervisor::new(Interrupt::on_signals()?)?;
    let runner = suite.prepare(&supervisor);
    if supervisor.interrupt().is_raised() {
        return Ok(Exit::Interrupted);
    }

    // A suite that cannot run here is still planned, by its names and without its identities.
    let plan = runner.as_ref().map_or_else(|_| suite.outline(), |runner| runner.plan());
    let rubric = suite.grader(&plan, &supervisor).map(|grader| grader.rubric());
    let obstacle = runner.as_ref().err().or(rubric.as_ref().err()).map(|unready| {
        let Unready { cause, next_step } = unready;
        format!("`run` would not start here: {cause}; {next_step}")
    });
    let rubric = rubric.unwrap_or_else(|_| Rubric {
        checks: vec![Digest::of(b""); plan.cases.len()],
        gate: suite.gate(),
        stop_early: false,
    });
    let reuse_obstacles = runner.as_ref().map(|runner| runner.reuse_warnings()).unwrap_or_default();
    let runner = runner.ok().filter(|_| kind.takes("--reuse"));
    let reuse = runner.map(|runner| Reuse::find(store, &plan, &runner.surroundings(), None));
    let reusable = reuse.transpose()?.map(|reuse| reuse.trials().collect());

    let intent = Intent {
        plan: &plan,
        rubric: &rubric,
        jobs: args.jobs.of(&*suite),
        reusable,
        reuse_obstacles,
    };
    let mut forecast = Forecast::new(&intent, store)?;
    forecast.warnings.extend(obstacle);
    forecast.warnings.iter().for_each(|warning| console::warning(warning));
    match args.format {
        Format::Text => console::text(|out| Ok(write_forecast(out, &forecast)?))?,
        Format::Json => console::data(|out| Ok(write_json(out, &forecast)?))?,
    }
    Ok(Exit::Success)
}
