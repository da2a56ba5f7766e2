//! Which calls a check is about.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use vetrun_input::{Glob, Shorthand, ShorthandFor, invalid, suggest};

use super::arguments::readings;
use super::finding::Truth;
use super::pattern::{Fields, Fit, Pattern, Subject, TextPattern, fit_fields};
use super::reference::Schema;
use super::times::Times;
use super::tool_pattern::ToolPattern;
use super::written::in_brief;
use crate::grader::Scene;
use crate::trajectory::{Call, Status, ToolKind};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "CallFile")]
#[schemars(rename = "Call")]
pub(crate) struct CallPattern {
    pub(super) tool: ToolPattern,
    #[serde(skip_serializing_if = "Fields::is_empty")]
    args: Fields,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<TextPattern>,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Wanted>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    verbatim: Option<Verbatim>,
}

/// For a format in which a name is never taken for a typo, and arguments are as the agent gave them.
#[derive(Clone, Debug, Serialize)]
struct Verbatim {
    args: Option<Pattern>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct CallFile {
    /// A kind (`shell`, `read`, `write`, `search`, `web`, `skill`, `subagent`, `mcp`), or a glob
    /// over the tool's name.
    tool: Option<Shorthand<ToolPattern>>,
    /// In place of `tool`: a glob over the tool's name, never a kind.
    name: Option<Glob>,
    /// Arguments that the call must have, among any others.
    #[serde(default)]
    args: Fields,
    /// What the tool gave back.
    result: Option<TextPattern>,
    /// How the call ended.
    status: Option<Wanted>,
    /// For `called`: how many such calls there were.
    pub(super) times: Option<Shorthand<Times>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "Status")]
pub(super) enum Wanted {
    Succeeded,
    /// The tool reported an error, or the call was refused.
    Failed,
    Any,
}

impl TryFrom<CallFile> for CallPattern {
    type Error = serde::de::value::Error;

    fn try_from(file: CallFile) -> Result<Self, Self::Error> {
        let CallFile { tool, name, args, result, status, times } = file;
        if times.is_some() {
            return Err(invalid("only `called` counts calls", "remove `times`, or use `called`"));
        }
        if let Some((name, _)) =
            args.iter().find(|(_, pattern)| matches!(pattern, Pattern::Scalar(Value::Null)))
        {
            return Err(invalid(
                format_args!("`{name}` has no value"),
                "give it one, or write `{equals: null}`",
            ));
        }
        let tool = match (tool, name) {
            (Some(Shorthand(tool)), None) => tool,
            (None, Some(name)) => ToolPattern::named(name),
            _ => {
                let help = "give it a `tool`, such as `tool: shell`, or `tool: '*'` for any";
                return Err(invalid("this does not name one tool", help));
            }
        };
        Ok(Self { tool, args, result, status, verbatim: None })
    }
}

impl ShorthandFor for CallPattern {
    type Short = Glob;

    fn expand(tool: Glob) -> Self {
        Self {
            tool: ToolPattern::expand(tool),
            args: Fields::new(),
            result: None,
            status: None,
            verbatim: None,
        }
    }
}

/// The calls that are like a pattern, and whether there may be more.
pub(super) struct Matches<'a> {
    pub(super) calls: Vec<&'a Call>,
    /// Why the list may be short, and what that makes of a call that is not on it.
    pub(super) doubt: Option<(Truth, String)>,
}

impl CallPattern {
    pub(super) fn however_it_ended(tool: ToolPattern, args: Fields) -> Self {
        Self { tool, args, result: None, status: Some(Wanted::Any), verbatim: None }
    }

    pub(super) fn verbatim(name: Glob, args: Option<Pattern>, status: Wanted) -> Self {
        let (tool, verbatim) = (ToolPattern::named(name), Some(Verbatim { args }));
        Self { tool, args: Fields::new(), result: None, status: Some(status), verbatim }
    }

    fn verbatim_args(&self) -> Option<&Pattern> {
        self.verbatim.as_ref()?.args.as_ref()
    }

