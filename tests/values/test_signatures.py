import asyncio
import datetime
import enum
import functools
import re
import sqlite3
from collections.abc import Callable
from typing import Annotated, Literal, Optional, TypedDict

import jsonschema
import numpy as np
import numpy.typing as npt
import pandas as pd
import pydantic
import pytest

from antigravity_kernel.errors import UsageError
from antigravity_kernel.values.schemas.result_types import ResultType
from antigravity_kernel.values.schemas.signatures import Signature


class Tree(pydantic.BaseModel):
    title: str
    children: list["Tree"] = []


class Row(TypedDict):
    city: str


class Context:
    pass


Colour = enum.Enum("Colour", {"RED": "red"})


def call(function, arguments, namespace=None, **options):
    signature = Signature(function, **options)
    jsonschema.Draft202012Validator.check_schema(signature.schema)
    return signature.bind(arguments, namespace or {}, {Context: "context"})()


@pytest.mark.parametrize(
    "arguments",
    [
        "Args:\n    item: What to\n        price.",
        "Parameters\n----------\nitem : str\n    What to price.",
        ":param item: What to price.",
    ],
)
def test_the_schema_comes_from_the_signature_and_the_docstring(arguments):
    def price(item: str, count: int = 1) -> "NotDefined": ...  # noqa: F821

    price.__doc__ = f"Unit price.\n\n{arguments}"
    signature = Signature(price)
    assert (signature.name, signature.description) == ("price", "Unit price.")
    assert signature.schema == {
        "type": "object",
        "properties": {
            "item": {"type": "string", "description": "What to price."},
            "count": {"type": "integer", "default": 1},
        },
        "required": ["item"],
    }


def test_the_rest_of_a_docstring_is_kept():
    def f(a):
        """Do it.

        Args:
            a: A number.

        Note:
            Prices are in cents.
        """

    assert Signature(f).description == "Do it.\n\nNote:\n    Prices are in cents."


def test_binding_converts_and_does_not_call():
    calls = []

    def plan(day: datetime.date, colour: Colour, size: tuple[int, int], row: Row, tree: "Tree"):
        calls.append((day, colour, size, row, tree.children[0].title))

    tree = {"title": "a", "children": [{"title": "b"}]}
    arguments = {"day": "2024-01-02", "colour": "red", "size": "[1, 2.0]", "row": {"city": "Oslo"}}
    bound = Signature(plan).bind({**arguments, "tree": tree}, {}, {})
    assert calls == []
    bound()
    assert calls == [(datetime.date(2024, 1, 2), Colour.RED, (1, 2), {"city": "Oslo"}, "b")]


def test_every_problem_is_named_at_once():
    def f(a: int, b: list[int], c: str): ...

    with pytest.raises(UsageError) as caught:
        call(f, {"a": "x", "b": [1, "y" * 9000], "d": 1})
    assert re.match(r"a: .*'x'; b\[1\]: .*; d: no such .*; c: .*required", str(caught.value))
    assert len(str(caught.value)) < 500


def test_all_kinds_of_parameter():
    def f(a, b=2, /, _c=3, *rest: int, model_config: dict, **more: float):
        return a, b, _c, rest, model_config, more

    assert call(f, {"a": "1", "model_config": {"x": [1]}}) == ("1", 2, 3, (), {"x": [1]}, {})
    arguments = {"a": 1, "_c": 0, "rest": ["4"], "model_config": {}, "z": "1.5"}
    assert call(f, arguments) == (1, 2, 0, (4,), {}, {"z": 1.5})
    assert Signature(f).schema["additionalProperties"] == {"type": "number"}


def test_all_kinds_of_callable():
    class Shop:
        def price(self, n: "int"):
            return n

        def __call__(self, n: "int"):
            """Sell."""
            return n

    async def fetch(n: int):
        return n

    for function in (Shop().price, Shop(), functools.cache(Shop().price)):
        assert call(function, {"n": "3"}) == 3
    assert asyncio.run(call(fetch, {"n": 3})) == 3
    assert (Signature(Shop()).name, Signature(Shop()).description) == ("Shop", "Sell.")
    assert Signature(lambda: 0).name == ""


def test_what_a_partial_fixed_is_hidden_and_cannot_be_changed():
    def query(table, limit: int, key, **more):
        """Ask."""
        return table, limit, key

    partial = functools.partial(query, "sales", key="k")
    signature = Signature(partial)
    assert (signature.name, signature.description) == ("query", "Ask.")
    assert list(signature.schema["properties"]) == ["limit"]
    assert call(partial, {"limit": 1}) == ("sales", 1, "k")
    for name in ("key", "table"):
        with pytest.raises(UsageError, match="no such argument"):
            call(partial, {"limit": 1, name: "other"})


def test_names_are_valid_and_distinct():
    def named(name):
        def function(): ...

        function.__name__ = name
        return Signature(function).name

    names = [named(name) for name in ("größe", "grüße", "价格", "数量", "a" * 80, "a" * 81, "_x")]
    assert len(set(names)) == 7
    assert all(re.fullmatch(r"[A-Za-z_][\w-]{0,63}", name, re.ASCII) for name in names)


def test_fields_defaults_and_nulls():
    def f(
        a: Annotated[int, pydantic.Field(gt=0)] = 1,
        b: int = pydantic.Field(2, lt=5, description="Bee."),
        c: Annotated[str, "Sea."] = None,  # noqa: RUF013
    ):
        return a, b, c

    assert call(f, {"a": None, "c": None}) == (1, 2, None)
    properties = Signature(f).schema["properties"]
    assert (properties["b"]["description"], properties["c"]["description"]) == ("Bee.", "Sea.")
    with pytest.raises(UsageError, match=r"greater than 0.*less than 5"):
        call(f, {"a": 0, "b": 9})


