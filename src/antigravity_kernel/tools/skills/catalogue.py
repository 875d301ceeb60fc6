"""Skills: know-how that the model is told of in a line, and reads when a task calls for it."""

import asyncio
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from itertools import islice
from pathlib import Path

from ...core.events import Notice
from ...core.host import Host
from ...core.tools import Action, Tool, ToolAccess, parameters
from ...core.workspace import Workspace
from ...errors import LimitError, UsageError, unknown
from ...models.wire import Json
from ...remedies import UseCommand
from ...system.text_files import read_text
from ...values.content import Content
from ..extension import Extension
from .files import SKILL_FILE, Skill, read_skill, skill_folders

PROJECT_FOLDER = ".agents/skills"
MAX_SKILLS = 200
MAX_FILE_BYTES = 2_000_000
_SHIPPED = Path(__file__).resolve().parent / "shipped" / "antigravity-kernel"
_LISTED_FILES = 100


class Skills(Extension):
    """Those that were added beat the project's, which beat the one that we ship."""

    def __init__(self, workspace: Workspace, closed: Iterable[Path]) -> None:
        self.found: dict[str, Skill] = {}
        self.problems: list[str] = []
        self._workspace, self._closed = workspace, tuple(closed)
        self._added: dict[str, Skill] = {}
        self._removed: set[str] = set()
        self._told: set[str] = set()

    def read(self, path: str | os.PathLike[str]) -> list[Skill]:
        """The skill in a folder, or those in its subfolders."""
        place = self._workspace.resolve_as_python(path)
        if skills := [read_skill(folder) for folder in skill_folders(place)]:
            return skills
        raise UsageError(f"There is no {SKILL_FILE} in {place}, or in a folder directly under it.")

    def add(self, skills: Iterable[Skill]) -> None:
        new = {skill.name: skill for skill in skills}
        if len(self._added | new) > MAX_SKILLS:
            raise LimitError(f"The limit is {MAX_SKILLS} skills. Remove some first.")
        self._added = self._added | new
        self._removed -= new.keys()
        self.scan()

    def remove(self, name: str) -> None:
        if name not in self.scan():
            raise unknown("skill", name, self.found)
        self._added = {key: skill for key, skill in self._added.items() if key != name}
        self._removed.add(name)
        self.scan()

    def scan(self) -> dict[str, Skill]:
        """Read the folders again, so that an edited skill counts from the next prompt."""
        found: dict[str, Skill] = {}
        problems: list[str] = []
        sources: list[Path | Skill] = [_shipped(), *self._project(problems)]
        for source in sources + [skill.folder or skill for skill in self._added.values()]:
            try:
                skill = read_skill(source) if isinstance(source, Path) else source
                found[skill.name] = skill
            except UsageError as error:
                problems.append(f"A skill is left out. {error}")
        self.found = {name: found[name] for name in sorted(found.keys() - self._removed)}
        self.problems = problems
        return self.found

    def reader(self, skills: Mapping[str, Skill]) -> "ReadSkill":
        return ReadSkill(skills, self._closed)

    async def refresh(self, show: Callable[[Notice], None], host: Host | None) -> None:
        self.scan()
        for problem in self.problems:
            if problem not in self._told:
                show(Notice(problem, warning=True))
        self._told = set(self.problems)

    def tools(self) -> list[Tool]:
        return [self.reader(self.found)]

    def _project(self, problems: list[str]) -> Iterator[Path]:
        workspace = self._workspace
        try:
            folders = skill_folders(workspace.root / PROJECT_FOLDER)
            if len(folders) > MAX_SKILLS:
                raise LimitError(f"{PROJECT_FOLDER} is over the limit of {MAX_SKILLS} skills.")
        except UsageError as error:
            problems.append(f"The project's skills are left out. {error}")
            return
        for folder in folders:
            real = workspace.resolve(str(folder))
            # A link in a downloaded folder must not open some other place to the model.
            if workspace.refusal(real) or real in workspace.folders:
                problem = UsageError(
                    f"The skill {workspace.label(folder)} is a link to {real}, so it is left out.",
                    UseCommand("if you trust it, add that folder", "skills", "add"),
                )
                problems.append(problem.worded(workspace.wording))
            else:
                yield real


class ReadSkill(Tool):
    name = "read_skill"
    description = "Read a skill's instructions, or one of its files."
    read_only = True

    def __init__(self, skills: Mapping[str, Skill], closed: tuple[Path, ...]) -> None:
        self.skills, self._closed = skills, closed
        self.schema = parameters(
            "name",
            name=("string", "The skill."),
            path=("string", "A file in its folder. Leave out for the instructions."),
            start=("integer", "Where to go on in a long text."),
        )

    @property
    def catalogue(self) -> str:
        lines = (f"- {name}: {skill.description}" for name, skill in sorted(self.skills.items()))
        return "\n".join(["Skills. When one fits the task, call read_skill first:", *lines])

    def plan(self, arguments: Json, access: ToolAccess) -> Action:
        name, path = arguments["name"], arguments.get("path", "")
        if name not in self.skills:
            raise unknown("skill", name, self.skills)
        subject = f"{name}/{path}" if path else name
        if path and (folder := self.skills[name].folder):
            inside = Workspace(folder, self._closed)
            file = inside.resolve(path)
            if inside.refusal(file) or inside.is_sensitive(file):
                refusal = f"{path} is outside the skill's folder, hidden or secret."
                return Action(arguments, subject, refusal=refusal)
            subject = f"{name}/{inside.label(file)}"
        return Action(arguments, subject, subject, title="Read this skill?", always="all skills")

    async def run(self, action: Action, access: ToolAccess) -> Content:
        skill, start = self.skills[action.arguments["name"]], action.arguments.get("start", 0)
        content = await asyncio.to_thread(self._read, skill, action.arguments.get("path", ""))
        # Whole, since a secret that straddles two pages would not be known in either.
        text = access.secrets.redact(content.text)
        end = start + access.equipment.result_limit - 100
        more = f"\n[It goes on. Call again with start={end}.]" if end < len(text) else ""
        return Content(text[start:end] + more, content.media)

    def _read(self, skill: Skill, path: str) -> Content:
        from ...values.media import media_of, media_type

        if skill.folder is None:
            if path:
                raise UsageError(f"The skill {skill.name} has no files. Leave out the path.")
            return Content(skill.text)
        inside = Workspace(skill.folder, self._closed)
        if not path:
            files = "\n".join(islice(_files(inside), _LISTED_FILES))
            listing = f"\n\nIts files, in {skill.folder}:\n{files}" if files else ""
            return Content(skill.text + listing)
        file = inside.resolve(path)
        if os.access(file, os.R_OK) and file.is_file() and file.stat().st_size <= MAX_FILE_BYTES:
            data = file.read_bytes()
            if kind := media_type(data):
                return Content(f"{path} is attached.", (media_of(data, kind),))
        return Content(read_text(file, MAX_FILE_BYTES))


@cache
def _shipped() -> Skill:
    """Its form is known, so no prompt waits for the libraries that read a user's skill."""
    _, front_matter, text = (_SHIPPED / SKILL_FILE).read_text("utf-8").split("---\n", 2)
    name, description = (line.partition(": ")[2] for line in front_matter.splitlines())
    return Skill(name, description, text.strip(), _SHIPPED)


def _files(inside: Workspace) -> Iterator[str]:
    for folder, folders, names in os.walk(inside.root):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__pycache__")))
        for file in (Path(folder, name) for name in sorted(names)):
            if not inside.is_sensitive(file) and inside.label(file).upper() != SKILL_FILE.upper():
                yield inside.label(file)
