//! `vetrun as harness-eval`.

mod documents;
mod flags;
mod progress;

use std::ffi::OsString;

use vetrun_engine::Store;

pub(crate) fn main(_args: &[OsString], _store: &Store) -> u8 {
    vetrun_report::console::error("this command is not built yet", "use `vetrun run`");
    2
}
