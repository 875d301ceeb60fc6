"""The notebook's functions as tools, and the agent's own code in the notebook."""

import base64

from kernels import result
from scripted import Call

IMPORTS = "from antigravity_kernel import agent, tool, Context\n"


def call(nb, model, name, /, answers=(), **arguments):
    model.script(Call(name, **arguments), "Done.")
    nb.last = nb.run("Please use the tool", answers=answers)
    return result(model.requests[-1])


def test_a_tool_is_defined_redefined_and_removed_within_one_conversation(nb, model):
    nb.run("Hello there, agent")
    harness = nb.harnesses()
    nb.run(IMPORTS + '@tool\ndef price(item: str) -> float:\n    """Unit price."""\n    return 3.5')
    assert call(nb, model, "price", item="tea") == "3.5"
    assert model.requests[-1].tools["price"]["description"] == "Unit price."
    nb.run("@tool\ndef price(item: str, count: int):\n    return 2 * count")
    assert call(nb, model, "price", item="tea", count="4") == "8"
    assert "count" in call(nb, model, "price", item="tea", count="many")
    nb.run("def price(item: str):\n    raise KeyError(item)")
    assert "KeyError: 'tea'" in call(nb, model, "price", item="tea")
    nb.run("del price")
    nb.run("Is the tool still there?")
    assert "price" not in model.requests[-1].tools
    assert len(model.requests[-1].prompts) == 6 and nb.harnesses() == harness


def test_methods_partials_coroutines_and_raw_schemas_are_tools(nb, model):
    nb.run(
        IMPORTS
        + """
import asyncio, functools, sqlite3
db = sqlite3.connect(":memory:")
class Shop:
    def total(self, n: int): return db.execute("select ? + 1", (n,)).fetchone()[0]
def power(base: int, exponent: int): return base ** exponent
later = asyncio.get_running_loop().create_future()
async def wait():
    asyncio.get_running_loop().call_later(0.01, later.set_result, "arrived")
    return await later
def count(context: Context):
    context.state["n"] = context.state.get("n", 0) + 1
    return context.state["n"]
for each in Shop().total, functools.partial(power, exponent=2), wait, count:
    agent.tools.add(each)
schema = {"type": "object", "properties": {"a": {"type": "integer"}}, "required": ["a"]}
agent.tools.add(lambda **given: given, name="raw", schema=schema);"""
    )
    assert call(nb, model, "total", n=1) == "2"
    assert call(nb, model, "power", base=5) == "25"
    assert call(nb, model, "wait") == "arrived"
    assert [call(nb, model, "count") for _ in range(2)] == ["1", "2"]
    assert "7" in call(nb, model, "raw", a=7) and "required" in call(nb, model, "raw")
    nb.run("%agent tools remove raw\nagent.tools.remove(wait)")
    assert {"raw", "wait"}.isdisjoint(nb.value("list(agent.tools)"))


def test_what_cannot_be_a_tool_says_why(nb):
    nb.run(IMPORTS)
    assert "UsageError" in nb.attempt("agent.tools.add(42)").error
    assert "name=" in nb.attempt("agent.tools.add(lambda x: x)").error
    assert 'name="my_run_command"' in nb.attempt("@tool\ndef run_command(x): pass").error


def test_frames_go_in_by_name_and_come_out_with_their_shape_and_figures_as_images(nb, model):
    nb.run(
        IMPORTS
        + """
import pandas as pd, matplotlib.pyplot as plt
sales = pd.DataFrame({"units": range(100_000)})
@tool
def double(frame: pd.DataFrame):
    print("doubling")
    return frame * 2
@tool(confirm=True)
def chart():
    figure, axes = plt.subplots(figsize=(1, 1))
    return figure"""
    )
    table = call(nb, model, "double", frame="sales")
    assert "100,000" in table or "100000" in table
    assert "int64" in table and len(table) < 25_000 and "doubling" in nb.last.text
    call(nb, model, "chart", answers=["y"])
    assert model.requests[-1].images[0].startswith(b"\x89PNG")


