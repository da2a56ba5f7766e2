//! A first suite for the skills or the servers that a folder holds.
//!
//! The suite is scripted, so its first run needs no key and spends nothing. No program is started.

mod servers;
mod skills;
mod text;

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::suite::FILE_NAMES;
use crate::{AgentName, Unready};

/// A suite that has been written.
pub struct FirstSuite {
    pub path: PathBuf,
    pub agent: AgentName,
    pub skills: Vec<String>,
    pub servers: Vec<String>,
    /// What was found and could not be used.
    pub warnings: Vec<String>,
}

/// Writes a suite into `folder`, unless one is there.
pub fn write_suite(folder: &Path) -> Result<FirstSuite, Unready> {
    let root = folder.join(".");
    if !root.is_dir() {
        let cause = format!("{} is not a folder", folder.display());
        return Err(Unready::new(cause, "name the folder of a skill or of an MCP server"));
    }
    let is_there = |path: &Path| {
        let cause = format!("{} is there already", path.display());
        Unready::new(cause, "run it with `vetrun run`, or move it away to start afresh")
    };
    let paths = FILE_NAMES.map(|name| folder.join(name));
    if let Some(path) = paths.iter().find(|path| path.symlink_metadata().is_ok()) {
        return Err(is_there(path));
    }

    let mut warnings = Vec::new();
    let (skills, servers) =
        (skills::find(&root, &mut warnings), servers::find(&root, &mut warnings));
    let installed: Vec<AgentName> = AgentName::installed().collect();
    let agent = installed.first().copied().unwrap_or(AgentName::Builtin);
    let text = text::suite(agent, &installed, &skills, &servers);
    let [path, _] = paths;
    let written = File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes()));
    written.map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => is_there(&path),
        _ => Unready::new(format!("cannot write {}: {error}", path.display()), "check the folder"),
    })?;

    let mut usable = Vec::new();
    for server in servers {
        match server.obstacle {
            Some(obstacle) => warnings
                .push(format!("the server `{}` is commented out, since {obstacle}", server.name)),
            None => usable.push(server.name),
        }
    }
    let skills = skills.into_iter().map(|skill| skill.name).collect();
    Ok(FirstSuite { path, agent, skills, servers: usable, warnings })
}
