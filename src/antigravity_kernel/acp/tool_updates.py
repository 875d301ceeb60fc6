"""Tool calls and approvals, in the protocol's shapes."""

import base64
import json
import os
from dataclasses import replace
from typing import Any

from acp import schema

from ..core.events import ToolCall
from ..core.host import Approval
from ..core.tools import as_json
from ..display.render.characters import one_line, printable, reveal
from ..system.markdown_text import fenced
from ..values.secrets.redaction import Secrets

_KINDS: dict[str, schema.ToolKind] = {
    "view_file": "read",
    "list_dir": "read",
    "find_by_name": "search",
    "grep_search": "search",
    "write_to_file": "edit",
    "replace_file_content": "edit",
    "run_command": "execute",
    "run_workflow": "execute",
    "run_python": "execute",
    "read_url_content": "fetch",
    "search_web": "fetch",
}
_STATUSES = {"waiting": "pending", "running": "in_progress", "done": "completed"}
_PATH_ARGUMENTS = ("TargetFile", "AbsolutePath")


def described(id: str, call: ToolCall, secrets: Secrets) -> dict[str, Any]:
    """The fields that a call's start and its updates share."""
    # A model can send half a surrogate pair, for which a strict client would drop the message.
    raw = as_json(secrets.redact_json(dict(call.arguments)))
    arguments = json.loads(raw.encode(errors="replace"))
    paths = [arguments.get(name) for name in _PATH_ARGUMENTS if call.name in _KINDS]
    content = _diff(call, secrets)
    if call.detail and not content:
        content.append(_code(call))
    if call.result:
        content.append(_text(fenced(printable(call.result), "text")))
    for image in call.images:
        data = base64.b64encode(image.data).decode()
        block = schema.ImageContentBlock(type="image", data=data, mime_type=image.mime_type)
        content.append(schema.ContentToolCallContent(type="content", content=block))
    return {
        "tool_call_id": id,
        "title": one_line(reveal(f"{call.name} {call.summary}")) or "tool",
        "kind": _KINDS.get(call.name, "other"),
        "status": _STATUSES.get(call.state, "failed"),
        "content": content,
        "locations": [
            schema.ToolCallLocation(path=printable(path))
            for path in paths
            if isinstance(path, str) and os.path.isabs(path)
        ],
        "raw_input": arguments,
    }


def question(id: str, approval: Approval, secrets: Secrets) -> schema.ToolCallUpdate:
    """Many clients show only the title, so it too holds all that will run, except a diff."""
    content, title = [], [approval.title]
    for call in approval.calls:
        if call.language == "diff":
            # It quotes the user's file. A command is not redacted: that could hide what it does.
            call = replace(call, detail=secrets.redact(call.detail))
            if len(approval.calls) > 1:
                title.append(call.summary)
        else:
            title.append(call.detail)
        diff = _diff(call, secrets)
        content += diff
        # An editor draws a diff as it is, so one with hidden characters is also spelled out.
        if not diff or reveal(call.detail) != call.detail:
            content.append(_code(call))
    if notes := "\n".join(approval.notes):
        content.append(_text(fenced(reveal(notes), "text")))
        title.append(f"({notes})")
    whole = reveal(" ".join(title))
    fields = described(id, approval.calls[0], secrets)
    fields.update(title=whole.replace("\n", " ⏎ "), content=content)
    return schema.ToolCallUpdate(**fields)


def choices(approval: Approval) -> list[schema.PermissionOption]:
    covers = one_line(reveal(approval.always), 200)
    always = schema.PermissionOption(
        option_id="always", name=f"Always allow {covers}", kind="allow_always"
    )
    return [
        schema.PermissionOption(option_id="allow", name="Allow", kind="allow_once"),
        *([always] if covers else []),
        schema.PermissionOption(option_id="deny", name="Deny", kind="reject_once"),
    ]


def _diff(call: ToolCall, secrets: Secrets) -> list[Any]:
    if (change := call.change) is None:
        return []
    before = None if change.before is None else secrets.redact(change.before)
    after = secrets.redact(change.after)
    return [
        schema.FileEditToolCallContent(
            type="diff", path=change.path, old_text=before, new_text=after
        )
    ]


def _code(call: ToolCall) -> schema.ContentToolCallContent:
    return _text(fenced(reveal(call.detail), call.language))


def _text(text: str) -> schema.ContentToolCallContent:
    block = schema.TextContentBlock(type="text", text=text)
    return schema.ContentToolCallContent(type="content", content=block)
