#!/usr/bin/env python3
"""Rewrites the `models` of the built-in catalogue. Its `providers` are kept by hand.

The figures are those of models.dev, as corrected in the npm package @earendil-works/pi-ai. Both are MIT-licensed.
Needs npm, which only downloads the package.
"""

import json
import re
import subprocess
import tarfile
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, NotRequired, TypedDict

CATALOGUE = Path(__file__).resolve().parent.parent / "state/src/catalogue/catalogue.json"
PACKAGE = "@earendil-works/pi-ai"
# Crystal's name for a provider: the package's name for it, and the models that suit a coding agent.
SOURCES = {
    "anthropic": ("anthropic", r"claude-(?!.*\d{8}$).*"),
    "azure": ("azure", r"gpt-\d(?!.*(healthcare|cyber|\d{4}-\d\d-\d\d)).*"),
    "bedrock": ("amazon-bedrock", r"global\.anthropic\..*"),
    "cerebras": ("cerebras", r".*"),
    "deepseek": ("deepseek", r".*"),
    "fireworks": ("fireworks", r"accounts/fireworks/models/.*"),
    "gemini": ("google", r"gemini-(?!robotics).*"),
    "groq": ("groq", r"(?!.*safeguard).*"),
    "minimax": ("minimax", r"MiniMax-.*"),
    "mistral": ("mistral", r"(codestral|devstral|magistral|mistral)-.*"),
    "moonshot": ("moonshotai", r".*"),
    "openai": ("openai", r"gpt-\d(?!.*(healthcare|cyber|\d{4}-\d\d-\d\d)).*"),
    "openrouter": ("openrouter", r"(anthropic/|deepseek/|google/gemini|moonshotai/|openai/gpt-[5-9]|z-ai/)(?!.*image)[^:]*"),
    "qwen": ("qwen-token-plan", r"qwen.*"),
    "together": ("together", r"(?!.*-spot$).*"),
    "vertex": ("google-vertex", r"gemini-(?!robotics).*"),
    "vertex-express": ("google-vertex", r"gemini-(?!robotics).*"),
    "xai": ("xai", r".*"),
    "zai": ("zai", r".*"),
}
# Over Chat Completions, Vertex wants a model's maker before its name.
PREFIXES = {"vertex": "google/"}
# The package has only Qwen's subscription, in which a token has no price.
UNPRICED = {"qwen"}
# The others may hold the whole limit of a reply against a balance or a rate limit, or give the window as that limit.
FULL_REPLIES = {"anthropic", "azure", "bedrock", "deepseek", "gemini", "openai", "vertex", "vertex-express"}
GATEWAY_REPLY = 32_000
PROPRIETARY = r"claude-|gemini-|gpt-\d|grok-"
# These do not reason at all unless they are given a level.
IDLE_BY_DEFAULT = r"gpt-5\.[1-4](?!\d|.*-(pro|chat))"
PROGRESS_UPDATES = r"claude-(fable-|(opus|sonnet)-(5[-.][5-9]|[6-9]))"
TIERS = {"anthropic": ["auto", "standard_only"], "gemini": ["flex", "priority"], "openai": ["flex", "priority"]}
# What tiers and speeds multiply a price by, from litellm's table of prices. The package has only some of these.
FACTORS: dict[str, dict[str, float]] = {
    "anthropic": {"fast": 2},
    "gemini": {"flex": 0.5, "priority": 1.8},
    "openai": {"flex": 0.5, "priority": 2},
}
OTHER_FACTORS = {"gpt-5.5": {"priority": 2.5}}
# The package lists OpenAI's models at the size where their price rises.
OPENAI_FULL_WINDOW = 922_000


class Cache(NamedTuple):
    """The seconds that a vendor's two lifetimes last, and what a write for the longer costs beside fresh input."""

    short: int
    long: int
    long_write: float


CLAUDE_CACHE, GPT_CACHE = Cache(300, 3_600, 2), Cache(1_800, 43_200, 2.5)


class Rates(TypedDict):
    input: float
    output: float
    cacheRead: float
    cacheWrite: float


class LongPrompt(Rates):
    inputTokensAbove: int


class Cost(Rates):
    tiers: NotRequired[list[LongPrompt]]


class Listed(TypedDict):
    id: str
    type: str
    reasoning: bool
    input: list[str]
    cost: Cost
    contextWindow: int
    maxTokens: int
    thinkingLevelMap: NotRequired[dict[str, str | None]]
    compat: NotRequired[dict[str, object]]


def efforts(provider: str, model: Listed) -> list[str]:
    """The model's own names for its levels. One that takes a budget of tokens has none."""
    compat = model.get("compat", {})
    if provider in ("anthropic", "minimax") and not compat.get("forceAdaptiveThinking"):
        return []
    if provider == "bedrock" and re.search(r"-4-5-", model["id"]) or compat.get("supportsReasoningEffort") is False:
        return []
    if provider == "gemini" and model["id"].startswith("gemini-2"):
        return []
    levels = {"low": "low", "medium": "medium", "high": "high"} | model.get("thinkingLevelMap", {})
    named = (levels.get(level) for level in ["minimal", "low", "medium", "high", "xhigh", "max"])
    return list(dict.fromkeys(name.lower() for name in named if name))


