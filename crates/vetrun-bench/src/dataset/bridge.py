"""Exports one pinned dataset through Datamonger's public client, and writes what it verified.

The one argument is a `datamonger-acquisition-request`. The receipt is a
`datamonger-acquisition-response`. Datamonger's cache is only ever read through its client.
"""

import json
import sys
from collections.abc import Mapping
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

CHUNK_BYTES = 1 << 20


def export(cached: Path, target: Path, size: int) -> None:
    """Copies at most `size` bytes. The caller hashes the copy."""
    with cached.open("rb") as source, target.open("xb") as copy:
        while chunk := source.read(min(size, CHUNK_BYTES)):
            size -= copy.write(chunk)


def acquire(request: Mapping[str, Any]) -> dict[str, Any]:
    client = import_module("datamonger")
    selector = request["selector"]
    # Every call gets every pin, so that no default or project file of Datamonger's has a say.
    pins = {
        **selector["dataset"],
        "registry": client.Registry(**selector["registry"]),
        "cache_dir": request["cache_dir"],
        "offline": request["offline"],
    }
    info = client.data_info(**pins)
    total = sum(artifact["size"] for artifact in info.artifacts)
    if total > request["max_bytes"]:
        raise ValueError(
            f"the dataset has {total} bytes, over `max-bytes` of {request['max_bytes']}"
        )

    output = Path(request["output_dir"])
    (output / "artifacts").mkdir()
    artifacts = []
    for artifact in info.artifacts:
        name = artifact["name"]
        if "/" in name or name.startswith("."):
            raise ValueError(f"the artifact name {name!r} is not a plain one")
        path = f"artifacts/{name}"
        export(client.fetch_artifact(**pins, artifact=name), output / path, artifact["size"])
        facts = {key: artifact[key] for key in ("name", "sha256", "format", "compression")}
        artifacts.append({**facts, "path": path, "size_bytes": artifact["size"]})

    verification, form, digest = "artifact", None, None
    if selector["verification"] == "decoded":
        found = client.fetch_data(**pins, verify_decoded=True, return_info=True).info
        verification, form, digest = (
            found.verification,
            found.canonical_form,
            found.canonical_digest,
        )
    return {
        "version": 1,
        "dataset_id": info.dataset_id,
        "dataset_version": info.version,
        "registry": {
            **selector["registry"],
            "release": info.registry_release,
            "index_sha256": info.registry_index_sha256,
        },
        "representation": info.representation,
        "artifacts": artifacts,
        "verification": verification,
        "canonical_form": form,
        "canonical_digest": digest,
        "client": {"name": "datamonger-python", "version": metadata.version("datamonger")},
    }


def main() -> None:
    # A traceback would only show this script, and the last line says what is wrong.
    sys.excepthook = lambda kind, error, _: print(f"{kind.__name__}: {error}", file=sys.stderr)
    request = json.loads(sys.argv[1])
    Path(request["receipt_path"]).write_text(json.dumps(acquire(request)), encoding="utf-8")


if __name__ == "__main__":
    main()
