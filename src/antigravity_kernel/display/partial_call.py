"""A call that the model is still writing, as far as it has got."""

from ..core.events import ToolCall

_LANGUAGES = {"code": "python", "source": "python", "CommandLine": "bash"}


class PartialCall:
    def __init__(self, name: str) -> None:
        self.pieces: list[str] = []  # of its arguments' JSON
        self._call = ToolCall("", name, state="writing")

    def as_call(self) -> ToolCall:
        """Its detail is the longest text among the arguments, which is the code or the file."""
        from pydantic_core import from_json

        try:
            arguments = from_json("".join(self.pieces), allow_partial="trailing-strings")
        except (ValueError, TypeError):  # the latter for half a surrogate pair
            return self._call
        pairs = arguments.items() if isinstance(arguments, dict) else ()
        texts = [(len(text), name, text) for name, text in pairs if isinstance(text, str)]
        if texts:
            _, name, text = max(texts)
            language = _LANGUAGES.get(name, "")
            self._call = ToolCall(
                "", self._call.name, detail=text, language=language, state="writing"
            )
        return self._call