    /// `usual` is the status that counts unless the pattern names one.
    pub(super) fn search<'a>(&self, usual: Wanted, scene: &'a Scene<'_>) -> Matches<'a> {
        let unseen =
            scene.trajectory.blind_spots.first().map(|reason| (Truth::Unknown, reason.clone()));
        let mut matches =
            Matches { calls: Vec::new(), doubt: unseen.or_else(|| self.unknown_tool(scene)) };
        for call in
            self.to_tool(scene).filter(|call| self.status.unwrap_or(usual).admits(call.status))
        {
            let fit = self.fit(call, scene);
            if fit.truth == Truth::Yes {
                matches.calls.push(call);
            } else if matches.doubt.as_ref().map_or(Truth::No, |(truth, _)| *truth) < fit.truth {
                let remark = fit.remark().unwrap_or_default();
                matches.doubt = Some((fit.truth, format!("in a call to {}, {remark}", call.name)));
            }
        }
        matches
    }

    fn unknown_tool(&self, scene: &Scene<'_>) -> Option<(Truth, String)> {
        // Under `as`, harness-eval's suites may name tools that the agent was never offered.
        let is_exempt = self.verbatim.is_some() && scene.suite.request.dialect.is_some();
        (!is_exempt && !self.tool.is_among(scene.tool_names())).then(|| {
            let known = ToolKind::ALL.map(ToolKind::name).into_iter().chain(scene.tool_names());
            (
                Truth::Suspect,
                format!("the agent has no such tool; {}", suggest(&self.tool.to_string(), known)),
            )
        })
    }

    fn fit(&self, call: &Call, scene: &Scene<'_>) -> Fit {
        let result = self
            .result
            .as_ref()
            .map(|TextPattern(result)| result.fit(Subject::Text(&call.output())));
        let args = (!self.args.is_empty()).then(|| {
            let readings = readings(call, scene.directory());
            let is_file_tool = matches!(call.kind, Some(ToolKind::Read | ToolKind::Write));
            if is_file_tool && readings.is_empty() && self.args.contains_key("path") {
                return Fit::remarking(Truth::Suspect, "shows no path");
            }
            match readings.is_empty() {
                true => fit_fields(&self.args, &call.args),
                false => Fit::any(readings.iter().map(|args| fit_fields(&self.args, args))),
            }
        });
        let verbatim = self.verbatim_args().map(|args| args.fit(Subject::Json(&call.args)));
        Fit::all(args.into_iter().chain(verbatim).chain(result))
    }

    /// The call that a reader would want to see, when none matched.
    pub(super) fn nearest<'a>(&self, scene: &'a Scene<'_>) -> Option<&'a Call> {
        self.to_tool(scene).max_by_key(|call| self.fit(call, scene).truth)
    }

    fn to_tool<'a>(&self, scene: &'a Scene<'_>) -> impl Iterator<Item = &'a Call> {
        scene.trajectory.calls.iter().filter(|call| self.tool.matches(call, scene.profile))
    }

    /// Completes "a call to".
    pub(super) fn describe(&self, usual: Wanted) -> String {
        let args = (!self.args.is_empty()).then(|| format!(" with {}", in_brief(&self.args)));
        let args = args.or(self.verbatim_args().map(|args| format!(" with {}", in_brief(args))));
        let result = self.result.as_ref().map(|result| format!(" giving {}", in_brief(result)));
        let status = match self.status.unwrap_or(usual) {
            Wanted::Succeeded => " that succeeds",
            Wanted::Failed => " that fails",
            Wanted::Any => "",
        };
        format!("{}{}{}{status}", self.tool, args.unwrap_or_default(), result.unwrap_or_default())
    }

    pub(super) fn for_each_schema(&mut self, visit: &mut dyn FnMut(&mut Schema)) {
        let result = self.result.as_mut().map(|TextPattern(result)| result);
        self.args.values_mut().chain(result).for_each(|pattern| pattern.for_each_schema(visit));
    }
}

impl Wanted {
    fn admits(self, status: Status) -> bool {
        match self {
            Self::Succeeded => status == Status::Succeeded,
            Self::Failed => matches!(status, Status::Failed | Status::Refused),
            Self::Any => true,
        }
    }
}
