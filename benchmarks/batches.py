"""How often `agent.map` labels a message rightly, by itself and in batches, with a real model.

    python benchmarks/batches.py SMSSpamCollection --model ollama:smollm3

The file has a label, a tab and a message on each line. The sample has as many of each label.
"""

import argparse
import operator
import random
import time
from pathlib import Path
from typing import Literal

from antigravity_kernel import agent
from antigravity_kernel.notebook.session import notebook_session

QUESTION = "Is this SMS message spam, or a normal personal message? Message: {}"
NAMES = {"spam": "spam", "ham": "normal"}


def sample(path, size, seed):
    labelled = dict(line.split("\t", 1)[::-1] for line in path.read_text("utf-8").splitlines())
    chance, rows = random.Random(seed), []
    for label, name in NAMES.items():
        texts = [text for text, given in labelled.items() if given == label]
        rows += [(text, name) for text in chance.sample(texts, size // len(NAMES))]
    chance.shuffle(rows)
    return zip(*rows, strict=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--model", required=True)
    parser.add_argument("--rows", type=int, default=100)
    parser.add_argument("--batches", type=int, nargs="+", default=[1, 20])
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    texts, truth = sample(options.file, options.rows, options.seed)
    agent.settings.update({"model": options.model, "concurrency": 1, "request_timeout": 1200})
    print("| batch | right | failed | same as the first | requests | tokens | seconds |")
    print("|" + " --: |" * 7)
    first, calls = None, notebook_session.running.agent.calls
    for batch in options.batches:
        calls.clear()
        before, started = agent.usage.total, time.perf_counter()
        labels = agent.map(QUESTION, texts, returns=Literal["spam", "normal"], batch=batch)
        first = first or labels
        right, same = (sum(map(operator.eq, labels, each)) for each in (truth, first))
        figures = (
            batch,
            right,
            len(labels.errors),
            same,
            calls.total(),
            agent.usage.total - before,
        )
        seconds = round(time.perf_counter() - started)
        print("| " + " | ".join(f"{n:,}" for n in (*figures, seconds)) + " |", flush=True)


if __name__ == "__main__":
    main()
