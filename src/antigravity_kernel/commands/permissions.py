"""Commands about what the agent may do."""

from ..core.tools import Tool, Verdict
from ..display import show_note, show_table
from ..models.budget import MEASURES
from ..models.prices import as_money
from ..models.profile import Profile
from ..notebook.session import notebook_session
from ..settings import SETTINGS
from ..tools.toolbox import why_off
from .declaration import COMMANDS, command, first

_DEFAULTS = [
    ("reading in the workspace, variables, cells, your tools", "allow"),
    ("code, commands, writes, the web, MCP, hidden and secret files", "confirm"),
    ("files outside the workspace, the store, writing this notebook", "deny, whatever the rules"),
]


def _tool_names(words: list[str]) -> list[str]:
    return [] if words else list(notebook_session.running.toolbox.all())


def _rule(decision: Verdict, tool: str, pattern: tuple[str, ...]) -> None:
    toolbox = notebook_session.running.toolbox
    # `allow run_python run_command` lists tools: nobody means the second as a pattern.
    if all(map(toolbox.find, pattern)):
        rules = [toolbox.add_rule(decision, name) for name in (tool, *pattern)]
    else:
        rules = [toolbox.add_rule(decision, tool, " ".join(pattern))]
    show_note(f"From now on: {'; '.join(map(str, rules))}.")


@command("allow", "TOOL [PATTERN]", _tool_names)
def allow(tool: str, *pattern: str) -> None:
    """Let a tool run unasked, or only for a matching command, path or host."""
    _rule("allow", tool, pattern)


@command("confirm", "TOOL [PATTERN]", _tool_names)
def confirm(tool: str, *pattern: str) -> None:
    """Ask before a tool runs."""
    _rule("confirm", tool, pattern)


@command("deny", "TOOL [PATTERN]", _tool_names)
def deny(tool: str, *pattern: str) -> None:
    """Refuse a tool's calls."""
    _rule("deny", tool, pattern)


@command(
    "policy", f"[{' | '.join(SETTINGS['policy'].choices)}]", first(*SETTINGS["policy"].choices)
)
def policy(preset: str = "") -> None:
    """Show what holds and why, or choose a preset. `default` also drops this session's rules."""
    agent = notebook_session.running.agent
    if preset:
        agent.settings.update({"policy": preset})
        if agent.settings.policy == "default":
            agent.policy.added.clear()
            agent.policy.standing.clear()
    rows = [(str(rule), rule.origin) for rule in agent.policy.rules()]
    rows += [(f"{verdict}: {what}", "default") for what, verdict in _DEFAULTS]
    rows += [
        (f"in place of asking, allow {what}", "Always allow")
        for what in sorted(agent.policy.standing)
    ]
    show_table("Policy: the first rule that matches decides", rows, ("rule", "from"))


@command("workspace", "[add FOLDER | remove FOLDER]", first("add", "remove"))
def workspace(verb: str = "", *folder: str) -> None:
    """Show or change the folders that file tools may use."""
    space = notebook_session.running.agent.workspace
    if verb:
        if verb not in ("add", "remove") or not folder:
            raise COMMANDS["workspace"].misuse()
        (space.add if verb == "add" else space.remove)(" ".join(folder))
    show_table("Workspace", [(str(each),) for each in space.folders])


def _tools_words(words: list[str]) -> list[str]:
    return _tool_names([]) if words else ["enable", "disable", "remove"]


@command("tools", "[enable | disable | remove TOOL…]", _tools_words)
def tools(verb: str = "", *names: str) -> None:
    """List the tools, turn some on or off, or remove some of yours."""
    toolbox = notebook_session.running.toolbox
    match verb, names:
        case "enable", [_, *_]:
            toolbox.enable(names)
        case "disable", [_, *_]:
            toolbox.disable(names)
        case "remove", [_, *_]:
            for name in names:
                toolbox.remove_function(name)
        case "", _:
            found, profile = toolbox.all().values(), notebook_session.running.profile()
            rows = [
                (
                    t.name,
                    t.server or t.kind,
                    _standing(t, profile),
                    t.description.partition("\n")[0].partition(". ")[0],
                )
                for t in found
            ]
            return show_table("Tools", rows, ("name", "kind", "policy", "what it does"))
        case _:
            raise COMMANDS["tools"].misuse()
    show_note(f"{verb.capitalize()}d: {', '.join(names)}.")


def _standing(tool: Tool, profile: Profile) -> str:
    agent = notebook_session.running.agent
    if reason := why_off(tool, agent.settings, profile):
        return f"off ({reason})"
    verdict, exceptions = "confirm" if tool.asks else "allow", False
    for rule in filter(lambda rule: rule.names(tool), agent.policy.rules()):
        if rule.pattern or rule.when:
            exceptions = True
        elif rule.decision != "judge" or tool.asks:
            verdict = rule.decision
            break
    words = {"allow": "runs", "confirm": "asks", "deny": "denied", "judge": "a model decides"}
    return f"{words[verdict]}, with exceptions" if exceptions else words[verdict]


@command("budget", "[MEASURE=N… | off]", lambda words: [*(f"{name}=" for name in MEASURES), "off"])
def budget(*words: str) -> None:
    """Limit dollars, model_calls, tool_calls, or input_, output_ or total_tokens from now on."""
    account = notebook_session.running.agent.budget
    limits: dict[str, float | None] = {}
    for word in words:
        measure, _, value = word.partition("=")
        if word == "off":
            limits |= dict.fromkeys(MEASURES)
        elif value == "off" or value.replace("_", "").isdecimal():
            limits[measure] = None if value == "off" else int(value.replace("_", ""))
        elif measure == "dollars" and value.removeprefix("$").replace(".", "", 1).isdecimal():
            limits[measure] = float(value.removeprefix("$"))
        else:
            raise COMMANDS["budget"].misuse()
    account.set(**limits)
    rows = []
    for name, limit in account.limits.items():
        written = as_money if name == "dollars" else "{:,}".format
        rows.append((name, written(account.used[name]), written(limit)))
    if rows:
        show_table("Budget", rows, ("measure", "spent", "limit"))
    else:
        show_note("There is no budget.")


@command("hooks", "[remove NAME]", first("remove"))
def hooks(*words: str) -> None:
    """List the hooks, or remove those of a name or an event."""
    registered = notebook_session.running.agent.hooks
    match words:
        case ["remove", name]:
            registered.remove(name)
        case [_, *_]:
            raise COMMANDS["hooks"].misuse()
    show_table(
        "Hooks", [(hook.event, hook.name) for hook in registered.of()], ("event", "function")
    )
