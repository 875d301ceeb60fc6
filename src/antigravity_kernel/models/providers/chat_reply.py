"""Folds chat completion chunks, as each kind of server sends them, into one reply."""

import json
from dataclasses import dataclass, field

from ..wire import Json, OnText, Reply, Usage
from .openai_server import read_usage
from .parts import Parts
from .think_tags import ThinkTags

FINISHES = {
    "length": "MAX_TOKENS",
    "model_length": "MAX_TOKENS",
    "content_filter": "SAFETY",
    "error": "OTHER",
    "abort": "OTHER",
}


@dataclass
class _Call:
    id: str
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    extra: Json | None = None

    def is_whole(self) -> bool:
        return not self.arguments or self.arguments[-1].rstrip().endswith("}")


class ChatReply:
    def __init__(self, source: str, on_text: OnText) -> None:
        self.finish = ""
        self.from_ollama = False
        self._source = source
        self._parts = Parts(on_text)
        self._tags = ThinkTags(self._parts.text)
        self._usage = Usage()
        self._calls: list[_Call] = []
        self._by_index: dict[int | None, _Call] = {}
        self._thought_field = ""
        self._details: list[list[Json]] = []

    def read(self, chunk: Json) -> None:
        if usage := chunk.get("usage"):
            self._usage = read_usage(usage, "prompt_tokens", "completion_tokens")
            self.from_ollama = chunk.get("system_fingerprint") == "fp_ollama"
        for choice in (chunk.get("choices") or ())[:1]:
            # A server that ignores `stream` sends one whole message.
            delta = choice.get("delta") or choice.get("message") or {}
            for name in ("reasoning_content", "reasoning"):
                if thought := delta.get(name):
                    self._thought_field = name
                    self._parts.text(thought, True)
                    break
            if text := delta.get("content") or delta.get("refusal"):
                if isinstance(text, list):
                    text = "".join(piece.get("text", "") for piece in text)
                self._tags.feed(text)
            for detail in delta.get("reasoning_details") or ():
                self._detail(detail)
            for piece in delta.get("tool_calls") or ():
                self._call(piece)
            self.finish = choice.get("finish_reason") or self.finish

    def _detail(self, detail: Json) -> None:
        last = self._details[-1][-1] if self._details else {}
        same = all(last.get(key) == detail.get(key) for key in ("type", "index"))
        if last and same and "data" not in detail and not last.get("signature"):
            self._details[-1].append(detail)
        else:
            self._details.append([detail])

    def _call(self, piece: Json) -> None:
        """Indexes may be missing or restart, and ids and names may be repeated in each piece."""
        function, call_id = piece.get("function") or {}, piece.get("id") or ""
        name, arguments = function.get("name") or "", function.get("arguments") or ""
        if not isinstance(arguments, str):
            arguments = json.dumps(arguments)
        index = piece.get("index")
        call = self._by_index.get(index)
        if call is not None and name and call.name:
            begins = call.arguments and call.is_whole() and arguments.lstrip().startswith("{")
            if begins or name != call.name or call_id not in ("", call.id):
                call = None
        if call is None:
            call = self._by_index[index] = _Call(call_id)
            self._calls.append(call)
        call.name = name or call.name
        call.extra = piece.get("extra_content") or call.extra
        if arguments:
            call.arguments.append(arguments)

    def whole(self) -> Reply:
        self._tags.close()
        finish, ids = FINISHES.get(self.finish, "STOP"), set()
        for call in self._calls:
            kept = {"opaque": {"from": self._source, "extra": call.extra}} if call.extra else {}
            call_id = "" if call.id in ids else call.id
            ids.add(call.id)
            # A call cut off before its arguments would otherwise pass as one that takes none.
            arguments = "".join(call.arguments) or ("{}" if finish == "STOP" else "{")
            if not self._parts.call(call.name, arguments, call_id, kept) and finish == "STOP":
                finish = "MALFORMED_FUNCTION_CALL"
        if self._details:
            details = [_merged(pieces) for pieces in self._details]
            self._parts.mark({"opaque": {"from": self._source, "details": details}}, True)
        elif self._calls and self._thought_field:
            self._parts.mark({"opaque": {"from": self._source, "field": self._thought_field}}, True)
        return Reply(self._parts.whole(), finish, self._usage)


def _merged(pieces: list[Json]) -> Json:
    detail = {key: value for piece in pieces for key, value in piece.items() if value is not None}
    for key in detail.keys() & {"text", "summary"}:
        detail[key] = "".join(piece.get(key) or "" for piece in pieces)
    return detail
