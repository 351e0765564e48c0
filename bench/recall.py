#!/usr/bin/env python3
"""How well and how fast `recall` finds facts that compaction has folded away.

200 facts are planted in this project's source and in command output, and each is asked for once, in other words.
The facts and the queries are model-written. Name workloads to run only those, from the project's root.
"""

import csv
import json
import random
import statistics
import subprocess
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from processes import peak_megabytes
from stage import RUN, Stage, run_chosen, stage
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


def pad(archive: Path, size: int, pages: Iterator[list[str]]) -> None:
    with archive.open("a") as file:
        while file.tell() < size:
            result = {"call": "padding", "name": "bash", "outcome": {"success": True, "text": "\n".join(next(pages))}}
            print(json.dumps({"number": 0, "at": 0, "item": {"result": result}}, separators=(",", ":")), file=file)


def tuning() -> None:
    """The facts that the ranking was tuned with."""
    ask_for(facts(random.Random(1)))
    ask_for(facts_in("tuning.tsv", random.Random(1)))


def facts_in(name: str, chance: random.Random) -> list[Fact]:
    """Each form of a file in `facts/` with five subjects, some of which are common words in the haystack."""
    subjects = "request terminal invoice cursor shipping profile stream roster upload plugin tracker token".split()
    chinese = "发票 物流 账户 消息 权限 相册 优惠 统计".split()
    made = []
    with (Path(__file__).parent / "facts" / name).open() as file:
        for form in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            for subject, other in zip(chance.sample(subjects, 5), chance.sample(chinese, 5)):
                cases = {"subject": subject, "Subject": subject.title(), "SUBJECT": subject.upper()}
                words = {**cases, "chinese": other, "key": chance.randrange(10_000, 65_000)}
                made.append(Fact(form["kind"], form["fact"].format(**words), form["query"].format(**words)))
    chance.shuffle(made)
    return made


def fresh() -> None:
    """Facts that were written after the ranking was fixed. Whoever tunes it with these must write new ones."""
    ask_for(facts_in("fresh.tsv", random.Random(1)))


def ask_for(planted: list[Fact]) -> None:
    chance = random.Random(2)
    pages = haystack(chance)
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
            pad(archive, size, pages)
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


def fill_with_sessions(on: Stage, count: int, size: int) -> None:
    """Copies the only session under new ids, and pads each archive."""
    snapshot = next(on.sessions.glob("*.json"))
    pages = haystack(random.Random(3))
    for name in (uuid.uuid4() for _ in range(count)):
        (on.sessions / f"{name}.json").write_bytes(snapshot.read_bytes())
        (on.sessions / f"{name}.jsonl").write_bytes(snapshot.with_suffix(".jsonl").read_bytes())
        pad(on.sessions / f"{name}.jsonl", size, pages)


def across() -> None:
    """Searches 1,000 sessions that hold 1 GB, as the model does and as the user does."""
    queries = ["quokka", "staging database password", "why did the test of the error in the file fail"]
    unasked: list[str] = []
    running: list[int] = []
    arrivals: list[float] = []
    peaks: list[float] = []

    def script(request: Request) -> Reply:
        arrivals.append(request.arrived)
        peaks.extend(map(peak_megabytes, running))
        return Reply(calls=[("recall", {"query": unasked.pop(), "source": "earlier"})]) if unasked else Reply("Done.")

    with stage(script) as on:
        on.run(*RUN, "Feed the quokka.")
        fill_with_sessions(on, 1_000, (1 << 30) // 1_000)
        for query in queries:
            unasked[:], arrivals[:], peaks[:] = [query] * 5, [], []
            process = on.launch(*RUN, "Look things up.")
            running[:] = [process.pid]
            assert process.wait() == 0
            recall = statistics.median(after - before for before, after in pairwise(arrivals)) * 1000
            search = statistics.median(time_search(on, query) for _ in range(5))
            print(f"{query!r}: recall {recall:.0f} ms in {max(peaks):.0f} MB; sessions search {search:.0f} ms")
        print(f"a word that no session has: sessions search {statistics.median(time_search(on, 'zzyzx') for _ in range(5)):.0f} ms")


def time_search(on: Stage, query: str) -> float:
    began = time.perf_counter()
    on.start(("sessions", "search", query), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).wait()
    return (time.perf_counter() - began) * 1000


if __name__ == "__main__":
    run_chosen(tuning, fresh, across)
