//! The command line: parse, wire up, choose the exit code.

mod cli;
mod command;
mod exit;
mod kind;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;
use vetrun_engine::Store;
use vetrun_report::console;

use crate::cli::{Cli, Command};
use crate::exit::{Exit, Failure};

/// Reading a stream makes many small allocations, and the system's allocator was a tenth of a run.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let args: Vec<OsString> = std::env::args_os().collect();
    let helped =
        |served: std::io::Result<()>| served.map(|()| Exit::Success).map_err(Failure::from);
    // The binary also serves as its own helpers, which are no part of the interface.
    let ended = match args.get(1).and_then(|first| first.to_str()) {
        Some(vetrun_process::keeper::ARGUMENT) => helped(vetrun_process::keeper::serve(&args[2..])),
        Some(vetrun_agent::builtin::ARGUMENT) => helped(vetrun_agent::builtin::serve()),
        Some(vetrun_mcp::relay::ARGUMENT) => helped(vetrun_mcp::relay::serve(&args[2..])),
        _ => match Cli::parse_from(args) {
            Cli { command: Command::As(dialect), store } => {
                return dialect.main(&Store::at(store)).into();
            }
            Cli { command: Command::Own(command), store } => {
                command::execute(*command, &Store::at(store))
            }
        },
    };
    ended.map_err(Failure::report).unwrap_or(Exit::CouldNotGoOn).into()
}
