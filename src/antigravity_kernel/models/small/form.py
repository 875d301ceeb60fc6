"""The form that a prompt asks its answer to have, which a small model forgets by the end."""

import re

_MAX_CHARS = 600
# From the start of the sentence in which a prompt says how its answer should look.
_FORM = re.compile(
    r"[^.?!\n]*\b(?:format(?:ted)?|in the form|as (?:json|csv|markdown|a (?:table|list))"
    r"|(?:answer|reply|respond) (?:with|in|as|only))\b.*",
    re.IGNORECASE | re.DOTALL,
)
# What stands before a blank in a template, as in `total=<number>`.
_LABEL = re.compile(r"(?<![^\s,;])[^\s\w]?\w{2,40}[=\[{<]")


def form_asked_for(prompt: str) -> str:
    found = _FORM.search(prompt[-_MAX_CHARS:])
    return found[0].strip() if found else ""


def labels_left_out(form: str, answer: str) -> list[str]:
    return list(dict.fromkeys(label for label in _LABEL.findall(form) if label not in answer))
