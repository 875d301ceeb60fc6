"""What the model is sent of charts, rich outputs, tracebacks and the user's own figures."""

import pandas as pd

from kernels import result
from scripted import Call

SETUP = """\
import altair as alt, pandas as pd, plotly.express as px
from IPython.display import HTML, JSON, Latex, Math
sales = pd.DataFrame({"city": ["Oslo", "Rome", "Oslo"], "total": [1.5, 4.0, 2.5], "x": "private"})
fig = px.bar(sales, x="city", y="total", title="By city")
chart = alt.Chart(sales).mark_bar().encode(x="city", y="mean(total)")
"""
PNG = b"\x89PNG"


def run(nb, model, code):
    model.script(Call("run_python", code=code), "Done.")
    nb.run("Please run the next piece")
    return result(model.requests[-1])


def test_a_display_that_is_updated_is_heard_as_it_ends(nb, model):
    nb.run("%agent allow run_python")
    nb.run("import pandas as pd\nmine = display('loading', display_id=True)\nmine.update('ready')")
    code = """\
print('before')
scores = display('none yet', display_id=True)
print('after')
for n in range(50):
    scores.update(pd.DataFrame({'fold': [n], 'score': [n / 100]}))"""
    told = run(nb, model, code)
    assert "Output:\n'ready'" in model.requests[0].prompt
    assert told.startswith("before\n") and told.endswith("49,0.49\nafter")
    assert "none yet" not in told and "0.48" not in told
    assert run(nb, model, "scores.update('done')") == "'done'"


def test_charts_and_rich_outputs_reach_the_model_and_replay(nb, model):
    nb.run("%agent allow run_python")
    nb.run(SETUP + "fig")
    bars = "- bar, 3 rows:\ncity,total\nOslo,1.5\nRome,4\nOslo,2.5"
    plotted = run(nb, model, "fig")
    assert plotted.startswith("Plotly chart; title 'By city'; xaxis 'city'; yaxis 'total'")
    assert plotted.endswith(bars) and bars in model.requests[0].prompt
    assert f"pandas {pd.__version__}, plotly " in model.requests[0].prompt

    means = "bar x=city y=mean(total), 2 rows:\ncity,mean(total)\nOslo,2\nRome,4"
    assert means in run(nb, model, "chart") and model.requests[-1].images[-1].startswith(PNG)
    rich = "display(HTML('<h1>Up</h1>by <b>3</b>'), Latex('$a$'), Math('x^2'), JSON({'k': 1}))\n"
    styled = "sales[['total']].style.format('{:.0%}').highlight_max()"
    assert run(nb, model, rich + styled).splitlines() == [
        *("Up", "by 3", "$a$", "$\\displaystyle x^2$", '{"k": 1}'),
        *(",total", "0,150%", "1,(background-color: yellow) 400%", "2,250%"),
    ]

    nb.run("What do @fig and @chart show?")
    attached = model.requests[-1].prompt
    assert bars in attached and means in attached and len(model.requests[-1].images) == 2
    assert "private" not in attached and "In use are" not in attached

    asked = model.count
    nb.save()
    nb.restart()
    nb.run_all()
    assert model.count == asked


def test_the_users_own_figure_goes_with_a_prompt_that_speaks_of_it(nb, model):
    plot = "import matplotlib.pyplot as plt\nplt.plot([1, 5, {}]);"
    nb.run(plot.format(2), "plot")

    def images_sent_with(prompt):
        nb.run(prompt, "prompt")
        return len(model.requests[-1].images)

    assert images_sent_with("Now plot the sales by month") == 0
    assert images_sent_with("Draw a bar chart of the costs") == 0
    assert images_sent_with("Why is there a spike in the middle?") == 1
    assert images_sent_with("What does the plot above show?") == 1
    first, asked = model.requests[-1].images, model.count
    nb.save()
    nb.restart()
    nb.run_all()
    assert model.count == asked
    nb.save()
    nb.restart()
    nb.cells["plot"] = plot.format(9)
    nb.run_all()
    assert model.count == asked + 1 and model.requests[-1].images != first
    nb.run("%agent set context names")
    nb.run("What does the plot above show now?")
    assert len(model.requests[-1].images) == 1  # which is that of the turn above


def test_a_traceback_has_files_and_lines_but_no_path_and_a_moved_line_replays(nb, model, folder):
    module = "import json\n\ndef parse(text):\n    return json.loads(text)\n"
    (folder / "helpers.py").write_text(module)
    nb.run("%agent allow run_python")
    nb.run("import helpers\n\ndef load(text):\n    return helpers.parse(text)")
    failure = run(nb, model, "text = '{'\nload(text)")
    assert failure.splitlines()[1:4] == [
        "  your code, line 2, in <module>: load(text)",
        "  a cell, line 4, in load: return helpers.parse(text)",
        "  helpers.py, line 4, in parse: return json.loads(text)",
    ]
    assert "\n  json/decoder.py, line " in failure and " /" not in failure
    (folder / "helpers.py").write_text(f"# A comment moves every line.\n{module}")
    nb.save()
    nb.restart()
    nb.run_all()
    assert model.count == 2


def test_the_agents_own_code_can_try_agent_map_on_a_few_rows(nb, model):
    nb.run("%agent allow run_python")
    nb.run("import pandas as pd\ndf = pd.DataFrame({'text': ['fine', 'awful', 'untried']})")
    code = (
        "from typing import Literal\nfrom antigravity_kernel import agent\n"
        "agent.map('Mood of: {}', df.text.head(2), returns=Literal['good', 'bad'])"
    )

    def respond(request):
        if "Mood of" in request.prompt:
            return Call("set_result", value="good" if "fine" in request.prompt else "bad")
        return "They look right." if request.results else Call("run_python", code=code)

    model.respond = respond
    nb.run("Label the mood of each text")
    assert "agent.map(" in model.requests[0].system and model.count == 4
    assert result(model.requests[-1]).endswith("0,good\n1,bad")
    nb.save()
    nb.restart()
    nb.run_all()
    assert model.count == 4
