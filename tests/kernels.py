"""A real kernel, driven as a notebook front end without widgets would drive it."""

import ast
import json
import os
import queue
import re
import subprocess
import sys
import tempfile
import textwrap
import time
import uuid
from contextlib import suppress
from pathlib import Path

import psutil
from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpec

KERNELSPEC = json.loads((Path(__file__).parents[1] / "kernelspec/kernel.json").read_text())
# Another environment's Python, and options for its own kernel, such as Colab's class.
PYTHON = os.environ.get("ANTIGRAVITY_TEST_KERNEL_PYTHON", sys.executable)
OPTIONS = os.environ.get("ANTIGRAVITY_TEST_KERNEL_OPTIONS", "").split()
PYTHON_KERNEL = ["python", "-m", "ipykernel_launcher", "-f", "{connection_file}", *OPTIONS]


def environment(home, *more):
    """An environment with a private home, and with no model but the one that a test adds."""
    prefixes = ("GEMINI_", "GOOGLE_", "OPENAI_", "ANTIGRAVITY_", "JPY_", "JUPYTER_", "IPYTHON")
    endings = ("_API_KEY", "_BASE_URL", "_OPENAI_ENDPOINT", "HF_TOKEN")
    env = {
        name: value
        for name, value in os.environ.items()
        if not (name.startswith(prefixes) or name.endswith(endings))
    }
    home.mkdir(exist_ok=True)
    env |= {
        "HOME": str(home),
        "USERPROFILE": str(home),
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")),
        "JUPYTER_DATA_DIR": str(home / "data"),
        "JUPYTER_CONFIG_DIR": str(home / "config"),
        "IPYTHONDIR": str(home / "ipython"),
    }
    for each in more:
        env |= each
    return {name: str(value) for name, value in env.items() if value is not None}


def private_sockets():
    """Options for a KernelManager. Tests that run side by side would race for its TCP ports."""
    if sys.platform == "win32":
        return {}
    return {"transport": "ipc", "ip": f"{tempfile.gettempdir()}/kernel-{uuid.uuid4().hex[:12]}"}


