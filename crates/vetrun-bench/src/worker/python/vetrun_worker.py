"""Speaks the worker protocol, so that a benchmark's own code is one function for each role.

It needs Python 3.9 and nothing else. Keep it beside your script, and list both in `sources`.
"""

from __future__ import annotations

import hashlib
import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO, Literal, NamedTuple

Object = dict[str, Any]
Verdict = Literal["invalid", "reached", "not_reached", "not_required"]


class Recipe(NamedTuple):
    """What a dataset is made from, and the folder for its files."""

    parameters: Object
    seed: int
    source_dir: Path
    output_dir: Path


class Task(NamedTuple):
    """What an implementation is to solve."""

    dataset_dir: Path
    problem_parameters: Object
    parameters: Object
    seed: int


class Output(NamedTuple):
    """For what a solver has beside its result: files, and figures such as its iterations."""

    result_dir: Path
    statistics: Object


class Answer(NamedTuple):
    """A result to judge, with the rules from the problem's contract."""

    dataset_dir: Path
    problem_parameters: Object
    semantics: Object
    result: Object
    result_dir: Path


Solve = Callable[[Output], Object]


def serve_materializer(materialize: Callable[[Recipe], None]) -> None:
    """Every file that `materialize` leaves in the output folder is part of the dataset."""

    def on_materialize(request: Object) -> Object:
        source, output = Path(request["source_dir"]), Path(request["output_dir"])
        materialize(Recipe(request["dataset_parameters"], request["dataset_seed"], source, output))
        _write(output / "dataset-manifest.json", complete=True, files=_inventory(output))
        return {"dataset": {"manifest": "dataset-manifest.json"}}

    _serve("dataset_materializer", [], {"materialize": on_materialize})


def serve_implementation(prepare: Callable[[Task], Solve]) -> None:
    """`prepare` reads the data and returns the function that solves.

    Keep all state between those two, and a reused process starts each slot clean.
    """
    prepared: list[Solve] = []

    def on_reset(_: Object) -> Object:
        prepared.clear()
        return {}

    def on_prepare(request: Object) -> Object:
        prepared.clear()
        task = Task(
            Path(request["dataset_dir"]),
            request["problem_parameters"],
            request["implementation_parameters"],
            request["implementation_seed"],
        )
        prepared.append(prepare(task))
        return {}

    def on_execute(request: Object) -> Object:
        if not prepared:
            raise _InvalidRequest("each `execute` needs a `prepare` of its own")
        solve, output = prepared.pop(), Output(Path(request["result_dir"]), {})
        started = time.perf_counter_ns()
        result = solve(output)
        elapsed = time.perf_counter_ns() - started
        _write(output.result_dir / "result.json", data=result, files=_inventory(output.result_dir))
        return {
            "result": {"manifest": "result.json"},
            "statistics": output.statistics,
            "implementation_time_ns": elapsed,
        }

    methods = {"prepare": on_prepare, "execute": on_execute, "reset": on_reset}
    _serve("implementation", ["one_shot"], methods)


def serve_evaluator(evaluate: Callable[[Answer], tuple[Verdict, Object]]) -> None:
    """`evaluate` returns its verdict and the metrics. It reads the result from `result.json`."""

    def on_evaluate(request: Object) -> Object:
        folder = Path(request["result_dir"])
        answer = Answer(
            Path(request["dataset_dir"]),
            request["problem_parameters"],
            request.get("problem_semantics", {}),
            json.loads((folder / "result.json").read_bytes())["data"],
            folder,
        )
        verdict, metrics = evaluate(answer)
        _write(Path(request["metrics_path"]), data=metrics)
        return {"verdict": verdict}

    _serve("problem_evaluator", ["problem_semantics"], {"evaluate": on_evaluate})


class _InvalidRequest(Exception):
    pass


_Method = Callable[[Object], Object]

# The fields of each request, beside `id` and `method`.
_PROBLEM: dict[str, type] = {
    "dataset_dir": str,
    "problem_contract_id": str,
    "problem_parameters": dict,
}
_FIELDS: dict[str, dict[str, type]] = {
    "hello": {"protocols": list, "role": str, "worker_id": str},
    "materialize": {
        "source_dir": str,
        "dataset_parameters": dict,
        "dataset_seed": int,
        "output_dir": str,
    },
    "prepare": {**_PROBLEM, "implementation_parameters": dict, "implementation_seed": int},
    "execute": {"result_dir": str},
    "evaluate": {**_PROBLEM, "result_dir": str, "metrics_path": str},
}


def _serve(role: str, capabilities: list[str], methods: dict[str, _Method]) -> None:
    def on_hello(request: Object) -> Object:
        if request["role"] != role or 1 not in request["protocols"]:
            raise _InvalidRequest(f"this worker is a {role} of protocol 1")
        return {
            "protocol": 1,
            "worker_id": request["worker_id"],
            "sdk": {"name": "vetrun-python", "version": "0.1.0"},
            "capabilities": capabilities,
        }

    methods = {**methods, "hello": on_hello, "shutdown": lambda _: {}}
    requests, replies = _streams()
    for line in requests:
        request = json.loads(line)
        replies.write(_reply(request, methods))
        replies.flush()
        if request["method"] == "shutdown":
            return


def _streams() -> tuple[BinaryIO, BinaryIO]:
    if "METEWAND_PROTOCOL_READ_FD" in os.environ:
        reads = int(os.environ["METEWAND_PROTOCOL_READ_FD"])
        writes = int(os.environ["METEWAND_PROTOCOL_WRITE_FD"])
    else:
        # Over stdio, whatever the benchmark prints must go to the log and not among the replies.
        reads, writes = 0, os.dup(1)
        os.dup2(2, 1)
    return open(reads, "rb"), open(writes, "wb")


def _reply(request: Object, methods: dict[str, _Method]) -> bytes:
    name = request["method"]
    types = {key: type(value) for key, value in request.items() if key != "problem_semantics"}
    try:
        if name not in methods or types != {"id": str, "method": str, **_FIELDS.get(name, {})}:
            raise _InvalidRequest(f"this worker takes no such `{name}` request")
        return _encode({"id": request["id"], "ok": True, **methods[name](request)})
    except _InvalidRequest as error:
        failure = {"code": "invalid_request", "message": str(error)}
    except Exception as error:  # noqa: BLE001 (whatever the benchmark raises, the runner must hear)
        sys.excepthook(type(error), error, error.__traceback__)
        # This cut only keeps the line within its limit. The runner masks secrets, and keeps less.
        failure = {"code": "operation_failed", "message": repr(error)[:65536]}
    return _encode({"id": request["id"], "ok": False, "error": failure})


def _encode(value: Object) -> bytes:
    text = json.dumps(value, allow_nan=False, sort_keys=True, separators=(",", ":"))
    return text.encode() + b"\n"


def _write(path: Path, **fields: object) -> None:
    path.write_bytes(_encode({"schema_version": 1, **fields}))


def _inventory(folder: Path) -> list[Object]:
    def entry(path: Path) -> Object:
        digest = hashlib.sha256()
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
        known = {".json": "application/json", ".csv": "text/csv", ".txt": "text/plain"}
        return {
            "path": path.relative_to(folder).as_posix(),
            "sha256": digest.hexdigest(),
            "size_bytes": path.stat().st_size,
            "media_type": known.get(path.suffix, "application/octet-stream"),
        }

    paths = (Path(below, name) for below, _, names in os.walk(folder) for name in names)
    return [entry(path) for path in sorted(paths)]
