"""The Gemini API and Vertex AI: what they refuse and how they answer."""

import base64
import hashlib
import itertools
import json
import re
from http import HTTPStatus

from scripted.replies import Status, require

DUMMY = "skip_thought_signature_validator"
FIELDS = {
    "request": "contents systemInstruction tools toolConfig generationConfig safetySettings "
    "cachedContent serviceTier continuationToken",
    "content": "role parts",
    "part": "text thought thoughtSignature inlineData fileData functionCall functionResponse "
    "executableCode codeExecutionResult videoMetadata mediaResolution partMetadata",
    "functionCall": "id name args",
    "functionResponse": "id name response parts",
    "inlineData": "mimeType data displayName",
    "tool": "functionDeclarations googleSearch urlContext codeExecution",
    "declaration": "name description parameters parametersJsonSchema response responseJsonSchema",
    "generationConfig": "candidateCount maxOutputTokens temperature topP topK seed stopSequences "
    "thinkingConfig responseMimeType responseJsonSchema responseSchema responseModalities "
    "imageConfig mediaResolution presencePenalty frequencyPenalty",
    "thinkingConfig": "includeThoughts thinkingLevel thinkingBudget",
}
FIELDS = {where: set(names.split()) for where, names in FIELDS.items()}
DATA = FIELDS["part"] - {"thought", "thoughtSignature"}
MEDIA = r"(image/(png|jpeg|webp|heic|heif|gif)|application/(pdf|json)|(audio|video|text)/.+)"
NESTED_MEDIA = ("image/png", "image/jpeg", "image/webp", "application/pdf", "text/plain")
STATUSES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    500: "INTERNAL",
    503: "UNAVAILABLE",
    504: "DEADLINE_EXCEEDED",
}


def sign(wire, seed):
    """A signature that only the service which made it accepts."""
    return base64.b64encode(seed + hashlib.sha256(wire.encode() + seed).digest()).decode()


def _genuine(wire, signature):
    try:
        if signature in (DUMMY, base64.b64encode(DUMMY.encode()).decode()):
            return True
        return signature == sign(wire, base64.b64decode(signature)[:-32])
    except ValueError:
        return False


def _before_gemini_3(model):
    return "gemini-2" in model or model == "gemini-old-alias"


def in_one_spelling(value, name=""):
    """Protobuf's JSON takes a field's name in either case, and bytes in either base64 alphabet."""
    if name in ("args", "response") or name.endswith("Schema"):
        return value
    if isinstance(value, list):
        return [in_one_spelling(item) for item in value]
    if isinstance(value, dict):
        camel = {key: re.sub("_(.)", lambda found: found[1].upper(), key) for key in value}
        return {camel[key]: in_one_spelling(item, camel[key]) for key, item in value.items()}
    if name in ("data", "thoughtSignature"):
        return value.replace("-", "+").replace("_", "/")
    return value


def _known(value, where):
    for name in value.keys() - FIELDS[where]:
        require(False, f"Invalid JSON payload received. Unknown name \"{name}\" at '{where}'.")


def check(request):
    body = request.body
    _known(body, "request")
    require(body.get("contents"), "* GenerateContentRequest.contents: contents is not specified")
    for content in [*body["contents"], *filter(None, [body.get("systemInstruction")])]:
        _known(content, "content")
        require(content.get("parts"), "contents.parts must not be empty.")
        for part in content["parts"]:
            _check_part(request, part)
    _check_turns(request)
    _check_tools(body)
    config = body.get("generationConfig", {})
    _known(config, "generationConfig")
    thinking = config.get("thinkingConfig", {})
    _known(thinking, "thinkingConfig")
    require(
        not (thinking and ("2.0" in request.model or "gemma" in request.model)),
        "Unable to submit request because thinking is not supported by this model.",
    )
    if "thinkingLevel" in thinking:
        require("2.5" not in request.model, "Thinking level is not supported for this model.")
        require("thinkingBudget" not in thinking, "Set only one of thinking budget and level.")
        require(
            thinking["thinkingLevel"].lower() in ("minimal", "low", "medium", "high", "xhigh"),
            "Invalid value at 'generation_config.thinking_config.thinking_level'",
        )


