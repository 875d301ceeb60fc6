"""A real Jupyter server on loopback, and Chromium to look at it. Nothing of the user's is read.

with chromium() as browser, Server("lab", tmp_path) as server:
    notebook = Notebook(browser, server, "demo", ["1 + 1"])
    notebook.run_all()
    expect(notebook.output(0)).to_contain_text("2")
"""

import importlib.util
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from kernels import KERNELSPEC, PYTHON_KERNEL

MODULES = {"lab": "jupyterlab", "notebook": "notebook", "voila": "voila"}
PROGRAMS = ["chromium-headless-shell", "chromium", "chromium-browser"]  # the first is the quickest
PATIENCE = 40_000  # milliseconds


def missing(what):
    message = f"{what} is not installed"
    if os.environ.get("ANTIGRAVITY_TEST_EVERYTHING"):
        pytest.fail(message)
    pytest.skip(message)


def require(*modules):
    for module in modules:
        if importlib.util.find_spec(module) is None:
            missing(module)


def expect(locator):
    from playwright.sync_api import expect

    return expect(locator)


@contextmanager
def chromium():
    require("playwright")
    from playwright.sync_api import expect, sync_playwright

    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    if program is None:
        missing("chromium")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program,
            args=["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        )
        try:
            yield browser
        finally:
            browser.close()


def private_environment(home, python=sys.executable):
    """Variables that give Jupyter and IPython folders of their own, with both kernels in them."""
    for name, argv in [("python3", PYTHON_KERNEL), ("antigravity", KERNELSPEC["argv"])]:
        folder = home / "data" / "kernels" / name
        shutil.copytree(Path(__file__).parents[1] / "kernelspec", folder, dirs_exist_ok=True)
        spec = {
            "argv": [python, "-Xfrozen_modules=off", *argv[1:]],
            "display_name": name.capitalize(),
            "language": "python",
        }
        (folder / "kernel.json").write_text(json.dumps(spec))
    foreign = ("JUPYTER", "JPY_", "ANTIGRAVITY_", "GEMINI_", "GOOGLE_", "OPENAI_")
    return {name: value for name, value in os.environ.items() if not name.startswith(foreign)} | {
        "JUPYTER_CONFIG_DIR": str(home / "config"),
        "JUPYTER_DATA_DIR": str(home / "data"),
        "JUPYTER_PATH": str(home / "data"),
        "JUPYTER_RUNTIME_DIR": str(home / "runtime"),
        "IPYTHONDIR": str(home / "ipython"),
    }


class Server:
    """`kind` is "lab", "notebook" or "voila". A "lab" server also serves Notebook 7's pages."""

    def __init__(self, kind, home, env=None, widgets=True, python=sys.executable):
        require(MODULES[kind], "nbformat")
        self.kind, self.token = kind, secrets.token_hex(16)
        self.folder = home / "work"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.log = home / "server.log"
        self._env = private_environment(home, python) | (env or {})
        disabled = ["@jupyterlab/apputils-extension:announcements"]
        disabled += [] if widgets else ["@jupyter-widgets/jupyterlab-manager"]
        # Ahead of the installed copy, which is as old as the last install.
        ours = home / "data" / "labextensions" / "antigravity-kernel"
        shutil.copytree(
            Path(__file__).parents[1] / "labextension",
            ours,
            ignore=shutil.ignore_patterns("node_modules"),
            dirs_exist_ok=True,
        )
        config = home / "config" / "labconfig" / "page_config.json"
        config.parent.mkdir(parents=True, exist_ok=True)
        page = {"disabledExtensions": dict.fromkeys(disabled, True), "buildCheck": False}
        config.write_text(json.dumps(page))

    def __enter__(self):
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        if self.kind == "voila":
            options = ["--Voila.ip=127.0.0.1", f"--token={self.token}"]
        else:
            options = ["--ip=127.0.0.1", f"--IdentityProvider.token={self.token}", "--allow-root"]
            options += ["--ServerApp.port_retries=0", "--LabApp.expose_app_in_browser=True"]
            options += ["--JupyterNotebookApp.expose_app_in_browser=True"]
            options += ["--LabApp.extension_manager=readonly"]
            options += ["--LanguageServerManager.autodetect=False"]
        with self.log.open("w") as log:
            self._process = subprocess.Popen(
                [
                    sys.executable,
                    "-m",
                    MODULES[self.kind],
                    "--no-browser",
                    f"--port={port}",
                    *options,
                ],
                cwd=self.folder,
                env=self._env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for _ in range(PATIENCE // 100):
            with suppress(OSError), direct.open(self.address(""), timeout=20):
                return self
            if self._process.poll() is not None:
                break
            time.sleep(0.1)
        self.__exit__()
        pytest.fail(f"{self.kind} did not start:\n{self.log.read_text()}")

    def __exit__(self, *_):
        with suppress(psutil.NoSuchProcess):
            server = psutil.Process(self._process.pid)
            for process in [server, *server.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        self._process.wait()

    def address(self, path):
        return f"{self.url}/{path}?token={self.token}"

    def write(self, name, cells, kernel="python3"):
        import nbformat

        notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
        notebook.metadata.kernelspec = {"name": kernel, "display_name": kernel.capitalize()}
        nbformat.write(notebook, self.folder / f"{name}.ipynb")


class Notebook:
    """A notebook in a browser tab. Without `cells`, it opens one that is already there.

    `interface` is "lab", "notebook" or "voila", and by default the server's own.
    """

    def __init__(
        self,
        browser,
        server,
        name,
        cells=None,
        kernel="python3",
        interface=None,
        extension=True,
        status="idle",
        **tab,
    ):
        if cells is not None:
            server.write(name, cells, kernel)
        self.path = server.folder / f"{name}.ipynb"
        self.page = browser.new_page(**{"viewport": {"width": 1100, "height": 1100}, **tab})
        self.page.set_default_timeout(PATIENCE)
        self.requests = []
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("dialog", lambda dialog: dialog.accept())
        if not extension:
            self.page.route("**/antigravity-kernel/static/*", lambda route: route.abort())
        self._interface = interface or server.kind
        route = {"lab": f"lab/workspaces/{name}/tree", "notebook": "notebooks"}
        self.page.goto(server.address(f"{route.get(self._interface, 'voila/render')}/{name}.ipynb"))
        if self._interface != "voila":
            self.wait_until_connected()
            if status:
                self.wait_until(status)

    def wait_until(self, status):
        self.page.wait_for_function(
            """status => {
                const panel = window.jupyterapp?.shell.currentWidget
                const kernel = panel?.sessionContext?.session?.kernel
                return kernel?.connectionStatus == 'connected' && kernel.status == status
            }""",
            arg=status,
        )

    def wait_until_connected(self):
        self.page.wait_for_function(
            """() => window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel
                ?.connectionStatus == 'connected'"""
        )

    def command(self, name, **arguments):
        """Start one of the application's commands, without waiting for it."""
        script = "([name, args]) => { window.jupyterapp.commands.execute(name, args) }"
        self.page.evaluate(script, [name, arguments])

    def reopen(self, name):
        """Close every document in JupyterLab, and open this one from its file."""
        script = """async path => {
            await window.jupyterapp.commands.execute('application:close-all')
            await window.jupyterapp.commands.execute('docmanager:open', {path})
        }"""
        self.page.evaluate(script, f"{name}.ipynb")
        self.path = self.path.with_name(f"{name}.ipynb")

    def run_all(self):
        self.command("notebook:run-all-cells")

    def finish(self, name, **arguments):
        """Give a command, and wait until it is done."""
        script = """([name, args]) => {
            window.finished = false
            window.jupyterapp.commands.execute(name, args).finally(() => window.finished = true)
        }"""
        self.page.evaluate(script, [name, arguments])
        self.page.wait_for_function("window.finished")

    def restart(self):
        script = "() => window.jupyterapp.shell.currentWidget.sessionContext.restartKernel()"
        self.page.evaluate(script)
        self.wait_until("idle")

    def rename(self, name):
        script = "name => window.jupyterapp.shell.currentWidget.context.rename(name)"
        self.page.evaluate(script, f"{name}.ipynb")
        self.path = self.path.with_name(f"{name}.ipynb")

    def select(self, index):
        script = (
            "index => { window.jupyterapp.shell.currentWidget.content.activeCellIndex = index }"
        )
        self.page.evaluate(script, index)

    def run(self, index):
        self.select(index)
        self.command("notebook:run-cell")

    def run_to_end(self, index):
        self.select(index)
        self.finish("notebook:run-cell")

    def output(self, index):
        return self.page.locator(".jp-Notebook .jp-Cell").nth(index).locator(".jp-Cell-outputArea")

    def button(self, label):
        return self.page.locator(".jupyter-button").get_by_text(label, exact=True)

    def edit(self, script, *arguments):
        """Run JavaScript on `notebook`, the shared model, with `$` for the arguments."""
        function = f"""$ => {{
            const notebook = window.jupyterapp.shell.currentWidget.model.sharedModel
            {script}
        }}"""
        return self.page.evaluate(function, list(arguments))

    def set_source(self, index, source):
        self.edit("notebook.getCell($[0]).setSource($[1])", index, source)

    def insert(self, index, source, kind="code"):
        self.edit("notebook.insertCell($[0], {source: $[1], cell_type: $[2]})", index, source, kind)

    def delete(self, index):
        self.select(index)
        self.finish("notebook:delete-cell")

    def type_in(self, text):
        """Answer the input box that `input()` opened."""
        self.page.locator(".jp-Stdin-input").fill(text)
        self.page.locator(".jp-Stdin-input").press("Enter")

    def save(self):
        self.page.evaluate("() => window.jupyterapp.shell.currentWidget.context.save()")
        return json.loads(self.path.read_text(encoding="utf-8"))

    def close(self):
        self.page.context.close()
