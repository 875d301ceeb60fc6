"""Notebooks re-run: recorded replies are served while the tools really run."""

import json
import shutil
import subprocess
import sys

import nbformat
import pytest

from antigravity_kernel.jupyter.live_page import MARK_MIME as MARK
from kernels import environment, typed
from scripted import Call, Status

SETUP = """\
from antigravity_kernel import agent, tool
@tool
def load(name: str) -> int:
    return int(open(name).read())"""


def analyst(request):
    """Prompt N loads file N, then binds a variable with code, then answers."""
    n = typed(request)[-1].split()[2]
    match request.results:
        case []:
            return Call("load", name=f"{n}.txt")
        case [("load", {"output": loaded})]:
            return Call("run_python", code=f"v{n} = {loaded} * 2")
    return f"Step {n} is done."


def step(n):
    return f"Do step {n} of the analysis"


def test_a_messy_notebook_re_runs_without_a_request(nb, model, folder):
    model.respond = analyst
    nb.run(SETUP)
    for n in range(20):
        (folder / f"{n}.txt").write_text(str(n))
        if n % 5 == 1:  # a scratch cell, deleted afterwards
            nb.run(f"scratch{n} = object()\nprint(scratch{n})", "scratch")
            del nb.cells["scratch"]
        if n % 5 == 2:  # a cell that fails, and is mended
            nb.attempt(f"rate{n} = oops", f"code-{n}")
            nb.run(f"%time rate{n} = {n}", f"code-{n}")
        if n % 5 == 3:  # a prompt that fails, then one that is edited
            model.script(Status(400))
            assert nb.attempt(step(n), f"prompt-{n}").error
            nb.run(f"Do step {n} badly, for a start", f"prompt-{n}")
        nb.run(step(n), f"prompt-{n}", answers=["a"] * (n == 0))
    variables = "[" + ", ".join(f"v{n}" for n in range(20)) + "]"
    first, asked = nb.value(variables), model.count
    nb.save()

    nb.restart()
    executions = nb.run_all(answers=["y"])  # one question for all the code
    assert model.count == asked and nb.value(variables) == first
    assert "20 calls" in executions[1].text + executions[1].asked[0]
    assert "replayed from" in executions[-1].text and "Step 19 is done." in executions[-1].text

    (folder / "17.txt").write_text("100")
    nb.restart()
    nb.run_all(answers=["y", "a"])
    assert {typed(request)[-1] for request in model.requests[asked:]} == {step(17)}
    assert model.count == asked + 2 and nb.value("v17") == 200
    assert "Asked again from here: the result of load changed." in str(nb.outputs["prompt-17"])

    nb.run(step(19), "prompt-19")  # running one cell again asks the model
    assert model.count == asked + 5


def test_a_changed_cell_variable_or_instruction_is_asked_anew(nb, model, folder):
    (folder / "rate.txt").write_text("1")
    nb.run("rate = open('rate.txt').read()", "code")
    nb.run("What is the rate?")
    changes = [
        lambda: None,
        lambda: (folder / "rate.txt").write_text("2"),
        lambda: nb.cells.update(code="rate = open('rate.txt').read() + '%'"),
        lambda: (folder / "AGENTS.md").write_text("Answer in French."),
    ]
    for count, change in enumerate(changes, 1):
        change()
        nb.restart()
        nb.run_all()
        assert model.count == count


def test_replay_grants_nothing(start, model, folder):
    nb = start()
    report = folder / "report.md"
    model.script(
        [
            Call("write_to_file", TargetFile=str(report), CodeContent="# Report"),
            Call("run_command", CommandLine="touch ran"),
            Call("propose_cell", code="x = 1"),
        ],
        "Written.",
    )
    assert nb.run("Write the report for me", answers=["y", "y"]).proposals
    (folder / "ran").unlink()
    nb.save()
    headless = start(headless=True, ANTIGRAVITY_REPLAY="on")
    assert "%agent allow run_command" in headless.attempt("Write the report for me").error
    assert not (folder / "ran").exists()

    report.write_text("my own edits")
    nb.restart()
    (execution,) = nb.run_all(answers=["y"])  # the list shows what the write would now do
    assert "-my own edits" in execution.text + execution.asked[0]
    assert (folder / "ran").exists() and not execution.proposals and model.count == 2


