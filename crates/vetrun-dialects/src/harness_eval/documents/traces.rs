//! `run --otel-output`: the trace that `export` writes, with harness-eval's names on it too.

use std::path::Path;

use vetrun_engine::Outcome;
use vetrun_report::export::{FileNames, Trace, Traced};
use vetrun_report::{Destination, Failure, Report, write_json};

use super::adapter_of;

/// A file for each repetition that did not error. Gives their number.
pub(crate) fn write_traces(report: &Report, folder: &Path) -> Result<usize, Failure> {
    let (plan, mut names, mut written) = (&report.run.plan, FileNames::default(), 0);
    for standing in report.standing.trials().iter().filter(|it| it.outcome != Outcome::Errored) {
        let Some(traced) = Traced::read(report, standing)? else { continue };
        let (case, arm) = (&plan.case(standing.trial).id, &plan.arm(standing.trial).name);
        let repetition = format!("rep{}", standing.trial.repetition - 1);
        let path = folder.join(names.next(case, arm, &repetition, "otlp.json"));
        let trace = renamed(Trace::of(&traced), adapter_of(traced.agent()));
        Destination::claim(&path, &[])?.write(|out| Ok(write_json(out, &trace.request())?))?;
        written += 1;
    }
    Ok(written)
}

/// So that queries and dashboards that were built on the original's traces find these.
fn renamed(mut trace: Trace, adapter: &str) -> Trace {
    trace.resource.set("service.name", "harness-eval");
    trace.resource.set("gen_ai.agent.name", adapter);
    if let Some(root) = trace.spans.first_mut() {
        "invoke_agent".clone_into(&mut root.name);
        root.attributes.set("gen_ai.agent.name", adapter);
        root.attributes.set("harness_eval.success", root.error.is_none());
    }
    for span in &mut trace.spans {
        let Some(tool) = span.attributes.text("gen_ai.tool.name") else { continue };
        let server = tool.strip_prefix("mcp__").and_then(|rest| rest.split_once("__"));
        let namespace = server.map(|(server, _)| format!("mcp__{server}"));
        span.attributes.set("harness_eval.tool.namespace", namespace);
        span.attributes.set("harness_eval.tool.is_error", span.error.is_some());
    }
    trace
}
