"""Anthropic's Messages API: what it refuses and how it answers."""

import json
import re
from http import HTTPStatus

from scripted.replies import Status, require

FIELDS = (
    "model messages max_tokens system stream tools tool_choice temperature top_p stop_sequences "
    "thinking output_config service_tier cache_control"
)
KINDS = {401: "authentication_error", 404: "not_found_error", 429: "rate_limit_error"}


def check(request):
    body, waiting = request.body, set()
    for name in body.keys() - set(FIELDS.split()):
        require(False, f"{name}: Extra inputs are not permitted")
    require("max_tokens" in body, "max_tokens: Field required")
    for name in request.tools:
        require(re.fullmatch(r"[\w-]{1,128}", name), "tools.name: String should match pattern")
    for message in body["messages"]:
        blocks = message["content"]
        require(blocks, "messages: all messages must have non-empty content")
        first = {block.get("tool_use_id") for block in blocks[: len(waiting)]}
        require(first == waiting, "`tool_use` ids were found without `tool_result` blocks")
        waiting = {block["id"] for block in blocks if block["type"] == "tool_use"}
        for block in blocks:
            require(block.get("text") != "", "messages: text content blocks must be non-empty")
            if block["type"] == "thinking":
                signed = block["signature"] == _signature(block["thinking"])
                require(signed, "Invalid `signature` in `thinking` block")


def _signature(thought):
    return f"signed:{len(thought)}"


def error(status: Status, model):
    """The HTTP status, headers and body."""
    code = 400 if status.kind == "daily" else status.code
    message = {
        "key": "invalid x-api-key",
        "model": f"model: {model}",
        "daily": "Your credit balance is too low to access the Anthropic API.",
        "context": "prompt is too long: 210000 tokens > 200000 maximum",
    }.get(status.kind, HTTPStatus(code).phrase)
    kind = KINDS.get(code, "api_error" if code >= 500 else "invalid_request_error")
    headers = {} if status.delay is None else {"retry-after": f"{status.delay:g}"}
    body = {"type": "error", "error": {"type": kind, "message": status.message or message}}
    return code, headers, body


class Writer:
    """Turns the pieces of one reply into events."""

    def __init__(self, request):
        self.request = request
        self.index, self.open, self.calls, self.began = -1, "", 0, False

    def _close(self):
        events = [{"type": "content_block_stop", "index": self.index}] if self.open else []
        if not self.began:
            message = {"id": "msg_1", "type": "message", "role": "assistant", "content": []}
            message |= {
                "model": self.request.model,
                "usage": {"input_tokens": 0, "output_tokens": 0},
            }
            events.append({"type": "message_start", "message": message})
        self.open, self.began = "", True
        return events

    def _start(self, kind, **fields):
        events = self._close()
        self.index, self.open = self.index + 1, kind
        block = {"type": kind, **fields}
        return [
            *events,
            {"type": "content_block_start", "index": self.index, "content_block": block},
        ]

    def _delta(self, kind, **fields):
        delta = {"type": f"{kind}_delta", **fields}
        return [{"type": "content_block_delta", "index": self.index, "delta": delta}]

    def text(self, text):
        events = [] if self.open == "text" else self._start("text", text="")
        return events + self._delta("text", text=text)

    def thought(self, text):
        events = self._start("thinking", thinking="", signature="")
        events += self._delta("thinking", thinking=text)
        return events + self._delta("signature", signature=_signature(text))

    def _call(self, name, arguments):
        self.calls += 1
        call_id = f"toolu_{len(self.request.body['messages'])}x{self.calls}"
        events = self._start("tool_use", id=call_id, name=name, input={})
        return events + self._delta("input_json", partial_json=arguments)

    def call(self, call):
        return self._call(call.name, json.dumps(call.args))

    def _end(self, why, usage):
        delta = {"type": "message_delta", "delta": {"stop_reason": why}, "usage": usage}
        return [*self._close(), delta, {"type": "message_stop"}]

    def blocked(self, reason):
        return self._end("refusal", {"output_tokens": 0})

    def finish(self, reason, tokens):
        events = []
        if reason == "MALFORMED_FUNCTION_CALL":
            events, reason = self._call("f", "{a"), "STOP"
        usage = {
            "input_tokens": tokens.input - tokens.cached,
            "cache_read_input_tokens": tokens.cached,
            "output_tokens": tokens.output + tokens.thoughts,
            "output_tokens_details": {"thinking_tokens": tokens.thoughts},
        }
        stopped = "tool_use" if self.calls else "end_turn"
        why = {"STOP": stopped, "MAX_TOKENS": "max_tokens"}.get(reason, "refusal")
        return events + self._end(why, usage)

    def frame(self, event):
        return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"

    def failure(self, body):
        return self.frame(body)
