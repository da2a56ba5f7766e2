//! Waza's level for a skill, which goes by the marker phrases that it holds.

use std::fmt;

use serde::{Serialize, Serializer};
use vetrun_agent::lint::{MANIFEST, Manifest};

use super::report::Budget;

const SHORTEST_DESCRIPTION: usize = 150;
const LONGEST_DESCRIPTION: usize = 1024;

/// A skill with none of these markers stays at this level, and is told this.
const MARKERS: [(&[&str], Level, &str); 3] = [
    (
        &["when:", "use for:", "use this skill", "triggers:", "trigger phrases include"],
        Level::Low,
        "Say when the skill applies, after `USE FOR:`",
    ),
    (
        &["do not use for:", "not for:", "don't use this skill", "instead use"],
        Level::Medium,
        "Say when it does not, after `DO NOT USE FOR:`",
    ),
    (
        &[
            "invokes:",
            "for single operations:",
            "**workflow skill**",
            "**utility skill**",
            "**analysis skill**",
        ],
        Level::MediumHigh,
        "Say what it calls on, after `INVOKES:`",
    ),
];

#[derive(Serialize)]
pub(super) struct Compliance {
    pub(super) level: Level,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) issues: Vec<Issue>,
    /// The steps that would raise the level.
    #[serde(skip)]
    pub(super) wanted: Vec<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    Invalid,
    Low,
    Medium,
    MediumHigh,
    High,
}

#[derive(Serialize)]
pub(super) struct Issue {
    severity: &'static str,
    pub(super) message: String,
}

impl Compliance {
    pub(super) fn of(manifest: &Manifest, budget: &Budget) -> Self {
        let description = manifest.field("description").unwrap_or_default();
        let searched = format!("{description}\n{}", manifest.body()).to_lowercase();
        let length = description.chars().count();
        let of_length = match length {
            ..SHORTEST_DESCRIPTION => {
                Some((Level::Low, "Write at least 150 characters of description"))
            }
            SHORTEST_DESCRIPTION..=LONGEST_DESCRIPTION => None,
            _ => Some((Level::Invalid, "Cut the description to 1024 characters")),
        };
        let lacking =
            MARKERS.iter().filter(|(any, ..)| !any.iter().any(|it| searched.contains(it)));
        let (levels, wanted): (Vec<_>, _) =
            of_length.into_iter().chain(lacking.map(|(_, level, step)| (*level, *step))).unzip();

        let mut issues = Vec::new();
        if of_length.is_some() {
            let message = format!(
                "the description has {length} characters, not {SHORTEST_DESCRIPTION} to {LONGEST_DESCRIPTION}"
            );
            issues.push(Issue { severity: "error", message });
        }
        if budget.exceeded || budget.warning {
            let severity = if budget.exceeded { "error" } else { "warning" };
            issues.push(Issue {
                severity,
                message: format!("{MANIFEST} has {} tokens", budget.count),
            });
        }
        Self { level: levels.into_iter().min().unwrap_or(Level::High), issues, wanted }
    }
}

impl fmt::Display for Level {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Invalid => "Invalid",
            Self::Low => "Low",
            Self::Medium => "Medium",
            Self::MediumHigh => "Medium-High",
            Self::High => "High",
        })
    }
}

impl Serialize for Level {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
