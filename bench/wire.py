"""Requests and replies, and their forms in Chat Completions, Responses and Anthropic Messages."""

import itertools
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

MODEL = "scripted"
CACHED_PRICE, OUTPUT_PRICE = 0.1, 5.0  # relative to one fresh input token
_ids = itertools.count(1)

Json = dict[str, Any]
# A tool's name, and its arguments as an object or as raw text.
Call = tuple[str, Mapping[str, object] | str]
# The JSON Schema of each tool's arguments, by name.
Tools = dict[str, Json]
# The events of a reply, and those that close it.
Stream = tuple[list[bytes], list[bytes]]


@dataclass
class Item:
    kind: str  # system, user, assistant, call or result
    text: str
    id: str = ""


@dataclass
class Request:
    protocol: str
    body: Json
    tools: Tools
    items: list[Item]
    arrived: float
    answered: float = 0.0
    tokens: int = 0
    cached: int = 0
    output: int = 0
    refused: bool = False

    @property
    def text(self) -> str:
        return "\n".join(item.text for item in self.items)

    @property
    def results(self) -> list[str]:
        return [item.text for item in self.items if item.kind == "result"]

    @property
    def cost(self) -> float:
        return self.tokens - self.cached + CACHED_PRICE * self.cached + OUTPUT_PRICE * self.output


@dataclass
class Reply:
    text: str = ""
    calls: Sequence[Call] = ()
    finish: str = "stop"  # or "length"
    piece: int = 64  # characters in each delta
    pause: float = 0.0  # seconds between events
    cut: bool = False  # close the socket before the closing events
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    raw: bytes = b""  # sent as the whole body, in place of the text and calls

    def pieces(self, text: str) -> list[str]:
        return [text[at : at + self.piece] for at in range(0, len(text), self.piece)]

    def numbered_calls(self) -> list[tuple[str, str, str]]:
        return [(f"call_{next(_ids)}", name, it if isinstance(it, str) else json.dumps(it)) for name, it in self.calls]


def _text(content: list[Json] | str | None) -> str:
    return "\n".join(part.get("text", "") for part in content) if isinstance(content, list) else content or ""


def _data(event: Json) -> bytes:
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event, ensure_ascii=False)}\n\n".encode()


def _read_chat(body: Json) -> tuple[Tools, list[Item]]:
    items = []
    for message in body["messages"]:
        role, text = message["role"], _text(message.get("content"))
        if role == "tool":
            items.append(Item("result", text, message["tool_call_id"]))
        elif text:
            items.append(Item("system" if role == "developer" else role, text))
        for call in message.get("tool_calls") or []:
            items.append(Item("call", call["function"]["name"] + call["function"]["arguments"], call["id"]))
    functions = (tool["function"] for tool in body.get("tools") or [])
    return {function["name"]: function.get("parameters", {}) for function in functions}, items


def _read_responses(body: Json) -> tuple[Tools, list[Item]]:
    items = [Item("system", body["instructions"])] if body.get("instructions") else []
    for entry in body["input"]:
        kind = entry.get("type", "message")
        if kind == "function_call":
            items.append(Item("call", entry["name"] + entry["arguments"], entry["call_id"]))
        elif kind == "function_call_output":
            items.append(Item("result", _text(entry["output"]), entry["call_id"]))
        elif kind == "message":
            items.append(Item("system" if entry["role"] == "developer" else entry["role"], _text(entry["content"])))
    return {tool.get("name", tool["type"]): tool.get("parameters", {}) for tool in body.get("tools") or []}, items


def _read_messages(body: Json) -> tuple[Tools, list[Item]]:
    items = [Item("system", _text(body["system"]))] if body.get("system") else []
    for message in body["messages"]:
        content = message["content"]
        for block in content if isinstance(content, list) else [{"type": "text", "text": content}]:
            if block["type"] == "tool_use":
                items.append(Item("call", block["name"] + json.dumps(block["input"]), block["id"]))
            elif block["type"] == "tool_result":
                items.append(Item("result", _text(block.get("content")), block["tool_use_id"]))
            elif block["type"] == "text":
                items.append(Item(message["role"], block["text"]))
    return {tool["name"]: tool.get("input_schema", {}) for tool in body.get("tools") or []}, items


