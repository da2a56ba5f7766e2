//! The loop of one game.

use std::{io, thread};

use vetrun_engine::Secrets;
use vetrun_spellbench::json::MAX_INTEGER;
use vetrun_spellbench::*;

use super::caps::{Caps, Reached};
use super::channel::Channel;
use super::engine::{Engine, Fault, Turn};
use super::seat::{Agent, Occupant, Offence};
use super::transcript::Recorder;
use super::{Adjudication, Game, GameRecord, Played, Stop};

/// What the processes leave is for the caller to add.
pub(crate) fn play<'a>(
    game: &Game,
    secrets: &'a Secrets,
    engine: &'a mut dyn Channel,
    occupants: [Occupant<'a>; 2],
) -> Result<Played, Stop> {
    let reset = game.reset();
    let mut referee = Referee {
        game,
        reset: &reset,
        engine: Engine::new(engine, secrets),
        agents: occupants.map(|occupant| Agent::new(occupant, secrets)),
        validator: Validator::new(&game.engine, &game.profile, &reset),
        digest: start_digest(&reset)?,
        recorder: Recorder::new()?,
        banks_ms: [game.time_control.bank_ms; 2],
        caps: Caps::default(),
        last_mover: None,
    };
    match referee.play_to_terminal() {
        Ok(end) => referee.close(end, None, None),
        Err(Break::Ruled(ruling)) => {
            let Ruling { end, adjudication, violation } = *ruling;
            referee.digest.adjudicate(&end);
            referee.close(end, Some(adjudication), violation)
        }
        Err(Break::Stopped(stop)) => Err(stop),
    }
}

/// A game's digest starts with its `reset`, even if that is never sent.
pub(super) fn start_digest(reset: &Reset) -> Result<GameDigest, Stop> {
    Ok(GameDigest::start(&EngineRequest::Reset(Box::new(reset.clone())).to_canonical("")?))
}

struct Referee<'g, 'a> {
    game: &'g Game,
    reset: &'g Reset,
    engine: Engine<'a>,
    agents: [Agent<'a>; 2],
    validator: Validator<'g>,
    digest: GameDigest,
    recorder: Recorder,
    banks_ms: [u64; 2],
    caps: Caps,
    last_mover: Option<Seat>,
}

impl Referee<'_, '_> {
    fn play_to_terminal(&mut self) -> Result<GameEnd, Break> {
        self.greet_engine()?;
        self.start_agents()?;
        let within_ms = self.game.time_control.engine_step_ms;
        let mut turn = self.engine.reset(self.reset, &mut self.digest, within_ms)??;
        loop {
            match turn {
                Turn::Decision(decision) => {
                    let step = self.answer(&decision)?;
                    self.record()?;
                    turn = self.engine.step(step, &mut self.digest, within_ms)??;
                }
                Turn::Terminal(terminal) => return self.accept(*terminal),
            }
        }
    }

    fn greet_engine(&mut self) -> Result<(), Break> {
        let hello = self.engine.hello(self.game.time_control.startup_ms)??;
        if (&hello.engine, &hello.profile) != (&self.game.engine, &self.game.profile) {
            let detail = "the engine's hello_ok differs from the one before the run".to_owned();
            return Err(Violation { rule: Rule::V10, detail }.into());
        }
        Ok(())
    }

    /// A bot may take minutes to load, so two processes do so at once.
    fn start_agents(&mut self) -> Result<(), Break> {
        let ([first, second], [p0, p1]) =
            (&mut self.agents, Seat::BOTH.map(|seat| self.game.start(seat)));
        let started = if first.waits() && second.waits() {
            thread::scope(|scope| {
                let helper = thread::Builder::new().spawn_scoped(scope, || second.start(&p1))?;
                let first = first.start(&p0);
                let second = helper.join().map_err(|_| io::Error::other("a thread failed"))?;
                Ok::<_, Stop>([first?, second?])
            })?
        } else {
            [first.start(&p0)?, second.start(&p1)?]
        };
        self.record()?;
        for (seat, started) in Seat::BOTH.into_iter().zip(started) {
            started.map_err(|offence| Break::forfeit(seat, offence))?;
        }
        Ok(())
    }

