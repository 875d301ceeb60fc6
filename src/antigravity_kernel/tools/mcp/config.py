"""Reads the `mcpServers` JSON that editors and other agents share."""

import json
import os
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from ...core.tools import as_json
from ...errors import UsageError
from ...system.text_files import read_text
from .spec import DEFAULT_TIMEOUT, VARIABLE, ServerSpec, expand

MAX_CONFIG_BYTES = 100_000
# Each editor has its own word for these.
_URL_KEYS = ("url", "serverUrl", "httpUrl")
_ONLY_KEYS = ("includeTools", "enabledTools", "enabled_tools")
_WITHOUT_KEYS = ("excludeTools", "disabledTools", "disabled_tools")
_KINDS: dict[type, str] = {str: "text", list: "a list", dict: "an object"}
_STRING_OR_COMMENT = re.compile(r"""//.*|/\*(?s:.*?)(?:\*/|\Z)|(["'])(?:\\.|(?!\1).)*+\1?""")
_FOLDER_VARIABLES = ("workspaceFolder", "userHome")


@dataclass(frozen=True)
class Entry:
    """One server as its file has it, with variables not yet filled in."""

    path: Path
    name: str
    text: str  # JSON

    @property
    def variables(self) -> list[str]:
        return sorted({name for name, _ in VARIABLE.findall(self.text)} - {*_FOLDER_VARIABLES})

    def spec(self, workspace: Path, trusted: bool = True) -> ServerSpec:
        fields = json.loads(self.text)
        known = dict(zip(_FOLDER_VARIABLES, (str(workspace), os.path.expanduser("~")), strict=True))

        def text(value: object) -> str:
            if value is None or isinstance(value, list | dict):
                raise UsageError(f"{json.dumps(value):.60} stands where text is expected.")
            return expand(value, known, trusted) if isinstance(value, str) else json.dumps(value)

        def get(kind: type, *keys: str) -> Any:
            key = next((key for key in keys if fields.get(key) is not None), "")
            if key and not isinstance(fields[key], kind):
                raise UsageError(f'"{key}" must be {_KINDS[kind]}.')
            return fields[key] if key else kind()

        try:
            if not isinstance(fields, dict):
                raise UsageError('It must be an object with a "command" or a "url".')
            command = get(str, "command")
            transport = re.sub(r"^streamable[-_]?", "", get(str, "type", "transport").lower())
            if not transport and "httpUrl" in fields:
                transport = "http"
            timeout = fields.get("timeout") or DEFAULT_TIMEOUT
            if isinstance(timeout, str) and timeout.strip().isdecimal():
                timeout = float(timeout)
            if isinstance(timeout, int | float) and timeout >= 1000:
                timeout /= 1000  # Gemini CLI counts milliseconds, and Cline seconds
            return ServerSpec(
                self.name,
                tuple(map(text, [command, *get(list, "args")])) if command else (),
                text(get(str, *_URL_KEYS)).strip(),
                transport,
                {name: text(value) for name, value in get(dict, "env").items()},
                {name: text(value).strip() for name, value in get(dict, "headers").items()},
                text(get(str, "cwd")),
                tuple(map(text, get(list, *_ONLY_KEYS))),
                tuple(map(text, get(list, *_WITHOUT_KEYS))),
                timeout,
            )
        except UsageError as error:
            raise UsageError(f"{self.path}, server {self.name!r:.100}: {error}") from None


def read_entries(path: Path) -> tuple[Entry, ...]:
    """The servers in a file, but for those marked as disabled."""
    return _parse(path, read_text(path, MAX_CONFIG_BYTES))


@lru_cache(maxsize=8)  # the project's files are read before every turn, and json5 is slow
def _parse(path: Path, text: str) -> tuple[Entry, ...]:
    import json5  # editors allow comments and trailing commas in these files

    if not text.strip():
        return ()
    # JSON5 drops the backslash of an unknown escape, which would quietly spoil a Windows path.
    for token in _STRING_OR_COMMENT.finditer(text):
        if token[0][0] != "/" and {*re.findall(r"\\(.)", token[0])} - {*"\"'\\/bfnrtu"}:
            raise UsageError(f"{path} has a lone backslash in {token[0]:.100}. Write it twice.")
    try:
        config = json5.loads(text, allow_duplicate_keys=False)
    except (ValueError, RecursionError) as error:
        cause = str(error).replace("<string>:", "line ")
        raise UsageError(f"{path} is not valid JSON ({cause:.200}). Mend it there.") from None
    match config:
        case {"mcpServers": dict(servers)} | {"servers": dict(servers)}:
            return tuple(
                Entry(path, name, as_json(fields))
                for name, fields in servers.items()
                if not (isinstance(fields, dict) and fields.get("disabled") in (True, "true"))
            )
    raise UsageError(f'{path} names no servers. It needs {{"mcpServers": {{"NAME": {{…}}}}}}.')
