#!/usr/bin/env python3
"""What extensions cost the chat's first key."""

import json
import statistics
import time
from pathlib import Path

from stage import Stage, chat, stage
from wire import Reply

LAUNCHES = 100


def furnish(home: Path) -> None:
    for number in range(100):
        skill = home / f"skills/skill-{number}/SKILL.md"
        skill.parent.mkdir(parents=True)
        skill.write_text(f"---\nname: skill-{number}\ndescription: {'Use it for this. ' * 15}\n---\n" + "A step.\n" * 600)
    servers = {f"slow{number}": {"command": "sleep", "args": ["600"]} for number in range(5)}
    (home / "mcp.json").write_text(json.dumps({"mcpServers": servers}))


def first_key(on: Stage) -> float:
    """Milliseconds from the launch until a key is drawn."""
    began = time.perf_counter()
    with chat(on, ready="┃") as screen:
        screen.send("α", until="α")
        return (time.perf_counter() - began) * 1000


if __name__ == "__main__":
    with stage([Reply()]) as bare, stage([Reply()]) as furnished:
        furnish(furnished.sessions.parent)
        pairs = [(first_key(bare), first_key(furnished)) for _ in range(LAUNCHES)]
        without, with_them = (statistics.median(times) for times in zip(*pairs, strict=True))
        print(f"first key, no extensions: median {without:.1f} ms")
        print(f"first key, 100 skills and 5 slow servers: median {with_them:.1f} ms, {with_them / without:.2f} times")
