//! What a seat is asked.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::words::words;
use crate::{ObjectRef, Observation, Seat, Semantic};

pub const MAX_CANDIDATES: usize = 4096;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SeatDecision {
    pub acting_seat: Seat,
    /// How many decisions this seat has answered.
    pub seat_step: u64,
    pub group: Group,
    pub context: Context,
    pub observation: Observation,
    pub candidates: Vec<Candidate>,
    pub extensions: BTreeMap<String, serde_json::Value>,
}

/// A compound answer is a run of single picks, whose length is known at the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Group {
    pub group_id: u64,
    pub substep_index: u32,
    pub substep_count: u32,
}

impl Group {
    /// Whether this pick is the group's last.
    pub fn ends(self) -> bool {
        self.substep_index.checked_add(1) == Some(self.substep_count)
    }
}

words! {
    Family { Priority, Choice }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Context {
    pub kind: Family,
    pub source: Option<ObjectRef>,
    pub purpose: Option<String>,
    pub text: Option<String>,
    pub rewind: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Candidate {
    pub candidate_id: u32,
    pub semantic: Semantic,
    pub display_text: Option<String>,
}
