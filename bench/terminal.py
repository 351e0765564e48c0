"""An agent's chat on a pty."""

import fcntl
import os
import pty
import select
import termios
import time
from collections.abc import Mapping, Sequence
from typing import Self

from agents import Agent
from processes import kill_tree

# What a usual terminal says when it is asked.
ANSWERS = {
    b"\x1b[6n": b"\x1b[1;1R",
    b"\x1b[c": b"\x1b[?62;22c",
    b"\x1b]10;?": b"\x1b]10;rgb:ffff/ffff/ffff\x1b\\",
    b"\x1b]11;?": b"\x1b]11;rgb:0000/0000/0000\x1b\\",
}


def _take_the_terminal() -> None:
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)


class Terminal:
    def __init__(
        self,
        agent: Agent,
        arguments: Sequence[str] = (),
        size: tuple[int, int] = (120, 40),
        answers: Mapping[bytes, bytes] = ANSWERS,
    ) -> None:
        self.answers, self.drawn = answers, bytearray()
        self.master, child = pty.openpty()
        termios.tcsetwinsize(child, size[::-1])
        ends = dict.fromkeys(["stdin", "stdout", "stderr"], child)
        self.process = agent.start(arguments, start_new_session=True, preexec_fn=_take_the_terminal, **ends)
        os.close(child)
        os.set_blocking(self.master, False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        kill_tree(self.process)
        os.close(self.master)

    def draws(self, text: str, wanted: str | None, seconds: float) -> bool:
        """Types `text`, and reads until `wanted` is drawn or the time is up."""
        deadline, searched = time.monotonic() + seconds, len(self.drawn)
        unsent = bytearray(text.encode())
        while (left := deadline - time.monotonic()) > 0:
            readable, writable, _ = select.select([self.master], [self.master] if unsent else [], [], left)
            if writable:
                del unsent[: os.write(self.master, unsent[:65536])]
            if readable:
                fresh = os.read(self.master, 65536)
                self.drawn += fresh
                if answer := b"".join(answer for query, answer in self.answers.items() if query in fresh):
                    os.write(self.master, answer)
                if wanted and self.drawn.find(wanted.encode(), searched) >= 0:
                    return True
                searched = max(searched, len(self.drawn) - 256)
        return False

    def send(self, text: str, until: str, seconds: float = 300) -> float:
        """Milliseconds from the first byte of `text` until `until` is drawn."""
        began = time.perf_counter()
        assert self.draws(text, until, seconds), f"{until!r} was never drawn; last came {self.drawn[-600:]!r}"
        return (time.perf_counter() - began) * 1000

    def watch(self, seconds: float) -> None:
        self.draws("", None, seconds)

    def ready(self) -> None:
        """Returns once a typed letter is drawn by the program, not by the tty's own echo."""
        deadline = time.monotonic() + 30
        while termios.tcgetattr(self.master)[3] & termios.ECHO or not self.draws("ж", "ж", 0.01):
            assert time.monotonic() < deadline, "the input box never drew a typed letter"
            self.watch(0.001)
