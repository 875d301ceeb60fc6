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
from ...values.content import Content
from .harness_tool import HarnessTool, read_result
from .reading import reason_to_ask, refusal_of

MAX_FILE_BYTES = 10 * 2**20


class Writing(HarnessTool):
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
            before = _text(path)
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
        except UsageError as error:
            return replace(action, failure=str(error))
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
            target_states=(_state(before), _state(after)),
        )

    async def run(self, action: Action, access: ToolAccess) -> Content:
        assert action.change
        path, before, after = Path(action.change.path), action.change.before, action.change.after
        if after != before:
            restore = access.secrets.restore
            given = {
                k: restore(v) if isinstance(v, str) else v for k, v in action.arguments.items()
            }
            _, arguments = self.change(before, given, access.replaying)
            access.undo.add(lambda: _put_back(path, action.subject, before, after))
            read_result(await access.run_in_harness(self.name, arguments | {"Description": ""}))
            if os.path.isfile(path) and _text(path) != after:
                # The harness normalises line ends and adds a last one. What was approved holds.
                path.write_bytes(after.encode())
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
        "white space included, and only once unless AllowMultiple is set. Not for .ipynb files."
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
        if "\r" not in old + new and before.count("\r\n") * 2 > before.count("\n"):
            old, new = old.replace("\n", "\r\n"), new.replace("\n", "\r\n")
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


def _text(path: Path) -> str | None:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UsageError("File tools change files of up to 10 MB. Use code for this one.")
        return path.read_bytes().decode()
    except FileNotFoundError:
        return None
    except UnicodeDecodeError:
        raise UsageError(
            "It is not UTF-8 text, and file tools would damage it. Use code."
        ) from None
    except OSError as error:
        raise UsageError(f"The file cannot be read: {error.strerror}.") from None


def _state(text: str | None) -> str:
    return "absent" if text is None else hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _put_back(path: Path, label: str, before: str | None, after: str) -> str:
    try:
        if (now := _text(path)) == before:
            return ""
        if now != after or path.is_symlink():
            return f"Left {label} alone: it has changed since."
        if before is None:
            path.unlink()
            return f"Removed {label}."
        path.write_bytes(before.encode())
    except (UsageError, OSError) as error:
        return f"Left {label} alone: {error}"
    return f"Restored {label}."
