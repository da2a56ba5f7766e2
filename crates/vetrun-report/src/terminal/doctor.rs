//! What `doctor` found.

use std::io::{self, Write};

use anstyle::Style;
use vetrun_agent::doctor::{AgentHealth, Checkup};

use super::style::UNSURE;
use super::table::write_table;

pub fn write_checkup(out: &mut dyn Write, checkup: &Checkup) -> io::Result<()> {
    let agents = Vec::from_iter(checkup.agents.iter().map(agent_row));
    write_table(out, &["agent", "version", "signed in by", "next step"], 4, &agents)?;
    writeln!(out)?;
    let enforced = checkup.enforced;
    let promises = [
        ("leaves no process running", enforced.descendants, "Linux"),
        ("confines files", enforced.files, "Landlock"),
        ("drops privileges", enforced.privileges, "seccomp"),
        ("confines signals", enforced.signals, "Landlock ABI 6"),
        ("confines Unix sockets", enforced.sockets, "Landlock ABI 9"),
    ];
    let rows = promises.map(|(promise, holds, needs)| match holds {
        true => (Style::new(), vec![promise.to_owned(), "yes".to_owned()]),
        false => (UNSURE, vec![promise.to_owned(), format!("no: it needs {needs}")]),
    });
    write_table(out, &["the sandbox", "here"], 2, &rows)
}

fn agent_row(health: &AgentHealth) -> (Style, Vec<String>) {
    let version = match (&health.version, health.tested_version) {
        (None, _) => "not found".to_owned(),
        (Some(version), Some(tested)) if version != tested => {
            format!("{version} (tested at {tested})")
        }
        (Some(version), _) => format!("{version} (tested)"),
    };
    let sign_in = if health.signed_in_by.is_empty() {
        "–".to_owned()
    } else {
        health.signed_in_by.join(", ")
    };
    (
        Style::new(),
        vec![
            health.agent.to_string(),
            version,
            sign_in,
            health.next_step.clone().unwrap_or_default(),
        ],
    )
}
