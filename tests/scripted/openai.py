"""OpenAI's chat completions and Responses API: what they refuse and how they answer."""

import json
import re
from http import HTTPStatus

from scripted.dialects import DIALECTS
from scripted.replies import Status, require

SHARED = "model stream tools tool_choice temperature top_p service_tier parallel_tool_calls store "
CHAT = SHARED + (
    "messages stream_options max_tokens max_completion_tokens reasoning_effort stop seed "
    "response_format"
)
RESPONSES = SHARED + "input instructions include reasoning max_output_tokens text"
MESSAGE = "role content tool_calls tool_call_id reasoning reasoning_content reasoning_details"
UNANSWERED = "Each tool call must be followed by a tool message that responds to it."


def _known(value, names):
    for name in value.keys() - set(names.split()):
        require(False, f"Unknown parameter: '{name}'.")


def _check_name(name):
    require(
        re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name),
        "Invalid function name: string does not match pattern '^[a-zA-Z0-9_-]+$'.",
    )


def _check_content(content, kinds):
    require(content, "Invalid 'content': it must not be empty.")
    for part in [] if isinstance(content, str) else content:
        require(part["type"] in kinds.split(), f"Invalid value: '{part['type']}'.")
        if url := part.get("image_url"):
            url = url if isinstance(url, str) else url["url"]
            require(re.match(r"data:image/(png|jpeg|gif|webp);", url), "Unsupported image.")


def check(request):
    body = dict(request.body)
    if request.dialect:
        DIALECTS[request.dialect](request.wire, body)
    (_check_chat if request.wire == "chat" else _check_responses)(body)
    for name, tool in request.tools.items():
        _check_name(name)
        schema = tool.get("parameters") or {"type": "object"}
        require(schema.get("type") == "object", f"Invalid schema for function '{name}'.")
    require(request.tools or "tool_choice" not in body, "'tool_choice' needs 'tools'.")
    if request.model.startswith("gpt-4"):
        for name in body.keys() & {"reasoning", "reasoning_effort"}:
            require(False, f"Unsupported parameter: '{name}' is not supported with this model.")


def _check_chat(body):
    _known(body, CHAT)
    require(body["messages"], "Invalid 'messages': empty array.")
    require(body.get("tools") != [], "Invalid 'tools': empty array.")
    waiting, seen = set(), set()
    for message in body["messages"]:
        _known(message, MESSAGE)
        if message["role"] == "tool":
            require(
                message["tool_call_id"] in waiting,
                "Messages with role 'tool' must be a response to a message with 'tool_calls'.",
            )
            require(isinstance(message["content"], str), "Tool messages hold only text.")
            waiting.remove(message["tool_call_id"])
            continue
        require(not waiting, UNANSWERED)
        for call in message.get("tool_calls", []):
            _check_name(call["function"]["name"])
            require(isinstance(call["function"]["arguments"], str), "Arguments must be a string.")
            require(call["id"] not in seen and len(call["id"]) <= 40, "Invalid tool call id.")
            waiting.add(call["id"])
            seen.add(call["id"])
        if not waiting:
            _check_content(message["content"], "text image_url input_audio file")
    require(not waiting, UNANSWERED)


def _check_responses(body):
    _known(body, RESPONSES)
    require(body["input"], "Missing required parameter: 'input'.")
    waiting = set()
    for item, following in zip(body["input"], [*body["input"][1:], {"role": "user"}], strict=True):
        match item.get("type", "message"):
            case "function_call":
                _known(item, "type id call_id name arguments status")
                _check_name(item["name"])
                waiting.add(item["call_id"])
            case "function_call_output":
                require(item["call_id"] in waiting, "No tool call found for function call output.")
                waiting.remove(item["call_id"])
            case "reasoning":
                _known(item, "type id summary encrypted_content content")
                require(
                    item.get("encrypted_content") == f"sealed:{item['id']}",
                    f"The encrypted content for item {item['id']} could not be verified.",
                )
                require(
                    following.get("role") != "user",
                    "Item of type 'reasoning' was provided without its required following item.",
                )
            case _:
                _known(item, "type id role content phase status")
                kinds = "input_text input_image input_file"
                _check_content(item["content"], kinds if item["role"] == "user" else "output_text")
    require(not waiting, "No tool output found for function call.")


