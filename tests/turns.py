"""A turn in which the scripted model makes the calls that a test names."""

from kernels import result
from scripted import Call


def use(nb, model, *calls, answers=()):
    """The calls go in one reply. Returns their results and the execution."""
    model.script(list(calls), "Done.")
    execution = nb.run("%%agent\nPlease do the next thing", answers=answers)
    return [result(model.requests[-1], n) for n in range(len(calls))], execution


def seen(execution):
    """All that the user saw, questions included."""
    return "\n".join([execution.text, *execution.asked])


def touch(name):
    """A call that leaves a file behind if it runs."""
    return Call("run_python", code=f"open({name!r}, 'w').close()")
