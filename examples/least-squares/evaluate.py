"""Judges coefficients by the gradient of the squared residual, which is zero at the optimum."""

from system import System, add, norm, product
from vetrun_worker import Answer, Object, Verdict, serve_evaluator


def evaluate(answer: Answer) -> tuple[Verdict, Object]:
    system, coefficients = System(answer.dataset_dir), answer.result["coefficients"]
    if len(coefficients) != len(system.columns):
        return "invalid", {}
    residual = add(system.targets, -1, product(system.rows, coefficients))
    at_zero = norm(product(system.columns, system.targets))
    gradient = norm(product(system.columns, residual)) / at_zero
    metrics = {"residual_norm": norm(residual), "relative_gradient": gradient}
    target = answer.semantics["one_shot_completion"]["relative_gradient"]
    return "reached" if gradient <= target else "not_reached", metrics


serve_evaluator(evaluate)