    fn answer(&mut self, posed: &Decision<Posed>) -> Result<Step, Break> {
        let decision = self.validator.check(posed)?;
        let (seat, game_id) = (decision.acting_seat, &self.game.keys.game_id);
        let TimeControl { max_decision_ms, increment_ms, .. } = self.game.time_control;
        let canonical = self.engine.minutes.reply.field("seat_decision").unwrap_or_default();
        let bank = &mut self.banks_ms[seat];
        let clock = Clock { remaining_ms: *bank, max_decision_ms };
        let (pick, elapsed_ms) = self.agents[seat]
            .choose(game_id, (decision, canonical), clock)?
            .map_err(|offence| Break::forfeit(seat, offence))?;
        *bank = (*bank - elapsed_ms).saturating_add(increment_ms).min(MAX_INTEGER);

        self.validator.answered(decision, pick.semantic.kind());
        self.last_mover = Some(seat);
        if let Some(reached) = self.caps.count(decision, pick.semantic.kind(), &self.game.limits) {
            return Err(reached.into());
        }
        let selection =
            Selection { candidate_id: pick.candidate_id, semantic_echo: pick.semantic.clone() };
        Ok(Step { game_id: game_id.clone(), expected_step: posed.step, selection })
    }

    fn accept(&self, terminal: Terminal) -> Result<GameEnd, Break> {
        self.validator.check_terminal(&terminal)?;
        if terminal.end.has_hosts_reason() {
            let detail = "the terminal's reason imitates one of the host's".to_owned();
            return Err(Fault::new(EngineFault::TerminalReason, detail).into());
        }
        let (steps, groups) = (self.validator.step_count(), self.validator.decision_count());
        if (terminal.step_count, terminal.decision_count) != (steps, groups) {
            let detail = format!(
                "the terminal counts {} steps and {} decisions, and the host {steps} and {groups}",
                terminal.step_count, terminal.decision_count
            );
            return Err(Fault::new(EngineFault::TerminalCounts, detail).into());
        }
        Ok(terminal.end)
    }

    /// It is called often enough that the order engine, p0, p1 is that of the exchanges.
    fn record(&mut self) -> Result<(), Stop> {
        self.recorder.take(&mut self.engine.minutes.rows)?;
        for agent in &mut self.agents {
            self.recorder.take(&mut agent.minutes.rows)?;
        }
        Ok(())
    }

    fn close(
        mut self,
        end: GameEnd,
        adjudication: Option<Adjudication>,
        violation: Option<Violation>,
    ) -> Result<Played, Stop> {
        self.record()?;
        for seat in Seat::BOTH {
            let terminal = SeatTerminal::new(end.clone(), self.validator.seat_step_count(seat));
            let over = GameOver { game_id: self.game.keys.game_id.clone(), terminal };
            self.agents[seat].game_over(over, self.game.time_control.game_start_ms)?;
        }
        self.record()?;
        let record = GameRecord {
            adjudication,
            violation,
            step_count: self.validator.step_count(),
            decision_count: self.validator.decision_count(),
            decisions_checked: self.validator.decisions_checked(),
            last_selection: self.last_mover.filter(|_| !end.classification.is_rated()),
            game_digest: self.digest.to_string(),
            end,
        };
        let identities = self.agents.each_mut().map(|agent| agent.identity.take());
        let transcript = self.recorder.finish()?;
        Ok(Played { record, transcript, identities, engine: None, bots: [None, None] })
    }
}

/// What ends a game before the engine does.
enum Break {
    Ruled(Box<Ruling>),
    Stopped(Stop),
}

struct Ruling {
    end: GameEnd,
    adjudication: Adjudication,
    violation: Option<Violation>,
}

impl Break {
    fn ruled(end: GameEnd, adjudication: Adjudication) -> Self {
        Self::Ruled(Box::new(Ruling { end, adjudication, violation: None }))
    }

    fn forfeit(loser_seat: Seat, Offence { cause, detail }: Offence) -> Self {
        Self::ruled(
            GameEnd::forfeit(loser_seat, cause),
            Adjudication::Forfeit { cause, loser_seat, detail },
        )
    }
}

impl From<Stop> for Break {
    fn from(stop: Stop) -> Self {
        Self::Stopped(stop)
    }
}

impl From<Fault> for Break {
    fn from(Fault { fault, detail, .. }: Fault) -> Self {
        Self::ruled(GameEnd::engine_fault(fault), Adjudication::Halt { detail })
    }
}

impl From<Violation> for Break {
    fn from(violation: Violation) -> Self {
        Self::Ruled(Box::new(Ruling {
            end: GameEnd::violation(violation.rule),
            adjudication: Adjudication::Halt { detail: violation.detail.clone() },
            violation: Some(violation),
        }))
    }
}

impl From<Reached> for Break {
    fn from(Reached { staller, detail }: Reached) -> Self {
        match staller {
            Some(seat) => Self::forfeit(seat, Offence { cause: ForfeitCause::Stalling, detail }),
            None => Self::ruled(GameEnd::mandatory_loop(), Adjudication::MandatoryLoop { detail }),
        }
    }
}
