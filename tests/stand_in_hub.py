"""A stand-in for the Hugging Face Hub on loopback.

    with StandInHub() as hub:
        hub.add("owner/name", "model.litertlm", data)
        monkeypatch.setenv("HF_ENDPOINT", hub.url)

Like the Hub, it describes a file in a redirect to another server, which holds the bytes.
"""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMIT = "c0ffee" * 6 + "0123"


class StandInHub:
    def __init__(self):
        self.repos = {}  # repo -> file -> (size, checksum)
        self.blobs = {}  # checksum -> bytes
        self.gated = {}  # repo -> the token that opens it
        self.cuts = []  # for each coming download, the bytes after which its connection breaks
        self.honours_ranges = True
        self.requests = []  # (method, path, headers)
        self._servers = [ThreadingHTTPServer(("127.0.0.1", 0), _Handler) for _ in range(2)]
        self.url, self.storage = (f"http://127.0.0.1:{s.server_port}" for s in self._servers)

    def add(self, repo, file, data, size=None):
        """Publish a file. `size` is the size to claim, where a test only looks it up."""
        checksum = hashlib.sha256(data).hexdigest()
        self.blobs[checksum] = data
        self.repos.setdefault(repo, {})[file] = (size or len(data), checksum)

    @property
    def downloads(self):
        """The headers of each request for a file's bytes."""
        return [headers for _, path, headers in self.requests if path.startswith("/blobs/")]

    def __enter__(self):
        for server in self._servers:
            server.hub = self
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        for server in self._servers:
            server.shutdown()
            server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server.hub
        hub.requests.append((self.command, self.path, self.headers))
        if match := re.fullmatch("/api/models/(.+)", self.path):
            self.describe(hub, match[1])
        elif match := re.fullmatch(f"/(.+)/resolve/{COMMIT}/(.+)", self.path):
            self.redirect(hub, *match.groups())
        elif match := re.fullmatch("/blobs/(.+)", self.path):
            self.send_blob(hub, hub.blobs[match[1]])
        else:
            self.answer(404)

    do_HEAD = do_GET

    def describe(self, hub, repo):
        if repo not in hub.repos:
            return self.answer(401)
        siblings = [{"rfilename": name} for name in ["README.md", *hub.repos[repo]]]
        self.answer(200, json.dumps({"id": repo, "sha": COMMIT, "siblings": siblings}).encode())

    def redirect(self, hub, repo, file):
        if repo in hub.gated and self.headers["Authorization"] != f"Bearer {hub.gated[repo]}":
            return self.answer(401, headers={"X-Error-Code": "GatedRepo"})
        size, checksum = hub.repos[repo][file]
        location = f"{hub.storage}/blobs/{checksum}"
        headers = {"Location": location, "X-Linked-Size": size, "X-Linked-ETag": f'"{checksum}"'}
        self.answer(302, headers=headers)

    def send_blob(self, hub, data):
        cut = hub.cuts.pop(0) if hub.cuts else None
        if not (self.headers["Range"] and hub.honours_ranges):
            return self.answer(200, data, cut=cut)
        start = int(re.fullmatch(r"bytes=(\d+)-", self.headers["Range"])[1])
        span = f"bytes {start}-{len(data) - 1}/{len(data)}"
        self.answer(206, data[start:], {"Content-Range": span}, cut)

    def answer(self, status, body=b"", headers=None, cut=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[:cut])

    def log_message(self, *_):
        pass
