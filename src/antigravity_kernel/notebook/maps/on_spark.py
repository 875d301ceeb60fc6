"""`agent.map` over a Spark column or frame. It gives a column, for `withColumn` or `select`."""

from typing import Any

from ...errors import SetupError
from ...models.wire import Json
from ...values.rows.template import ITEM, Field, parse
from .partitions import PartitionJob
from .permits import Permits, permits_for

_SIMPLE = {"string": "string", "integer": "bigint", "number": "double", "boolean": "boolean"}
_DATES = {"date": "date", "date-time": "timestamp"}
_DEEPEST = 10


def map_lazily(job: PartitionJob, items: Any, parameters: Json | None) -> Any:
    """`parameters` is the schema of the result, as `ResultType` gives it."""
    import pyarrow
    from pyspark.sql import functions

    if not hasattr(functions, "arrow_udf"):
        raise SetupError("agent.map needs PySpark 4.1 or later.", "upgrade it", "use toPandas()")
    permits = _permits(job.concurrency)
    column = _needed(job, items) if "columns" in dir(type(items)) else items
    name = str(column).removeprefix("Column<'").removesuffix("'>")

    def ask(values: pyarrow.Array) -> pyarrow.Array:
        return _ask_batch(job, permits, values, name)

    # If Spark took it for a pure function, it could run it once for each use of the column.
    asked = functions.arrow_udf(ask, "string").asNondeterministic()
    kind = _spark_type(parameters["properties"]["value"], parameters) if parameters else "string"
    both = functions.from_json(asked(column), f"struct<value: {kind}, error: string>")
    return both if job.options.with_errors else both.getField("value").alias("value")


def _ask_batch(job: PartitionJob, permits: Permits, values: Any, name: str) -> Any:
    """Each value and error as JSON, from which Spark builds any type."""
    import pyarrow
    from pydantic_core import to_json

    if pyarrow.types.is_struct(values.type):
        values = pyarrow.Table.from_struct_array(values)
    with permits.share() as (concurrency, report):
        answers, errors = job.run(values, concurrency, report, name)
    pairs = ({"value": each, "error": errors.get(n)} for n, each in enumerate(answers))
    return pyarrow.array([to_json(pair, fallback=str).decode() for pair in pairs], pyarrow.string())


def _needed(job: PartitionJob, frame: Any) -> Any:
    """The columns that the template names. A mistyped one is refused now, and not on a worker."""
    from pyspark.sql import functions

    names = {each.name for each in parse(job.template, frame.columns) if isinstance(each, Field)}
    chosen = [name for name in frame.columns if name in names or ITEM in names]
    return functions.struct(*(frame[_quoted(name)].alias(name) for name in chosen))


def _permits(concurrency: int) -> Permits:
    from pyspark.sql import SparkSession

    try:
        context: Any = SparkSession.active().sparkContext
    except Exception:  # Spark Connect and sessions that have ended each raise their own
        raise SetupError(
            "agent.map needs a running Spark session whose driver is this process, and Spark "
            "Connect's is not.",
            "map over the rows in memory, with toArrow()",
        ) from None
    if context.master.partition("[")[0] == "local":
        return permits_for(concurrency)
    settings = context.getConf()
    host = settings.get("spark.driver.host")
    return permits_for(concurrency, settings.get("spark.driver.bindAddress", host), host)


def _spark_type(schema: Json, root: Json, depth: int = 0) -> str:
    """What has no one type in Spark stays JSON text."""

    def inner(each: Json) -> str:
        return _spark_type(each, root, depth + 1) if depth < _DEEPEST else "string"

    match schema:
        case {"$ref": str(reference)}:
            return inner(root["$defs"][reference.rpartition("/")[2]])
        case {"anyOf": [only, {"type": "null"}] | [{"type": "null"}, only]}:
            return inner(only)
        case {"type": "string", "format": str(format)}:
            return _DATES.get(format, "string")
        case {"type": "array", "items": dict(item)}:
            return f"array<{inner(item)}>"
        case {"properties": dict(fields), **rest} if fields and not rest.get(
            "additionalProperties"
        ):
            return f"struct<{', '.join(f'{_quoted(n)}: {inner(f)}' for n, f in fields.items())}>"
        case {"additionalProperties": dict(value), **rest} if "properties" not in rest:
            return f"map<string, {inner(value)}>"
        case {"type": str(kind)}:
            return _SIMPLE.get(kind, "string")
    return "string"


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"
