#!/usr/bin/env python3
"""Writes hot_functions.ld, which has the linker put together the functions that common sessions run.

Run it before a release, and after a change of compiler, dependencies or profile. A stale list does no harm, but it saves
less memory. It builds Crystal, and needs x86-64 Linux, `openssl` and a Valgrind that knows Landlock, such as 3.27.
"""

import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import agents
from stage import RUN, Stage, chat, stage
from wire import Reply

ROOT = Path(__file__).resolve().parent.parent
BINARY, LINK_MAP = ROOT / "target/release/crystal", ROOT / "target/release/crystal.map"
# The end of a mangled name, which tells apart the copies of a generic function.
HASH = re.compile(r"17h[0-9a-f]{16}E.*")
END = "That is all."
ANSWER = f"## Result\n\nThe **fault** was in `total`:\n\n- one\n- two\n\n{END}"
WORK = [
    Reply("I will look.", [("grep", {"pattern": "total"}), ("glob", {"pattern": "*.py"}), ("list", {})]),
    Reply(calls=[("read", {"path": "sum.py"}), ("todowrite", {"todos": [{"content": "Fix", "status": "pending"}]})]),
    Reply(calls=[("edit", {"path": "sum.py", "old_string": "1", "new_string": "2"})]),
    Reply(calls=[("write", {"path": "notes.md", "content": "Fixed.\n"})]),
    Reply(calls=[("bash", {"command": "git status --short && cp sum.py copy.py"})]),
    Reply(ANSWER),
]


def furnish(on: Stage) -> None:
    on.write("project/sum.py", "total = 1\n")
    on.write("project/AGENTS.md", "Keep it short.\n")
    on.write("project/.gitignore", "*.pyc\n")


def a_short_task() -> None:
    with stage([Reply(END)]) as on:
        on.run(*RUN, "Hello.")
        on.run(*RUN, "Hello again.")


def commands_that_read() -> None:
    commands = ["ls -l", "git status", "seq -f 'line %g' 300", "echo 'a b' | wc -w"] * 8
    with stage([*(Reply(calls=[("bash", {"command": command})]) for command in commands), Reply(END)]) as on:
        on.run(*RUN, "Look around.")


def opening_the_chat() -> None:
    with stage([Reply(END)]) as on, chat(on) as screen:
        screen.send("Café", until="é")
        screen.send("\x15\x04", until="\x1b[?2004l")
        screen.process.wait()


def hosted_providers() -> None:
    for protocol in ("anthropic", "responses"):
        with stage([Reply(calls=[("list", {})]), Reply(END)]) as on:
            on.serve_over_tls()
            on.offer({}, protocol)
            on.run(*RUN, "Hello.")


def changing_files() -> None:
    with stage(WORK) as on:
        furnish(on)
        on.run(*RUN, "Fix the total.")
        on.run(*RUN, "--continue", "Go on.")


def a_turn_in_the_chat() -> None:
    with stage(WORK) as on:
        furnish(on)
        with chat(on, "--approval", "full") as screen:
            screen.send("Fix the total.\r", until=END)
            screen.send("/quit\r", until="Resume with")
            screen.process.wait()


# What most sessions need comes first, so that a session which stops short of the rest never maps it.
SESSIONS = [a_short_task, commands_that_read, opening_the_chat, hosted_providers, changing_files, a_turn_in_the_chat]


def functions_run_by(session: Callable[[], None]) -> set[str]:
    with tempfile.TemporaryDirectory() as folder:
        agents.BINARY = Path(folder, "crystal")
        options = f"-q --tool=callgrind --demangle=no --compress-strings=no --callgrind-out-file='{folder}/calls.%p'"
        agents.BINARY.write_text(f"#!/bin/sh\nexec valgrind {options} '{BINARY}' \"$@\"\n")
        agents.BINARY.chmod(0o755)
        session()
        profiles = "".join(profile.read_text() for profile in Path(folder).glob("calls.*"))
    assert profiles, f"{session.__name__} left no profile"
    return set(re.findall(r"^fn=([^'\n]+)", profiles, re.MULTILINE))


def build() -> dict[str, str]:
    """Builds Crystal with its symbols, and gives the name of the section that holds each function."""
    flags = ["-Cstrip=none", f"-Clink-arg=-Wl,--no-demangle,-Map={LINK_MAP}"]
    subprocess.run(["cargo", "rustc", "--release", "--bin", "crystal", "--", *flags], cwd=ROOT, check=True)
    sections, section = {}, ""
    for line in LINK_MAP.read_text().splitlines():
        if opening := re.search(r":\((\S+)\)$", line):
            section = opening[1]
        elif section.startswith(".text."):
            sections[line.split()[-1]] = section
    return sections


def main() -> None:
    sections = build()
    # A hash changes with the build, so it is left open wherever the name is enough.
    open_ended = {section: HASH.sub("17h*", section) for section in sections.values()}
    copies = Counter(open_ended.values())
    placed: set[str] = set()
    lines = ["/* Written by bench/hot_functions.py. build.rs says what it is for. */", "SECTIONS { .text.hot : {"]
    for session in SESSIONS:
        fresh = {sections[name] for name in functions_run_by(session) if name in sections} - placed
        placed |= fresh
        print(f"{session.__name__}: {len(fresh)} more functions")
        patterns = (open_ended[section] if copies[open_ended[section]] == 1 else section for section in fresh)
        lines += [f"/* {session.__name__} */", "*(", *sorted(patterns), ")"]
    (ROOT / "hot_functions.ld").write_text("\n".join([*lines, "} } INSERT BEFORE .text;", ""]))


if __name__ == "__main__":
    main()