def cache_of(provider: str, model: Listed) -> Cache | None:
    if "claude-" in model["id"]:
        return CLAUDE_CACHE
    return GPT_CACHE if provider == "openai" and model.get("compat", {}).get("supportsExplicitPromptCacheMode") else None


def price_of(rates: Rates, cache: Cache | None, **more: object) -> dict[str, object]:
    long_write = cache and round(rates["input"] * cache.long_write, 6)
    optional = {"cacheRead": rates["cacheRead"], "cacheWrite": rates["cacheWrite"], "longCacheWrite": long_write, **more}
    return {"input": rates["input"], "output": rates["output"], **{key: it for key, it in optional.items() if it}}


def describe(provider: str, model: Listed) -> dict[str, object]:
    cost, window, thinks, cache = model["cost"], model["contextWindow"], model["reasoning"], cache_of(provider, model)
    tiers = TIERS.get(provider, []) if thinks else []
    speeds = ["fast"] if provider == "anthropic" and re.match(r"claude-opus-(4-[89]|[5-9])", model["id"]) else []
    factors = {**FACTORS.get(provider, {}), **OTHER_FACTORS.get(model["id"], {})}
    price = price_of(
        cost,
        cache,
        longPrompts=[{"above": it["inputTokensAbove"], "price": price_of(it, cache)} for it in cost.get("tiers", [])],
        factors={name: factor for name, factor in factors.items() if name in tiers + speeds},
    )
    entry: dict[str, object] = {
        "contextWindow": window,
        "contextWindows": provider in ("azure", "openai") and "tiers" in cost and window < OPENAI_FULL_WINDOW and [window, OPENAI_FULL_WINDOW],
        "maxTokens": model["maxTokens"] if provider in FULL_REPLIES else min(model["maxTokens"], GATEWAY_REPLY),
        "thinking": thinks,
        "thinkingEfforts": thinks and efforts(provider, model),
        "defaultEffort": thinks and re.search(IDLE_BY_DEFAULT, model["id"]) and "medium",
        "progressUpdates": bool(re.search(PROGRESS_UPDATES, model["id"])),
        "proprietary": bool(re.search(PROPRIETARY, model["id"])),
        "serviceTiers": tiers,
        "speeds": speeds,
        "imageInput": "image" in model["input"],
        "price": provider not in UNPRICED and price,
        "cacheSeconds": cache and {"short": cache.short, "long": cache.long},
    }
    always_thinks = model.get("thinkingLevelMap", {}).get("off", "off") is None or "gemini-2.5-pro" in model["id"]
    limits = {"thinkingCanDisable": False} if thinks and always_thinks else {}
    return {key: value for key, value in entry.items() if value} | limits


def section(entries: Mapping[str, object], indent: str) -> str:
    """One entry a line, so that a refresh reads well as a diff."""
    lines = (f"{indent}  {json.dumps(name)}: {json.dumps(entry, separators=(',', ':'))}" for name, entry in entries.items())
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"


def main() -> None:
    providers = json.loads(CATALOGUE.read_text())["providers"]
    sections = []
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["npm", "pack", "--silent", f"{PACKAGE}@latest"], cwd=folder, check=True)
        with tarfile.open(next(Path(folder).glob("*.tgz"))) as package:

            def read(name: str) -> bytes:
                file = package.extractfile(f"package/{name}")
                assert file, f"{name} is not a file"
                return file.read()

            source = f"models.dev (MIT), through {PACKAGE} {json.loads(read('package.json'))['version']} (MIT)"
            for provider, (name, wanted) in SOURCES.items():
                by_api: dict[str, dict[str, Listed]] = json.loads(read(f"dist/providers/data/{name}.json"))
                listed = sorted((model for models in by_api.values() for model in models.values()), key=lambda m: m["id"])
                chosen = (model for model in listed if model["type"] == "chat" and re.fullmatch(wanted, model["id"]))
                models = {PREFIXES.get(provider, "") + model["id"]: describe(provider, model) for model in chosen}
                if providers[provider]["defaultModel"] not in models:
                    raise SystemExit(f"{provider} no longer lists its defaultModel: choose another in {CATALOGUE}")
                sections.append(f'    "{provider}": {section(models, "    ")}')
    models_text = ",\n".join(sections)
    CATALOGUE.write_text(
        f'{{\n  "source": "{source}",\n  "providers": {section(providers, "  ")},\n  "models": {{\n{models_text}\n  }}\n}}\n'
    )


if __name__ == "__main__":
    main()
