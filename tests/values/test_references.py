from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from antigravity_kernel.values.references import complete
from antigravity_kernel.values.references import find as find_all

NAMESPACE = {
    "sales": [1],
    "sales_2": None,
    "model": SimpleNamespace(coef_=2),
    "tool": lambda function: function,
    "data": 3,
    "売上": 4,
    "año": 5,
}


def find(prompt, namespace, folder):
    found = find_all(prompt, namespace, folder)
    return [(each.label, each.value) for each in found if each.kind != "missing"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("references")
    (folder / "data").mkdir()
    for name in ("data/report.pdf", "my file.csv", "sales.csv", "报告.txt", ".env"):
        (folder / name).touch()
    return folder


@pytest.mark.parametrize(
    ("prompt", "labels"),
    [
        ("Plot @sales, @sales_2 and @sales.", ["sales", "sales_2"]),
        ("(@model.coef_)? @sales's mean... @año!", ["model.coef_", "sales", "año"]),
        ('Read @data/report.pdf. Then @"my file.csv".', ["data/report.pdf", "my file.csv"]),
        ("@sales.csv; @data/", ["sales.csv", "data/"]),
        ("请分析@sales的趋势，和@报告.txt。", ["sales", "报告.txt"]),
        ("@売上を見て @sales를", ["売上", "sales"]),
        ("@sales\n@data\nCompare them", ["sales", "data"]),
        ("@sales/@data `@año` @model[0]", ["sales", "data", "año", "model"]),
        ("@sales.count(1), @model.coef_.conjugate() @tool(3)", ["sales", "model.coef_", "tool"]),
        ("@sales-2024.csv, @data-driven", ["data"]),
        ("What does @tool do?", ["tool"]),
        ("Mail ada@sales.com, josé@sales or a.b+c@data", []),
        ("a @ sales, a@sales, f(x)@sales, https://x.test/@sales", []),
        ('@unknown @sales.typo @data/missing.pdf @salesman @ @. @/ @.. @"" @a\0b', []),
        ("Fix:\n@tool\ndef f(): ...", []),
        ("Fix:\r\n  @tool(a=(1,\r\n 2))  # why\r\n  @data\r\n  async def f(): ...", []),
        ("```python\ny = x @sales\n```\nUse @data", ["data"]),
    ],
)
def test_what_counts_as_a_reference(folder, prompt, labels):
    assert [label for label, _ in find(prompt, NAMESPACE, folder)] == labels


@pytest.mark.parametrize(
    ("prompt", "missing"),
    [
        (
            '@dff, @sales.typo and @data/no.pdf or @"no such".',
            ["dff", "sales.typo", "data/no.pdf", "no such"],
        ),
        ("ada@example.com, a @ b, a@b, 3 @2.50 @5pm, https://x.test/@ada", []),
        ("@cache\ndef f(): ... and `@cache`, @property or @app.route('/')", []),
    ],
)
def test_what_is_missed_was_meant_as_a_reference(folder, prompt, missing):
    found = find_all(prompt, NAMESPACE, folder)
    assert [(each.label, each.kind) for each in found] == [(m, "missing") for m in missing]


def test_a_reference_gives_the_value_or_the_path(folder):
    assert find('@model.coef_ @data @"data"/ @sales.csv', NAMESPACE, folder) == [
        ("model.coef_", 2),
        ("data", 3),
        ("data", folder / "data"),
        ("sales.csv", folder / "sales.csv"),
    ]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Plot @sal", ["sales", "sales_2", "sales.csv"]),
        ("@model.c", ["model.coef_"]),
        ("@da", ["data", "data/"]),
        ("@data/", ["data/report.pdf"]),
        ("@my", ['"my file.csv"']),
        ('看@"my f', ['"my file.csv"']),
        ("ada@sal", []),
        ("@sales and", []),
        ("@nowhere/", []),
    ],
)
def test_completion(folder, text, options):
    start, found = complete(text + " and more", len(text), NAMESPACE, folder)
    assert found == options
    assert not found or start == text.index("@") + 1


PROMPTS = st.lists(
    st.sampled_from([*'@@@"./ \n(的', "sales", "data", "```", "def f("]) | st.text(max_size=2)
).map("".join)


@given(PROMPTS)
def test_every_label_stands_in_the_prompt_once(folder, prompt):
    found = find(prompt, NAMESPACE, folder)
    labels = [label for label, _ in found]
    assert len(set(map(repr, found))) == len(found)
    assert all(label in prompt for label in labels)
    assert 0 <= complete(prompt, len(prompt), NAMESPACE, folder)[0] <= len(prompt)


def test_every_completion_is_found_again(folder):
    _, options = complete("@", 1, NAMESPACE, folder)
    assert ".env" not in options
    assert len(find(" ".join(f"@{each}" for each in options), NAMESPACE, folder)) == len(options)
