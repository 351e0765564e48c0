#!/usr/bin/env python3
"""What the agent itself costs, side by side with its peers, with the model taken out. Lower is better in every row."""

import json
import statistics
import subprocess
import time
from collections.abc import Callable
from itertools import pairwise

from agents import Kind, choose, shell_call
from checkpoints import plant
from marathon import TASK, Marathon
from model import Model
from processes import Footprint, footprint, loopback_only
from terminal import Terminal
from wire import Reply, Request

Figures = dict[str, float]


def start(kind: Kind) -> Figures:
    """A one-line task, in a home that has been used once."""
    rows, seen = [], list[Footprint]()

    def script(_: Request) -> Reply:
        seen.append(footprint(agent.process))
        return Reply("done")

    with Model(script) as model, kind(model) as agent:
        for _ in range(6):
            began, first = time.monotonic(), len(model.requests)
            status, output = agent.finish(agent.task("Say done."))
            assert status == 0 and "done" in output, output
            request = model.requests[first]
            rows.append(
                (
                    (request.arrived - began) * 1000,
                    (time.monotonic() - began) * 1000,
                    seen[-1].megabytes,
                    request.tokens,
                )
            )
    names = ["launch to first request, ms", "one-line task, ms", "one-line task, peak MB", "fixed prompt, tokens"]
    return {name: statistics.median(row[column] for row in rows[1:]) for column, name in enumerate(names)}


def rounds(kind: Kind, count: int = 100) -> Figures:
    """Shell rounds of 2 KB each. The gap runs from one reply's last byte to the next request."""
    seen: list[Footprint] = []

    def script(request: Request) -> Reply:
        if len(request.results) < count:
            return Reply(calls=[shell_call(request, f"seq -f 'round {len(request.results)} line %g of output' 75")])
        assert "line 75 of" in request.results[-1], request.results[-1]
        seen.append(footprint(agent.process))
        return Reply("done")

    with Model(script) as model, kind(model) as agent:
        status, output = agent.finish(agent.task("Run every round."), timeout=300)
    assert status == 0 and seen, output[-500:]
    gaps = [(b.arrived - a.answered) * 1000 for a, b in pairwise(model.requests)]
    return {
        "gap per tool round, ms": statistics.median(gaps),
        "100 rounds, CPU ms": seen[0].milliseconds,
        "100 rounds, peak MB": seen[0].megabytes,
    }


def repository(kind: Kind, count: int = 20) -> Figures:
    """Commands that each change one file, in a repository of 10,000. Of the peers, only opencode can undo them."""

    def script(request: Request) -> Reply:
        done = len(request.results)
        change = shell_call(request, f"sed -i s/line/LINE/ {done}/0.txt")
        return Reply(calls=[change]) if done < count else Reply("done")

    with Model(script) as model, kind(model) as agent:
        plant(agent.workspace, 10_000)
        commit = "git add -A && git -c user.name=a -c user.email=a@a.test -c gc.auto=0 commit -qm all"
        subprocess.run(commit, shell=True, cwd=agent.workspace, check=True)
        began = time.monotonic()
        status, output = agent.finish(agent.task("Run every round."), timeout=300)
        seconds = time.monotonic() - began
        assert status == 0 and "LINE" in (agent.workspace / f"{count - 1}/0.txt").read_text(), output[-500:]
    gaps = [(b.arrived - a.answered) * 1000 for a, b in pairwise(model.requests)]
    return {"10,000 files, gap ms": statistics.median(gaps), "10,000 files, 20 rounds s": seconds}


def stream(kind: Kind) -> Figures:
    """One reply of 50,000 four-character deltas."""
    reply = Reply("All work and no play.\n\n" * 8695 + "END", piece=4)
    with Model(lambda _: reply, window=10**6) as model, kind(model) as agent:
        status, output = agent.finish(agent.task("Talk."), timeout=300)
        ended = time.monotonic()
    assert status == 0 and "END" in output, output[-500:]
    return {"50,000 deltas, ms": (ended - model.requests[-1].answered) * 1000}


def marathon(kind: Kind) -> Figures:
    """300 rounds of 8 KB in one task: three windows of output. Cached input bills 0.1, output 5.

    The time leaves out what the server spent on its answers.
    """
    script = Marathon(300)
    with Model(script) as model, kind(model) as agent:
        began = time.monotonic()
        status, output = agent.finish(agent.task(TASK), timeout=400)
        seconds = time.monotonic() - began - model.busy
    assert status == 0 and "FINISHED" in output, f"stopped after {script.done} rounds"
    billed = sum(request.cost for request in model.requests if not request.refused)
    return {"marathon, s": seconds, "marathon, billed M tokens": billed / 1e6}


def chat(kind: Kind) -> Figures:
    """The interactive screen: until it takes a key, each key's echo, and five idle seconds."""
    ready, echoes = [], []
    with Model(lambda _: Reply("done")) as model, kind(model) as agent:
        for last in (False, False, False, True):
            began = time.monotonic()
            with Terminal(agent) as terminal:
                terminal.ready()
                ready.append((time.monotonic() - began) * 1000)
                terminal.watch(4 if last else 1)
                if last:
                    for letter in "αβγδεζηθικλμνξπ":
                        echoes.append(terminal.send(letter, until=letter, seconds=5))
                        terminal.watch(0.1)
                    before = footprint(terminal.process)
                    terminal.watch(5)
                    after = footprint(terminal.process)
    return {
        "chat ready, ms": statistics.median(ready[1:]),
        "key echo, ms": statistics.median(echoes),
        "chat idle, CPU ms per 5 s": after.milliseconds - before.milliseconds,
        "chat, peak MB": after.megabytes,
    }


WORKLOADS: dict[str, Callable[[Kind], Figures]] = {
    it.__name__: it for it in (start, rounds, repository, stream, marathon, chat)
}


def main() -> None:
    kinds, workloads, as_json = choose(__doc__, WORKLOADS)
    loopback_only()
    table: dict[str, Figures] = {}
    failures: dict[str, dict[str, str]] = {}
    for name in workloads:
        for kind in kinds:
            try:
                for row, figure in WORKLOADS[name](kind).items():
                    table.setdefault(row, {})[kind.name()] = figure
            except (AssertionError, OSError) as failure:
                failures.setdefault(f"{name} failed", {})[kind.name()] = str(failure)[-200:]
    if as_json:
        print(json.dumps({**table, **failures}))
    else:
        names = [kind.name() for kind in kinds]
        print(f"{'':30}" + "".join(f"{name:>12}" for name in names))
        for row, cells in table.items():
            print(f"{row:30}" + "".join(f"{cells[name]:12.2f}" if name in cells else f"{'-':>12}" for name in names))
        for row, reasons in failures.items():
            print(f"{row}: {reasons}")
    raise SystemExit(any("crystal" in reasons for reasons in failures.values()))


if __name__ == "__main__":
    main()
