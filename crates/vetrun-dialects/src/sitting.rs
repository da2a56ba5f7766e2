//! A new run of a suite, for a dialect to report in its own way.

use vetrun_agent::{Runner, Suite, SuiteGrader};
use vetrun_engine::{Event, Plan, RunWriter, Session, Store};
use vetrun_process::Supervisor;
use vetrun_report::{Failure, Report};

/// Runs the suite to its end, or until the supervisor's interrupt. What has finished is stored.
pub(crate) fn run(
    suite: &Suite,
    store: &Store,
    supervisor: &Supervisor,
    jobs: usize,
    adjust: &dyn Fn(&mut Plan),
    observer: &mut dyn FnMut(&Plan, Event),
) -> Result<Report, Failure> {
    // The sandbox is built around the folders that exist by then.
    store.create()?;
    let runner = Runner::prepare(suite, supervisor)?;
    let (mut plan, secrets) = (runner.plan(fastrand::u32(..).into()), runner.secrets());
    adjust(&mut plan);
    let grader = SuiteGrader::new(suite, &plan, supervisor)?;
    let rubric = grader.rubric();
    let mut writer = RunWriter::create(store, &plan, &rubric, runner.inputs(), secrets)?;
    let mut session = Session {
        writer: &mut writer,
        grader: &grader,
        jobs,
        waits: false,
        secrets,
        interrupt: supervisor.interrupt(),
        observer: &mut |event| observer(&plan, event),
    };
    session.run(&runner, &plan, rubric)?;
    let file = writer.run().path.clone();
    drop(writer);
    Ok(Report::open(&file)?)
}
