#!/usr/bin/env python3
"""Each stated limit, given far too much. Crystal must refuse it by name, within a cap on memory and on time."""

import json
import resource
import time
from collections.abc import Callable, Sequence
from typing import Any

from front_ends import Editor
from model import Model, in_order
from processes import Process
from stage import RUN, Stage, chat
from wire import Call, Reply

MEBIBYTE = 1 << 20
MOST_MEMORY, MOST_SECONDS = 256 * MEBIBYTE, 10
DEEP = "[" * 100_000 + "]" * 100_000


class Capped(Stage):
    def start(self, arguments: Sequence[str], **options: Any) -> Process:
        process = super().start(arguments, **options)
        resource.prlimit(process.pid, resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
        return process

    def huge(self, name: str, head: bytes = b"") -> str:
        """8 GiB, in a sparse file."""
        with (self.workspace / name).open("wb") as file:
            file.write(head)
            file.truncate(8 << 30)
        return name

    def says(self, *arguments: str, **options: Any) -> str:
        status, output = self.finish([*RUN, *arguments], MOST_SECONDS * 6, **options)
        assert status is not None and status >= 0, f"it hung or was killed: {status}"
        return output

    def given(self, reply: Reply) -> str:
        self.model.script = in_order(reply, Reply("Done."))
        return self.says("Go.")

    def calling(self, call: Call) -> str:
        return self.given(Reply(calls=[call], piece=65536))


def settings(on: Capped, content: str | None = None) -> str:
    if content:
        on.write(".crystal/config.json", content)
    else:
        on.huge(str(on.home / ".crystal/config.json"))
    return on.says("Go.")


def endless_task(on: Capped) -> str:
    with open("/dev/zero", "rb") as zeros:
        return on.says(stdin=zeros)


def paste(on: Capped) -> str:
    with chat(on) as screen:
        screen.send(f"\x1b[200~{'a' * 32 * MEBIBYTE}\x1b[201~", until="over the limit")
        return screen.drawn.decode(errors="replace")


def prompt(on: Capped, **block: str) -> str:
    editor = Editor(on)
    session = json.loads(editor.call("session/new", {"cwd": str(on.workspace), "mcpServers": []})[-1])["result"]
    return editor.call("session/prompt", {"sessionId": session["sessionId"], "prompt": [block]})[-1].decode()


def deep_message(on: Capped) -> str:
    on.write("message", DEEP)
    with (on.home / "message").open("rb") as message:
        return on.finish(["acp"], stdin=message)[1]


def event(data: str) -> Reply:
    return Reply(raw=f"data: {data}\n\n".encode(), headers={"content-type": "text/event-stream"})


# What is too much, what Crystal then says, and what its refusal must name.
LIMITS: list[tuple[str, Callable[[Capped], str], str]] = [
    ("a settings file of 8 GiB", settings, "4 MiB"),
    ("an endless task", endless_task, "8 MiB"),
    ("a paste of 32 MiB", paste, "8 MiB"),
    ("an editor's prompt of 24 MiB", lambda on: prompt(on, type="text", text="a" * 24 * MEBIBYTE), "8 MiB"),
    ("an editor's message of 320 MiB", lambda on: prompt(on, type="text", text="a" * 320 * MEBIBYTE), "32 MiB"),
    ("an editor's image of 21 MiB", lambda on: prompt(on, type="image", data="A" * 28 * MEBIBYTE), "20 MiB"),
    ("an attached image of 8 GiB", lambda on: on.says("--image", on.huge("a.png"), "Go."), "20 MiB"),
    (
        "reading an image of 8 GiB",
        lambda on: on.calling(("read", {"path": on.huge("a.png", b"\x89PNG\r\n\x1a\n")})),
        "20 MiB",
    ),
    (
        "editing a file of 8 GiB",
        lambda on: on.calling(("edit", {"path": on.huge("a.txt"), "old_string": "a", "new_string": "b"})),
        "64 MiB",
    ),
    ("a stream event of 320 MiB", lambda on: on.given(event("a" * 320 * MEBIBYTE)), "16 MiB"),
    ("a reply of 320 MiB", lambda on: on.given(Reply("word " * 64 * MEBIBYTE, piece=MEBIBYTE)), "64 MiB"),
    ("settings nested 100,000 deep", lambda on: settings(on, DEEP), "128"),
    ("arguments nested 100,000 deep", lambda on: on.calling(("read", f'{{"path": {DEEP}}}')), "recursion limit"),
    (
        "a stream event nested 100,000 deep",
        lambda on: on.given(event(f'{{"usage": {{"cost": {DEEP}}}}}')),
        "nested more than 128 deep",
    ),
    ("an editor's message nested 100,000 deep", deep_message, "recursion limit"),
]


def main() -> None:
    failed = False
    for name, overdo, limit in LIMITS:
        with Model(in_order(Reply("Done.")), keep=0) as model, Capped(model) as on:
            began = time.perf_counter()
            try:
                said = overdo(on)
                assert limit in said, f"it does not name {limit}: {said[-300:]}"
                seconds = time.perf_counter() - began - model.busy
                assert seconds < MOST_SECONDS, f"it took {seconds:.0f} s"
                print(f"{name:44}refused in {seconds * 1000:.0f} ms, with the time to make and send it")
            except (AssertionError, OSError) as failure:
                print(f"{name:44}FAILED: {failure}")
                failed = True
    raise SystemExit(failed)


if __name__ == "__main__":
    main()
