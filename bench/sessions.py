#!/usr/bin/env python3
"""Many sessions, a huge session, and a long one.

Run it from the project's root after `cargo build --release`. Name workloads to run only those.
"""

import json
import statistics
import sys
import time
import uuid
from collections.abc import Callable

from stage import RUN, Reply, Stage, peak_megabytes, stage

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

    def script(_: bytes) -> Reply:
        arrivals.append(time.perf_counter())
        peaks.extend(map(peak_megabytes, running))
        return Reply(calls=[("bash", {"command": "seq -f 'line %g of a long log' 1500"})]) if len(arrivals) < 9 else Reply("Done.")

    def first_request(*flags: str) -> float:
        began, process = time.perf_counter(), on.start(*RUN, *flags, "Go on.")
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
    """`todowrite` starts no process, so a round of it is the engine, the encoder and the archive."""
    rounds, gaps, peaks = 10_000, [], []
    answered = time.perf_counter()

    def script(request: bytes) -> Reply:
        nonlocal answered
        if b'"tools":' not in request:
            return Reply("The work goes on. " * 100)
        gaps.append((time.perf_counter() - answered) * 1000)
        peaks.append(peak_megabytes(process.pid))
        todos = [{"content": f"Step {len(gaps)}: " + "check one more thing; " * 40, "status": "pending"}]
        answered = time.perf_counter()
        return Reply(calls=[("todowrite", {"todos": todos})]) if len(gaps) < rounds else Reply("Done.")

    with stage(script, window=32_000) as on:
        process = on.start(*RUN, "Go.")
        assert process.wait() == 0
    for end in (1_000, 5_000, 10_000):
        gap = statistics.median(gaps[end - 1_000 : end])
        print(f"the 1,000 rounds up to {end:,}: {gap:.2f} ms a round with the server's share, {peaks[end - 1]:.1f} MB")


if __name__ == "__main__":
    for workload in (listing, huge, long):
        if workload.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            workload()
