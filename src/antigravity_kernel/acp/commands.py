"""The slash commands. None widens the policy: behind a chat bridge, anyone may be typing."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Protocol

from acp import schema

from ..core.agent import Agent
from ..core.conversation import Conversation
from ..errors import UsageError
from ..system.markdown_text import fenced
from .options import MODEL


class Session(Protocol):
    """What a command works on."""

    agent: Agent
    conversation: Conversation

    async def choose(self, option: str, value: object) -> None: ...


@dataclass(frozen=True)
class Command:
    run: Callable[[Session, str], Awaitable[str]]
    description: str
    hint: str = ""


async def _help(session: Session, _: str) -> str:
    return "\n".join(f"- `/{name}`: {each.description}" for name, each in COMMANDS.items())


async def _model(session: Session, name: str) -> str:
    if name:
        await session.choose(MODEL, name)
    return fenced(f"The model is {session.agent.settings.model}.", "text")


async def _models(session: Session, _: str) -> str:
    settings = session.agent.settings
    provider = session.agent.runtime.services.provider(settings.model, settings)
    return fenced("\n".join([name async for name in provider.models()]), "text")


async def _undo(session: Session, _: str) -> str:
    if not session.conversation.journal.head:
        return "There is no turn to undo."
    return fenced("\n".join(["Took back the last turn.", *session.conversation.undo()]), "text")


async def _reset(session: Session, _: str) -> str:
    session.conversation.journal.move("")
    return "The conversation is empty."


async def _usage(session: Session, _: str) -> str:
    used = [entry.turn.usage for entry in session.conversation.journal.entries.values()]
    read, written = sum(each.input for each in used), sum(each.output for each in used)
    return f"This session has used {read:,} input and {written:,} output tokens."


COMMANDS = {
    "help": Command(_help, "List these commands."),
    "model": Command(_model, "Show the model, or change it.", "a model's name"),
    "models": Command(_models, "List the models that the service offers."),
    "undo": Command(_undo, "Take back the last turn and the files that it wrote."),
    "reset": Command(_reset, "Forget the conversation so far."),
    "usage": Command(_usage, "Show the tokens that this session has used."),
}


def available() -> schema.AvailableCommandsUpdate:
    return schema.AvailableCommandsUpdate(
        available_commands=[
            schema.AvailableCommand(
                name=name,
                description=each.description,
                input=schema.AvailableCommandInput(schema.UnstructuredCommandInput(hint=each.hint))
                if each.hint
                else None,
            )
            for name, each in COMMANDS.items()
        ]
    )


async def run(session: Session, text: str) -> str | None:
    """The command's answer. None if the text is no command, as `/etc/hosts is empty` is not."""
    word, *rest = text.split(maxsplit=1) or [""]
    command = COMMANDS.get(word[1:]) if word.startswith("/") else None
    if command is None:
        return None
    if rest and not command.hint:
        raise UsageError(f"{word} takes nothing after it. Send it alone.")
    return await command.run(session, "".join(rest).strip())
