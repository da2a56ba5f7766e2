# Each form that Metewand 0.3.0 fills in or writes out before it hashes.
version: 1
name: short-forms
environments:
  host: {kind: local}
  managed: {kind: uv, project: ., lockfile: uv.lock, groups: [b, a, b], extras: []}
datasets:
  drawn:
    function: loop.py:draw
    sources: [dataset.json, data]
    source: {url: "http://127.0.0.1/source", sha256: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}
    parameters: {rows: {type: integer, grid: [1_000, 0x10]}}
problems:
  sum:
    parameters:
      weights: {type: array, items: {type: number, minimum: 0.0}, default: [1.0, 2.5e-7]}
      mode: {type: string, enum: [yes, no], grid: [yes, no]}
    result: {answer: integer}
    metrics: {error: {type: number, optional: true}}
    semantics: {validity: {exact: true}}
    instrumented-scopes: {inner: {clock-origin: a, included-work: b, excluded-preparation: c}}
    reference-cases:
      - {dataset: data, result: {answer: 6}, expected-metrics: {error: 0}, expected-verdict: reached}
    evaluator: {function: loop.py:judge}
implementations:
  called: {function: loop.py:solve, environment: managed}
  started:
    runner: julia
    entrypoint: loop.py
    sources: ["*.py", "data/**"]
    protocol-transport: stdio
    problem-contracts: [sum]
    capabilities: [one_shot, fresh_sequence]
    parameter-schema: {$ref: dataset.json}
experiments:
  - name: main
    problem: sum
    datasets: [drawn]
    implementations: [started, called]
    seed: 7
    implementation-parameters: {started: {b: null, a: {grid: [1, {x: []}]}}}
    cases: [{name: all}, {name: small, dataset-parameters: {drawn: {rows: 3}}}]
