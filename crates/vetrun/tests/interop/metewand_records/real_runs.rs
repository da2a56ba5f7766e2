//! Every entry point, from real runs.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{assert_fits, read};
use crate::given;
use crate::metewand_cache::bridged;
use crate::metewand_cache::cached::SETTINGS;
use crate::support::Project;

struct Audit {
    project: Project,
    seen: BTreeSet<&'static str>,
}

impl Audit {
    #[track_caller]
    fn fits(&mut self, name: &'static str, document: &Value) {
        assert_fits(name, document);
        self.seen.insert(name);
    }

    fn file(&mut self, name: &'static str, path: &str) -> Value {
        let document = read(&self.project.path(path));
        self.fits(name, &document);
        document
    }

    fn lines(&mut self, name: &'static str, path: &str) {
        for line in self.project.read(path).lines() {
            self.fits(name, &serde_json::from_str(line).unwrap());
        }
    }

    /// Gives the `data` of the command's last envelope.
    #[track_caller]
    fn command(&mut self, name: &'static str, line: &str, exit: i32) -> Value {
        let ran = self.project.vetrun(&format!("as metewand --output jsonl {line}"));
        let envelopes = ran.exits(exit).json_lines();
        for envelope in &envelopes {
            self.fits("machine-output", envelope);
            self.fits(name, envelope);
        }
        envelopes.last().unwrap()["data"].clone()
    }

    fn artifacts(&mut self, output: &str) {
        for name in self.project.names_in(&format!("{output}/artifacts")) {
            let folder = format!("{output}/artifacts/{name}");
            if name.starts_with("attempt-") {
                self.file("attempt", &format!("{folder}/attempt.json"));
            } else if name.starts_with("observation-") {
                self.file("observation", &format!("{folder}/observation.json"));
                self.file("metrics", &format!("{folder}/metrics.json"));
                self.file("result-manifest", &format!("{folder}/result/result.json"));
            } else {
                continue;
            }
            self.file("artifact-manifest", &format!("{folder}/manifest.json"));
        }
    }
}

/// Its bridge and its dataset checker leave what they are given among the traces.
fn tapped(project: &Project) {
    let python = given("INTEROP_DATAMONGER").display().to_string();
    let (traces, cache) = (project.path("../traces"), project.path("../cache"));
    let (traces, cache) = (traces.display(), cache.display());
    let tap = format!("#!/bin/sh\nprintf %s \"$4\" >{traces}/request.json\nexec {python} \"$@\"");
    project.executable("bin/python", &tap);
    project.edit(SETTINGS, &python, "bin/python");
    // A second run's checker runs while that run has its lease.
    let check = format!(
        "printf %s \"$2\" >{traces}/check.json; cat {cache}/leases/*/lease.json >{traces}/lease.json; true"
    );
    let checker =
        json!({"sum": {"dataset-checker": {"program": "sh", "args": ["-c", check, "sh"]}}});
    project.edit(SETTINGS, "datasets:", &format!("problems: {checker}\ndatasets:"));
}

#[test]
fn all_that_real_runs_write_fits_both_sets_of_schemas() {
    let (project, _server) = bridged();
    tapped(&project);
    let misdeeds = "[none, wrong_answer, invalid_answer, crash, error]";
    let axis = format!("implementation-parameters: {{solver: {{misdeed: {{grid: {misdeeds}}}}}}}");
    project.edit("metewand.yaml", "seed: 7", &format!("seed: 7\n    {axis}"));
    project.edit(
        "metewand.yaml",
        "policy: {version: 1,",
        "policy: {version: 1, worker-reuse: true",
    );
    let mut audit = Audit { project, seen: BTreeSet::new() };

    let manifest = audit.file("manifest", "metewand.yaml");
    audit.fits("one-shot-observation-policy", &manifest["observation-policies"]["final"]);
    audit.file("problem-contract", "problem.yaml");
    for line in ["check", "check --workers", "plan", "schema", "schema attempt", "init ../new"] {
        audit.command("machine-output", line, 0);
    }
    audit.command("machine-output", "scaffold problem fit --manifest ../new/metewand.yaml", 0);
    audit.file("manifest", "../new/metewand.yaml");
    audit.command("machine-output", "check --manifest problem.yaml", 3);
    audit.command("inspection-output", "status", 0);

    let run = "run --cache-dir ../cache --output-dir ../out";
    audit.command("run-output", run, 5);
    audit.project.edit("metewand.yaml", "worker-reuse: true", "worker-reuse: true, warmup-runs: 1");
    audit.command("run-output", &format!("{run} --resume --max-attempts 1"), 0);
    audit.command("run-output", run, 74);
    audit.artifacts("../out");
    for mut request in audit.project.requests() {
        request.as_object_mut().unwrap().remove("pid");
        audit.fits("worker-protocol-message", &request);
    }
    let methods =
        BTreeSet::from_iter(audit.project.requests().iter().map(|it| it["method"].to_string()));
    assert_eq!(methods.len(), 7, "{methods:?}");

    let status = audit.command(
        "inspection-output",
        "status --output-dir ../out --manifest metewand.yaml",
        0,
    );
    for list in ["attempts", "observations", "diagnostics"] {
        let id = status[list][0]["id"].as_str().unwrap();
        audit.command("inspection-output", &format!("explain {id} --output-dir ../out"), 0);
    }
    audit.command(
        "export-output",
        "export --output-dir ../out --destination ../table --rebuild-index",
        0,
    );
    audit.lines("export-record", "../out/index.jsonl");
    audit.lines("export-row", "../table/results.jsonl");

    let request = audit.file("datamonger-acquisition-request", "../traces/request.json");
    audit.fits("datamonger-selector", &request["selector"]);
    audit.file("dataset-validation-request", "../traces/check.json");
    audit.file("artifact-cache-lease", "../traces/lease.json");
    let (id, entry) = (audit.project.objects().remove(0), audit.project.derivations().remove(0));
    let receipt = &entry["receipt"];
    audit.fits("dataset-cache-entry", &entry);
    audit.fits("dataset-materialization", receipt);
    audit.fits("worker-environment", &receipt["worker_environment"]);
    audit.fits("datamonger-acquisition-response", &receipt["source"]["acquisition"]["datamonger"]);
    audit.file("artifact-cache-object", &format!("../cache/objects/{id}/manifest.json"));
    let recipe = receipt["derivation_id"].as_str().unwrap();
    audit.file("artifact-manifest", &format!("../cache/derivations/{recipe}/manifest.json"));
    let root = format!("--root keep --id {id}");
    let changes =
        [format!("verify --id {id}"), format!("root add {root}"), format!("root remove {root}")];
    for operation in changes.iter().map(String::as_str).chain(["roots", "gc"]) {
        audit.command("cache-output", &format!("cache {operation} --cache-dir ../cache"), 0);
    }

    assert_eq!(audit.seen, vetrun_schemas::metewand::all().map(|schema| schema.name()).collect());
}
