//! Slots that a user names by an identity.

use std::collections::HashSet;

use vetrun_engine::Trial;
use vetrun_metewand::{AnyId, Diagnostic};

use super::{OutputFolder, Refusal};
use crate::Suite;
use crate::history::{History, Roster, Slot};

/// Upstream's key for the decision that a candidate applies, which is followed by its identity.
const DECISION: &str = "run-store-v1:unconditional:";

/// The union of what some identities name. With none, it is everything.
pub struct Selection(Vec<AnyId>);

impl Selection {
    pub fn new(written: &[String]) -> Result<Self, Refusal> {
        let parse =
            |id: &String| id.strip_prefix(DECISION).unwrap_or(id).parse().map_err(|_| unknown(id));
        written.iter().map(parse).collect::<Result<_, _>>().map(Self)
    }

    /// Leaves out the other candidates, if that can be told before their datasets are built. Those
    /// of a run that is resumed stay, or its verdict would forget their failures.
    pub fn narrow(&self, suite: &mut Suite, folder: &OutputFolder) -> Result<(), Refusal> {
        if self.0.is_empty() || !self.0.iter().all(|id| id.kind().starts_with("logical-")) {
            return Ok(());
        }
        let (mut search, planned) = (Search::new(self), folder.candidates()?);
        let wanted = Vec::from_iter(suite.cells().map(|(experiment, candidate)| {
            let slots = experiment.specifications_of(candidate).flat_map(|it| it.slots());
            let ids =
                slots.flat_map(|it| [it.specification.id.any(), it.id.any(), it.observation.any()]);
            search.finds(ids.chain([candidate.id.any()])) || planned.contains(&candidate.id)
        }));
        suite.keep(wanted.into_iter());
        search.finish()
    }

    /// `None` for every trial.
    pub(super) fn trials(
        &self,
        roster: &Roster,
        history: Option<&History>,
    ) -> Result<Option<HashSet<Trial>>, Refusal> {
        if self.0.is_empty() {
            return Ok(None);
        }
        let mut search = Search::new(self);
        let is_named = |(_, slot): &(Trial, Slot)| {
            let (resolved, observation) = (slot.resolved_slot(), slot.resolved_observation_slot());
            let tried = history
                .and_then(|it| it.slots.get(&resolved))
                .into_iter()
                .flat_map(|it| &it.attempts);
            let tried = tried.flat_map(|attempt| {
                let observed = attempt.summary().and_then(|it| it.observation.as_ref());
                observed.map(|it| it.id.any()).into_iter().chain([attempt.id.any()])
            });
            let planned = [
                slot.candidate.id.any(),
                slot.logical_run.any(),
                slot.resolved_run.any(),
                slot.logical_slot.any(),
                slot.logical_observation_slot.any(),
                resolved.any(),
                observation.any(),
            ];
            search.finds(tried.chain(planned))
        };
        let trials = roster.slots().filter(is_named).map(|(trial, _)| trial).collect();
        search.finish().map(|()| Some(trials))
    }
}

struct Search {
    wanted: HashSet<AnyId>,
    found: HashSet<AnyId>,
}

impl Search {
    fn new(selection: &Selection) -> Self {
        Self { wanted: selection.0.iter().copied().collect(), found: HashSet::new() }
    }

    fn finds(&mut self, ids: impl Iterator<Item = AnyId>) -> bool {
        ids.filter(|id| self.wanted.contains(id)).map(|id| self.found.insert(id)).count() > 0
    }

    fn finish(self) -> Result<(), Refusal> {
        self.wanted.difference(&self.found).min().map_or(Ok(()), |id| Err(unknown(id)))
    }
}

fn unknown(id: impl std::fmt::Display) -> Refusal {
    let diagnostic = Diagnostic::new(
        "invalid_run_selection",
        format!("`{id}` names no measured slot of the plan"),
    );
    Refusal::Usage(diagnostic.with_remediation(
        "give a whole identity from `plan` or `status`; that of an attempt or observation needs --resume",
    ))
}
