"""The conversation follows the page: history, reset, undo and the saved sessions."""

import json
import shutil
import stat

from kernels import typed
from scripted import Call, Stall

ONE, TWO, THREE, FOUR = (f"What is question number {n}?" for n in range(1, 5))


def ask_three(nb, model):
    model.respond = lambda request: f"Answer {model.count}."
    for cell, prompt in (("cell-one", ONE), ("cell-two", TWO), ("cell-three", THREE)):
        nb.run(prompt, cell)


def history(nb, model, prompt=FOUR, cell=None):
    nb.last = nb.run(prompt, cell)
    return typed(model.requests[-1])


def test_a_prompt_s_history_is_the_prompts_above_it(nb, model):
    ask_three(nb, model)
    edited = "What is the edited question?"
    assert history(nb, model, edited, "cell-two") == [ONE, edited]
    assert "Answer 3." not in model.requests[-1].text
    assert history(nb, model, FOUR, "cell-four") == [ONE, edited, THREE, FOUR]
    assert "Answer 3." in model.requests[-1].text and "Answer 2." not in model.requests[-1].text
    assert history(nb, model, f"%%agent --fresh\n{TWO}") == [TWO]
    assert len(history(nb, model)) == 5


def test_a_deleted_prompt_is_not_sent_exported_or_listed(nb, model, folder):
    ask_three(nb, model)
    nb.run(FOUR, deletedCells=["cell-two"])
    assert typed(model.requests[-1]) == [ONE, THREE, FOUR]
    nb.save()
    del nb.cells["cell-three"]  # VS Code reports no deletion, so only the file tells
    nb.save()
    nb.run("%agent export")
    shown = nb.run("%agent history").text + (folder / "conversation.md").read_text()
    assert "Answer 1." in shown and "Answer 2." not in shown and "Answer 3." not in shown


def test_working_downward_leaves_the_start_of_each_request_as_it_was(nb, model):
    for number in range(3):
        nb.run(f"x{number} = {number}\nprint(x{number})")
        nb.run(f"What is question number {number}?")
    *_, before, last = (json.loads(request.raw)["contents"] for request in model.requests)
    assert last[: len(before)] == before


def test_markdown_and_code_between_two_prompts_are_the_second_one_s_context(nb, model):
    nb.cells = {"unrun": "limit = 75", "prompt": ONE, "below": "print('from below')"}
    nb.save(markdown=["# Prices are in euros"])
    nb.run(nb.cells["below"], "below")
    nb.run(ONE, "prompt")
    told = model.requests[-1].prompt
    assert "Prices are in euros" in told and "limit = 75\n```\nNot run." in told
    assert "from below" not in told


def test_an_edited_prompt_is_not_sent_what_later_turns_made(nb, model):
    nb.run("%agent allow run_python\nmine = 1")
    nb.run(ONE, "cell-one")
    model.script(Call("run_python", code="later = 7654321; rebound = 5"), "Made.", "8765432")
    nb.run(TWO, "cell-two")
    nb.run(f"%%agent --to answer\n{THREE}", "cell-three")
    nb.run("rebound = 5")
    nb.run("What is the edited question?", "cell-one")
    told = model.requests[-1].text
    assert "7654321" not in told and "8765432" not in told
    assert "later: int; made by a prompt that is no longer above" in told
    assert "answer: str; made by" in told and "rebound: int; made" not in told
    nb.run(FOUR)
    assert "7654321" in model.requests[-1].text and "8765432" in model.requests[-1].prompt


def test_a_cell_s_chats_are_replaced_together_and_context_is_told_again(nb, model):
    nb.run("from antigravity_kernel import agent\nsales = 5")
    for _ in range(2):
        nb.run("agent.chat('first'); agent.chat('second');", "both")
        assert typed(model.requests[-1]) == ["first", "second"]
        assert "sales" in model.requests[-1].prompts[0]


def test_a_turn_stays_on_the_page_when_its_evidence_is_interrupted(nb, model):
    nb.run("""
        from unittest.mock import patch
        gathering = "antigravity_kernel.notebook.replay.saved_answers.gather_evidence"
        (broken := patch(gathering, side_effect=KeyboardInterrupt)).start();
    """)
    assert nb.attempt(ONE).error
    nb.run("broken.stop();")
    nb.save()
    assert "antigravity.turn" in nb.path.read_text() and history(nb, model) == [ONE, FOUR]


