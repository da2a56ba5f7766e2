//! A benchmark's attempt: what was measured, what the solver answered, and how that was scored.

use serde_json::Value;
use vetrun_bench::evidence::{self, Summary};
use vetrun_engine::{Error, Trial};
use vetrun_metewand::record::Attempt;
use vetrun_report::Report;
use vetrun_report::benchmark::figures;

use super::step::{Field, Role, Step, fingerprint};

pub(super) fn steps(report: &Report, trial: Trial) -> Result<Vec<Step>, Error> {
    let attempt = report.json_part::<Attempt>(trial, evidence::ATTEMPT)?;
    let measurements = attempt.and_then(|it| it.provenance.data.measurements);
    let measured = measurements.iter().flat_map(figures).map(|(name, it)| (name.to_owned(), it));
    let mut steps = vec![listing("Measurements", measured.collect())];

    let summary = report.json_part::<Summary>(trial, evidence::SUMMARY)?;
    if let Some(observed) = summary.and_then(|it| it.observation) {
        let result = format!("{}/{}", evidence::RESULT, observed.result_manifest);
        for (title, part) in [("Result", &*result), ("Metrics", evidence::METRICS)] {
            let document: Value = report.json_part(trial, part)?.unwrap_or_default();
            let data = document["data"].as_object().into_iter().flatten();
            steps.push(listing(
                title,
                data.map(|(key, it)| (key.clone(), it.to_string())).collect(),
            ));
        }
    }
    steps.retain(|step| !step.outputs.is_empty());
    for name in evidence::LOGS {
        steps.extend(report.part(trial, name)?.map(|log| Step::log(name, &log)));
    }
    Ok(steps)
}

fn listing(title: &str, entries: Vec<(String, String)>) -> Step {
    Step {
        effect: fingerprint(&entries),
        outputs: entries.into_iter().map(|(name, text)| Field::new(name, text)).collect(),
        ..Step::new(Role::Record, title)
    }
}
