#!/usr/bin/env python3
"""What real sessions would be billed, replayed through Crystal and each peer.

A trace (see traces/README.md) gives only sizes. Each turn is one headless run that continues the last. A read goes to
the agent's own read tool if it has one, and any other call to its shell, with arguments and output of the recorded
size. The model has a window of a million tokens and the prices of Crystal's default model, whose catalogue entry
Crystal uses. The cache never expires. The script never needs what was forgotten, so it cannot judge quality.
"""

import json
from pathlib import Path
from typing import TypedDict

from agents import KEY, Crystal, Kind, choose, shell_call
from model import Model
from processes import loopback_only
from wire import Call, Reply, Request

TRACES = {path.stem: path for path in sorted(Path(__file__).with_name("traces").glob("*.jsonl"))}
WINDOW, CHARACTERS_PER_TOKEN, SUMMARY_TOKENS = 1_000_000, 3.2, 2_500
CACHE_READ, CACHE_WRITE, OUTPUT = 0.05, 1.25, 5.0  # relative to one fresh input token
LINE = "the parser keeps one token of state and returns it to the caller"
# These tell the user's messages and the summaries from an agent's request for a summary.
TASK_MARK, SUMMARY_MARK = "STEP-7731", "DIGEST-"


class Round(TypedDict):
    typed: int
    said: int
    calls: list[tuple[str, int, int]]


def words(size: int, gap: str = " ") -> str:
    return ((LINE + gap) * (size // len(LINE) + 1))[: max(size, 0)]


def turns(trace: Path) -> list[list[Round]]:
    found: list[list[Round]] = [[]]
    for line in trace.read_text().splitlines():
        found[-1].append(json.loads(line))
        if not found[-1][-1]["calls"]:
            found.append([])
    return [turn for turn in found if turn]


class Replay:
    """The model's side of a trace."""

    def __init__(self) -> None:
        self.workspace = Path()
        self.rounds: list[Round] = []
        self.files = self.summaries = 0

    def __call__(self, request: Request) -> Reply:
        if self.asks_for_summary(request):
            self.summaries += 1
            digest = words(int(SUMMARY_TOKENS * CHARACTERS_PER_TOKEN))
            return Reply(f"<summary>{SUMMARY_MARK}{self.summaries}. {digest}</summary>")
        played = self.rounds.pop(0) if self.rounds else Round(typed=0, said=0, calls=[])
        calls = [self.call(request, *call) for call in played["calls"]]
        return Reply(words(played["said"]) or ("" if calls else "Done."), calls, piece=4096)

    def asks_for_summary(self, request: Request) -> bool:
        last = next(item for item in reversed(request.items) if item.kind != "system")
        is_agents_own = last.kind == "user" and SUMMARY_MARK not in last.text and TASK_MARK not in last.text
        return not request.tools or bool(self.files and is_agents_own and "summar" in last.text.lower())

    def call(self, request: Request, kind: str, arguments: int, result: int) -> Call:
        self.files += 1
        path = self.workspace / f"{self.files}.txt"
        path.write_text(f"{self.files}\n" + words(result, "\n"))
        reader = next((name for name in ("read", "Read") if name in request.tools), None)
        if kind == "read" and reader:
            return reader, {next(key for key in request.tools[reader]["properties"] if "path" in key.lower()): str(path)}
        return shell_call(request, f"cat {path.name} # {words(arguments - 40)}")


class Till(Model):
    """A server that adds up what it would bill."""

    characters_per_token = CHARACTERS_PER_TOKEN
    bill = 0.0

    def answer(self, request: Request) -> Reply:
        reply = super().answer(request)
        if not request.refused:
            fresh = (CACHE_WRITE if request.tools else 1) * (request.tokens - request.cached)
            self.bill += CACHE_READ * request.cached + fresh + OUTPUT * request.output
        return reply


def bill(kind: Kind, trace: Path, economy: bool) -> float:
    """In millions of fresh input tokens."""
    script = Replay()
    with Till(script, WINDOW, keep=1) as model, kind(model) as agent:
        script.workspace = agent.workspace
        if kind is Crystal:
            agent.write(".crystal/providers.json", {"anthropic": {"baseUri": f"{model.url}/v1", "apiKey": KEY}})
            agent.write(".crystal/config.json", {"provider": "anthropic", "economy": economy})
        for number, rounds in enumerate(turns(trace)):
            task = f"{TASK_MARK} {number} {words(min(sum(played['typed'] for played in rounds), 100_000))}"
            script.rounds = rounds
            status, output = agent.finish((agent.resume if number else agent.task)(task), timeout=300)
            assert status == 0 and not script.rounds, f"{kind.name()}, turn {number}: exit {status}: {output[-200:]!r}"
        return model.bill / 1e6


def main() -> None:
    kinds, traces, as_json = choose(__doc__, TRACES)
    loopback_only()
    table = {}
    for kind, economy in [(kind, False) for kind in kinds] + [(kind, True) for kind in kinds if kind is Crystal]:
        name = f"{kind.name()} --economy" if economy else kind.name()
        row = table[name] = {trace: bill(kind, TRACES[trace], economy) for trace in traces}
        if not as_json:
            print(f"{name:18} {sum(row.values()):5.2f}M", *(f"  {trace} {cost:.2f}" for trace, cost in row.items()))
    if as_json:
        print(json.dumps(table))


if __name__ == "__main__":
    main()
