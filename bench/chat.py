#!/usr/bin/env python3
"""How fast the chat answers a key under load, and how its drawing scales. Name workloads to run only those."""

import itertools
import statistics
from collections.abc import Callable
from pathlib import Path

from stage import chat, run_chosen, stage
from terminal import Terminal
from wire import Reply

MEGABYTE = 1 << 20
HUGE_WINDOW = 100_000_000
# Each probe is drawn nowhere but in the input box, and differs from the one before.
PROBES = itertools.cycle("αβγδεζηθ")
SHAPES = {
    "prose": ("", "Some **bold** text, a `name` and plain words that fill out the line.\n\n"),
    "code block": ("```rust\n", 'let total: usize = items.iter().map(|item| item.len() + 1).sum(); // "sum"\n'),
    "one line": ("", "words without end "),
    "table": ("| a | b |\n|---|---|\n", "| a cell | and `another` |\n"),
}


def echoes(screen: Terminal, until: Callable[[int], bool]) -> str:
    times: list[float] = []
    while not until(len(times)):
        probe = next(PROBES)
        times.append(screen.send("\x7f" + probe, until=probe))
        screen.watch(0.003)
    times.sort()
    median, high = statistics.median(times), times[len(times) * 99 // 100]
    return f"median {median:.2f} ms, p99 {high:.2f} ms, worst {times[-1]:.2f} ms, of {len(times)} keys"


def drawing_milliseconds(screen: Terminal) -> float:
    """CPU time of the main thread, which reads keys and draws."""
    return int(Path(f"/proc/{screen.process.pid}/schedstat").read_text().split()[0]) / 1e6


def reply(shape: str, size: int, pause: float = 0.0) -> Reply:
    opening, unit = SHAPES[shape]
    return Reply(opening + unit * (size // len(unit)) + "\n\nTHE END\n", piece=1024 if pause else 64, pause=pause)


def streaming() -> None:
    for shape, (pace, pause) in itertools.product(SHAPES, {"at once": 0.0, "over a second": 0.001}.items()):
        with stage([reply(shape, MEGABYTE, pause)], HUGE_WINDOW) as on, chat(on) as screen:
            screen.send("Talk.\r", until="Writing")
            figures = echoes(screen, lambda count: count > 0 and b"THE END" in screen.drawn[-100_000:])
            print(f"key echo, 1 MB of {shape} {pace}: {figures}")


def flood() -> None:
    replies = [Reply(calls=[("bash", {"command": "yes a flood of output | cat -n"})])]
    with stage(replies, approval="full") as on, chat(on) as screen:
        screen.send("Run it.\r", until="│")
        print(f"key echo, a command floods: {echoes(screen, lambda count: count == 300)}")


def long_session() -> None:
    replies = [Reply(f"Answer {number}.\n") for number in range(2_500)]
    with stage(replies, HUGE_WINDOW) as on, chat(on) as screen:
        for number in range(len(replies)):
            screen.send(f"Question {number}\r", until=f"Answer {number}.")
        print(f"key echo, after 5,000 messages: {echoes(screen, lambda count: count == 300)}")


def first_code() -> None:
    for language, line in {"ts": "export const f = async <T,>(a: T[]) => `${a}`;", "cpp": "auto f(int a) { }"}.items():
        with stage([Reply(f"```{language}\n{line}\n```\nTHE END\n", pause=0.02)]) as on, chat(on) as screen:
            screen.send("Talk.\r", until="Esc interrupts")
            figures = echoes(screen, lambda count: count > 0 and b"THE END" in screen.drawn)
            print(f"key echo, the first block of {language}: {figures}")


def large_diff() -> None:
    lines = "".join(f"export const value{number} = compute({number}, `text`);\n" for number in range(10_000))
    replies = [Reply(calls=[("write", {"path": "large.ts", "content": lines})], piece=65_536), Reply("THE END")]
    with stage(replies, HUGE_WINDOW) as on, chat(on) as screen:
        screen.send("Write it.\r", until="Esc interrupts")
        figures = echoes(screen, lambda _: b"value9999" in screen.drawn[-200_000:])
        print(f"key echo, a prompt with a diff of 10,000 lines: {figures}")
        screen.send("\x7f", until="arrow")
        screen.watch(1.2)
        screen.send("\x1b[A\r", until="THE END", seconds=30)
        screen.send("/diff\r", until="value1 ")
        figures = echoes(screen, lambda count: count > 20 and b"lines not shown" in screen.drawn[-200_000:])
        print(f"key echo, /diff of that change: {figures}")


def pager() -> None:
    replies = [Reply("First answer."), Reply(calls=[("bash", {"command": "seq 2000"})]), Reply("THE END")]
    with stage(replies, approval="full") as on, chat(on) as screen:
        screen.send("Find the needle.\r", until="First answer.")
        screen.send("Count.\r", until="THE END")
        screen.watch(0.2)
        archive = next(on.sessions.glob("*.jsonl"))
        rounds = b"".join(archive.read_bytes().splitlines(keepends=True)[2:]) * 100
        with archive.open("ab") as file:
            for _ in range(1_000 * MEGABYTE // len(rounds)):
                file.write(rounds)
        opened = screen.send("\x0f", until="End of the session")
        start = screen.send("g", until="Start of the session")
        screen.send("G", until="End of the session")
        found = screen.send("/needle\r", until="Find the")
        print(f"pager on 1 GB: opens in {opened:.1f} ms, goes to the start in {start:.1f} ms")
        print(f"pager on 1 GB: a search through all of it takes {found / 1000:.1f} s")


def paste() -> None:
    with stage([Reply()]) as on, chat(on) as screen:
        text = "a line of a pasted log, 32 long\r" * (MEGABYTE // 32)
        times = [screen.send(f"\x15\x1b[200~{n}{text}\x1b[201~", until=f"[Paste #{n}") for n in range(1, 6)]
        print(f"1 MB paste: median {statistics.median(times):.1f} ms, worst {max(times):.1f} ms")


def completion() -> None:
    with stage([Reply()]) as on, chat(on) as screen:
        for folder, file in itertools.product(range(1_000), range(100)):
            path = on.workspace / f"package{folder}" / "src" / f"module{folder}_{file}.rs"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
        first = screen.send("@", until="@package")
        whole = first + sum(screen.send(f"\x15@module{n}_99.", until=f"/module{n}_99.rs") for n in range(0, 1_000, 250))
        screen.watch(1)
        times = [screen.send(f"\x15@mod{n}_42", until=f"/module{n}_42.rs") for n in range(100, 1_000, 45)]
        print(f"@ in 100,000 files: first offers {first:.1f} ms; four files found while indexing {whole:.0f} ms")
        print(f"@ in 100,000 files, indexed: median {statistics.median(times):.1f} ms, worst {max(times):.1f} ms")


def scaling() -> None:
    for shape in SHAPES:
        figures = []
        for megabytes in (1, 2, 4, 8):
            with stage([reply(shape, megabytes * MEGABYTE)], HUGE_WINDOW) as on, chat(on) as screen:
                screen.send("Talk.\r", until="THE END")
                figures.append(f"{megabytes} MB {drawing_milliseconds(screen):.0f} ms")
        print(f"CPU to draw {shape}: {', '.join(figures)}")


if __name__ == "__main__":
    run_chosen(streaming, flood, long_session, first_code, large_diff, pager, paste, completion, scaling)
