//! Receipts and locks, with a judge that lives in memory.

use std::sync::atomic::{AtomicU32, Ordering};

use super::*;
use crate::{Receipt, Receipts, Reuse, RunFile, Shape, Terms};

const SECRET: &str = "a-secret-key";

/// Asks its questions at $1 each.
struct Judge<'a> {
    questions: &'a [&'a str],
    payments: &'a AtomicU32,
    after_paying: &'a (dyn Fn() + Sync),
}

impl Grader for Judge<'_> {
    fn grade(
        &self,
        _: Trial,
        _: &Evidence,
        _: &dyn Inputs,
        receipts: &dyn Receipts,
    ) -> Result<Vec<CheckResult>, Error> {
        for question in self.questions.iter().map(|text| Digest::of(text.as_bytes())) {
            if receipts.find(&question)?.is_none() {
                self.payments.fetch_add(1, Ordering::SeqCst);
                let answer = Some(format!("yes, {SECRET}").into());
                receipts.keep(Receipt {
                    question,
                    answer,
                    cost_usd: Some(1.0),
                    is_estimate: true,
                })?;
                (self.after_paying)();
            }
            assert_eq!(receipts.find(&question)?.unwrap(), b"yes, [secret]");
        }
        Ok(vec![CheckResult::new("judge", true, "", "")])
    }
}

/// Each attempt costs $0.50.
struct Paid;

impl Kind for Paid {
    fn lane(&self) -> Box<dyn Lane + '_> {
        Box::new(Self)
    }
}

impl Lane for Paid {
    fn attempt(&mut self, _: Trial) -> Result<Attempt, Error> {
        let measurements = Measurements { cost_usd: Some(0.5), ..Measurements::default() };
        Ok(Attempt {
            record: AttemptRecord::new(Ending::Finished, measurements),
            evidence: Evidence::new(),
        })
    }
}

struct Court {
    store: Store,
    writer: RunWriter,
    payments: AtomicU32,
    _folder: tempfile::TempDir,
}

fn rubric(plan: &Plan, questions: &[&str]) -> Rubric {
    let checks = vec![Digest::of(questions.concat().as_bytes()); plan.cases.len()];
    Rubric { checks, gate: Gate::EVERY_TRIAL, stop_early: false }
}

fn create(store: &Store, plan: &Plan) -> RunWriter {
    let terms = Terms { surroundings: vec![Some(Shape::default())], ..Terms::default() };
    RunWriter::create_on(
        &terms,
        store,
        plan,
        &rubric(plan, &["q"]),
        std::iter::empty(),
        &Secrets::default(),
    )
    .unwrap()
}

impl Court {
    fn new(plan: &Plan) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::at(folder.path().to_owned());
        Self { writer: create(&store, plan), store, payments: AtomicU32::new(0), _folder: folder }
    }

    fn cap(&mut self, dollars: f64) {
        self.writer.amend(|terms| terms.max_cost_usd = Some(dollars)).unwrap();
    }

    fn run(&mut self, questions: &[&str]) -> (u32, Standing) {
        self.sit(&Paid, questions, &Interrupt::new().unwrap(), &|| {})
    }

    /// The payments of this session, and how the run stands after it.
    fn sit(
        &mut self,
        kind: &dyn Kind,
        questions: &[&str],
        interrupt: &Interrupt,
        after_paying: &(dyn Fn() + Sync),
    ) -> (u32, Standing) {
        let plan = self.writer.run().plan.clone();
        let mut session = Session {
            writer: &mut self.writer,
            grader: &Judge { questions, payments: &self.payments, after_paying },
            jobs: 4,
            waits: false,
            secrets: &Secrets::new([SECRET]).unwrap(),
            interrupt,
            observer: &mut drop,
        };
        session.run(kind, &plan, rubric(&plan, questions)).unwrap();
        (self.payments.swap(0, Ordering::SeqCst), Standing::read(self.writer.run()).unwrap())
    }
}

#[test]
fn each_attempt_pays_for_each_question_once() {
    let mut court = Court::new(&plan(1, &["a"], 3));
    assert_eq!(court.run(&["q"]).0, 3);
    assert_eq!(court.run(&["q", "r"]).0, 3);
    let (payments, standing) = court.run(&["r"]);
    let trial = &standing.trials()[0];
    assert_eq!((payments, trial.cost_usd, trial.judging_cost_usd), (0, Some(2.5), Some(2.0)));
    assert_eq!((standing.ledger.charged(), standing.ledger.has_estimates), (7.5, true));
}

