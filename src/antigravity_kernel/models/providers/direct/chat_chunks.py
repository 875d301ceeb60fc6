"""Makes the chat completion chunks of any server look like OpenAI's, which pydantic-ai expects."""

import json
from dataclasses import dataclass

from ...wire import Json

_FINISHES = ("stop", "length", "tool_calls", "content_filter")


@dataclass
class _Call:
    index: int
    id: str
    name: str = ""
    last_arguments: str = ""


class ChatChunks:
    """One reply's chunks. `finished` says whether the server has ended it properly."""

    def __init__(self) -> None:
        self.finished = self.aborted = self.from_ollama = False
        self._calls = 0
        self._by_index: dict[int | None, _Call] = {}
        self._details: list[list[Json]] = []

    @property
    def reasoning_details(self) -> list[Json]:
        """OpenRouter's, which a gateway in front of it passes on and needs to be sent back."""
        return [_merged(pieces) for pieces in self._details]

    def mend(self, chunks: list[Json]) -> list[Json]:
        for chunk in chunks:
            self.from_ollama = self.from_ollama or chunk.get("system_fingerprint") == "fp_ollama"
            if chunk.get("usage"):
                chunk["usage"] = {"prompt_tokens": 0, "completion_tokens": 0, **chunk["usage"]}
            for choice in (chunk.get("choices") or ())[:1]:
                # A server that ignores `stream` sends one whole message.
                choice["delta"] = choice.get("delta") or choice.pop("message", None) or {}
                for piece in choice["delta"].get("tool_calls") or ():
                    self._place(piece)
                for detail in choice["delta"].get("reasoning_details") or ():
                    self._gather(detail)
                if reason := choice.get("finish_reason"):
                    self.finished, self.aborted = True, reason in ("error", "abort")
                    if reason not in _FINISHES:
                        choice["finish_reason"] = "length" if reason == "model_length" else "stop"
        return chunks

    def _gather(self, detail: Json) -> None:
        last = self._details[-1][-1] if self._details else {}
        same = all(last.get(key) == detail.get(key) for key in ("type", "index"))
        if last and same and "data" not in detail and not last.get("signature"):
            self._details[-1].append(detail)
        else:
            self._details.append([detail])

    def _place(self, piece: Json) -> None:
        """Indexes may be missing or restart, and ids and names may be repeated in each piece."""
        function, call_id = piece.get("function") or {}, piece.get("id") or ""
        name, arguments = function.get("name") or "", function.get("arguments") or ""
        if not isinstance(arguments, str):
            arguments = json.dumps(arguments)
        call = self._by_index.get(piece.get("index"))
        if call is not None and name and call.name:
            ended = call.last_arguments.rstrip().endswith("}")
            begins = ended and arguments.lstrip().startswith("{")
            if begins or name != call.name or call_id not in ("", call.id):
                call = None
        if call is None:
            call = self._by_index[piece.get("index")] = _Call(self._calls, call_id)
            self._calls += 1
        piece["index"] = call.index
        piece["function"] = {"name": "" if call.name else name, "arguments": arguments}
        call.name = call.name or name
        call.last_arguments = arguments or call.last_arguments


def _merged(pieces: list[Json]) -> Json:
    detail = {key: value for piece in pieces for key, value in piece.items() if value is not None}
    for key in detail.keys() & {"text", "summary"}:
        detail[key] = "".join(piece.get(key) or "" for piece in pieces)
    return detail
