//! `vetrun compare`.

use clap::Args;
use vetrun_engine::Store;

use crate::exit::{Exit, Failure};

#[derive(Args)]
pub(crate) struct CompareArgs {}

pub(super) fn compare(_args: &CompareArgs, _store: &Store) -> Result<Exit, Failure> {
    Err(Failure::new("`compare` is not built yet", "use another command"))
}
