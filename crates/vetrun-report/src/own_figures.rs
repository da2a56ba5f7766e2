//! The figures of a kind whose trials say more than whether they passed.

use std::io;

use schemars::JsonSchema;
use serde::Serialize;
use vetrun_engine::Error;

use crate::Report;
use crate::benchmark::{Timings, write_timings};
use crate::terminal::Page;
use crate::tournament::{Tournament, write_tournament};

/// At most one is there.
#[derive(Serialize, JsonSchema)]
pub(crate) struct OwnFigures {
    #[serde(skip_serializing_if = "Option::is_none")]
    benchmark: Option<Timings>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tournament: Option<Tournament>,
}

impl OwnFigures {
    pub(crate) fn of(report: &Report) -> Result<Self, Error> {
        Ok(Self { benchmark: Timings::of(report)?, tournament: Tournament::of(report)? })
    }

    /// Writes them in place of the rates of passing. `None` if there are none.
    pub(crate) fn write(&self, out: &mut dyn Page, report: &Report) -> Option<io::Result<()>> {
        let timings = self.benchmark.as_ref().map(|timings| write_timings(out, timings));
        timings.or_else(|| Some(write_tournament(out, report, self.tournament.as_ref()?)))
    }
}