def test_a_killed_kernel_resumes_and_loses_only_the_turn_in_flight(nb, model):
    ask_three(nb, model)
    model.script(Stall())
    nb.finish(nb.start("Is this one in flight?"), until=lambda: model.count == 4)
    nb.restart()  # with nothing saved
    assert history(nb, model) == [ONE, TWO, THREE, FOUR]
    assert "variables from then are gone" in model.requests[-1].prompt
    nb.outputs.clear()  # which removes the turns, once it is saved
    nb.save()
    nb.restart()
    assert history(nb, model) == [FOUR]


def test_a_new_prompt_resumes_through_the_prompts_above_it(nb, model):
    ask_three(nb, model)
    nb.cells = {"cell-one": ONE, "inserted": FOUR, "cell-two": TWO, "cell-three": THREE}
    nb.save()
    nb.restart()
    assert history(nb, model, FOUR, "inserted") == [ONE, FOUR]


def test_a_conversation_goes_with_its_file_and_with_no_other(start, model, folder):
    nb = start(notebook="Untitled.ipynb")
    nb.save()
    ask_three(nb, model)
    nb.save()
    shutil.copy(nb.path, folder / "copy.ipynb")
    nb.path = nb.path.rename(folder / "analysis.ipynb")  # while its kernel runs
    blank = start(notebook="Untitled.ipynb")
    blank.save()
    assert history(blank, model) == [FOUR]
    assert history(nb, model) == [ONE, TWO, THREE, FOUR]
    nb.save()
    assert history(nb, model, TWO) == [ONE, TWO, THREE, FOUR, TWO]  # not the copy's, but its own
    copy = start(notebook="copy.ipynb")
    assert history(copy, model, "Is this the copy?") == [ONE, TWO, THREE, "Is this the copy?"]
    renamed = start(notebook="analysis.ipynb")
    original = "Is this the original?"
    assert history(renamed, model, original) == [ONE, TWO, THREE, FOUR, original]


def test_two_kernels_on_one_notebook_keep_their_own_branches(start, model):
    first = start()
    first.run(ONE, "cell-one")
    first.save()
    second = start()
    for kernel, prompt in ((second, TWO), (first, THREE), (second, FOUR)):
        kernel.run(prompt)
    assert typed(model.requests[-1]) == [ONE, TWO, FOUR]
    first.save()
    first.restart()
    assert history(first, model, FOUR) == [ONE, THREE, FOUR]


def test_vs_code_cells_are_known_by_their_text_after_a_restart(nb, model):
    nb.run("%agent replay off")
    for n, prompt in enumerate((ONE, TWO, THREE)):
        nb.run(prompt, f"vscode-notebook-cell:/a.ipynb#W{n}")
    nb.cells, nb.outputs = (dict(enumerate(each.values())) for each in (nb.cells, nb.outputs))
    nb.save()
    nb.restart(ANTIGRAVITY_REPLAY="off")
    assert history(nb, model, TWO, "vscode-notebook-cell:/a.ipynb#X9") == [ONE, TWO]


def test_a_plain_kernel_follows_early_cells_and_a_file_without_ids(start, model):
    nb = start(python=True)

    def save(*markdown):
        nb.save(markdown)
        saved = json.loads(nb.path.read_text())
        cells = [cell | {"id": None} for cell in saved["cells"]]
        nb.path.write_text(json.dumps(saved | {"cells": cells}))

    nb.run("early = 6 * 7")
    nb.run("%load_ext antigravity_kernel")
    for cell, prompt in (("one", ONE), ("two", TWO), ("three", THREE)):
        nb.run(f"%%agent\n{prompt}", cell)
    assert "early = 6 * 7" in model.requests[-1].text
    save()
    assert history(nb, model, f"%%agent\n{THREE}", "three") == [ONE, TWO, THREE]
    save("# A title", "The target is 4500.")  # which moves every cell down
    model.script("Below 4500.")
    assert history(nb, model, f"%%agent\n{THREE}", "three") == [ONE, TWO, THREE]
    save("# A title", "The target is 5000.")
    nb.restart()
    assert "Asked again: a cell that it drew on was changed" in nb.run_all()[-1].text


