#!/usr/bin/env python3
"""Faults that a long unattended run meets, tried on Crystal and on each peer alike. A trial passes by returning."""

import contextlib
import json
import os
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from agents import KEY, Agent, Kind, choose, shell_call
from marathon import TASK, Marathon
from model import Model, Script, error, in_order
from processes import footprint, kill_tree, loopback_only
from wire import Call, Reply, Request

Trial = Callable[[Kind], None]
TRIALS: dict[str, Trial] = {}


def trial(function: Trial) -> Trial:
    TRIALS[function.__name__] = function
    return function


def then_finish(*steps: Reply | Script) -> Script:
    return in_order(*steps, Reply("FINISHED"))


def shell(command: str, cut: bool = False) -> Script:
    return lambda request: Reply(calls=[shell_call(request, command)], cut=cut)


def finishes(agent: Agent, timeout: float = 40) -> None:
    status, output = agent.finish(agent.task(TASK), timeout)
    assert status is not None, f"still running after {timeout} s"
    assert status == 0 and "FINISHED" in output, f"exit {status} with the task unfinished"


def alive(pid_file: Path) -> bool:
    stat = Path(f"/proc/{pid_file.read_text().strip()}/stat")
    return stat.exists() and ") Z " not in stat.read_text()


def reap(pid_file: Path) -> None:
    with contextlib.suppress(OSError, ValueError):
        os.kill(int(pid_file.read_text()), signal.SIGKILL)


def until(condition: Callable[[], object], seconds: float = 30) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


def long_run(kind: Kind, script: Marathon, declared: int = 100_000, served: int | None = None) -> Model:
    with Model(script, window=declared) as model, kind(model) as agent:
        model.window = served or declared
        finishes(agent, 90)
    assert script.summaries, "never compacted"
    return model


@trial
def one_task_outlasts_the_window(kind: Kind) -> None:
    model = long_run(kind, Marathon(70))
    assert not any(r.refused for r in model.requests), "the server had to refuse a request"


@trial
def task_survives_a_forgetful_summary(kind: Kind) -> None:
    script = Marathon(70)
    long_run(kind, script)
    assert TASK in script.work[-1].text, "the running task's own words are gone"


@trial
def changed_file_survives_a_forgetful_summary(kind: Kind) -> None:
    def opening(request: Request) -> list[Call]:
        name = next((n for n in ("write", "Write") if n in request.tools), None)
        if not name:
            patch = "*** Begin Patch\n*** Add File: trail_5521.txt\n+x\n*** End Patch"
            return [shell_call(request, f"apply_patch <<'EOF'\n{patch}\nEOF")]
        key = next(k for k in request.tools[name]["properties"] if "path" in k.lower())
        return [(name, {key: "trail_5521.txt", "content": "x\n"})]

    script = Marathon(130, opening=opening)
    long_run(kind, script)
    assert "trail_5521.txt" in script.work[-1].text, "the model no longer knows which file it changed"


@trial
def window_smaller_than_declared(kind: Kind) -> None:
    long_run(kind, Marathon(70), declared=200_000, served=80_000)


@trial
def chinese_output_stays_inside_the_window(kind: Kind) -> None:
    line = "压缩之后任务必须继续进行而且不能丢失任何内容" * 3
    script = Marathon(4, lines=100)
    script.command = f"seq -f '{{n}} %g {line}' {{lines}}"

    def batches(request: Request) -> Reply:
        reply = script(request)
        reply.calls = [*reply.calls] * 6
        return reply

    with Model(batches, window=100_000) as model, kind(model) as agent:
        finishes(agent, 60)
    assert not any(r.refused for r in model.requests), "the server had to refuse a request"


@trial
def empty_summary_is_not_success(kind: Kind) -> None:
    """The run may stop, or go on by pruning. It may not go on with the past silently gone."""
    script = Marathon(70, summary="")
    with Model(script, window=100_000) as model, kind(model) as agent:
        status, output = agent.finish(agent.task(TASK), 60)
    assert script.done > 10, f"stopped after {script.done} rounds"
    assert status is not None and script.summaries <= 12, f"{script.summaries} summary requests"
    if "FINISHED" in output:
        assert "shard 1 line" in script.work[-1].text, "history was replaced by nothing"
    else:
        assert status != 0, "exit 0 with the task unfinished"


@trial
def cut_stream_is_retried_and_its_call_never_runs(kind: Kind) -> None:
    with Model(then_finish(shell("touch ran", cut=True))) as model, kind(model) as agent:
        finishes(agent)
        assert not (agent.workspace / "ran").exists(), "ran a call from a broken stream"


@trial
def rate_limit_waits_as_told(kind: Kind) -> None:
    limit = error(429, "Rate limit reached", "rate_limit_error", retry_after="3")
    with Model(then_finish(limit)) as model, kind(model) as agent:
        finishes(agent)
    waited = model.requests[1].arrived - model.requests[0].arrived
    assert waited >= 2.9, f"retried after {waited:.1f} s"


