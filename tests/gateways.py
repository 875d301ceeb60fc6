"""A real Jupyter Kernel Gateway on loopback, and its kernels as a remote front end drives them."""

import json
import secrets
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
import uuid
from contextlib import ExitStack, suppress

import psutil
from websockets.sync.client import connect

from kernels import KERNELSPEC, wait_for

# A gateway gives its kernels PATH, the client's KERNEL_ variables, and only those that are listed.
PASSED_ON = ("HOME", "JUPYTER_", "IPYTHONDIR", "GEMINI_", "GOOGLE_", "ANTIGRAVITY_")


class Gateway:
    def __init__(self, folder, env):
        spec = folder.parent / "share/kernels/antigravity"
        spec.mkdir(parents=True)
        argv = [sys.executable, *KERNELSPEC["argv"][1:]]
        (spec / "kernel.json").write_text(json.dumps(KERNELSPEC | {"argv": argv}))
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.address = f"127.0.0.1:{free.getsockname()[1]}"
        self.headers = {"Authorization": f"token {(token := secrets.token_hex())}"}
        self.sockets, self._log = ExitStack(), folder.parent / "gateway.log"
        own = {
            "KG_PORT": self.address.partition(":")[2],
            "KG_PORT_RETRIES": "0",
            "KG_AUTH_TOKEN": token,
            "KG_ENV_PROCESS_WHITELIST": ",".join(n for n in env if n.startswith(PASSED_ON)),
            "JUPYTER_PATH": str(folder.parent / "share"),
        }
        options = ["--KernelGatewayApp.ip=127.0.0.1"]
        if sys.platform != "win32":
            # A kernel that loses the race for a TCP port never starts. A socket's path is short.
            runtime = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
            own["JUPYTER_RUNTIME_DIR"] = self.sockets.enter_context(runtime)
            options.append("--KernelManager.transport=ipc")
        with self._log.open("w") as log:
            self.process = psutil.Popen(
                [sys.executable, "-m", "kernel_gateway", *options],
                cwd=folder,
                env=env | own,
                stdout=log,
                stderr=subprocess.STDOUT,
            )
        wait_for(self._is_up, 60)

    def __enter__(self):
        return self

    def __exit__(self, *exc_info):
        self.sockets.close()
        for process in [self.process, *self.process.children()]:
            with suppress(psutil.Error):
                process.kill()
        self.process.wait()

    def request(self, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"http://{self.address}/api{path}", data, self.headers)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            return json.load(response)

    def start(self, user=None):
        env = {"KERNEL_USERNAME": user} if user else {}
        id = self.request("/kernels", {"name": "antigravity", "env": env})["id"]
        return RemoteKernel(self, id)

    def _is_up(self):
        assert self.process.poll() is None, self._log.read_text()
        with suppress(OSError):
            return self.request("")


class RemoteKernel:
    def __init__(self, gateway, id):
        self._gateway, self.id = gateway, id
        self._connect()

    @property
    def processes(self):
        """The kernel, and all that it has started."""
        children = self._gateway.process.children()
        (kernel,) = (each for each in children if self.id in " ".join(each.cmdline()))
        return [kernel, *kernel.children(recursive=True)]

    def restart(self):
        self.socket.close()
        self._gateway.request(f"/kernels/{self.id}/restart", {})
        self._connect()

    def run(self, code, cell=None, answer="n"):
        """All the text that the cell leaves on the page. Any question gets `answer`."""
        content = {"code": code, "silent": False, "allow_stdin": True, "stop_on_error": False}
        id = self._send("shell", "execute_request", content, {"cellId": cell or uuid.uuid4().hex})
        shown, deadline = {}, time.monotonic() + 120
        while True:
            message = json.loads(self.socket.recv(deadline - time.monotonic()))
            kind, content = message["header"]["msg_type"], message["content"]
            if kind == "comm_open":  # which is how a page without the widget extension answers
                self._send("shell", "comm_close", {"comm_id": content["comm_id"], "data": {}})
            elif message["parent_header"].get("msg_id") != id:
                continue
            elif kind == "input_request":
                self._send("stdin", "input_reply", {"value": answer}, parent=message["header"])
            elif kind == "status" and content["execution_state"] == "idle":
                return "\n".join(shown.values())
            elif kind in (
                "stream",
                "error",
                "display_data",
                "update_display_data",
                "execute_result",
            ):
                text = (
                    content.get("text")
                    or content.get("evalue")
                    or content["data"].get("text/plain", "")
                )
                shown[content.get("transient", {}).get("display_id") or len(shown)] = text

    def _connect(self):
        url = f"ws://{self._gateway.address}/api/kernels/{self.id}/channels"
        headers = self._gateway.headers
        opening = connect(
            url, additional_headers=headers, proxy=None, open_timeout=120, max_queue=None
        )
        self.socket = self._gateway.sockets.enter_context(opening)

    def _send(self, channel, kind, content, metadata=None, parent=None):
        header = {
            "msg_id": uuid.uuid4().hex,
            "msg_type": kind,
            "session": self.id,
            "version": "5.3",
        }
        message = {"header": header, "parent_header": parent or {}, "metadata": metadata or {}}
        self.socket.send(json.dumps(message | {"channel": channel, "content": content}))
        return header["msg_id"]
