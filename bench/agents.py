#!/usr/bin/env python3
"""How to point Crystal, and each peer, at the scripted model in a throwaway home.

Run this file to install the peers from npm.
"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT
from typing import Any, Self

from model import Model
from processes import Process, kill_tree
from wire import MODEL, Call, Json, Request

BINARY = Path(os.environ.get("CRYSTAL_BIN", Path(__file__).parent.parent / "target/release/crystal")).resolve()
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "crystal-bench"
MAX_OUTPUT = 16_384
KEY = "not-a-real-key"


class Agent(ABC):
    package = binary = ""
    folder = "workspace"
    process: Process

    def __init__(self, model: Model) -> None:
        (CACHE / "tmp").mkdir(parents=True, exist_ok=True)
        self.model, self.root = model, Path(tempfile.mkdtemp(dir=CACHE / "tmp")).resolve()
        self.home, self.workspace = self.root / "home", self.root / self.folder
        self.home.mkdir()
        subprocess.run(["git", "init", "-q", self.workspace], check=True)
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(self.home), "SHELL": "/bin/bash"}
        self.environment |= {"LANG": "C.UTF-8", "TERM": "xterm-256color", "BENCH_API_KEY": KEY}
        self.configure(model)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if hasattr(self, "process"):
            kill_tree(self.process)
        shutil.rmtree(self.root, ignore_errors=True)

    @abstractmethod
    def configure(self, model: Model) -> None: ...

    @abstractmethod
    def task(self, task: str) -> list[str]:
        """The arguments that do one task unattended."""

    def resume(self, task: str) -> list[str]:
        return [*self.task(task), "--continue"]

    @classmethod
    def name(cls) -> str:
        return cls.__name__.lower()

    @classmethod
    def program(cls) -> Path:
        """Where it is, or would be."""
        modules = CACHE / cls.name() / "node_modules"
        return next(modules.glob(cls.binary), modules / cls.binary)

    @classmethod
    def install(cls) -> None:
        (CACHE / cls.name()).mkdir(parents=True, exist_ok=True)
        subprocess.run(["npm", "install", "--prefix", CACHE / cls.name(), *cls.package.split()], check=True)

    def write(self, name: str, content: str | Json) -> None:
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))

    def start(self, arguments: Sequence[str], **options: Any) -> Process:
        options = {"stdin": DEVNULL, "stdout": PIPE, "stderr": PIPE} | options
        self.process = Process([self.program(), *arguments], cwd=self.workspace, env=self.environment, **options)
        return self.process

    def finish(self, arguments: Sequence[str], timeout: float = 60, **options: Any) -> tuple[int | None, str]:
        """Runs to the end: the exit status, or nothing past the timeout, and all that it printed."""
        process = self.start(arguments, stderr=STDOUT, **options)
        try:
            output = process.communicate(timeout=timeout)[0]
        except subprocess.TimeoutExpired:
            kill_tree(process)
            return None, ""
        return process.returncode, output.decode(errors="replace")


class Crystal(Agent):
    @classmethod
    def program(cls) -> Path:
        return BINARY

    def configure(self, model: Model) -> None:
        self.offer({"maxTokens": min(MAX_OUTPUT, model.window // 8)})
        self.settle()

    def offer(self, traits: Json, protocol: str = "openai") -> None:
        """Declares the models `scripted` and `second`."""
        models = dict.fromkeys([MODEL, "second"], {"contextWindow": self.model.window} | traits)
        provider = {"protocol": protocol, "baseUri": f"{self.model.url}/v1/", "models": models}
        self.write(".crystal/providers.json", {"bench": provider})

    def settle(self, **config: object) -> None:
        self.write(".crystal/config.json", {"provider": "bench", "model": MODEL, "workspaceTrust": False, **config})

    def task(self, task: str) -> list[str]:
        return ["run", "--workspace-trust", "off", "--approval", "full", task]


class Codex(Agent):
    package, binary = "@openai/codex", "@openai/codex-linux-*/vendor/*/bin/codex"

    def configure(self, model: Model) -> None:
        self.write(
            ".codex/config.toml",
            f'model = "{MODEL}"\nmodel_provider = "bench"\nmodel_context_window = {model.window}\n'
            "check_for_update_on_startup = false\n[analytics]\nenabled = false\n"
            f'[model_providers.bench]\nname = "bench"\nbase_url = "{model.url}/v1"\nenv_key = "BENCH_API_KEY"\n'
            f'[projects."{self.workspace}"]\ntrust_level = "trusted"\n',
        )

    def task(self, task: str) -> list[str]:
        return ["exec", "--sandbox", "danger-full-access", task]

    def resume(self, task: str) -> list[str]:
        return [*self.task(task)[:-1], "resume", "--last", task]


class Claude(Agent):
    package, binary = "@anthropic-ai/claude-code", "@anthropic-ai/claude-code-linux-*/claude"

    def configure(self, model: Model) -> None:
        key = self.environment.pop("BENCH_API_KEY")
        self.environment |= {
            "ANTHROPIC_BASE_URL": model.url,
            "ANTHROPIC_AUTH_TOKEN": key,
            "ANTHROPIC_MODEL": MODEL,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_CONTEXT_TOKENS": str(model.window),
        }
        projects = {str(self.workspace): {"hasTrustDialogAccepted": True}}
        self.write(".claude.json", {"hasCompletedOnboarding": True, "projects": projects})

    def task(self, task: str) -> list[str]:
        return ["-p", task, "--permission-mode", "acceptEdits", "--allowedTools", "Bash"]


class Opencode(Agent):
    package, binary = "opencode-ai", "opencode-linux-x64/bin/opencode"

    def configure(self, model: Model) -> None:
        for what in ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"):
            self.environment[f"OPENCODE_DISABLE_{what}"] = "1"
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{model.url}/v1", "apiKey": "{env:BENCH_API_KEY}"},
            "models": {MODEL: {"limit": {"context": model.window, "output": MAX_OUTPUT}}},
        }
        self.write(".config/opencode/opencode.json", {"model": f"bench/{MODEL}", "provider": {"bench": provider}})

    def task(self, task: str) -> list[str]:
        return ["run", "--title", "bench", task]


class Pi(Agent):
    package, binary = "@earendil-works/pi-coding-agent@latest node@22", ".bin/pi"

    def configure(self, model: Model) -> None:
        self.environment |= {"PI_OFFLINE": "1", "PATH": f"{self.program().parent}:{self.environment['PATH']}"}
        models = [{"id": MODEL, "contextWindow": model.window, "maxTokens": MAX_OUTPUT}]
        provider = {"baseUrl": f"{model.url}/v1", "api": "openai-completions", "apiKey": "$BENCH_API_KEY"}
        self.write(".pi/agent/models.json", {"providers": {"bench": {**provider, "models": models}}})
        self.write(".pi/agent/settings.json", {"defaultProvider": "bench", "defaultModel": MODEL})

    def task(self, task: str) -> list[str]:
        return ["-p", task]


Kind = type[Agent]
PEERS: list[Kind] = [Codex, Claude, Opencode, Pi]


def shell_call(request: Request, command: str) -> Call:
    """A call of whichever shell tool this agent offers."""
    name = next(name for name in ("bash", "Bash", "exec_command", "shell_command") if name in request.tools)
    arguments = {"cmd" if name == "exec_command" else "command": command}
    if "description" in request.tools[name].get("required", []):
        arguments["description"] = "step"
    return name, arguments


def choose(description: str | None, workloads: Iterable[str]) -> tuple[list[Kind], list[str], bool]:
    """Reads the command line: the agents to compare, the workloads to run, and whether to print JSON."""
    kinds: list[Kind] = [Crystal, *PEERS]
    installed = {kind.name(): kind for kind in kinds if kind.program().exists()}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("agents", nargs="*", help=f"by default all that are installed: {' '.join(installed)}")
    parser.add_argument("--only", default=",".join(workloads), help="some of %(default)s")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    if missing := {*(options.agents or ["crystal"])} - installed.keys():
        parser.error(
            f"not installed: {' '.join(missing)}. bench/run builds Crystal, and bench/agents.py gets the peers."
        )
    if unknown := {*options.only.split(",")} - {*workloads}:
        parser.error(f"no such workload: {' '.join(unknown)}")
    return [installed[name] for name in options.agents or installed], options.only.split(","), options.json


if __name__ == "__main__":
    for peer in PEERS:
        peer.install()
