"""Lays out a conversation's turns as Gemini takes them."""

import re
from collections.abc import Collection, Iterator

from ..wire import Json
from .media import media_type

DUMMY_SIGNATURE = "skip_thought_signature_validator"
# What may stand inside a function response.
NESTABLE = ("image/png", "image/jpeg", "image/webp", "application/pdf", "text/plain")


def nests_media(model: str) -> bool:
    """Gemini 3 takes a tool's media inside its response, and earlier models refuse that."""
    return re.match(r"gemini-[12]\b|gemma", model) is None


def signed_turn(turn: Json, refused: Collection[str], vertex: bool) -> Json:
    """The turn with the signatures that the service needs, and none that it has `refused`."""
    parts, first_call = [], True
    for original in turn["parts"]:
        part = {key: value for key, value in original.items() if key != "opaque"}
        if part.get("thoughtSignature") in refused:
            del part["thoughtSignature"]
        signed = "thoughtSignature" in part
        # The signature carries the reasoning. Its summary would only be paid for again.
        if not signed and (part.get("thought") or part.get("text") == "" or not part):
            continue
        if "functionCall" in part:
            if first_call and not signed:
                part["thoughtSignature"] = DUMMY_SIGNATURE
            first_call = False
        if vertex:
            for key in part.keys() & {"functionCall", "functionResponse"}:
                part[key] = {k: v for k, v in part[key].items() if k != "id"}
        parts.append(part)
    return {"role": turn.get("role", "user"), "parts": parts}


def with_results_alone(turn: Json, nested: bool) -> Iterator[Json]:
    """Gemini 3 refuses a turn in which anything follows a function response.

    So media go inside the response that they follow, and the rest into a turn of its own.
    """
    results: list[Json] = []
    rest: list[Json] = []
    for part in turn["parts"]:
        if "functionResponse" in part:
            results.append({**part, "functionResponse": dict(part["functionResponse"])})
        elif nested and results and "inlineData" in part and media_type(part) in NESTABLE:
            response = results[-1]["functionResponse"]
            response["parts"] = [*response.get("parts", ()), {"inlineData": part["inlineData"]}]
        else:
            rest.append(part)
    for parts in (results, rest):
        if parts:
            yield {"role": turn["role"], "parts": parts}
