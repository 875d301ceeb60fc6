"""Questions with known answers, and the score of what was said to them."""

import json
import os
import re
import statistics
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

UNITS = "one two three four five six seven eight nine"
TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
# From two to ninety-nine. "One" has too many other uses.
NUMBERS = {word: n for n, word in enumerate(f"{UNITS} {TEENS}".split(), 1) if n > 1} | {
    f"{ten}-{unit}".rstrip("-"): 10 * tens + units
    for tens, ten in enumerate(TENS.split(), 2)
    for units, unit in enumerate(["", *UNITS.split()])
}


@dataclass(frozen=True)
class Question:
    id: int
    prompt: str
    table: Path
    answers: dict[str, str]  # by the name that the answer's `@name[value]` has
    variable: str = "df"


@dataclass(frozen=True)
class Outcome:
    id: int
    model: str
    answer: str
    error: str
    seconds: float
    input: int
    output: int
    code: list[str]
    expected: dict[str, str]

    @property
    def exact(self):
        """DABench's rule: every `@name[value]` is there, and right."""
        given = dict(re.findall(r"@(\w+)\[(.*?)\]", self.answer))
        return all(name in given and same(given[name], v) for name, v in self.expected.items())

    @property
    def stated(self):
        """Every value is somewhere in the answer, in whatever form."""
        return self.exact or all(states(self.answer, value) for value in self.expected.values())


def same(given, expected):
    try:
        return given == expected or abs(float(given) - float(expected)) < 1e-6
    except ValueError:
        return False


def states(answer, expected):
    if not re.fullmatch(r"-?\d+(\.\d+)?", expected):
        return bool(re.search(rf"(?<!\w){re.escape(expected)}(?!\w)", answer, re.IGNORECASE))
    places = len(expected.partition(".")[2])
    # A decimal comma, as in French, and points between thousands before it, as in German.
    ungrouped = re.sub(r"(?<=\d)\.(?=\d{3}(?:\.\d{3})*,\d)", "", answer)
    with_points = re.sub(r"(?<=\d),(?=\d{1,2}\b)", ".", ungrouped)
    numbers = re.findall(r"(?<![\w.])-?\d+(?:,\d{3})*(?:\.\d+)?", f"{answer} {with_points}")
    found = [float(number.replace(",", "")) for number in numbers]
    found += [NUMBERS[word] for word in re.findall(r"[\w-]+", answer.lower()) if word in NUMBERS]
    # An answer may have more decimals than were expected.
    return any(abs(number - float(expected)) < 0.5001 / 10**places for number in found)


def score(questions: Sequence[Question], ask: Callable[[Question], Outcome], log: Path | None):
    """Ask each question, and print its verdict and then the totals."""
    outcomes = []
    with open(log or os.devnull, "w", encoding="utf-8") as lines:
        for question in questions:
            outcomes.append(each := ask(question))
            print(json.dumps(asdict(each)), file=lines, flush=True)
            verdict = "exact" if each.exact else "stated" if each.stated else "wrong"
            tokens = each.input + each.output
            line = f"{each.id:>5} {verdict:7}{each.seconds:6.1f} s {tokens:7,} tokens  {each.error}"
            print(line[:120].rstrip(), flush=True)
    print_totals(outcomes)


def print_totals(outcomes: Sequence[Outcome]):
    count = len(outcomes)
    print(f"model: {outcomes[0].model}")
    scores = {}
    if any("answer" not in each.expected for each in outcomes):
        scores["exact"] = sum(each.exact for each in outcomes)
    scores["stated"] = sum(each.stated for each in outcomes)
    scores["ran code"] = sum(bool(each.code) for each in outcomes)
    for name, right in scores.items():
        print(f"{name}: {right} of {count} ({right / count:.0%})")
    taken, made = sum(o.input for o in outcomes), sum(o.output for o in outcomes)
    print(f"tokens: {taken:,} in, {made:,} out")
    times = [each.seconds for each in outcomes]
    print(f"time: {sum(times):.0f} s, median {statistics.median(times):.1f} s")
