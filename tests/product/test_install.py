"""The built wheel, in a new virtual environment."""

import json
import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from browser import require
from kernels import KERNELSPEC, environment

ROOT = Path(__file__).parents[2]
LOAD = """
import antigravity_kernel, sys
from IPython.core.interactiveshell import InteractiveShell
assert antigravity_kernel.__file__.startswith(sys.prefix)
InteractiveShell.instance().run_cell("%load_ext antigravity").raise_error()
InteractiveShell.instance().run_cell("%%agent\\nhello").raise_error()
"""
# Importing it would open a browser.
FIND = "import IPython, importlib.util as u; print(u.find_spec('antigravity').origin)"


def test_the_wheel_brings_the_kernel_the_extension_and_the_command(tmp_path, model):
    require("hatchling", "pip")
    env = environment(tmp_path / "home", model.env())

    def run(*command, cwd=tmp_path):
        done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    venv.create(fresh := tmp_path / "fresh", symlinks=sys.platform != "win32")
    paths = sysconfig.get_paths("venv", vars={"base": fresh, "platbase": fresh})
    python = Path(paths["scripts"], Path(sys.executable).name)
    wheel = next(tmp_path.glob("*.whl"))
    run(
        sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index", wheel
    )
    # The dependencies are borrowed. The .pth files of a folder that is added this way do not run.
    Path(paths["purelib"], "borrowed.pth").write_text("\n".join(site.getsitepackages()))

    spec = fresh / "share/jupyter/kernels/antigravity/kernel.json"
    assert json.loads(spec.read_text()) == KERNELSPEC
    extension = fresh / "share/jupyter/labextensions/antigravity-kernel"
    assert f"-{json.loads((extension / 'package.json').read_text())['version']}-" in wheel.name
    scripts = sorted(path.name for path in (ROOT / "labextension/static").iterdir())
    assert sorted(path.name for path in (extension / "static").iterdir()) == scripts
    model.script("Hello from the wheel.")
    assert "Hello from the wheel." in run(python, "-c", LOAD)
    assert Path(run(python, "-c", FIND).strip()) == Path(paths["stdlib"], "antigravity.py")
    run(Path(paths["scripts"], "antigravity-kernel"), "install", "--sys-prefix")
    assert Path(json.loads(spec.read_text())["argv"][0]).parent == python.parent
    assert spec.with_name("logo-64x64.png").exists()
    run(Path(paths["scripts"], "antigravity-kernel"), "install")
    assert (tmp_path / "home/data/labextensions/antigravity-kernel/static/load.js").exists()
