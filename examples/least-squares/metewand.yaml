# Least squares by conjugate gradients in Python, and by QR in C. It needs `python3` and `cc`.
#
#   vetrun run examples/least-squares/metewand.yaml
version: 1
name: least-squares

environments:
  local: { kind: local }

datasets:
  gaussian:
    runner: python
    entrypoint: generate.py
    sources: [generate.py, vetrun_worker.py]
    environment: local
    output-schema: &files { type: object }
    parameters:
      rows: { type: integer, minimum: 1, default: 200 }
      columns: { type: integer, minimum: 1, default: 20 }

problems:
  least-squares:
    family: regression
    dataset-schemas: [*files]
    result:
      coefficients: { type: array, items: number }
    metrics:
      # An invalid result has neither.
      residual_norm: { type: number, optional: true }
      relative_gradient: { type: number, optional: true }
    allowed-timing-scopes: [prepare_and_execute, execute_only]
    semantics:
      preprocessing: { untimed: reading the system into memory }
      validity: { coefficients: one for each column }
      one_shot_completion: { relative_gradient: 1.0e-8 }
    # `vetrun as metewand check --workers` holds the evaluator to this.
    reference-cases:
      - dataset: reference/line
        result: { coefficients: [1, 2] }
        expected-metrics: { residual_norm: 2, relative_gradient: 0 }
      - dataset: reference/line
        result: { coefficients: [1] }
        expected-metrics: {}
        expected-verdict: invalid
    evaluator:
      runner: python
      entrypoint: evaluate.py
      sources: [evaluate.py, system.py, vetrun_worker.py]
      environment: local

implementations:
  python-cg:
    runner: python
    entrypoint: conjugate_gradients.py
    sources: [conjugate_gradients.py, system.py, vetrun_worker.py]
    environment: local
    problem-contracts: [least-squares]
    capabilities: [one_shot]
    parameters:
      tolerance: { type: number, exclusiveMinimum: 0, default: 1.0e-10 }
  c-qr:
    # It is compiled as the worker starts, which is outside the timed scope.
    runner: command
    program: sh
    args: [-c, 'cc -O2 -o solver "$0" -lm && exec ./solver', "{sources}/householder.c"]
    sources: [householder.c]
    environment: local
    problem-contracts: [least-squares]
    capabilities: [one_shot]

execution-policies:
  warm:
    version: 1
    timing-scope: execute_only
    timeout: 1min
    worker-reuse: true
    warmup-runs: 1

experiments:
  - name: tall
    problem: least-squares
    datasets: [gaussian]
    implementations: [python-cg, c-qr]
    execution-policy: warm
    measurement-repetitions: 10
    seed: 1
