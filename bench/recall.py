#!/usr/bin/env python3
"""How well and how fast `recall` finds facts that compaction has folded away.

200 facts are planted in this project's source and in command output, and each is asked for once, in other words.
The facts and the queries are model-written. Run it from the project's root.
"""

import json
import random
import statistics
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from stage import RUN, stage
from wire import Reply, Request

SUBJECTS = (
    "billing ledger search mailer gateway thumbnail session catalogue scheduler checkout "
    "inventory telemetry importer webhook archive provider compaction payroll geocoder sandbox"
).split()
CHINESE = "订单 支付 搜索 邮件 网关 库存 日志 缓存 登录 报表 通知 上传 备份 翻译 地图 评论 推荐 结算 审核 客服".split()
# A fact and a query for it. Each is used with every subject, so that each fact has many near neighbours.
FORMS = {
    "error": [
        ("error[E{key}]: the {subject} worker panicked while flushing its queue", "which error when {subject} flushed the queue"),
        ("FAILED tests/{subject}_test.py::test_retries - TimeoutError after {key} ms", "{subject} retry test timeout"),
    ],
    "path": [
        ("The {subject} certificates are kept in /srv/keys/{key}/bundle.pem", "where is the certificate for {subject}"),
        ("moved {subject}Config to src/legacy/cfg_{key}.rs", "new location of {subject}_config after the move"),
    ],
    "number": [
        ("{subject} service is listening on port {key}", "port number that {subject} listens on"),
        ("p99 latency of {subject} rose to {key} microseconds", "how slow was {subject} latency"),
    ],
    "decision": [
        ("We decided to drop Redis from {subject} because of incident {key}", "why no Redis in {subject}"),
        ("Agreed: {subject} migrations stay reversible until release {key}", "reversibility of the {subject} migration"),
    ],
    "Chinese": [
        ("{chinese}服务的连接池上限已经改为{key}", "{chinese}连接池最大是多少"),
        ("因为磁盘写满，{chinese}模块在第{key}次重试后停止", "{chinese}为什么停止了 磁盘"),
    ],
}


@dataclass(frozen=True)
class Fact:
    kind: str
    text: str
    query: str


def facts(chance: random.Random) -> list[Fact]:
    made = []
    for kind, forms in FORMS.items():
        for (text, query), (subject, chinese) in ((form, pair) for form in forms for pair in zip(SUBJECTS, CHINESE)):
            words = {"subject": subject, "chinese": chinese, "key": chance.randrange(10_000, 65_000)}
            made.append(Fact(kind, text.format(**words), query.format(**words)))
    chance.shuffle(made)
    return made


def haystack(chance: random.Random) -> Iterator[list[str]]:
    """Endless pages of real source and real output."""
    sources = [path.read_text() for folder in ("io", "src", "state") for path in sorted(Path(folder).rglob("*.rs"))]
    commands = ["git log --stat", "ls -lR /usr/lib", "cargo tree --workspace --no-dedupe"]
    outputs = [subprocess.run(command, shell=True, capture_output=True, text=True).stdout for command in commands]
    texts = ["".join(sources).splitlines(), "".join(outputs).splitlines()]
    while True:
        lines = chance.choice(texts)
        start = chance.randrange(len(lines) - 120)
        yield lines[start : start + 120]


def main() -> None:
    chance = random.Random(1)
    planted, pages = facts(chance), haystack(chance)
    unread, unasked = list(range(len(planted))), list(planted)
    answers: list[str] = []
    waits: list[float] = []
    summaries, asked = 0, 0.0

    def script(request: Request) -> Reply:
        nonlocal summaries, asked
        if not request.tools:
            summaries += 1
            return Reply("The work goes on.")
        if asked:
            answers.append(request.items[-1].text)
            waits.append((request.arrived - asked) * 1000)
        if unread:
            return Reply(calls=[("bash", {"command": f"cat page{unread.pop()}"})])
        asked = time.monotonic() if unasked else 0.0
        return Reply(calls=[("recall", {"query": unasked.pop(0).query})]) if unasked else Reply("Done.")

    with stage(script, window=48_000) as on:
        for number, fact in enumerate(planted):
            page = next(pages)
            page.insert(chance.randrange(len(page)), fact.text)
            (on.workspace / f"page{number}").write_text("\n".join(page))
        unasked.clear()
        on.run(*RUN, "Read it all.")
        archive = next(on.sessions.glob("*.jsonl"))
        print(f"{summaries} compactions")

        for size in (0, 100 << 20):
            with archive.open("a") as file:
                while file.tell() < size:
                    result = {"call": "padding", "name": "bash", "outcome": {"success": True, "text": "\n".join(next(pages))}}
                    print(json.dumps({"number": 0, "at": 0, "item": {"result": result}}, separators=(",", ":")), file=file)
            megabytes = archive.stat().st_size / (1 << 20)
            unasked[:], answers[:], waits[:] = planted, [], []
            on.run(*RUN, "--fork", archive.stem, "Look things up.")
            missed = [fact for fact, answer in zip(planted, answers, strict=True) if fact.text not in answer]
            first = sum(fact.text in answer.split("\n\n[item ")[0] for fact, answer in zip(planted, answers))
            print(
                f"{megabytes:.0f} MB archive: {len(planted) - len(missed)} of {len(planted)} on the first page, {first} first;",
                f"median {statistics.median(waits):.0f} ms, worst {max(waits):.0f} ms",
            )
            for fact in missed:
                print(f"  missed ({fact.kind}): {fact.query}")


if __name__ == "__main__":
    main()
