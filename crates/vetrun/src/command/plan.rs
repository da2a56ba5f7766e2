//! `vetrun plan`.

use clap::Args;
use vetrun_engine::Store;

use crate::exit::{Exit, Failure};

#[derive(Args)]
pub(crate) struct PlanArgs {}

pub(super) fn plan(_args: &PlanArgs, _store: &Store) -> Result<Exit, Failure> {
    Err(Failure::new("`plan` is not built yet", "use another command"))
}
