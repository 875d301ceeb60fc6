"""Runs inside a kernel, and plays given events to a view in the way that a real turn does."""

import queue
import time

from IPython import get_ipython

from antigravity_kernel import display
from antigravity_kernel.core.events import *  # noqa: F403
from antigravity_kernel.core.events import Spent, Text, ToolCall
from antigravity_kernel.core.host import Approval, Question  # noqa: F401
from antigravity_kernel.core.turn import Fold, Turn
from antigravity_kernel.jupyter import requests
from antigravity_kernel.jupyter.frontend import front_end  # noqa: F401
from antigravity_kernel.models.wire import Usage

display.warm_up()
display.warm_up_widgets()
requests.follow(get_ipython().kernel)
answers = []


def chunks(text, size=5, pause=0.0):
    for start in range(0, len(text), size):
        yield Text(text[start : start + size])
        yield pause


def approval(code="ls", **options):
    call = ToolCall("c", "run_command", summary=code[:40], detail=code, language="bash")
    return Approval("Run this command?", (call,), **options)


def play(*steps):
    """A step is an event, a pause in seconds, an approval, questions, or a tool's function."""
    view, fold, stopped = display.view_for(get_ipython()), Fold(), []
    started = time.monotonic()
    view.open(lambda: stopped.append(True))
    answers.clear()

    def tick_until(done):
        view.tick()
        while not (done() or stopped):
            time.sleep(0.002)
            view.tick()

    try:
        for step in steps:
            if stopped:
                break
            if isinstance(step, int | float):
                end = time.monotonic() + step
                tick_until(lambda end=end: time.monotonic() >= end)
            elif isinstance(step, Approval | list):
                given = queue.SimpleQueue()
                (view.approve if isinstance(step, Approval) else view.ask)(step, given.put)
                tick_until(given.qsize)
                answers.append(given)
            elif callable(step):
                with view.running():
                    step(stopped) if step.__code__.co_argcount else step()
            else:
                fold.add(step)
                view.show(step)
    except KeyboardInterrupt:
        stopped.append(True)
    spent = (Spent("scripted", Usage(1200, 34)),)
    status, seconds = "stopped" if stopped else "done", time.monotonic() - started
    view.close(Turn("", fold.items(), spent, status, model="scripted", seconds=seconds))
    answers[:] = [given.get() for given in answers for _ in range(given.qsize())]


def slowly(answer, seconds):
    """Stream an answer in chunks of five characters, on a clock that runs ahead of the real one."""
    from unittest import mock

    from antigravity_kernel.display import pace

    now, step = time.monotonic(), seconds * 5 / len(answer)
    clock = type("Clock", (), {"monotonic": staticmethod(lambda: now)})
    with (
        mock.patch.object(pace, "time", clock),
        mock.patch(f"{display.__name__}.cell_view.time", clock),
    ):
        view = display.view_for(get_ipython())
        for start in range(0, len(answer), 5):
            now += step
            view.show(Text(answer[start : start + 5]))
            view.tick()
        view.close(Turn("", (Text(answer),)))
