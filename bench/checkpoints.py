#!/usr/bin/env python3
"""What undo costs: checkpoints as the tree grows, a large undo, and the store. Name workloads to run only those."""

import statistics
import time
from pathlib import Path

from processes import peak_megabytes
from stage import RUN, Stage, run_chosen, stage
from wire import Reply, Request

ROUNDS = 9


def bash(command: str) -> Reply:
    return Reply(calls=[("bash", {"command": command})])


def plant(folder: Path, files: int) -> None:
    """Files of about 5 KB, twenty to a folder."""
    for number in range(files):
        (inner := folder / str(number // 20)).mkdir(parents=True, exist_ok=True)
        (inner / f"{number % 20}.txt").write_text(f"line of the file {number}\n" * 220)
    # A file whose stamp is this new would be read again by any stat cache.
    time.sleep(2.5)


def stored_megabytes(on: Stage) -> float:
    return sum(path.stat().st_size for path in (on.home / ".crystal").rglob("*") if path.is_file()) / 1e6


def tree_of(files: int) -> None:
    """Each process runs commands that only read, and then commands that each change one file."""
    gaps: list[float] = []
    peaks: list[float] = []

    def script(request: Request) -> Reply:
        done = len(request.results)
        gaps.append((request.arrived - (on.model.requests[0].answered if done else began)) * 1000)
        peaks.append(peak_megabytes(process.pid))
        if done == 2 * ROUNDS:
            return Reply("Done.")
        return bash("cat 0/0.txt" if done < ROUNDS else f"sed -i s/file/files/ {done}/0.txt")

    with stage(script) as on:
        plant(on.workspace, files)
        for label in ("first", "later"):
            gaps.clear()
            began, process = time.monotonic(), on.launch(*RUN, "Go.")
            assert process.wait() == 0
            launch, reading, (first, *changing) = gaps[0], gaps[1 : ROUNDS + 1], gaps[ROUNDS + 1 :]
            print(
                f"{files:,} files, {label} process: launch {launch:.0f} ms, reading {statistics.median(reading):.1f} ms,",
                f"first change {first:.0f} ms, then {statistics.median(changing):.0f} ms,",
                f"{peaks[-1]:.0f} MB of memory, {stored_megabytes(on):.0f} MB stored",
            )


def growth() -> None:
    for files in (1_000, 10_000, 100_000):
        tree_of(files)


def undoing() -> None:
    for files in (1_000, 10_000):
        for label, command in {"deleted": "rm -r src", "changed": "find src -type f | xargs sed -i 1d"}.items():
            with stage([bash(command), Reply("Done.")]) as on:
                plant(on.workspace / "src", files)
                turn = on.run(*RUN, "Go.")
                undo = on.run("sessions", "undo", next(on.sessions.glob("*.json")).stem)
                assert (on.workspace / "src/0/0.txt").read_text().count("\n") == 220
                print(f"{files:,} files {label}: the turn {turn:.0f} ms, its undo {undo:.0f} ms")


def large_file() -> None:
    edits = [{"path": "large.txt", "old_string": f"<{number * 1999}>", "new_string": "edited"} for number in range(50)]
    with stage([*(Reply(calls=[("edit", edit)]) for edit in edits), Reply("Done.")]) as on:
        path = on.workspace / "large.txt"
        path.write_text("".join(f"<{number}> {number**7 % 10**32:032}\n" for number in range(100_000)))
        on.run(*RUN, "Go.")
        assert path.read_text().count("edited") == len(edits)
        print(f"50 edits of a {path.stat().st_size / 1e6:.1f} MB file: {stored_megabytes(on):.1f} MB in the home")


if __name__ == "__main__":
    run_chosen(growth, undoing, large_file)
