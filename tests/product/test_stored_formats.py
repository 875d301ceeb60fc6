"""What a release stored opens whole. These fixtures are never rewritten."""

import shutil
from pathlib import Path

from antigravity_kernel.models.keys import Remembered, recall
from antigravity_kernel.models.recordings import Recordings

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"
PRIMES = "agent.ask('The first three primes', returns=list[int])"


def test_a_conversation_of_format_1_opens_whole_and_goes_on(start, model, tmp_path):
    shutil.copytree(FORMAT_1 / "conversations", tmp_path / "home/data/antigravity/conversations")
    nb = start()
    nb.cells["cell-match"] = "What goes with it?"  # by which the notebook is known
    nb.save()
    nb.run("from antigravity_kernel import agent")
    answers = "[turn.answer for turn in agent.history]"
    assert nb.value(answers) == ["It is teal.", "It is cool, like blue.", "Coral."]
    assert nb.value("agent.history[0].thoughts") == "The swatch will tell."
    assert nb.value("agent.history[0].tool_calls[1].detail") == "answer = 6 * 7"
    assert nb.value("agent.history[1].tool_calls[0].steps[0].text") == "Blue."
    nb.run("And what else goes with it?")
    assert "The swatch is teal, a cool colour." in model.requests[-1].prompts[0]
    nb.run("%agent restore")
    assert nb.value(answers) == ["It is teal.", "It is warm."]
    nb.run("Are you sure of that?")
    assert b"image/png" in model.requests[-1].raw and not model.refused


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
