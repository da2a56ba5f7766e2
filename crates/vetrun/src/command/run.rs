//! `vetrun run`.

use std::path::Path;

use clap::Args;
use vetrun_agent::{Purpose, Runner, Suite, SuiteGrader};
use vetrun_engine::{Order, RunWriter, Store};
use vetrun_process::{Interrupt, Supervisor};

use super::session::{self, SessionArgs};
use super::suite_args::SuiteArgs;
use crate::console;
use crate::exit::{Exit, Failure};

/// More changes than this say no more about why a run cannot be resumed.
const MAX_CHANGES_NAMED: usize = 5;

#[derive(Args)]
pub(crate) struct RunArgs {
    #[command(flatten)]
    pub(crate) suite: SuiteArgs,
    /// Continue the suite's latest run, and try its errored trials again
    #[arg(long)]
    pub(crate) resume: bool,
    /// When a quota is spent, pause until it is back, and do not stop
    #[arg(long)]
    pub(crate) wait_for_quota: bool,
    /// Fixes the order of the trials [default: random]
    #[arg(long, value_name = "N")]
    pub(crate) seed: Option<u64>,
    #[command(flatten)]
    pub(crate) session: SessionArgs,
}

pub(super) fn run(args: &RunArgs, store: &Store) -> Result<Exit, Failure> {
    let path = Suite::file_at(args.suite.suite.as_deref());
    let resumed = args.resume.then(|| latest_run(&path, store)).transpose()?;
    let (mut request, mut seed) = (args.suite.request(), args.seed);
    if let Some(earlier) = resumed.as_ref().map(|writer| &writer.run().plan) {
        request = request.or(session::request_of(earlier)?);
        if let Order::Rounds { seed: earlier } = earlier.order {
            seed.get_or_insert(earlier);
        }
    }
    let suite = super::load(&path, request, store, Purpose::Run)?;
    // The sandbox is built around the folders that exist by then.
    store.create()?;

    let supervisor = Supervisor::new(Interrupt::on_signals()?)?;
    let runner = Runner::prepare(&suite, &supervisor);
    if supervisor.interrupt().is_raised() {
        console::note("Interrupted before any trial started.");
        return Ok(Exit::Interrupted);
    }
    let runner = runner?;
    let (plan, secrets) =
        (runner.plan(seed.unwrap_or_else(|| fastrand::u32(..).into())), runner.secrets());
    let grader = SuiteGrader::new(&suite, &plan, &supervisor)?;
    let writer = match resumed {
        Some(writer) => unchanged(writer, &plan)?,
        None => RunWriter::create(store, &plan, &grader.rubric(), runner.inputs(), secrets)?,
    };

    let file = writer.run().path.clone();
    let worked = session::hold(writer, &grader, secrets, &supervisor, &args.session, |session| {
        session.waits = args.wait_for_quota;
        session.run(&runner, &plan, grader.rubric())
    });
    let how_to_resume =
        format!("What has finished is stored. To continue: {}", resume_command(args, store));
    worked.inspect_err(|_| console::note(&how_to_resume))?;
    let exit = session::conclude(&file, args.session.format);
    if supervisor.interrupt().is_raised() {
        console::note(&format!("Interrupted. {how_to_resume}"));
        return Ok(Exit::Interrupted);
    }
    exit
}

fn latest_run(suite: &Path, store: &Store) -> Result<RunWriter, Failure> {
    let none = || {
        let cause =
            format!("{} holds no run of {} to resume", store.root().display(), suite.display());
        Failure::new(cause, "start one without --resume, or name the store with --store")
    };
    Ok(RunWriter::open(&store.latest_of(suite)?.ok_or_else(none)?)?)
}

fn unchanged(writer: RunWriter, plan: &vetrun_engine::Plan) -> Result<RunWriter, Failure> {
    let mut changes = writer.run().plan.differences(plan);
    if changes.is_empty() {
        return Ok(writer);
    }
    if changes.len() > MAX_CHANGES_NAMED {
        let rest = changes.split_off(MAX_CHANGES_NAMED);
        changes.push(format!("and {} more", rest.len()));
    }
    let cause = format!(
        "cannot resume run {}, because its trials changed: {}",
        writer.run().id,
        changes.join("; ")
    );
    Err(Failure::new(cause, "undo that, or start a new run without --resume"))
}

/// The run remembers its other flags.
fn resume_command(args: &RunArgs, store: &Store) -> String {
    let quoted = |path: &Path| {
        shlex::try_quote(&path.to_string_lossy()).map(String::from).unwrap_or_default()
    };
    let suite = args.suite.suite.as_deref().map(|suite| format!(" {}", quoted(suite)));
    let store =
        (store.root() != Store::DEFAULT).then(|| format!(" --store {}", quoted(store.root())));
    format!("vetrun run{}{} --resume", suite.unwrap_or_default(), store.unwrap_or_default())
}