def test_reset_sessions_history_and_export(nb, model, folder, tmp_path):
    ask_three(nb, model)
    nb.run("from antigravity_kernel import agent")
    old = nb.value("agent.conversation_id")
    assert nb.value("(len(agent.history), agent.last.text)") == (3, "Answer 3.")
    assert "Answer 2." in nb.run("%agent history").text
    nb.run("%agent export")
    assert (
        f"## You\n\n{ONE}\n\n## Antigravity\n\nAnswer 1."
        in (folder / "conversation.md").read_text()
    )
    (folder / "mine.md").write_text("my notes")
    assert "not an export" in nb.attempt("%agent export mine.md").error
    nb.run("/clear")
    nb.save()
    nb.restart()
    assert history(nb, model) == [FOUR]
    assert old in nb.run("%agent sessions").text
    nb.run(f"%agent sessions open {old[:6]}")
    assert history(nb, model) == [ONE, TWO, THREE, FOUR]
    store = tmp_path / "home/data/antigravity"
    assert [
        path for path in (store, *store.rglob("*")) if stat.S_IMODE(path.stat().st_mode) & 0o077
    ] == []
    nb.run(f"%agent sessions delete {old}")
    assert old not in nb.run("%agent sessions").text and ONE not in history(nb, model)


def test_undo_takes_back_the_turn_its_files_and_its_names(nb, model, folder):
    (folder / "kept.txt").write_text("before\n")
    nb.run("%agent policy allow-all\ntotal = 1")
    nb.run(ONE)
    model.script(
        [
            Call("write_to_file", TargetFile="kept.txt", CodeContent="after", Overwrite=True),
            Call("write_to_file", TargetFile="new.txt", CodeContent="new"),
            Call("write_to_file", TargetFile="touched.txt", CodeContent="new"),
            Call("run_python", code="total = 2; extra = 3; mine = 4"),
            Call("run_command", CommandLine="true"),
        ],
        "Done.",
    )
    nb.run(TWO)
    (folder / "touched.txt").write_text("the user's change")
    nb.run("mine = 5")
    said = nb.run("%agent undo", "undo-cell").text
    assert (folder / "kept.txt").read_text() == "before\n" and not (folder / "new.txt").exists()
    assert (folder / "touched.txt").read_text() == "the user's change"
    assert nb.value("(total, 'extra' in globals(), mine)") == (1, False, 5)
    assert "Cannot take back the command `true`" in said and "Left touched.txt alone" in said
    assert "Nothing was undone" in nb.run("%agent undo", "undo-cell").text
    assert history(nb, model) == [ONE, FOUR] and TWO not in model.requests[-1].text


def test_an_undo_left_in_a_notebook_does_no_harm(start, model, tmp_path):
    nb = start()
    model.respond = lambda request: f"An answer to {typed(request)[-1]}"
    for cell, prompt in (("cell-one", ONE), ("cell-two", TWO), ("cell-three", THREE)):
        nb.run(prompt, cell)
    nb.run("%agent undo")
    nb.run(FOUR)
    del nb.cells["cell-three"]  # the user deletes the prompt that they took back
    nb.save()
    nb.restart()
    headless = start(headless=True, ANTIGRAVITY_REPLAY="on")
    colleague = start(JUPYTER_DATA_DIR=tmp_path / "theirs")
    headless.cells = colleague.cells = dict(nb.cells)
    for kernel in (nb, headless, colleague):
        kernel.run_all()
        assert model.count == 4
        kernel.run("from antigravity_kernel import agent")
        assert kernel.value("[turn.prompt for turn in agent.history]") == [ONE, TWO, FOUR]


def test_a_damaged_store_is_set_aside_and_the_page_has_the_turns(nb, model, tmp_path):
    ask_three(nb, model)
    nb.run("from antigravity_kernel import agent\nagent.ask('Is this recorded?');")
    nb.save()
    store = tmp_path / "home/data/antigravity"
    (file,) = store.glob("conversations/*.jsonl")
    damaged = file.read_bytes().replace(b'"text": "Answer 3."', b"\xff\x00")
    file.write_bytes(damaged)
    next(store.glob("recordings/*.sqlite")).write_bytes(b"no database" * 500)
    nb.restart()
    assert history(nb, model) == [ONE, TWO, THREE, FOUR] and "damaged" in nb.last.text
    assert [path.read_bytes() for path in store.glob("conversations/*.damaged-*")] == [damaged]
    nb.run("from antigravity_kernel import agent\nagent.ask('Is this recorded?');")
    assert len(list(store.glob("recordings/*.damaged-*"))) == 1
