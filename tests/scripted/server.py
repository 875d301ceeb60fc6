"""The scripted model's HTTP server, which runs in a thread of the test's process."""

import asyncio
import inspect
import json
import threading
import traceback
from collections import deque

from aiohttp import web

from scripted import anthropic, gemini, openai
from scripted import replies as r
from scripted.request import Request

MODELS = (
    "gemini-3.8-flash gemini-3.8-pro gemini-3.5-flash gemini-3.1-pro-preview gemini-2.5-flash "
    "gemini-2.0-flash gemini-3.1-flash-image gemini-3.1-flash-image-preview "
    "gemini-3.1-flash-lite-image scripted scripted-2 gpt-4o"
)
WRITERS = {
    "chat": openai.ChatWriter,
    "responses": openai.ResponsesWriter,
    "anthropic": anthropic.Writer,
}
ROOTED = ("anthropic", "groq", "mistral")  # their client libraries add the /v1
RULES = {"chat": openai, "responses": openai, "anthropic": anthropic}


class ScriptedModel:
    """Answers from `script(...)`, then from `respond(request)`, which may be a coroutine.

    `respond` runs on the server's loop: to wait in it, return a `Stall` or make it async.
    `requests` holds the requests that were accepted (unless `keep=False`), `count` their number,
    `refused` the (request, reason) of the others, and `peak` the most that were open at once.
    `models`, `key` and `context_window` can be changed; a `key` of None accepts any. `dialect`
    names one of `dialects.DIALECTS`, whose refusals are added to OpenAI's.
    """

    def __init__(self, keep=True):
        self.keep = keep
        self._open = 0
        self.reset()

    def reset(self):
        self._queue = deque()
        self.respond = lambda request: "ok"
        self.requests, self.refused = [], []
        self.count = self.peak = 0
        self.key = "scripted-key-0123456789"
        self.models = MODELS.split()
        self.context_window = 1_048_576
        self.dialect = ""

    def script(self, *replies):
        self._queue.extend(replies)

    def env(self, service="gemini"):
        """The variables that point the product here: "gemini", "vertex", or a model's prefix."""
        if service == "azure":
            where = {"AZURE_OPENAI_ENDPOINT": self.url, "AZURE_OPENAI_API_KEY": self.key}
            return {"ANTIGRAVITY_MODEL": "azure:scripted", **where}
        if service not in ("gemini", "vertex"):
            return {
                "ANTIGRAVITY_MODEL": f"{service}:scripted",
                f"{service.upper()}_BASE_URL": self.url + ("" if service in ROOTED else "/v1"),
                f"{service.upper()}_API_KEY": self.key,
            }
        return {
            "gemini": {"GEMINI_API_KEY": self.key, "GOOGLE_GEMINI_BASE_URL": self.url},
            "vertex": {
                "GOOGLE_GENAI_USE_VERTEXAI": "true",
                "GOOGLE_API_KEY": self.key,
                "GOOGLE_VERTEX_BASE_URL": self.url,
            },
        }[service]

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="scripted", daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *exc_info):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _start(self):
        app = web.Application(client_max_size=1 << 30)
        google = "/{version:v1beta|v1beta1/(?:projects/[^/]+/locations/[^/]+/)?publishers/google}"
        app.router.add_post(google + "/models/{model}:{method}", self._generate)
        app.router.add_get(google + "/models", self._list)
        app.router.add_get(google + "/models/{model}", self._list)
        others = "/{root:v1|openai/v1|openai/deployments/[^/]+|openai}"
        app.router.add_post(
            others + "/{method:chat/completions|responses|messages}", self._generate
        )
        app.router.add_get(others + "/models", self._list)
        self._runner = web.AppRunner(
            app, access_log=None, handler_cancellation=True, shutdown_timeout=0.01
        )
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=4096).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    def _admit(self, http, model):
        bearer = http.headers.get("Authorization", "").removeprefix("Bearer ")
        key = bearer if _wire(http) in WRITERS or "/projects/" in http.path else None
        key = http.headers.get("x-goog-api-key") if key is None else key
        if _wire(http) == "anthropic":
            key = http.headers.get("x-api-key")
        elif http.path.startswith("/openai"):  # Azure
            key = http.headers.get("api-key", key)
        r.require(self.key in (None, key), r.Status.bad_key())
        r.require(model is None or model in self.models, r.Status.unknown_model())

    async def _list(self, http):
        wire, model = _wire(http), http.match_info.get("model")
        try:
            self._admit(http, model)
        except r.Refusal as refusal:
            return _error(wire, refusal.status, model)
        if wire in RULES:
            names = [m for m in self.models if not m.startswith("gemini")]
            return web.json_response({"object": "list", "data": [{"id": m} for m in names]})
        names = [model] if model else [m for m in self.models if m.startswith("gemini")]
        if wire == "vertex":
            field, found = (
                "publisherModels",
                [{"name": f"publishers/google/models/{m}"} for m in names],
            )
        else:
            about = {
                "inputTokenLimit": self.context_window,
                "supportedGenerationMethods": ["generateContent", "countTokens"],
            }
            field, found = "models", [{"name": f"models/{m}", **about} for m in names]
        start = int(http.query.get("pageToken", 0))
        more = {"nextPageToken": str(start + 5)} if found[start + 5 :] else {}
        return web.json_response(found[0] if model else {field: found[start : start + 5], **more})

    async def _generate(self, http):
        wire, raw = _wire(http), await http.read()
        body = json.loads(raw)
        if "x-goog-api-client" in http.headers:  # Google's own client mixes the spellings
            body = gemini.in_one_spelling(body)
        model = http.match_info.get("model") or body.get("model", "")
        request = Request(wire, http.path_qs, http.headers.copy(), raw, body, model, self.dialect)
        try:
            self._admit(http, model)
            r.require(_well_formed(raw, body), "Invalid JSON payload received: lone surrogate.")
            RULES.get(wire, gemini).check(request)
        except r.Refusal as refusal:
            self.refused.append((request, refusal.status.message or refusal.status.kind))
            return _error(wire, refusal.status, model)
        self.count += 1
        if self.keep:
            self.requests.append(request)
        self._open += 1
        self.peak = max(self.peak, self._open)
        try:
            return await _Performance(http, request).play(await self._reply(request))
        finally:
            self._open -= 1

    async def _reply(self, request):
        try:
            reply = self._queue.popleft() if self._queue else self.respond
            reply = reply(request) if callable(reply) else reply
            return await reply if inspect.isawaitable(reply) else reply
        except Exception as error:
            traceback.print_exc()
            return r.Status(400, f"The test's script raised {error!r}")


