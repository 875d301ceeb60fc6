"""A turn's two ends on the page: its history, context and saved answer, and then its mark."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from ..core.conversation import KeptTurn, Start
from ..core.history.journal import Entry
from ..core.prompt import Attachment, Expected, Prompt, gather
from ..core.turn import Turn
from ..core.view import View
from ..errors import ReplayError
from ..models.profile import Profile
from ..models.tape import ASK_THE_MODEL, portable
from ..settings import THIS_SESSION, Settings
from ..values.attachments import attach
from ..values.describe.named_cells import notes_on_named_cells
from .cell_log import CellLog
from .context.figure_above import figure_above
from .context.observing import Observation, Observer
from .context.tracker import ContextTracker, Snapshot
from .keeping.from_calls import Work, kept_code, left_by_a_record, without_secrets
from .keeping.on_the_page import Keeper
from .made_by_turns import MadeByTurns
from .page.kept_code import KeptCode
from .page.marks import TurnMark
from .prompt_references import PromptReferences, folder_note
from .replay.attachments import attachment_digest
from .replay.drawing_on import Told
from .replay.finished_turn import names_assigned
from .replay.page_edits import is_a_record
from .replay.present import Present, request_digests
from .replay.saved_answers import Verdict, judge, saved_answer, with_evidence
from .running_agent import RunningAgent
from .setup.choosing import ensure_model
from .timeline import Place, Timeline

_PLAN = "Do not carry this out yet. Look as far as you need, give a numbered plan, and stop."
_RECORD = "This is the record of an edit to the notebook. Nothing in it has run again."


@dataclass(frozen=True)
class Request:
    """A prompt as the user gave it."""

    text: str
    objects: Sequence[object]
    result: Expected | None
    whole: bool
    fresh: bool
    to: str = ""  # the variable that its result will be put in
    guidance: str = ""  # for the model alone


@dataclass(frozen=True)
class BegunTurn:
    fresh: bool
    place: Place
    present: Present
    snapshot: Snapshot
    saved: TurnMark | None
    identities: dict[str, int]


class PageTurns:
    def __init__(self, shell: Any, log: CellLog, running: RunningAgent, timeline: Timeline) -> None:
        self._shell, self._log, self._running, self._timeline = shell, log, running, timeline
        self._agent = running.agent
        self._observer = Observer(shell, log, self._agent)
        self._tracker = ContextTracker(self._agent.secrets)
        self._made = MadeByTurns(shell.user_ns)
        self.keeper = Keeper(shell, log, timeline, self._made, self._agent.workspace.root)
        self._folder_note = ""  # once there has been one, the conversation may hold it
        # It holds the user's variables. In a caller's frame, a traceback would keep them alive.
        self._begun: BegunTurn | None = None

    def learn_secrets(self) -> None:
        self._agent.learn_secrets()
        self._observer.learn_secrets()

    def begin(self, request: Request) -> tuple[Prompt, Start]:
        agent, timeline = self._agent, self._timeline
        self._running.conversation.last_kept = None
        named, profile = PromptReferences(agent, request.text), self._running.profile()
        referenced = list(named.values())
        place = timeline.place()
        # A prompt that attaches something means that, and a small model cannot see a figure.
        may_add = agent.settings.context == "full" and not (referenced or request.objects)
        if may_add and not profile.outlines:
            referenced += figure_above(request.text, place.view.above)
        attachments = _attachments(request, referenced, profile)
        prompt = Prompt(request.text, attachments, request.result, request.whole)

        above = timeline.history(place)
        withheld = self._made.not_above({entry.id for entry in above}, self._log.cells.values())
        seen = self._observer.observe(place.view, agent.settings.context, withheld)
        values = [*(value for _, value in referenced), *request.objects]
        present = self._present(prompt, values, place, [] if request.fresh else above, seen)
        verdict = self._judge(prompt, place, present)

        settings = _settings_for(verdict.stands, agent.settings)
        ensure_model(self._running, self._shell, settings, lambda: verdict.stands is not None)
        if (chosen := self._running.profile(settings)) != profile:
            prompt = replace(prompt, attachments=_attachments(request, referenced, chosen))
        on_the_page = self._observer.shown_texts()
        snapshot = self._tracker.snapshot(
            seen, present.history, on_the_page, settings.context, chosen
        )
        notices = [*timeline.follow(place, above), *named.notes()]
        if verdict.change:
            notices.append(f"Asked again: {verdict.change}.")
        saved = (
            saved_answer(verdict.stands, place.view, timeline.stored) if verdict.stands else None
        )
        if saved and saved.past_calls:
            notices.append(_RECORD)
        prompt = replace(prompt, context=self._context(request, snapshot, seen, chosen))
        self._begun = BegunTurn(
            request.fresh, place, present, snapshot, verdict.stands, self._made.identities()
        )
        return prompt, Start(saved, tuple(notices), request.fresh, settings)

    def end(
        self, view: View, request: Request, outcome: Turn | None, by_cells: Mapping[str, int]
    ) -> None:
        """`by_cells` has what the cells that it ran bound, which is their work and not its own."""
        conversation = self._running.conversation
        turn, self._begun = self._begun, None
        if turn is None or (kept := conversation.last_kept) is None:
            return
        self._tracker.note(kept.entry.id, turn.snapshot)
        # If an interrupt cuts a long hash short, the turn stays on the page with no evidence.
        mark = TurnMark(kept.entry, conversation.journal.id, fresh=turn.fresh)
        try:
            mark = replace(mark, code=self._code(kept, request, outcome))
            if not turn.fresh:
                assigned = names_assigned(kept.entry.contents)
                before = {**turn.identities, **by_cells}
                self._made.note(kept.entry.id, self._made.rebound_since(before, assigned))
            mark = with_evidence(mark, kept, turn.present, self._told(turn, kept.entry), turn.saved)
        finally:
            view.keep(self._timeline.add(turn.place, mark))
        self.keeper.turn_ended(turn.place, mark)

    def note_result(self, name: str) -> None:
        """The last turn's result has been put in this variable."""
        if kept := self._running.conversation.last_kept:
            self._made.note(kept.entry.id, [name])

    def _code(self, kept: KeptTurn, request: Request, outcome: Turn | None) -> KeptCode:
        turn = replace(kept.entry.turn, value=outcome.value if outcome else None)
        root, is_typed = self._agent.workspace.root, request.result is not None
        work = Work(turn, kept.performed, root, self._shell.user_ns, request.to, is_typed)
        code = left_by_a_record(work) if is_a_record(kept.entry) else kept_code(work)
        return without_secrets(code, work, self._agent.secrets)

    def _told(self, turn: BegunTurn, own: Entry) -> Told:
        told = self._tracker.told(entry.id for entry in (*turn.present.history, own))
        # The store gives the model what the turns above were shown in an earlier kernel, too.
        earlier = (mark.evidence.shown for mark in turn.present.marks.values() if mark.evidence)
        return replace(told, outputs=told.outputs.union(*earlier))

    def _present(
        self,
        prompt: Prompt,
        values: list[object],
        place: Place,
        history: Sequence[Entry],
        seen: Observation,
    ) -> Present:
        agent, settings = self._agent, self._agent.settings
        root, view, ids = str(agent.workspace.root), place.view, {entry.id for entry in history}
        turns = (mark for mark in place.marks() if isinstance(mark, TurnMark))
        return Present(
            request_digests(prompt, settings, agent.workspace, agent.secrets.redact(prompt.text)),
            settings.model if settings.origin("model") == THIS_SESSION else "",
            {
                portable(label, root): attachment_digest(value, sent, _when_made(label, seen))
                for (label, sent), value in zip(prompt.attachments, values, strict=True)
            },
            history,
            {mark.entry.id: mark for mark in turns if mark.entry.id in ids},
            seen.variables,
            [cell.output for cell in seen.cells.values() if cell.output],
            [cell.source for cell in seen.cells.values()],
            lambda: self._observer.sources((*view.above, *view.below)),
            lambda: self._observer.sources(e for e in view.above if e.kind == "markdown"),
        )

    def _judge(self, prompt: Prompt, place: Place, present: Present) -> Verdict:
        mode, text = self._agent.settings.replay, self._agent.secrets.redact(prompt.text)
        saved = place.take_saved(text, even_alone=mode == "only") if mode != "off" else None
        verdict = judge(saved, present, text, prompt.result is not None, self._timeline.stored)
        if mode == "only" and verdict.stands is None:
            cause = verdict.change or "this cell has no saved answer"
            raise ReplayError(f"Replay is set to `only`, and {cause}.", ASK_THE_MODEL)
        return verdict

    def _context(
        self, request: Request, snapshot: Snapshot, seen: Observation, profile: Profile
    ) -> str:
        self._folder_note = folder_note(self._agent, even_at_root=bool(self._folder_note))
        notes = [snapshot.text, self._folder_note, request.guidance]
        if profile.quotes_cells and self._agent.settings.context == "full":
            values = {name: each.value for name, each in seen.variables.items()}
            notes += notes_on_named_cells(request.text, values)
        if request.text.split(maxsplit=1)[:1] == ["/plan"]:
            notes.append(_PLAN)
        return "\n".join(filter(None, notes))


def attached(objects: Sequence[object]) -> Iterator[Attachment]:
    return ((f"object {number}", attach(value)) for number, value in enumerate(objects, 1))


def _attachments(
    request: Request, referenced: list[tuple[str, object]], profile: Profile
) -> tuple[Attachment, ...]:
    named = ((label, attach(value, profile.attachment_chars)) for label, value in referenced)
    return gather(request.text, chain(named, attached(request.objects)))


def _when_made(label: str, seen: Observation) -> tuple[float, float]:
    """When the last cell that binds this name ran. Any other value may have been made just now."""
    for cell in reversed(seen.cells.values()):
        if cell.output and any(label in each.binds for each in cell.output.statements):
            return cell.output.started, cell.output.ended
    return time.time(), time.time()


def _settings_for(saved: TurnMark | None, settings: Settings) -> Settings:
    """A replay has the profile that its turn had, whatever the reader's own model is."""
    if saved is None or saved.evidence is None or settings.lightweight != "auto":
        return settings
    as_then = Settings(settings)
    as_then.update({"lightweight": saved.evidence.lightweight})
    return as_then
