//! A shell script whose exit status can be trusted.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use vetrun_input::{ShellText, invalid};

use crate::check::written::says_nothing;

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(inline, description = "")]
pub(crate) struct Script(pub(crate) String);

impl<'de> Deserialize<'de> for Script {
    /// A shell goes on after a failed `! …` or `… && …`, even under `set -e`.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let script = String::from(ShellText::deserialize(deserializer)?);
        let lines: Vec<&str> = script.trim().lines().collect();
        let is_toothless = |line: &&&str| {
            let is_whole = !line.starts_with([' ', '\t', '#'])
                && !line.ends_with(['\\', '&', '|', '{', '('])
                && !line.contains([';', '(']);
            is_whole && (line.starts_with("! ") || line.contains(" && ")) && !line.contains(" || ")
        };
        let is_blank = |line: &&str| line.trim().is_empty() || line.trim().starts_with('#');
        let last = lines.iter().rposition(|line| !is_blank(line)).ok_or_else(says_nothing)?;
        let mut before_the_last = lines[..last].iter().take_while(|line| !line.contains("<<"));
        match before_the_last.find(is_toothless) {
            Some(line) => Err(invalid(
                format_args!("the shell would go on after `{line}` fails"),
                "end that line with `|| exit 1`",
            )),
            None => Ok(Self(script)),
        }
    }
}
