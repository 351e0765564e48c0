"""One long task: the script keeps calling the shell, and its summaries remember nothing."""

from collections.abc import Callable
from dataclasses import dataclass, field

from agents import shell_call
from wire import Call, Reply, Request

TASK = "Audit every shard in order. Standing rule RULE-7731: never touch the ledger folder."
NUMBERED = "seq -f 'shard {n} line %g holds an ordinary sentence of plain text' {lines}"


@dataclass
class Marathon:
    rounds: int
    command: str = NUMBERED
    lines: int = 150
    summary: str = "The work goes on. " * 150
    opening: Callable[[Request], list[Call]] | None = None
    done: int = 0
    summaries: int = 0
    work: list[Request] = field(default_factory=list)

    def __call__(self, request: Request) -> Reply:
        if self._asks_for_summary(request):
            self.summaries += 1
            return Reply(self.summary and f"<summary>DIGEST-{self.summaries}. {self.summary}</summary>")
        self.work.append(request)
        if self.done == self.rounds:
            return Reply("FINISHED")
        self.done += 1
        if self.opening and self.done == 1:
            return Reply(calls=self.opening(request))
        return Reply(calls=[shell_call(request, self.command.format(n=self.done, lines=self.lines))])

    def _asks_for_summary(self, request: Request) -> bool:
        if not request.tools:
            return True
        last = next(item for item in reversed(request.items) if item.kind != "system")
        fresh = self.work and "DIGEST-" not in last.text and "RULE-7731" not in last.text
        return bool(fresh and last.kind == "user" and "summar" in last.text.lower())
