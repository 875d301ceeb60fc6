"""Commands about the conversation and its recordings."""

from datetime import datetime
from pathlib import Path

from ..core.events import Item, ToolCall
from ..core.history.stored_turn import as_markdown
from ..display import show_note, show_table, show_turns
from ..errors import StoreError, UsageError
from ..notebook.session import notebook_session
from ..settings import SETTINGS
from ..system.private_files import write_atomically
from .declaration import COMMANDS, command, first, path_of

_EXPORT_HEADING = "# Conversation with Antigravity\n\n"


@command("reset")
def reset() -> None:
    """Start an empty conversation. The old one stays in `%agent sessions`."""
    notebook_session.chat.timeline.reset()
    show_note("The conversation is empty. %agent sessions has the old one.")


@command("restore")
def restore() -> None:
    """Bring back what the last rewind or undo set aside."""
    timeline = notebook_session.chat.timeline
    timeline.restore()
    show_note(f"Restored. The conversation has {len(timeline.journal.path())} turns.")


@command("undo")
def undo() -> None:
    """Take back the last turn, the files that it wrote and its changes to variables."""
    show_note("\n".join(notebook_session.chat.timeline.undo()))


@command("history", "[COUNT]")
def history(count: str = "0") -> None:
    """Show the conversation, or its last turns."""
    if not count.isdecimal():
        raise COMMANDS["history"].misuse()
    turns = [entry.turn for entry in notebook_session.chat.timeline.journal.path()]
    if turns:
        show_turns(turns[-int(count) :])
    else:
        show_note("The conversation is empty.")


def _session_words(words: list[str]) -> list[str]:
    listings = notebook_session.running.runtime.store.listings
    return [each.label.id for each in listings()] if words else ["list", "open", "delete"]


@command("sessions", "[list | open ID | delete ID]", _session_words)
def sessions(*words: str) -> None:
    """List the saved conversations, go on from one, or delete one."""
    timeline = notebook_session.chat.timeline
    match words:
        case ["open", id]:
            timeline.open(id)
            show_note(f"Opened a conversation of {len(timeline.journal.path())} turns.")
        case ["delete", id]:
            show_note(f"Deleted conversation {timeline.delete(id)}.")
        case [] | ["list"]:
            rows = [
                (
                    each.label.id + " (this one)" * (each.label.id == timeline.journal.id),
                    f"{datetime.fromtimestamp(each.updated):%Y-%m-%d %H:%M}",
                    Path(each.label.notebook).name,
                    f"{each.size / 1000:,.0f} kB",
                    each.label.title,
                )
                for each in notebook_session.running.runtime.store.listings()
            ]
            show_table(
                "Saved conversations", rows, ("id", "last used", "notebook", "size", "first prompt")
            )
        case _:
            raise COMMANDS["sessions"].misuse()


@command("export", "[FILE]")
def export(name: str = "conversation.md") -> None:
    """Write the conversation to a Markdown file."""
    path, turns = (
        path_of(name),
        [entry.turn for entry in notebook_session.chat.timeline.journal.path()],
    )
    try:
        if path.exists():
            with open(path, encoding="utf-8", errors="replace") as file:
                if file.read(len(_EXPORT_HEADING)) != _EXPORT_HEADING:
                    raise UsageError(f"{path} exists and is not an export. Name another file.")
        write_atomically(path, _EXPORT_HEADING + as_markdown(turns))
    except OSError as error:
        raise StoreError(f"Cannot write {path}: {error.strerror}. Name another file.") from None
    show_note(f"Wrote {len(turns)} turns to {path}.")


@command("replay", "[on | off | only | from FILE]", first(*SETTINGS["replay"].choices, "from"))
def replay(*words: str) -> None:
    """Choose whether recorded replies are served, or serve those in a saved file too."""
    agent = notebook_session.running.agent
    match words:
        case ["from", name]:
            return show_note(f"Loaded {agent.recordings.load(path_of(name))} recordings.")
        case [mode] if mode != "from":
            agent.settings.update({"replay": mode})
        case [_, *_]:
            raise COMMANDS["replay"].misuse()
    show_note(f"Replay is {agent.settings.replay}.")


@command("save", "[FILE]")
def save(name: str = "recordings.json") -> None:
    """Write this notebook's recordings to one file, for `%agent replay from FILE`."""
    journal, recordings = (
        notebook_session.chat.timeline.journal,
        notebook_session.running.agent.recordings,
    )
    kept = journal.path()
    # Answers that a cell has since replaced are on no page, and stay private.
    cells = {entry.cell for entry in kept} - {""}
    replaced = {entry.recording for entry in journal.entries.values() if entry.cell in cells}
    ids = [entry.recording for entry in kept] + [
        id for id in recordings.served if id not in replaced
    ]
    path = path_of(name)
    count = recordings.save(path, dict.fromkeys(ids))
    show_note(
        f"Wrote {count} recordings to {path}."
        if count
        else "Nothing is recorded yet, so nothing was written."
    )


@command("code")
def code() -> None:
    """Put the code that the last turn ran into a new cell."""
    chat = notebook_session.chat
    kept = chat.timeline.journal.path()
    source = "\n\n".join(_code(kept[-1].turn.items)) if kept else ""
    if not source:
        show_note("The last turn ran no code.")
    elif chat.cells.has(source):
        show_note("The notebook has this code already.")
    else:
        chat.cells.propose(source)


def _code(items: tuple[Item, ...]) -> list[str]:
    found = []
    for call in items:
        if isinstance(call, ToolCall):
            ran = call.name == "run_python" and call.state == "done"
            found += [call.detail.strip()] * ran + _code(call.steps)
    return found


@command("fix")
def fix() -> None:
    """Explain the last error, and propose the mended cell."""
    chat = notebook_session.chat
    failed = chat.page.failed
    if failed is None:
        return show_note("No cell has failed, so there is nothing to fix.")
    prompt = (
        "The attached cell failed. Explain the cause in a sentence or two, then give the whole "
        "mended cell with propose_cell."
    )
    chat.stream(prompt, [f"{failed.source}\n\n{failed.error}"]).wait()
