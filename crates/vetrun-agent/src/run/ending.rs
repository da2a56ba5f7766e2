//! Decides whether an attempt's evidence can be graded. Only an agent that said it was done, and
//! then exited cleanly, is ever put to its checks.

use vetrun_engine::{Answer, CheckResult, Ending, Fault, Remedy};
use vetrun_mcp::Traffic;
use vetrun_process::{Ending as Exit, Output};

use crate::suite::{Arm, Case};
use crate::text::{start_of, with_output};
use crate::trajectory::{End, Trajectory};

/// How providers word a spent quota, which they also report as a 400 or a 429.
const QUOTA_PHRASES: [&str; 6] = [
    "insufficient_quota",
    "credit balance",
    "usage limit",
    "exceeded your current quota",
    "hit your limit",
    "out of extra usage",
];

/// All that is known of an attempt that has ended.
pub(super) struct Observed<'a> {
    pub(super) arm: &'a Arm,
    pub(super) case: &'a Case,
    pub(super) output: &'a Output,
    pub(super) trajectory: &'a Trajectory,
    /// Of each of the arm's servers.
    pub(super) traffic: &'a [Traffic],
    /// A trigger's skill was loaded, so nothing that came after it matters.
    pub(super) has_triggered: bool,
}

pub(super) fn judge(observed: &Observed<'_>) -> Ending {
    let Observed { arm, output, trajectory, has_triggered, .. } = *observed;
    if has_triggered && not_loaded(observed).is_none() {
        return Ending::Finished;
    }
    let retrying = trajectory.retries.last().filter(|retry| !retry.recovered);
    let fault = match (&output.ending, &trajectory.end, retrying) {
        (Exit::Exited { code: 0 }, Some(End::Completed), _) => match not_loaded(observed) {
            Some(fault) => fault,
            None => return Ending::Finished,
        },
        (Exit::Interrupted, ..) => return Ending::Interrupted,
        (_, Some(End::ProviderError { status, message }), _) => {
            provider_fault(arm, *status, message)
        }
        (exit, None, Some(retry)) => {
            let status = retry
                .status
                .map_or("a failed connection".to_owned(), |status| format!("HTTP {status}"));
            provider_fault(
                arm,
                retry.status,
                &format!("{} {exit} while retrying after {status}", arm.agent),
            )
        }
        (exit, end, _) => {
            match (not_loaded(observed), overrun(arm, exit, end.as_ref(), trajectory)) {
                (Some(fault), _) => fault,
                (None, Some(limit)) => return Ending::OverLimit(limit),
                (None, None) => crash(arm, output, trajectory),
            }
        }
    };
    Ending::Errored(fault)
}

fn fault(cause: &str, detail: String, next_step: impl Into<String>, remedy: Remedy) -> Fault {
    Fault { cause: cause.to_owned(), detail, next_step: next_step.into(), remedy }
}

fn provider_fault(arm: &Arm, status: Option<u16>, message: &str) -> Fault {
    let (detail, said) = (start_of(message), message.to_lowercase());
    match status {
        _ if status == Some(402) || QUOTA_PHRASES.iter().any(|phrase| said.contains(phrase)) => {
            fault(
                "quota spent",
                detail,
                "add credit or wait for the quota to reset, then run with --resume; --wait-for-quota does the waiting",
                Remedy::Wait,
            )
        }
        Some(401 | 403) => {
            let variables = arm.agent.profile().credentials.join(", ");
            fault(
                "key refused",
                detail,
                format!("sign in with one of {variables}, then run with --resume"),
                Remedy::StopRun,
            )
        }
        Some(404) => fault(
            "model not found",
            detail,
            "check the model's name and the base URL",
            Remedy::StopRun,
        ),
        _ if vetrun_model::is_transient(status) => fault(
            "provider error",
            detail,
            "run with --resume once the provider is back",
            Remedy::Retry,
        ),
        _ => fault(
            "request refused",
            detail,
            "see the provider's message; --resume tries again",
            Remedy::Resume,
        ),
    }
}

