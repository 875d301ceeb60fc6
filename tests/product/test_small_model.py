"""A small model: it writes fenced Python, and the notebook sees ordinary calls."""

import pytest
from aiohttp import web

from antigravity_kernel.core.asking.packs import row_id
from scripted import Finish, ScriptedModel

DATA = """
import pandas as pd
from typing import Literal
from antigravity_kernel import agent, tool
sales = pd.DataFrame({"region": [r + "th" for r in ("nor", "sou")] * 3, "units": range(101, 107)})
"""


class LlamaCpp(ScriptedModel):
    parameters, window = 3 * 10**9, 4096

    async def _list(self, http):
        meta = {"n_params": self.parameters, "n_ctx": self.window}
        return web.json_response(
            {"data": [{"id": "scripted", "owned_by": "llamacpp", "meta": meta}]}
        )


@pytest.fixture
def model():
    with LlamaCpp() as scripted:
        yield scripted


@pytest.fixture
def nb(start):
    kernel = start("openai", ANTIGRAVITY_ALLOW="run_python")
    kernel.run(DATA)
    return kernel


def block(code):
    return f"```python\n{code}\n```"


def answer(nb):
    return nb.value("agent.last.answer").strip()


def test_a_block_runs_as_a_call_and_its_output_is_answered(nb, model):
    code = "sales = pd.read_csv('data.csv')\ntotal = np.sum(sales['units'])"
    model.script(f"It is 999.\n{block(code)}\nOutput: 999", "They sold 621 units.")
    shown = nb.run("How many units were sold?").text
    first, second = model.requests
    assert not first.tools and first.body["temperature"] == 0 and len(first.raw) < 1500
    assert "'region' str ('north', 'south'), 'units' int" in first.prompt
    assert second.prompt.startswith("Output:\n621\n") and second.prompts[0] == first.prompt
    assert "621 units" in shown and "999" not in shown
    ran = nb.value("[call.detail for call in agent.last.tool_calls]")
    assert ran == ["import numpy as np\ntotal = np.sum(sales['units'])"]

    model.script(block("sales.units.max()"), "The most is 106", "most=106")
    nb.run("And the most? Use the format most=<number>")
    assert "format most=<number>" in model.requests[-2].prompt and answer(nb) == "most=106"

    model.script(block("sales.units.plot()"))
    assert nb.run("Plot the units, please").data("image/png") and answer(nb) == "Here is the plot."

    model.script(block("sales.region.unique().tolist()"), '{"value": 5}', "['north', 'south']")
    nb.run("%%agent --to regions --schema list[str]\nList the regions.")
    assert nb.value("regions") == ["north", "south"]
    assert not model.requests[-1].images and "plot is shown" in model.requests[-1].text
    model.script("Good.", '{"value": "bad"}')
    nb.run("labels = agent.map('News: {}', ['a', 'b'], returns=Literal['good', 'bad'])")
    assert sorted(nb.value("list(labels)")) == ["bad", "good"] and not model.requests[-1].tools

    model.script(f'```json\n[{{"id": {row_id(1)}, "answer": 2}}]\n```', "It is one.", "1")
    assert nb.value("list(agent.map('Count: {}', ['c', 'd'], returns=int, batch=2))") == [1, 2]
    assert "4,096 tokens" in nb.attempt("agent.ask('Sum these', list(range(3000)))").error

    model.script(*[block(f"print(sales.units[0] + {n})") for n in range(8)])
    assert "8 model calls" in nb.attempt("Go round in circles, please").error
    nb.run("%agent set lightweight off")
    nb.run("What now, with every tool?")
    assert "describe_variable" in model.requests[-1].tools


def test_no_figure_is_given_that_no_code_printed(nb, model):
    failing = [block(f"sales['{name}'].mean()") for name in ("Unit", "b", "c")]
    for replies in [
        [failing[0], "The mean is 55.5."],
        failing,
        [failing[0]] * 3,
        ["The mean is 55.5.", "It is 55.5, really."],
        [block("print(55.5)")] * 2,
        [[block("sales.units.sum() + 55")[:-4], Finish("MAX_TOKENS")]],
    ]:
        model.script(*replies)
        nb.run("What is the typical value in sales?")
        assert answer(nb).startswith("No code succeeded")
    assert any("already failed" in request.prompt for request in model.requests)
    assert "The closest name is 'units'" in model.requests[1].prompt

    model.script(block("pd.read_csv('sales.csv')"), "It is 55.5.")
    assert "55.5" not in nb.run("What is the mean in sales.csv?").text
    assert "already in sales" in model.requests[-1].prompt
    model.script(block("sales.units.mean()"), "It is 55.5.", "Yes, 55.5.")
    shown = nb.run("What is the mean of the units?").text
    assert "103.5" in answer(nb) and "55.5" not in shown

    for replies in (['["east"]'] * 2, [block("import os"), '["east"]']):
        model.script(*replies)
        failed = nb.attempt("%%agent --to regions --schema list[str]\nList each region.")
        assert "gave no result" in failed.error

    model.script("Hello! What shall we look at?", "It ended in 1945.", "No.")
    nb.run("Hello there, how are you?")
    assert answer(nb) == "Hello! What shall we look at?"
    nb.run("When did the war end?")
    assert answer(nb).startswith("It ended in 1945.") and "No code ran" in answer(nb)