#[test]
fn a_receipt_is_committed_before_its_grader_goes_on() {
    let mut court = Court::new(&plan(1, &["a"], 1));
    let (interrupt, path) = (Interrupt::new().unwrap(), court.writer.run().path.clone());
    let (_, interrupted) = court.sit(&Paid, &["q"], &interrupt, &|| {
        let seen = Standing::read(&RunFile::open(&path).unwrap()).unwrap();
        assert_eq!(seen.trials()[0].judging_cost_usd, Some(1.0));
        interrupt.raise();
    });
    assert!(interrupted.trials()[0].ungraded);
    let (payments, resumed) = court.run(&["q"]);
    assert_eq!((payments, resumed.attempts, resumed.tally().passed), (0, 1, 1));
}

#[test]
fn the_cap_counts_judges_and_free_grading_goes_on() {
    let mut court = Court::new(&plan(1, &["a"], 6));
    court.cap(5.9);
    let (_, capped) = court.run(&["q"]);
    assert!(capped.ledger.charged() <= 5.9 && capped.stopped_by.is_some());
    assert_eq!(capped.tally().passed, 3);

    court.cap(9.0);
    assert_eq!(court.run(&["q"]).1.tally().passed, 6);
    court.cap(11.5);
    let (payments, regraded) = court.run(&["r"]);
    assert_eq!((payments, regraded.tally().unknown, regraded.stopped_by.is_some()), (2, 4, true));
    let (payments, restored) = court.run(&["q"]);
    assert_eq!((payments, restored.tally().passed, restored.stopped_by), (0, 6, None));
}

#[test]
fn a_reused_trial_brings_its_receipts_and_none_of_their_cost() {
    let plan = plan(1, &["a"], 2);
    let mut court = Court::new(&plan);
    court.run(&["q"]);
    court.writer = create(&court.store, &plan);
    let run = court.writer.run();
    let mut reuse = Reuse::find(&court.store, &plan, &run.terms.surroundings, Some(run)).unwrap();
    reuse.copy_into(&mut court.writer, &Secrets::default(), &Interrupt::new().unwrap()).unwrap();
    let (payments, standing) = court.run(&["q"]);
    assert_eq!((payments, standing.attempts, standing.tally().passed), (0, 0, 2));
    assert_eq!(standing.ledger.charged(), 0.0);
}

/// Notes the cells that are being attempted. The first attempt lasts until the last case has had all of its.
#[derive(Default)]
struct Overlaps {
    running: Mutex<Vec<usize>>,
    pairs: Mutex<Vec<(usize, usize)>>,
    last_case_ended: AtomicU32,
}

impl Kind for Overlaps {
    fn lane(&self) -> Box<dyn Lane + '_> {
        Box::new(self)
    }
}

impl Lane for &Overlaps {
    fn attempt(&mut self, trial: Trial) -> Result<Attempt, Error> {
        let mut running = self.running.lock().unwrap();
        self.pairs
            .lock()
            .unwrap()
            .extend(running.iter().map(|other| (trial.cell.min(*other), trial.cell.max(*other))));
        running.push(trial.cell);
        drop(running);
        std::thread::sleep(Duration::from_millis(2));
        while trial == (Trial { cell: 0, repetition: 1 })
            && self.last_case_ended.load(Ordering::SeqCst) < 8
        {
            std::thread::sleep(Duration::from_millis(2));
        }
        self.last_case_ended.fetch_add((trial.cell == 3).into(), Ordering::SeqCst);
        self.running.lock().unwrap().retain(|cell| *cell != trial.cell);
        Paid.attempt(trial)
    }
}

#[test]
fn attempts_that_share_a_lock_never_overlap_and_others_pass_them() {
    let mut plan = plan(4, &["a"], 8);
    for (case, locks) in plan.cases.iter_mut().zip(["x", "x y", "y", ""]) {
        case.locks = locks.split_whitespace().map(str::to_owned).collect();
    }
    let kind = Overlaps::default();
    let (_, standing) = Court::new(&plan).sit(&kind, &[], &Interrupt::new().unwrap(), &|| {});
    assert_eq!(standing.tally().passed, 32);
    let pairs = kind.pairs.lock().unwrap();
    assert!(pairs.iter().all(|pair| matches!(pair, (_, 3) | (0, 2))), "{pairs:?}");
}
