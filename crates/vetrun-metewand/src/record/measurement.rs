//! What was measured and enforced while a worker ran.

use std::collections::BTreeMap;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::scalar::{AbsolutePath, Version};
use crate::Version1;

/// A figure, and how much of its scope it covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "status", rename_all = "snake_case", deny_unknown_fields)]
pub enum Measurement {
    Complete { value: u64 },
    Partial { value: u64, reason: Partial },
    Unavailable { reason: Unavailable },
}

impl Measurement {
    pub const NOT_STARTED: Self = Self::Unavailable { reason: Unavailable::NotStarted };

    /// A time in nanoseconds, unless it is too long for JSON: over 104 days.
    pub fn of(time: Duration) -> Self {
        match u64::try_from(time.as_nanos()) {
            Ok(value) if value < 1 << 53 => Self::Complete { value },
            _ => Self::Unavailable { reason: Unavailable::OutOfRange },
        }
    }

    /// The same figure, known to cover only a part.
    pub fn partly(self, reason: Partial) -> Self {
        self.value().map_or(self, |value| Self::Partial { value, reason })
    }

    pub fn value(self) -> Option<u64> {
        match self {
            Self::Complete { value } | Self::Partial { value, .. } => Some(value),
            Self::Unavailable { .. } => None,
        }
    }

    pub fn coverage(self) -> Coverage {
        match self {
            Self::Complete { .. } => Coverage::Complete,
            Self::Partial { .. } => Coverage::Partial,
            Self::Unavailable { .. } => Coverage::Unavailable,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Coverage {
    Complete,
    Partial,
    Unavailable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Partial {
    Interrupted,
    ProcessOnly,
    SampledProcessTree,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Unavailable {
    NotStarted,
    ProvidedDataset,
    CacheHit,
    Unsupported,
    AccountingUnavailable,
    OutOfRange,
}

/// The phases and resources of one attempt.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("allOf" = [
    {
        "if": {"properties": {"version": {"const": 1}}},
        "then": {"properties": {"cpu_time_scope": {"const": "prepare_and_execute"}}}
    },
    {
        "if": {"properties": {"version": {"const": 3}}},
        "then": {"required": ["elapsed_wall_time_ns", "paused_time_ns", "cpu_accounting"]}
    },
]))]
#[schemars(rename = "execution_measurements")]
pub struct Measurements {
    pub version: Version<3>,
    pub materialization_time_ns: Measurement,
    pub worker_startup_time_ns: Measurement,
    pub evaluator_startup_time_ns: Measurement,
    pub prepare_time_ns: Measurement,
    pub execute_request_time_ns: Measurement,
    pub timed_wall_time_ns: Measurement,
    pub evaluation_time_ns: Measurement,
    pub cpu_time_ns: Measurement,
    pub peak_rss_bytes: Measurement,
    pub cpu_time_scope: CpuTimeScope,
    pub peak_rss_scope: PeakRssScope,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub elapsed_wall_time_ns: Option<Measurement>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub paused_time_ns: Option<Measurement>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cpu_accounting: Option<CpuAccounting>,
}

impl Measurements {
    /// Those of an attempt that has not begun.
    pub fn not_started(cpu_time_scope: CpuTimeScope) -> Self {
        let nothing = Measurement::NOT_STARTED;
        Self {
            // Version 3 adds the pauses of profiles, which vetrun does not run.
            version: Version::of::<2>(),
            materialization_time_ns: nothing,
            worker_startup_time_ns: nothing,
            evaluator_startup_time_ns: nothing,
            prepare_time_ns: nothing,
            execute_request_time_ns: nothing,
            timed_wall_time_ns: nothing,
            evaluation_time_ns: nothing,
            cpu_time_ns: nothing,
            peak_rss_bytes: nothing,
            cpu_time_scope,
            peak_rss_scope: PeakRssScope::WorkerLifetimeThroughExecute,
            elapsed_wall_time_ns: None,
            paused_time_ns: None,
            cpu_accounting: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CpuTimeScope {
    PrepareAndExecute,
    ExecuteOnly,
    WorkerLifetimeThroughExecute,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PeakRssScope {
    WorkerLifetimeThroughExecute,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CpuAccounting {
    LinuxProcProcessGroupSampled,
    WindowsJobObject,
    Unavailable,
}

/// A restriction that was asked for, and what came of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Control {
    pub name: String,
    pub requested: Value,
    pub required: bool,
    pub status: ControlStatus,
    pub scope: String,
}

/// From the weakest to the strongest.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum ControlStatus {
    Unsupported,
    BestEffort,
    Enforced,
}

/// What a worker was started with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WorkerEnvironment {
    pub version: Version1,
    #[schemars(with = "AbsolutePath")]
    pub working_directory: String,
    /// A secret's value is `{secret}`.
    #[schemars(extend("propertyNames" = {"pattern": "^[A-Za-z_][A-Za-z0-9_]*$"}))]
    pub environment_variables: BTreeMap<String, String>,
    pub umask: Umask,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Umask {
    #[serde(rename = "0077")]
    OwnerOnly,
}
