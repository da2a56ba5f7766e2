//! What the rules ask of a seat, before the engine numbers it.

use vetrun_spellbench::{Context, Family, GameEnd, Seat, Semantic};

pub(crate) enum Next {
    Ask(Question),
    Over(GameEnd),
}

pub(crate) struct Question {
    pub(crate) seat: Seat,
    pub(crate) options: Vec<Semantic>,
    /// Which pick of its group it is, from 0.
    pub(crate) pick: usize,
    pub(crate) picks: usize,
}

impl Question {
    pub(crate) fn new(seat: Seat, options: impl IntoIterator<Item = Semantic>) -> Self {
        Self { seat, options: options.into_iter().collect(), pick: 0, picks: 1 }
    }

    pub(crate) fn in_group(self, pick: usize, picks: usize) -> Self {
        Self { pick, picks, ..self }
    }

    /// What the options share.
    pub(crate) fn context(&self) -> Context {
        let first = self.options.first();
        let (source, purpose) = match first {
            Some(Semantic::ChooseTarget { source, .. }) => (Some(source.clone()), None),
            Some(Semantic::OrderPick { purpose, .. }) => (None, Some(purpose.to_string())),
            Some(Semantic::SelectObject { purpose, .. }) => (None, Some(purpose.to_string())),
            _ => (None, None),
        };
        let kind = first.map_or(Family::Choice, |option| option.kind().family());
        Context { kind, source, purpose, text: None, rewind: false }
    }
}
