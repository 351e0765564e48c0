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
    skill = "---\ndescription: " + "Use it for this. " * 15 + "\n---\n" + "A step.\n" * 600
    files = {f"skills/skill-{number}/SKILL.md": skill for number in range(200)}
    for number in range(30):
        plugin = f"plugins/plugin-{number}"
        files[f"{plugin}/.claude-plugin/plugin.json"] = json.dumps({"name": f"plugin-{number}"})
        files |= {f"{plugin}/{part}.md": skill for part in ("commands/go", "agents/helper", "skills/own/SKILL")}
    projects = {f"/projects/{number}": {"history": ["An old prompt. " * 6] * 50} for number in range(1050)}
    files["../.claude.json"] = json.dumps({"projects": projects})
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)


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
        print("with 200 skills, 30 plugins and a 5 MB ~/.claude.json:")
        print(f"first key: median {with_them:.1f} ms, {with_them / without:.2f} times")
