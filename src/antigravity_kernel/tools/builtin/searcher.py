"""The program behind `grep_search`: a request on stdin, and a line of JSON for each file found.

It is a process of its own, because a pattern that backtracks for ever cannot be stopped in a
thread. The request says where to find this package and its one import, since the kernel's own
search path begins with the user's folder.
"""

import io
import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatch
from itertools import islice
from typing import Any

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
    from antigravity_kernel.system.text_files import read_pieces, with_plain_line_ends

    with suppress(OSError), open(path, "rb") as file:
        number, last = 1, ""
        for piece in read_pieces(file):
            # A piece may end between the two characters of one line end.
            text = piece.text.removeprefix("\n") if last == "\r" else piece.text
            last = piece.text[-1:]
            for line in io.StringIO(with_plain_line_ends(text)):
                if found := pattern.search(line):
                    start = max(0, found.start() - _SHOWN // 2) if len(line) > _SHOWN else 0
                    yield number, line[start : start + _SHOWN].removesuffix("\n")
                number += line.endswith("\n")


def _search(request: dict[str, Any]) -> None:
    sys.path += request["import_from"]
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
