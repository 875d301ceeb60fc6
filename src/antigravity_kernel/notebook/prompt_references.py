"""What the `@` references in a prompt attach. Every way in comes through here."""

import difflib
import os
from collections.abc import Iterator
from pathlib import Path

from ..core.agent import Agent
from ..core.prompt import Attachment
from ..core.tools import Action
from ..errors import UsageError
from ..tools.builtin.reading import ListDir, ViewFile
from ..values import references
from ..values.attachments import attach
from ..values.references import Reference

_MOST_NOTES = 5
_FOLDER_NOTE = (
    "Python's working folder is now {folder}, so relative paths in run_python and in the user's "
    "words start there. Those of file tools and commands start at {root}."
)


class PromptReferences:
    """A name is looked up as Python would, and a path is opened from Python's working folder."""

    def __init__(self, agent: Agent, text: str) -> None:
        self._agent, self._folder = agent, working_folder(agent)
        self._all = references.find(text, agent.namespace, self._folder)
        self.found = [each for each in self._all if each.kind != "missing"]

    def values(self) -> Iterator[tuple[str, object]]:
        for each in self.found:
            value = self._checked(each) if each.kind == "file" else each.value
            yield each.label, self._agent.secrets.screen(each.label, value)

    def attachments(self, cut_at: int) -> Iterator[Attachment]:
        return ((label, attach(value, cut_at)) for label, value in self.values())

    def notes(self) -> list[str]:
        """What the user may expect to be attached, and is not."""
        odd = [each for each in self._all if each.kind == "missing" or each.call]
        notes = [self._note(each) for each in odd[:_MOST_NOTES]]
        if len(odd) > len(notes):
            notes.append(f"The like holds for {len(odd) - len(notes):,} more references.")
        return notes

    def _checked(self, reference: Reference) -> Path:
        # Pasted text may have an @ in it, which must not send a key or a file from elsewhere.
        path = self._agent.workspace.resolve(str(reference.value))
        if objection := _objection(self._agent, path):
            raise UsageError(
                f"@{reference.label} is {objection}, so nothing was sent. "
                f"If you mean it, use agent.chat(PROMPT, Path({str(path)!r}))."
            )
        return path

    def _note(self, reference: Reference) -> str:
        label = reference.label
        if reference.call:
            return f"@{reference.call}() is not run, so {label} itself is attached."
        if references.is_property(label, self._agent.namespace):
            return f"@{label} attaches nothing, as reading it would run code. Assign it first."
        guess = f" Did you mean @{near}?" if (near := self._nearest(label)) else ""
        return f"@{label} attaches nothing: there is no such variable or file.{guess}"

    def _nearest(self, label: str) -> str:
        agent, folder = self._agent, self._folder
        before_cd = agent.workspace.root / label
        if references.names_a_file(label, agent.workspace.root) and _is_offered(agent, before_cd):
            same_drive = before_cd.drive == folder.drive
            path = Path(os.path.relpath(before_cd, folder)) if same_drive else before_cd
            return references.spelled(path.as_posix())
        choices = references.neighbours(label, agent.namespace, folder)
        for near in difflib.get_close_matches(label, choices):
            if _is_offered(agent, folder / near) or not references.names_a_file(near, folder):
                return references.spelled(near)
        return ""


def complete(agent: Agent, line: str) -> tuple[int, list[str]]:
    """Only what a prompt could attach is offered, and the folders on the way to it."""
    folder = working_folder(agent)
    return references.complete(
        line, len(line), agent.namespace, folder, lambda path: _is_offered(agent, path)
    )


def working_folder(agent: Agent) -> Path:
    try:
        return Path.cwd()
    except OSError:  # it was deleted
        return agent.workspace.root


def folder_note(agent: Agent, even_at_root: bool = False) -> str:
    """For the model, whose instructions say that relative paths start at the workspace's root."""
    folder, root = working_folder(agent), agent.workspace.root
    if even_at_root or Path(os.path.realpath(folder)) != root:
        return _FOLDER_NOTE.format(folder=folder, root=root)
    return ""


def _objection(agent: Agent, path: Path) -> str:
    workspace = agent.workspace
    if workspace.refusal(path) or workspace.is_sensitive(path):
        return "outside the workspace, hidden or secret"
    tool = ListDir() if os.path.isdir(path) else ViewFile()
    rule = agent.policy.match_attachment(
        tool, Action({tool.takes[0]: str(path)}, workspace.label(path))
    )
    return f"denied by your rule `{rule}`" if rule and rule.decision == "deny" else ""


def _is_offered(agent: Agent, named: Path) -> bool:
    path = agent.workspace.resolve(str(named))
    leads_in = any(path in folder.parents for folder in agent.workspace.folders)
    return leads_in or not _objection(agent, path)