def _wire(http):
    if "version" in http.match_info:
        return "gemini" if http.match_info["version"] == "v1beta" else "vertex"
    if "anthropic-version" in http.headers:
        return "anthropic"
    return "responses" if http.path.endswith("responses") else "chat"


def _well_formed(raw, body):
    try:
        return b"\\ud" not in raw or bool(json.dumps(body, ensure_ascii=False).encode())
    except UnicodeEncodeError:
        return False


def _error(wire, status, model):
    code, headers, body = RULES.get(wire, gemini).error(status, model)
    return web.json_response(body, status=code, headers=headers)


class _Performance:
    """One reply on its way out. Events are sent in batches, and always before a wait."""

    def __init__(self, http, request):
        self.http, self.request = http, request
        self.streaming = request.body.get("stream") or "streamGenerate" in http.path
        self.writer = WRITERS.get(request.wire, gemini.Writer)(request)
        self.response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        self.events = []

    async def play(self, reply):
        writer, events = self.writer, self.events
        reason, tokens, said, thought = "STOP", None, 0, 0
        for piece in reply if isinstance(reply, list | tuple) else [reply]:
            match piece:
                case str():
                    events += writer.text(piece)
                    said += len(piece)
                case r.Chunks(pieces, delay):
                    for text in pieces:
                        events += writer.text(text)
                        said += len(text)
                        if delay or len(events) >= 256:
                            await self.wait(delay)
                case r.Think(text):
                    events += writer.thought(text)
                    thought += len(text)
                case r.Call():
                    events += writer.call(piece)
                    said += len(repr(piece))
                case r.Image():
                    events += writer.image(piece)
                case r.Grounding():
                    events += writer.grounding(piece)
                case r.Tokens():
                    tokens = piece
                case r.Finish():
                    reason = piece.reason
                case r.Blocked():
                    events += writer.blocked(piece.reason)
                    reason = None
                case r.Stall(until):
                    await self.wait(until)
                case r.Raw():
                    await self.raw(piece)
                    reason = None
                case r.Status():
                    return await self.fail(piece)
                case r.Cut():
                    await self.wait(0.02)
                    self.http.transport.close()
                    return self.response
                case r.Empty():
                    pass
                case _:
                    return await self.fail(r.Status(400, f"The test scripted {piece!r}"))
        if reason:
            sizes = (-(-n // 4) for n in (len(self.request.raw), said, 0, thought))
            events += writer.finish(reason, tokens or r.Tokens(*sizes))
        if self.response.prepared:
            await self.flush()
            return self.response
        if self.streaming:
            return web.Response(body=self.take(), content_type="text/event-stream")
        return web.json_response(writer.whole(events))

    def take(self):
        data = "".join(map(self.writer.frame, self.events)).encode()
        self.events.clear()
        return data

    async def flush(self):
        if self.streaming and self.events:
            await self.response.prepare(self.http)
            await self.response.write(self.take())

    async def wait(self, until):
        await self.flush()
        if isinstance(until, threading.Event):
            while not until.is_set():
                await asyncio.sleep(0.005)
        else:
            await asyncio.sleep(until)

    async def raw(self, piece):
        await self.flush()
        if not self.response.prepared:
            self.response.set_status(piece.status)
            self.response.headers.update({"Content-Type": piece.content_type, **piece.headers})
            await self.response.prepare(self.http)
        await self.response.write(piece.data)
        await asyncio.sleep(0)

    async def fail(self, status):
        await self.flush()
        response = _error(self.request.wire, status, self.request.model)
        if not self.response.prepared:
            return response
        await self.response.write(self.writer.failure(json.loads(response.text)).encode())
        return self.response
