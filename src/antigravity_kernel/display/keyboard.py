"""Approvals and questions through `input()`, for where buttons cannot be drawn."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..core.host import Answers, Approval, Decision, Question
from ..jupyter import requests
from ..jupyter.clicks import Clicks
from ..system.interrupts import interrupt_main_thread, let_in
from .render.characters import one_line, printable

_ATTEMPTS = 5


@contextmanager
def until_the_box_is_gone(kernel: Any) -> Iterator[None]:
    """Interrupt `input()` once its cell is run again or deleted, or another page runs a cell.

    A reloaded page shows no input box, and the kernel would wait on it for good.
    """
    if not (threading.current_thread() is threading.main_thread() and Clicks.possible(kernel)):
        yield
        return
    answered = threading.Event()

    def watch(request: requests.Request) -> None:
        while not answered.wait(0.1):
            for each in requests.since(request):
                if each.replaces(request) or each.is_from_another_page(request):
                    requests.spare_successors(kernel, request)
                    return interrupt_main_thread()

    with Clicks(kernel) as clicks:  # without which ipykernel 6 reads no request meanwhile
        try:
            threading.Thread(target=watch, args=[clicks.request], daemon=True).start()
            yield
        finally:
            answered.set()


def approve(approval: Approval, preface: str = "") -> Decision | None:
    """Only a yes allows. `preface` has the details, if they are not on the screen already."""
    always = "a = always allow, " if approval.always else ""
    choices = f"y = allow, {always}n [reason] = deny"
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
