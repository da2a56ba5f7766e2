//! From a ledger to the documents about it. Publishing and validating share this.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use vetrun_engine::{Outcome, Outcomes, Ruling, SuitePath, Trial, Verdict};
use vetrun_spellbench::{Classification, PROTOCOL, PROTOCOL_MINOR, RunSecret};

use super::ARENA_VERSION;
use crate::tournament::config::CoreAccounting;
use crate::tournament::leaderboard::{Leaderboard, Scorer, Status};
use crate::tournament::ledger::Row;
use crate::tournament::preflight::has_native_ids;
use crate::tournament::schedule::Schedule;
use crate::tournament::setup::Setup;

pub(super) struct Books<'a> {
    setup: &'a Setup,
    schedule: &'a Schedule<'a>,
    scorer: Scorer<'a>,
    /// By game.
    outcomes: Vec<(Classification, Outcomes)>,
    decisions_checked: u64,
    violations: Vec<Value>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RunStatus {
    /// Every game was played, or the gate has its answer.
    Complete,
    /// The validator found a violation.
    Invalid,
    Aborted,
}

impl RunStatus {
    /// What it means for a reader of the ratings.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Complete => "The run is complete",
            Self::Invalid => "The run is invalid: the engine broke a rule, so no rating stands",
            Self::Aborted => "The run was aborted: the ratings are of only a part of its games",
        }
    }
}

impl fmt::Display for RunStatus {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Isolation {
    BuiltinInProcess,
    VerifiedSandbox,
    Unsandboxed,
    RemoteSelfReported,
}

/// What a manifest says that no other file bears out.
pub(super) struct Testimony {
    pub(super) arena_version: String,
    pub(super) secret: RunSecret,
    /// By bot, in the config's order.
    pub(super) isolation: Vec<Isolation>,
    pub(super) benchmark_id: Value,
    pub(super) label: Value,
    pub(super) commitment_proof: Value,
    pub(super) allocation: Value,
}

impl Testimony {
    pub(super) fn own(setup: &Setup, secret: RunSecret, isolation: Vec<Isolation>) -> Self {
        Self {
            arena_version: ARENA_VERSION.to_owned(),
            secret,
            isolation,
            benchmark_id: Value::Null,
            label: Value::Null,
            commitment_proof: Value::Null,
            allocation: json!({"kind": "unmeasured", "workers": setup.config.workers}),
        }
    }
}

impl<'a> Books<'a> {
    pub(super) fn new(setup: &'a Setup, schedule: &'a Schedule<'a>) -> Self {
        let (scorer, outcomes, violations) = (Scorer::new(setup), Vec::new(), Vec::new());
        Self { setup, schedule, scorer, outcomes, decisions_checked: 0, violations }
    }

    /// Takes the schedule's next game.
    pub(super) fn enter(&mut self, trial: Trial, row: &Row) {
        let Row { game_index, game_id, result, .. } = row;
        self.scorer.add(row);
        self.outcomes.push((result.end.classification, row.outcomes(self.schedule.fixture(trial))));
        self.decisions_checked = self.decisions_checked.saturating_add(result.decisions_checked);
        self.violations.extend(result.broken_rule().map(|rule| {
            json!({"game_index": game_index, "game_id": game_id, "rule": rule, "detail": result.detail()})
        }));
    }

    pub(super) fn leaderboard(&self) -> Leaderboard {
        self.scorer.leaderboard(&self.setup.config.format)
    }

    fn ruling(&self) -> Ruling {
        let plan = self.schedule.outline(SuitePath::new(Path::new("")));
        Ruling::new(&plan, &self.schedule.rubric(), |trial| {
            let entered = self.outcomes.get(self.schedule.fixture(trial).index as usize);
            entered.map_or(Outcome::Skipped.into(), |(_, outcomes)| *outcomes)
        })
    }

    /// Whether it has games that come after the point where the run had to stop.
    pub(super) fn overruns(&self) -> bool {
        self.outcomes.len() as u64 > self.ruling().counted
    }