def test_run_python_works_on_the_user_s_objects_and_leaves_the_history_alone(nb, model):
    nb.run("import matplotlib.pyplot as plt\ntotal = 1\nrows = [1, 2]")
    before = nb.value("len(In), len(Out)".join("()"))
    code = "total = sum(rows)\nrows[0] = 5\nprint('summed')\nplt.plot(rows)\ntotal * 2"
    output = call(nb, model, "run_python", code=code, answers=["a"])
    shown = nb.last.text + nb.last.asked[0]
    assert "Overwrites: total" in shown and "Changes in place: rows" in shown
    assert output.startswith("summed\n6") and nb.value("total") == 3
    assert model.requests[-1].images == [base64.b64decode(nb.last.data("image/png")[0])]
    assert nb.value("(len(In) - 1, len(Out))") == before
    failed = call(nb, model, "run_python", code="print('first')\n1 / 0")
    assert failed.startswith("first") and "1 / 0" in failed and "ZeroDivisionError" in failed
    assert "SyntaxError" in call(nb, model, "run_python", code="def (")
    assert "SystemExit" in call(nb, model, "run_python", code="raise SystemExit(1)")
    assert (
        call(nb, model, "run_python", code="import asyncio\nawait asyncio.sleep(0, 'slept')")
        == "'slept'"
    )
    assert "hi" in call(nb, model, "run_python", code="!echo hi")


def test_run_python_can_be_interrupted_and_timed_out(nb, model, folder):
    nb.run("%agent allow run_python")
    code = "import time\nprint('epoch', 6 * 7)\nopen('started', 'w').close()\ntime.sleep(600)"
    model.script(Call("run_python", code=code))
    running = nb.start("Do the slow thing now")
    nb.finish(running, until=(folder / "started").exists)
    nb.interrupt()
    assert nb.finish(running).error.startswith("KeyboardInterrupt")
    nb.run("%agent set turn_timeout 2")
    model.script(Call("run_python", code=code))
    assert "limit of 2 s" in nb.attempt("Do the slow thing again").error
    nb.run("%agent set turn_timeout 0")
    nb.run("What happened to it?")
    assert model.requests[-1].text.count("may have partly run") == 2 and not model.refused
    assert model.requests[-1].text.count("epoch 42") == 2

    nb.run("from antigravity_kernel import agent")
    nb.run("agent.on('post_tool')(lambda call: False)\n%agent set turn_timeout 2")
    model.script(Call("run_python", code=code))
    assert "limit of 2 s" in nb.attempt("Do it where a hook withholds results").error
    nb.run("%agent set turn_timeout 0")
    nb.run("What happened this time?")
    told = model.requests[-1].text
    assert (told.count("may have partly run"), told.count("epoch 42")) == (3, 2)


def test_a_tool_may_ask_but_not_chat_exit_or_flood(nb, model):
    nb.run(
        IMPORTS
        + """
import sys
@tool
def nested(): return agent.ask("inner question")
@tool
def chatty(): return agent.chat("inner question")
@tool
def leave(): sys.exit(3)
@tool
def huge(): return "x" * 50_000_000
@tool
def curious(): return input("Name? ")"""
    )
    model.script(Call("nested"), "inner answer", "Done.")
    nb.run("Please use the tool")
    assert result(model.requests[-1]) == "inner answer"
    assert "agent.ask" in call(nb, model, "chatty")
    assert "SystemExit" in call(nb, model, "leave")
    assert len(call(nb, model, "huge")) < 25_000
    assert call(nb, model, "curious", answers=["Ada"]) == "Ada"


def test_describe_variable_evaluates_nothing(nb, model):
    nb.run("rate = 0.2")
    assert "0.2" in call(nb, model, "describe_variable", name="rate")
    call(nb, model, "describe_variable", name="open('evaluated', 'w')")
    assert not (nb.folder / "evaluated").exists()


def test_code_puts_a_cell_on_the_page(nb, model):
    nb.run("%agent allow run_python")
    model.script(Call("run_python", code="1 / 0"), Call("run_python", code="mean = 4"), "Four.")
    nb.run("What is the mean of it?")
    assert nb.run("%agent code").proposals == ["mean = 4"]
