"""Us, the peers and the floor, in real kernels against one scripted model.

uv run --with chatlas --with jupyter-ai-magic-commands benchmarks/compare.py
"""

import argparse
import statistics
import sys
import time
from collections import defaultdict
from contextlib import ExitStack
from unittest import mock

from bench import figure, kernel, median, print_table
from contenders import CONTENDERS, ROWS
from scripted import Call, Chunks, ScriptedModel, Stall, gemini, openai

# LiteLLM would fetch its price list from the internet as it is imported.
OFFLINE = {"LITELLM_LOCAL_MODEL_COST_MAP": "True"}
PLAIN = "What is the answer to this"
WITH_TOOL = "What does the tea cost"
WORDS = [
    "the",
    "quick",
    "sales",
    "rose",
    "in",
    "every",
    "region,",
    "most",
    "of",
    "all",
    "in",
    "spring",
]


def respond(request):
    if "set_result" in request.tools:
        return Call("set_result", value="good")
    if "Sentiment of" in request.prompt:
        return '{"value": "good"}'
    contents = request.body.get("contents")  # which only Gemini's requests have
    if contents and WITH_TOOL in contents[-1]["parts"][-1].get("text", ""):
        return Call("price", item="tea")
    return "It is three and a half."


def long_answer(count, delay=0):
    pieces = (WORDS[n % len(WORDS)] + (" " if n % 80 < 79 else ".\n\n") for n in range(count))
    return Chunks(list(pieces), delay)


def first_answers(chosen, model, rounds):
    """The contenders take turns, so that drift hits all."""
    samples = defaultdict(list)
    for who in chosen * rounds:
        with kernel(model, OFFLINE, python=who.python) as nb:
            time.sleep(3)
            cells = filter(None, [who.setup, who.prompt.format(PLAIN)])
            samples[who.name].append(1000 * sum(nb.time(cell).seconds for cell in cells))
    return {name: statistics.median(each) for name, each in samples.items()}


def time_answer(nb, model, prompt, answer):
    model.script(answer)
    return nb.time(prompt)


def on_openai(who, model, quick):
    """We go through pydantic-ai here."""
    prompt = who.prompt.format(PLAIN)
    with (
        kernel(model, OFFLINE | model.env("openai"), python=who.python) as nb,
        mock.patch.object(model, "key", None),  # the SDK cannot send one to such a server
        mock.patch.object(openai, "check", lambda request: None),
    ):
        nb.time(who.on_openai or "pass")
        nb.time(prompt)
        time.sleep(1)
        return long_answers(nb, model, prompt, quick, " on chat completions")


def long_answers(nb, model, prompt, quick, where=""):
    def milliseconds(count):
        return 1000 * time_answer(nb, model, prompt, long_answer(count)).seconds

    found = {f"answer in 2,000 chunks{where} (ms)": median(lambda: milliseconds(2000), 5)}
    if not quick:
        found[f"answer in 20,000 chunks{where} (ms)"] = milliseconds(20_000)
    return found


def measure(who, model, quick):
    """Each figure by its row. Lower is better in all of them."""
    found, prompt = {}, who.prompt.format(PLAIN)
    with kernel(model, OFFLINE, python=who.python) as nb:
        nb.time(who.setup or "pass")
        nb.time(prompt)
        found["first request, default tools (kB)"] = len(model.requests[-1].raw) / 1000
        time.sleep(1)
        found["warm turn (ms)"] = 1000 * median(lambda: nb.time(prompt).seconds, 20)
        if who.tool:
            nb.time(who.tool)
            before, calling = model.count, who.prompt.format(WITH_TOOL)
            found["turn with one tool call (ms)"] = 1000 * median(
                lambda: nb.time(calling).seconds, 15
            )
            assert model.count == before + 30, f"{who.name} did not call the tool"

            def redefined():
                defining = nb.time(who.tool).seconds
                time.sleep(max(0, 1 - defining))
                return max(0, defining - 1) + nb.time(prompt).seconds

            if who.tool != "pass":
                found["prompt 1 s after a tool is redefined (ms)"] = 1000 * median(redefined, 5)
        found |= long_answers(nb, model, prompt, quick)
        if not quick:
            answer = long_answer(20_000, 0.001)
            sent = time_answer(nb, model, prompt, answer).bytes / sum(map(len, answer.pieces))
            found["20,000 chunks, 1 ms apart: bytes to the browser per byte of answer"] = sent
        found["memory after those, with the harness (MB)"] = nb.megabytes()
        if who.map:
            rows = 200 if quick else 2000
            nb.time(ROWS.replace("ROWS", str(rows)))
            found[f"{rows:,} rows, 16 at once (ms)"] = 1000 * nb.time(who.map).seconds
            assert nb.value("len(labels)") == rows
    if who.on_openai is not None:
        found |= on_openai(who, model, quick)
    if not quick:
        found["Run All after a restart: 20 prompts, 2 s each (s)"] = run_all(who, model)
    return found


