"""One request to the scripted model, with views that are the same for every wire format."""

import base64
import json
from functools import cached_property


class Request:
    """`wire` is "gemini", "vertex", "chat", "responses" or "anthropic"."""

    def __init__(self, wire, path, headers, raw, body, model, dialect=""):
        self.dialect = dialect
        self.wire, self.path, self.headers = wire, path, headers
        self.raw, self.body, self.model = raw, body, model

    def __repr__(self):
        return f"<Request {self.wire} {self.model} {self.prompt[-80:]!r} {self.results!r:.200}>"

    @property
    def system(self):
        return "\n".join(value for kind, value in self._items if kind == "system")

    @cached_property
    def tools(self):
        """Each function's declaration by name. `parameters` holds the schema on every wire."""
        tools = self.body.get("tools", [])
        if self.wire == "chat":
            return {t["function"]["name"]: t["function"] for t in tools}
        if self.wire == "responses":
            return {t["name"]: t for t in tools}
        if self.wire == "anthropic":
            return {t["name"]: {"parameters": t["input_schema"], **t} for t in tools}
        return {
            d["name"]: {"parameters": d.get("parametersJsonSchema"), **d}
            for tool in tools
            for d in tool.get("functionDeclarations", [])
        }

    @property
    def offered(self):
        """The names of the tools that the model can use, whether they are loaded or not."""
        listing = self.tools.get("load_tools", {}).get("description", "").splitlines()[1:]
        names = [*self.tools, *(line.partition(":")[0] for line in listing)]
        return [name for name in dict.fromkeys(names) if name != "load_tools"]

    @property
    def prompts(self):
        """The text of each user message."""
        return [value for kind, value in self._items if kind == "user"]

    @property
    def prompt(self):
        return (self.prompts or [""])[-1]

    @property
    def results(self):
        """The (name, response) of each tool result that ends the request."""
        found = []
        for kind, value in reversed(self._items):
            if kind == "result":
                found.append(value)
            elif kind not in ("image", "note"):
                break
        return found[::-1]

    @property
    def images(self):
        """The bytes of every image."""
        return [base64.b64decode(value) for kind, value in self._items if kind == "image"]

    @cached_property
    def text(self):
        """Every key and value in the request, unescaped, one to a line."""
        return "\n".join(_leaves(self.body))

    @cached_property
    def _items(self):
        read = {"chat": _chat, "responses": _responses, "anthropic": _anthropic}.get(
            self.wire, _gemini
        )
        return list(read(self.body))


def _leaves(value):
    if isinstance(value, dict):
        for key, item in value.items():
            yield key
            yield from _leaves(_parsed(item) if key in ("content", "output", "arguments") else item)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item)
    else:
        yield str(value)


def _parsed(text):
    try:
        return json.loads(text) if isinstance(text, str) and text.startswith("{") else text
    except ValueError:
        return text


def _gemini(body):
    for part in body.get("systemInstruction", {}).get("parts", []):
        yield "system", part.get("text", "")
    after_results = False
    for content in body["contents"]:
        if content.get("role") == "model":
            after_results = False
            yield "model", None
            continue
        parts = content["parts"]
        results = [p["functionResponse"] for p in parts if "functionResponse" in p]
        yield from (("result", (r["name"], r["response"])) for r in results)
        texts = [p["text"] for p in parts if "text" in p]
        if texts or not (results or after_results):
            yield "user", "\n".join(texts)
        after_results = bool(results)  # the media that cannot be nested follow in their own turn
        for part in parts + [p for r in results for p in r.get("parts", [])]:
            if part.get("inlineData", {}).get("mimeType", "").startswith("image/"):
                yield "image", part["inlineData"]["data"]


def _user(content):
    parts = [{"text": content}] if isinstance(content, str) else content
    text = "\n".join(p["text"] for p in parts if "text" in p)
    # Tool messages hold only text, so their images travel in a user message that is no prompt.
    yield "note" if text == "Attached by the tools above:" else "user", text
    for part in parts:
        if url := part.get("image_url"):
            yield "image", (url if isinstance(url, str) else url["url"]).partition(",")[2]


def _chat(body):
    names = {}
    for message in body["messages"]:
        match message["role"]:
            case "system" | "developer":
                yield "system", message["content"]
            case "user":
                yield from _user(message["content"])
            case "tool":
                yield "result", (names[message["tool_call_id"]], _parsed(message["content"]))
            case _:
                names |= {c["id"]: c["function"]["name"] for c in message.get("tool_calls", [])}
                yield "model", None


def _responses(body):
    names = {}
    yield "system", body.get("instructions") or ""
    for item in body["input"]:
        if item.get("role") == "user":
            yield from _user(item["content"])
        elif item.get("type") == "function_call_output":
            yield "result", (names[item["call_id"]], _parsed(item["output"]))
        else:
            names[item.get("call_id")] = item.get("name")
            yield "model", None


def _anthropic(body):
    names, system = {}, body.get("system", "")
    yield "system", system if isinstance(system, str) else "\n".join(b["text"] for b in system)
    for message in body["messages"]:
        blocks = message["content"]
        if message["role"] == "assistant":
            names |= {b["id"]: b["name"] for b in blocks if b["type"] == "tool_use"}
            yield "model", None
            continue
        for result in (b for b in blocks if b["type"] == "tool_result"):
            said = result["content"]
            said = said if isinstance(said, str) else "".join(b["text"] for b in said)
            yield "result", (names[result["tool_use_id"]], _parsed(said))
        if rest := [b for b in blocks if b["type"] != "tool_result"]:
            yield from _user(rest)
        yield from (("image", b["source"]["data"]) for b in blocks if b["type"] == "image")
