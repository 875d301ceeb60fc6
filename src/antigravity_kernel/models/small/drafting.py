"""A block of Python that a small model is writing, told as the call that it will become."""

import json
from collections.abc import Callable

_OPENING = "```python\n"


class Drafting:
    def __init__(self, on_draft: Callable[[str, str], None]) -> None:
        self._on_draft = on_draft
        self._written = ""
        self._told = 0  # characters of the code

    def add(self, text: str) -> None:
        self._written += text
        code = self._written.partition(_OPENING)[2].partition("```")[0].rstrip("`")
        if news := code[self._told :]:
            if not self._told:
                self._on_draft('{"code": "', "run_python")
            self._on_draft(json.dumps(news)[1:-1], "")
            self._told = len(code)