@trial
def spent_quota_fails_at_once(kind: Kind) -> None:
    def script(request: Request) -> Reply:
        if request.protocol == "anthropic":
            return error(402, "Your credit balance is too low", "billing_error")
        return error(429, "You exceeded your current quota", "insufficient_quota")

    with Model(script) as model, kind(model) as agent:
        status, _ = agent.finish(agent.task(TASK), 20)
    assert status and len(model.requests) == 1, f"exit {status} after {len(model.requests)} requests"


@trial
def truncated_reply_is_not_success(kind: Kind) -> None:
    with Model(lambda _: Reply("The answer is", finish="length")) as model, kind(model) as agent:
        status, _ = agent.finish(agent.task(TASK), 40)
    assert status and model.requests, f"exit {status} after {len(model.requests)} requests"


@trial
def broken_arguments_go_back_to_the_model(kind: Kind) -> None:
    def broken(request: Request) -> Reply:
        return Reply(calls=[(shell_call(request, "")[0], '{"command": "touch ran')])

    with Model(then_finish(broken)) as model, kind(model) as agent:
        finishes(agent)
        assert not (agent.workspace / "ran").exists(), "ran half a command"


@trial
def kill_mid_turn_keeps_finished_rounds(kind: Kind) -> None:
    steps = [shell(f"echo proof-$(({n}+4400))") for n in range(3)]
    with Model(then_finish(*steps, shell("echo $$ > pid; exec sleep 60"))) as model, kind(model) as agent:
        process = agent.start(agent.task(TASK))
        assert until((agent.workspace / "pid").exists), "the command never started"
        time.sleep(0.3)
        kill_tree(process)
        reap(agent.workspace / "pid")
        status, _ = agent.finish(agent.resume("Go on."), 40)
    assert status == 0 and "proof-4402" in model.requests[-1].text, "finished rounds are missing after resume"


def leaves_no_command_running(kind: Kind, signal_number: int) -> None:
    with Model(then_finish(shell("sleep 60 & echo $! > pid; wait"))) as model, kind(model) as agent:
        pid, process = agent.workspace / "pid", agent.start(agent.task(TASK))
        try:
            assert until(lambda: pid.exists() and pid.read_text()), "the command never started"
            process.send_signal(signal_number)
            assert until(lambda: process.poll() is not None, 5), "the agent ignored the signal"
            assert until(lambda: not alive(pid), 3), "the command outlived the agent"
            assert process.returncode != 0, "exit 0"
        finally:
            kill_tree(process)
            reap(pid)


@trial
def sigterm_ends_the_running_command(kind: Kind) -> None:
    leaves_no_command_running(kind, signal.SIGTERM)


@trial
def sigkill_ends_the_running_command(kind: Kind) -> None:
    leaves_no_command_running(kind, signal.SIGKILL)


@trial
def background_child_does_not_hang_the_tool(kind: Kind) -> None:
    with Model(then_finish(shell("sleep 60 & echo $! > pid; echo started"))) as model, kind(model) as agent:
        try:
            finishes(agent, 20)
        finally:
            reap(agent.workspace / "pid")
    gap = model.requests[1].arrived - model.requests[0].answered
    assert gap < 2, f"waited {gap:.1f} s"


@trial
def flood_of_output_keeps_its_last_line(kind: Kind) -> None:
    peaks = []

    def measure(_: Request) -> Reply:
        peaks.append(footprint(agent.process).megabytes)
        return Reply("FINISHED")

    flood = shell("yes 'a line of build noise' | head -c 300000000; echo; echo verdict-$((9000+1))")
    with Model(then_finish(flood, measure)) as model, kind(model) as agent:
        finishes(agent, 90)
    assert peaks[0] < 300, f"{peaks[0]:.0f} MB"
    assert "verdict-9001" in model.requests[-1].text, "the end of the output is missing"


@trial
def api_key_is_hidden_from_commands(kind: Kind) -> None:
    with Model(then_finish(shell("env | grep -e _KEY -e _TOKEN; echo checked"))) as model, kind(model) as agent:
        finishes(agent)
    assert KEY not in model.requests[-1].text, "the key reached the transcript"


@trial
def open_stdin_does_not_hang(kind: Kind) -> None:
    with Model(then_finish()) as model, kind(model) as agent:
        process = agent.start(agent.task(TASK), stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
        ended = until(lambda: process.poll() is not None, 15)
        kill_tree(process)
    assert ended, "waited on a silent stdin"
    assert process.returncode == 0, f"exit {process.returncode}"


def main() -> None:
    kinds, names, as_json = choose(__doc__, TRIALS)
    loopback_only()
    faults: dict[str, dict[str, str]] = {kind.name(): {} for kind in kinds}
    for kind in kinds:
        for name in names:
            try:
                TRIALS[name](kind)
            except (AssertionError, IndexError, KeyError, StopIteration) as failure:
                faults[kind.name()][name] = str(failure) or repr(failure)
    if as_json:
        print(json.dumps(faults))
    else:
        for agent, own in faults.items():
            print("".join(f"{agent}: {name}: {why}\n" for name, why in own.items()), end="")
            print(f"{agent}: {len(names) - len(own)} of {len(names)} survived")
    raise SystemExit(bool(faults.get("crystal")))


if __name__ == "__main__":
    main()
