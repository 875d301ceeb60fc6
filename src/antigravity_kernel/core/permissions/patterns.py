"""Whether a rule's pattern covers a command, a path or an address."""

import re
import sys
from fnmatch import fnmatchcase
from urllib.parse import urlsplit

# What lets one command line run or write more than it starts with, in bash or in PowerShell.
_SHELL_SYNTAX = re.compile(r"[;&|<>`$(){}\n\r]")
# What PowerShell runs the same without: its escape, quotes of either style, a program's ending.
_POWERSHELL_NOISE = re.compile(r"""[`'"\u2018-\u201e]|\.(exe|cmd|bat|com)(?![^\s'"])""")


def covers(kind: str, pattern: str, subject: str, allows: bool, system: str = sys.platform) -> bool:
    """`kind` is the tool's `pattern_kind`. In doubt, a rule that allows does not cover a call."""
    if kind == "command" and allows:  # `git *` must not let `git log; rm -r .` through
        return not _SHELL_SYNTAX.search(subject) and fnmatchcase(subject, pattern)
    if kind == "command" and system == "win32":
        pattern, subject = (_POWERSHELL_NOISE.sub("", each.lower()) for each in (pattern, subject))
    if kind == "command":
        pieces = [subject, *_SHELL_SYNTAX.split(subject)]
        return any(fnmatchcase(" ".join(piece.split()), pattern) for piece in pieces)
    if kind == "url" and "/" not in pattern:
        return fnmatchcase((urlsplit(subject).hostname or "").rstrip("."), pattern.lower())
    if kind == "path" and system == "win32":
        pattern = pattern.replace("\\", "/")
    # Windows takes any letter case for the same file. So do most of macOS's disks.
    if kind == "path" and (system == "win32" or (system == "darwin" and not allows)):
        pattern, subject = pattern.lower(), subject.lower()
    return fnmatchcase(subject, pattern)
