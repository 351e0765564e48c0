"""The three front ends, driven alike."""

import json
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from subprocess import PIPE

from stage import RUN, Stage, chat
from wire import Json

# Enters some text, and returns once the second text has been shown.
Say = Callable[[str, str], None]
# Opens on a new session or on the saved one with this id.
FrontEnd = Callable[[Stage, str | None], AbstractContextManager[Say]]


@contextmanager
def unattended(on: Stage, session: str | None) -> Iterator[Say]:
    def say(text: str, until: str) -> None:
        with tempfile.TemporaryFile("w+") as task:
            task.write(text)
            task.seek(0)
            status, output = on.finish([*RUN, *(["--resume", session] if session else [])], 300, stdin=task)
        assert status is not None and until in output, f"exit {status}: {output[-300:]}"

    yield say


@contextmanager
def terminal(on: Stage, session: str | None) -> Iterator[Say]:
    with chat(on, "--approval", "full", *(["--resume", session] if session else [])) as screen:

        def say(text: str, until: str) -> None:
            screen.send(f"\x1b[200~{text}\x1b[201~\r", until)

        yield say


class Editor:
    def __init__(self, on: Stage) -> None:
        process = on.start(["acp", "--approval", "full"], stdin=PIPE, stderr=None)
        assert process.stdin and process.stdout
        self.input, self.output = process.stdin, process.stdout
        self.call("initialize", {"protocolVersion": 1})

    def call(self, method: str, params: Json) -> list[bytes]:
        """All that comes back, with the response last. Of any options on offer, the first is taken."""
        self.send({"id": "call", "method": method, "params": params})
        lines = []
        for line in self.output:
            lines.append(line)
            if b'"method":"session/update"' in line:
                continue
            message = json.loads(line)
            if "method" not in message:
                return lines
            chosen = message["params"]["options"][0]["optionId"]
            self.send({"id": message["id"], "result": {"outcome": {"outcome": "selected", "optionId": chosen}}})
        raise AssertionError("Crystal has gone")

    def send(self, message: Json) -> None:
        self.input.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
        self.input.flush()


@contextmanager
def editor(on: Stage, session: str | None) -> Iterator[Say]:
    client, place = Editor(on), {"cwd": str(on.workspace), "mcpServers": []}
    if session:
        client.call("session/load", {**place, "sessionId": session})
    else:
        session = json.loads(client.call("session/new", place)[-1])["result"]["sessionId"]

    def say(text: str, until: str) -> None:
        lines = client.call("session/prompt", {"sessionId": session, "prompt": [{"type": "text", "text": text}]})
        assert until.encode() in b"".join(lines), f"{until!r} never came; last came {b''.join(lines)[-600:]!r}"

    yield say
    client.input.close()
    on.process.wait()


FRONT_ENDS: dict[str, FrontEnd] = {"run": unattended, "chat": terminal, "acp": editor}
