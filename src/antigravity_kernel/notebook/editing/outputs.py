"""The outputs of a cell, as nbformat has them, in a form that the model can read."""

from collections.abc import Iterable
from dataclasses import dataclass

from ...jupyter.output_channel import MARK
from ...jupyter.page_editor import PageEditor
from ...models.wire import Json
from ...system.output_text import OutputText
from ...values.displays.bundles import Shown, read_bundle

_KEPT_CHARS = 40_000  # at each end, until it has been redacted and is cut to fit


@dataclass(frozen=True)
class ReadOutputs:
    text: str = ""
    error: str = ""
    figures: tuple[Shown, ...] = ()


def outputs_of(editor: PageEditor, id: str) -> ReadOutputs:
    return read_outputs((editor.cell(id) or {}).get("outputs", ()))


def read_outputs(outputs: Iterable[Json]) -> ReadOutputs:
    """A saved notebook may come from anywhere, so what is malformed is passed over."""
    text, error, figures = OutputText(_KEPT_CHARS), OutputText(_KEPT_CHARS), []
    for output in outputs:
        match output:
            case {"output_type": "stream", "text": str() | list() as written}:
                text.add(str(output.get("name")), "".join(map(str, written)))
            case {"output_type": "error", "ename": name, "evalue": value}:
                lines = output.get("traceback")
                traceback = "\n".join(map(str, lines)) if isinstance(lines, list) else ""
                error.add("", f"{traceback.strip() or f'{name}: {value}'}\n")
            case {"metadata": dict(metadata)} if MARK in metadata:
                pass  # a turn or a note of ours
            case {"data": dict(bundle)}:
                shown = read_bundle(bundle)
                text.add("", f"{shown.text}\n")
                if shown.draw:
                    figures.append(shown)
    return ReadOutputs(str(text), str(error).lstrip("-\n"), tuple(figures))
