"""What one server or another refuses, the words by which it says so, and how to do without.

A server behind `openai:` may be anything, so its ways are learnt from its refusals.
"""

import hashlib
from enum import Enum

from ...wire import Json
from ..failures import Refusal


class Quirk(Enum):
    """Each value matches the refusal. The first that matches is tried first."""

    TOOLS_NEED_RESPONSES = r"v1/responses|responses api|OpenAIResponsesModel"
    NEEDS_REASONING_BACK = r"reasoning_content.{0,80}(passed back|missing)|missing.{0,9}reasoning_c"
    NO_THOUGHTS_BACK = r"reasoning_(content|details)|'reasoning' is unsupported|extra_content"
    STALE_THOUGHTS = r"encrypted.content for|\brs_|invalid.{0,20}signature"
    NO_USER_AFTER_TOOL = r"role 'user' after role 'tool'|roles must alternate"
    SHORT_CALL_IDS = r"tool call ids? .{0,120}length (of )?9"
    NO_EFFORT = r"reasoning.effort|does not support thinking|think value"
    NO_SUMMARY = r"reasoning\.summary|reasoning summaries"
    NO_REASONING = r"parameter: 'reasoning'"
    NO_SEALED_REASONING = r"encrypted content is not supported"
    NO_STREAM_OPTIONS = r"stream_options"
    NO_MAX_TOKENS = r"\bmax_tokens.{0,60}(support|same time|both)|both.{0,20}max_tokens"
    NO_MAX_COMPLETION_TOKENS = r"(unknown|unrecognized|extra).{0,80}max_completion_tokens"
    NO_TOOL_CHOICE = r"tool_choice"
    NO_SCHEMA = r"response_format"
    NO_TEMPERATURE = r"temperature"
    NO_TOP_P = r"top_p"
    NO_SEED = r"\bseed\b"
    NO_STOP = r"""['"`]stop\\?['"`]|parameter stop"""


# Where in a request each refused field stands.
_FIELDS = {
    Quirk.NO_EFFORT: ("reasoning_effort", "reasoning.effort"),
    Quirk.NO_SUMMARY: ("reasoning.summary",),
    Quirk.NO_REASONING: ("reasoning",),
    Quirk.NO_SEALED_REASONING: ("include",),
    Quirk.NO_STREAM_OPTIONS: ("stream_options",),
    Quirk.NO_MAX_TOKENS: ("max_tokens",),
    Quirk.NO_MAX_COMPLETION_TOKENS: ("max_completion_tokens",),
    Quirk.NO_TOOL_CHOICE: ("tool_choice",),
    Quirk.NO_SCHEMA: ("response_format",),
    Quirk.NO_TEMPERATURE: ("temperature",),
    Quirk.NO_TOP_P: ("top_p",),
    Quirk.NO_SEED: ("seed",),
    Quirk.NO_STOP: ("stop",),
}
# Stands between a tool's message and the user's, where the two may not touch.
BRIDGE = "I have the results."


def usual_quirks(adapter: str) -> frozenset[Quirk]:
    """Those of a known service that pydantic-ai allows for only in part."""
    known = {"deepseek": [Quirk.NEEDS_REASONING_BACK], "mistral": [Quirk.SHORT_CALL_IDS]}
    return frozenset(known.get(adapter, ()))


def named_by(refusal: Refusal, sent: Json, known: frozenset[Quirk]) -> Quirk | None:
    """A further quirk that would explain why `sent` was refused."""
    for quirk in Quirk:
        relevant = quirk not in _FIELDS or any(_holder(sent, path) for path in _FIELDS[quirk])
        if quirk not in known and relevant and refusal.mentions(quirk.value):
            return quirk
    return None


def allow_for(quirks: frozenset[Quirk], body: Json) -> None:
    """Change a request's body so that a server with these quirks takes it."""
    for quirk in quirks:
        for path in _FIELDS.get(quirk, ()):
            if holder := _holder(body, path):
                del holder[path.rpartition(".")[2]]
    if body.get("reasoning") == {}:
        del body["reasoning"]
    messages = body.get("messages", [])
    if Quirk.NEEDS_REASONING_BACK in quirks:
        for message in messages:
            if message["role"] == "assistant":
                message.setdefault("reasoning_content", "")
    if Quirk.SHORT_CALL_IDS in quirks:
        for message in messages:
            if "tool_call_id" in message:
                message["tool_call_id"] = _short(message["tool_call_id"])
            for call in message.get("tool_calls") or ():
                call["id"] = _short(call["id"])
    if Quirk.NO_USER_AFTER_TOOL in quirks:
        for index in range(len(messages) - 1, 0, -1):
            if (messages[index - 1]["role"], messages[index]["role"]) == ("tool", "user"):
                messages.insert(index, {"role": "assistant", "content": BRIDGE})


def fit_any_server(body: Json) -> None:
    """A chat request in the form that the most servers take."""
    # Ollama reads only the old name, and LiteRT-LM only the new.
    if limit := body.get("max_tokens") or body.get("max_completion_tokens"):
        body["max_tokens"] = body["max_completion_tokens"] = limit
    if body.get("tool_choice") == "auto":
        del body["tool_choice"]
    for message in body["messages"]:
        if message.get("content") is None:
            message["content"] = ""


def _holder(body: Json, path: str) -> Json | None:
    """The object that has this field, if the body has it."""
    outer, _, name = path.rpartition(".")
    holder = body.get(outer) if outer else body
    return holder if isinstance(holder, dict) and name in holder else None


def _short(call_id: str) -> str:
    return hashlib.sha256(call_id.encode()).hexdigest()[:9]
