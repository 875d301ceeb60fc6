"""Going on with the engine's last conversation, so that it reads only what is new.

LiteRT-LM's handler opens a conversation for each request, and reading the history again takes most
of a step's time on a CPU.
"""

import json
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from types import SimpleNamespace
from typing import Any

from ..wire import Json
from .call_repair import unclosed_call

_MARKUP_TOKENS = 64  # at most, around one message


class ConversationReuse:
    """To the handler it is both the engine and the conversation. One request at a time."""

    def __init__(self, engine: Any, window: int) -> None:
        self._engine, self._window = engine, window
        self._conversation: Any = None
        self._holds: object = None  # the options and messages, after a reply that ended well
        self._kept_tokens = 0
        self.stop: list[str] = []  # the present request's stop sequences, which the handler ignores

    def create_conversation(
        self, messages: list[Json], **options: Any
    ) -> AbstractContextManager["ConversationReuse"]:
        self._messages, self._options = messages, options
        return nullcontext(self)

    def send_message_async(
        self, prompt: Json, max_output_tokens: int | None, **rest: Any
    ) -> Iterator[Any]:
        history = list(map(_gist, self._messages))
        holds, self._holds = self._holds, None
        # Only a new conversation refuses an overflow plainly. No token is shorter than a byte.
        room = self._window - len(json.dumps(prompt)) - _MARKUP_TOKENS
        if holds != (self._options, history) or self._conversation.token_count > room:
            if self._conversation:
                self._conversation.close()
            self._conversation = self._engine.create_conversation(
                messages=self._messages, **self._options
            )
        self._kept_tokens = self._conversation.token_count
        text, calls, stopped = "", [], False
        for chunk in self._conversation.send_message_async(
            prompt, max_output_tokens=max_output_tokens, **rest
        ):
            if stopped:
                continue  # what the engine wrote before it heard
            if call := unclosed_call(str(chunk)):
                calls.append({"function": call})
            else:
                text += str(chunk)
            calls += [each.to_json() for each in chunk.tool_calls or ()]
            yield chunk
            # The client cuts the text. Here the engine is only spared the rest.
            if stopped := any(each in text for each in self.stop):
                self._conversation.cancel_process()
        written = self.get_benchmark_info().last_decode_token_count
        # A cut reply lacks its end mark.
        if not stopped and written < (max_output_tokens or self._window):
            reply = {"role": "assistant", "content": text, "tool_calls": calls}
            self._holds = (self._options, [*history, _gist(prompt), _gist(reply)])

    def get_benchmark_info(self) -> SimpleNamespace:
        """The handler's token counts, which must include what was not read again."""
        info = self._conversation.get_benchmark_info()
        return SimpleNamespace(
            last_prefill_token_count=self._kept_tokens + info.last_prefill_token_count,
            last_decode_token_count=info.last_decode_token_count,
        )

    def cancel_process(self) -> None:
        self._holds = None
        self._conversation.cancel_process()


def _gist(message: Json) -> object:
    """A message, less what differs between a reply as it is made and as it is sent back."""
    if message["role"] != "assistant":
        return message
    functions = (call["function"] for call in message.get("tool_calls", ()))
    return message.get("content", "").strip(), [(f["name"], f["arguments"]) for f in functions]
