"""Edits to a notebook, and what it costs to run it again."""

from kernels import typed


def again(nb, model, answers=()):
    """Restart and run all. Returns the prompts that the model was asked."""
    before = model.count
    nb.save()
    nb.restart()
    nb.run_all(answers)
    return list(dict.fromkeys(typed(request)[-1] for request in model.requests[before:]))


def insert(nb, before, id, source):
    items = list(nb.cells.items())
    items.insert(list(nb.cells).index(before), (id, source))
    nb.cells = dict(items)


def shown(nb, cell):
    return " ".join(each.get("data", {}).get("text/plain", "") for each in nb.outputs[cell])


def edit(nb, old, new):
    (id,) = (id for id, source in nb.cells.items() if old in source)
    nb.cells[id] = nb.cells[id].replace(old, new)
