"""Stands before a sound engine, and spoils its scoring game as the deck of p0 says.

Its arguments are the faults, with commas between them, and the sound engine's command.
"""

import json
import os
import subprocess
import sys
import time

faults = sys.argv[1].split(",")
engine = subprocess.Popen(sys.argv[2:], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
fault = None
first_hand = []


def spoil_decision(reply):
    decision = reply["seat_decision"]
    observation = decision["observation"]
    own, other = observation["players"]
    if reply["step"] == 0:
        first_hand.extend(own["hand"])
    if reply["step"] != 2:
        return
    if fault == "V1":
        del decision["candidates"][0]["display_text"]
    elif fault == "V2":
        observation["viewer"] = "p1"
    elif fault == "V3":
        decision["seat_step"] += 1
    elif fault == "V4":
        decision["candidates"][1]["semantic"]["source"]["card_name"] = "Island"
    elif fault == "V5":
        other["hand"] = []
    elif fault == "V6":
        other["battlefield"][0]["face_down"] = True
    elif fault == "V7":
        own["battlefield"][0]["object_id"] = first_hand[0]["object_id"]
    elif fault == "V8":
        decision["extensions"]["x_secret"] = 1
    elif fault == "V9":
        decision["context"]["kind"] = "choice"
    elif fault == "V10":
        reply["provenance"]["engine_version"] = "other"
    elif fault == "surplus":
        reply["x_note"] = 1
    elif fault == "skips":
        reply["step"] = 3
    elif fault == "strays":
        reply["game_id"] = "g-other"
    elif fault == "floats":
        decision["extensions"]["x_odds"] = 0.5
    elif fault == "errs":
        for key in ["game_id", "step", "seat_decision", "provenance"]:
            del reply[key]
        reply.update(response_type="error", error={"code": "unsupported_rule", "message": "no"})
    elif fault == "dies":
        sys.exit("a bug")
    elif fault == "hangs":
        time.sleep(1000)
    while fault == "floods":
        os.write(1, b"x" * 65536)


def spoil_terminal(reply):
    changes = {
        "miscounts": {"decision_count": 3},
        "imitates": {"reason": " \uff26or feit:timeout"},
        "forfeits": {"classification": "forfeit"},
        "contradicts": {"winner": "p0", "outcome": "p1_win"},
        "gorge": {"x_gorge": {"autopay_fallbacks": 2}},
    }
    reply.update(changes.get(fault, {}))


for line in sys.stdin.buffer:
    for name in faults:
        if f'"catalog_id":"{name}"'.encode() in line:
            fault, line = name, line.replace(f'_id":"{name}"'.encode(), b'_id":"Burn"')
    engine.stdin.write(line)
    engine.stdin.flush()
    reply = json.loads(engine.stdout.readline())
    if reply["response_type"] == "hello_ok":
        burn = next(deck for deck in reply["catalog"] if deck["catalog_id"] == "Burn")
        reply["catalog"] += [{**burn, "catalog_id": name, "name": name} for name in faults]
    elif reply["response_type"] == "decision":
        spoil_decision(reply)
    elif reply["response_type"] == "terminal":
        spoil_terminal(reply)
    elif reply["error"]["code"] in faults:
        reply["error"]["code"] = "unsupported_request"
    # Any layout is allowed, and the digest must not depend on it.
    print(json.dumps(dict(reversed(reply.items()))), end="\r\n", flush=True)
