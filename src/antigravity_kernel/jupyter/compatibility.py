"""Checks, in a real kernel, that the installed Jupyter has all that this package leans on."""

import ast
import queue
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from . import private_names
from .frontend import inside_request

_PATIENCE_SECONDS = 60
_EXPRESSION = f"__import__('importlib').import_module({__name__!r}).faults(get_ipython().kernel)"


def faults(kernel: Any) -> list[str]:
    """A sentence on each thing that will not work. To be called from a cell."""
    found = [
        f"{each.library} has no {', '.join(missing)}, so {each.without}."
        for each in private_names.ALL
        if (missing := each.missing(kernel))
    ]
    if not inside_request(kernel):
        found.append("ipykernel runs cells in an unknown way, so nobody can be asked to approve.")
    return found


def faults_of_a_new_kernel() -> list[str]:
    from jupyter_client.kernelspec import KernelSpec
    from jupyter_client.manager import KernelManager

    argv = [sys.executable, "-P", "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    spec = KernelSpec(argv=argv, language="python")

    class Manager(KernelManager):
        kernel_spec = property(lambda _: spec)

    with tempfile.TemporaryDirectory() as folder:
        manager = Manager(connection_file=str(Path(folder, "kernel.json")))
        if sys.platform != "win32":
            manager.transport, manager.ip = "ipc", str(Path(folder, "socket"))
        manager.start_kernel(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        client = manager.blocking_client()
        try:
            client.start_channels(hb=False)
            client.wait_for_ready(_PATIENCE_SECONDS)
            client.execute("", silent=True, user_expressions={"faults": f"repr({_EXPRESSION})"})
            reply = client.get_shell_msg(timeout=_PATIENCE_SECONDS)
            while reply["msg_type"] != "execute_reply":  # a slow start is greeted more than once
                reply = client.get_shell_msg(timeout=_PATIENCE_SECONDS)
        except (RuntimeError, queue.Empty):
            return [f"`{' '.join(argv[:4])}` does not start a kernel."]
        finally:
            client.stop_channels()
            manager.shutdown_kernel(now=True)
    result = reply["content"]["user_expressions"]["faults"]
    if result["status"] != "ok":
        return [f"The check raised {result['ename']}: {result['evalue']}."]
    return list(ast.literal_eval(ast.literal_eval(result["data"]["text/plain"])))
