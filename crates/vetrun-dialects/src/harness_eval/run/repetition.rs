//! One trial, as a repetition of harness-eval's report.

use serde::Deserialize;
use serde_json::{Value, json};
use vetrun_agent::AgentName;
use vetrun_agent::evidence::{self, Context};
use vetrun_agent::harness_eval::Account;
use vetrun_agent::trajectory::{Trajectory, mend_surrogates};
use vetrun_engine::{AttemptRecord, CheckResult, Ending, Error, Evidence, TrialStanding};
use vetrun_process::Ending as Exit;
use vetrun_report::Report;
use vetrun_report::export::{known, view_of};

use crate::harness_eval::documents::report::Number;

pub(super) struct Repetition<'a> {
    report: &'a Report,
    trial: &'a TrialStanding,
}

impl<'a> Repetition<'a> {
    pub(super) fn new(report: &'a Report, trial: &'a TrialStanding) -> Self {
        Self { report, trial }
    }

    /// Those of its assertions, or else the message of its adapter error.
    pub(super) fn accounts(&self) -> Result<Result<Vec<Account>, String>, Error> {
        self.accounts_after(self.record()?.as_ref())
    }

    fn record(&self) -> Result<Option<AttemptRecord>, Error> {
        let mut attempts = self.report.run.attempts_of(self.trial.trial)?.into_iter();
        Ok(attempts.find(|it| Some(it.id) == self.trial.decisive).and_then(|it| it.record))
    }

    fn accounts_after(
        &self,
        record: Option<&AttemptRecord>,
    ) -> Result<Result<Vec<Account>, String>, Error> {
        Ok(match (record.map(|record| &record.ending), self.trial.decisive) {
            (Some(Ending::Errored(fault)), _) => Err(fault.detail.clone()),
            (Some(Ending::OverLimit(limit)), _) => Err(overrun(limit)),
            (_, Some(attempt)) if !self.trial.ungraded => {
                let account = |check: CheckResult| {
                    let detail = check.detail.and_then(|it| Account::deserialize(it).ok());
                    detail.ok_or(check.seen)
                };
                self.report.run.checks(attempt)?.into_iter().map(account).collect()
            }
            _ => Err(match &self.report.standing.stopped_by {
                Some(fault) => format!("not run, since the run stopped: {}", fault.cause),
                None => "not run to its end, since the run was interrupted".to_owned(),
            }),
        })
    }

    /// Also says whether its view has a 0 for what is not known.
    pub(super) fn whole(&self) -> Result<(Value, bool), Error> {
        let (record, took_ms) = (self.record()?, milliseconds(self.trial.seconds));
        let evidence = self.trial.decisive.map(|attempt| self.report.run.evidence(attempt));
        let evidence = evidence.transpose()?.unwrap_or_default();
        let (events, unread) = events(&text(&evidence, evidence::STDOUT));
        let diagnostics = diagnostics(&evidence, unread, took_ms);
        let mut repetition = json!({
            "repetitionIndex": self.trial.trial.repetition - 1,
            "adapterResult": null,
            "error": null,
            "assertionResults": [],
            "durationMs": took_ms,
        });
        let accounts = match self.accounts_after(record.as_ref())? {
            Ok(accounts) => accounts,
            Err(message) => {
                repetition["error"] = json!({"message": message, "diagnostics": diagnostics});
                return Ok((repetition, false));
            }
        };
        let mut trajectory: Trajectory =
            evidence::read(&evidence, evidence::TRAJECTORY).unwrap_or_default();
        // The format cannot mark a cost as an estimate.
        trajectory.cost_usd.take_if(|_| record.is_some_and(|it| it.measurements.cost_is_estimate));
        let view = view(&trajectory);
        repetition["assertionResults"] =
            accounts.into_iter().map(|it| result(it, &view["toolCalls"])).collect();
        repetition["adapterResult"] = Value::from_iter([
            ("view", view),
            ("diagnostics", diagnostics),
            ("rawEvents", events.into()),
        ]);
        let Trajectory { cost_usd, duration_ms, tokens, .. } = trajectory;
        Ok((repetition, cost_usd.is_none() || duration_ms.is_none() || tokens.is_none()))
    }
}

pub(super) fn overrun(limit: &CheckResult) -> String {
    format!("{}: {}", limit.check, limit.seen)
}

pub(super) fn milliseconds(seconds: Option<f64>) -> u64 {
    seconds.map_or(0, |seconds| (seconds * 1000.0).round() as u64)
}

fn view(trajectory: &Trajectory) -> Value {
    let mut view = view_of(trajectory, true, 0.0);
    view.as_object_mut().map(|fields| fields.shift_remove("schemaVersion"));
    view["usage"]["numTurns"] = trajectory.turns_by_own_count().into();
    view["usage"]["totalCostUsd"] = json!(Number(trajectory.cost_usd.unwrap_or(0.0)));
    view
}

fn result(account: Account, calls: &Value) -> Value {
    let Account { passed, description, details, matches, children, .. } = account;
    let matches = matches.map(|all| all.into_iter().map(|index| calls[index].clone()).collect());
    let children = children.map(|all| all.into_iter().map(|it| result(it, calls)).collect());
    known(Value::from_iter([
        ("passed", passed.into()),
        ("description", description.into()),
        ("details", details.into()),
        ("matches", matches.unwrap_or(Value::Null)),
        ("children", children.unwrap_or(Value::Null)),
    ]))
}

fn text(evidence: &Evidence, part: &str) -> String {
    String::from_utf8_lossy(evidence.get(part).map_or(&[], Vec::as_slice)).into_owned()
}

/// The lines that are JSON, and those that are not.
fn events(stdout: &str) -> (Vec<Value>, Vec<Value>) {
    let (mut events, mut unread) = (Vec::new(), Vec::new());
    for line in stdout.lines().map(str::trim).filter(|line| !line.is_empty()) {
        match serde_json::from_str(line).or_else(|_| serde_json::from_str(&mend_surrogates(line))) {
            Ok(event) => events.push(event),
            Err(error) => unread.push(json!({"line": line, "error": error.to_string()})),
        }
    }
    (events, unread)
}

fn diagnostics(evidence: &Evidence, unread: Vec<Value>, took_ms: u64) -> Value {
    let context = evidence::read::<Context>(evidence, evidence::CONTEXT);
    let exit = context.as_ref().map(|context| &context.ending);
    let code = if let Some(Exit::Exited { code }) = exit { Some(*code) } else { None };
    let mut diagnostics = json!({
        "exitCode": code,
        "signal": exit.and_then(Exit::signal_name),
        "stderr": text(evidence, evidence::STDERR),
        "parseErrors": unread,
        "timedOut": exit == Some(&Exit::TimedOut),
        "durationMs": took_ms,
    });
    let is_gemini = context.is_some_and(|context| context.agent == AgentName::Gemini);
    if let Some(code) = code.filter(|code| is_gemini && *code != 0) {
        diagnostics["exitCodeDescription"] = match code {
            1 => "Gemini CLI exited with a general error (code 1)".into(),
            42 => "Gemini CLI input error (code 42)".into(),
            53 => "Gemini CLI turn limit exceeded (code 53)".into(),
            other => format!("Gemini CLI exited with code {other}").into(),
        };
    }
    diagnostics
}
