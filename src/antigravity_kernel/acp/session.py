"""One open session: an agent and its conversation, taking a client's prompts in turn."""

import asyncio
from collections.abc import Sequence

from acp import Client, schema

from ..core.agent import Agent
from ..core.conversation import Conversation
from ..core.events import Notice
from ..core.history.journal import Journal
from ..core.steps import CUT_SHORT
from ..core.turn import Turn
from ..display.render.characters import one_line
from ..errors import BudgetError, RefusalError
from ..tools.questions import AskQuestion
from ..tools.toolbox import Toolbox
from . import commands
from .blocks import Block, prompt_of
from .host import Editor
from .options import MODE, Options
from .outbox import Outbox
from .wording import INSTRUCTIONS


class Session:
    def __init__(
        self, id: str, client: Client, agent: Agent, toolbox: Toolbox, journal: Journal
    ) -> None:
        settings = agent.settings
        if settings.origin("replay") == "default":
            settings.update({"replay": "off"})  # in a chat, asking again means a new answer
        settings.update({"disabled_tools": (*settings.disabled_tools, AskQuestion.name)})
        toolbox.place_instructions = lambda: INSTRUCTIONS
        self.agent, self.options = agent, Options(settings, journal)
        self.conversation = Conversation(agent, toolbox, journal)
        self._toolbox = toolbox
        self._id, self._client, self._outbox = id, client, Outbox(client, id)
        self._prompts: set[asyncio.Task[schema.StopReason]] = set()
        self._one_at_a_time = asyncio.Lock()
        self.conversation.prepare()

    def announce(self) -> None:
        self._outbox.send(commands.available())

    async def recount(self) -> None:
        for entry in self.conversation.journal.path():
            self._editor().recount(entry.turn)
        await self._outbox.flush()

    async def choose(self, option: str, value: object) -> None:
        self.options.choose(option, value)
        if option == MODE:  # for clients that know only the older modes
            self._outbox.send(schema.CurrentModeUpdate(current_mode_id=self.agent.settings.policy))
        self._outbox.send(schema.ConfigOptionUpdate(config_options=self.options.listed()))
        await self._outbox.flush()

    async def prompt(self, blocks: Sequence[Block]) -> schema.StopReason:
        """A prompt that comes during another waits for it."""
        task = asyncio.create_task(self._answer(blocks))
        self._prompts.add(task)
        task.add_done_callback(self._prompts.discard)
        try:
            return await task
        except asyncio.CancelledError:
            return "cancelled"
        finally:
            await self._outbox.flush()

    def cancel(self) -> None:
        for task in self._prompts:
            if not task.cancelling():  # a second time would cut short the saving of the turn
                task.cancel()

    async def close(self) -> None:
        self.cancel()
        await asyncio.gather(*self._prompts, return_exceptions=True)
        await asyncio.gather(self.conversation.close(), self._toolbox.close(), self._outbox.flush())

    async def _answer(self, blocks: Sequence[Block]) -> schema.StopReason:
        async with self._one_at_a_time:
            match blocks:
                case [schema.TextContentBlock(text=text), *_]:
                    if (answer := await commands.run(self, text)) is not None:
                        self._outbox.say(schema.AgentMessageChunk, answer)
                        return "end_turn"
            # Shrinking a photograph would hold up every other session.
            prompt = await asyncio.to_thread(prompt_of, blocks)
            editor, journal = self._editor(), self.conversation.journal
            had_title = bool(journal.label.title)
            self.conversation.agent.learn_secrets()
            turn = await self.conversation.ask(prompt, editor)
            editor.conclude(turn)
            if journal.head and not had_title:
                journal.label.title = journal.label.title or "An attachment"
                journal.save()
                self._outbox.send(schema.SessionInfoUpdate(title=one_line(journal.label.title)))
            reason = _stop_reason(turn)
            if turn.exception:
                if reason == "end_turn":
                    raise type(turn.exception)(turn.error)  # which, unlike its own, is redacted
                editor.show(Notice(turn.error))
            return reason

    def _editor(self) -> Editor:
        final_only = self.agent.settings.acp_output == "final"
        return Editor(self._outbox, self._permission, self.agent.secrets, final_only)

    async def _permission(
        self, call: schema.ToolCallUpdate, options: list[schema.PermissionOption]
    ) -> str:
        response = await self._client.request_permission(self._id, call, options)
        if isinstance(response.outcome, schema.AllowedOutcome):
            return response.outcome.option_id
        # This answer can arrive ahead of `session/cancel`, and the model must not be asked between.
        self.cancel()
        await asyncio.sleep(0)
        return "deny"


def _stop_reason(turn: Turn) -> schema.StopReason:
    if turn.status == "stopped":
        return "cancelled"
    if isinstance(turn.exception, BudgetError):
        return "max_turn_requests"  # the protocol has no reason for a limit of time
    if isinstance(turn.exception, RefusalError):
        return "refusal"
    last = turn.items[-1] if turn.items else None
    cut = isinstance(last, Notice) and last.text.startswith(CUT_SHORT)
    return "max_tokens" if cut and not turn.exception else "end_turn"
