"""pandas, Polars and Arrow tables behind one view."""

from typing import Any

from .. import kinds
from ..kinds import Kind
from .arrow_table import ArrowTable
from .pandas_table import PandasTable
from .polars_table import PolarsTable
from .table import Family, Table

__all__ = ["Family", "Table", "table_of"]


def table_of(value: Any) -> Table:
    match kinds.kind_of(value):
        case Kind.PANDAS:
            return PandasTable(value)
        case Kind.POLARS:
            return PolarsTable(value)
    return ArrowTable(value)