def _check_part(request, part):
    wire = request.wire
    _known(part, "part")
    require(
        any(part.get(name) for name in DATA) or ("text" in part and "thoughtSignature" in part),
        "parts.data: required oneof field 'data' must have one initialized field",
    )
    for name in part.keys() & {"functionCall", "functionResponse", "inlineData"}:
        _known(part[name], name)
        require(wire != "vertex" or "id" not in part[name], f"Unknown name \"id\" at '{name}'.")
    if "inlineData" in part:
        kind = part["inlineData"].get("mimeType", "")
        require(re.fullmatch(MEDIA, kind), f"Unsupported MIME type: {kind}")
    if "functionResponse" in part:
        response = part["functionResponse"].get("response")
        require(isinstance(response, dict), "Invalid value at 'function_response.response'")
        for inner in part["functionResponse"].get("parts", []):
            require(
                not _before_gemini_3(request.model),
                "Multimodal function responses are not supported for this model.",
            )
            require(set(inner) in ({"inlineData"}, {"fileData"}), "Unknown name at 'parts'.")
            kind = next(iter(inner.values())).get("mimeType", "")
            require(kind in NESTED_MEDIA, f"Unsupported MIME type: {kind}")
    if "thoughtSignature" in part:
        require(_genuine(wire, part["thoughtSignature"]), "Corrupted thought signature.")


def _check_turns(request):
    waiting, unsigned = [], None
    for content in request.body["contents"]:
        role, parts = content.get("role", "user"), content["parts"]
        require(role in ("user", "model"), "Please use a valid role: user, model.")
        calls = [p for p in parts if "functionCall" in p]
        results = [p["functionResponse"] for p in parts if "functionResponse" in p]
        require(role == "user" or not results, "A function response must be in a user turn.")
        require(role == "model" or not calls, "A function call must be in a model turn.")
        require(
            [r["name"] for r in results] == [c["name"] for c in waiting]
            and all(
                r.get("id") in (None, c.get("id")) for r, c in zip(results, waiting, strict=True)
            ),
            "Please ensure that the number of function response parts is equal to the number of "
            "function call parts of the function call turn.",
        )
        # The service takes a turn for the model's own if a function response does not end it.
        after = itertools.dropwhile(lambda part: "functionResponse" not in part, parts)
        require(
            _before_gemini_3(request.model) or all("functionResponse" in part for part in after),
            "Requests ending with a model turn are not supported.",
        )
        waiting = [p["functionCall"] for p in calls]
        if role == "user" and not results:
            unsigned = None
        elif calls and "thoughtSignature" not in calls[0]:
            unsigned = waiting[0]["name"]
    require(role == "user", "Please ensure that the request ends with a user turn.")
    require(
        unsigned is None or _before_gemini_3(request.model),
        f"Function call `{unsigned}` is missing a thought_signature in functionCall parts.",
    )


def _check_tools(body):
    names = []
    for tool in body.get("tools", []):
        _known(tool, "tool")
        require(tool, "tools: required one_of 'tool_type' must have one initialized field")
        for declaration in tool.get("functionDeclarations", []):
            _known(declaration, "declaration")
            names.append(declaration["name"])
            require(
                re.fullmatch(r"[A-Za-z_][A-Za-z0-9_.:-]{0,127}", names[-1]),
                "Invalid function name. Must start with a letter or an underscore.",
            )
            require(
                not {"parameters", "parametersJsonSchema"} <= declaration.keys(),
                "parameters_json_schema must not be set when parameters is set.",
            )
    require(len(names) <= 512, "At most 512 function declarations can be specified.")
    require(len(set(names)) == len(names), "Duplicate function declaration found.")
    config = body.get("toolConfig", {}).get("functionCallingConfig", {})
    require(names or not config, "Function calling config is set without function_declarations.")
    require(
        set(config.get("allowedFunctionNames", [])) <= set(names),
        "allowed_function_names must be a subset of the declared functions.",
    )


