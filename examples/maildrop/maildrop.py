"""A pincer channel made of files, for scripts, cron jobs and synced folders.

A file in <dir>/in/<name>/ is a message from <name>, and is deleted once pincer
has stored it. Answers appear in <dir>/out/<name>/. Names that start with a dot
are passed over, so write under such a name and then rename.
"""

import base64
import json
import os
import queue
import re
import sys
import threading
import time
from pathlib import Path

SELF = "@pincer"  # no folder can be taken for it
SENDER = re.compile(r"[a-z][a-z0-9_-]*")
MAX_BYTES = 256 * 1024
POLL_SECONDS = 0.25
METHOD_NOT_FOUND, INVALID_PARAMS = -32601, -32602

output = threading.Lock()
answers = queue.Queue()
root = None


def write(**message):
    with output:
        print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def set_aside(path, reason):
    print(f"{path} is set aside: {reason}", file=sys.stderr)
    path.replace(path.with_name(f".refused-{path.name}"))


def offer(path):
    """Hands one file to pincer. Returns False if it must be offered again."""
    stat = path.stat()
    if stat.st_size > MAX_BYTES:
        set_aside(path, f"it has more than {MAX_BYTES} bytes")
        return True
    message = {
        "id": f"{stat.st_ino}-{stat.st_ctime_ns}",  # the same if it is offered again
        "sender": {"id": path.parent.name},
        "text": path.read_text(encoding="utf-8-sig", errors="replace").strip(),
    }
    write(id=message["id"], method="receive", params={"messages": [message]})
    error = answers.get().get("error")
    if not error:
        if path.stat().st_ctime_ns == stat.st_ctime_ns:  # or a new message has taken its name
            path.unlink()
    elif error["code"] == INVALID_PARAMS:
        set_aside(path, error["message"])
    else:
        return False
    return True


def waiting():
    for path in sorted((root / "in").glob("*/[!.]*")):
        if SENDER.fullmatch(path.parent.name) and path.is_file() and not path.is_symlink():
            yield path


def watch():
    while True:
        try:
            for path in waiting():
                if not offer(path):
                    break
                time.sleep(0.01)  # a backlog must not count as a flood
        except FileNotFoundError:
            pass  # its writer took it back
        except OSError as error:
            write(method="disconnected", params={"message": str(error), "remedy": "let the gateway's user read and delete it"})
            return
        time.sleep(POLL_SECONDS)


def connect(params):
    global root
    root = Path(params["settings"]["dir"]).expanduser()
    if not root.is_absolute():
        raise ValueError("settings.dir must be an absolute path, or start with ~/")
    for folder in (root, root / "in", root / "out"):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    write(method="connected", params={"id": SELF})
    if not params["sendOnly"]:
        threading.Thread(target=watch, daemon=True).start()


def send(params):
    name, data = "message.txt", params["text"].encode() + b"\n"
    if file := params.get("file"):
        name, data = re.sub(r"[^\w.-]", "_", file["name"])[-50:], base64.b64decode(file["data"] or "")
    folder = root / "out" / params["to"]["user"]
    folder.mkdir(exist_ok=True)
    with open(folder / ".draft", "wb") as draft:
        draft.write(data)
        draft.flush()
        os.fsync(draft.fileno())
    (folder / ".draft").replace(folder / f"{time.time_ns()}-{name}")


METHODS = {"initialize": lambda _: {"protocol": 1}, "connect": connect, "send": send}

for line in sys.stdin.buffer:
    request = json.loads(line)
    if "method" not in request:
        answers.put(request)
    elif request["method"] not in METHODS:  # which is answer enough for ping and shutdown
        write(id=request["id"], error={"code": METHOD_NOT_FOUND, "message": "no such method"})
    else:
        try:
            write(id=request["id"], result=METHODS[request["method"]](request["params"]))
        except (OSError, TypeError, ValueError) as error:
            kind = "temporary" if isinstance(error, OSError) else "permanent"
            write(id=request["id"], error={"code": 1, "message": str(error), "data": {"kind": kind, "remedy": "check settings.dir"}})
os._exit(0)  # the watcher may be in the middle of a write
