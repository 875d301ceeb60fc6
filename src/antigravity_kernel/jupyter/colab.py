"""Colab's Secrets panel."""

import sys
from collections.abc import Iterable
from importlib import import_module
from typing import Any

from ..errors import SetupError
from ..remedies import UseCommand

_silent = False  # the page did not answer, which takes ten seconds to learn


def userdata() -> Any:
    """The module that reads the panel, or None outside Colab, whose kernel imports its package."""
    return import_module("google.colab.userdata") if "google.colab" in sys.modules else None


def first_secret(names: Iterable[str]) -> tuple[str, str] | None:
    """Its name and value. Colab gives one only to a notebook that the user has granted it."""
    global _silent
    if _silent or (panel := userdata()) is None:
        return None
    withheld = []
    for name in names:
        try:
            if value := str(panel.get(name)).strip():
                return name, value
        except panel.SecretNotFoundError:
            continue
        except panel.NotebookAccessError:
            withheld.append(name)
        except Exception:  # another front end, or Colab's own with an error
            _silent = True
            break
    if withheld:
        raise SetupError(
            f"This notebook has no access to the secret {withheld[0]}.",
            "grant that in Colab's Secrets panel",
            UseCommand("give a key in another way", "setup"),
        )
    return None