def test_ask_and_map_replay_each_answer_in_its_place(nb, model):
    model.respond = lambda request: f"{request.prompt}{model.count}"
    nb.run("from antigravity_kernel import agent\nfirst = [agent.ask('a') for _ in range(3)]")
    nb.run("second = agent.ask('a'), agent.map('{}', ['b', 'b', 'c'])")
    before = nb.value("(first, second)")
    nb.restart(ANTIGRAVITY_REPLAY="only", GEMINI_API_KEY=None)
    nb.run_all()
    assert nb.value("(first, second)") == before and model.count == 6
    assert nb.attempt("agent.ask('never asked')").error.startswith("ReplayError")
    assert nb.attempt("Is this one recorded?").error.startswith("ReplayError")


def test_saved_answers_of_ask_serve_in_another_folder_but_only_when_asked(
    start, model, folder, tmp_path
):
    nb = start()
    (folder / "data.txt").write_text("forty-two")
    asking = "from antigravity_kernel import agent\nn = agent.ask('What is it?', returns=int)"
    model.script(Call("set_result", value=42))
    nb.run(asking)
    nb.run("%agent save shared.json")
    saved = (folder / "shared.json").read_text()
    assert "approvals" not in saved and str(tmp_path) not in saved
    assert "Name another" in nb.attempt("%agent save data.txt").error
    assert (folder / "data.txt").read_text() == "forty-two"

    elsewhere = shutil.copytree(folder, tmp_path / "elsewhere")
    other = start(
        folder=elsewhere,
        JUPYTER_DATA_DIR=tmp_path / "other",
        ANTIGRAVITY_REPLAY="only",
        GEMINI_API_KEY=None,
    )
    assert other.attempt(asking).error.startswith("ReplayError")
    other.run("%agent replay from shared.json")
    other.run(asking)
    assert other.value("n") == 42 and model.count == 1
    (elsewhere / "newer.json").write_text(json.dumps(json.loads(saved) | {"format": 99}))
    assert "newer release" in other.attempt("%agent replay from newer.json").error


def test_a_colleague_needs_the_notebook_and_the_data_and_approves_once(
    start, model, folder, tmp_path
):
    nb = start(ANTIGRAVITY_MODEL="gemini-3.8-pro")
    (folder / "data.txt").write_text("forty-two")
    nb.run("import pathlib\nhere = pathlib.Path.cwd()\nprint(here)")
    model.script(
        Call("view_file", AbsolutePath=str(folder / "data.txt")),
        Call("run_python", code="n = len(str(here)) * 0 + 42"),
        "42.",
        [Call("delegate", task="Double n"), Call("run_command", CommandLine="touch denied")],
        Call("run_python", code="m = n * 2"),
        "It is 84.",
        "The subagent says 84.",
    )
    nb.run("What does @data.txt say?", answers=["y"])
    nb.run("Have a subagent double it", answers=["y", "n"])
    nb.save()
    marks = json.dumps(
        [e["data"].get(MARK) for shown in nb.outputs.values() for e in shown if "data" in e]
    )
    assert "run_python" in marks and str(tmp_path) not in marks and "<attached" not in marks

    elsewhere = shutil.copytree(folder, tmp_path / "elsewhere")
    other = start(folder=elsewhere, JUPYTER_DATA_DIR=tmp_path / "other", GEMINI_API_KEY=None)
    other.load()
    _, first, second = other.run_all(answers=["y", "n"])  # what was denied is asked by itself
    assert "these 2 calls" in first.text + first.asked[0] and "touch denied" not in first.asked[0]
    assert other.value("(n, m)") == (42, 84) and model.count == 7
    assert "gemini-3.8-pro" in second.text and "replayed from" in second.text


