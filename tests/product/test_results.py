"""Typed results, `agent.ask` and `agent.map`."""

import subprocess
import sys

from kernels import environment, result, typed
from scripted import Call, Chunks, Finish, Stall, Status, Think

IMPORTS = "from antigravity_kernel import *\nfrom typing import Literal\nimport pandas as pd\n"


def value(it):
    return Call("set_result", value=it)


def test_each_cell_can_ask_for_its_own_type(nb, model):
    nb.run(IMPORTS)
    model.script(value([1, 2]), " plain text\n", value([{"a": 1}, {"a": 2}]), "Sure.")
    nb.run("%%agent --to outliers --schema list[int]\nName them")
    harness = nb.harnesses()
    nb.run("%%agent --to note\nSay something")
    nb.run("%%agent --schema pd.DataFrame --to table\nTabulate")
    nb.run("Thanks, that is all")
    assert nb.value("(outliers, note, table.a.tolist())") == ([1, 2], "plain text", [1, 2])
    assert "set_result" not in model.requests[-1].tools and nb.harnesses() == harness
    assert not model.refused


def test_a_wrong_value_is_repaired_or_leaves_the_variable_alone(nb, model):
    model.script(value("many"), "I think so", value(3))
    nb.run("%%agent --to n --schema int\nHow many?")
    assert nb.value("n") == 3 and "integer" in result(model.requests[1])
    assert model.requests[2].body["toolConfig"]["functionCallingConfig"]["mode"] == "ANY"
    model.script(*[value("many")] * 4, ["half an", Finish("MAX_TOKENS")])
    assert nb.attempt("%%agent --to n --schema int\nHow many now?").error.startswith("ResultError")
    assert "cut short" in nb.attempt("%%agent --to n\nSay it all").error
    assert nb.value("n") == 3
    assert "not a type" in nb.attempt("%%agent --to n --schema Missing\nHow many?").error
    assert "--to" in nb.attempt("%%agent --schema int\nHow many?").error


def test_ask_sends_only_what_it_is_given(nb, model):
    nb.run(IMPORTS + "secret_plan = 1\n@tool\ndef other(): pass\ndef twice(n: int): return 2 * n")
    nb.run("This is the conversation")
    model.script(Call("twice", n=4), value(8))
    execution = nb.run(
        "n = agent.ask('Double 4', returns=int, tools=[twice], model='gemini-3.8-pro')"
    )
    request = model.requests[-1]
    assert nb.value("n") == 8 and not execution.outputs and request.model == "gemini-3.8-pro"
    assert (request.prompts, request.system, list(request.tools)) == (
        ["Double 4"],
        "",
        ["twice", "set_result"],
    )
    nb.run("@tool(confirm=True)\ndef careful(): return 'ran'")
    model.script(Call("careful"), "Done.")
    nb.run("agent.ask('Go', tools=[careful])", answers=["n"])
    assert "denied" in result(model.requests[-1])
    assert nb.value("len(agent.history)") == 1


def test_turns_can_be_awaited_iterated_and_asked_from_threads(nb, model):
    model.respond = lambda request: typed(request)[-1].upper()
    nb.run(
        IMPORTS
        + """
import asyncio
from concurrent.futures import ThreadPoolExecutor
together = await asyncio.gather(agent.ask_async("a"), agent.ask_async("b"))
threaded = list(ThreadPoolExecutor(4).map(agent.ask, "cdef"))
turn = await agent.chat_async("hello")"""
    )
    assert nb.value("(together, threaded, turn.text)") == (["A", "B"], list("CDEF"), "HELLO")
    model.script(*[[Think("Hm."), Call("read_notebook")], Chunks(["ab"])] * 2)
    nb.run("""
        wanted = Text | Thought | ToolCall
        kinds = lambda events: [type(e).__name__ for e in events if isinstance(e, wanted)]
        stream = agent.stream("look")
        plain = kinds(stream)
        awaited = kinds([event async for event in agent.stream("look")])
    """)
    assert nb.value("plain") == nb.value("awaited") == ["Thought", *["ToolCall"] * 3, "Text"]
    model.script([Chunks(["first"]), Stall()])
    nb.run("for event in agent.stream('endless'):\n    if isinstance(event, Text): break")
    nb.run("import threading\nthreading.Timer(0.5, agent.cancel).start()")
    model.script(Stall())
    nb.run("stopped = agent.chat('endless')")
    assert nb.value("(stream.turn.text, stopped.status, agent.history[-2].status)") == (
        "ab",
        "stopped",
        "stopped",
    )


def test_ask_and_map_work_outside_ipython(model, folder, tmp_path):
    model.respond = lambda request: request.prompt[::-1]
    code = """
import multiprocessing, sys
from antigravity_kernel import agent
print(agent.ask("abc"), agent.map("<{}", ["x", "y"]), "IPython" in sys.modules)
child = multiprocessing.get_context("fork").Process(target=lambda: print(agent.ask("fork")))
child.start(); child.join()
print(agent.ask("after"))"""
    env = environment(tmp_path / "home", model.env())
    done = subprocess.run(
        [sys.executable, "-u", "-c", code],
        env=env,
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.stdout.splitlines() == ["cba ['x<', 'y<'] False", "krof", "retfa"], done.stderr


def test_map_keeps_order_and_index_and_rows_never_meet(nb, model):
    def respond(request):
        text = request.prompt.removeprefix("Sentiment of: ")
        return [
            Stall(0.2 if text == "love it" else 0.05),
            value("good" if "love" in text else "bad"),
        ]

    model.respond = respond
    nb.run(
        IMPORTS
        + """
texts = ["love it", "meh {x}", None, "love"]
reviews = pd.DataFrame({"text": texts, "stars": [5, 1, 2, 4]}, index=list("wxyz"))
labels = agent.map("Sentiment of: {}", reviews.text, returns=Literal["good", "bad"])"""
    )
    assert nb.value("labels.to_dict()") == {"w": "good", "x": "bad", "y": None, "z": "good"}
    assert model.peak == 3 and all(len(request.prompts) == 1 for request in model.requests)
    model.respond = lambda request: request.prompt
    nb.run("""rows = agent.map('{stars} for {text} as {"json": 1}', reviews.head(2))""")
    assert nb.value("rows.tolist()") == [
        '5 for love it as {"json": 1}',
        '1 for meh {x} as {"json": 1}',
    ]
    assert "Did you mean 'text'" in nb.attempt("agent.map('{txt}', reviews)").error


def test_map_backs_off_reports_failures_and_pays_for_no_row_twice(nb, model):
    trouble = {"2": [Status(429, delay=0.2)], "4": [Status(400)], "7": [Status.daily_quota()]}
    model.respond = lambda request: (trouble.get(request.prompt) or [request.prompt]).pop()
    nb.run(IMPORTS + "%agent replay off")
    execution = nb.run("out = agent.map('{}', range(6))")
    assert nb.value("(out, list(out.errors))") == (["0", "1", "2", "3", None, "5"], [4])
    assert "1 of 6 rows failed" in execution.text and model.count == 7
    error = nb.attempt("out = agent.map('{}', range(10), concurrency=1)").error
    assert error.startswith("QuotaError") and "7 finished rows" in error and model.count == 10
    trouble["8"] = [Stall()]
    running = nb.start("out = agent.map('{}', range(10), concurrency=1)")
    nb.finish(running, until=lambda: model.count == 12)
    nb.interrupt()
    assert nb.finish(running).error.startswith("KeyboardInterrupt")
    nb.run("out = agent.map('{}', range(10))")
    assert nb.value("out") == list("0123456789") and model.count == 14
