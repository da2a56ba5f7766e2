//! What the engine offers a kind, shown with one that lives in memory.

mod scheduled;
mod spending;

use std::sync::Mutex;

use vetrun_input::Digest;

use super::*;
use crate::plan::tests::plan;
use crate::{
    Answer, Attempt, AttemptRecord, Ending, Evidence, Gate, Inputs, Lane, Measurements, Order,
    Remedy, Store, Verdict,
};

/// Ends each attempt as `script` says, given the trial and how often it was attempted before.
struct Toy {
    script: fn(Trial, usize) -> Ending,
    /// Each attempt's trial, and how many attempts its lane had made before.
    log: Mutex<Vec<(Trial, usize)>>,
}

struct ToyLane<'a>(&'a Toy, usize);

impl Kind for Toy {
    fn lane(&self) -> Box<dyn Lane + '_> {
        Box::new(ToyLane(self, 0))
    }
}

impl Lane for ToyLane<'_> {
    fn attempt(&mut self, trial: Trial) -> Result<Attempt, Error> {
        let mut log = self.0.log.lock().unwrap();
        let ending = (self.0.script)(trial, log.iter().filter(|(seen, _)| *seen == trial).count());
        log.push((trial, self.1));
        self.1 += 1;
        let record = AttemptRecord::new(ending, Measurements::default());
        Ok(Attempt {
            record,
            evidence: Evidence::from([("cell".to_owned(), vec![trial.cell as u8])]),
        })
    }
}

/// Fails the evidence of one cell.
struct Fails(u8);

impl Grader for Fails {
    fn grade(
        &self,
        _: Trial,
        evidence: &Evidence,
        _: &dyn Inputs,
        _: &dyn crate::Receipts,
    ) -> Result<Vec<CheckResult>, Error> {
        let answer = Answer::from(evidence["cell"] != [self.0]);
        Ok(vec![CheckResult::new("cell", answer, "", "")])
    }
}

struct Fixture {
    toy: Toy,
    writer: RunWriter,
    _store: tempfile::TempDir,
}

impl Fixture {
    fn new(plan: Plan, stop_early: bool, script: fn(Trial, usize) -> Ending) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let checks = vec![Digest::of(b""); plan.cases.len()];
        let rubric = Rubric { checks, gate: Gate::EVERY_TRIAL, stop_early };
        let store = Store::at(folder.path().to_owned());
        let writer =
            RunWriter::create(&store, &plan, &rubric, std::iter::empty(), &Secrets::default());
        Self { toy: Toy { script, log: Mutex::default() }, writer: writer.unwrap(), _store: folder }
    }

    fn run(&mut self, grader: Fails) -> Standing {
        let (plan, rubric) = (self.writer.run().plan.clone(), self.writer.run().rubric.clone());
        let mut session = Session {
            writer: &mut self.writer,
            grader: &grader,
            jobs: 4,
            waits: false,
            secrets: &Secrets::default(),
            interrupt: &Interrupt::new().unwrap(),
            observer: &mut drop,
        };
        session.run(&self.toy, &plan, rubric).unwrap();
        Standing::read(self.writer.run()).unwrap()
    }
}

fn errored(remedy: Remedy) -> Ending {
    Ending::Errored(Fault {
        cause: "toy".into(),
        detail: String::new(),
        next_step: String::new(),
        remedy,
    })
}

fn one_at_a_time(plan: Plan) -> Plan {
    Plan { order: Order::Listed, max_jobs: Some(1), ..plan }
}

#[test]
fn a_plan_can_fix_the_order_and_a_lane_keeps_its_state() {
    let mut fixture =
        Fixture::new(one_at_a_time(plan(2, &["a"], 2)), false, |_, _| Ending::Finished);
    fixture.run(Fails(9));
    let log = fixture.toy.log.lock().unwrap();
    let log: Vec<_> =
        log.iter().map(|(trial, warmth)| (trial.cell, trial.repetition, *warmth)).collect();
    assert_eq!(log, [(0, 1, 0), (0, 2, 1), (1, 1, 2), (1, 2, 3)]);
}

#[test]
fn a_run_can_stop_at_its_verdict_and_a_resume_adds_nothing() {
    let mut fixture =
        Fixture::new(one_at_a_time(plan(5, &["a"], 2)), true, |_, _| Ending::Finished);
    fixture.run(Fails(1));
    let standing = fixture.run(Fails(1));
    let ruling = standing.ruling(fixture.writer.run());
    assert_eq!((ruling.verdict, ruling.counted, standing.attempts), (Verdict::Fail, 3, 3));
}

#[test]
fn each_remedy_is_followed() {
    let script = |trial: Trial, before| match (trial.cell, before) {
        (0, _) => errored(Remedy::Retry),
        (1, 0) => errored(Remedy::Resume),
        (2, 0) => errored(Remedy::StopRun),
        _ => Ending::Finished,
    };
    let mut fixture = Fixture::new(one_at_a_time(plan(4, &["a"], 1)), false, script);
    let attempts = |standing: &Standing| {
        standing.trials().iter().map(|trial| trial.attempts).collect::<Vec<_>>()
    };

    let stopped = fixture.run(Fails(9));
    assert_eq!((attempts(&stopped), stopped.stopped_by.is_some()), (vec![2, 1, 1, 0], true));
    let resumed = fixture.run(Fails(9));
    assert_eq!((attempts(&resumed), resumed.stopped_by.is_some()), (vec![4, 2, 2, 1], false));
    assert_eq!((resumed.tally().passed, resumed.faults["toy"]), (3, 6));
}
