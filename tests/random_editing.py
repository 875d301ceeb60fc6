"""Seeded random editing of a notebook, with Run All after each edit.

    python tests/random_editing.py --reruns 1000 --seed 1 --page file

The model's answers are a pure function of what it is sent, and the right answers are worked out
apart from it. A re-run is one prompt, with a saved answer, in one Run All.
"""

import argparse
import itertools
import random
import re
import shutil
import tempfile
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from browser import Notebook as Tab
from browser import Server, chromium
from kernels import Kernel, environment, result, typed
from scripted import Call, ScriptedModel

ENVIRONMENT = {"ANTIGRAVITY_ALLOW": "run_python"}
TOPICS = ("north", "south", "east")
MOST_PROMPTS = 12
NOISE = [
    "import json",
    "# A note to self.",
    "import time\nstarted = time.time()",
    "import time\nprint('Run at', time.strftime('%H:%M:%S'))",
    "import time\nt = time.perf_counter()\nprint(f'Done in {time.perf_counter() - t:.7f} s')",
    "print(object())",
    "colour = 'teal'",
]
PROMPTS = {
    "sum": "Please add up {topic}_sales",
    "top": "Please find the largest of {topic}_sales",
    "rate": "What is the value of {topic}_rate?",
    "file": "Please check all of @{topic}.txt",
    "printed": "What did the cell print for {topic}?",
    "double": "Please double that number",
}


def analyst(request):
    prompt = typed(request)[-1]
    topic = next((each for each in TOPICS if each in prompt), "")
    told = "\n".join(request.prompts)
    if request.results:
        return f"I make it {result(request)}."
    if "_sales" in prompt:
        return Call("run_python", code=f"{'sum' if 'add up' in prompt else 'max'}({topic}_sales)")
    if "_rate" in prompt:
        figure = re.findall(rf"^{topic}_rate: int\D*(\d+)", told, re.MULTILINE)[-1]
    elif "@" in prompt:
        attached = request.prompt.partition("<attached")[2].partition("</attached>")[0]
        figure = sum(map(int, re.findall(r"\d+", attached)))
    elif "print" in prompt:
        figure = re.findall(rf"^{topic} starts at (\d+)", told, re.MULTILINE)[-1]
    else:
        figure = 2 * int([0, *re.findall(r"I make it (\d+)", request.text)][-1])
    return f"I make it {figure}."


@dataclass
class Cell:
    id: str
    source: str
    kind: str = "code"  # or noise, or a key of PROMPTS
    topic: str = ""


class Notebook:
    """The cells, the data, and the edits that people make to them."""

    def __init__(self, folder, chance):
        self.folder, self.chance = folder, chance
        self._ids = (f"cell-{number:04}" for number in itertools.count())
        self.sales = {topic: [self._number() for _ in range(5)] for topic in TOPICS}
        self.rates = {topic: self._number() for topic in TOPICS}
        self.cells = []
        for topic in TOPICS:
            self._write(topic)
            source = (
                f"{topic}_sales = [int(n) for n in open('{topic}.txt').read().split()]\n"
                f"{topic}_rate = {self.rates[topic]}\n"
                f"print('{topic} starts at', {topic}_sales[0])"
            )
            self.cells.append(Cell(next(self._ids), source, topic=topic))
            for _ in range(3):
                self.cells.append(self._prompt(topic))

    @property
    def prompts(self):
        return [cell for cell in self.cells if cell.kind in PROMPTS]

    def right_answers(self):
        answers, last = {}, 0
        for cell in self.prompts:
            sales = self.sales.get(cell.topic, [0])
            figures = {
                "sum": sum(sales),
                "file": sum(sales),
                "top": max(sales),
                "printed": sales[0],
            }
            figures |= {"rate": self.rates.get(cell.topic), "double": 2 * last}
            answers[cell.id] = last = figures[cell.kind]
        return answers

    def add_cell(self):
        place = self.chance.randint(0, len(self.cells))
        self.cells.insert(place, Cell(next(self._ids), self.chance.choice(NOISE), "noise"))

    def delete_cell(self):
        if noise := [cell for cell in self.cells if cell.kind == "noise"]:
            self.cells.remove(self.chance.choice(noise))

    def add_prompt(self):
        if len(self.prompts) < MOST_PROMPTS:
            topic = self.chance.choice(TOPICS)
            place = self.chance.randint(self._after_code_of(topic), len(self.cells))
            self.cells.insert(place, self._prompt(topic))

    def delete_prompt(self):
        if len(self.prompts) > MOST_PROMPTS // 2:
            self.cells.remove(self.chance.choice(self.prompts))

    def move_cell(self):
        """Code goes up, though not past other code of its topic."""
        cell = self.chance.choice([cell for cell in self.cells if cell.kind in ("code", "noise")])
        place = self.cells.index(cell)
        needed = [
            n
            for n, e in enumerate(self.cells[:place])
            if e.kind == "code" and e.topic == cell.topic
        ]
        self.cells.insert(
            self.chance.randint(max(needed, default=-1) + 1, place), self.cells.pop(place)
        )

    def split_cell(self):
        if whole := [c for c in self.cells if c.kind == "code" and "\n" in c.source]:
            cell = self.chance.choice(whole)
            cell.source, _, rest = cell.source.partition("\n")
            self.cells.insert(
                self.cells.index(cell) + 1, Cell(next(self._ids), rest, topic=cell.topic)
            )

    def comment(self):
        cell = self.chance.choice([cell for cell in self.cells if cell.kind == "code"])
        cell.source = cell.source.replace("'", '"') + "  # checked"

    def change_file(self):
        topic = self.chance.choice(TOPICS)
        self.sales[topic][self.chance.choice([0, 0, 1, 4])] += 1
        self._write(topic)

    def change_value(self):
        topic = self.chance.choice(TOPICS)
        old, self.rates[topic] = self.rates[topic], self._number()
        for cell in self.cells:
            cell.source = cell.source.replace(
                f"{topic}_rate = {old}", f"{topic}_rate = {self.rates[topic]}"
            )

    def edit_prompt(self):
        cell = self.chance.choice(self.prompts)
        other = self._prompt(cell.topic)
        cell.source, cell.kind = other.source, other.kind

    def _prompt(self, topic):
        kind = self.chance.choice(list(PROMPTS))
        return Cell(next(self._ids), PROMPTS[kind].format(topic=topic), kind, topic)

    def _after_code_of(self, topic):
        return 1 + max(n for n, c in enumerate(self.cells) if c.kind == "code" and c.topic == topic)

    def _number(self):
        return self.chance.randint(100, 99_999)

    def _write(self, topic):
        (self.folder / f"{topic}.txt").write_text(" ".join(map(str, self.sales[topic])))


