"""The model's process: the chat endpoint of `litert-lm serve`, for one model and behind a key.

The stock command answers anyone on the machine and any web page, opens whatever file or URL a
request names, and writes its cache beside the model. So its handler runs in this server instead.

Arguments: the model's file, the back end and a cache folder. One line of JSON on stdout says how to
reach the server, or gives an error. An exit before that line leaves its reason on stderr.
"""

import json
import os
import secrets
import shutil
import socketserver
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

import litert_lm
from filelock import FileLock
from litert_lm_cli.commands.serve.openai_handler import OpenAIHandler

from ...errors import SetupError
from .call_repair import CallFormatter
from .conversation_reuse import ConversationReuse
from .machine import check_disk

# Where the file lets us choose: the runtime sets memory aside for the whole window.
_CHOSEN_WINDOW = 16_384
_RUNTIME_WINDOW = 4096  # where the file does not say


class _Server(socketserver.ThreadingTCPServer):
    """Threads keep an idle connection from blocking it. Our client sends one request at a time."""

    def __init__(self, engine: ConversationReuse) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.engine = engine
        self.key = secrets.token_urlsafe(32)


class _Handler(OpenAIHandler):
    server: _Server
    timeout = 60

    def parse_request(self) -> bool:
        if not super().parse_request():
            return False
        given = self.headers.get("Authorization", "").encode()
        if not secrets.compare_digest(given, f"Bearer {self.server.key}".encode()):
            self.send_error(401, "This model serves only the kernel that started it.")
            return False
        return True

    def parse_request_body(self) -> Any:
        body = super().parse_request_body()
        self.server.engine.stop = (body or {}).get("stop") or []
        return body

    def get_engine(self, *_: Any, **__: Any) -> ConversationReuse:
        return self.server.engine

    def stream_response(self, conv: Any, prompt: Any, formatter: Any, **options: Any) -> None:
        super().stream_response(conv, prompt, CallFormatter(formatter), **options)

    def send_error(self, code: int, message: str | None = None, explain: str | None = None) -> None:
        # The inherited one sends HTML, and puts the message's line breaks in the status line.
        self.send_response(code)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"error": {"message": message}}).encode())


def _load(model: Path, backend: str, cache: Path) -> tuple[litert_lm.Engine, int, bool]:
    """The engine, its context window, and whether it sees images."""
    with litert_lm.ModelInfo(str(model)) as info:
        window = info.max_context_tokens or _RUNTIME_WINDOW
        if info.is_dynamic_context:
            window = min(window, _CHOSEN_WINDOW)
        sees = info.input_modalities.vision and backend in info.supported_backends_for_modality(
            litert_lm.LiteRtLmModality.VISION
        )
    device = litert_lm.Backend.GPU() if backend == "gpu" else litert_lm.Backend.CPU()
    stat = model.stat()
    stamp = cache / f"whole-{version('litert-lm')}-{stat.st_mtime_ns}-{stat.st_size}"
    cache.parent.mkdir(parents=True, exist_ok=True)
    # Kernels share the cache. One that was left half written, or is out of date, is built again.
    with FileLock(f"{cache}.lock"):
        if not stamp.exists():
            shutil.rmtree(cache, ignore_errors=True)
            check_disk(f"The cache for {model.name}", cache, stat.st_size)
            cache.mkdir(exist_ok=True)
        engine = litert_lm.Engine(
            str(model),
            backend=device,
            vision_backend=device if sees else None,
            max_num_tokens=window,
            cache_dir=str(cache),
            enable_benchmark=True,  # the handler's token counts come from it
            use_ringbuffers_local_attention=True,
        )
        stamp.touch()
    return engine, window, sees


def main(model: str, backend: str, cache: str) -> None:
    # Otherwise the handler reads the user's own LiteRT-LM settings.
    os.environ["LITERT_LM_DIR"] = cache
    with os.fdopen(os.dup(1), "w") as kernel:
        os.dup2(2, 1)
        try:
            engine, window, sees = _load(Path(model), backend, Path(cache))
        except (SetupError, OSError) as error:
            print(json.dumps({"error": str(error)}), file=kernel)
            return
        server = _Server(ConversationReuse(engine, window))
        # From here on the runtime's log would quote prompts.
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        port = server.server_address[1]
        ready = {"port": port, "key": server.key, "window": window, "sees": sees}
        print(json.dumps(ready), file=kernel)
    server.serve_forever()


if __name__ == "__main__":
    main(*sys.argv[1:])
