"""What a release stored opens whole. These fixtures are never rewritten."""

import json
import shutil
from pathlib import Path

import pytest

from antigravity_kernel.models.keys import Remembered, recall
from antigravity_kernel.models.recordings import Recordings
from kernels import typed

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"
PRIMES = "agent.ask('The first three primes', returns=list[int])"


def test_a_conversation_of_format_1_opens_whole_and_goes_on(start, model, tmp_path):
    shutil.copytree(FORMAT_1 / "conversations", tmp_path / "home/data/antigravity/conversations")
    nb = start()
    nb.cells["cell-colour"] = "Which colour is the swatch?"
    nb.cells["cell-warmth"] = "Is teal cool?"
    nb.cells["cell-match"] = "What goes with it?"
    nb.save()
    nb.run("from antigravity_kernel import agent")
    answers = "[turn.answer for turn in agent.history]"
    assert nb.value(answers) == ["It is teal.", "It is cool, like blue.", "Coral."]
    assert nb.value("agent.history[0].thoughts") == "The swatch will tell."
    assert nb.value("agent.history[0].tool_calls[1].detail") == "answer = 6 * 7"
    assert nb.value("agent.history[1].tool_calls[0].steps[0].text") == "Blue."
    nb.run("And what else goes with it?")
    assert "The swatch is teal, a cool colour." in model.requests[-1].prompts[0]
    assert "It is warm." in nb.run("%agent sessions show facb").text  # which was set aside
    nb.run("Is teal warm?", "cell-warmth")
    assert b"image/png" in model.requests[-1].raw and not model.refused


@pytest.mark.parametrize("rate", ["0.25", "0.5"])
def test_a_notebook_of_format_1_replays_what_can_be_checked(start, model, folder, tmp_path, rate):
    store, stored = tmp_path / "home/data/antigravity", FORMAT_1 / "notebook"
    shutil.copytree(stored / "conversations", store / "conversations")
    place = Recordings(store / "recordings", folder.resolve()).path
    place.parent.mkdir()
    shutil.copy(stored / "recordings.sqlite", place)
    (folder / "prices.txt").write_text("3 4 5")
    nb = start()
    nb.cells = json.loads(
        (stored / "cells.json").read_text().replace("rate = 0.25", f"rate = {rate}")
    )
    nb.save()
    _, total, _, attached = nb.run_all(answers=["y"])
    assert "They add up to 12." in total.text and nb.value("total") == 12
    assert "too little to check its attachments" in attached.text
    asked = ["What is in @prices.txt?"] if rate == "0.25" else list(nb.cells.values())[2:]
    assert [typed(request)[-1] for request in model.requests] == asked

    nb.save()  # its answers are now in the notebook
    nb.close()
    shutil.rmtree(store)
    nb.restart()
    nb.run_all(answers=["y"])
    assert model.count == len(asked)


def test_recordings_of_format_1_serve(start, model, folder, tmp_path):
    nb = start(ANTIGRAVITY_REPLAY="only")
    nb.run(f"from antigravity_kernel import agent\n%agent replay from {FORMAT_1}/recordings.json")
    assert nb.value(PRIMES) == [2, 3, 5]
    nb.close()
    place = Recordings(tmp_path / "home/data/antigravity/recordings", folder.resolve()).path
    shutil.copy(FORMAT_1 / "recordings.sqlite", place)
    nb.launch()
    nb.run("from antigravity_kernel import agent")
    assert nb.value(PRIMES) == [2, 3, 5] and model.count == 0


def test_a_set_up_of_format_1_is_recalled():
    server = "http://localhost:11434/v1"
    assert recall(FORMAT_1) == Remembered("openai:qwen3", server, {server: "not-a-real-key"})
