//! A small benchmark, whose worker misbehaves on request. `test_worker.py` lists the misdeeds.

use serde_json::Value;

use super::Project;

const DIALECT: &str = r#""$schema": "https://json-schema.org/draft/2020-12/schema""#;

const CONTRACT: &str = "\
version: 1
name: sum
family: arithmetic
parameter-schema: schemas/any.json
dataset-schemas: [schemas/any.json]
result-schema: schemas/result.json
metric-schema: schemas/metrics.json
semantics-schema: schemas/any.json
allowed-timing-scopes: [cold_end_to_end, prepare_and_execute, execute_only]
supported-budgets: [none]
semantics:
  preprocessing: {untimed: nothing}
  validity: {least: 0}
  one_shot_completion: {absolute_error: 0}
reference-cases:
  - {dataset: data.json, result: reference/result.json, expected-metrics: reference/metrics.json}
";

impl Project {
    /// The sum of 1, 2, 3 and an offset of 2, measured once for each solver.
    ///
    /// `policy` is the inside of a YAML mapping, such as `worker-reuse: true`, and a solver is a
    /// name and its parameters in the same form. The experiment uses the fixed dataset `numbers`;
    /// edit `datasets: [numbers]` to use `counted`, which is generated.
    pub(crate) fn benchmark(policy: &str, solvers: &[(&str, &str)]) -> Self {
        let project = Self::new();
        let worker = format!(
            "runner: python, entrypoint: worker.py, sources: [worker.py], environment: local, args: [{}]",
            project.path("../traces").display()
        );
        let takes_any = "parameter-schema: schemas/any.json";
        let solver = |(name, parameters): &(&str, &str)| {
            format!(
                "  {name}: {{{worker}, problem-contracts: [sum], capabilities: [one_shot], \
                 {takes_any}, parameter-defaults: {{{parameters}}}}}\n"
            )
        };
        let implementations: String = solvers.iter().map(solver).collect();
        let names = Vec::from_iter(solvers.iter().map(|(name, _)| *name)).join(", ");
        let manifest = format!(
            "\
version: 1
name: sums
environments:
  local: {{kind: local}}
datasets:
  numbers: {{output-schema: schemas/any.json, sources: [data.json]}}
  counted: {{{worker}, output-schema: schemas/any.json, {takes_any}, parameter-defaults: {{count: 3}}}}
problems:
  sum:
    contract: problem.yaml
    parameter-defaults: {{offset: 2}}
    evaluator: {{{worker}}}
implementations:
{implementations}\
execution-policies:
  policy: {{version: 1, {policy}}}
observation-policies:
  final: {{version: 1, kind: one_shot}}
experiments:
  - name: main
    problem: sum
    datasets: [numbers]
    implementations: [{names}]
    execution-policy: policy
    observation-policy: final
    implementation-repetitions: 1
    measurement-repetitions: 1
    seed: 7
"
        );
        project.write("metewand.yaml", manifest);
        project.write("problem.yaml", CONTRACT);
        project.write("worker.py", include_str!("test_worker.py"));
        project.write("data.json", r#"{"values": [1, 2, 3]}"#);
        project.write("reference/result.json", r#"{"answer": 8}"#);
        project.write("reference/metrics.json", r#"{"absolute_error": 0}"#);
        project.write("schemas/any.json", format!(r#"{{{DIALECT}, "type": "object"}}"#));
        for (name, field) in [("result", "answer"), ("metrics", "absolute_error")] {
            let fields = format!(r#""properties": {{"{field}": {{"type": "integer"}}}}"#);
            let schema = format!(r#"{{{DIALECT}, {fields}, "required": ["{field}"]}}"#);
            project.write(&format!("schemas/{name}.json"), schema);
        }
        project
    }

    /// Sets how often the benchmark measures each solver.
    pub(crate) fn measuring(self, times: u32) -> Self {
        let key = "measurement-repetitions";
        self.edit("metewand.yaml", &format!("{key}: 1"), &format!("{key}: {times}"));
        self
    }

    /// Every request that the benchmark's workers have had so far, each with its worker's `pid`.
    pub(crate) fn requests(&self) -> Vec<Value> {
        let lines = self.read("../traces/requests");
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}
