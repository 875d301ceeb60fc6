"""Measures how often the router sends code to the agent, and how often it recognises a prompt.

    python benchmarks/routing.py --code NOTEBOOKS... --prompts QUESTIONS... [--show]

A path is a file or a folder of files. A notebook (.ipynb) gives its code cells, a .txt file one
cell a line, and a .jsonl file one cell a line as a JSON string, so that cells can span lines.
"""

import argparse
import ast
import json
import random
import re
import statistics
import time
import warnings
from collections import defaultdict
from pathlib import Path

from IPython.core.inputtransformer2 import TransformerManager

from antigravity_kernel.routing.decision import is_prompt, might_be_prose

SYNTAX_ERRORS = {"SyntaxError", "IndentationError", "TabError"}
# Code is routed with nothing defined, as after a restart. Prompts are routed with names that
# could be mistaken for their words. Each is the harder case.
NAMES = {"df", "data", "x", "y", "i", "a", "model", "count", "plot", "sales", "mean", "time"}


def replace_one(pattern, replacement):
    """A mutation of one match, in the first line of code if it has one: the router reads that."""

    def mutate(cell, rng):
        matches = list(re.finditer(pattern, cell))
        early = [match for match in matches if "\n" not in cell[: match.start()]]
        if not matches:
            return cell
        match = rng.choice(early or matches)
        new = replacement(match[0], rng) if callable(replacement) else match.expand(replacement)
        return cell[: match.start()] + new + cell[match.end() :]

    return mutate


def mistype(word, rng):
    at = rng.randrange(len(word) - 1)
    left, one, two, right = word[:at], word[at], word[at + 1], word[at + 2 :]
    return left + rng.choice([two + one, two, one + one + two, f"{one} {two}"]) + right


MUTATIONS = {
    "typo": replace_one(r"[^\W\d]{2,}", mistype),
    "capital letter": lambda cell, _: cell[0].upper() + cell[1:],
    "lost colon": replace_one(":", ""),
    "lost bracket": replace_one(r"[][(){}]", ""),
    "lost quote": replace_one("['\"]", ""),
    "lost comma": replace_one(",", ""),
    "lost =": replace_one("=", ""),
    "space for . _ or (": replace_one(r"[._(]", " "),
    "Python 2 print": replace_one(r"print\((.*)\)", r"print \1"),
    "lost ! or %": replace_one(r"^[!%]+", ""),
    "pasted >>>": lambda cell, _: re.sub(r"(?m)^", ">>> ", cell),
    "cut short": lambda cell, rng: cell[: rng.randrange(len(cell)) + 1],
}


def files(path):
    found = sorted(path.rglob("*")) if path.is_dir() else [path]
    return [file for file in found if file.suffix in (".ipynb", ".jsonl", ".txt")]


def read_lines(file):
    lines = [line for line in file.read_text("utf-8-sig").split("\n") if line.strip()]
    return [json.loads(line) for line in lines] if file.suffix == ".jsonl" else lines


def read_notebook(file):
    """Yields each code cell, and whether it was saved with a syntax error."""
    try:
        cells = json.loads(file.read_bytes())["cells"]
    except (ValueError, KeyError):
        print(f"skipped, not a version 4 notebook: {file}")
        return
    for cell in cells:
        if cell["cell_type"] == "code" and (source := "".join(cell["source"])).strip():
            errors = {output.get("ename") for output in cell.get("outputs", [])}
            yield source, bool(errors & SYNTAX_ERRORS)


def parses(cell):
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(TransformerManager().transform_cell(cell))
    except (SyntaxError, ValueError, RecursionError):
        return False
    return True


def code_groups(paths):
    groups = defaultdict(set)
    for file in (file for path in paths for file in files(path)):
        if file.suffix != ".ipynb":
            groups[file.stem].update(read_lines(file))
            continue
        for source, broken in read_notebook(file):
            kind = "valid" if parses(source) else "invalid"
            groups["saved with a SyntaxError" if broken else f"{kind} notebook cells"].add(source)
    rng = random.Random(0)
    for cell in sorted(groups.get("valid notebook cells", ())):
        # Leading comments would shield the mutation from the router.
        code = re.sub(r"\A(?:\s*#.*)*\s*", "", cell)
        if code and not is_prompt(code, lambda _: False):
            for name, mutate in MUTATIONS.items():
                if (mutant := mutate(code, rng)) != code:
                    groups[f"mutation: {name}"].add(mutant)
    return groups


def prompt_groups(paths):
    groups = {file.stem: set(read_lines(file)) for path in paths for file in files(path)}
    everything = set().union(*groups.values())
    # How people type in a hurry.
    hurried = {prompt.lower().rstrip("?？؟.。!！ ") for prompt in everything}
    return {**groups, "all": everything, "all, lower case with no end mark": hurried}


def report(title, groups, expected, names, show):
    print(f"\n{title:40}{'cells':>9}{'wrong':>7}{'right':>10}{'hinted':>8}{'median µs':>11}")
    for group, cells in sorted(groups.items()):
        wrong, times = [], []
        for cell in sorted(cells):
            start = time.perf_counter()
            sent = is_prompt(cell, names.__contains__)
            times.append(time.perf_counter() - start)
            if sent != expected:
                wrong.append(cell)
        if not times:
            continue
        hinted = sum(map(might_be_prose, wrong)) if expected else ""
        right, median = 1 - len(wrong) / len(cells), statistics.median(times) * 1e6
        print(f"{group:40}{len(cells):9}{len(wrong):7}{right:10.3%}{hinted:>8}{median:11.0f}")
        for cell in wrong if show else ():
            print(f"    {cell[:160]!r}")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--code", type=Path, nargs="+", default=[], help="must not be sent")
    parser.add_argument("--prompts", type=Path, nargs="+", default=[], help="must be sent")
    parser.add_argument("--show", action="store_true", help="print each wrongly routed cell")
    args = parser.parse_args()
    if not args.code and not args.prompts:
        parser.error("name some --code or --prompts")
    if missing := [str(path) for path in args.code + args.prompts if not files(path)]:
        parser.error(f"no .ipynb, .jsonl or .txt file in {', '.join(missing)}")
    if args.code:
        report("Code", code_groups(args.code), False, set(), args.show)
    if args.prompts:
        report("Prompts", prompt_groups(args.prompts), True, NAMES, args.show)


if __name__ == "__main__":
    main()
