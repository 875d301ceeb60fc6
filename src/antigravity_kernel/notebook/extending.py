"""`agent.mcp` and `agent.skills`. Each imports its work on first use."""

import os
from collections.abc import Callable, Coroutine, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..errors import UsageError, unknown
from .session import notebook_session

if TYPE_CHECKING:
    from ..core.host import Host
    from ..tools.mcp.spec import ServerSpec
    from ..tools.skills.files import Skill

Place = str | os.PathLike[str]


class ServerSet:
    """`agent.mcp`: iterate for the names of the servers."""

    def add(
        self,
        name: str,
        target: Place,
        *arguments: Place,
        transport: str = "",
        env: Mapping[str, str] | None = None,
        headers: Mapping[str, str] | None = None,
        cwd: Place = "",
        only: Sequence[str] = (),
        without: Sequence[str] = (),
        timeout: float | None = None,
    ) -> None:
        """Start a program with its arguments, or connect to a URL, and offer the server's tools."""
        from ..tools.mcp.spec import DEFAULT_TIMEOUT, ServerSpec

        first, *rest, folder = (
            os.fspath(each) if isinstance(each, os.PathLike) else each
            for each in (target, *arguments, cwd)
        )
        url = first if isinstance(first, str) and "://" in first.partition(" ")[0] else ""
        if url and rest:
            raise UsageError(f"A URL takes no arguments, so leave out {rest[0]!r:.40}.")
        if not url and isinstance(folder, str):
            folder = str(notebook_session.running.agent.workspace.resolve_as_python(folder))
        spec = ServerSpec(
            name,
            () if url else (first, *rest),
            url,
            transport,
            dict(env or {}),
            dict(headers or {}),
            folder,
            listed(only),
            listed(without),
            DEFAULT_TIMEOUT if timeout is None else timeout,
        )
        self._start(spec)

    def load(self, file: Place) -> None:
        """Add the servers in an `mcpServers` JSON file."""
        self._start(file)

    def remove(self, name: str) -> None:
        """Stop a server, and take its tools away."""
        notebook_session.running.toolbox.mcp.remove(name)

    def __iter__(self) -> Iterator[str]:
        return iter(notebook_session.running.toolbox.mcp.connections)

    def __repr__(self) -> str:
        return f"<MCP servers: {', '.join(self) or 'none'}>"

    def _start(self, source: "ServerSpec | Place") -> None:
        agent, mcp = notebook_session.running.agent, notebook_session.running.toolbox.mcp

        async def work(host: "Host") -> None:
            if isinstance(source, str | os.PathLike):
                await mcp.load(agent.workspace.resolve_as_python(source), host.show, host)
            else:
                mcp.add(source)
            await mcp.start(host.show)

        agent.learn_secrets()
        wait_for(work)


class SkillSet:
    """`agent.skills`: iterate for their names."""

    def add(self, path: Place) -> None:
        """Add the skill in a folder, or all those in its subfolders."""
        skills = notebook_session.running.toolbox.skills
        skills.add(skills.read(path))

    def define(self, name: str, description: str, instructions: str) -> None:
        """Add a skill that has no folder. The description says when to use it."""
        from ..tools.skills.files import Skill

        notebook_session.running.toolbox.skills.add([Skill(name, description, instructions)])

    def remove(self, name: str) -> None:
        """Stop offering a skill, wherever it came from. No file is touched."""
        notebook_session.running.toolbox.skills.remove(name)

    def __iter__(self) -> Iterator[str]:
        return iter(notebook_session.running.toolbox.skills.scan())

    def __repr__(self) -> str:
        return f"<skills: {', '.join(self) or 'none'}>"


def chosen_skills(given: Sequence[Place]) -> "tuple[str | Skill, ...]":
    """The agent's own skills by name, so that they follow a change, and others from folders."""
    agent, skills = notebook_session.running.agent, notebook_session.running.toolbox.skills
    chosen: list[str | Skill] = []
    known = skills.scan()
    for each in map(os.fspath, listed(given)):
        if each not in known and not agent.workspace.resolve_as_python(each).exists():
            raise unknown("skill or folder", each, known)
        chosen += [each] if each in known else skills.read(each)
    return tuple(chosen)


def listed(given: Any) -> tuple[Any, ...]:
    """One name stands for a list of one, and not for its letters."""
    return (given,) if isinstance(given, str | os.PathLike) else tuple(given)


def wait_for(work: "Callable[[Host], Coroutine[Any, Any, None]]") -> None:
    """Do something on the agent's loop, where the cell can interrupt it and be asked questions."""
    from .ask_and_map import ApprovalsOnlyView
    from .stream import attending

    async def whole(host: "Host") -> bool:
        await work(host)
        return True

    with attending(
        notebook_session.running, whole, ApprovalsOnlyView(notebook_session.shell)
    ) as bridge:
        bridge.wait()
