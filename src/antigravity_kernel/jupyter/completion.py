"""Tab completion, in place of IPython's wherever we have something to offer."""

from collections.abc import Callable
from typing import Any

from IPython.core import completer

# Given a cell, and its line up to the cursor: where in that line the word starts, and its choices.
Complete = Callable[[str, str], tuple[int, list[str]]]


def offer(shell: Any, complete: Complete) -> None:
    if hasattr(completer, "context_matcher"):
        _add_matcher(shell, complete)
    elif kernel := getattr(shell, "kernel", None):
        _answer_first(kernel, complete)


def _add_matcher(shell: Any, complete: Complete) -> None:
    @completer.context_matcher(identifier="antigravity", priority=100)
    def matcher(context: Any) -> Any:
        start, words = complete(context.full_text, context.text_until_cursor)
        return {
            "completions": [completer.SimpleCompletion(word) for word in words],
            "matched_fragment": context.text_until_cursor[start:],
            "suppress": bool(words),
        }

    shell.Completer.custom_matchers.append(matcher)


def _answer_first(kernel: Any, complete: Complete) -> None:
    """Before IPython 8.6, as in Colab, a matcher sees no cell and cannot silence the others."""
    original = kernel.do_complete

    def do_complete(code: str, cursor_pos: int | None) -> Any:
        cursor = len(code) if cursor_pos is None else cursor_pos
        line = code[:cursor].rpartition("\n")[2]
        start, words = complete(code, line)
        if not words:
            return original(code, cursor_pos)
        span = {"cursor_start": cursor - len(line) + start, "cursor_end": cursor}
        return {"status": "ok", "matches": words, "metadata": {}, **span}

    kernel.do_complete = do_complete
