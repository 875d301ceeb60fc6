"""Finding Google's program without importing the SDK around it, which takes a second."""

import os
import sys
from functools import cache
from pathlib import Path

from ..errors import SetupError

PATH_VARIABLE = "ANTIGRAVITY_HARNESS_PATH"
TESTED_VERSION = "0.1.22"
INSTALL = f"pip install google-antigravity=={TESTED_VERSION}"


def find_binary() -> Path:
    if override := os.environ.get(PATH_VARIABLE):
        path, mend = Path(override).absolute(), f"Correct or unset {PATH_VARIABLE}."
    else:
        path, mend = _installed()[0], f"Run `{INSTALL} --force-reinstall --no-deps`."
    if not (path.is_file() and os.access(path, os.X_OK)):
        raise SetupError(f"The harness program is missing or not executable at {path}. {mend}")
    return path


def is_tested() -> bool:
    """Whether it is the very program that our tests run. Any other has to prove its gate."""
    return not os.environ.get(PATH_VARIABLE) and _installed()[1] == TESTED_VERSION


@cache
def _installed() -> tuple[Path, str]:
    """The program and its version."""
    from importlib import metadata

    # The notebook's folder is on the path too, and must not supply a program.
    places = [place for place in sys.path if os.path.isabs(place) and place != os.getcwd()]
    package = next(iter(metadata.distributions(name="google-antigravity", path=places)), None)
    if package is None:
        raise SetupError(f"The harness is not installed. Run `{INSTALL}`.")
    name = "localharness.exe" if sys.platform == "win32" else "localharness"
    return Path(str(package.locate_file(f"google/antigravity/bin/{name}"))), package.version