def wait_for(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def is_running(process):
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Execution:
    """One cell's run. `outputs` are as the page would show them, updates applied."""

    def __init__(self, id):
        self.id = id
        self.outputs, self.asked = [], []
        self.reply = None
        self.idle = False

    @property
    def text(self):
        parts = (
            each.get("text") or each.get("data", {}).get("text/plain", "") for each in self.outputs
        )
        return "\n".join(parts)

    @property
    def error(self):
        """The failure as "Name: message", or nothing."""
        failed = self.reply["status"] != "ok"
        return f"{self.reply.get('ename')}: {self.reply.get('evalue')}" if failed else ""

    @property
    def proposals(self):
        return [p["text"] for p in self.reply.get("payload", ()) if p["source"] == "set_next_input"]

    def data(self, mime_type):
        return [
            each["data"][mime_type] for each in self.outputs if mime_type in each.get("data", {})
        ]

    def __repr__(self):
        return f"<{self.text!r} {self.reply and self.error} asked={self.asked}>"


class Kernel:
    sockets = staticmethod(private_sockets)

    def __init__(self, folder, env, notebook="notebook.ipynb", python=False, headless=False):
        self.folder, self.headless = folder, headless
        self.path = folder / notebook if notebook and not headless else None
        self.env = env | ({"JPY_SESSION_NAME": str(self.path)} if self.path else {})
        self.cells = {}  # source by id, in the order of the page
        self.outputs = {}  # by id, as the page shows them
        self._argv = [PYTHON, *(PYTHON_KERNEL if python else KERNELSPEC["argv"])[1:]]
        self.launch()

    def launch(self):
        self.manager = KernelManager(**self.sockets())
        self.manager._kernel_spec = KernelSpec(argv=self._argv, language="python")
        self.manager.start_kernel(cwd=str(self.folder), env=self.env, stdout=subprocess.DEVNULL)
        self.client = self.manager.client()
        self.client.start_channels(hb=False)
        self.client.wait_for_ready(60)
        self.process = psutil.Process(self.manager.provisioner.pid)

    def close(self, now=True):
        if self.manager.has_kernel:
            self.client.stop_channels()
            if now:  # the kernel alone: what it started has to go by itself
                with suppress(psutil.Error):
                    self.process.kill()
            self.manager.shutdown_kernel(now=now)

    def restart(self, **env):
        self.close()
        self.env = {name: value for name, value in (self.env | env).items() if value is not None}
        self.launch()

    def save(self, markdown=()):
        cells = [{"id": uuid.uuid4().hex, "cell_type": "markdown", "source": s} for s in markdown]
        for id, source in self.cells.items():
            shown = [each for each in self.outputs.get(id, ()) if "data" in each]
            outputs = [{"output_type": "display_data", "data": each["data"]} for each in shown]
            cells.append({"id": id, "cell_type": "code", "source": source, "outputs": outputs})
        self.path.write_text(json.dumps({"cells": cells, "nbformat": 4, "nbformat_minor": 5}))

    def load(self):
        """Open the saved file, as a page would."""
        cells = [c for c in json.loads(self.path.read_text())["cells"] if c["cell_type"] == "code"]
        self.cells = {cell["id"]: "".join(cell["source"]) for cell in cells}
        self.outputs = {cell["id"]: cell.get("outputs", []) for cell in cells}

    def start(self, code, cell=None, **metadata):
        """Send a cell. Name it with `cell` to run the same one again."""
        code = textwrap.dedent(code).strip("\n") if code.startswith("\n ") else code
        cell = cell or uuid.uuid4().hex
        self.cells[cell] = code
        content = {"code": code, "silent": False, "store_history": True, "stop_on_error": False}
        message = self.client.session.msg(
            "execute_request", content | {"allow_stdin": not self.headless}
        )
        message["metadata"] = metadata if self.headless else {"cellId": cell, **metadata}
        self.client.shell_channel.send(message)
        execution = Execution(message["header"]["msg_id"])
        self.outputs[cell] = execution.outputs
        return execution

    def finish(self, execution, answers=(), until=lambda: False, seconds=40):
        """Type each answer when asked. An answer may be a function, which is called first."""
        answers, deadline = list(answers), time.monotonic() + seconds
        while not (execution.reply and execution.idle) and not until():
            assert time.monotonic() < deadline, f"the cell hangs: {execution}"
            with suppress(queue.Empty):
                self._receive(self.client.get_iopub_msg(timeout=0.005), execution)
                continue
            if self.client.stdin_channel.msg_ready():
                execution.asked.append(self.client.get_stdin_msg()["content"]["prompt"])
                assert answers, f"an unexpected question: {execution}"
                answer = answers.pop(0)
                if (answer := answer() if callable(answer) else answer) is not None:
                    self.client.input(answer)
            if self.client.shell_channel.msg_ready():
                reply = self.client.get_shell_msg()
                if reply["parent_header"].get("msg_id") == execution.id:
                    execution.reply = reply["content"]
        assert not answers or not execution.reply, f"never asked for {answers}: {execution}"
        return execution

    def attempt(self, code, cell=None, answers=(), **metadata):
        return self.finish(self.start(code, cell, **metadata), answers)

    def run(self, code, cell=None, answers=(), **metadata):
        execution = self.attempt(code, cell, answers, **metadata)
        assert not execution.error, "\n".join(
            [execution.text, *execution.reply.get("traceback", ())]
        )
        return execution

    def run_all(self, answers=()):
        """Run every cell in order, with each answer used by whichever cell asks next."""
        pending, executions = list(answers), []
        for id, source in list(self.cells.items()):
            execution = self.start(source, id)
            with suppress(AssertionError):
                self.finish(execution, pending)
            assert execution.reply and not execution.error, execution
            del pending[: len(execution.asked)]
            executions.append(execution)
        assert not pending, f"never asked for {pending}"
        return executions

    def value(self, expression):
        """Evaluate without running a cell, so that the agent is not told of it."""
        wanted = {"it": f"repr({expression})"}
        reply = self.client.execute(
            "", silent=True, user_expressions=wanted, reply=True, timeout=60
        )
        result = reply["content"]["user_expressions"]["it"]
        assert result["status"] == "ok", result
        return ast.literal_eval(ast.literal_eval(result["data"]["text/plain"]))

    def complete(self, code):
        """What the cell could become."""
        content = self.client.complete(code, reply=True, timeout=60)["content"]
        return [code[: content["cursor_start"]] + match for match in content["matches"]]

    def interrupt(self):
        self.manager.interrupt_kernel()

    def harnesses(self):
        found = []
        for child in self.process.children(recursive=True):
            with suppress(psutil.Error):
                name = Path(child.cmdline()[0]).stem if sys.platform == "win32" else child.name()
                if name == "localharness" and is_running(child):
                    found.append(child)
        return found

    def _receive(self, message, execution):
        kind, content = message["msg_type"], message["content"]
        if kind == "comm_open":  # which is how a page without the widget extension answers
            closing = self.client.session.msg(
                "comm_close", {"comm_id": content["comm_id"], "data": {}}
            )
            self.client.shell_channel.send(closing)
        elif message["parent_header"].get("msg_id") != execution.id:
            return
        elif kind == "status":
            execution.idle = content["execution_state"] == "idle"
        elif kind == "update_display_data":
            for output in execution.outputs:
                if output.get("transient") == content["transient"]:
                    output.update(content)
        elif kind in ("stream", "display_data", "execute_result"):
            execution.outputs.append(content)


def typed(request):
    """The user's prompts in a request, without what we tell of the notebook."""
    return [re.split(r"\n\n\n|</attached>\n\n", prompt)[-1] for prompt in request.prompts]


def result(request, index=0):
    """The text of a tool result that ends a request."""
    response = request.results[index][1]
    return next(iter(response.values())) if isinstance(response, dict) else response
