"""The scripted model server of every benchmark: on loopback, and as strict as a hosted one.

It refuses an unpaired tool call or a prompt over the window, reports usage, and simulates a prefix cache.
"""

import hashlib
import json
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self

from wire import MODEL, PROTOCOLS, Item, Reply, Request, Stream

Script = Callable[[Request], Reply]


def in_order(*steps: Reply | Script) -> Script:
    """Takes these steps in turn, and then repeats the last."""
    queue = iter(steps)

    def script(request: Request) -> Reply:
        step = next(queue, steps[-1])
        return step(request) if callable(step) else step

    return script


def error(status: int, message: str, code: str = "invalid_request_error", **headers: str) -> Reply:
    kind = "invalid_request_error" if status == 400 else code
    body = json.dumps({"type": "error", "error": {"type": kind, "code": code, "message": message}})
    return Reply(status=status, raw=body.encode(), headers={name.replace("_", "-"): it for name, it in headers.items()})


def count_tokens(text: str, characters_per_token: float = 4) -> int:
    """ASCII at a fixed density, and one token for any other character."""
    plain = len(text.encode("ascii", "ignore"))
    return int(plain / characters_per_token) + len(text) - plain


def _unpaired(items: list[Item]) -> str | None:
    """The id of a call with no result before the next user text, or of a result with no call."""
    waiting = []
    for item in items:
        if item.kind == "call":
            waiting.append(item.id)
        elif item.kind == "result":
            if item.id not in waiting:
                return item.id
            waiting.remove(item.id)
        elif item.kind == "user" and waiting:
            break
    return waiting[0] if waiting else None


def _overflow(request: Request, window: int) -> Reply:
    if request.protocol == "anthropic":
        return error(400, f"prompt is too long: {request.tokens} tokens > {window} maximum")
    limit = f"This model's maximum context length is {window} tokens."
    used = f"However, your messages resulted in {request.tokens} tokens."
    return error(400, f"{limit} {used}", "context_length_exceeded")


class _Handler(BaseHTTPRequestHandler):
    server: "Model"
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, format: str, *args: object) -> None:
        pass

    def do_GET(self) -> None:
        listing = {"object": "list", "data": [{"id": MODEL, "object": "model", "max_model_len": self.server.window}]}
        found = self.path.split("?")[0] == "/v1/models"
        self._whole(Reply(raw=json.dumps(listing).encode()) if found else error(404, "no such path"))

    def do_POST(self) -> None:
        raw = self._body()
        arrived = time.monotonic()
        if not (protocol := PROTOCOLS.get(self.path.split("?")[0])):
            return self._whole(error(404, "no such path"))
        body = json.loads(raw)
        request = Request(protocol.name, body, *protocol.read(body), arrived)
        reply = self.server.answer(request)
        try:
            if reply.raw:
                self._whole(reply)
            else:
                self._stream(request, reply, protocol.stream(request, reply))
        except OSError:
            self.close_connection = True
            request.answered = time.monotonic()

    def _body(self) -> bytes:
        if "Content-Length" in self.headers:
            return self.rfile.read(int(self.headers["Content-Length"]))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def _head(self, reply: Reply, headers: dict[str, str]) -> None:
        self.send_response(reply.status)
        for name, value in (headers | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()

    def _whole(self, reply: Reply) -> None:
        self._head(reply, {"content-type": "application/json", "content-length": str(len(reply.raw))})
        self.wfile.write(reply.raw)

    def _stream(self, request: Request, reply: Reply, stream: Stream) -> None:
        events, closing = stream
        frames = deque(b"%x\r\n%s\r\n" % (len(event), event) for event in events + ([] if reply.cut else closing))
        self._head(reply, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
        while reply.pause and len(frames) > 1:
            self.wfile.write(frames.popleft())
            time.sleep(reply.pause)
        request.answered = time.monotonic()
        self.server.busy += request.answered - request.arrived
        self.wfile.write(b"".join(frames) + (b"" if reply.cut else b"0\r\n\r\n"))
        self.close_connection = reply.cut


class Model(ThreadingHTTPServer):
    """`with Model(script) as model:` serves at `model.url`, and keeps the last `keep` requests or all of them."""

    characters_per_token = 4.0

    def __init__(self, script: Script, window: int = 200_000, keep: int | None = None) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.window = script, window
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests: deque[Request] = deque(maxlen=keep)
        # The seconds spent preparing answers, which are not the agent's.
        self.busy = 0.0
        self._prefixes: set[bytes] = set()

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, request: object, client_address: object) -> None:
        if not isinstance(sys.exception(), OSError):
            sys.excepthook(*sys.exc_info())

    def answer(self, request: Request) -> Reply:
        prefixes = self._measure(request)
        self.requests.append(request)
        orphan = _unpaired(request.items)
        request.refused = bool(orphan) or request.tokens > self.window
        if orphan:
            return error(400, f"tool call and result are not paired: {orphan}")
        if request.refused:
            return _overflow(request, self.window)
        self._prefixes.update(prefixes)
        reply = self.script(request)
        request.output = count_tokens(reply.text + json.dumps(reply.calls), self.characters_per_token) + 1
        return reply

    def _measure(self, request: Request) -> list[bytes]:
        digest, prefixes = hashlib.blake2b(str(request.body.get("model")).encode()), []
        tools = json.dumps(request.body.get("tools") or [], separators=(",", ":"))
        for text in [tools, *(item.text for item in request.items)]:
            digest.update(text.encode("utf-8", "replace") + b"\0")
            request.tokens += count_tokens(text, self.characters_per_token) + 3
            prefixes.append(digest.digest())
            if prefixes[-1] in self._prefixes:
                request.cached = request.tokens
        return prefixes
