"""`agent.map` over a Dask series or frame. Nothing is asked until the result is computed."""

import contextvars
import operator
import sys
import weakref
from contextlib import suppress
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

from ...values.rows.items import Rows
from ...values.rows.template import ITEM
from ..ask_and_map import warn
from .partitions import PartitionJob
from .permits import Permits, permits_for

_WARNINGS = "agent.map"
_listening: "weakref.WeakSet[Any]" = weakref.WeakSet()


def map_lazily(job: PartitionJob, items: Any) -> Any:
    items, empty = _needed(job, items), items._meta
    lanes, permits = min(job.concurrency, items.npartitions), None
    if client := _client():
        lanes = min(lanes, sum(client.nthreads().values()) or lanes)
        if client not in _listening:
            _listening.add(client)
            client.subscribe_topic(_WARNINGS, _pass_on)
    else:
        permits = permits_for(job.concurrency)
    meta = job.options.shape(empty, [], {})
    return items.map_partitions(_AskPartition(job, lanes, permits), meta=meta)


def estimate(job: PartitionJob, items: Any) -> Any:
    """It reads the data. Rows that are equal in different partitions count once in each."""
    from dask.base import compute
    from dask.delayed import delayed

    parts = [delayed(job.estimate)(part) for part in _needed(job, items).to_delayed()]
    return reduce(operator.add, compute(*parts))


@dataclass(frozen=True)
class _AskPartition:
    job: PartitionJob
    lanes: int  # how many partitions of a cluster are asked about at once
    permits: Permits | None  # for the schedulers that run on one machine

    def __call__(self, partition: Any) -> Any:
        return self.job.options.shape(partition, *self._ask(partition))

    def _ask(self, partition: Any) -> tuple[list[Any], dict[int, str]]:
        job = self.job
        if self.permits and not _is_on_a_worker():
            with self.permits.share() as (concurrency, report):
                return job.run(partition, concurrency, report)
        import distributed

        # The lease of a worker that dies runs out, and its partition is given to another.
        with distributed.Semaphore(self.lanes, f"agent.map {job.id}"):
            report = partial(distributed.print, file=sys.stderr)
            if _is_on_a_worker() and not self.permits:  # the client was there to subscribe
                report = partial(distributed.get_worker().log_event, _WARNINGS)
            return job.run(partition, job.concurrency // self.lanes, report)


def _needed(job: PartitionJob, items: Any) -> Any:
    """The columns that the template names. A mistyped one is refused now, and not on a worker."""
    empty = items._meta
    if empty.ndim == 1 and empty.dtype == object:  # it may hold records, whose fields are unknown
        return items
    names = {field.name for field in Rows(job.template, empty).fields}
    if empty.ndim == 1 or ITEM in names:
        return items
    return items[[label for label in empty.columns if str(label) in names]]


def _pass_on(event: tuple[float, str]) -> None:
    """The client's own context would send it to the cell that made the client."""
    contextvars.Context().run(warn, event[1])


def _client() -> Any:
    with suppress(KeyError, ValueError):
        return sys.modules["distributed"].default_client()
    return None


def _is_on_a_worker() -> bool:
    with suppress(KeyError, ValueError):
        return bool(sys.modules["distributed"].get_worker())
    return False
