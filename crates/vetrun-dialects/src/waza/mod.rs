//! `vetrun as waza`.

mod readiness;
mod runner;
mod tokens;

use std::ffi::OsString;

use vetrun_engine::Store;

pub(crate) fn main(args: &[OsString], store: &Store) -> u8 {
    match args.split_first().and_then(|(command, rest)| Some((command.to_str()?, rest))) {
        Some(("runner", rest)) => return runner::main(rest, store),
        Some(("check", rest)) => return readiness::main(rest, store),
        Some(("tokens", rest)) => return tokens::main(rest, store),
        _ => {}
    }
    vetrun_report::console::error("this command is not built yet", "use `vetrun run`");
    2
}
