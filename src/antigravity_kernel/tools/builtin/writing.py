"""Creating and editing files, with the diff known before the user is asked."""

import hashlib
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...core.events import Change
from ...core.tools import Action, ToolAccess, as_json
from ...errors import UsageError
from ...models.wire import Json
from ...system.text_files import Encoding, decode
from ...values.content import Content
from .harness_tool import HarnessTool, read_result
from .reading import reason_to_ask, refusal_of

MAX_FILE_BYTES = 10 * 2**20


class Writing(HarnessTool):
    pattern_kind = "path"
    asks = True
    restores_secrets = True

    def change(self, before: str | None, arguments: Json, replaying: bool) -> tuple[str, Json]:
        """The file's text afterwards, and the arguments that make the harness write just that."""
        raise NotImplementedError

    def plan(self, arguments: Json, access: ToolAccess) -> Action:
        workspace, secrets = access.workspace, access.secrets
        path = workspace.resolve(arguments["TargetFile"])
        label, arguments = workspace.label(path), arguments | {"TargetFile": str(path)}
        reason = reason_to_ask(workspace, path)
        action = Action(
            arguments,
            subject=label,
            detail=as_json(arguments),
            language="json",
            asks=bool(reason),  # even a failure tells something of the file's content
            refusal=refusal_of(workspace, path, writing=True),
            title=f"Write {label}?",
            notes=(reason,) if workspace.is_sensitive(path) else (),
            always=f"writing {path}"
            if workspace.is_sensitive(path)
            else f"writing in {path.parent}",
        )
        if action.refusal:
            return action
        try:
            saved = _read(path)
            before, encoding = _decoded(saved)
            restored = dict(arguments)
            for name in self.takes[1:]:
                if isinstance(text := arguments.get(name), str):
                    # A secret may stay in the file that holds it, but goes into no other.
                    for placeholder, value in secrets.placeholders(text).items():
                        if value is None or value not in (before or ""):
                            raise UsageError(
                                f"{placeholder} stands for a secret and cannot be written into "
                                "a file. Have the file read it from a variable instead."
                            )
                    restored[name] = secrets.restore(text)
            after, _ = self.change(before, restored, access.replaying)
            written = encoding.encode(after)
        except UsageError as error:
            return replace(action, failure=error.cause, advice=error.remedies)
        change, shown = Change(str(path), before, after), Change(label, before, after)
        # A typed approval is saved with the notebook, so the file's secrets stay out of the diff
        # wherever that hides nothing of the change.
        if before and (veiled := secrets.redact(before)) != before:
            with suppress(UsageError):
                changed, _ = self.change(veiled, arguments, access.replaying)
                if (secrets.restore(veiled), secrets.restore(changed)) == (before, after):
                    shown = Change(label, veiled, changed)
        return replace(
            action,
            asks=action.asks or after != before,
            detail=shown.diff or f"{label}: no lines change",
            language="diff",
            change=change,
            target_states=(_state(saved), _state(written)),
        )

    async def run(self, action: Action, access: ToolAccess) -> Content:
        assert action.change
        path, before, after = Path(action.change.path), action.change.before, action.change.after
        if after != before:
            saved = _read(path)
            now, encoding = _decoded(saved)
            if now != before:
                raise UsageError("The file has just changed.", "view it again")
            written = encoding.encode(after)
            access.undo.add(lambda: _put_back(path, action.subject, saved, written))
            if encoding == Encoding():  # the harness knows no other
                restore = access.secrets.restore
                given = {
                    k: restore(v) if isinstance(v, str) else v for k, v in action.arguments.items()
                }
                _, arguments = self.change(before, given, access.replaying)
                arguments = arguments | {"Description": ""}
                read_result(await access.run_in_harness(self.name, arguments))
            # The harness also normalises line ends and adds a last one. What was approved holds.
            if os.path.isfile(path) and _read(path) != written:
                _write(path, written)
        return Content(f"Wrote {action.subject}.")


