"""Keeping the notebook's folder out of our own imports.

IPython puts the working folder ahead of site-packages, and we import libraries late. A downloaded
folder with an `aiohttp.py` in it would otherwise run as soon as its notebook is opened.
"""

import os
import sys
import threading
import traceback
from importlib import machinery
from types import ModuleType

_PACKAGE = __name__.partition(".")[0]
# It calls the user's tool, which may be a library's function that imports for them.
_CALLER = f"{_PACKAGE}.tools.functions"
_LOADERS = (
    (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
    (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
    (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
)


class _UsersOnly(machinery.FileFinder):
    def find_spec(
        self, fullname: str, target: ModuleType | None = None
    ) -> machinery.ModuleSpec | None:
        spec = super().find_spec(fullname, target)
        return None if spec and "." not in fullname and _is_for_us() else spec


def guard(folder: str) -> None:
    """From now on, this folder and any later working folder serve the user's imports alone."""
    installed_in = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))

    def finder(path: str) -> _UsersOnly:
        if path == installed_in or not any(_same(path, each) for each in (folder, os.curdir)):
            raise ImportError(path)  # which hands it to the next hook
        return _UsersOnly(path, *_LOADERS)

    sys.path_hooks.insert(0, finder)
    for path in list(sys.path_importer_cache):
        if _same(path, folder) or _same(path, os.curdir):
            del sys.path_importer_cache[path]


def _same(path: str, other: str) -> bool:
    try:
        return os.path.samefile(path, other)
    except (OSError, ValueError):
        return False


def _is_for_us() -> bool:
    """Whether, past the libraries on the stack, the code that wants this import is ours."""
    for frame, _ in traceback.walk_stack(sys._getframe(2)):
        module = str(frame.f_globals.get("__name__"))
        top = module.partition(".")[0]
        if top == _PACKAGE:
            return module != _CALLER
        if top not in sys.stdlib_module_names and "-packages" not in frame.f_code.co_filename:
            return False
    return threading.current_thread().name.startswith("antigravity-")
