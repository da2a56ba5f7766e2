//! Batches, and plans that are revised.

use std::num::{NonZeroU64, NonZeroUsize};
use std::sync::Condvar;

use super::*;
use crate::{Again, Schedule, Stage, Turn};

/// The lanes of a batch end from last to first, which they can only do if they run together.
struct Relay {
    schedule: Schedule,
    ended: Mutex<Vec<Turn>>,
    change: Condvar,
    /// How many attempts had ended at the latest commit.
    durable: Mutex<usize>,
}

impl Kind for Relay {
    fn lane(&self) -> Box<dyn Lane + '_> {
        Box::new(self)
    }

    fn schedule(&self) -> Option<&Schedule> {
        Some(&self.schedule)
    }

    fn before_commit(&self) -> Result<(), Error> {
        *self.durable.lock().unwrap() = self.ended.lock().unwrap().len();
        Ok(())
    }
}

impl Lane for &Relay {
    fn attempt(&mut self, _: Trial) -> Result<Attempt, Error> {
        panic!("a schedule gives turns")
    }

    fn take_turn(&mut self, turn: Turn) -> Result<Attempt, Error> {
        let must_wait = |ended: &mut Vec<Turn>| {
            turn.lane + 1 < turn.batch_size
                && ended.last().is_none_or(|it| it.lane != turn.lane + 1)
        };
        self.change.wait_while(self.ended.lock().unwrap(), must_wait).unwrap().push(turn);
        self.change.notify_all();
        let ending = if turn.trial.cell == 2 { errored(Remedy::Resume) } else { Ending::Finished };
        Ok(Attempt {
            record: AttemptRecord::new(ending, Measurements::default()),
            evidence: Evidence::from([("cell".to_owned(), vec![turn.trial.cell as u8])]),
        })
    }
}

/// Cell 1 fails and cell 2 errors. Gives the events: `+cell.earlier attempts` and `-cell`.
fn sit(writer: &mut RunWriter, stages: &[(usize, &[usize])], limit: u64, again: Again) -> String {
    let stage = |(width, cells): &(usize, &[usize])| Stage {
        trials: cells.iter().map(|&cell| Trial { cell, repetition: 1 }).collect(),
        width: NonZeroUsize::new(*width).unwrap(),
    };
    let schedule = Schedule {
        stages: stages.iter().map(stage).collect(),
        limit: NonZeroU64::new(limit),
        again,
    };
    let relay = Relay {
        schedule,
        ended: Mutex::default(),
        change: Condvar::new(),
        durable: Mutex::default(),
    };
    let (mut events, mut settled) = (Vec::new(), 0);
    let mut observer = |event| match event {
        Event::Started(turn) => {
            events.push(format!("+{}.{}", turn.trial.cell, turn.earlier_attempts))
        }
        Event::Settled { trial, seconds: Some(_), .. } => {
            settled += 1;
            assert!(*relay.durable.lock().unwrap() >= settled);
            events.push(format!("-{}", trial.cell));
        }
        _ => {}
    };
    let (plan, rubric) = (writer.run().plan.clone(), writer.run().rubric.clone());
    let mut session = Session {
        writer,
        grader: &Fails(1),
        jobs: 1,
        waits: false,
        secrets: &Secrets::default(),
        interrupt: &Interrupt::new().unwrap(),
        observer: &mut observer,
    };
    session.run(&relay, &plan, rubric).unwrap();
    events.join(" ")
}

fn fixture(cases: usize) -> Fixture {
    Fixture::new(plan(cases, &["a"], 1), false, |_, _| Ending::Finished)
}

#[test]
fn batches_run_together_and_are_told_in_order() {
    let events = sit(&mut fixture(7).writer, &[(3, &[4, 0, 3, 1]), (2, &[5, 2])], 0, Again::None);
    assert_eq!(events, "+4.0 +0.0 +3.0 -4 -0 -3 +1.0 -1 +5.0 +2.0 -5 -2");
}

#[test]
fn a_sitting_has_a_limit_and_tries_again_only_on_request() {
    let (mut fixture, stages) = (fixture(4), [(1, &[0, 1][..]), (1, &[2, 3])]);
    let mut sit = |limit, again| sit(&mut fixture.writer, &stages, limit, again);
    assert_eq!(sit(3, Again::None), "+0.0 -0 +1.0 -1 +2.0 -2");
    assert_eq!(sit(0, Again::None), "+3.0 -3");
    assert_eq!(sit(0, Again::Errored), "+2.1 -2");
    assert_eq!(sit(0, Again::Unpassed), "+1.1 -1 +2.2 -2");
}

#[test]
fn a_revision_keeps_every_attempt_and_counts_those_that_it_shares() {
    let Fixture { mut writer, _store, .. } = fixture(4);
    sit(&mut writer, &[(1, &[0, 3])], 0, Again::None);
    let revise = |writer: &mut RunWriter, cases, place: &dyn Fn(usize, usize) -> Option<usize>| {
        let rubric = Rubric { checks: vec![Digest::of(b""); cases], ..writer.run().rubric.clone() };
        let place =
            |number, trial: Trial| Some(Trial { cell: place(number, trial.cell)?, ..trial });
        let (inputs, secrets) = (std::iter::empty(), &Secrets::default());
        writer.revise(plan(cases, &["a"], 1), rubric, inputs, secrets, &place).unwrap();
    };

    revise(&mut writer, 2, &|_, cell| (cell == 0).then_some(1));
    assert_eq!(sit(&mut writer, &[(1, &[0, 1])], 0, Again::None), "+0.0 -0");
    revise(&mut writer, 1, &|number, cell| ((number, cell) == (0, 3)).then_some(0));
    assert_eq!(sit(&mut writer, &[(1, &[0])], 0, Again::None), "");

    let (run, mut all) = (writer.run(), Vec::new());
    run.for_each_attempt_ever(&mut |number, it| all.push((number, it.trial.cell))).unwrap();
    assert_eq!(all, [(1, 1), (1, 0), (2, 0)]);
    assert_eq!((Standing::read(run).unwrap().tally().passed, run.verify().is_ok()), (1, true));
}
