//! One game: its rules' questions, numbered for the protocol and held to the caps.

use std::collections::BTreeMap;

use vetrun_spellbench::{
    Candidate, Family, GameEnd, Group, Reset, Seat, SeatDecision, Semantic, first_word,
};

use crate::catalog::{Deck, Format};
use crate::duel::{self, Duel};
use crate::pregame::Pregame;
use crate::question::{Next, Question};
use crate::scoring::{self, Scoring, Twist};
use crate::table::Table;
use crate::view::View;

#[derive(Clone)]
pub(super) struct Game {
    pub(super) id: String,
    pub(super) allows_probe: bool,
    table: Table,
    pregame: Option<Pregame>,
    play: Play,
    /// Of each seat.
    answers: [u64; 2],
    groups: [u64; 2],
    max_steps: u64,
    max_decisions: u64,
    /// Set if the rules did not take an option that they had offered.
    is_broken: bool,
}

#[derive(Clone)]
enum Play {
    Scoring(Scoring),
    Duel(Duel),
}

impl Game {
    pub(super) fn new(reset: Reset, format: Format, decks: &[Deck; 2]) -> Self {
        let toss = || first_word(reset.game_secret.stream_seed(None, "toss", 0)) % 2;
        let first = reset.rules.starting_seat.unwrap_or_else(|| Seat::BOTH[toss() as usize]);
        let life = if format == Format::Duel { duel::LIFE } else { scoring::LIFE };
        let mut table = Table::new(&reset.game_secret, life, first);
        let play = match format {
            Format::Scoring => Play::Scoring(Scoring::deal(&mut table, decks[Seat::P0].twist)),
            Format::Duel => {
                Duel::deal(&mut table, decks.each_ref().map(|deck| &deck.cards[..]));
                Play::Duel(Duel::priority(first))
            }
        };
        let mut game = Self {
            id: reset.game_id,
            allows_probe: reset.rules.probe,
            table,
            pregame: None,
            play,
            answers: [0; 2],
            groups: [0; 2],
            max_steps: reset.max_steps,
            max_decisions: reset.max_decisions,
            is_broken: false,
        };
        game.go_on_with(Pregame::under(&reset.rules));
        game
    }

    fn go_on_with(&mut self, pregame: Option<Pregame>) {
        self.pregame = pregame;
        if pregame.is_none() {
            self.table.begin_turn(self.table.active);
            if let Play::Duel(stage) = &mut self.play {
                *stage = Duel::priority(self.table.active);
            }
        }
    }

    pub(super) fn step_count(&self) -> u64 {
        self.answers.iter().sum()
    }

    pub(super) fn decision_count(&self) -> u64 {
        self.groups.iter().sum()
    }

    pub(super) fn crashes(&self) -> bool {
        matches!(&self.play, Play::Scoring(scoring) if scoring.twist == Some(Twist::Crash))
    }

    /// An answer that ends the game ends it even at a cap.
    pub(super) fn next(&self) -> Next {
        let next = match (self.pregame, &self.play) {
            _ if self.is_broken => None,
            (Some(pregame), _) => Some(Next::Ask(pregame.ask(&self.table))),
            (None, Play::Scoring(scoring)) => Some(scoring.ask(&self.table)),
            (None, Play::Duel(stage)) => stage.ask(&self.table),
        };
        match next {
            None => Next::Over(GameEnd::halted("engine_contract_failure:rules")),
            Some(Next::Ask(_)) if self.step_count() >= self.max_steps => {
                Next::Over(GameEnd::truncated("max_steps"))
            }
            Some(Next::Ask(_)) if self.decision_count() >= self.max_decisions => {
                Next::Over(GameEnd::truncated("max_decisions"))
            }
            Some(next) => next,
        }
    }

    pub(super) fn pose(&self, question: Question) -> SeatDecision {
        let (context, Question { seat, options, pick, picks }) = (question.context(), question);
        let candidate =
            |(semantic, candidate_id)| Candidate { candidate_id, semantic, display_text: None };
        let view = View { table: &self.table, viewer: seat };
        SeatDecision {
            acting_seat: seat,
            seat_step: self.answers[seat],
            group: Group {
                group_id: self.groups[seat],
                substep_index: pick as u32,
                substep_count: picks as u32,
            },
            observation: view.observation(context.kind == Family::Priority),
            context,
            candidates: options.into_iter().zip(0..).map(candidate).collect(),
            extensions: BTreeMap::new(),
        }
    }

    /// `answer` is one of the question's options.
    pub(super) fn answer(&mut self, question: &Question, answer: &Semantic) {
        self.answers[question.seat] += 1;
        self.groups[question.seat] += u64::from(question.pick + 1 == question.picks);
        let table = &mut self.table;
        let taken = match (self.pregame, &mut self.play) {
            (Some(pregame), _) => pregame.answer(table, answer).map(|rest| self.go_on_with(rest)),
            (None, Play::Scoring(scoring)) => scoring.answer(table, answer),
            (None, Play::Duel(stage)) => stage.answer(table, answer).map(|next| *stage = next),
        };
        self.is_broken = taken.is_none();
    }

    /// Deals anew what `seat` cannot see. Its decision must not change by that.
    pub(super) fn resample(&mut self, seat: Seat) {
        self.table.shuffle(seat);
        self.table.redraw(seat.other());
    }
}
