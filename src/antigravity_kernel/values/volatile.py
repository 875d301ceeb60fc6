"""The parts of an output that differ in every run, although the data is the same.

Data holds times and durations too. So a time counts as the clock's only if it fell within the run,
and a duration only after words that programs use of their own work, if the run was long enough.
"""

import re
import time
from dataclasses import dataclass

_MASK = "…"
_SLACK_SECONDS = 2
_UNTIMED_SECONDS = 60  # that a duration may have begun before its cell
_DAY = 24 * 3600

_CLOCK = re.compile(r"(?<![\d:.+-])(\d{1,2}):(\d{2})(?::(\d{2})(?:[.,]\d+)?)?(?![\d:])")
_EPOCH = re.compile(r"(?<![\d.])\d{10}(?:\.\d+)?(?!\d)")
_ADDRESS = re.compile(r"\b0x[0-9A-Fa-f]{9,16}\b")
_NUMBER = r"\d++(?:\.\d++)?(?:e-\d++)?"
_UNIT = r" ?(?:[nµμum]?s|secs?|seconds?|min(?:utes?)?)\b"
_DURATION = re.compile(
    r"(?:\b(?:took|elapsed|time elapsed|elapsed time|time taken)|\(s\)(?<=time \(s\)))"
    rf"[ :=]{{1,4}}(?P<bare>{_NUMBER})(?:{_UNIT}|(?! ?[a-z%]))"
    r"|(?:\b(?:done|finished|completed|ran|loaded|read|trained|fitted|executed|built)"
    r"(?: [^\n]{1,40}?)? in|\b(?:fit|training|execution|cpu|wall) time|^time)"
    rf"[ :=]{{1,4}}(?P<with_unit>{_NUMBER}){_UNIT}"
    rf"|(?<![\w.])(?:\d++s )?(?P<rate>{_NUMBER})(?:[µμum]?s)/(?:step|epoch|it)\b",
    re.IGNORECASE | re.MULTILINE,
)
# What `%time` and `%timeit` print.
_TIMING_LINE = re.compile(r"^(?:CPU times: |Wall time: |.* per loop \(mean ).*", re.MULTILINE)
# In a traceback. It moves with every comment, and with a library's version.
_LINE_NUMBER = re.compile(r"(?<=, )line \d+(?=, in )")
# Python orders a set of strings anew in each process.
_SET_OF_STRINGS = re.compile(r"(?<=\{)'[^'\n]*+'(?:, '[^'\n]*+')++(?=\})")
_INSTALL_LINE = re.compile(
    r"^ *(?:Requirement already satisfied: |Collecting [\w.\[\],-]+(?:[<>=!~]=?\d|$| \(from )"
    r"|(?:Downloading|Using cached) \S+\.(?:whl|tar\.gz|zip|metadata)\b|━"
    r"|Installing (?:collected packages|build dependencies)|Building wheels? for "
    r"|Attempting uninstall: |Found existing installation: |Uninstalling \S+:$"
    r"|Successfully (?:(?:un)?installed|built) "
    r"|Preparing metadata |Getting requirements to |Created wheel for |Stored in directory: "
    r"|Looking in (?:indexes|links): |Obtaining file:|Defaulting to user installation"
    r"|Note: you may need to restart the kernel|\[notice\] |DEPRECATION: |WARNING: .*\bpip\b"
    r"|(?:Resolved|Audited|Checked|Prepared|Installed|Uninstalled) \d+ packages? in "
    r"|Using Python \S+ environment|[+-] [\w.-]+==\d).*\n*",
    re.MULTILINE,
)
_CONDA_LOG = re.compile(
    r"^(?:Channels:$|Retrieving notices|Collecting package metadata)(?:.*\n){1,500}?"
    r"(?:# All requested packages already installed|Executing transaction: ).*\n*",
    re.MULTILINE,
)
_DATE_FORMS = (
    "%Y-%m-%d",
    "%a, %d %b %Y",
    "%d %b %Y",
    "%B %d, %Y",
    "%m/%d/%Y",
    "%d/%m/%Y",
    "%Y/%m/%d",
)


@dataclass(frozen=True)
class Steadied:
    text: str
    masked: tuple[str, ...]  # what was taken out


def without_install_logs(text: str) -> str:
    """What pip, uv and conda say depends on what was installed before."""
    return _INSTALL_LINE.sub("", _CONDA_LOG.sub("", text)).rstrip("\n")


def steadied(text: str, started: float, ended: float) -> Steadied:
    """`text` was written between these two times. It keeps its number of lines."""
    masked: list[str] = []

    def mask(shown: str) -> str:
        masked.append(shown)
        return _MASK

    def mask_duration(found: re.Match[str]) -> str:
        group = found.lastgroup or 0
        if _seconds(found[group], found[0]) > ended - started + _UNTIMED_SECONDS:
            return found[0]
        words = found[0][: found.start(group) - found.start()] if group != "rate" else ""
        return words + mask(found[group])

    def mask_timing(line: re.Match[str]) -> str:
        masked.extend(re.findall(_NUMBER, line[0]))
        return _MASK

    def mask_clock(found: re.Match[str]) -> str:
        return mask(found[0]) if _fell_between(found, started, ended) else found[0]

    def mask_epoch(found: re.Match[str]) -> str:
        recent = started - _DAY <= float(found[0]) <= ended + _SLACK_SECONDS
        return mask(found[0]) if recent else found[0]

    text = _CLOCK.sub(mask_clock, text)
    if masked:  # a date beside the clock is the calendar's
        for date in _spellings(ended):
            if date in text:
                text = text.replace(date, mask(date))
    text = _TIMING_LINE.sub(mask_timing, text)
    text = _DURATION.sub(mask_duration, text)
    text = _EPOCH.sub(mask_epoch, text)
    text = _ADDRESS.sub(lambda found: mask(found[0]), text)
    text = _LINE_NUMBER.sub(lambda found: mask(found[0]), text)
    text = _SET_OF_STRINGS.sub(lambda found: ", ".join(sorted(found[0].split(", "))), text)
    return Steadied(re.sub(" {2,}", " ", text) if masked else text, tuple(masked))


def _seconds(number: str, phrase: str) -> float:
    unit = phrase.rpartition(number)[2].strip().lower()
    if unit.startswith("min"):
        return float(number) * 60
    return float(number) if unit[:1] in ("", "s") else float(number) / 1000


def _fell_between(clock: re.Match[str], started: float, ended: float) -> bool:
    """In local time or UTC, and on a dial of 12 hours or 24."""
    shown = int(clock[1]) * 3600 + int(clock[2]) * 60 + int(clock[3] or 0)
    slack = _SLACK_SECONDS if clock[3] else 60
    starts = (started - slack + offset for offset in (0, time.localtime(started).tm_gmtoff))
    span = ended - started + slack + _SLACK_SECONDS
    return any((shown - start) % (_DAY // 2) <= span for start in starts)


def _spellings(moment: float) -> list[str]:
    dates = []
    for day in (time.localtime(moment), time.gmtime(moment)):
        dates += [time.strftime(form, day) for form in _DATE_FORMS]
        dates.append(time.asctime(day)[:10])
    return dates
