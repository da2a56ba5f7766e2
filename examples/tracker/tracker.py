"""A small issue tracker with an MCP server: tracker.py create | serve | dump | delete"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

Json = dict[str, Any]

# Attempts run side by side, so each has its own tracker.
STATE = Path(tempfile.gettempdir(), f"tracker-{os.environ['VETRUN_ATTEMPT_ID']}.json")

TOOLS = [
    {
        "name": "list_issues",
        "description": "Lists the issues, or only those in one state.",
        "inputSchema": {
            "type": "object",
            "properties": {"state": {"type": "string", "enum": ["open", "closed"]}},
        },
    },
    {
        "name": "close_issue",
        "description": "Closes an open issue, and says why.",
        "inputSchema": {
            "type": "object",
            "properties": {"id": {"type": "integer"}, "reason": {"type": "string"}},
            "required": ["id", "reason"],
        },
    },
]


def reply(text: str, *, is_error: bool = False) -> Json:
    return {"content": [{"type": "text", "text": text}], "isError": is_error}


def call(tool: str, args: Json) -> Json:
    issues = json.loads(STATE.read_text())
    if tool == "list_issues":
        return reply(json.dumps([i for i in issues if args.get("state") in (None, i["state"])]))
    if tool != "close_issue":
        return reply(f"There is no tool {tool}.", is_error=True)
    for issue in issues:
        if issue["id"] == args.get("id") and issue["state"] == "open":
            issue.update(state="closed", reason=args.get("reason"))
            STATE.write_text(json.dumps(issues))
            return reply(f"Closed {issue['id']}.")
    return reply(f"No open issue has the id {args.get('id')!r}.", is_error=True)


def answer(method: str, params: Json) -> Json:
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "tracker", "version": "1"}}
        return {"result": {"protocolVersion": params["protocolVersion"], **about}}
    if method == "tools/list":
        return {"result": {"tools": TOOLS}}
    if method == "tools/call":
        return {"result": call(params["name"], params.get("arguments", {}))}
    if method == "ping":
        return {"result": {}}
    return {"error": {"code": -32601, "message": f"{method} is not offered"}}


def serve() -> None:
    for line in sys.stdin:
        message = json.loads(line)
        if "id" in message and "method" in message:
            response = answer(message["method"], message.get("params", {}))
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **response}), flush=True)


def main(command: str) -> None:
    if command == "create":
        shutil.copyfile(Path(__file__).with_name("issues.json"), STATE)
    elif command == "serve":
        serve()
    elif command == "dump":
        print(STATE.read_text())
    elif command == "delete":
        STATE.unlink(missing_ok=True)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(*sys.argv[1:])
