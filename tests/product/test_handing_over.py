"""A result is handed over as the object itself."""

from kernels import result
from scripted import Call

SETUP = """\
import numpy as np, pandas as pd
from dataclasses import dataclass
from antigravity_kernel import agent
df = pd.DataFrame({"city": ["Oslo", "Rome", None], "total": [15, 40, 25]})
@dataclass
class Row:
    city: str | None
    total: int
class Fit: pass
"""


def hand_over(variable):
    return Call("set_result", variable=variable)


def test_a_variable_of_any_class_is_handed_over_if_it_has_the_type(nb, model):
    nb.run("%agent allow run_python")
    nb.run(SETUP + "fits, odd = {'a': Fit()}, {'hunter': 'two'}")

    def given(schema, code, *mistakes):
        model.script(*mistakes, [Call("run_python", code=f"made = {code}"), hand_over("made")])
        nb.run(f"%%agent --to out --schema {schema}\nWork it out")
        return nb.value("out is made")

    assert given("list[int]", "[1, 2]") and given("pd.DataFrame", "df.head(2)")
    assert given("np.ndarray", "np.eye(2)") and given("dict[str, Fit]", "fits")
    assert list(model.requests[-1].tools["set_result"]["parameters"]["properties"]) == ["variable"]
    assert not given("list[Row]", "df")
    assert nb.value("[(row.city, row.total) for row in out[1:]]") == [("Rome", 40), (None, 25)]
    assert not given("dict[str, float]", "df.groupby('city').total.mean()")
    assert nb.value("out") == {"Oslo": 15, "Rome": 40}

    left_over = [Call("run_python", code="made = 1 / 0"), hand_over("made")]
    assert given("list[str]", "['a']", hand_over("df"), hand_over("gone"), left_over)
    wrong, missing, stale = (result(request, -1) for request in model.requests[-3:])
    assert "df is a pandas.DataFrame. df[0]: Input should be a valid string" in wrong
    assert "gone" in missing and "Your last code did not succeed" in stale
    assert given("dict[str, int]", "{}", hand_over("odd"))
    assert "odd.*: Input should be a valid integer" in result(model.requests[-1])
    assert given("Fit", "Fit()", Call("set_result", value={}), hand_over("df"))
    assert "instance of Fit" in result(model.requests[-1])
    assert "cannot be of type" in nb.attempt("agent.ask('Fit it', returns=Fit)").error
    nb.run("%agent set lightweight on")
    assert "lightweight mode" in nb.attempt("agent.chat('Fit it', returns=Fit)").error


def test_a_replay_hands_over_what_the_code_computes_now(nb, model, folder):
    (folder / "totals.txt").write_text("1 2")
    nb.run("%agent allow run_python")
    code = "totals = [int(word) for word in open('totals.txt').read().split()]"
    model.script(Call("run_python", code=code), hand_over("totals"))
    nb.run("%%agent --to out --schema list[int]\nRead the totals")
    (folder / "totals.txt").write_text("3 4 5")
    nb.save()
    nb.restart()
    nb.run_all()
    assert nb.value("out") == [3, 4, 5] and model.count == 2
