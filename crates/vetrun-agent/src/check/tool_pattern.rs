//! Which tools a check is about.

use std::fmt;

use schemars::JsonSchema;
use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};
use vetrun_input::{Glob, ShorthandFor};

use super::waza::ToolName;
use crate::AgentName;
use crate::adapter::Profile;
use crate::trajectory::{Call, ToolKind};

/// A kind of tool, or a glob over the tool's name.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(
    rename = "ToolName",
    description = "A tool by its name alone, even if that is a kind's name."
)]
pub(crate) struct ToolPattern {
    name: Glob,
    #[serde(skip)]
    kind: Option<ToolKind>,
    /// In place of both.
    #[serde(skip)]
    waza: Option<ToolName>,
}

impl ShorthandFor for ToolPattern {
    type Short = Glob;

    fn expand(name: Glob) -> Self {
        Self { kind: kind_named(name.as_str()), name, waza: None }
    }
}

fn kind_named(name: &str) -> Option<ToolKind> {
    ToolKind::ALL.into_iter().find(|kind| kind.name() == name)
}

impl ToolPattern {
    pub(super) fn named(name: Glob) -> Self {
        Self { name, kind: None, waza: None }
    }

    pub(super) fn of_waza(tool: ToolName) -> Self {
        Self { name: Glob::literal(&tool.written), kind: None, waza: Some(tool) }
    }

    pub(super) fn matches(&self, call: &Call, profile: &Profile) -> bool {
        if let Some(tool) = &self.waza {
            return tool.matches(call);
        }
        let is_alias =
            |(alias, name): &(&str, &str)| *name == call.name && self.name.matches(alias);
        match self.kind {
            Some(kind) => call.kind == Some(kind),
            None => self.name.matches(&call.name) || profile.aliases.iter().any(is_alias),
        }
    }

    /// The MCP server that it names, unless that is a glob.
    pub(super) fn server(&self) -> Option<&str> {
        let (server, _) = self.name.as_str().strip_prefix("mcp__")?.split_once("__")?;
        Some(server).filter(|server| !server.contains(['*', '?', '[', '{']))
    }

    pub(super) fn names_server(&self, server: &str) -> bool {
        self.name.as_str().starts_with(&format!("mcp__{server}__"))
    }

    /// Whether it may single out tools of this kind, under some agent. `*` singles out nothing.
    pub(super) fn may_mean(&self, kind: ToolKind) -> bool {
        let written = self.name.as_str();
        let literal = written.split(['*', '?', '[', '{']).next().unwrap_or_default();
        let mut tools = AgentName::ALL.iter().flat_map(|agent| agent.profile().tools);
        match self.kind {
            Some(own) => own == kind,
            None if written == "*" => false,
            None if kind == ToolKind::Mcp => {
                literal.starts_with("mcp__") || (literal != written && "mcp__".starts_with(literal))
            }
            None => tools.any(|(name, own)| *own == kind && self.name.matches(name)),
        }
    }

    /// Whether it could match at all. A kind always can.
    pub(super) fn is_among<'a>(&self, mut names: impl Iterator<Item = &'a str>) -> bool {
        match &self.waza {
            Some(tool) => tool.is_among(names),
            None => self.kind.is_some() || names.any(|name| self.name.matches(name)),
        }
    }
}

impl fmt::Display for ToolPattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(formatter)
    }
}

/// In the shortest form that means the same.
impl Serialize for ToolPattern {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.kind == kind_named(self.name.as_str()) {
            return self.name.serialize(serializer);
        }
        let mut forced = serializer.serialize_map(Some(1))?;
        forced.serialize_entry("name", &self.name)?;
        forced.end()
    }
}
