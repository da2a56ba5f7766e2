//! Checks on the final workspace, made on its stored tree.

use std::path::{Component, Path};

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use vetrun_engine::Answer;
use vetrun_input::invalid;
use vetrun_process::{Entry, Found, Tree};

use super::Finding;
use crate::text::start_of;

/// A path below the workspace.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(inline, description = "")]
pub(crate) struct WorkspacePath(pub(crate) String);

impl<'de> Deserialize<'de> for WorkspacePath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let written = String::deserialize(deserializer)?;
        let mut steps =
            Path::new(&written).components().filter(|step| *step != Component::CurDir).peekable();
        if steps.peek().is_some() && steps.all(|step| matches!(step, Component::Normal(_))) {
            return Ok(Self(written));
        }
        Err(invalid(
            format_args!("`{written}` is not below the workspace"),
            "write a relative path, without `..`",
        ))
    }
}

pub(super) fn exists(WorkspacePath(written): &WorkspacePath, workspace: &Tree) -> Finding {
    let path = Path::new(written);
    let (answer, seen) = match workspace.find(path) {
        Found::Entry(Entry::File { size, .. }) => (Answer::Pass, format!("a file of {size} bytes")),
        Found::Entry(Entry::Omitted { reason }) => {
            (Answer::Unknown, format!("it was not kept: {reason}"))
        }
        Found::Entry(_) => (Answer::Pass, "a folder".to_owned()),
        Found::Outside(_) => (Answer::Fail, "a link that leads out of the workspace".to_owned()),
        Found::Nothing => (Answer::Fail, neighbours(path, workspace)),
    };
    Finding::new(answer, format!("{written} in the workspace"), seen)
}

fn neighbours(path: &Path, workspace: &Tree) -> String {
    let beside = workspace.entries().filter(|(other, _)| other.parent() == path.parent()).take(20);
    match beside.map(|(other, _)| other.to_string_lossy()).collect::<Vec<_>>().join(", ") {
        names if names.is_empty() => "no such file".to_owned(),
        names => format!("no such file, only {}", start_of(&names)),
    }
}
