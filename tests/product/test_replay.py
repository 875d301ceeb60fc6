"""Notebooks re-run: recorded replies are served while the tools really run."""

import json
import shutil
import subprocess
import sys

import nbformat
import pytest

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
    assert {typed(request)[-1] for request in model.requests[asked:]} == {
        step(17),
        step(18),
        step(19),
    }
    assert model.count == asked + 2 + 3 + 3 and nb.value("v17") == 200

    nb.run(step(19), "prompt-19")  # each recording serves once, so asking again asks the model
    assert model.count == asked + 11


def test_a_changed_cell_variable_or_instruction_is_asked_anew(nb, model, folder):
    (folder / "rate.txt").write_text("1")
    nb.run("rate = open('rate.txt').read()", "code")
    nb.run("What is the rate?")
    changes = [
        lambda: None,
        lambda: (folder / "rate.txt").write_text("2"),
        lambda: nb.cells.update(code=nb.cells["code"] + "\nprint('in percent')"),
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
    headless = start(headless=True)
    assert "%agent allow run_command" in headless.attempt("Write the report for me").error
    assert not (folder / "ran").exists()

    report.write_text("my own edits")
    nb.restart()
    (execution,) = nb.run_all(answers=["y", "y"])  # the list, and the write whose target changed
    assert "-my own edits" in execution.text + execution.asked[1]
    assert (folder / "ran").exists() and not execution.proposals and model.count == 2


def test_ask_and_map_replay_each_answer_in_its_place(nb, model):
    model.respond = lambda request: f"{request.prompt}{model.count}"
    nb.run("from antigravity_kernel import agent\nfirst = [agent.ask('a') for _ in range(3)]")
    nb.run("second = agent.ask('a'), agent.map('{}', ['b', 'b', 'c'])")
    before = nb.value("(first, second)")
    nb.restart(ANTIGRAVITY_REPLAY="only", GEMINI_API_KEY=None)
    nb.run_all()
    assert nb.value("(first, second)") == before and model.count == 7
    assert nb.attempt("agent.ask('never asked')").error.startswith("ReplayError")
    assert nb.attempt("Is this one recorded?").error.startswith("ReplayError")


def test_saved_recordings_serve_in_another_folder_but_only_when_asked(
    start, model, folder, tmp_path
):
    nb = start()
    (folder / "data.txt").write_text("forty-two")
    model.script(
        Call("view_file", AbsolutePath=str(folder / "data.txt")),
        Call("run_python", code="n = 42"),
        "42.",
    )
    nb.run("What does the data say?", answers=["y"])
    nb.run("%agent save shared.json")
    saved = (folder / "shared.json").read_text()
    assert "approvals" not in saved and str(tmp_path) not in saved
    assert "not a file that" in nb.attempt("%agent save data.txt").error

    elsewhere = shutil.copytree(folder, tmp_path / "elsewhere")
    other = start(
        folder=elsewhere,
        JUPYTER_DATA_DIR=tmp_path / "other",
        ANTIGRAVITY_REPLAY="only",
        GEMINI_API_KEY=None,
    )
    assert other.attempt("What does the data say?").error.startswith("ReplayError")
    other.run("%agent replay from shared.json")
    assert "42." in other.run("What does the data say?", answers=["y"]).text
    assert other.value("n") == 42 and model.count == 3
    (elsewhere / "newer.json").write_text(json.dumps(json.loads(saved) | {"format": 99}))
    assert "newer release" in other.attempt("%agent replay from newer.json").error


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
    assert run().returncode == run(ANTIGRAVITY_REPLAY="only").returncode == 0
    city = "Rome" if runner == "papermill" else "Oslo"
    written = (folder / "out.ipynb").read_text()
    assert (
        f"{city} Rainy" in written and "widget" not in written and city in model.requests[-1].prompt
    )
    assert model.count == 2 and not list((tmp_path / "home").rglob("*.jsonl"))
