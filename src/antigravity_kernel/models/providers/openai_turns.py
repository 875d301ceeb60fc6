"""Regroups a Gemini request into what both of OpenAI's APIs need: messages, calls and tools."""

import base64
import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ...errors import ModelError
from ..wire import Json
from .http import encode
from .media import blob, media_type

FROM_TOOLS = "Attached by the tools above:"
MAX_INLINED_REFERENCES = 500


@dataclass(frozen=True)
class Prompt:
    parts: list[Json]


@dataclass(frozen=True)
class Answer:
    """Its calls have an id that is unique in the request, a safe name and `arguments` as text."""

    parts: list[Json]


@dataclass(frozen=True)
class Result:
    call_id: str
    text: str


def safe_name(name: str) -> str:
    """Gemini allows dots, colons and 128 characters in a tool's name. OpenAI does not."""
    if re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        return name
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8]
    return f"{re.sub(r'[^A-Za-z0-9_-]', '_', name)[:55]}_{digest}"


def is_text(kind: str) -> bool:
    return kind.startswith("text/") or kind == "application/json"


def data_url(part: Json) -> str:
    return blob(part).get("fileUri") or f"data:{media_type(part)};base64,{blob(part)['data']}"


def system_text(request: Json) -> str:
    parts = (request.get("systemInstruction") or {}).get("parts", ())
    return "\n\n".join(part["text"] for part in parts if part.get("text"))


def opaque(part: Json, source: str) -> Json:
    """What `source` asked to have sent back with this part."""
    kept: Json = part.get("opaque") or {}
    return kept if kept.get("from") == source else {}


def messages(contents: list[Json]) -> Iterator[Prompt | Answer | Result]:
    """Adjacent user turns become one, since many chat templates insist that roles alternate."""
    used: set[str] = set()
    waiting: list[str] = []
    prompt: list[Json] = []
    for content in contents:
        parts = content["parts"]
        if content.get("role") == "model":
            parts = [_call(p, used) if "functionCall" in p else p for p in parts]
            if not any(
                "functionCall" in p or (p.get("text") and not p.get("thought")) for p in parts
            ):
                continue
            if prompt:
                yield Prompt(prompt)
            prompt = []
            waiting = [p["functionCall"]["id"] for p in reversed(parts) if "functionCall" in p]
            yield Answer(parts)
            continue
        results = [p["functionResponse"] for p in parts if "functionResponse" in p]
        for result in results:
            text = encode(result.get("response", {})).decode()
            if waiting:
                yield Result(waiting.pop(), text)
            else:
                prompt.append({"text": f"{result['name']} returned: {text}"})
        rest = [_as_text(p) for p in parts if p.get("text") or blob(p)]
        if results and rest and "text" not in rest[0]:
            prompt.append({"text": FROM_TOOLS})
        prompt += rest
    if prompt:
        yield Prompt(prompt)


def _as_text(part: Json) -> Json:
    if "inlineData" in part and is_text(media_type(part)):
        return {"text": base64.b64decode(part["inlineData"]["data"]).decode(errors="replace")}
    return part


def _call(part: Json, used: set[str]) -> Json:
    call = part["functionCall"]
    call_id, number = call.get("id", ""), len(used)
    while call_id in used or not re.fullmatch(r"[A-Za-z0-9_.:-]{1,40}", call_id):
        call_id, number = f"call{number:05d}", number + 1
    used.add(call_id)
    arguments = encode(call.get("args") or {}).decode()
    call = {"id": call_id, "name": safe_name(call["name"]), "arguments": arguments}
    return {**part, "functionCall": call}


def declarations(request: Json) -> list[Json]:
    return [d for tool in request.get("tools") or () for d in tool.get("functionDeclarations", ())]


def functions(request: Json, model: str) -> tuple[list[Json], str]:
    """The functions to offer, and the `tool_choice` if there is one.

    Many servers ignore or refuse a named choice, so a call is forced by offering nothing else.
    """
    if any(tool.keys() - {"functionDeclarations"} for tool in request.get("tools") or ()):
        raise ModelError(f"{model} cannot search with Google. Choose Gemini with `%agent model`.")
    config = (request.get("toolConfig") or {}).get("functionCallingConfig", {})
    allowed = config.get("allowedFunctionNames")
    offered = [
        {
            "name": safe_name(d["name"]),
            "description": d.get("description", ""),
            "parameters": _parameters(d.get("parametersJsonSchema") or d.get("parameters") or {}),
        }
        for d in declarations(request)
        if not allowed or d["name"] in allowed
    ]
    choice = {"ANY": "required", "NONE": "none"}.get(config.get("mode"), "")
    return offered, choice if offered else ""


def _parameters(schema: Json) -> Json:
    """The schema with references written out, since Ollama drops them. Cycles keep theirs."""
    definitions = schema.get("$defs", {})
    budget, kept = MAX_INLINED_REFERENCES, False

    def expand(node: Any, within: tuple[str, ...]) -> Any:
        nonlocal budget, kept
        if isinstance(node, list):
            return [expand(item, within) for item in node]
        if not isinstance(node, dict):
            return node
        node = {key: expand(value, within) for key, value in node.items()}
        if not isinstance(node.get("$ref"), str):
            return node
        name = node["$ref"].removeprefix("#/$defs/")
        if name in within or not budget or not isinstance(definitions.get(name), dict):
            kept = True
            return node
        budget -= 1
        del node["$ref"]
        return {**expand(definitions[name], (*within, name)), **node}

    flat = expand({key: value for key, value in schema.items() if key != "$defs"}, ())
    return {"type": "object", "properties": {}, **flat} | ({"$defs": definitions} if kept else {})
