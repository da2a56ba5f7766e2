//! `vetrun init`.

use clap::Args;
use vetrun_engine::Store;

use crate::exit::{Exit, Failure};

#[derive(Args)]
pub(crate) struct InitArgs {}

pub(super) fn init(_args: &InitArgs, _store: &Store) -> Result<Exit, Failure> {
    Err(Failure::new("`init` is not built yet", "use another command"))
}
