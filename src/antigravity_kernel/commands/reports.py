"""Commands that show what the agent is, what it sent and what it spent."""

import logging

from ..core.tools import as_json
from ..display import show_note, show_table
from ..errors import AgentError
from ..models.prices import as_money
from ..models.wire import Json, Usage
from ..notebook.session import notebook_session
from ..settings import SETTINGS
from .declaration import COMMANDS, command, first

_COLUMNS = ("input", "cached", "output", "thoughts", "dollars")


@command("status")
def status() -> None:
    """Show the model, the conversation, the workspace and the policy."""
    running, journal = notebook_session.running, notebook_session.chat.timeline.journal
    agent, settings = running.agent, running.agent.settings
    try:
        server = running.runtime.services.provider(settings.model, settings).address
    except AgentError as error:
        server = str(error)
    profile = running.profile()
    offered = running.toolbox.offered(settings, profile)
    conversation = f"{journal.id}, {len(notebook_session.chat.timeline.history())} turns"
    rules = [rule for rule in agent.policy.rules() if not rule.preset]
    rows = {
        "model": f"{settings.model}, in {profile.name}" if profile.name else settings.model,
        "server": server,
        "conversation": conversation if journal.folder else f"{conversation}, not saved",
        "workspace": ", ".join(map(str, agent.workspace.folders)),
        "policy": f"{settings.policy}, {len(rules)} rules",
        "tools": f"{len(offered)}, of which {len(running.toolbox.functions)} are yours",
        "replay": settings.replay,
        "harness": "running"
        if running.conversation.session.running
        else "starts with the next prompt",
        "tokens": f"{sum(usage.total for usage in agent.usage.values()):,} in this kernel",
    }
    show_table("Antigravity", list(rows.items()))


@command("context", "[all | full | names | off]", first("all", *SETTINGS["context"].choices))
def context(word: str = "") -> None:
    """Show the last prompt as it was sent, or `all` of the last request. The rest set how much a
    prompt tells of the notebook."""
    agent = notebook_session.running.agent
    if word not in ("", "all"):
        agent.settings.update({"context": word})
        return show_note(f"Context is {agent.settings.context}.")
    if agent.last_request is None:
        return show_note("Nothing has been sent from this kernel.")
    destination, request = agent.last_request
    contents = request["contents"]
    prompts = [
        n
        for n, each in enumerate(contents)
        if each["role"] == "user" and "functionResponse" not in each["parts"][0]
    ]
    start = 0 if word else prompts[-1]
    rows = [(each["role"], _part(part)) for each in contents[start:] for part in each["parts"]]
    if word:
        system = request.get("systemInstruction", {}).get("parts", ())
        rows = [
            *(("system", _part(part)) for part in system),
            ("tools", as_json(request.get("tools", []))),
            *rows,
        ]
    else:
        rows.append(
            (
                "also",
                f"The instructions, the tools and {start} earlier messages: %agent context all",
            )
        )
    show_table(f"Sent to {destination}", [row for row in rows if row[1]])


def _part(part: Json) -> str:
    if media := part.get("inlineData"):
        return f"[{media['mimeType']}, {len(media['data']) * 3 // 4:,} bytes]"
    tool = part.get("functionCall") or part.get("functionResponse")
    return as_json(tool) if tool else str(part.get("text", ""))


@command("usage")
def usage() -> None:
    """Show the tokens and money spent, by turn, model, subagent and modality."""
    agent, path = notebook_session.running.agent, notebook_session.chat.timeline.history()
    rows = [
        (
            str(number),
            " ".join(entry.turn.prompt[:200].split())[:40],
            str(len(entry.turn.spent)),
            *_counts(entry.turn.usage),
        )
        for number, entry in enumerate(path, 1)
    ]
    if rows:
        show_table("This conversation", rows, ("turn", "prompt", "calls", *_COLUMNS))
    rows = [
        (model, name or "main", str(agent.calls[model, name]), *_counts(spent))
        for (model, name), spent in agent.usage.items()
    ]
    total = sum(agent.usage.values(), Usage())
    rows.append(("all", "", str(agent.calls.total()), *_counts(total)))
    show_table(
        "This kernel, with ask, map and turns that are no longer on the page",
        rows,
        ("model", "agent", "calls", *_COLUMNS),
    )
    if total.modalities:
        show_table(
            "By modality", [(kind.lower(), f"{n:,}") for kind, n in total.modalities.items()]
        )


def _counts(usage: Usage) -> list[str]:
    tokens = (usage.input, usage.cached, usage.output, usage.thoughts)
    return [*(f"{count:,}" for count in tokens), as_money(usage.dollars) if usage.dollars else "–"]


@command("log", "[debug | info]", first("debug", "info"))
def log(level: str = "") -> None:
    """Show the recent log, or set how much is logged."""
    if level not in ("", "debug", "info"):
        raise COMMANDS["log"].misuse()
    if level:
        logging.getLogger("antigravity_kernel").setLevel(level.upper())
        return show_note(f"Logging at the level {level}.")
    running = notebook_session.running
    show_table("Log", [(running.agent.secrets.redact(line),) for line in list(running.log.lines)])
