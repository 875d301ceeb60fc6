"""Which of the turns above a finished turn drew on."""

import re
from collections.abc import Iterator, Sequence

from ...core.history.journal import Entry
from ...values.quotations import names_in, strings_in
from .finished_turn import SEARCHED_CHARS, FinishedTurn, results_in
from .present import answer_of

_POINTS_BACK = re.compile(
    r"\b(it|that|those|these|them|they|same|again|above|previous|instead|yes|go on)\b",
    re.IGNORECASE,
)
_CARRIES_ON = re.compile(r"\b(its|too|now|also)\b", re.IGNORECASE)
_NOT_CALLED = re.compile(r"\b(?!(?:and|for|not|from|import|with|else)\b)[^\W\d]\w{2,}+(?!\s*[(=])")


def turns_drawn_on(turn: FinishedTurn, history: Sequence[Entry], told: str) -> Iterator[Entry]:
    """`told` is what the model knew of the variables, such as their columns' names."""
    terms = {term for term in turn.borrowed_terms - names_in(told) if len(term) > 3}
    if turn.computed:  # code has many lower-case words in common with any result
        terms = {term for term in terms if term.istitle()}
    for entry in history:
        follows_on = entry is history[-1] and (not turn.computed or _follows_on(turn, entry))
        if follows_on or _takes_figure(turn, entry) or _takes_finding(terms, entry):
            yield entry


def is_about(turn: FinishedTurn, above: Entry) -> bool:
    """Whether the prompt would mean something else under another turn, as "double that" does."""
    if _POINTS_BACK.search(turn.prompt):
        return True
    return not turn.computed and turn.takes_from(answer_of(above))


def _takes_figure(turn: FinishedTurn, entry: Entry) -> bool:
    texts = [entry.turn.prompt, answer_of(entry)]
    if not turn.computed:
        texts += _data_of(entry)
    return any(map(turn.takes_from, texts))


def _takes_finding(terms: set[str], entry: Entry) -> bool:
    """A word that an answer had from its data, such as the name of the largest group."""
    answer = answer_of(entry)[:SEARCHED_CHARS]
    repeated = terms & names_in(answer)
    return any(term in text for term in repeated for text in _data_of(entry))


def _data_of(entry: Entry) -> list[str]:
    """Its attachments and its tools' results."""
    sent = (part.get("text", "") for part in entry.contents[0]["parts"])
    return [*(text for text in sent if text.startswith("<attached")), *results_in(entry.contents)]


def _follows_on(turn: FinishedTurn, above: Entry) -> bool:
    """Whether it points back, or its code has a name or text that only the turn above supplies."""
    if _POINTS_BACK.search(turn.prompt) or _CARRIES_ON.search(turn.prompt):
        return True
    its_own = names_in(turn.prompt.lower())
    said_above = names_in(f"{above.turn.prompt} {answer_of(above)}".lower())
    texts_above = strings_in("\n".join(call.detail for call in above.turn.tool_calls).lower())
    code = turn.words.code.lower()
    subjects = {*strings_in(code), *_NOT_CALLED.findall(code)} - its_own - turn.binds
    return not subjects.isdisjoint([*said_above, *texts_above])
