//! Small forms that checks share, each refusing what would make a check say nothing.

use std::ops::Deref;
use std::path::{Component, Path};

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use vetrun_input::{Glob, OneOrMore, invalid};

use crate::text::start_of;

/// Text that is not blank. Every answer holds the empty text.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(inline, description = "")]
pub(crate) struct Text(pub(crate) String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = Some(String::deserialize(deserializer)?).filter(|text| !text.trim().is_empty());
        text.map(Self).ok_or_else(says_nothing)
    }
}

pub(super) fn says_nothing<E: serde::de::Error>() -> E {
    invalid("this is empty, so the check says nothing", "fill it in, or remove the check")
}

/// A list or a mapping with something in it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(inline, description = "")]
pub(crate) struct Filled<T>(pub(crate) T);

pub(crate) type List<T> = Filled<Vec<T>>;
pub(crate) type Regions = Filled<OneOrMore<Region>>;
pub(crate) type Named<K, V> = Filled<IndexMap<K, V>>;

impl<T> Deref for Filled<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<'de, T: Deserialize<'de> + Collection> Deserialize<'de> for Filled<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Some(T::deserialize(deserializer)?)
            .filter(|all| all.size() > 0)
            .map(Self)
            .ok_or_else(says_nothing)
    }
}

pub(crate) trait Collection {
    fn size(&self) -> usize;
}

impl<T> Collection for Vec<T> {
    fn size(&self) -> usize {
        self.len()
    }
}

impl<T> Collection for OneOrMore<T> {
    fn size(&self) -> usize {
        self.len()
    }
}

impl<K, V> Collection for IndexMap<K, V> {
    fn size(&self) -> usize {
        self.len()
    }
}

/// A path below the workspace.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[schemars(inline, description = "")]
pub(crate) struct WorkspacePath(pub(crate) String);

impl WorkspacePath {
    pub(super) fn site(&self) -> vetrun_engine::Site {
        vetrun_engine::Site::File(self.0.clone())
    }

    pub(crate) fn as_path(&self) -> &Path {
        Path::new(&self.0)
    }
}

impl<'de> Deserialize<'de> for WorkspacePath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let written = String::deserialize(deserializer)?;
        match steps_below_workspace(&written) {
            Some(steps) if !steps.is_empty() => Ok(Self(written)),
            _ => Err(not_below_workspace(&written)),
        }
    }
}

fn steps_below_workspace(written: &str) -> Option<Vec<&str>> {
    let steps = Path::new(written).components().filter(|step| *step != Component::CurDir);
    steps
        .map(|step| if let Component::Normal(name) = step { name.to_str() } else { None })
        .collect()
}

fn not_below_workspace<E: serde::de::Error>(written: &str) -> E {
    invalid(
        format_args!("`{written}` is not below the workspace"),
        "write a relative path, without `..`",
    )
}

/// A glob over paths from the workspace, which covers all below what it matches. `.` is everything.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(inline, description = "")]
pub(crate) struct Region(Glob);

impl Region {
    pub(super) fn covers(&self, path: &Path) -> bool {
        self.is_everything() || path.ancestors().any(|part| self.0.matches(&part.to_string_lossy()))
    }

    pub(super) fn is_everything(&self) -> bool {
        self.as_str() == "."
    }

    pub(super) fn as_str(&self) -> &str {
        self.0.as_str()
    }
}

impl<'de> Deserialize<'de> for Region {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let glob = Glob::deserialize(deserializer)?;
        let written =
            Some(glob.as_str()).filter(|text| !text.is_empty()).ok_or_else(says_nothing)?;
        let steps = steps_below_workspace(written).ok_or_else(|| not_below_workspace(written))?;
        let plain = if steps.is_empty() { ".".to_owned() } else { steps.join("/") };
        plain.parse().map(Self).map_err(|cause| invalid(cause, "mend the glob"))
    }
}

/// A part of a check much as a suite would write it, on one line.
pub(super) fn in_brief(part: &impl Serialize) -> String {
    start_of(&flow(&serde_json::to_value(part).unwrap_or_default()))
}

/// The same for a whole check, which needs no braces.
pub(super) fn label(check: &impl Serialize) -> String {
    let written = serde_json::to_value(check).unwrap_or_default();
    let Some((key, value)) = written.as_object().and_then(|check| check.iter().next()) else {
        return flow(&written);
    };
    start_of(&format!("{key}: {}", flow(value)))
}

fn flow(value: &Value) -> String {
    let joined = |parts: Vec<String>| parts.join(", ");
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) if items.len() == 1 && items[0].is_string() => flow(&items[0]),
        Value::Array(items) => format!("[{}]", joined(items.iter().map(flow).collect())),
        Value::Object(fields) => {
            // The one key that a short form stands for.
            let short = ["tool", "command", "claim", "total", "calls"].map(|key| fields.get(key));
            match short.into_iter().flatten().next().filter(|_| fields.len() == 1) {
                Some(short) => flow(short),
                None => {
                    let field = |(key, value)| format!("{key}: {}", flow(value));
                    format!("{{{}}}", joined(fields.iter().map(field).collect()))
                }
            }
        }
        Value::Number(number) => number
            .as_f64()
            .filter(|_| number.is_f64())
            .map_or_else(|| number.to_string(), |real| real.to_string()),
        other => other.to_string(),
    }
}

pub(super) fn quoted(text: &str) -> String {
    format!("\"{}\"", start_of(text))
}
