"""Solves the problem. The result must fit the problem's result schema."""

from vetrun_worker import Object, Output, Solve, Task, serve_implementation


def prepare(task: Task) -> Solve:
    # Read the files in `task.dataset_dir` here. Take any randomness from `task.seed`.

    def solve(output: Output) -> Object:
        raise NotImplementedError("write the solver, and return its result as a dict")

    return solve


serve_implementation(prepare)
