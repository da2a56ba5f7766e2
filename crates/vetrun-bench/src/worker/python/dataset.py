"""Builds a dataset. The same parameters and seed must always give the same bytes."""

import json
import random

from vetrun_worker import Recipe, serve_materializer


def materialize(recipe: Recipe) -> None:
    generator = random.Random(recipe.seed)
    values = [generator.random() for _ in range(recipe.parameters.get("count", 100))]
    (recipe.output_dir / "data.json").write_text(json.dumps({"values": values}))


serve_materializer(materialize)
