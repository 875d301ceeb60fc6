"""The conversation follows the page: resume, rewind, undo and the saved sessions."""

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


def test_running_a_prompt_again_rewinds_to_it(nb, model):
    ask_three(nb, model)
    assert history(nb, model, "What is the edited question?", "cell-two") == [
        ONE,
        "What is the edited question?",
    ]
    assert "Set aside 2 turns" in nb.last.text and "Answer 3." not in model.requests[-1].text
    assert history(nb, model, THREE, "cell-three") == [ONE, "What is the edited question?", THREE]
    assert "Set aside" not in nb.last.text
    nb.run("%agent restore")
    assert history(nb, model) == [ONE, TWO, THREE, FOUR]
    assert history(nb, model, f"%%agent --continue\n{ONE}", "cell-one") == [
        ONE,
        TWO,
        THREE,
        FOUR,
        ONE,
    ]
    assert history(nb, model, f"%%agent --fresh\n{TWO}") == [TWO]
    assert len(history(nb, model)) == 6


def test_a_new_prompt_is_told_of_set_aside_answers_that_still_stand(nb, model):
    ask_three(nb, model)
    nb.run(ONE, "cell-one")
    nb.run(FOUR, deletedCells=["cell-two"])
    assert "Answer 3." in model.requests[-1].prompt and "Answer 2." not in model.requests[-1].text
    nb.run("And one more question?")
    assert "Answer 3." not in model.requests[-1].prompt


def test_a_cell_s_chats_rewind_together_and_context_is_told_again(nb, model):
    nb.run("from antigravity_kernel import agent\nsales = 5")
    for _ in range(2):
        nb.run("agent.chat('first'); agent.chat('second');", "both")
        assert typed(model.requests[-1]) == ["first", "second"]
        assert "sales" in model.requests[-1].prompts[0]


def test_a_killed_kernel_resumes_and_loses_only_the_turn_in_flight(nb, model):
    ask_three(nb, model)
    model.script(Stall())
    nb.finish(nb.start("Is this one in flight?"), until=lambda: model.count == 4)
    nb.save()
    nb.restart()
    assert history(nb, model) == [ONE, TWO, THREE, FOUR]
    assert "Resumed" in nb.last.text and "variables from then are gone" in model.requests[-1].prompt
    assert "Resumed" not in nb.run("And one more question?").text


def test_a_new_prompt_resumes_through_the_prompts_above_it(nb, model):
    ask_three(nb, model)
    nb.cells = {"cell-one": ONE, "inserted": FOUR, "cell-two": TWO, "cell-three": THREE}
    nb.save()
    nb.restart()
    assert history(nb, model, FOUR, "inserted") == [ONE, FOUR]


def test_a_conversation_follows_a_rename_forks_for_a_copy_and_is_not_inherited(
    start, model, folder
):
    nb = start(notebook="Untitled.ipynb")
    ask_three(nb, model)
    nb.save()
    nb.close()
    nb.path.rename(folder / "analysis.ipynb")
    blank = start(notebook="Untitled.ipynb")
    blank.save()
    assert history(blank, model) == [FOUR]
    renamed = start(notebook="analysis.ipynb")
    assert history(renamed, model) == [ONE, TWO, THREE, FOUR]
    shutil.copy(renamed.path, folder / "copy.ipynb")
    copy = start(notebook="copy.ipynb")
    assert history(copy, model, "Is this the copy?")[:3] == [ONE, TWO, THREE]
    renamed.restart()
    assert history(renamed, model, "Is this the original?") == [
        ONE,
        TWO,
        THREE,
        FOUR,
        "Is this the original?",
    ]


def test_two_kernels_on_one_notebook_keep_their_own_branches(start, model):
    first = start()
    first.run(ONE, "cell-one")
    first.save()
    second = start()
    for kernel, prompt in ((second, TWO), (first, THREE), (second, FOUR)):
        kernel.run(prompt)
    assert typed(model.requests[-1]) == [ONE, TWO, FOUR]
    first.restart()
    assert history(first, model, THREE) == [ONE, TWO, FOUR, THREE]


def test_vs_code_cells_are_known_by_their_text_after_a_restart(nb, model):
    nb.run("%agent replay off")
    for n, prompt in enumerate((ONE, TWO, THREE)):
        nb.run(prompt, f"vscode-notebook-cell:/a.ipynb#W{n}")
    nb.cells = dict(enumerate(nb.cells.values()))
    nb.save()
    nb.restart(ANTIGRAVITY_REPLAY="off")
    assert history(nb, model, TWO, "vscode-notebook-cell:/a.ipynb#X9") == [ONE, TWO]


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
    assert old not in nb.run("%agent sessions").text and history(nb, model) == [FOUR]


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


def test_an_undo_left_in_a_notebook_does_no_harm(start, model):
    nb = start()
    ask_three(nb, model)
    nb.run("%agent undo")
    nb.run(FOUR)
    del nb.cells["cell-three"]  # the user deletes the prompt that they took back
    nb.save()
    nb.restart()
    headless = start(headless=True)
    headless.cells = dict(nb.cells)
    for kernel in (nb, headless):
        kernel.run_all()
        assert model.count == 4
        kernel.run("from antigravity_kernel import agent")
        assert kernel.value("[turn.prompt for turn in agent.history]") == [ONE, TWO, FOUR]


def test_a_damaged_conversation_is_set_aside_and_read_as_far_as_it_goes(nb, model, tmp_path):
    ask_three(nb, model)
    nb.save()
    store = tmp_path / "home/data/antigravity"
    (file,) = store.glob("conversations/*.jsonl")
    damaged = file.read_bytes().replace(b'"text": "Answer 3."', b"\xff\x00")
    file.write_bytes(damaged)
    next(store.glob("recordings/*.sqlite")).write_bytes(b"no database" * 500)
    nb.restart()
    assert history(nb, model) == [ONE, TWO, FOUR] and "damaged" in nb.last.text
    assert [path.read_bytes() for path in store.glob("conversations/*.damaged-*")] == [damaged]
    assert len(list(store.glob("recordings/*.damaged-*"))) == 1