    pub(super) fn status(&self) -> RunStatus {
        let (games, ruling) = (self.outcomes.len() as u64, self.ruling());
        let is_decided = ruling.verdict != Verdict::Inconclusive && ruling.counted == games;
        match () {
            _ if !self.violations.is_empty() => RunStatus::Invalid,
            _ if games == self.schedule.len() || is_decided => RunStatus::Complete,
            _ => RunStatus::Aborted,
        }
    }

    pub(super) fn manifest(
        &self,
        said: &Testimony,
        leaderboard: Status,
        files: Vec<Value>,
    ) -> Value {
        let (Setup { engine, profile, engine_files, .. }, status) = (self.setup, self.status());
        let is_rated = status == RunStatus::Complete
            && !said.commitment_proof.is_null()
            && said.allocation["kind"] != "unmeasured"
            && !engine_files.is_empty();
        json!({
            "schema": "spellbench-tournament/v2",
            "protocol": {"name": PROTOCOL, "minor": PROTOCOL_MINOR},
            "tournament": self.tournament(&said.arena_version),
            "engine": engine,
            "engine_profile": profile,
            "information_rules": self.information_rules(),
            "validator": {
                "version": "spellbench-live-validator/2.0",
                "verdict": if self.violations.is_empty() { "pass" } else { "fail" },
                "decisions_checked": self.decisions_checked,
                "violations": self.violations,
            },
            "isolation": self.isolation(&said.isolation),
            "secrets": {
                "commitment": said.secret.commitment(),
                "run_secret": said.secret,
                "commitment_proof": said.commitment_proof,
            },
            "run": {"benchmark_id": said.benchmark_id, "label": said.label, "status": status, "rated": is_rated},
            "allocation": said.allocation,
            "engine_files": engine_files,
            "games": self.games(),
            "leaderboard_status": leaderboard,
            "files": files,
        })
    }

    fn tournament(&self, arena_version: &str) -> Value {
        let (config, anchor) = (&self.setup.config, self.setup.anchor());
        let mut tournament = json!({
            "arena_version": arena_version,
            "format": config.format,
            "stats_seed": config.stats_seed,
            "pairs_per_matchup": config.pairs_per_matchup,
            "include_self_play": config.include_self_play,
            "workers": config.workers,
            "time_control": config.time_control,
            "limits": config.limits,
            "resources": config.resources,
            "bootstrap_replicates": config.bootstrap_replicates,
            "rating_anchor": {"name": anchor.name, "bot_id": anchor.bot_id},
            "bots": self.setup.bots,
        });
        if config.core_accounting != CoreAccounting::default() {
            tournament["core_accounting"] = json!(config.core_accounting);
        }
        tournament
    }

    fn information_rules(&self) -> Value {
        let Setup { config, profile, rules, .. } = self.setup;
        let audited = config.extensions.iter().filter(|name| has_native_ids(profile, name));
        let audit =
            |name: &String| json!({"name": name, "audit": config.native_id_audits.get(name)});
        json!({
            "rules": rules,
            "engine_defaults": profile.engine_defaults,
            "observation": profile.observation,
            "native_id_extensions": Vec::from_iter(audited.map(audit)),
            "fairness_label": "validator only",
        })
    }

    fn isolation(&self, kinds: &[Isolation]) -> Value {
        let entries = self.setup.bots.iter().zip(kinds);
        let is_unchecked =
            |kind| matches!(kind, Isolation::Unsandboxed | Isolation::RemoteSelfReported);
        json!({
            "entries": Vec::from_iter(entries.map(|(bot, kind)| json!({"name": bot.name, "isolation": kind}))),
            "self_reported": kinds.iter().copied().any(is_unchecked),
        })
    }

    fn games(&self) -> Value {
        let mut games = json!({"scheduled": self.schedule.len(), "total": self.outcomes.len()});
        for kind in Classification::ALL {
            games[kind.to_string()] =
                self.outcomes.iter().filter(|(it, _)| it == kind).count().into();
        }
        games
    }
}