def test_code_and_the_users_tools_pass_the_gate(nb, model):
    nb.run(
        "bought = []\n@tool(confirm=True)\ndef buy(item: str):\n"
        "    bought.append(item)\n    return 'It cost 42.'"
    )
    model.script(block("item = 'tea'\nprint(buy(item))"), "It cost 42.")
    assert nb.run("Buy some tea, please", answers=["y"]).asked and answer(nb) == "It cost 42."
    model.script(block("buy('jam')"), "I bought it for 17.")
    nb.run("Buy some jam, please", answers=["n"])
    assert "denied" in answer(nb) and "17" not in answer(nb)
    model.script(*[block("sales.region.map(buy)")] * 2)
    nb.run("Buy every region, please")
    nb.run("%agent deny buy\n%agent deny run_python")
    for code in ("buy('oil')", "bought.append(sales)"):
        model.script(block(code), "Done.")
        nb.run("Do it all the same, please")
        assert "denied" in answer(nb)
    assert nb.value("bought") == ["tea"]


def test_a_long_conversation_keeps_its_columns_within_the_window(nb, model):
    def respond(request):
        return "A summary." if "Summarise" in request.system else "Quite so, indeed. " * 80

    model.respond = respond
    shown = [nb.run(f"What more can you say, for time {n}?").text for n in range(9)]
    assert any("summarised" in each for each in shown)
    assert max(len(each.text) for each in model.requests) < 4096 * 3
    assert "A summary." in model.requests[-1].prompts[0]
    assert "'units' int" in model.requests[-1].prompts[0]


def test_a_saved_answer_replays_with_the_server_down(start):
    with LlamaCpp() as server:
        nb = start("openai", ANTIGRAVITY_ALLOW="run_python", **server.env("openai"))
        nb.run(DATA)
        server.script(block("sales.units.sum()"), "They sold 621.")
        nb.run("How many units were sold?")
    nb.restart()
    assert "They sold 621." in nb.run_all()[-1].text and nb.value("agent.last.replayed")


@pytest.mark.parametrize(("window", "is_small"), [(4096, True), (65536, False)])
def test_a_large_model_is_given_the_small_profile_only_for_its_window(
    start, model, window, is_small
):
    model.parameters, model.window = 70 * 10**9, window
    start("openai").run("What is there to say?")
    assert bool(model.requests[-1].tools) != is_small


def test_code_that_answers_an_easier_question_is_put_right_before_it_runs(nb, model):
    def ran():
        return nb.value("[call.detail for call in agent.last.tool_calls]")

    right = "print(sales[sales['region'] == 'south']['units'].mean())"
    model.script(block("print(sales['units'].mean())"), block(right), "It is 104.")
    nb.run("What are the mean units in the South?")
    first, again, _ = model.requests
    assert "'south' is a value of sales['region']." in first.prompt
    assert again.prompt == f"{first.prompt}\nUse only the rows where sales['region'] == 'south'."
    assert ran() == [right]

    model.script(block("print(sales['units'].max())"), "It was the south.")
    nb.run("Which region had the largest sale?")
    assert ran() == ["print(sales.loc[sales['units'].idxmax()])"]
    assert "region    south" in model.requests[-1].prompt

    model.script(block("print(sales.units[sales.units > 104].many.sum())"), block("len(sales)"))
    nb.attempt("How many sales had over 104 units?")
    assert any(each.prompt.endswith("len(sales[condition])") for each in model.requests)

    model.script(block("print(sales.units.std())"), "They vary a little.", "It is 1.871.")
    nb.run("How much do the units vary?")
    assert "Output:\n1.871\n" in model.requests[-2].prompt and answer(nb) == "It is 1.871."

    nb.run("shops = pd.DataFrame({'town': ['Leeds', 'York', 'Hull'], 'rent': [20, 30, 40]})")
    model.script("shops['rent'].sum()", "Leeds pays 90.", "They pay 90.")
    nb.run("What is the total rent?")
    assert ran() == ["shops['rent'].sum()"] and answer(nb) == "They pay 90."

    model.script(block("print(pd.Series(range(100)))"), "[0, 1, 2, 3, 4]")
    assert "too long" in nb.attempt("%%agent --to xs --schema list[int]\nList the numbers.").error
