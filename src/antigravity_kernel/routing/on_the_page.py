"""Shows the user where a cell will go, and offers a way out when a prompt has run as Python."""

from typing import Any

from IPython.core.error import UsageError

from ..jupyter.extension import Channel, PageMessage
from ..jupyter.frontend import is_whole_cell
from .decision import is_prompt, might_be_prose
from .mistakes import IsDefined

_HINT = "This ran as Python. If it is a prompt, put %%agent on a line above it."


def answer_the_page(channel: Channel, is_defined: IsDefined) -> None:
    """Tell the extension which cells are prompts. It asks as the user types, also during a run."""

    def heard(message: PageMessage) -> None:
        if message.kind == "present":  # a page that has loaded while the kernel is busy
            channel.send(message.client, "routes")
        elif message.kind == "route":
            verdicts = [_verdict(source, is_defined) for source in message.data["sources"]]
            channel.send(
                message.client, "routed", question=message.data["question"], verdicts=verdicts
            )

    channel.listeners.append(heard)


def _verdict(source: str, is_defined: IsDefined) -> dict[str, bool]:
    """A verdict that has looked at the user's names may change with the next run."""
    names: list[str] = []

    def look_up(name: str) -> bool:
        names.append(name)
        return is_defined(name)

    return {"prompt": is_prompt(source, look_up), "lasting": not names}


def offer_to_ask(shell: Any, result: Any) -> None:
    """After an error in a cell that may have been meant as a prompt."""
    error = result and (result.error_before_exec or result.error_in_exec)
    if not isinstance(error, SyntaxError | NameError | UsageError):
        return
    source = result.info.raw_cell
    if not is_whole_cell(shell, source) or shell.is_prose(source) or not might_be_prose(source):
        return
    from ..display import show_note
    from ..jupyter import cell_buttons
    from ..jupyter.page_editor import PageEditor, SetSource

    def ask(editor: PageEditor, cell: str) -> None:
        editor.apply(SetSource(cell, source, f"%%agent\n{source}"))
        editor.start(cell)

    if not cell_buttons.offer(shell, "Ask the agent", "Send this cell as a prompt.", ask):
        show_note(_HINT)
