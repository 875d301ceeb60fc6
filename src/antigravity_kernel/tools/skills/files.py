"""A skill, and the SKILL.md format that agents share: YAML front matter, then Markdown."""

import os
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ...errors import LimitError, UsageError
from ...system.text_files import read_text

SKILL_FILE = "SKILL.md"
MAX_SKILL_BYTES = 200_000
MAX_FRONT_MATTER_CHARS = 10_000
MAX_DESCRIPTION_CHARS = 1024
_FENCE = re.compile(r"^---[^\S\n]*$", re.MULTILINE)


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    text: str
    folder: Path | None = None  # None for one that was written in Python

    def __post_init__(self) -> None:
        if not all(isinstance(each, str) for each in (self.name, self.description, self.text)):
            raise UsageError("A skill's name, description and instructions must each be text.")
        # One line each, so that a description cannot pose as another part of the instructions.
        for field in ("name", "description"):
            object.__setattr__(self, field, " ".join(getattr(self, field).split()))
        if not 0 < len(self.name) <= 64:
            raise UsageError("A skill needs a name of 1 to 64 characters.")
        if not 0 < len(self.description) <= MAX_DESCRIPTION_CHARS:
            raise UsageError(
                f"A skill needs a description of 1 to {MAX_DESCRIPTION_CHARS:,} characters "
                "that says when to use it."
            )


def skill_folders(place: Path) -> list[Path]:
    """The folder of one skill, given it or its file, or else the skills directly under it."""
    if place.name.upper() == SKILL_FILE.upper() and os.path.isfile(place):
        return [place.parent]
    if not os.path.isdir(place):
        return []
    if _skill_file(place):
        return [place]
    try:
        names = sorted(os.listdir(place))
    except OSError as error:
        raise UsageError(f"{place} cannot be read: {error.strerror}.") from None
    return [place / n for n in names if not n.startswith(".") and _skill_file(place / n)]


def read_skill(folder: Path) -> Skill:
    folder = Path(os.path.realpath(folder))
    file = _skill_file(folder) or folder / SKILL_FILE
    if Path(os.path.realpath(file)).parent != folder:
        raise UsageError(f"{file} is a link out of its folder. Put the file itself there.")
    text = read_text(file, MAX_SKILL_BYTES)
    try:
        return _parse(text, folder)
    except UsageError as error:
        raise type(error)(f"{file}: {error}") from None


def _skill_file(folder: Path) -> Path | None:
    files = (folder / name for name in (SKILL_FILE, "skill.md", "Skill.md", "SKILL.MD"))
    return next(filter(os.path.isfile, files), None)


@lru_cache(maxsize=512)  # every skill is read before every turn
def _parse(text: str, folder: Path) -> Skill:
    import yaml

    before, *parts = _FENCE.split(text, maxsplit=2)
    if before.strip() or len(parts) != 2:
        raise UsageError("It must start with `name:` and `description:` between two `---` lines.")
    if len(parts[0]) > MAX_FRONT_MATTER_CHARS:
        raise LimitError(f"Its front matter is over {MAX_FRONT_MATTER_CHARS:,} characters.")
    try:
        # This loader builds only text, lists and mappings, so `name: 2024` stays text.
        fields = yaml.load(before + parts[0], yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        raise UsageError(
            f"Its front matter is not valid YAML{f' on line {mark.line + 1}' if mark else ''} "
            f"({cause}). Use plain spaces, and quote a value that holds a colon."
        ) from None
    fields = {key.lower(): v for key, v in fields.items()} if isinstance(fields, dict) else {}
    name, description = fields.get("name") or folder.name, fields.get("description", "")
    return Skill(name, description, parts[1].strip(), folder)