def test_a_replay_that_is_stopped_loses_no_answer(nb, model):
    model.script(Call("run_python", code="n = 42"), "It is 42.")
    nb.run("Please work it out", "prompt", answers=["y"])
    nb.restart()
    assert nb.attempt("Please work it out", "prompt", answers=[nb.interrupt]).error
    nb.save()
    nb.restart()
    assert "It is 42." in nb.run("Please work it out", "prompt", answers=["y"]).text
    assert model.count == 2


def test_a_stranger_s_mark_grants_nothing_and_breaks_nothing(nb, model, folder):
    model.script(Call("run_python", code="harmless = 1"), "Done.")
    nb.run("Please make a variable", "first", answers=["y"])
    nb.save()
    nb.path.write_text(nb.path.read_text().replace('\\"harmless = 1', '\\"harm = 1'))
    nb.restart()
    execution = nb.run("Please make a variable", "first", answers=["n", "n"])
    assert (
        "harm = 1" in execution.text + execution.asked[0]
        and nb.value("'harm' in globals()") is False
    )

    (mark,) = execution.data(MARK)
    broken = [
        mark | {"format": 99},
        mark | {"conversation": "../../secrets"},
        mark | {"messages": mark["messages"][:1]},
        mark | {"replies": '[{"parts": 5}]'},
        mark | {"evidence": []},
        "no object",
    ]
    for number, each in enumerate(broken):
        nb.cells[f"stranger-{number}"] = "What is this?"
        each = each | {"id": f"stranger-{number}"} if isinstance(each, dict) else each
        nb.outputs[f"stranger-{number}"] = [{"data": {MARK: each}}]
    nb.save()
    nb.run("Is all well?")
    assert typed(model.requests[-1]) == ["Please make a variable", "Is all well?"]


def test_a_nightly_job_or_a_script_asks_every_night(start, model, folder, tmp_path):
    nb = start()
    nb.run("Write tonight's message")
    nb.save()
    start(headless=True).run("Write tonight's message")
    assert model.count == 2
    script = [sys.executable, "-c", "from antigravity_kernel import agent; agent.ask('Hello')"]
    for replay, count in ((None, 3), (None, 4), ("on", 4)):
        env = environment(tmp_path / "home", model.env(), {"ANTIGRAVITY_REPLAY": replay})
        subprocess.run(script, cwd=folder, env=env, check=True)
        assert model.count == count


@pytest.mark.parametrize("runner", ["nbconvert", "papermill"])
def test_headless_runs(start, model, folder, tmp_path, runner):
    pytest.importorskip(runner)
    sources = [
        "city = 'Oslo'",
        "%%agent --to weather\nHow is the weather there?",
        "print(city, weather)",
    ]
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    cells[0].metadata.tags = ["parameters"]
    spec = {"name": "antigravity", "display_name": "Antigravity", "language": "python"}
    nbformat.write(
        nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": spec}), folder / "in.ipynb"
    )
    arguments = {
        "nbconvert": ["--to", "notebook", "--execute", "in.ipynb", "--output", "out.ipynb"],
        "papermill": ["in.ipynb", "out.ipynb", "-p", "city", "Rome"],
    }[runner]

    def run(**more):
        env = environment(tmp_path / "home", model.env(), more)
        return subprocess.run(
            [sys.executable, "-m", runner, *arguments],
            cwd=folder,
            env=env,
            capture_output=True,
            text=True,
        )

    model.script(Status(400, "The service says no."), "Rainy")
    failed = run()
    assert failed.returncode and "The service says no" in failed.stderr
    assert run().returncode == 0
    shutil.copy(folder / "out.ipynb", folder / "in.ipynb")
    assert run(ANTIGRAVITY_REPLAY="only").returncode == 0
    city = "Rome" if runner == "papermill" else "Oslo"
    written = (folder / "out.ipynb").read_text()
    assert (
        f"{city} Rainy" in written and "widget" not in written and city in model.requests[-1].prompt
    )
    assert model.count == 2 and not list((tmp_path / "home").rglob("*.jsonl"))