def test_injected_parameters_are_hidden_and_filled():
    def f(context: "Context | None", n: int, **more):
        return context, n

    assert list(Signature(f, injected=[Context]).schema["properties"]) == ["n"]
    assert call(f, {"n": 1}, injected=[Context]) == ("context", 1)
    with pytest.raises(UsageError, match="no such argument"):
        call(f, {"n": 1, "context": "forged"}, injected=[Context])


@pytest.mark.parametrize(
    ("annotation", "value"),
    [
        (pd.DataFrame, pd.DataFrame()),
        (Optional[pd.DataFrame], pd.DataFrame()),  # noqa: UP045
        ("pd.DataFrame | pd.Series", pd.Series()),
        (npt.NDArray[np.float64], np.zeros(1)),
        (Callable[[int], int], abs),
        (Context, Context()),
    ],
)
def test_a_live_object_is_passed_by_name(annotation, value):
    def f(data: annotation):
        return data

    namespace = {"sales": value, "n": 3}
    assert "name of a variable" in str(Signature(f).schema)
    assert call(f, {"data": "sales"}, namespace) is value
    for given, message in (("sale", "Did you mean `sales`"), ("n", "is a int"), ([1], "the name")):
        with pytest.raises(UsageError, match=message):
            call(f, {"data": given}, namespace)


def test_a_list_of_live_objects():
    def f(connections: list[sqlite3.Connection]):
        return connections

    connection = sqlite3.connect(":memory:")
    assert call(f, {"connections": ["db"]}, {"db": connection}) == [connection]
    connection.close()


def test_a_raw_schema():
    schema = {"properties": {"n": {"type": "integer"}}, "required": ["n"]}
    assert call(lambda **given: given, {"n": 1}, schema=schema) == {"n": 1}
    with pytest.raises(UsageError, match="n: 'x' is not of type 'integer'"):
        call(lambda **given: given, {"n": "x"}, schema=schema)
    with pytest.raises(UsageError, match="not JSON Schema"):
        Signature(print, schema={"type": 3})


def test_what_cannot_be_a_tool_says_why():
    def unknown(a: "Missing"): ...  # noqa: F821

    def odd(a: 3): ...

    for thing, cause in ((3, "has to be a function"), (unknown, "Missing"), (odd, "`a`")):
        with pytest.raises(UsageError, match=cause):
            Signature(thing)


@pytest.mark.parametrize(
    ("annotation", "given", "expected"),
    [
        (str, "[1]", "[1]"),
        (str, 42, "42"),
        (int, "3", 3),
        (list[int], "[1, 2]", [1, 2]),
        (list[int], "```json\n[1]\n```", [1]),
        (list[int], {"value": [1]}, [1]),
        (Literal["a", "b"], '"a"', "a"),
        (set[int] | None, None, None),
        (dict[int, datetime.date], {"1": "2024-01-02"}, {1: datetime.date(2024, 1, 2)}),
        (list[Row], [{"city": "Oslo"}], [{"city": "Oslo"}]),
        (list[Tree], [{"title": "a"}], [Tree(title="a")]),
    ],
)
def test_a_result_is_converted(annotation, given, expected):
    assert ResultType(annotation).validate(given) == expected


def test_a_recursive_result_has_a_schema_that_resolves():
    schema = ResultType(list[Tree]).schema
    assert schema["required"] == ["value"]
    assert set(schema["$defs"]["Tree"]) == {"type", "properties", "required"}
    jsonschema.validate({"value": [{"title": "a", "children": [{"title": "b"}]}]}, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"value": [{"title": "a", "children": [{}]}]}, schema)


def test_a_definition_that_is_used_once_stands_in_place():
    assert ResultType(Colour).schema["properties"] == {"value": {"enum": ["red"], "type": "string"}}


@pytest.mark.parametrize(
    "given",
    [
        [{"a": 1}, {"a": 2}],
        '[{"a": 1}, {"a": 2}]',
        {"a": [1, 2]},
        {"columns": ["a"], "data": [[1], [2]]},
    ],
)
def test_a_frame_as_a_result(given):
    assert ResultType(pd.DataFrame).validate(given).equals(pd.DataFrame({"a": [1, 2]}))


def test_a_wrong_result_gets_a_short_repair_message():
    with pytest.raises(UsageError, match=r"value\[0\].*'x'.* more\. Call set_result") as caught:
        ResultType(list[int]).validate(["x"] * 1000)
    assert len(str(caught.value)) < 800
    with pytest.raises(UsageError, match="list of rows"):
        ResultType(pd.DataFrame).validate([1, 2])


@pytest.mark.parametrize("annotation", [3, "int", [int], Context, Callable[[], int], list["Gone"]])  # noqa: F821
def test_an_unusable_result_type_is_refused_at_once(annotation):
    with pytest.raises(UsageError, match="type"):
        ResultType(annotation)


def test_a_default_is_told_only_if_it_is_written_out_and_no_secret():
    loaded = "".join(reversed("yek-nialp"))

    def census(region="north", pin=loaded, password="swordfish"): ...

    properties = Signature(census).schema["properties"]
    assert [each.get("default") for each in properties.values()] == ["north", None, None]
