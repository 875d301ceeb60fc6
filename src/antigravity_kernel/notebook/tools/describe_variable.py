"""`describe_variable`: a look at one of the notebook's variables, which runs nothing."""

from collections.abc import Mapping
from typing import Any

from ...core.tools import Lookup, Tool, parameters
from ...values.describe.selection import split_selection
from ...values.describe.summaries import describe, lookup
from ...values.displays.objects import read_object
from ...values.secrets.redaction import Secrets


def describe_variable(namespace: Mapping[str, Any], secrets: Secrets) -> Tool:
    def summary(name: str) -> str:
        name, selection = split_selection(name)
        value = secrets.screen(name, lookup(namespace, name))
        if shown := read_object(value):
            return shown.text
        return describe(value, selection=selection)

    name = ("string", "A variable, or a part of one: model.coef_, df[dep_*, origin], df[40:].")
    return Lookup(
        "describe_variable",
        "Summarise a notebook variable: type, shape, columns and a sample. Runs nothing.",
        parameters("name", name=name),
        summary,
    )
