"""The harness runs each turn, in one process for as long as that serves."""

import json
import shutil
from pathlib import Path

from antigravity_kernel.harness.binary import find_binary
from kernels import result, wait_for
from scripted import Call, Stall, Status

PRICE = """
    from antigravity_kernel import tool
    @tool
    def price(item: str) -> float:
        return {"oolong": 12.75}[item]
"""


def record_of(harness):
    """The steps in the transcript that the harness writes for itself."""
    (transcript,) = Path(harness.cwd()).rglob("transcript_full.jsonl")
    steps = [json.loads(line) for line in transcript.read_text().splitlines()]
    return sorted(steps, key=lambda step: step["step_index"])


def test_the_harness_records_the_real_reply_calls_and_results(nb, model, folder):
    (folder / "notes.txt").write_text("Brew for three minutes.")
    nb.run(PRICE)
    model.script(
        [
            "Let me look.",
            Call("price", item="oolong"),
            Call("run_python", code="1 / 0"),
            Call("view_file", AbsolutePath="notes.txt"),
        ],
        "Oolong is dear.",
    )
    nb.run("What does oolong cost?", answers=["n"])
    (harness,) = nb.harnesses()
    wait_for(lambda: "Oolong is dear." in str(record_of(harness)))
    steps = record_of(harness)
    calls = [call for step in steps for call in step.get("tool_calls", ())]
    assert calls[0]["args"] == {"name": "price", "arguments": {"item": "oolong"}}
    assert [call["name"] for call in calls] == ["call_tool", "call_tool", "view_file"]
    text = "\n".join(step.get("content", "") + step.get("error", "") for step in steps)
    said = ["What does oolong cost?", "Let me look.", "12.75", "user denied", "three minutes"]
    assert sorted(said, key=text.index) == said


def test_the_model_is_not_asked_until_the_harness_asks(nb, model):
    nb.run("What is the first question?")
    (harness,) = nb.harnesses()
    harness.suspend()
    waiting = nb.start("What is the second?")
    ticks = iter(range(100))
    nb.finish(waiting, until=lambda: next(ticks, None) is None)
    assert model.count == 1
    harness.resume()
    assert not nb.finish(waiting).error and model.count == 2


def test_a_prompt_that_fails_before_its_turn_leaves_the_harness_ready(nb, model):
    nb.run(PRICE)
    nb.run("What is the first question?")
    (harness,) = nb.harnesses()
    nb.run("%agent replay only")
    assert nb.attempt("What has never been asked?").error
    nb.run("%agent replay off")
    model.script(Call("price", item="oolong"), "Oolong is dear.")
    assert "Oolong is dear." in nb.run("What has never been asked?").text
    assert nb.harnesses() == [harness] and result(model.requests[-1]) == "12.75"


def test_one_process_outlasts_new_tools_failures_and_stops_until_it_has_slowed(nb, model, folder):
    nb.run("What is the first question?")
    first = nb.harnesses()
    nb.run(PRICE)
    model.script(Call("price", item="oolong"), Status(400))
    assert nb.attempt("What does oolong cost?").error
    model.script([Call("run_python", code="1"), Call("price", item="oolong")])
    assert nb.attempt("Please ask me first", answers=[nb.interrupt]).error
    model.script(["Half an answer", Stall()])
    stalled = nb.start("Please take your time")
    nb.finish(stalled, until=lambda: model.count == 5)
    nb.interrupt()
    assert nb.finish(stalled).error
    nb.run("%agent allow run_command")
    model.script([Call("run_command", CommandLine=f"echo {n} >> ran") for n in range(70)])
    nb.run("Please count to seventy")
    assert (folder / "ran").read_text().split() == [str(n) for n in range(70)]
    assert nb.harnesses() == first

    # That turn has made its record long, and with it every later request slow.
    wait_for(lambda: nb.run("Is it quick again?") and len({*nb.harnesses()} - {*first}) == 1, 60)
    wait_for(lambda: len(nb.harnesses()) == 1)
    nb.run("What did I ask first?")
    assert "first question" in model.requests[-1].prompts[0]


def test_a_turn_of_many_steps_leaves_the_next_a_quick_process(nb, model):
    nb.run(PRICE)
    nb.run("What is the first question?")
    first = nb.harnesses()
    model.script(*[Call("price", item="oolong")] * 100, "It is dear.")
    assert "It is dear." in nb.run("Please look a hundred times").text
    wait_for(lambda: len({*nb.harnesses()} - {*first}) == 1)


def test_a_harness_that_dies_among_our_calls_runs_none_twice(nb, model):
    nb.run("""
        import psutil
        from antigravity_kernel import tool
        ran = []
        @tool
        def note(number: int) -> int:
            ran.append(number)
            for child in psutil.Process().children(recursive=True):
                if number == 1 and child.name().startswith("localharness"):
                    child.kill()
            return number * 10
    """)
    model.script([Call("note", number=number) for number in range(3)], "All noted.")
    assert "All noted." in nb.run("Please note three numbers").text
    assert nb.value("ran") == [0, 1, 2]
    assert [result(model.requests[-1], index) for index in range(3)] == ["0", "10", "20"]


def test_another_version_of_the_harness_is_used_once_it_has_proved_the_gate(start, model, tmp_path):
    package = tmp_path / "site"
    (package / "google_antigravity-9.0.dist-info").mkdir(parents=True)
    (package / "google_antigravity-9.0.dist-info/METADATA").write_text(
        "Metadata-Version: 2.1\nName: google-antigravity\nVersion: 9.0\n"
    )
    binary = package / "google/antigravity/bin" / find_binary().name
    binary.parent.mkdir(parents=True)
    shutil.copy(find_binary(), binary)
    nb = start(python=True)
    nb.run(f"import sys; sys.path.insert(0, {str(package)!r})\n%load_ext antigravity_kernel")
    model.script(Call("list_dir", DirectoryPath="."), "It is empty.")
    assert "It is empty." in nb.run("%%agent\nWhat is here?").text
    assert [Path(harness.exe()) for harness in nb.harnesses()] == [binary]
    assert model.count == 2
