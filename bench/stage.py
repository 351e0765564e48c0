"""Crystal on a pty or in a pipe, in a throwaway home and workspace, against a scripted model on loopback."""

import json
import os
import pty
import select
import subprocess
import tempfile
import termios
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

BINARY = Path(os.environ.get("CRYSTAL_BIN", "target/release/crystal")).resolve()


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: Sequence[tuple[str, Mapping[str, object]]] = ()
    piece: int = 64  # characters in each delta
    pause: float = 0.0  # seconds between deltas

    def events(self, prompt_tokens: int) -> list[bytes]:
        deltas: list[dict[str, object]] = [
            {"content": self.text[at : at + self.piece]} for at in range(0, len(self.text), self.piece)
        ]
        for index, (name, arguments) in enumerate(self.calls):
            function = {"name": name, "arguments": json.dumps(arguments)}
            deltas.append({"tool_calls": [{"index": index, "id": f"call_{time.monotonic_ns()}", "function": function}]})
        chunks: list[dict[str, object]] = [{"choices": [{"delta": delta}]} for delta in deltas]
        usage = {"prompt_tokens": prompt_tokens, "completion_tokens": len(json.dumps([self.text, self.calls])) // 4}
        chunks.append({"choices": [{"delta": {}, "finish_reason": "stop"}], "usage": usage})
        return [f"data: {data}\n\n".encode() for data in [*map(json.dumps, chunks), "[DONE]"]]


@dataclass(frozen=True)
class Stage:
    workspace: Path
    environment: dict[str, str]

    @property
    def sessions(self) -> Path:
        return Path(self.environment["HOME"]) / ".crystal/sessions"

    def start(self, *arguments: str) -> "subprocess.Popen[bytes]":
        return subprocess.Popen([BINARY, *arguments], cwd=self.workspace, env=self.environment, stdout=subprocess.DEVNULL)

    def run(self, *arguments: str) -> float:
        """Milliseconds from launch to a clean exit."""
        began = time.perf_counter()
        assert self.start(*arguments).wait() == 0
        return (time.perf_counter() - began) * 1000


# Answers the body of a request.
Script = Callable[[bytes], Reply]
RUN = ("run", "--workspace-trust", "off", "--approval", "full", "--model-calls", "unlimited", "--tool-calls", "unlimited")


def peak_megabytes(process: int) -> float:
    return int(Path(f"/proc/{process}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


@contextmanager
def stage(replies: Sequence[Reply] | Script, window: int = 200_000, **config: object) -> Iterator[Stage]:
    """The model follows a script, or gives these replies in order and then repeats the last."""
    queue = iter(() if callable(replies) else replies)

    class Model(BaseHTTPRequestHandler):
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            request = self.rfile.read(int(self.headers["Content-Length"]))
            reply = replies(request) if callable(replies) else next(queue, replies[-1])
            events = reply.events(len(request) // 4)
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            with suppress(OSError):
                for event in events if reply.pause else [b"".join(events)]:
                    self.wfile.write(event)
                    time.sleep(reply.pause)

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as server, tempfile.TemporaryDirectory() as folder:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        home = Path(folder).resolve()
        settings, workspace = home / ".crystal", home / "project"
        settings.mkdir()
        workspace.mkdir()
        models = {"scripted": {"contextWindow": window}}
        provider = {"protocol": "openai", "baseUri": f"http://127.0.0.1:{server.server_port}/v1", "models": models}
        (settings / "providers.json").write_text(json.dumps({"local": provider}))
        choices = {"provider": "local", "model": "scripted", "workspaceTrust": False, **config}
        (settings / "config.json").write_text(json.dumps(choices))
        environment = {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8", "TERM": "xterm-256color"}
        yield Stage(workspace, environment | {"COLORTERM": "truecolor"})
        server.shutdown()


class Chat:
    def __init__(self, process: int, terminal: int) -> None:
        self.process, self.terminal = process, terminal
        self.drawn = bytearray()

    def send(self, text: str, until: str) -> float:
        """Milliseconds from the first byte of `text` until `until` is drawn."""
        began, unsent, wanted = time.perf_counter(), memoryview(text.encode()), until.encode()
        searched = len(self.drawn)
        while self.drawn.find(wanted, searched) < 0:
            searched = max(searched, len(self.drawn) - len(wanted))
            readable, writable, _ = select.select([self.terminal], [self.terminal] if unsent else [], [], 60)
            assert readable or writable, f"{until!r} was never drawn; last came {self.drawn[-600:]!r}"
            if writable:
                unsent = unsent[os.write(self.terminal, unsent[:65536]) :]
            if readable:
                self.drawn += os.read(self.terminal, 65536)
        return (time.perf_counter() - began) * 1000

    def watch(self, seconds: float) -> None:
        deadline = time.perf_counter() + seconds
        while (left := deadline - time.perf_counter()) > 0:
            if select.select([self.terminal], [], [], left)[0]:
                self.drawn += os.read(self.terminal, 65536)


@contextmanager
def chat(on: Stage, columns: int = 120, rows: int = 40, ready: str = "CTX") -> Iterator[Chat]:
    process, terminal = pty.fork()
    if process == 0:
        termios.tcsetwinsize(0, (rows, columns))
        os.chdir(on.workspace)
        os.execve(BINARY, [str(BINARY)], on.environment)
    os.set_blocking(terminal, False)
    try:
        screen = Chat(process, terminal)
        screen.send("", until=ready)
        yield screen
    finally:
        os.close(terminal)
        os.waitpid(process, 0)