def error(status: Status, model):
    """The HTTP status, headers and body."""
    code, message = {
        "key": ("invalid_api_key", "Incorrect API key provided."),
        "model": ("model_not_found", f"The model `{model}` does not exist."),
        "botched": ("tool_use_failed", "Failed to call a function. Please adjust your prompt."),
        "daily": ("insufficient_quota", "You exceeded your current quota."),
        "context": ("context_length_exceeded", "This model's maximum context length is 128000."),
    }.get(status.kind, (None, HTTPStatus(status.code).phrase))
    if code is None and status.code == 429:
        code = "rate_limit_exceeded"
    headers = {} if status.delay is None else {"retry-after-ms": f"{status.delay * 1000:.0f}"}
    kind = "server_error" if status.code >= 500 else "invalid_request_error"
    body = {"message": status.message or message, "type": kind, "param": None, "code": code}
    return status.code, headers, {"error": body}


class ChatWriter:
    """Turns the pieces of one reply into chat completion chunks."""

    def __init__(self, request):
        self.request = request
        self.calls = 0

    def _chunk(self, delta, finish=None):
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        return self._envelope([choice])

    def _envelope(self, choices, **more):
        about = {"id": "chatcmpl-1", "created": 1, "model": self.request.model}
        return {"object": "chat.completion.chunk", **about, "choices": choices, **more}

    def text(self, text):
        return [self._chunk({"content": text})]

    def thought(self, text):
        field = "reasoning_content" if self.request.dialect == "deepseek" else "reasoning"
        return [self._chunk({field: text})]

    def call(self, call):
        index, arguments = self.calls, json.dumps(call.args)
        self.calls += 1
        start = {
            "id": f"call_{len(self.request.body['messages'])}x{index}",
            "type": "function",
            "function": {"name": call.name, "arguments": ""},
        }
        halves = [{"function": {"arguments": a}} for a in (arguments[:5], arguments[5:])]
        return [self._chunk({"tool_calls": [{"index": index, **c}]}) for c in [start, *halves]]

    def blocked(self, reason):
        return [self._chunk({}, "content_filter"), "[DONE]"]

    def finish(self, reason, tokens):
        events = []
        if reason == "MALFORMED_FUNCTION_CALL":
            broken = {"index": self.calls, "id": "x", "function": {"name": "f", "arguments": "{a"}}
            events.append(self._chunk({"tool_calls": [broken]}))
        word = {
            "STOP": "tool_calls" if self.calls else "stop",
            "MALFORMED_FUNCTION_CALL": "tool_calls",
            "MAX_TOKENS": "length",
        }.get(reason, "content_filter")
        events.append(self._chunk({}, word))
        body = self.request.body
        asked = body.get("stream_options", {}).get("include_usage") or not body.get("stream")
        if asked or self.request.dialect == "mistral":
            usage = {
                "prompt_tokens": tokens.input,
                "completion_tokens": tokens.output + tokens.thoughts,
                "total_tokens": tokens.input + tokens.output + tokens.thoughts,
                "prompt_tokens_details": {"cached_tokens": tokens.cached},
                "completion_tokens_details": {"reasoning_tokens": tokens.thoughts},
            }
            events.append(self._envelope([], usage=usage))
        return [*events, "[DONE]"]

    def frame(self, event):
        return f"data: {event if event == '[DONE]' else json.dumps(event)}\n\n"

    def failure(self, body):
        return self.frame(body)

    def whole(self, events):
        choices = [c for e in events[:-1] for c in e["choices"]]
        text = "".join(c["delta"].get("content", "") for c in choices)
        message = {"role": "assistant", "content": text}
        for call in (call for c in choices for call in c["delta"].get("tool_calls", [])):
            if "id" in call:
                message.setdefault("tool_calls", []).append(call)
            else:
                message["tool_calls"][-1]["function"]["arguments"] += call["function"]["arguments"]
        choice = {"index": 0, "message": message, "finish_reason": choices[-1]["finish_reason"]}
        return {"object": "chat.completion", "choices": [choice], "usage": events[-2].get("usage")}


