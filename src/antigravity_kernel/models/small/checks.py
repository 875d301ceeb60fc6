"""What is wrong with a small model's code or answer, judged against its transcript."""

import re

from ...values.figures.support import unsupported
from ..wire import Json
from . import wording
from .blocks import is_made_up
from .form import form_asked_for
from .needs import hints_for, way_for
from .question import asks_which
from .transcript import NO_OUTPUT, RUN_PYTHON, Transcript


def objection_to(calls: list[Json], chat: Transcript) -> str:
    """Why these calls must not run, if that is so."""
    if not calls:
        return wording.PLAIN_ARGUMENTS
    if all(_among(call, [step.call for step in chat.work]) for call in calls):
        return wording.ALREADY_RAN if chat.work[-1].succeeded else wording.SAME_FAILURE
    needs_data = calls[0]["name"] == RUN_PYTHON and chat.listing.is_named_in(chat.question)
    if needs_data and is_made_up(calls[0]["args"]["code"], chat.listing, "\n".join(chat.said)):
        return wording.COMPUTE_IT.format(chat.listing.data)
    return ""


def hints_on(calls: list[Json], chat: Transcript) -> list[str]:
    """What the question needs and the code lacks."""
    if not calls or calls[0]["name"] != RUN_PYTHON:
        return []
    return hints_for(calls[0]["args"]["code"], chat.question, chat.listing)


def way_after_first_failure(chat: Transcript) -> str:
    if len(chat.work) != 1 or not chat.work[0].raised:
        return ""
    code = str(chat.work[0].call.get("args", {}).get("code"))
    return way_for(code, chat.question, chat.listing)


def leaves_out_the_figure(answer: str, chat: Transcript) -> bool:
    has_one = bool(re.search(r"\d\.\d", chat.work[-1].text))
    is_wanted = not (chat.result_schema or asks_which(chat.question))
    return has_one and is_wanted and not re.search(r"\d", answer)


def stray_examples(answer: str, chat: Transcript) -> list[str]:
    """A column's example, which the answer takes for what the figure is about."""
    if chat.result_schema or form_asked_for(chat.question):
        return []
    found = [each for each in chat.listing.examples if re.search(_whole(each), answer)]
    known = " ".join([chat.question, *(f"{step.call} {step.text}" for step in chat.work)])
    return [each for each in found if not re.search(_whole(each), known, re.IGNORECASE)]


def invented_figures(answer: str, chat: Transcript) -> list[str]:
    figures = unsupported(answer, ["\n".join(chat.said)])
    printed_nothing = chat.work[-1].text == NO_OUTPUT
    return [each.number for each in figures if printed_nothing or not each.is_trivial]


def _whole(words: str) -> str:
    return rf"(?<!\w){re.escape(words)}(?!\w)"


def _among(call: Json, made: list[Json]) -> bool:
    return any((call["name"], call["args"]) == (each["name"], each.get("args")) for each in made)
