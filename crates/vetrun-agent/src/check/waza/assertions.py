"""Prints, for each of a `code` grader's expressions, its truth or the error that it raised."""

import builtins
import json
import re
import sys

ALLOWED = ["len", "any", "all", "str", "int", "float", "bool", "list", "dict"]


def truth(expression: str, facts: dict[str, object]) -> object:
    functions = {name: getattr(builtins, name) for name in ALLOWED}
    scope = {**facts, **functions, "re": re, "__builtins__": {}}
    try:
        return bool(eval(expression, scope))
    except Exception as error:  # noqa: BLE001
        return repr(error)


def main() -> None:
    expressions, facts = json.load(sys.stdin.buffer)
    print(json.dumps([truth(expression, facts) for expression in expressions]))


main()
