//! The `run` check: a command on a copy of the final workspace. It runs the agent's code, so it is
//! confined as the agent was.

use std::{fs, io};

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use vetrun_engine::{Answer, Error};
use vetrun_input::invalid;
use vetrun_process::{Ending, Entry, Found, Tree};

use super::{Finding, Text};

use crate::grader::Scene;
use crate::text::with_output;

const EXPECTED: &str = "exit code 0";

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(inline, description = "")]
pub(crate) struct Script(String);

impl<'de> Deserialize<'de> for Script {
    /// A shell goes on after a failed `! …` or `… && …`, even under `set -e`.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Text(script) = Text::deserialize(deserializer)?;
        let lines: Vec<&str> = script.trim().lines().collect();
        let is_toothless = |line: &&&str| {
            let is_whole = !line.starts_with([' ', '\t', '#'])
                && !line.ends_with(['\\', '&', '|', '{', '('])
                && !line.contains([';', '(']);
            is_whole && (line.starts_with("! ") || line.contains(" && ")) && !line.contains(" || ")
        };
        let mut before_the_last =
            lines[..lines.len() - 1].iter().take_while(|line| !line.contains("<<"));
        match before_the_last.find(is_toothless) {
            Some(line) => Err(invalid(
                format_args!("the shell would go on after `{line}` fails"),
                "end that line with `|| exit 1`",
            )),
            None => Ok(Self(script)),
        }
    }
}

pub(super) fn run(Script(script): &Script, scene: &Scene<'_>) -> Result<Finding, Error> {
    let workspace = scene.workspace()?;
    if let Some((path, Entry::Omitted { reason })) =
        workspace.entries().find(|(_, entry)| matches!(entry, Entry::Omitted { .. }))
    {
        return Ok(Finding::new(
            Answer::Unknown,
            EXPECTED,
            format!("./{} was not kept: {reason}", path.display()),
        ));
    }
    let folders = scene.supervisor.folders()?;
    without_stray_links(workspace, scene).lay_out(&folders.workspace, |digest, place| {
        fs::write(place, scene.contents(digest).map_err(io::Error::other)?)
    })?;
    let output = scene.confinement.run_script(
        script,
        &folders,
        scene.arm.timeout.get(),
        scene.supervisor,
    )?;
    let answer = match output.ending {
        Ending::Exited { .. } | Ending::Signalled { .. } | Ending::TimedOut => {
            output.ending.is_success().into()
        }
        _ => Answer::Unknown,
    };
    let printed = [output.stdout, output.stderr].join(&b'\n');
    Ok(Finding::new(
        answer,
        EXPECTED,
        with_output(format!("it {}", output.ending), &scene.secrets.masked(&printed)),
    ))
}

/// An agent can link to a file that it cannot read. Of the links that leave the workspace, only
/// those to the system's programs stay, which a virtual environment needs.
fn without_stray_links(workspace: &Tree, scene: &Scene<'_>) -> Tree {
    let mut copy = workspace.clone();
    copy.retain(|path, _| match workspace.find(path) {
        Found::Outside(place) => {
            place.is_some_and(|place| scene.confinement.sandbox.is_system_program(&place))
        }
        _ => true,
    });
    copy
}
