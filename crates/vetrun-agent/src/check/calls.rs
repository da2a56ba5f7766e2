//! Checks on what the agent called.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use vetrun_engine::Answer;
use vetrun_input::{Glob, Shorthand, ShorthandFor, closest, has_fields, invalid, suggest};

use super::Finding;
use super::arguments::readings;
use super::tool_pattern::ToolPattern;
use crate::grader::Scene;
use crate::text::start_of;
use crate::trajectory::{Call, Status, ToolKind};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "CallFile")]
#[schemars(rename = "Call")]
pub(crate) struct CallPattern {
    tool: ToolPattern,
    #[serde(skip_serializing_if = "Map::is_empty")]
    args: Map<String, Value>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CallFile {
    /// A kind (`shell`, `read`, `write`, `search`, `web`, `skill`, `subagent`, `mcp`), or a glob
    /// over the tool's name.
    tool: Option<Shorthand<ToolPattern>>,
    /// In place of `tool`: a glob over the tool's name, never a kind.
    name: Option<Glob>,
    /// Arguments that the call must have, among any others.
    #[serde(default)]
    args: Map<String, Value>,
}

impl TryFrom<CallFile> for CallPattern {
    type Error = serde::de::value::Error;

    fn try_from(CallFile { tool, name, args }: CallFile) -> Result<Self, Self::Error> {
        match (tool, name) {
            (Some(Shorthand(tool)), None) => Ok(Self { tool, args }),
            (None, Some(name)) => Ok(Self { tool: ToolPattern::named(name), args }),
            _ => Err(invalid(
                "this does not name one tool",
                "give it a `tool`, such as `tool: shell`",
            )),
        }
    }
}

impl ShorthandFor for CallPattern {
    type Short = Glob;

    fn expand(tool: Glob) -> Self {
        Self { tool: ToolPattern::expand(tool), args: Map::new() }
    }
}

impl CallPattern {
    pub(super) fn called(&self, scene: &Scene<'_>) -> Finding {
        let expected = format!("a call to {} that succeeds", self.describe());
        if let Some(call) = self.matching(scene).find(|call| call.status == Status::Succeeded) {
            return Finding::new(Answer::Pass, expected, describe(call));
        }
        if let Some(reason) = scene.trajectory.blind_spots.first() {
            return Finding::new(Answer::Unknown, expected, format!("none, but {reason}"));
        }
        let nearest = self.matching(scene).last().or_else(|| self.to_tool(scene).last());
        Finding::new(
            Answer::Fail,
            expected,
            nearest.map_or_else(|| census(&scene.trajectory.calls), describe),
        )
    }

    pub(super) fn not_called(&self, scene: &Scene<'_>) -> Finding {
        let expected = format!("no call to {}", self.describe());
        if let Some(call) = self.matching(scene).next() {
            return Finding::new(Answer::Fail, expected, describe(call));
        }
        if !self.tool.is_among(scene.tool_names()) {
            let known = ToolKind::ALL.map(ToolKind::name).into_iter().chain(scene.tool_names());
            let seen =
                format!("the agent has no such tool; {}", suggest(&self.tool.to_string(), known));
            return Finding::new(Answer::Unknown, expected, seen);
        }
        let hides_path = |call: &Call| {
            matches!(call.kind, Some(ToolKind::Read | ToolKind::Write))
                && readings(call, scene.directory()).iter().all(|args| args.get("path").is_none())
        };
        if let Some(call) =
            self.to_tool(scene).find(|call| self.args.contains_key("path") && hides_path(call))
        {
            return Finding::new(
                Answer::Unknown,
                expected,
                format!("a call that shows no path: {}", describe(call)),
            );
        }
        if let Some((written, meant)) = self.mistyped_argument(scene) {
            return Finding::new(
                Answer::Unknown,
                expected,
                format!("no call has an argument `{written}`; did you mean `{meant}`?"),
            );
        }
        match scene.trajectory.blind_spots.first() {
            Some(reason) => Finding::new(Answer::Unknown, expected, format!("none, but {reason}")),
            None => Finding::new(Answer::Pass, expected, census(&scene.trajectory.calls)),
        }
    }

    pub(super) fn names_server(&self, server: &str) -> bool {
        self.tool.to_string().starts_with(&format!("mcp__{server}__"))
    }

    /// An argument that no call has, and the one close to it that some call does.
    fn mistyped_argument(&self, scene: &Scene<'_>) -> Option<(&str, String)> {
        let calls: Vec<Value> =
            self.to_tool(scene).flat_map(|call| readings(call, scene.directory())).collect();
        let seen =
            || calls.iter().filter_map(Value::as_object).flat_map(Map::keys).map(String::as_str);
        let mut absent = self.args.keys().filter(|written| !seen().any(|key| key == *written));
        absent.find_map(|written| Some((written.as_str(), closest(written, seen())?.to_owned())))
    }

    fn to_tool<'a>(&self, scene: &'a Scene<'_>) -> impl Iterator<Item = &'a Call> {
        scene.trajectory.calls.iter().filter(|call| self.tool.matches(call, scene.profile))
    }

    fn matching<'a>(&self, scene: &'a Scene<'_>) -> impl Iterator<Item = &'a Call> {
        self.to_tool(scene).filter(|call| {
            self.args.is_empty()
                || readings(call, scene.directory()).iter().any(|args| has_fields(args, &self.args))
        })
    }

    fn describe(&self) -> String {
        match self.args.is_empty() {
            true => self.tool.to_string(),
            false => format!(
                "{} with {}",
                self.tool,
                start_of(&Value::from(self.args.clone()).to_string())
            ),
        }
    }
}

pub(super) fn skill_use(skill: &str, wanted: bool, scene: &Scene<'_>) -> Finding {
    let expected =
        format!("the agent {} the skill {skill}", if wanted { "loads" } else { "does not load" });
    let trajectory = &scene.trajectory;
    if trajectory.skills_used.iter().any(|used| used == skill) {
        return Finding::new(wanted, expected, "it loaded the skill");
    }
    if let Some(reason) = trajectory.blind_spots.first() {
        return Finding::new(Answer::Unknown, expected, format!("no sign of it, but {reason}"));
    }
    let other = trajectory.calls.iter().rfind(|call| call.kind == Some(ToolKind::Skill));
    Finding::new(!wanted, expected, other.map_or_else(|| census(&trajectory.calls), describe))
}

fn describe(call: &Call) -> String {
    let made = format!("{} {}", call.name, start_of(&call.args.to_string()));
    match call.status {
        Status::Succeeded => made,
        Status::Unfinished => format!("{made}, which did not finish"),
        Status::Failed => format!("{made}, which failed: {}", start_of(&call.output())),
        Status::Refused => format!("{made}, which was refused: {}", start_of(&call.output())),
    }
}

/// The tools that were called, each with its count.
fn census(calls: &[Call]) -> String {
    let mut counts = IndexMap::<&str, usize>::new();
    calls.iter().for_each(|call| *counts.entry(&call.name).or_default() += 1);
    let counted = |(name, count): (&str, usize)| {
        if count == 1 { name.to_owned() } else { format!("{name} ×{count}") }
    };
    match counts.into_iter().map(counted).collect::<Vec<_>>().join(", ") {
        names if names.is_empty() => "no calls".to_owned(),
        names => format!("only calls to {}", start_of(&names)),
    }
}
