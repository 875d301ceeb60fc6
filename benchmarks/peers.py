"""Put DABench's questions to another agent, on a model behind an OpenAI-style server.

    python benchmarks/peers.py smolagents FOLDER --python PEERS/bin/python \\
        --server http://127.0.0.1:11434 --model smollm3-16k --part held-out --sample 20

PEERS is an environment with smolagents[openai], chatlas, google-antigravity, pandas, scipy and
scikit-learn. A first question, which is not scored, loads the model and the peer's own prompt.
The model's Python runs unasked, as you. Use a container for a model that you do not trust.
"""

import argparse
import asyncio
import contextlib
import json
import os
import shutil
import signal
import tempfile
import time
from pathlib import Path

import aiohttp
from aiohttp import web

import dabench
from scoring import Outcome, Question, score

WARM_UP_SECONDS = 400


class Meter:
    """Stands between a peer and the server, to count every peer's steps and tokens alike."""

    # The SDK's system prompt has a new id and folder each time. Sending the first one again lets
    # the server's cache serve it, as it serves the others'.
    first_system_message = None

    def __init__(self, server, steps):
        self.server, self.steps_left = server, steps
        self.input = self.output = 0
        self.started, self.exhausted = asyncio.Event(), asyncio.Event()

    async def relay(self, request):
        self.started.set()
        if not self.steps_left:
            self.exhausted.set()
            raise web.HTTPBadRequest
        self.steps_left -= 1
        body = await request.json()
        body["temperature"] = 0  # as ours is; Ollama would take 1
        if body["messages"][0]["role"] == "system":
            Meter.first_system_message = Meter.first_system_message or body["messages"][0]
            body["messages"][0] = Meter.first_system_message
        if body.get("stream"):
            body["stream_options"] = {"include_usage": True}
        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout()) as session:
            reply = await session.post(self.server + request.path, json=body)
            text = await reply.text()
        for line in text.splitlines():
            if '"usage"' in line and (usage := json.loads(line.removeprefix("data: "))["usage"]):
                self.input += usage["prompt_tokens"]
                self.output += usage["completion_tokens"]
        return web.Response(text=text, status=reply.status, content_type=reply.content_type)


async def first_of(*waits, timeout=None):
    tasks = [asyncio.ensure_future(each) for each in waits]
    await asyncio.wait(tasks, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
    for task in tasks:
        task.cancel()


async def ask(question, given, seconds):
    """The clock starts at the first request, so a peer's imports are not held against it."""
    meter = Meter(given.server, given.steps)
    app = web.Application()
    app.router.add_post("/{path:.*}", meter.relay)
    runner = web.AppRunner(app, handler_cancellation=True)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    url = f"http://127.0.0.1:{runner.addresses[0][1]}"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copy(question.table, folder / "table.csv")
        (folder / "prompt.txt").write_text(question.prompt, "utf-8")
        script = Path(__file__).with_name("peer_agents.py").resolve()
        with open(folder / "prompt.txt") as prompt, open(folder / "said.txt", "w") as said:
            peer = await asyncio.create_subprocess_exec(
                *(given.python, script, given.peer, url, given.model, str(given.steps)),
                cwd=folder,
                env=os.environ | {"MPLBACKEND": "agg"},
                stdin=prompt,
                stdout=said,
                stderr=said,
                start_new_session=True,
            )
        await first_of(peer.wait(), meter.started.wait())
        began = time.monotonic()
        await first_of(peer.wait(), meter.exhausted.wait(), timeout=seconds)
        took, status = time.monotonic() - began, peer.returncode
        with contextlib.suppress(ProcessLookupError):
            os.killpg(peer.pid, signal.SIGKILL)
        await peer.wait()
        await runner.cleanup()
        answer, code, said = (
            (folder / file).read_text("utf-8") if (folder / file).exists() else ""
            for file in ("answer.txt", "code.jsonl", "said.txt")
        )
    error = ""
    if meter.exhausted.is_set():
        error = "out of steps"
    elif status is None and not answer:
        error = "out of time"
    elif status:
        error = said.strip().rpartition("\n")[2]
    blocks = [json.loads(line) for line in code.splitlines()]
    name = f"{given.model} under {given.peer}"
    return Outcome(
        question.id, name, answer, error, took, meter.input, meter.output, blocks, question.answers
    )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("peer", choices=("smolagents", "chatlas", "sdk"))
    parser.add_argument("folder", type=Path, help="InfiAgent-DABench's data folder")
    parser.add_argument("--python", required=True, help="the interpreter that has the peers")
    parser.add_argument("--server", required=True, help="its address, without /v1")
    parser.add_argument("--model", required=True)
    parser.add_argument("--steps", type=int, default=5, help="model calls for one question")
    parser.add_argument("--seconds", type=float, default=100, help="the time for one question")
    dabench.add_arguments(parser)
    given = parser.parse_args()
    questions = dabench.questions(given.folder, given.part)
    questions = dabench.sample(questions, given.sample, given.seed)
    warm_up = Question(-1, "The table is in df. How many rows has it?", questions[0].table, {})
    first = asyncio.run(ask(warm_up, given, WARM_UP_SECONDS))
    print(f"warm-up: {first.seconds:.0f} s, {first.input + first.output:,} tokens {first.error}")
    score(questions, lambda each: asyncio.run(ask(each, given, given.seconds)), given.log)


if __name__ == "__main__":
    main()
