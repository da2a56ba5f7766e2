"""The system Ax = b, and the little linear algebra that it needs."""

import math
from collections.abc import Sequence
from operator import mul
from pathlib import Path

Vector = Sequence[float]


class System:
    def __init__(self, dataset_dir: Path) -> None:
        text = (dataset_dir / "system.txt").read_text()
        lines = [[float(word) for word in line.split()] for line in text.splitlines()]
        self.rows = [line[:-1] for line in lines]
        self.columns = list(zip(*self.rows))
        self.targets = [line[-1] for line in lines]


def dot(one: Vector, other: Vector) -> float:
    return sum(map(mul, one, other), 0.0)


def norm(vector: Vector) -> float:
    return math.sqrt(dot(vector, vector))


def product(rows: Sequence[Vector], vector: Vector) -> Vector:
    return [dot(row, vector) for row in rows]


def add(vector: Vector, scale: float, step: Vector) -> Vector:
    return [value + scale * change for value, change in zip(vector, step)]
