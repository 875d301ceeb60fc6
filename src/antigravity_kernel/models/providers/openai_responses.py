"""OpenAI's Responses API, used without storing anything on the server."""

from collections.abc import Iterator
from typing import ClassVar

from ..wire import Json, OnText, Options, Reply, Usage
from . import openai_turns as turns
from .failures import Refusal
from .media import media_type
from .openai_server import OpenAIServer, read_usage, shared_fields
from .parts import Parts

FINISHES = {"max_output_tokens": "MAX_TOKENS", "content_filter": "SAFETY"}


class OpenAIResponses(OpenAIServer):
    optional: ClassVar[dict[str, str]] = {
        "effort": r"reasoning\.effort",
        "summary": r"reasoning\.summary|reasoning summaries",
        "reasoning": "parameter: 'reasoning'",
        "include": "encrypted content is not supported",
        "temperature": "temperature",
        "top_p": "top_p",
    }

    async def _ask(
        self, request: Json, options: Options, without: frozenset[str], on_text: OnText
    ) -> Reply:
        source = f"responses {self.name}"
        functions, choice = turns.functions(request, self.name)
        reasoning = {"effort": options.thinking, "summary": "auto"}
        items = list(_items(request["contents"], source))
        body = {
            "model": self._model,
            "instructions": turns.system_text(request) or None,
            "input": items,
            # Strict mode would make every optional argument required.
            "tools": [{"type": "function", **f, "strict": False} for f in functions] or None,
            "tool_choice": choice or None,
            "reasoning": {k: v for k, v in reasoning.items() if v and k not in without} or None,
            "include": ["reasoning.encrypted_content"],
            "store": False,
            "max_output_tokens": options.max_output_tokens or None,
            **shared_fields(request, options),
        }
        body = {k: v for k, v in body.items() if v is not None and k not in without}
        reading = _Reading(source, on_text)
        try:
            await self._send(body, options, reading)
        except Refusal as refusal:
            # Reasoning that was sealed under another account's key cannot be opened.
            plain = [item for item in items if item.get("type") != "reasoning"]
            if reading.parts or plain == items or not refusal.mentions(r"encrypted.content|\brs_"):
                raise
            await self._send({**body, "input": plain}, options, reading)
        broken = reading.malformed and reading.finish == "STOP"
        finish = "MALFORMED_FUNCTION_CALL" if broken else reading.finish
        return Reply(reading.parts.whole(), finish, reading.usage)

    async def _send(self, body: Json, options: Options, reading: "_Reading") -> None:
        await self._service.stream("responses", self._headers, body, options.timeout, reading.read)
        if not reading.finish:
            raise self._service.unfinished()


def _items(contents: list[Json], source: str) -> Iterator[Json]:
    for message in turns.messages(contents):
        match message:
            case turns.Result(call_id, text):
                yield {"type": "function_call_output", "call_id": call_id, "output": text}
            case turns.Prompt(parts):
                yield {"role": "user", "content": [_content(part) for part in parts]}
            case turns.Answer(parts):
                yield from _answer(parts, source)


def _answer(parts: list[Json], source: str) -> Iterator[Json]:
    # A reasoning item is refused unless what it led to follows it.
    reasoning: list[Json] = []
    for part in parts:
        kept = turns.opaque(part, source)
        if call := part.get("functionCall"):
            item = {"type": "function_call", "call_id": call["id"]}
            item |= {"name": call["name"], "arguments": call["arguments"]}
        elif part.get("text") and not part.get("thought"):
            item = {"role": "assistant", "content": part["text"]}
            item |= {"phase": kept["phase"]} if "phase" in kept else {}
        else:
            if "reasoning" in kept:
                reasoning.append({"type": "reasoning", "summary": [], **kept["reasoning"]})
            continue
        yield from [*reasoning, item]
        reasoning.clear()


def _content(part: Json) -> Json:
    if "text" in part:
        return {"type": "input_text", "text": part["text"]}
    if media_type(part).startswith("image/"):
        return {"type": "input_image", "image_url": turns.data_url(part), "detail": "auto"}
    return {"type": "input_file", "filename": "file.pdf", "file_data": turns.data_url(part)}


class _Reading:
    def __init__(self, source: str, on_text: OnText) -> None:
        self.parts = Parts(on_text)
        self.finish = ""
        self.malformed = False
        self.usage = Usage()
        self._source = source

    def read(self, event: Json) -> None:
        match event.get("type"):
            case "response.output_text.delta" | "response.refusal.delta":
                self.parts.text(event["delta"])
            case "response.reasoning_summary_text.delta" | "response.reasoning_text.delta":
                self.parts.text(event["delta"], True)
            case "response.reasoning_summary_part.added" if event.get("summary_index"):
                self.parts.text("\n\n", True)
            case "response.output_item.done":
                self._item(event["item"])
            case "response.completed":
                self._end(event["response"], "STOP")
            case "response.incomplete":
                why = (event["response"].get("incomplete_details") or {}).get("reason", "")
                self._end(event["response"], FINISHES.get(why, "OTHER"))

    def _end(self, response: Json, finish: str) -> None:
        self.finish = finish
        self.usage = read_usage(response.get("usage") or {}, "input_tokens", "output_tokens")

    def _item(self, item: Json) -> None:
        match item:
            case {"type": "function_call"}:
                whole = item.get("status") != "incomplete"
                if not (
                    whole and self.parts.call(item["name"], item["arguments"], item["call_id"], {})
                ):
                    self.malformed = True
            case {"type": "reasoning", "id": item_id, "encrypted_content": str(sealed)}:
                kept = {"id": item_id, "encrypted_content": sealed}
                self.parts.mark({"opaque": {"from": self._source, "reasoning": kept}}, True)
            case {"type": "message", "phase": str(phase)}:
                self.parts.mark({"opaque": {"from": self._source, "phase": phase}})
