"""Any server that speaks OpenAI's chat completions."""

import re
from dataclasses import replace
from typing import ClassVar

from ..wire import Json, OnText, Options, Reply
from . import openai_turns as turns
from .chat_reply import ChatReply
from .media import blob, media_type
from .openai_server import OpenAIServer, shared_fields

AUDIO = {"audio/wav": "wav", "audio/x-wav": "wav", "audio/mpeg": "mp3", "audio/mp3": "mp3"}
# No server's window is so small that a request with fewer characters is cut.
SMALLEST_CUT = 6000


class OpenAIChat(OpenAIServer):
    audio = tuple(AUDIO)
    optional: ClassVar[dict[str, str]] = {
        "stream_options": "stream_options",
        "max_tokens": r"\bmax_tokens.{0,60}(support|same time|both)|both.{0,20}max_tokens",
        "max_completion_tokens": r"(unknown|unrecognized|extra).{0,80}max_completion_tokens",
        "effort": "reasoning.effort|does not support thinking|think value",
        "thoughts": r"reasoning_(content|details)|'reasoning'|extra_content",
        "tool_choice": "tool_choice",
        "temperature": "temperature",
        "top_p": "top_p",
    }

    async def _ask(
        self, request: Json, options: Options, without: frozenset[str], on_text: OnText
    ) -> Reply:
        source = f"chat {self.name}"
        functions, choice = turns.functions(request, self.name)
        messages = _messages(request, "" if "thoughts" in without else source)
        limit = options.max_output_tokens or None
        body = {
            "model": self._model,
            "messages": messages,
            "tools": [{"type": "function", "function": f} for f in functions] or None,
            "tool_choice": choice or None,
            "stream_options": {"include_usage": True},
            "reasoning_effort": None if "effort" in without else options.thinking or None,
            # Ollama reads only the old name, and OpenAI refuses it.
            "max_tokens": None if self._service.is_at("api.openai.com") else limit,
            "max_completion_tokens": limit,
            "stop": list(options.stop) or None,
            "seed": options.seed,
            **shared_fields(request, options),
        }
        body = {k: v for k, v in body.items() if v is not None and k not in without}
        reading = ChatReply(source, on_text)
        done = await self._service.stream(
            "chat/completions", self._headers, body, options.timeout, reading.read
        )
        if not (reading.finish or done):
            raise self._service.unfinished()
        reply = reading.whole()
        if reading.from_ollama:
            await self.facts()
        warning = self._cut_warning(messages, reply.usage.input, reading.from_ollama)
        return replace(reply, warning=warning)

    def _cut_warning(self, messages: list[Json], read: int, ollama: bool) -> str:
        """Compares the tokens that the server read with a low estimate of those that were sent."""
        texts = [m["content"] for m in messages if isinstance(m["content"], str)]
        texts += [c["function"]["arguments"] for m in messages for c in m.get("tool_calls", ())]
        size = sum(map(len, texts))
        if not read or size < max(SMALLEST_CUT, read):
            return ""
        # A word, three digits or two characters of an unspaced script take a token or more.
        sent = sum(len(re.findall(r"[\u3040-\u9fff]{2}|\d{1,3}|[^\W\d]+", text)) for text in texts)
        if read >= sent * 0.8 and not (ollama and sent > (self._facts.window or sent)):
            return ""
        step = "Restart Ollama with OLLAMA_CONTEXT_LENGTH=32768" if ollama else "Raise its window"
        return (
            f"{'Ollama' if ollama else self._service.host} cut the conversation: the model read "
            f"{read:,} tokens of about {sent:,} or more. {step}, or use `%agent reset`."
        )


def _messages(request: Json, source: str) -> list[Json]:
    system = turns.system_text(request)
    messages: list[Json] = [{"role": "system", "content": system}] if system else []
    for message in turns.messages(request["contents"]):
        match message:
            case turns.Result(call_id, text):
                messages.append({"role": "tool", "tool_call_id": call_id, "content": text})
            case turns.Answer(parts):
                messages.append(_assistant(parts, source))
            # Not every server takes a list of parts.
            case turns.Prompt(parts) if all("text" in part for part in parts):
                messages.append({"role": "user", "content": "\n\n".join(p["text"] for p in parts)})
            case turns.Prompt(parts):
                messages.append({"role": "user", "content": [_content(part) for part in parts]})
    return messages


def _assistant(parts: list[Json], source: str) -> Json:
    def text(thought: bool) -> str:
        return "".join(p.get("text", "") for p in parts if bool(p.get("thought")) == thought)

    message: Json = {"role": "assistant", "content": text(False)}
    for part in parts:
        kept = turns.opaque(part, source)
        if "details" in kept:
            message["reasoning_details"] = kept["details"]
        if "field" in kept:
            message[kept["field"]] = text(True)
        if call := part.get("functionCall"):
            function = {"name": call["name"], "arguments": call["arguments"]}
            extra = {"extra_content": kept["extra"]} if "extra" in kept else {}
            entry = {"id": call["id"], "type": "function", "function": function, **extra}
            message.setdefault("tool_calls", []).append(entry)
    return message


def _content(part: Json) -> Json:
    kind = media_type(part)
    if "text" in part:
        return {"type": "text", "text": part["text"]}
    if kind in AUDIO:
        sound = {"data": blob(part).get("data"), "format": AUDIO[kind]}
        return {"type": "input_audio", "input_audio": sound}
    if kind.startswith("image/"):
        return {"type": "image_url", "image_url": {"url": turns.data_url(part)}}
    return {"type": "file", "file": {"filename": "file.pdf", "file_data": turns.data_url(part)}}
