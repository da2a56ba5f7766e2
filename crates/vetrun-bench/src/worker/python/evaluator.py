"""Judges a result from the data alone, and trusts nothing that the solver says of itself."""

from vetrun_worker import Answer, Object, Verdict, serve_evaluator


def evaluate(answer: Answer) -> tuple[Verdict, Object]:
    # Compute the metrics from `answer.result` and the files in `answer.dataset_dir`. The verdict is
    # "invalid", "reached" or "not_reached" by the rules in `answer.semantics`, or "not_required"
    # for a valid result where there is no target.
    raise NotImplementedError("write the evaluator, and return its verdict and its metrics")


serve_evaluator(evaluate)