class ResponsesWriter:
    """Turns the pieces of one reply into Responses events."""

    def __init__(self, request):
        self.body = request.body
        self.output = []
        self.pieces = []
        self.began = False

    def _id(self, kind):
        return f"{kind}_{len(self.body['input'])}x{len(self.output)}"

    def _response(self, status, **more):
        about = {"id": "resp_1", "object": "response", "created_at": 1, "model": self.body["model"]}
        return {**about, "status": status, "output": list(self.output), **more}

    def _begin(self):
        if self.began:
            return []
        self.began = True
        return [{"type": "response.created", "response": self._response("in_progress")}]

    def _event(self, kind, **fields):
        return {"type": f"response.{kind}", "output_index": len(self.output), **fields}

    def _added(self, item):
        return [*self._begin(), self._event("output_item.added", item=item)]

    def _done(self, item):
        event = self._event("output_item.done", item=item)
        self.output.append(item)
        return [event]

    def _message(self, *content):
        item = {"type": "message", "id": self._id("msg"), "role": "assistant"}
        return {**item, "content": content, "phase": "final_answer"}

    def _end_message(self):
        if not self.pieces:
            return []
        text, self.pieces = "".join(self.pieces), []
        done = self._event("output_text.done", item_id=self._id("msg"), content_index=0, text=text)
        whole = {"type": "output_text", "text": text, "annotations": []}
        return [done, *self._done(self._message(whole))]

    def text(self, text):
        events = [] if self.pieces else self._added(self._message())
        self.pieces.append(text)
        where = {"item_id": self._id("msg"), "content_index": 0}
        return [*events, self._event("output_text.delta", **where, delta=text)]

    def thought(self, text):
        events = self._end_message()
        item = {"type": "reasoning", "id": self._id("rs"), "summary": []}
        events += self._added(dict(item))
        if self.body.get("reasoning", {}).get("summary"):
            item["summary"] = [{"type": "summary_text", "text": text}]
            where = {"item_id": item["id"], "summary_index": 0}
            empty = {"type": "summary_text", "text": ""}
            events.append(self._event("reasoning_summary_part.added", **where, part=empty))
            events.append(self._event("reasoning_summary_text.delta", **where, delta=text))
        if "reasoning.encrypted_content" in self.body.get("include", []):
            item["encrypted_content"] = f"sealed:{item['id']}"
        return events + self._done(item)

    def _call(self, name, arguments):
        events = self._end_message()
        item = {"type": "function_call", "id": self._id("fc"), "call_id": self._id("call")}
        events += self._added({**item, "name": name, "arguments": ""})
        events.append(
            self._event("function_call_arguments.delta", item_id=item["id"], delta=arguments)
        )
        return events + self._done({**item, "name": name, "arguments": arguments})

    def call(self, call):
        return self._call(call.name, json.dumps(call.args))

    def _end(self, why, usage):
        status = "incomplete" if why else "completed"
        response = self._response(status, incomplete_details=why and {"reason": why}, usage=usage)
        return [*self._begin(), {"type": f"response.{status}", "response": response}]

    def blocked(self, reason):
        return self._end("content_filter", None)

    def finish(self, reason, tokens):
        events = self._end_message()
        if reason == "MALFORMED_FUNCTION_CALL":
            events, reason = events + self._call("f", "{a"), "STOP"
        usage = {
            "input_tokens": tokens.input,
            "output_tokens": tokens.output + tokens.thoughts,
            "input_tokens_details": {"cached_tokens": tokens.cached},
            "output_tokens_details": {"reasoning_tokens": tokens.thoughts},
        }
        why = {"STOP": None, "MAX_TOKENS": "max_output_tokens"}.get(reason, "content_filter")
        return events + self._end(why, usage)

    def frame(self, event):
        return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"

    def failure(self, body):
        error = {**body["error"], "code": body["error"]["code"] or body["error"]["type"]}
        return self.frame({"type": "response.failed", "response": {"error": error}})

    def whole(self, events):
        return events[-1]["response"]
