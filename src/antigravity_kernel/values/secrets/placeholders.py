"""The placeholders that stand for secrets, and the way back to their values."""

import hashlib
import re
from collections import Counter
from typing import Any

from .. import secret_cells
from ..secret_names import label_for, looks_random

PLACEHOLDER = re.compile(r"\[secret:[A-Za-z0-9_:-]{1,80}\]")
_UNFINISHED = re.compile(r"\[(?:s|se|sec|secr|secre|secret|secret:[A-Za-z0-9_:-]{0,80})?\Z")


class Placeholders:
    """A placeholder is `[secret:NAME]`, and further values of one name are numbered.

    Only a long random value adds digits of its hash, because for any other they would let a
    reader check guesses.
    """

    def __init__(self) -> None:
        self._by_value: dict[str, str] = {}
        self._values: dict[str, str] = {}
        self._uses: Counter[str] = Counter()

    def of(self, name: str, value: str) -> str:
        if value not in self._by_value:
            label = label_for(name)
            if len(value) >= 20 and looks_random(value):
                label += ":" + hashlib.sha256(value.encode(errors="replace")).hexdigest()[:4]
            self._uses[label] += 1
            count = self._uses[label]
            placeholder = f"[secret:{label}]" if count == 1 else f"[secret:{label}:n{count}]"
            self._by_value[value] = placeholder
            self._values[placeholder] = value
        return self._by_value[value]

    def value(self, placeholder: str) -> str | None:
        return self._values.get(placeholder) or secret_cells.cell_for(placeholder)

    def restore(self, text: str) -> str:
        return PLACEHOLDER.sub(lambda match: self.value(match[0]) or match[0], text)

    def restore_json(self, value: Any) -> Any:
        match value:
            case str():
                return self.restore(value)
            case list():
                return [self.restore_json(item) for item in value]
            case dict():
                return {self.restore_json(k): self.restore_json(item) for k, item in value.items()}
        return value


def split_unfinished(text: str) -> tuple[str, str]:
    """Streamed text as what can be restored now, and an end that may become a placeholder."""
    unfinished = _UNFINISHED.search(text, max(0, len(text) - 90))
    cut = unfinished.start() if unfinished else len(text)
    return text[:cut], text[cut:]
