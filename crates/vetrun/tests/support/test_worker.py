"""A worker for every role of the test benchmark. It misbehaves as its parameters say.

`misdeed` is one of the names below, done at the method that `at` names, by default `execute`.
With `once`, only the first worker to get there does it. An evaluator's misdeed travels in the
result, and a materializer's is its own parameter. Every request is noted in the file `requests`
of the folder that the first argument names.
"""

import hashlib
import json
import os
import sys
import time

TRACES = sys.argv[1]
READS = os.fdopen(int(os.environ.get("METEWAND_PROTOCOL_READ_FD", "0")), "rb")
WRITES = int(os.environ.get("METEWAND_PROTOCOL_WRITE_FD", "1"))
FRAMES = {
    "not_json": b"ready\n",
    "byte_order_mark": b'\xef\xbb\xbf{"id":"@","ok":true}\n',
    "duplicate_key": b'{"id":"@","id":"@","ok":true}\n',
    "unknown_field": b'{"id":"@","ok":true,"more":1}\n',
    "wrong_id": b'{"id":"other","ok":true}\n',
    "long_line": b" " * (1 << 20) + b'{"id":"@","ok":true}\n',
    "error": b'{"id":"@","ok":false,"error":{"code":"operation_failed","message":"no luck"}}\n',
}


def write(path, value):
    with open(path, "w") as file:
        json.dump(value, file)


def read(path):
    with open(path) as file:
        return json.load(file)


def entry(folder, name):
    with open(f"{folder}/{name}", "rb") as file:
        content = file.read()
    digest = hashlib.sha256(content).hexdigest()
    return {"path": name, "sha256": digest, "size_bytes": len(content), "media_type": "text/plain"}


def say(frame):
    while frame:
        frame = frame[os.write(WRITES, frame) :]


def due(method):
    """The misdeed for this method, if there is one."""
    if "misdeed" not in plan or plan.get("at", "execute") != method:
        return None
    if plan.get("once"):
        try:
            os.close(os.open(f"{TRACES}/once", os.O_CREAT | os.O_EXCL))
        except FileExistsError:
            return None
    return plan["misdeed"]


def misbehave(misdeed):
    """Does what is not particular to a method."""
    if misdeed == "crash":
        print("out of cheese", file=sys.stderr, flush=True)
        os._exit(3)
    if misdeed in ("hang_up", "half_line"):
        say(b'{"id":' * (misdeed == "half_line"))
        os.close(WRITES)
    if misdeed in ("silence", "hang_up", "half_line"):
        time.sleep(600)
    if misdeed == "sleep":
        time.sleep(plan["seconds"])
    if misdeed == "flood":
        for _ in range(64):
            os.write(2, b"e" * 65536)
            os.write(1 if WRITES != 1 else 2, b"o" * 65536)
    if misdeed == "change_dataset":
        write(f"{dataset}/data.json", {"values": [3, 2, 1]})
    if misdeed == "add_to_dataset":
        write(f"{dataset}/notes.json", {})
    if misdeed == "change_sources":
        with open(__file__, "a") as file:
            file.write("\n")
    if misdeed == "open_directory":
        os.chmod(".", 0o755)
    if misdeed == "python":
        exec(plan["code"], globals())  # noqa: S102 (a test says what to do)


def finish(folder, misdeed):
    """Writes one file beside a manifest, and gives the inventory."""
    write(f"{folder}/notes.json", {})
    files = [entry(folder, "notes.json")]
    if misdeed == "wrong_hash":
        files[0]["sha256"] = "0" * 64
    if misdeed == "wrong_size":
        files[0]["size_bytes"] += 1
    if misdeed == "extra_file":
        write(f"{folder}/extra.json", {})
    if misdeed == "empty_folder":
        os.mkdir(f"{folder}/empty")
    if misdeed in ("missing_file", "link"):
        os.replace(f"{folder}/notes.json", "notes.json")
    if misdeed == "link":
        os.symlink(os.path.abspath("notes.json"), f"{folder}/notes.json")
    return files


plan, statistics = {}, {}
for line in READS:
    request = json.loads(line)
    method, reply = request["method"], {"id": request["id"], "ok": True}
    with open(f"{TRACES}/requests", "a") as file:
        file.write(json.dumps({"pid": os.getpid(), **request}) + "\n")
    dataset = request.get("dataset_dir") or globals().get("dataset")
    if method == "prepare":
        plan, offset = request["implementation_parameters"], request["problem_parameters"]["offset"]
    elif method == "materialize":
        plan = {"at": method, **request["dataset_parameters"]}
    elif method == "evaluate":
        result = read(f"{request['result_dir']}/result.json")["data"]
        plan = result.get("evaluator", {})
    misdeed = due(method)
    if method == "hello":
        capabilities = ["one_shot"] * (request["role"] == "implementation")
        reply.update(protocol=1, worker_id=request["worker_id"], sdk=None)
        reply.update(capabilities=capabilities)
    elif method == "materialize":
        folder = request["output_dir"]
        write(f"{folder}/data.json", {"values": list(range(1, plan.get("count", 3) + 1))})
        files = [entry(folder, "data.json"), *finish(folder, misdeed)]
        manifest = {"schema_version": 1, "complete": True, "files": files}
        write(f"{folder}/dataset-manifest.json", manifest)
        reply.update(dataset={"manifest": "dataset-manifest.json"})
    elif method == "execute":
        folder = request["result_dir"]
        answer = sum(read(f"{dataset}/data.json")["values"]) + offset
        wrong = {"wrong_answer": answer + 1, "invalid_answer": -1, "wrong_type": "eight"}
        data = {"answer": wrong.get(misdeed, answer + plan.get("error", 0))}
        if plan.get("at") == "evaluate":
            data["evaluator"] = plan
        manifest = {"schema_version": 1, "data": data, "files": finish(folder, misdeed)}
        write(f"{folder}/result.json", manifest)
        reply.update(result={"manifest": "result.json"}, implementation_time_ns=None)
        reply.update(statistics=statistics)
    elif method == "evaluate":
        right = (
            sum(read(f"{dataset}/data.json")["values"]) + request["problem_parameters"]["offset"]
        )
        error = abs(result["answer"] - right)
        metrics = {"absolute_error": "none" if misdeed == "wrong_type" else error}
        write(request["metrics_path"], {"schema_version": 1, "data": metrics})
        verdict = "not_reached" if error else "reached"
        reply.update(verdict="invalid" if result["answer"] < 0 else verdict)
    misbehave(misdeed)
    frame = json.dumps(reply).encode() + b"\n"
    say(FRAMES.get(misdeed, frame).replace(b'"@"', json.dumps(request["id"]).encode()))
    if misdeed == "two_replies":
        say(frame)
    if method == "shutdown":
        break
