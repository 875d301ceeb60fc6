"""What the agent can do with cells where the page is only the saved file."""

import json
import re

from hypothesis import given
from hypothesis import strategies as st

from antigravity_kernel.notebook.editing.draft import Draft, DraftCell
from antigravity_kernel.notebook.editing.sources import without_fence
from antigravity_kernel.notebook.replay.page_edits import PAGE_TOOLS
from kernels import result
from scripted import Call, Status
from turns import use


def test_a_file_without_ids_is_read_in_pages_with_its_outputs_and_no_secret(nb, model):
    secret = "ghp_4fQ9zLm2Xw8Rt5Vb7Nc1Hd6Jy3Ks0Pa9xYz12"
    nb.run("rate = 0.2\nprint('set')")
    printed = {"output_type": "stream", "name": "stdout", "text": ["x" * 440, f" {secret} " * 9]}
    failed = {"output_type": "error", "ename": "KeyError", "evalue": "'euros'", "traceback": []}
    cells = [
        {"cell_type": "markdown", "source": ["# Margins\n", "All in euros."]},
        {"cell_type": "code", "source": "rate = 0.2\nprint('set')", "outputs": []},
        {"cell_type": "code", "source": f"token = '{secret}'", "outputs": [printed, failed]},
        *({"cell_type": "code", "source": f"step_{n} = {'1 + ' * 100}1"} for n in range(100)),
    ]
    nb.path.write_text(json.dumps({"cells": cells, "nbformat": 4, "nbformat_minor": 2}))
    (first,), _ = use(nb, model, Call("read_notebook"))
    assert not PAGE_TOOLS & {*model.requests[-1].offered}
    assert "(markdown)\n# Margins\nAll in euros." in first
    assert "(code)\nrate = 0.2\nprint('set')\nOutput:\nset" in first
    assert "Error:\nKeyError: 'euros'" in first and secret[:8] not in first
    (rest,), _ = use(nb, model, Call("read_notebook", cell=re.search(r"from (\w+).]$", first)[1]))
    assert re.findall(r"step_(\d+) = (?:1 \+ ){100}1\n", first + rest) == list(map(str, range(100)))

    nb.run("%agent deny read_cell")  # as the first release called it
    (denied,), _ = use(nb, model, Call("read_notebook"))
    assert "policy denies" in denied


def test_a_proposal_is_never_merged_lost_or_fenced(nb, model):
    def shown(execution):
        return [block.splitlines()[1] for block in execution.data("text/markdown")]

    (told,), one = use(nb, model, Call("propose_cell", code="```python\na = 1\n```"))
    assert one.proposals == shown(one) == ["a = 1"] and "added" not in told
    codes = [f"b = {n}" for n in range(5)]
    _, five = use(nb, model, *(Call("propose_cell", code=code) for code in codes))
    assert shown(five) == codes and not five.proposals

    nb.save()
    nb.restart()
    replayed = nb.run_all()
    assert list(map(shown, replayed)) == [["a = 1"], codes] and model.count == 4
    assert not replayed[0].proposals

    model.script(Call("propose_cell", code="c = 3"), Status(400, "Refused."))
    failed = nb.attempt("Give me one more cell please")
    assert failed.error and shown(failed) == ["c = 3"]


def test_fix_finds_any_failure_until_it_is_mended(nb, model):
    assert "nothing to fix" in nb.run("%agent fix").text
    nb.attempt("mean = 4\nprint(maen)")
    nb.run("sorted(dir())[:1]")
    model.script(Call("propose_cell", code="print(mean)"), "A typo.")
    assert nb.run("%agent fix").proposals == ["print(mean)"]
    assert "print(maen)" in model.requests[-1].prompt and "NameError" in model.requests[-1].prompt
    assert "not run" in result(model.requests[-1])
    nb.run("print(mean)")
    assert "nothing to fix" in nb.run("%agent fix").text

    nb.attempt("from antigravity_kernel import agent\nagent.allow('run_pyton')", "ours")
    model.script("Another typo.")
    nb.run("%agent fix")
    assert "Did you mean 'run_python'" in model.requests[-1].prompt
    nb.run("pass", "ours")
    assert "nothing to fix" in nb.run("%agent fix").text


@given(st.sets(st.text("ab", min_size=1, max_size=12), min_size=1))
def test_the_name_that_the_model_is_told_finds_that_cell(ids):
    draft = Draft([DraftCell(id, "code", "") for id in ids])
    assert {draft.find(draft.name(id)).id: id for id in ids} == {id: id for id in ids}


@given(st.text("ab`~ \n", min_size=1).map(lambda text: f"x{text}x"), st.sampled_from(["", "py"]))
def test_only_a_fence_around_the_whole_source_is_taken_off(code, language):
    fence = "`" * (len(code) + 3)
    fenced = f"{fence}{language}\n{code}\n{fence}\n"
    assert without_fence(fenced) == without_fence(code) == code
    assert without_fence(fenced, "markdown") == fenced
    assert without_fence(fenced + fenced) == fenced + fenced
