"""Crystal alone, in a throwaway home and workspace, against the scripted model."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from agents import Crystal
from model import Model, Script, in_order
from processes import Process
from terminal import Terminal
from wire import Reply

UNLIMITED = ("--model-calls", "unlimited", "--tool-calls", "unlimited")
RUN = ("run", "--workspace-trust", "off", "--approval", "full", *UNLIMITED)


class Stage(Crystal):
    folder = "home/project"

    @property
    def sessions(self) -> Path:
        return self.home / ".crystal/sessions"

    def launch(self, *arguments: str) -> Process:
        return self.start(arguments, stdout=subprocess.DEVNULL, stderr=None)

    def run(self, *arguments: str) -> float:
        """Milliseconds from launch to a clean exit."""
        began = time.perf_counter()
        assert self.launch(*arguments).wait() == 0
        return (time.perf_counter() - began) * 1000


@contextmanager
def stage(replies: Sequence[Reply] | Script, window: int = 200_000, **config: object) -> Iterator[Stage]:
    """The model follows a script, or gives these replies in order and then repeats the last."""
    with Model(replies if callable(replies) else in_order(*replies), window, keep=2) as model, Stage(model) as on:
        on.offer({})
        on.settle(**config)
        on.environment["COLORTERM"] = "truecolor"
        yield on


@contextmanager
def chat(on: Stage, *arguments: str, size: tuple[int, int] = (120, 40), ready: str = "CTX") -> Iterator[Terminal]:
    with Terminal(on, arguments, size, answers={}) as screen:
        screen.send("", until=ready)
        yield screen
        # Crystal alone, so that its supervisor still ends a server that is only just starting.
        screen.process.kill()
        screen.process.wait()


def run_chosen(*workloads: Callable[[], None]) -> None:
    """Runs the workloads that the command line names, or all of them."""
    known = {workload.__name__: workload for workload in workloads}
    if not known.keys() >= {*sys.argv[1:]}:
        raise SystemExit(f"usage: {sys.argv[0]} [{' | '.join(known)}]...")
    for name in sys.argv[1:] or known:
        known[name]()
