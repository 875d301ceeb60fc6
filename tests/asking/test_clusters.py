"""`agent.map` on a real Dask cluster and on local Spark, each driven from a kernel."""

import shutil
import threading

import psutil
import pytest

from labelling import labeller
from real_model import missing
from scripted import Stall, Status

BIG = 9007199254740993

DASK = """
import os, pickle, cloudpickle, dask, dask.dataframe as dd, distributed, pandas as pd
from antigravity_kernel import agent
dask.config.set({
    "distributed.scheduler.locks.lease-timeout": "3s",
    "distributed.scheduler.locks.lease-validation-interval": "200ms",
})
frame = dd.from_pandas(pd.DataFrame({"n": range(24)}, index=range(100, 124)), npartitions=4)
"""
CLUSTER = """
key = os.environ.pop("GEMINI_API_KEY")  # which only the workers have
cluster = distributed.LocalCluster(
    n_workers=2, threads_per_worker=2, host="127.0.0.1", scheduler_port=0, dashboard_address=None,
    scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    env={"GEMINI_API_KEY": key}, silence_logs=50,
)
client = distributed.Client(cluster)
pids = list(client.run(os.getpid).values())
os.environ["GEMINI_API_KEY"] = "the-notebooks-own-key-123"
lazy = agent.map("Double {n}", frame, returns=int, concurrency=4)
"""


def test_dask_maps_lazily_on_its_workers_and_outlives_one(nb, model):
    pytest.importorskip("distributed")

    label, released, once = labeller(lambda n: 2 * int(n)), threading.Event(), {"5": Status(503)}

    def respond(request):
        n = request.prompt.split()[-1]
        if n == "7":
            return Status(400, "Not seven")
        return once.pop(n, None) or [Stall(released if int(n) % 6 == 3 else 0.02), label(request)]

    model.respond = respond
    nb.run(DASK + CLUSTER)
    assert "no column 'n '" in nb.attempt("agent.map('{n }', frame)").error
    assert nb.value("str(lazy.dtype)") == "Int64" and model.count == 0
    assert nb.value("b'own-key' in cloudpickle.dumps(lazy)") is False
    pid = nb.value("pids[0]")
    running = nb.start("out = lazy.compute()")
    nb.finish(running, until=lambda: model.peak >= 3 and model.count >= 10)
    psutil.Process(pid).kill()
    released.set()
    assert "Not seven" in nb.finish(running, seconds=120).text and not running.error
    doubled = [None if n == 7 else 2 * n for n in range(24)]
    assert nb.value("(out.to_dict(), str(out.dtype))") == (dict(enumerate(doubled, 100)), "Int64")
    assert model.peak <= 4 and 25 <= model.count <= 30 and not model.refused

    # Without a cluster, and on more threads than there may be requests.
    model.reset()
    nb.run("client.close(); cluster.close(); os.environ['GEMINI_API_KEY'] = key")
    assert nb.value("agent.map('Twice {}', frame.n, batch=4, estimate=True).requests") == 8
    nb.run("both = agent.map('Twice {}', frame.n, returns=int, concurrency=2, with_errors=True)")
    model.respond = lambda r: Status(400) if r.prompt == "Twice 7" else [Stall(0.02), label(r)]
    nb.run("both = both.compute(num_workers=4)")
    assert nb.value("list(both.value.to_dict().values())") == doubled
    assert "HTTP 400" in nb.value("both.error[107]") and model.peak <= 2
    model.respond = lambda request: Status.daily_quota()
    assert nb.attempt("agent.map('New {}', frame.n).compute()").error.startswith("QuotaError")


SPARK = """
import datetime, os, sys
os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
from pydantic import BaseModel
from pyspark.sql import SparkSession
from antigravity_kernel import agent
spark = SparkSession.builder.master("local[3]").config(map={
    "spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1", "spark.ui.showConsoleProgress": "false",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
}).getOrCreate()
table = spark.range(0, 9, numPartitions=3).selectExpr("id", "if(id = 0, null, id + BIG) `big id`")
class Seen(BaseModel):
    n: int
    day: datetime.date
"""


def test_spark_maps_a_column_on_its_workers(nb, model):
    pytest.importorskip("pyspark")
    if not shutil.which("java"):
        missing("Spark needs Java")

    def respond(request):
        if request.prompt.endswith(str(BIG + 4)):
            return Status(400, "Not that one")
        as_record = request.prompt.startswith("Answer")
        label = labeller(lambda n: {"n": int(n), "day": "2020-01-02"} if as_record else int(n))
        return [Stall(0.05), label(request)]

    model.respond = respond
    setup = nb.start(SPARK.replace("BIG", str(BIG)))
    assert not nb.finish(setup, seconds=120).error
    nb.run("""
        echo = agent.map("Echo {}", table["big id"], returns=int, concurrency=2)
        labelled = table.withColumn("echo", echo)
    """)
    assert "Did you mean 'big id'" in nb.attempt("agent.map('{big ID}', table)").error
    assert nb.value("labelled.dtypes[-1]") == ("echo", "bigint") and model.count == 0
    shown = nb.finish(nb.start("echoes = [row.echo for row in labelled.collect()]"), seconds=120)
    assert not shown.error, shown.error
    assert nb.value("echoes") == [None if n in (0, 4) else BIG + n for n in range(9)]
    assert model.peak <= 2 and model.count == 8 and "Not that one" in shown.text

    nb.run("seen = agent.map('Note {id}', table, returns=Seen, batch=3, with_errors=True)")
    nb.run("rows = table.select(seen.alias('seen')).collect()\nspark.stop()")
    assert nb.value("[(r.seen.value.n, r.seen.value.day.year, r.seen.error) for r in rows]") == [
        (n, 2020, None) for n in range(9)
    ]
    assert model.count == 11
