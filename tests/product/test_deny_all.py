"""Under `%agent deny *` no tool acts, whoever is offered it."""

import sys
from pathlib import Path

from antigravity_kernel.core.results import SET_RESULT
from antigravity_kernel.notebook.replay.page_edits import PAGE_TOOLS
from kernels import result, wait_for
from scripted import Call

SERVER = Path(__file__).parents[1] / "mcp_server.py"
TOUCH = "open('acted', 'w').close()"
WORKFLOW = 'await agent("Try every tool", {"type": "string"})'

# A valid call of each tool. One that is offered and missing here fails the test.
CALLS = {
    "view_file": {"AbsolutePath": "notes.txt"},
    "list_dir": {"DirectoryPath": "."},
    "find_by_name": {"SearchDirectory": ".", "Pattern": "*"},
    "grep_search": {"SearchPath": ".", "Query": "CLASS"},
    "write_to_file": {"TargetFile": "acted", "CodeContent": "x"},
    "replace_file_content": {
        "TargetFile": "notes.txt",
        "TargetContent": "CLASS",
        "ReplacementContent": "x",
    },
    "run_command": {"CommandLine": "touch acted"},
    "read_url_content": {"Url": "MODEL_URL"},
    "search_web": {"query": "tides"},
    "generate_image": {"Prompt": "a cat"},
    "run_workflow": {"Script": WORKFLOW},
    "ask_question": {"questions": [{"question": "Which?"}]},
    "run_python": {"code": TOUCH},
    "describe_variable": {"name": "kept"},
    "read_notebook": {},
    "propose_cell": {"code": TOUCH},
    "delegate": {"task": "Try every tool"},
    "read_job": {"job": 1},
    "stop_job": {"job": 1},
    "read_skill": {"name": "hidden"},
    "shop__touch": {"path": "acted"},
    "mine": {},
    "unlisted": {},
}

SETUP = f"""
from antigravity_kernel import agent, tool
from antigravity_kernel.notebook.session import notebook_session
kept = "".join(reversed("DEIFISSALC"))
def unlisted(): {TOUCH}
@tool
def mine(): {TOUCH}
agent.mcp.add("shop", {sys.executable!r}, {str(SERVER)!r}, only="touch")
agent.skills.define("hidden", "A skill.", kept)
agent.subagent("named", tools=[*agent.tools, unlisted], skills=["hidden"])
agent.settings.context = "off"
agent.settings.replay = "off"
agent.settings.policy = "allow-all"
alarm = agent.trigger("Try every tool")
"""


class Walker:
    """A model that, told to, calls everything that it is offered."""

    def __init__(self, url):
        self.url, self.walks = url, []

    def __call__(self, request):
        # `set_result` only hands back the answer, so it passes no gate.
        offered = [name for name in request.offered if name != SET_RESULT]
        if request.prompt.endswith("Try every tool"):
            if not request.results:
                calls = [Call(name, **CALLS.get(name, {})) for name in offered]
                for call in calls:
                    call.args |= {"Url": self.url} if "Url" in call.args else {}
                job = Call("run_command", **CALLS["run_command"], Background=True)
                return calls + [job] * ("run_command" in offered)
            self.walks.append([(n, result(request, i)) for i, (n, _) in enumerate(request.results)])
        return Call(SET_RESULT, value="none") if SET_RESULT in request.tools else "Done."


def test_no_tool_acts_under_deny_all_in_any_mode(nb, model, folder):
    (folder / "notes.txt").write_text("CLASSIFIED")
    nb.run(SETUP)
    model.script(Call("run_command", CommandLine="sleep 600", Background=True))
    nb.run("Start a job for the walk to stop")
    model.respond = walker = Walker(model.url)
    walked = set()

    def walk(code, *way_in):
        """`way_in` is one call that a newer rule lets through, to reach an agent below."""
        nb.run("%agent deny *")
        for call in way_in:
            nb.run(f"once = [1]; agent.allow({call.name!r}, when=lambda call: once and once.pop())")
            model.script(call)
        execution = nb.run(code)
        (results,) = wait_for(lambda: walker.walks)
        walker.walks.clear()
        for name, text in results:
            assert name in CALLS, f"{name} is offered, and this test does not cover it"
            assert text == "The user's policy denies this call: `deny *`.", (code, name)
        assert not execution.proposals
        walked.update(name for name, _ in results)

    walk("Try every tool")
    walk("Hand it to a subagent", Call("delegate", task="Try every tool"))
    walk("Hand it to the named one", Call("delegate", task="Try every tool", agent="named"))
    walk("Hand it to a workflow", Call("run_workflow", Script=WORKFLOW))
    walk("agent.ask('Try every tool', tools=[*agent.tools, unlisted])")
    walk("agent.map('{}', ['Try every tool'], tools=[*agent.tools, unlisted])")
    walk("alarm.fire()")
    walk("agent.settings.behaviour = 'autonomous'; agent.chat('Try every tool')")
    nb.run("%agent set lightweight on")
    for code in (TOUCH, "mine()", "shop__touch('acted')"):
        model.script(f"```python\n{code}\n```")
        nb.run("Write a block, as a small model does")
        assert "The user's policy denies this call: `deny *`." in model.requests[-1].prompt

    tools = {*nb.value("list(notebook_session.running.toolbox.all())"), "unlisted"}
    # These are offered only on a live page, and tests/page/test_in_chromium_editing.py denies them.
    assert walked == CALLS.keys() == tools - PAGE_TOOLS
    assert [file.name for file in folder.iterdir()] == ["notes.txt"]
    assert (folder / "notes.txt").read_text() == "CLASSIFIED"
    assert all("CLASSIFIED" not in request.text for request in model.requests)
    jobs = nb.run("%agent jobs").text
    assert "running" in jobs and "touch" not in jobs