HARMLESS = ["add_cell", "delete_cell", "add_prompt", "delete_prompt", "move_cell", "split_cell"]
HARMLESS += ["comment", "copy", "rename"]
HARMFUL = ["change_file", "change_value", "edit_prompt"]


class SavedFile:
    """A front end without the extension. It saves, restarts the kernel and runs all."""

    def __init__(self, root, folder, model):
        self._nb = Kernel(folder, environment(root / "home", model.env(), ENVIRONMENT))

    def move(self, name, keep_original):
        nb = self._nb
        nb.save()
        (shutil.copy if keep_original else shutil.move)(nb.path, nb.folder / name)
        nb.path = nb.folder / name
        nb.env["JPY_SESSION_NAME"] = str(nb.path)

    def run_all(self, cells, chance):
        """The text that each cell then shows."""
        self._nb.cells = {cell.id: cell.source for cell in cells}
        self._nb.save()
        self._nb.restart()
        return {id: run.text for id, run in zip(self._nb.cells, self._nb.run_all(), strict=True)}

    def close(self):
        self._nb.close()


class LivePage:
    """JupyterLab in Chromium, with the extension. It seldom saves, and restarts only at times."""

    _EDIT = """
        const wanted = $[0], ids = () => notebook.cells.map(cell => cell.id)
        for (const id of ids()) {
            if (!wanted.some(cell => cell.id == id)) notebook.deleteCell(ids().indexOf(id))
        }
        wanted.forEach(({id, source}, place) => {
            const now = ids().indexOf(id)
            if (now < 0) notebook.insertCell(place, {id, source, cell_type: 'code'})
            else if (now != place) notebook.moveCell(now, place)
            const cell = notebook.getCell(place)
            if (cell.getSource() != source) cell.setSource(source)
        })
    """
    _SHOWN = """
        const text = output => output.data?.['text/plain'] ?? output.evalue ?? ''
        return notebook.cells.map(cell => [cell.id, cell.outputs.map(text).join(' ')])
    """

    def __init__(self, root, folder, model):
        self._exits = ExitStack()
        browser = self._exits.enter_context(chromium())
        server = self._exits.enter_context(Server("lab", root, model.env() | ENVIRONMENT))
        self._tab = Tab(browser, server, "notebook", ["pass"], "antigravity")

    def move(self, name, keep_original):
        tab, name = self._tab, name.removesuffix(".ipynb")
        tab.save()
        if not keep_original:
            return tab.rename(name)
        shutil.copy(tab.path, tab.path.with_stem(name))
        tab.page.evaluate("() => window.jupyterapp.shell.currentWidget.sessionContext.shutdown()")
        tab.reopen(name)
        tab.wait_until("idle")

    def run_all(self, cells, chance):
        self._tab.edit(self._EDIT, [{"id": cell.id, "source": cell.source} for cell in cells])
        if chance.random() < 0.25:
            self._tab.restart()
        self._tab.finish("notebook:run-all-cells")
        return dict(self._tab.edit(self._SHOWN))

    def close(self):
        self._exits.close()


def run(root, reruns, seed, front_end=SavedFile):
    """Raises AssertionError at a stale answer. Counts the re-runs and the replays."""
    chance, counts, folder = random.Random(seed), Counter(), root / "work"
    folder.mkdir()
    notebook, edit, answered = Notebook(folder, chance), "start", set()
    with ScriptedModel(keep=False) as model:
        model.respond = analyst
        page = front_end(root, folder, model)
        try:
            while counts["re-runs"] < reruns:
                shown = page.run_all(notebook.cells, chance)
                for id, right in notebook.right_answers().items():
                    assert f"I make it {right}." in shown[id], (
                        seed,
                        edit,
                        id,
                        shown[id],
                        notebook.cells,
                    )
                    if id in answered:
                        replayed = "replayed from" in shown[id]
                        counts["re-runs"] += 1
                        if edit in HARMLESS:
                            counts["after a harmless edit"] += 1
                            counts["of those, replayed" if replayed else f"asked after {edit}"] += 1
                    answered.add(id)
                edit = chance.choice(HARMLESS if chance.random() < 0.65 else HARMFUL)
                if edit in ("copy", "rename"):
                    page.move(f"notebook-{counts['re-runs']}.ipynb", keep_original=edit == "copy")
                else:
                    getattr(notebook, edit)()
        finally:
            page.close()
    return counts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--reruns", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--page", choices=["file", "live"], default="file")
    arguments = parser.parse_args()
    front_end = LivePage if arguments.page == "live" else SavedFile
    with tempfile.TemporaryDirectory() as scratch:
        found = run(Path(scratch), arguments.reruns, arguments.seed, front_end)
    print("No answer was stale. " + ", ".join(f"{what}: {n}" for what, n in found.items()))
