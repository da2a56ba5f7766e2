//! What harness-eval makes of a report: gradings and envelopes, and the pipeline that chains them.

mod envelope;
mod grade;
mod grading;
mod pipeline;
pub(super) mod report;
pub(super) mod suite_file;
mod traces;

use vetrun_agent::AgentName;

pub(super) use envelope::{ENVELOPE_FLAGS, envelope};
pub(super) use grade::{GRADE_FLAGS, grade};
pub(super) use pipeline::{PIPELINE_FLAGS, pipeline};
pub(super) use traces::write_traces;

pub(super) const INTERRUPTED: u8 = 130;

fn exit_code(has_passed: bool) -> u8 {
    u8::from(!has_passed)
}

/// harness-eval's name for an agent.
fn adapter_of(agent: AgentName) -> &'static str {
    match agent {
        AgentName::Claude => "claude-code",
        AgentName::Gemini => "gemini-cli",
        other => other.name(),
    }
}
