//! `vetrun init`.

use std::path::PathBuf;

use clap::Args;
use vetrun_agent::init::{self, FirstSuite};
use vetrun_engine::Store;
use vetrun_report::terminal::inert;

use crate::console;
use crate::exit::{Exit, Failure};

#[derive(Args)]
pub(crate) struct InitArgs {
    /// The folder to look in and to write the suite into [default: this one]
    dir: Option<PathBuf>,
}

pub(super) fn init(args: &InitArgs, _store: &Store) -> Result<Exit, Failure> {
    let FirstSuite { path, agent, skills, servers, warnings } =
        init::write_suite(&args.dir.clone().unwrap_or_default())?;
    warnings.iter().for_each(|warning| console::warning(warning));
    let skills = skills.iter().map(|name| format!("the skill `{name}`"));
    let found = Vec::from_iter(skills.chain(servers.iter().map(|it| format!("the server `{it}`"))));
    let subject = match found.is_empty() {
        true => "with a sample case, since no SKILL.md or usable MCP server was found".to_owned(),
        false => format!("for {}", found.join(", ")),
    };
    let folder = args.dir.as_ref().map(|folder| folder.to_string_lossy());
    let folder = folder.and_then(|folder| Some(format!(" {}", shlex::try_quote(&folder).ok()?)));
    let run = format!("vetrun run{}", folder.unwrap_or_default());
    let lines = [
        format!("Wrote {} on `{agent}`, {subject}.", path.display()),
        format!("Try it for free, with the scripted model: {run}"),
        format!("Then write your own prompts and checks, and: {run} --model NAME"),
    ];
    console::text(|out| lines.iter().try_for_each(|line| Ok(writeln!(out, "{}", inert(line))?)))?;
    Ok(Exit::Success)
}
