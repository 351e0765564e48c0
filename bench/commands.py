#!/usr/bin/env python3
"""The tools and commands, through each front end, on a small input, a large one, and one ten times larger again.

Each figure is one run, less the server's share. It fails if the last tenfold step costs far more than ten times the
CPU or memory. Name workloads to run only those.
"""

import json
import random
import resource
import statistics
import struct
import sys
import threading
import time
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import product

from front_ends import FRONT_ENDS, FrontEnd, Say
from model import in_order
from processes import Footprint, footprint
from stage import RUN, Stage, chat, run_chosen, stage
from terminal import Terminal
from wire import Call, Reply, Request

SCALES = (1, 100, 1_000)
# A tenfold step may cost this many times as much, plus the slack. A quadratic one costs a hundred times.
MOST_GROWTH, SLACK = 20, Footprint(megabytes=10, milliseconds=100)
HUGE_WINDOW = 100_000_000
END = "THE END"
# Seconds: longer than the chat waits before it lets a key answer a prompt.
PROMPT_PAUSE = 0.4
# Seconds: a command may show its result before it has ended, and some are refused until then.
COMMAND_PAUSE = 0.1
MCP_SERVER = """
import json, sys
for request in map(json.loads, sys.stdin):
    text = request.get("params", {}).get("arguments", {}).get("text", "")
    result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "tools": [{"name": "echo"}]}
    result["content"] = [{"type": "text", "text": text}]
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""
too_steep: list[str] = []


@dataclass(frozen=True)
class Cost:
    milliseconds: float
    own: Footprint  # with no memory where the process had gone before it could be read


def report(name: str, costs: list[Cost]) -> None:
    large, largest = (cost.own for cost in costs[-2:])
    steep = any(last > MOST_GROWTH * first + slack for first, last, slack in zip(large, largest, SLACK, strict=True))
    too_steep.extend([name] * steep)
    peaks = "".join(f"{cost.own.megabytes:7.1f}" for cost in costs if cost.own.megabytes)
    times = "".join(f"{cost.milliseconds:9.1f}" for cost in costs)
    print(f"{name:52}{times} ms{peaks and peaks + ' MB'}{'  TOO STEEP' * steep}")


def timed(on: Stage, work: Callable[[], object]) -> float:
    began, busy = time.perf_counter(), on.model.busy
    work()
    return (time.perf_counter() - began - (on.model.busy - busy)) * 1000


def cost_of_saying(on: Stage, say: Say, text: str, until: str) -> Cost:
    before = footprint(on.process)
    milliseconds = timed(on, lambda: say(text, until))
    after = footprint(on.process)
    return Cost(milliseconds, Footprint(after.megabytes, after.milliseconds - before.milliseconds))


def cost_of_running(on: Stage, *arguments: str) -> Cost:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    milliseconds = on.run(*arguments)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Cost(
        milliseconds, Footprint(0, (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1000)
    )


def lines(count: int, word: str = "value") -> str:
    return "".join(f"let {word}_{number} = compute({number}, &mut state);\n" for number in range(count))


def png(width: int, height: int) -> bytes:
    """Noise, which no encoder can shrink."""

    def chunk(content: bytes) -> bytes:
        return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))

    chance = random.Random(1)
    pixels = zlib.compress(b"".join(b"\0" + chance.randbytes(3 * width) for _ in range(height)), 1)
    parts = [b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0), b"IDAT" + pixels, b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, parts))


class Pages(BaseHTTPRequestHandler):
    """`/html/N` and `/plain/N` are a page of N paragraphs. With an N of 0, it never ends."""

    def log_message(self, format: str, *args: object) -> None:
        pass

    def do_GET(self) -> None:
        _, kind, count = self.path.split("/")
        paragraph = b"<p>The <code>value</code> of a <a href='/state'>state</a> is computed once, and then kept.</p>\n"
        self.send_response(200)
        self.send_header("content-type", f"text/{kind}")
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(paragraph * int(count))
            while count == "0":
                self.wfile.write(paragraph * 1_000)


@cache
def site() -> str:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Pages)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


@dataclass(frozen=True)
class Turn:
    replies: list[Reply]
    task: str = "Go."
    # Some result must hold this, so that a call which fails early is not taken for a fast one.
    proof: str = ""


def calling(proof: str, *calls: Call) -> Turn:
    return Turn([Reply(calls=[call], piece=4096) for call in calls], proof=proof)


def turns(on: Stage, scale: int) -> dict[str, Callable[[], Turn]]:
    """Each prepares the workspace and gives the model's part. Its name has the size at a scale of one."""

    def file(content: str | bytes, name: str = "a.rs") -> str:
        (on.workspace / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def tree(folders: int = 100) -> str:
        for number in range(20 * scale):
            (on.workspace / f"tree/{number % folders}").mkdir(parents=True, exist_ok=True)
            file(lines(5), f"tree/{number % folders}/{number}.rs")
        return "tree"

    def edit(old: str, new: str, everywhere: bool = False) -> Call:
        return "edit", {
            "path": file(lines(100 * scale)),
            "old_string": old,
            "new_string": new,
            "replace_all": everywhere,
        }

    def patch() -> Call:
        hunks = (f"@@\n-{line}\n+{line} // checked\n" for line in lines(100 * scale).splitlines()[::100])
        sections = f"*** Update File: {file(lines(100 * scale))}\n{''.join(hunks)}"
        return "apply_patch", {"input": f"*** Begin Patch\n{sections}*** End Patch"}

    def edits() -> Call:
        listed = [{"old_string": f"value_{number} =", "new_string": "other ="} for number in range(10)]
        return "edit", {"path": file(lines(100 * scale)), "edits": listed}

    def on_terminal(command: str) -> Turn:
        return calling("over", ("bash", {"command": f"{command}; echo over", "tty": True, "until": "over"}))

    def skills() -> str:
        for number in range(scale):
            on.write(f".crystal/skills/s{number}/SKILL.md", f"---\ndescription: Does {number}.\n---\n{lines(50)}")
        return "s0"

    def settings() -> Turn:
        on.settle(passEnvironment=[f"VARIABLE_{number}" for number in range(100 * scale)])
        return Turn([])

    def external() -> Call:
        on.write(
            ".crystal/tools/count/tools.json",
            {"runner": "exec", "description": "Counts.", "command": ["sh", "-c", "wc -c && echo counted"]},
        )
        return "count", {"text": lines(50 * scale)}

    def served() -> Call:
        server = {"command": sys.executable, "args": ["-c", MCP_SERVER]}
        on.write(".crystal/mcp.json", {"mcpServers": {"notes": server}})
        return "mcp__notes__echo", {"text": lines(50 * scale)}

    def mention() -> Turn:
        return Turn([], task=f"Explain @{file(lines(100 * scale))}")

    def nested_instructions() -> Call:
        on.write("project/inner/AGENTS.md", lines(scale))
        return "read", {"path": file(lines(5), "inner/a.rs")}

    def named_agents() -> Turn:
        for number in range(scale):
            on.write(f".crystal/agents/a{number}.md", f"---\ndescription: Does {number}.\n---\n{lines(50)}")
        return Turn([Reply(calls=[("agent", {"task": "Look.", "subagent_type": "a0"})]), Reply("Seen.")], proof="Seen.")

    def rules() -> Turn:
        on.settle(deny=[f"Read(./private_{number}/**)" for number in range(scale)])
        return calling("value_4", ("read", {"path": file(lines(5))}))

    def secrets() -> Turn:
        file("".join(f"API_KEY_{number}=s3cr3t-{number:08}-value\n" for number in range(scale)), ".env")
        return calling("API_KEY_0", ("bash", {"command": "cat .env | head -20"}))

    todos = [{"content": f"Step {number}", "status": "pending"} for number in range(scale)]
    missing = lines(3).replace("compute", "computed")
    return {
        "task, 100 lines": lambda: Turn([], task=lines(100 * scale)),
        "settings, 100 values": settings,
        "reply, 100 lines": lambda: Turn([Reply(lines(100 * scale), [("list", {})], piece=1024)]),
        "reply in one event, 100 lines": lambda: Turn([Reply(lines(100 * scale), [("list", {})], piece=1 << 30)]),
        "batch, 1 read": lambda: Turn([Reply(calls=[("read", {"path": file(lines(5))})] * scale)], proof="value_4"),
        "read the end, 1,000 lines": lambda: calling(
            f"({1000 * scale - 1},", ("read", {"path": file(lines(1000 * scale)), "offset": 1000 * scale - 9})
        ),
        "read an image, 1,000 pixels": lambda: calling("image", ("read", {"path": file(png(1000, scale), "a.png")})),
        "shrink an image, 4,000 pixels": lambda: calling("image", ("read", {"path": file(png(4000, scale), "a.png")})),
        "list, 20 files": lambda: calling(".rs", ("list", {"path": tree(folders=1) + "/0"})),
        "glob, 20 files": lambda: calling(".rs", ("glob", {"pattern": "**/*.rs", "path": tree()})),
        "grep, 20 files": lambda: calling("value_4", ("grep", {"pattern": r"value_4\b", "path": tree()})),
        "write, 100 lines": lambda: calling("b.rs", ("write", {"path": "b.rs", "content": lines(100 * scale)})),
        "edit one of 100 lines": lambda: calling("Edited", edit("value_7 =", "seven =")),
        "edit all of 100 lines": lambda: calling("Edited", edit("compute", "work_out", everywhere=True)),
        "edit that misses, 100 lines": lambda: calling("value_1", edit(missing, "")),
        "edits, 10 in 100 lines": lambda: calling("Edited", edits()),
        "apply_patch, 1 hunk in 100 lines": lambda: calling("Updated", patch()),
        "grep with context, 20 files": lambda: calling(
            "value_3", ("grep", {"pattern": r"value_4\b", "path": tree(), "context": 2})
        ),
        "fetch, 4 KB of HTML": lambda: calling("`value`", ("fetch", {"url": f"{site()}/html/{40 * scale}"})),
        "fetch, endless HTML": lambda: calling("`value`", ("fetch", {"url": f"{site()}/html/0"})),
        "fetch, endless text": lambda: calling("value", ("fetch", {"url": f"{site()}/plain/0"})),
        "tty, 1,000 lines of output": lambda: on_terminal(f"seq {1_000 * scale}"),
        "tty, 100 KB with no line break": lambda: on_terminal(f"head -c {100_000 * scale} /dev/zero | tr '\\0' x"),
        "bash, 10,000 lines of output": lambda: calling(
            f"\n{10_000 * scale}", ("bash", {"command": f"seq {10_000 * scale}"})
        ),
        "bash, 2 commands": lambda: calling("done", ("bash", {"command": "true a b; " * 2 * scale + "echo done"})),
        "job, 10,000 lines of output": lambda: calling(
            f"{10_000 * scale}",
            ("bash", {"command": f"seq {10_000 * scale}; touch over", "background": True}),
            ("bash", {"command": "until [ -e over ]; do sleep 0.01; done"}),
            ("job", {"id": 1}),
        ),
        "todowrite, 1 item": lambda: calling(f"{scale}", ("todowrite", {"todos": todos})),
        "recall, 100 lines": lambda: Turn(
            [Reply(lines(100 * scale), [("recall", {"query": "value_77"})], piece=4096)], proof="value_77"
        ),
        "skill, among 1": lambda: calling("value_49", ("skill", {"name": skills()})),
        "external tool, 50 lines": lambda: calling("counted", external()),
        "MCP tool, 50 lines each way": lambda: calling("value_0", served()),
        "@ mention, 100 lines": mention,
        "a subfolder's instructions, 1 line": lambda: calling("value_4", nested_instructions()),
        "named agent, among 1": named_agents,
        "read under 1 deny rule": rules,
        "masking, 1 secret": secrets,
        "bash that removes 20 files": lambda: calling("gone", ("bash", {"command": f"rm -r {tree()} && echo gone"})),
        "agent, an answer of 100 lines": lambda: Turn(
            [Reply(calls=[("agent", {"task": "Look."})]), Reply(lines(100 * scale), piece=4096)], proof="value_0"
        ),
    }


def take_turn(name: str, front_end: FrontEnd, scale: int) -> Cost:
    footprints = []

    def end(_: Request) -> Reply:
        footprints.append(footprint(on.process))
        return Reply(END)

    with stage([Reply()], HUGE_WINDOW) as on:
        on.offer({"imageInput": True})
        turn = turns(on, scale)[name]()
        on.model.script = in_order(*turn.replies, end)
        with front_end(on, None) as say:
            milliseconds = timed(on, lambda: say(turn.task, END))
            results = "".join(on.model.requests[-1].results)
            assert turn.proof in results, f"{name}: {results[:300]}"
            return Cost(milliseconds, footprint(on.process) if on.process.poll() is None else footprints[-1])


def tools() -> None:
    with stage([Reply()]) as on:
        names = list(turns(on, 1))
    for name in names:
        for label, front_end in FRONT_ENDS.items():
            report(f"{name} ({label})", [take_turn(name, front_end, scale) for scale in SCALES])


@contextmanager
def history(scale: int) -> Iterator[tuple[Stage, str]]:
    """A recorded session whose last turn wrote `scale` files, among `scale` other sessions."""
    writes = [("write", {"path": f"{number}.rs", "content": lines(50)}) for number in range(scale)]
    batches = [Reply(calls=writes[at : at + 20], piece=4096) for at in range(0, scale, 20)]
    with stage([Reply("Hello."), *batches, Reply(END)], HUGE_WINDOW) as on:
        dials = {"thinking": True, "thinkingEfforts": ["low", "high"], "serviceTiers": ["flex"], "speeds": ["fast"]}
        on.offer({**dials, "contextWindows": [HUGE_WINDOW // 2, HUGE_WINDOW], "imageInput": True})
        on.write(".crystal/promptsets/brief/work.md", "Be brief.")
        on.write(".crystal/prompt-attachments/style/work.md", "Use tabs.")
        (on.workspace / "a.png").write_bytes(png(64, 64))
        on.run(*RUN, "Hello.")
        snapshot = next(on.sessions.glob("*.json"))
        for name in (uuid.uuid4() for _ in range(scale)):
            (on.sessions / f"{name}.json").write_bytes(snapshot.read_bytes())
            (on.sessions / f"{name}.jsonl").touch()
        on.run(*RUN, "--resume", snapshot.stem, "--record", "recording", "Write them.")
        yield on, snapshot.stem


def subcommands() -> None:
    commands = ["--version", "--help", "completions bash", "models", "trust", "sessions", "sessions all --format json"]
    commands += ["sessions export ID", "sessions export ID --format json", "replay recording"]
    commands += ["sessions search them", "why 0.rs:7", "why 0.rs", "usage", "doctor", "mcp add notes -- cat"]
    commands += ["mcp remove notes", "sessions undo ID", "sessions redo ID", "sessions delete ID"]
    costs: dict[str, list[Cost]] = {command: [] for command in commands}
    for scale in SCALES:
        with history(scale) as (on, session):
            for command in commands:
                costs[command].append(cost_of_running(on, *command.replace("ID", session).split()))
    for command in commands:
        report(f"crystal {command}", costs[command])


# In the order in which they are entered, each with something that it shows when it is done.
SLASH_COMMANDS = {
    "/help": "Toggle Plan",
    "/status": "compacts at",
    "/sessions all": "Hello.",
    "/todos": "No todos",
    "/tools": "todowrite",
    "/skills": "kills",
    "/mcp": "MCP",
    "/plugins": "lugins",
    "/agents": "gent",
    "/diff": "0.rs",
    "/diff turn": "0.rs",
    "/jobs": "No job",
    "/name tuning": "tuning",
    "/economy off": "conomy",
    "/add-dir ~/.crystal/promptsets": "promptsets",
    "/permissions": "allowed nothing",
    "/trust grant": "is trusted",
    "/approval edit": "Approval: edit",
    "/verbose off": "is off",
    "/thinking high": "is high",
    "/context 50000000": "window is",
    "/tier flex": "is flex",
    "/speed fast": "is fast",
    "/model bench/second": "Model: bench/second",
    "/promptset brief": "Prompt set: brief",
    "/promptattach style": "attachment style is",
    "/btw What for?": END,
    "/export markdown": "Exported",
    "/export json": "Exported",
    "/review": END,
    "/init": END,
    "/fork": "Forked",
    "/cd .": "Now working",
    "/compact": "Earlier context",
}
ONLY_IN_THE_CHAT = {
    "!echo $((6 * 7))th": "42th",
    "/copy": "Copied",
    "/plan on": "Plan",
    "/clear": "is closed",
    "/resume ID": END,
    "/space": "Now working",
    "/attach ~/project/a.png": "[Image #1]",
}


def slash_commands() -> None:
    for label, commands in {"chat": SLASH_COMMANDS | ONLY_IN_THE_CHAT, "acp": SLASH_COMMANDS}.items():
        costs: dict[str, list[Cost]] = {}
        for scale in SCALES:
            with history(scale) as (on, session), ExitStack() as opened:
                began = time.perf_counter()
                say = opened.enter_context(FRONT_ENDS[label](on, session))
                say("/jobs", "No job")
                costs.setdefault("resume", []).append(Cost((time.perf_counter() - began) * 1000, footprint(on.process)))
                for command, shown in commands.items():
                    time.sleep(COMMAND_PAUSE)
                    cost = cost_of_saying(on, say, command.replace("ID", session), shown)
                    if command.startswith("/diff"):
                        # A long diff is drawn bit by bit, and the next result waits for its end.
                        cost = Cost(cost.milliseconds + timed(on, partial(say, "/jobs", "No job")), cost.own)
                    costs.setdefault(command, []).append(cost)
        for command, figures in costs.items():
            report(f"{command} ({label})", figures)


def cost_of_keys(on: Stage, screen: Terminal, steps: list[tuple[str, str]]) -> Cost:
    """Each step is some keys, and what they bring up. The pause before a prompt takes keys is not counted."""
    before, milliseconds = footprint(on.process), 0.0
    for keys, shown in steps:
        screen.watch(PROMPT_PAUSE)
        milliseconds += timed(on, partial(screen.send, keys, shown))
    after = footprint(on.process)
    return Cost(milliseconds, Footprint(after.megabytes, after.milliseconds - before.milliseconds))


def going_back() -> None:
    """With files to restore. The editor takes the first of each choice, so its /rewind goes back both turns."""
    for command, picking in {"/undo": [], "/rewind": ["which message?"]}.items():
        costs: dict[str, list[Cost]] = {"chat": [], "acp": []}
        for scale in SCALES:
            restored = "Removed 0.rs"
            with history(scale) as (on, session), chat(on, "--resume", session) as screen:
                shown = [*picking, "Yes, restore", restored]
                keys = [f"{command}\r", *"\r" * (len(shown) - 1)]
                costs["chat"].append(cost_of_keys(on, screen, list(zip(keys, shown, strict=True))))
            with history(scale) as (on, session), FRONT_ENDS["acp"](on, session) as say:
                costs["acp"].append(cost_of_saying(on, say, command, restored))
        for label, figures in costs.items():
            report(f"{command} ({label})", figures)


def going_forward() -> None:
    """/redo, after an undo that removed `scale` files."""
    costs: dict[str, list[Cost]] = {"chat": [], "acp": []}
    for scale in SCALES:
        with history(scale) as (on, session), chat(on, "--resume", session) as screen:
            cost_of_keys(on, screen, [("/undo\r", "Yes, restore"), ("\r", "Removed 0.rs")])
            costs["chat"].append(cost_of_keys(on, screen, [("\x15/redo\r", "Restored 0.rs")]))
        with history(scale) as (on, session), FRONT_ENDS["acp"](on, session) as say:
            say("/undo", "Removed 0.rs")
            costs["acp"].append(cost_of_saying(on, say, "/redo", "Restored 0.rs"))
    for label, figures in costs.items():
        report(f"/redo ({label})", figures)


def answer_schema() -> None:
    costs = []
    for scale in SCALES:
        answer = json.dumps([{"line": number, "text": "value"} for number in range(100 * scale)])
        with stage([Reply(answer, piece=4096)], HUGE_WINDOW) as on:
            row = {"type": "object", "properties": {"line": {"type": "integer"}}, "required": ["line", "text"]}
            on.write("project/schema.json", {"type": "array", "items": row})
            costs.append(cost_of_running(on, *RUN, "--output-schema", "schema.json", "Go."))
    report("--output-schema, 100 rows (run)", costs)


def question() -> None:
    """From the message to the end of the turn. `run` dismisses it, as does an editor with too many options."""

    def script(scale: int) -> list[Reply]:
        options = [{"label": f"Option {number}"} for number in range(scale)]
        return [Reply(calls=[("question", {"questions": [{"question": "Which?", "options": options}]})]), Reply(END)]

    costs: dict[str, list[Cost]] = {label: [] for label in FRONT_ENDS}
    for scale, label in product(SCALES, FRONT_ENDS):
        with stage(script(scale)) as on:
            if label == "chat":
                with chat(on) as screen:
                    costs[label].append(cost_of_keys(on, screen, [("Go.\r", "Option 0"), ("1", END)]))
            else:
                with FRONT_ENDS[label](on, None) as say:
                    costs[label].append(Cost(timed(on, partial(say, "Go.", END)), Footprint(0, 0)))
    for label, figures in costs.items():
        report(f"question, 1 option ({label})", figures)


def plan() -> None:
    costs = []
    for scale in SCALES:
        with stage([Reply(calls=[("look", {"command": "grep -n value a.rs"})]), Reply(END)], HUGE_WINDOW) as on:
            (on.workspace / "a.rs").write_text(lines(100 * scale))
            costs.append(cost_of_running(on, *RUN, "--plan", "Go."))
            assert "value_0" in on.model.requests[-1].results[0]
    report("look, 100 lines of output (run)", costs)


def https() -> None:
    """A one-line task, as a hosted model would get it: TLS starts up, and the system's authorities are read."""
    with stage([Reply(END)]) as on:
        plain = statistics.median(on.run(*RUN, "Go.") for _ in range(15))
        on.serve_over_tls()
        secure = statistics.median(on.run(*RUN, "Go.") for _ in range(15))
    print(f"a one-line task: {plain:.1f} ms over HTTP, {secure:.1f} ms over HTTPS")


def leaving() -> None:
    costs = []
    for scale in SCALES:
        with history(scale) as (on, session), chat(on, "--resume", session) as screen:
            screen.watch(PROMPT_PAUSE)
            milliseconds = screen.send("/quit\r", "Resume with") + timed(on, screen.process.wait)
            costs.append(Cost(milliseconds, Footprint(0, 0)))
    report("/quit (chat)", costs)


if __name__ == "__main__":
    print(f"{'at a scale of':52}" + "".join(f"{scale:9,}" for scale in SCALES))
    run_chosen(
        tools, subcommands, slash_commands, going_back, going_forward, answer_schema, question, plan, leaving, https
    )
    raise SystemExit(f"These grow too fast: {'; '.join(too_steep)}" if too_steep else 0)