def _stream_chat(request: Request, reply: Reply) -> Stream:
    head: Json = {"id": f"chat_{next(_ids)}", "object": "chat.completion.chunk", "created": 1, "model": MODEL}

    def chunk(delta: Json, finish: str | None = None) -> bytes:
        return _data(head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})

    events = [chunk({"role": "assistant", "content": ""})]
    events += [chunk({"content": piece}) for piece in reply.pieces(reply.text)]
    for index, (id_, name, arguments) in enumerate(reply.numbered_calls()):
        opening = {"index": index, "id": id_, "type": "function", "function": {"name": name, "arguments": ""}}
        events.append(chunk({"tool_calls": [opening]}))
        for piece in reply.pieces(arguments):
            events.append(chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]}))
    usage = {
        "prompt_tokens": request.tokens,
        "completion_tokens": request.output,
        "total_tokens": request.tokens + request.output,
        "prompt_tokens_details": {"cached_tokens": request.cached},
    }
    finish = "tool_calls" if reply.calls and reply.finish == "stop" else reply.finish
    return events, [chunk({}, finish), _data(head | {"choices": [], "usage": usage}), b"data: [DONE]\n\n"]


def _stream_responses(request: Request, reply: Reply) -> Stream:
    response: Json = {"id": f"resp_{next(_ids)}", "object": "response", "created_at": 1, "model": MODEL}
    events: list[Json] = [{"type": "response.created", "response": response | {"status": "in_progress", "output": []}}]
    output: list[Json] = []

    def add(opening: Json, deltas: list[Json], whole: Json) -> None:
        at: Json = {"output_index": len(output)}
        events.append({"type": "response.output_item.added", "item": opening} | at)
        events.extend(delta | at | {"item_id": opening["id"]} for delta in deltas)
        output.append(opening | whole | {"status": "completed"})
        events.append({"type": "response.output_item.done", "item": output[-1]} | at)

    if reply.text:
        part: Json = {"type": "output_text", "text": "", "annotations": []}
        deltas: list[Json] = [{"type": "response.content_part.added", "content_index": 0, "part": part}]
        for piece in reply.pieces(reply.text):
            deltas.append({"type": "response.output_text.delta", "content_index": 0, "delta": piece})
        opening: Json = {"type": "message", "id": f"msg_{next(_ids)}", "role": "assistant", "content": []}
        add(opening, deltas, {"content": [part | {"text": reply.text}]})
    for id_, name, arguments in reply.numbered_calls():
        deltas = [{"type": "response.function_call_arguments.delta", "delta": it} for it in reply.pieces(arguments)]
        opening = {"type": "function_call", "id": f"fc_{id_}", "call_id": id_, "name": name, "arguments": ""}
        add(opening, deltas, {"arguments": arguments})
    usage = {
        "input_tokens": request.tokens,
        "input_tokens_details": {"cached_tokens": request.cached},
        "output_tokens": request.output,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": request.tokens + request.output,
    }
    response |= {"status": "completed", "output": output, "usage": usage}
    if reply.finish == "length":
        response |= {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    events.append({"type": f"response.{response['status']}", "response": response})
    encoded = [_data(event | {"sequence_number": number}) for number, event in enumerate(events)]
    return encoded[:-1], encoded[-1:]


def _stream_messages(request: Request, reply: Reply) -> Stream:
    usage = {
        "input_tokens": request.tokens - request.cached,
        "cache_read_input_tokens": request.cached,
        "cache_creation_input_tokens": 0,
        "output_tokens": 1,
    }
    message: Json = {"id": f"msg_{next(_ids)}", "type": "message", "role": "assistant", "model": MODEL, "content": []}
    events: list[Json] = [{"type": "message_start", "message": message | {"usage": usage}}, {"type": "ping"}]
    blocks: list[tuple[Json, list[Json]]] = []
    if reply.text:
        deltas: list[Json] = [{"type": "text_delta", "text": piece} for piece in reply.pieces(reply.text)]
        blocks.append(({"type": "text", "text": ""}, deltas))
    for id_, name, arguments in reply.numbered_calls():
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in reply.pieces(arguments)]
        blocks.append(({"type": "tool_use", "id": id_, "name": name, "input": {}}, deltas))
    for index, (block, deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    reason = "max_tokens" if reply.finish == "length" else "tool_use" if reply.calls else "end_turn"
    closing = {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": request.output}}
    return [_data(event) for event in events], [_data(closing), _data({"type": "message_stop"})]


@dataclass(frozen=True)
class Protocol:
    name: str
    read: Callable[[Json], tuple[Tools, list[Item]]]
    stream: Callable[[Request, Reply], Stream]


PROTOCOLS = {
    "/v1/chat/completions": Protocol("openai", _read_chat, _stream_chat),
    "/v1/responses": Protocol("responses", _read_responses, _stream_responses),
    "/v1/messages": Protocol("anthropic", _read_messages, _stream_messages),
}
