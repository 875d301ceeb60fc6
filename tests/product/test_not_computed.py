"""An answer's figures that nothing supports are marked."""

from scripted import Call

SETUP = """\
import pandas as pd
from antigravity_kernel import agent
df = pd.DataFrame({"total": [15, 40, 25]})
"""


def test_a_figure_that_nothing_supports_is_marked_also_when_it_is_repeated(nb, model):
    nb.run("%agent allow run_python")
    nb.run(SETUP + "print('target 310')")
    answer = "The mean is **26.7**, short of 310 for the 17 shops. It grew by 14.2%."
    model.script(Call("run_python", code="df.total.mean()"), answer)
    cell = nb.run("How do our 17 shops do?")
    html = "".join(cell.data("text/html"))
    assert html.count("<abbr") == 1 and '<abbr title="Not computed">14.2%</abbr>' in html
    assert f"{answer}\nNot computed, and in no result, cell or prompt: 14.2%\n" in cell.text
    model.script("As I said, 26.67 and 14.2%.", "It is 26.67.")
    nb.run("turn = agent.chat('Say that again')")
    assert nb.value("turn.not_computed") == ["14.2%"] == nb.value("agent.history[0].not_computed")
    assert "Not computed" not in nb.run("And only the mean, please?").text
