//! A conformance case's processes and requests, as a timeline.

use vetrun_conformance::evidence::{self, Transcript};
use vetrun_engine::{Error, Trial};
use vetrun_report::Report;

use super::step::{Field, Role, Step, brief, fingerprint};

pub(super) fn steps(report: &Report, trial: Trial, of: &Transcript) -> Result<Vec<Step>, Error> {
    let step = |title: &str, line: String, mishap, streams: &[(&str, String)]| {
        let (mut outputs, mut effects) = (Vec::new(), Vec::new());
        for (name, part) in streams {
            let Some(bytes) = report.part(trial, part)? else { continue };
            effects.push(fingerprint((name, &bytes)));
            outputs.push(Field::new(*name, bytes));
        }
        Ok(Step {
            brief: brief(&line),
            inputs: Vec::from_iter((brief(&line) != line).then(|| Field::new("in full", &line))),
            outputs,
            mishap,
            action: fingerprint((title, &line)),
            effect: fingerprint(effects),
            ..Step::new(Role::Call, title)
        })
    };
    let processes = of.steps.iter().map(|process| {
        let title = match process.role {
            evidence::Role::Setup => "Setup",
            evidence::Role::Server => "Server",
            evidence::Role::Invocation => "Invocation",
        };
        let mishap = (!process.ending.is_success()).then(|| process.ending.to_string());
        let streams = [("stdout", process.stdout_part()), ("stderr", process.stderr_part())];
        step(title, process.command_line(), mishap, &streams)
    });
    let requests = of.exchanges.iter().enumerate().map(|(index, exchange)| {
        let mishap = match &exchange.status {
            Ok(200) => None,
            Ok(status) => Some(format!("HTTP {status}")),
            Err(why) => Some(why.clone()),
        };
        let line = format!("{} {}", exchange.request.method, exchange.request.path);
        step("Request", line, mishap, &[("reply", evidence::reply(index))])
    });
    processes.chain(requests).collect()
}
