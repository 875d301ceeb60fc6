"""A front end that speaks the kernel's protocol, and keeps outputs and widgets as a page does."""

import ast
import json
import os
import re
import time
from contextlib import contextmanager
from html import unescape
from pathlib import Path
from queue import Empty

from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpecManager

from browser import private_environment
from kernels import PYTHON, private_sockets

STAGE = f"exec(open({str(Path(__file__).with_name('stage.py'))!r}, encoding='utf-8').read())"
VIEW = "application/vnd.jupyter.widget-view+json"


@contextmanager
def kernel(home):
    env = private_environment(home, PYTHON)
    specs = KernelSpecManager(kernel_dirs=[str(home / "data" / "kernels")])
    manager = KernelManager(
        **private_sockets(),
        kernel_name="python3",
        kernel_spec_manager=specs,
        connection_file=str(home / "kernel.json"),
    )
    manager.start_kernel(env=env, cwd=home)
    channels = manager.client()
    try:
        channels.start_channels()
        channels.wait_for_ready(60)
        Client(manager, channels).run(STAGE)
        yield manager, channels
    finally:
        channels.stop_channels()
        manager.shutdown_kernel(now=True)


def text_of(html):
    return unescape(re.sub(r"<style>.*?</style>|<[^>]*>", "", html))


class Client:
    """`widgets` is "drawn", "refused" (no widget extension) or "ignored"."""

    def __init__(self, manager, channels, widgets="drawn"):
        self.manager, self._channels, self._mode = manager, channels, widgets
        self.outputs, self.widgets, self.messages, self.prompts = [], {}, [], []
        self._finished = set()
        self._session = os.urandom(8).hex()

    def start(self, code, metadata=None, stdin=True, **options):
        content = {"code": code, "silent": False, "allow_stdin": stdin, "stop_on_error": False}
        if metadata is None:
            metadata = {"cellId": os.urandom(4).hex()}
        return self.send("execute_request", content | options, metadata)

    def finish(self, request, may_fail=False):
        self.until(lambda: request in self._finished, may_fail)

    def run(self, code, **options):
        self.finish(self.start(code, **options))

    def value(self, expression, **options):
        other = Client(self.manager, self._channels)
        other.run(f"print(repr({expression}))", **options)
        return ast.literal_eval("".join(output["text"] for output in other.outputs))

    def decisions(self):
        return self.value("[each and (each.choice, each.reason, each.edited) for each in answers]")

    def send(self, kind, content, metadata=None, session=None):
        message = self._channels.session.msg(kind, content, metadata=metadata)
        message["header"]["session"] = session or self._session
        self._channels.shell_channel.send(message)
        return message["header"]["msg_id"]

    def until(self, condition, may_fail=False):
        deadline = time.monotonic() + 60
        while not (result := condition()):
            errors = [each["content"] for each in self.messages[-1:] if each["msg_type"] == "error"]
            assert may_fail or not errors, "\n".join(errors[0]["traceback"])
            assert time.monotonic() < deadline, f"gave up on a page that reads: {self.text}"
            try:
                self._receive(self._channels.get_iopub_msg(timeout=0.02))
            except Empty:
                if self._channels.stdin_channel.msg_ready():
                    self.prompts.append(self._channels.get_stdin_msg()["content"]["prompt"])
        return result

    def sees(self, text):
        self.until(lambda: text in self.text)

    def type_in(self, text):
        self.until(lambda: self.prompts)
        self._channels.input(text)
        return self.prompts.pop()

    def find(self, **state):
        """The id of the first widget on the page that has this state."""
        return self.until(
            lambda: next(
                (i for i in self._drawn() if state.items() <= self.widgets[i].items()), None
            )
        )

    def click(self, label=None, widget=None):
        data = {"method": "custom", "content": {"event": "click"}}
        self.send("comm_msg", {"comm_id": widget or self.find(description=label), "data": data})

    def set(self, widget, **state):
        self.widgets[widget].update(state)
        self.send("comm_msg", {"comm_id": widget, "data": {"method": "update", "state": state}})

    @property
    def text(self):
        """What a reader would see, with every fold open."""
        parts = []
        for output in self.outputs:
            data = output.get("data", {})
            if VIEW in data and self._mode == "drawn":
                for state in map(self.widgets.get, self._tree(data[VIEW]["model_id"])):
                    titles = state.get("titles") or state.get("_titles", {}).values()
                    parts += [*titles, text_of(str(state.get("value", "")))]
            else:
                parts.append(output.get("text") or text_of(data.get("text/html", "")))
        return "\n".join(filter(None, parts))

    @property
    def bytes(self):
        return sum(len(json.dumps(message, default=str)) for message in self.messages)

    def count(self, kind):
        return sum(message["msg_type"] == kind for message in self.messages)

    def _tree(self, widget):
        if widget in self.widgets:
            yield widget
            for child in self.widgets[widget].get("children", ()):
                yield from self._tree(child.removeprefix("IPY_MODEL_"))

    def _drawn(self):
        roots = [each["data"][VIEW] for each in self.outputs if VIEW in each.get("data", {})]
        return [widget for root in roots for widget in self._tree(root["model_id"])]

    def _receive(self, message):
        self.messages.append(message)
        content = message["content"]
        match message["msg_type"]:
            case "status" if content["execution_state"] == "idle":
                self._finished.add(message["parent_header"].get("msg_id"))
            case "stream" | "display_data":
                self.outputs.append(dict(content))
            case "update_display_data":
                for output in self.outputs:
                    if output.get("transient") == content["transient"]:
                        output.update(content)
            case "clear_output":
                self.outputs.clear()
            case "comm_open" if self._mode == "refused":
                self.send("comm_close", {"comm_id": content["comm_id"], "data": {}})
            case "comm_open":
                self.widgets[content["comm_id"]] = content["data"]["state"]
            case "comm_msg" if content["data"].get("method") == "update":
                self.widgets.get(content["comm_id"], {}).update(content["data"]["state"])
            case "comm_close":
                self.widgets.pop(content["comm_id"], None)
        for widget in self._drawn() if self._mode == "drawn" else ():
            if self.widgets[widget].get("_view_count") == 0:
                self.set(widget, _view_count=1)

    def go_away(self):
        self._mode = "ignored"
