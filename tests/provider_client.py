"""Talks to a provider directly, with no kernel or harness around it."""

import base64
import copy
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from antigravity_kernel.models.providers import Http, connect
from antigravity_kernel.models.wire import Options
from scripted import Raw


class Client:
    """A conversation that can change provider, driven from a test's own thread."""

    def __init__(self, model, runner):
        self.model, self.run, self.http = model, runner.run, Http()
        self.contents, self.extra = [], {}
        self.answer_began = threading.Event()

    def use(self, wire, name=None, **env):
        if wire in ("gemini", "vertex"):
            name, env, api = name or "gemini-3.8-flash", self.model.env(wire) | env, "auto"
        elif wire in ("auto", "chat", "responses"):
            name, env, api = name or "openai:scripted", self.model.env("openai") | env, wire
        else:
            name, env, api = name or f"{wire}:scripted", self.model.env(wire) | env, "auto"
        self.provider = connect(name, env, self.http, api)
        assert not self.provider.hosted or ".invalid" in self.provider.address
        return self

    def _hear(self, text, thought):
        self.heard.append((text, thought))
        if not thought:
            self.answer_began.set()

    def say(self, *parts, **options):
        parts = [{"text": p} if isinstance(p, str) else p for p in parts]
        self.contents.append({"role": "user", "parts": parts})
        request, self.heard = {"contents": self.contents, **self.extra}, []
        before = copy.deepcopy(request)
        reply = self.run(self.provider.generate(request, Options(**options), self._hear))
        assert request == before
        self.contents.append({"role": "model", "parts": list(reply.parts)})
        return reply

    def offer(self, *names, schema=None):
        declared = [{"name": name, "parametersJsonSchema": schema or {}} for name in names]
        self.extra["tools"] = [{"functionDeclarations": declared}]

    def models(self):
        async def names():
            return [name async for name in self.provider.models()]

        return self.run(names())


def results(reply):
    return [
        {"functionResponse": {k: c[k] for k in c.keys() - {"args"}} | {"response": c["args"]}}
        for c in reply.calls
    ]


def media(kind, data=b"bytes"):
    return {"inlineData": {"mimeType": kind, "data": base64.b64encode(data).decode()}}


def thoughts(reply):
    return "".join(part["text"] for part in reply.parts if part.get("thought"))


def deltas(*pieces, finish="stop"):
    chunks = [{"choices": [{"delta": piece}]} for piece in pieces]
    chunks.append({"choices": [{"delta": {}, "finish_reason": finish}]})
    return Raw("".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks).encode())


@contextmanager
def json_server(answer):
    """A loopback server that answers `answer(path)` to anything, and lists the paths asked."""
    paths = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            paths.append(self.path)
            status, body = answer(self.path)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        do_GET = do_POST

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{http.server_port}", paths
        finally:
            http.shutdown()
