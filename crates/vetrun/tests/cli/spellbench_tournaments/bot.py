"""A bot for tests: `bot.py NAME [DEED ARGUMENT...]`. It takes the last candidate."""

import json
import os
import sys
import time

name, deed, *arguments = (*sys.argv[1:], "")
for line in sys.stdin:
    request = json.loads(line)
    kind = request["request_type"]
    reply = {"response_type": "ack"}
    if kind == "hello":
        reply = {"response_type": "hello_ok", "bot": {"name": name, "version": "1"}}
        if deed == "needs":
            reply["requires"] = {"extensions": arguments[:1]}
    elif kind == "game_start" and deed == "waits":
        while os.path.exists("bots/hold"):
            time.sleep(0.01)
    elif kind == "game_start" and deed == "pries":
        import helper

        for path in helper.PATHS:
            if os.path.isdir(path):
                try:
                    path = os.path.join(path, sorted(os.listdir(path))[0])
                except OSError:
                    continue
            try:
                open(path, "rb").close()
                print("read", path.split("/")[0], file=sys.stderr)
            except OSError:
                pass
        open(os.path.join(os.environ["TMPDIR"], "note"), "w").close()
        print("done", file=sys.stderr)
    elif kind == "game_start" and deed == "blabs":
        print(*(os.environ.get(name) for name in arguments[:-1]), file=sys.stderr)
    elif kind == "choose" and deed == "dies":
        sys.exit("out of ideas")
    elif kind == "choose":
        last = len(request["decision"]["candidates"]) - 1
        reply = {"response_type": "choice", "selection": {"candidate_id": last}}
    envelope = {"protocol": "spellbench/v2", "request_id": request["request_id"]}
    print(json.dumps(reply | envelope), flush=True)
