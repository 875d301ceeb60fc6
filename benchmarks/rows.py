"""Label many rows with us, chatlas and LOTUS, on a scripted model that answers at once.

    python benchmarks/rows.py --chatlas PEERS/bin/python --lotus LOTUS/bin/python

Each runs as a script in its own process, with 16 requests at once, and is timed from the end of
its imports. One that reaches its time limit is cut off, and its rate is that of the rows so far.
Tokens are the scripted model's: a quarter of the bytes of each request and each answer.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import psutil

from bench import figure
from kernels import environment
from labelling import labeller, packed
from scripted import ScriptedModel, gemini

START = """
import json, os, sys
from typing import Literal
import pandas as pd
rows = pd.Series(json.load(open("rows.json")))
{setup}
print("ready", flush=True)
{work}
assert len(labels) == len(rows) and not pd.Series(list(labels), dtype=object).isna().any()
print("done", flush=True)
sys.stdin.read()
"""
OURS = """
from antigravity_kernel import agent
def label(rows, batch):
    return agent.map("Sentiment of: {}", rows, returns=Literal["good", "bad"], batch=batch)
"""
CHATLAS = """
import asyncio, chatlas, pydantic
class Label(pydantic.BaseModel):
    value: Literal["good", "bad"]
def label(rows, batch):
    options = {"http_options": {"api_version": "v1beta"}}
    chat = chatlas.ChatGoogle(model="gemini-3.8-flash", kwargs=options)
    prompts = [f"Sentiment of: {row}" for row in rows]
    return asyncio.run(chatlas.parallel_chat_structured(
        chat, prompts, Label, max_active=16, rpm=10**9, on_error="stop"))
"""
LOTUS = """
from importlib.util import find_spec
from unittest.mock import MagicMock
for name in ("torch", "sentence_transformers"):  # it imports these for searching only
    if not find_spec(name):
        sys.modules[name] = MagicMock()
import lotus
server = os.environ["GOOGLE_GEMINI_BASE_URL"] + "/v1beta"
model = lotus.models.LM("gemini/gemini-3.8-flash", api_base=server, max_batch_size=16)
lotus.settings.configure(lm=model)
def label(rows, batch):
    return rows.to_frame("text").sem_map("Sentiment of: {text}. Say good or bad.")["_map"]
"""
COLUMNS = (
    *("rows", "who", "rows a second", "CPU µs a row", "requests", "tokens a row"),
    *("MB before", "MB at the first answer", "MB at the end", "MB at most"),
)


@dataclass
class Served:
    who: str
    rows: int = 0
    requests: int = 0
    tokens: int = 0

    def respond(self, request):
        config = request.body.get("generationConfig", {})
        if "responseJsonSchema" in config and "chatlas" not in self.who:
            reply = labeller(lambda item: "good")(request)
        else:
            reply = '{"value":"good"}' if "chatlas" in self.who else "good"
        self.rows += len(packed(request)) or 1
        self.requests += 1
        self.tokens += -(-len(request.raw) // 4) + -(-len(reply) // 4)
        return reply


def measure(model, who, python, setup, batch, texts, limit):
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "rows.json").write_text(json.dumps(texts))
        # A first row loads what each library leaves until it is needed.
        setup += "label(pd.Series(['one to warm up']), 1)"
        Path(scratch, "job.py").write_text(
            START.format(setup=setup, work=f"labels = label(rows, {batch})")
        )
        env = environment(
            Path(scratch, "home"), model.env(), {"LITELLM_LOCAL_MODEL_COST_MAP": True}
        )
        output, served = Path(scratch, "output"), Served(who)
        model.respond = served.respond
        with output.open("w") as file:
            child = subprocess.Popen(
                [python, "job.py"],
                cwd=scratch,
                env=env,
                stdin=subprocess.PIPE,
                stdout=file,
                stderr=file,
            )
        try:
            return watch(child, output, served, limit)
        finally:
            child.kill()
            child.wait()


def watch(child, output, served, limit):
    process = psutil.Process(child.pid)

    def has_said(word):
        said = output.read_text(errors="replace")
        if child.poll() is not None:
            raise RuntimeError(said[-2000:])
        return f"{word}\n" in said

    def megabytes():
        return process.memory_info().rss / 1e6

    while not has_said("ready"):
        time.sleep(0.002)
    started, cpu = time.perf_counter(), sum(process.cpu_times()[:2])
    served.rows = served.requests = served.tokens = 0
    before = most = megabytes()
    at_first = None
    while not (finished := has_said("done")) and time.perf_counter() - started < limit:
        time.sleep(0.02)
        most = max(most, megabytes())
        at_first = at_first or (megabytes() if served.rows else None)
    seconds, cpu = time.perf_counter() - started, sum(process.cpu_times()[:2]) - cpu
    rows = served.rows
    rate = figure(rows / seconds) + ("" if finished else f", cut off after {rows:,}")
    per_row = [figure(total / rows if rows else None) for total in (cpu * 1e6, served.tokens)]
    memory = map(figure, (before, at_first, megabytes(), most))
    return [rate, per_row[0], f"{served.requests:,}", per_row[1], *memory]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chatlas", help="the Python of an environment that has it")
    parser.add_argument("--lotus", help="the same for lotus-ai")
    parser.add_argument("--rows", type=int, nargs="+", default=[2000, 200_000])
    parser.add_argument("--texts", type=Path, help="a file with a row on each line, to use in turn")
    parser.add_argument("--limit", type=float, default=15, help="seconds; four times that for us")
    options = parser.parse_args()
    contenders = [
        ("ours", sys.executable, OURS, 1),
        ("ours, `batch=100`", sys.executable, OURS, 100),
        ("chatlas", options.chatlas, CHATLAS, 1),
        ("LOTUS", options.lotus, LOTUS, 1),
    ]
    lines = options.texts.read_text("utf-8").splitlines() if options.texts else ["review number"]
    print("| " + " | ".join(COLUMNS) + " |\n|" + " --: |" * len(COLUMNS))
    # LiteLLM spells some fields in another way, so nothing is refused.
    with ScriptedModel(keep=False) as model, mock.patch.object(gemini, "check", lambda _: None):
        for size in options.rows:
            texts = [f"{lines[n % len(lines)]} {n}" for n in range(size)]
            for who, python, setup, batch in contenders:
                if python:
                    limit = options.limit * (4 if setup is OURS else 1)
                    cells = measure(model, who, python, setup, batch, texts, limit)
                    print("| " + " | ".join([f"{size:,}", who, *cells]) + " |", flush=True)


if __name__ == "__main__":
    main()
