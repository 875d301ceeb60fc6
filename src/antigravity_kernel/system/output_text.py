"""Printed text as a reader is left with it: overwritten lines gone, and the middle cut if long."""

import re

_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_LINE_UP = "\x1b[A"  # how nested progress bars get back to the line above
_OVERWRITING_LINE = re.compile(r"^([^\n\r\x1b]*+[\r\x1b].*\n)", re.MULTILINE)
# The end of a tqdm bar: "[00:01<00:09, 5.2it/s, loss=0.3]".
_BAR_END = re.compile(
    r"\[\d[\d:]++(?:<[\d:?]++)?, [^,\[\]]{0,30}?(?:/s|s/\w+)(?:, (?P<figures>[^\]]{0,500}))?\]"
)
_BAR_COUNT = re.compile(r"(?P<percent>\d{1,3})%\|[^|]*+\| ")
# These differ from one run to the next and tell nothing. Left in, they would prevent replay.
_ADDRESSES = re.compile(r" at 0x[0-9A-Fa-f]{6,}|(?<=ipykernel)_\d+[/\\]\d+\.py")
# What `%time` and `%timeit` print.
_TIMINGS = re.compile(
    r"^CPU times: .*\nWall time: .*\n?|^.* per loop \(mean \S+ std\. dev\. .*\n?", re.MULTILINE
)


class OutputText:
    """Each source has its own unfinished line, so a bar on one cannot swallow a line of another."""

    def __init__(self, kept_at_each_end: int) -> None:
        self._kept = kept_at_each_end
        self._head = self._tail = ""
        self._left_out = 0
        self._unfinished: dict[object, str] = {}

    def add(self, source: object, text: str) -> None:
        lines, newline, rest = (self._unfinished.pop(source, "") + text).rpartition("\n")
        self._keep(_as_read(lines + newline))
        rest = rest[max(rest.rstrip("\r").rfind("\r"), 0) :]
        if len(rest) > self._kept:
            self._keep(_as_read(rest + "\n").removesuffix("\n"))
        elif rest:
            self._unfinished[source] = rest

    def __str__(self) -> str:
        gap = f"\n[… {self._left_out:,} characters left out …]\n" if self._left_out else ""
        last_lines = "".join(_as_read(line + "\n") for line in self._unfinished.values())
        return steady(self._head + gap + self._tail + last_lines).strip("\n")

    @property
    def bars(self) -> str:
        """The progress bars that the text leaves out, as they now stand."""
        plain = (_ESCAPES.sub("", line) for line in self._unfinished.values() if "\r" in line)
        last = (line.rstrip("\r").rpartition("\r")[2].rstrip() for line in plain)
        return "\n".join(line for line in last if _BAR_END.search(line))

    def _keep(self, text: str) -> None:
        room = self._kept - len(self._head)
        self._head += text[:room]
        if len(text) > room:
            length = len(self._tail) + len(text) - room
            self._tail = (self._tail + text[max(room, len(text) - self._kept) :])[-self._kept :]
            self._left_out += length - len(self._tail)


def steady(text: str) -> str:
    """Without memory addresses and the names of IPython's temporary files."""
    return _ADDRESSES.sub("", text)


def without_timings(text: str) -> str:
    return _TIMINGS.sub("", text).strip("\n")


def _as_read(lines: str) -> str:
    if "\r" not in lines and "\x1b" not in lines:
        return lines
    return _OVERWRITING_LINE.sub(lambda line: _last_written(line[0]), lines)


def _last_written(line: str) -> str:
    plain = _ESCAPES.sub("", line.replace(_LINE_UP, "\r"))
    _, overwrote, shown = plain.rstrip("\r\n").rpartition("\r")
    if overwrote and (bar := _BAR_END.search(shown)):
        parts = [_final_figures(shown[: bar.start()], bar["figures"]), shown[bar.end() :].strip()]
        return "".join(f"{part}\n" for part in parts if part)
    if not shown.strip() and (overwrote or _LINE_UP in line):
        return ""
    return shown + "\n"


def _final_figures(start: str, figures: str | None) -> str:
    """A full bar may end in results, such as a loss. Where any other stands is down to timing."""
    count = _BAR_COUNT.search(start)
    if not (figures and count and count["percent"] == "100"):
        return ""
    return f"{start[: count.start()]}{start[count.end() :]}[{figures}]"
