#!/usr/bin/env python3
"""Runs the client scenarios of the MCP conformance suite against Crystal, on loopback. Name scenarios to run only those.

It needs Node 22 or later, and `conformance` from npm's @modelcontextprotocol/conformance on the PATH.
CRYSTAL_BIN names the binary. The suite starts this file again as its client, and that starts it as the browser.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import urllib.request
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "bench"))

from model import Model
from stage import Stage
from wire import Reply, Request

THIS = shlex.join([sys.executable, str(Path(__file__).resolve())])
# The address that the suite expects as a client's id. Nothing fetches it.
CLIENT_DOCUMENT = "https://conformance-test.local/client-metadata.json"
SIGN_IN = "crystal mcp login"
MOST_SIGN_INS = 2


def call_each_tool(request: Request) -> Reply:
    """A model that calls each of the server's tools once, and then repeats their results."""
    results = [item.text for item in request.items if item.kind == "result"]
    tools = [name for name in request.tools if name.startswith("mcp__")]
    if results or not tools:
        return Reply("\n".join(results) or "There are no tools.")
    return Reply(calls=[(name, dict.fromkeys(request.tools[name].get("required", []), 2)) for name in tools])


def session(on: Stage) -> str:
    """Plays an editor whose user takes the first option of every question. Returns all that Crystal sent."""
    editor = on.start(["acp", "--approval", "full"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=None)
    assert editor.stdin and editor.stdout
    to_crystal, lines = editor.stdin, []

    def send(**message: object) -> None:
        to_crystal.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
        to_crystal.flush()

    send(id="start", method="initialize", params={"clientCapabilities": {"elicitation": {"form": {}}}})
    send(id="new", method="session/new", params={"cwd": str(on.workspace), "mcpServers": []})
    for line in editor.stdout:
        lines.append(line.decode())
        message: dict[str, Any] = json.loads(line)
        if message.get("method") == "elicitation/create":
            fields = message["params"]["requestedSchema"]["properties"].items()
            content = {name: field["oneOf"][0]["const"] for name, field in fields if "oneOf" in field}
            send(id=message["id"], result={"action": "accept", "content": content})
        elif message.get("id") == "new":
            prompt = [{"type": "text", "text": "Use the tools."}]
            send(
                id="prompt",
                method="session/prompt",
                params={"sessionId": message["result"]["sessionId"], "prompt": prompt},
            )
        elif message.get("id") == "prompt":
            to_crystal.close()
    editor.wait()
    return "".join(lines)


def client(url: str) -> None:
    """Uses the server as a person would, who signs in whenever Crystal says to."""
    given = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
    oauth = {"clientId": given.get("client_id"), "clientSecret": given.get("client_secret")}
    entry = {"url": url, "oauth": oauth | {"clientMetadataUrl": CLIENT_DOCUMENT}, "timeoutSeconds": 10}
    with Model(call_each_tool, 200_000) as model, Stage(model) as on:
        on.offer({})
        on.settle()
        on.environment["BROWSER"] = f"{THIS} --browser"
        (on.home / ".crystal/mcp.json").write_text(json.dumps({"mcpServers": {"suite": entry}}))
        sign_ins = 0
        while SIGN_IN in session(on) and sign_ins < MOST_SIGN_INS:
            sign_ins += 1
            if on.launch("mcp", "login", "suite").wait() != 0:
                raise SystemExit(1)


def check(scenarios: list[str]) -> None:
    listing = subprocess.run(["conformance", "list", "--client"], capture_output=True, text=True, check=True).stdout
    scenarios = scenarios or re.findall(r"^\s+- (\S+)", listing, re.MULTILINE)
    passed = 0
    for scenario in scenarios:
        command = ["conformance", "client", "--command", f"{THIS} --client", "--scenario", scenario]
        ran = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        passed += ran.returncode == 0
        print(f"{'pass' if ran.returncode == 0 else 'FAIL'}  {scenario}", flush=True)
        if ran.returncode != 0 and len(scenarios) == 1:
            print(ran.stdout)
    print(f"{passed} of {len(scenarios)}")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--client", server]:
            client(server)
        case ["--browser", page]:
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(page).read()
        case names:
            check(names)
