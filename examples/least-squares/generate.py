"""A random system with a little noise. A line holds one row, and then that row's target."""

import random

from vetrun_worker import Recipe, serve_materializer


def materialize(recipe: Recipe) -> None:
    normal = random.Random(recipe.seed).gauss
    truth = [normal(0, 1) for _ in range(recipe.parameters["columns"])]
    with (recipe.output_dir / "system.txt").open("w") as file:
        for _ in range(recipe.parameters["rows"]):
            row = [normal(0, 1) for _ in truth]
            target = sum(a * x for a, x in zip(row, truth)) + normal(0, 0.1)
            print(*row, target, file=file)


serve_materializer(materialize)
