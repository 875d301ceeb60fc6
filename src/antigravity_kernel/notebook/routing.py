"""Decides whether a cell is prose for the agent or code for IPython."""

import keyword
import re
from collections.abc import Callable

_REPLIES = frozenset(["yes", "no", "ok", "go on", "continue", "thanks", "why"])
_COMMANDS = frozenset(["pip", "conda", "git", "ls", "cd", "cat", "python", "sudo", "SELECT"])
_MASKED = re.compile(r"""#.*|"[^"]*"?|(?<!\w)[rbfu]*'[^']*'?|\([^)]*\)?|\[[^\]]*\]?""")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u4e00-\u9fff]{5}")


def is_prompt(cell: str, is_defined: Callable[[str], bool]) -> bool:
    """Whether the cell goes to the agent. `is_defined` looks in the user's namespace."""
    line = cell.lstrip()[:400].partition("\n")[0].strip()
    if re.match(r"/[a-z]+(\s|$)", line):
        return True
    if cell.strip().lower().rstrip(".!?") in _REPLIES:
        return not is_defined(line.rstrip("?"))
    if mention := re.fullmatch(r"(\w{3,}) @\w+", line):
        return not is_defined(mention[1])
    return might_be_prose(cell) and not is_defined(line)


def might_be_prose(cell: str) -> bool:
    """Whether an error in this cell should mention `%%agent`."""
    line = _MASKED.sub(" ~ ", cell.lstrip()[:400].partition("\n")[0])
    words = [word.rstrip(".,?!") for word in line.split()]
    if not words or not line[0].isalpha() or "=" in line or words[0] in _COMMANDS:
        return False
    plain = [w.replace("'", "").isalpha() and not keyword.iskeyword(w) for w in words]
    pairs = sum(a and b for a, b in zip(plain, plain[1:], strict=False))
    asks = line.rstrip().endswith("?") and len(words) > 1
    return (
        asks
        or (pairs > 0 and (len(words) > 2 or line.istitle() or line[0].isupper()))
        or bool(_UNSPACED.search(line))
    )
