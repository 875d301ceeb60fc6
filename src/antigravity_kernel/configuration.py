"""Where settings and state come from: Jupyter's folders, its config files and the environment."""

import hashlib
import os
import sys
from collections.abc import Mapping
from pathlib import Path

from jupyter_core import paths

from .errors import UsageError
from .models.keys import ORIGIN, recall
from .settings import SETTINGS, Settings

SECTION = "Antigravity"


def store_folder() -> Path:
    """Behind a gateway many people share one account, so each has a store of their own."""
    if user := os.environ.get("KERNEL_USERNAME"):
        return _stores() / f"user-{_folder_name(user)}"
    if os.environ.get("KERNEL_GATEWAY"):
        # Whose kernel this is cannot be told. Its connection file is its own, also after a restart.
        return _stores() / f"kernel-{_folder_name(' '.join(sys.orig_argv))}"
    return _stores()


def closed_folders() -> list[Path]:
    """Everyone's stores, and Jupyter's folder with the keys to every running kernel and server."""
    return [_stores(), Path(paths.jupyter_runtime_dir())]


def _stores() -> Path:
    return Path(paths.jupyter_data_dir()) / "antigravity"


def _folder_name(text: str) -> str:
    # A digest holds no separator, and stays distinct where the file system ignores case.
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:32]


def load_settings(ipython: Mapping[str, object] | None = None) -> Settings:
    """Jupyter's files from the system's to the user's, then IPython's, then the environment.

    The working folder is never read: a downloaded notebook must not set anything.
    """
    sources: list[tuple[str, Mapping[str, object]]] = [
        (str(file), _read(file))
        for folder in reversed(paths.jupyter_config_path())
        for file in (Path(folder, "jupyter_config.py"), Path(folder, "jupyter_config.json"))
        if os.path.isfile(file)
    ]
    sources.append(("IPython's configuration", ipython or {}))
    sources += [
        (setting.variable, {name: os.environ[setting.variable]})
        for name, setting in SETTINGS.items()
        if os.environ.get(setting.variable)
    ]
    configured = Settings()
    for origin, values in sources:
        try:
            configured.update(values, origin)
        except UsageError as error:
            raise UsageError(f"{origin}: {error}") from None
    if configured.origin("model") == "default" and (card := recall(store_folder())).model:
        server = {"openai_base_url": card.server} if card.server else {}
        configured.update({"model": card.model, **server}, ORIGIN)
    return Settings(configured)


def _read(file: Path) -> Mapping[str, object]:
    from traitlets.config.loader import JSONFileConfigLoader, PyFileConfigLoader

    loader = JSONFileConfigLoader if file.suffix == ".json" else PyFileConfigLoader
    try:
        return dict(loader(file.name, str(file.parent)).load_config().get(SECTION, {}))
    except Exception as error:  # the file is the user's own code
        raise UsageError(f"{file} cannot be read: {error}. Mend or remove it.") from None