def error(status: Status, model):
    """The HTTP status, headers and body."""
    code, details = status.code, []
    message = HTTPStatus(code).phrase
    if status.kind == "key":
        code, message = 400, "API key not valid. Please pass a valid API key."
        details = [_detail("ErrorInfo", reason="API_KEY_INVALID", domain="googleapis.com")]
    elif status.kind == "model":
        message = f"models/{model} is not found for API version v1beta."
    elif status.kind == "context":
        message = (
            "The input token count (1200000) exceeds the maximum number of tokens allowed "
            "(1048576)."
        )
    elif status.kind == "search":
        message = "You exceeded your current quota, please check your plan and billing details."
    elif code == 429:
        period = "Day" if status.kind == "daily" else "Minute"
        message = "You exceeded your current quota, please check your plan and billing details."
        quota = {"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel-FreeTier"}
        details = [_detail("QuotaFailure", violations=[{**quota, "quotaValue": "20"}])]
    elif code == 503:
        message = "The model is overloaded. Please try again later."
    if status.delay is not None:
        details.append(_detail("RetryInfo", retryDelay=f"{status.delay:g}s"))
    body = {"code": code, "message": status.message or message, "details": details}
    return code, {}, {"error": {**body, "status": STATUSES.get(code, "UNKNOWN")}}


def _detail(kind, **fields):
    return {"@type": f"type.googleapis.com/google.rpc.{kind}", **fields}


class Writer:
    """Turns the pieces of one reply into events."""

    def __init__(self, request):
        self.request = request
        config = request.body.get("generationConfig", {}).get("thinkingConfig", {})
        self.wants_thoughts = config.get("includeThoughts", False)
        self.step = len(request.body["contents"])
        self.calls = 0
        self.extra = {}

    def _event(self, parts, **candidate):
        content = {"content": {"role": "model", "parts": parts}} if parts else {}
        return {"candidates": [{**content, **candidate}], "modelVersion": self.request.model}

    def _signature(self):
        return {"thoughtSignature": sign(self.request.wire, b"step %d" % self.step)}

    def text(self, text):
        return [self._event([{"text": text}])]

    def thought(self, text):
        return [self._event([{"text": text, "thought": True}])] if self.wants_thoughts else []

    def call(self, call):
        self.calls += 1
        named = {} if self.request.wire == "vertex" else {"id": f"g{self.step}x{self.calls}"}
        part = {"functionCall": {"name": call.name, "args": call.args, **named}}
        return [self._event([part | self._signature() if self.calls == 1 else part])]

    def image(self, image):
        data = {"mimeType": image.mime_type, "data": base64.b64encode(image.data).decode()}
        return [self._event([{"inlineData": data}])]

    def grounding(self, found):
        self.extra["groundingMetadata"] = {
            "webSearchQueries": list(found.queries),
            "searchEntryPoint": {"renderedContent": found.entry_point},
            "groundingChunks": [{"web": {"title": t, "uri": u}} for t, u in found.sources.items()],
        }
        return []

    def blocked(self, reason):
        return [{"promptFeedback": {"blockReason": reason}}]

    def finish(self, reason, tokens):
        signed = not self.calls and tokens.output and reason == "STOP"
        if reason == "CONTINUATION":
            self.extra["continuationToken"] = sign(self.request.wire, b"more")
        last = {"text": ""} | (self._signature() if signed else {})
        event = self._event([last], finishReason=reason, **self.extra)
        event["usageMetadata"] = {
            "promptTokenCount": tokens.input,
            "candidatesTokenCount": tokens.output,
            "thoughtsTokenCount": tokens.thoughts,
            "cachedContentTokenCount": tokens.cached,
            "totalTokenCount": tokens.input + tokens.output + tokens.thoughts,
            "promptTokensDetails": [{"modality": "TEXT", "tokenCount": tokens.input}],
        }
        return [event]

    def frame(self, event):
        return f"data: {json.dumps(event)}\r\n\r\n"

    def failure(self, body):
        return json.dumps(body, indent=2) + "\n"

    def whole(self, events):
        """The one response that `generateContent` gives."""
        last = events[-1]
        if "candidates" in last:
            parts = [p for e in events for p in e["candidates"][0]["content"]["parts"]]
            last["candidates"][0]["content"]["parts"] = parts
        return last
