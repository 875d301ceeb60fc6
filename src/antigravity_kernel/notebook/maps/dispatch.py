"""Sends a call of `agent.map` to where its rows are."""

from typing import Any

from ...errors import UsageError
from ...values.describe import kinds
from ...values.rows.items import Rows
from ..ask_and_map import Asker
from .in_process import MapOptions, RowMap


def map_items(asker: Asker, template: str, items: Any, options: MapOptions, estimate: bool) -> Any:
    options.check(has_tools=bool(asker.equipment.tools))
    library, name = kinds.library(type(items)), kinds.class_name(type(items))
    if library == "dask" and name in ("Series", "DataFrame"):
        from . import on_dask
        from .partitions import PartitionJob

        job = PartitionJob.of(asker, template, options)
        return on_dask.estimate(job, items) if estimate else on_dask.map_lazily(job, items)
    if library == "pyspark":
        from . import on_spark
        from .partitions import PartitionJob

        if not type(items).__module__.startswith("pyspark.sql") or name not in (
            "Column",
            "DataFrame",
        ):
            raise UsageError("agent.map takes a column or a DataFrame of Spark SQL. Convert this.")
        if estimate:
            raise UsageError(
                "An estimate needs the rows, which Spark has not read.",
                "estimate a sample, such as df.limit(1000).toArrow()",
            )
        result = asker.questioner.result
        job = PartitionJob.of(asker, template, options)
        return on_spark.map_lazily(job, items, result.schema if result else None)
    rows = RowMap(asker, Rows(template, items), options)
    return rows.estimate() if estimate else rows.run()
