"""Turns, approvals and tables as plain text, and the wording that every view shares."""

import textwrap
from collections.abc import Iterable, Sequence

from ...core.events import Item, Notice, Sources, Text, Thought, ToolCall
from ...core.host import Approval
from ...core.turn import Turn
from ...models.prices import as_money
from ...system.words import counted
from .characters import one_line, printable, reveal

MARKS = {
    "writing": "○",
    "waiting": "○",
    "running": "●",
    "done": "✓",
    "failed": "✗",
    "denied": "⊘",
    "stopped": "■",
}


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{max(1, round(seconds * 1000))} ms" if seconds < 0.1 else f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes else f"{seconds:.1f} s"


def clock(seconds: int) -> str:
    minutes, rest = divmod(seconds, 60)
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


def outcome(call: ToolCall) -> str:
    """A call's state and time. Success goes without saying, and the footer tells of a stop."""
    state = "" if call.state in ("done", "stopped") else call.state
    edited = "edited" if call.edited else ""
    steps = sum(isinstance(step, ToolCall) for step in call.steps)
    count = counted(steps, "step") if steps else ""
    seconds = duration(call.seconds) if call.seconds else ""
    return " · ".join(filter(None, [edited, state, count, seconds]))


def gist(call: ToolCall) -> str:
    """A call's summary, short enough to stand between its name and its outcome."""
    summary = one_line(call.summary)
    first, _, rest = call.detail[:1000].strip().partition("\n")
    if rest and summary.startswith(f"{one_line(first)} "):
        summary = f"{one_line(first)} …"  # lines of code mislead when they are run together
    if summary == call.name or summary.startswith((f"{call.name}(", f"{call.name} ")):
        summary = summary.removeprefix(call.name)
    return one_line(summary, 60)


def topic(thought: Thought) -> str:
    """The first line of a thought, which models often write as a title."""
    return one_line(thought.text[:400].strip().partition("\n")[0].strip("*# "), 80)


def headline(item: Thought | ToolCall) -> str:
    if isinstance(item, Thought):
        return f"Thought  {topic(item)}"
    parts = [f"{MARKS[item.state]} {one_line(item.name)}", gist(item), outcome(item)]
    return "  ".join(filter(None, parts))


def countdown(reason: str, seconds: int) -> str:
    return f"{one_line(reason, 300).rstrip('.')}. Trying again" + (
        f" in {seconds} s" if seconds > 0 else ""
    )


def footer(turn: Turn) -> str:
    usage = turn.usage
    parts = [
        "" if turn.status == "done" else turn.status,
        f"replayed from {turn.replayed}" if turn.replayed else "",
        turn.model,
        f"{usage.total:,} tokens" if usage.total else "",
        as_money(usage.dollars) if usage.dollars else "",
        duration(turn.seconds) if turn.seconds else "",
    ]
    return one_line(" · ".join(filter(None, parts)), 300)


def item(shown: Item) -> str:
    match shown:
        case Text(text):
            return printable(text).strip("\n")
        case Thought():
            return headline(shown)
        case ToolCall():
            made = [f"[{one_line(image.mime_type)} image]" for image in shown.images]
            steps = textwrap.indent(items(shown.steps), "    ")
            return "\n".join(filter(None, [headline(shown), steps, *made]))
        case Notice(text, warning):
            return ("Warning: " if warning else "") + printable(text)
        case Sources(links):
            lines = [f"  {one_line(title)}: {one_line(url, 2000)}" for title, url in links]
            return "\n".join(["Sources:", *lines]) if lines else ""


def items(shown: Iterable[Item]) -> str:
    return "\n".join(filter(None, map(item, shown)))


def history(turns: Sequence[Turn]) -> str:
    def one(turn: Turn) -> str:
        prompt = textwrap.indent(printable(turn.prompt), "> ")
        parts = [prompt, items(turn.items), printable(turn.error), footer(turn)]
        return "\n".join(filter(None, parts))

    return "\n\n".join(map(one, turns))


def size(detail: str) -> str:
    """How much there is to read, when that may be more than is on the screen."""
    lines = detail.rstrip("\n").count("\n") + 1
    if lines <= 20 and len(detail) <= 1000:
        return ""
    return f"{counted(lines, 'line')}, {len(detail):,} characters"


def approval(request: Approval) -> str:
    lines = [reveal(request.title)]
    for call in request.calls:
        # The bar keeps a line of the detail from passing for one of ours.
        detail = reveal(call.detail or call.summary).rstrip("\n").split("\n")
        lines += [f"  {reveal(call.name)}  {size(call.detail)}".rstrip()]
        lines += [f"  │ {line}" for line in detail]
    lines += map(reveal, request.notes)
    if request.always:
        lines.append(f"Always allow covers: {reveal(request.always)}")
    return "\n".join(lines)


def table(title: str, rows: Sequence[Sequence[str]], header: Sequence[str]) -> str:
    cells = [[printable(cell) for cell in row] for row in ([header, *rows] if header else rows)]
    widths: dict[int, int] = {}
    for row in cells:
        for column, cell in enumerate(row):
            widths[column] = max(widths.get(column, 0), min(len(cell), 48))
    lines = ["  ".join(c.ljust(widths[i]) for i, c in enumerate(row)).rstrip() for row in cells]
    return "\n".join([printable(title), *lines] if title else lines)
