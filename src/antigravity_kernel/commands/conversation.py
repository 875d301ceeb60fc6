"""Commands about the conversation and its recordings."""

from datetime import datetime
from pathlib import Path

from ..core.history.stored_turn import as_markdown
from ..display import show_note, show_table, show_turns
from ..errors import StoreError, UsageError
from ..notebook.fixing import Fixing
from ..notebook.session import notebook_session
from ..settings import SETTINGS
from ..system.private_files import write_atomically
from .declaration import COMMANDS, command, first, path_of

_EXPORT_HEADING = "# Conversation with Antigravity\n\n"


@command("reset")
def reset() -> None:
    """Start an empty conversation from this cell on. The old one stays in `%agent sessions`."""
    mark = notebook_session.chat.timeline.reset()
    show_note("The conversation is empty. %agent sessions has the old one.", mark)


@command("undo")
def undo() -> None:
    """Take back the turn above, the files that it wrote and its changes to variables."""
    lines, mark = notebook_session.chat.timeline.undo()
    show_note("\n".join(lines), mark)


@command("history", "[COUNT]")
def history(count: str = "0") -> None:
    """Show the conversation, or its last turns."""
    if not count.isdecimal():
        raise COMMANDS["history"].misuse()
    turns = [entry.turn for entry in notebook_session.chat.timeline.history()]
    if turns:
        show_turns(turns[-int(count) :])
    else:
        show_note("The conversation is empty.")


def _session_words(words: list[str]) -> list[str]:
    listings = notebook_session.running.runtime.store.listings
    return [each.label.id for each in listings()] if words else ["list", "show", "open", "delete"]


@command("sessions", "[list | show ID | open ID | delete ID]", _session_words)
def sessions(*words: str) -> None:
    """List the saved conversations, show every turn of one, go on from one, or delete one."""
    timeline = notebook_session.chat.timeline
    match words:
        case ["open", id]:
            mark = timeline.open(id)
            show_note(f"Opened a conversation of {len(timeline.journal.path())} turns.", mark)
        case ["show", id]:
            store = notebook_session.running.runtime.store
            show_turns([entry.turn for entry in store.open(store.find(id)).entries.values()])
        case ["delete", id]:
            show_note(f"Deleted conversation {timeline.delete(id)}.")
        case [] | ["list"]:
            rows = [
                (
                    f"{each.label.id} (this one)"
                    if each.label.id == timeline.journal.id
                    else each.label.id,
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
        [entry.turn for entry in notebook_session.chat.timeline.history()],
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
    """Choose whether saved answers are served, or serve those of `%agent save` too."""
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
    """Write this kernel's answers of `ask` and `map` to a file, for `%agent replay from`."""
    path, recordings = path_of(name), notebook_session.running.agent.recordings
    count = recordings.save(path)
    show_note(
        f"Wrote {count} recordings to {path}."
        if count
        else "Nothing was written: ask and map have no answers yet, and prompts keep their own."
    )


@command("code")
def code() -> None:
    """Keep the code that the last turn ran as cells, which take its prompt's place."""
    notebook_session.chat.keeper.keep_last_turn()


@command("fix")
def fix() -> None:
    """Have the agent mend the cell that failed, and run it."""
    if not Fixing(notebook_session.chat).fix():
        show_note("No cell is failing, so there is nothing to fix.")