def against_ipykernel(model):
    """What the kernel costs before any prompt. The two take turns, so that drift hits both."""
    ready, cells, printing = (defaultdict(list) for _ in range(3))
    for python in [False, True] * 9:
        with kernel(model, python=python) as nb:
            time.sleep(1.5)
            ready[python].append(nb.ready)
            cells[python].append(median(lambda: nb.time("x = 1").seconds, 50, 0.005))
            before = sum(nb.process.cpu_times()[:2])
            nb.time("for n in range(100_000): print(n)")
            printing[python].append(sum(nb.process.cpu_times()[:2]) - before)
    for label, samples in {
        "kernel ready": ready,
        "plain Python cell": cells,
        "CPU to print 100,000 lines": printing,
    }.items():
        ours, theirs = (1000 * statistics.median(samples[python]) for python in (False, True))
        print(f"{label}: {figure(ours)} ms, ipykernel {figure(theirs)} ms, {ours / theirs:.2f}")


def against_the_floor(model):
    """Warm turns, which we and the bare clients take in turn, so that drift hits all."""
    chosen = [each for each in CONTENDERS if each.name == "ours" or each.name.startswith("floor")]
    for label, text in {"warm turn": PLAIN, "turn with one tool call": WITH_TOOL}.items():
        samples = defaultdict(list)
        with ExitStack() as stack:
            kernels = [stack.enter_context(kernel(model, python=each.python)) for each in chosen]
            for who, nb in zip(chosen, kernels, strict=True):
                for cell in (who.setup or "pass", who.tool, who.prompt.format(text)):
                    nb.time(cell)
            time.sleep(2)
            for who, nb in list(zip(chosen, kernels, strict=True)) * 25:
                time.sleep(0.05)
                samples[who.name].append(1000 * nb.time(who.prompt.format(text)).seconds)
        ours, *floors = ((name, statistics.median(each)) for name, each in samples.items())
        beside = (f"{name} {figure(ms)} ms, {ours[1] / ms:.2f}" for name, ms in floors)
        print(f"{label}: {figure(ours[1])} ms", *beside, sep="; ", flush=True)


def run_all(who, model):
    def once():
        cells = [who.setup or "pass", *(who.prompt.format(f"{PLAIN}, part {n}") for n in range(20))]
        return sum(nb.time(cell, f"cell-number-{n}").seconds for n, cell in enumerate(cells))

    with kernel(model, OFFLINE, python=who.python) as nb:
        once()
        nb.save()
        nb.restart()
        with mock.patch.object(model, "respond", lambda request: [Stall(2), respond(request)]):
            return once()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=[each.name for each in CONTENDERS])
    parser.add_argument("--quick", action="store_true", help="leave out the slow rows")
    options = parser.parse_args()
    names = options.only or [each.name for each in CONTENDERS if not each.name.startswith("floor")]
    chosen = [each for each in CONTENDERS if each.name in names]
    table = defaultdict(dict)
    # The harness by itself sends fields that the public API does not have, so nothing is refused.
    with ScriptedModel() as model, mock.patch.object(gemini, "check", lambda request: None):
        model.respond = respond
        against_the_floor(model)
        against_ipykernel(model)
        table["first answer, 3 s after the start (ms)"] = first = first_answers(chosen, model, 5)
        print(f"First answers: {first}", file=sys.stderr)
        for who in chosen:
            print(f"Measuring {who.name}", file=sys.stderr)
            for row, value in measure(who, model, options.quick).items():
                table[row][who.name] = value
                print(f"  {row}: {figure(value)}", file=sys.stderr)

    def ratio(top, bottom):
        return f"{top / bottom:.2f}" if top and bottom else "–"

    rows = []
    for row, values in table.items():
        best = min((values[c.name] for c in chosen if c.peer and c.name in values), default=None)
        figures = [figure(values.get(each.name)) for each in chosen]
        rows.append([row, *figures, ratio(best, values.get("ours"))])
    print_table(["work", *(each.name for each in chosen), "best peer ÷ ours"], rows)


if __name__ == "__main__":
    main()
