"""Commands about MCP servers, skills, background jobs and triggers."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ..display import show_note, show_table
from ..display.render import plain
from ..errors import UsageError, unknown
from ..notebook.extending import ServerSet, SkillSet, wait_for
from ..notebook.session import notebook_session
from ..tools.mcp.spec import expand
from .declaration import COMMANDS, Completer, command

_MCP_OPTIONS = ("--env", "--header", "--transport", "--only", "--without", "--timeout", "--cwd")


def _verbs(verbs: Sequence[str], names: Callable[[], Iterable[object]]) -> Completer:
    """The last verb takes one of the names."""
    return lambda words: map(str, names()) if words[:1] == [verbs[-1]] else () if words else verbs


def _show(title: str, rows: Sequence[Sequence[str]], *header: str) -> None:
    if rows:
        redact = notebook_session.running.agent.secrets.redact
        show_table(title, [[redact(cell) for cell in row] for row in rows], header)
    else:
        show_note(f"{title}: none.")


@command(
    "mcp",
    "[add NAME [OPTION…] COMMAND…|URL | load FILE | remove NAME]",
    _verbs(("list", "add", "load", "remove"), ServerSet),
)
def mcp(*words: str) -> None:
    """List, add or remove MCP servers. Options: --env NAME=VALUE, --header "NAME: VALUE",
    --transport http|sse, --only TOOL,…, --without TOOL,…, --timeout SECONDS, --cwd FOLDER."""
    match words:
        case ["add", *rest]:
            arguments, options = parse_server(rest)
            ServerSet().add(*arguments, **options)
        case ["load", first, *rest]:
            ServerSet().load(" ".join([first, *rest]))
        case ["remove", name]:
            ServerSet().remove(name)
        case [_, *_] if words != ("list",):
            raise COMMANDS["mcp"].misuse()
    rows = [
        (name, each.spec.address, each.summary)
        for name, each in notebook_session.running.toolbox.mcp.connections.items()
    ]
    _show("MCP servers", rows, "name", "where", "tools")


def parse_server(words: Sequence[str]) -> tuple[list[str], dict[str, Any]]:
    """The name and the command or URL, and our options. Those after a command are its own."""
    rest = [expand(word) for word in words]
    plain_words: list[str] = []
    options: dict[str, Any] = {"env": {}, "headers": {}, "only": [], "without": []}
    while rest:
        word = rest.pop(0)
        if word == "--" or (plain_words and not word.startswith("-") and "://" not in word):
            plain_words += rest if word == "--" else [word, *rest]
            break
        if not word.startswith("-"):
            plain_words.append(word)
            continue
        option, joined, value = word.partition("=")
        if option not in _MCP_OPTIONS:
            raise unknown("option", option, _MCP_OPTIONS)
        if not joined:
            if not rest:
                raise UsageError(f"{option} needs a value after it.")
            value = rest.pop(0)
        _take(options, option.removeprefix("--"), value)
    if len(plain_words) < 2:
        raise COMMANDS["mcp"].misuse()
    return plain_words, options


def _take(options: dict[str, Any], option: str, value: str) -> None:
    match option:
        case "env" | "header":
            mark, key = ("=", "env") if option == "env" else (":", "headers")
            name, found, text = value.partition(mark)
            if not (name and found) or (option == "header" and not text.strip()):
                raise UsageError(f'Write it as --{option} "NAME{mark}VALUE", with the quotes.')
            options[key][name.strip()] = text if option == "env" else text.strip()
        case "only" | "without":
            options[option] += filter(None, map(str.strip, value.split(",")))
        case "timeout":
            try:
                options[option] = float(value)
            except ValueError:
                raise UsageError(f"--timeout cannot be {value!r:.40}. Give seconds.") from None
        case _:
            options[option] = value


@command("skills", "[add PATH | remove NAME]", _verbs(("list", "add", "remove"), SkillSet))
def skills(*words: str) -> None:
    """List the skills, add those in a folder, or remove one."""
    match words:
        case ["add" | "remove" as verb, first, *rest]:
            (SkillSet().add if verb == "add" else SkillSet().remove)(" ".join([first, *rest]))
        case [_, *_] if words != ("list",):
            raise COMMANDS["skills"].misuse()
    workspace, known = (
        notebook_session.running.agent.workspace,
        notebook_session.running.toolbox.skills,
    )
    rows = [
        (name, skill.description, workspace.label(skill.folder) if skill.folder else "Python")
        for name, skill in known.scan().items()
    ]
    _show("Skills", rows, "name", "when it is used", "from")
    for problem in known.problems:
        show_note(problem)


@command(
    "jobs",
    "[NUMBER | stop NUMBER | stop all]",
    _verbs(("list", "stop"), lambda: ["all", *notebook_session.running.toolbox.jobs.all]),
)
def jobs(*words: str) -> None:
    """List the agent's background commands, show one's output, or stop them."""
    agent, started = notebook_session.running.agent, notebook_session.running.toolbox.jobs
    match words:
        case ["stop", "all"]:
            wait_for(lambda host: started.close())
        case ["stop", number]:
            wait_for(lambda host: started.find(number).stop())
        case [number] if number.isdecimal():
            job = started.find(number)
            return show_note(agent.secrets.redact(f"Job {number}: {job.state}.\n{job.output}"))
        case [_, *_] if words != ("list",):
            raise COMMANDS["jobs"].misuse()
    rows = [
        (str(number), job.command, job.state, plain.duration(job.seconds))
        for number, job in started.all.items()
    ]
    _show("Jobs", rows, "job", "command", "state", "time")


@command("triggers", "[stop NUMBER | stop all]", _verbs(("list", "stop"), lambda: ["all"]))
def triggers(*words: str) -> None:
    """List the triggers, each with its last report, or stop them."""
    from ..notebook.triggers.schedule import triggers_of

    known = {str(number): each for number, each in triggers_of(notebook_session.chat).all.items()}
    match words:
        case ["stop", which]:
            if which not in (*known, "all"):
                raise unknown("trigger", which, known)
            for each in known.values() if which == "all" else [known[which]]:
                each.stop()
        case [_, *_] if words != ("list",):
            raise COMMANDS["triggers"].misuse()
    rows = [
        (n, t.when, t.what[:200], t.state, str(t.count), t.firings[-1].gist if t.firings else "")
        for n, t in known.items()
    ]
    _show("Triggers", rows, "trigger", "when", "what", "state", "turns", "last report")
