"""Conjugate gradients on the normal equations, which are never formed (CGLS)."""

from system import System, Vector, add, dot, product
from vetrun_worker import Object, Output, Solve, Task, serve_implementation


def prepare(task: Task) -> Solve:
    system = System(task.dataset_dir)

    def solve(output: Output) -> Object:
        coefficients: Vector = [0.0] * len(system.columns)
        residual: Vector = system.targets
        direction = product(system.columns, residual)
        squared = dot(direction, direction)
        enough = squared * task.parameters["tolerance"] ** 2
        iterations = 0
        while squared > enough and iterations < 10 * len(coefficients):
            image = product(system.rows, direction)
            step = squared / dot(image, image)
            coefficients = add(coefficients, step, direction)
            residual = add(residual, -step, image)
            gradient = product(system.columns, residual)
            before, squared = squared, dot(gradient, gradient)
            direction = add(gradient, squared / before, direction)
            iterations += 1
        output.statistics["iterations"] = iterations
        return {"coefficients": coefficients}

    return solve


serve_implementation(prepare)
