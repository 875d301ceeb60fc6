"""Approvals and questions through `input()`, for where buttons cannot be drawn."""

import re

from ..core.host import Answers, Approval, Decision, Question
from ..system.interrupts import let_in
from .render.characters import one_line, printable

_ATTEMPTS = 5


def approve(approval: Approval, preface: str = "") -> Decision | None:
    """Only a yes allows. `preface` has the details, if they are not on the screen already."""
    choices = "y = allow, " + "a = always allow, " * bool(approval.always) + "n [reason] = deny"
    prompt = f"{preface or one_line(approval.title) + ' '}({choices}): "
    for _ in range(_ATTEMPTS):
        if (typed := _read(prompt)) is None:
            return None
        word, _, reason = typed.partition(" ")
        if typed.lower() in ("y", "yes", "allow"):
            return Decision("allow")
        if approval.always and typed.lower() in ("a", "always", "always allow"):
            return Decision("always")
        if word.lower().rstrip(",.:") in ("n", "no", "deny"):
            return Decision("deny", reason.strip())
        prompt = f"Type one of these ({choices}): "
    return Decision("deny")


def ask(questions: list[Question]) -> Answers | None:
    answers = []
    for question in questions:
        lines = [f"  {n}. {one_line(each, 500)}" for n, each in enumerate(question.options, 1)]
        numbers = "Numbers or your" if question.multiple else "A number or your"
        hint = f"{numbers} own answer" if lines else "Your answer"
        prompt = "\n".join([printable(question.text), *lines, f"{hint} (Enter skips): "])
        if (typed := _read(prompt)) is None:
            return None
        answers.append(_chosen(question, typed))
    return answers


def _chosen(question: Question, typed: str) -> list[str]:
    options = {str(number): option for number, option in enumerate(question.options, 1)}
    words = list(dict.fromkeys(re.findall(r"[^\s,]+", typed)))
    if all(word in options for word in words) and (question.multiple or len(words) < 2):
        return [options[word] for word in words]
    return [typed]


def _read(prompt: str) -> str | None:
    try:
        return let_in(lambda: input(prompt)).strip()
    except (EOFError, NotImplementedError):  # the latter: a front end that has no input box
        return None
