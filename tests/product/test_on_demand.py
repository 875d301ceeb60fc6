"""A request declares the tools that most turns use, and the others once the model asks."""

import platform
from datetime import date

import pytest

from kernels import result
from scripted import Call, Finish

ROOM_FOR_PAGE_TOOLS = 1500


@pytest.mark.parametrize("service", ["gemini", "openai"])
def test_a_tool_is_declared_once_it_is_asked_for_and_stays_so(start, model, service):
    nb = start(service)
    nb.run("%agent allow run_command")
    model.script(Call("run_command", CommandLine="echo unseen"), "It said so.")
    nb.run("Run a command for me")
    first, second = model.requests
    assert len(first.raw) < 8000 - ROOM_FOR_PAGE_TOOLS
    assert "run_python" in first.tools and "run_command" in set(first.offered) - set(first.tools)
    assert "unseen" in result(second) and second.body["tools"] == first.body["tools"]

    model.script(
        Call("load_tools", names=["grep_serch"]),
        Call("load_tools", names=["grep_search", "run_python"]),
        Call("find_by_name", folder="."),
        "I found nothing.",
    )
    nb.run("Now search the files")
    _, mistyped, loaded, guessed = model.requests[2:]
    assert "grep_search" in result(mistyped) and mistyped.tools == first.tools
    assert list(loaded.tools) == [*first.tools, "grep_search"]
    assert list(guessed.tools) == [*first.tools, "grep_search", "find_by_name"]

    nb.save()
    nb.restart()
    nb.run_all()
    assert len(model.requests) == 6
    nb.run("And what comes next?")
    assert model.requests[-1].body["tools"] == guessed.body["tools"]
    assert model.requests[-1].system == first.system


def test_a_service_that_refuses_calls_of_undeclared_tools_is_given_them_all(nb, model):
    refused = Finish("MALFORMED_FUNCTION_CALL")
    model.respond = lambda request: "Here it is." if "run_command" in request.tools else refused
    assert "Here it is." in nb.run("Run a command for me").text
    system = model.requests[0].system
    assert f"{date.today()}. Python is {platform.python_version()}." in system
    assert "The notebook is 'notebook.ipynb'." in system
