"""Viewing, listing and searching files."""

import asyncio
import json
import os
import re
import sys
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import ClassVar

from ...core.tools import Action, ToolAccess
from ...core.workspace import SENSITIVE_NAME, Workspace
from ...errors import UsageError
from ...models.wire import Json
from ...settings import SETTINGS
from ...system.children import DETACHED, kill_tree, tethered
from ...values.content import Content
from .harness_tool import HarnessTool
from .pages import page_of

MAX_MATCHES = 50
_SEARCH_SECONDS = 60
_PAGE_CHARS = 60_000


def reason_to_ask(workspace: Workspace, path: Path) -> str:
    """Why reading this path asks by default, if it does."""
    if workspace.is_sensitive(path):
        return "It is hidden, or its name suggests that it holds secrets."
    if workspace.is_personal(path):
        return "The workspace holds your home folder, so every read asks."
    return ""


def refusal_of(workspace: Workspace, path: Path, writing: bool = False) -> str:
    special = os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))
    if refusal := workspace.refusal(path, writing):
        return refusal
    return f"{path} is not an ordinary file." if special else ""


class Reading(HarnessTool):
    pattern_kind = "path"
    read_only = True

    def plan(self, arguments: Json, access: ToolAccess) -> Action:
        workspace, place = access.workspace, self.takes[0]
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
    description = (
        "View a file: text, 800 lines at a time, an image, PDF, sound or video, or the tables and "
        "columns of a database, Parquet or Excel file."
    )
    hints: ClassVar = {"ContentOffset": "In bytes, to read on where a view was cut."}
    takes = ("AbsolutePath", "StartLine", "EndLine", "ContentOffset")
    needs = takes[:1]

    async def run(self, action: Action, access: ToolAccess) -> Content:
        from ...values.describe.data_files import describe_file

        path = Path(action.arguments["AbsolutePath"])
        with suppress(OSError):  # The harness words that as it does for any file.
            if tables := await asyncio.to_thread(describe_file, path):
                return Content(tables)
            if page := await asyncio.to_thread(page_of, path, action.arguments):
                return Content(page)
        try:
            return await super().run(action, access)
        except UsageError as error:
            if "unsupported mime type" not in error.cause:
                raise
            cause = f"{action.subject} is no text, image, PDF, sound or video that can be viewed."
            raise UsageError(cause, "read it with code") from None

    def result_limit(self, usual: int) -> int:
        """The harness cuts a file into pages itself, and says how to read on."""
        return max(usual, _PAGE_CHARS) if usual >= SETTINGS["max_result_chars"].default else usual


class ListDir(Reading):
    name = "list_dir"
    sdk_name = "list_directory"
    description = "List a folder."
    takes = needs = ("DirectoryPath",)

    # Saving a notebook changes these, and would keep a turn from replaying.
    _NOTEBOOK_SIZE = re.compile(r'(?<=\.ipynb"), *"sizeBytes": *"\d+"')
    _NOISE = re.compile(r'^(\{"name": *"(\.ipynb_checkpoints|__pycache__)".*|Summary: .*)\n?', re.M)

    async def run(self, action: Action, access: ToolAccess) -> Content:
        listing = (await super().run(action, access)).text
        return Content(self._NOISE.sub("", self._NOTEBOOK_SIZE.sub("", listing)).strip())


class FindByName(Reading):
    name = "find_by_name"
    sdk_name = "find_file"
    description = "Find up to 50 files or folders by a glob. What git ignores is left out."
    hints: ClassVar = {
        "Excludes": "Globs.",
        "Extensions": "Without the dot.",
        "FullPath": "Match the whole path, as in **/*.py, and not only the name.",
        "Type": "file, directory or any",
    }
    takes = ("SearchDirectory", "Pattern", "Excludes", "Extensions", "FullPath", "MaxDepth", "Type")
    needs = takes[:2]


