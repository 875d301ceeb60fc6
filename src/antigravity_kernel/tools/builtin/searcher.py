"""The program behind `grep_search`: a request on stdin, and a line of JSON for each file found.

It is a process of its own, because a pattern that backtracks for ever cannot be stopped in a
thread. It imports the standard library alone.
"""

import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatch
from itertools import islice
from typing import Any

_PIECE = 2**20  # a longer line is searched piece by piece
_SHOWN = 400


def _files(root: str, unseen: re.Pattern[str], globs: list[str]) -> Iterator[str]:
    """In a fixed order, following no link."""
    if os.path.isfile(root):
        yield root
    wanted = [glob for glob in globs if not glob.startswith("!")]
    unwanted = [glob[1:] for glob in globs if glob.startswith("!")]
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(name for name in folders if not unseen.fullmatch(name))
        for name in sorted(names):
            path = os.path.join(folder, name)
            if unseen.fullmatch(name) or os.path.islink(path) or not os.path.isfile(path):
                continue
            if (not wanted or _named(path, wanted)) and not _named(path, unwanted):
                yield path


def _named(path: str, globs: list[str]) -> bool:
    ends = (glob.replace("**/", "").removeprefix("./").lstrip("/") for glob in globs)
    return any(fnmatch(f"/{path}", f"*/{end}") for end in ends)


def _matches(path: str, pattern: re.Pattern[str]) -> Iterator[tuple[int, str]]:
    with suppress(OSError), open(path, encoding="utf-8-sig", errors="replace") as file:
        number = 1
        while (line := file.readline(_PIECE)) and "\0" not in line:  # which marks a binary file
            if found := pattern.search(line):
                start = max(0, found.start() - _SHOWN // 2) if len(line) > _SHOWN else 0
                yield number, line[start : start + _SHOWN].removesuffix("\n")
            number += line.endswith("\n")


def _search(request: dict[str, Any]) -> None:
    try:
        pattern = re.compile(request["pattern"], re.IGNORECASE if request["any_case"] else 0)
    except (re.error, RecursionError, OverflowError) as error:
        sys.exit(f"That is not a regular expression: {error}.")
    unseen = re.compile(request["unseen"], re.IGNORECASE | re.DOTALL)
    for path in _files(request["root"], unseen, request["globs"]):
        if lines := list(islice(_matches(path, pattern), request["most"])):
            print(json.dumps([path, lines]), flush=True)


if __name__ == "__main__":
    _search(json.loads(sys.stdin.readline()))
