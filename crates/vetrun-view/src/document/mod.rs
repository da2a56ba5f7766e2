//! What the page reads. `web/documents.d.ts` has the same types, from the other side.

mod conversation;
mod game;
mod measurement;
mod part;
mod paths;
mod processes;
mod run;
mod step;
mod text;
mod trial;
mod troubles;
mod workspace;

pub(crate) use part::readable_part;
pub(crate) use run::{Listing, RunPage};
pub(crate) use text::PartPage;
pub(crate) use trial::TrialPage;