class GrepSearch(Reading):
    """The harness only declares it. Its own search runs `git`, which runs what `.git` names."""

    description = "Search files for text or a Python regular expression. It gives 50 matches."
    name = "grep_search"
    sdk_name = "search_directory"
    hints: ClassVar = {
        "SearchPath": "A folder or a file.",
        "Includes": "Globs, such as *.py or !**/vendor/*.",
        "MatchPerLine": "Give the matching lines, and not only the files' names.",
    }
    takes = ("SearchPath", "Query", "CaseInsensitive", "Includes", "IsRegex", "MatchPerLine")
    needs = takes[:2]

    async def run(self, action: Action, access: ToolAccess) -> Content:
        per_line = action.arguments.get("MatchPerLine")
        matches: list[Json] = []
        async with aclosing(_search(action.arguments, MAX_MATCHES + 1 if per_line else 1)) as found:
            async for path, lines in found:
                if await self._readable(path, action, access):
                    each = [{"line_content": text, "line_number": n} for n, text in lines]
                    matches += [match | {"path": path} for match in (each if per_line else [{}])]
                if len(matches) > MAX_MATCHES:
                    break
        shown = [json.dumps(match, ensure_ascii=False) for match in matches[:MAX_MATCHES]]
        if len(matches) > MAX_MATCHES:
            shown.append("There are more. Narrow the search.")
        return Content("\n".join(shown) or "No matches. Hidden and secret files are not searched.")

    async def _readable(self, found: str, search: Action, access: ToolAccess) -> bool:
        """Each file that is found must pass as a read would."""
        path = access.workspace.resolve(found)
        view = ViewFile()
        read = view.plan({"AbsolutePath": str(path)}, access)
        verdict = await access.verdict(view, read)
        if read.refusal or verdict == "deny":
            return False
        if str(path) == search.arguments["SearchPath"] and search.asks:
            return True  # the user approved a search of this very file
        if path in access.workspace.notebooks:
            return False  # it would find the prompt, and differ after every save
        if verdict and verdict != "judge":
            return verdict == "allow"
        return not access.workspace.is_sensitive(path)


def _installed_in(package: str) -> str:
    spec = find_spec(package)
    assert spec and spec.origin
    return str(Path(spec.origin).parents[1])


async def _search(
    arguments: Json, most: int
) -> AsyncGenerator[tuple[str, list[tuple[int, str]]], None]:
    """Each file that has a match, with the numbers and the text of its first matching lines."""
    query = arguments["Query"]
    request = {
        "root": arguments["SearchPath"],
        "pattern": query if arguments.get("IsRegex") else re.escape(query),
        "any_case": bool(arguments.get("CaseInsensitive")),
        "globs": [str(glob) for glob in arguments.get("Includes", ())],
        "unseen": SENSITIVE_NAME.pattern,
        "most": most,
        "import_from": [*map(_installed_in, ("charset_normalizer", "antigravity_kernel"))],
    }
    program = [sys.executable, "-I", "-S", os.path.join(os.path.dirname(__file__), "searcher.py")]
    pipe = asyncio.subprocess.PIPE
    child = await asyncio.create_subprocess_exec(
        *tethered(program), stdin=pipe, stdout=pipe, stderr=pipe, limit=2**20, **DETACHED
    )
    assert child.stdin and child.stdout and child.stderr
    deadline = asyncio.get_running_loop().time() + _SEARCH_SECONDS
    try:
        child.stdin.write(json.dumps(request).encode() + b"\n")
        while True:
            async with asyncio.timeout_at(deadline):
                line = await child.stdout.readline()
            if not line:
                break
            yield json.loads(line)
        if await child.wait():
            said = (await child.stderr.read()).decode(errors="replace").strip()
            raise UsageError(said.rpartition("\n")[2] or "The search ended early. Try it again.")
    except TimeoutError:
        raise UsageError(f"The search took over {_SEARCH_SECONDS} s. Narrow it.") from None
    finally:
        if child.returncode is None:
            kill_tree(child.pid)
        await child.communicate()  # closes the pipes too
