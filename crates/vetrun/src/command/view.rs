//! `vetrun view`.

use std::path::PathBuf;

use clap::Args;
use vetrun_engine::Store;
use vetrun_process::Interrupt;
use vetrun_view::{Server, Shelf};

use crate::console;
use crate::exit::{Exit, Failure};

#[derive(Args)]
pub(crate) struct ViewArgs {
    /// A run's id or file [default: the latest]
    run: Option<PathBuf>,
    /// The port on 127.0.0.1; 0 takes any that is free [default: 8387 if it is free]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
}

pub(super) fn view(args: ViewArgs, store: &Store) -> Result<Exit, Failure> {
    let file = store.find(args.run.as_deref())?;
    let is_named = args.run.is_some();
    let mut shelf = Shelf::new(store.clone(), is_named.then(|| file.clone()));
    let run = match shelf.prepare(&file) {
        Ok(run) => Some(run),
        // The other runs still open.
        Err(Failure::Other { cause, .. }) if !is_named => {
            console::warning(&cause);
            None
        }
        Err(failure) => return Err(failure),
    };
    let interrupt = Interrupt::on_signals()?;
    let server = Server::start(shelf, args.port).map_err(|error| {
        Failure::new(format!("cannot listen on 127.0.0.1: {error}"), "choose another --port")
    })?;
    console::data(|out| Ok(writeln!(out, "{}", server.url(run.as_deref()))?))?;
    console::note("Open that in a browser. Ctrl-C stops the viewer.");
    while !interrupt.is_raised() {
        Interrupt::wait_for_any(&[&interrupt], None)?;
    }
    Ok(Exit::Success)
}