class WriteToFile(Writing):
    name = "write_to_file"
    sdk_name = "create_file"
    description = (
        "Create a text file, and any folders above it. To replace an existing file set Overwrite; "
        "to add to its end set Append."
    )
    takes = ("TargetFile", "CodeContent", "Overwrite", "Append")
    needs = takes[:2]

    def change(self, before: str | None, arguments: Json, replaying: bool) -> tuple[str, Json]:
        text = arguments["CodeContent"]
        after = text if text.endswith("\n") or not text else text + "\n"
        if "\r" not in after:
            after = after.replace("\n", _line_end(before or ""))
        if arguments.get("Append") and before is not None:
            after = before if replaying and before.endswith(after) else before + after
        elif before not in (None, after) and not (arguments.get("Overwrite") or replaying):
            raise UsageError("The file exists. Set Overwrite to replace it.")
        return after, {
            "TargetFile": arguments["TargetFile"],
            "CodeContent": after,
            "Overwrite": True,
        }


class ReplaceFileContent(Writing):
    name = "replace_file_content"
    sdk_name = "edit_file"
    description = (
        "Replace one block of text in an existing file. TargetContent must match the file exactly, "
        "white space included, and only once unless AllowMultiple is set. StartLine and EndLine "
        "narrow the search. Not for .ipynb files."
    )
    takes = (
        "TargetFile",
        "TargetContent",
        "ReplacementContent",
        "StartLine",
        "EndLine",
        "AllowMultiple",
    )
    needs = takes[:3]

    def change(self, before: str | None, arguments: Json, replaying: bool) -> tuple[str, Json]:
        if before is None:
            raise UsageError("The file does not exist. Create it with write_to_file.")
        old, new = arguments["TargetContent"], arguments["ReplacementContent"]
        if "\r" not in old + new:
            old, new = _as_saved(old, new, before)
        if replaying and new in before and (old not in before or old in new):
            return before, arguments  # the recorded turn made this edit already
        lines = before.split("\n")
        first, last = max(arguments.get("StartLine", 1), 1), arguments.get("EndLine") or len(lines)
        if old not in "\n".join(lines[first - 1 : last]):
            first, last = 1, len(lines)
        block = "\n".join(lines[first - 1 : last])
        if not old or old not in block:
            raise UsageError("TargetContent is not in the file. View the file and copy it exactly.")
        if block.count(old) > 1 and not arguments.get("AllowMultiple"):
            raise UsageError(
                "TargetContent is there more than once. Narrow it or set AllowMultiple."
            )
        after = "\n".join([*lines[: first - 1], block.replace(old, new), *lines[last:]])
        return after, arguments | {
            "StartLine": first,
            "EndLine": min(last, len(lines)),
            "AllowMultiple": bool(arguments.get("AllowMultiple")),
            "Instruction": "",
        }


def _line_end(text: str) -> str:
    """The commonest one."""
    pairs = text.count("\r\n")
    counts = {"\n": text.count("\n") - pairs, "\r\n": pairs, "\r": text.count("\r") - pairs}
    return max(counts, key=counts.__getitem__)


def _as_saved(old: str, new: str, text: str) -> tuple[str, str]:
    """Both with the line ends that `old` has in the text, which may mix them."""
    usual = _line_end(text)
    end = next((end for end in (usual, "\n", "\r\n") if old.replace("\n", end) in text), usual)
    return old.replace("\n", end), new.replace("\n", end)


def _read(path: Path) -> bytes | None:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UsageError("File tools change files of up to 10 MB. Use code for this one.")
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise UsageError(f"The file cannot be read: {error.strerror}.") from None


def _write(path: Path, data: bytes) -> None:
    try:
        path.write_bytes(data)
    except OSError as error:
        raise UsageError(f"The file cannot be written: {error.strerror}.") from None


def _decoded(data: bytes | None) -> tuple[str | None, Encoding]:
    if data is None:
        return None, Encoding()
    decoded = decode(data)
    # Some code pages have two ways to write a character, and only one would come back.
    if decoded is None or decoded.encoding.encode(decoded.text) != data:
        raise UsageError("It is not plain text, and file tools would damage it. Use code.")
    return decoded.text, decoded.encoding


def _state(data: bytes | None) -> str:
    return "absent" if data is None else hashlib.sha256(data).hexdigest()


def _put_back(path: Path, label: str, before: bytes | None, after: bytes) -> str:
    try:
        if (now := _read(path)) == before:
            return ""
        if now != after or path.is_symlink():
            return f"Left {label} alone: it has changed since."
        if before is None:
            path.unlink()
            return f"Removed {label}."
        _write(path, before)
    except (UsageError, OSError) as error:
        return f"Left {label} alone: {error}"
    return f"Restored {label}."
