//! The command line: parse, wire up, choose the exit code.

mod cli;
mod command;
mod console;
mod exit;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;

use crate::cli::Cli;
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
        _ => command::execute(Cli::parse_from(args)),
    };
    ended.unwrap_or_else(Failure::report).into()
}
