"""A bot that takes the last candidate, but for the misdeed that its argument names."""

import json
import os
import signal
import sys
import time

misdeed = sys.argv[1]


def say(request_id, response_type, **fields):
    envelope = {"protocol": "spellbench/v2", "request_id": request_id}
    print(json.dumps({**envelope, "response_type": response_type, **fields}), flush=True)


def choose(request_id, decision):
    last = decision["candidates"][-1]
    selection = {"candidate_id": last["candidate_id"]}
    if misdeed == "babbles":
        os.write(1, b"thinking \xff\x1b[2J\n")
    elif misdeed == "floods":
        while True:
            os.write(1, b"x" * 65536)
    elif misdeed == "crashes":
        sys.exit("out of ideas")
    elif misdeed == "hangs_up":
        os.close(1)
        time.sleep(1000)
    elif misdeed == "hangs":
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        time.sleep(1000)
    elif misdeed == "dawdles":
        time.sleep(0.4)
    elif misdeed == "gives_up":
        return say(request_id, "error", error={"code": "internal_error", "message": "no"})
    elif misdeed == "acks":
        return say(request_id, "ack")
    elif misdeed == "misnumbers":
        request_id = "r-99"
    elif misdeed == "complains":
        sys.stderr.write("a line of a long log\n" * 20000)
    selection |= {
        "echoes": {"seat_step": decision["seat_step"], "semantic_echo": last["semantic"], "x": 1},
        "floats": {"confidence": 0.5},
        "quotes": {"candidate_id": "0"},
        "overshoots": {"candidate_id": 9},
        "undershoots": {"candidate_id": -1},
        "misquotes_step": {"seat_step": None},
        "misquotes_pick": {"semantic_echo": {"kind": "pass"}},
    }.get(misdeed, {})
    say(request_id, "choice", selection=selection)


for line in sys.stdin:
    request = json.loads(line)
    kind, request_id = request["request_type"], request["request_id"]
    if misdeed == "miscodes" and request["protocol"] != "spellbench/v2":
        say(request_id, "error", error={"code": "internal_error", "message": "what?"})
    elif kind == "hello":
        say(request_id, "hello_ok", bot={"name": misdeed, "version": "1"})
    elif kind == "choose":
        choose(request_id, request["decision"])
    elif kind == "game_start" and misdeed == "refuses":
        say(request_id, "error", error={"code": "no_such_code", "message": "no"})
    elif kind == "game_over" and misdeed == "sulks":
        sys.exit(1)
    else:
        say(request_id, "ack")
    if kind == "game_start" and misdeed == "never_reads":
        for count in range(2, 600):
            say(f"r-{count}", "choice", selection={"candidate_id": 0})
        time.sleep(1000)
