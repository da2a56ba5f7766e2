"""A SpellBench bot to start from. It plays out its hand, attacks, and never blocks."""

import json
import sys
from typing import Any

Json = dict[str, Any]
WORTH = {"play_land": 2, "cast_spell": 1}


def worth(candidate: Json) -> int:
    """How much the bot wants this move. Of equals it takes the first."""
    move = candidate["semantic"]
    return 1 if move.get("keep") or move.get("defender") else WORTH.get(move["kind"], 0)


def answer(request: Json) -> Json:
    if request["request_type"] == "hello":
        return {"response_type": "hello_ok", "bot": {"name": "mine", "version": "1"}}
    if request["request_type"] == "choose":
        # request["decision"]["observation"] has the board and this seat's hand.
        best = max(request["decision"]["candidates"], key=worth)
        selection = {"candidate_id": best["candidate_id"]}
        return {"response_type": "choice", "selection": selection}
    return {"response_type": "ack"}


for line in sys.stdin:
    request = json.loads(line)
    envelope = {"protocol": "spellbench/v2", "request_id": request["request_id"]}
    print(json.dumps(envelope | answer(request)), flush=True)
