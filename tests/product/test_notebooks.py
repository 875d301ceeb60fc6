"""The notebooks that ship, the script that tours them, and the evaluation, on a scripted model."""

import json
import os
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from kernels import environment, result, typed
from labelling import labeller, packed
from scripted import Call

ROOT = Path(__file__).parents[2]
SLOPES = """{
    name: round(float(g.bill_depth_mm.cov(g.bill_length_mm) / g.bill_length_mm.var()), 3)
    for name, g in penguins.dropna(subset="bill_depth_mm").groupby("species")
}"""


def run_notebook(nb, name):
    notebook = nbformat.read(ROOT / "notebooks" / f"{name}.ipynb", 4)
    nbformat.validate(notebook)
    assert notebook.metadata.kernelspec.name == "antigravity"
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs or cell.execution_count for cell in cells)
    return [nb.run(cell.source, cell.id) for cell in cells]


def run_program(tmp_path, model, *words):
    env = environment(tmp_path / "home", model.env())
    command = [sys.executable, *map(str, words)]
    return subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)


def test_the_analysis_checks_the_agents_slopes_and_exports(start, model, tmp_path):
    def respond(request):
        prompt = typed(request)[-1]
        if "least-squares" in prompt:
            if request.results:
                return Call("set_result", value=json.loads(result(request).replace("'", '"')))
            return Call("run_python", code=SLOPES)
        if prompt.startswith("Plot") and not request.results:
            return Call("run_python", code="penguins.plot.scatter(2, 3);")
        return "Done."

    model.respond = respond
    nb = start(ANTIGRAVITY_ALLOW="run_python")
    runs = run_notebook(nb, "analysis")
    assert runs[2].data("image/png")
    rows = [line.split() for line in runs[4].text.splitlines()]
    assert ["Adelie", "0.179", "0.179"] in rows and ["all", "birds", "NaN", "-0.085"] in rows

    nb.save()
    report = tmp_path / "report.py"
    exported = run_program(tmp_path, model, "-m", "antigravity_kernel", "export", nb.path, report)
    assert exported.returncode == 0, exported.stderr
    code = report.read_text()
    assert "antigravity" not in code
    checked = run_program(tmp_path, model, "-c", f"{code}\nprint(slopes)")
    assert "'Adelie': 0.179" in checked.stdout, checked.stderr


def test_the_labelling_job_labels_each_note_once(nb, model):
    def label(note):
        unsexed = any(word in note.lower() for word in ("sexing", "not sampled", "no blood"))
        return {"incomplete_clutch": "clutch" in note, "sex_unknown": unsexed}

    model.respond = labeller(label)
    runs = run_notebook(nb, "labelling")
    assert "10 of 344 rows to ask, in 2 requests" in runs[2].text
    assert [len(packed(request)) for request in model.requests] == [5, 5]
    assert nb.value("len(noted)") == 54 and runs[4].text.count(" 1.0") == 2


def test_the_script_fails_a_model_that_does_not_answer_from_the_tool(tmp_path, model):
    model.respond = lambda r: f"{result(r)} of them." if r.results else Call("stock", item="teapot")
    assert run_program(tmp_path, model, "scripts/try_model.py", "tool").returncode == 0
    model.respond = lambda r: "Twelve."
    guessed = run_program(tmp_path, model, "scripts/try_model.py", "tool")
    assert guessed.returncode == 1 and "AssertionError: It made no call" in guessed.stdout


@pytest.fixture
def dabench(tmp_path):
    (tables := tmp_path / "set/da-dev-tables").mkdir(parents=True)
    (tables / "tea.csv").write_text("cups\n1\n2\n4\n")
    questions, labels = [], []
    for id, (word, value) in enumerate({"mean": "2.33", "sum": "7", "max": "4"}.items()):
        asked = {"question": f"Give the {word}.", "constraints": "", "format": f"@{word}[value]"}
        questions.append({"id": id, "file_name": "tea.csv", **asked})
        labels.append({"id": id, "common_answers": [[word, value]]})
    for name, lines in {"questions": questions, "labels": labels}.items():
        text = "".join(json.dumps(line) + "\r\n" for line in lines)
        (tables.parent / f"da-dev-{name}.jsonl").write_text(text)
    return tables.parent


def test_the_evaluation_scores_exact_stated_and_wrong_answers(tmp_path, model, dabench):
    model.script(Call("run_python", code="print(df.cups.mean().round(2))"))
    answers = {"mean": "@mean[{}]", "sum": "It is 7.0 cups.", "max": "@max[44]"}

    def respond(request):
        word = next(word for word in answers if f"Give the {word}" in request.prompt)
        return answers[word].format(result(request).strip() if request.results else "")

    model.respond = respond
    done = run_program(tmp_path, model, "benchmarks/evaluate.py", dabench)
    assert done.returncode == 0, done.stderr
    assert "exact: 1 of 3" in done.stdout and "stated: 2 of 3" in done.stdout
    assert "ran code: 1 of 3" in done.stdout and "tokens: 0 in" not in done.stdout
    os.remove(dabench / "da-dev-labels.jsonl")
    assert "da-dev-labels" in run_program(tmp_path, model, "benchmarks/evaluate.py", dabench).stderr
