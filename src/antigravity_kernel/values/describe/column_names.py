"""A table's columns and types in as little room as there is, giving up detail before names."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

MIN_FAMILY = 3
MAX_PLAIN = 30  # More columns than this are grouped even where there is room, to save tokens.
MAX_COLUMNS = 20_000

_NUMBERED = re.compile(r"(.*?)(0|[1-9]\d{0,8})")
_PREFIXES = re.compile(r"[_. ](?=.)")

Column = tuple[str, str]  # a name and a type


def names_and_types(columns: Sequence[Column], limit: int, total: int | None = None) -> str:
    """`a (int), b (int)`, then `int: a, b`, then `x_{min, max, sum}`, and last `x_* (3)`."""
    total = len(columns) if total is None else total
    if len(columns) == total:
        plain = ", ".join(f"{name} ({dtype})" for name, dtype in columns)
        if len(plain) <= limit and total <= MAX_PLAIN:
            return plain
    by_type: dict[str, list[str]] = {}
    for name, dtype in columns:
        by_type.setdefault(dtype, []).append(name)
    text = "; ".join(f"{dtype}: {', '.join(names)}" for dtype, names in by_type.items())
    if len(text) <= limit and len(columns) == total <= MAX_PLAIN:
        return text
    groups = [(dtype, group) for dtype, names in by_type.items() for group in _groups(names)]
    written = [group.whole for _, group in groups]
    excess = sum(len(each) + 2 for each in (*written, *by_type)) - 2 - limit
    for position in sorted(range(len(groups)), key=lambda n: -groups[n][1].saving):
        if excess > 0 and (group := groups[position][1]).saving > 0:
            written[position] = group.short
            excess -= group.saving
    return _fitted(groups, written, total, limit if excess <= 0 else limit - 20)


class _Group:
    def __init__(self, size: int, whole: str, short: str = "") -> None:
        self.size, self.whole, self.short = size, whole, short or whole
        self.saving = len(self.whole) - len(self.short)


def _fitted(groups: list[tuple[str, _Group]], written: list[str], total: int, limit: int) -> str:
    text, named, previous = "", 0, None
    for (dtype, group), part in zip(groups, written, strict=True):
        addition = f", {part}" if dtype == previous else f"; {dtype}: {part}"
        if len(text) + len(addition) - 2 <= limit:
            text, named, previous = text + addition, named + group.size, dtype
    parts = [text[2:]] if text else []
    if named < total:
        parts.append(f"… {total - named:,} more")
    return "; ".join(parts)


def _groups(names: list[str]) -> Iterator[_Group]:
    """In the order of their first members."""
    families: dict[str, list[str]] = {}
    for name, prefix in zip(names, _family_prefixes(names), strict=True):
        families.setdefault(f"\0{name}" if prefix is None else prefix, []).append(name)
    for prefix, members in families.items():
        if prefix.startswith("\0") or len(members) < MIN_FAMILY:
            yield from (_Group(1, name) for name in members)
        else:
            endings = ", ".join(_runs([name[len(prefix) :] for name in members]))
            short = f"{prefix}* ({len(members):,} columns)"
            yield _Group(len(members), f"{prefix}{{{endings}}}", short if prefix else "")


def _family_prefixes(names: list[str]) -> Iterator[str | None]:
    """For each name, the longest start that enough others share."""
    starts = [_starts(name) for name in names]
    counts = Counter(start for each in starts for start in each)
    for each in starts:
        yield next((start for start in reversed(each) if counts[start] >= MIN_FAMILY), None)


def _starts(name: str) -> list[str]:
    if re.search(r"[{},]", name):
        return []
    starts = [name[: match.end()] for match in _PREFIXES.finditer(name)]
    if (numbered := _NUMBERED.fullmatch(name)) and numbered[1] not in starts:
        starts.append(numbered[1])
    return starts


def _runs(endings: list[str]) -> Iterator[str]:
    """Consecutive numbers as `1..12`."""

    def run_of(item: tuple[int, str]) -> object:
        position, ending = item
        is_number = (numbered := _NUMBERED.fullmatch(ending)) and not numbered[1]
        return int(ending) - position if is_number else item

    for _, items in groupby(enumerate(endings), run_of):
        run = [ending for _, ending in items]
        yield from [f"{run[0]}..{run[-1]}"] if len(run) >= MIN_FAMILY else run
