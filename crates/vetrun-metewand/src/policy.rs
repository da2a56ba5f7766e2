//! How an experiment is run and observed.

use std::time::Duration;

use serde::Serialize;
use serde_json::Value;

use crate::{Id, Name, kind};

/// It serializes as the fields of its identity.
#[derive(Clone, Debug, Serialize)]
pub struct ExecutionPolicy {
    pub name: Name,
    pub cpus: Option<u64>,
    pub threads: Option<u64>,
    /// As written, such as `8 GiB`.
    pub memory: Option<String>,
    pub network: bool,
    pub worker_reuse: bool,
    pub warmup_runs: u64,
    /// As written. [`ExecutionPolicy::time_limit`] reads it.
    pub timeout: Option<String>,
    pub timing_scope: TimingScope,
    pub primary_time: PrimaryTime,
    pub run_order: RunOrder,
    pub max_concurrency: u64,
    pub enforcement: Enforcement,
}

impl ExecutionPolicy {
    pub fn id(&self) -> Id<kind::ExecutionPolicy> {
        Id::of(serde_json::json!(self))
    }

    /// The setting that vetrun cannot follow.
    pub fn unsupported(&self) -> Option<String> {
        let setting = match (self.enforcement, self.primary_time) {
            (Enforcement::Required, _) => "enforcement: required",
            (_, PrimaryTime::CpuTime) => "primary-time: cpu_time",
            _ => return None,
        };
        Some(format!("`{setting}` in the policy `{}`", self.name))
    }

    /// The budget for the timed scope. `Err` says why `timeout` is none.
    pub fn time_limit(&self) -> Result<Option<Duration>, String> {
        let parse = |written: &str| {
            let (count, unit) = written.split_at(written.find(|c: char| !c.is_ascii_digit())?);
            let units = [("ms", 1), ("s", 1000), ("min", 60_000), ("h", 3_600_000)];
            let (_, millis) = units.into_iter().find(|(name, _)| *name == unit.trim_start())?;
            let count = count.parse::<u64>().ok().filter(|count| *count > 0)?;
            count.checked_mul(millis).map(Duration::from_millis)
        };
        let read = |written: &str| {
            parse(written.trim()).ok_or_else(|| {
                format!("`timeout: {written}` is not a count of `ms`, `s`, `min` or `h` from 1")
            })
        };
        self.timeout.as_deref().map(read).transpose()
    }
}

#[derive(Clone, Debug)]
pub struct ObservationPolicy {
    pub name: Name,
    pub id: Id<kind::ObservationPolicy>,
    /// The fields of its identity.
    pub record: Value,
}

impl ObservationPolicy {
    pub(crate) fn new(name: Name, kind: &Value) -> Self {
        let record = serde_json::json!({"name": name, "kind": kind});
        Self { name, id: Id::of(record.clone()), record }
    }

    /// Its name, if it is of a kind that vetrun cannot run.
    pub fn unsupported(&self) -> Option<String> {
        (self.record["kind"] != "one_shot").then(|| format!("the `profile` policy `{}`", self.name))
    }
}

/// Words of a format, each with its one spelling.
macro_rules! words {
    ($($(#[$about:meta])* $name:ident { $($(#[$meta:meta])* $variant:ident = $word:literal),* $(,)? })*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[allow(unreachable_pub, unused_qualifications, reason = "it depends on where this is used")]
        $(#[$about])*
        pub enum $name {
            $($(#[$meta])* #[serde(rename = $word)] $variant),*
        }

                #[allow(unreachable_pub, reason = "it depends on where this is used")]
        impl $name {
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word),*
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.as_str())
            }
        }
    )*};
}
pub(crate) use words;

words! {
    TimingScope {
        ColdEndToEnd = "cold_end_to_end",
        PrepareAndExecute = "prepare_and_execute",
        ExecuteOnly = "execute_only",
    }
    PrimaryTime { TimedWallTime = "timed_wall_time", CpuTime = "cpu_time" }
    RunOrder { Sequential = "sequential", Randomized = "randomized" }
    Enforcement { BestEffort = "best_effort", Required = "required" }
}
