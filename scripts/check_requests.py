#!/usr/bin/env python3
"""Checks the request bodies that Crystal really sends against the types in the vendors' own SDKs.

Needs: pip install openai anthropic google-genai ollama openrouter
"""

import collections.abc
import json
import os
import subprocess
import sys
import tempfile
import types
import typing
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import ollama._types
import openrouter.components
import pydantic
import typing_extensions
from anthropic.types.beta.message_create_params import MessageCreateParamsStreaming
from google.genai import types as gemini
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

Body = dict[str, Any]
WRAPPERS: list[object] = [typing.Required, typing.NotRequired, typing.Annotated]


def faults(value: object, kind: Any, path: str = "") -> list[str]:
    """Where `value` departs from a TypedDict. Unlike pydantic's check, an undeclared key is a fault at any depth."""
    origin, arguments = get_origin(kind), get_args(kind)
    if isinstance(kind, typing_extensions.TypeAliasType):
        return faults(value, kind.__value__, path)
    if origin in WRAPPERS:
        return faults(value, arguments[0], path)
    if origin in (typing.Union, types.UnionType):
        return min((faults(value, choice, path) for choice in arguments), key=len)
    if origin is Literal:
        return [] if value in arguments else [f"{path}: {value!r} is not one of {arguments}"]
    if typing_extensions.is_typeddict(kind) and isinstance(value, dict):
        fields = typing_extensions.get_type_hints(kind, include_extras=True)
        wrappers: dict[str, object] = {name: get_origin(field) for name, field in fields.items()}
        found = [f"{path}.{name}: missing" for name in fields if wrappers[name] is typing.Required and name not in value]
        for name, member in value.items():
            found += faults(member, fields[name], f"{path}.{name}") if name in fields else [f"{path}.{name}: undeclared"]
        return found
    if origin is dict and isinstance(value, dict):
        return [fault for name, member in value.items() for fault in faults(member, arguments[1], f"{path}.{name}")]
    if origin in (list, collections.abc.Iterable, collections.abc.Sequence) and isinstance(value, list):
        return [fault for place, item in enumerate(value) for fault in faults(item, arguments[0], f"{path}.{place}")]
    plain = kind in (object, Any) or type(value) is kind or (kind is float and type(value) is int)
    return [] if plain else [f"{path}: {str(value)[:40]!r} is not {kind}"]


def dropped(sent: object, kept: object, path: str = "") -> list[str]:
    """The keys that a lenient pydantic model ignored."""
    if isinstance(sent, dict) and isinstance(kept, dict):
        missing = [f"{path}.{name}: undeclared" for name in sent if name not in kept]
        return missing + [fault for name in sent if name in kept for fault in dropped(sent[name], kept[name], f"{path}.{name}")]
    if isinstance(sent, list) and isinstance(kept, list):
        return [fault for pair in zip(sent, kept, strict=True) for fault in dropped(*pair, path)]
    return []


def by_model(model: type[pydantic.BaseModel], body: object) -> list[str]:
    try:
        parsed = model.model_validate_json(json.dumps(body))
    except pydantic.ValidationError as error:
        return [str(error)]
    return dropped(body, parsed.model_dump(mode="json", by_alias=True, exclude_unset=True))


class GeminiRequest(pydantic.BaseModel):
    contents: list[gemini.Content]
    systemInstruction: gemini.Content | None = None
    tools: list[gemini.Tool] | None = None
    generationConfig: gemini.GenerationConfig


class OllamaMessage(ollama.Message):
    """The SDK wraps each image in an object, and sends only its base64."""

    images: list[Any] | None = None


class OllamaRequest(ollama._types.ChatRequest):
    """The SDK's own request also takes any mapping for these two."""

    messages: list[OllamaMessage]
    options: ollama.Options


def except_for(found: list[str], *keys: str) -> list[str]:
    """Some keys are in a server's documentation or source, but not in an SDK."""
    return [fault for fault in found if not fault.endswith(tuple(f".{key}: undeclared" for key in keys))]


CHECKS: dict[str, Callable[[Body], list[str]]] = {
    "openai": lambda body: except_for(faults(body, CompletionCreateParamsStreaming), "reasoning_content"),
    "deepseek": lambda body: except_for(faults(body, CompletionCreateParamsStreaming), "reasoning_content", "thinking"),
    "openrouter": lambda body: except_for(by_model(openrouter.components.ChatRequest, body), "reasoning_content"),
    "responses": lambda body: faults(body, ResponseCreateParamsStreaming),
    "anthropic": lambda body: faults(body, MessageCreateParamsStreaming),
    "gemini": lambda body: by_model(GeminiRequest, body),
    "ollama": lambda body: except_for(by_model(OllamaRequest, body), "truncate", "shift", "id", "index", "tool_call_id"),
}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        test = ["cargo", "test", "--quiet", "--test", "e2e", "providers::travelling"]
        subprocess.run(test, cwd=Path(__file__).parent.parent, env=os.environ | {"KEEP_REQUESTS": folder}, check=True)
        failed = False
        for name, check in CHECKS.items():
            files = sorted(Path(folder).glob(f"{name}.*.json"))
            found = sorted({fault for file in files for fault in check(json.loads(file.read_text()))})
            print(f"{name}: {len(files)} requests, {len(found)} faults", *found[:10], sep="\n  ")
            failed |= bool(found) or not files
    sys.exit(failed)


if __name__ == "__main__":
    main()
