"""What the benchmarks share: real kernels on the scripted model, and a stopwatch for cells."""

import json
import os
import platform
import statistics
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from antigravity_kernel.jupyter.live_page import MARK_MIME
from kernels import Kernel, environment


@dataclass
class Timing:
    seconds: float
    bytes: int  # sent to the browser


class TimedKernel(Kernel):
    """It acts as a page that draws widgets, and waits for messages without polling."""

    sockets = dict  # Jupyter's default, which is TCP

    def time(self, code, cell=None):
        started, size = time.perf_counter(), 0
        execution = self.start(code, cell)
        while True:
            message = self.client.get_iopub_msg(timeout=900)
            kind, content = message["msg_type"], message["content"]
            size += len(json.dumps(content))
            if kind == "comm_open" and content["data"].get("state", {}).get("_view_count") == 0:
                drawn = {"method": "update", "state": {"_view_count": 1}, "buffer_paths": []}
                reply = {"comm_id": content["comm_id"], "data": drawn}
                self.client.shell_channel.send(self.client.session.msg("comm_msg", reply))
            elif kind == "comm_open" and content["target_name"] != "jupyter.widget":
                self._receive(message, execution)  # it has no extension of ours, and says so
            elif MARK_MIME in content.get("data", ()):
                execution.outputs.append(content)
            ours = message["parent_header"].get("msg_id") == execution.id
            if ours and content.get("execution_state") == "idle":
                break
        seconds = time.perf_counter() - started
        while (reply := self.client.get_shell_msg(timeout=60))["parent_header"][
            "msg_id"
        ] != execution.id:
            pass
        if reply["content"]["status"] != "ok":
            raise RuntimeError(f"{code[:200]!r} failed: {reply['content'].get('evalue')}")
        return Timing(seconds, size)

    def megabytes(self):
        """The resident memory of the kernel and all that it started."""
        total = 0
        for process in (self.process, *self.process.children(recursive=True)):
            with suppress(psutil.Error):
                total += process.memory_info().rss
        return total / 1e6


@contextmanager
def kernel(model, env=(), **options):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "work")
        folder.mkdir()
        started = time.perf_counter()
        running = TimedKernel(
            folder, environment(Path(scratch, "home"), model.env(), dict(env)), **options
        )
        running.ready = time.perf_counter() - started
        try:
            yield running
        finally:
            running.close()


def median(measure, count, pause=0.05):
    """The pause is a user's: it lets work that was put off end before the next measurement."""
    samples = []
    for _ in range(count):
        time.sleep(pause)
        samples.append(measure())
    return statistics.median(samples)


def figure(value):
    if value is None:
        return "–"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def print_table(header, rows):
    for row in (header, ["---"] + ["--:"] * (len(header) - 1), *rows):
        print("| " + " | ".join(row) + " |")
    memory = psutil.virtual_memory().total / 2**30
    software = f"{platform.system()}, Python {platform.python_version()}"
    print(f"\n{os.cpu_count()} cores, {memory:.0f} GiB, {software}")