/// The arm is not what it claims.
fn not_loaded(observed: &Observed<'_>) -> Option<Fault> {
    let Observed { arm, trajectory, traffic, .. } = *observed;
    let session = &trajectory.session;
    let is_needed = |name: &str| {
        arm.shared.as_ref().is_none_or(|shared| shared.needs_server(name, observed.case))
    };
    for server in session.servers.iter().filter(|it| it.status == "failed" && is_needed(&it.name)) {
        let traffic = arm
            .servers
            .iter()
            .zip(traffic)
            .find(|(ours, _)| ours.name == server.name)
            .map(|(_, traffic)| traffic);
        let what = match traffic.and_then(|traffic| traffic.ending.as_ref()) {
            Some(ending) => ending.to_string(),
            None if traffic.is_some_and(|traffic| traffic.was_down) => {
                "could not be reached".to_owned()
            }
            // An agent that died at its start never got to its servers, and is the cause itself.
            None if trajectory.turns.is_empty()
                && observed.output.ending != Exit::TimedOut
                && trajectory.end != Some(End::Completed) =>
            {
                continue;
            }
            None => format!("did not connect to {}", arm.agent),
        };
        let sentence = format!("the MCP server `{}` {what}", start_of(&server.name));
        let detail = with_output(sentence, traffic.map_or(&[], |traffic| &traffic.stderr));
        return Some(fault(
            "server did not load",
            detail,
            "start the server by hand to see why",
            Remedy::Retry,
        ));
    }
    let found = session.skills.as_ref()?;
    let skill = arm.skills.iter().find(|skill| skill.is_listed && !found.contains(&skill.name))?;
    let detail = format!("{} did not load the skill `{}`", arm.agent, skill.name);
    Some(fault(
        "skill did not load",
        detail,
        "check its SKILL.md, which must not be a link out of its folder",
        Remedy::Resume,
    ))
}

fn overrun(
    arm: &Arm,
    exit: &Exit,
    end: Option<&End>,
    trajectory: &Trajectory,
) -> Option<CheckResult> {
    let (check, expected) = match (end, exit) {
        (Some(End::TurnLimit), _) => {
            let limit =
                arm.max_turns.map_or("the agent's own".to_owned(), |turns| turns.to_string());
            (format!("max_turns: {limit}"), "the agent finishes within its turns".to_owned())
        }
        (Some(End::SpendingLimit), _) => {
            ("spending limit".to_owned(), "the agent finishes within its budget".to_owned())
        }
        (_, Exit::TimedOut) => (
            format!("timeout: {}", arm.timeout),
            format!("the agent finishes within {}", arm.timeout),
        ),
        _ => return None,
    };
    let seen = match trajectory.calls.last() {
        Some(call) => format!(
            "it was still at work; its last call was {}",
            start_of(&format!("{} {}", call.name, call.args))
        ),
        None => "it was still at work, and had made no call".to_owned(),
    };
    Some(CheckResult::new(check, Answer::Fail, expected, seen))
}

/// After its first call the agent's own work may be the cause, and retrying until it survives
/// would flatter it.
fn crash(arm: &Arm, output: &Output, trajectory: &Trajectory) -> Fault {
    let what = match &trajectory.end {
        Some(End::Failed { message }) => format!("gave up: {}", start_of(message)),
        Some(_) => output.ending.to_string(),
        None if output.stdout.is_empty() => format!("{} and printed no event", output.ending),
        None => format!("{} before its stream ended", output.ending),
    };
    let detail = with_output(format!("{} {what}", arm.agent), &output.stderr);
    if trajectory.calls.is_empty()
        && arm.agent.profile().abilities.tools
        && output.ending != Exit::Flooded
    {
        fault(
            "start-up error",
            detail,
            "`vetrun show` with the trial's name has its output; --resume tries again",
            Remedy::Retry,
        )
    } else {
        fault(
            "crash at work",
            detail,
            "`vetrun show` with the trial's name has its calls; --resume tries again",
            Remedy::Resume,
        )
    }
}
