"""`antigravity-kernel doctor`: tries each part for real, and says how to mend what fails."""

import asyncio
import json
import subprocess
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_core.paths import jupyter_config_path, jupyter_path

from ..configuration import load_settings, store_folder
from ..core.agent import Agent
from ..core.runtime import Runtime
from ..errors import AgentError, HarnessError, SetupError, UsageError
from ..harness.binary import INSTALL, PATH_VARIABLE, find_binary
from ..harness.gate_proof import prove_gate
from ..jupyter.compatibility import faults_of_a_new_kernel
from ..models.connection_check import check_answer
from ..models.service import is_local
from ..settings import Settings
from .install import EXTENSION, FIRST_MODULE, MODULE

_MANAGER = "@jupyter-widgets/jupyterlab-manager"


def doctor() -> bool:
    """Print a line for each check. Says whether all is well."""
    return asyncio.run(_examine())


async def _examine() -> bool:
    runtime, settings, broken = Runtime(store_folder()), Settings(), []

    async def check(name: str, attempt: Callable[[], Awaitable[str]]) -> bool:
        try:
            found = await attempt()
        except AgentError as error:
            broken.append(name)
            found = str(error)
        verdict = "BROKEN" if name in broken else "ok"
        print(f"{verdict:8}{name:12}{runtime.secrets.redact(found)}", flush=True)
        return name not in broken

    async def read_settings() -> str:
        nonlocal settings
        settings = load_settings()
        return f"the model is {settings.model} (from: {settings.origin('model')})"

    async def key() -> str:
        with suppress(UsageError):  # a key in `.env` counts if a notebook was allowed to use it
            runtime.services.look_for_key(Path.cwd(), settings)
        provider = runtime.services.provider(settings.model, settings)
        return "none is needed" if is_local(settings.model) else f"set up for {provider.address}"

    async def model() -> str:
        outcome = await check_answer(runtime.services.provider(settings.model, settings))
        return f"{settings.model} {outcome}"

    try:
        readable = await check("settings", read_settings)
        await check("harness", lambda: _harness(Agent(runtime, Path.cwd(), settings)))
        await check("kernelspec", _kernelspec)
        await check("widgets", _widgets)
        await check("extension", _extension)
        await check("jupyter", _jupyter)
        if readable and await check("key", key):
            await check("model", model)
        else:
            print(f"{'-':8}{'model':12}not tried")
    finally:
        await runtime.close()
    return not broken


async def _harness(agent: Agent) -> str:
    binary = find_binary()
    try:
        await prove_gate(agent.runtime.relay, agent.launch())
    except HarnessError as error:
        raise HarnessError(
            error.cause,
            f"check {PATH_VARIABLE} if it is set",
            f"run `{INSTALL} --force-reinstall --no-deps`",
        ) from None
    return f"{binary} starts, and obeys the gate"


async def _kernelspec() -> str:
    mend = "Run `antigravity-kernel install`"
    specs = KernelSpecManager().get_all_specs()
    commands = {name: each["spec"]["argv"] for name, each in specs.items()}
    ours = {name: argv for name, argv in commands.items() if {MODULE, FIRST_MODULE} & set(argv)}
    if not ours:
        raise SetupError(f"Jupyter does not know the Antigravity kernel. {mend}.")
    for name, (python, *arguments) in ours.items():
        if sys.platform == "win32" and FIRST_MODULE in arguments:
            raise SetupError(
                f"The kernel {name} is from an earlier release, and an interrupt in VS Code would "
                f"kill it. Run `antigravity-kernel install --name {name}`."
            )
        with suppress(OSError, subprocess.SubprocessError):
            program = sys.executable if python == "python" else python  # as Jupyter does
            command = [program, "-P", "-c", f"import {MODULE}"]
            subprocess.run(command, check=True, capture_output=True, timeout=120)
            continue
        raise SetupError(
            f"The kernel {name} runs {python}, which cannot load it. {mend.removesuffix('`')} "
            f"--name {name}`, or `jupyter kernelspec remove {name}`."
        )
    return ", ".join(ours)


async def _jupyter() -> str:
    versions = ", ".join(f"{name} {version(name)}" for name in ("ipykernel", "ipython"))
    if faults := await asyncio.to_thread(faults_of_a_new_kernel):
        raise SetupError(
            f"With {versions}: {' '.join(faults)}",
            "upgrade antigravity-kernel in the way that you installed it",
            "install an earlier version of that library",
        )
    return f"{versions}; they have all that buttons and output capture rely on"


async def _widgets() -> str:
    typed = "so approvals are typed and not clicked"
    drawn = any(Path(folder, _MANAGER).is_dir() for folder in jupyter_path("labextensions"))
    if not (drawn and find_spec("ipywidgets")):
        raise SetupError(
            f"ipywidgets or its JupyterLab extension is missing, {typed}. Run `pip install "
            "--force-reinstall --no-deps ipywidgets jupyterlab-widgets`."
        )
    if _is_disabled(_MANAGER):
        raise SetupError(
            f"JupyterLab's widget extension is disabled, {typed}. Run `jupyter labextension "
            f"enable {_MANAGER}`."
        )
    return "installed here; a Jupyter server in another environment needs jupyterlab-widgets too"


async def _extension() -> str:
    without = "so the agent reads the saved file and not the live page"
    mend = "Run `antigravity-kernel install`, and reload the page."
    folders = (Path(folder, EXTENSION) for folder in jupyter_path("labextensions"))
    folder = next((each for each in folders if (each / "package.json").exists()), None)
    if folder is None:
        raise SetupError(f"Our JupyterLab extension is missing, {without}. {mend}")
    found = None
    with suppress(OSError, ValueError, KeyError, TypeError):
        found = json.loads((folder / "package.json").read_bytes())["version"]
    if found != version("antigravity-kernel"):
        raise SetupError(
            f"The JupyterLab extension in {folder} is of another version than this package. "
            f"Delete that folder. {mend}"
        )
    if _is_disabled(EXTENSION):
        raise SetupError(
            f"Our JupyterLab extension is disabled, {without}. Run `jupyter labextension enable "
            f"{EXTENSION}`."
        )
    return f"in {folder}; `antigravity-kernel install` gives it to a server in another environment"


def _is_disabled(extension: str) -> bool:
    for folder in jupyter_config_path():  # the first file that names it decides
        with suppress(OSError, ValueError, KeyError, TypeError):
            page = json.loads(Path(folder, "labconfig", "page_config.json").read_bytes())
            return bool(page["disabledExtensions"][extension])
    return False
