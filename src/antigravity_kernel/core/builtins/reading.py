"""Viewing, listing and searching files."""

import json
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from ...models.wire import Json
from ...values.content import Content
from ..tools import Action
from ..workspace import Workspace
from .harness_tool import HarnessTool, read_result

if TYPE_CHECKING:
    from ..calls import Call


def reason_to_ask(workspace: Workspace, path: Path) -> str:
    """Why reading this path asks by default, if it does."""
    if workspace.is_sensitive(path):
        return "It is hidden, or its name suggests that it holds secrets."
    if workspace.is_personal(path):
        return "The workspace holds your home folder, so every read asks."
    return ""


def refusal_of(workspace: Workspace, path: Path, writing: bool = False) -> str:
    special = os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))
    return workspace.refusal(path, writing) or (f"{path} is not an ordinary file." * special)


class Reading(HarnessTool):
    read_only = True

    def plan(self, arguments: Json, call: "Call") -> Action:
        workspace, place = call.run.agent.workspace, self.takes[0]
        path = workspace.resolve(arguments[place])
        label, reason = workspace.label(path), reason_to_ask(workspace, path)
        folder = path if os.path.isdir(path) else path.parent
        others = (f"{name}: {value}" for name, value in arguments.items() if name != place)
        return Action(
            arguments | {place: str(path)},
            subject=label,
            detail="\n".join([label, *others]),
            asks=bool(reason),
            refusal=refusal_of(workspace, path),
            title="Read this?",
            notes=(reason,) if reason else (),
            always=f"reading {path}" if workspace.is_sensitive(path) else f"reading in {folder}",
        )


class ViewFile(Reading):
    name = "view_file"
    takes = ("AbsolutePath", "StartLine", "EndLine", "ContentOffset")
    needs = takes[:1]


class ListDir(Reading):
    name = "list_dir"
    takes = needs = ("DirectoryPath",)

    # Saving a notebook changes these, and would keep a turn from replaying.
    _NOTEBOOK_SIZE = re.compile(r'(?<=\.ipynb"), *"sizeBytes": *"\d+"')
    _NOISE = re.compile(r'^(\{"name": *"(\.ipynb_checkpoints|__pycache__)".*|Summary: .*)\n?', re.M)

    async def run(self, action: Action, call: "Call") -> Content:
        listing = (await super().run(action, call)).text
        return Content(self._NOISE.sub("", self._NOTEBOOK_SIZE.sub("", listing)).strip())


class FindByName(Reading):
    name = "find_by_name"
    takes = ("SearchDirectory", "Pattern", "Excludes", "Extensions", "FullPath", "MaxDepth", "Type")
    needs = takes[:2]


class GrepSearch(Reading):
    name = "grep_search"
    takes = ("SearchPath", "Query", "CaseInsensitive", "Includes", "IsRegex", "MatchPerLine")
    needs = takes[:2]

    async def run(self, action: Action, call: "Call") -> Content:
        result = await self.send(action.arguments, call)
        read_result(result)  # raises a failure
        found = result.get("response", {}).get("results") or []
        paths = {match["path"] for match in found}
        readable = {path for path in paths if await self._readable(path, action, call)}
        matches = [match for match in found if match["path"] in readable]
        matches.sort(key=lambda match: (match["path"], match.get("line_number", 0)))
        lines = (json.dumps(match, ensure_ascii=False, sort_keys=True) for match in matches)
        return Content("\n".join(lines) or "No matches. Hidden and secret files are not searched.")

    async def _readable(self, found: str, search: Action, call: "Call") -> bool:
        """The harness searches hidden files too, so each match must pass as a read would."""
        agent = call.run.agent
        path = agent.workspace.resolve(found)
        view = ViewFile()
        read = view.plan({"AbsolutePath": str(path)}, call)
        rule = await agent.policy.match(view, read, call.run.host)
        if read.refusal or (rule and rule.decision == "deny"):
            return False
        if str(path) == search.arguments["SearchPath"] and search.asks:
            return True  # the user approved a search of this very file
        if path in agent.workspace.notebooks:
            return False  # it would find the prompt, and differ after every save
        if rule and rule.decision != "judge":
            return rule.decision == "allow"
        return not agent.workspace.is_sensitive(path)
