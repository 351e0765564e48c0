#!/usr/bin/env python3
"""Many sessions, a huge session, and a long one. Name workloads to run only those."""

import json
import statistics
import time
import uuid
from collections.abc import Callable

from processes import peak_megabytes
from stage import RUN, Stage, run_chosen, stage
from wire import Reply, Request

GIGABYTE = 1 << 30


def median_of(measure: Callable[[], float], runs: int = 7) -> float:
    return statistics.median(measure() for _ in range(runs))


def listing() -> None:
    with stage([Reply("All work and no play. " * 3000)]) as on:
        on.run(*RUN, "Talk.")
        snapshot = next(on.sessions.glob("*.json")).read_bytes()
        for name in (uuid.uuid4() for _ in range(9_999)):
            (on.sessions / f"{name}.json").write_bytes(snapshot)
            (on.sessions / f"{name}.jsonl").touch()
        print(f"list 10,000 sessions of {len(snapshot) >> 10} KB: {median_of(lambda: on.run('sessions')):.0f} ms")


def grow(on: Stage, size: int) -> str:
    """Repeats the only session's items until its archive has this size, as if all had been folded away."""
    path = next(on.sessions.glob("*.json"))
    snapshot, archive = json.loads(path.read_bytes()), path.with_suffix(".jsonl")
    items = [line.partition(b",")[2] for line in archive.read_bytes().splitlines(keepends=True)]
    number = len(items)
    with archive.open("ab") as file:
        while file.tell() < size:
            number += 1
            file.write(b'{"number":%d,%s' % (number, items[(number - 1) % len(items)]))
        snapshot["archived"], snapshot["conversation"]["last"] = file.tell(), number
    path.write_text(json.dumps(snapshot) + "\n")
    return path.stem


def huge() -> None:
    arrivals: list[float] = []
    peaks: list[float] = []
    running: list[int] = []

    def script(request: Request) -> Reply:
        arrivals.append(request.arrived)
        peaks.extend(map(peak_megabytes, running))
        return Reply(calls=[("bash", {"command": "seq -f 'line %g of a long log' 1500"})]) if len(arrivals) < 9 else Reply("Done.")

    def first_request(*flags: str) -> float:
        began, process = time.monotonic(), on.launch(*RUN, *flags, "Go on.")
        running[:] = [process.pid]
        assert process.wait() == 0
        return (arrivals[-1] - began) * 1000

    with stage(script) as on:
        on.run(*RUN, "Go.")
        session = grow(on, GIGABYTE)
        for flag in ("--resume", "--fork"):
            milliseconds = median_of(lambda: first_request(flag, session))  # noqa: B023
            print(f"{flag} with a 1 GB archive, to the first request: {milliseconds:.0f} ms, {max(peaks):.0f} MB")
        print(f"export of it: {on.run('sessions', 'export', session):.0f} ms")


def long() -> None:
    time_rounds(window=32_000)


def economy() -> None:
    time_rounds(window=64_000, economy=True)


def time_rounds(window: int, economy: bool = False) -> None:
    """`todowrite` starts no process, so a round of it is the engine, the encoder and the archive."""
    rounds, gaps, peaks = 10_000, list[float](), list[float]()

    def script(request: Request) -> Reply:
        if not request.tools:
            return Reply("The work goes on. " * 100)
        gaps.append((request.arrived - on.model.requests[0].answered) * 1000)
        peaks.append(peak_megabytes(process.pid))
        todos = [{"content": f"Step {len(gaps)}: " + "check one more thing; " * 40, "status": "pending"}]
        return Reply(calls=[("todowrite", {"todos": todos})]) if len(gaps) < rounds else Reply("Done.")

    with stage(script, window, economy=economy) as on:
        process = on.launch(*RUN, "Go.")
        assert process.wait() == 0
    for end in (1_000, 5_000, 10_000):
        gap = statistics.median(gaps[end - 1_000 : end])
        print(f"the 1,000 rounds up to {end:,}: {gap:.2f} ms a round, {peaks[end - 1]:.1f} MB")


if __name__ == "__main__":
    run_chosen(listing, huge, long, economy)
