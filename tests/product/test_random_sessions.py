"""Over random runs, edits, restarts and kills, the model's history is what the rules say."""

import os

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from kernels import typed
from scripted import Stall, Status

ACTIONS = ["new"] * 4 + ["again", "edit"] * 2 + ["continue", "fail", "restore", "code", "harness"]
ACTIONS += ["restart", "kill"]
steps = st.lists(st.tuples(st.sampled_from(ACTIONS), st.integers(0, 99)), min_size=30, max_size=30)


class Rules:
    """The rules as the manual gives them, over (cell, prompt) pairs."""

    def __init__(self):
        self.kept, self.aside = [], []

    def rewind(self, cell):
        cells = [each for each, _ in self.kept]
        if cell in cells:
            self.aside.append(self.kept)
            self.kept = self.kept[: cells.index(cell)]

    def restore(self):
        left, self.kept = self.kept, self.aside.pop()
        self.aside += [left] * bool(left)


@settings(max_examples=int(os.environ.get("ANTIGRAVITY_TEST_SESSIONS", 3)), phases=[Phase.generate])
@given(steps)
def test_the_history_follows_the_rules(start, model, tmp_path_factory, steps):
    nb = start(folder=tmp_path_factory.mktemp("notebook"), ANTIGRAVITY_REPLAY="off")
    rules, prompts = Rules(), {}
    for number, (action, pick) in enumerate(steps):
        cell = list(prompts)[pick % len(prompts)] if prompts else None
        if action == "new" or cell is None:
            action, cell = "edit", f"{nb.folder.name}-cell-{number}"
        if action == "edit":
            prompts[cell] = f"What is question number {number}?"
        if action in ("again", "edit", "continue"):
            if action != "continue":
                rules.rewind(cell)
            nb.run("%%agent --continue\n" * (action == "continue") + prompts[cell], cell)
            rules.kept = [*rules.kept, (cell, prompts[cell])]
            assert typed(model.requests[-1]) == [prompt for _, prompt in rules.kept]
        elif action == "fail":
            model.script(Status(400))
            assert nb.attempt(prompts[cell], cell).error
            rules.rewind(cell)
        elif action == "restore" and rules.aside:
            nb.run("%agent restore")
            rules.restore()
        elif action == "code":
            nb.run(f"x = {number}")
        elif action == "harness":
            for harness in nb.harnesses():
                harness.kill()
        elif action in ("restart", "kill"):
            if action == "kill":
                model.script(Stall())
                expected = model.count + 1
                nb.finish(
                    nb.start("Is this one in flight?"), until=lambda n=expected: model.count == n
                )
            nb.save()
            nb.restart()
    nb.close()
